"""Chromium, Firefox and WebKit under WebDriver, and a page open in one of them."""

import contextlib
import glob
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]


def need(what, *names):
    """The path of the first of these programs; without one, the test is skipped."""
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"{what} is not installed (looked for {', '.join(names)})")


def chromium(stack):
    options = webdriver.ChromeOptions()
    options.binary_location = need("Chromium", "chromium", "chromium-browser", "google-chrome")
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in QUIET)]
    for flag in flags + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    service = webdriver.ChromeService(need("Chromium's driver", "chromedriver"))
    return webdriver.Chrome(options, service)


def firefox(stack):
    options = webdriver.FirefoxOptions()
    options.binary_location = need("Firefox", "firefox-esr", "firefox")
    options.add_argument("-headless")
    own = Path(__file__).parents[3] / ".venv/gecko/bin/geckodriver"  # where tools/setup puts it
    service = webdriver.FirefoxService(need("Firefox's driver", "geckodriver", str(own)))
    return webdriver.Firefox(options, service)


def webkit(stack):
    """WebKitGTK has Safari's engine, and no headless mode."""
    driver = need("WebKit's driver", "WebKitWebDriver")
    options = webdriver.WebKitGTKOptions()
    browsers = sorted(glob.glob("/usr/lib/*/webkit2gtk-*/MiniBrowser"))
    options.binary_location = need("WebKit", "MiniBrowser", *browsers)
    options.add_argument("--automation")
    command = [need("Xvfb", "Xvfb"), "-displayfd", "1", "-screen", "0", "1440x1100x24"]
    screen = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(screen.terminate)
    env = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
    env["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # which would emulate a GPU
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(driver, env=env))


BROWSERS = {"chromium": chromium, "firefox": firefox, "webkit": webkit}


@contextlib.contextmanager
def launch(name):
    with contextlib.ExitStack() as stack:
        driver = BROWSERS[name](stack)
        stack.callback(driver.quit)
        driver.set_window_size(1400, 1050)
        yield driver


class Page:
    """A file in a frame of an exact size, as no browser's window can be as narrow as a phone."""

    def __init__(self, driver, file, width):
        self.driver, self.was_clicked = driver, False
        frame = file.with_suffix(f".{width}.html")
        size = f'width="{width}" height="800" style="border:0"'
        frame.write_text(f'<!DOCTYPE html><iframe src="{file.name}" {size}></iframe>')
        driver.get(frame.as_uri())
        driver.switch_to.frame(0)
        self.js("""window.problems = [];
            addEventListener('error', (event) => problems.push(event.message));
            addEventListener('securitypolicyviolation', (event) => problems.push(event.blockedURI));
            """)

    def problems(self):
        """Errors in the script, and requests. Only Chromium tells of those made while loading."""
        logged = self.driver.get_log("browser") if self.driver.name == "chrome" else []
        return self.js("return problems") + logged

    def js(self, script, *args):
        return self.driver.execute_script(script, *args)

    def each(self, selector, expression):
        """`expression`, of the element `e`, for each one that matches."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.js(script, selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        return " ".join(self.texts(selector))

    def column(self, key):
        return self.texts(f"#rows .{key}")

    def find(self, selector, text=""):
        """The first match that is exactly `text`, or else the first that has it."""
        found = self.js(
            """const [selector, text] = arguments, all = [...document.querySelectorAll(selector)];
            return (text && all.find((e) => e.textContent === text))
                || all.find((e) => e.textContent.includes(text))""",
            selector,
            text,
        )
        assert found, f"no {selector} has '{text}'"
        return found

    def perform(self, actions):
        """Returns once the page has drawn what came of them."""
        actions.perform()
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def click(self, selector, text=""):
        self.was_clicked = True
        found = self.find(selector, text)
        self.js("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", found)
        self.perform(webdriver.ActionChains(self.driver, duration=0).click(found))

    def press(self, *keys, on=None, text=""):
        if not self.was_clicked:
            self.click("h1")  # WebKit sends keys to a frame only once it has had a click
        if on:
            self.js("arguments[0].focus()", self.find(on, text))
        self.perform(webdriver.ActionChains(self.driver, duration=0).send_keys(*keys))

    def search(self, query):
        self.js(
            """const box = document.getElementById('search');
            box.value = arguments[0];
            box.dispatchEvent(new Event('input'))""",
            query,
        )

    def select(self, selector, text):
        Select(self.driver.find_element(By.CSS_SELECTOR, selector)).select_by_visible_text(text)

    def in_sight(self, selector):
        """For each match, whether it lies wholly within the window."""
        return self.each(
            selector,
            """{ const box = e.getBoundingClientRect();
                return box.width > 0 && box.left >= 0 && box.right <= innerWidth
                    && box.top >= 0 && box.bottom <= innerHeight }""",
        )

    def smallest_text(self):
        """In pixels, as drawn."""
        return self.js("""
            const sizes = [...document.querySelectorAll('body *')]
                .filter((e) => e.getClientRects().length > 0
                    && [...e.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
                .map((e) => parseFloat(getComputedStyle(e).fontSize)
                    * (e.getScreenCTM?.()?.a ?? 1));
            return Math.min(...sizes)""")

    def scrolls_sideways(self):
        return self.js("const e = document.documentElement; return e.scrollWidth > e.clientWidth")

    def export(self, kind):
        """The name and the text of the file that the page offers."""
        return self.driver.execute_async_script(
            """const [id, done] = arguments;
            let blob;
            URL.createObjectURL = (made) => (blob = made, 'blob:');
            HTMLAnchorElement.prototype.click = function () {
                blob.text().then((text) => done([this.download, text]));
            };
            document.getElementById(id).click()""",
            f"export-{kind}",
        )
