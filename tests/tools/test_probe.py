"""`probe`: what it writes must load in coremltools, and be heavy enough to be offloaded."""

import json
import re

import numpy as np
import pytest

from tests.support.mil_eval import random_inputs, read, run

# They need blocks, lists or class labels, or only stand for weights.
CANNOT_STAND_ALONE = r"cond|while_loop|make_list|list_\w+|classify|conv_quantized|const\w*|_\w+"


def load(path):
    """As a MIL program, which checks every op's parameters and types."""
    import coremltools as ct
    from coremltools.converters.mil.frontend.milproto.load import load as load_program

    model = ct.models.MLModel(str(path), skip_model_load=True)
    spec = model.get_spec()
    if spec.HasField("neuralNetwork"):
        return spec
    return load_program(spec, spec.specificationVersion, model.weights_dir)


def assert_all_load(folder, report):
    failures = {}
    for probe in report["probes"]:
        try:
            load(folder / probe["file"])
        except Exception as error:
            failures[probe["file"]] = repr(error)[:200]
    assert not failures, json.dumps(failures, indent=1)


@pytest.fixture(scope="module")
def sweep(seamline, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe") / "sweep"
    return folder, seamline.json("probe", "-o", folder)


def test_coremltools_loads_the_sweep(sweep):
    assert_all_load(*sweep)


def test_the_sweep_has_every_op_that_can_stand_alone(sweep):
    from coremltools.converters.mil.mil.ops.registry import SSAOpRegistry

    wanted = {name for name in SSAOpRegistry.core_ops if not re.fullmatch(CANNOT_STAND_ALONE, name)}
    assert {probe["op"] for probe in sweep[1]["probes"]} == wanted | {"write_state"}


def test_the_sweep_has_both_sides_of_every_limit(seamline, root):
    rules = "".join(p.read_text() for p in (root / "targets/apple/rules/ane").glob("[0-3]*.rules"))
    crossed = set()
    for chip in ("m1", "m3", "m4"):
        plan = seamline.json("plan", root / "targets/apple/probe/sweep.slir", "--target", chip)
        refusals = {
            op["output"] or "": [r["rule"] for r in op["reasons"] if r["device"] == "ane"]
            for op in plan["ops"]
        }
        for name, found in refusals.items():
            if name.endswith("_over") and not refusals[name.removesuffix("over") + "at"]:
                crossed.update(found)
    # Core ML loads no tensor above rank 5.
    assert crossed >= set(re.findall(r"(?m)^limit (\w+) on", rules)) - {"rank"}


def test_a_probe_is_heavy_enough_to_be_offloaded(seamline, sweep):
    folder, report = sweep
    accepted = [probe for probe in report["probes"] if probe["refused_by"] is None]
    assert len(accepted) > 130
    assert [probe["file"] for probe in accepted if probe["device"] != "ane"] == []
    tan = next(probe for probe in report["probes"] if probe["op"] == "tan")
    plan = seamline.json("plan", folder / tan["file"], "--units", "cpu-and-ne")
    assert [switch["to"] for switch in plan["switches"]] == ["cpu", "ane"]


def test_probes_compute_finite_values(sweep):
    for name in ("conv", "logical_and", "linear_per_block", "write_state"):
        program = read(next(sweep[0].glob(f"[0-9][0-9][0-9]_{name}.mlpackage")))
        assert all(np.isfinite(v).all() for v in run(program, random_inputs(program)).values())


def test_blow_ups_are_written_only_when_asked(seamline, sweep, tmp_path):
    assert [probe["example"] for probe in sweep[1]["skipped"]] == ["conv_stride_5", "conv_16x16"]
    model = tmp_path / "m.slir"
    model.write_text("""seamline-ir 1
        func main(%x: fp16[1,8,64,64]) {
          const %w: fp16[8,8,3,3]
          %y = mil.conv(%x, %w, strides: [7, 7])
          return %y
        }""")
    assert "has no op to probe" in seamline.error("probe", model, "-o", tmp_path / "a")
    assert not (tmp_path / "a").exists()
    assert len(seamline.json("probe", model, "-o", tmp_path / "a", "--all")["probes"]) == 1


def test_a_signature_is_probed_once_and_weights_stay_private(seamline, tmp_path):
    secret = np.arange(64, dtype=np.float16).tobytes()
    model = tmp_path / "m.slir"
    model.write_text(f"""seamline-ir 1
        func main(%x: fp16[4,8]) {{
          const %v: fp16[8,8] = hex "{secret.hex()}"
          const %w: fp16[8,8]
          %a = mil.linear(%x, %v)
          %b = mil.linear(%a, %w)
          %c = mil.softmax(%b, 0)
          %d = mil.softmax(%c, 1)
          return %d
        }}""")
    report = seamline.json("probe", model, "-o", tmp_path / "out")
    assert [(p["op"], p["count"]) for p in report["probes"]] == [
        ("linear", 2),
        ("softmax", 1),
        ("softmax", 1),
    ]
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not any(secret[8:40] in path.read_bytes() for path in files)


def test_captures_are_never_replaced(seamline, root, tmp_path):
    model, folder = root / "tests/examples/keyword_spotter.mlpackage", tmp_path / "out"
    seamline.run("probe", model, "-o", folder)
    script = (root / "tools/python/assets/seamline_capture.py").read_text()
    assert (folder / "seamline_capture.py").read_text() == script
    seamline.run("probe", model, "-o", folder)
    (folder / "001_conv.m4.all.plan.json").write_text("{}")
    assert "holds 001_conv.m4.all.plan.json" in seamline.error("probe", model, "-o", folder)
    assert "Apple" in seamline.error("probe", "-o", tmp_path / "other", "--target", "bare")


@pytest.mark.parametrize(
    "name",
    ["mlpackage/mobilenet_v2", "mlpackage/distilbert_int8", "mlmodelc/silero_vad_palette4"],
)
def test_coremltools_loads_the_probes_of_real_models(seamline, corpus, tmp_path, name):
    model = corpus / "models" / f"{name}.{name.split('/')[0]}"
    report = seamline.json("probe", model, "-o", tmp_path / "out")
    assert len(report["probes"]) > 15
    assert report["skipped"] == []
    assert_all_load(tmp_path / "out", report)


def test_layers_are_copied_with_their_parameters(seamline, tmp_path):
    from coremltools.models import datatypes, neural_network, utils

    net = neural_network.NeuralNetworkBuilder([("x", datatypes.Array(256, 64, 64))], [("z", None)])
    weights = np.full((3, 3, 256, 256), 0.5)
    net.add_convolution(
        "c", 256, 256, 3, 3, 1, 1, "same", 1, weights, None, False, False, None, "x", "y"
    )
    net.add_pooling("p", 15, 15, 3, 3, "MAX", "VALID", "y", "z")
    utils.save_spec(net.spec, str(tmp_path / "m.mlmodel"))
    report = seamline.json("probe", tmp_path / "m.mlmodel", "-o", tmp_path / "out")
    repeated, between = (load(tmp_path / "out" / p["file"]).neuralNetwork for p in report["probes"])

    assert [layer.WhichOneof("layer") for layer in repeated.layers] == ["convolution"] * 3
    values = repeated.layers[0].convolution.weights.floatValue
    assert len(values) == weights.size
    assert 0.5 not in values
    convs = report["probes"][1]["convs"]
    assert len(between.layers) == 2 * convs + 1
    assert between.layers[convs].pooling == net.spec.neuralNetwork.layers[1].pooling
    assert len(between.layers[0].convolution.weights.float16Value) == 2 * 64 * 64 * 3 * 3
    assert [probe["device"] for probe in report["probes"]] == ["ane", "cpu"]
