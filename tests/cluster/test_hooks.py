"""The hooks and the backfill as they are installed, with stand-ins for PBS and Slurm's commands."""

import runpy
import subprocess
import sys
import time
import types

import pytest
from harness import PROGRAM

HOSTS = "b1.site:15002/0*16+b1.site:15002/1*16+b2:15002/0"
VNODES = "(b1:ncpus=16:ngpus=2)+(b1:ncpus=16:ngpus=1)+(b2:ncpus=1)"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("install") / 'a "$b" `c`:100%'
    install = ["cmake", "--install", PROGRAM.parent, "--prefix", prefix]
    subprocess.run(install, check=True, capture_output=True)
    return prefix / "share/jobwarden"


class FakePbs(types.SimpleNamespace):
    """The names of PBS's hook interface that the hook uses, with what a node has of a job."""

    EXECJOB_BEGIN, EXECJOB_END, LOG_WARNING = 0x40, 0x200, 4

    def __init__(self, event, node, exec_host2=HOSTS, status=None, asked=None):
        job = types.SimpleNamespace(
            id="12[3].srv",
            euser="root",
            Job_Name="--help",
            Account_Name=None,
            project="_pbs_project_default",
            Exit_status=status,
            exec_host2=exec_host2,
            exec_vnode=VNODES,
            queue=types.SimpleNamespace(name="gpu"),
            Resource_List=asked or {"mem": None, "walltime": None},
            in_ms_mom=lambda: node == "b1",
        )
        happened = types.SimpleNamespace(type=event, job=job, accept=sys.exit)
        super().__init__(event=lambda: happened, get_local_nodename=lambda: node, logged=[])

    def logmsg(self, level, text):
        self.logged.append(text)

    def run_hook(self, installed, monkeypatch):
        monkeypatch.setitem(sys.modules, "pbs", self)
        with pytest.raises(SystemExit):
            runpy.run_path(installed / "pbs/jobwarden_hook.py")
        return self.logged


def test_the_pbs_hook(site, installed, monkeypatch):
    monkeypatch.setenv("PATH", "/bin:/usr/bin")
    monkeypatch.setenv("JOBWARDEN_SPOOL_DIR", site.jobwarden.env["JOBWARDEN_SPOOL_DIR"])
    began, asked = time.time(), {"mem": "200gb", "walltime": 7200}
    for event, status in ((FakePbs.EXECJOB_BEGIN, None), (FakePbs.EXECJOB_END, 3)):
        for node in ("b2", "b1"):
            pbs = FakePbs(event, node, status=status, asked=asked)
            assert pbs.run_hook(installed, monkeypatch) == []
    site.drain()
    job = site.files()[0]["job"]
    assert (job["id"], job["nodes"], job["name"]) == ("12[3].srv", ["b1", "b2"], "--help")
    assert (job["state"], job["exit_code"], job["project"]) == ("failed", 3, None)
    assert 0 < job["duration_s"] < time.time() - began
    requested = site.files()[0]["requested"]
    assert (round(requested["memory_gb"], 1), requested["time_s"]) == (214.7, 7200)
    assert site.sql("SELECT scheduler, partition_name FROM job") == [("pbs", "gpu")]
    granted = site.sql("SELECT node, cpu_count FROM job_allocation ORDER BY 1")
    assert (granted, site.value("SELECT gpu_count FROM job")) == ([("b1", 32), ("b2", 1)], 3)


def test_the_pbs_hook_accepts_the_job_whatever_goes_wrong(installed, monkeypatch):
    monkeypatch.setenv("JOBWARDEN_SPOOL_DIR", "/dev/null/spool")
    for hosts, complaint in (("b1:15002/0*x", "'x'"), (HOSTS, "was not recorded")):
        (logged,) = FakePbs(FakePbs.EXECJOB_BEGIN, "b1", hosts).run_hook(installed, monkeypatch)
        assert complaint in logged


@pytest.mark.parametrize("hook", ["prolog", "epilog"])
@pytest.mark.parametrize(
    ("job", "complaint"), [("7", "job '7' was not recorded"), ("", "failed with 1")]
)
def test_a_slurm_hook_that_fails_says_so_in_the_log_and_drains_no_node(
    jobwarden, installed, tmp_path, hook, job, complaint
):
    jobwarden.install("logger", f'echo "$@" > {tmp_path}/log')
    env = {"PATH": tmp_path / "bin", "SLURM_JOB_ID": job, "JOBWARDEN_SPOOL_DIR": "/dev/null/spool"}
    assert subprocess.run([installed / "slurm" / hook], env=env).returncode == 0
    assert complaint in (tmp_path / "log").read_text()


def test_a_unit_names_the_program_in_systemds_quoting(installed):
    unit = (installed / "systemd/jobwarden-agent.service").read_text()
    assert '/a \\"$b\\" `c`:100%%/bin/jobwarden" agent' in unit


def test_the_backfill_waits_for_the_records_that_the_controller_has_queued(site, installed):
    """Job 7 ended 50 minutes ago, unseen by any hook, while slurmdbd was away."""
    mark, late = site.folder / "read-until", site.folder / "late"
    mark.write_text(f"{site.base + 300}\n")
    site.jobwarden.install(
        "sacct",
        f"""echo 'Cluster|JobID|JobIDRaw|User|State|Start|End|NodeList'
        for word; do case $word in --starttime=now-*) back=${{word#*now-}};; esac; done
        if [ -e {late} ] && [ $(($(date +%s) - back)) -le {site.base + 600} ]
        then cat {late}; fi""",
    )

    def backfill(queued):
        site.jobwarden.install(
            "sdiag", f"echo 'Agent queue size: 0\nDBD Agent queue size: {queued}'"
        )
        env = {**site.jobwarden.env, "STATE_DIRECTORY": str(site.folder)}
        subprocess.run([installed / "slurm/backfill"], env=env, check=True)
        site.drain()
        return site.jobs()

    assert backfill(queued=2) == backfill(queued="") == []
    late.write_text(f"hpc|7|7|root|TIMEOUT|{site.base}|{site.base + 600}|n1\n")
    assert backfill(queued=0) == [("7", 0, 10, "timeout")]
    assert int(mark.read_text()) >= site.base + 3600
