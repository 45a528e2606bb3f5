"""Prometheus, sysstat and wide CSVs."""

import json
import subprocess

import pytest

T = 1767607200


def answer(*series):
    result = [
        {"metric": labels, "values": [[T + 10.5 * at, str(v)] for at, v in enumerate(values)]}
        for labels, values in series
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


def named(name, **labels):
    return {"__name__": name, "instance": "n1:9100", **labels}


def test_answers_that_follow_each_other_and_overlap(read):
    power = named("nvidia_gpu_power_usage_milliwatts", minor_number="0")
    job = [
        (named("cgroup_cpu_total_seconds", jobid="7"), [1.25, 22.25, 43.25]),
        (named("cgroup_cpu_total_seconds", jobid="7", step="0"), [0, 20, 40]),
    ]
    report = read(answer((power, [1e5, 2e5])) + "\n" + answer((power, [1e5, 2e5, 3e5]), *job))
    assert report["means"] == {"gpu_power": 200, "job_cpu_cores": 2}
    assert report["job"]["nodes"] == ["n1"]


def test_virtual_devices_and_huge_counts(read):
    received = "node_network_receive_bytes_total"
    series = [
        (named(received, device=name), [1e17, 1e17 + 21e9]) for name in ("eno1", "lo", "bond0")
    ]
    report = read(answer(*series, (named("go_goroutines"), [5, 6])))
    assert report["means"] == {"eth_rcv": 2}
    assert "go_goroutines" in report["said"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"status":"error","errorType":"bad_data","error":"parse error"}', "parse error"),
        (answer(({"instance": "n1"}, [1])), "no name"),
        (answer((named("mem_free"), [1, 2]))[:-9], "cut short"),
        (answer(*((named("cgroup_memory_rss_bytes", jobid=job), [job]) for job in "12")), "jobs"),
        ("# TYPE a gauge\nnode_memory_MemFree_bytes 5\n", "f0:2: expected a time"),
        (answer((named("node_cpu_seconds_total", cpu="0", mode="user"), [1, 2])), 'mode="idle"'),
        (answer(), "no series"),
    ],
    ids=range(7),
)
def test_prometheus_refusals(read, text, words):
    read(text, fails=[words])


@pytest.mark.parametrize(
    "line",
    [
        'DCGM_FI_DEV_POWER_USAGE{gpu="0",Hostname="n1",note="a \\"b\\", }#"} VALUE TIME000',
        '{__name__="DCGM_FI_DEV_POWER_USAGE", gpu="0", instance="n1:9400"} VALUE TIME000',
        '{"DCGM_FI_DEV_POWER_USAGE",gpu="0",instance="n1",} VALUE TIME.0 # {trace="a"} 1',
        'TIME\nDCGM_FI_DEV_POWER_USAGE{gpu="0",instance="10.0.0.1:9400",hostname="n1"} VALUE',
    ],
)
def test_the_spellings_of_prometheus_text(read, line):
    values = ("100", "3e+02", "NaN", "9.2e18")
    lines = (line.replace("TIME", str(T + at)).replace("VALUE", v) for at, v in enumerate(values))
    report = read("".join(f"{one}\n" for one in lines))
    assert (report["means"], report["job"]["nodes"]) == ({"gpu_power": 200}, ["n1"])


@pytest.mark.parametrize("options", [["-d"], ["-p"], ["-d", "-U"], ["-d", "-T"]])
def test_what_the_real_sadf_prints(jobwarden, tmp_path, options):
    subprocess.run(["/usr/lib/sysstat/sadc", "-S", "XALL", "1", "3", tmp_path / "sa"], check=True)

    def sadf(*arguments):
        argv = ["sadf", tmp_path / "sa", *arguments]
        return subprocess.run(argv, env=jobwarden.env, capture_output=True, text=True).stdout

    (tmp_path / "log").write_text(
        sadf(*options, "--", "-u", "-P", "ALL", "-r", "-d", "-n", "DEV", "-I", "SUM")
    )
    metrics = jobwarden.json("aggregate", "log")["metrics"]
    rows = [line.split(";") for line in sadf("-d", "--", "-u").splitlines()[1:]]
    user = [float(row[4]) + float(row[5]) for row in rows]
    assert metrics["cpu_usage_user"]["mean"] == pytest.approx(sum(user) / 2)
    assert metrics["cpu_usage_user"]["series"] == 1
    assert 0 < metrics["mem_free"]["mean"] < 1e4


def test_a_logger_with_its_own_headings(read):
    text = "My log\nWhen;Power Used;Busy;Fan (rpm);State\n"
    text += "2026-01-05 10:00:00;0,1;0,5;900;ok\n2026-01-05 10:01:00;0,3;1;1100;ok\n"
    columns = ("When=time", "Power Used=gpu_power:kW", "busy=gpu_utilization:1")
    report = read(text, options=[word for column in columns for word in ("--column", column)])
    assert report["means"] == pytest.approx({"gpu_power": 200, "gpu_utilization": 75, "fan": 1000})
    assert "not mapped, so no rule reads them: fan, state" in report["said"]
    read(text, fails=["seems to be"])
    read(text, options=["--column", "When=time", "--column", "Watts=gpu_power"], fails=["watts"])
    read(text, options=["--column", "When=time", "--column", "Busy=gpu_powr"], fails=["gpu_power"])


def test_a_row_for_each_gpu_does_not_multiply_the_nodes_memory(read):
    rows = (f"{T + 10 * at},{gpu},{100 + 200 * gpu},4\n" for at in (0, 1) for gpu in (0, 1))
    report = read("timestamp,gpu,gpu_power [W],mem_free [GB]\n" + "".join(rows))
    assert report["means"] == {"gpu_power": 200, "mem_free": 4}
    assert (report["energy"]["gpu_j"], report["said"]) == (4000, "")


@pytest.mark.parametrize(
    ("heading", "cells", "apart_s", "gpus"),
    [
        ("gpu", [90, 92, 92, 91, 90, 95], 10, 1),
        ("id", range(6), 10, 1),
        ("index", [0, 1] * 3, 0.001, 2),
        ("device", ["cuda:0", "cuda:1"] * 3, 0, 2),
    ],
)
def test_the_rows_show_whether_a_column_names_cards(read, heading, cells, apart_s, gpus):
    times = (T + 20 * (at // 2) + apart_s * (at % 2) for at in range(6))
    rows = "".join(f"{time},{cell},100 W\n" for time, cell in zip(times, cells, strict=True))
    report = read(f"time,{heading},gpu_power\n{rows}")
    assert report["metrics"]["gpu_power"]["series"] == gpus
    assert report["energy"]["gpu_j"] == pytest.approx(100 * gpus * report["job"]["duration_s"])


def test_times_that_count_from_zero(read):
    report = read("Time [ms],gpu_power\n0,200\n5000,200\n", options=["--start", T])
    assert (report["job"]["start"], report["energy"]["gpu_j"]) == ("2026-01-05T10:00:00Z", 1000)
    report = read(",gpu_power\n0,200\n5,200\n", options=["--column", "=time:min"])
    assert report["job"]["duration_s"] == 300
    read("epoch,time,loss\n1,3.2,1\n2,3.1,1\n3,3.3,1\n", fails=["no clock"])


@pytest.mark.parametrize("units", [",,kW,MiB", "-,s,[kW],(MiB)", "date,time,kW,MiB"])
def test_a_row_of_units(read, units):
    rows = "25.1.2026,2:59:50 PM,0.2,1024\n25.1.2026,3:00:00 PM,0.2,1024\n"
    text = f"date,time,gpu_power,gpu_memory_used\n{units}\n{rows}"
    report = read(text + text.replace("25.1.", "26.1."))
    assert report["means"] == {"gpu_power": 200, "gpu_memory_used": pytest.approx(2**30 / 1e9)}
    assert (report["job"]["start"], "unit" in report["said"]) == ("2026-01-25T14:59:50Z", False)


def test_each_of_joined_files_has_its_own_units(read):
    part = "time,gpu_power,fan\n{0}{1},{3},9\n{2},{3},9\n"
    units = ("ms,mW,1/min\n", "s,kW,1/min\n")
    text = part.format(units[0], 0, 1000, 250_000) + part.format(units[1], 2, 3, 0.25)
    report = read(text)
    assert (report["means"]["gpu_power"], report["energy"]["gpu_j"]) == (250, 750)


@pytest.mark.parametrize("before", [0, 1])
def test_a_comment_is_no_row_of_units(read, before):
    rows = [f"{T},250\n", f"{T + 1},250\n"]
    rows.insert(before, "# the cap is set, kW\n")
    assert read("time,gpu_power\n" + "".join(rows))["means"] == {"gpu_power": 250}


def test_a_count_of_time_needs_a_unit_that_is_known(read):
    assert read("time,ipc\nhr,n/a\n0,1\n2,1\n")["job"]["duration_s"] == 7200
    read("time [ticks],ipc\n0,1\n2,1\n", fails=["'ticks'"])
    dotted = "date;time;ipc\n25.01.2026;10.00;1\n25.01.2026;10.30;1\n"
    read(dotted, fails=["no time of day"])
    assert read(dotted, options=["--column", "time=time:s"])["job"]["duration_s"] == 0.3


def test_what_would_be_a_guess_in_a_wide_csv(read):
    card = "time,gpu_power\n{},100\n{},100\n"
    read(card.format(T, T + 10), card.format(T + 1, T + 11), fails=["which node or GPU"])
    read(f"time;cuda;gpu_memory_used [MiB]\n{T};12.4;20.480\n", fails=["decimal mark"])
    read("time,gpu_power\n1/5/2026 10:00,100\n", fails=["the day or the month"])
    read(f"time,gpu_power\n{T},100\ns,kW\n", fails=["f0:3"])
    cut = read(f"time,gpu_power,node\n{T},100,n12\n{T + 1},100,n12\n{T + 2},100,n1")
    assert (cut["job"]["nodes"], "cut short" in cut["said"]) == (["n12"], True)


def test_a_column_for_each_gpu_and_a_file_that_names_no_node(read):
    text = "date,time,GPU 0,GPU 1\n2026-01-05,9:59:50,100,300\n2026-01-05,10:00:00,100,300\n"
    options = ["--column", "GPU 0=gpu_power:W", "--column", "GPU 1=gpu_power:W"]
    report = read(text, f"mem,host=n7 free=1 {T}\n", options=options)
    assert (report["energy"]["gpu_j"], report["job"]["nodes"]) == (4000, ["n7"])


def test_a_wide_csv_across_the_clock_change(jobwarden, tmp_path):
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    rows = [f"2025-10-26 {time},100\n" for time in clock]
    (tmp_path / "night.csv").write_text("time,gpu_power\n" + "".join(rows))
    (tmp_path / "late.csv").write_text("time,gpu_power\n" + "".join(rows[3:]))
    (tmp_path / "odd.csv").write_text(
        "time,gpu_power\n" + "".join(rows[:3]) + "2025-10-26 02:28,1\n"
    )
    assert "ambiguous" in jobwarden.call("aggregate", "odd.csv", env={"TZ": "Europe/Oslo"}).stderr
    for zone in ("Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3"):
        report = jobwarden.json("aggregate", "night.csv", env={"TZ": zone})
        assert report["job"]["duration_s"] == 9000
        assert "ambiguous" in jobwarden.call("aggregate", "late.csv", env={"TZ": zone}).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<html><body>502 Bad Gateway</body></html>\n", "HTML"),
        ("Linux 6.1.0 (n1) \t01/05/26 \t_x86_64_\t(2 CPU)\n", "sadf -d"),
        ("\n==============NVSMI LOG==============\n", "nvidia-smi -q"),
        ("JobID|Start|End|NodeList\n", "job backfill"),
        ("a,b\n1,2\n", "no column for the time"),
    ],
)
def test_a_file_of_another_kind_is_named(read, text, words):
    read(text, fails=[words, "jobwarden reads"])
