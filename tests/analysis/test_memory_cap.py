"""Input that is larger than --max-memory-mb allows."""

import json
import re
import subprocess

import pytest
from harness import PROGRAM, one_line_error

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


def within(jobwarden, megabytes, paths=("a.csv",)):
    """Returns what it said, and its peak in MB. GNU time keeps our own size out of that."""
    timed = ["time", "-o", "peak", "-qf%M", PROGRAM]
    argv = [*timed, "aggregate", *paths, "--max-memory-mb", str(megabytes)]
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


def write_repeated(path, head, text, count):
    with open(path, "w") as file:
        file.write(head)
        file.writelines(text.replace("@", str(1767607200 + at)) for at in range(count))


def test_it_holds_for_other_formats_and_a_mix(jobwarden, tmp_path):
    """Each of them has 5 million readings, which would take 120 MB as they are."""
    nodes, names = range(50), [f"m{at}" for at in range(10)]
    fields = ",".join(f"{name}=1" for name in names)
    lines = "".join(f"lp,host=n{node} {fields} @\n" for node in nodes)
    write_repeated(tmp_path / "a.lp", "", lines, 10_000)
    rows = "".join(f"@,n{node}{',2' * 10}\n" for node in nodes)
    write_repeated(tmp_path / "wide.csv", f"time,node,{','.join(names)}\n", rows, 10_000)
    header = "timestamp, index, power.draw [W], utilization.gpu [%], memory.used [MiB]\n"
    sweep = "".join(f"@, {gpu}, 100, 5, 7\n" for gpu in range(8))
    write_repeated(tmp_path / "gpu-n1.csv", header, sweep, 210_000)
    write_by_time(tmp_path / "a.csv", 50, of_cpus(5), 10_000)
    (tmp_path / "job").mkdir()
    meta = {"jobId": 1, "startTime": 1767607200, "duration": 6e5, "resources": []}
    (tmp_path / "job/meta.json").write_text(json.dumps(meta))
    series = [{"hostname": f"n{at // 10}", "id": at, "data": [3] * 10_000} for at in range(500)]
    data = {"clock": {"core": {"timestep": 60, "series": series}}}
    (tmp_path / "job/data.json").write_text(json.dumps(data))
    for paths in (["job"], ["gpu-n1.csv"], ["a.lp", "wide.csv", "gpu-n1.csv", "a.csv"]):
        done, peak = within(jobwarden, 100, [*paths, "--json", "-"])
        assert done.returncode == 0, done.stderr
        assert peak <= 100, paths
    metrics = json.loads(done.stdout)["metrics"]
    assert [metrics[name]["mean"] for name in ("lp_m9", "m9", "gpu_power", "ipc")] == [1, 2, 100, 1]


def test_three_weeks_of_one_card_fit_the_least_cap(jobwarden, tmp_path):
    write_repeated(
        tmp_path / "gpu.csv", "timestamp, index, power.draw [W]\n", "@, 0, 100\n", 2_000_000
    )
    done, peak = within(jobwarden, 100, ["gpu.csv", "--json", "-"])
    assert (done.returncode, peak <= 100) == (0, True), done.stderr
    assert json.loads(done.stdout)["energy"]["gpu_j"] == 100 * 1_999_999


def test_the_cap_that_is_named_will_do_for_a_wide_csv(jobwarden, tmp_path):
    write_repeated(tmp_path / "a.csv", "time,gpu_power [W]\n", "@,100\n", 2_800_000)
    cap = int(re.findall(r"\d+", within(jobwarden, 100)[0].stderr)[-1])
    done, peak = within(jobwarden, cap)
    assert (done.returncode, peak <= cap) == (0, True), done.stderr


def test_it_holds_for_gpu_logs_that_were_joined_in_the_wrong_order(jobwarden, tmp_path):
    rows = (f"{1767607200 + (at + 750_000) % 1_500_000}, 0, 100\n" for at in range(1_500_000))
    (tmp_path / "a.csv").write_text("timestamp, index, power.draw [W]\n" + "".join(rows))
    done, peak = within(jobwarden, 100)
    assert (done.returncode, peak <= 100) == (0, True), done.stderr
