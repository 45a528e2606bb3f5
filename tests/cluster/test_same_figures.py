"""A worker and `aggregate` make the same of the same readings."""

import pytest

MINUTES = {
    "sparser around the job": [*range(-27, 0, 3), *range(2), *range(3, 6), *range(9, 30, 3)],
    "an outage before the job": [*range(-30, -20), *range(1, 9)],
    "a step that changes": [-1, *(tenth / 10 for tenth in range(10)), *range(1, 9)],
}


@pytest.mark.parametrize("minutes", MINUTES.values(), ids=MINUTES)
def test_the_figures_are_those_of_aggregate(site, minutes):
    counters = {"port_rcv_bytes": lambda m: round(1000 * (m + 40) ** 2)}
    gauges = {
        "mem_free": lambda m: 10**9 * (m + 40),
        "gpu_power 0": lambda m: 4294967.29 if m == 3 else 200 + m,
    }
    rows = [(minute, round((100 + minute) * 60) * 10**9) for minute in minutes]
    for minute, monotonic in rows:
        site.add_samples("n1", [minute], counters, gauges, monotonic_ns=monotonic)
    site.job("7", -0.25, 5.75)
    site.drain()
    expected, report = site.aggregate_stored_readings("7"), site.report("7")
    assert report["metrics"].keys() == {"rcv_data", "mem_free", "gpu_power"}
    assert report["metrics"]["gpu_power"]["max_p90"] == 205
    for part in ("metrics", "energy", "warnings"):
        assert report[part] == expected[part]
