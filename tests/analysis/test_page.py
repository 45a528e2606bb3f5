"""The HTML report, in headless Chromium."""

import base64
import random
import shutil

import pytest
from harness import TESTS, shared_data, wait_for
from made_up_jobs import HOSTILE, HOSTILE_NAME, START, query, write_samples
from sampling import OFTEN, await_samples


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
    heat_map, flops, bandwidth, roofline = range(len(browser.charts))
    assert browser.share(heat_map, "red", 0, 1 / 8) > 0.8
    assert browser.share(heat_map, "red", 1 / 8, 1) == 0
    assert browser.share(flops, "series-2") > 0
    assert 0 < browser.share(bandwidth, "line") < 0.1
    assert browser.share(roofline, "line") > 0
    assert "n5 lagged" in browser.text
    assert "100 GFlop/s at 2 Flop/B: 50 % of the roof" in browser.text
    assert browser.run("return document.documentElement.scrollWidth") <= width
    background = browser.run("return getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(245, 246, 248)") == (scheme == "light")


def test_a_hot_gpu_has_the_colour_of_trouble(browser, jobwarden, tmp_path):
    series = {("n1", "gpu_temperature", card): 88 if card == 2 else 70 for card in range(4)}
    browser.open(page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series)))
    assert browser.share(0, "red", 3 / 4, 1) > 0.8
    assert browser.share(0, "red", 0, 3 / 4) == 0


def await_range(browser, start, end):
    script = """return [...document.querySelectorAll(".chart")].filter(({ chart }) => chart.zoom)
        .map(({ chart: { plot } }) => [plot.scales.x.min, plot.scales.x.max])"""
    wanted = pytest.approx([start, end], abs=30)
    wait_for(lambda: browser.run(script) == [wanted] * 3, "the zoom")


def test_zooming_moves_every_chart(browser, straggler):
    browser.open(straggler)
    browser.click("+")
    await_range(browser, 900, 2700)
    browser.click("All")
    await_range(browser, 0, 3600)
    browser.scroll_to(1)
    browser.drag(browser.spot(1, 0.5), browser.spot(1, 0.75))
    await_range(browser, 1800, 2700)


def test_a_finger_reads_and_zooms(browser, straggler):
    browser.open(straggler, 360)
    browser.scroll_to(1)
    browser.touch(browser.spot(1, 0.5))
    wait_for(lambda: "n5 40 GFlop/s" in browser.tooltip, "the value")
    browser.touch(*(browser.spot(1, across) for across in (0.25, 0.4, 0.6, 0.75)))
    await_range(browser, 900, 2700)
    for button in browser.driver.find_elements("css selector", "button"):
        assert min(button.size.values()) >= 44, button.text
    before = browser.run("return scrollY")
    browser.touch(*(browser.spot(1, 0.5, down) for down in (0.1, 0.4, 0.7, 0.9)))
    wait_for(lambda: browser.run("return scrollY") < before, "the page to scroll")
    await_range(browser, 900, 2700)


def test_the_keyboard_alone_is_enough(browser, straggler):
    browser.open(straggler)
    names = [chart.accessible_name for chart in browser.charts]
    assert "the lowest is n5 \N{MINUS SIGN}60 %" in names[0]
    assert "n5 stays at 40 GFlop/s" in names[1]
    assert "50 % of the roof" in names[3]

    browser.tab_to("Memory bandwidth")
    browser.press("ENTER")
    assert browser.focused.get_attribute("aria-pressed") == "true"
    assert browser.charts[0].accessible_name.startswith("Heat map of Memory bandwidth")
    browser.press("TAB", "ARROW_DOWN", "ARROW_DOWN", "END")
    assert browser.tooltip.startswith("After 59 min 50 s")
    assert "n2 about 50 GB/s" in browser.tooltip

    browser.press("TAB", "ARROW_RIGHT")
    assert browser.tooltip.startswith("After 30 s")
    assert "n5 40 GFlop/s" in browser.texts("[aria-live]")[0]
    browser.press("HOME", "+")
    await_range(browser, 0, 1800)
    browser.press("0", "ESCAPE")
    await_range(browser, 0, 3600)
    assert browser.tooltip == ""
    browser.tab_to("The median node")
    assert "Intensity 2 Flop/B" in browser.tooltip


def test_a_value_appears_at_the_pointer(browser, jobwarden, tmp_path):
    series = {(f"n{node}", "cpu_usage_user", ""): 50 + node for node in range(48)}
    page = page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series, steps=12))
    browser.open(page, height=650)
    for across in (0.01, 0.99):
        spot = browser.spot(0, across, 0.01)
        browser.hover(spot)
        assert "n0 about 50 %" in browser.tooltip
        box = browser.run("return document.querySelector('.tooltip').getBoundingClientRect()")
        assert 0 < spot["y"] - box["bottom"] < 20
        assert min(abs(box[side] - spot["x"]) for side in ("left", "right")) < 20
        assert min(box["top"], box["left"], 650 - box["bottom"], 1100 - box["right"]) > 0


def test_printing_redraws_in_light_colours_at_the_width_of_paper(browser, straggler):
    browser.open(straggler, scheme="dark")
    browser.run(
        """addEventListener("beforeprint", () => window.printed = [
          getComputedStyle(document.body).color,
          document.querySelector(".chart").chart.plot.width])"""
    )
    document = base64.b64decode(browser.command("Page.printToPDF", {})["data"])
    assert browser.run("return printed") == ["rgb(27, 33, 41)", 660]
    assert document.startswith(b"%PDF")


def test_the_whole_table_fits_on_a4(browser, jobwarden, tmp_path):
    metrics = ("cache_misses_per_instruction", "a_metric_of_the_site_" + "x" * 59)
    series = {("n1", metric, cpu): 1.234e-5 * cpu for metric in metrics for cpu in range(128)}
    page = page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series, steps=6))
    between_margins = int((210 - 2 * 12) / 25.4 * 96)
    browser.open(page, between_margins, media="print")
    assert "L1 misses per instruction cache_misses_per_instruction" in browser.texts("tbody th")
    table = browser.driver.find_element("css selector", "table").rect
    assert table["x"] + table["width"] <= between_margins


@pytest.mark.parametrize(
    ("card", "sensor", "field", "title"),
    [
        (1, "core", "temp", "GPU temperature"),
        (2, "memory", "memory_temp", "GPU memory temperature"),
    ],
)
def test_a_pause_names_its_gpu_and_sensor(
    browser, jobwarden, gpu, trainer, card, sensor, field, title
):
    for _ in range(2):
        gpu.add()
    for index in range(3):
        gpu.set(index=index, memory_temp=60, utilization=90)
    run = jobwarden.start(*OFTEN, "--memory-pause-threshold-c", 90)
    for start, celsius in ((1, 96), (1, 60), (2, 60)):
        trainer.await_start(start)
        await_samples(jobwarden)
        gpu.set(index=card, **{field: celsius})
    trainer.finish()
    assert run.wait() == 0
    browser.open(page_of(jobwarden, "report", "last"))
    began, ended = run.report["guard"]["events"]
    *cause, length, _, when, end = browser.texts(".pauses tbody tr > *")
    assert when == began["time"].replace("T", " ").replace("Z", " UTC")
    assert float(length.split()[0]) == pytest.approx(
        ended["elapsed_s"] - began["elapsed_s"], abs=0.06
    )
    assert [*cause, end] == [f"GPU {card}", f"{sensor} at 96 °C, threshold 90 °C", "resumed"]
    assert browser.charts[0].accessible_name.startswith(f"{title} over time, max 96 °C")
    assert browser.texts(".legend")[0].startswith(f"GPU {card} 2 other GPUs")
    assert browser.texts("[aria-pressed=true]") == [title]
    assert browser.share(0, "warning", 0, 0.12) > 0  # The pause's dot, above its threshold.
    if sensor == "memory":
        assert browser.run("return arguments[0].chart.plot.scales.y.max", browser.charts[1]) < 96


@pytest.mark.parametrize("cards", [3, 4, 8])
def test_an_idle_and_a_stalled_gpu_stand_out(browser, jobwarden, tmp_path, cards):
    def working(card, busy, idle):
        return lambda at: idle if card == 0 or (card == 1 and at > 0.5) else busy

    series = {}
    for card in range(cards):
        series["n1", "gpu_utilization", card] = working(card, 95, 0)
        series["n1", "gpu_temperature", card] = working(card, 70, 35)
    browser.open(page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series)))
    for choice, tone in (("GPU utilization", "red"), ("GPU temperature", "blue")):
        browser.click(choice)
        assert browser.labels(0, 1)[:2] == ["GPU 0", "GPU 1"]
        assert browser.share(0, tone, 0, 2 / cards) == pytest.approx(0.72, abs=0.05)
        assert browser.share(0, "level", 2 / cards, 1) > 0.9
    browser.scroll_to(2)
    browser.hover(browser.spot(2, 0.75))
    healthy = " ".join(f"GPU {card} 95 %" for card in range(2, cards))
    assert f"GPU 0 0 % GPU 1 0 % {healthy}" in browser.tooltip
    assert browser.share(2, "line", 0.3, 0.7) == 0  # Where the median of four was.
    assert min(browser.share(2, tone) for tone in ("line", "series-2", "series-3")) > 0


def test_of_two_gpus_only_the_idle_one_is_marked(browser, jobwarden, tmp_path):
    series = {("n1", "gpu_utilization", card): 95 * card for card in range(2)}
    browser.open(page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series)))
    assert browser.labels(0, 2) == ["\N{MINUS SIGN}100 %", "0 %"]
    assert browser.share(0, "level", 0.5, 1) > 0.9


@pytest.mark.parametrize(("cards", "options"), [(1, ()), (4, ("--bucket-seconds", 480)), (12, ())])
def test_a_peak_of_a_minute_in_a_day_survives(browser, jobwarden, tmp_path, cards, options):
    series = {("n1", "gpu_temperature", card): 70 for card in range(cards)}
    series["n1", "gpu_temperature", 0] = lambda at: {723: 95, 100: 41}.get(round(at * 1440), 70)
    samples = write_samples(tmp_path / "s.csv", series, seconds=86400, steps=1440)
    jobwarden.json("import", samples, *options)
    browser.open(page_of(jobwarden, "report", "last"))
    (line,) = browser.data["timelines"]
    assert {cell: value for cell, value in enumerate(line["most"]) if value != 70} == {90: 95}
    assert {cell: value for cell, value in enumerate(line["least"]) if value != 70} == {12: 41}
    assert browser.share(-1, "peak", 0, 0.15) > 0
    browser.scroll_to(-1)
    browser.hover(browser.spot(-1, 90.5 / 180))
    assert "Single readings 70 to 95 °C" in browser.tooltip
    row = dict(zip(browser.texts("thead th"), browser.texts("tbody tr > *"), strict=True))
    assert row["Max"] == "95.0"


@pytest.mark.parametrize("nodes", [6, 100])
def test_a_slow_node_that_starts_late_is_on_top(browser, jobwarden, tmp_path, nodes):
    series = {
        (f"n{node}", "cpu_usage_user", ""): lambda at: 10 if at < 0.5 else 90
        for node in range(nodes)
    }
    early = write_samples(tmp_path / "a.csv", series, steps=20)
    slow = {("late", "cpu_usage_user", ""): 72}
    late = write_samples(tmp_path / "b.csv", slow, START + 2160, 1440, 8)
    browser.open(page_of(jobwarden, "aggregate", early, late))
    assert browser.labels(0, 1)[0] == "late"
    assert browser.labels(0, 2)[:2] == ["\N{MINUS SIGN}20 %", "0 %"]


@pytest.mark.parametrize(
    ("name", "width", "label"),
    [
        ("gpu-node-0{}.cluster.example.edu", 1100, "gpu-node-0{}"),
        ("gpu-node-0{}.cluster.example.edu", 360, "gpu-node-0{}"),
        ("accelerated-partition-rack{}-compute-blade", 360, "…rack{}-…"),
        ("averylongnamewithout{}anyseparatoratallinit", 360, "…{}anyseparato…"),
    ],
)
def test_labels_keep_what_differs(browser, jobwarden, tmp_path, name, width, label):
    series = {(name.format(node), "cpu_usage_user", ""): 80 + node for node in range(1, 9)}
    browser.open(page_of(jobwarden, "aggregate", write_samples(tmp_path / "s.csv", series)), width)
    assert browser.labels(0, 1) == [label.format(node) for node in range(1, 9)]


def test_clock_times_are_those_of_the_zone_even_when_it_changes(browser, jobwarden, tmp_path):
    night = 1774742400  # 2026-03-29T00:00:00Z, an hour before summer time begins.
    series = {("n1", "gpu_utilization", 0): lambda at: 95 if at < 0.5 else 0}
    samples = write_samples(tmp_path / "s.csv", series, night, 3 * 3600, 360)
    browser.open(page_of(jobwarden, "aggregate", samples, "--timezone", "Europe/Oslo"))
    assert "When: at about 2026-03-29 03:30:00 CEST" in browser.text
    assert {"0\n01:00", "1 h\n03:00"} <= set(browser.labels(0, 0))
    browser.tab_to("GPU utilization")
    assert browser.tooltip.startswith("After 30 s · 2026-03-29 01:00:30 CET")


def test_fresh_and_finer_data_keep_the_reader_in_place(browser, jobwarden, tmp_path):
    def show(level, start, seconds):
        series = {("n1", "gpu_utilization", card): 90 for card in range(2)}
        series |= {("n1", "gpu_memory_used", card): level for card in range(2)}
        series |= {("n1", "gpu_power", card): 300 for card in range(2)}
        samples = write_samples(tmp_path / "s.csv", series, START + start, seconds)
        browser.open(page_of(jobwarden, "aggregate", samples))
        return browser.data

    finer, longer = show(5e8, 900, 1800), show(6e9, 0, 7200)
    show(4e9, 0, 3600)
    browser.run(
        "window.zooms = []; document.addEventListener('jobzoom', (e) => zooms.push(e.detail))"
    )
    browser.click("GPU power")
    browser.click("+")
    browser.tab_to("GPU memory used")
    focused = browser.focused
    assert "GPU 0 4 GB" in browser.tooltip
    browser.run("jobPage.update(arguments[0])", longer)
    assert "GPU 0 6 GB" in browser.tooltip
    browser.run("jobPage.refine(arguments[0], 900, 2700)", finer)
    assert "GPU 0 0.5 GB" in browser.tooltip  # Its own page has it in MB.
    assert (browser.focused, browser.texts("[aria-pressed=true]")) == (focused, ["GPU power"])
    for line in finer["timelines"]:
        for cells in (line["median"], *(row["cells"] for row in line["each"])):
            cells[:-1] = [None] * (len(cells) - 1)
    browser.run("jobPage.refine(arguments[0], 900, 2700)", finer)
    assert "GPU 0 6 GB" in browser.tooltip  # Finer data that begins late erases nothing.
    browser.press("0")
    assert "GPU 0 6 GB" in browser.tooltip
    assert browser.run("return zooms") == [
        {"from": 900, "to": 2700, "whole": False},
        {"from": 0, "to": 7200, "whole": True},
    ]


def test_figures_of_only_the_latest_part_are_drawn_there(browser, jobwarden, tmp_path):
    jobwarden.json("import", write_samples(tmp_path / "s.csv", {("n1", "gpu_power", 0): 300}))
    query(
        jobwarden.store,
        "UPDATE job SET figures_from_ns = start_ns, start_ns = start_ns - 7200000000000",
    )
    browser.open(page_of(jobwarden, "report", "last"))
    assert "are of the time since 2026-01-05 10:00:00 UTC" in browser.text
    browser.tab_to("GPU power")
    assert browser.tooltip.startswith("After 2 h · 2026-01-05 10:00:10 UTC")


def test_plots_of_the_first_format_are_drawn(browser, jobwarden):
    store = shutil.copy(TESTS / "formats/store-2.db", jobwarden.folder)
    (job,) = query(
        store,
        """SELECT job_id FROM job JOIN job_plots USING (job_key)
        WHERE hex(plots) LIKE '01%' ORDER BY length(plots) DESC LIMIT 1""",
    )[0]
    browser.open(page_of(jobwarden, "report", job, "--store", store))
    assert browser.share(-1, "line") > 0
    assert "grey band" not in browser.text


def test_lines_of_different_lengths_share_a_chart(browser, straggler):
    browser.open(straggler)
    lines = [
        {"name": HOSTILE_NAME, "seconds": 60, "values": [1, 2]},
        {"name": "longer", "seconds": 120, "values": [3, 4, 5]},
    ]
    script = "pageCharts.addLines(document.getElementById('details'), arguments[0])"
    browser.run(script, {"title": "Compared", "unit": "W", "lines": lines})
    browser.tab_to("Compared")
    assert browser.tooltip.endswith(f"{HOSTILE_NAME} 1 W longer 3 W")
    browser.press("END")
    assert browser.tooltip.endswith("no data longer 5 W")
    assert min(browser.share(-1, tone) for tone in ("series-1", "series-2")) > 0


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
    assert len(browser.charts) == 1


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
    assert HOSTILE_NAME in browser.charts[0].accessible_name
    browser.tab_to("Heat map")
    assert HOSTILE_NAME in browser.tooltip
    assert browser.run("return [window.ran, document.images.length]") == [None, 0]


def test_a_job_of_one_reading_has_a_page(browser, jobwarden, tmp_path):
    (tmp_path / "one.csv").write_text("time,node,metric,id,value\n1767607200,n1,mem_free,,5e9\n")
    browser.open(page_of(jobwarden, "aggregate", "one.csv"))
    assert "Nothing to report" in browser.text
    assert "mem_free" in browser.text


def test_the_real_32_node_job(browser, jobwarden):
    browser.open(page_of(jobwarden, "aggregate", shared_data("job-archive/emmy-1403244")))
    assert len(browser.labels(0, 1)) == 32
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
        series |= {(f"n{node}", metric, ""): lambda _: noise.random() for node in range(8)}
    page = page_of(jobwarden, "aggregate", write_samples(tmp_path / "big.csv", series, steps=12))
    assert page.stat().st_size < 900_000
    browser.open(page)
    assert [len(browser.data[kind]) for kind in ("heatMaps", "timelines")] == [4, 64]
    assert "and 14 more, in the JSON" in browser.text
    assert "n3141 lagged" in browser.text
    rows = browser.data["heatMaps"][0]["rows"]
    assert (rows[0]["name"], sum(row["members"] for row in rows)) == ("n3141", 4096)
    assert browser.share(0, "red", 0, 1 / len(rows)) > 0.7
    assert browser.share(1, "band") > 0.4
