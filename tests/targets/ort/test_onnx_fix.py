"""`fix` from an ONNX file to an ONNX file."""

import onnx
import pytest

from tests.support.onnx_models import save
from tests.targets.ort.networks import assert_same_results
from tests.targets.ort.test_onnx_rewrites import BOTH, devices


def stylised(folder, batch, opset):
    pad = 'Pad<mode = "reflect">(a, p)'
    text = f"""g (float[{batch},4,32,32] x) => (float[{batch},4,32,32] y)
      <int64[8] p = {{0, 0, 1, 1, 0, 0, 1, 1}}> {{
      c = Conv<pads = [1, 1, 1, 1]>(x, w)  a = PRelu(c, s)  b = {pad}  d = Conv(b, w)
      e = Sum(d, a, x)  y = Conv<pads = [1, 1, 1, 1]>(e, w)
    }}"""
    return save(folder, text, opset, {"w": [4, 4, 3, 3], "s": [1, 4, 1, 1]})


@pytest.mark.parametrize("target", ["ort-coreml", "iphone15-pro"])
@pytest.mark.parametrize(("batch", "opset"), [(1, 11), ("N", 18)])
@pytest.mark.parametrize("format_", BOTH)
def test_fix_makes_one_partition(seamline, tmp_path, target, batch, opset, format_):
    path, fixed, flag = (
        stylised(tmp_path, batch, opset),
        tmp_path / "f.onnx",
        f"--ort-format={format_}",
    )
    assert devices(seamline, path, flag).count("coreml") > 1
    seamline.run("fix", path, "-t", target, flag, "-o", fixed)
    assert devices(seamline, fixed, flag) == ["coreml"]
    assert onnx.load(fixed).graph.input == onnx.load(path).graph.input
    assert_same_results(path, fixed)


@pytest.mark.parametrize(
    ("flags", "batch"),
    [
        (["-t", "ort-coreml"], 1),
        (["-t", "ort-coreml", "--shape=x=3x4x8"], 3),
        (["--shape=x=3x4x8"], 3),
    ],
)
def test_static_shapes(seamline, tmp_path, flags, batch):
    text = """g (float[N,4,8] x) => (float[N,32] y) <int64[1] rest = {-1}> {
      r = Relu(x)  n = Shape<end = 1>(r)  shape = Concat<axis = 0>(n, rest)  y = Reshape(r, shape)
    }"""
    path, fixed = save(tmp_path, text), tmp_path / "f.onnx"
    seamline.run("fix", path, *flags, "--with=static_shapes", "-o", fixed)
    graph = onnx.load(fixed).graph
    assert [node.op_type for node in graph.node] == ["Relu", "Reshape"]
    assert [d.dim_value for d in graph.output[0].type.tensor_type.shape.dim] == [batch, 32]
    assert devices(seamline, fixed) == ["coreml"]
    assert_same_results(path, fixed)


def test_listed_initializers_stay_inputs_unless_asked(seamline, tmp_path):
    text = "g (float[1,4,8,8] x, float[4,4,1,1] w) => (float[1,4,8,8] y) { y = Conv(x, w) }"
    path, fixed = save(tmp_path, text, weights={"w": [4, 4, 1, 1]}), tmp_path / "f.onnx"
    assert devices(seamline, path) == ["cpu"]
    seamline.run("fix", path, "-t", "ort-coreml", "-o", fixed)
    assert [each.name for each in onnx.load(fixed).graph.input] == ["x", "w"]
    seamline.run("fix", path, "-t", "ort-coreml", "--with=onnx_constant_weights", "-o", fixed)
    assert [each.name for each in onnx.load(fixed).graph.input] == ["x"]
    assert devices(seamline, fixed) == ["coreml"]
    assert_same_results(path, fixed)
