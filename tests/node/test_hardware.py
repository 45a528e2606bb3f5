"""Counters, RAPL and InfiniBand on the shipped program; doctor; a site's own metrics."""

import json
import os
import re
import resource
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from harness import PROGRAM, TESTS, one_line_error, shared_data, strict_json
from sampling import CORE_METRICS, OFTEN, await_samples, write

SITE_METRIC = """
[[metric]]
name = "busy_cores"
events = { busy_ns = "software/task-clock/", faults = "software/page-faults/" }
formula = "busy_ns / 1e9 / t"
scope = "cpu"
unit = "1"
"""
BURN = [sys.executable, "-c", "import time\nwhile time.process_time() < 0.5: pass"]


def doctor(jobwarden, *options):
    checks = jobwarden.json("doctor", *options)
    return {check["name"]: check for check in checks if check["kind"] != "health"}


def total_of(report, metric):
    """Needs one bucket for the whole job."""
    figures = report["metrics"][metric]
    return figures["mean"] * figures["coverage"] * report["job"]["duration_s"]


@pytest.mark.parametrize("job_cpus", [4, 1])
def test_rapl_and_infiniband_through_a_moving_sysroot(jobwarden, trainer, tmp_path, job_cpus):
    root = tmp_path / "root"
    zone, port = "sys/class/powercap/intel-rapl:0", "sys/class/infiniband/mlx5_0/ports/1"
    write(
        root,
        {
            "sys/devices/system/cpu/online": "0-3",
            "proc/self/status": f"Cpus_allowed_list:\t0-{job_cpus - 1}",
            f"{zone}/name": "package-0",
            f"{zone}/max_energy_range_uj": 65532610987,
            f"{zone}/energy_uj": 65532000000,
            f"{port}/rate": "400 Gb/sec (8X NDR)",
            f"{port}/counters/port_rcv_data": 5,
            "sys/class/infiniband/i40iw0/ports/1/counters/port_rcv_data": "N/A (no PMA)",
        },
    )
    run = jobwarden.start(*OFTEN, "--sysroot", root, "--bucket-seconds", 3600)
    await_samples(jobwarden)
    write(root, {f"{zone}/energy_uj": 224389013, f"{port}/counters/port_rcv_data": 1005})
    await_samples(jobwarden)
    trainer.finish()
    assert run.wait() == 0
    report, share = run.report, job_cpus / 4
    assert total_of(report, "rcv_data") * 1e9 == pytest.approx(4000)
    assert report["energy"]["cpu_j"] * report["metrics"]["energy_sum"]["coverage"] == pytest.approx(
        225 * share
    )
    assert report["energy"]["base_j"] == pytest.approx(220 * report["job"]["duration_s"] * share)
    assert any("1 of the node's 4 CPUs" in text for text in report["warnings"]) == (share < 1)


def test_parts_that_come_and_go_cost_the_others_nothing(jobwarden, trainer, tmp_path):
    root = tmp_path / "root"

    def port(name, count):
        write(root, {f"sys/class/infiniband/{name}/ports/1/counters/port_rcv_data": count})

    def mount(count):
        write(root, {"proc/fs/lustre/llite/work/stats": f"read_bytes 1 samples [b] 1 1 {count}"})

    def await_a_whole_round():
        # One record can be that large, and the next round may have been begun already.
        for _ in range(3):
            await_samples(jobwarden, 1500)

    port("stays", 0)
    port("goes", 0)
    run = jobwarden.start(*OFTEN, "--sysroot", root, "--bucket-seconds", 3600)
    await_a_whole_round()
    port("stays", 1)
    port("goes", 10)
    await_a_whole_round()
    shutil.rmtree(root / "sys/class/infiniband/goes")
    port("comes", 10**9)
    mount(5000)
    await_a_whole_round()
    port("stays", 101)
    port("comes", 10**9 + 1000)
    mount(5700)
    await_a_whole_round()
    trainer.finish()
    assert run.wait() == 0
    assert total_of(run.report, "rcv_data") * 1e9 == pytest.approx(4 * 1111)
    assert total_of(run.report, "lustre_read") * 1e9 == pytest.approx(700)
    for words in ("port goes/1 could no longer", "port comes/1 appeared", "mount work appeared"):
        assert sum(words in text for text in run.report["warnings"]) == 1


def test_a_public_sysroot(jobwarden, trainer):
    root = shared_data("sysfs/node_exporter")
    run = jobwarden.start(*OFTEN, "--sysroot", root)
    await_samples(jobwarden, 8000)
    trainer.finish()
    assert run.wait() == 0
    free = int(re.search(r"MemFree: +(\d+)", (root / "proc/meminfo").read_text())[1])
    means = {name: figures["mean"] for name, figures in run.report["metrics"].items()}
    assert means["mem_free"] == pytest.approx(free * 1024 / 1e9)
    assert (means["energy_sum"], means["rcv_data"], means["xmit_data"]) == (220, 0, 0)


@pytest.fixture
def perf(jobwarden, tmp_path):
    (tmp_path / "site.toml").write_text(SITE_METRIC)
    check = doctor(jobwarden, "--config", "site.toml")["busy_cores"]
    if not check["ok"]:
        pytest.skip(f"perf_event_open: {check['detail']}")
    return check


def test_the_real_system_call_on_whole_cpus(jobwarden, perf):
    if perf["fix"]:
        pytest.skip("counting on whole CPUs is not allowed")
    run = jobwarden.start("--config", "site.toml", command=BURN)
    assert run.wait() == 0
    busy = run.report["metrics"]["busy_cores"]
    # On a whole CPU this clock runs all the time.
    assert (busy["scope"], busy["series"]) == ("cpu", len(os.sched_getaffinity(0)))
    assert busy["mean"] == pytest.approx(1, abs=0.1)


def test_counters_of_the_cores_add_up_to_their_socket(jobwarden, perf, tmp_path):
    if perf["fix"]:
        pytest.skip("counting on whole CPUs is not allowed")
    cpus = sorted(os.sched_getaffinity(0))
    write(tmp_path, {"root/sys/devices/system/cpu/online": ",".join(map(str, cpus))})
    by_socket = (
        '[[metric]]\nname = "busy"\nformula = "busy_ns / 1e9 / t"\nscope = "socket"\nunit = "1"\n'
    )
    (tmp_path / "site.toml").write_text(
        '[events]\nl3_accesses = "software/cpu-clock/"\n' + SITE_METRIC + by_socket
    )
    run = jobwarden.start("--config", "site.toml", "--sysroot", "root", command=BURN)
    assert run.wait() == 0
    metrics = run.report["metrics"]
    series = [metrics[name]["series"] for name in ("busy", "l3_bandwidth", "busy_cores")]
    assert series == [1, 1, len(cpus)]
    assert metrics["busy"]["mean"] == pytest.approx(len(cpus), rel=0.1)


def test_the_real_system_call_without_root(jobwarden, perf):
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() not in ("1", "2"):
        pytest.skip("the kernel treats users as it does root, or allows them nothing")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        Path(folder, "site.toml").write_text(SITE_METRIC)
        argv = [shutil.copy(PROGRAM, folder), "run", "--device", "cpu", "--bucket-seconds", 3600]
        argv += ["--config", f"{folder}/site.toml", "--store", f"{folder}/db", "--json", "-"]
        # Through a shell, so that the work is a grandchild's.
        argv += ["--", "sh", "-c", '"$@"; "$@"', "sh", *BURN]
        run = jobwarden.launch(argv, **({"user": "nobody"} if os.geteuid() == 0 else {}))
        assert run.wait() == 0
    report = strict_json(run.stdout)
    assert report["metrics"]["busy_cores"]["scope"] == "job"
    assert total_of(report, "busy_cores") == pytest.approx(1, abs=0.25)
    assert any("the job's processes" in text for text in report["warnings"])


def test_a_job_too_short_to_measure_says_so(jobwarden):
    table = "time,node,metric,id,value\n1,n1,job_cpu_us,,0\n1.02,n1,job_cpu_us,,10000\n"
    assert (
        "too short" in jobwarden.json("aggregate", "-", input=table)["unavailable"]["job_cpu_cores"]
    )


def test_a_node_that_lacks_a_metric_costs_only_itself(jobwarden):
    rows = [f"1,n{node},mem_free,,{'' if node == 7 else 10**9}\n" for node in range(32)]
    report = jobwarden.json("aggregate", "-", input="time,node,metric,id,value\n" + "".join(rows))
    assert report["metrics"]["mem_free"]["series"] == 31
    assert report["warnings"] == ["mem_free: measured on 31 of 32 nodes, not on n7"]


def test_a_sites_formula_applies_to_files_too(jobwarden, tmp_path):
    (tmp_path / "site.toml").write_text(
        '[[metric]]\nname = "cpi"\nformula = "cycles / instructions"\nscope = "cpu"\nunit = "1"\n'
    )
    report = jobwarden.json(
        "import", TESTS / "cases/sleeping-cpu-and-gap.csv", "--config", "site.toml"
    )
    assert report["metrics"]["cpi"]["mean"] == 0.5
    assert jobwarden.json("report", "last") == report


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("1e9 / t", "/ t", ["site.toml:5", "bad formula"]),
        ("busy_ns / 1e9", "bussy / 1e9", ["site.toml:5", "'bussy'"]),
        ("busy_ns / 1e9", "socket_power_w / faults", ["site.toml:5", "mixes"]),
        ("software/task-clock/", "cpu/event=x/", ["site.toml:4", "expected an event"]),
        ('"cpu"', '"rack"', ["site.toml:6", "scope"]),
        ("formula", "formla", ["site.toml:5", "nearest is formula"]),
        ('"cpu"', '"gpu"', ["site.toml:5", "not counted for each gpu"]),
        ("software/task-clock/", "uncore_imc_N/x/", ["site.toml:5", "not counted for each cpu"]),
        ("busy_ns / 1e9", "0,5 * busy_ns", ["site.toml:5", "write 0.5"]),
        ("busy_ns / 1e9", "faults = busy_ns", ["site.toml:5", "'='"]),
        ("software/task-clock/", "hardware/cycels/", ["site.toml:4", "nearest is cycles"]),
        ("formula =", "#", ["site.toml:4", "needs a formula"]),
        ("faults =", "cycles =", ["site.toml:4", "'cycles' exists already"]),
        ('unit = "1"', 'unit = "1"' + SITE_METRIC, ["site.toml:8", "twice"]),
        (
            'unit = "1"',
            'unit = "1"' + SITE_METRIC.replace("busy_cores", "other"),
            ["site.toml:10", "'busy_ns' exists already in busy_cores"],
        ),
        ('unit = "1"', "", ["site.toml:2", "'unit'"]),
    ],
)
def test_a_bad_metric_is_refused_at_load_with_its_line(jobwarden, tmp_path, old, new, words):
    (tmp_path / "site.toml").write_text(SITE_METRIC.replace(old, new))
    one_line_error(jobwarden.call("run", "--config", "site.toml", "--", "echo", "launched"), *words)


def test_doctor_says_what_can_be_read_and_how_to_fix_the_rest(jobwarden, gpu, tmp_path):
    gpu.set(slowdown=89, power_mw=1000)
    gpu.add(status=16)
    write(
        tmp_path / "root",
        {
            "proc/meminfo": "MemFree: 1 kB",
            "proc/cpuinfo": "vendor_id: AuthenticAMD\ncpu family: 25\nmodel: 1",
            "sys/bus/event_source/devices/cpu/type": 4,
        },
    )
    checks = doctor(jobwarden, "--sysroot", "root")
    assert checks.keys() > CORE_METRICS
    assert {name for name in CORE_METRICS if checks[name]["ok"]} == {"mem_free"}
    assert all(checks[name]["detail"] for name in CORE_METRICS - {"mem_free"})
    assert checks["processor"]["detail"].endswith("model 1, 0 CPUs; event table: AMD Zen3")
    assert "pauses at 87" in checks["GPU 0"]["detail"]
    assert (checks["gpu_power"]["ok"], checks["gpu_utilization"]["ok"]) == (True, False)
    assert checks["GPU 1"]["fix"] == "sudo nvidia-smi --gpu-reset"
    assert checks["mem_bandwidth"]["fix"] == "sudo modprobe amd-uncore"
    assert checks[str(jobwarden.store)]["ok"]
    assert not jobwarden.store.parent.exists()
    assert (
        "to fix    sudo modprobe amd-uncore" in jobwarden.call("doctor", "--sysroot", "root").stdout
    )


def test_doctor_says_that_a_sysroot_is_missing(jobwarden):
    check = doctor(jobwarden, "--sysroot", "nowhere")["sysroot"]
    assert (check["ok"], check["detail"]) == (False, "there is no folder nowhere")


def test_doctor_tries_every_formula_and_names_a_roce_port(jobwarden, tmp_path):
    port = "root/sys/class/infiniband/mlx5_0/ports/1"
    write(tmp_path, {f"{port}/counters/port_rcv_data": 1, f"{port}/link_layer": "Ethernet"})
    (tmp_path / "site.toml").write_text(
        '[[metric]]\nname = "network"\nformula = ["eth_rcv_bytes / t", "port_rcv_data * 4 / t"]\n'
        'scope = "node"\nunit = "B/s"\n'
    )
    checks = doctor(jobwarden, "--sysroot", "root", "--config", "site.toml")
    assert checks["network"]["ok"]
    assert checks["a port"]["detail"].startswith("RoCE port mlx5_0/1")


def test_doctor_runs_while_its_events_take_turns(jobwarden):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    doctor(jobwarden)
    assert used() - before >= 0.19


@pytest.mark.parametrize("store", ["nvml.state", "nvml.state/jobs.db"])
def test_doctor_finds_an_unusable_store(jobwarden, tmp_path, store):
    assert not doctor(jobwarden, "--store", store)[str(tmp_path / store)]["ok"]


@pytest.mark.usefixtures("perf")
def test_the_self_test_fails_on_a_counter_that_counts_something_else(jobwarden, tmp_path):
    (tmp_path / "wrong.toml").write_text('[events]\nflop_count = "software/page-faults/"\n')
    done = jobwarden.call("doctor", "--self-test", "--config", "wrong.toml", "--json", "-")
    trials = {c["name"]: c["ok"] for c in strict_json(done.stdout) if c["kind"] == "self_test"}
    assert (done.returncode, trials["flops"]) == (1, False)
    assert trials["CPU time"] is not None


def test_every_event_code_is_in_the_kernels_tables():
    root = os.environ.get("JOBWARDEN_TEST_PMU_EVENTS")
    if not root:
        pytest.skip("JOBWARDEN_TEST_PMU_EVENTS does not name tools/perf/pmu-events/arch/x86")
    tomllib = pytest.importorskip("tomllib")
    folders = {f"AMD Zen{number}": [f"amdzen{number}"] for number in (2, 3, 4, 5)}
    units = {"cpu": None, "amd_l3": "L3PMC", "amd_df": "DFPMC", "amd_umc_N": "UMCPMC"}
    counters, unknown = {}, set()
    for table in tomllib.loads((TESTS.parent / "src/node/sources/event_tables.toml").read_text())[
        "table"
    ]:
        counters[table["name"]] = {**counters.get(table.get("like"), {}), **table["counters"]}
        listed = "".join(event for c in counters[table["name"]].values() for event in c["events"])
        for folder in folders.get(table["name"], ["skylakex", "icelakex", "sapphirerapids"]):
            masks = {}
            for file in Path(root, folder).glob("*.json"):
                for event in json.loads(file.read_text()):
                    if "EventName" in event and "," not in event.get("EventCode", ","):
                        key = (event.get("Unit"), int(event["EventCode"], 16))
                        mask = event.get("UMask", event.get("RdWrMask", "0")).split(",")[0]
                        masks[key] = masks.get(key, 0) | int(mask, 16)
            for pmu, code, mask in re.findall(r"([a-z]\w+)/event=(\w+)(?:,\w+=(\w+))?", listed):
                known = masks.get((units[pmu], int(code, 16)))
                if known is None or int(mask or "0", 16) & ~known:
                    unknown.add((folder, code))
    # docs/hardware.md says why.
    assert unknown == {("amdzen3", "0x43"), ("amdzen4", "0x40"), ("amdzen5", "0x40")}
