"""--help, --version and --generate."""

import shlex
import sys

import pytest
from harness import PROGRAM, TESTS, Trainer, one_line_error
from help_pages import help_pages, options_in
from made_up_jobs import write_samples
from steering import await_doing


def example_in(page):
    label, _, example = page.splitlines()[-1].partition(" jobwarden ")
    assert label == "Example:", page
    return example


def test_every_help_has_an_example_and_every_example_works(jobwarden, postgres, tmp_path):
    examples = {command: example_in(page) for command, page in help_pages(jobwarden).items()}
    assert {"", "run", "job", "job end", "db migrate"} < examples.keys()
    assert [command for command, line in examples.items() if not line.startswith(command)] == []

    url = jobwarden.env["JOBWARDEN_STORE"] = postgres.new_database()
    jobwarden.env.update(JOBWARDEN_ONCE="1", JOBWARDEN_KEEP_RAW_DAYS="36500")
    # What is a site's own.
    ours = {"postgresql://db/jobwarden": url, "/shared/jobwarden": "published"}
    jobwarden.install("python", f'exec {sys.executable} "$@"')
    jobwarden.install("sendmail", "cat >mail.txt")
    (tmp_path / "train.py").touch()
    (tmp_path / "sacct.txt").write_text("JobID|Start|End|NodeList\n4711|1767607200|1767607260|n1\n")
    write_samples(tmp_path / "samples.csv", {("n1", "mem_free", ""): 10**9})
    first = ["db migrate", "job backfill", "worker"]
    for line in dict.fromkeys(examples[command] for command in [*first, *examples]):
        words = [ours.get(word, word) for word in shlex.split(line)]
        assert all(word == url for word in words if "://" in word)
        if words[0] in ("agent", "serve"):
            daemon = jobwarden.launch([PROGRAM, *words])
            daemon.await_message("sampling" if words[0] == "agent" else "open that address")
            daemon.process.terminate()
            assert daemon.wait() == 0
        elif words[0] == "attach":
            # The example's process is not ours.
            words[1] = jobwarden.launch(["sleep", "1"]).process.pid
            assert jobwarden.call(*words).returncode == 0
        else:
            if words[0] == "pause":
                jobwarden.start()
                await_doing(jobwarden, "running")
                Trainer(tmp_path).await_start()
            if words[0] == "save":
                Trainer(tmp_path).await_start(2)
            done = jobwarden.call(*words)
            # That is a verdict on the machine.
            assert done.returncode == 0 or "the self-test of" in done.stderr, (line, done.stderr)


def test_every_option_is_in_the_manual(jobwarden):
    manual = "".join(page.read_text() for page in (TESTS.parent / "docs").glob("*.md"))
    flags = {flag for page in help_pages(jobwarden).values() for flag in options_in(page)}
    assert "--json" in flags
    assert {flag for flag in flags if f"`{flag}" not in manual} == set()


def test_generating_reads_no_settings(jobwarden):
    done = jobwarden.call("--generate", "man", env={"JOBWARDEN_CONFIG": "absent.toml"})
    assert done.stdout.startswith(".TH JOBWARDEN 1")
    assert jobwarden.call("--version").stdout.strip() in done.stdout


@pytest.mark.parametrize("arguments", ["--generate", "--generate csh", "--generate man jobs"])
def test_a_wrong_generate(jobwarden, arguments):
    one_line_error(jobwarden.call(*arguments.split()), "--generate")
