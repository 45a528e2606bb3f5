"""Each way in which a scheduler prints the same three jobs."""

import json

import pytest
from harness import TESTS, one_line_error

CASES = TESTS / "cases/schedulers"
THREE_JOBS = [
    ("7001", "mirela", "tides", "spinup", "completed", 0, "10:00", "11:00", ["wren01", "wren02"]),
    ("7002_3", "osvald", "lichen", "sweep", "failed", 2, "10:30", "10:45", ["wren03"]),
    ("7006", "mirela", "tides", "long", "timeout", None, "12:00", "14:00", ["wren01", "wren03"]),
]
REFUSED = {
    "sacct-spreadsheet-dates.txt": "day number",
    "sacct-bar-shifts-the-user.txt": "ambiguous",
}
WHERE = ("--cluster", "aviary", "--timezone", "UTC")


def backfill(site, path, **how):
    done = site.jobwarden.call("job", "backfill", path, *WHERE, **how)
    assert done.returncode == 0, done.stderr
    site.drain("--keep-raw-days", 36_500)
    return done.stderr


def stored(site):
    jobs = sorted((row["job"] for row in site.jobwarden.json("jobs")), key=lambda job: job["start"])
    names = ("id", "user", "project", "name", "state", "exit_code")
    return [
        (*(job.get(name) for name in names), job["start"][11:16], job["end"][11:16], job["nodes"])
        for job in jobs
    ]


def cpus(site):
    rows = site.sql("SELECT cpu_count FROM job_allocation ORDER BY start_ns, node")
    return [count for (count,) in rows]


@pytest.mark.parametrize("name", sorted({path.name for path in CASES.glob("sacct*")} - {*REFUSED}))
def test_sacct(site, name):
    backfill(site, CASES / name)
    nameless = [(*job[:3], None, *job[4:]) for job in THREE_JOBS]
    assert stored(site) == (nameless if "no-name" in name else THREE_JOBS)
    assert cpus(site) == [8, 8, 4, 8, 8]


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_in_doubt_is_refused(site, name):
    one_line_error(site.jobwarden.call("job", "backfill", CASES / name), f"{name}:", REFUSED[name])


def test_bars_with_every_cell_quoted(site):
    lines = (CASES / "sacct-plain.txt").read_text().splitlines()
    backfill(site, "-", input="".join('"' + line.replace("|", '"|"') + '"\n' for line in lines))
    assert stored(site) == THREE_JOBS


@pytest.mark.parametrize("delimiter", [";", "@@", "^|^", "\x1f"])
def test_any_delimiter(site, delimiter):
    text = (CASES / "sacct-newline-in-comment.txt").read_text()
    backfill(site, "-", input=text.replace("|", delimiter))
    assert stored(site) == THREE_JOBS


@pytest.mark.parametrize("order", [1, -1])
def test_an_array_task_without_its_raw_id_is_the_same_job(site, order):
    for name in ["sacct-no-jobidraw.txt", "sacct-plain.txt"][::order]:
        assert ("JobIDRaw" in backfill(site, CASES / name)) == ("raw" in name)
        assert stored(site) == THREE_JOBS
    assert cpus(site) == [8, 8, 4, 8, 8]


def test_json_of_a_killed_a_running_and_a_waiting_job(site):
    answer = json.loads((CASES / "sacct-23.11.json").read_text())
    killed, running, waiting = answer["jobs"]
    killed["state"]["current"] = ["FAILED", "REQUEUE_HOLD"]
    killed["exit_code"].update(status=["SIGNALED"], signal={"id": {"set": True, "number": 9}})
    running["state"]["current"], running["time"]["end"] = ["RUNNING"], 0
    waiting["state"]["current"] = ["PENDING"]
    site.call("job", "backfill", "-", input=json.dumps(answer))
    site.drain("--keep-raw-days", 36_500, "--max-job-hours", 10**5)
    assert [job[4:6] for job in stored(site)] == [("failed", 137), ("running", None)]


def test_torque(site):
    backfill(site, CASES / "torque-core-ranges.log")
    assert [job[4:6] for job in stored(site)] == [job[4:6] for job in THREE_JOBS]
    assert cpus(site) == [8, 8, 5, 1]


def test_pbs_with_full_host_names(site):
    backfill(site, CASES / "pbs-full-host-names.log")
    assert stored(site) == [("901.head", *THREE_JOBS[0][1:])]


def test_no_row_passes_for_a_header_or_for_the_rest_of_a_name(site):
    row = "JobID|Start|End|NodeList|JobName\n2_1|1767607200|1767607300|n1|log_jobid_start_time\n"
    assert "read 1 job record" in backfill(site, "-", input=row)
    for line in ("3|1767607200\n", "sacct: error: Connection refused\n", "x|1|2|n1|a\n"):
        one_line_error(site.jobwarden.call("job", "backfill", "-", input=row + line), ":3")
