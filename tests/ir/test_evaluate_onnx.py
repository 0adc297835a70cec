"""ONNX's evaluators against the results of ONNX's own op tests, and against ONNX Runtime."""

import re
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import onnx.compose
import onnxruntime
import pytest

from tests.ir.test_onnx_shapes import op_test_cases
from tests.support.onnx_models import save
from tests.support.running import error_of, input_flags, run_model

REFUSED = re.compile(r"no evaluator|Seamline (cannot|can|computes|takes only)|cannot compute in")


# It counts the overhang of a last window as padding, which ONNX Runtime and PyTorch do not.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def is_plain(array):
    return (
        isinstance(array, np.ndarray | np.generic)
        and array.dtype.kind in "biuf"
        and array.dtype.isbuiltin == 1
    )


def run_together(seamline, folder, cases):
    """The outputs that are wrong, or the message if the model is refused."""
    model, feed, expected = onnx.ModelProto(), {}, {}
    model.CopyFrom(cases[0].model)
    model.graph.Clear()
    for number, case in enumerate(cases):
        graph = onnx.compose.add_prefix_graph(case.model.graph, f"{case.name}.{number}.")
        model.graph.MergeFrom(graph)
        inputs, outputs = case.data_sets[0]
        feed |= {info.name: x for info, x in zip(graph.input, inputs, strict=True)}
        expected |= {info.name: y for info, y in zip(graph.output, outputs, strict=True)}
    onnx.save(model, folder / "m.onnx")
    flags = ["-o", folder / "out", *input_flags(folder, feed)]
    done = seamline.run("run", folder / "m.onnx", *flags, status=(0, 2))
    if done.returncode != 0:
        return done.stderr
    wrong = []
    for name, y in expected.items():
        actual = np.load(folder / "out" / f"{name}.npy")
        tolerance = 2e-3 if y.dtype == np.float16 else 2e-4  # some are given to four digits
        if actual.dtype != y.dtype or not error_of(actual, y) <= tolerance:
            wrong.append(name)
    return wrong


def test_onnxs_op_tests_pass_or_are_refused_by_name(seamline, tmp_path):
    groups = defaultdict(list)
    for case in op_test_cases():
        types = " ".join(node.op_type for node in case.model.graph.node)
        inputs, outputs = case.data_sets[0]
        left_out = re.search("Random|Bernoulli", types) or "expanded" in case.name
        if not left_out and case.name != DISPUTED and all(map(is_plain, [*inputs, *outputs])):
            groups[types, str(case.model.opset_import)].append(case)
    wrong, passed, queue = [], 0, list(groups.values())
    for cases in queue:
        found = run_together(seamline, Path(tempfile.mkdtemp(dir=tmp_path)), cases)
        if isinstance(found, list):
            wrong += found
            passed += len(cases)
        elif len(cases) > 1 and "no evaluator" not in found:
            queue += [[case] for case in cases]
        elif not REFUSED.search(found):
            wrong.append(found)
    assert not wrong, "\n".join(wrong)
    assert passed > 900


def assert_as_onnx_runtime(seamline, folder, model, feed):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    ours = run_model(seamline, folder, model, feed)
    errors = {
        output.name: error_of(ours[output.name], expected)
        for output, expected in zip(session.get_outputs(), session.run(None, feed), strict=True)
    }
    assert {name: error for name, error in errors.items() if not error < 1e-5} == {}


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_seeded_windows_agree_with_onnx_runtime(seamline, tmp_path, rank):
    random = np.random.default_rng(rank)
    lines, weights = [], {}
    for i in range(40):
        op = ("Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool")[i % 5]
        kernel, strides = (random.integers(low, low + 2, rank).tolist() for low in (2, 1))
        how = f"kernel_shape = {kernel}, strides = {strides}, "
        if random.integers(2):
            how += f'auto_pad = "{random.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])}"'
        else:
            how += f"pads = {random.integers(0, 2, 2 * rank).tolist()}"
            if op.endswith("Pool"):
                how += f", ceil_mode = {random.integers(2)}"
            if op in ("Conv", "ConvTranspose", "MaxPool"):
                how += f", dilations = {random.integers(1, 3, rank).tolist()}"
        if op == "AveragePool":
            how += f", count_include_pad = {random.integers(2)}"
        if op.startswith("Conv"):
            groups = int(random.choice([1, 2, 4]))
            weights[f"w{i}"] = (4, 4 // groups, *kernel)
            how += f", group = {groups}"
        lines.append(f"y{i} = {op} <{how}> (x{f', w{i}, b' if op.startswith('Conv') else ''})")
    shape = [2, 4, 7, 6, 5][: rank + 2]
    outputs = ", ".join(f"float[{','.join('?' * len(shape))}] y{i}" for i in range(len(lines)))
    text = f"g (float{shape} x) => ({outputs}) {{ {' '.join(lines)} }}"
    model = save(tmp_path, text, weights=weights | {"b": (4,)})
    assert_as_onnx_runtime(seamline, tmp_path, model, {"x": random.normal(size=shape).astype("f")})


def test_recurrent_layers_and_fused_ops_agree_with_onnx_runtime(seamline, tmp_path):
    both = 'hidden_size = 4, direction = "bidirectional"'
    text = f"""g (float[5,2,3] x, int32[2] n) => (float[?,?,?,?] a, float[?,?,?] ah,
            float[?,?,?] ac,
            float[?,?,?,?] b, float[?,?,?] bh, float[?,?,?] c, float[?,?,?] d, float[?,?,?] e) {{
        a, ah, ac = LSTM <{both}, clip = 1.5> (x, w4, r4, b4, n, h, h, p)
        b, bh = GRU <{both}, linear_before_reset = 1> (x, w3, r3, b3, n, h)
        c = com.microsoft.BiasGelu (x, bias)
        d = com.microsoft.QuickGelu (x)
        e = com.microsoft.FusedConv <activation = "LeakyRelu", activation_params = [0.3]> (x, k)
    }}"""
    weights = {"h": (2, 2, 4), "p": (2, 12), "bias": (3,), "k": (3, 2, 2)}
    for gates in (3, 4):
        weights |= {f"w{gates}": (2, 4 * gates, 3), f"r{gates}": (2, 4 * gates, 4)}
        weights[f"b{gates}"] = (2, 8 * gates)
    x = np.random.default_rng(0).normal(-1.5, 1, (5, 2, 3)).astype("f")
    feed = {"x": x, "n": np.array([5, 3], np.int32)}
    assert_as_onnx_runtime(seamline, tmp_path, save(tmp_path, text, weights=weights), feed)
