"""A sample CSV that is larger than --max-memory-mb allows."""

import re
import subprocess

import pytest
from harness import PROGRAM, TESTS, one_line_error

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


def write_by_time(path, nodes, series, times, last_step=10):
    rows = "".join(f"TIME,n{node},{name},VALUE\n" for node in range(nodes) for name in series)
    with open(path, "w") as file:
        file.write("time,node,metric,id,value\n")
        for at in range(times):
            time = 1767607200 + 10 * at + (last_step - 10) * max(0, at + 100 - times)
            file.write(rows.replace("TIME", str(time)).replace("VALUE", str(at)))


def within(jobwarden, megabytes):
    """Returns what it said, and its peak in MB. GNU time keeps our own size out of that."""
    timed = ["time", "-o", "peak", "-qf%M", PROGRAM]
    argv = [*timed, "aggregate", "a.csv", "--max-memory-mb", str(megabytes)]
    done = subprocess.run(
        argv, cwd=jobwarden.folder, env=jobwarden.env, capture_output=True, text=True
    )
    return done, int((jobwarden.folder / "peak").read_text()) * 1024 / 1e6


def of_cpus(count):
    return [f"{name},{cpu}" for name in ("instructions", "cycles") for cpu in range(count)]


SHAPES = {
    "one long gauge": (1, ["mem_free,"], 1_000_000),
    "one long ratio": (2, of_cpus(1), 500_000),
    "one long ratio whose step changes": (1, of_cpus(1), 1_000_000, 600),
    "one long gauge whose step changes": (1, ["mem_free,"], 1_000_000, 600),
    "long gauges": (2, [f"m{at}," for at in range(20)], 100_000),
    "a long job": (2, of_cpus(128), 12_000),
    "many metrics": (4096, [f"m{at}," for at in range(40)], 20),
    "many GPUs": (
        4096,
        [f"gpu_{name},{at}" for name in ("power", "utilization") for at in range(8)],
        20,
    ),
    "many nodes": (60_000, ["load,"], 20),
    "many CPUs": (4096, of_cpus(128), 4),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_cap_holds_or_one_is_named_that_does(jobwarden, tmp_path, shape):
    write_by_time(tmp_path / "a.csv", *SHAPES[shape])
    cap = 100
    done, peak = within(jobwarden, cap)
    if done.returncode != 0:
        assert peak <= cap
        one_line_error(done, "need --max-memory-mb")
        cap = int(re.findall(r"\d+", done.stderr)[-1])
        done, peak = within(jobwarden, cap)
        assert done.returncode == 0, done.stderr
    assert cap / 3 < peak <= cap


def test_a_cap_that_does_not_apply_is_mentioned(jobwarden, tmp_path):
    (tmp_path / "a.lp").write_text("load,host=n1 value=1 1767607200\n")
    assert "holds only" in jobwarden.call("aggregate", "a.lp", *CAP).stderr
    assert jobwarden.call("aggregate", TESTS / "cases/three-steps.csv", *CAP).stderr == ""
