"""What an agent learns of its node's GPUs reaches the job."""

import os

import pytest
from cluster_site import write_files

XID = "4,1,100,-;NVRM: Xid (PCI:0000:{}:00): {}, pid=1, name=python\n"


@pytest.fixture
def kernel_log(site):
    root = site.folder / "n1"
    card = "Model: \t\t Test GPU\nGPU UUID: \t GPU-0000-test"
    write_files(root, {"proc/driver/nvidia/gpus/0000:3b:00.0/information": card})
    (root / "dev").mkdir()
    os.mkfifo(root / "dev/kmsg")
    log = os.open(root / "dev/kmsg", os.O_RDWR)
    yield lambda line: os.write(log, line.encode())
    os.close(log)


def failed_job(site, job, meanwhile=lambda: None):
    site.call("job", "start", "--job-id", job, "--user", "root", "--nodes", "n1")
    site.await_samples("n1")
    meanwhile()
    site.await_samples("n1")
    site.call("job", "end", "--job-id", job, "--exit-code", 1)
    site.drain()
    return site.report(str(job))


def faults_in(report):
    return [(event["gpu"], event["fault"]["kind"]) for event in report["guard"]["events"]]


def test_an_xid_in_the_kernels_log_is_the_cause_of_that_job_alone(site, gpu, kernel_log):
    gpu.set(gpm2=12, sm_mhz=1980)
    site.agent("n1")
    lines = XID.format("3b", 48) + XID.format("3b", 45) + XID.format("af", 79)
    report = failed_job(site, 7, lambda: kernel_log(lines))
    assert faults_in(report) == [("0", "xid")]
    assert "Xid 48" in report["job"]["cause"]["text"]
    assert [finding["rule"] for finding in report["findings"]] == ["gpu_fault"]
    assert report["metrics"]["gpu_sm_activity"]["mean"] == pytest.approx(12)
    assert report["metrics"]["gpu_sm_clock"]["mean"] == pytest.approx(1980)
    later = failed_job(site, 8)
    assert (faults_in(later), later["job"]["cause"]) == ([], None)


def test_a_lasting_fault_is_told_to_later_jobs_but_is_not_their_cause(site, gpu):
    gpu.set(remap_pending=0)
    site.agent("n1")
    first = failed_job(site, 7, lambda: gpu.set(remap_pending=1))
    later = failed_job(site, 8)
    assert faults_in(first) == faults_in(later) == [("0", "remap_pending")]
    assert (first["job"]["cause"]["kind"], later["job"]["cause"]) == ("gpu_fault", None)
