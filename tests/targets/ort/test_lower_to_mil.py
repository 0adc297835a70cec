"""The lowering keeps results: folded MIL against ONNX Runtime, where MIL ops can be folded."""

import json
import re

import numpy as np
import onnxruntime
import pytest

from tests.support.onnx_models import save

CONSTANTS = """<float half = {0.5}, float zero = {0}, float six = {6}, int64[1] one = {1},
  int64[1] last = {-1}, int64[1] far = {9223372036854775807}, int64[1] before = {-100},
  int64[1] back = {-2}, int64[2] outer = {0, 2}, int64[2] flat = {0, -1}, int64[2] parts = {1, 3},
  int64[3] repeats = {1, 2, 1}, int64[4] wide = {2, 1, 1, 1}, int64[2] picks = {2, -1},
  int64[6] pads = {0, 1, 2, 0, 0, 1}, int64[2] sides = {1, 2}, int64[4] image = {1, 4, 2, 3},
  int64[2] matrix = {6, 4}, int64[1] first = {0}, float[3] odd = {1.5, 1.7, 0.6},
  int64[6] crops = {0, -1, 2, 0, 1, -1}, int64[6] early = {1, 0, 0, 1, 2, 0}>"""
WEIGHTS = {"w": [4, 5], "wt": [5, 4], "b": [1, 5], "column": [6, 1], "v": [4], "slope": [3, 1]}
UNARY = (
    "Abs Acos Asin Atan Ceil Cos Cosh Erf Exp Floor Neg Round Sign Sin Sinh Tan Relu Sigmoid "
    "Softplus Softsign Tanh Elu LeakyRelu HardSigmoid HardSwish Gelu Identity Transpose Flatten "
    "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSumExp "
    "ReduceSumSquare GlobalAveragePool GlobalMaxPool com.microsoft.QuickGelu"
)
CASES = [f"y = {name}(x)" for name in UNARY.split()] + [
    *(f"y = {name}(x, v)" for name in ["Add", "Sub", "Mul", "Div", "Max", "Min", "Sum"]),
    "y = MatMul(x, w)",
    "y = Pow(v, x)",
    "y = Sum(x, v, x)",
    "y = Max(x)",
    "a = Abs(x)  r = Sqrt(a)  y = Log(r)",
    "a = Less(x, half)  g = GreaterOrEqual(x, zero)  c = And(a, g)  n = Not(c)  y = Where(n, x, v)",
    'y = Gelu<approximate = "tanh">(x)',
    "y = Clip(x, zero, six)",
    "y = Clip(x, , half)",
    "y = Clip(x, zero)",
    "y = PRelu(x, half)",
    "y = ReduceMean<keepdims = 0>(x, outer)",
    "y = Reshape(x, flat)",
    "u = Unsqueeze(x, outer)  y = Squeeze(u, first)",
    "y = Concat<axis = -1>(x, x)",
    "p, y = Split<axis = 2>(x, parts)",
    "y = Slice(x, one, far, last)",
    "y = Slice(x, last, before, last, back)",
    "y = Slice(x, before, last, one)",
    "y = Pad(x, pads, half)",
    'y = Pad<mode = "reflect">(x, sides, , last)',
    'y = Pad<mode = "edge">(x, pads)',
    "y = Pad(x, crops, half)",
    'y = Pad<mode = "wrap">(x, pads)',
    'y = Pad<mode = "reflect">(x, early)',
    "i = Cast<to = 7>(x)  p = Pad(i, pads)  y = Cast<to = 1>(p)",
    "y = Resize(x, , odd)",
    'y = Resize<coordinate_transformation_mode = "align_corners", nearest_mode = "ceil">(x, , odd)',
    "y = PRelu(x, v)",
    "y = Mish(x)",
    "m = ReduceMin<keepdims = 0>(v)  y = Clip(x, , m)",
    "y = ReduceSum<noop_with_empty_axes = 1>(x)",
    "y = Tile(x, repeats)",
    "y = Expand(x, wide)",
    "y = Gather<axis = 2>(x, picks)",
    'i = Reshape(x, image)  y = DepthToSpace<blocksize = 2, mode = "CRD">(i)',
    "m = Reshape(x, matrix)  y = Gemm<alpha = 2.0, beta = 0.5, transB = 1>(m, wt, b)",
    "m = Reshape(x, matrix)  y = Gemm(m, w, column)",
]


def lower(seamline, path):
    lowered = path.with_suffix(".slir")
    seamline.run("opt", path, "--target=bare", "--passes=lower-to-mil", "-o", lowered)
    assert "= onnx." not in lowered.read_text()
    return lowered


def constant(text, name):
    sizes, values = re.search(rf"const %{name}: fp32\[([\d,]*)\] = (.*)", text).groups()
    shape = json.loads(f"[{sizes}]")
    if values.startswith("hex"):
        return np.frombuffer(bytes.fromhex(values.split('"')[1]), np.float32).reshape(shape)
    return np.array(json.loads(values)).reshape(shape)


@pytest.mark.parametrize("body", CASES)
def test_results_are_those_of_onnx_runtime(seamline, tmp_path, body):
    text = f"g (float[2,3,4] x) => (float[] y) {CONSTANTS} {{ {body} }}"
    path = save(tmp_path, text, weights=WEIGHTS)
    x = np.random.default_rng(1).uniform(-1, 1, [2, 3, 4]).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (expected,) = session.run(None, {"x": x})
    flags = ["--target=bare", f"--param=x={tmp_path / 'x.npy'}", "--passes=fold-constants"]
    seamline.run("opt", lower(seamline, path), *flags, "-o", tmp_path / "folded.slir")
    ours = constant((tmp_path / "folded.slir").read_text(), "y")
    assert ours.shape == expected.shape
    np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)


def test_a_gemm_becomes_a_linear_with_its_weight_transposed(seamline, tmp_path):
    weights = "<float[2,3] w = {1, 2, 3, 4, 5, 6}, float[1,3] b = {7, 8, 9}>"
    path = save(tmp_path, f"g (float[4,2] x) => (y) {weights} {{ y = Gemm(x, w, b) }}")
    text = lower(seamline, path).read_text()
    weight, bias = re.search(r"mil\.linear\(x: %\w+, weight: %(\w+), bias: %(\w+)", text).groups()
    assert constant(text, weight).tolist() == [[1, 4], [2, 5], [3, 6]]
    assert constant(text, bias).tolist() == [7, 8, 9]


NEAREST = 'Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">'


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("Conv<pads = [1, 2, 3, 4]>(x, w, v)", ["mil.conv(", '"custom"', "pad: [1, 3, 2, 4]"]),
        ('Conv<auto_pad = "SAME_LOWER", strides = [2, 1]>(x, w)', ['"same_lower"', "[2, 1]"]),
        ('com.microsoft.FusedConv<activation = "Tanh">(x, w)', ["mil.conv(", "mil.tanh("]),
        ("ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w)", ["mil.conv_transpose("]),
        ("MaxPool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1>(x)", ["mil.max_pool("]),
        (
            "MaxPool<kernel_shape = [1, 1], strides = [2, 2], ceil_mode = 1>(x)",
            ["ceil_mode: false"],
        ),
        (
            "AveragePool<kernel_shape = [1, 3], strides = [2, 2], ceil_mode = 1>(x)",
            ["pad: [0, 0, 0, 1]", "exclude_padding_from_average: true"],
        ),
        ("LpPool<kernel_shape = [2, 2]>(x)", ["mil.l2_pool("]),
        ("Resize(x, , twice)", ["mil.upsample_nearest_neighbor("]),
        ("AveragePool<kernel_shape = [2, 2]>(x)", ["exclude_padding_from_average: true"]),
        (
            "BatchNormalization(x, v, v2, v3, v4)",
            ["mean: %v3, variance: %v4, gamma: %v, beta: %v2"],
        ),
        ("InstanceNormalization(x, v, v2)", ["mil.instance_norm(x: %x, gamma: %v, beta: %v2"]),
        ("LayerNormalization<axis = -2>(x, plane)", ["mil.layer_norm(x: %x, axes: [2, 3], gamma"]),
        ("GroupNormalization<num_groups = 2>(x, v, v2)", ["[1, 2, 2, 64]", "mil.layer_norm("]),
        ("LRN<size = 3>(x)", ["mil.local_response_norm(x: %x, size: 3"]),
        ("PRelu(x, slope)", ["mil.prelu("]),
        ("Softmax<axis = 1>(x)", ["mil.softmax(x: %x, axis: 1)"]),
        ("ArgMax<axis = 1>(x)", ["int32[1,1,8,8] = mil.reduce_argmax("]),
        ("Cast<to = 7>(x)", ['mil.cast(x: %x, dtype: "int32")']),
        (f"{NEAREST}(x, , twice)", ["mil.upsample_nearest_neighbor(", "scale_factor_width: 2"]),
        ('Resize<mode = "linear">(x, , twice)', ["upsample_bilinear(", "align_corners: false"]),
        ('Resize<mode = "linear">(x, , , sizes)', ["target_size_height: 5", '"UNALIGN_CORNERS"']),
        ("DepthToSpace<blocksize = 2>(x)", ["mil.depth_to_space("]),
        ("GridSample(x, grid)", ["mil.resample(", 'padding_mode: "constant"']),
    ],
)
def test_layers_get_their_parameters(seamline, tmp_path, op, expected):
    """These cannot be folded. A rewrite applies only if MIL infers the shape that ONNX does."""
    constants = "<float[4] twice = {1, 1, 2, 2}, int64[4] sizes = {1, 4, 5, 7}>"
    weights = {"w": [4, 4, 3, 3], "plane": [8, 8], "slope": [4, 1, 1], "grid": [1, 5, 5, 2]}
    weights |= {name: [4] for name in ("v", "v2", "v3", "v4")}
    text = f"g (float[1,4,8,8] x) => (y) {constants} {{ y = {op} }}"
    ir = lower(seamline, save(tmp_path, text, opset=21, weights=weights))
    brief = seamline.text("inspect", ir, "--ir")
    for part in expected:
        assert part in brief or part in ir.read_text(), brief


def test_an_op_that_mil_cannot_express_is_left(seamline, tmp_path):
    text = "g (float[0,3] x) => (y) <int64[2] s = {3, 0}> { y = Reshape<allowzero = 1>(x, s) }"
    path, lowered = save(tmp_path, text), tmp_path / "m.slir"
    seamline.run("opt", path, "--target=bare", "--passes=lower-to-mil", "-o", lowered)
    assert "onnx.Reshape(" in lowered.read_text()


def test_an_old_softmax_covers_all_later_axes(seamline, tmp_path):
    path = save(tmp_path, "g (float[2,3,4] x) => (y) { y = Softmax(x) }", opset=11)
    assert "fp32[2,12] = mil.softmax(" in lower(seamline, path).read_text()


def test_a_large_weight_keeps_its_values_when_narrowed_to_fp16(seamline, tmp_path):
    graph = "g (float[1,128] x) => (float[1,128] y) { y = MatMul(x, w) }"
    model = save(tmp_path, graph, weights={"w": (128, 128)})
    seamline.run("opt", model, "-o", tmp_path / "m.slir")
    assert "fp16[128,128]" in (tmp_path / "m.slir").read_text()
    seamline.run("run", tmp_path / "m.slir")
