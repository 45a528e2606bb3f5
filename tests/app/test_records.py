"""No run or import costs another its record, and no record tells more people than it should."""

import datetime
import os
import random
import shutil
import stat
import subprocess

import pytest
from harness import PROGRAM, TESTS, one_line_error, strict_json, wait_for
from made_up_jobs import START, add_many_jobs, query, write_samples
from sampling import OFTEN, await_samples, spools
from stored_data import FORMATS, succeed

IN_BATCH_SCRIPT = {"SLURM_JOB_ID": "4711"}


@pytest.fixture(autouse=True)
def busy_card(gpu):
    gpu.set(60, power_mw=250000, utilization=90)


def side_by_side(jobwarden, codes, *options, env=IN_BATCH_SCRIPT):
    """Runs that are all going at one moment, and then exit with these codes."""
    script = 'touch "began-$1"; until [ -e go ]; do sleep 0.01; done; exit "$2"'
    runs = [
        jobwarden.start(*OFTEN, *options, command=["sh", "-c", script, "sh", at, code], env=env)
        for at, code in enumerate(codes)
    ]
    wait_for(lambda: len(list(jobwarden.folder.glob("began-*"))) == len(codes), "the launches")
    for spool in wait_for(lambda: list(jobwarden.store.parent.glob("*.raw/*.spool"))):
        await_samples(jobwarden, spool=spool)
    (jobwarden.folder / "go").touch()
    assert [run.wait() for run in runs] == list(codes)
    return runs


def test_six_runs_of_one_job_are_all_kept_and_shown(jobwarden, any_store):
    runs = side_by_side(jobwarden, [0, 0, 9, 0, 0, 0])
    stored = {report["job"]["run"]: report for report in jobwarden.json("jobs")}
    assert stored == {run.report["job"]["run"]: run.report for run in runs}
    assert len(stored) == 6

    whole = jobwarden.json("report", 4711)
    assert {report["job"]["run"] for report in (whole, *whole["other_runs"])} == set(stored)
    text = succeed(jobwarden, "report", 4711).stdout
    assert text.count("Job 4711 completed") == 5
    assert text.count("Job 4711 failed") == 1
    assert max(map(len, text.splitlines())) <= 80
    failed = runs[2].report["job"]["run"]
    assert failed in text
    assert jobwarden.json("report", failed) == runs[2].report


def test_totals_count_a_node_and_a_gpu_once_however_many_runs_had_them(jobwarden, any_store):
    side_by_side(jobwarden, [0, 0, 0], env={})
    spans = query(any_store, "SELECT start_ns, end_ns, nodes_held FROM job")
    hours = (max(end for _, end, _ in spans) - min(start for start, _, _ in spans)) / 3.6e12
    (total,) = jobwarden.json("usage")
    assert total["jobs"] == 3
    assert total["gpu_hours"] == pytest.approx(hours)
    assert 0 < total["node_hours"] <= hours * (1 + 1e-9)
    watts = jobwarden.json("report", "last")["metrics"]["gpu_power"]["mean"]
    assert total["gpu_kwh"] == pytest.approx(hours * watts / 1000, rel=0.01)


def test_runs_on_cards_of_their_own_count_in_full(jobwarden, gpu):
    gpu.add()
    gpu.set(60, index=1, power_mw=250000)
    script = "until [ -e go ]; do sleep 0.01; done"
    runs = [jobwarden.start(*OFTEN, "--gpus", at, command=["sh", "-c", script]) for at in (0, 1)]
    wait_for(lambda: len(spools(jobwarden)) == 2, "both spools")
    for spool in spools(jobwarden):
        await_samples(jobwarden, spool=spool)
    (jobwarden.folder / "go").touch()
    assert [run.wait() for run in runs] == [0, 0]
    (total,) = jobwarden.json("usage")
    hours = sum(run.report["job"]["duration_s"] for run in runs) / 3600
    assert total["gpu_hours"] == pytest.approx(hours)
    assert total["gpu_kwh"] == pytest.approx(hours * 0.25)


def test_totals_count_energy_once_when_overlapping_runs_draw_unevenly(jobwarden, any_store, gpu):
    def run_until(name):
        command = ["sh", "-c", f"until [ -e {name} ]; do sleep 0.01; done"]
        return jobwarden.start(*OFTEN, "--job-id", name, command=command)

    gpu.set(60, power_mw=1000)
    long_run = run_until("long")
    (first,) = wait_for(lambda: list(jobwarden.store.parent.glob("*.raw/*.spool")))
    await_samples(jobwarden, 20000, spool=first)
    short_run = run_until("short")
    (second,) = wait_for(lambda: set(jobwarden.store.parent.glob("*.raw/*.spool")) - {first})
    await_samples(jobwarden, 2000, spool=second)
    gpu.set(60, power_mw=500000)
    await_samples(jobwarden, 6000, spool=second)
    gpu.set(60, power_mw=1000)
    await_samples(jobwarden, 2000, spool=second)
    for name, run in (("short", short_run), ("long", long_run)):
        (jobwarden.folder / name).touch()
        assert run.wait() == 0
    (total,) = jobwarden.json("usage")
    assert total["gpu_kwh"] * 3.6e6 == pytest.approx(long_run.report["energy"]["gpu_j"], rel=0.1)


def test_running_and_killed_runs_of_one_job_stay_apart(jobwarden, trainer):
    runs = [jobwarden.start(*OFTEN, env=IN_BATCH_SCRIPT) for _ in range(3)]
    trainer.await_start(3)
    wait_for(lambda: len(spools(jobwarden)) == 3)
    for spool in spools(jobwarden):
        await_samples(jobwarden, spool=spool)
    for run in runs[:2]:
        run.process.kill()
        run.wait()

    def states():
        return sorted(report["job"]["state"] for report in jobwarden.json("jobs"))

    wait_for(lambda: states() == ["interrupted", "interrupted", "running"])


@pytest.fixture
def finished_run(jobwarden, any_store):
    (run,) = side_by_side(jobwarden, [0], "--job-id", "ft", env={})
    return run.report


def log_around(jobwarden, report, metric, value):
    """It begins an hour before the run, with values that the run never had."""
    job = report["job"]
    start = datetime.datetime.fromisoformat(job["start"]).timestamp()
    rows = [(start - 3600 + at, 10 * value) for at in range(3)]
    rows += [(start + at / 50, value) for at in range(50 * int(job["duration_s"] + 2))]
    path = jobwarden.folder / f"{metric}.csv"
    lines = "".join(f"{time},{job['nodes'][0]},{metric},0,{number}\n" for time, number in rows)
    path.write_text("time,node,metric,id,value\n" + lines)
    return path


def test_an_import_adds_to_a_runs_record(jobwarden, finished_run):
    log = log_around(jobwarden, finished_run, "loss", 2)
    assert "added to its record" in succeed(jobwarden, "import", log, "--job-id", "ft").stderr
    (report,) = jobwarden.json("jobs")
    loss = report["metrics"].pop("loss")
    assert (loss["mean"], loss["max_p90"]) == (2, 2)
    assert loss["coverage"] > 0.9
    for part in ("job", "metrics", "energy", "guard", "usage", "findings"):
        assert report[part] == finished_run[part]
    assert "already" in succeed(jobwarden, "import", log, "--job-id", "ft").stderr


def test_an_import_that_would_change_a_figure_needs_replace(jobwarden, finished_run):
    log = log_around(jobwarden, finished_run, "gpu_power", 7)
    one_line_error(jobwarden.call("import", log, "--job-id", "ft"), "gpu_power", "--replace")
    assert jobwarden.json("jobs") == [finished_run]
    succeed(jobwarden, "import", log, "--job-id", "ft", "--replace")
    (report,) = jobwarden.json("jobs")
    assert report["metrics"].pop("gpu_power")["mean"] == 7
    assert report["energy"]["gpu_j"] == pytest.approx(7 * report["job"]["duration_s"], rel=0.01)
    del finished_run["metrics"]["gpu_power"]
    for part in ("job", "metrics", "guard"):
        assert report[part] == finished_run[part]


def test_a_log_of_other_cards_replaces_nothing(jobwarden, finished_run):
    log = log_around(jobwarden, finished_run, "gpu_power", 7)
    head, rows = log.read_text().split("\n", 1)
    log.write_text(f"{head}\n{rows}{rows.replace(',gpu_power,0,', ',gpu_power,1,')}")
    refusal = jobwarden.call("import", log, "--job-id", "ft", "--replace")
    one_line_error(refusal, "gpu_power of 1 GPU", "of 2")
    assert jobwarden.json("jobs") == [finished_run]


def test_a_replaced_import_takes_its_warning_along(jobwarden, finished_run):
    (jobwarden.folder / "smi.csv").write_text("index, temperature.memory\n0, 70\n0, 70\n")
    succeed(jobwarden, "import", "smi.csv", "--job-id", "last")
    assert "smi.csv" in succeed(jobwarden, "report", "ft").stdout
    log = log_around(jobwarden, finished_run, "gpu_memory_temperature", 7)
    succeed(jobwarden, "import", log, "--job-id", "last", "--replace")
    assert "smi.csv" not in succeed(jobwarden, "report", "ft").stdout


def test_an_import_of_nothing_but_a_counter_leaves_the_reason(jobwarden, finished_run):
    log = log_around(jobwarden, finished_run, "tokens_total", 0)
    head, *rows = log.read_text().splitlines()
    log.write_text("\n".join([head, *(f"{row[:-1]}{at}" for at, row in enumerate(rows))]) + "\n")
    succeed(jobwarden, "import", log, "--job-id", "ft")
    assert "rises as a counter" in succeed(jobwarden, "report", "ft", "--json", "-").stdout


@pytest.mark.parametrize("by", ["id", "run"])
def test_an_import_finds_its_run_by_the_id_alone(jobwarden, by):
    (run,) = side_by_side(jobwarden, [0], "--job-id", "ft", "--cluster", "alex", env={})
    job = run.report["job"]
    log = log_around(jobwarden, run.report, "loss", 2)
    log.write_text(log.read_text().replace(f",{job['nodes'][0]},", f",{job['nodes'][0]}.site.org,"))
    succeed(jobwarden, "import", log, "--job-id", job[by])
    # This names no node and has no times.
    (jobwarden.folder / "smi.csv").write_text("index, temperature.memory\n0, 70\n0, 70\n")
    succeed(jobwarden, "import", "smi.csv", "--job-id", job[by])
    (report,) = jobwarden.json("jobs")
    assert report["job"] == job
    assert report["metrics"]["loss"]["mean"] == 2
    assert report["metrics"]["gpu_memory_temperature"]["mean"] == 70


def test_an_import_that_does_not_fit_the_record_says_so(jobwarden, finished_run, tmp_path):
    log = write_samples(tmp_path / "s.csv", {("n1", "loss", ""): 1})
    refusal = jobwarden.call("import", log, "--job-id", finished_run["job"]["run"])
    one_line_error(refusal, "these readings are from", "on n1")
    assert jobwarden.json("jobs") == [finished_run]
    assert "kept as another job" in succeed(jobwarden, "import", log, "--job-id", "ft").stderr
    (tmp_path / "smi.csv").write_text("index, temperature.memory\n0, 70\n0, 70\n")
    assert "added to its record" in succeed(jobwarden, "import", "smi.csv", "--job-id", "ft").stderr


def test_an_import_must_say_which_run_it_is_for(jobwarden):
    runs = side_by_side(jobwarden, [0, 1], "--job-id", "ft", env={})
    log = log_around(jobwarden, runs[1].report, "loss", 2)
    for options in ((), ("--replace",)):
        one_line_error(jobwarden.call("import", log, "--job-id", "ft", *options), "2 runs")
    succeed(jobwarden, "import", log, "--job-id", runs[1].report["job"]["run"])
    found = {job["job"]["exit_code"]: "loss" in job["metrics"] for job in jobwarden.json("jobs")}
    assert found == {0: False, 1: True}


def test_a_log_that_has_grown_is_not_cut_to_its_earlier_record(jobwarden, tmp_path):
    series = {("n1", "loss", ""): 1}
    succeed(jobwarden, "import", write_samples(tmp_path / "a.csv", series), "--job-id", "x")
    grown = write_samples(tmp_path / "a.csv", series, seconds=7200, steps=120)
    succeed(jobwarden, "import", grown, "--job-id", "x")
    assert jobwarden.json("report", "x")["job"]["duration_s"] == 7200
    other = write_samples(tmp_path / "b.csv", {("n1", "rate", ""): 1}, seconds=9000)
    one_line_error(jobwarden.call("import", other, "--job-id", "x"), "--replace")
    succeed(jobwarden, "import", other, "--job-id", "x", "--end", START + 7200)
    assert set(jobwarden.json("report", "x")["metrics"]) == {"loss", "rate"}


def test_running_jobs_are_sorted_among_the_stored_ones(jobwarden, any_store, trainer, tmp_path):
    for name, seconds in (("day", 86400), ("blink", 0.001)):
        log = write_samples(tmp_path / "s.csv", {("n1", "mem_free", ""): 1}, seconds=seconds)
        succeed(jobwarden, "import", log, "--job-id", name)
    jobwarden.start(*OFTEN, "--job-id", "now")
    trainer.await_start()
    (spool,) = wait_for(lambda: list(jobwarden.store.parent.glob("*.raw/*.spool")))
    await_samples(jobwarden, spool=spool)

    def ids(*options):
        return [report["job"]["id"] for report in jobwarden.json("jobs", "--sort", *options)]

    assert ids("duration_s") == ["day", "now", "blink"]
    assert ids("duration_s", "--limit", 1) == ["day"]
    assert ids("duration_s", "--reverse") == ["blink", "now", "day"]
    assert ids("id") == ["blink", "day", "now"]
    assert ids("gpu_power", "--reverse")[0] == ids("mem_free")[0] == "now"


def test_jobs_with_only_gpu_energy_are_sorted_by_it(jobwarden, any_store, tmp_path):
    for watts in (200, 300, 100):
        log = write_samples(tmp_path / "s.csv", {("n1", "gpu_power", 0): watts})
        succeed(jobwarden, "import", log, "--job-id", watts)
    assert [job["job"]["id"] for job in jobwarden.json("jobs", "--sort", "kwh")] == [
        "300",
        "200",
        "100",
    ]
    assert len(jobwarden.json("jobs", "--where", "kwh>0.15")) == 2


def test_a_long_list_comes_in_pages_and_lets_writers_in(jobwarden, any_store):
    succeed(jobwarden, "db", "migrate")
    add_many_jobs(any_store, 2500, ["ipc"])
    small = TESTS / "cases/three-steps.csv"
    succeed(jobwarden, "import", small, "--job-id", "oldest")
    argv = [PROGRAM, "jobs", "--json", "-"]
    with subprocess.Popen(argv, env=jobwarden.env, stdout=subprocess.PIPE) as listing:
        beginning = os.read(listing.stdout.fileno(), 1)
        succeed(jobwarden, "import", small, "--job-id", "oldest", "--user", "ada", "--replace")
        reports = strict_json((beginning + listing.stdout.read()).decode())
    assert [job["job"]["id"] for job in reports[:-1]] == [f"j{n}" for n in range(2500, 0, -1)]
    # It was replaced after the list began, and read only then.
    assert reports[-1]["job"]["user"] == "ada"
    assert len(succeed(jobwarden, "jobs", "--csv", "-").stdout.splitlines()) == 2502


def test_a_name_longer_than_an_index_takes_is_stored(jobwarden, any_store):
    name = random.Random(1).randbytes(4000).hex()
    env = {**IN_BATCH_SCRIPT, "SLURM_JOB_NAME": name}
    assert jobwarden.start(command=["true"], env=env).wait() == 0
    assert [job["job"]["name"] for job in jobwarden.json("jobs", "--sort", "name")] == [name]


def test_an_id_that_a_server_cannot_store_is_refused_before_the_launch(jobwarden, database):
    done = jobwarden.call("run", "--store", database, "--job-id", "x" * 1001, "--", "touch", "ran")
    one_line_error(done, "1000 bytes")
    assert not (jobwarden.folder / "ran").exists()


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_state_folder_and_files_with_a_command_are_private(jobwarden, tmp_path):
    def call(*arguments):
        assert jobwarden.call(*arguments, umask=0).returncode == 0

    call("run", "--store-command", "--", "true", "secret")
    made = [jobwarden.store.parent, *jobwarden.store.parent.rglob("*")]
    assert {path.suffix for path in made} >= {".db", ".json", ".spool"}
    assert {mode_of(path) for path in made} == {0o600, 0o700}

    call("run", "--store-command", "--json", "run.json", "--", "true", "secret")
    call("report", "last", "--json", "report.json", "--html", "report.html")
    call("jobs", "--json", "jobs.json", "--csv", "jobs.csv")
    call("compare", "last", "last", "--json", "compare.json")
    for name in ("run.json", "report.json", "report.html", "jobs.json", "compare.json"):
        assert mode_of(tmp_path / name) == 0o600, name
    assert mode_of(tmp_path / "jobs.csv") == 0o666

    for shared in (tmp_path / "jobs.json", jobwarden.store):
        shared.chmod(0o640)
    call("run", "--json", "plain.json", "--", "true")
    call("jobs", "--json", "jobs.json")
    assert mode_of(tmp_path / "plain.json") == 0o666
    assert mode_of(tmp_path / "jobs.json") == mode_of(jobwarden.store) == 0o640


def test_an_upgrade_closes_a_state_folder_that_all_could_read(jobwarden):
    jobwarden.store.parent.mkdir(parents=True)
    jobwarden.store.parent.chmod(0o755)
    shutil.copy(FORMATS / "store-2.db", jobwarden.store)
    jobwarden.store.chmod(0o644)
    assert jobwarden.json("jobs")
    assert (mode_of(jobwarden.store.parent), mode_of(jobwarden.store)) == (0o700, 0o600)
