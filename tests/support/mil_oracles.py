"""What the MIL ops that mil_ops.py lacks compute: in NumPy and SciPy, or through ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from scipy import ndimage

from tests.support.mil_ops import OPS, along

ORACLES = dict(OPS)


def oracle(function):
    ORACLES[function.__name__] = function
    return function


def ort(op, *inputs, outputs=1, **attributes):
    """One ONNX op. Floats go in as float32, and None leaves an input out."""
    arrays = {f"in{i}": np.asarray(x) for i, x in enumerate(inputs) if x is not None}
    arrays = {k: x.astype(np.float32) if x.dtype.kind == "f" else x for k, x in arrays.items()}
    names = [f"out{i}" for i in range(outputs)]
    operands = ["" if x is None else f"in{i}" for i, x in enumerate(inputs)]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(op, operands, names, **attributes)],
        op,
        [],
        [onnx.ValueInfoProto(name=name) for name in names],
        [onnx.numpy_helper.from_array(x, name) for name, x in arrays.items()],
    )
    opsets = [onnx.helper.make_opsetid("", 20)]
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=opsets)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {})
    return results[0] if outputs == 1 else results


def resized(x, height, width, transform, **how):
    sizes = np.array([*x.shape[:-2], height, width], np.int64)
    how = {"mode": "linear", "coordinate_transformation_mode": transform} | how
    return ort("Resize", x, None, None, sizes, **how)


TRANSFORMS = {
    "DEFAULT": "asymmetric",
    "STRICT_ALIGN_CORNERS": "align_corners",
    "ALIGN_CORNERS": "align_corners",
    "UNALIGN_CORNERS": "half_pixel",
}


@oracle
def resize_bilinear(x, target_size_height, target_size_width, sampling_mode="DEFAULT"):
    return resized(x, target_size_height, target_size_width, TRANSFORMS[sampling_mode])


@oracle
def resize_nearest_neighbor(x, target_size_height, target_size_width):
    how = dict(mode="nearest", nearest_mode="round_prefer_ceil")
    return resized(x, target_size_height, target_size_width, "half_pixel", **how)


@oracle
def upsample_nearest_neighbor(x, scale_factor_height, scale_factor_width):
    scales = np.array([1, 1, scale_factor_height, scale_factor_width], np.float32)
    how = dict(coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    return ort("Resize", x, None, scales, **how)


@oracle
def upsample_bilinear(x, scale_factor_height, scale_factor_width, align_corners=True):
    sizes = int(x.shape[2] * scale_factor_height), int(x.shape[3] * scale_factor_width)
    return resized(x, *sizes, "align_corners" if align_corners else "half_pixel")


@oracle
def resize(x, shape, resized_dims):
    return resize_bilinear(x, shape[0] or x.shape[2], shape[1] or x.shape[3])


@oracle
def resample(x, coordinates, sampling_mode, padding_mode, align_corners, **_):
    padding = {"constant": "zeros", "border": "border"}.get(padding_mode, "reflection")
    how = dict(mode=sampling_mode.removeprefix("bi"), align_corners=int(align_corners))
    return ort("GridSample", x, coordinates, padding_mode=padding, **how)


@oracle
def affine(x, transform_matrix, output_height, output_width, **how):
    theta = np.broadcast_to(transform_matrix.reshape(-1, 2, 3), (len(x), 2, 3))
    size = np.array([*x.shape[:2], output_height, output_width], np.int64)
    return resample(x, ort("AffineGrid", theta, size, align_corners=1), **how)


@oracle
def crop_resize(x, boxes, box_indices, target_height, target_width, sampling_mode, **_):
    """For normalised boxes, with their corners aligned."""
    assert sampling_mode == "ALIGN_CORNERS"
    crops = []
    for (top, left, bottom, right), image in zip(boxes, x[box_indices], strict=True):
        rows = np.linspace(top, bottom, target_height) * (x.shape[2] - 1)
        columns = np.linspace(left, right, target_width) * (x.shape[3] - 1)
        grid = np.meshgrid(rows, columns, indexing="ij")
        crops.append([ndimage.map_coordinates(plane, grid, order=1) for plane in image])
    return np.array(crops)


def recurrent(op, order, x, states, p, direction, output_sequence, extra=(), **how):
    """`order` says where each of ONNX's gates lies among MIL's."""

    def gates(values):
        return values.reshape(len(order), -1, *values.shape[1:])[order].reshape(1, *values.shape)

    zeros = np.zeros(len(p["weight_hh"]))
    bias = np.concatenate([gates(p.get(name, zeros)) for name in ("input_bias", "bias")], 1)
    weights = gates(p["weight_ih"]), gates(p["weight_hh"]), bias
    how |= dict(hidden_size=p["weight_hh"].shape[1], direction=direction, outputs=len(states) + 1)
    steps, *last = ort(op, x, *weights, None, *(s[None] for s in states), *extra, **how)
    return steps[:, 0] if output_sequence else last[0], *(state[0] for state in last)


@oracle
def rnn(x, initial_h, direction="forward", output_sequence=False, activation="tanh", **p):
    how = dict(activations=[activation.title()])
    return recurrent("RNN", [0], x, [initial_h], p, direction, output_sequence, **how)


@oracle
def gru(x, initial_h, direction="forward", output_sequence=False, reset_after=False, **p):
    how = dict(linear_before_reset=int(reset_after))
    return recurrent("GRU", [2, 0, 1], x, [initial_h], p, direction, output_sequence, **how)


@oracle
def lstm(x, initial_h, initial_c, direction="forward", output_sequence=False, **p):
    if "peephole" not in p:
        return OPS["lstm"](x, initial_h, initial_c, direction, output_sequence, **p)
    peephole = p["peephole"].reshape(3, -1)[[0, 2, 1]].reshape(1, -1)
    states = [initial_h, initial_c]
    return recurrent("LSTM", [0, 2, 1, 3], x, states, p, direction, output_sequence, [peephole])


@oracle
def conv_transpose(x, weight, pad_type="valid", **how):
    if pad_type != "same":
        how |= {"pad": np.array(how["pad"])} if "pad" in how else {}
        return OPS["conv_transpose"](x, weight, pad_type=pad_type, **how)
    full = OPS["conv_transpose"](x, weight, **how)
    sizes = np.array(x.shape[2:]) * how["strides"]
    full = np.pad(full, [(0, 0), (0, 0), *((0, n) for n in sizes)]), full.shape[2:]
    starts = np.maximum(full[1] - sizes, 0) // 2
    return full[0][(..., *(slice(a, a + n) for a, n in zip(starts, sizes, strict=True)))]


MERGES = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
MERGES |= {"max": np.maximum, "min": np.minimum}


def scattered(data, index, updates, mode):
    data = data.copy()
    if mode == "update":
        data[index] = updates
    else:
        MERGES[mode].at(data, index, updates)
    return data


@oracle
def scatter(data, indices, updates, axis=0, mode="add"):
    return scattered(data, (*[slice(None)] * (axis % data.ndim), indices), updates, mode)


@oracle
def scatter_along_axis(data, indices, updates, axis=0, mode="add"):
    index = list(np.indices(indices.shape))
    index[axis] = indices
    return scattered(data, tuple(index), updates, mode)


@oracle
def scatter_nd(data, indices, updates, mode="add"):
    return scattered(data, tuple(np.moveaxis(indices, -1, 0)), updates, mode)


@oracle
def space_to_batch(x, block_shape, paddings):
    x = np.pad(x, [(0, 0), (0, 0), *paddings])
    height, width = block_shape
    return np.concatenate(
        [x[..., i::height, j::width] for i in range(height) for j in range(width)]
    )


@oracle
def batch_to_space(x, block_shape, crops):
    (height, width), ((top, bottom), (left, right)) = block_shape, crops
    parts = np.split(x, height * width)
    out = np.zeros((*parts[0].shape[:2], x.shape[2] * height, x.shape[3] * width))
    for number, part in enumerate(parts):
        out[..., number // width :: height, number % width :: width] = part
    return out[..., top : out.shape[2] - bottom, left : out.shape[3] - right]


@oracle
def sliding_windows(x, axis, size, stride):
    starts = np.arange(0, x.shape[axis] - size + 1, stride)
    return np.take(x, starts[:, None] + np.arange(size), axis)


@oracle
def reverse_sequence(x, lengths, seq_axis):
    how = dict(batch_axis=0, time_axis=seq_axis)
    return ort("ReverseSequence", x, np.array(lengths, np.int64), **how)


@oracle
def pixel_unshuffle(x, downscale_factor):
    n = int(downscale_factor)
    return np.stack([x[..., i::n, j::n] for i in range(n) for j in range(n)], 2)


@oracle
def non_maximum_suppression(boxes, scores, iou_threshold, max_boxes):
    """For one image with enough boxes to keep."""
    limits = np.array([max_boxes], np.int64), np.array([iou_threshold])
    best = scores.max(1, keepdims=True)
    kept = ort("NonMaxSuppression", boxes.swapaxes(1, 2), best, *limits, center_point_box=1)[:, 2]
    return boxes[..., kept], scores[..., kept], kept


ORACLES.update(
    argsort=lambda x, axis=-1, ascending=False: np.argsort(x if ascending else -x, axis),
    l2_norm=lambda x: x / np.sqrt((x * x).sum((-3, -2, -1), keepdims=True) + 1e-6),
    local_response_norm=lambda x, size, alpha=1e-4: ort("LRN", x, size=size, alpha=alpha),
    softplus_parametric=lambda x, alpha, beta: (
        along(alpha, x) * np.logaddexp(along(beta, x) * x, 0)
    ),
    depth_to_space=lambda x, block_size: ort("DepthToSpace", x, blocksize=block_size),
    space_to_depth=lambda x, block_size: ort("SpaceToDepth", x, blocksize=block_size),
    gather_nd=lambda x, indices, batch_dims=0: ort("GatherND", x, indices, batch_dims=batch_dims),
    one_hot=lambda indices, one_hot_vector_size, axis: np.moveaxis(
        np.eye(one_hot_vector_size)[indices], -1, axis
    ),
    crop=lambda x, crop_height, crop_width: x[
        ...,
        crop_height[0] : x.shape[2] - crop_height[1],
        crop_width[0] : x.shape[3] - crop_width[1],
    ],
    reshape_like=lambda x, **_: x,  # results are compared flat
)
