"""A site whose samples are in a real Prometheus, and an agent that gives its own to one."""

import os
import subprocess

import pytest
from cluster_site import write_files
from harness import one_line_error, wait_for
from prometheus_site import (
    LOGIN,
    MODES,
    USERS,
    Past,
    closed_port,
    prometheus,
    proxy,
    query,
    require_prometheus,
    serving,
)

AROUND = range(-6, 30)
DURING = range(20)


@pytest.fixture(autouse=True)
def no_proxy(jobwarden):
    jobwarden.env["no_proxy"] = "*"


@pytest.fixture(scope="module")
def past():
    require_prometheus()
    past = Past()
    past.node("n1:9100", AROUND)
    for gpu in (0, 1):
        past.dcgm("n1.hpc.example:9400", AROUND, gpu, 0, 50)
    past.node("n10:9100", AROUND, user=lambda m: 50 * m)

    past.node("shared:9100", AROUND)
    past.cgroup("shared:9306", DURING, 21, cpus=2, cores=1.5, gigabytes=3)
    past.cgroup("shared:9306", DURING, 22, cpus=4, cores=4, gigabytes=9)
    for gpu, job, busy, watts in ((0, 22, 90, 300), (1, 21, 70, 200), (2, 22, 90, 300)):
        past.dcgm("shared:9400", DURING, gpu, busy, watts, hpc_job=job)
        past.dcgm("shared:9400", range(20, 30), gpu, busy, watts)
    for instance, job in ((1, 23), (2, 24), (3, ""), (4, "")):
        past.dcgm("shared:9400", DURING, 3, 0, 400, GPU_I_ID=instance, hpc_job=job)

    past.node("192.0.2.3:9100", AROUND)
    past.add("node_uname_info", 1, AROUND, instance="192.0.2.3:9100", nodename="n3.hpc.example")
    for gpu, job in ((0, 0), (1, 31)):
        card = {"instance": "192.0.2.3:9445", "minor_number": gpu}
        past.add("nvidia_gpu_jobId", job, AROUND, **card)
        past.add("nvidia_gpu_duty_cycle", 80 * gpu, AROUND, **card)

    # Both GPU exporters, which number the cards differently. SMT is turned on in minute 10.
    past.node("both:9100", AROUND, 2)
    for mode in MODES:
        seconds = lambda m, mode=mode: 10**7 + {"user": 15, "idle": 45}.get(mode, 0) * m  # noqa: E731
        cpu = {"instance": "both:9100", "cpu": 2, "mode": mode}
        past.add("node_cpu_seconds_total", seconds, range(10, 30), **cpu)
    for gpu, job in ((0, 41), (1, 42)):
        past.dcgm("both:9400", AROUND, gpu, 10 + gpu, 100)
        card = {"instance": "both:9445", "ordinal": gpu, "minor_number": 1 - gpu, "jobid": job}
        past.add("nvidia_gpu_duty_cycle", 99, AROUND, **card)

    for name, user in (("alpha", 6), ("beta", 30)):
        past.node("twin:9100", AROUND, 1, lambda m, user=user: user * m, cluster=name)
        past.node("localhost:9100", AROUND, 1, lambda m, user=user: user * m, host=name)
        past.add("node_uname_info", 1, AROUND, instance="localhost:9100", host=name, nodename=name)
    past.node("late:9100", range(-6, 12), 1)
    past.node("later:9100", range(-40, -30), 1)
    past.node("crashed:9100", range(-6, 12), 1)
    past.add("up", 0, range(12, 30), instance="crashed:9100")
    return past


@pytest.fixture(scope="module")
def server(past, tmp_path_factory):
    with prometheus(tmp_path_factory.mktemp("prometheus"), past) as address:
        yield address


def backfill(site, past, *jobs, last=20, cluster="local"):
    """Each job is its id, its nodes and its AllocTRES."""
    span = f"{past.base}|{past.base + 60 * last}"
    rows = [f"{job}|root|{span}|{nodes}|{tres}|COMPLETED\n" for job, nodes, tres in jobs]
    header = "JobID|User|Start|End|NodeList|AllocTRES|State\n"
    site.call("job", "backfill", "-", "--cluster", cluster, input=header + "".join(rows))


def work(site, address):
    return site.jobwarden.call(
        *site.worker_arguments("--once", "--prometheus", f"http://{address}")
    )


def drain(site, address):
    done = work(site, address)
    assert done.returncode == 0, done.stderr


def span_of(past, last=20):
    return ("--start", past.base, "--end", past.base + 60 * last)


def aggregate(jobwarden, past, url, *options):
    return jobwarden.call("aggregate", "--prometheus", url, *span_of(past), *options)


def mean(report, metric):
    return pytest.approx(report["metrics"][metric]["mean"])


def test_the_backfill_and_one_worker_are_enough(site, past, server):
    backfill(site, past, (1, "n1", "cpu=8,gres/gpu=2"), (31, "n3", "cpu=2,gres/gpu=1"))
    drain(site, server)
    whole, by_address = site.report("1"), site.report("31")
    assert mean(whole, "cpu_usage_user") == 25
    assert whole["usage"]["node_hours"] == pytest.approx(1 / 3)
    assert [whole["energy"][part] for part in ("cpu_j", "gpu_j")] == pytest.approx([480e3, 120e3])
    assert "idle_gpu" in [finding["rule"] for finding in whole["findings"]]
    assert whole["warnings"] == []
    assert len(site.files()) == 2
    assert by_address["usage"]["node_hours"] == pytest.approx(1 / 12)
    assert mean(by_address, "gpu_utilization") == 80


def test_jobs_on_a_shared_node_get_their_own_part(site, past, server):
    """The scheduler counts cores, and the cgroups their threads."""
    jobs = [(21, "cpu=1,gres/gpu=1"), (22, "cpu=2,gres/gpu=2"), (23, "cpu=1,gres/gpu=1")]
    backfill(site, past, *[(job, "shared", tres) for job, tres in [*jobs, (25, "cpu=1")]])
    drain(site, server)
    small, large, on_mig, plain = (site.report(job) for job in ("21", "22", "23", "25"))
    for report, share, cores, memory, busy, watts in (
        (small, 1 / 4, 1.5, 3, 70, 200),
        (large, 1 / 2, 4, 9, 90, 600),
    ):
        assert report["usage"]["node_hours"] == pytest.approx(share / 3)
        assert report["energy"]["cpu_j"] == pytest.approx(share * 400 * 1200)
        assert report["energy"]["gpu_j"] == pytest.approx(watts * 1200)
        own = ("job_cpu_cores", "job_memory", "gpu_utilization")
        assert [mean(report, name) for name in own] == [cores, memory, busy]
    assert on_mig["energy"]["gpu_j"] == pytest.approx(100 * 1200)
    assert not {"gpu_power", "job_memory"} & {
        n for n, figures in plain["metrics"].items() if figures
    }

    options = ("--prometheus", f"http://{server}", "--nodes", "shared", "--job-id", 21)
    by_hand = site.jobwarden.json("aggregate", *options, *span_of(past))
    assert by_hand["energy"] == pytest.approx(small["energy"])
    assert mean(by_hand, "job_memory") == 3


def test_two_gpu_exporters_and_a_cpu_that_comes_late(jobwarden, past, server):
    options = ("--prometheus", f"http://{server}", "--nodes", "both", "--job-id", 41)
    report = jobwarden.json("aggregate", *options, *span_of(past))
    assert mean(report, "gpu_utilization") == 10
    assert mean(report, "cpu_usage_user") == 25
    assert report["usage"]["node_hours"] is None


def test_an_agents_samples_come_first(site, past, server):
    site.base = past.base
    site.add_samples("n1", AROUND, gauges={"mem_free": lambda minute: 5e9}, cpus=8)
    backfill(site, past, (1, "n1", "cpu=8"), (2, "n10", "cpu=8"))
    drain(site, server)
    assert mean(site.report("1"), "mem_free") == 5
    assert mean(site.report("2"), "cpu_usage_user") == 250 / 3


def test_nodes_of_one_name_are_never_mixed(jobwarden, past, server):
    def user_share(*options):
        options += ("--prometheus", f"http://{server}", *span_of(past))
        return mean(jobwarden.json("aggregate", *options), "cpu_usage_user")

    done = aggregate(jobwarden, past, f"http://{server}", "--nodes", "twin")
    one_line_error(done, "several machines", "--prometheus-labels")
    assert user_share("--nodes", "twin", "--cluster", "alpha") == 10
    assert user_share("--nodes", "twin", "--prometheus-labels", 'cluster="beta"') == 50
    assert user_share("--nodes", "alpha") == 10
    assert user_share("--nodes", "n1.hpc.example") == 25
    one_line_error(aggregate(jobwarden, past, f"http://{server}", "--nodes", "n."), "no samples")


def test_another_clusters_job_gets_no_samples_of_a_node_with_the_same_name(site, past, server):
    backfill(site, past, (1, "twin", "cpu=1"), cluster="alpha")
    backfill(site, past, (2, "twin", "cpu=1"), (3, "n1", "cpu=8"), cluster="beta")
    backfill(site, past, (4, "n1", "cpu=8"), cluster="gamma")
    drain(site, server)
    assert [mean(site.report(job), "cpu_usage_user") for job in "12"] == [10, 50]
    assert site.report("4")["metrics"] == {}
    assert any("several machines" in warning for warning in site.report("4")["warnings"])


def test_pages_give_the_figures_of_the_whole_recording(jobwarden, tmp_path):
    require_prometheus()
    past = Past(hours_ago=9)
    minutes = [minute for minute in range(-6, 440) if not 200 < minute < 215]
    past.node("n1:9100", minutes, 2, lambda m: 20 * m + m * m % 17)
    past.dcgm("n1:9400", minutes, 0, lambda m: m % 101, lambda m: 100 + m)
    options = ("--nodes", "n1", "--job-id", 1, *span_of(past, 430))
    (tmp_path / "all.prom").write_text(past.text())
    expected = jobwarden.json("aggregate", "all.prom", *options)
    with prometheus(tmp_path / "server", past, "--query.max-samples=1000") as address:
        fetched = jobwarden.json("aggregate", "--prometheus", f"http://{address}", *options)
    assert fetched["metrics"]["cpu_usage_user"]["max_p90"] > 50
    for part in ("metrics", "energy", "findings"):
        assert fetched[part] == expected[part]


def test_an_outage_delays_a_job(site, past, server, tmp_path):
    def assert_delayed(address, words):
        done = work(site, address)
        assert done.returncode == 1
        assert words in done.stderr
        assert "secret" not in done.stderr + site.value("SELECT last_error FROM work_queue")
        assert site.jobs() == []

    backfill(site, past, (1, "n1", "cpu=8"))
    with closed_port() as closed:
        assert_delayed(f"me:secret@{closed}", "connect")
        unreachable = {"remote_read": [{"url": f"http://{closed}/read", "read_recent": True}]}
        with prometheus(tmp_path / "partial", config=unreachable) as address:
            assert_delayed(address, "may be partial")
    with proxy(server, lambda *_: (200, b"<html>Sign in, secret</html>", None)) as address:
        assert_delayed(address, "not one of its API")
    with prometheus(tmp_path / "blank") as address:
        assert_delayed(address, "no samples from after the job's end")

    # Each fault here is gone at the next try.
    faults = iter(
        [lambda body: (502, b"<html>", None), None, lambda body: (200, body[:9], len(body))]
    )
    with proxy(server, lambda _, body: (fault := next(faults, None)) and fault(body)) as address:
        drain(site, address)
    assert mean(site.report("1"), "cpu_usage_user") == 25


def test_samples_that_may_still_come_are_awaited(site, past, server):
    nodes = ("late", "later", "crashed", "unknown")
    backfill(site, past, *[(job, node, "cpu=1") for job, node in enumerate(nodes, 1)])
    done = work(site, server)
    for node in ("late", "later"):
        assert f"samples of {node} do not reach the job's end yet" in done.stderr
    assert [job for job, *_ in site.jobs()] == ["3", "4"]
    assert mean(site.report("3"), "cpu_usage_user") == 25
    assert "no samples from unknown" in site.report("4")["warnings"]


def test_a_recompute_keeps_the_figures_once_their_samples_have_expired(
    site, past, server, tmp_path
):
    backfill(site, past, (1, "n1", "cpu=8"))
    site.sql("UPDATE sample_expiry SET gone_before = now()")
    drain(site, server)
    before = site.report("1")
    site.call("job", "recompute", 1)
    site.drain("--prometheus", f"http://{server}", "--base-power-w", 110)
    again = site.report("1")
    assert (again["energy"]["base_j"], again["warnings"]) == (before["energy"]["base_j"] / 2, [])

    rest = Past()
    rest.base = past.base
    rest.node("n1:9100", range(15, 30), user=lambda m: m)
    rest.node("n2:9100", range(15, 30))
    site.call("job", "recompute", 1)
    backfill(site, past, (2, "n2", "cpu=8"))
    with prometheus(tmp_path / "rest", rest) as address:
        drain(site, address)
    assert site.report("1")["metrics"] == again["metrics"]
    assert any("reach back" in warning for warning in site.report("2")["warnings"])


def test_credentials_are_sent_and_never_shown(jobwarden, past, server, tmp_path):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    files = {"cert_file": str(tmp_path / "cert.pem"), "key_file": str(tmp_path / "key.pem")}
    small = Past()
    small.base = past.base
    small.node("n1:9100", AROUND, 1)
    trusting = ("--nodes", "n1", "--prometheus-ca", "cert.pem")
    with prometheus(tmp_path / "tls", small, web={**USERS, "tls_server_config": files}) as address:
        good = aggregate(jobwarden, past, f"https://{LOGIN}@{address}/", *trusting, "--json", "-")
        assert good.returncode == 0, good.stderr
        assert "sesame" not in good.stdout + good.stderr
        for login, options, words in (
            (LOGIN, trusting[:2], "certificate"),
            ("reader:sesame", trusting, "401"),
            ("reader:open/sesame", trusting, "%2F"),
        ):
            done = aggregate(jobwarden, past, f"https://{login}@{address}", *options)
            one_line_error(done, words)
            assert "sesame" not in done.stderr

    def guard(headers, _):
        is_known = (headers["Authorization"], headers["X-Scope-OrgID"]) == ("Bearer sesame", "hpc")
        return None if is_known else (401, b"no", None)

    options = ("--nodes", "n1", "--prometheus-headers", "headers")
    with proxy(server, guard) as address:
        text = "\ufeffAuthorization: Bearer sesame\r\n\r\nX-Scope-OrgID: hpc"
        (tmp_path / "headers").write_text(text)
        assert aggregate(jobwarden, past, f"http://{address}", *options).returncode == 0
        (tmp_path / "headers").write_text("sesame\n")
        done = aggregate(jobwarden, past, f"http://{address}", *options)
    one_line_error(done, "Authorization: Bearer TOKEN")
    assert "sesame" not in done.stderr


def test_the_agents_metrics_reach_prometheus_and_a_nodes_come_back(site, gpu, tmp_path):
    require_prometheus()
    gpu.add(70)
    cgroup = "sys/fs/cgroup/system.slice/slurmstepd.scope/job_7"
    write_files(site.folder / "n1", {f"{cgroup}/memory.stat": "anon 2000000000"})
    (folder := tmp_path / "textfile").mkdir()
    agent = site.agent("n1", "--textfile-dir", folder)
    project = 'a "b\\c'
    on_node = ("--node", "n1", "--node-gpus", 1, "--user", "root", "--project", project)
    site.call("job", "start", "--job-id", 7, "--spool-dir", site.spool("n1"), *on_node)
    file = folder / "jobwarden.prom"
    wait_for(lambda: all(w in file.read_text() for w in ("gpu_info", "cpu_usage")), "the metrics")
    with file.open() as text:
        check = subprocess.run(["promtool", "check", "metrics"], stdin=text, capture_output=True)
    assert check.returncode == 0, check.stderr

    wanted = [f"--collector.{name}" for name in ("cpu", "meminfo", "uname", "textfile")]
    wanted += [f"--collector.textfile.directory={folder}"]
    exporter = ("prometheus-node-exporter", "--collector.disable-defaults", *wanted)
    with serving(tmp_path / "exporter", *exporter) as target:
        scrape = {"job_name": "node", "static_configs": [{"targets": [target]}]}
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [scrape]}
        quickly = "--scrape.discovery-reload-interval=10ms"
        with prometheus(tmp_path / "server", None, quickly, config=config) as address:
            scrapes = "node_memory_MemTotal_bytes[1m]"
            wait_for(lambda: query(address, f"count_over_time({scrapes}) > 5"), "some scrapes")

            def values(name, *labels):
                found = query(address, f"last_over_time({name}[1m])")
                return {
                    tuple(one["metric"].get(label) for label in labels): float(one["value"][1])
                    for one in found
                }

            assert values("node_textfile_scrape_error") == {(): 0}
            cards = values("jobwarden_gpu_temperature_celsius", "gpu", "jobid")
            assert cards == {("0", None): 60, ("1", "7"): 70}
            assert values("jobwarden_job_memory_bytes", "jobid") == {("7",): 2e9}
            assert values("jobwarden_job_info", "user", "project") == {("root", project): 1}
            assert values("jobwarden_cpu_usage_user_ratio") == {(): 0.25}
            (total,) = query(address, scrapes)
            (first, size), *_, (last, _) = total["values"]
            options = ("--nodes", os.uname().nodename, "--start", first, "--end", last)
            report = site.jobwarden.json("aggregate", "--prometheus", f"http://{address}", *options)
    assert report["metrics"]["mem_total"]["mean"] == pytest.approx(float(size) / 1e9, rel=1e-3)
    assert 0 <= report["metrics"]["cpu_usage_user"]["mean"] <= 100
    agent.process.terminate()
    assert agent.wait() == 0
    assert list(folder.iterdir()) == []
