"""`notify`, and the mails that Slurm hands to `job mail`."""

import fcntl
import os
import subprocess
import time

import pytest
from harness import PROGRAM, TESTS, one_line_error, wait_for
from made_up_jobs import write_samples
from sendmail import Sendmail

HEADERS = {"To", "Subject", "Auto-Submitted", "MIME-Version", "Content-Type"}
HEADERS |= {"Content-Transfer-Encoding"}
HOSTILE = "Ünï {user} =?UTF-8?Q?x?=\r\nBcc: eve\n.\n" + "é" * 600


@pytest.fixture
def sendmail(jobwarden):
    return Sendmail(jobwarden)


def import_job(jobwarden, job, user, hours=12, days_ago=1, utilization=0):
    """On two GPUs."""
    start = int(time.time() - 86400 * days_ago) - 3600 * hours
    series = {("n1", "gpu_utilization", gpu): utilization for gpu in "01"}
    write_samples(jobwarden.folder / "job.csv", series, start=start, seconds=3600 * hours)
    jobwarden.json("import", "job.csv", "--job-id", job, "--user", user)


def notify(jobwarden, *options):
    return jobwarden.call("notify", "--finding", "idle_gpu", "--min-gpu-hours", 20, *options)


def jobs_in(mail):
    return [line.split()[1] for line in mail.get_content().splitlines() if line.startswith("Job ")]


def test_each_user_gets_one_digest_and_no_job_twice(jobwarden, any_store, sendmail):
    import_job(jobwarden, 1, "ada", hours=4)
    import_job(jobwarden, 2, "ada", hours=8)
    import_job(jobwarden, 3, "ada", utilization=90)
    import_job(jobwarden, 4, "ada", days_ago=8)
    import_job(jobwarden, 5, "bob", hours=6)
    options = ("--since-days", 7, "--mail-domain", "example.org", "--mail-from", "hpc@example.org")
    printed = notify(jobwarden, *options, "--dry-run").stdout
    assert sendmail.mails() == []

    sendmail.broken.touch()
    failed = notify(jobwarden, *options)
    assert failed.returncode == 1
    assert "no room in the queue" in failed.stderr
    sendmail.broken.unlink()
    argv = [PROGRAM, "notify", "--finding", "idle_gpu", "--min-gpu-hours", 20, *options]
    assert [run.wait() for run in [jobwarden.launch(argv) for _ in range(3)]] == [0] * 3
    (mail,) = sendmail.mails()
    assert mail.arguments == ["-i", "-f", "hpc@example.org", "ada@example.org"]
    assert jobs_in(mail) == ["2", "1"]
    assert "16.0 GPU-hours" in " ".join(mail.get_content().split())
    assert printed.strip() == next(sendmail.folder.glob("*.eml")).read_text().strip()

    import_job(jobwarden, 6, "bob", hours=6)
    assert notify(jobwarden).returncode == 0
    assert [(mail["To"], sorted(jobs_in(mail))) for mail in sendmail.mails()[1:]] == [
        ("bob", ["5", "6"])
    ]


def test_a_running_job_is_mailed_on_request_and_not_again_when_it_has_ended(site, sendmail):
    idle = {"gpu_utilization 0": lambda minute: 0}
    site.add_samples("n1", range(-1, 61), gauges=idle)
    site.hook("start", 7, 0, "--user", "daemon", "--nodes", "n1", "--job-name", HOSTILE)
    site.drain()
    call = ("notify", "--finding", "idle_gpu", "--store", site.url_of("a_worker", "worker"))
    assert "0 mails" in site.call(*call).stderr
    site.call(*call, "--state", "running")
    (mail,) = sendmail.mails()
    assert set(mail.keys()) == HEADERS
    assert "Ünï {user}" in mail.get_content()

    record = f"JobID|User|Start|End|NodeList\n7|daemon|{site.base - 1}|{site.base + 3000}|n1\n"
    site.call("job", "backfill", "-", input=record)
    site.drain()
    assert len(site.jobwarden.json("jobs", "--finding", "idle_gpu", "--state", "unknown")) == 1
    assert "0 mails" in site.call(*call).stderr


def test_a_template_as_an_editor_saves_it(jobwarden, sendmail, tmp_path):
    import_job(jobwarden, 1, "ada")
    template = tmp_path / "digest.txt"
    template.write_text("Subject: x\n\nDear {name}\n")
    one_line_error(notify(jobwarden, "--template", template), "digest.txt:3", "{user}")
    text = "Subject: Grüße, {user}: {gpu_hours} h\r\n\r\n{{{count}}}\r\n{jobs}\r\n"
    template.write_bytes(text.encode("utf-8-sig"))
    assert notify(jobwarden, "--template", template).returncode == 0
    (mail,) = sendmail.mails()
    assert mail["Subject"] == "Grüße, ada: 24.0 h"
    assert mail.get_content().startswith("{1}\nJob 1 ")


def test_a_name_that_is_no_address_stops_only_its_own_mail(jobwarden, sendmail):
    for job, user in enumerate(["-oQx", "a,b", "a\nBcc: b", "|x", "/x", "zoe"]):
        import_job(jobwarden, job, user)
    done = notify(jobwarden)
    assert done.returncode == 1
    assert done.stderr.count("not a mail address") == 5
    assert [mail.arguments for mail in sendmail.mails()] == [["-i", "zoe"]]


def slurm_mail(jobwarden, job, subject, kind="Ended", to="ada@example.org", **more):
    env = {"ID": job, "USER": "daemon", "MAIL_TYPE": kind, "NODELIST": "n1"}
    env = {f"SLURM_JOB_{name}": str(value) for name, value in env.items()}
    done = jobwarden.call("job", "mail", "--", subject, to, env=env | more)
    assert done.returncode == 0, done.stderr
    return done


def start_worker(site, *options):
    """Returns once it has said, by its lock, that it sends mails."""
    folder = site.folder / "spool/jobs"
    folder.mkdir(parents=True, exist_ok=True)
    worker = site.worker(*options)

    def is_locked():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)

    wait_for(is_locked, "the worker")
    return worker


def test_an_end_mail_outlasts_a_worker_and_gets_the_published_report(site, sendmail):
    gauges = {"mem_free": lambda minute: 10**9 * minute, "mem_dirty": lambda minute: minute}
    site.add_samples("n1", range(1, 61), gauges=gauges)
    site.job(7, 1, 20, user="daemon")  # An earlier attempt.
    site.hook("start", 7, 40, "--user", "daemon", "--nodes", "n1", "--job-name", "second")
    worker = start_worker(site)
    wait_for(lambda: len(site.jobs()) == 2)
    slurm_mail(site.jobwarden, 7, "ended")
    slurm_mail(site.jobwarden, 7, "began", kind="Began")
    slurm_mail(site.jobwarden, 7, "Slurm Array Summary Job_id=7_*")
    worker.process.kill()
    worker.wait()
    assert [mail.get_content() for mail in sendmail.mails()] == ["", ""]

    site.hook("end", 7, 60, "--exit-code", 0)
    site.worker("--publish-metrics", "mem_free")
    (mail,) = wait_for(lambda: sendmail.mails()[2:], "the mail")
    assert (mail["To"], mail["Subject"]) == ("ada@example.org", "ended")
    assert "second" in mail.get_content()
    assert ("mem_free" in mail.get_content(), "mem_dirty" in mail.get_content()) == (True, False)
    wait_for(lambda: not list(site.folder.glob("spool/jobs/*.mail")))


@pytest.mark.parametrize("trouble", ["another user's job", "no store"])
def test_the_plain_mail_goes_if_no_report_comes(site, sendmail, postgres, trouble):
    site.job(7, 50, 60, user="nobody")
    site.drain()
    away = ("--store", postgres.url("absent")) if trouble == "no store" else ()
    start_worker(site, "--mail-wait-seconds", 0.6, *away)
    slurm_mail(site.jobwarden, 7, "ended")
    (mail,) = wait_for(sendmail.mails, "the mail")
    assert "not ready in time" in mail.get_content()


def test_without_a_worker_mails_go_at_once_or_with_the_next(jobwarden, sendmail):
    sendmail.broken.touch()
    assert "tried again" in slurm_mail(jobwarden, 7, "first").stderr
    sendmail.broken.unlink()
    slurm_mail(jobwarden, 8, HOSTILE, to="ada, Bob B <bob@example.org>")
    hostile, first = sendmail.mails()
    assert first["Subject"] == "first"
    assert set(hostile.keys()) == HEADERS
    assert hostile.arguments == ["-i", "ada", "bob@example.org"]
    assert hostile["Subject"].startswith("Ünï {user} =?UTF-8?Q?x?=")
    assert hostile["Subject"].endswith("é" * 600)
    assert "not a mail address" in slurm_mail(jobwarden, 9, "x", to="-Cfile").stderr
    assert len(sendmail.mails()) == 2


def test_the_hook_falls_back_on_slurms_default(jobwarden, tmp_path):
    (tmp_path / "bad.toml").write_text("no_such_option = 1")
    jobwarden.install("jobwarden", f'exec {PROGRAM} "$@"')
    jobwarden.install("logger", "")
    jobwarden.install("mail", 'echo "$@"')
    hook = [TESTS.parent / "integrations/slurm/mail", "-s", "a b", "ada"]
    env = jobwarden.env | {"JOBWARDEN_CONFIG": str(tmp_path / "bad.toml")}
    assert subprocess.check_output(hook, env=env, text=True) == "-s a b -- ada\n"
