"""A sample CSV that is larger than --max-memory-mb allows."""

import pytest
from harness import one_line_error

CAP = ("--max-memory-mb", 100)


def write_by_series(path, nodes, rows):
    """In this order a reading takes the most room: 24 bytes."""
    series = "".join(f"{1767607200 + row},NODE,load,,{row % 7}\n" for row in range(rows))
    with open(path, "w") as file:
        file.write("time,node,metric,id,value\n")
        file.writelines(series.replace("NODE", f"n{node}") for node in range(nodes))


def test_it_goes_through_a_temporary_file(jobwarden, tmp_path):
    write_by_series(tmp_path / "a.csv", 100, 21_000)
    jobwarden.env["TMPDIR"] = str(tmp_path / "scratch")
    one_line_error(jobwarden.call("aggregate", "a.csv", *CAP), "scratch", "set TMPDIR")
    (tmp_path / "scratch").mkdir()
    load = jobwarden.json("aggregate", "a.csv", *CAP)["metrics"]["load"]
    assert (load["series"], load["mean"], load["coverage"]) == (100, pytest.approx(3), 1)
    assert not any((tmp_path / "scratch").iterdir())


def test_one_node_that_needs_more_is_refused(jobwarden, tmp_path):
    write_by_series(tmp_path / "a.csv", 1, 1_600_000)
    one_line_error(jobwarden.call("aggregate", "a.csv", *CAP), "need --max-memory-mb 103")
