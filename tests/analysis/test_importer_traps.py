"""Files that could be read into a wrong figure without anybody noticing."""

import json

import pytest
from harness import one_line_error

T = 1767607200
CSV = "time,node,metric,id,value\n"


def protocol(*lines, time=T):
    return "".join(f"{line} {time}\n" for line in lines)


def test_nodes_that_give_a_metric_in_different_scopes_all_count(read):
    report = read(
        protocol(
            "cpu,host=n1,cpu=cpu-total usage_user=10",
            "cpu,host=n2,cpu=cpu0 usage_user=20",
            "cpu,host=n2,cpu=cpu1 usage_user=40",
            "mem_bw,hostname=n1,type=node,unit=GB/s value=10",
            "mem_bw,hostname=n2,type=socket,type-id=0,unit=Mbyte/s value=20000",
            "mem_bw,hostname=n2,type=socket,type-id=1,unit=Mbyte/s value=30000",
            "flops_any,hostname=n1,type=node,unit=GF/s value=1",
            "flops_any,hostname=n2,type=hwthread,type-id=0,unit=GF/s value=2",
            "flops_any,hostname=n2,type=hwthread,type-id=1,unit=GF/s value=3",
            "cpu_power,hostname=n1,type=node value=100",
            "cpu_power,hostname=n2,type=socket,type-id=0 value=100",
            "cpu_power,hostname=n2,type=socket,type-id=1 value=200",
        )
    )
    assert report["means"] == pytest.approx(
        {"cpu_usage_user": 20, "mem_bandwidth": 30, "flops": 3, "energy_sum": 420}
    )
    assert {(m["scope"], m["series"]) for m in report["metrics"].values()} == {("node", 2)}


def test_the_scope_that_all_nodes_have_is_kept(read):
    report = read(
        protocol(
            "ipc,hostname=n1,type=hwthread,type-id=0 value=9",
            "ipc,hostname=n1.cluster,type=node value=1",
            "ipc,hostname=n2,type=node value=2",
        )
    )
    assert (report["means"], report["said"]) == ({"ipc": 1.5}, "")


def test_a_node_whose_scope_cannot_be_converted_is_named(read):
    report = read(protocol("load,host=n1,type=socket,type-id=0 value=1", "load,host=n2 value=2"))
    assert "load: left out on n2, where it is not given per socket" in report["said"]
    assert report["means"] == {"load": 1, "load_per_node": 2}


def ports(*offsets):
    return "".join(
        protocol(f"infiniband,host=n1,port={port} port_rcv_data={step * 25 * 10**7}i", time=time)
        for step in range(0, 50, 10)
        for port, time in enumerate(T + step + offset for offset in offsets)
    )


def test_parts_that_are_stamped_far_apart(read):
    report = read(ports(0, 4))
    assert report["means"]["rcv_data"] == 2
    assert "read up to 4 s apart" in report["said"]
    assert "seldom read within half a step" in read(ports(0, 3, 7))["said"]


def ib_recv(*values, name="ib_recv"):
    return "".join(
        protocol(f"{name},hostname=n1 value={value}", time=T + at)
        for at, value in enumerate(values)
    )


def test_ib_recv_that_is_a_rate(read):
    hint = '"ib_recv" = { to = "rcv_data", unit = "B/s" }'
    read(ib_recv(1.5), fails=["f0:1", hint])
    assert hint in read(ib_recv(7, 7, 7))["said"]
    varying = read(ib_recv(7, 9, 6, 8))
    assert hint in varying["said"]
    assert varying["means"] == {}
    assert hint not in read(ib_recv(7, 9, 9, 12))["said"]
    mapped = read(ib_recv(2e9, 2e9), config="[mapping.line_protocol]\n" + hint)
    assert mapped["means"] == read(ib_recv(2e9, name="ib_recv_bw"))["means"] == {"rcv_data": 2}


@pytest.mark.parametrize("key", ['"ram.spare"', "ram.spare", "ram_spare"])
def test_a_mapping_by_any_spelling_says_which_unit_it_assumed(read, key):
    config = f'[mapping.line_protocol]\n{key} = {{ to = "mem_free" }}'
    report = read(protocol("ram,host=n1 spare=3e9"), config=config)
    assert report["means"] == {"mem_free": 3}
    assert "assumed B" in report["said"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ('to = "mem_fre"', "the nearest is mem_free"),
        ('to = "port_rcv_data", unit = "B"', "plain count"),
        ('to = "mem_free", unit = "W"', "W is no multiple"),
        ('unit = "W"', "'to' is missing"),
    ],
)
def test_a_bad_mapping_is_refused(read, entry, words):
    read(CSV, config=f"[mapping.line_protocol]\nx = {{ {entry} }}", fails=["site.toml:2", words])


def test_bytes_are_not_taken_for_a_plain_count(read):
    report = read(protocol("infiniband,host=n1,unit=bytes port_rcv_data=4"))
    assert report["means"] == {"infiniband_port_rcv_data": 4}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CSV + "46027.4,n,load,,1\n46027.5,n,load,,1\n", ["f0:2", "'46027.4'", "spreadsheet"]),
        (CSV + f"{T},n,load,,1\n{T // 10},n,load,,1\n", ["f0:3", "lack a digit"]),
        (CSV + f"{T},n,load,,1\n2062-01-05,n,load,,1\n", ["f0:2", "f0:3", "no job lasts"]),
        (protocol("a b=1", time=T * 10**9) + protocol("a b=1", time=T * 10**8), ["f0:2", "digit"]),
        (f"time, power.draw\n{T}, 1\n{T // 1000}, 1\n", ["f0:3", "no job lasts"]),
    ],
    ids=range(5),
)
def test_implausible_times_are_refused(read, text, words):
    read(text, fails=words)


def test_a_control_character_makes_no_second_metric(read):
    read(CSV + "1,n,load,,1\n2,n,load\0,,1\n", fails=["f0:3", "'load?'"])


def test_what_data_frames_write_for_a_missing_value(read):
    assert read(CSV + "1,n,load,,NA\n2,n,load,,n/a\n3,n,load,,5\n")["means"] == {"load": 5}


def test_headings_that_were_retyped_as_words(read):
    log = "Memory.Used [Mi B],Clocks Event Reasons.Hw Thermal Slowdown\n1 MiB,Active\n"
    assert read(log)["means"] == {"gpu_memory_used": 2**20 / 1e9, "gpu_thermal_throttle": 100}


def test_a_time_cut_short_at_the_end_is_left_out(read):
    report = read(f"node,metric,id,value,time\nn,load,,1,{T}\nn,load,,9,{T // 100}")
    assert report["means"] == {"load": 1}
    assert "is cut short" in report["said"]


@pytest.mark.parametrize(
    ("last", "mean", "words"),
    [("30", 100, "is cut short"), ("300", 200, "may be cut short"), ("300 W", 200, "")],
)
def test_a_last_row_of_nvidia_smi_without_a_line_end(read, last, mean, words):
    report = read(f"time, index, power.draw [W]\n{T}, 0, 100\n{T + 1}, 0, {last}")
    assert report["means"] == {"gpu_power": mean}
    assert words in report["said"] if words else "cut" not in report["said"]


def test_nvidia_smis_columns_in_any_case_with_a_host_name(read):
    report = read(
        "HOSTNAME, TIME, INDEX, MEMORY.USED [MIB], POWER.DRAW.INSTANT [w], MY.TEMP\n"
        f"n1, {T}, 0, 1000 MiB, 100 W, 50\nn2, {T}, 0, 3000 MiB, 300 W, 70\n",
        config='[mapping.nvidia_smi]\n"My.Temp" = { to = "gpu_temperature", unit = "°C" }',
    )
    assert report["means"] == pytest.approx(
        {"gpu_memory_used": 2000 * 2**20 / 1e9, "gpu_power": 200, "gpu_temperature": 60}
    )
    assert (report["job"]["nodes"], report["job"]["start"]) == (
        ["n1", "n2"],
        "2026-01-05T10:00:00Z",
    )


def test_of_several_power_columns_the_plain_one_counts(read):
    report = read("power.draw.instant [W], power.draw [W]\n900, 100\n300, [N/A]\n")
    assert report["means"] == {"gpu_power": 200}


def test_a_query_without_a_mapped_column(read):
    assert read("index, clocks.current.sm [MHz]\n0, 1400 MHz\n")["means"] == {
        "clocks.current.sm": 1400
    }
    assert read("# gpu mclk\n# Idx MHz\n 0 877\n")["means"] == {"mclk": 877}
    read("index, pci.bus_id\n0, 3B\n", fails=["no column of this log"])
    read("0, 60, 100.5 W\n", fails=["noheader"])


@pytest.mark.parametrize(
    "log", ["index, power.draw\n0, 1\n{}\n0, 3\n", "# gpu pwr\n0 1\n{}\n0 3\n"]
)
def test_what_the_driver_says_between_rows_is_skipped(read, log):
    report = read(log.format("Unable to determine the device handle for GPU0000:3B:00.0: Lost"))
    assert report["means"] == {"gpu_power": 2}
    assert "f0:3: 'Unable to determine" in report["said"]


def test_dmons_times_of_day_count_across_midnight(read):
    log = "#Time gpu pwr\n#HH:MM:SS Idx W\n23:59:50 0 100\n00:00:20 0 100\n"
    report = read(log, protocol("mem,host=n1 free=1", time=T - 10 * 3600))
    assert (report["job"]["start"], report["job"]["duration_s"]) == ("2026-01-04T23:59:50Z", 30)
    assert "on which day" in report["said"]
    assert "has no times" not in report["said"]
    dated = read(log, options=["--start", "2026-03-01"])
    assert dated["job"]["end"] == "2026-03-02T00:00:20Z"


def likwid(seconds, *rows, region="main"):
    return (
        f"TABLE,Region {region},Group 1 Raw,X,1\nRegion Info,HWThread 0,HWThread 1\n"
        f"RDTSC Runtime [s],{seconds},{seconds}\nEvent,Counter,HWThread 0,HWThread 1\n"
        + "".join(f"{row}\n" for row in rows)
    )


DOUBLE = "FP_ARITH_INST_RETIRED_SCALAR_DOUBLE,PMC0,6e9,6e9"
SINGLE = "FP_ARITH_INST_RETIRED_SCALAR_SINGLE,PMC0,4e9,4e9"


def test_undated_files_start_where_the_others_do(read):
    report = read(likwid(2, DOUBLE), "# gpu pwr\n0 1\n0 1\n", protocol("mem,host=n1 free=1"))
    assert (report["job"]["start"], report["job"]["duration_s"]) == ("2026-01-05T10:00:00Z", 2)
    assert report["means"]["flops"] == 3


def test_likwids_regions_cost_the_counters_of_other_files_nothing(read):
    report = read(likwid(2, DOUBLE) + likwid(2, DOUBLE, region="other"), ports(0))
    assert (report["metrics"]["rcv_data"]["coverage"], report["means"]["flops"]) == (1, 3)


def test_groups_that_each_count_a_part_add_up(read):
    double, single = likwid(2, DOUBLE), likwid(4, SINGLE)
    assert read(double + single)["means"] == {"flops": 3 + 1}
    assert read(double, single, options=["--nodes", "n1"])["means"] == {"flops": 3 + 1}
    assert read(double + likwid(2, SINGLE, region="other"))["means"] == {"flops": (3 + 2) / 2}
    everything = likwid(2, "RETIRED_SSE_AVX_FLOPS_ALL,PMC0,6e9,6e9")
    assert read(everything + everything)["means"] == {"flops": 3}
    halves = [[f"DRAM_CHANNEL_{n + first},DFC{n},1e9,0" for n in range(4)] for first in (0, 4)]
    report = read(likwid(2, *halves[0]) + likwid(2, *halves[1]))
    assert report["means"] == {"mem_bandwidth": 256}
    assert "memory channels" not in report["said"]


def test_likwids_energy_temperature_and_unmapped_boxes(read):
    report = read(
        likwid(
            2,
            "TEMP_CORE,TMP0,50,60",
            "PWR_PKG_ENERGY,PWR0,200.5,0",
            "PWR_DRAM_ENERGY,PWR3,40,0",
            "LLC_LOOKUP_ANY,CBOX0C0,100,0",
            "LLC_LOOKUP_ANY,CBOX1C0,300,0",
        )
    )
    assert report["means"] == pytest.approx(
        {"TEMP_CORE": 55, "energy_sum": 320.25, "PWR_DRAM_ENERGY": 20, "LLC_LOOKUP_ANY": 200}
    )
    assert report["energy"]["cpu_j"] == pytest.approx(200.5)
    assert [report["metrics"][name]["unit"] for name in ("TEMP_CORE", "PWR_DRAM_ENERGY")] == [
        "°C",
        "W",
    ]


@pytest.mark.parametrize(
    ("metric", "events"),
    [
        ("flops", [f"RETIRED_SSE_AVX_FLOPS_ALL_DP_{kind},PMC2" for kind in ("SCALAR", "PACKED")]),
        ("flops", [f"RETIRED_SSE_AVX_FLOPS_{kind}_ALL,PMC2" for kind in ("SINGLE", "DOUBLE")]),
        ("mem_bandwidth", ["CAS_COUNT_SCH0_RD,MBOX0C0", "CAS_COUNT_SCH1_WR,MBOX0C3"]),
    ],
    ids=["Zen5", "Zen", "Granite Rapids"],
)
def test_likwids_events_of_other_processors(read, metric, events):
    report = read(likwid(1, *(f"{event},1e9,1e9" for event in events)))
    assert report["means"] == {metric: 2 if metric == "flops" else 256}


def test_a_dash_in_likwids_tables(read):
    channel = "CAS_COUNT_RD,MBOX0C0,1e9,"
    assert read(likwid(1, channel + "-"))["means"] == {"mem_bandwidth": 64}
    absent = read(likwid(1, channel + "0", "CAS_COUNT_RD,MBOX1C0,-,-"))
    assert absent["means"] == {"mem_bandwidth": 64}
    assert "no count on MBOX1C0" in absent["said"]
    lacking = read(likwid(1, channel + "1e9", "CAS_COUNT_RD,MBOX1C0,1e9,-"))
    assert (
        lacking["unavailable"]["mem_bandwidth"]
        == "f0:6: CAS_COUNT_RD on MBOX1C0 lacks a count ('-')"
    )


def test_a_socket_metric_over_likwids_cpus(read):
    config = '[[metric]]\nname = "all"\nformula = "flop_count / t"\nscope = "socket"\nunit = "1"'
    assert read(likwid(2, DOUBLE), config=config)["means"] == {"flops": 3, "all": 6e9}


def test_a_later_header_with_a_column_twice_is_refused(jobwarden, tmp_path):
    rows = f"{CSV}{T},n1,x,,1\ntime,node,metric,value,id,value\n"
    (tmp_path / "joined.csv").write_text(rows.replace("\n", ",\n", 2))
    one_line_error(jobwarden.call("aggregate", "joined.csv"), "joined.csv:3", "named 'value'")


def test_a_node_that_an_archive_lists_twice_counts_once(jobwarden, tmp_path):
    resources = [{"hostname": name} for name in ("n1", "n1", "n1.cluster")]
    meta = {"jobId": 7, "startTime": T, "duration": 3600, "resources": resources}
    data = {"load": {"node": {"timestep": 60, "series": [{"hostname": "n1", "data": [1, 2]}]}}}
    for name, document in (("meta", meta), ("data", data)):
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    report = jobwarden.json("aggregate", "meta.json")
    assert report["job"]["nodes"] == ["n1"]
    assert (report["metrics"]["load"]["series"], report["usage"]["node_hours"]) == (1, 1)
