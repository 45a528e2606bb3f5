"""What a job asked for, against what it used."""

import re
import sys

import pytest
from harness import one_line_error
from made_up_centre import GIB, add_cgroup, backfill, sacct_row
from made_up_jobs import write_samples

GREEDY = {"Timelimit": "2-00:00:00", "AllocTRES": "cpu=4,mem=200G,node=1"}


def rules_of(report):
    return {finding["rule"] for finding in report["findings"] if "overrequested" in finding["rule"]}


def test_a_greedy_job_is_told_what_to_ask_for(site):
    add_cgroup(site, 1, "n1", range(31), lambda minute: 6 if minute == 17 else 1, cores=2)
    backfill(site, sacct_row(site, 1, 0, 30, **GREEDY))
    site.drain("--bucket-seconds", 600)
    report = site.report(1)
    assert report["requested"] == {
        "cpus": 4,
        "gpus": None,
        "memory_gb": pytest.approx(214.7, abs=0.05),
        "time_s": 172_800,
    }
    # Neither a bucket nor a plot's cell hides the one minute.
    assert report["peak_use"] == {"cpus": 2, "gpus": None, "memory_gb": 6 * GIB / 1e9}
    assert report["metrics"]["job_memory"]["max"] == 6 * GIB / 1e9
    assert (report["job"]["partition"], report["job"]["queue_wait_s"]) == ("batch", 120)
    assert rules_of(report) == {"memory_overrequested", "time_overrequested"}
    lines = site.call("report", 1).stdout.splitlines()
    assert lines[-2:] == report["directives"] == ["#SBATCH --mem=8G", "#SBATCH --time=00:45:00"]
    assert ["Memory", "215", "GB", "6.44", "GB", "3", "%"] in [line.split() for line in lines]
    assert "#SBATCH --mem=8G" in site.call("report", 1, "--html", "-").stdout


def test_a_line_exceeds_the_request_only_if_that_was_tight(site):
    for job, size, limit in ((1, "23G", "00:35:00"), (2, "21G", "00:31:00")):
        add_cgroup(site, job, f"n{job}", range(31), lambda _: 20)
        asked = {"AllocTRES": f"cpu=4,mem={size},node=1", "Timelimit": limit}
        backfill(site, sacct_row(site, job, 0, 30, NodeList=f"n{job}", **asked))
    site.drain()
    assert site.report(1)["directives"] == ["#SBATCH --mem=23G", "#SBATCH --time=00:35:00"]
    assert site.report(2)["directives"] == ["#SBATCH --mem=25G", "#SBATCH --time=00:45:00"]


def test_a_digest_gives_each_job_its_own_line(site):
    for job, peak in ((1, 1), (2, 40)):
        add_cgroup(site, job, f"n{job}", range(31), lambda _, peak=peak: peak)
        backfill(site, sacct_row(site, job, 0, 30, NodeList=f"n{job}", **GREEDY))
    site.drain()
    mail = site.call("notify", "--finding", "memory_overrequested", "--dry-run").stdout
    lines = re.findall(r"^Job (\d).*?--mem=(\d+)G", mail, re.MULTILINE | re.DOTALL)
    assert (sorted(lines), mail.count("--mem")) == ([("1", "2"), ("2", "50")], 2)


def test_near_misses_and_jobs_that_were_cut_short(site):
    memory = lambda size: {"AllocTRES": f"cpu=4,mem={size},node=1"}  # noqa: E731
    cases = {
        1: ({**memory("41G"), "Timelimit": "02:31:00"}, {"memory", "time"}),
        2: ({**memory("39G"), "Timelimit": "02:29:00"}, set()),
        3: ({**GREEDY, "State": "TIMEOUT"}, None),
        4: ({**GREEDY, "State": "CANCELLED by 0"}, None),
        5: ({**GREEDY, "State": "OUT_OF_MEMORY", "ExitCode": "0:125"}, None),
        6: ({**GREEDY, "State": "FAILED", "ExitCode": "1:0"}, None),
    }
    for job, (columns, _) in cases.items():
        add_cgroup(site, job, f"n{job}", range(31), lambda _: 10)
        backfill(site, sacct_row(site, job, 0, 30, NodeList=f"n{job}", **columns))
    site.drain()
    for job, (_, wanted) in cases.items():
        report = site.report(job)
        assert rules_of(report) == {f"{what}_overrequested" for what in wanted or ()}, job
        assert len(report["directives"]) == (0 if wanted is None else 2), job


def test_memory_is_advised_by_the_fullest_node_and_only_if_all_were_seen(site):
    two = {"AllocTRES": "cpu=8,mem=400G,node=2"}
    add_cgroup(site, 1, "n1", range(31), lambda _: 2)
    add_cgroup(site, 1, "n2", range(31), lambda _: 16)
    add_cgroup(site, 2, "n3", range(31), lambda _: 2)
    add_cgroup(site, 2, "n4", range(15), lambda _: 2)
    backfill(
        site,
        sacct_row(site, 1, 0, 30, NodeList="n[1-2]", **two),
        sacct_row(site, 2, 0, 30, NodeList="n[3-4]", **two),
    )
    site.drain()
    assert site.report(1)["directives"][0] == "#SBATCH --mem=20G"
    assert site.report(1)["peak_use"]["memory_gb"] == 18 * GIB / 1e9
    assert site.report(2)["directives"] == ["#SBATCH --time=00:45:00"]


@pytest.mark.parametrize(
    ("columns", "cells", "cpus", "gibibytes", "seconds"),
    [
        ("ReqCPUS|ReqMem|TimelimitRaw|AllocCPUS", "6|2Gc|90|8", 6, 16, 5400),
        ("ReqMem|Timelimit", "4000Mn|30:00", None, 8000 / 1024, 1800),
        ("ReqMem|Timelimit|AllocTRES", "0n|UNLIMITED|cpu=8,mem=1.50T", 8, 1536, None),
        ("ReqTRES|AllocTRES", "cpu=2,mem=10G,node=2|cpu=128,mem=500G,node=2", 2, 10, None),
        ("Timelimit", "Partition_Limit", None, None, None),
    ],
)
def test_the_notations_of_sacct(site, columns, cells, cpus, gibibytes, seconds):
    log = f"JobID|Start|End|NodeList|{columns}\n7|{site.base}|{site.base + 60}|n[1-2]|{cells}\n"
    site.call("job", "backfill", "-", input=log)
    site.drain()
    memory = gibibytes and pytest.approx(gibibytes * GIB / 1e9)
    wanted = {"cpus": cpus, "gpus": None, "memory_gb": memory, "time_s": seconds}
    assert site.report(7)["requested"] == wanted


def test_a_pbs_log_gives_pbs_lines(site):
    add_cgroup(site, "9.pbs", "n1", range(31), lambda _: 3)
    record = (
        f"01/05/2026 10:00:00;E;9.pbs;user=root queue=gpu ctime={site.base - 300} start={site.base}"
        " exec_host=n1/0*4 exec_vnode=(n1:ncpus=4) Resource_List.mem=100gb Resource_List.ncpus=4"
        f" Resource_List.ngpus=1 Resource_List.walltime=120:00:00 end={site.base + 1800}"
        " Exit_status=0 run_count=1\n"
    )
    site.call("job", "backfill", "-", input=record)
    site.drain()
    report = site.report("9.pbs")
    assert (report["job"]["partition"], report["job"]["queue_wait_s"]) == ("gpu", 300)
    assert report["requested"]["time_s"] == 120 * 3600
    assert report["directives"] == [
        "#PBS -l select=1:ncpus=4:ngpus=1:mem=4gb",
        "#PBS -l walltime=00:45:00",
    ]


def test_a_hook_gives_what_it_knows(site):
    slurm = {"SLURM_JOB_ID": "3", "SLURM_JOB_NODELIST": "n[1-2]", "SLURM_JOB_PARTITION": "long"}
    slurm |= {"SLURM_JOB_CPUS_PER_NODE": "4(x2)", "SLURM_JOB_START_TIME": str(site.base)}
    limit, end = ({"SLURM_JOB_END_TIME": str(site.base + after)} for after in (7200, 600))
    site.hook("start", None, 0, "--job-memory-gb", 32, "--job-gpus", 2, env=slurm | limit)
    site.hook("end", None, 10, env=slurm | end)
    site.drain()
    report = site.report(3)
    assert report["requested"] == {"cpus": 8, "gpus": 2, "memory_gb": 32, "time_s": 7200}
    assert report["job"]["partition"] == "long"


def test_a_run_takes_the_request_from_slurm(jobwarden):
    jobwarden.install(
        "scontrol",
        "now=$(date +%s); echo JobId=5 TimeLimit=2-00:00:00 SubmitTime=$((now - 3660))"
        " StartTime=$((now - 3600)) Partition=gpu TRES=cpu=2,mem=200G,node=1,gres/gpu=1",
    )
    holder = [sys.executable, "-c", "import time; x = b'x' * 200_000_000; time.sleep(1)"]
    options = ("--sample-interval-seconds", 0.05)
    run = jobwarden.start(*options, command=holder, env={"SLURM_JOB_ID": "5"})
    assert run.wait() == 0
    assert run.report["requested"]["gpus"] == 1
    assert run.report["job"]["queue_wait_s"] == 60
    # The job had been going for an hour when the run began.
    assert run.report["directives"] == ["#SBATCH --mem=1G", "#SBATCH --time=01:35:00"]
    assert jobwarden.json("report", 5)["requested"] == run.report["requested"]


def test_a_sites_rule_has_statistics_and_arithmetic(jobwarden):
    config = jobwarden.folder / "site.toml"
    rule = """[rule.spike]
when = "gpu_temperature.max - gpu_temperature.median_avg > by_c"
by_c = 20
message = "{gpu_temperature.max}: {gpu_temperature.max - gpu_temperature.min_p10}, {t / 60} min."
action = "Keep ${HOME} and {a, b} and {} as they are."
"""
    config.write_text(rule)
    heat = {("n1", "gpu_temperature", 0): lambda share: 95 if share == 0.5 else 60}
    samples = write_samples(jobwarden.folder / "heat.csv", heat)
    (finding,) = jobwarden.json("aggregate", samples, "--config", config)["findings"]
    assert finding["message"] == "95: 35, 60 min."
    assert finding["action"] == "Keep ${HOME} and {a, b} and {} as they are."
    config.write_text(rule.replace("min_p10", "lowest"))
    one_line_error(jobwarden.call("aggregate", samples, "--config", config), "temperature.lowest")
