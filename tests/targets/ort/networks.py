"""Generated ONNX networks, and the real ONNX Runtime's view of them."""

import random

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


def session(path, level="ORT_DISABLE_ALL", saved=None):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    if saved:
        options.optimized_model_filepath = str(saved)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def optimised(path):
    """The file that ONNX Runtime saves at its basic level."""
    saved = path.with_suffix(".basic.onnx")
    session(path, "ORT_ENABLE_BASIC", saved)
    return saved


def assert_same_results(before, after, tolerance=1e-4):
    """`after` is valid ONNX, and computes what `before` does. A dynamic size is 2 for both."""
    onnx.checker.check_model(after, full_check=True)
    old, new = session(before), session(after)
    rng = np.random.default_rng(1)
    types = {"tensor(float16)": np.float16, "tensor(int64)": np.int64, "tensor(bool)": bool}
    feed = {
        each.name: rng.normal(size=[n if isinstance(n, int) else 2 for n in each.shape]).astype(
            types.get(each.type, np.float32)
        )
        for each in new.get_inputs()
    }
    assert [each.name for each in new.get_outputs()] == [each.name for each in old.get_outputs()]
    for ours, theirs in zip(new.run(None, feed), old.run(None, feed), strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=tolerance)


class Builder:
    def __init__(self, seed=0, opset=17):
        self.rng, self.opset = np.random.default_rng(seed), opset
        self.nodes, self.constants = [], []

    def constant(self, values, dtype=np.float32):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def ints(self, values):
        return self.constant(values, np.int64)

    def weight(self, *shape):
        return self.constant(self.rng.uniform(0.1, 1, shape) / np.prod(shape[1:]))

    def __call__(self, kind, *inputs, **attributes):
        name = f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def mean(self, x, axes):
        if self.opset < 18:
            return self("ReduceMean", x, axes=axes)
        return self("ReduceMean", x, self.ints(axes))

    def conv(self, x, inputs, outputs, kernel=1, group=1, padded=True, **attributes):
        weight = self.weight(outputs, inputs // group, kernel, kernel)
        pads = [kernel // 2 * padded] * 4
        return self("Conv", x, weight, group=group, pads=pads, **attributes)

    def batch_norm(self, x, channels):
        return self("BatchNormalization", x, *(self.weight(channels) for _ in range(4)))

    def dense(self, x, inputs, outputs):
        return self("Add", self.weight(outputs), self("MatMul", x, self.weight(inputs, outputs)))

    def layer_norm(self, x, width):
        centred = self("Sub", x, self.mean(x, [-1]))
        variance = self.mean(self("Pow", centred, self.constant(2)), [-1])
        normal = self("Div", centred, self("Sqrt", self("Add", variance, self.constant(1e-5))))
        return self("Add", self("Mul", normal, self.weight(width)), self.weight(width))

    def gelu(self, x):
        erf = self("Erf", self("Div", x, self.constant(2**0.5)))
        return self("Mul", self("Mul", x, self("Add", erf, self.constant(1))), self.constant(0.5))

    def size(self, x, axis):
        return self("Unsqueeze", self("Gather", self("Shape", x), self.ints(axis)), self.ints([0]))

    def view(self, x, kept, sizes):
        """As PyTorch exports x.view(x.shape[:kept] + sizes)."""
        parts = [self.size(x, axis) for axis in range(kept)] + [self.ints([n]) for n in sizes]
        return self("Reshape", x, self("Concat", *parts, axis=0))

    def save(self, path, shape, output, rank):
        graph = helper.make_graph(
            self.nodes,
            "g",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, [None] * rank)],
            self.constants,
        )
        opsets = [helper.make_opsetid("", self.opset)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
        return path


def mobilenet_v3(path, batch):
    """The layers of MobileNetV3-small (Howard et al., 2019), with an eighth of its channels."""
    blocks = [
        (3, 2, 2, 1, 2),
        (3, 9, 3, 0, 2),
        (3, 11, 3, 0, 1),
        (5, 12, 5, 1, 2),
        (5, 30, 5, 1, 1),
    ]
    blocks += [(5, 30, 5, 1, 1), (5, 15, 6, 1, 1), (5, 18, 6, 1, 1), (5, 36, 12, 1, 2)]
    blocks += [(5, 72, 12, 1, 1)] * 2
    g, channels = Builder(), 2
    x = g("HardSwish", g.batch_norm(g.conv("x", 3, 2, 3, strides=[2, 2]), 2))
    for i, (kernel, wide, narrow, excites, stride) in enumerate(blocks):
        activation = "Relu" if i < 3 else "HardSwish"
        y = g(activation, g.batch_norm(g.conv(x, channels, wide), wide)) if i else x
        y = g.conv(y, wide, wide, kernel, wide, strides=[stride] * 2)
        y = g(activation, g.batch_norm(y, wide))
        if excites:
            squeezed = g("Relu", g.conv(g("GlobalAveragePool", y), wide, 2))
            y = g("Mul", g("HardSigmoid", g.conv(squeezed, 2, wide), alpha=1 / 6), y)
        y = g.batch_norm(g.conv(y, wide, narrow), narrow)
        x, channels = g("Add", x, y) if stride == 1 and channels == narrow else y, narrow
    x = g("Flatten", g("GlobalAveragePool", g("HardSwish", g.batch_norm(g.conv(x, 12, 72), 72))))
    x = g("HardSwish", g("Gemm", x, g.weight(72, 128), g.weight(128)))
    return g.save(path, [batch, 3, 64, 64], g("Gemm", x, g.weight(128, 10), g.weight(10)), 2)


def bert(path, opset, shape):
    """Two layers of a BERT, as PyTorch exports them. `shape` is the batch and the length."""
    g = Builder(opset=opset)
    x = g.layer_norm("x", 16)
    for _ in range(2):
        q, k, v = (
            g("Transpose", g.view(g.dense(x, 16, 16), 2, [2, 8]), perm=[0, 2, 1, 3]) for _ in "qkv"
        )
        scores = g("Div", g("MatMul", q, g("Transpose", k, perm=[0, 1, 3, 2])), g.constant(8**0.5))
        mixed = g("Transpose", g("MatMul", g("Softmax", scores), v), perm=[0, 2, 1, 3])
        x = g.layer_norm(g("Add", g.dense(g.view(mixed, 2, [16]), 16, 16), x), 16)
        x = g.layer_norm(g("Add", g.dense(g.gelu(g.dense(x, 16, 32)), 32, 16), x), 16)
    return g.save(path, [*shape, 16], x, 3)


def random_network(path, seed, count=14):
    """Blocks that exporters write, in any order, on an image of 4x8x8."""
    rng = random.Random(seed)
    g = Builder(seed, rng.choice([14, 17, 18, 20]))

    def last(x):
        return g("Transpose", x, perm=[0, 2, 3, 1])

    def first(x):
        return g("Transpose", x, perm=[0, 3, 1, 2])

    def pad(x, **mode):
        return g("Pad", x, g.ints([0, 0, 1, 1] * 2), **mode)

    def unary(x):
        kinds = ["Relu", "Sigmoid", "HardSwish", "Abs", "Softplus", "Elu", "Identity", "Dropout"]
        return g(rng.choice(kinds + ["Mish"] * (g.opset >= 18)), x)

    def quantised(x):
        parameters = g.constant(rng.uniform(0.01, 0.1)), g.constant(3, np.uint8)
        return g("DequantizeLinear", g("QuantizeLinear", x, *parameters), *parameters)

    blocks = [
        lambda x, _: unary(x),
        lambda x, _: g.conv(x, 4, 4, 3),
        lambda x, _: g.batch_norm(x, 4),
        lambda x, _: g.batch_norm(g("ConvTranspose", x, g.weight(4, 2, 1, 1), group=2), 4),
        lambda x, _: g(rng.choice(["Add", "Mul"]), x, g.weight(4, 1, 1)),
        lambda x, _: g("Mul", x, g.constant(rng.choice([1, 2]))),
        lambda x, _: g.conv(
            pad(x, mode=rng.choice(["constant", "reflect"])), 4, 4, 3, padded=False
        ),
        lambda x, _: g(rng.choice(["MaxPool", "AveragePool"]), pad(x), kernel_shape=[3, 3]),
        lambda x, _: g("Clip", x, g.constant(0), g.constant(6)),
        lambda x, _: g("PRelu", x, g.weight(*rng.choice([(4, 1, 1), (1, 4, 1, 1), (1,)]))),
        lambda x, y: g(rng.choice(["Add", "Mul", "Sum", "Max"]), x, y),
        lambda x, y: g.conv(g("Concat", x, y, axis=1), 8, 4),
        lambda x, _: g("Add", g("Tanh", x), g("Tanh", x)),
        lambda x, _: first(unary(last(x))),
        lambda x, y: first(g("Add", unary(last(x)), last(y))),
        lambda x, _: first(g("Softmax", g("Add", last(x), g.weight(4)))),
        lambda x, _: first(g.dense(g.layer_norm(last(x), 4), 4, 4)),
        lambda x, _: g.gelu(x),
        lambda x, _: g.view(unary(g.view(x, 2, [64])), 2, [8, 8]),
        lambda x, _: g("Mul", x, g("Sigmoid", g.mean(x, [2, 3]))),
        lambda x, _: g("Cast", x, to=TensorProto.FLOAT),
        lambda x, _: g("Tanh", quantised(x)),
    ]
    values = [g.conv("x", 4, 4)]
    for _ in range(count):
        values.append(rng.choice(blocks)(values[-1], rng.choice(values)))
    return g.save(path, [rng.choice([1, 1, "N"]), 4, 8, 8], g("Sigmoid", values[-1]), 4)
