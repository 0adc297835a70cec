"""Target ort-coreml, against the op tables, usability checker and optimiser of onnxruntime."""

import random
import re
from collections import Counter
from pathlib import Path

import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper
from onnxruntime.tools.mobile_helpers import usability_checker

from tests.support.onnx_models import save

FORMATS = ["mlprogram", "neuralnetwork"]
# Builders that the macOS library has and the tables lack.
UNLISTED = {
    "mlprogram": {"BatchNormalization", "Gather", "Pad", "ReduceMin", "ReduceProd"},
    "neuralnetwork": {"HardSigmoid", "Identity", "ReduceMean", "Tile"},
}


def table_name(format_):
    return f"coreml_supported_{format_}_ops.md"


def plan(seamline, path, *flags):
    return seamline.json("plan", path, "--target", "ort-coreml", "--merge-regions", *flags)


def partitions(ours):
    groups = {}
    for op in ours["ops"]:
        if op["device"] == "coreml":
            groups.setdefault(op["region"], set()).add(op["output"])
    return [groups[region] for region in sorted(groups)]


def rules(ours):
    return {op["output"]: [reason["rule"] for reason in op["reasons"]] for op in ours["ops"]}


@pytest.mark.parametrize("format_", FORMATS)
def test_has_a_builder_for_just_the_ops_in_the_table(seamline, tmp_path, format_):
    table = (Path(usability_checker.__file__).parent / table_name(format_)).read_text()
    # The tables misspell one name and one separator.
    listed = set(re.findall(r"^\|(?:ai\.onnx|com\.microsoft)[:.](\w+)", table, re.MULTILINE))
    listed = {name.replace("Argmax", "ArgMax") for name in listed}
    types = {(s.name, "") for s in onnx.defs.get_all_schemas() if s.domain == ""}
    types |= {("QuickGelu", "com.microsoft"), ("FusedConv", "com.microsoft")}
    types -= {("Constant", "")}
    # In a subgraph, since operands that do not fit together are no error there.
    nodes = [helper.make_node(name, ["x"] * 3, [name], domain=d) for name, d in sorted(types)]
    body = helper.make_graph(nodes, "ops", [], [])
    holder = helper.make_node("Holder", [], ["y"], domain="local", body=body)
    graph = helper.make_graph([holder], "g", [helper.make_empty_tensor_value_info("x")], [])
    onnx.save(helper.make_model(graph), tmp_path / "m.onnx")
    ours = plan(seamline, tmp_path / "m.onnx", "--ort-format", format_, "--ort-optimize", "off")
    lacking = {"no_builder", "quantized", "sum", "flatten_in_ml_program"}
    built = {name for name, found in rules(ours).items() if not lacking & set(found)}
    built -= {"HardSwish", "Mish", "Swish"}  # the provider sees only their parts
    assert len(listed) > 35
    assert built == listed | UNLISTED[format_]


def checker_partitions(model, format_, static=False):
    info = usability_checker.check_coreml_partitions(model, static, table_name(format_))
    return [{node.output[0] for node in group} for group in info.supported_groups]


def random_model(rng, count):
    names, nodes = ["x"], []
    for i in range(count):
        kind = rng.choice(["Relu", "Sigmoid", "Add", "Mul", "Mul", "Erf", "Neg", "Min"])
        arity = 2 if kind in ("Add", "Mul", "Min") else 1
        nodes.append(helper.make_node(kind, rng.choices(names[-8:], k=arity), [f"v{i}"]))
        names.append(f"v{i}")
    infos = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 8]) for name in names]
    return helper.make_model(helper.make_graph(nodes, "g", infos[:1], infos[1:]))


@pytest.mark.parametrize("format_", FORMATS)
def test_partitions_are_the_checkers_on_random_graphs(seamline, tmp_path, format_):
    rng, total = random.Random(3), 0
    for _ in range(15):
        model = random_model(rng, 120)
        onnx.save(model, tmp_path / "m.onnx")
        expected = checker_partitions(model, format_)
        flags = ["--ort-format", format_, "--ort-optimize", "off"]
        assert partitions(plan(seamline, tmp_path / "m.onnx", *flags)) == expected
        total += len(expected)
    assert total > 60


def optimised(path, folder):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folder / "optimised.onnx")
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return onnx.load(folder / "optimised.onnx")


def our_op_counts(seamline, path, folder):
    seamline.run("opt", path, "--target=bare", "--passes=ort-optimize", "-o", folder / "m.slir")
    return Counter(re.findall(r"= onnx\.(\w+)\(", (folder / "m.slir").read_text()))


def test_folds_and_fuses_as_onnx_runtime_does(seamline, tmp_path):
    text = """g (float[1,4,8,8] x) => (float[1,256] y, float[1,4,8,8] z, float[1,4,8,8] copy)
              <int64[1] rest = {-1}> {
      w2 = Transpose<perm = [1, 0, 2, 3]>(w)
      c = Conv(x, w2)
      n = BatchNormalization(c, v, v, v, v)
      m = Mul(n, k)
      a = Add(m, k)
      d = Dropout(a)
      f = Cast<to = 1>(d)
      shared = Conv(f, w)
      n2 = BatchNormalization(shared, v, v, v, v)
      s = Sub(n2, shared)
      batch = Shape<end = 1>(s)
      shape = Concat<axis = 0>(batch, rest)
      r = Reshape(s, shape)
      y = Identity(r)
      c3 = Conv(s, w)
      z = Add(c3, k)
      copy = Identity(x)
    }"""
    path = save(tmp_path, text, weights={"w": [4, 4, 1, 1], "v": [4], "k": [4, 1, 1]})
    real = Counter(node.op_type for node in optimised(path, tmp_path).graph.node)
    assert our_op_counts(seamline, path, tmp_path) == real
    ops = {op["output"]: op for op in plan(seamline, path)["ops"]}
    assert ops["w2"]["device"] is None
    assert ops["n"]["region"] == ops["c"]["region"]


@pytest.mark.parametrize("name", ["light_resnet50", "light_densenet121"])
def test_partitions_real_networks_as_the_checker_does(seamline, corpus, tmp_path, name):
    """The checker knows no limits and folds nothing, so it gets ONNX Runtime's optimised graph."""
    path = corpus / f"models/onnx/{name}.onnx"
    model = optimised(path, tmp_path)
    assert our_op_counts(seamline, path, tmp_path) == Counter(n.op_type for n in model.graph.node)
    for format_ in FORMATS:
        flags = ["--ort-format", format_, "--deny", ",".join(sorted(UNLISTED[format_]))]
        ours = partitions(plan(seamline, path, *flags))
        assert len(ours) == len(checker_partitions(model, format_))


X = "float[1,4,8,8] x"
WEIGHTS = {"w": [4, 4, 1, 1], "v": [4], "m": [8, 8], "slope": [4, 1, 1], "w3": [4, 4, 1, 1, 1]}
CONSTANTS = """<int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, int64[8] deep = {0, 1, 0, 0, 0, 1, 0, 0},
  float[4] twice = {1, 1, 2, 2}, float[4] odd = {1, 1, 1.5, 1.5}, int64[2] flat = {1, -1},
  int64[1] one = {1}, int64[1] three = {3}, int64[6] six = {1, 1, 1, 4, 8, 8}, int64 index = {0},
  float zero = {0}, int64[4] sizes = {1, 4, 32, 32}>"""
NEAREST = 'Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">'
# Inputs, the op, and the rule that refuses it in an ML Program and in a NeuralNetwork.
LIMITS = [
    (X, "Conv(x, w, v)", None, None),
    (X + ", float[4,4,1,1] k", "Conv(x, k)", None, "conv_constants"),
    (X + ", float[4] b", "Conv(x, w, b)", "conv_constants", "conv_constants"),
    ("float[1,4,2,8,8] x", "Conv(x, w3)", "conv_dimensions", "conv_dimensions"),
    ("float[1,4,1,16384] x", "Conv(x, w)", None, None),
    ("float[1,4,1,16385] x", "Conv(x, w)", "conv_size", "conv_size"),
    (X, "ConvTranspose(x, w)", None, "no_builder"),
    (X, "ConvTranspose<pads = [0, 0, 1, 1]>(x, w)", "conv_transpose_form", "no_builder"),
    (X, 'com.microsoft.FusedConv<activation = "Relu">(x, w)', None, "no_builder"),
    (X, 'com.microsoft.FusedConv<activation = "Elu">(x, w)', "fused_conv_form", "no_builder"),
    ("float[2,8] x", "Gemm(x, m)", None, None),
    ("float[2,8] x", "Gemm<alpha = 2.0>(x, m)", "gemm_form", "gemm_form"),
    ("float[8,8] x", "MatMul(x, x)", None, "matmul_weight"),
    (X, "MatMul(x, m)", None, "matmul_rank"),
    ("float[8] x", "MatMul(x, m)", "matmul_rank", "matmul_rank"),
    (X, "MaxPool<kernel_shape = [2, 2], ceil_mode = 1>(x)", None, "pool_form"),
    (X, "AveragePool<kernel_shape = [2, 2]>(x)", None, None),
    ("float[1,4,8] x", "GlobalAveragePool(x)", "pool_dimensions", "pool_dimensions"),
    (X, "BatchNormalization(x, v, v, v, v)", None, None),
    ("float[2,4] x", "BatchNormalization(x, v, v, v, v)", "batch_norm_form", "batch_norm_form"),
    ("float[2,4] x", "LayerNormalization(x, v)", None, "no_builder"),
    ("float[4] x", "LayerNormalization(x, x)", "norm_form", "no_builder"),
    (X, "PRelu(x, slope)", None, None),
    (X, "PRelu(x, zero)", None, None),
    ("float[1,1,8,8] x", "PRelu(x, zero)", "prelu_form", "prelu_form"),
    (X, "Clip(x, zero, zero)", "clip_bounds", "clip_bounds"),
    (X, "Max(x, x)", None, "no_builder"),
    (X, "Unsqueeze(x, one)", "trivial_partition", "no_builder"),
    ("int64[N] x", "Shape(x)", None, "input_type"),
    (X + ", float[4,4,1,1] w", "Conv(x, w)", None, "conv_constants"),
    ("float[1,4,2,8,8] x", "ConvTranspose(x, w3)", None, "no_builder"),
    ("float[1,4,1,9000] x", "ConvTranspose<strides = [1, 2]>(x, w)", None, "no_builder"),
    ("float[N,4,8,8] x", 'Pad<mode = "reflect">(x, pads)', "pad_form", "pad_form"),
    ("float[1,4,H,W] x", 'Resize<mode = "linear">(x, , , sizes)', None, "resize_form"),
    (X, "PRelu(x, x)", "prelu_form", "prelu_form"),
    (X, "Clip(x, zero)", None, None),
    (X + ", float low", "Clip(x, low)", "clip_bounds", "clip_bounds"),
    (X, "Pow(x, three)", "pow_types", "pow_types"),
    (X, "ReduceSum(x, one)", None, None),
    (X + ", int64[1] a", "ReduceSum(x, a)", "reduction_axes", "reduction_axes"),
    (X, "ArgMax<select_last_index = 1>(x)", "argmax_form", "argmax_form"),
    ("float16[4] x", "Relu(x)", None, "input_type"),
    ("double[4] x", "Relu(x)", "input_type", "input_type"),
    ("float[1,1,1,1,1,2] x", "Relu(x)", "rank", "rank"),
    ("float[0,2] x", "Relu(x)", "empty_input", "empty_input"),
    ("float[] x", "Relu(x)", "unknown_rank", "unknown_rank"),
    ("float[N,2] x", "Relu(x)", None, None),
    ("float[N,2] x", "Reshape(x, flat)", "static_input", "static_input"),
    (X, "Reshape(x, six)", "result_rank", "result_rank"),
    (X, "Reshape(x, flat)", "trivial_partition", "trivial_partition"),
    (X, "Flatten(x)", "flatten_in_ml_program", "trivial_partition"),
    (X, "Slice(x, one, three, three)", None, None),
    (X, "Slice(x, three, one, three)", "empty_result", "empty_result"),
    (X + ", int64[1] e", "Slice(x, one, e)", "constant_parameters", "constant_parameters"),
    (X, "Concat<axis = 2>(x, x)", None, "concat_form"),
    (X, "Gather(x, index)", None, None),
    (X, "Pad(x, pads, zero)", None, None),
    (X, "Pad(x, deep, zero)", None, "pad_form"),
    (X, 'Pad<mode = "reflect">(x, pads)', None, "pad_form"),
    (X, 'Pad<mode = "reflect">(x, deep)', "pad_form", "pad_form"),
    (X, f"{NEAREST}(x, , twice)", None, None),
    (X, f"{NEAREST}(x, , odd)", "resize_factors", "resize_factors"),
    (X, 'Resize<mode = "linear">(x, , twice)', None, "resize_coordinates"),
    (X, 'Resize<mode = "cubic">(x, , twice)', "resize_form", "resize_form"),
    (X, 'DepthToSpace<blocksize = 2, mode = "CRD">(x)', None, "depth_to_space_mode"),
    (X + ", bool[8] c", "Where(c, x, x)", None, "no_builder"),
    ("int64[8] x, bool[8] c", "Where(c, x, x)", "where_type", "no_builder"),
]


@pytest.mark.parametrize(("inputs", "op", "in_program", "in_network"), LIMITS)
def test_each_limit_gives_its_reason(seamline, tmp_path, inputs, op, in_program, in_network):
    path = save(tmp_path, f"g ({inputs}) => (y) {CONSTANTS} {{ y = {op} }}", weights=WEIGHTS)
    for format_, rule in zip(FORMATS, (in_program, in_network), strict=True):
        (ours,) = plan(seamline, path, "--ort-format", format_)["ops"]
        assert [reason["rule"] for reason in ours["reasons"]] == ([rule] if rule else [])
        assert ours["device"] == ("cpu" if rule else "coreml")


QDQ = """g (int8[1,4,8,8] q) => (y)
  <float s = {0.5}, int8 z = {0}, int8[1,4,1,1] k = {1, 2, 3, 4}> {
  dw = DequantizeLinear(k, s, z)
  dx = DequantizeLinear(q, s, z)
  first = Relu(dx)
  kept = Neg(first)
  q2 = QuantizeLinear(kept, s, z)
  dx2 = DequantizeLinear(q2, s, z)
  conv = Conv(dx2, dw)
  relu = Relu(conv)
  y = QuantizeLinear(relu, s, z)
}"""


def test_float_ops_are_taken_from_between_their_quantise_ops(seamline, tmp_path):
    ours = plan(seamline, save(tmp_path, QDQ), "--ort-format=mlprogram")
    assert partitions(ours) == [{"first"}, {"conv", "relu"}]
    assert rules(ours)["y"] == ["quantized"]


def test_a_bias_is_refused_for_what_it_is(seamline, tmp_path):
    text = """g (float[1,1,4,4] x, float[1] given) => (a, b)
      <float s = {0.5}, int32[1] q = {1}, float[1,1,1,1] w = {2}> {
      bias = DequantizeLinear(q, s)
      a = Conv(x, w, bias)
      b = Conv(x, w, given)
    }"""
    ours = plan(seamline, save(tmp_path, text))
    assert (rules(ours)["a"], rules(ours)["b"]) == (["quantized_bias"], ["conv_constants"])
    assert "limit none" not in seamline.text("plan", save(tmp_path, text), "-t", "ort-coreml")


@pytest.mark.parametrize(
    ("op", "first"),
    [
        ("Add(x, x)", 7),
        ("BatchNormalization(x, v, v, v, v)", 7),
        ("Relu(x)", 6),
        ("Softplus(x)", 1),
    ],
)
def test_old_versions_of_ops_are_refused(seamline, tmp_path, op, first):
    for opset in {max(first - 1, 1), first}:
        path = save(tmp_path, f"g ({X}) => (y) {{ y = {op} }}", opset, WEIGHTS)
        found = rules(plan(seamline, path, "--ort-format=mlprogram"))["y"]
        assert found == (["opset"] if opset < first else [])


def test_an_argmax_with_a_cast_among_its_readers(seamline, tmp_path):
    text = f"g ({X}) => (y, i) {{ a = ArgMax(x)  i = Cast<to = 6>(a)  y = Cast<to = 1>(a) }}"
    path = save(tmp_path, text)
    assert rules(plan(seamline, path))["a"] == ["argmax_form"]
    assert rules(plan(seamline, path, "--ort-format=mlprogram"))["a"] == []


def test_the_default_is_the_providers_and_says_what_the_other_gives(seamline, tmp_path):
    path = save(tmp_path, f"g ({X}) => (y) {{ a = Relu(x)  e = Erf(a)  y = Relu(e) }}")
    assert partitions(plan(seamline, path)) == [{"a"}, {"y"}]
    line = "ModelFormat=MLProgram (--ort-format mlprogram) would give 1 partition,"
    for target in ["ort-coreml", "m4"]:
        assert line in " ".join(seamline.text("plan", path, "-t", target).split())
    assert plan(seamline, path, "--ort-format=neuralnetwork")["notes"] == []


@pytest.mark.parametrize("optimise", ["on", "off"])
def test_function_ops_are_expanded_at_any_level(seamline, tmp_path, optimise):
    text = f"g ({X}) => (y) {{ a = HardSwish(x)  b = Mish(a)  y = Swish(b) }}"
    flags = ["--ort-format=mlprogram", "--ort-optimize", optimise]
    assert partitions(plan(seamline, save(tmp_path, text, 24), *flags)) == [{"a", "b", "y"}]


def test_a_shape_gives_costs_and_changes_no_verdict(seamline, tmp_path):
    text = """g (float[N,4] x) => (y) <int64[2] flat = {1, -1}> {
      a = Relu(x)  r = Reshape(a, flat)  y = Relu(r)
    }"""
    path = save(tmp_path, text)
    bound = plan(seamline, path, "--shape=x=2x4")
    assert partitions(bound) == [{"a"}, {"y"}]
    assert [switch["bytes"] for switch in bound["switches"]] == [32, 32]
    assert partitions(plan(seamline, path, "--shape=x=2x4", "--ort-shapes=fixed")) == [
        {"a", "r", "y"}
    ]
    seamline.run("check", path, "-t", "ort-coreml", "--shape=x=2x4", "--max-switches=0", status=1)


def test_the_providers_options(seamline, tmp_path):
    text = """g (bool c, float[N,4] x) => (y) {
      r = Relu(x)
      y = If<then_branch = t () => (a) { a = Tanh(r) }, else_branch = e () => (b) { b = Neg(r) }>(c)
    }"""
    path = save(tmp_path, text)
    assert rules(plan(seamline, path))["a"] == ["subgraph"]
    assert partitions(plan(seamline, path, "--ort-subgraphs", "on")) == [{"r"}, {"a"}]
    assert rules(plan(seamline, path, "--ort-shapes", "static"))["r"] == ["static_shapes"]
    assert partitions(plan(seamline, path, "--ort-shapes=static", "--shape=x=2x4")) == []
    assert "takes off or on" in seamline.error("plan", path, "--ort-subgraphs", "maybe")
    assert "does not apply" in seamline.error("plan", path, "--target=bnns", "--ort-shapes=any")


def test_a_shape_binds_every_input_with_its_symbol(seamline, tmp_path):
    text = "g (float[N,4] a, float[N,8] b) => (y) { y = Concat<axis = 1>(a, b) }"
    path = save(tmp_path, text)
    unbound = plan(seamline, path)
    assert unbound["ops"][0]["cost"] is None
    assert any("--shape a=1x4" in note for note in unbound["notes"])
    assert plan(seamline, path, "--shape", "a=3x4")["ops"][0]["cost"] == 1
    assert "'N' cannot be both" in seamline.error("plan", path, "--shape=a=3x4", "--shape=b=2x8")
