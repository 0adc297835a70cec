"""MIL programs as plain Python data, read from a package or from the text IR.

Nothing here shares code with the product: packages are parsed with coremltools' protobuf classes.
"""

import json
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

DTYPES = {"fp16": np.float16, "fp32": np.float32, "fp64": np.float64, "bool": np.bool_}
DTYPES |= {f"{s}int{b}": np.dtype(f"{s}int{b}").type for s in ("", "u") for b in (8, 16, 32, 64)}
DTYPES |= {"int4": np.int8, "string": np.str_} | {f"uint{b}": np.uint8 for b in (1, 2, 3, 4, 6)}


@dataclass
class Var:
    name: str
    dtype: str | None  # None for a dictionary
    shape: tuple | None  # None for an unknown size, or for all if the rank is unknown
    kind: str = "tensor"


@dataclass
class Op:
    type: str  # without its dialect; a constant is "const", with the input "val"
    inputs: dict  # parameter -> list of names and arrays
    outputs: list
    blocks: list = field(default_factory=list)


@dataclass
class Block:
    inputs: list
    ops: list
    outputs: list  # names, or arrays


def read(path, function=None):
    """The body of a function in a .mlpackage, a .mlmodel or a .slir file."""
    path = Path(path)
    if path.suffix == ".slir":
        return parse_text(path.read_text(), function)
    return _Package(path).function(function)


def _unpack(data, dtype, shape):
    count = int(np.prod(shape, dtype=np.int64))
    bits = int(re.sub(r"\D", "", dtype) or 8)
    if bits >= 8:
        return np.frombuffer(data, DTYPES[dtype], count).reshape(shape)
    stream = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")[: count * bits]
    values = stream.reshape(count, bits).astype(int) @ (1 << np.arange(bits))
    if dtype.startswith("int"):
        values -= (values >> (bits - 1)) << bits
    return values.astype(DTYPES[dtype]).reshape(shape)


class _Package:
    def __init__(self, path):
        from coremltools.proto import MIL_pb2, Model_pb2

        if path.is_dir():
            manifest = json.loads((path / "Manifest.json").read_text())
            root = manifest["itemInfoEntries"][manifest["rootModelIdentifier"]]
            path = path / "Data" / root["path"]
        self.folder = path.parent
        self.model = Model_pb2.Model.FromString(path.read_bytes())
        self.dtype_name = MIL_pb2.DataType.Name

    def function(self, name):
        name = name or self.model.description.defaultFunctionName or "main"
        function = self.model.mlProgram.functions[name]
        body = self.block(function.block_specializations[function.opset])
        return Block([self.var(v.name, v.type) for v in function.inputs], body.ops, body.outputs)

    def var(self, name, value_type, kind="tensor"):
        if value_type.HasField("stateType"):
            return self.var(name, value_type.stateType.wrappedType, "state")
        if value_type.HasField("listType"):
            return self.var(name, value_type.listType.type, "list")
        if not value_type.HasField("tensorType"):
            return Var(name, None, None, "opaque")
        tensor = value_type.tensorType
        dtype = self.dtype_name(tensor.dataType).lower().replace("float", "fp")
        shape = tuple(
            d.constant.size if d.HasField("constant") else None for d in tensor.dimensions
        )
        return Var(name, dtype, shape if tensor.rank >= 0 else None, kind)

    def value(self, value):
        var = self.var("", value.type)
        if value.HasField("blobFileValue"):
            blob = value.blobFileValue
            with open(self.folder / blob.fileName.removeprefix("@model_path/"), "rb") as file:
                file.seek(blob.offset)
                magic, _, size, start = struct.unpack("<IIQQ", file.read(24))
                assert magic == 0xDEADBEEF
                file.seek(start)
                return _unpack(file.read(size), var.dtype, var.shape)
        if value.immediateValue.HasField("list"):
            return np.array([self.value(item) for item in value.immediateValue.list.values])
        tensor = value.immediateValue.tensor
        stored = tensor.WhichOneof("value") or "ints"
        if stored == "bytes":
            return _unpack(tensor.bytes.values, var.dtype, var.shape)
        return np.array(list(getattr(tensor, stored).values), DTYPES[var.dtype]).reshape(var.shape)

    def op(self, op):
        inputs = {key: [self.value(v)] for key, v in op.attributes.items() if key != "name"}
        for key, bound in op.inputs.items():
            inputs[key] = [
                self.value(a.value) if a.HasField("value") else a.name for a in bound.arguments
            ]
        outputs = [self.var(v.name, v.type) for v in op.outputs]
        return Op(op.type, inputs, outputs, [self.block(block) for block in op.blocks])

    def block(self, block):
        inputs = [self.var(v.name, v.type) for v in block.inputs]
        return Block(inputs, [self.op(op) for op in block.operations], list(block.outputs))


_STRING = r'"(?:[^"\\]|\\.)*"'
_NAME = rf"%(?:{_STRING}|[^\s:,()~]*)(?:~\d+)?"
_TYPE = r"(?:(state|list)<)?(\w+)(?:\[([^\]]*)\])?>?"
_LITERAL = rf"(?:\[(?:{_STRING}|[^\]])*\]|{_STRING}|[-+.\w]+)"
_OPERAND = rf"{_NAME}|\w+\[[\d,]*\]\({_LITERAL}\)|{_LITERAL}"


def _declarations(text):
    found = []
    for name, kind, dtype, dims in re.findall(rf"({_NAME}): {_TYPE}", text):
        sizes = tuple(int(d) if d.isdigit() else None for d in dims.split(",") if d)
        found.append(Var(name[1:], dtype, None if dims == "*" else sizes, kind or "tensor"))
    return found


def _literal(text, var=None):
    if text.startswith("hex "):
        return _unpack(bytes.fromhex(text[5:-1]), var.dtype, var.shape)
    if '"' not in text:
        text = text.replace("inf", "Infinity").replace("-nan", "nan").replace("nan", "NaN")
    array = np.array(json.loads(text))
    if var is not None:
        return array.astype(DTYPES[var.dtype]).reshape(var.shape)
    return array.astype({"i": np.int32, "f": np.float32}.get(array.dtype.kind, array.dtype))


def _operand(text):
    if text.startswith("%"):
        return text[1:]
    if typed := re.fullmatch(r"(\w+\[[\d,]*\])\((.*)\)", text):
        return _literal(typed[2], _declarations("%x: " + typed[1])[0])
    return _literal(text)


def _text_block(header, lines):
    block = Block(_declarations(header), [], [])
    for line in lines:
        if line.startswith("return"):
            block.outputs = [_operand(text) for text in re.findall(_OPERAND, line[6:])]
            return block
        if line.startswith("const "):
            declaration, _, contents = line.partition(" = ")
            (var,) = _declarations(declaration)
            block.ops.append(
                Op("const", {"val": [_literal(contents, var)]} if contents else {}, [var])
            )
        elif not line.startswith(("@", "flexible ")):
            results, name, rest = re.fullmatch(r"(.* = )?mil\.(\w+)\((.*)", line).groups()
            op = Op(name, {}, _declarations(results or ""))
            for key, text in re.findall(rf"(\w+): ({_OPERAND})", rest.partition(" block(")[0]):
                op.inputs.setdefault(key, []).append(_operand(text))
            while line.endswith("{"):
                op.blocks.append(_text_block(line.partition(" block(")[2], lines))
                line = next(lines)
            block.ops.append(op)
    raise ValueError("a block has no return")


def parse_text(text, function=None):
    """Text IR as `seamline opt --no-outline -o FILE.slir` writes it."""
    lines = (line.strip() for line in text.splitlines())
    for line in lines:
        if line.startswith(f"func {function}(" if function else "func "):
            return _text_block(line, lines)
    raise ValueError(f"no function {function}")
