"""Hooks and logs, whole and with parts missing, become the right jobs."""

import socket

import pytest
from harness import one_line_error, shared_data

SACCT_COLUMNS = (
    "JobID,JobIDRaw,User,Account,State,Start,End,AveCPU,AveDiskRead,AveDiskWrite,AveRSS,AveVMSize,"
    "ElapsedRaw,ExitCode,Layout,MaxRSS,MaxVMSize,MinCPU,ReqCPUS,ReqMem,ReqNodes,Reservation,Submit,"
    "Suspended,SystemCPU,TimelimitRaw,UserCPU,NodeList,Partition,AllocTRES,Priority,JobName"
)
FOR_GOOD = ("--max-job-hours", 10**5)


def slurm_hook(site, event, job, minute, node=None, **variables):
    env = {"JOB_ID": job, "JOB_USER": "root", "CLUSTER_NAME": "hpc", "JOB_RESTART_COUNT": 0}
    env |= {"NODELIST" if node else "JOB_NODELIST": "n[1-2]", "JOB_EXIT_CODE2": "0:0", **variables}
    env = {f"SLURM_{name}": str(value) for name, value in env.items()}
    site.hook(event, None, minute, env={**env, **({"SLURMD_NODENAME": node} if node else {})})


def sacct(site, *rows, nodes="n[1-2]"):
    lines = ["Cluster|JobID|JobIDRaw|User|State|ExitCode|Start|End|NodeList"]
    for job, raw, state, first, last in rows:
        start, end = (site.base + round(60 * minute) for minute in (first, last))
        lines.append(f"hpc|{job}|{raw}|root|{state}|0:0|{start}|{end}|{nodes}")
    return site.call("job", "backfill", "-", input="\n".join(lines) + "\n")


def everywhere(site):
    """The stored jobs, once it is checked that each has its one file and no other has any."""
    site.drain()
    stored = site.jobs()
    published = sorted(file["job"]["id"] for file in site.files())
    assert published == sorted(job for job, *_, state in stored if state != "running")
    return stored


def test_hooks_never_wait_for_the_store(site):
    with socket.socket(socket.AF_UNIX) as hung:
        hung.bind(str(site.folder / ".s.PGSQL.5432"))
        hung.listen()
        hung.setblocking(False)
        config = site.folder / "hung.toml"
        config.write_text(f'store = "postgresql:///none?host={site.folder}"')
        site.job("7", 0, 10, "--config", config)
        with pytest.raises(BlockingIOError):
            hung.accept()
    assert everywhere(site) == [("7", 0, 10, "completed")]


def test_a_hook_that_cannot_write_says_so_and_succeeds(jobwarden):
    done = jobwarden.call("job", "start", "--job-id", 7, "--spool-dir", "/dev/null/spool")
    assert done.returncode == 0
    assert "was not recorded" in done.stderr
    one_line_error(jobwarden.call("job", "end"), "--job-id")
    one_line_error(jobwarden.call("job"), "needs one of its commands")
    one_line_error(jobwarden.call("worker", "--once"), "postgresql://")


def test_array_tasks_and_heterogeneous_parts_have_the_names_that_people_use(site):
    parts = {5: {"ARRAY_JOB_ID": 5, "ARRAY_TASK_ID": 2}, 6: {"ARRAY_JOB_ID": 5, "ARRAY_TASK_ID": 1}}
    parts |= {8: {"HET_JOB_ID": 8, "HET_JOB_OFFSET": 0}, 9: {"HET_JOB_ID": 8, "HET_JOB_OFFSET": 1}}
    for job in parts:
        slurm_hook(site, "start", job, 1, "n1")
        slurm_hook(site, "end", job, 11, "n1")
    assert [job[0] for job in everywhere(site)] == ["5", "6", "8", "9"]
    for job, variables in parts.items():
        slurm_hook(site, "start", job, 0, **variables)
        slurm_hook(site, "end", job, 10, **variables)
    assert everywhere(site) == [(job, 0, 10, "unknown") for job in ("5_1", "5_2", "8+0", "8+1")]


def test_a_requeued_job_is_two_jobs_whatever_the_order_of_arrival(site):
    slurm_hook(site, "end", 7, 20, JOB_RESTART_COUNT=1, JOB_EXIT_CODE2="3:0")
    site.drain()
    slurm_hook(site, "start", 7, 0)
    site.drain()
    slurm_hook(site, "start", 7, 12, JOB_RESTART_COUNT=1)
    site.drain()
    slurm_hook(site, "end", 7, 10, JOB_RESTART_COUNT=1)
    assert everywhere(site) == [("7", 0, 10, "interrupted"), ("7", 12, 20, "failed")]
    assert site.report("7")["job"]["exit_code"] == 3


def test_a_reused_id_and_the_same_id_on_another_cluster(site):
    site.job("7", -5000, -4990)
    site.job("7", 0, 10)
    site.job("7", 1, 11, "--cluster", "other")
    assert [job[1:3] for job in everywhere(site)] == [(-5000, -4990), (0, 10), (1, 11)]


def test_the_schedulers_times_and_state_win(site):
    site.add_samples("n1", range(20), gauges={"mem_free": lambda minute: minute})
    slurm_hook(site, "start", 7, 1)
    slurm_hook(site, "end", 7, 12, JOB_EXIT_CODE2="0:15")
    assert everywhere(site) == [("7", 1, 12, "cancelled")]
    assert "1 new" in sacct(site, ("7", 7, "TIMEOUT", 0, 10)).stderr
    assert everywhere(site) == [("7", 0, 10, "timeout")]
    assert site.figures("job_accounting", "7")["mem_free"][1] == 5
    assert "0 new" in sacct(site, ("7", 7, "TIMEOUT", 0, 10)).stderr


def test_slurms_hooks_alone_never_claim_success_or_a_null_account(site):
    slurm_hook(site, "start", 7, 0, JOB_ACCOUNT="(null)")
    slurm_hook(site, "end", 7, 10, JOB_ACCOUNT="(null)")
    assert everywhere(site) == [("7", 0, 10, "unknown")]
    report = site.report("7")
    assert (report["job"]["exit_code"], report["job"]["project"]) == (None, None)
    assert any("job backfill" in warning for warning in report["warnings"])
    sacct(site, ("7", 7, "CANCELLED by 0", 0, 10))
    assert everywhere(site) == [("7", 0, 10, "cancelled")]
    assert site.report("7")["job"]["exit_code"] is None


def test_an_impossible_row_holds_up_no_other(site):
    assert "skipped" in sacct(site, ("6", 6, "FAILED", 5, 4), ("7", 7, "FAILED", 0, 10)).stderr
    assert everywhere(site) == [("7", 0, 10, "failed")]


def test_a_resized_job_keeps_the_nodes_of_each_part(site):
    slurm_hook(site, "start", 7, 0)
    sacct(site, ("7", 7, "RESIZING", 0, 4))
    site.drain()
    sacct(site, ("7", 7, "COMPLETED", 0, 10), nodes="n1")
    slurm_hook(site, "end", 7, 10)
    assert everywhere(site) == [("7", 0, 4, "unknown"), ("7", 4, 10, "completed")]
    assert [file["job"]["nodes"] for file in site.files()] == [["n1", "n2"], ["n1"]]


def test_a_job_whose_end_hook_never_ran(site):
    slurm_hook(site, "start", 7, 0)
    slurm_hook(site, "start", 8, 20)
    slurm_hook(site, "end", 8, 30)
    assert everywhere(site)[0][::3] == ("7", "running")
    assert "guessed" in site.drain("--max-job-hours", 0.5).stderr
    assert everywhere(site)[0] == ("7", 0, 20, "interrupted")
    assert any("its end is a guess" in text for text in site.report("7")["warnings"])
    sacct(site, ("7", 7, "NODE_FAIL", 0, 5))
    assert everywhere(site)[0] == ("7", 0, 5, "interrupted")
    assert not any("guess" in text for text in site.report("7")["warnings"])


def test_a_long_job_runs_for_as_long_as_its_cgroup_is_seen(site):
    for job, node, last in (("7", "n1", 60), ("8", "n2", 45)):
        slurm_hook(site, "start", job, 0, JOB_NODELIST=node)
        site.add_samples(node, range(61), gauges={"mem_free": lambda minute: 1})
        site.add_samples(node, range(last + 1), scheduler_id=job, job_cpus="0")
    site.drain("--max-job-hours", 0.5)
    running, lost = site.jobs()
    assert (running[3], lost) == ("running", ("8", 0, 45, "interrupted"))


def test_public_sacct_output(site):
    path = shared_data("schedulers/sacct/sacct.txt")
    one_line_error(site.jobwarden.call("job", "backfill", path), "sacct.txt:1", "--sacct-format")
    site.call("job", "backfill", path, "--sacct-format", SACCT_COLUMNS)
    site.drain(*FOR_GOOD)
    rows = [line.split("|") for line in path.read_text().splitlines()]
    started = {row[0] for row in rows if "." not in row[0] and row[5][:1].isdigit()}
    assert {job[0] for job in site.jobs()} == started
    job = site.report("1879824")["job"]
    assert (job["user"], job["nodes"], job["state"]) == ("uc-10000", ["gpu-2"], "running")
    assert job["start"] == "2025-09-12T14:06:12Z"


def test_a_public_pbs_log_with_a_requeue(site):
    path = shared_data("schedulers/pbs/accounting.log")
    site.call("job", "backfill", path)
    site.drain(*FOR_GOOD)
    ends = [line for line in path.read_text().splitlines() if line.split(";")[1] in "RE"]
    expected = {(line.split(";")[2], int(line.partition(" end=")[2].split()[0])) for line in ends}
    assert set(site.sql("SELECT job_id, end_ns / 1000000000 FROM job")) == expected
    assert [job[3] for job in site.jobs()].count("interrupted") == 1


def test_a_job_name_may_hold_the_separator_and_a_bad_line_adds_nothing(site):
    log = f"JobID|Start|End|NodeList|JobName\n1|{site.base}|{site.base + 60}|n1|a|b\n"
    refused = site.jobwarden.call("job", "backfill", "-", input=log + "2|soon|Unknown|n1|c\n")
    one_line_error(refused, ":3", "soon")
    assert site.value("SELECT count(*) FROM job_notice") == 0
    site.call("job", "backfill", "-", input=log)
    site.drain()
    assert site.report("1")["job"]["name"] == "a|b"
