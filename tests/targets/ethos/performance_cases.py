"""Small networks that exercise each lowering, none of them from a corpus."""

from functools import partial

from tests.targets.ethos import layers as ly
from tests.targets.ethos.tflite_builder import Op, fm

relu_conv = partial(ly.conv, activation="RELU")


def separable(size, channels, **fields):
    return ly.chain(
        fm(1, size, size, 3, **fields),
        partial(relu_conv, channels=channels, strides=(2, 2)),
        partial(ly.depthwise, activation="RELU"),
        partial(relu_conv, channels=2 * channels, kernel=(1, 1)),
        partial(ly.depthwise, strides=(2, 2), kernel=(5, 5)),
        partial(ly.conv, channels=4 * channels, kernel=(1, 1)),
        partial(ly.reduce, "MEAN", axes=[1, 2]),
        partial(ly.dense, units=10),
        partial(ly.unary, "SOFTMAX"),
    )


def residual():
    stem = relu_conv(fm(1, 20, 20, 8), 40)
    body = ly.chain(
        stem.outputs[0], partial(relu_conv, channels=40), partial(ly.conv, channels=40, seed=1)
    )
    join = ly.binary("ADD", stem.outputs[0], body[-1].outputs[0], "RELU")
    return [stem, *body, join, ly.pool("MAX", join.outputs[0], (2, 2), (2, 2))]


def encoder_decoder(upsample):
    skip = relu_conv(fm(1, 24, 24, 4), 16)
    inner = ly.chain(
        skip.outputs[0],
        partial(ly.pool, "AVERAGE", kernel=(2, 2), strides=(2, 2)),
        partial(relu_conv, channels=32, dilations=(2, 2)),
        upsample,
    )
    join = ly.concat([skip.outputs[0], inner[-1].outputs[0]], 3)
    return [skip, *inner, join, ly.conv(join.outputs[0], 2)]


def attention():
    x = fm(24, 32)
    query, key, value = (ly.dense(x, units) for units in (16, 16, 32))
    key.inputs[1] = ly.weights([16, 32], seed=1)
    turned = ly.transpose(key.outputs[0], [1, 0])
    mixed = ly.chain(
        query.outputs[0],
        partial(ly.matmul, y=turned.outputs[0]),
        partial(ly.unary, "SOFTMAX", scale=1 / 256, zero=-128),
        partial(ly.matmul, y=value.outputs[0]),
    )
    return [query, key, value, turned, *mixed]


def gated():
    stem = ly.conv(fm(1, 16, 16, 16), 48, (1, 1))
    swish = ly.unary("HARD_SWISH", stem.outputs[0])
    gate = ly.chain(
        swish.outputs[0],
        partial(ly.reduce, "MEAN", axes=[1, 2]),
        partial(ly.conv, channels=48, kernel=(1, 1)),
        partial(ly.unary, "LOGISTIC"),
        partial(ly.binary, "MUL", swish.outputs[0]),
        lambda x: Op("PRELU", [x, ly.weights([48])], [ly.like(x)]),
    )
    return [stem, swish, *gate]


def perceptron():
    return ly.chain(fm(1, 200), *[partial(ly.dense, units=units) for units in (160, 96, 12)])


def audio():
    return ly.chain(
        fm(1, 1, 120, 20),
        partial(ly.pad, sides=[[0, 0], [0, 0], [4, 0], [0, 0]]),
        partial(relu_conv, channels=48, kernel=(1, 5), strides=(1, 3), padding="VALID"),
        partial(ly.conv, channels=48, kernel=(1, 3), groups=2),
        partial(ly.reshape, shape=[1, 40, 48]),
        partial(ly.lstm, units=24),
    )


NETWORKS = {
    "separable": partial(separable, 48, 16),
    "separable_16_bit": partial(separable, 32, 24, dtype="int16"),
    "residual": residual,
    "bilinear": partial(encoder_decoder, partial(ly.resize, "bilinear", size=(24, 24))),
    "nearest": partial(encoder_decoder, partial(ly.resize, "nearest", size=(24, 24))),
    "deconvolution": partial(
        encoder_decoder, partial(ly.transpose_conv, channels=16, kernel=(3, 3), strides=(2, 2))
    ),
    "attention": attention,
    "gated": gated,
    "perceptron": perceptron,
    "audio": audio,
}

# An accelerator, and options that Vela and Seamline spell alike.
SYSTEMS = [
    ("ethos-u55-32", "Ethos_U55_Deep_Embedded", "Shared_Sram"),
    ("ethos-u55-64", "Ethos_U55_High_End_Embedded", "Sram_Only"),
    ("ethos-u55-128", "Ethos_U55_High_End_Embedded", "Shared_Sram"),
    ("ethos-u55-256", "Ethos_U55_High_End_Embedded", "Shared_Sram", "--optimise", "Size"),
    ("ethos-u65-256", "Ethos_U65_Embedded", "Shared_Sram"),
    ("ethos-u65-512", "Ethos_U65_High_End", "Dedicated_Sram", "--arena-cache-size", "24000"),
    ("ethos-u85-128", "Ethos_U85_SYS_Flash_Low", "Shared_Sram"),
    ("ethos-u85-256", "Ethos_U85_SYS_DRAM_Mid", "Dedicated_Sram_384KB"),
    ("ethos-u85-512", "Ethos_U85_SYS_DRAM_Low", "Dedicated_Sram_256KB"),
    ("ethos-u85-1024", "Ethos_U85_SYS_Flash_High", "Sram_Only"),
    ("ethos-u85-2048", "Ethos_U85_SYS_DRAM_High", "Dedicated_Sram_512KB"),
]


def system_flags(system):
    return ["--system-config", system[1], "--memory-mode", system[2], *system[3:]]
