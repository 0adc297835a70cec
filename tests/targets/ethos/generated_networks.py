"""Seeded random networks: some for cycles and memory, and some for the order of CPU operators."""

import random
from functools import partial

from tests.targets.ethos import layers as ly
from tests.targets.ethos.performance_cases import SYSTEMS
from tests.targets.ethos.tflite_builder import Op, const, fm

CHANNELS = [8, 12, 16, 24, 32, 40, 48, 64, 96]
ACCELERATORS = [system[0] for system in SYSTEMS]


class Network:
    """Collects operators; calling it with one gives that operator's first result."""

    def __init__(self, rng):
        self.rng, self.ops, self.spare = rng, [], []

    def __call__(self, op):
        self.ops.append(op)
        return op.outputs[0]

    def conv(self, x, channels=None, side=1, stride=1, **more):
        more.setdefault("activation", self.rng.choice(["RELU", "RELU6", "NONE"]))
        channels = channels or self.rng.choice(CHANNELS)
        kernel = (side if x.shape[1] > 1 else 1, side)
        return self(ly.conv(x, channels, kernel, (stride, stride), seed=len(self.ops), **more))

    def dense(self, x, units):
        return self(ly.dense(x, units, ly.weights([units, x.shape[-1]], seed=len(self.ops))))


def plain(net, x):
    return net.conv(x, side=net.rng.choice([1, 3, 3, 5]), stride=net.rng.choice([1, 1, 2]))


def separable(net, x):
    side, stride = net.rng.choice([3, 3, 5]), net.rng.choice([1, 2])
    return net.conv(net(ly.depthwise(x, (side, side), (stride, stride), activation="RELU")))


def bottleneck(net, x):
    wide = net(ly.depthwise(net.conv(x, 3 * x.shape[3]), activation="RELU6"))
    return net(ly.binary("ADD", x, net.conv(wide, x.shape[3], activation="NONE")))


def residual(net, x):
    body = net.conv(net.conv(x, x.shape[3], 3), x.shape[3], 3, activation="NONE")
    return net(ly.binary("ADD", body, x, "RELU"))


def excitation(net, x):
    squeezed = net.conv(net(ly.reduce("MEAN", x, [1, 2])), 8)
    gate = net(ly.unary("LOGISTIC", net.conv(squeezed, x.shape[3], activation="NONE")))
    return net(ly.binary("MUL", x, gate))


def branches(net, x):
    return net(ly.concat([net.conv(x), net.conv(x, side=3)], 3))


def pooled(net, x):
    return net(ly.pool(net.rng.choice(["MAX", "AVERAGE"]), x, (2, 2), (2, 2), "SAME"))


def activated(net, x):
    x = net.conv(x, side=net.rng.choice([1, 3]), activation="NONE")
    name = net.rng.choice(["LEAKY_RELU", "TANH", "SWISH"])
    if name == "SWISH":
        return net(ly.binary("MUL", x, net(ly.unary("LOGISTIC", x))))
    return net(ly.unary(name, x))


def padded(net, x):
    x = net(ly.pad(x, [[0, 0], [1, 1] if x.shape[1] > 1 else [0, 0], [1, 1], [0, 0]]))
    return net.conv(x, side=3, stride=2, padding="VALID")


def enlarged(net, x):
    if x.shape[1] > 24 or x.shape[1] == 1:
        return plain(net, x)
    kind = net.rng.choice(["nearest", "bilinear", "transposed"])
    if kind == "transposed":
        side = net.rng.choice([2, 3, 4])
        return net(ly.transpose_conv(x, net.rng.choice(CHANNELS), (side, side), (2, 2)))
    size = (2 * x.shape[1], 2 * x.shape[2])
    return net.conv(net(ly.resize(kind, x, size, centres=net.rng.random() < 0.5)))


BLOCKS = [plain, plain, separable, separable, bottleneck, residual, excitation, branches]
BLOCKS += [pooled, activated, padded, enlarged]


def convolutional(net, x):
    x = net.conv(x, net.rng.choice([8, 16, 24, 32]), 3, net.rng.choice([1, 2, 2]))
    for _ in range(net.rng.randint(2, 5)):
        x = net.rng.choice(BLOCKS)(net, x)
    head = net.rng.choice(["classes", "classes", "map", "labels"])
    if head == "classes":
        x = net.dense(net(ly.reduce("MEAN", x, [1, 2])), net.rng.choice([2, 10, 100]))
        net(ly.unary("SOFTMAX", x))
    else:
        x = net.conv(x, net.rng.choice([2, 6, 21]), activation="NONE")
        if head == "labels" and x.dtype == "int8":
            net(ly.arg_max(x, 3))


def vision(net):
    size = net.rng.choice([24, 32, 48, 64, 96, 128, 160])
    dtype = net.rng.choice(["int8"] * 7 + ["int16"])
    convolutional(net, fm(1, size, size, net.rng.choice([1, 3]), dtype=dtype))


def audio(net):
    convolutional(net, fm(1, *net.rng.choice([(49, 10, 1), (1, 128, 40), (98, 40, 1)])))


def perceptron(net):
    x = fm(net.rng.choice([1, 1, 4]), net.rng.choice([40, 128, 250]))
    for _ in range(net.rng.randint(2, 4)):
        x = net.dense(x, net.rng.choice([10, 32, 64, 144, 256]))


def transformer(net):
    width = net.rng.choice([16, 32, 64])
    x = fm(net.rng.choice([8, 24, 50]), width)
    query, key, value = (net.dense(x, width) for _ in range(3))
    scores = net(ly.matmul(query, net(ly.transpose(key, [1, 0]))))
    mixed = net(ly.matmul(net(ly.unary("SOFTMAX", scores, scale=1 / 256, zero=-128)), value))
    x = net(ly.binary("ADD", x, net.dense(mixed, width)))
    net(ly.binary("ADD", x, net.dense(net(ly.unary("TANH", net.dense(x, 2 * width))), width)))


def recurrent(net):
    x = fm(1, net.rng.choice([4, 10]), net.rng.choice([10, 40]))
    net.dense(net(ly.lstm(x, net.rng.choice([16, 32, 64]))), 12)


def performance_case(seed):
    """Operators, an accelerator, and the options of Vela and Seamline for its system."""
    net = Network(random.Random(f"performance {seed}"))
    net.rng.choice([vision] * 10 + [audio] * 3 + [perceptron, transformer, recurrent])(net)
    if net.rng.random() < 0.4:
        return net.ops, net.rng.choice(ACCELERATORS), []
    accelerator, system, mode, *more = net.rng.choice(SYSTEMS)
    if not more and mode != "Sram_Only" and net.rng.random() < 0.3:
        more = ["--arena-cache-size", str(net.rng.choice([65536, 131072]))]
    return net.ops, accelerator, ["--system-config", system, "--memory-mode", mode, *more]


def on_cpu(net, x, _):
    return net(ly.unary("SQRT", x))


def in_floats(net, x, _):
    real = net(ly.unary("DEQUANTIZE", x, dtype="float32", scale=None))
    return net(Op("QUANTIZE", [net(ly.unary("SQRT", real))], [ly.like(x)]))


def flattened(step, net, x, y):
    """The step, between a reshape and its inverse."""
    flat = [1, x.shape[1] * x.shape[2], 1, x.shape[3]]
    return net(ly.reshape(step(net, net(ly.reshape(x, flat)), y), x.shape))


def halves(net, x, y):
    net(ly.split(x, 3, 2))
    steps = [on_cpu, lambda net, x, _: x, lambda net, x, _: net(ly.unary("LOGISTIC", x))]
    parts = [net.rng.choice(steps)(net, half, y) for half in net.ops[-1].outputs]
    return net(ly.concat(parts, 3))


def sliced(net, x, y):
    def half(t):
        return net(Op("SLICE", [t, const([0, 0, 0, 4]), const(shape)], [ly.like(t, shape)]))

    shape = [*x.shape[:3], 4]
    return net(ly.concat([on_cpu(net, half(x), y), half(y)], 3))


def coordinates(net, x, y):
    """Two results of one op go separate ways: the second waits in `spare` for a later step."""
    net(ly.split(net(ly.concat([x, y], 3)), 3, 2))
    first, second = net.ops[-1].outputs
    net.spare.append(on_cpu(net, second, y))
    return on_cpu(net, first, y)


def product(net, x, y):
    return net(ly.matmul(net(ly.matmul(x, net(ly.transpose(y, [0, 1, 3, 2])))), y))


def stacked(net, x, y):
    rows = [net(ly.reshape(t, [1, 4, 8])) for t in (x, y)]
    packed = ly.like(x, [1, 2, 4, 8])
    net(Op("PACK", rows, [packed], ("PackOptions", {"ValuesCount": 2, "Axis": 1})))
    return net(ly.pool("MAX", packed, (1, 2), (1, 2)))


STEPS = [
    on_cpu,
    on_cpu,
    in_floats,
    halves,
    sliced,
    stacked,
    coordinates,
    product,
    partial(flattened, on_cpu),
    partial(flattened, lambda net, x, _: net(ly.unary("LOGISTIC", x))),
    lambda net, x, y: net(ly.binary("POW", x, y)),
    lambda net, x, y: net(ly.binary(net.rng.choice(["ADD", "MUL", "SUB"]), x, y)),
    lambda net, x, y: net(ly.binary("SQUARED_DIFFERENCE", x, y)),
    lambda net, x, y: net.conv(net(ly.concat([x, y], 3)), 8),
    lambda net, x, _: net.conv(x, 8, 3),
    lambda net, x, _: net(ly.unary(net.rng.choice(["LOGISTIC", "RELU", "SOFTMAX"]), x)),
    lambda net, x, _: net(
        ly.unary("QUANTIZE", net(ly.unary("QUANTIZE", x, scale=0.1)), scale=0.05)
    ),
    lambda net, x, _: net(ly.transpose(x, [0, 2, 1, 3])),
    lambda net, x, _: net.conv(
        net(ly.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])), 8, 3, padding="VALID"
    ),
]


def region_case(seed):
    """As performance_case. CPU and NPU operators alternate, as in a pose network's decoder."""
    net = Network(random.Random(f"regions {seed}"))
    tensors = [fm(1, 2, 2, 8) for _ in range(net.rng.randint(1, 2))]
    for _ in range(net.rng.randint(4, 14)):
        x, y = net.rng.choice(tensors[-4:]), net.rng.choice(tensors)
        tensors.append(net.rng.choice(STEPS)(net, x, net.spare.pop() if net.spare else y))
    return net.ops, net.rng.choice(["ethos-u55-128", "ethos-u65-256", "ethos-u85-256"]), []
