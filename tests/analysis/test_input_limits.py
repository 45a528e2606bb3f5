"""The limits of docs/limits.md on the size of recordings."""

import gzip
import json
import os
import subprocess

import pytest
from limited import assert_refused

HEADER = "time,node,metric,id,value\n"
ROW = "1767607200,{node},{metric},{id},1\n"
POINT = "{metric},host={node},part={id} value=1 1767607200\n"
FORMATS = {"csv": (HEADER, ROW), "line protocol": ("", POINT)}
each_format = pytest.mark.parametrize(("header", "line"), FORMATS.values(), ids=FORMATS)


def lines(line, count, varied):
    names = {"node": "n", "metric": "m", "id": "i"}
    return "".join(line.format(**names | {varied: f"x{at}"}) for at in range(count))


@each_format
@pytest.mark.parametrize("end", ["\n", ""])
def test_a_long_line(capped, tmp_path, header, line, end):
    (tmp_path / "long").write_text(header + lines(line, 3, "id") + "x" * (3 << 20) + end)
    number = 5 if header else 4
    assert_refused(capped("aggregate", "long"), f"long:{number}", "longer than 1048576 bytes")


@each_format
def test_an_endless_line(capped, tmp_path, header, line):
    (tmp_path / "start").write_text(header + lines(line, 3, "id"))
    with subprocess.Popen(["cat", tmp_path / "start", "/dev/zero"], stdout=subprocess.PIPE) as cat:
        done = capped("aggregate", "-", stdin=cat.stdout)
        cat.kill()
    assert_refused(done, "standard input", "longer than 1048576 bytes")


def zstd(data):
    return subprocess.check_output(["zstd", "-c"], input=data)


@pytest.mark.parametrize("pack", [gzip.compress, zstd], ids=["gzip", "zstd"])
@pytest.mark.parametrize("start", [HEADER, lines(POINT, 1, "id")], ids=FORMATS)
@pytest.mark.parametrize("name", ["bomb", "-"])
def test_a_bomb(capped, tmp_path, pack, start, name):
    comments = pack((b"#" * 99_999 + b"\n") * 100)
    (tmp_path / "bomb").write_bytes(pack(start.encode()) + comments * 200)
    with (tmp_path / "bomb").open() as bomb:
        assert_refused(capped("aggregate", name, stdin=bomb), "unpacks to over")


@each_format
@pytest.mark.parametrize(
    ("varied", "most", "words"),
    [("node", 100_000, "nodes"), ("metric", 2_000, "metrics"), ("id", 100_000, "pairs of metric")],
)
def test_too_many_series(capped, tmp_path, header, line, varied, most, words):
    (tmp_path / "many").write_text(header + lines(line, most + 1, varied))
    assert_refused(capped("aggregate", "many"), "many", f"more than {most} {words}")


@each_format
def test_the_most_metrics(capped, tmp_path, header, line):
    (tmp_path / "many").write_text(header + lines(line, 2_000, "metric"))
    done = capped("aggregate", "many", "--json", "-")
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["metrics"]) == 2_000


@pytest.mark.parametrize(
    ("size", "words"), [(3 << 30, "more than 2 GiB"), (1 << 30, "not enough memory")]
)
def test_a_huge_spool(capped, tmp_path, size, words):
    (tmp_path / "spool").write_bytes(b"\x89JWS")
    os.truncate(tmp_path / "spool", size)
    assert_refused(capped("aggregate", "spool"), words)


def test_a_spool_of_over_half_the_memory_is_read(capped, tmp_path):
    (tmp_path / "spool").write_bytes(b"\x89JWS")
    os.truncate(tmp_path / "spool", 140 << 20)
    assert_refused(capped("aggregate", "spool"), "damaged or cut short")


def test_the_series_of_several_files_count_together(capped, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(HEADER + lines(ROW, 1_500, "metric").replace("x", name))
    assert_refused(capped("aggregate", "a", "b"), "more than 2000 metrics")
