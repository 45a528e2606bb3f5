"""Line protocol, LIKWID and nvidia-smi logs, and files as people save them."""

import csv
import gzip
import os
import pty
import re
import statistics
import subprocess

import pytest
from harness import PROGRAM, one_line_error, shared_data, wait_for

HEADER = "time,node,metric,id,value\n"
T = 1767607200


def means(report):
    return {name: figures["mean"] for name, figures in report["metrics"].items()}


def aggregate(jobwarden, text, *options):
    return jobwarden.json("aggregate", "-", *options, input=text)


def test_telegrafs_documented_lines(jobwarden):
    found = {
        name: jobwarden.json("aggregate", shared_data(f"line-protocol/{name}.lp"))
        for name in ("cpu", "mem", "intel_powerstat", "nvidia_smi", "lustre2", "infiniband")
    }
    assert means(found["cpu"])["cpu_usage_user"] == 11.398963731636465
    assert means(found["cpu"])["cpu_usage_system"] == 4.145077721691784
    assert means(found["mem"])["mem_free"] == 1.877688320
    assert means(found["mem"])["mem_dirty"] == 0.000122880
    assert means(found["intel_powerstat"])["energy_sum"] == 35 + 220
    assert found["nvidia_smi"]["metrics"]["gpu_temperature"]["series"] == 3
    assert means(found["nvidia_smi"])["gpu_memory_used"] == pytest.approx(
        (549 + 557 + 557) / 3 * 2**20 / 1e9
    )
    assert means(found["lustre2"])["lustre2_jobstats_write_bytes"] == 310206488
    assert "too few" in found["infiniband"]["unavailable"]["rcv_data"]


PROTOCOL = f"""# a comment
infiniband,device=a,port=1,host=n1 port_rcv_data={2**62}i,note="a, \\"b\\" c" {T}000000000
infiniband,device=b,port=1,host=n1.cluster port_rcv_data=0i,up=true {T}400000000
infiniband,device=a,port=1,host=n1 port_rcv_data={2**62 + 2_500_000_000}i {T + 10}000
infiniband,device=b,port=1,host=n1.cluster port_rcv_data=2500000000u {T + 11}
nvidia_smi,host=n1,index=0,name=GeForce\\ GTX,pstate=P2 temperature_gpu=50i,fan_speed=1 {T}
nvidia_smi,host=n1,index=0,name=GeForce\\ GTX,pstate=P0 temperature_gpu=70i,fan_speed=3 {T + 10}
"""


def test_line_protocol_in_any_precision_with_readings_that_are_one_round(jobwarden):
    report = aggregate(jobwarden, PROTOCOL)
    assert means(report) == {"rcv_data": 2, "gpu_temperature": 60, "nvidia_smi_fan_speed": 2}
    assert {figures["series"] for figures in report["metrics"].values()} == {1}


@pytest.mark.parametrize(("unit", "rate"), [(",unit=bytes", 1), (",unit=kB/s", 15e3), ("", 1)])
def test_cc_metric_collector(jobwarden, unit, rate):
    lines = [
        f"ib_recv,hostname=n1,type=node,device=a{unit} value=10000000000 {T}",
        f"ib_recv,hostname=n1,type=node,device=a{unit} value=20000000000 {T + 10}",
        f"cpu_user,hostname=n1,type=node,unit=Percent value=50 {T}",
        f"cpu_user,hostname=n1,type=hwthread,type-id=0,unit=Percent value=99 {T}",
        f"flops_any,hostname=n1,type=node,unit=MFlops/s value=4000 {T}",
        f"flops_any,hostname=n1,type=hwthread,type-id=0,unit=MFlops/s value=1000 {T}",
        f"flops_any,hostname=n1,type=hwthread,type-id=1,unit=MFlops/s value=3000 {T}",
        f"mem_free,hostname=n1,type=node,unit=kB value=1000000 {T}",
    ]
    report = aggregate(jobwarden, "\n".join(lines) + "\n")
    assert means(report) == pytest.approx(
        {"rcv_data": rate, "cpu_usage_user": 50, "flops": 2, "mem_free": 1.024}
    )
    assert any("assumed" in text for text in report["warnings"]) == (unit == "")


def test_a_site_changes_the_mappings(jobwarden, tmp_path):
    (tmp_path / "site.toml").write_text(
        '[mapping.line_protocol]\n"ram.spare" = { to = "mem_free", unit = "GB" }\n'
        '"mem.free" = { to = [] }\n'
    )
    report = aggregate(
        jobwarden, f"ram,host=n1 spare=3 {T}\nmem,host=n1 free=9 {T}\n", "--config", "site.toml"
    )
    assert means(report) == {"mem_free": 3, "imported_mem_free": 9}


@pytest.mark.parametrize(
    "name", ["zen3-epyc7763-FLOPS_DP", "zen3-epyc7763-FLOPS_DP-2", "xeon6246-FLOPS_SP"]
)
def test_our_figures_from_raw_counts_equal_what_likwid_printed(jobwarden, name):
    path = shared_data(f"likwid/{name}.out")
    printed = path.read_text()
    megaflops = float(re.search(r"\| +[DS]P \[MFLOP/s\] +\| +([\d.]+)", printed)[1])
    cpi = float(re.search(r"CPI +\| +([\d.]+)", printed)[1])
    # Without LIKWID's own results, so that they cannot be what we read.
    found = means(aggregate(jobwarden, re.sub(r".*(MFLOP/s|CPI).*\n", "", printed)))
    # Our times are whole nanoseconds, and one of these regions lasts 15 microseconds.
    assert found["flops"] * 1000 == pytest.approx(megaflops, rel=5e-5, abs=1e-4)
    assert round(1 / found["ipc"], 4) == cpi


LIKWID = """STRUCT,Info,3,
CPU type:,AMD K17 (Zen2) architecture,,
TABLE,Group 1 Raw,MEM,4
Event,Counter,HWThread 0,HWThread 1
RETIRED_INSTRUCTIONS,PMC0,300,1.844674e+19
CPU_CLOCKS_UNHALTED,PMC1,100,100
DRAM_CHANNEL_0,DFC0,1000,0
TABLE,Group 1 Raw STAT,MEM,4
Event,Counter,Sum,Min,Max,Avg
RETIRED_INSTRUCTIONS STAT,PMC0,9,9,9,9
TABLE,Group 1 Metric,MEM,4
Metric,HWThread 0,HWThread 1,
Runtime (RDTSC) [s],2.0,2.0,
Memory bandwidth [MBytes/s],5000,0,
TABLE,Group 2 Raw,L3,4
Event,Counter,HWThread 0,HWThread 1
RETIRED_INSTRUCTIONS,PMC0,100,200
CPU_CLOCKS_UNHALTED,PMC1,100,100
L3_ACCESS,CPMC0,1.0e+09,0
L3_MISS,CPMC1,2.5e+08,0
TABLE,Group 2 Metric,L3,4
Metric,HWThread 0,HWThread 1,
Runtime (RDTSC) [s],4.0,4.0,
"""


def test_likwids_csv_with_two_groups_and_a_count_that_ran_backwards(jobwarden):
    report = aggregate(jobwarden, LIKWID, "--start", T, "--nodes", "n1")
    found = means(report)
    assert (found["mem_bandwidth"], found["l3_bandwidth"], found["l3_miss_rate"]) == (5, 16, 25)
    assert (found["ipc"], report["metrics"]["ipc"]["max_p90"]) == pytest.approx((11 / 6, 2.9))
    assert (report["job"]["nodes"], report["job"]["start"]) == (["n1"], "2026-01-05T10:00:00Z")
    assert [
        "standard input:5" in text and "1.844674e+19" in text for text in report["warnings"]
    ] == [True]


def test_a_real_dmon_log(jobwarden):
    path = shared_data("nvidia-smi/dmon/dmon.load.txt")
    rows = [line.split() for line in path.read_text().splitlines() if line[0] != "#"]
    hottest = [max(int(row[3]) for row in rows if row[0] == gpu) for gpu in "12"]
    report = jobwarden.json("aggregate", path)
    memory = report["metrics"]["gpu_memory_temperature"]
    assert memory["max_p90"] == pytest.approx(min(hottest) + 0.9 * (max(hottest) - min(hottest)))
    assert (memory["series"], report["metrics"]["gpu_power"]["series"]) == (2, 3)
    assert any("has no times" in text for text in report["warnings"])


@pytest.mark.parametrize(
    "card", ["h100-80gb-hbm3__590.48.01", "h100-mig__590.48.01", "l40s__595.80"]
)
def test_a_real_query_log(jobwarden, card):
    path = shared_data(f"nvidia-smi/cards/{card}.load.csv")
    with open(path) as file:
        watts = [
            float(row["power.draw [W]"].split()[0])
            for row in csv.DictReader(file, skipinitialspace=True)
        ]
    found = means(jobwarden.json("aggregate", path))
    assert (found["gpu_power"], found["gpu_thermal_throttle"]) == (
        pytest.approx(statistics.mean(watts)),
        0,
    )
    assert "driver_version" not in found


QUERY = """timestamp, index, temperature.gpu, power.draw [W], \
clocks_event_reasons.hw_thermal_slowdown
2026/01/05 10:00:00.000, 0, 60, 100.50 W, Not Active
2026/01/05 10:00:00.010, 1, 511, [N/A], Not Active
2026/01/05 10:00:10.000, 0, 80, 299.50 W, Active
"""
DMON = """#Date        Time         gpu    pwr  gtemp
#YYYYMMDD    HH:MM:SS     Idx      W      C
 20260105    10:00:00       0    100     60
 20260105    10:00:10       0    300     80
"""


@pytest.mark.parametrize("log", [QUERY, DMON], ids=["query", "dmon"])
def test_several_formats_at_once_are_one_job(jobwarden, tmp_path, log):
    (tmp_path / "gpu.log").write_text(log)
    (tmp_path / "mem.lp").write_text(f"mem,host=n1 free=1000000000i {T}\n")
    report = jobwarden.json("aggregate", "gpu.log", "mem.lp")
    assert report["job"]["nodes"] == ["n1"]
    assert [means(report)[name] for name in ("gpu_temperature", "gpu_power", "mem_free")] == [
        70,
        200,
        1,
    ]


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


SAVED = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstd(text[:50].encode()) + zstd(text[50:].encode()),
    "blank rows": lambda text: ("\n\n" + text + "\n\n").encode(),
}
LONG = HEADER + "".join(f"{T + step},nœud😀,load,,{step}.5\n" for step in range(6000))


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("text", [LONG, PROTOCOL, LIKWID, QUERY, DMON], ids=range(5))
def test_however_a_file_was_saved(jobwarden, tmp_path, text, save):
    (tmp_path / "file").write_bytes(SAVED[save](text))
    saved, clean = jobwarden.json("aggregate", "file"), aggregate(jobwarden, text)
    assert (saved["job"], saved["metrics"]) == (clean["job"], clean["metrics"])


@pytest.mark.parametrize("save", ["windows", "utf-16"])
def test_however_a_config_file_was_saved(jobwarden, tmp_path, save):
    (tmp_path / "c.toml").write_bytes(SAVED[save]("Bucket_Seconds = 7\n"))
    assert aggregate(jobwarden, LONG, "--config", "c.toml")["metrics"]["load"]["bucket_s"] == 7


@pytest.mark.parametrize("text", [LONG, QUERY], ids=range(2))
def test_semicolons_with_decimal_commas(jobwarden, text):
    european = re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))
    assert aggregate(jobwarden, european)["metrics"] == aggregate(jobwarden, text)["metrics"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEADER.replace(",", ";") + "1;n;load;;1.234\n", [":2", "'1.234'", "thousands"]),
        (HEADER.replace(",", ";") + "1;n;load;;1,5\n2;n;load;;1.5\n", [":3", "'1.5'"]),
        (HEADER + '1,n,load,,"1,234"\n', [":2", "'1,234'", "thousands"]),
        (HEADER + "2026-10-25 02:30:00,n,load,,1\n", [":2", "clocks changed"]),
        (PROTOCOL + "mem,host=n1 free=lots 1\n", [":8", "'lots'"]),
        (PROTOCOL + "mem,host=n1 free=1\n", [":8", "expected a time"]),
        (LIKWID.replace("300", "many"), [":5", "'many'"]),
        (QUERY.replace(" 80,", " hot,"), [":4", "'hot'"]),
        (DMON + " 20260105 10:00:20 0\n", [":5", "expected 5 cells"]),
    ],
    ids=range(9),
)
def test_what_is_ambiguous_or_broken_is_named(jobwarden, text, words):
    one_line_error(
        jobwarden.call("aggregate", "-", "--timezone", "Europe/Oslo", input=text), *words
    )


@pytest.mark.parametrize(
    "text", [PROTOCOL[:-4], QUERY[:-14], DMON[:-9], LIKWID + "Memory bandw,1"], ids=range(4)
)
def test_a_last_line_cut_short_is_a_warning_in_every_format(jobwarden, text):
    assert any("is cut short" in warning for warning in aggregate(jobwarden, text)["warnings"])


def test_damaged_zstd_is_refused(jobwarden, tmp_path):
    (tmp_path / "file").write_bytes(zstd(LONG.encode())[:-20])
    one_line_error(jobwarden.call("aggregate", "file"), "zstd", "cut short")


def test_a_long_import_shows_progress_on_a_terminal(jobwarden, tmp_path):
    # Unpacks to far more than can be read before the test has seen enough.
    comments = b"".join(b"#%d\n" % line + b"#\n" * 100 for line in range(10**4))
    (tmp_path / "big.gz").write_bytes(
        gzip.compress(HEADER.encode()) + gzip.compress(comments) * 1000
    )
    terminal, other_end = pty.openpty()
    with os.fdopen(terminal, "rb", buffering=0) as screen, os.fdopen(other_end) as stderr:
        jobwarden.launch([PROGRAM, "import", "big.gz"], stderr=stderr)
        os.set_blocking(terminal, False)
        wait_for(lambda: re.search(rb"Reading 'big.gz': \d+ %", screen.read(4096) or b""))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_its_mark_is_refused_by_name(jobwarden, tmp_path, encoding):
    (tmp_path / "s.csv").write_text("time,node,metric,id,value\n1,n1,load,,1\n", encoding)
    one_line_error(jobwarden.call("aggregate", "s.csv"), "s.csv:1", "UTF-16")
