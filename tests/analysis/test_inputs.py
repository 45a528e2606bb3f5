"""Sample CSVs and job archives, well-formed and not."""

import gzip
import os
import re

import pytest
from archives import META, block, write_archive
from harness import TESTS, one_line_error
from made_up_jobs import write_samples

HEADER = "time,node,metric,id,value\n"
CLEAN = (TESTS / "cases/two-controllers.csv").read_text()


def reordered(text):
    return "".join(",".join(reversed(line.split(","))) + "\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "variant",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", " ; ").encode(),
        re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).encode(),
        ("Export of n1\n\n" + CLEAN.replace(HEADER, HEADER.title() + ",,,,\n# note\n")).encode(),
        CLEAN.replace("1767607200", "2026-01-05T11:00:00+01:00").encode(),
        re.sub(r"(?<=\d)\n", ".0\n", CLEAN).encode(),
        reordered(CLEAN).encode(),
        (CLEAN + reordered(CLEAN)).encode(),
        gzip.compress(CLEAN.encode()),
    ],
    ids=range(11),
)
def test_another_spelling_gives_the_same_report(jobwarden, tmp_path, variant):
    (tmp_path / "variant").write_bytes(variant)
    assert jobwarden.json("aggregate", "variant") == jobwarden.json("aggregate", "-", input=CLEAN)


def test_files_are_one_job_and_the_last_repeat_counts(jobwarden, tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "100,n1,load,,1\n110,n1,load,,NaN\n100,n2,load,,5\n")
    (tmp_path / "b.csv").write_text(HEADER + "100,n1,load,,3\n")
    report = jobwarden.json("aggregate", "a.csv", "b.csv")
    load = report["metrics"]["load"]
    assert (load["mean"], load["unit"], report["job"]["nodes"]) == (4, "", ["n1", "n2"])
    assert "the later file's counted: on n1, load is both 1 and 3" in report["warnings"][0]
    assert not jobwarden.store.parent.exists()


def test_one_cpu_and_several_give_the_same_report(jobwarden, tmp_path):
    series = {(f"n{node}", "mem_free", ""): lambda share, n=node: n + share for node in range(8)}
    path = write_samples(tmp_path / "s.csv", series, steps=6000)
    one_cpu = {min(os.sched_getaffinity(0))}
    alone = jobwarden.json("aggregate", path, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    assert alone["metrics"]["mem_free"]["series"] == 8
    assert jobwarden.json("aggregate", path) == alone


def test_a_derived_metric_is_read_in_its_stored_unit(jobwarden):
    flops = jobwarden.json("aggregate", "-", input=HEADER + "100,n1,flops,3,2500\n")["metrics"][
        "flops"
    ]
    assert (flops["mean"], flops["unit"], flops["scope"]) == (2.5, "GFlop/s", "cpu")


def test_options_choose_the_nodes_and_the_time(jobwarden):
    case = TESTS / "cases/three-steps.csv"
    report = jobwarden.json(
        "aggregate", case, "--nodes", "n[2-3]", "--start", "2026-01-05T10:00:20Z"
    )
    assert report["metrics"]["mem_free"]["median_avg"] == 8.5
    assert report["job"]["nodes"] == ["n2", "n3"]
    one_line_error(jobwarden.call("aggregate", case, "--nodes", "m1"), "--nodes", "n1")
    one_line_error(jobwarden.call("aggregate", case, "--end", 5), "no samples", "2026-01-05")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", ["bad.csv is empty"]),
        (HEADER.encode(), ["no samples"]),
        (b"time,node,name,id,value\n", ["bad.csv:1", "lacks metric"]),
        (b"time,node,metric,id,value,value\n", ["bad.csv:1", "two columns"]),
        (HEADER.encode() + b"1,n1,cycles,0\n", ["bad.csv:2", "expected 5 cells"]),
        (HEADER.encode() + b"1,n1,mem_free,,1,5\n", ["bad.csv:2", "found 6"]),
        (HEADER.encode() + b"03/04/2026,n1,cycles,0,1\n", ["bad.csv:2", "'03/04/2026'"]),
        (HEADER.encode() + b"1,,cycles,0,1\n", ["bad.csv:2", "expected a node"]),
        (HEADER.encode() + b"1,n1,cycles,0,-1\n", ["bad.csv:2", "expected a counter"]),
        (HEADER.encode() + b"1,n1,cycles,0,8.75E+17\n", ["all its digits"]),
        (HEADER.encode() + b"1,n1,cycles,0,18446744073709551616\n", ["expected a counter"]),
        (HEADER.encode() + b"1,n1,mem_free,,inf\n", ["bad.csv:2", "'inf'"]),
        (HEADER.encode() + b'1,"n1,mem_free,,1\n', ["bad.csv:2", "closing quote"]),
        (HEADER.encode() + b"1,n1,mem_free,,\x1b[2J\n", ["'?[2J'"]),
        (b"time,node,metric,id,value\n" + b"x" * 3_000_000, ["bad.csv:2", "longer than"]),
        (gzip.compress(CLEAN.encode())[:-9], ["cut short"]),
        (bytes(range(256)), ["bad.csv:1"]),
    ],
    ids=range(17),
)
def test_bad_input_gets_one_line_and_stores_nothing(jobwarden, tmp_path, content, words):
    (tmp_path / "good.csv").write_text(HEADER)
    (tmp_path / "bad.csv").write_bytes(content)
    one_line_error(jobwarden.call("import", "good.csv", "bad.csv"), *words)
    assert not jobwarden.store.exists()


def test_paths_that_hold_nothing(jobwarden):
    one_line_error(jobwarden.call("aggregate", "absent.csv"), "absent.csv", "No such file")
    one_line_error(jobwarden.call("aggregate", "bin"), "no job archive")


def test_an_archives_accelerators_are_gpus(jobwarden, tmp_path):
    data = {
        "acc_utilization": {"accelerator": block("%", [90, 90], [10, 10])},
        "acc_power": {"accelerator": block("W", [300, 300], [100, 100])},
    }
    report = jobwarden.json("aggregate", write_archive(tmp_path / "job", data))
    found = {name: (m["mean"], m["series"], m["scope"]) for name, m in report["metrics"].items()}
    assert found == {"gpu_utilization": (50, 2, "gpu"), "gpu_power": (200, 2, "gpu")}


def test_an_archive_keeps_every_value_its_units_and_its_scopes(jobwarden, tmp_path):
    data = {
        "mem_bw": {"node": block({"base": "B/s", "prefix": "M"}, [1000, None, 5000])},
        "cpu_power": {"socket": block("W", [100, 100], [50, 50])},
        "cpu_user": {"core": block({"base": ""}, [10], [30])},
        "ib_recv": {"node": block({"base": "packets/s"}, [1])},
        "clock": {"node": block("MHz", [1]), "hwthread": block("MHz", [2000], [3000])},
    }
    report = jobwarden.json("aggregate", write_archive(tmp_path / "job", data))
    found = {name: (m["mean"], m["unit"], m["scope"]) for name, m in report["metrics"].items()}
    assert found == {
        "mem_bandwidth": (3, "GB/s", "node"),
        "energy_sum": (370, "W", "node"),
        "cpu_usage_user": (20, "%", "cpu"),
        "ib_recv": (1, "packets/s", "node"),
        "clock": (2500, "MHz", "cpu"),
    }
    assert (report["job"]["state"], report["energy"]["cpu_j"]) == ("timeout", 15000)
    assert len(report["warnings"]) == 2


def test_a_tree_of_archives_is_imported_job_by_job(jobwarden, tmp_path):
    for number in (1, 2):
        write_archive(
            tmp_path / f"c/{number}/0",
            {"ipc": {"node": block("IPC", [1])}},
            {**META, "jobId": number},
        )
    assert jobwarden.call("import", "c").returncode == 0
    assert sorted(report["job"]["id"] for report in jobwarden.json("jobs")) == ["1", "2"]


@pytest.mark.parametrize(
    ("data", "meta", "words"),
    [
        ('{"ipc": ', META, ["data.json", "data.json:1"]),
        ([], META, ["data.json", "object of metrics"]),
        ({"ipc": 3}, META, ["data.json", "ipc", "scope"]),
        ({"ipc": {"node": block("IPC", ["high"])}}, META, ["data.json", "ipc", "numbers or null"]),
        ({"ipc": {"node": {**block("IPC", [1]), "timestep": 0}}}, META, ["timestep"]),
        ({}, {**META, "duration": "long"}, ["meta.json", "duration"]),
        ({}, {**META, "startTime": None}, ["meta.json", "startTime"]),
        ("[" * 200_000, META, ["data.json"]),
    ],
    ids=range(8),
)
def test_a_bad_archive_names_the_file_and_the_field(jobwarden, tmp_path, data, meta, words):
    one_line_error(jobwarden.call("aggregate", write_archive(tmp_path / "job", data, meta)), *words)


IPC = {"ipc": {"node": block("IPC", [1, 1])}}


def test_options_select_from_archives_and_never_stretch_them(jobwarden, tmp_path):
    write_archive(tmp_path / "all/old", IPC, {**META, "jobId": 1, "startTime": 1_600_000_000})
    (tmp_path / "all/linked").symlink_to(write_archive(tmp_path / "elsewhere", IPC))
    (tmp_path / "all/loop").symlink_to(tmp_path / "all")
    assert len(jobwarden.json("aggregate", "all")) == 2
    (report,) = jobwarden.json("aggregate", "all", "--start", "2025-01-01", "--end", "2030-01-01")
    assert (report["job"]["id"], report["job"]["duration_s"]) == ("7", 100)


def test_labels_in_a_config_file_neither_rename_nor_hide_jobs(jobwarden, tmp_path):
    (tmp_path / "c.toml").write_text("cluster = 'home'\nproject = 'mine'\n")
    jobwarden.json("import", write_archive(tmp_path / "job", IPC), "--config", "c.toml")
    jobwarden.json("import", "-", "--config", "c.toml", input=CLEAN)
    listed = jobwarden.json("jobs", "--config", "c.toml")
    assert sorted(report["job"]["cluster"] for report in listed) == ["c", "home"]


def test_an_archive_of_a_shared_node_says_so(jobwarden, tmp_path):
    folder = write_archive(tmp_path / "job", IPC, {**META, "shared": "multi_user"})
    assert "other jobs" in jobwarden.json("aggregate", folder)["warnings"][0]


@pytest.mark.parametrize(
    ("last", "warned"), [("2,n1,lo", 1), ("2,n1,load,,25", 1), ("2,n1,load,,2400", 0)]
)
def test_a_last_line_that_is_cut_short_is_a_warning(jobwarden, last, warned):
    report = jobwarden.json("aggregate", "-", input=HEADER + "1,n1,load,,2500\n" + last)
    assert ["standard input:3" in warning for warning in report["warnings"]] == [True] * warned


def test_a_node_with_and_without_its_domain_is_one_unless_ambiguous(jobwarden):
    rows = "".join(f"1,{node},load,,1\n" for node in ("a", "a.x", "b", "b.x", "b.y", "c.x"))
    assert jobwarden.json("aggregate", "-", input=HEADER + rows)["job"]["nodes"] == [
        "a",
        "b",
        "b.x",
        "b.y",
        "c.x",
    ]
    assert (
        jobwarden.json("aggregate", "-", "--nodes", "c", input=HEADER + rows)["metrics"]["load"][
            "coverage"
        ]
        == 1
    )


@pytest.mark.parametrize(
    ("zone", "start"),
    [("UTC", "10:00"), ("+05:30", "04:30"), ("-03:00", "13:00"), ("Europe/Oslo", "09:00")],
)
def test_times_without_a_zone(jobwarden, zone, start):
    table = HEADER + "2026-01-05 10:00:00,n1,load,,1\n"
    report = jobwarden.json("aggregate", "-", f"--timezone={zone}", input=table, env={"TZ": "EST5"})
    assert report["job"]["start"] == f"2026-01-05T{start}:00Z"
    one_line_error(
        jobwarden.call("aggregate", "-", "--timezone", "Mars/Olympus", input=table), "Mars"
    )


@pytest.mark.parametrize("zone", ["Europe/Oslo", ":Europe/Oslo", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_the_local_zone_may_be_a_name_or_a_rule(jobwarden, zone):
    def at(shown, *options):
        table = f"{HEADER}2026-{shown},n1,load,,1\n"
        return jobwarden.call("aggregate", "-", *options, input=table, env={"TZ": zone})

    assert "2026-01-05T09:00:00Z" in at("01-05 10:00", "--json", "-").stdout
    assert "2026-03-29T01:00:00Z" in at("03-29 03:00", "--json", "-").stdout
    assert "2026-07-05 10:00:00 CEST" in at("07-05 10:00").stdout
    one_line_error(at("03-29 02:30"), "ambiguous")
    one_line_error(at("10-25 02:30"), "ambiguous")
