"""TFLite operators with their shapes worked out. Each function returns one Op."""

import numpy as np

from tests.targets.ethos.tflite_builder import Op, Tensor, const, enum, fm


def like(x, shape=None, **fields):
    fields = {"dtype": x.dtype, "scale": x.scale, "zero": x.zero} | fields
    return Tensor(list(x.shape if shape is None else shape), **fields)


def weights(shape, dtype="int8", fill=None, seed=0):
    random = np.random.default_rng([seed, *shape])
    values = (
        np.clip(random.normal(0, 35, shape), -127, 127) if fill is None else np.full(shape, fill)
    )
    return const(np.round(values), dtype, scale=0.01)


def bias(x, count):
    return const(np.zeros(count), "int64" if x.dtype == "int16" else "int32", scale=0.0005)


def window(padding, strides, activation):
    return {
        "Padding": enum("Padding", padding),
        "StrideH": strides[0],
        "StrideW": strides[1],
        "FusedActivationFunction": enum("ActivationFunctionType", activation),
    }


def slide(x, kernel, strides, padding, dilations=(1, 1)):
    axes = zip(x.shape[1:3], kernel, strides, dilations, strict=True)
    return [-(-(size - (k - 1) * d * (padding == "VALID")) // s) for size, k, s, d in axes]


def conv(x, channels, kernel=(3, 3), strides=(1, 1), padding="SAME", dilations=(1, 1), **more):
    w = more.get("w") or weights(
        [channels, *kernel, x.shape[3] // more.get("groups", 1)], seed=more.get("seed", 0)
    )
    out = like(x, [x.shape[0], *slide(x, kernel, strides, padding, dilations), channels])
    options = window(padding, strides, more.get("activation", "NONE"))
    options |= {"DilationHFactor": dilations[0], "DilationWFactor": dilations[1]}
    return Op(
        "CONV_2D", [x, w, more.get("b") or bias(x, channels)], [out], ("Conv2DOptions", options)
    )


def depthwise(x, kernel=(3, 3), strides=(1, 1), padding="SAME", multiplier=1, activation="NONE"):
    channels = x.shape[3] * multiplier
    out = like(x, [x.shape[0], *slide(x, kernel, strides, padding), channels])
    options = window(padding, strides, activation) | {"DepthMultiplier": multiplier}
    inputs = [x, weights([1, *kernel, channels]), bias(x, channels)]
    return Op("DEPTHWISE_CONV_2D", inputs, [out], ("DepthwiseConv2DOptions", options))


def transpose_conv(x, channels, kernel, strides, padding="SAME", extra=0):
    axes = zip(x.shape[1:3], kernel, strides, strict=True)
    sizes = [size * s + max(k - s, 0) * (padding == "VALID") + extra for size, k, s in axes]
    out = like(x, [1, *sizes, channels])
    inputs = [const(out.shape), weights([channels, *kernel, x.shape[3]]), x, bias(x, channels)]
    options = ("TransposeConvOptions", window(padding, strides, "NONE"))
    return Op("TRANSPOSE_CONV", inputs, [out], options)


def dense(x, units, w=None, b=None, keep=False):
    out = like(x, [int(np.prod(x.shape[:-1])), units])
    inputs = [x, w or weights([units, x.shape[-1]]), b or bias(x, units)]
    return Op("FULLY_CONNECTED", inputs, [out], ("FullyConnectedOptions", {"KeepNumDims": keep}))


def matmul(x, y, adj_x=False):
    out = like(x, [*x.shape[:-2], x.shape[-1 if adj_x else -2], y.shape[-1]])
    return Op("BATCH_MATMUL", [x, y], [out], ("BatchMatMulOptions", {"AdjX": adj_x}))


def pool(kind, x, kernel, strides=(1, 1), padding="VALID"):
    out = like(x, [x.shape[0], *slide(x, kernel, strides, padding), x.shape[3]])
    options = window(padding, strides, "NONE") | {
        "FilterHeight": kernel[0],
        "FilterWidth": kernel[1],
    }
    return Op(f"{kind}_POOL_2D", [x], [out], ("Pool2DOptions", options))


def unary(name, x, **out):
    options = {
        "SOFTMAX": ("SoftmaxOptions", {"Beta": out.pop("beta", 1.0)}),
        "LEAKY_RELU": ("LeakyReluOptions", {"Alpha": 0.1}),
        "GELU": ("GeluOptions", {}),
    }
    return Op(name, [x], [like(x, **out)], options.get(name))


def binary(name, x, y, activation="NONE", **out):
    options = None
    if name in ("ADD", "SUB", "MUL", "DIV"):
        fused = {"FusedActivationFunction": enum("ActivationFunctionType", activation)}
        options = (f"{name.title()}Options", fused)
    out.setdefault("shape", np.broadcast_shapes(x.shape, y.shape))
    return Op(name, [x, y], [like(x, **out)], options)


def reduce(name, x, axes):
    reduced = [axis % len(x.shape) for axis in axes]
    out = like(x, [1 if i in reduced else size for i, size in enumerate(x.shape)])
    return Op(name, [x, const(axes)], [out], ("ReducerOptions", {"KeepDims": True}))


def arg_max(x, axis, dtype="int32"):
    out = fm(*np.delete(x.shape, axis), dtype=dtype)
    options = ("ArgMaxOptions", {"OutputType": enum("TensorType", dtype.upper())})
    return Op("ARG_MAX", [x, const([axis])], [out], options)


def resize(kind, x, size, align=False, centres=False):
    name, table = {
        "bilinear": ("RESIZE_BILINEAR", "ResizeBilinearOptions"),
        "nearest": ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighborOptions"),
    }[kind]
    options = (table, {"AlignCorners": align, "HalfPixelCenters": centres})
    return Op(name, [x, const(size)], [like(x, [1, *size, x.shape[3]])], options)


def transpose(x, perm):
    return Op("TRANSPOSE", [x, const(perm)], [like(x, [x.shape[axis] for axis in perm])])


def reshape(x, shape, **out):
    return Op("RESHAPE", [x, const(shape)], [like(x, shape, **out)])


def pad(x, sides, name="PAD", dtype="int32"):
    out = like(x, [size + sum(pair) for size, pair in zip(x.shape, sides, strict=True)])
    options = ("MirrorPadOptions", {"Mode": 0}) if name == "MIRROR_PAD" else None
    return Op(name, [x, const(sides, dtype)], [out], options)


def concat(xs, axis):
    shape = list(xs[0].shape)
    shape[axis] = sum(x.shape[axis] for x in xs)
    return Op("CONCATENATION", xs, [like(xs[0], shape)], ("ConcatenationOptions", {"Axis": axis}))


def split(x, axis, count, declared=None):
    shape = list(x.shape)
    shape[axis] //= count
    outs = [like(x, shape) for _ in range(count)]
    return Op("SPLIT", [const(axis), x], outs, ("SplitOptions", {"NumSplits": declared or count}))


def strided_slice(x, strides):
    out = like(x, [-(-size // abs(step)) for size, step in zip(x.shape, strides, strict=True)])
    everything = 2 ** len(strides) - 1
    inputs = [x, const([0] * len(strides)), const(x.shape), const(strides)]
    options = ("StridedSliceOptions", {"BeginMask": everything, "EndMask": everything})
    return Op("STRIDED_SLICE", inputs, [out], options)


def gather(x, indices, axis):
    out = like(x, x.shape[:axis] + indices.shape + x.shape[axis + 1 :])
    return Op("GATHER", [x, indices], [out], ("GatherOptions", {"Axis": axis}))


def scatter(indices, size):
    updates = fm(indices.shape[0], 4)
    return Op("SCATTER_ND", [indices, updates, const([size, 4])], [like(updates, [size, 4])])


def lstm(x, units, changes=(), intermediates=5):
    """`changes` maps an input's position to what stands there instead."""
    inputs = [x] + [weights([units, x.shape[2]], seed=gate) for gate in range(4)]
    inputs += [weights([units, units], seed=4 + gate) for gate in range(4)] + [None] * 3
    inputs += [const(np.zeros(units), scale=0.0005) for _ in range(4)] + [None] * 2
    inputs += [
        fm(1, units, variable=True),
        fm(1, units, dtype="int16", scale=2**-12, variable=True),
    ]
    inputs += [None] * 4
    for position, tensor in dict(changes).items():
        inputs[position] = tensor
    options = ("UnidirectionalSequenceLSTMOptions", {"FusedActivationFunction": 4})
    inner = [fm(0, dtype="int16", scale=2**-12) for _ in range(intermediates)]
    return Op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [like(x, [*x.shape[:2], units])], options, inner
    )


def chain(x, *steps):
    """Each step makes an op from the result of the one before."""
    ops = []
    for step in steps:
        ops.append(step(x))
        x = ops[-1].outputs[0]
    return ops
