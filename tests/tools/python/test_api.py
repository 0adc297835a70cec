"""The Python API, against the command line."""

import gc
import json
import pickle
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support.packages import convert, files_of, load_as_mil


@pytest.fixture(scope="module")
def example(root):
    return root / "tests/examples/keyword_spotter.mlpackage"


def test_a_plan_is_the_commands(api, seamline, example):
    plan = api.plan(example, target="m2", units="cpu-and-ne", deny=["relu", "add"], os=None)
    flags = ["plan", example, "-t", "m2", "-u", "cpu-and-ne", "--deny", "relu,add"]
    assert plan.to_dict() == seamline.json(*flags)
    assert f"{plan}\n" == seamline.text(*flags)
    assert plan.text(ops=True) == seamline.text(*flags, "--ops")


def test_the_parts_of_a_plan_refer_to_each_other(api, example):
    plan = api.plan(str(example))
    assert (plan.target, plan.accelerator) == ("m4", "ane")
    refused = {op.op: op for op in plan.ops if op.why == "unsupported"}
    assert {"max_pool", "cumsum"} <= set(refused)
    pool = refused["max_pool"]
    assert [(reason.device, reason.evidence) for reason in pool.reasons] == [("ane", "measured")]
    assert plan.ops.index(pool) in plan.causes[pool.cause].ops
    assert plan.segments[pool.segment].device == pool.device
    assert len(plan.switches) == 6
    assert all(plan.ops[switch.op].device == switch.to_device for switch in plan.switches)
    assert plan.offloaded == pytest.approx(sum(op.cost for op in plan.ops if op.device == "ane"))
    assert plan.blockers == []


def test_a_plan_says_how_sure_and_how_fast_it_is(api, example):
    plan = api.plan(example)
    low, high = plan.latency_range_ms
    assert low < plan.latency_ms < high
    assert plan.confidence in ("sure", "likely", "unsure")
    doubted = [op for op in plan.ops if op.rival is not None]
    assert doubted
    assert all(plan.rivals[op.rival].device != op.device for op in doubted)


def test_a_described_target_keeps_its_device_names(api, root):
    folder = root / "tests/examples/dsp"
    plan = api.plan(folder / "net.slir", target=folder / "dsp.json")
    assert plan.accelerator == "dsp"
    assert "dsp" in {op.device for op in plan.ops}


@pytest.mark.filterwarnings("error:.*lacks weights")
def test_a_converted_model_is_planned_and_fixed_without_saving_it(api, tmp_path, monkeypatch):
    import coremltools as ct
    from coremltools.converters.mil import Builder as mb
    from coremltools.converters.mil.mil import types

    weight = np.random.default_rng(0).normal(size=(128, 128, 3, 3)).astype(np.float16)

    def network(x):
        x = mb.tan(x=mb.conv(x=x, weight=weight, pad_type="same"))
        return mb.conv(x=x, weight=weight, pad_type="same")

    specs = [mb.TensorSpec((1, 128, 64, 64), dtype=types.fp16)]
    path = convert(network, specs, tmp_path / "m.mlpackage")
    model = ct.models.MLModel(str(path), skip_model_load=True)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    units = ct.ComputeUnit.CPU_AND_NE
    assert api.plan(model, units=units).ops == api.plan(path, units="cpu-and-ne").ops
    assert api.plan(model.get_spec()).ops == api.plan(path).ops
    fix = api.fix(model, units=units)
    assert (len(fix.before.switches), len(fix.after.switches), fix.chosen.switches) == (2, 0, 0)
    fix.save(tmp_path / "fixed.mlpackage")
    del fix
    gc.collect()
    assert list(scratch.iterdir()) == []

    ops = load_as_mil(tmp_path / "fixed.mlpackage").functions["main"].operations
    assert "tan" not in {op.op_type for op in ops}
    assert all(np.array_equal(op.weight.val, weight) for op in ops if op.op_type == "conv")


def test_an_onnx_model_in_memory_with_shapes_and_settings(api):
    import onnx.parser

    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 17]> g (float[N,8] x) => (float[N,8] y) { y = Relu(x) }'
    )
    strict = {"target": "ort-coreml", "ort_shapes": "static", "ort_optimize": False}
    assert api.plan(model, **strict).ops[0].device == "cpu"
    assert api.plan(model, shape={"x": (2, 8)}, **strict).ops[0].device == "cpu"
    fixed = strict | {"ort_shapes": "fixed"}
    assert api.plan(model, shape={"x": (2, 8)}, **fixed).ops[0].device == "coreml"
    assert api.plan(model.SerializeToString(), target="ort-coreml").ops[0].device == "coreml"


def test_a_diff_names_the_ops_that_ran_elsewhere(api, seamline, example, tmp_path):
    ops = [
        {"function": op.function, "op": op.op, "output": op.output, "preferred": op.device}
        for op in api.plan(example, target="m2").ops
    ]
    record = tmp_path / "capture.json"
    record.write_text(json.dumps({"schema": 1, "chip": "Apple M2", "ops": ops}))
    assert not api.diff(example, record).differs

    moved = next(op for op in ops if op["op"] == "conv" and op["preferred"] == "ane")
    moved["preferred"] = "cpu"
    record.write_text(json.dumps({"schema": 1, "chip": "Apple M2", "ops": ops}))
    diff = api.diff(example, record)
    assert diff.differs and diff.agreement == pytest.approx(1 - 1 / len(ops))
    assert [(op.output, op.actual) for op in diff.mismatches] == [(moved["output"], "cpu")]
    assert diff.to_dict() == seamline.json("diff", example, record, status=1)
    devices = [op["preferred"] for op in ops]
    assert [op.device for op in diff.actual.ops] == devices
    assert [op.device for op in api.plan(example, recorded=record).ops] == devices
    assert [op.device for op in diff.predicted.ops] != devices
    with pytest.raises(api.Error, match="would change the input"):
        diff.save(record)


def test_a_fix_is_the_commands(api, seamline, example, tmp_path):
    fix = api.fix(example, with_="tan_from_sin_cos", without=["cumsum_as_matmul"])
    flags = ["--with", "tan_from_sin_cos", "--without", "cumsum_as_matmul"]
    assert fix.to_dict() == seamline.json("fix", example, *flags)
    seamline.run("fix", example, *flags, "-o", tmp_path / "a.mlpackage")
    assert fix.to_dict()["unmatched"] == ["tan_from_sin_cos"]
    assert fix.ranking[0].helps
    with pytest.warns(UserWarning, match="lacks weights"):
        fix.save(tmp_path / "b.mlpackage")
    assert files_of(tmp_path / "a.mlpackage") == files_of(tmp_path / "b.mlpackage")


def test_results_draw_themselves(api, seamline, example, tmp_path):
    plan = api.plan(example)
    seamline.run("plan", example, "--around", "context_pool", "-o", tmp_path / "a.svg")
    plan.save(tmp_path / "b.svg", around="context_pool")
    assert (tmp_path / "a.svg").read_text() == (tmp_path / "b.svg").read_text()
    assert plan.svg(around="context_pool") == (tmp_path / "b.svg").read_text()
    pool = next(op for op in plan.ops if op.output == "context_pool")
    assert plan.svg(around=pool) == plan.svg(around=pool.index) == plan.svg(around="context_pool")
    assert "cumsum" in "".join(ElementTree.fromstring(plan._repr_svg_()).itertext())
    assert "After" in "".join(ElementTree.fromstring(api.fix(example)._repr_svg_()).itertext())
    assert api.plan(example, around=pool)._repr_svg_() == plan.svg(around=pool)
    assert plan.png().startswith(b"\x89PNG")
    assert "Before" in api.compare(example, example)._repr_svg_()
    assert plan.html().lower().startswith("<!doctype html>")


@pytest.mark.filterwarnings("ignore:.*lacks weights")
def test_a_result_outlives_a_change_of_folder(api, example, tmp_path, monkeypatch):
    monkeypatch.chdir(example.parent)
    fix, plan = api.fix(example.name), api.plan(example.name)
    monkeypatch.chdir(tmp_path)
    fix.save("fixed.mlpackage")
    assert len(api.plan("fixed.mlpackage").switches) == fix.chosen.switches
    with pytest.raises(api.Error, match="would change the input"):
        plan.save(example / "plan.json")
    assert pickle.loads(pickle.dumps(fix.after.ops)) == fix.after.ops


def test_a_check_is_true_if_it_passes(api, seamline, example, tmp_path):
    assert api.check(example, save_baseline=tmp_path / "baseline.json")
    check = api.check(example, baseline=tmp_path / "baseline.json", deny="relu")
    assert not check
    failures = [finding for finding in check.findings if finding.severity == "failure"]
    assert "relu" in {op.op for finding in failures for op in finding.ops}
    flags = ["check", example, "--baseline", tmp_path / "baseline.json", "--deny", "relu"]
    assert check.markdown() == seamline.text(
        *flags, "--markdown", "-o", tmp_path / "a.sarif", status=1
    )
    check.save(tmp_path / "b.sarif")
    assert (tmp_path / "a.sarif").read_text() == (tmp_path / "b.sarif").read_text()


def test_one_bad_model_among_several_is_a_warning(api, example, tmp_path):
    with pytest.warns(UserWarning, match=r"gone\.onnx: cannot open") as caught:
        good, bad = api.plan([example, tmp_path / "gone.onnx"]).models
        assert not api.check([example, tmp_path / "gone.onnx"])
    assert {warning.filename for warning in caught} == {__file__}
    assert (good.error, good.cases[0].totals.switches, bad.cases) == (None, 6, [])


def test_an_experiment_prints_its_passes_and_saves_its_model(api, seamline, root, tmp_path, capsys):
    model, rules = (root / f"tests/examples/experiments/tan.{kind}" for kind in ("slir", "rules"))
    experiment = api.opt(model, try_=(file for file in [rules]), print_after="rewrite")
    assert "# after rewrite" in capsys.readouterr().out
    experiment.save(tmp_path / "a.slir")
    seamline.run("opt", model, "--try", rules, "-o", tmp_path / "b.slir")
    assert (tmp_path / "a.slir").read_text() == (tmp_path / "b.slir").read_text()
    assert "mil.sin" in (tmp_path / "a.slir").read_text()


def test_threads_plan_and_draw_at_once(api, example):
    with ThreadPoolExecutor(4) as pool:
        pictures = set(pool.map(lambda _: api.plan(example).svg(), range(12)))
    assert pictures == {api.plan(example).svg()}


def test_bad_input_is_an_exception_that_names_its_cause(api, example, tmp_path):
    with pytest.raises(api.Error, match=r"gone\.onnx: cannot open: no such file"):
        api.plan(tmp_path / "gone.onnx")
    with pytest.raises(api.Error, match=r"^model:2:\d+: "):
        api.plan(b"seamline-ir 1\nfunc main(%x: \xff\x1b)")
    with pytest.raises(api.Error, match="unknown target 'm44'"):
        api.plan(example, target="m44")
    with pytest.raises(api.Error, match="as a list"):
        api.plan(example, target="m1,m2")
    with pytest.raises(api.Error, match="--max-switches"):
        api.check(example, max_switches="many")
    with pytest.raises(TypeError, match="'tagret'; did you mean 'target'"):
        api.plan(example, tagret="m4")
    with pytest.raises(TypeError, match=r"must be a path.* not int"):
        api.plan(3)
    with pytest.raises(TypeError, match="recorded must be the path of a file, not dict"):
        api.diff(example, {"ops": []})
    with pytest.raises(TypeError, match=r"'speaker'.* must be the path of a file, not ndarray"):
        api.plan(example, param={"speaker": np.array([1])})

    model = shutil.copytree(example, tmp_path / "m.mlpackage")
    with pytest.raises(api.Error, match="would change the input"):
        api.fix(model).save(model)
    with pytest.raises(api.Error, match="must end in one of"):
        api.plan(model).save(tmp_path / "plan.mlpackage")


@pytest.mark.parametrize(
    "option", [{"baseline": ""}, {"max_switches": ""}, {"target": []}, {"deny": ["relu", ""]}]
)
def test_an_empty_value_does_not_switch_off_the_gate(api, example, option):
    with pytest.raises(api.Error, match=f"{next(iter(option))} is empty"):
        api.check(example, **option)


def test_a_view_that_nothing_would_show_is_refused(api, example, tmp_path):
    plan = api.plan(example, view="ops", deny=[])
    plan.save(tmp_path / "a.csv")
    with pytest.raises(api.Error, match="what a picture shows"):
        plan.save(tmp_path / "b.csv", around="running_sum")
    with pytest.raises(api.Error, match="this is no plan"):
        api.targets().html(view="ops")
