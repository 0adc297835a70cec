"""ONNX models on targets that speak MIL: Apple chips through ONNX Runtime, and bnns directly."""

import pytest

from tests.support.onnx_models import save
from tests.support.pytorch_examples import onnx_with_weights

NETWORK = """g (float[1,128,64,64] x) => (y) {
  c1 = Conv<pads = [1, 1, 1, 1]>(x, w, b)
  r1 = Relu(c1)
  side = Conv<pads = [1, 1, 1, 1]>(r1, w, b)
  kept = Abs(r1)
  c2 = Conv<pads = [1, 1, 1, 1]>(kept, w, b)
  y = Add(c2, side)
}"""
WEIGHTS = {"w": [128, 128, 3, 3], "b": [128]}


def column(plan, key):
    return {op["output"]: op[key] for op in plan["ops"]}


@pytest.fixture
def network(tmp_path):
    return save(tmp_path, NETWORK, weights=WEIGHTS)


@pytest.mark.parametrize("flag", ["--ort-precision=fp16", "--ort-format=neuralnetwork"])
def test_each_partition_is_placed_on_its_own(seamline, network, flag):
    plan = seamline.json("plan", network, "--target=m4", flag)
    assert [(s["device"], s.get("partition")) for s in plan["segments"]] == [
        ("ane", 0),
        ("cpu", None),
        ("ane", 1),
    ]
    assert [name for name, on in column(plan, "device").items() if on == "cpu"] == ["kept"]
    assert column(plan, "supported")["kept"] == ["cpu"]
    assert {reason["rule"] for reason in column(plan, "reasons")["kept"]} == {"ort_no_builder"}
    assert "inferred: no record exists" in seamline.text("plan", network, flag)


def test_an_fp32_program_stays_off_the_ane_and_says_why(seamline, network):
    plan = seamline.json("plan", network, "--ort-format=mlprogram")
    assert all("ane" not in devices for devices in column(plan, "supported").values())
    assert any("--ort-precision fp16" in note for note in plan["notes"])


def test_a_float16_file_needs_no_conversion(seamline, tmp_path):
    text = "g (float16[1,128,64,64] x, float16[128,128,3,3] w) => (y) { y = Conv(x, w) }"
    plan = seamline.json("plan", save(tmp_path, text), "--ort-format=mlprogram")
    assert not any("fp32" in note for note in plan["notes"])
    assert "gpu" in column(plan, "supported")["y"]


def test_devices_switch_inside_a_partition(seamline, network):
    plan = seamline.json("plan", network, "--ort-precision=fp16", "--deny=Relu")
    first = [s["device"] for s in plan["segments"] if s.get("partition") == 0]
    assert "ane" in first
    assert column(plan, "device")["r1"] != "ane"


@pytest.mark.parametrize("strategy", ["runtime", "greedy", "fastest"])
def test_no_strategy_overrules_the_provider(seamline, network, strategy):
    plan = seamline.json("plan", network, "--ort-precision=fp16", "--strategy", strategy)
    assert column(plan, "device")["kept"] == "cpu"


def test_each_case_starts_from_the_model_as_it_was_read(seamline, network):
    def cases(targets):
        return seamline.json("plan", network, "--all-functions", "--target", targets)["cases"]

    assert cases("bnns,m4,ort-coreml") == cases("bnns") + cases("m4") + cases("ort-coreml")


def test_an_op_without_a_lowering_is_unknown(seamline, tmp_path):
    text = "g (float[N,4,H,W] x) => (y) { y = GroupNormalization<num_groups = 2>(x, v, v) }"
    path = save(tmp_path, text, 21, {"v": [4]})
    (op,) = seamline.json("plan", path, "--ort-format=mlprogram")["ops"]
    assert {reason["evidence"] for reason in op["reasons"]} == {"unknown"}


def test_a_layer_may_be_split_between_the_provider_and_the_cpu(seamline, tmp_path):
    """A NeuralNetwork has Mish's Tanh and Mul, but not its Softplus."""
    text = NETWORK.replace("Abs(r1)", "Mish(side)")
    path = save(tmp_path, text, weights=WEIGHTS)
    segments = seamline.json("plan", path)["segments"]
    assert [(s["device"], s.get("partition")) for s in segments] == [
        ("ane", 0),
        ("cpu", None),
        ("ane", 1),
    ]
    seamline.run("check", path, "--max-switches=2")


def test_a_saved_experiment_plans_as_its_model_does(seamline, network, tmp_path):
    def segments(path):
        return [(s["device"], s.get("partition")) for s in seamline.json("plan", path)["segments"]]

    seamline.run("opt", network, "-o", tmp_path / "o.slir")
    assert segments(tmp_path / "o.slir") == segments(network)


def test_a_shape_does_not_make_the_model_static(seamline, tmp_path):
    path = save(tmp_path, NETWORK.replace("[1,128", "[N,128"), weights=WEIGHTS)
    unbound = seamline.json("plan", path)
    bound = seamline.json("plan", path, "--shape=x=1x128x64x64")
    assert column(bound, "supported") == column(unbound, "supported")
    assert all(column(bound, "cost").values())
    fixed = seamline.json("plan", path, "--shape=x=1x128x64x64", "--ort-shapes=fixed")
    assert column(fixed, "device")["c1"] == "ane"


def test_a_loop_may_fill_an_empty_sequence(seamline, tmp_path):
    text = """g (float[2] x, int64 n) => (seq(float[2]) y) {
      e = SequenceEmpty<dtype = 1>()
      y = Loop<body = b (int64 i, bool c, seq(float[2]) s) => (bool go, seq(float[2]) more) {
        go = Identity(c)  r = Relu(x)  more = SequenceInsert(s, r)
      }>(n, , e)
    }"""
    assert column(seamline.json("plan", save(tmp_path, text)), "device")["y"] == "cpu"


def test_explain_sees_both_levels(seamline, network):
    assert "kept by ONNX Runtime" in seamline.text("explain", network, "kept")
    assert "ANE" in seamline.text("explain", network, "c1", "--ort-precision=fp16")


def test_bnns_takes_the_lowered_ops(seamline, network):
    devices = column(seamline.json("plan", network, "--target=bnns"), "device")
    assert [name for name, on in devices.items() if on == "bnns"] == ["c1", "r1", "side", "c2"]


@pytest.mark.parametrize(
    "flags", [["--target=bnns"], ["--ort-subgraphs=on", "--ort-precision=fp16"]]
)
def test_the_corpus_plans(seamline, corpus, flags):
    for path in sorted((corpus / "models/onnx").glob("*.onnx")):
        counted = sum(seamline.json("inspect", path)["op_counts"].values())
        if not path.name.startswith("light_") or "--target=bnns" not in flags:
            assert len(seamline.json("plan", path, *flags)["ops"]) == counted, path.name


@pytest.mark.parametrize(
    ("name", "kept"), [("cnn", {"Flatten"}), ("transformer", set()), ("lstm", {"LSTM"})]
)
def test_pytorch_exports(seamline, tmp_path, name, kept):
    ops = seamline.json("plan", onnx_with_weights(name, tmp_path), "--ort-precision=fp16")["ops"]
    reasons = [(op["op"], reason) for op in ops for reason in op["reasons"]]
    assert all(op["cost"] is not None for op in ops if op["device"])
    assert [kind for kind, reason in reasons if reason["evidence"] == "unknown"] == []
    refused = {k for k, r in reasons if r["rule"].startswith("ort_") and "trivial" not in r["rule"]}
    assert refused == kept


def test_an_early_note_says_how_to_fix_open_sizes(seamline, tmp_path):
    path = save(tmp_path, "g (float[N,4] x) => (y) { y = Relu(x) }")
    assert "--shape x=1x4" in seamline.json("plan", path)["notes"][1]
