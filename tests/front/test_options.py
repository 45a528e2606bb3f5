"""Flags, variables and config files."""

import re

import pytest
from harness import TESTS, one_line_error
from help_pages import help_pages

CASE = TESTS / "cases/two-sockets-plus-base.csv"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--pause-threshold-c 0", ["--pause-threshold-c", "above 0"]),
        ("--pause-threshold-c nan", ["--pause-threshold-c", "'nan'"]),
        ("--resume-threshold-c -1", ["--resume-threshold-c"]),
        ("--resume-threshold-c 90", ["below the pause threshold"]),
        ("--pause-threshold-c 70 --resume-threshold-c 75", ["75", "70"]),
        ("--critical-threshold-c 0", ["--critical-threshold-c"]),
        ("--poll-interval-seconds 0", ["--poll-interval-seconds"]),
        ("--poll-interval-seconds 1e300", ["too large"]),
        ("--checkpoint-grace-seconds 0", ["--checkpoint-grace-seconds"]),
        ("--sample-interval-seconds soon", ["--sample-interval-seconds", "'soon'"]),
        ("--bucket-seconds 0", ["--bucket-seconds"]),
        ("--base-power-w -1", ["--base-power-w"]),
        ("--device cuda:x", ["--device", "cuda:N"]),
        ("--gpus a,b", ["--gpus"]),
        ("--on-hot melt", ["--on-hot", "freeze"]),
        ("--checkpoint-signal KILL", ["SIGKILL"]),
        ("--max-restarts 1.5", ["--max-restarts"]),
        ("--simulate-temperature 0:60,hot", ["'hot'"]),
        ("--simulate-temperature 5:60,1:70", ["rise"]),
        ("--resume-args '", ["quote"]),
        ("--job-id=", ["--job-id", "empty"]),
        ("--pause-treshold-c 80", ["--pause-threshold-c"]),
        ("--config absent.toml", ["absent.toml"]),
        ("python", ["--", "'python'"]),
    ],
)
def test_a_usage_error_is_one_line_and_launches_nothing(jobwarden, options, words):
    done = jobwarden.call("run", *options.split(), "--", "touch", "launched")
    one_line_error(done, *words)
    assert done.returncode == 125
    assert not (jobwarden.folder / "launched").exists()


@pytest.mark.parametrize("arguments", ["run", "run --", "report", "report a b", "jobs x", "fly"])
def test_wrong_operands(jobwarden, arguments):
    one_line_error(jobwarden.call(*arguments.split()))


def test_flag_beats_variable_beats_file(jobwarden, tmp_path):
    def base_power(*options, **env):
        return jobwarden.json("aggregate", CASE, *options, env=env)["energy"]["base_j"] / 20

    assert base_power() == 220
    (tmp_path / "config/jobwarden").mkdir(parents=True)
    (tmp_path / "config/jobwarden/config.toml").write_text("base_power_w = 1\n")
    (tmp_path / "named.toml").write_text("base-power-w = 0.5\n")
    assert base_power() == 1
    assert base_power("--config", "named.toml") == 0.5
    assert base_power(JOBWARDEN_BASE_POWER_W="2") == 2
    assert base_power("--base-power-w", 3, JOBWARDEN_BASE_POWER_W="2") == 3


def test_a_config_file_takes_switches_and_lists(jobwarden, trainer, tmp_path):
    (tmp_path / "c.toml").write_text(
        "resume = true\nresume_args = ['--from', 'a \"b\"']\ngpus = [0]\n"
    )
    jobwarden.start("--config", "c.toml")
    assert trainer.await_start()["argv"] == ["--from", 'a "b"']


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nbase_powr_w = 1", ["c.toml:2", "base_power_w"]),
        ("base_power_w = 'much'", ["c.toml:1", "'much'"]),
        ("base_power_w = [1]", ["c.toml:1", "single value"]),
        ("\n\nbase_power_w =", ["c.toml:3"]),
    ],
)
def test_a_bad_config_names_its_line(jobwarden, tmp_path, text, words):
    (tmp_path / "c.toml").write_text(text)
    one_line_error(jobwarden.call("aggregate", CASE, "--config", "c.toml"), *words)


@pytest.mark.parametrize("command", ["run", "import", "agent", "worker"])
def test_an_empty_value_of_any_option_is_one_line(jobwarden, tmp_path, command):
    """Labels too long for a string's own buffer show if a half-made request is freed twice."""
    page = help_pages(jobwarden, command)[command]
    options = set(re.findall(r"^  (--[\w-]+) [A-Z]+\b", page, re.M))
    labels = options & {"--job-id", "--cluster", "--node", "--publish-dir"}
    usual = [f"{option}={'x' * 40}" for option in labels]
    usual.append(f"--store=postgresql:///none?host={tmp_path}")
    if command == "import":
        usual[-1] = TESTS / "cases/three-steps.csv"
    # An empty list of arguments is a choice.
    for option in sorted(options - {"--resume-args", "--cpu-args"}):
        job = ["--", "true"] * (command == "run")
        one_line_error(jobwarden.call(command, *usual, f"{option}=", *job), option)
