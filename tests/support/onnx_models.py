"""Small ONNX models for tests, from ONNX's own text form."""

import re

import numpy as np
import onnx
import onnx.parser


def save(folder, text, opset=20, weights=None, name="m.onnx"):
    """Write the graph in `text`, with a float32 initializer of each shape in `weights`."""
    opsets = f'"": {opset}, "com.microsoft": 1, "local": 1'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> {text}")
    random = np.random.default_rng(0)
    for key, shape in (weights or {}).items():
        values = random.uniform(0.5, 1, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, key))
    onnx.save(model, folder / name)
    return folder / name


def types_in(ir):
    """Each value's element type and sizes in text IR. None is an unknown size, or rank."""
    found = {}
    for name, dtype, sizes in re.findall(r'%("[^"]*"|[^\s:,()]+): (\w+)\[([\d,?*]*)\]', ir):
        shape = [None if size == "?" else int(size) for size in re.findall(r"\d+|\?", sizes)]
        found[name.strip('"')] = (dtype, None if sizes == "*" else shape)
    return found
