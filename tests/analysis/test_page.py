"""The HTML report, in headless Chromium."""

import base64
import json
import os
import random
import shutil

import pytest
from harness import shared_data, wait_for
from made_up_jobs import HOSTILE, HOSTILE_NAME, query, write_samples
from sampling import OFTEN, await_samples

# The share of a chart's pixels, or of one band of its rows, that have about this colour.
SHARE_OF_COLOUR = """
const [index, name, from, to] = arguments;
const { ctx, bbox } = plots[index];
const wanted = [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));
const { data } = ctx.getImageData(
  bbox.left, bbox.top + from * bbox.height, bbox.width, (to - from) * bbox.height);
let count = 0;
for (let at = 0; at < data.length; at += 4)
  count += data[at + 3] > 20 && wanted.every((one, part) => Math.abs(data[at + part] - one) < 24);
return (4 * count) / data.length;
"""


class Browser:
    def __init__(self):
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        for option in (
            "--headless=new",
            "--no-sandbox",  # Chromium has none for root.
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--remote-debugging-pipe",
        ):
            options.add_argument(option)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.run = self.driver.execute_script

    def open(self, path, width=1100, scheme="light"):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 500}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.get_log("performance")
        self.driver.get(path.as_uri())
        events = [
            json.loads(one["message"])["message"] for one in self.driver.get_log("performance")
        ]
        requests = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        self.assert_quiet_console()

    def assert_quiet_console(self):
        assert [
            one for one in self.driver.get_log("browser") if "readback" not in one["message"]
        ] == []

    def share(self, chart, colour, top=0, bottom=1):
        return self.run(SHARE_OF_COLOUR, chart, colour, top, bottom)

    def click(self, text):
        self.driver.find_element("xpath", f"//button[text()='{text}']").click()

    @property
    def text(self):
        return self.run("return document.body.innerText")


@pytest.fixture(scope="module")
def chromium():
    if "JOBWARDEN_REQUIRE_BROWSER" not in os.environ:
        pytest.importorskip("selenium", reason="scripts/install-packages browser installs it")
        if not shutil.which("chromedriver"):
            pytest.skip("no chromedriver; scripts/install-packages browser installs it")
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.assert_quiet_console()


def page_of(jobwarden, *arguments):
    done = jobwarden.call(*arguments, "--html", "page.html")
    assert (done.returncode, done.stderr) == (0, "")
    return jobwarden.folder / "page.html"


@pytest.fixture
def straggler(jobwarden, tmp_path):
    series = {(f"n{node}", "flops", 0): 40e3 if node == 5 else 100e3 for node in range(8)}
    series |= {(f"n{node}", "mem_bandwidth", 0): 50e9 for node in range(8)}
    samples = write_samples(tmp_path / "samples.csv", series)
    return page_of(jobwarden, "aggregate", samples, "--peak-gflops", 800, "--peak-memory-gb-s", 100)


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (1100, "dark"), (360, "light")])
def test_every_chart_is_drawn(browser, straggler, width, scheme):
    browser.open(straggler, width, scheme)
    heat_map, flops, bandwidth, roofline = range(browser.run("return plots.length"))
    assert browser.share(heat_map, "red", 0, 1 / 8) > 0.8
    assert browser.share(heat_map, "red", 1 / 8, 1) == 0
    assert browser.share(flops, "band") > 0.4
    assert 0 < browser.share(bandwidth, "line") < 0.1
    assert browser.share(roofline, "line") > 0
    assert "n5 lagged" in browser.text
    assert "100 GFlop/s at 2 Flop/B: 50 % of the roof" in browser.text
    assert browser.run("return document.documentElement.scrollWidth") <= width
    background = browser.run("return getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (scheme == "light")


def test_a_hot_gpu_has_the_colour_of_trouble(browser, jobwarden, tmp_path):
    series = {("n1", "gpu_temperature", card): 88 if card == 2 else 70 for card in range(4)}
    browser.open(page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series)))
    assert browser.share(0, "red", 3 / 4, 1) > 0.8
    assert browser.share(0, "red", 0, 3 / 4) == 0


def test_zooming_moves_every_chart(browser, straggler):
    from selenium.webdriver import ActionChains

    def await_range(start, end):
        script = (
            "return plots.filter(p => p.overTime).flatMap(p => [p.scales.x.min, p.scales.x.max])"
        )
        wait_for(lambda: browser.run(script) == pytest.approx([start, end] * 3, abs=20), "the zoom")

    browser.open(straggler)
    browser.click("+")
    await_range(900, 2700)
    browser.click("All")
    await_range(0, 3600)
    chart = browser.run("return plots[1].over")
    drag = ActionChains(browser.driver, duration=0).click_and_hold(chart)
    drag.move_by_offset(chart.size["width"] // 4, 0).release().perform()
    await_range(1800, 2700)


def test_printing_redraws_in_light_colours_at_the_width_of_paper(browser, straggler):
    browser.open(straggler, scheme="dark")
    browser.run(
        "addEventListener('beforeprint', () => window.printed = [colour('page'), plots[0].width])"
    )
    document = base64.b64decode(browser.driver.execute_cdp_cmd("Page.printToPDF", {})["data"])
    assert browser.run("return printed") == ["#fff", 690]
    assert document.startswith(b"%PDF")


def test_pauses_are_shaded_under_the_thresholds(browser, jobwarden, gpu, trainer):
    run = jobwarden.start(*OFTEN, "--critical-threshold-c", 99)
    for start, celsius in ((1, 91), (1, 60), (2, 60)):
        trainer.await_start(start)
        await_samples(jobwarden)
        gpu.set(celsius)
    trainer.finish()
    assert run.wait() == 0
    browser.open(page_of(jobwarden, "report", "last"))
    began, ended = (event["elapsed_s"] for event in run.report["guard"]["events"])
    paused = (ended - began) / run.report["job"]["duration_s"]
    assert browser.share(0, "pause") == pytest.approx(paused, rel=0.2)
    for colour in ("line", "fine", "warning", "critical"):
        assert browser.share(0, colour) > 0, colour
    assert "resume 80 °C" in browser.text
    assert "critical 99 °C" in browser.text
    assert "Nothing to report from a job this short" in browser.text
    assert browser.run("return document.querySelector('.finding.fine')") is None


def test_a_simulated_run_shows_its_pause_and_says_that_it_is_simulated(browser, jobwarden, trainer):
    run = jobwarden.start(*OFTEN, "--simulate-temperature", "0:92,2:70")
    trainer.await_start()
    trainer.finish()
    assert run.wait() == 0
    browser.open(page_of(jobwarden, "report", "last"))
    assert "SIMULATED, and known only at the guard's events" in browser.text
    assert browser.share(0, "pause") > 0


def test_only_a_job_that_ended_well_gets_a_green_verdict(browser, jobwarden, tmp_path):
    series = {(node, "cpu_usage_user", ""): 90 for node in ("n1", "n2")}
    jobwarden.json("import", write_samples(tmp_path / "s.csv", series))
    for state, green in (("completed", 1), ("failed", 0)):
        query(jobwarden.store, f"UPDATE job SET state = '{state}'")
        browser.open(page_of(jobwarden, "report", "last"))
        assert browser.run("return document.querySelectorAll('.finding.fine').length") == green


def test_a_metric_that_is_always_zero_gets_a_line_instead_of_a_chart(browser, jobwarden, tmp_path):
    series = {(f"n{node}", "quiet", ""): 0 for node in range(3)}
    series |= {(f"n{node}", "on_one_node", ""): int(node == 0) for node in range(3)}
    browser.open(page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series)))
    assert "Always zero: quiet." in browser.text
    assert browser.run("return plots.length") == 1


def test_a_job_keeps_the_peaks_that_the_config_gave(browser, jobwarden, tmp_path):
    series = {("n1", "flops", 0): 100e3, ("n1", "mem_bandwidth", 0): 50e9}
    (tmp_path / "site.toml").write_text("peak_gflops = 800\npeak_memory_gb_s = 100\n")
    jobwarden.json("import", write_samples(tmp_path / "s.csv", series), "--config", "site.toml")
    (tmp_path / "site.toml").write_text("peak_gflops = 8000\npeak_memory_gb_s = 1000\n")
    browser.open(page_of(jobwarden, "report", "last", "--config", "site.toml"))
    assert "50 % of the roof" in browser.text
    browser.open(page_of(jobwarden, "report", "last", "--peak-memory-gb-s", 200))
    assert "25 % of the roof" in browser.text


def test_hostile_text_stays_text(browser, jobwarden, tmp_path):
    series = {(HOSTILE_NAME, "cpu_usage_user", ""): 0, ("n2", "cpu_usage_user", ""): 90}
    samples = write_samples(tmp_path / "s.csv", {**series, ("n2", HOSTILE_NAME, ""): 1})
    labels = ("--job-id", "--user", "--project", "--cluster")
    words = [word for label in labels for word in (label, HOSTILE)]
    browser.open(page_of(jobwarden, "aggregate", samples, *words))
    assert HOSTILE_NAME in browser.driver.title
    for place in ("h1", "header p", ".finding", "#charts", "tbody"):
        assert HOSTILE_NAME in browser.run(
            f"return document.querySelector('{place}').textContent"
        ), place
    assert HOSTILE_NAME in browser.run("return job.heatMaps[0].rows[0].name")
    assert browser.run("return [window.ran, document.images.length, plots.length]") == [None, 0, 3]


def test_a_job_of_one_reading_has_a_page(browser, jobwarden, tmp_path):
    (tmp_path / "one.csv").write_text("time,node,metric,id,value\n1767607200,n1,mem_free,,5e9\n")
    browser.open(page_of(jobwarden, "aggregate", "one.csv"))
    assert "Nothing to report" in browser.text
    assert "mem_free" in browser.text


def test_the_real_32_node_job(browser, jobwarden):
    browser.open(page_of(jobwarden, "aggregate", shared_data("job-archive/emmy-1403244")))
    assert browser.run("return job.heatMaps[0].rows.length") == 32
    assert browser.share(1, "line") > 0
    assert "A roofline needs --peak-gflops" in browser.text


def test_one_straggler_among_4096_nodes_is_named_on_a_small_page(browser, jobwarden, tmp_path):
    noise = random.Random(1)
    series = {
        (f"n{node}", "cpu_usage_user", ""): lambda _: round(noise.uniform(85, 95), 2)
        for node in range(4096)
    }
    series["n3141", "cpu_usage_user", ""] = 30
    # As many heat maps, charts and rows as a page can have, with no two values alike, and with
    # names that grow when they are escaped.
    for metric in ("mem_bandwidth", "energy_sum", "ipc"):
        series |= {(f"n{node}", metric, ""): lambda _: noise.random() for node in range(64)}
    for number in range(210):
        metric = f"m{number}" + "<" * 1000
        series |= {(f"n{node}", metric, ""): lambda _: noise.random() for node in (0, 1)}
    page = page_of(jobwarden, "aggregate", write_samples(tmp_path / "big.csv", series, steps=12))
    assert page.stat().st_size < 600_000
    browser.open(page)
    assert browser.run("return [job.heatMaps.length, job.timelines.length]") == [4, 64]
    assert "and 14 more, in the JSON" in browser.text
    assert "n3141 lagged" in browser.text
    rows = browser.run("return job.heatMaps[0].rows")
    assert (rows[0]["name"], sum(row["members"] for row in rows)) == ("n3141", 4096)
    assert browser.share(0, "red", 0, 1 / len(rows)) > 0.7
