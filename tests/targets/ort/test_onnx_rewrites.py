"""The rewrites for what the Core ML provider refuses, checked by running ONNX Runtime."""

import onnx
import pytest

from tests.support.onnx_models import save
from tests.targets.ort.networks import assert_same_results

NETWORK, PROGRAM = "neuralnetwork", "mlprogram"
BOTH = (NETWORK, PROGRAM)
CONSTANTS = """<int64[8] p = {0, 0, 1, 2, 0, 0, 2, 1}, int64[8] deep = {0, 1, 0, 0, 0, 2, 0, 0},
  float half = {0.5}, int64 two = {2}, int64[1] one = {1}, int64[4] wide = {3, 4, 8, 8},
  float[4] twice = {1, 1, 2, 2}>"""
WEIGHTS = {"w": [4, 4, 3, 3], "v": [4], "b": [8], "m": [8, 8], "s": [1, 4, 1, 1], "row": [4, 1]}
IMAGE, BATCHES, SEQUENCE, MATRIX = "1,4,8,8", "N,4,8,8", "2,4,8", "8,8"
# The rewrite, the formats that need it, the input's shape, and an op that reads r.
CASES = [
    ("sum_as_add", BOTH, IMAGE, "Sum(r, x, b)"),
    ("sum_as_add", BOTH, BATCHES, "Mean(r, x, b)"),
    ("prelu_slopes", BOTH, IMAGE, "PRelu(r, s)"),
    ("prelu_slopes", BOTH, SEQUENCE, "PRelu(r, row)"),
    ("prelu_slopes", BOTH, MATRIX, "PRelu(r, x)"),
    ("signs_as_arithmetic", BOTH, IMAGE, "Abs(r)"),
    ("signs_as_arithmetic", BOTH, IMAGE, "Neg(r)"),
    ("min_max_as_clip", BOTH, IMAGE, "Min(half, r)"),
    ("min_max_as_clip", [NETWORK], IMAGE, "Max(r, half)"),
    ("min_max_as_clip", [PROGRAM], IMAGE, "Min(r, x)"),
    ("pow_exponent", BOTH, IMAGE, "Pow(r, two)"),
    ("gelu_with_tanh", [NETWORK], IMAGE, 'Gelu<approximate = "tanh">(r)'),
    ("erf_as_tanh", [NETWORK], IMAGE, "Gelu(x)"),
    ("erf_as_tanh", [NETWORK], IMAGE, "Erf(x)"),
    ("matmul_in_2d", [NETWORK], SEQUENCE, "MatMul(r, m)"),
    ("gemm_as_matmul", BOTH, MATRIX, "Gemm<alpha = 2.0, beta = 0.5, transB = 1>(r, m, b)"),
    ("gemm_as_matmul", [PROGRAM], MATRIX, "Gemm(r, x, x)"),
    ("pool_in_2d", [PROGRAM], "N,4,8", "MaxPool<kernel_shape = [3], pads = [1, 0]>(r)"),
    ("pool_in_2d", BOTH, SEQUENCE, "AveragePool<kernel_shape = [2], strides = [2]>(r)"),
    ("pool_in_2d", BOTH, SEQUENCE, "GlobalAveragePool(r)"),
    ("batch_norm_as_scale", BOTH, SEQUENCE, "BatchNormalization(r, v, v, v, v)"),
    ("norms_as_means", [NETWORK], SEQUENCE, "LayerNormalization(r, b, b)"),
    ("norms_as_means", [NETWORK], BATCHES, "InstanceNormalization(r, v, v)"),
    ("reduce_as_sum", BOTH, IMAGE, "ReduceL2<keepdims = 0>(r, one)"),
    (
        "deconv_then_slice",
        [PROGRAM],
        IMAGE,
        "ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1], output_padding = [1, 1]>(r, w, v)",
    ),
    ("pad_as_slices", [PROGRAM], IMAGE, 'Pad<mode = "edge">(r, p)'),
    ("pad_as_slices", [PROGRAM], IMAGE, 'Pad<mode = "wrap">(r, p)'),
    ("pad_as_slices", [PROGRAM], IMAGE, 'Pad<mode = "reflect">(r, deep)'),
    ("pad_as_gather", BOTH, BATCHES, 'Pad<mode = "reflect">(r, p)'),
    ("constant_pad", [NETWORK], BATCHES, "Pad(r, p)"),
    ("constant_pad", [NETWORK], IMAGE, "Pad(r, deep, half)"),
    ("as_reshape", [PROGRAM], IMAGE, "Flatten(r)"),
    ("as_reshape", [PROGRAM], "N,4,1,1", "Flatten(r)"),
    ("as_reshape", [NETWORK], SEQUENCE, "Unsqueeze(r, one)"),
    ("concat_on_channels", [NETWORK], SEQUENCE, "Concat<axis = -1>(r, x)"),
    ("expand_as_tile", BOTH, IMAGE, "Expand(r, wide)"),
    ("resize_coordinates", BOTH, IMAGE, "Resize(r, , twice)"),
]


def devices(seamline, path, *flags):
    return [
        s["device"] for s in seamline.json("plan", path, "-t", "ort-coreml", *flags)["segments"]
    ]


def with_output_shapes(path):
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(path)), path)
    return path


@pytest.mark.parametrize(("name", "formats", "shape", "op"), CASES)
def test_each_rewrite_keeps_the_results_and_wins_the_op(
    seamline, tmp_path, name, formats, shape, op
):
    text = f"g (float[{shape}] x) => (float[] y) {CONSTANTS} {{ r = Tanh(x) a = {op} y = Tanh(a) }}"
    path, fixed = with_output_shapes(save(tmp_path, text, weights=WEIGHTS)), tmp_path / "f.onnx"
    for format_ in formats:
        flag = f"--ort-format={format_}"
        assert "cpu" in devices(seamline, path, flag)
        seamline.run(
            "opt", path, "-t", "ort-coreml", flag, f"--passes=rewrite=onnx_{name}", "-o", fixed
        )
        assert devices(seamline, fixed, flag) == ["coreml"]
        assert_same_results(path, fixed, 5e-4 if name == "erf_as_tanh" else 1e-5)


def test_every_rewrite_has_a_case(seamline):
    listed = {
        each["name"] for each in seamline.json("fix", "--list", "-t", "ort-coreml")["rewrites"]
    }
    assert listed == {f"onnx_{case[0]}" for case in CASES} | {
        "static_shapes",
        "onnx_constant_weights",
    }
