"""What a worker makes of hooks and of samples with known values."""

import contextlib
import os
import signal
import sqlite3
import time

import psycopg2
import pytest
from harness import one_line_error, wait_for
from postgres import sql

GB = 10**9
BUSY = {"cpu_ticks_user": lambda m: 30 * (m + 9), "cpu_ticks_total": lambda m: 120 * (m + 9)}


def steady(value):
    return lambda minute: value


def free_memory(site, node="n1", gigabytes=8, minutes=range(-2, 40)):
    site.add_samples(node, minutes, BUSY, {"mem_free": steady(gigabytes * GB)})


def median(report, metric):
    return report["metrics"][metric]["median_avg"]


def test_a_job_reaches_all_three_places_in_their_units(site):
    for node, gigabytes in (("n1", 8), ("n2", 16), ("n3", 99)):
        counters = {**BUSY, "disk_read_bytes": lambda m: 60 * GB * (m + 9)}
        site.add_samples(node, range(-2, 20), counters, {"mem_free": steady(gigabytes * GB)})
    site.job("7", 0, 10, "--project", "physics", nodes="n[1-2]")
    assert site.drain().stderr == ""

    stored, accounted = (site.figures(name, "7") for name in ("job_metrics", "job_accounting"))
    assert stored["mem_free"] == pytest.approx(("B", 12 * GB, 32**0.5 * GB, 8.8 * GB, 15.2 * GB))
    assert stored["cpu_usage_user"][:2] == ("%", 25)
    assert stored.pop("disk_read")[:2] == ("B/s", GB)
    assert accounted == stored
    (published,) = site.files()
    assert published["metrics"].keys() == accounted.keys()
    assert (median(published, "mem_free"), published["metrics"]["mem_free"]["unit"]) == (12, "GB")
    assert published["job"] == site.report("7")["job"]
    assert published["job"]["nodes"] == ["n1", "n2"]
    assert (published["job"]["state"], published["job"]["project"]) == ("completed", "physics")
    join = "job_metrics JOIN job_accounting USING (cluster, job_id, start_time, metric)"
    assert site.value(f"SELECT count(*) FROM {join}") == 2


def test_the_config_names_the_published_metrics(site, tmp_path):
    free_memory(site)
    site.job("7", 0, 10)
    (tmp_path / "site.toml").write_text('[publish]\nmetrics = ["mem_free", "ipc"]\n')
    site.drain("--config", "site.toml")
    assert list(site.figures("job_accounting", "7")) == ["mem_free"]
    assert (list(site.files()[0]["metrics"]), list(site.files()[0]["unavailable"])) == (
        ["mem_free"],
        ["ipc"],
    )
    assert "cpu_usage_user" in site.figures("job_metrics", "7")
    refused = site.jobwarden.call("worker", "--once", "--publish-metrics", "mem_fre")
    one_line_error(refused, "mem_fre", "nearest is mem_free")


def test_a_job_waits_for_its_last_samples(site):
    site.job("7", 0, 10)
    assert "1 job" in site.drain("--settle-seconds", 7200).stderr
    assert site.files() == []
    site.drain()
    assert site.files()[0]["warnings"] == ["no samples from n1"]


def test_recomputing_replaces_every_copy(site):
    site.add_samples("n1", range(-2, 20), {"energy_uj 0": lambda m: 100 * 60 * 10**6 * (m + 9)})
    site.job("7", 0, 10)
    site.drain()
    assert site.figures("job_accounting", "7")["energy_sum"][1] == 320
    site.call("job", "recompute", "7")
    site.drain("--base-power-w", 50)
    assert site.figures("job_accounting", "7")["energy_sum"][1] == 150
    assert [file["energy"]["total_j"] for file in site.files()] == [pytest.approx(150 * 600)]
    one_line_error(site.jobwarden.call("job", "recompute", "8"), "no scheduler has reported")


@pytest.mark.parametrize("seam", [{"boot": 2}, {"opening": 2}, {"monotonic_ns": 0}])
def test_no_rate_runs_across_a_reboot_a_new_agent_or_a_clock_step(site, seam):
    site.add_samples("n1", range(6), {"port_rcv_bytes": lambda m: 60 * GB * m})
    site.add_samples("n1", [6], {"port_rcv_bytes": steady(10**6 * GB)}, **seam)
    site.job("7", 0, 6)
    site.drain()
    figures = site.report("7")["metrics"]["rcv_data"]
    assert (figures["mean"], figures["coverage"]) == pytest.approx((1, 5 / 6))


def shared_node(site):
    counters = {f"cycles 0/{cpu}": lambda m: 1000 * (m + 9) for cpu in range(4)}
    for cpu in range(4):
        counters[f"instructions 0/{cpu}"] = lambda m, ipc=1 + cpu // 2: 1000 * ipc * (m + 9)
    counters["energy_uj 0"] = lambda m: 100 * 60 * 10**6 * (m + 9)
    gauges = {"gpu_utilization 0": steady(10), "gpu_utilization 1": steady(90)}
    site.add_samples("n1", range(-2, 20), counters, gauges)


def test_jobs_on_a_shared_node_get_their_own_cpus_and_gpus(site):
    shared_node(site)
    for job, cpus, gpu, cores in (("1", "0-1", 0, 1), ("2", "2-3", 1, 2)):
        usage = {"job_cpu_us": lambda m, cores=cores: cores * 60 * 10**6 * m}
        site.add_samples("n1", range(11), usage, scheduler_id=job, job_cpus=cpus)
        site.job(job, 0, 10, "--node", "n1", "--node-gpus", gpu, user=f"user{job}")
    site.drain()
    for job, ipc, gpu in (("1", 1, 10), ("2", 2, 90)):
        report = site.report(job)
        found = [median(report, name) for name in ("ipc", "job_cpu_cores", "gpu_utilization")]
        assert found == [ipc, ipc, gpu]
        assert report["energy"]["total_j"] == pytest.approx(320 * 600 / 2)
        assert any("only part of n1" in text for text in report["warnings"])
    seen = sql(
        site.url_of("user1", "reader"), "SELECT DISTINCT metric || ' ' || id FROM job_samples"
    )
    assert {"instructions 0/1", "gpu_utilization 0"} < {row[0] for row in seen}
    assert not {"instructions 0/2", "gpu_utilization 1"} & {row[0] for row in seen}


def test_a_neighbour_that_turns_up_later_takes_back_what_was_not_the_jobs(site):
    shared_node(site)
    site.job("1", 0, 10)
    site.job("next", 10, 15)
    site.drain()
    assert median(site.report("1"), "ipc") == 1.5
    site.job("2", 2, 8)
    site.drain()
    report = site.report("1")
    assert "which CPUs were the job's" in report["unavailable"]["ipc"]
    assert "gpu_utilization" not in site.figures("job_accounting", "1")
    assert median(site.report("next"), "ipc") == 1.5


def test_jobs_that_each_had_every_cpu_are_told_of_each_other(site):
    free_memory(site)
    for job in ("7", "8"):
        site.job(job, 0, 10, "--node", "n1", "--node-cpus", 4)
    site.drain()
    report = site.report("7")
    assert report["usage"]["shared_nodes"]
    assert any("other jobs had the same CPUs" in warning for warning in report["warnings"])


def test_a_failed_intake_is_tried_again(site):
    site.job("7", 0, 10)
    site.sql("ALTER TABLE scheduled_job ADD CONSTRAINT full_disk CHECK (false)")
    assert "will be tried again" in site.drain().stderr
    site.sql("ALTER TABLE scheduled_job DROP CONSTRAINT full_disk")
    site.sql("UPDATE job_notice SET not_before = now()")
    site.drain()
    assert site.jobs() == [("7", 0, 10, "completed")]


def test_a_worker_that_freezes_in_the_intake_does_not_stop_the_others(site):
    with contextlib.closing(psycopg2.connect(site.url)) as blocker:
        blocker.cursor().execute("LOCK sample_arrival")
        frozen = site.worker()
        wait_for(lambda: site.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "the worker")
        frozen.process.send_signal(signal.SIGSTOP)
    site.job("7", 0, 10)
    site.drain()
    assert len(site.files()) == 1


def test_deliveries_are_queued_only_where_a_worker_has_their_option(site):
    without_options = ("worker", "--once", "--settle-seconds", 0)
    site.job("7", 0, 10)
    site.call(*without_options)
    assert site.sql("SELECT task FROM work_queue") == []
    site.drain()
    assert (len(site.files()), site.sql("SELECT task FROM work_queue")) == (1, [])

    site.job("8", 10, 20)
    site.call(*without_options)
    assert site.sql("SELECT task FROM work_queue") == [("file",)]
    site.sql("UPDATE work_queue SET queued = now() - interval '8 days'")
    site.sql("UPDATE delivery_offer SET renewed = now() - interval '8 days'")
    site.call(*without_options)
    assert site.sql("SELECT task FROM work_queue UNION SELECT task FROM delivery_offer") == []


def test_one_bad_job_does_not_block_the_rest(site):
    free_memory(site, "n1")
    free_memory(site, "n2")
    site.sql("UPDATE sample SET counts = '{1}' WHERE node = 'n1'")
    site.job("bad", 0, 10)
    site.job("good", 0, 10, nodes="n2")
    done = site.jobwarden.call(*site.worker_arguments("--once"))
    one_line_error(done, "bad", "does not match its layout")
    assert [file["job"]["id"] for file in site.files()] == ["good"]
    assert "layout" in site.value("SELECT last_error FROM work_queue WHERE task = 'aggregate'")


def test_workers_share_the_queue_and_do_each_job_once(site):
    free_memory(site)
    site.sql("CREATE TABLE saved (job_id text); GRANT INSERT ON saved TO PUBLIC")
    site.sql(
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN INSERT INTO saved VALUES (NEW.job_id); RETURN NULL; END';"
        "CREATE TRIGGER note AFTER INSERT ON job FOR EACH ROW EXECUTE FUNCTION note()"
    )
    rows = [f"{n}|root|{site.base + 60 * n}|{site.base + 60 * n + 60}|n1\n" for n in range(30)]
    site.call("job", "backfill", "-", input="JobID|User|Start|End|NodeList\n" + "".join(rows))
    workers = [site.worker() for _ in range(3)]
    wait_for(lambda: site.value("SELECT count(*) FROM published_file") == 30, "the files")
    assert sorted(int(row[0]) for row in site.sql("SELECT * FROM saved")) == list(range(30))
    assert len(site.files()) == 30
    for worker in workers:
        worker.process.terminate()
        assert (worker.wait(), worker.stderr) == (0, "")


def test_accounting_in_sqlite(site, tmp_path):
    free_memory(site)
    site.job("7", 0, 10)
    site.drain("--accounting", "accounting.db")
    query = "SELECT start_time, unit, median_avg FROM job_accounting WHERE metric = 'mem_free'"
    rows = sqlite3.connect(tmp_path / "accounting.db").execute(query).fetchall()
    assert rows == [(site.report("7")["job"]["start"], "B", 8 * GB)]
    assert site.figures("job_accounting", "7") == {}
    assert (tmp_path / "accounting.db").stat().st_mode & 0o077 == 0


def test_accounting_is_retried_until_it_lands(site, postgres):
    free_memory(site)
    site.job("7", 0, 10)
    name = f"accounting_{os.getpid()}_{time.time_ns()}"
    worker = site.worker("--accounting", postgres.url(name) + "&password=hunter2")
    worker.await_message("accounting failed")
    wait_for(site.files, "the file, which does not wait for accounting")
    sql(postgres.url(), f"CREATE DATABASE {name}")
    wait_for(lambda: not site.sql("SELECT 1 FROM work_queue WHERE task = 'accounting'"), "a retry")
    assert site.figures("job_accounting", "7", postgres.url(name)) == site.figures(
        "job_metrics", "7"
    )
    assert "hunter2" not in worker.stderr


def test_old_samples_expire_but_not_those_that_a_job_waits_for(site):
    site.base -= 3 * 86_400
    free_memory(site)
    site.job("done", 0, 10)
    site.hook("start", "open", 30, "--user", "root", "--nodes", "n1")
    site.drain("--keep-raw-days", 1)
    kept = "SELECT count(*) FROM sample WHERE time >= to_timestamp(%s)"
    assert site.value(kept, site.base + 29 * 60) == 11
    site.hook("end", "open", 38)
    site.drain("--keep-raw-days", 1)
    assert site.value("SELECT count(*) FROM sample") == 0
    one_line_error(site.jobwarden.call("job", "recompute", "done"), "expired")

    log = f"JobID|User|Start|End|NodeList|State\n1|root|{site.base}|{site.base + 60}|n1|TIMEOUT\n"
    site.sql("UPDATE scheduled_job SET scheduler_id = '1' WHERE job_id = 'done'")
    site.call("job", "backfill", "-", input=log)
    site.drain()
    assert [(file["job"]["state"], median(file, "mem_free")) for file in site.files()] == [
        ("timeout", 8),
        ("unknown", 8),
    ]


def test_a_running_job_is_reported_so_far(site):
    site.hook("start", "7", 0, "--user", "alice", "--nodes", "n1")
    site.worker()
    wait_for(site.jobs, "the job")
    free_memory(site)
    report = site.jobwarden.json("report", "7", "--store", site.url_of("alice", "reader"))
    assert (report["job"]["state"], median(report, "mem_free")) == ("running", 8)
    assert site.figures("job_accounting", "7") == {}


def test_readers_see_only_their_own_jobs(site):
    free_memory(site)
    site.job("hers", 0, 10, user="alice")
    site.job("his", 10, 20, user="bob")
    site.drain()
    alice = site.url_of("alice", "reader")
    for relation in ("job", "job_metrics", "job_accounting", "job_samples"):
        assert sql(alice, f"SELECT DISTINCT job_id FROM {relation}") == [("hers",)]
    assert sql(
        site.url_of("staff", "auditor"), "SELECT count(DISTINCT job_id) FROM job_accounting"
    ) == [(2,)]
    (own_key,) = sql(alice, "SELECT job_key FROM job")
    readable = "SELECT relname FROM pg_class WHERE has_any_column_privilege(oid, 'SELECT')"
    readable += " AND relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v')"
    parts = {row[0] for row in site.sql("SELECT name::text FROM report_part")}
    others = {
        "job",
        "job_metrics",
        "job_accounting",
        "job_samples",
        "jobwarden_schema",
        "project_leader",
        *("dated_job", "job_summaries", "job_findings", "job_nodes"),
    }
    assert {row[0] for row in sql(alice, readable)} == parts | others
    for part in parts:
        assert set(sql(alice, f"SELECT job_key FROM {part}")) <= {own_key}
    one_line_error(site.jobwarden.call("report", "his", "--store", alice), "no job")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        sql(alice, "UPDATE job SET user_name = 'bob'")


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM sample",
        "SELECT * FROM job",
        "SELECT record FROM job_notice",
        "SELECT * FROM job_accounting",
        "DELETE FROM sample",
        "UPDATE sample_layout SET node_cpus = 1",
        "SELECT drop_samples(now())",
    ],
)
def test_agents_only_insert(site, statement):
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        sql(site.url_of("an_agent", "agent"), statement)


def test_migrating_again_changes_nothing(site, request):
    free_memory(site)
    said = site.call("db", "migrate").stderr
    assert site.value("SELECT count(*) FROM sample") == 42
    if "timescaledb" not in request.node.name:
        assert "plain table" in said
        return
    assert "compressed" in said
    assert site.sql("SELECT compress_chunk(chunk) FROM show_chunks('sample') AS chunk")
    site.job("7", 0, 10)
    site.drain()
    assert median(site.report("7"), "mem_free") == 8
    site.agent("n1")
    site.await_samples("n1")
