import json

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By

# Notes the text that a canvas has drawn since it was last cleared, and where.
WATCH_CANVAS = """
window.drawn = [];
const { scale, fillText } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  scale(...factors) { drawn = []; scale.apply(this, factors); },
  fillText(text, x, y, ...rest) {
    const { left, top } = this.canvas.getBoundingClientRect();
    drawn.push({ text, x: left + x, y: top + y, font: this.font, alpha: this.globalAlpha });
    fillText.call(this, text, x, y, ...rest);
  },
});
"""
TWO_FRAMES = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


class Page:
    TABS = ("overview", "findings", "graph", "timeline", "host", "barriers", "pipelines", "run")

    def __init__(self, lab, browser):
        self.lab, self.browser = lab, browser

    def open(self, path, address=""):
        self.browser.get(f"{path.as_uri()}#{address}")
        self.settle()

    def play(self, scenario, address="", **options):
        result = self.lab.play(scenario, validation=None, **options)
        self.open(result.report_paths[0].with_suffix(".html"), address)
        return result

    def settle(self):
        self.browser.execute_async_script(TWO_FRAMES)

    def script(self, source):
        return self.browser.execute_script(source)

    def go(self, address):
        self.script(f"location.hash = {json.dumps(address)}")
        self.settle()

    def press(self, *keys):
        for key in keys:
            webdriver.ActionChains(self.browser, duration=0).send_keys(key).perform()
            self.settle()

    def follow(self, link_text):
        self.browser.find_element(By.PARTIAL_LINK_TEXT, link_text).click()
        self.settle()

    def click_drawn(self, text):
        (place,) = self.drawn(text)
        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to_location(int(place["x"]) + 2, int(place["y"])).click()
        actions.perform()
        self.settle()

    def texts(self, selector):
        return [each.text for each in self.browser.find_elements(By.CSS_SELECTOR, selector)]

    def text(self, selector="main"):
        return "\n".join(self.texts(selector))

    def drawn(self, text=None):
        return [each for each in self.script("return drawn") if text in (None, each["text"])]

    def drawn_texts(self):
        return [each["text"] for each in self.drawn()]

    @property
    def address(self):
        return self.script("return location.hash.slice(1)")

    def requests(self):
        log = self.browser.get_log("performance")
        events = (json.loads(entry["message"])["message"] for entry in log)
        wanted = "Network.requestWillBeSent"
        return [each["params"]["request"]["url"] for each in events if each["method"] == wanted]

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.settle()


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox refuses root, and containers often lack what it needs.
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1360,1000")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as chromium:
        chromium.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH_CANVAS})
        yield chromium


@pytest.fixture
def page(lab, browser):
    """Any exception in the page, or breach of its security policy, fails the test."""
    yield Page(lab, browser)
    assert browser.get_log("browser") == []
