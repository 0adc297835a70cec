"""What `check` fails on and what it lets pass, and that `compare` reports the same changes."""

import json
from functools import partial

import pytest

from tests.support.baselines import whole_plans

SHAPES = "flexible %x default [1, 128, 64, 64] shape [1, 128, 64, 64] shape [1, 128, 64, 96]"
RANGE = "flexible %x default [1, 128, 64, 64] range 1 1 range 128 128 range 64 64 range 32 {}"
ANE = ("-t", "iphone15-pro", "-u", "cpu-and-ne")


def function(
    name="main", flexible=SHAPES, layers=3, first="x", last="y", tail="relu(x: {})", **more
):
    width = "?" if flexible else more.get("width", 64)
    tensor = f"{more.get('dtype', 'fp16')}[1,128,64,{width}]"
    lines = [f"func {name}(%{first}: {tensor}) {{", flexible.replace("%x", f"%{first}")]
    value = f"%{first}"
    for n in range(layers):
        lines.append(f"const %body_{n}_weight: {more.get('dtype', 'fp16')}[128,128,3,3]")
        lines.append(
            f'%c{n}: {tensor} = mil.conv(x: {value}, weight: %body_{n}_weight, pad_type: "same")'
        )
        value = f"%c{n}"
    lines.append(f"%{last}: {tensor} = mil.{tail.format(value)}")
    return "\n".join([*lines, f"return %{last}{more.get('also', '')}", "}"])


@pytest.fixture
def write(tmp_path):
    def save(name, *functions):
        path = tmp_path / f"{name}.slir"
        path.write_text("\n".join(["seamline-ir 1", 'format "mlprogram"', *functions]))
        return path

    return save


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "baseline.json"


@pytest.fixture
def judge(seamline, write, baseline):
    """The findings of `check` on a model, against the baseline of another.

    With `edit`, that is a baseline of version 1, whose plans it may change.
    """

    def run(before, after, *flags, status, edit=None):
        old = write("old", *before)
        seamline.run("check", old, *ANE, "--save-baseline", baseline)
        if edit:
            saved = whole_plans(seamline, old, *ANE)
            for plan in saved["plans"]:
                edit(plan)
            baseline.write_text(json.dumps(saved))
        report = seamline.json(
            "check", write("new", *after), "--baseline", baseline, *flags, status=status
        )
        return {(finding["severity"], finding["kind"]) for finding in report["findings"]}

    return run


def as_released(plan):
    plan.pop("interface", None)
    plan["estimate"].pop("latency_range_ms")
    plan["rules_version"] = "0" * 16


fixed = partial(function, flexible="")
LOSSES = {
    "an enumerated shape": ([function()], [function(flexible=SHAPES[:-22])], "lost-shape"),
    "all but the default": ([function()], [fixed()], "lost-shape"),
    "the end of a range": (
        [function(flexible=RANGE.format(128))],
        [function(flexible=RANGE.format(96))],
        "lost-shape",
    ),
    "the only shape": ([fixed()], [fixed(width=32)], "lost-shape"),
    "a function": ([fixed(), fixed("decode")], [fixed()], "lost-function"),
    "an output": ([fixed(also=", %c0")], [fixed()], "lost-output"),
    "an output's name": ([function()], [function(last="z")], "renamed"),
    "an input's name": ([function()], [function(first="image")], "renamed"),
}


@pytest.mark.parametrize("edit", [None, as_released])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_fails_and_compare_names_it(seamline, judge, baseline, tmp_path, loss, edit):
    before, after, kind = LOSSES[loss]
    assert ("failure", kind) in judge(before, after, status=1, edit=edit)
    for old in (baseline, tmp_path / "old.slir"):
        result = seamline.json("compare", old, tmp_path / "new.slir")
        assert not result["unchanged"]
        assert (kind, "breaks") in [(one["kind"], one["effect"]) for one in result["interface"]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([fixed()], [function()]),
        ([fixed()], [fixed(), fixed("decode", layers=9)]),
        ([fixed(layers=40)], [fixed(layers=40, also=", %c0")]),  # returning it takes time too
        ([function(layers=6)], [function()]),
    ],
)
def test_more_to_offer_or_less_to_do_passes(judge, before, after):
    assert judge(before, after, status=0) == set()


def test_a_move_to_the_ane_passes_with_its_switch(seamline, write, baseline):
    model = write("model", fixed(tail="acos(x: {})"))
    old = seamline.json("check", model, *ANE, "--deny", "conv", "--save-baseline", baseline)
    new = seamline.json("check", model, "--baseline", baseline)
    assert [one["cases"][0]["totals"]["switches"] for one in (old, new)] == [0, 1]
    assert new["findings"] == []


def test_a_slowdown_fails_though_no_op_moves(seamline, judge, tmp_path):
    models = [fixed()], [fixed(layers=9)]
    assert judge(*models, status=1) == {("failure", "slowdown")}
    assert judge(*models, "--max-slowdown", "400%", status=0) == set()
    assert judge(*models, status=0, edit=as_released) == set()
    paths = tmp_path / "old.slir", tmp_path / "new.slir"
    assert seamline.json("compare", *paths)["latency"]["verdict"] == "slower"
    assert seamline.json("compare", *reversed(paths))["latency"]["verdict"] == "faster"
    assert "estimated time" not in seamline.text("compare", *paths)


@pytest.mark.parametrize("units", ["all", "cpu-only"])
def test_a_certain_nan_fails_by_default(seamline, write, tmp_path, units):
    model = write("nan", fixed(tail="mul(x: {}, y: fp16[](-inf))"))
    flags = "-u", units, "--save-baseline", tmp_path / "b.json"
    [finding] = seamline.json("check", model, *flags, status=1)["findings"]
    assert (finding["kind"], finding["cause"]["certainty"]) == ("hazard", "certain")
    seamline.run("check", model, "--baseline", tmp_path / "b.json", status=1)
    finite = write("finite", fixed(tail="mul(x: {}, y: fp16[](-10000.0))"))
    result = seamline.json("compare", finite, model)
    assert not result["unchanged"]
    assert [hazard["rule"] for hazard in result["new_hazards"]] == ["infinite_factor"]


def test_a_fallback_fails_only_if_something_forbids_it(seamline, write, tmp_path):
    model = write("model", fixed(tail="acos(x: {})"))
    seamline.run("check", model)
    seamline.run("check", model, "--no-fallbacks", status=1)
    settings = tmp_path / "seamline.json"
    for op, status in (("acos", 0), ("asin", 1)):
        settings.write_text(json.dumps({"accept": [{"op": op, "reason": "needed"}]}))
        seamline.run("check", model, *ANE, "--settings", settings, status=status)


def test_saving_a_baseline_does_not_switch_off_the_comparison(seamline, write, baseline, tmp_path):
    model = write("model", fixed())
    both = "--deny", "conv", "--baseline", baseline, "--save-baseline", tmp_path / "next.json"
    assert baseline.name in seamline.error("check", model, *both)
    seamline.run("check", model, *ANE, "--save-baseline", baseline)
    text = seamline.text("check", model, *both, status=1)
    assert "although the check failed" in " ".join(text.split())


def test_the_baseline_of_a_settings_file_can_be_made_and_renewed(seamline, write, baseline):
    settings = baseline.with_name("seamline.json")
    settings.write_text(json.dumps({"baseline": baseline.name}))
    flags = "--settings", settings, "--save-baseline", baseline
    seamline.run("check", write("model", fixed()), *flags)
    seamline.run("check", write("model", fixed(last="z")), *flags, status=1)
    seamline.run("check", write("model", fixed(last="z")), "--settings", settings)


def test_a_finding_says_that_it_is_unsure(seamline, judge, baseline, tmp_path):
    def doubt(plan):
        for op in plan["ops"]:
            op["confidence"] = "unsure"

    judge([fixed()], [fixed()], status=0, edit=doubt)
    flags = tmp_path / "new.slir", "--baseline", baseline, "--deny", "conv"
    assert "rests on an unsure prediction" in seamline.text("check", *flags, status=1)
    assert seamline.json("check", *flags, status=1)["findings"][0]["confidence"] == "unsure"


def test_a_percentage_may_have_its_sign(seamline, write, tmp_path):
    model = write("model", fixed(tail="acos(x: {})"))
    seamline.run("check", model, *ANE, "--min-offload", "5%")
    seamline.run("check", model, *ANE, "--min-offload", "100%", status=1)
    (settings := tmp_path / "s.json").write_text('{"min_offload": "100%"}')
    seamline.run("check", model, *ANE, "--settings", settings, status=1)
    for bad in ("", "%", "most", "nan"):
        seamline.error("check", model, "--min-offload", bad)


@pytest.mark.parametrize(
    ("flag", "tight", "loose"), [("--max-switches", 2, 6), ("--min-offload", 99, 50)]
)
def test_a_limit_that_fails_names_the_fallbacks(seamline, root, flag, tight, loose):
    model = root / "tests/examples/keyword_spotter.mlpackage"
    failure, *causes = seamline.json("check", model, flag, tight, status=1)["findings"]
    assert failure["severity"] == "failure"
    assert causes == seamline.json("check", model)["findings"] != []
    assert seamline.json("check", model, flag, loose)["findings"] == []
