"""The reference cases in tests/cases give their expected figures."""

import json

import pytest
from harness import TESTS, shared_data

CASES = sorted(path.name.split(".")[0] for path in (TESTS / "cases").glob("*.expected.json"))


@pytest.mark.parametrize("name", CASES)
def test_case(jobwarden, name):
    samples = TESTS / f"cases/{name}.csv"
    if not samples.exists():
        samples = shared_data(f"job-archive/{name}")
    metrics = jobwarden.json("aggregate", samples)["metrics"]
    for metric, fields in json.loads((TESTS / f"cases/{name}.expected.json").read_text()).items():
        found = {field: metrics[metric][field] for field in fields}
        assert found == pytest.approx(fields, rel=1e-9, abs=0), metric


def test_the_real_32_node_job(jobwarden):
    report = jobwarden.json("aggregate", shared_data("job-archive/emmy-1403244"))
    job = report["job"]
    assert (job["id"], job["cluster"], job["duration_s"]) == ("1403244", "emmy", 86486)
    assert len(job["nodes"]) == 32
    assert report["metrics"]["flops"]["coverage"] == pytest.approx(0.91, abs=0.005)
    assert report["energy"]["base_j"] == 220 * 32 * 86486
    # The archive's own summary gives 228.07 W as the sockets' mean.
    assert report["energy"]["cpu_j"] == pytest.approx(228.07 * 32 * 86486, rel=1e-3)
