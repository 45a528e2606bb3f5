"""What the GPUs really did, and their faults."""

import pytest
from harness import FAKES, wait_for
from steering import QUICK_SAMPLES

MIB = 2**20
GPM = {
    "gpm2": 12,
    "gpm5": 3,
    "gpm10": 40,
    "gpm11": 0,
    "gpm20": 100,
    "gpm21": 2000,
    "gpm60": 7,
    "gpm61": 9,
}
DETAILS = {"sm_mhz": 1980, "memory_mhz": 2619, "limit_mw": 700_000, "clock_reasons": 4}
MEMORY = {"memory_used": 10**9, "memory_total": 80 * 10**9}
EXPECTED = {
    "gpu_sm_activity": 12,
    "gpu_tensor_activity": 3,
    "gpu_memory_activity": 40,
    "gpu_fp64_activity": 0,
    "gpu_pcie_xmit": 100 * MIB / 1e9,
    "gpu_pcie_rcv": 2000 * MIB / 1e9,
    "gpu_nvlink_rcv": 7 * MIB / 1e9,
    "gpu_nvlink_xmit": 9 * MIB / 1e9,
    "gpu_sm_clock": 1980,
    "gpu_memory_clock": 2619,
    "gpu_power_limit": 700,
    "gpu_memory_total": 80,
    "gpu_power_throttle": 100,
    "gpu_thermal_throttle": 0,
}


def measure(jobwarden, **how):
    run = jobwarden.start(*QUICK_SAMPLES, command=["sleep", "1"], **how)
    assert run.wait() == 0
    return run.report


def faults_of(run):
    return [
        (event["gpu"], event["fault"])
        for event in run.report["guard"]["events"]
        if event["kind"] == "gpu_fault"
    ]


def test_each_figure_is_read_in_its_unit(jobwarden, gpu):
    gpu.set(**GPM, **DETAILS, **MEMORY)
    metrics = measure(jobwarden)["metrics"]
    assert {name: metrics[name]["mean"] for name in EXPECTED} == pytest.approx(EXPECTED)


def test_what_a_card_lacks_is_missing_and_not_zero(jobwarden, gpu):
    gpu.set(gpm2=50)
    report = measure(jobwarden)
    assert "gpu_sm_activity" in report["metrics"]
    assert report["unavailable"]["gpu_nvlink_rcv"] == "the GPU does not report it"
    report = measure(jobwarden, env={"LD_LIBRARY_PATH": str(FAKES / "nvml_minimal")})
    assert not set(EXPECTED) & set(report["metrics"])
    assert "GPM" in report["unavailable"]["gpu_sm_activity"]


@pytest.mark.parametrize(
    ("change", "kind", "blame", "advice"),
    [
        ({"xids": [31, 43]}, "xid", "program", "compute-sanitizer"),
        ({"xids": [79, 154]}, "xid", "card", "rebooted"),
        ({"xids": [777]}, "xid", "unknown", "catalogue"),
        ({"ecc_errors": 4}, "ecc_error", "card", "reset"),
        ({"remap_pending": 1}, "remap_pending", "card", "reset"),
        ({"remap_failed": 1}, "remap_failed", "card", "replaced"),
        ({"recovery": 1}, "reset_required", "card", "reset"),
    ],
)
def test_a_fault_is_an_event_a_finding_and_the_cause(
    jobwarden, gpu, trainer, change, kind, blame, advice
):
    gpu.set(ecc_errors=3, remap_pending=0, recovery=0)
    # The job dies long before the next look.
    run = jobwarden.start("--poll-interval-seconds", "20", "--sample-interval-seconds", "20")
    trainer.await_start()
    gpu.set(**change)
    trainer.finish(1)
    assert run.wait() == 1
    [(card, fault)] = faults_of(run)
    assert (card, fault["kind"], fault["blame"]) == ("0", kind, blame)
    assert run.report["job"]["cause"]["kind"] == "gpu_fault"
    [finding] = run.report["findings"]
    assert (finding["rule"], finding["severity"]) == ("gpu_fault", "critical")
    assert advice in finding["action"]
    assert jobwarden.json("report", "last") == run.report


def test_harmless_xids_and_other_cards_faults_are_not_the_jobs(jobwarden, gpu, trainer):
    gpu.add(remap_pending=1)
    run = jobwarden.start()
    gpu.set(pids=[trainer.await_start()["pid"]])
    run.await_message("guarding GPU 0:")
    gpu.set(xids=[63, 92, 45])
    gpu.set(index=1, xids=[79])
    trainer.finish(1)
    assert run.wait() == 1
    assert (faults_of(run), run.report["job"]["cause"]) == ([], None)


def test_a_job_that_outlives_its_faults_has_one_event_for_a_storm(jobwarden, gpu, trainer):
    run = jobwarden.start("--no-guard", *QUICK_SAMPLES)
    trainer.await_start()
    gpu.await_reads(2)
    for count in (50, 100):
        gpu.set(xids=[13] * count)
        gpu.await_reads()
    wait_for(lambda: jobwarden.json("jobs", "--finding", "gpu_fault"))
    trainer.finish()
    assert run.wait() == 0
    assert (len(faults_of(run)), run.report["job"]["cause"]) == (1, None)
    assert not run.report["guard"]["active"]


@pytest.mark.parametrize(("xid", "retries"), [(13, 1), (94, 1), (48, 0), (119, 0)])
def test_retries_do_not_go_back_to_a_card_that_needs_a_reset(jobwarden, gpu, trainer, xid, retries):
    run = jobwarden.start("--retries", "1", "--poll-interval-seconds", "20")
    trainer.await_start()
    gpu.set(xids=[xid])
    trainer.finish(1)
    assert run.wait() == 1
    assert run.report["job"]["retries"] == retries
    assert ("not retried on a card that is out of order" in run.stderr) == (retries == 0)
    # The retry failed without a fault.
    assert (run.report["job"]["cause"] is None) == (retries == 1)


def test_a_contained_error_and_a_drained_link_need_no_reset(jobwarden, gpu, trainer):
    gpu.set(ecc_errors=0, recovery=0)
    run = jobwarden.start("--retries", "1", "--poll-interval-seconds", "20")
    trainer.await_start()
    gpu.set(xids=[94], ecc_errors=1, recovery=3)
    trainer.finish(1)
    assert run.wait() == 1
    assert (run.report["job"]["retries"], len(faults_of(run))) == (1, 1)


@pytest.mark.parametrize("code", [0, 1])
def test_a_job_that_was_seen_on_no_card_is_spared_its_neighbours_faults(
    jobwarden, gpu, trainer, code
):
    gpu.add(remap_pending=1)
    run = jobwarden.start("--retries", "1")
    trainer.await_start()
    gpu.set(xids=[31])
    gpu.await_reads()
    trainer.finish(code)
    assert run.wait() == code
    # Only a failure ties the Xid to the job.
    assert run.report["job"]["retries"] == len(faults_of(run)) == code


def test_a_fault_from_before_the_job_is_told_but_is_no_cause(jobwarden, gpu):
    gpu.set(remap_pending=1)
    run = jobwarden.start(command=["false"])
    assert run.wait() == 1
    assert "rows waiting to be remapped before the job began" in run.stderr
    assert (len(faults_of(run)), run.report["job"]["cause"]) == (1, None)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({}, None),
        ({"ecc_errors": 2}, "2 uncorrected ECC errors"),
        ({"remap_pending": 1}, "waiting to be remapped"),
        ({"recovery": 2}, "wants a reboot"),
        ({"status": 15}, "cannot be read"),
    ],
)
def test_doctor_is_a_health_check(jobwarden, gpu, state, words):
    gpu.add(**{"ecc_errors": 0, "remap_pending": 0, "recovery": 0, **state})
    done = jobwarden.call("doctor", "--health")
    assert done.returncode == (1 if words else 0)
    assert jobwarden.call("doctor").returncode == (1 if words and "status" not in state else 0)
    assert "Are the GPUs sound?" in done.stdout
    assert done.stderr.startswith("jobwarden: GPU 1 is not sound") == bool(words)
    assert (words or "") in done.stderr


@pytest.mark.parametrize(("vendor", "code"), [("0x10de", 1), ("0x1a03", 0)])
def test_a_card_without_its_driver_is_not_healthy(jobwarden, gpu, tmp_path, vendor, code):
    device = tmp_path / "root/sys/bus/pci/devices/0000:3b:00.0"
    device.mkdir(parents=True)
    (device / "vendor").write_text(f"{vendor}\n")
    (device / "class").write_text("0x030200\n")
    gpu.driver(init=9)
    assert jobwarden.call("doctor", "--health", "--sysroot", "root").returncode == code
    assert jobwarden.call("doctor", "--sysroot", "root").returncode == 0


def test_doctor_shows_the_kernels_xids(jobwarden, tmp_path):
    (tmp_path / "root/dev").mkdir(parents=True)
    (tmp_path / "root/dev/kmsg").write_text(
        "4,1,100,-;NVRM: Xid (PCI:0000:3B:00): 79, pid=1, GPU has fallen off the bus.\n"
        "4,2,200,-;NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, pid=7194, Contained\n"
        "12,3,300,-;NVRM: Xid (PCI:0000:3b:00): 48, written by a program\n"
    )
    checks = jobwarden.json("doctor", "--health", "--sysroot", "root")
    assert checks[-1]["detail"] == "0000:3b:00 had Xid 79 (it fell off the bus)"
