"""Names and files of other tools that mean something else than they seem to."""

import json

import pytest
from harness import TESTS

T = 1767607200
CSV = "time,node,metric,id,value\n"


def lines(*texts, time=T):
    return "".join(f"{text} {time}\n" for text in texts)


def series(name, *values):
    return CSV + "".join(f"{T + at},n1,{name},,{value}\n" for at, value in enumerate(values))


def test_two_values_at_one_time_are_refused(read):
    read(CSV + "1,n1,gpu_power,,100\n1,n1,gpu_power,,300\n", fails=["f0", "both 100 and 300"])
    twice = f"{CSV}{T},n1,cycles,0,1\n{T},n1,cycles,0,2\n"
    read(series("load", 1), twice, fails=["f1", "cycles of 0"])
    read(lines("mem,host=n1 free=1", "mem,host=n1 free=2"), fails=["f0", "conflict", "mem_free"])
    repeated = read(CSV + "1,n1,load,,2\n1,n1,load,,2\n1,n1,load,,\n")
    assert (repeated["means"], repeated["said"]) == ({"load": 2}, "")
    unmapped = read(lines("ps,host=n1 rss=1", "ps,host=n1 rss=2", "mem,host=n1 free=1e9"))
    assert unmapped["means"] == {"mem_free": 1}
    assert "ps_rss was left out" in unmapped["said"]


@pytest.mark.parametrize(
    ("name", "values", "is_counter"),
    [
        ("requests_total", [5, 9], True),
        ("package_energy", [1.5, 2.5, 4], True),
        ("bytes_recv", [10, 20, 30, 40, 0, 10, 20], True),
        ("widgets", [1, 2, 2, 5, 9], True),
        ("widgets", [1, 2, 5], False),
        ("accuracy", [0.1, 0.2, 0.3, 0.4, 0.5], False),
        ("step_time", [3, 4, 3, 5, 4], False),
        ("rss_bytes", [1, 2, 3, 4, 5], False),
    ],
)
def test_a_counter_that_no_formula_uses_is_not_averaged(read, name, values, is_counter):
    report = read(series(name, *values))
    assert (name in report["unavailable"], name in report["means"]) == (is_counter, not is_counter)


def test_a_config_file_says_what_such_a_counter_is(read):
    text = "".join(lines(f"net,host=n1 bytes_recv={50 * at}i", time=T + at) for at in range(3))
    assert "counter" in read(text)["unavailable"]["net_bytes_recv"]
    page = (TESTS.parent / "docs/formats.md").read_text()
    example = page.split("```toml\n")[1].split("```")[0]
    assert read(text, config=example)["means"] == {"receive_rate": 50}
    gauge = '[[metric]]\nname = "count"\nscope = "node"\nunit = "1"'
    assert read(series("count", 1, 2, 3), config=gauge)["means"] == {"count": 2}


def cc(name, value, kind="node"):
    return f"{name},hostname=n1,type={kind} value={value}"


@pytest.mark.parametrize(
    ("others", "percent"),
    [
        ([cc("num_cpus", 4)], 20),
        ([cc("num_cpus", 4), cc("cpu_nice", 120)], 50),
        ([cc("cpu_idle", 700), cc("cpu_iowait", 20)], 10),
        ([cc("cpu_user", 40, f"hwthread,type-id={n}") for n in range(2)], 40),
        ([cc("cpu_user", 80, f"hwthread,type-id={n}") for n in range(2)], 80),
        ([cc("num_cpus", 4), cc("cpu_idle", 20)], 80),
        ([cc("cpu_load", 1)], None),
    ],
)
def test_the_collectors_cpu_user_of_a_node(read, others, percent):
    assert read(lines(cc("cpu_user", 80), *others))["means"].get("cpu_usage_user") == percent


def test_a_site_says_that_its_cpu_user_is_no_sum(read):
    read(lines(cc("cpu_user", 80)), fails=["num_cpus"])
    config = '[mapping.line_protocol]\ncpu_user = { to = "cpu_usage_user", unit = "%" }'
    assert read(lines(cc("cpu_user", 80)), config=config)["means"] == {"cpu_usage_user": 80}


def test_nice_time_counts_on_each_cpu(read):
    text = lines(
        *(f"cpu,cpu=cpu{n},dc=x,host=n1 usage_nice={80 * n},usage_user=10" for n in (0, 1))
    )
    assert read(text)["means"]["cpu_usage_user"] == 50


def test_a_mig_slice_is_no_further_gpu(read):
    kinds = ["accelerator,type-id=0", "accelerator,type-id=0,stype=mig,stype-id=1"]
    report = read(lines(*(cc("nv_power_usage", 200, kind) for kind in kinds)))
    assert report["metrics"]["gpu_power"]["series"] == 1


def test_each_flop_counts_once(read):
    def flops(**values):
        return read(
            "".join(
                lines(cc(f"flops_{kind}", value, "node,unit=GF/s"), time=T + at)
                for at, (kind, value) in enumerate(values.items())
            )
        )

    assert (
        flops(dp=10, sp=1, any=21)["means"]["flops"] == flops(dp=10, sp=1)["means"]["flops"] == 11
    )
    assert flops(dp=10, sp=10, any=10)["means"]["flops"] == 10
    assert "twice" in flops(any=21)["said"]


def likwid(*rows, region="main", seconds=1, cpu=0, processor=""):
    return (
        f"CPU name:,{processor}\nCPU type:,{processor}\nTABLE,Region {region},Group 1 Raw,X,1\n"
        f"Region Info,HWThread {cpu}\nRDTSC Runtime [s],{seconds}\nEvent,Counter,HWThread {cpu}\n"
    ) + "".join(f"{row}\n" for row in rows)


FLOPS = "RETIRED_SSE_AVX_FLOPS_ALL,PMC0,{}e9".format


def test_regions_that_may_overlap_have_to_be_chosen(read):
    text = likwid(FLOPS(8), seconds=4) + likwid(FLOPS(2), region="inner")
    read(text, fails=["'inner' may be nested inside 'main'", "--regions main,inner"])
    for regions, seconds in (("main", 4), ("main,inner", 5)):
        job = read(text, options=["--regions", regions])["job"]
        assert job["duration_s"] == pytest.approx(seconds)
    read(text, options=["--regions", "mian"], fails=["'mian'", "inner, main"])
    read(likwid(FLOPS(1)) + likwid(FLOPS(1), region="beside", cpu=1), fails=["overlap"])


@pytest.mark.parametrize(
    ("processor", "channels", "bandwidth"),
    [
        ("AMD Ryzen 9 5950X (Zen3)", 4, 256),
        ("AMD EPYC 7601 (Zen)", 2, 128),
        ("AMD EPYC 7763 (Zen3)", 4, None),
        ("AMD Ryzen Threadripper 3970X (Zen2)", 2, None),
    ],
)
def test_some_of_the_memory_channels_give_no_bandwidth(read, processor, channels, bandwidth):
    rows = [f"DRAM_CHANNEL_{n},DFC{n},1e9" for n in range(channels)]
    report = read(likwid(FLOPS(1), *rows, processor=processor))
    assert report["means"].get("mem_bandwidth") == bandwidth
    assert bandwidth or "memory channels" in report["unavailable"]["mem_bandwidth"]


def test_likwids_groups_are_of_one_node_and_repeats_of_several(read):
    flops, memory = likwid(FLOPS(1)), likwid("CAS_COUNT_RD,MBOX0C0,1e9")
    assert read(flops, memory)["job"]["nodes"] == ["unknown"]
    assert read(flops, memory, flops, memory)["job"]["nodes"] == ["f0", "f2"]


def block(unit, **by_id):
    listed = [{"hostname": "n1", "id": key[1:], "data": [v, v]} for key, v in by_id.items()]
    return {"unit": unit, "timestep": 3600, "series": listed}


@pytest.fixture
def shared_job(jobwarden, tmp_path):
    """An hour on a node of two sockets with four threads each, in an archive's own layout."""

    def report(data, held, has_cluster=True, **meta):
        folder = tmp_path / "c/7/0/1"
        folder.mkdir(parents=True, exist_ok=True)
        meta |= {"jobId": 7, "startTime": T, "duration": 3600, "subCluster": "main"}
        meta |= {"shared": "multi_user", "resources": [{"hostname": "n1", **held}]}
        (folder / "meta.json").write_text(json.dumps(meta))
        (folder / "data.json").write_text(json.dumps(data))
        topology = {"node": list(range(8)), "socket": [[0, 1, 2, 3], [4, 5, 6, 7]]}
        kinds = [
            {"name": "other", "topology": {"node": [0]}},
            {"name": "main", "topology": topology},
        ]
        if has_cluster:
            (tmp_path / "c/cluster.json").write_text(json.dumps({"subClusters": kinds}))
        found = jobwarden.json("aggregate", folder)
        watts = {name: joules and joules / 3600 for name, joules in found["energy"].items()}
        return {**watts, **found["usage"]}

    return report


NODE_POWER = {"cpu_power": {"node": block("W", _0=200)}}


def test_an_archived_job_is_charged_its_share(shared_job):
    for found in (
        shared_job(NODE_POWER, {"hwthreads": [0, 1]}),
        shared_job(NODE_POWER, {}, numHwthreads=2),
    ):
        assert (found["node_hours"], found["cpu_j"], found["base_j"]) == (0.25, 50, 55)
    own_socket = {"cpu_power": {"node": block("W", _0=120), "socket": block("W", _0=120)}}
    found = shared_job(own_socket, {"hwthreads": [0, 1]})
    assert (found["node_hours"], found["cpu_j"], found["base_j"]) == (0.25, 60, 55)


@pytest.mark.parametrize(("held", "has_cluster"), [({}, True), ({"hwthreads": [0]}, False)])
def test_a_share_that_cannot_be_known_is_not_charged(shared_job, held, has_cluster):
    data = NODE_POWER | {"acc_power": {"accelerator": block("W", _a=300, _b=100)}}
    found = shared_job(data, held | {"accelerators": ["b"]}, has_cluster)
    assert {found[name] for name in ("node_hours", "cpu_j", "base_j", "total_j")} == {None}
    assert (found["gpu_hours"], found["gpu_j"]) == (1, 100)
