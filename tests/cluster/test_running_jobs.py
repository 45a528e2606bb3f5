"""Workers keep the lists of running jobs recent."""

import time

import pytest
from made_up_centre import add_gpus, backfill, sacct_row

TWO_GPUS = {"AllocTRES": "cpu=4,gres/gpu=2,node=1"}
IDLE = ("jobs", "--state", "running", "--finding", "idle_gpu")


def minutes_until(site, seconds_ago):
    return range(int(time.time() - seconds_ago - site.base) // 60 + 1)


def make_stale(site, minutes):
    site.sql("UPDATE job SET end_ns = greatest(start_ns, end_ns - %s * 60000000000)", minutes)


def test_waste_is_found_while_it_happens_though_samples_come_late(site):
    backfill(site, sacct_row(site, 1, 52, None, **TWO_GPUS))
    site.drain()
    make_stale(site, 60)
    add_gpus(site, "n1", minutes_until(site, 100), [(0, 30, 200)] * 2)
    site.drain("--refresh-running-minutes", 0)
    assert site.jobwarden.json(*IDLE) == []

    site.drain("--refresh-running-minutes", 5)
    (listed,) = site.jobwarden.json(*IDLE)
    assert listed["job"]["duration_s"] >= 360
    assert listed["job"]["as_of"] == listed["job"]["end"]
    assert "figures_from" not in listed["job"]
    assert f"as of {listed['job']['end'][:10]}" in site.call(*IDLE).stdout


def test_an_old_job_is_refreshed_from_its_last_half_hour_and_ends_whole(site):
    first_busy = lambda minute: 90 if minute < 20 else 0  # noqa: E731
    add_gpus(site, "n1", minutes_until(site, 0), [(first_busy, 30, 200)] * 2)
    backfill(site, sacct_row(site, 1, 0, None, **TWO_GPUS))
    site.drain()
    make_stale(site, 11)
    site.drain()
    (listed,) = site.jobwarden.json(*IDLE)
    assert listed["job"]["duration_s"] >= 3600
    assert listed["usage"]["gpu_hours"] == pytest.approx(listed["job"]["duration_s"] / 1800)
    assert listed["job"]["figures_from"] > listed["job"]["start"]
    # Half an hour's energy is not the job's.
    assert listed["energy"]["gpu_j"] is None
    assert site.jobwarden.json("jobs", "--where", "wasted_gpu_hours>0") == []

    backfill(site, sacct_row(site, 1, 0, 59, **TWO_GPUS))
    site.drain()
    ended = site.report(1)
    assert "figures_from" not in ended["job"]
    assert ended["energy"]["gpu_j"] == pytest.approx(2 * 300 * 59 * 60)
    assert "idle_gpu" not in [finding["rule"] for finding in ended["findings"]]
    assert not [warning for warning in ended["warnings"] if "the last" in warning]
