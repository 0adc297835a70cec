"""What the page of each command says, in each browser."""

import json
import re
from functools import partial

import pytest
from selenium.webdriver import Keys

from tests.targets.ethos import layers as ly
from tests.targets.ethos.tflite_builder import Op, build, fm


def answers(page):
    """What is wrong, how sure that is, and what to do, which the first screen must hold."""
    assert page.in_sight("#headline, #answers dd") == [True] * 4
    return page.texts("#answers dd")


def test_a_plan_opens_on_its_worst_cause(report, example):
    page = report("plan", example)
    wrong, sure, remedy = answers(page)
    assert "refuses max_pool: pool width 15 is above 8" in wrong
    assert "placement is sure" in sure
    assert re.match(r"Chain smaller pools.*would save about [\d.]+ ms", remedy)

    page.click("#plans button", "cpu-only")
    assert "excluded by the compute units" in answers(page)[0]
    assert set(page.column("reason")) == {"excluded by the compute units"}
    assert "unsupported" not in page.text("#verdict, #sections, #workspace")
    assert page.texts(".shown .hatched, #diagram .badge, #rows .bad") == []


def test_a_fix_names_its_rewrites_and_marks_what_they_changed(report, seamline, example):
    fix = seamline.json("fix", example)
    page = report("fix", example)
    assert "switches from 6 to 1" in page.text("#headline")
    assert "equal up to rounding" in answers(page)[1]
    assert page.in_sight("#totals > .scroller") == [True]
    assert "switches61" in page.text("#totals tr")
    items = dict(page.each(".item", "[e.querySelector('h3').textContent, e.textContent]"))
    for rewrite in fix["rewrites"]:
        if rewrite["name"] in fix["possible"]["rewrites"]:
            told = [rewrite[key] for key in ("summary", "precondition", "assumes", "recipe")]
            assert all(
                text in items[rewrite["name"]] for text in told if text not in (None, "none")
            )

    page.click("#sections .item > button")
    assert (page.column("op"), page.column("device")) == (["cumsum"], ["ANE"])
    assert "rewritten as matmul" in page.text("#rows .changed .reason")
    page.click("#plans button", "Before")
    assert (page.column("op"), page.column("device")) == (["cumsum"], ["CPU"])
    assert page.export("csv")[0] == "keyword_spotter-m4-all-before-ops.csv"
    page.click("#diagrams button", "Side by side")
    assert page.smallest_text() >= 12


def test_a_fix_that_must_be_named_says_what_it_would_win(report, tmp_path):
    ops = "".join(f'%v{n + 1} = mil.conv(%v{n}, %w, pad_type: "same")\n' for n in range(4))
    (model := tmp_path / "m.slir").write_text(
        "seamline-ir 1\nfunc main(%v0: fp32[1,64,64,64]) {\nconst %w: fp32[64,64,3,3]\n"
        + f"{ops}return %v4 }}"
    )
    remedy = answers(report("fix", model, "-u", "cpu-and-ne"))[2]
    assert re.search(r"--with fp32_to_fp16.*latency go from [\d.]+ ms to.*lossy", remedy)


def test_a_program_opens_on_the_line_that_was_left_out(report, root):
    stem = root / "tests/examples/executorch/ethos"
    page = report("plan", f"{stem}.pte", "--etrecord", f"{stem}.etrecord")
    wrong, sure, _ = answers(page)
    assert wrong.startswith("The partitioner left out aten::convolution (networks.py:42)")
    assert sure.strip() == "The file says that it was left out. The reason is measured."
    page.search("networks.py:40 CPU unsupported")
    assert page.column("op") == ["hardtanh"]


def test_a_diff_switches_between_predicted_and_actual(report, example, capture):
    page = report("diff", example, capture)
    assert "cumsum ran on the ANE, not the CPU" in answers(page)[0]
    assert "It was sure of 1 op that ran elsewhere" in answers(page)[1]
    assert "Wrong rule: Seamline was wrong about" in page.text("#sections")
    page.click("#answers button")
    assert [page.column(key) for key in ("op", "predicted", "actual")] == [
        ["cumsum"],
        ["CPU"],
        ["ANE"],
    ]
    assert "≠" in page.text("#diagram .card.on")
    actual = len(page.texts(".shown .strip > *"))
    page.click("#plans button", "Predicted")
    assert (len(page.texts(".shown .strip > *")), page.column("op")) == (actual + 2, ["cumsum"])
    page.press(Keys.ENTER, on="#diagram .switch")
    assert page.column("output") == ["stem_relu2", "context_pool"]


@pytest.fixture(scope="session")
def surprise(capture):
    """A record of an M4 Pro on which two ops took the GPU, which we estimate to be dearer."""
    record = json.loads(capture.read_text()) | {"chip": "m4-pro"}
    for op in record["ops"]:
        if op["output"] in ("stem_conv1", "stem_relu1"):
            op["preferred"] = "gpu"
    path = capture.with_name("surprise.json")
    path.write_text(json.dumps(record))
    return path


def test_a_diff_for_another_chip_says_so_and_gives_each_op_one_reason(report, example, surprise):
    page = report("diff", example, surprise, "-t", "m1")
    assert "The record is of m4-pro, but the plan is for m1." in page.texts("#verdict .caveat")
    assert page.text("#target").startswith("Recorded on M4 Pro")
    page.search("GPU")
    first, second = page.column("reason")
    assert first.startswith("wrong estimate: our estimates favour the ANE over the GPU")
    assert second == "knock-on: it follows stem_conv1"
    assert not re.search("cheaper elsewhere|worth a switch", page.text("#sections, #workspace"))
    page.click("#plans button", "Predicted")
    assert page.text("#target").startswith("Predicted for M1")


def test_the_terminal_too_has_the_other_chip_beside_its_headline(seamline, example, surprise):
    lines = seamline.text("diff", example, surprise, "-t", "m1", status=1).splitlines()
    assert "ran where predicted" in lines[2]
    assert [i for i, line in enumerate(lines) if "The record is of m4-pro" in line] == [3]


def test_a_comparison_opens_on_what_got_worse(report, chain):
    before, *flags = chain(["relu", "relu"], file="v1.slir")
    after, *_ = chain(["relu", "acos", "relu"], ["a", "b", "c"], file="v2.slir")
    page = report("compare", before, after, *flags)
    assert page.text("h1") == "v1.slir → v2.slir"
    assert answers(page)[0].startswith("acos on the CPU")
    page.click("#rows .output", "c")
    page.click("#plans button", "Before")
    assert page.texts("#rows [aria-selected=true] .output") == ["v1"]
    page.click("#answers button")
    assert page.text("#plans [aria-pressed=true]") == "After"
    assert page.text("#rows .reason").startswith("new fallback")


def test_opt_switches_between_before_and_after(report, chain, tmp_path):
    rules = tmp_path / "acos.rules"
    rules.write_text("version 1\ndialect mil\nsupport mine on npu { match acos }\n")
    page = report("opt", *chain(["relu", "acos"]), "--rules", rules)
    assert page.column("device") == ["NPU", "NPU"]
    page.click("#diagrams button", "Side by side")
    page.click("#diagram .card", "CPU")
    assert page.text("#plans [aria-pressed=true]") == "Before"
    assert page.column("device") == ["CPU"]


def test_ethos_u_has_cycles_in_sight_and_plain_words(report, tmp_path):
    ops = ly.chain(fm(1, 1024), partial(ly.dense, units=1024), partial(ly.unary, "SQRT"))
    ops.append(Op("ABS", [fm()], [fm()]))
    (tmp_path / "m.tflite").write_bytes(build(ops))
    page = report("plan", tmp_path / "m.tflite")
    assert answers(page)[0].startswith("The NPU refuses")
    assert page.text("#head .measure") == "Cycles"
    page.click("#rows .op", "SQRT")
    assert page.in_sight("#rows .measure") == [True] * 3
    assert "no estimate on the CPU" in page.text("#detail")
    words = page.text("#verdict, #sections, #workspace")
    assert "a tensor is a scalar" in words
    assert "prune or cluster" in words
    assert not re.search(r"\(found|\(limit|`|\? ·|\b0 FLOPs|FLOPs 0|SQRT: SQRT", words)


def test_verify_opens_on_the_fault_and_fits_a_phone(report, tmp_path):
    lines = ["%big = mil.mul(%x, fp16[](100.0))", "%y = mil.exp(%big)", "return %y }"]
    (tmp_path / "m.slir").write_text(
        "\n".join(["seamline-ir 1", "func main(%x: fp16[64]) {", *lines])
    )
    page = report("verify", tmp_path / "m.slir", width=400)
    wrong, sure, remedy = answers(page)
    assert "infinite" in wrong
    assert "not on a device" in sure
    assert remedy.startswith("Subtract the largest element")
    page.press(Keys.ENTER, on="summary", text="Every op")
    assert page.smallest_text() > 11.9
    assert not page.scrolls_sideways()


@pytest.mark.parametrize("width", [1280, 400])
def test_the_op_chart_has_search_anchors_and_a_solid_header(report, width):
    page = report("targets", "m4", width=width)
    assert not page.scrolls_sideways()
    page.press("/", "max_pool", on="nav a")
    assert page.texts("tr.entry:not([hidden]) > :first-child") == ["max_pool"]
    page.click("tr.entry:not([hidden]) a", "limited")
    assert page.texts(":target b") == ["pool width is above 8"]
    assert page.in_sight(":target") == [True]

    page.search("")
    on_top = page.js("""scrollTo(0, 2000);
        const heads = [...document.querySelector('tr').children];
        return heads.filter((th) => th.offsetWidth).map((th) => {
            const box = th.getBoundingClientRect();
            return document.elementFromPoint(box.left + 2, box.top + box.height / 2) === th
                && getComputedStyle(th).backgroundColor.startsWith('rgb(') })""")
    assert set(on_top) == {True}


@pytest.mark.parametrize("target", ["m4", "m1", "ethos-u55-128", "ort-coreml", "bnns"])
def test_every_limit_of_the_op_chart_is_in_words_and_linked(seamline, page_file, target):
    chart = seamline.json("targets", target)
    limits = chart["general_limits"] + [limit for op in chart["ops"] for limit in op["limits"]]
    for limit in limits + chart["hazards"]:
        assert " " in limit["text"]
        assert not re.search(r"\bN\b|[{}]|breaks the rule", limit["text"])
    html = page_file("targets", target).read_text()
    assert not re.search(r"limited\??</td>", html)
    anchors = re.findall(r' id="([^"]+)"', html)
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(anchors)


def test_the_op_chart_has_the_limits_that_the_planner_applies(seamline, page_file):
    html = page_file("targets", "m4").read_text()
    entry = re.search(r'id="rule-conv_kernel_width".*?</article>', html, re.DOTALL)[0]
    assert "kernel width is above 15, after dividing it by the stride" in entry
    assert "phases(op.strides[axis])" in entry
    assert "chip.max_kernel_width is 15" in entry
    assert "an axis is above 65536" in html
    assert "softplus returns 0" in html[html.index('id="hazards"') :]
    assert "a stride is above 3" in seamline.text("targets", "ethos-u55-128")


def test_a_record_brings_its_measured_times(report, corpus):
    record = corpus / "recorded/xcode/classifier.mlperf"
    [model] = (corpus / "placements/other-chips/yolo-classifier").glob("model.*")
    facts = report("diff", model, record).texts("#facts > div")
    for label in ("Compile", "Load", "Prediction"):
        assert any(fact.startswith(label) and "measured" in fact for fact in facts)
