"""Really prunes and clusters the weights of a model file, with NumPy and SciPy."""

import warnings

import numpy as np
from ethosu.vela.tflite.BuiltinOperator import BuiltinOperator
from ethosu.vela.tflite.Model import Model
from scipy.cluster.vq import kmeans2

WEIGHTED = {
    getattr(BuiltinOperator, n) for n in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
}


def weight_tensors(data):
    """Writable int8 views into `data`, with the input channels last."""
    model = Model.GetRootAs(data)
    graph = model.Subgraphs(0)
    views = {}
    for op in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(op.OpcodeIndex())
        if max(code.BuiltinCode(), code.DeprecatedBuiltinCode()) in WEIGHTED:
            tensor = graph.Tensors(op.Inputs(1))
            view = model.Buffers(tensor.Buffer()).DataAsNumpy().view(np.int8)
            views[tensor.Buffer()] = view.reshape(-1, tensor.Shape(tensor.ShapeLength() - 1))
    return views.values()


def prune(weights, setting):
    magnitude = np.abs(weights.astype(int))
    if setting == "2:4":
        for start in range(0, weights.shape[1], 4):
            smallest = np.argsort(magnitude[:, start : start + 4], axis=1)[:, :-2]
            np.put_along_axis(weights[:, start : start + 4], smallest, 0, axis=1)
    else:
        order = np.argsort(magnitude + np.random.default_rng(0).random(weights.shape), axis=None)
        weights.flat[order[: round(setting * weights.size)]] = 0


def cluster(weights, count, keep_zeros):
    chosen = (weights != 0) | (not keep_zeros)
    values = weights[chosen].astype(float)
    if len(np.unique(weights)) <= count:
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # A cluster may stay empty.
        start = np.linspace(values.min(), values.max(), count - keep_zeros)
        centres, labels = kmeans2(values, start, minit="matrix")
    weights[chosen] = np.round(centres[labels])


def edited(model, setting):
    """The model's bytes under a setting of `seamline what-if --json`."""
    data = bytearray(model)
    for weights in weight_tensors(data):
        if setting["prune"]:
            prune(weights, setting["prune"])
        if setting["cluster"]:
            cluster(weights, setting["cluster"], bool(setting["prune"]))
    return bytes(data)
