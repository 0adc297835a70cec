"""The HTML report in headless Chromium. No test may log an error or make a request."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]


@pytest.fixture(scope="module")
def browser():
    """The one that $CHROMIUM names, or else the first on PATH."""
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH, and $CHROMIUM does not name it")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(viewport={"width": 1400, "height": 1500})


@pytest.fixture
def report(seamline, tab, tmp_path):
    """Run a command, and open the page that it writes."""
    file = tmp_path / "report.html"
    problems = []
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(str(error)),
        "request": lambda request: request.url == file.as_uri() or problems.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(*args, status=0):
        seamline.run(*args, "-o", file, status=status)
        tab.goto(file.as_uri())
        return tab

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


def column(page, key):
    return page.locator(f"#rows .{key}").all_text_contents()


def export(page, kind):
    with page.expect_download() as download:
        page.click(f"#export-{kind}")
    text = Path(download.value.path()).read_text()
    return json.loads(text)["ops"] if kind == "json" else list(csv.DictReader(text.splitlines()))


def test_sort_filter_search_and_export(report, seamline, example):
    ops = seamline.json("plan", example)["ops"]
    page = report("plan", example)
    page.click("#head button:text-is('Cost')")
    by_cost = [op["output"] for op in sorted(ops, key=lambda op: -op["cost"])]
    assert column(page, "output")[:5] == by_cost[:5]

    page.select_option("#filter-device", "CPU")
    on_cpu = {op["output"]: op for op in ops if op["device"] == "cpu"}
    assert set(column(page, "output")) == set(on_cpu)
    for kind in ("json", "csv"):
        costs = {op["output"]: float(op["cost"]) for op in export(page, kind)}
        assert costs == pytest.approx({name: op["cost"] for name, op in on_cpu.items()}, rel=1e-5)

    page.fill("#search", "RUNNING")
    assert column(page, "output") == ["running_sum"]
    page.click("#clear")
    page.select_option("#filter-type", "conv")
    assert column(page, "op") == [op["op"] for op in ops if op["op"] == "conv"]
    page.click("#clear")
    page.select_option("#filter-cause", page.text_content("#filter-cause :has-text('max_pool')"))
    assert column(page, "op") == ["max_pool"]
    expect(page.locator(".item[aria-pressed=true]")).to_contain_text("max_pool")


def test_the_strip_the_diagram_and_the_table_are_linked(report, example):
    page = report("plan", example)
    page.click("#diagram [role=button]:has-text('cumsum')")
    assert column(page, "op") == ["cumsum"]
    expect(page.locator(".strip.shown > .on")).to_have_attribute("data-device", "CPU")

    page.click(".strip.shown > :nth-child(2)")
    assert column(page, "op") == ["max_pool"]
    expect(page.locator("#diagram .on")).to_contain_text("max_pool")

    page.click("#clear")
    page.click("#rows .output:text-is('running_sum')")
    expect(page.locator("#diagram .current")).to_contain_text("cumsum")
    expect(page.locator(".strip.shown > :nth-child(4)")).to_contain_class("current")
    page.click("#detail button:text-is('running_mean')")
    expect(page.locator("#rows [aria-selected=true] .output")).to_have_text("running_mean")


def test_compute_units_theme_pan_and_zoom(report, seamline, example):
    page = report("plan", example)
    page.click("#plans button:text-is('cpu-and-gpu')")
    ops = seamline.json("plan", example, "--units", "cpu-and-gpu")["ops"]
    assert [op["device"].lower() for op in export(page, "json")] == [op["device"] for op in ops]

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.click("#theme")
    assert page.evaluate(background) != light

    svg = page.locator("#diagram svg")
    fitted = svg.bounding_box()
    page.click("#zoom-in", click_count=3)
    zoomed = svg.bounding_box()
    assert zoomed["width"] > 1.5 * fitted["width"]
    card = page.locator("#part-0").bounding_box()
    page.mouse.move(300, card["y"] + 10)
    page.mouse.down()
    page.mouse.move(240, card["y"] + 10, steps=3)
    page.mouse.up()
    assert svg.bounding_box()["x"] == pytest.approx(zoomed["x"] - 60, abs=2)
    expect(page.locator("#clear")).to_be_hidden()  # a drag is not a click


def test_the_keyboard_reaches_everything(report, example):
    page = report("plan", example)
    page.keyboard.press("/")
    page.keyboard.type("cumsum")
    assert column(page, "op") == ["cumsum"]
    page.keyboard.press("Escape")

    page.focus(".strip.shown")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert column(page, "op") == ["max_pool"]

    page.focus("#diagram")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    listed = column(page, "output")
    assert listed[0] == "stem_down"
    page.focus("#table")
    page.keyboard.press("End")
    page.keyboard.press("ArrowUp")
    expect(page.locator("#detail h3")).to_contain_text(listed[-2])


def test_a_diff_switches_between_predicted_and_actual(report, example, capture):
    page = report("diff", example, capture, status=1)
    page.click(".item:has-text('ANE, not CPU')")
    assert [column(page, key) for key in ("op", "predicted", "actual")] == [
        ["cumsum"],
        ["CPU"],
        ["ANE"],
    ]
    expect(page.locator("#diagram .on")).to_contain_text("≠")
    actual = page.locator(".strip.shown > *").count()
    page.click("#plans button:text-is('Predicted')")
    assert page.locator(".strip.shown > *").count() == actual + 2


def test_opt_switches_between_before_and_after(report, chain, tmp_path):
    rules = tmp_path / "acos.rules"
    rules.write_text("version 1\ndialect mil\nsupport mine on npu { match acos }\n")
    page = report("opt", *chain(["relu", "acos"]), "--rules", rules)
    assert column(page, "device") == ["NPU", "NPU"]
    page.click("#diagrams button:text-is('Side by side')")
    page.click("#diagram [role=button]:has-text('CPU')")
    expect(page.locator("#plans [aria-pressed=true]")).to_have_text("Before")
    assert column(page, "device") == ["CPU"]


def test_names_stay_text(report, awkward):
    model, names = awkward
    page = report("plan", *model, "--view", "ops")
    assert page.text_content("h1") == model[0].name
    assert column(page, "output") == names
    assert set(names) <= set(page.locator("#diagram text").all_text_contents())
    assert [op["output"] for op in export(page, "json")] == names
    disarmed = [f"'{name}" if name.startswith("=") else name for name in names]
    assert [op["output"] for op in export(page, "csv")] == disarmed


def test_twenty_thousand_ops_make_few_rows(report, chain):
    page = report("plan", *chain((["relu"] * 49 + ["acos"]) * 400))
    expect(page.locator("#count")).to_have_text("20,000 ops")
    page.focus("#table")
    page.keyboard.press("End")
    assert column(page, "output")[-1] == "v19999"
    assert page.locator("#rows .row").count() < 100
    page.fill("#search", "acos")
    expect(page.locator("#count")).to_contain_text("400 of 20,000 ops")


def test_a_record_brings_its_measured_times(report, corpus):
    record = corpus / "recorded/xcode/classifier.mlperf"
    [model] = (corpus / "placements/other-chips/yolo-classifier").glob("model.*")
    page = report("diff", model, record, status=(0, 1))
    for label in ("Compile", "Load", "Prediction"):
        expect(page.locator(f"#facts div:has(dt:text-is('{label}'))")).to_contain_text("measured")
