"""The baseline file: it gates as whole plans do, is small, and changes little with the model."""

import difflib
import json
import random

import pytest

from tests.support.baselines import whole_plans

ANE = ("-t", "m2", "-u", "cpu-and-ne")


def network(kinds, heights=(64,), stem="var", first=0):
    """Residual blocks that each end in one of `kinds`, and all read one mask."""
    shapes = "".join(f" shape [1,64,{height},64]" for height in heights)
    lines = [
        "seamline-ir 1",
        "func main(%x: fp16[1,64,?,64], %mask: fp16[1,1,1,64]) {",
        f"flexible %x default [1,64,{heights[0]},64]{shapes}",
    ]
    x = "%x"
    for n, (layer, kind) in enumerate(kinds):
        conv, masked, total, y = (f"%{stem}_{first + 4 * n + i}" for i in range(4))
        lines += [
            f"const %{layer}_weight: fp16[64,64,3,3]",
            f'{conv} = mil.conv({x}, %{layer}_weight, pad_type: "same")',
            f"{masked} = mil.mul({conv}, %mask)",
            f"{total} = mil.add({masked}, {x})",
        ]
        x = total
        if kind:
            lines.append(f"{y} = mil.{kind}({total})")
            x = y
    return "\n".join([*lines, f"%y = mil.relu({x})", "return %y", "}"])


def blocks(count, kind=None):
    return [(f"body_{n}", kind) for n in range(count)]


@pytest.fixture
def save(seamline, tmp_path):
    """Writes m.slir, and gives the path of its baseline."""

    def run(text, *flags, name="baseline.json"):
        (tmp_path / "m.slir").write_text(text)
        arguments = "check", tmp_path / "m.slir", *(flags or ANE), "--save-baseline"
        seamline.run(*arguments, tmp_path / name, status=(0, 1))
        return tmp_path / name

    return run


def changed_lines(old, new):
    lines = difflib.unified_diff(old.read_text().splitlines(), new.read_text().splitlines(), n=0)
    return [line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")]


def test_renumbering_the_ops_changes_nothing(save):
    old = save(network(blocks(8, "acos")), name="old.json")
    assert save(network(blocks(8, "acos"), stem="op", first=7)).read_text() == old.read_text()


@pytest.mark.parametrize(("kind", "most"), [("tanh", 3), ("acos", 7)])
def test_one_more_op_is_one_more_line_and_the_totals(save, kind, most):
    """A first fallback also opens the list of rules, and adds its own to it."""
    kinds = blocks(30)
    old = save(network(kinds), name="old.json")
    kinds[12] = "body_12", kind
    lines = changed_lines(old, save(network(kinds)))
    assert [line[0] for line in lines if f'"op":"{kind}"' in line] == ["+"]
    assert len(lines) <= most, "\n".join(lines)


def test_a_shape_adds_a_line_and_not_a_plan(save):
    one = save(network(blocks(20, "acos")), name="one.json").read_text()
    many = save(network(blocks(20, "acos"), heights=range(64, 80))).read_text()
    assert many.count("\n") == one.count("\n") + 15
    assert "fp16[1,64,~64,64]" in many


def gate_alike(seamline, tmp_path, old, flags, trials):
    """`check` and `compare` say the same of each trial with either kind of baseline."""
    lean, whole = tmp_path / "lean.json", tmp_path / "whole.json"
    seamline.run("check", old, *flags, "--save-baseline", lean, status=(0, 1))
    whole.write_text(json.dumps(whole_plans(seamline, old, *flags)))
    kinds = set()
    for trial in trials:
        reports, changes = [], []
        for baseline in (lean, whole):
            reports.append(seamline.json("check", *trial, "--baseline", baseline, status=(0, 1)))
            found = seamline.json("compare", baseline, *trial)
            ops = [op for one in found["fixed"] for op in one["ops"] + one["stranded"]]
            ops += found["removed"]
            totals = found["before"]["totals"]
            changes.append(
                (
                    [
                        found[key]
                        for key in ("unchanged", "introduced", "added", "retyped", "moved")
                    ],
                    [found[key] for key in ("new_hazards", "fixed_hazards", "interface", "ports")],
                    sorted(
                        (op["function"], op.get("path", ""), op["index"], op["op"]) for op in ops
                    ),
                    sorted(one["cause"]["message"] for one in found["fixed"]),
                    [totals[key] for key in ("ops", "switches", "crossing_bytes", "weight_bytes")],
                    {
                        name: (one["ops"], one["segments"])
                        for name, one in totals["devices"].items()
                    },
                )
            )
        assert reports[0] == reports[1]
        assert changes[0] == changes[1]
        kinds |= {finding["kind"] for finding in reports[0]["findings"]}
    return kinds


@pytest.mark.parametrize("seed", range(4))
def test_it_gates_changed_networks_as_whole_plans_do(seamline, tmp_path, seed):
    chance = random.Random(seed)

    def write(name):
        kinds = [(layer, chance.choice([None, "tanh", "acos", "tan"])) for layer, _ in blocks(7)]
        del kinds[chance.randrange(7)]
        (tmp_path / name).write_text(network(kinds, heights=(256, 1, 16)))
        return tmp_path / name

    flags = ANE if seed % 2 else ("-t", "m4")
    trials = [[write(f"new{n}.slir")] for n in range(3)]
    assert "fallback" in gate_alike(seamline, tmp_path, write("old.slir"), flags, trials)


@pytest.mark.parametrize(
    ("model", "denied", "flags"),
    [
        ("keyword_spotter.mlpackage", "conv", ANE),
        ("pytorch/lstm.mlmodel", "innerProduct", ANE),
        ("pytorch/encoder.mlpackage", "linear", ("-t", "bnns")),
        ("pytorch/transformer.onnx", "matmul", ("-t", "m4")),
        ("pytorch/transformer.onnx", "Add", ("-t", "ort-coreml")),
    ],
)
def test_it_gates_the_examples_as_whole_plans_do(seamline, root, tmp_path, model, denied, flags):
    model = root / "tests/examples" / model
    gate_alike(seamline, tmp_path, model, flags, [[model], [model, "--deny", denied]])
    gate_alike(seamline, tmp_path, model, (*flags, "--deny", denied), [[model]])


def test_a_model_is_no_slower_than_itself(seamline, save, tmp_path):
    baseline = save(network(blocks(5, "acos"), heights=(64, 80)), "-t", "m1,m4")
    flags = "--baseline", baseline, "--max-slowdown", "0"
    assert seamline.json("check", tmp_path / "m.slir", *flags)["findings"] == []


def test_compare_takes_the_case_of_the_shape_and_draws_it(seamline, save, tmp_path):
    baseline = save(network(blocks(5, "acos"), heights=(64, 80)))
    files = [f"-o{tmp_path}/out{kind}" for kind in (".svg", ".html", ".csv", ".md")]
    arguments = "compare", baseline, tmp_path / "m.slir", "--shape"
    result = seamline.json(*arguments, "x=1x64x80x64", *files)
    assert result["unchanged"]
    shares = [result[side]["totals"]["offloaded_cost"] for side in ("before", "after")]
    assert shares[0] == pytest.approx(shares[1], rel=1e-3)
    assert "no plan of" in seamline.error(*arguments, "x=1x64x81x64")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"interface"', '"face"'),
        ('"inputs":[{', '"inputs":[1,{'),
        ('"graphs"', '"none"'),
        ('"on":"ane"', '"on":"cpu"'),
        ('"on":"ane"', '"on":"npu"'),
        ('"on":"ane"', '"at":"ane"'),
        ('"on":"ane"', '"on":"ane","segments":[[900,"ane"]]'),
        ('"on":"ane"', '"on":"ane","why":"stranded","by":-9'),
        ('"in":["%0"', '"in":["%9"'),
        ('"rule":"', '"rule":"x'),
        ('"sizes"', '"none"'),
        ('"target":"m2 ', '"target":"m3 '),
        ("fp16[64,64,3,3]", "fp16[64"),
    ],
)
def test_a_damaged_baseline_never_passes(seamline, save, tmp_path, old, new):
    baseline = save(network(blocks(3, "acos"), heights=(256, 255)))
    head, models = baseline.read_text().split('"models"')
    assert old in models
    baseline.write_text(f'{head}"models"{models.replace(old, new)}')
    message = seamline.error("check", tmp_path / "m.slir", "--baseline", baseline)
    assert "baseline.json: " in message and "damaged" in message


def test_a_later_version_is_named(seamline, save, tmp_path):
    baseline = save(network(blocks(1)))
    baseline.write_text(json.dumps(json.loads(baseline.read_text()) | {"baseline_version": 3}))
    assert "has version 3" in seamline.error("check", tmp_path / "m.slir", "--baseline", baseline)


def test_one_more_output_leaves_the_later_lines_alone(save):
    text = network(blocks(30))
    old = save(text, name="old.json")
    lines = changed_lines(old, save(text.replace("return %y", "return %y, %var_4")))
    assert sum('"op":' in line for line in lines) <= 6, "\n".join(lines)


def test_compare_finds_its_model_among_several(seamline, tmp_path):
    for name, kind in (("a.slir", "acos"), ("\udcff.slir", "tanh"), ("c.slir", None)):
        (tmp_path / name).write_text(network(blocks(3, kind)))
    models, here = ["a.slir", "\udcff.slir"], {"cwd": tmp_path}
    seamline.run("check", *models, "--save-baseline", "b.json", "--json", **here)
    seamline.run("check", *models, "--baseline", "b.json", "--json", **here)
    for model in (*models, tmp_path / "a.slir"):
        found = seamline.json("compare", "b.json", model, **here)
        assert found["unchanged"] and not found["before"]["merge_regions"]
    assert "holds 2 models" in seamline.error("compare", "b.json", "c.slir", **here)


def test_a_denied_op_is_not_blamed_on_newer_rules(seamline, save, tmp_path):
    baseline = save(network(blocks(8)))
    saved = json.loads(baseline.read_text())
    for target in saved["targets"].values():
        target["rules_version"] = "older"
    baseline.write_text(json.dumps(saved))
    seamline.run("check", tmp_path / "m.slir", "--baseline", baseline, "--deny", "conv", status=1)
