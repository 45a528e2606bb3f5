"""Readings that are unevenly spaced or impossible, from files and from a live run."""

import json

import pytest
from harness import TESTS, wait_for
from sampling import OFTEN, await_samples, spools


@pytest.mark.parametrize(
    ("name", "impossible", "joules"),
    [
        ("uneven-counter-intervals", [], {}),
        ("uneven-gauge-readings", [], {"gpu_j": 17_800}),
        ("negative-socket-power", ["energy_sum"], {"cpu_j": 150 * 80}),
        ("infiniband-counter-saturates", ["rcv_data"], {}),
        ("infiniband-counter-stuck-throughout", ["rcv_data"], {}),
        ("smi-power-of-4294967-watts", ["gpu_power"], {"gpu_j": 250 * 8}),
        ("smi-utilization-of-9000", ["gpu_utilization"], {}),
    ],
)
def test_a_file(jobwarden, name, impossible, joules):
    folder = TESTS / "cases/files" / name
    case = json.loads((folder / "case.json").read_text())
    report = jobwarden.json("aggregate", folder / case["args"][0])
    for metric, fields in case["metrics"].items():
        if fields is None:
            assert "impossible" in report["unavailable"][metric]
        else:
            assert {field: report["metrics"][metric][field] for field in fields} == pytest.approx(
                fields
            )
    assert {field: report["energy"][field] for field in joules} == pytest.approx(joules)
    assert [text.split(":")[0] for text in report["warnings"] if "impossible" in text] == impossible


def test_a_run_and_its_spool_leave_out_a_failed_reading_of_power(jobwarden, gpu, trainer):
    gpu.set(power_mw=[250_000, 250_000, 2**32 - 1, 250_000])
    run = jobwarden.start(*OFTEN)
    wait_for(lambda: await_samples(jobwarden) and is_told(jobwarden), "the failed reading")
    trainer.finish()
    assert run.wait() == 0
    for report in (run.report, jobwarden.json("aggregate", *spools(jobwarden))):
        assert report["metrics"]["gpu_power"]["max_p90"] == 250
        assert any("such as 4294967.295 W" in text for text in report["warnings"])


def is_told(jobwarden):
    return "impossible" in jobwarden.call("aggregate", *spools(jobwarden), "--json", "-").stdout
