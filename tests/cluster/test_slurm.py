"""From `sbatch` by an ordinary user to the store, the accounting table and that user's file."""

import contextlib
import re
import shutil
import sys
import time

import pytest
from cluster_site import STATISTICS
from harness import PROGRAM, TESTS, strict_json, wait_for
from sendmail import Sendmail
from slurm import Slurm

UNITS = [
    ("mem_free", 1e9, ("B", "GB")),
    ("rcv_data", 1e9, ("B/s", "GB/s")),
    ("cpu_usage_user", 1, ("%", "%")),
]
UNTIL_TOLD = "touch started-$SLURM_JOB_ID; until [ -e finish ]; do sleep 0.05; done"


@pytest.fixture(scope="module")
def controller():
    with contextlib.closing(Slurm()) as started:
        yield started


@pytest.fixture
def slurm(controller, jobwarden):
    yield controller
    controller.report_to(None)
    controller.call("scancel", "--partition=batch")
    wait_for(lambda: not controller.call("squeue", "-h").stdout, "an empty queue")
    jobwarden.stop_all()  # A worker may still be publishing.
    for folder in [*controller.folder.glob("home-*"), *controller.folder.glob("published")]:
        shutil.rmtree(folder)


@pytest.fixture
def cluster(site, slurm):
    """With agents on both nodes and a worker on the controller."""
    slurm.report_to(site)
    site.published = slurm.folder / "published"
    for node in ("n1", "n2"):
        site.agent(node)
    site.await_samples("n1", "n2")
    worker = site.worker_arguments("--admin-comment")
    site.jobwarden.launch([*slurm.inside, PROGRAM, *worker], slurm.env)
    yield site
    # Shown if the test failed.
    print(site.jobs(), [(file["job"], file["unavailable"]) for file in site.files("nobody")])
    print(site.sql("SELECT * FROM work_queue"), slurm.call("squeue", "--states=all").stdout)


def let_run(site, slurm, jobs=1):
    home = slurm.home("nobody")
    wait_for(lambda: len(list(home.glob("started-*"))) == jobs, "the jobs to start")
    # Over a second, since the backfill's times are whole seconds.
    site.await_samples("n1", "n2", count=15)
    for mark in home.glob("started-*"):
        mark.unlink()


def finish(slurm):
    (slurm.home("nobody") / "finish").touch()


def places_agree(site, published):
    job = published["job"]
    key = "job_id = %s AND date_trunc('second', start_time) = %s"
    query = f"SELECT metric, unit, {', '.join(STATISTICS)} FROM {{}} WHERE {key}"
    stored, accounted = (
        {row[0]: row[1:] for row in site.sql(query.format(relation), job["id"], job["start"])}
        for relation in ("job_metrics", "job_accounting")
    )
    in_file = published["metrics"]
    is_complete = all(metric in accounted and metric in in_file for metric, *_ in UNITS)
    if not is_complete or not accounted.items() <= stored.items():
        return False
    for metric, scale, units in UNITS:
        unit, *figures = accounted[metric]
        shown = [in_file[metric][name] for name in STATISTICS]
        assert (unit, in_file[metric]["unit"]) == units
        if [value and value * scale for value in shown] != pytest.approx(figures):
            return False
    return in_file.keys() == accounted.keys()


def await_files(site, job, count, also=lambda files: True):
    """Late samples and hooks redo a job, so the three places agree only at rest."""

    def at_rest():
        with contextlib.suppress(FileNotFoundError):
            # A backfill also brings the jobs of earlier tests.
            files = [
                file
                for file in site.files("nobody")
                if re.match(rf"{job}(\D|$)", file["job"]["id"])
            ]
            if len(files) == count and all(places_agree(site, file) for file in files):
                return also(files) and files
        return None

    return wait_for(at_rest, "the same figures in all three places")


def await_backfill(site, slurm, job, state):
    env = {"JOBWARDEN_STORE": site.url, "STATE_DIRECTORY": str(slurm.home("root"))}

    def has_that_state():
        slurm.call(slurm.hooks / "backfill", env=env)
        return [row[3] for row in site.jobs() if row[0] == job][-1:] == [state]

    wait_for(has_that_state, f"job {job} to be {state}")


def admin_comment(slurm, job):
    listed = slurm.call("sacct", "-anXP", "-j", job, "--format=AdminComment")
    return listed.stdout.strip()


def test_a_two_node_job(cluster, slurm):
    """With no backfill, all that is known of the job comes from the installed hooks."""
    job = slurm.submit(f"srun true; {UNTIL_TOLD}; exit 3", "-N2", "--exclusive", "-J", "two nodes")
    let_run(cluster, slurm)
    finish(slurm)
    (published,) = await_files(cluster, job, 1, lambda files: files[0]["job"]["exit_code"] == 3)
    expected = {"id": job, "cluster": "test", "user": "nobody", "nodes": ["n1", "n2"]}
    assert (expected | {"state": "failed", "name": "two nodes"}).items() <= published["job"].items()
    assert published["metrics"]["mem_free"]["median_avg"] == 1.5 * 2**30 / 1e9
    assert published["metrics"]["cpu_usage_user"]["median_avg"] == pytest.approx(25)

    heard = "SELECT count(*) FROM job_notice WHERE scheduler_id = %s"
    wait_for(lambda: cluster.value(heard, job) == 6, "both hooks of each of the three hosts")

    (path,) = cluster.published.glob("nobody/*.json")
    assert strict_json(slurm.call("cat", path, user="nobody").stdout)["job"]["id"] == job
    assert "Permission denied" in slurm.call("cat", path, user="daemon", check=False).stderr
    wait_for(lambda: "mem_free=1.611gb" in admin_comment(slurm, job), "the AdminComment", 60)


def test_the_request_comes_from_the_log_and_from_run(cluster, slurm):
    script = f"\"$JW\" run --json run.json -- sh -c '{UNTIL_TOLD}'"
    job = slurm.submit(script, "--mem=100M", "--time=2-0", "-c1")
    let_run(cluster, slurm)
    finish(slurm)
    await_backfill(cluster, slurm, job, "completed")
    (published,) = await_files(cluster, job, 1, lambda files: files[0]["requested"]["time_s"])
    wanted = {"cpus": 1, "gpus": None, "memory_gb": 0.1048576, "time_s": 172_800}
    own = strict_json((slurm.home("nobody") / "run.json").read_text())
    for report in (published, own):
        assert (report["requested"], report["job"]["partition"]) == (wanted, "batch")
        assert 0 <= report["job"]["queue_wait_s"] < 60

    where = ("--publish-dir", cluster.published, "--store", "none.db")
    shown = slurm.call(slurm.program, "report", job, *where, user="nobody").stdout
    assert shown.endswith("#SBATCH --time=00:15:00\n")
    assert (
        "no job"
        in slurm.call(slurm.program, "report", job, *where, user="daemon", check=False).stderr
    )


def test_the_comment_of_another_program_stays(site, slurm):
    slurm.report_to(site)
    job = slurm.submit("true", "--wait")
    state = ("sacct", "-anXP", "-j", job, "-oState")
    wait_for(lambda: slurm.call(*state).stdout == "COMPLETED\n", "the job's record")
    where = ("where", f"jobid={job}", "cluster=test")
    slurm.call("sacctmgr", "-i", "modify", "job", *where, "set", "AdminComment=JS1:Short")
    theirs = admin_comment(slurm, job)
    assert theirs.lower() == "js1:short"
    site.published = slurm.folder / "published"
    worker = [*slurm.inside, PROGRAM, *site.worker_arguments("--admin-comment")]
    site.jobwarden.launch(worker, slurm.env).await_message("another program's, and stays")
    assert admin_comment(slurm, job) == theirs


def test_a_record_from_before_the_backfills_reach_is_found(site, slurm):
    """As after slurmdbd was away: the mark has moved on, far past the job's end."""
    slurm.report_to(site)
    job = slurm.submit("true", "--wait")
    site.worker()
    wait_for(lambda: [row[3] for row in site.jobs()] == ["unknown"], "the hooks' word")
    env = {"JOBWARDEN_STORE": site.url}

    def is_completed():
        slurm.call(slurm.hooks / "backfill", "now", env=env)
        return site.jobs()[0][::3] == (job, "completed")

    ended = site.value("SELECT end_ns FROM job") / 1e9
    wait_for(lambda: time.time() > ended + 1, "a later second than the job's end")
    wait_for(is_completed, "the job's state")
    assert site.call("job", "unconfirmed").stdout == ""


def test_an_array(cluster, slurm):
    job = slurm.submit(UNTIL_TOLD, "--array=0-1", "--exclusive")
    let_run(cluster, slurm, jobs=2)
    finish(slurm)
    ids = [f"{job}_0", f"{job}_1"]
    files = await_files(cluster, job, 2, lambda files: [file["job"]["id"] for file in files] == ids)
    free = {file["job"]["nodes"][0]: file["metrics"]["mem_free"]["median_avg"] for file in files}
    assert free == {"n1": 2**30 / 1e9, "n2": 2**31 / 1e9}
    for file in files:
        own = f"mem_free={file['metrics']['mem_free']['median_avg']:.4g}gb"
        task = file["job"]["id"]
        wait_for(
            lambda own=own, task=task: own in admin_comment(slurm, task), "its own comment", 60
        )


def test_the_real_saccts_json_and_delimiters_agree(site, slurm):
    job = slurm.submit(
        f"{UNTIL_TOLD}; exit 3", "--array=4", "--job-name=a,b;c", "--comment=two\nlines"
    )
    listing = ("sacct", "--allusers", "-j", job)
    # Of a job that ends at once, Slurm's first record has no name.
    wait_for(lambda: re.search(r"a,b;c.*RUNNING", slurm.call(*listing).stdout), "its start", 60)
    finish(slurm)
    wait_for(lambda: re.search(r"a,b;c.*FAILED", slurm.call(*listing).stdout), "Slurm's record")
    columns = "--format=Cluster,JobID,JobIDRaw,User,Account,State,ExitCode,Start,End,NodeList,"
    columns += "AllocTRES,JobName"
    said = []
    for options in (["-P", columns], ["-P", "--delimiter=;", columns], ["--json"]):
        said.append(
            site.jobwarden.call(
                "job", "backfill", "-", input=slurm.call(*listing, *options).stdout
            ).stderr
        )
        site.drain()
        found = site.report(f"{job}_4")["job"]
        assert (found["state"], found["name"]) == ("failed", "a,b;c")
        # The JSON of Slurm 22.05 gives every exit as a success.
        assert found["exit_code"] == 3 or (found["exit_code"], options) == (None, ["--json"])
    assert "of which 0 new" in said[1]
    assert site.value("SELECT count(*) FROM job WHERE job_id LIKE %s", f"{job}%") == 1


def test_a_heterogeneous_job(cluster, slurm):
    job = slurm.submit(UNTIL_TOLD, "--exclusive", ":", "--exclusive")
    let_run(cluster, slurm)
    finish(slurm)
    ids = [f"{job}+0", f"{job}+1"]
    files = await_files(cluster, job, 2, lambda files: [file["job"]["id"] for file in files] == ids)
    assert sorted(file["job"]["nodes"] for file in files) == [["n1"], ["n2"]]


def test_a_requeued_job(cluster, slurm):
    job = slurm.submit(UNTIL_TOLD, "-N2", "--exclusive")
    let_run(cluster, slurm)
    slurm.call("scontrol", "requeue", job)
    wait_for(lambda: slurm.call("squeue", "-hj", job, "-o%T").stdout == "PENDING\n", "the requeue")
    await_files(cluster, job, 1)
    # Not at once: slurmd refuses a launch in the second in which it ended the last.
    slurm.call("scontrol", "update", f"JobId={job}", "StartTime=now+2")
    let_run(cluster, slurm)
    finish(slurm)
    await_backfill(cluster, slurm, job, "completed")
    first, second = await_files(
        cluster, job, 2, lambda files: files[1]["job"]["state"] == "completed"
    )
    assert first["job"]["id"] == second["job"]["id"] == job
    assert first["job"]["end"] <= second["job"]["start"]
    assert [row[3] for row in cluster.jobs() if row[0] == job] == ["interrupted", "completed"]


def test_a_cancelled_job_is_never_called_completed(cluster, slurm):
    job = slurm.submit(UNTIL_TOLD)
    let_run(cluster, slurm)
    slurm.call("scancel", job)
    assert await_files(cluster, job, 1)[0]["job"]["state"] in ("unknown", "cancelled")
    await_backfill(cluster, slurm, job, "cancelled")


def test_two_nodes_with_no_agent_database_or_root(slurm):
    work = f"{sys.executable} -S -c 'import time; time.sleep(0.5)'"
    run = f'"$JW" run --device cpu --sample-interval-seconds 0.05 -- {work}'
    job = slurm.submit(f"srun {run}; {run}", "-N2", "-n4", "--wait")
    jobs = strict_json(slurm.call(slurm.program, "jobs", "--json", "-", user="nobody").stdout)
    around, whole = jobs
    assert (whole["job"]["id"], whole["job"]["nodes"]) == (job, ["n1", "n2"])
    assert (whole["job"]["state"], whole["job"]["user"]) == ("completed", "nobody")
    assert whole["metrics"]["mem_free"]["series"] == 2
    assert any("one node of the job's 2" in warning for warning in around["warnings"])
    assert (slurm.home("nobody") / f"slurm-{job}.out").read_text().count("JSON:") == 2


def start_trainers(slurm, tasks):
    """Each task's GPU is simulated, and only the first one's gets hot."""
    home = slurm.home("nobody")
    shutil.copytree(TESTS.parent / "python/jobwarden", home / "jobwarden")
    shutil.copy(TESTS.parent / "examples/train_numbers.py", home)
    (home / "task").write_text(
        'test "$SLURM_PROCID" = 0 && heat=,2:95,3:60\n'
        'exec "$JW" run --simulate-temperature "0:60$heat" --poll-interval-seconds 0.05 '
        f"-- {sys.executable} -S train_numbers.py --steps 1000000000"
    )
    job = slurm.submit("srun sh task", "-N1", f"-n{tasks}", "--output=out")

    def await_output(text, count=1):
        out = home / "out"
        wait_for(lambda: out.exists() and out.read_text().count(text) >= count, text)
        return out.read_text()

    return job, await_output


def test_one_task_is_relaunched_although_srun_gives_it_a_pipe(slurm):
    _, await_output = start_trainers(slurm, 1)
    assert "freezing" not in await_output("resumed at step")


def test_one_of_two_tasks_is_frozen_and_both_save_when_the_job_is_cancelled(slurm):
    job, await_output = start_trainers(slurm, 2)
    assert "other ranks, which a restart would end; freezing" in await_output("resuming the job")
    slurm.call("scancel", job)
    wait_for(lambda: not slurm.call("squeue", "-h").stdout, "the job's end")
    saved = [path.name[-12:] for path in slurm.home("nobody").glob("checkpoints/step-*")]
    assert sorted(map(saved.count, set(saved))) == [1, 2]


def test_the_end_of_job_mail_has_the_report(cluster, slurm):
    sendmail = Sendmail(cluster.jobwarden)
    slurm.sendmail.symlink_to(sendmail.program)
    options = ("--mail-type=BEGIN,END,FAIL", "--mail-user=ada@example.org", "-J", "größe\nBcc: eve")
    job = slurm.submit(f"{UNTIL_TOLD}; exit 3", *options)
    never_ran = slurm.submit("true", "--hold", *options)
    slurm.call("scancel", never_ran)
    let_run(cluster, slurm)
    finish(slurm)
    mails = wait_for(lambda: sendmail.mails()[2:] and sendmail.mails(), "three mails")
    assert [(mail.arguments, mail["Bcc"]) for mail in mails] == [
        (["-i", "ada@example.org"], None)
    ] * 3
    (ended,) = [mail for mail in mails if mail.get_content()]
    assert re.match(rf"Slurm Job_id={job} Name=größe.+Bcc: eve Failed", ended["Subject"])
    assert ended.get_content().startswith(f"Job {job}")
    assert "mem_free" in ended.get_content()
