"""Inferred ONNX types, against onnx.shape_inference and the results of ONNX's own op tests."""

import importlib
import pkgutil
import warnings
from collections import defaultdict

import numpy as np
import onnx
import onnx.compose
from onnx.backend.test.case import node as op_tests

from tests.support.onnx_models import save, types_in

DTYPES = {1: "fp32", 2: "uint8", 3: "int8", 6: "int32", 7: "int64", 9: "bool", 10: "fp16"}


def graphs_under(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_under(attribute.g)


def forget_types(model):
    for graph in graphs_under(model.graph):
        del graph.value_info[:]
        for output in graph.output:
            output.ClearField("type")


def declared_types(model):
    """Of the results whose names come once in the model."""
    found = defaultdict(list)
    for graph in graphs_under(model.graph):
        infos = {info.name: info.type.tensor_type for info in [*graph.value_info, *graph.output]}
        for node in graph.node:
            for name in node.output:
                found[name].append(infos.get(name) if node.op_type != "Constant" else None)
    return {name: types[0] for name, types in found.items() if len(types) == 1 and types[0]}


def test_knows_all_that_onnx_infers_on_the_corpus(seamline, corpus, tmp_path):
    sizes, wrong = 0, []
    for path in sorted((corpus / "models/onnx").glob("*.onnx")):
        model = onnx.load(path, load_external_data=False)
        forget_types(model)
        (tmp_path / path.name).write_bytes(model.SerializeToString())
        ours = types_in(seamline.text("inspect", tmp_path / path.name, "--ir"))
        theirs = declared_types(onnx.shape_inference.infer_shapes(model, data_prop=True))
        for name, tensor in theirs.items():
            dtype, shape = ours[name]
            agree = dtype == DTYPES.get(tensor.elem_type, dtype)
            if tensor.HasField("shape"):
                dims = tensor.shape.dim
                known = {i: d.dim_value for i, d in enumerate(dims) if d.HasField("dim_value")}
                sizes += len(known)
                agree &= shape is not None and len(shape) == len(dims)
                agree = agree and all(shape[i] == size for i, size in known.items())
            if not agree:
                wrong.append((path.name, name, ours[name], onnx.printer.to_text(tensor)))
    assert wrong == []
    assert sizes > 5000


def op_test_cases():
    """Those on plain tensors. The modules left out take seconds to compute their results."""
    slow = ("maxpool", "lppool")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for module in pkgutil.iter_modules(op_tests.__path__):
            if not module.name.startswith(slow):
                importlib.import_module(f"{op_tests.__name__}.{module.name}")
    for case in op_tests._NodeTestCases:
        inputs, outputs = case.data_sets[0]
        if all(isinstance(value, (np.ndarray, np.generic)) for value in [*inputs, *outputs]):
            yield case


def merged_by_opset(cases):
    """Models of many cases each, with small inputs as constants, and each output's real shape."""
    models, shapes = {}, {}
    for case in cases:
        graph = onnx.compose.add_prefix_graph(case.model.graph, case.name + "/")
        opset = next((o.version for o in case.model.opset_import if not o.domain), 1)
        if opset not in models:
            empty = onnx.helper.make_graph([], "cases", [], [])
            opsets = [onnx.helper.make_opsetid("", opset)]
            models[opset] = onnx.helper.make_model(empty, opset_imports=opsets)
        merged = models[opset].graph
        merged.node.extend(graph.node)
        merged.initializer.extend(graph.initializer)
        inputs, outputs = case.data_sets[0]
        for info, value in zip(graph.input, inputs, strict=True):
            if value.size <= 16:
                merged.initializer.append(onnx.numpy_helper.from_array(np.array(value), info.name))
            else:
                merged.input.append(info)
        for info, value in zip(graph.output, outputs, strict=True):
            shapes[info.name] = (DTYPES.get(info.type.tensor_type.elem_type), list(value.shape))
    return models, shapes


def test_never_contradicts_the_results_of_onnx_op_tests(seamline, tmp_path):
    models, real = merged_by_opset(op_test_cases())
    ours = {}
    for model in models.values():
        forget_types(model)
        onnx.save(model, tmp_path / "cases.onnx")
        ours |= types_in(seamline.text("inspect", tmp_path / "cases.onnx", "--ir"))
    exact, wrong = 0, []
    for name, (real_dtype, real_shape) in real.items():
        dtype, shape = ours.get(name, ("unknown", None))
        exact += shape == real_shape
        fits = shape is None or (
            len(shape) == len(real_shape)
            and all(a in (None, b) for a, b in zip(shape, real_shape, strict=True))
        )
        if not fits or (real_dtype and dtype not in ("unknown", real_dtype)):
            wrong.append((name, dtype, shape, real_dtype, real_shape))
    assert wrong == []
    assert exact / len(real) > 0.8, f"{exact} of {len(real)}"


def test_follows_a_partly_known_shape(seamline, tmp_path):
    path = save(
        tmp_path,
        """g (float[N,8,64] x) => (y) <int64[2] heads = {4, 16}> {
          lead = Shape<end = 2>(x)
          shape = Concat<axis = 0>(lead, heads)
          y = Reshape(x, shape)
        }""",
    )
    assert types_in(seamline.text("inspect", path, "--ir"))["y"] == ("fp32", [None, 8, 4, 16])


def test_a_scan_passes_slices_to_its_body(seamline, tmp_path):
    path = save(
        tmp_path,
        """g (float[2] first, float[2,7] xs) => (last, all) {
          last, all = Scan<num_scan_inputs = 1, scan_input_axes = [1], body = b (s, x) => (t, u) {
            t = Add(s, x)
            u = Concat<axis = 0>(t, x)
          }>(first, xs)
        }""",
    )
    assert types_in(seamline.text("inspect", path, "--ir"))["all"] == ("fp32", [7, 4])


def test_stale_declared_shapes_are_replaced_with_a_note(seamline, tmp_path):
    path = save(tmp_path, "g (float[4,8] x) => (float[1,8] y) { y = Relu(x) }")
    assert types_in(seamline.text("inspect", path, "--ir"))["y"] == ("fp32", [4, 8])
    assert "inferred afresh" in seamline.json("inspect", path)["notes"][0]


def test_operands_that_do_not_fit_are_an_error(seamline, tmp_path):
    path = save(tmp_path, "g (float[4,8] a, float[3] b) => (y) { y = Add(a, b) }")
    assert "Add 'y': 4x8 and 3 do not broadcast" in seamline.error("inspect", path)
