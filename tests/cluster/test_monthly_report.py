"""A centre's totals, its node types, and the views that dashboards read."""

import pytest
from harness import one_line_error
from made_up_centre import add_cgroup, add_gpus, backfill, sacct_row
from made_up_jobs import write_samples
from postgres import sql

TYPES = """[node_type.fat]
nodes = "n[1-2]"
cpus = 16
base_power_w = 500
peak_gflops = 900
[node_type.thin]
nodes = "n3"
base_power_w = 100
"""


@pytest.fixture
def month(site):
    site.config = site.folder / "site.toml"
    site.config.write_text(TYPES)
    add_gpus(site, "n1", range(31), [(80, 70, 1400), (0, 30, 200)])
    add_cgroup(site, 1, "n1", range(31), lambda _: 2)
    backfill(
        site,
        sacct_row(site, 1, 0, 30, Partition="gpu", AllocTRES="cpu=4,mem=8G,gres/gpu=2"),
        sacct_row(site, 2, 0, 30, waited=10, NodeList="n2", User="other"),
        sacct_row(site, 3, 30, 45, waited=20, NodeList="n[2-3]", AllocTRES="cpu=8"),
        sacct_row(site, 4, 45, 51, NodeList="n3", Account="maths"),
    )
    site.call("worker", "--once", "--settle-seconds", 0, "--config", site.config)
    return site


def test_usage_by_several_keys(month):
    rows = month.jobwarden.json("usage", "--by", "project,partition")
    by_key = {(row["project"], row["partition"]): row for row in rows}
    assert by_key.keys() == {("physics", "gpu"), ("physics", "batch"), ("maths", "batch")}
    gpu, batch = by_key["physics", "gpu"], by_key["physics", "batch"]
    assert (gpu["core_hours"], gpu["memory_percent"]) == (2, 25)
    assert gpu["wasted_gpu_hours"] == pytest.approx(0.6)
    assert (batch["core_hours"], batch["mean_wait_s"], batch["max_wait_s"]) == (4, 900, 1200)
    assert (batch["memory_percent"], batch["wasted_gpu_hours"]) == (None, None)
    assert not {"co2_kg", "cost", "facility_kwh"} & gpu.keys()

    by_type = month.jobwarden.json("usage", "--by", "node_type,cluster")
    assert {row["node_type"]: row["jobs"] for row in by_type} == {"fat": 2, "mixed": 1, "thin": 1}
    # No agent has said how large n2 is.
    assert month.report(2)["usage"]["node_hours"] == 0.5 * 4 / 16
    assert sum(
        row["core_hours"] for row in month.jobwarden.json("usage", "--by", "user,month")
    ) == pytest.approx(6.4)
    one_line_error(month.jobwarden.call("usage", "--by", "user,queue"), "node_type", "queue")


def test_emissions_and_cost(month):
    month.config.write_text("pue = 1.5\nco2_g_per_kwh = 400\nprice_per_kwh = 0.2\n")
    asked = ("usage", "--partition", "gpu", "--config", month.config)
    (row,) = month.jobwarden.json(*asked)
    assert row["total_kwh"] == pytest.approx(0.3)
    assert [row[name] for name in ("facility_kwh", "co2_kg", "cost")] == pytest.approx(
        [0.45, 0.18, 0.09]
    )
    assert "Cost" in month.call(*asked).stdout
    assert "kg CO₂" in month.call(*asked, "--html", "-").stdout


def test_a_node_type_gives_the_base_power(jobwarden):
    config = jobwarden.folder / "site.toml"
    config.write_text("base_power_w = 1\n" + TYPES)
    samples = write_samples(
        jobwarden.folder / "s.csv",
        {(node, "socket_power_w", 0): 100 for node in ("n1", "n3", "n9")},
    )
    energy = lambda *more: jobwarden.json("aggregate", samples, "--config", config, *more)["energy"]  # noqa: E731
    assert [energy()[part] for part in ("base_j", "cpu_j")] == pytest.approx(
        [601 * 3600, 300 * 3600]
    )
    assert energy("--base-power-w", 10)["base_j"] == pytest.approx(30 * 3600)
    config.write_text(TYPES.replace('"n3"', '"n[2-3]"'))
    one_line_error(jobwarden.call("aggregate", samples, "--config", config), "site.toml:7", "n2")


def test_recompute_takes_the_filters_of_jobs(month):
    one_line_error(month.jobwarden.call("job", "recompute"), "ids or a filter")
    month.call("job", "recompute", "--nodes", "n2", "--user", "root")
    queued = "SELECT job_id FROM work_queue JOIN scheduled_job USING (scheduled_key)"
    assert month.sql(f"{queued} WHERE task = 'aggregate'") == [("3",)]


def test_the_views_hold_a_reader_to_their_own_jobs(month):
    other = month.url_of("other", "reader")
    for view, jobs in (("job_summaries", 4), ("job_findings", 1), ("job_nodes", 4)):
        assert month.value(f"SELECT count(DISTINCT job_id) FROM {view}") == jobs
        assert set(sql(other, f"SELECT user_name FROM {view}")) <= {("other",)}
    assert sql(other, "SELECT core_hours FROM job_summaries") == [(2,)]
    assert sql(other, "SELECT count(*) FROM job_device") == [(0,)]
    assert month.sql("SELECT node, gpu, heat_c FROM job_nodes WHERE heat_c > 0") == [
        ("n1", "0", 70)
    ]
