"""How the page of a plan behaves, in each browser."""

import csv
import json

import pytest
from selenium.webdriver import ActionChains, Keys


def test_sort_filter_and_export(report, seamline, example):
    ops = seamline.json("plan", example)["ops"]
    page = report("plan", example)
    page.click("#head button", "Cost")
    by_cost = [op["output"] for op in sorted(ops, key=lambda op: -op["cost"])]
    assert page.column("output")[:5] == by_cost[:5]

    page.select("#filter-device", "CPU")
    on_cpu = {op["output"]: op["cost"] for op in ops if op["device"] == "cpu"}
    assert set(page.column("output")) == set(on_cpu)
    name, text = page.export("csv")
    assert name == "keyword_spotter-m4-all-ops.csv"
    for rows in (csv.DictReader(text.splitlines()), json.loads(page.export("json")[1])["ops"]):
        assert {op["output"]: float(op["cost"]) for op in rows} == pytest.approx(on_cpu, rel=1e-5)

    page.click("#plans button", "cpu-and-gpu")
    assert page.column("output") == []
    page.select("#filter-device", "GPU")
    page.select("#filter-type", "cumsum")
    assert page.column("output") == ["running_sum"]
    assert page.export("json")[0] == "keyword_spotter-m4-cpu-and-gpu-ops.json"


def test_search_knows_devices_indices_whys_and_shapes(report, seamline, example):
    ops = seamline.json("plan", example)["ops"]
    page = report("plan", example)

    def found(query):
        page.search(query)
        return page.column("output")

    # Some ops on the ANE are "a tie with the CPU".
    assert found("CPU") == [op["output"] for op in ops if op["device"] == "cpu"]
    assert found("unsupported") == [op["output"] for op in ops if op["why"] == "unsupported"]
    assert found("RUNNING cpu") == ["running_sum"]
    assert found(str(ops[1]["index"])) == found(f"#{ops[1]['index']}") == [ops[1]["output"]]
    assert found("1x64x64") == found("1×64×64") == [op["output"] for op in ops[:8]]


def test_ops_have_their_source_line_and_partition(report, root, chain, tmp_path):
    model = chain(["relu", "acos", "relu"])
    entries = [
        {"function": "main", "op": op, "output": f"v{i}", "module": "net"}
        | {"file": "nets.py", "line": line}
        for i, (op, line) in enumerate([("relu", 160), ("acos", 16), ("relu", 161)])
    ]
    (tmp_path / "map.json").write_text(json.dumps({"schema": 1, "source_map": entries}))
    page = report("plan", *model, "--source-map", tmp_path / "map.json")
    assert "acos (nets.py:16)" in page.text("#answers")
    page.search("nets.py:16")
    assert page.column("output") == ["v1"]
    assert "nets.py:16" in page.text("#rows .name")
    assert "nets.py:16" in page.texts("#detail dd")

    page = report("plan", root / "tests/examples/pytorch/transformer.onnx")
    page.search("partition 1")
    assert {text.rsplit(" · ")[-1] for text in page.texts("#rows .name small")} == {"partition 1"}
    assert "partition 1" in page.text("#diagram .on")


def test_the_findings_the_strip_the_diagram_and_the_table_are_linked(report, example):
    page = report("plan", example)
    page.click("#answers button")
    assert page.column("op") == ["max_pool"]
    assert page.in_sight("#rows .row") == [True]

    page.click("#diagram .card", "cumsum")
    assert page.column("op") == ["cumsum"]
    assert page.each(".shown .strip > .on", "e.dataset.device") == ["CPU"]

    page.click(".shown .strip > :nth-child(2)")
    assert "max_pool" in page.text("#diagram .card.on")
    page.click("#detail button", "stem_relu2")
    assert page.texts("#rows [aria-selected=true] .output") == ["stem_relu2"]
    assert page.each(".shown .strip > *", "e.matches('.current')").index(True) == 0


@pytest.mark.parametrize("view", ["Segments", "Boundaries", "Ops"])
def test_a_switch_lists_its_ops_and_they_mark_it(report, example, view):
    page = report("plan", example)
    page.click("#diagrams button", view)
    page.click("#diagram .switch :is(b, text)")
    assert page.column("output") == ["stem_relu2", "context_pool"]
    assert "switch ANE → CPU" in page.text("#count")
    page.press(Keys.ESCAPE)
    page.press(Keys.ENTER, on="#diagram .switch")
    assert page.column("output") == ["stem_relu2", "context_pool"]

    page.click("#rows .output", "stem_relu2")
    assert page.each("#diagram .switch", "e.matches('.current')")[:2] == [True, False]
    assert "ANE → CPU, 3.1 MiB" in page.texts("#detail button")


def test_the_detail_follows_the_list_and_the_selection_stays(report, example):
    page = report("plan", example)
    page.search("running")
    page.click("#rows .output", "running_sum")

    def chosen():
        [name] = page.texts("#rows [aria-selected=true] .output")
        assert f" {name} = " in page.text("#detail h3")
        return name

    page.search("")
    page.click("#diagrams button", "Boundaries")
    assert (chosen(), len(page.texts("#diagram .current:not(.switch)"))) == ("running_sum", 1)
    page.click("#plans button", "cpu-and-gpu")
    assert (chosen(), page.text("#detail .pill")) == ("running_sum", "GPU")
    page.select("#filter-type", "conv")
    assert chosen() == "stem_down"
    page.search("no such op")
    assert page.each("#detail", "e.hidden") == [True]


def test_the_keyboard_reaches_everything(report, example):
    page = report("plan", example)
    page.press(Keys.TAB, Keys.ENTER, on="#plans button")
    assert page.texts("#plans [aria-pressed=true]") == ["cpu-and-ne"]
    page.press("/", "cumsum")
    assert page.column("op") == ["cumsum"]
    page.press(Keys.ESCAPE)

    page.press(Keys.RIGHT, Keys.RIGHT, on=".shown .strip")
    assert page.column("op") == ["max_pool"]

    page.press(Keys.TAB, Keys.ENTER, on="#diagram")
    listed = page.column("output")
    assert listed[0] == "stem_down"
    page.press(Keys.END, Keys.UP, on="#table")
    assert listed[-2] in page.text("#detail h3")


def test_theme_pan_and_zoom(report, example):
    page = report("plan", example, "--view", "ops")
    light = page.each("body", "getComputedStyle(e).backgroundColor")
    page.click("#theme")
    assert page.each("body", "getComputedStyle(e).backgroundColor") != light

    [natural] = page.each("#diagram svg", "e.getBoundingClientRect().width")
    page.press("+", "+", "+", on="#diagram")
    assert page.each("#diagram svg", "e.getBoundingClientRect().width")[0] > 1.5 * natural
    shape = page.find("#diagram")
    page.js("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", shape)
    [top] = page.each("#diagram", "e.scrollTop")
    drag = ActionChains(page.driver, duration=0).click_and_hold(shape)
    page.perform(drag.move_by_offset(0, -30).move_by_offset(0, -30).release())
    assert page.each("#diagram", "e.scrollTop")[0] == pytest.approx(top + 60, abs=2)
    assert page.each("#clear", "e.hidden") == [True]  # a drag is not a click


@pytest.mark.parametrize("width", [1280, 400])
def test_a_row_shows_name_device_cost_and_reason_together(report, chain, width):
    name = "model_encoder_layers_11_attention_output_projection_cast_fp16"
    page = report("plan", *chain(["relu", "acos"], ["v0", name]), width=width)
    page.click("#diagram .card", "acos")
    assert page.in_sight("#rows :is(.output, .device, .measure, .reason), #detail") == [True] * 5
    clipped = "e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1"
    assert page.each("#rows .output > *", clipped) == [True, False]
    assert page.text("#rows .output > :last-child").endswith("cast_fp16")
    assert page.each("#rows .reason > *", clipped) == [False]


def test_a_phone_gets_legible_text_and_sees_what_a_tap_lists(report, example):
    page = report("plan", example, width=400)
    assert page.in_sight("#headline, #answers dd") == [True] * 4
    for tapped in ("#sections .item > button", ".shown .strip > :nth-child(2)"):
        page.click(tapped)
        assert (page.column("op"), page.in_sight("#rows .row")) == (["max_pool"], [True])
    for view in ("Segments", "Boundaries", "Ops"):
        page.click("#diagrams button", view)
        assert page.smallest_text() > 11.9
        assert not page.scrolls_sideways()


def test_names_stay_text(report, awkward):
    model, names = awkward
    page = report("plan", *model, "--view", "ops")
    assert page.text("h1") == model[0].name
    assert page.column("output") == names
    assert set(names) <= set(page.texts("#diagram text"))
    assert [op["output"] for op in json.loads(page.export("json")[1])["ops"]] == names
    disarmed = [f"'{name}" if name.startswith("=") else name for name in names]
    assert [op["output"] for op in csv.DictReader(page.export("csv")[1].splitlines())] == disarmed


@pytest.fixture(scope="session")
def long_chain(chain):
    return chain((["relu"] * 49 + ["acos"]) * 400)


def test_twenty_thousand_ops_make_few_rows_and_tell_costs_apart(report, long_chain):
    page = report("plan", *long_chain)
    assert page.text("#count") == "20,000 ops"
    page.press(Keys.END, on="#table")
    assert page.column("output")[-1] == "v19999"
    assert len(page.column("row")) < 100
    *_, relu, acos = (float(text[:-1]) for text in page.texts("#rows .measure > span"))
    assert 0 < relu < acos < 0.1
    page.search("acos")
    assert page.text("#count").startswith("400 of 20,000 ops")
