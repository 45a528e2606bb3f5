"""What jobs are charged of the nodes and GPUs that they had."""

import pytest
from cluster_site import write_files
from postgres import sql

MINUTES = range(-2, 12)


def watts(level):
    return {"energy_uj 0": lambda minute: level * 60 * 10**6 * (minute + 9)}


def backfill(site, *jobs, hours=10):
    """Each job is its nodes and its AllocTRES; the first has the id 1."""
    span = f"{site.base - 3600 * hours}|{site.base}"
    rows = [f"{n}|root|{span}|{nodes}|{tres}\n" for n, (nodes, tres) in enumerate(jobs, 1)]
    site.call(
        "job", "backfill", "-", input="JobID|User|Start|End|NodeList|AllocTRES\n" + "".join(rows)
    )
    site.drain()


def total(site, *names):
    (row,) = site.jobwarden.json("usage")
    return [row[name] for name in names]


def on_node(site, job, last=10, **variables):
    """A job of Slurm's, as the hooks of the controller and of n1 tell it."""
    env = {"JOB_ID": job, "JOB_USER": "root", "JOB_NODELIST": "n1", **variables}
    env = {f"SLURM_{name}": str(value) for name, value in env.items()}
    for where in ({}, {"SLURMD_NODENAME": "n1"}):
        site.hook("start", None, 0, env=env | where)
        site.hook("end", None, last, env=env | where)


def test_a_share_of_a_node_of_unknown_size_is_unknown(site):
    backfill(site, *[("n1", "cpu=1")] * 3, ("n2", "cpu=1"))
    assert total(site, "jobs", "node_hours") == [4, None]
    assert any("share of n1 is unknown" in text for text in site.report("1")["warnings"])
    assert [site.report(job)["usage"]["shared_nodes"] for job in "14"] == [True, False]


def test_a_sample_of_any_time_gives_the_nodes_size(site):
    for node in ("n1", "n2", "n3"):
        site.add_samples(node, [50], cpus=8)
    backfill(site, *[("n1", "cpu=1")] * 3, ("n[2-3]", "cpu=3"))
    assert [site.report(job)["usage"]["node_hours"] for job in "1234"] == [1.25] * 3 + [3.75]
    assert site.report("1")["energy"]["base_j"] == 220 * 36_000 / 8


def test_a_silent_node_is_taken_to_be_like_the_jobs_others(site):
    site.add_samples("n1", MINUTES, watts(400))
    on_node(site, 7, JOB_NODELIST="n[1-2]", JOB_CPUS_PER_NODE="1(x2)")
    site.drain()
    report = site.report("7")
    assert report["usage"]["node_hours"] == pytest.approx(0.5 / 6)
    assert report["energy"]["cpu_j"] == pytest.approx(2 * 100 * 600)


def test_gpu_hours_need_no_samples(site):
    tres = ("cpu=8,gres/gpu=2", "gres/gpu:a100=1,gres/gpu=1", "gres/gpu:a100=3", "cpu=1")
    backfill(site, *[("n1", resources) for resources in tres])
    assert [site.report(job)["usage"]["gpu_hours"] for job in "1234"] == [20, 10, 30, None]
    record = f"01/05/2026 11:00:00;E;9.srv;user=root start={site.base} exec_host=n2/0*8"
    record += f" Resource_List.ngpus=4 end={site.base + 1800} Exit_status=0 run_count=1\n"
    site.call("job", "backfill", "-", input=record)
    site.drain()
    assert total(site, "gpu_hours") == [62]


def test_usage_counts_a_job_once_it_has_ended(site):
    site.job("7", 0, 30)
    site.hook("start", "8", 0, "--user", "root", "--nodes", "n2")
    site.drain()
    assert len(site.jobs()) == 2
    assert total(site, "jobs", "node_hours") == [1, 0.5]


def test_jobs_on_the_same_cpus_and_gpu_divide_each_moments_energy(site):
    """The node draws 500 W while both jobs run, and 100 W after that."""
    joules = {"energy_uj 0": lambda m: 60 * 10**6 * (100 * (m + 9) + 400 * min(m + 9, 13))}
    site.add_samples("n1", MINUTES, joules, {"gpu_power 0": lambda m: 300})
    for job, last in ((1, 10), (2, 4)):
        on_node(site, job, last, JOB_CPUS_PER_NODE=4, JOB_GPUS=0)
    site.drain()
    long, short = (site.report(job) for job in "12")
    assert short["energy"]["cpu_j"] == pytest.approx(250 * 240)
    assert long["energy"]["cpu_j"] == pytest.approx(250 * 240 + 100 * 360)
    had = [1 / 6, 300 * 600 / 3.6e6, 220 * 600 / 3.6e6]
    assert total(site, "node_hours", "gpu_kwh", "base_kwh") == pytest.approx(had)


def test_a_job_that_slurm_does_not_confine_has_its_count_of_the_cpus(site):
    site.add_samples("n1", MINUTES, watts(400), {"gpu_power 0": lambda m: 300})
    site.add_samples("n1", range(11), scheduler_id="7", job_cpus="0-3")
    on_node(site, 7, JOB_CPUS_PER_NODE=1)
    site.drain()
    energy = site.report("7")["energy"]
    assert (energy["cpu_j"], energy["gpu_j"]) == (pytest.approx(100 * 600), None)


def gpus_of_a_job_given(site, position):
    site.await_samples("n1")
    env = {
        "SLURM_JOB_ID": str(7 + position),
        "SLURMD_NODENAME": "n1",
        "SLURM_JOB_GPUS": str(position),
    }
    site.call("job", "start", "--node-cpus", 1, env=env)
    site.await_samples("n1")
    site.call("job", "end", env=env)
    site.drain()
    return site.report(7 + position)


def test_slurms_gpu_1_is_card2_where_the_bmc_is_card0(site, gpu):
    gpu.driver(count=0)
    cards = {"card0/device/vendor": "0x1a03"}
    for card, celsius in ((1, 41), (2, 52)):
        sensors = f"card{card}/device/hwmon/hwmon{card}"
        cards |= {f"card{card}/device/vendor": "0x1002", f"{sensors}/name": "amdgpu"}
        cards |= {f"{sensors}/temp1_label": "edge", f"{sensors}/temp1_input": celsius * 1000}
    write_files(site.folder / "n1/sys/class/drm", cards)
    site.agent("n1")
    assert gpus_of_a_job_given(site, 1)["metrics"]["gpu_temperature"]["mean"] == 52


@pytest.mark.parametrize(("order", "celsius"), [("pci", 41), ("minor", 52), (None, None)])
def test_a_setting_decides_where_minor_and_pci_order_differ(site, gpu, order, celsius):
    gpu.set(41, uuid="GPU-aa")
    gpu.add(52, uuid="GPU-bb")
    for address, uuid, minor in (("07", "GPU-aa", 1), ("0f", "GPU-bb", 0)):
        text = f"Model: \t\t NVIDIA A100\nGPU UUID: \t {uuid}\n"
        text += f"Bus Location: \t 0000:{address}:00.0\nDevice Minor: \t {minor}"
        write_files(
            site.folder, {f"n1/proc/driver/nvidia/gpus/0000:{address}:00.0/information": text}
        )
    site.agent("n1", *(("--gpu-order", order) if order else ()))
    report = gpus_of_a_job_given(site, 0)
    if order:
        assert report["metrics"]["gpu_temperature"]["mean"] == celsius
    else:
        assert "--gpu-order" in report["unavailable"]["gpu_temperature"]


def test_nodes_of_one_name_in_two_clusters_never_mix(site):
    for machine, free in ((1, 10**9), (2, 2 * 10**9)):
        site.add_samples(
            "n1", MINUTES, gauges={"mem_free": lambda m, free=free: free}, boot=machine
        )
    site.add_samples("n1", range(11), scheduler_id="7", job_cpus="0-3", boot=2)
    site.job("7", 0, 10, "--cluster", "b", user="alice")
    site.job("8", 0, 10, "--cluster", "a")
    site.drain()
    assert site.report("7")["metrics"]["mem_free"]["min_p10"] == 2
    seen = sql(site.url_of("alice", "reader"), "SELECT DISTINCT value FROM job_samples")
    assert seen == [(2 * 10**9,)]
    assert site.report("8")["metrics"] == {}
    assert any("another cluster's node" in text for text in site.report("8")["warnings"])


def test_a_namesake_that_turns_up_later_takes_back_the_figures(site):
    site.add_samples("n1", MINUTES, gauges={"mem_free": lambda minute: 10**9})
    site.job("7", 0, 10, "--cluster", "a")
    site.drain()
    assert "mem_free" in site.report("7")["metrics"]
    site.job("8", 0, 10, "--cluster", "b")
    site.drain()
    assert [site.report(job)["metrics"] for job in "78"] == [{}, {}]


def test_an_agent_learns_its_node_and_cluster_from_the_hooks(site):
    def hook(event, cluster):
        env = {"SLURM_JOB_ID": "7", "SLURM_CLUSTER_NAME": cluster, "SLURMD_NODENAME": "n1"}
        site.call("job", event, "--spool-dir", site.spool(cluster), env=env)

    site.agent("a", named=False)
    site.agent("b", "--node", "n1")
    for event in ("start", "end"):
        for cluster in "ab":
            hook(event, cluster)
        site.await_samples("n1", count=12)
    site.drain()
    for cluster, free in (("a", 2**30), ("b", 2**31)):
        figures = site.jobwarden.json("report", 7, "--cluster", cluster)["metrics"]["mem_free"]
        assert figures["min_p10"] == figures["max_p90"] == free / 1e9
