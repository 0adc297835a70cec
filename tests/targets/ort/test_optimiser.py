"""ort-optimize, against the graphs that ONNX Runtime saves at its basic level."""

from collections import Counter

import onnx
import pytest

from tests.support.onnx_models import save
from tests.targets.ort import networks


def op_counts(path):
    counts = Counter(node.op_type for node in onnx.load(path).graph.node)
    del counts["Constant"]
    return counts


def segments(seamline, path, format_):
    plan = seamline.json("plan", path, "--target=ort-coreml", "--ort-format", format_)
    return [segment["device"] for segment in plan["segments"]]


def optimise(seamline, path):
    ours = path.with_suffix(".ours.onnx")
    seamline.run("opt", path, "--target=bare", "--passes=ort-optimize", "-o", ours)
    return ours


def assert_agrees(seamline, path):
    ours, theirs = optimise(seamline, path), networks.optimised(path)
    networks.assert_same_results(path, ours, 1e-3)
    for format_ in ["neuralnetwork", "mlprogram"]:
        assert segments(seamline, path, format_) == segments(seamline, theirs, format_)
    return op_counts(ours), op_counts(theirs)


@pytest.mark.parametrize("batch", [1, "N"])
def test_mobilenet_v3(seamline, tmp_path, batch):
    path = networks.mobilenet_v3(tmp_path / "m.onnx", batch)
    ours, theirs = assert_agrees(seamline, path)
    assert ours == theirs
    assert segments(seamline, path, "mlprogram") == ["coreml", "cpu", "coreml"]


@pytest.mark.parametrize("shape", [[1, 8], ["N", "L"]])
@pytest.mark.parametrize("opset", [14, 17, 20])
def test_bert(seamline, tmp_path, opset, shape):
    ours, theirs = assert_agrees(seamline, networks.bert(tmp_path / "m.onnx", opset, shape))
    # ONNX Runtime reshapes a layer's input once for each of its three projections, and we once.
    assert theirs - ours == ({} if "N" in shape else {"Reshape": 4})
    assert ours - theirs == {}


@pytest.mark.parametrize("seed", range(20))
def test_generated_networks(seamline, tmp_path, seed):
    assert_agrees(seamline, networks.random_network(tmp_path / "m.onnx", seed))


CONSTANTS = """<float one = {1}, float zero = {0}, float six = {6}, float step = {0.1},
  uint8 z = {9}, int64[1] i0 = {0}, int64[1] i1 = {1}, int64[1] far = {9223372036854775807},
  int64[2] flat = {32, 8}, int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}, int64[4] twice = {2, 1, 1, 1},
  int64[4] same = {1, 4, 8, 8}>"""
WEIGHTS = {"w": [4, 4, 3, 3], "v": [4], "m": [8, 8], "b": [8], "k": [4, 1, 1]}
THROUGH = ["Pad(t, p)", "Slice(t, i0, i1)", "Tile(t, twice)", "Concat<axis = 1>(t, t)"]
THROUGH += ["ReduceMean(t, i1)", "Gather(t, i0)", "PRelu(t, v)", "Softmax(t)"]
MATRIX = "f = Reshape(r, flat)  g = Tanh(f)  "
QUANTISED = "q = QuantizeLinear(r, step, z)  d = DequantizeLinear(q, step, z)  "
STEPS = [
    "a = HardSwish(r)",
    "a = Mish(r)",
    "c = Pad(r, p)  a = Conv<pads = [1, 0, 1, 0]>(c, w)",
    "c = Pad(r, p, one)  a = Conv(c, w)",
    "c = Pad(r, p)  a = AveragePool<kernel_shape = [3, 3]>(c)",
    "c = Pad(r, p)  a = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(c)",
    "c = Pad(r, p)  a = MaxPool<kernel_shape = [3, 3]>(c)",
    "a = Add(zero, r)",
    "a = Sub(zero, r)",
    "a = Slice(r, i0, far, i1)",
    "c = Div(one, r)  a = Mul(c, x)",
    "c = Relu(r)  a = Clip(c, zero, six)",
    "c = Cast<to = 11>(r)  a = Cast<to = 1>(c)",
    "c = Cast<to = 10>(r)  a = Cast<to = 1>(c)",
    "c = Greater(r, one)  d = Not(c)  a = Where(d, r, one)",
    "c = Conv(r, w)  d = Mul(c, k)  a = Add(d, k)",
    "c = ConvTranspose<group = 2>(r, w)  a = BatchNormalization(c, b, b, b, b)",
    "c = MatMul(r, m)  a = Add(b, c)",
    "c = Relu(r)  d = Relu(r)  a = Add(c, d)",
    "c = Reshape(r, flat)  a = Unsqueeze(c, i0)",
    "c = Transpose<perm = [1, 0, 2, 3]>(r)  a = Reshape(c, same)",
    MATRIX + "c = Gemm(g, m)  a = Sum(c, b)",
    MATRIX + "c = Gemm(g, m)  a = Transpose(c)",
    MATRIX + "c = Transpose(g)  a = Gemm(c, g)",
    MATRIX + "c = MatMul(g, m)  a = BatchNormalization(c, b, b, b, b)",
    QUANTISED + "a = MaxPool<kernel_shape = [2, 2]>(d)",
    QUANTISED + "q2 = QuantizeLinear(d, step, z)  a = DequantizeLinear(q2, step, z)",
    "c = Transpose(r)  q = QuantizeLinear(c, step, z)  a = DequantizeLinear(q, step, z)",
    """c = Greater(six, one)
    a = If<then_branch = t () => (float[] u) { u = Relu(r) },
           else_branch = e () => (float[] n) { n = Neg(r) }>(c)""",
    *(
        f"t = Transpose<perm = [0, 2, 3, 1]>(r)  c = {op}  a = Transpose<perm = [0, 3, 1, 2]>(c)"
        for op in THROUGH
    ),
]


@pytest.mark.parametrize("body", STEPS)
def test_each_step(seamline, tmp_path, body):
    text = f"""g (float[1,4,8,8] x) => (float y) {CONSTANTS} {{
      r = Exp(x)  {body}  s = Sin(a)  y = ReduceSum<keepdims = 0>(s)
    }}"""
    path = save(tmp_path, text, weights=WEIGHTS)
    ours = optimise(seamline, path)
    assert op_counts(ours) == op_counts(networks.optimised(path))
    networks.assert_same_results(path, ours, 1e-3)
