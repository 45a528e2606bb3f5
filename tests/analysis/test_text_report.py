"""The report in a terminal, and the rules behind its findings as a site changes them."""

import os
import pty
import subprocess
import unicodedata

import pytest
from harness import PROGRAM, TRAINER, one_line_error, shared_data
from made_up_jobs import write_samples

LAZY_GPU = {
    ("n1", "gpu_utilization", 0): 20,
    ("n1", "gpu_power", 0): lambda when: 100 if when < 0.5 else 300,
    ("n1", "gpu_memory_used", 0): lambda when: "" if 0.4 < when < 0.6 else 2e9,
    ("n1", "socket_power_w", 0): 280,
}


@pytest.fixture
def lazy_gpu(tmp_path):
    return write_samples(tmp_path / "lazy.csv", LAZY_GPU)


def columns(line):
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)


def test_the_verdict_comes_first_and_then_the_figures(jobwarden, lazy_gpu):
    text = jobwarden.call("aggregate", lazy_gpu).stdout
    lines = {line.split()[0]: line for line in text.splitlines() if line[:1].isalpha()}
    assert list(lines)[:2] == ["Job", "Verdict"]
    assert text.index("averaged 20 %") < text.index("to do") < text.index("Metric")
    assert list(lines).index("gpu_utilization") == list(lines).index("Metric") + 1
    assert lines["gpu_power"].endswith("▃" * 9 + "▄" + "▇" * 10)
    assert lines["gpu_memory_used"].split()[1:4] == ["GB", "gpu", "2.00"]
    assert "▇  " in lines["gpu_memory_used"]
    assert text.endswith(lines["Not"] + "\n")


def test_the_energy_leads_with_a_base_power_only_if_somebody_stated_it(jobwarden, lazy_gpu):
    def words(*arguments):
        return " ".join(jobwarden.call(*arguments).stdout.split())

    measured = "CPU 0.28 kWh and GPU 0.20 kWh measured"
    jobwarden.json("import", lazy_gpu)
    assert f"Energy 0.48 kWh: {measured};" in words("report", "last")
    assert "<b>0.48 kWh</b>" in words("report", "last", "--html", "-")
    assert jobwarden.json("report", "last")["energy"]["total_j"] == pytest.approx(2.52e6, rel=0.01)
    jobwarden.json("import", lazy_gpu, "--base-power-w", 220)
    assert f"Energy 0.70 kWh: {measured}, base 0.22 kWh assumed" in words("report", "last")


def test_long_and_wide_names_fit_80_columns(jobwarden, tmp_path):
    name = "節点" * 60
    series = {(name + str(node), "cpu_usage_user", ""): 90 * node for node in (0, 1)}
    series |= {(name + "0", metric, ""): -1.5e300 for metric in (name, "m" * 22)}
    samples = write_samples(tmp_path / "wide.csv", series)
    text = jobwarden.call("aggregate", samples, "--job-id", name, "--user", "x" * 200).stdout
    assert "idle_nodes" in text
    assert max(map(columns, text.splitlines())) <= 80


def test_colour_is_for_terminals_that_want_it(jobwarden, lazy_gpu):
    def on_terminal(**variables):
        ours, theirs = pty.openpty()
        env = {**jobwarden.env, "TERM": "xterm", "NO_COLOR": "", **variables}
        subprocess.run([PROGRAM, "aggregate", lazy_gpu], stdout=theirs, env=env, check=True)
        shown = b""
        while b"Not measured" not in shown:
            shown += os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return shown

    assert b"\x1b[1;33m  warning" in on_terminal()
    assert b"\x1b" not in on_terminal(NO_COLOR="1") + on_terminal(TERM="dumb")
    assert "\x1b" not in jobwarden.call("aggregate", lazy_gpu, env={"TERM": "xterm"}).stdout


def test_findings_and_plots_outlive_the_samples(jobwarden, any_store, lazy_gpu):
    imported = jobwarden.call("import", lazy_gpu, "--json", "first.json", "--html", "first.html")
    lazy_gpu.unlink()
    again = jobwarden.call("report", "last", "--json", "again.json", "--html", "again.html")
    assert again.stdout == imported.stdout
    for kind in ("json", "html"):
        first = (jobwarden.folder / f"first.{kind}").read_text()
        assert "low_gpu_use" in first
        assert (jobwarden.folder / f"again.{kind}").read_text() == first


def test_a_kill_without_a_checkpoint_is_a_finding(jobwarden, gpu, trainer):
    run = jobwarden.start(
        *("--on-hot", "restart", "--checkpoint-grace-seconds", 0.1),
        command=[*TRAINER, "--on-signal", "nothing"],
    )
    trainer.await_start()
    gpu.set(91)
    run.await_message("no checkpoint")
    gpu.set(60)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    (finding,) = run.report["findings"]
    assert (finding["rule"], finding["severity"]) == ("unacknowledged_kill", "critical")
    assert "pause at 91 °C after" in jobwarden.call("report", "last").stdout


def test_a_real_job_that_ran_well_has_no_warning(jobwarden):
    archive = shared_data("job-archive/emmy-1403244")
    report = jobwarden.json("aggregate", archive)
    assert report["findings"] == []
    assert report["rules_checked"] >= 3
    (finding,) = jobwarden.json("aggregate", archive, "--peak-memory-gb-s", 80)["findings"]
    assert finding["rule"] == "memory_bound"
    assert finding["evidence"]["gb_per_s"] == pytest.approx(
        report["metrics"]["mem_bandwidth"]["mean"], rel=0.01
    )


@pytest.mark.parametrize(
    ("config", "messages"),
    [
        ("", ["Utilization averaged 20 % on the GPU in use."]),
        ("[rule.low_gpu_use]\nbelow_percent = 19", []),
        ("[rule.low_gpu_use]\nenabled = false", []),
        ("[findings]\nmin_seconds = 3601", []),
        ("[rule.low_gpu_use]\nmessage = 'Nur {gpu_percent} %.'", ["Nur 20 %."]),
        (
            "[rule.small]\nwhen = 'gpu_memory_used < below_gb'\nbelow_gb = 4\n"
            "severity = 'critical'\nmessage = '{gpu_memory_used} GB'\naction = 'Share a card.'",
            ["2 GB", "Utilization averaged 20 % on the GPU in use."],
        ),
        (
            "[rule.slow]\nwhen = 'ipc < 1'\nmessage = 'Slow.'\naction = 'Tune.'",
            ["Utilization averaged 20 % on the GPU in use."],
        ),
    ],
)
def test_a_site_changes_and_adds_rules(jobwarden, lazy_gpu, tmp_path, config, messages):
    (tmp_path / "site.toml").write_text(config)
    report = jobwarden.json("aggregate", lazy_gpu, "--config", "site.toml")
    assert [finding["message"] for finding in report["findings"]] == messages


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('[rule.idle_gpu]\nwhen = "where > 0"', ["site.toml:1", "'where' is text"]),
        ("[rule.low_gpu_use]\nbelow = 19", ["site.toml:2", "no threshold below"]),
        ("[rule.low_gpu_usage]\nbelow_percent = 19", ["site.toml:1", "no known rule"]),
        ("[rule.stall]\nwhen = 'stall_s >'", ["site.toml:1"]),
        ("[rule.stall]\nmessage = '{stal_s}'", ["'stal_s'"]),
        ("[rule.stall]\nseverity = 'bad'", ["site.toml:2", "severity"]),
        ("[findings]\nmin_coverage = 80", ["site.toml:2", "0 to 1"]),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(jobwarden, lazy_gpu, tmp_path, config, words):
    (tmp_path / "site.toml").write_text(config)
    one_line_error(jobwarden.call("aggregate", lazy_gpu, "--config", "site.toml"), *words)


def test_gpus_lead_and_constant_rows_wait_behind_all(jobwarden, tmp_path):
    levels = {"mem_total": 64e9, "lustre_read": 0, "energy_sum": 400, "mem_free": 1e9}
    series = {("n1", name, ""): value for name, value in levels.items()}
    series |= {("n1", "cpu_usage_user", ""): 50, ("n1", "gpu_utilization", 0): 0}
    log = write_samples(tmp_path / "s.csv", series)

    def rows(*options):
        text = jobwarden.call("aggregate", log, *options).stdout
        table = text[text.index("\nMetric") :].split("\n\n")[0]
        return [line.split()[0] for line in table.splitlines()[2:]], text

    shown, text = rows()
    assert shown == ["gpu_utilization", "cpu_usage_user", "mem_free", "energy_sum"]
    assert "2 constant metrics; --all" in text
    assert rows("--all")[0] == [*shown, "lustre_read", "mem_total"]
