"""Real agents, through failures of the database, the agent and the worker."""

import contextlib
import os
import shutil
import signal
import subprocess
import time

import psycopg2
import pytest
from cluster_site import STATISTICS, Site, write_files
from harness import one_line_error, require, wait_for
from postgres import SERVER_USER, Postgres

SLUID = "sEKNKTV3WPV500"
OTHER_JOBS = ("system.slice/slurmstepd.scope/sEKNKTV3WPV600", "pbs_jobs.service/jobs/9025.3")


@pytest.fixture
def server():
    """One that a test may kill."""
    with contextlib.closing(Postgres()) as own:
        yield own


@pytest.fixture
def frail_site(jobwarden, server):
    with contextlib.closing(Site(jobwarden, server.new_database())) as site:
        yield site


def segments(site, node):
    return sorted(site.spool(node).glob("samples/*.segment"))


def await_backlog(site, node, more=3):
    goal = len(segments(site, node)) + more
    wait_for(lambda: len(segments(site, node)) >= goal, "a backlog")


def spooled_rounds(site, node):
    """Counts records by their marker, format version and kind."""
    files = site.spool(node).glob("samples/*-*")
    return sum(path.read_bytes().count(b"\x89JWS\x02\x07") for path in files)


def stored_rounds(site, node):
    ((rows, distinct),) = site.sql(
        "SELECT count(*), count(DISTINCT time) FROM sample WHERE node = %s", node
    )
    assert rows == distinct
    return rows


def kill(run):
    run.process.kill()
    run.wait()


def test_after_every_kind_of_crash_the_result_is_that_of_aggregate(frail_site, server):
    site = frail_site
    agents = {node: site.agent(node) for node in ("n1", "n2")}
    site.await_samples("n1", "n2")
    site.call("job", "start", "--job-id", 7, "--user", "root", "--nodes", "n[1-2]")
    site.await_samples("n1", "n2")
    server.crash()
    await_backlog(site, "n1")
    kill(agents["n1"])
    site.agent("n1")
    await_backlog(site, "n1")
    site.call("job", "end", "--job-id", 7)
    server.start()
    site.await_samples("n1", "n2")

    with contextlib.closing(psycopg2.connect(site.url)) as blocker:
        blocker.cursor().execute("LOCK metric_summary IN SHARE MODE")
        worker = site.worker()
        waiting = (
            "SELECT 1 FROM pg_locks WHERE relation = 'metric_summary'::regclass AND NOT granted"
        )
        wait_for(lambda: site.sql(waiting), "the worker to be in the middle of its write")
        kill(worker)
    site.worker()
    wait_for(site.files, "the file")

    expected, report = site.aggregate_stored_readings("7"), site.report("7")
    assert len(site.jobs()) == 1
    for metric in ("cpu_usage_user", "cpu_usage_system", "mem_free", "gpu_temperature"):
        for figure in ("series", "mean", "coverage", *STATISTICS):
            assert report["metrics"][metric][figure] == pytest.approx(
                expected["metrics"][metric][figure], abs=1e-9
            )
    assert report["metrics"]["mem_free"]["median_avg"] == 1.5 * 2**30 / 1e9
    assert stored_rounds(site, "n1") > 0


def test_each_reading_is_stored_once_though_its_confirmation_was_lost(site, tmp_path):
    agent = site.agent("n1", "--store", "postgresql:///none?host=/dev/null")
    await_backlog(site, "n1")
    kill(agent)
    spooled = spooled_rounds(site, "n1")
    copy = shutil.copytree(site.spool("n1") / "samples", tmp_path / "copy")
    killed_at = time.time()
    for _ in range(2):
        agent = site.agent("n1")
        site.await_samples("n1")
        agent.process.terminate()
        assert agent.wait() == 0
        assert spooled_rounds(site, "n1") == 0
        assert (
            site.value("SELECT count(*) FROM sample WHERE time < to_timestamp(%s)", killed_at)
            == spooled
        )
        shutil.copytree(copy, site.spool("n1") / "samples", dirs_exist_ok=True)


def test_a_full_spool_drops_the_oldest_and_counts_it(frail_site, server):
    site = frail_site
    site.agent("n1", "--max-spool-mb", 0.03, "--sample-interval-seconds", 0.05)
    site.call("job", "start", "--job-id", 7, "--user", "root", "--nodes", "n1")
    site.await_samples("n1")
    server.crash()
    site.jobwarden.runs[0].await_message("the spool is full", 3)
    assert len(segments(site, "n1")) <= 8
    server.start()
    site.await_samples("n1")
    site.call("job", "end", "--job-id", 7)
    site.drain()
    assert site.value("SELECT sum(samples) FROM sample_loss") >= 3
    # Between those two, a file that was on its way to the store may have been spared.
    lost_yet_stored = (
        "SELECT count(*) FROM sample, sample_loss WHERE time IN (first_time, last_time)"
    )
    assert site.value(lost_yet_stored) == 0
    assert "a full spool dropped samples of n1" in site.report("7")["warnings"]


def test_a_hung_store_stops_neither_sampling_nor_the_exit(site):
    agent = site.agent("n1")
    site.await_samples("n1")
    with contextlib.closing(psycopg2.connect(site.url)) as blocker:
        blocker.cursor().execute("LOCK sample_receipt")
        wait_for(lambda: spooled_rounds(site, "n1") >= 10, "samples in the spool")
        agent.process.send_signal(signal.SIGTERM)
        assert agent.wait() == 0
    assert "stay in the spool" in agent.stderr


def test_late_samples_redo_the_job(site):
    agent = site.agent("n1", "--flush-interval-seconds", 3600)
    site.call(
        "job",
        "start",
        "--job-id",
        7,
        "--user",
        "root",
        "--nodes",
        "n1",
        "--spool-dir",
        site.spool("n1"),
    )
    goal = spooled_rounds(site, "n1") + 4
    wait_for(lambda: spooled_rounds(site, "n1") >= goal, "samples")
    site.call("job", "end", "--job-id", 7, "--spool-dir", site.spool("n1"))
    site.drain("--spool-dir", site.spool("n1"))
    assert site.files()[0]["metrics"] == {}
    agent.process.terminate()
    assert agent.wait() == 0
    site.drain()
    assert site.files()[0]["metrics"]["cpu_usage_user"]["median_avg"] == 25


def cgroup_v2(folder):
    return {
        f"sys/fs/cgroup/{folder}/cpuset.cpus.effective": "1",
        f"sys/fs/cgroup/{folder}/memory.max": 3 * 10**9,
        f"sys/fs/cgroup/{folder}/memory.stat": "anon 1500000000\nfile 9\nshmem 500000000",
    }


CGROUP_V1 = {
    "sys/fs/cgroup/cpuset/slurm/uid_0/job_7/cpuset.effective_cpus": "1",
    "sys/fs/cgroup/memory/slurm/uid_0/job_7/memory.limit_in_bytes": 3 * 10**9,
    "sys/fs/cgroup/memory/slurm/uid_0/job_7/memory.stat": "total_cache 9\ntotal_rss 2000000000",
}
BY_SLUID = f"system.slice/slurmstepd.scope/{SLUID}"
STEP_DAEMON = {
    f"sys/fs/cgroup/{BY_SLUID}/step_batch/slurm/cgroup.procs": 4242,
    "proc/4242/cmdline": "slurmstepd: [7.batch]\0\0",
}
SLURM = {"SLURM_JOB_ID": "7"}
CGROUPS = {
    "v1": (SLURM, CGROUP_V1),
    "v2": (SLURM, cgroup_v2("system.slice/slurmstepd.scope/job_7")),
    "another slice": (SLURM, cgroup_v2("hpc.slice/hpc-jobs.slice/slurmstepd.scope/job_7")),
    "SLUID from a hook": ({**SLURM, "SLURM_JOB_SLUID": SLUID}, cgroup_v2(BY_SLUID)),
    "SLUID and a title": (SLURM, STEP_DAEMON | cgroup_v2(BY_SLUID)),
    "PBS": ({"PBS_JOBID": "9025.server"}, cgroup_v2("pbs_jobs.service/jobs/9025")),
    "PBS with .1": ({"PBS_JOBID": "9025.server"}, cgroup_v2("pbs_jobs.service/jobs/9025.1")),
    "PBS subjob": ({"PBS_JOBID": "9025[1].server"}, cgroup_v2("pbs_jobs.service/jobs/9025.2")),
}


@pytest.mark.parametrize(("env", "files"), CGROUPS.values(), ids=CGROUPS)
def test_a_jobs_cgroup_gives_its_cpus_and_memory(site, env, files):
    others = {f"sys/fs/cgroup/{name}/memory.stat": "anon 1" for name in OTHER_JOBS}
    write_files(site.folder / "n1", files | others)
    site.agent("n1")
    site.call("job", "start", "--user", "root", "--nodes", "n1", env=env)
    site.await_samples("n1")
    site.call("job", "end", env=env)
    site.drain()
    assert site.report("last")["metrics"]["job_memory"]["mean"] == 2
    assert site.report("last")["metrics"]["job_memory_limit"]["median_avg"] == 3
    assert site.value("SELECT min(value) FROM job_samples WHERE metric = 'job_memory'") == 2e9
    assert site.sql("SELECT cpus FROM job_share") == [(["1"],)]


def test_nvml_is_released_between_samples_and_its_cards_are_listed_anew(site, gpu):
    def cards():
        """The GPUs that have a temperature in the next samples, with it."""
        site.await_samples("n1")
        query = """SELECT names, ids, cardinality(ranges), levels FROM sample
                   JOIN sample_layout USING (layout_key) ORDER BY time DESC LIMIT 1"""
        ((names, ids, counters, levels),) = site.sql(query)
        gauges = zip(names[counters:], ids[counters:], levels, strict=True)
        return {card: level for name, card, level in gauges if name == "gpu_temperature"}

    agent = site.agent("n1")
    assert cards() == {"0": 60}
    gpu.add(70)
    assert cards() == {"0": 60, "1": 70}
    gpu.driver(**{"count": 1, "0.uuid": "GPU-1111-test", "0.temp": 70})
    assert cards() == {"1": 70}, "a card keeps its number while another is away"
    agent.process.terminate()
    assert agent.wait() == 0
    held = gpu.path.with_name(gpu.path.name + ".held").read_text().split()
    assert len(held) >= 2 * 9
    assert held == ["1", "0"] * (len(held) // 2)


def test_one_agent_to_a_spool(site):
    site.agent("n1")
    one_line_error(site.jobwarden.call("agent", "--spool-dir", site.spool("n1")), "another agent")


def test_through_pgbouncer_with_a_password_file(frail_site, server, tmp_path):
    require(os.access("/usr/sbin/pgbouncer", os.X_OK), "PgBouncer")
    site = frail_site
    site.url_of("an_agent", "agent")
    site.url_of("a_worker", "worker")
    settings = f"""[databases]\n* = host={server.folder}\n[pgbouncer]\npool_mode = transaction
default_pool_size = 1\nlisten_port = 6432\nunix_socket_dir = {server.folder}
auth_type = scram-sha-256\nauth_file = users"""
    write_files(
        server.folder, {"pool.ini": settings, "users": '"an_agent" "hunter2"\n"a_worker" "hunter2"'}
    )
    write_files(tmp_path, {"pgpass": "*:6432:*:*:hunter2"})
    (tmp_path / "pgpass").chmod(0o600)
    site.jobwarden.env["PGPASSFILE"] = str(tmp_path / "pgpass")
    pooled = f"{site.url}&port=6432&user="
    with subprocess.Popen(
        ["/usr/sbin/pgbouncer", "-q", "pool.ini"], cwd=server.folder, **SERVER_USER
    ) as pool:
        try:
            for node in ("n1", "n2"):
                site.agent(node, "--store", pooled + "an_agent")
                site.worker("--store", pooled + "a_worker")
            site.call("job", "start", "--job-id", 7, "--user", "root", "--nodes", "n1,n2")
            site.await_samples("n1", "n2")
            site.call("job", "end", "--job-id", 7)
            assert wait_for(site.files, "the file")[0]["metrics"]["mem_free"]["series"] == 2
            wrong = site.jobwarden.call(
                "worker", "--once", "--store", pooled + "a_worker&password=hunter3"
            )
            one_line_error(wrong, "authentication failed")
            assert "hunter3" not in wrong.stderr
        finally:
            pool.kill()
