"""Writes small TFLite models with the schema bindings that come with Vela, not with our own."""

import importlib
from dataclasses import dataclass, field

import flatbuffers
import numpy as np


def binding(name):
    return importlib.import_module(f"ethosu.vela.tflite.{name}")


def enum(name, member):
    return getattr(getattr(binding(name), name), member)


@dataclass(eq=False)
class Tensor:
    shape: list
    dtype: str = "int8"
    data: np.ndarray | None = None
    scale: float | list | None = None
    zero: int | None = 0
    axis: int = 0
    signature: list | None = None
    variable: bool = False
    name: str | None = None


@dataclass
class Op:
    type: str
    inputs: list
    outputs: list
    options: tuple | None = None  # The table's name, and its fields as the bindings spell them.
    intermediates: list = field(default_factory=list)
    custom: str | None = None


def fm(*shape, dtype="int8", **fields):
    """A feature map, quantised if its type is a narrow integer."""
    fields.setdefault("scale", 0.05 if dtype in ("int8", "uint8", "int16") else None)
    return Tensor(list(shape), dtype, **fields)


def const(values, dtype="int32", **fields):
    data = np.asarray(values, dtype)
    return Tensor(list(data.shape), dtype, data, **fields)


class Writer:
    def __init__(self, trailing):
        self.builder = flatbuffers.Builder()
        self.buffers = [b""]
        self.codes = []
        self.trailing = trailing

    def table(self, name, /, **fields):
        module = binding(name)
        values = {key: self.value(value) for key, value in fields.items() if value is not None}
        getattr(module, f"{name}Start")(self.builder)
        for key, value in values.items():
            getattr(module, f"{name}Add{key}")(self.builder, value)
        return getattr(module, f"{name}End")(self.builder)

    def value(self, value):
        if isinstance(value, str):
            return self.builder.CreateString(value)
        if isinstance(value, np.ndarray):
            return self.builder.CreateNumpyVector(value)
        if isinstance(value, list):
            self.builder.StartVector(4, len(value), 4)
            for offset in reversed(value):
                self.builder.PrependUOffsetTRelative(offset)
            return self.builder.EndVector()
        return value

    def tensor(self, tensor, name):
        quantization = None
        if tensor.scale is not None:
            scales = np.atleast_1d(np.float32(tensor.scale))
            zeros = None if tensor.zero is None else np.full(len(scales), tensor.zero, np.int64)
            quantization = self.table(
                "QuantizationParameters",
                Scale=scales,
                ZeroPoint=zeros,
                QuantizedDimension=tensor.axis,
            )
        if tensor.data is not None:
            self.buffers.append(tensor.data.tobytes())
        return self.table(
            "Tensor",
            Shape=np.int32(tensor.shape),
            Type=enum("TensorType", tensor.dtype.upper()),
            Buffer=0 if tensor.data is None else len(self.buffers) - 1,
            Name=name if tensor.name is None else tensor.name,
            Quantization=quantization,
            IsVariable=tensor.variable,
            ShapeSignature=tensor.signature and np.int32(tensor.signature),
        )

    def operator(self, op, indices):
        if (op.type, op.custom) not in self.codes:
            self.codes.append((op.type, op.custom))
        return self.table(
            "Operator",
            OpcodeIndex=self.codes.index((op.type, op.custom)),
            Inputs=indices(op.inputs),
            Outputs=indices(op.outputs),
            Intermediates=indices(op.intermediates),
            BuiltinOptionsType=op.options and enum("BuiltinOptions", op.options[0]),
            BuiltinOptions=op.options and self.table(op.options[0], **op.options[1]),
        )

    def subgraph(self, ops):
        """What nothing writes is an input, and what nothing reads is an output."""
        read = dict.fromkeys(t for op in ops for t in op.inputs if t)
        written = dict.fromkeys(t for op in ops for t in op.outputs)
        inner = dict.fromkeys(t for op in ops for t in op.intermediates)
        numbers = {tensor: i for i, tensor in enumerate(read | written | inner)}

        def indices(tensors):
            return np.int32([numbers.get(tensor, -1) for tensor in tensors])

        return self.table(
            "SubGraph",
            Tensors=[self.tensor(tensor, f"t{i}") for tensor, i in numbers.items()],
            Inputs=indices(
                t for t in read if t not in written and t.data is None and not t.variable
            ),
            Outputs=indices(t for t in written if t not in read),
            Operators=[self.operator(op, indices) for op in ops],
        )

    def buffer(self, data, offset):
        if data and self.trailing:
            return self.table("Buffer", Offset=offset, Size=len(data))
        self.builder.Prep(16, len(data))
        return self.table("Buffer", Data=np.frombuffer(data, np.uint8) if data else None)

    def code(self, name, custom):
        code = enum("BuiltinOperator", name)
        return self.table(
            "OperatorCode",
            DeprecatedBuiltinCode=min(code, 127),
            BuiltinCode=code,
            CustomCode=custom,
        )


def build(*subgraphs, trailing=0):
    """The bytes of a model. With `trailing`, constants follow the flatbuffer at that offset."""
    writer = Writer(trailing)
    graphs = [writer.subgraph(ops) for ops in subgraphs]
    offsets = np.cumsum([trailing] + [len(data) for data in writer.buffers]).tolist()
    model = writer.table(
        "Model",
        Version=3,
        OperatorCodes=[writer.code(*code) for code in writer.codes],
        Subgraphs=graphs,
        Buffers=[
            writer.buffer(data, at) for data, at in zip(writer.buffers, offsets, strict=False)
        ],
    )
    writer.builder.Finish(model, b"TFL3")
    head = bytes(writer.builder.Output())
    return head.ljust(trailing, b"\0") + b"".join(writer.buffers) if trailing else head
