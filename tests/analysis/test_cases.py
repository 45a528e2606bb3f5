"""The reference cases in tests/cases give their expected figures."""

import json
import os

import pytest
from harness import TESTS, one_line_error, shared_data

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


@pytest.mark.parametrize("name", sorted(os.listdir(TESTS / "cases/files")))
def test_a_case_of_another_tools_files(jobwarden, name):
    folder = TESTS / "cases/files" / name
    case = json.loads((folder / "case.json").read_text())
    argv = [folder / word if (folder / word).exists() else word for word in case["args"]]
    if "refusal" in case:
        refused = jobwarden.call("aggregate", *argv, env=case.get("env", {}))
        one_line_error(refused)
        assert any(word in refused.stderr for word in case["refusal"])
        return
    metrics = jobwarden.json("aggregate", *argv, env=case.get("env", {}))["metrics"]
    for metric, fields in case["metrics"].items():
        if fields is None:
            assert metric not in metrics
        else:
            assert {field: metrics[metric][field] for field in fields} == pytest.approx(fields)


def test_the_real_32_node_job(jobwarden):
    report = jobwarden.json("aggregate", shared_data("job-archive/emmy-1403244"))
    job = report["job"]
    assert (job["id"], job["cluster"], job["duration_s"]) == ("1403244", "emmy", 86486)
    assert len(job["nodes"]) == 32
    assert report["metrics"]["flops"]["coverage"] == pytest.approx(0.91, abs=0.005)
    assert report["energy"]["base_j"] == 220 * 32 * 86486
    # The archive's own summary gives 228.07 W as the sockets' mean.
    assert report["energy"]["cpu_j"] == pytest.approx(228.07 * 32 * 86486, rel=1e-3)
