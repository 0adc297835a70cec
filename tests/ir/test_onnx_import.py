"""Reading ONNX files: the schema, weights, functions, order and bad input."""

import json
import random
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import onnx
import onnx.inliner
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.onnx_models import save, types_in

CHAIN = "g (float[1,512] x) => (y) { t = MatMul(x, w)  y = Relu(t) }"


def test_field_numbers_are_those_of_the_onnx_package(root):
    path, checked = [], 0
    for line in (root / "ir/formats/onnx/model.proto").read_text().splitlines():
        if opened := re.match(r"\s*message (\w+)", line):
            path.append(getattr(path[-1] if path else onnx, opened[1]))
        elif line.strip() == "}":
            path.pop()
        elif field := re.match(r"\s*(optional|repeated) (\S+) (\w+) = (\d+);", line):
            label, kind, name, number = field.groups()
            if name == "left_in_file":
                assert int(number) not in path[-1].DESCRIPTOR.fields_by_number
                continue
            real = path[-1].DESCRIPTOR.fields_by_name[name]
            assert (real.number, real.is_repeated) == (int(number), label == "repeated"), name
            scalars = {"float": [2], "double": [1], "int64": [3], "uint64": [4], "int32": [5, 14]}
            assert real.type in scalars.get(kind, [9, 11, 12]), name
            checked += 1
    assert checked > 60


def test_operands_have_the_names_of_the_specification(seamline, tmp_path):
    nodes, expected = [], {}
    for schema in onnx.defs.get_all_schemas():
        if schema.domain == "" and schema.name not in ("Constant", "Upsample"):
            names = [formal.name for formal in schema.inputs]
            nodes.append(helper.make_node(schema.name, ["x"] * len(names), [schema.name]))
            expected[schema.name] = names
    # In a subgraph, since operands that do not fit together are no error there.
    body = helper.make_graph(nodes, "ops", [], [])
    holder = helper.make_node("Holder", [], ["y"], domain="local", body=body)
    graph = helper.make_graph([holder], "g", [helper.make_empty_tensor_value_info("x")], [])
    onnx.save(helper.make_model(graph), tmp_path / "m.onnx")
    ir = seamline.text("inspect", tmp_path / "m.onnx", "--ir")
    listed = 0
    for name, operands in re.findall(r"= onnx\.(\w+)\((.*)\)", ir):
        ours = re.findall(r"(\w+): %x", operands)
        if "input0" not in ours:
            listed += 1
            assert ours == expected[name], name
    assert listed > 170


def varint(value):
    encoded = b""
    while value >= 0x80:
        encoded, value = encoded + bytes([value & 0x7F | 0x80]), value >> 7
    return encoded + bytes([value])


def peak_kib(seamline, path):
    """Measured from a small process, since a child starts with its parent's peak."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", script, seamline.path, "plan", path]
    return int(subprocess.check_output(command)) // (1024 if sys.platform == "darwin" else 1)


@pytest.mark.parametrize("field", ["raw_data", "float_data"])
def test_inline_weights_cost_no_memory(seamline, tmp_path, field):
    """The 1.5 GB are a hole in a sparse file: a second `graph` field, which protobuf merges."""
    columns = 750_000
    size = 512 * columns * 4
    weight = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[512, columns])
    heavy = save(tmp_path, CHAIN, name="heavy.onnx")
    model = onnx.load(heavy)
    model.graph.initializer.append(weight)
    onnx.save(model, tmp_path / "light.onnx")
    number = TensorProto.DESCRIPTOR.fields_by_name[field].number
    head = weight.SerializeToString() + varint(number << 3 | 2) + varint(size)
    for outer in (5, 7):
        head = varint(outer << 3 | 2) + varint(len(head) + size) + head
    with heavy.open("ab") as file:
        file.write(head)
        file.truncate(file.tell() + size)
    assert "1.4 GiB of weights" in seamline.text("inspect", heavy)
    assert peak_kib(seamline, heavy) < peak_kib(seamline, tmp_path / "light.onnx") + 8 * 1024


@pytest.mark.parametrize("count", [3, 1500])
@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float16", "float64", "int8", "int64", "uint32"])
def test_values_survive_every_encoding(seamline, tmp_path, dtype, raw, count):
    values = (np.arange(count) % 100 - (dtype != "uint32")).astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    path = save(tmp_path, "g () => (y) { y = Identity(w) }")
    model = onnx.load(path)
    data = values.tobytes() if raw else values
    model.graph.initializer.append(helper.make_tensor("w", code, [count], data, raw=raw))
    model.graph.output.add().name = "w"
    onnx.save(model, path)
    seamline.run(
        "opt", path, "--passes", "inline-calls", "--target=bare", "-o", tmp_path / "m.slir"
    )
    printed = re.search(r"const %w: \S+ = (.*)", (tmp_path / "m.slir").read_text())[1]
    if printed.startswith("hex"):
        assert bytes.fromhex(printed.split('"')[1]) == values.tobytes()
    else:
        assert json.loads(printed) == values.tolist()


def external_model(folder):
    text = "g (float[1,512] x) => (y) { t = MatMul(x, w)  y = Reshape(t, s) }"
    model = onnx.load(save(folder, text, weights={"w": [512, 6]}))
    model.graph.initializer.append(numpy_helper.from_array(np.array([2, 3]), "s"))
    options = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    onnx.save(model, folder / "external.onnx", **options)
    return folder / "external.onnx"


def test_external_data_may_be_missing(seamline, tmp_path):
    path = external_model(tmp_path)
    assert types_in(seamline.text("inspect", path, "--ir"))["y"] == ("fp32", [2, 3])
    (tmp_path / "w.bin").unlink()
    assert "'w.bin') is missing" in seamline.json("inspect", path)["notes"][0]
    assert len(seamline.json("plan", path)["ops"]) == 2


def test_external_data_stays_inside_the_models_folder(seamline, tmp_path):
    path = external_model(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"w.bin", b"../wb"))
    assert "leads outside the model" in seamline.error("inspect", path)


FUNCTIONS = """
g (float[2,4] x) => (y) {
  t = local.Twice<slope = 0.5>(x)
  y = local.Twice(t)
}
<domain: "local", opset_import: ["": 20, "local": 1]>
Twice <slope: float = 0.25> (a) => (c) {
  b = local.Once<alpha: float = @slope>(a)
  c = Concat<axis = 0>(b, b)
}
<domain: "local", opset_import: ["": 20]>
Once <alpha> (a, unused) => (b) { b = LeakyRelu<alpha: float = @alpha>(a) }
"""


def test_local_functions_are_inlined(seamline, tmp_path):
    path = save(tmp_path, FUNCTIONS)
    inlined = onnx.inliner.inline_local_functions(onnx.load(path))
    counts = Counter(node.op_type for node in inlined.graph.node)
    assert seamline.json("inspect", path)["op_counts"] == counts
    ir = seamline.text("inspect", path, "--ir")
    assert re.findall(r"@alpha: ([\d.]+)", ir) == ["0.5", "0.25"]
    assert types_in(ir)["y"] == ("fp32", [8, 4])
    ops = seamline.json("plan", path, "--target", "bare")["ops"]
    assert [op["index"] for op in ops] == [0, 1, 2, 3]
    assert len({op["output"] for op in ops}) == 4


def test_nodes_may_come_in_any_order(seamline, tmp_path):
    text = """g (bool c, float[2] x) => (y) {
      y = If<else_branch = e () => (b) { b = Neg(x) }, then_branch = t () => (a) { a = Abs(r) }>(c)
      r = Relu(x)
    }"""
    ops = seamline.json("plan", save(tmp_path, text), "--target", "bare")["ops"]
    places = {op["op"]: (op.get("path"), op["index"]) for op in ops}
    assert places == {"If": (None, 0), "Abs": ("0/0", 0), "Neg": ("0/1", 0), "Relu": (None, 1)}


def test_a_reused_name_means_its_latest_value(seamline, tmp_path):
    path = save(tmp_path, "g (float[2] x) => (y) { x = Concat<axis = 0>(x, x)  y = Neg(x) }")
    assert types_in(seamline.text("inspect", path, "--ir"))["y"] == ("fp32", [4])
    assert "'x' is defined more than once" in seamline.json("inspect", path)["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g (float x) => (y) { y = Add(x, z) }", "node 0 (Add): 'z' is not defined"),
        ("g (float x) => (y) { t = Relu(x) }", "outputs: 'y' is not defined"),
        ("g (float x, float x) => (y) { y = Neg(x) }", "'x' is defined more than once"),
        ("g (float x) => (y) { t = Relu(y)  y = Neg(t) }", "has a cycle"),
        (
            'g (float x) => (y) { y = local.F(x) } <domain: "local"> F (a) => (b) {b = local.F(a)}',
            "the function calls itself",
        ),
    ],
)
def test_bad_graphs_are_named(seamline, tmp_path, text, message):
    assert message in seamline.error("inspect", save(tmp_path, text))


def test_a_truncated_file_says_so(seamline, tmp_path):
    path = save(tmp_path, CHAIN, weights={"w": [512, 4]})
    path.write_bytes(path.read_bytes()[:4000])
    assert "m.onnx: the ONNX file is truncated" in seamline.error("inspect", path)


def test_damaged_files_never_crash(seamline, tmp_path):
    path = save(tmp_path, FUNCTIONS)
    whole, rng = path.read_bytes(), random.Random(5)
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        path.write_bytes(damaged)
        seamline.run("plan", path, "--target", "bare", status=(0, 2))


def test_counts_the_ops_that_an_independent_reader_counts(seamline, corpus):
    counts = json.loads((corpus / "models/op-counts.json").read_text())
    models = {name: real for name, real in counts.items() if name.startswith("onnx/")}
    assert models
    for name, real in models.items():
        expected = {op.replace("::", "."): count for op, count in real.items()}
        assert seamline.json("inspect", corpus / "models" / name)["op_counts"] == expected, name
