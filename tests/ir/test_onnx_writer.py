"""Writing .onnx: what is kept, each opset's forms, and the files that may not be lost."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.support.onnx_models import save
from tests.targets.ort.networks import assert_same_results

SUM = "g (float[2,512] x) => (float[2,512] y) { a = Mul(x, w)  y = Sum(a, x, v) }"
WEIGHTS = {"w": [2, 512], "v": [512]}


def write(seamline, path, output, *flags, **options):
    flags = flags or ["--passes=rewrite=onnx_sum_as_add"]
    return seamline.run("opt", path, "--target=ort-coreml", *flags, "-o", output, **options)


def with_external_data(folder, location="weights.bin"):
    path = save(folder, SUM, weights=WEIGHTS)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location=location)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_all_that_no_pass_changed_is_kept(seamline, tmp_path):
    text = """g (float[N,600] x) => (float[N,600] y, float[N,600] z) <float[N,600] a> {
      a = Mul(x, w)  half = Constant<value_float = 0.5>()  b = Mul(a, half)
      q = Cast<to = 1>(eight)  y = Add(b, q)  z = local.Mine<sizes = [1, 2], how = "so">(y, , typed)
    }"""
    model = onnx.load(save(tmp_path, text, weights={"w": [600]}))
    model.graph.initializer.extend(
        [
            helper.make_tensor("eight", onnx.TensorProto.FLOAT8E4M3FNUZ, [1], [1.0]),
            helper.make_tensor("typed", onnx.TensorProto.INT64, [600], range(1000, 1600)),
        ]
    )
    model.doc_string = model.graph.doc_string = model.graph.node[0].doc_string = "notes"
    model.graph.node[0].name = "first"
    helper.set_model_props(model, {"labels": "cat, dog"})
    onnx.save(model, tmp_path / "m.onnx")
    write(seamline, tmp_path / "m.onnx", tmp_path / "o.onnx")
    assert onnx.load(tmp_path / "o.onnx") == model


def test_rewrites_reach_into_subgraphs_and_functions(seamline, tmp_path):
    text = """g (bool c, float[2,512] x) => (float[2,512] y, float[2,512] z) <int64 n = {3}> {
      y = If<then_branch = t () => (float[2,512] a) { a = Sum(x, w, v) },
             else_branch = e () => (float[2,512] a) { a = local.Twice<slope = 0.3>(x) }>(c)
      z = Loop<body = b (int64 i, bool go, float[2,512] s) => (bool on, float[2,512] next) {
        on = Identity(go)  next = Sum(s, y, v)
      }>(n, , x)
    }
    <domain: "local", opset_import: ["": 20]>
    Twice<slope>(a) => (b) { r = LeakyRelu<alpha: float = @slope>(a)  b = Sum(r, r) }"""
    path = save(tmp_path, text, weights=WEIGHTS)
    write(seamline, path, tmp_path / "o.onnx")
    assert "Sum" not in seamline.json("inspect", tmp_path / "o.onnx")["op_counts"]
    assert_same_results(path, tmp_path / "o.onnx")


RULE = """version 1
dialect onnx
rewrite mine {{ match Relu(x)  into {} }}"""


@pytest.mark.parametrize(("opset", "ir_version"), [(8, 3), (10, 5), (12, 7), (18, 10)])
def test_new_ops_take_the_form_of_the_models_opset(seamline, tmp_path, opset, ir_version):
    path = save(tmp_path, "g (float[2,4] x) => (float[2,4] y) { y = Relu(x) }", opset)
    model = onnx.load(path)
    model.ir_version = ir_version
    onnx.save(model, path)
    into = "onnx.Slice(onnx.Pad(onnx.Clip(x, 0.0), [0, 0, 0, 1], 1.0), [0], [4], [1])"
    into = f"onnx.Mul(onnx.ReduceMax(onnx.Unsqueeze({into}, [0]), [0], keepdims: 0), 1)"
    (tmp_path / "r.rules").write_text(RULE.format(into))
    write(seamline, path, tmp_path / "o.onnx", "--rules", tmp_path / "r.rules")
    assert len(onnx.load(tmp_path / "o.onnx").graph.node) == 6
    assert_same_results(path, tmp_path / "o.onnx")


@pytest.mark.parametrize(
    ("into", "message"),
    [("onnx.Gelu(x)", "needs opset 20, and the model has 13"), ("mil.relu(x)", "not an ONNX op")],
)
def test_what_the_file_cannot_hold_is_refused(seamline, tmp_path, into, message):
    path = save(tmp_path, "g (float[2,4] x) => (float[2,4] y) { y = Relu(x) }", 13)
    (tmp_path / "r.rules").write_text(RULE.format(into))
    done = write(seamline, path, tmp_path / "o.onnx", "--rules", tmp_path / "r.rules", status=2)
    assert message in done.stderr
    assert not (tmp_path / "o.onnx").exists()


def test_outputs_keep_their_names(seamline, tmp_path):
    text = """g (float[4] x) => (float[4] y, float[4] z, float[4] k) {
      y = Relu(x)  z = Relu(x)  k = Neg(v)
    }"""
    path = save(tmp_path, text, weights={"v": [4]})
    (tmp_path / "r.rules").write_text(RULE.format("x"))
    flags = ["--rules", tmp_path / "r.rules", "--passes=rewrite,fold-constants"]
    write(seamline, path, tmp_path / "o.onnx", *flags)
    onnx.checker.check_model(tmp_path / "o.onnx", full_check=True)
    graph = onnx.load(tmp_path / "o.onnx").graph
    assert [each.name for each in graph.output] == ["y", "z", "k"]
    assert (numpy_helper.to_array(graph.initializer[0]) < np.zeros(4)).all()


def test_only_an_onnx_file_can_be_patched(seamline, tmp_path):
    (tmp_path / "m.slir").write_text(
        seamline.text("inspect", save(tmp_path, SUM, weights=WEIGHTS), "--ir")
    )
    done = write(seamline, tmp_path / "m.slir", tmp_path / "o.onnx", status=2)
    assert "only from an ONNX file" in done.stderr


def test_external_data_moves_with_the_model(seamline, tmp_path):
    path = with_external_data(tmp_path)
    (tmp_path / "out").mkdir()
    write(seamline, path, tmp_path / "out/o.onnx")
    first = contents(tmp_path / "out")
    assert set(first) == {"o.onnx", "o.onnx.data"}
    assert len(first["o.onnx"]) < 1024
    assert_same_results(path, tmp_path / "out/o.onnx")
    write(seamline, path, tmp_path / "out/o.onnx")
    assert contents(tmp_path / "out") == first


@pytest.mark.parametrize("history", ["the user's", "changed", "of a model that was renamed"])
def test_a_data_file_that_is_not_provably_ours_stays(seamline, tmp_path, history):
    path, output = with_external_data(tmp_path), tmp_path / "o.onnx"
    if history != "the user's":
        write(seamline, path, output)
    if history == "of a model that was renamed":
        output.rename(tmp_path / "keep.onnx")
    else:
        (tmp_path / "o.onnx.data").write_text("mine")
    before = contents(tmp_path)
    assert "would replace o.onnx.data" in write(seamline, path, output, status=2).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("location", "output"),
    [("o.onnx.data", "o.onnx"), ("w.onnx", "w.onnx"), ("w.json", "w.json")],
)
def test_an_inputs_external_data_is_never_written_over(seamline, tmp_path, location, output):
    path = with_external_data(tmp_path, location)
    before = contents(tmp_path)
    assert "would change the input" in write(seamline, path, tmp_path / output, status=2).stderr
    assert contents(tmp_path) == before


def test_not_even_data_that_seamline_wrote(seamline, tmp_path):
    write(seamline, with_external_data(tmp_path), tmp_path / "o.onnx")
    (tmp_path / "copy.onnx").write_bytes((tmp_path / "o.onnx").read_bytes())
    done = write(seamline, tmp_path / "copy.onnx", tmp_path / "o.onnx", status=2)
    assert "would change the input" in done.stderr


def test_missing_data_is_still_referred_to(seamline, tmp_path):
    path = with_external_data(tmp_path)
    (tmp_path / "weights.bin").rename(tmp_path / "away")
    assert "needs 'weights.bin'" in write(seamline, path, tmp_path / "o.onnx").stderr
    (tmp_path / "away").rename(tmp_path / "weights.bin")
    assert_same_results(path, tmp_path / "o.onnx")


def test_truncated_data_is_refused(seamline, tmp_path):
    path = with_external_data(tmp_path)
    (tmp_path / "weights.bin").write_bytes(bytes(100))
    assert "is truncated" in write(seamline, path, tmp_path / "o.onnx", status=2).stderr
    assert not (tmp_path / "o.onnx").exists()
