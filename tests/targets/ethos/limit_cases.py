"""Small models on both sides of each of Vela's constraints. None states its verdict: Vela does."""

import random

import numpy as np

from tests.targets.ethos import layers as ly
from tests.targets.ethos.tflite_builder import Op, Tensor, const, fm

UNARY = "ABS EXP LOG LOGISTIC TANH RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RSQRT NEG LEAKY_RELU"


def generic(rng):
    def x(**fields):
        return fm(1, rng.randint(2, 5), rng.randint(2, 5), 8, **fields)

    for name in [*UNARY.split(), "SQRT", "GELU", "ELU", "SOFTMAX", "QUANTIZE", "CAST"]:
        for dtype in ["int8", "int16", rng.choice(["uint8", "int32", "float32"])]:
            yield ly.unary(name, x(dtype=dtype))
    for name in ["ADD", "MUL", "DIV", "MAXIMUM", "SQUARED_DIFFERENCE", "POW"]:
        for dtype in ["int8", "int32", "int64"]:
            a = x(dtype=dtype)
            yield ly.binary(name, a, ly.like(a))
    for fields in [
        {"scale": None},
        {"zero": None},
        {"scale": 2.0**31},
        {"scale": 2.0**32},
        {"scale": [0.1] * 8, "axis": 3},
        {"dtype": "int16", "zero": 3},
        {"dtype": "int32", "scale": 1.0, "zero": 1},
        {"dtype": "uint8", "zero": -1},
        {"dtype": "uint8", "zero": 255},
        {"zero": 128},
    ]:
        a = x(**fields)
        yield ly.binary("ADD", a, ly.like(a))
        yield ly.transpose(x(**fields), [0, 2, 1, 3])
    for zero in (127, 128):
        yield ly.unary("QUANTIZE", x(), dtype="int16", zero=zero)
    for dtype, activation in [
        ("int32", "RELU"),
        ("int8", "RELU6"),
        ("int8", "TANH"),
        ("int8", "SIGN_BIT"),
    ]:
        a = x(dtype=dtype)
        yield ly.binary("ADD", a, ly.like(a), activation)
    yield ly.binary("ADD", fm(), fm())
    yield ly.binary("ADD", x(), const(3, "int8", scale=0.1))
    yield ly.binary("MINIMUM", fm(1, 8), fm(1, 8, scale=0.1))
    yield ly.unary("LOG", x(), dtype="int16")
    yield ly.unary("RELU", fm(1, 4, 8, signature=[-1, 4, 8]))
    yield ly.unary("RELU", fm(1, 4, 8, signature=[1, -1, 8]))
    yield Op("CUSTOM", [x()], [x()], custom="mine")
    for dtype in ("int32", "int64"):
        yield Op("EXPAND_DIMS", [fm(4, 8), const([0], dtype)], [fm(1, 4, 8)])


def weighted(rng):
    def x(**fields):
        return fm(1, rng.randint(9, 12), rng.randint(9, 12), 4, **fields)

    for stride in (3, 4):
        for strides in [(stride, 1), (1, stride)]:
            yield ly.conv(x(), 8, (5, 5), strides)
            yield ly.conv(x(), 8, strides=strides, padding="VALID")
            yield ly.conv(x(), 8, strides=strides, padding="VALID", dilations=(2, 2))
            yield ly.depthwise(x(), strides=strides, padding="VALID")
            yield ly.pool("MAX", x(), (5, 5), strides, "SAME")
    yield ly.conv(fm(1, 4, 4, 4), 8, (5, 5), (4, 4))
    yield ly.conv(fm(1, 8, 8, 4), 8, (4, 4), (4, 4))
    yield ly.conv(x(), 8, groups=2)
    per_channel = ly.conv(fm(1, 4, 4, 4), 8, activation="RELU")
    per_channel.outputs[0].scale, per_channel.outputs[0].axis = [0.1] * 8, 3
    yield per_channel
    yield ly.conv(x(), 8, dilations=(3, 3))
    yield ly.depthwise(x(), multiplier=2)
    yield ly.conv(x(), 8, w=ly.weights([8, 3, 3, 4], "int16"))
    yield ly.conv(x(), 8, w=const(np.ones([8, 3, 3, 4]), "int8"))
    yield ly.conv(x(), 8, b=fm(8, dtype="int32"))
    yield ly.conv(x(), 8, b=const(np.zeros(8), "int16"))
    yield ly.conv(x(), 8, b=const(np.zeros([2, 4])))
    for value in (2**40 - 1, 2**40, 2**48):
        yield ly.conv(x(dtype="int16"), 8, b=const([value] * 8, "int64"))
    for size in (65536, 65537):
        for dtype in ("int8", "int16"):
            yield ly.dense(fm(1, size, dtype=dtype), 1, ly.weights([1, size], fill=127))
    yield ly.dense(fm(1, 8), 4, ly.weights([4, 1, 1, 8]))
    yield ly.dense(fm(1, 8), 4, ly.weights([2, 2, 1, 8]))
    for dtype in ("int8", "int16"):
        yield ly.dense(fm(2, 8, dtype=dtype), 4, fm(4, 8))
        yield ly.matmul(fm(2, 3, 8, dtype=dtype), fm(2, 8, 4, dtype=dtype))
    for size in (65536, 65537):
        yield ly.matmul(fm(1, 1, size), fm(1, size, 1))
    for strides in [(1, 1), (2, 2), (3, 3), (1, 2), (2, 1)]:
        yield ly.transpose_conv(fm(1, 4, 4, 4), 4, (3, 3), strides, rng.choice(["SAME", "VALID"]))
    for strides in [(1, 2), (2, 1)]:
        yield ly.transpose_conv(fm(1, 1, 4, 4), 4, (1, 3), strides)
        yield ly.transpose_conv(fm(1, 4, 1, 4), 4, (3, 1), strides)
    yield ly.transpose_conv(fm(1, 4, 4, 4), 4, (3, 3), (2, 2), extra=-1)
    for rows in (64, 65):
        yield ly.conv(fm(1, rows, 1, 4), 4, (rows, 1), padding="VALID")
    yield ly.conv(fm(1, 4, 4, 4), 8, w=const(np.ones([8, 3, 3, 4]), "int8", scale=0.01, zero=3))
    extra = const(np.ones(4), "int16", scale=0.1)
    for changes in [{}, {1: None, 5: None}, {10: extra}, {16: ly.weights([4, 4])}, {21: extra}]:
        yield ly.lstm(fm(1, 2, 8), 4, changes)


def reductions(rng):
    for side in (8, 9):
        yield ly.pool(
            "AVERAGE", fm(1, 12, 12, 4), rng.choice([(side, 2), (2, side)]), padding="SAME"
        )
    yield ly.pool("AVERAGE", fm(1, 9, 9, 4), (9, 9), (9, 9), "SAME")
    for kind in ("AVERAGE", "MAX"):
        for kernel in [(256, 1), (257, 1), (256, 256), (256, 257)]:
            yield ly.pool(kind, fm(1, *kernel, 1), kernel)
    for shape, axes in [
        ([1, 4, 4, 8], [1, 2]),
        ([2, 4, 4, 8], [1, 2]),
        ([1, 4, 4, 8], [3]),
        ([1, 1, 4, 8], [-1]),
        ([4, 8], [1]),
        ([1, 4096, 1, 2], [1]),
        ([1, 4097, 1, 2], [1]),
    ]:
        yield ly.reduce("MEAN", fm(*shape), axes)
    for width in (256, 257):
        yield ly.reduce("MEAN", fm(1, 256, width, 1, dtype="int16"), [1, 2])
        yield ly.unary("SOFTMAX", fm(1, 256, width, 2))
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
        for dtype in ("int8", "int32"):
            yield ly.reduce(name, fm(1, 4, 4, 8, dtype=dtype), [rng.choice([1, 2])])
    for channels, axis in [(127, 3), (128, 3), (8, -1), (8, 1)]:
        yield ly.arg_max(fm(1, 2, 2, channels), axis, rng.choice(["int32", "int64"]))


def resizes(rng):
    for kind in ("bilinear", "nearest"):
        for before, after in [
            *[((2, 2), (2 * f, 2 * f)) for f in (1, 2, 3, 8, 16)],
            ((1, 1), (5, 3)),
            ((4, 4), (2, 2)),
            ((2, 2), (4, 8)),
            ((1, 2), (1, 8)),
        ]:
            for centres in (False, True):
                yield ly.resize(kind, fm(1, *before, rng.choice([4, 16])), after, centres=centres)
        for after in [(5, 5), (6, 6), (9, 9), (1, 1)]:
            yield ly.resize(kind, fm(1, 3, 3, 4), after, align=True)
        yield ly.resize(kind, fm(1, 3, 3, 4), (5, 5), align=True, centres=True)
        for width in (1024, 1025, 2048, 4096):
            yield ly.resize(kind, fm(1, 2, 1, 1), (2, width))


def movement(rng):
    for perm in [[0, 1, 2, 3], [0, 2, 1, 3], [0, 1, 3, 2], [0, 3, 1, 2], [1, 0, 2, 3]]:
        for dtype in ("int8", "int32"):
            yield ly.transpose(fm(rng.choice([1, 2]), 3, 4, 5, dtype=dtype), perm)
    for shape, perm, dtype in [
        ([2, 3], [1, 0], "int32"),
        ([1, 2, 2, 2, 2], [0, 1, 2, 4, 3], "int32"),
        *[([1, 2, 2, c], [0, 2, 1, 3], "int32") for c in (16384, 16385)],
        *[([1, 1, 1, c], [0, 1, 2, 3], "int32") for c in (32768, 32769)],
        *[([2, c], [1, 0], "int8") for c in (65536, 65537)],
        *[([2, 2, 256, c], [1, 0, 2, 3], "int8") for c in (256, 257)],
        *[
            ([1] * (rank - 2) + [2, 3], [*range(rank - 2), rank - 1, rank - 2], "int8")
            for rank in (8, 9)
        ],
    ]:
        yield ly.transpose(fm(*shape, dtype=dtype), perm)
    yield Op("TRANSPOSE", [fm(2, 3), fm(2, dtype="int32")], [fm(3, 2)])
    for strides in [
        [1, 2, 2, 1],
        [1, 1, 1, 2],
        [2, 1, 1, 1],
        [1, -1, 1, 1],
        [2, 1, 1],
        [2, 1],
        [2],
    ]:
        yield ly.strided_slice(fm(*[4] * len(strides)), strides)
    for begin in (const([0, 1]), fm(2, dtype="int32")):
        yield Op("SLICE", [fm(4, 8), begin, const([2, 4])], [fm(2, 4)])
    for name in ("PAD", "MIRROR_PAD"):
        for dtype in ("int32", "int64"):
            yield ly.pad(fm(1, 4, 4, 8), [[0, 0], [1, 1], [1, 0], [0, 2]], name, dtype)
    yield ly.pad(fm(1, 4), [[0, 0], [1, 1]], "MIRROR_PAD", "int16")
    yield ly.split(fm(1, 4, 8), 2, 2)
    yield ly.split(fm(1, 4, 8), 2, 2, declared=4)
    yield Op("REVERSE_V2", [fm(1, 4, 4, 8), const([rng.choice([1, 2, 3])])], [fm(1, 4, 4, 8)])
    yield Op("TILE", [fm(2, 4), const([2, 1])], [fm(4, 4)])
    yield Op("PRELU", [fm(1, 4, 8), ly.weights([8])], [fm(1, 4, 8)])
    for axis in (0, 1):
        yield ly.gather(fm(6, 8), fm(3, dtype="int32"), axis)
    for indices in (const([[0], [2]]), const([[1], [1]]), const([[0, 1]]), fm(2, 1, dtype="int32")):
        yield ly.scatter(indices, 4)


def dilated(x, strides=(1, 1)):
    """A dilated convolution as TensorFlow exports it."""
    block, sides = const([2, 2]), const([[2, 2], [2, 2]])
    spread = Op("SPACE_TO_BATCH_ND", [x, block, sides], [ly.like(x, [4, 6, 6, 4])])
    inner = ly.depthwise(spread.outputs[0], strides=strides, padding="VALID")
    size = 2 * inner.outputs[0].shape[1]
    gathered = [inner.outputs[0], block, const([[0, 0], [0, 0]])]
    return [spread, inner, Op("BATCH_TO_SPACE_ND", gathered, [ly.like(x, [1, size, size, 4])])]


def with_computed(op, position):
    """The op, with one of its parameters worked out from the shape of another tensor."""
    size = op.inputs[position].shape[0]
    op.inputs[position] = fm(size, dtype="int32")
    return [
        Op("SHAPE", [fm(*[2] * size)], [op.inputs[position]], ("ShapeOptions", {"OutType": 2})),
        op,
    ]


def whole_models():
    """Those that Vela may reject as a whole, and those with several operators."""
    image = fm(1, 4, 4, 8)
    yield dilated(fm(1, 8, 8, 4))
    yield dilated(fm(1, 8, 8, 4), (4, 4))
    yield dilated(fm(1, 8, 8, 4, dtype="float32"))
    yield with_computed(ly.reshape(image, [1, 128]), 1)
    yield with_computed(ly.transpose_conv(image, 4, (3, 3), (2, 2)), 0)
    yield with_computed(ly.resize("nearest", image, (8, 8)), 1)
    yield with_computed(ly.resize("bilinear", image, (8, 8)), 1)
    yield with_computed(Op("TILE", [fm(2, 4), const([2, 1])], [fm(4, 4)]), 1)
    yield with_computed(ly.reduce("SUM", image, [1]), 1)
    wrong_depth = ly.depthwise(image)
    wrong_depth.options[1]["DepthMultiplier"] = 2
    wrong_pad = ly.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]])
    wrong_pad.outputs[0].shape[1] += 1
    mixed_pool = ly.pool("MAX", image, (2, 2))
    mixed_pool.outputs[0].dtype = "int16"
    join = ("ConcatenationOptions", {"Axis": 1})
    sizes = ("SplitVOptions", {"NumSplits": 2})
    for op in [
        *[ly.unary("HARD_SWISH", fm(1, 8, dtype=t)) for t in ("int8", "int16", "float32")],
        ly.arg_max(fm(1, 8, dtype="float32"), 1),
        ly.arg_max(fm(1, 8), 1, "int16"),
        ly.unary("ABS", fm(1, 8), dtype="int16"),
        ly.unary("ABS", fm(1, 8), shape=[8, 1]),
        ly.unary("RELU", fm(1, 8, scale=float("inf"))),
        ly.unary("RELU", fm(1, 8), scale=0.0),
        ly.unary("SOFTMAX", fm(1, 8), dtype="int16"),
        ly.unary("SOFTMAX", fm(1, 8), dtype="uint8"),
        ly.unary("SOFTMAX", fm(1, 8), beta=-1.0),
        ly.unary("QUANTIZE", fm(1, 8, dtype="int32", scale=0.1), dtype="int8"),
        ly.binary("ADD", fm(1, 8), fm(1, 8, dtype="int16")),
        ly.binary("ADD", fm(1, 8), fm(1, 8), dtype="uint8"),
        ly.binary("ADD", fm(1, 8), fm(1, 8), dtype="int16"),
        ly.binary("ADD", fm(4, 1), fm(1, 8)),
        ly.binary("ADD", fm(1, 8), Tensor([1, 8], data=np.int8([]), scale=0.1)),
        ly.binary("LESS", fm(1, 8), fm(1, 8), dtype="bool", scale=None),
        Op("SELECT", [fm(1, 8, dtype="bool"), fm(1, 8), fm(1, 8)], [fm(1, 8)]),
        ly.conv(image, 8, w=ly.weights([8, 3, 3, 3])),
        ly.conv(image, 7, groups=2),
        wrong_depth,
        wrong_pad,
        mixed_pool,
        Op("PAD", [fm(1, 4), const([[0, 0], [1, 1]]), const([0], "int8")], [fm(1, 6)]),
        Op("PAD", [fm(1, 4), fm(2, 2, dtype="int32")], [fm(1, 6)]),
        Op("CONCATENATION", [fm(1, 4), fm(2, 4)], [fm(1, 8)], join),
        ly.reshape(image, [1, 128], scale=0.2),
        ly.reshape(image, [1, 127]),
        ly.split(fm(1, 7), 1, 2),
        ly.split(fm(4, 8), -2, 2),
        Op("SPLIT_V", [fm(1, 8), const([-1, -1]), const(1)], [fm(1, 4), fm(1, 4)], sizes),
        ly.dense(fm(1, 2, 8), 4, keep=True),
        ly.lstm(fm(1, 2, 8), 4, intermediates=0),
        ly.gather(fm(6, 8), fm(3), 0),
        Op("TRANSPOSE", [fm(2, 3), const([1, 0], "int64")], [fm(3, 2)]),
    ]:
        yield [op]


def single_operators(seed):
    rng = random.Random(seed)
    return [op for group in (generic, weighted, reductions, resizes, movement) for op in group(rng)]


def random_graph(rng):
    """A mix of CPU and NPU operators over tensors of one size, with branches and joins."""
    tensors, ops = [fm(1, 2, 2, 8) for _ in range(rng.randint(1, 2))], []
    for _ in range(rng.randint(4, 14)):
        x, y = rng.choice(tensors[-4:]), rng.choice(tensors)
        steps = rng.choice(
            [
                [lambda t: ly.unary("SQRT", t)],
                [lambda t: ly.unary("SQRT", t)],
                [lambda t, y=y: ly.binary("POW", t, y)],
                [lambda t: ly.conv(t, 8)],
                [lambda t: ly.unary("LOGISTIC", t)],
                [lambda t, y=y: ly.binary("ADD", t, y)],
                [lambda t, y=y: ly.concat([t, y], 3), lambda t: ly.conv(t, 8)],
                [lambda t: ly.reshape(t, [1, 32]), lambda t: ly.reshape(t, [1, 2, 2, 8])],
                [lambda t: ly.split(t, 3, 2), lambda t: ly.conv(t, 8)],
            ]
        )
        ops += ly.chain(x, *steps)
        tensors.append(ops[-1].outputs[0])
    return ops
