"""Headless Chromium, used as a person uses it."""

import json
import os
import shutil

import pytest

# The share of a chart's pixels, or of one band of its rows, that have about this colour.
SHARE_OF_COLOUR = """
const [element, name, from, to] = arguments;
const { ctx, bbox } = element.chart.plot;
const colour = getComputedStyle(element).getPropertyValue(`--${name}`).trim();
const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const { data } = ctx.getImageData(
  bbox.left, bbox.top + from * bbox.height, bbox.width, (to - from) * bbox.height);
let count = 0;
for (let at = 0; at < data.length; at += 4)
  count += data[at + 3] > 20 && wanted.every((one, part) => Math.abs(data[at + part] - one) < 24);
return (4 * count) / data.length;
"""


class Browser:
    def __init__(self):
        if "JOBWARDEN_REQUIRE_BROWSER" not in os.environ:
            pytest.importorskip("selenium", reason="scripts/install-packages browser installs it")
            if not shutil.which("chromedriver"):
                pytest.skip("no chromedriver; scripts/install-packages browser installs it")
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        for option in (
            "--headless=new",
            "--no-sandbox",  # Chromium has none for root.
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--remote-debugging-pipe",
        ):
            options.add_argument(option)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.run = self.driver.execute_script
        self.command = self.driver.execute_cdp_cmd

    def close(self):
        self.driver.quit()

    def emulate(self, width=1100, scheme="light", height=900, media=""):
        """A narrow screen is a phone's, with touch."""
        phone = width < 500
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone}
        self.command("Emulation.setDeviceMetricsOverride", screen)
        self.command("Emulation.setTouchEmulationEnabled", {"enabled": phone})
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.command("Emulation.setEmulatedMedia", {"media": media, "features": features})

    def open(self, path, *screen, **more):
        """Opens a file, which must load nothing else."""
        self.emulate(*screen, **more)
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

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.innerText)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    @property
    def text(self):
        return self.run("return document.body.innerText")

    @property
    def charts(self):
        return self.driver.find_elements("css selector", ".chart")

    @property
    def data(self):
        return json.loads(self.run("return document.getElementById('data').textContent"))

    @property
    def tooltip(self):
        return "".join(self.texts(".tooltip:not([hidden])"))

    def share(self, chart, colour, top=0, bottom=1):
        return self.run(SHARE_OF_COLOUR, self.charts[chart], colour, top, bottom)

    def labels(self, chart, axis):
        """What is written along an axis. A heat map has names on axis 1, and differences on 2."""
        script = "return arguments[0].chart.plot.axes[arguments[1]]._values"
        return self.run(script, self.charts[chart], axis)

    def spot(self, chart, across, down=0.5):
        """A place in a chart, by shares of its width and height, in the window's pixels."""
        area = self.run(
            "return arguments[0].chart.plot.over.getBoundingClientRect().toJSON()",
            self.charts[chart],
        )
        return {"x": area["x"] + across * area["width"], "y": area["y"] + down * area["height"]}

    def scroll_to(self, chart):
        self.run("arguments[0].scrollIntoView({block: 'center'})", self.charts[chart])

    def click(self, text):
        self.driver.find_element("xpath", f"//button[text()='{text}']").click()

    def hover(self, spot):
        self.command("Input.dispatchMouseEvent", {"type": "mouseMoved", **spot})

    def drag(self, start, end):
        for kind, spot in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            event = {"type": kind, "button": "left", "clickCount": 1, **spot}
            self.command("Input.dispatchMouseEvent", event)

    def touch(self, first, *later):
        """One finger comes down, moves through the later spots, and is lifted."""
        steps = [("touchStart", [first]), *(("touchMove", [spot]) for spot in later)]
        for kind, points in [*steps, ("touchEnd", [])]:
            self.command("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def press(self, *keys):
        """Each is a character, or a name such as TAB."""
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def tab_to(self, name):
        """Presses Tab until what has the focus is called so by a screen reader."""
        for _ in range(40):
            self.press("TAB")
            if self.focused.accessible_name.startswith(name):
                return
        raise AssertionError(f"Tab does not reach {name}")
