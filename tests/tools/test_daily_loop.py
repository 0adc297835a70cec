"""`compare`, `check` and source modules, as a user runs them."""

import json
import random

import pytest
from source_map import save_source_map

from tests.support.pytorch_examples import as_converted


def export(path, prefix, extra=False, flexible=""):
    """Three convolutions as text IR, with an op that the ANE lacks after the first if `extra`."""
    tensor = "fp16[1,256,64,?]" if flexible else "fp16[1,256,64,64]"
    lines = [f"func main(%x: {tensor}) {{", flexible]
    last = "x"
    for n in range(3):
        lines.append(f"const %body_{n}_weight: fp16[256,256,1,1]")
        ops = [f"conv(x: %{{}}, weight: %body_{n}_weight)", "relu(x: %{})"]
        for op in ops + ["acos(x: %{})"] * (extra and n == 0):
            name = f"{prefix}_{len(lines)}"
            lines.append(f"%{name}: {tensor} = mil.{op.format(last)}")
            last = name
    lines[-1] = lines[-1].replace(f"%{last}:", "%y:")
    path.write_text("\n".join(['seamline-ir 1\nformat "mlprogram"', *lines, "return %y\n}"]))
    return path


@pytest.fixture
def old(tmp_path):
    return export(tmp_path / "old.slir", "var")


@pytest.fixture
def worse(tmp_path):
    return export(tmp_path / "worse.slir", "op", extra=True)


@pytest.fixture
def baseline(seamline, old, tmp_path):
    seamline.run("plan", old, "-t", "m2", "-u", "cpu-and-ne", "-o", tmp_path / "baseline.json")
    return tmp_path / "baseline.json"


def causes(groups):
    return [op["op"] for group in groups for op in group["ops"]]


def test_renaming_every_op_changes_nothing(seamline, old, baseline, tmp_path):
    renamed = export(tmp_path / "new.slir", "op")
    assert seamline.json("compare", old, renamed)["unchanged"]
    assert seamline.json("compare", baseline, renamed)["unchanged"]
    report = seamline.json("check", renamed, "--baseline", baseline)
    assert [case["label"] for case in report["cases"]] == ["m2 cpu-and-ne"]


def test_an_added_op_is_the_only_cause(seamline, old, worse, baseline, tmp_path):
    files = [tmp_path / f"out.{extension}" for extension in ("md", "svg", "html")]
    result = seamline.json("compare", baseline, worse, *(f"-o{file}" for file in files))
    assert causes(result["introduced"]) == ["acos"]
    assert all("acos" in file.read_text() for file in files)
    assert causes(seamline.json("compare", worse, old)["fixed"]) == ["acos"]
    report = seamline.json("check", worse, "--baseline", baseline, status=1)
    assert causes(report["findings"]) == ["acos"]


def test_every_shape_is_checked(seamline, tmp_path):
    for shapes in (
        "shape [1, 256, 64, 64] shape [1, 256, 64, 70000]",
        "range 1 1 range 256 256 range 64 64 range 64 70000",
    ):
        flexible = f"flexible %x default [1, 256, 64, 64] {shapes}"
        model = export(tmp_path / "flexible.slir", "var", flexible=flexible)
        report = seamline.json("check", model, "--min-offload", "90", status=1)
        assert {case["label"]: case["passed"] for case in report["cases"]} == {
            "m4 x=1x256x64x64": True,
            "m4 x=1x256x64x70000": False,
        }


def test_a_new_range_of_shapes_is_noted(seamline, old, tmp_path):
    flexible = "flexible %x default [1, 256, 64, 64] "
    flexible += "range 1 1 range 256 256 range 64 64 range 64 128"
    ranged = export(tmp_path / "ranged.slir", "var", flexible=flexible)
    [note] = seamline.json("compare", old, ranged)["notes"]
    assert note.startswith("New advice: input 'x' takes a range of shapes")
    assert seamline.json("compare", ranged, ranged)["notes"] == []


def test_a_fallback_names_each_of_its_devices(seamline, old, tmp_path):
    seamline.run("plan", old, "-o", tmp_path / "plan.json")
    plan = json.loads((tmp_path / "plan.json").read_text())
    ops = [
        {"op": op["op"], "output": op["output"], "preferred": "gpu" if n else "cpu"}
        for n, op in enumerate(plan["ops"])
    ]
    (record := tmp_path / "capture.json").write_text(json.dumps({"ops": ops}))
    report = seamline.text("check", old, "--recorded", record, "--deny=conv,relu")
    assert "3 conv on the CPU and GPU" in report


def test_a_picture_of_namesakes_is_titled_by_the_file_name(seamline, old, tmp_path):
    (tmp_path / "next").mkdir()
    new = export(tmp_path / "next" / old.name, "op")
    seamline.run("compare", old, new, "-o", tmp_path / "changes.svg")
    assert ">old.slir</text>" in (tmp_path / "changes.svg").read_text()


def test_every_function_is_checked_on_every_target(seamline, old, worse, tmp_path):
    second = worse.read_text().partition("func main")[2]
    old.write_text(f"{old.read_text()}\nfunc decode{second}")
    report = seamline.json("check", old, "-t", "m1,m4", "--min-offload", "99", status=1)
    assert [case["passed"] for case in report["cases"]] == [True, False, True, False]
    seamline.run("check", old, "-t", "m1,m4", "--save-baseline", tmp_path / "all.json")
    assert len(seamline.json("check", old, "--baseline", tmp_path / "all.json")["cases"]) == 4
    error = seamline.error("check", old, "--baseline", tmp_path / "all.json", "-t", "m3")
    assert "no plan for m3" in error


def test_a_settings_file_accepts_fallbacks(seamline, worse, baseline, tmp_path):
    settings = tmp_path / "seamline.json"
    accept = [{"op": "acos", "module": "body", "reason": "needed"}, {"op": "tan", "reason": "old"}]
    settings.write_text(json.dumps({"baseline": baseline.name, "accept": accept}))
    text = seamline.text("check", worse, "--settings", settings)
    assert "acos on the CPU: needed" in text
    assert "Entry 2 of 'accept'" in text
    seamline.run("check", worse, "--settings", settings, "--max-switches", "0", status=1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_switchs": 1}, "did you mean 'max_switches'"),
        ({"max_switches": -1}, "whole number"),
        ({"min_offload": 0.95}, "percentage"),
        ({"accept": [{"op": "acos"}]}, "needs a 'reason'"),
        ({"accept": [{"reason": "all"}]}, "needs an 'op'"),
        ({"baseline": "seamline.json"}, "not a saved plan"),
        ({"schema": 2}, "schema 2"),
    ],
)
def test_bad_settings_never_pass(seamline, old, tmp_path, settings, message):
    (tmp_path / "seamline.json").write_text(json.dumps(settings))
    assert message in seamline.error("check", old, "--settings", tmp_path / "seamline.json")


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ('{"max_switches": 0, "max_switches": 9}', 2, '"max_switches" is given twice'),
        ('{"max_switches": 9}\n"min_offload": 99', 2, "line 2"),
        ('// no more than before\n{"max_switches": 0}', 1, ""),
    ],
)
def test_no_setting_is_dropped(seamline, worse, tmp_path, text, status, message):
    (settings := tmp_path / "seamline.json").write_text(text)
    assert message in seamline.run("check", worse, "--settings", settings, status=status).stderr


def test_several_models_share_a_table_and_a_baseline(seamline, old, worse, tmp_path):
    done = seamline.run(
        "check", old, tmp_path / "gone", worse, "--no-fallbacks", "--json", status=2
    )
    assert [case["passed"] for case in json.loads(done.stdout)["cases"]] == [True, False]
    assert "gone" in done.stderr
    seamline.run("check", old, worse, "--save-baseline", tmp_path / "both.json")
    seamline.run("check", worse, old, "--baseline", tmp_path / "both.json")
    old.write_text(worse.read_text())
    seamline.run("check", old, "--baseline", tmp_path / "both.json", status=1)


def test_a_damaged_plan_is_refused_or_read_but_never_crashes(seamline, old, worse, tmp_path):
    text = seamline.text("plan", worse, "--json")
    chance = random.Random(1)
    statuses = set()
    for _ in range(16):
        plan = json.loads(text)
        entry = chance.choice(plan[chance.choice(["ops", "segments", "switches", "causes"])])
        entry[chance.choice(list(entry))] = chance.choice([None, 999, 0, "x", [], [999]])
        (tmp_path / "plan.json").write_text(json.dumps(plan))
        done = seamline.run(
            "compare", tmp_path / "plan.json", old, "-o", tmp_path / "out.dot", status=(0, 2)
        )
        statuses.add(done.returncode)
    assert statuses == {0, 2}


@pytest.mark.parametrize(
    "name", ["parakeet_streaming_encoder", "silero_vad", "silero_vad_palette4"]
)
def test_a_package_and_its_compiled_form_are_the_same(seamline, corpus, name):
    forms = [corpus / f"models/{form}/{name}.{form}" for form in ("mlpackage", "mlmodelc")]
    assert seamline.json("compare", *forms)["unchanged"]


def test_a_source_map_replaces_guesses(seamline, old, worse, tmp_path):
    ops = seamline.json("plan", old)["ops"]
    assert (ops[0]["source"], ops[0]["source_is_guess"]) == ("body.0", True)
    where = {"module": "stem", "file": "net.py", "line": 7}
    entries = [{key: op[key] for key in ("function", "op", "output")} | where for op in ops]
    (tmp_path / "map.json").write_text(json.dumps({"schema": 1, "source_map": entries}))
    op = seamline.json("plan", old, "--source-map", tmp_path / "map.json")["ops"][0]
    assert (op["source"], op["source_is_guess"]) == ("stem", False)
    assert op["source_location"] == "net.py:7"
    assert "another export" in seamline.error("plan", worse, "--source-map", tmp_path / "map.json")


def with_source_map(name, folder):
    package, converted, network = as_converted(name)
    save_source_map(converted, folder / "map.json", network=network)
    return package, folder / "map.json"


def test_guesses_match_the_source_map_of_a_transformer(seamline, tmp_path):
    model, sources = with_source_map("encoder", tmp_path)
    guessed = seamline.json("plan", model)["ops"]
    mapped = seamline.json("plan", model, "--source-map", sources)["ops"]
    assert not any(op.get("source_is_guess") for op in mapped)
    assert "layers.2.mlp.1" in {op.get("source") for op in mapped}
    share = sum(
        a["cost"]
        for a, b in zip(guessed, mapped, strict=True)
        if a.get("source") == b.get("source")
    )
    print(f"guessed right: {share:.3f} of the cost")
    assert share >= 0.9


def test_torch_export_gives_files_and_lines(seamline, tmp_path):
    model, sources = with_source_map("block", tmp_path)
    ops = seamline.json("plan", model, "--source-map", sources)["ops"]
    softmax = next(op for op in ops if op["op"] == "softmax")
    file, line = softmax["source_location"].rsplit(":", 1)
    with open(file) as source:
        assert ".softmax(-1)" in source.readlines()[int(line) - 1]
    assert softmax["source"].endswith("attn")


def test_compare_says_when_it_takes_one_of_a_baselines_plans(seamline, old, baseline, tmp_path):
    seamline.run("check", old, "-t", "m1,m4", "--save-baseline", tmp_path / "two.json")
    assert "holds 2 plans" in seamline.text("compare", tmp_path / "two.json", old)
    assert "holds" not in seamline.text("compare", baseline, old)
