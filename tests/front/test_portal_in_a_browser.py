"""The portal in Chromium, under its own security policy."""

import pytest
from harness import wait_for
from made_up_jobs import HOSTILE, HOSTILE_NAME, write_samples
from portal import OwnPortal


@pytest.fixture
def portal(jobwarden, browser):
    started = OwnPortal(jobwarden)
    browser.emulate()
    browser.driver.get_log("browser")
    browser.driver.get(started.address)
    yield started
    browser.assert_quiet_console()
    browser.driver.get("about:blank")


def import_job(jobwarden, job, use, *options, node="n1"):
    series = {(node, "gpu_utilization", 0): use, (node, "gpu_memory_used", 0): use * 1e8}
    jobwarden.json(
        "import", write_samples(jobwarden.folder / "s.csv", series), "--job-id", job, *options
    )


def follow(browser, *keys):
    before = browser.driver.current_url
    browser.press(*keys)
    loaded = "return document.readyState === 'complete' && location.href"
    wait_for(lambda: browser.run(loaded) not in (False, before), "the next page")


def test_the_keyboard_searches_sorts_compares_and_goes_back(jobwarden, browser, portal):
    assert portal.token not in browser.driver.current_url
    for job, use in (("a", 0.5), ("b", 90), ("c", 50)):
        import_job(jobwarden, job, use, "--project", "other" if job == "c" else "ours")
    browser.driver.refresh()
    browser.tab_to("Search")
    follow(browser, "ours", "ENTER")
    assert browser.driver.current_url == portal.url("?q=ours")
    browser.tab_to("GPUs busy")
    follow(browser, "ENTER")
    assert browser.texts("tbody th a") == ["b", "a"]
    assert browser.texts("tbody .badge") == ["idle GPU"]
    for job in "ba":
        browser.tab_to(f"Compare job {job}")
        browser.press("SPACE")
    browser.tab_to("Compare the chosen")
    follow(browser, "ENTER")
    # One job has gigabytes and the other megabytes.
    assert "A stays at 9 GB. B stays at 0.05 GB." in " ".join(
        chart.accessible_name for chart in browser.charts
    )
    browser.driver.back()
    assert browser.texts("tbody th a") == ["b", "a"]


def test_a_running_jobs_charts_move_and_keep_a_zoom_that_has_finer_readings(
    jobwarden, trainer, browser, portal
):
    run = jobwarden.start("--sample-interval-seconds", 0.02)
    trainer.await_start()
    wait_for(
        lambda: [one for one in portal.get("api/jobs").json if one["job"]["duration_s"] > 2],
        "some readings",
    )
    browser.driver.get(portal.url("job?job=last"))
    browser.run("jobPage.show(0.5, 1.5)")
    wait_for(lambda: "Finer readings are shown" in browser.text, "the finer readings")
    trainer.finish()
    assert run.wait() == 0
    wait_for(lambda: "completed" in browser.texts("h1")[0], "the end on the page")
    assert browser.run("return jobPage.zoom") == {"from": 0.5, "to": 1.5, "whole": False}
    browser.run("jobPage.show(0, 1e9)")
    assert browser.run("return jobPage.zoom.to") == pytest.approx(run.report["job"]["duration_s"])


@pytest.mark.parametrize("width", [1100, 390])
def test_users_text_stays_text_and_each_view_fits(jobwarden, browser, portal, width):
    labels = ("--user", HOSTILE, "--project", HOSTILE, "--cluster", HOSTILE)
    import_job(jobwarden, HOSTILE, 0, *labels, node=HOSTILE_NAME)
    import_job(jobwarden, "plain", 50)
    browser.emulate(width, "dark")
    links = portal.get("").links("job?")
    both = "compare?" + "&".join(link.partition("?")[2] for link in links)
    for page in (
        "",
        *links,
        both,
        "usage",
        "usage?by=project",
        "nodes",
        '?q="><img src=x>&user="><img>',
    ):
        browser.driver.get(portal.url(page))
        assert browser.run("return [window.ran, document.images.length]") == [None, 0], page
        assert browser.run("return document.documentElement.scrollWidth") <= width, page
