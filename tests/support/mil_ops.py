"""What MIL ops compute, in NumPy, written from coremltools' documentation of them.

Each function takes the op's parameters by name. Floats arrive as float64, and scalars as Python's.
"""

import functools
import itertools

import numpy as np
from scipy import special

OPS = {}


def op(function):
    OPS[function.__name__.rstrip("_")] = function
    return function


def along(vector, x, axis=1):
    """A vector, shaped to broadcast along one axis of x."""
    shape = [1] * np.ndim(x)
    shape[axis] = -1
    return np.reshape(vector, shape) if np.ndim(vector) else vector


def as_tuple(axes):
    return None if axes is None else tuple(np.atleast_1d(axes))


GELU = {
    "EXACT": special.ndtr,
    "TANH_APPROXIMATION": lambda x: (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2,
    "SIGMOID_APPROXIMATION": lambda x: special.expit(1.702 * x),
}

SAME_NAME = "abs ceil cos cosh exp exp2 floor logical_not round sign sin sinh sqrt square tan tanh"
for name in SAME_NAME.split():
    OPS[name] = lambda x, name=name: getattr(np, name)(x)
for name, function in {
    **{n: getattr(np, n) for n in ("add", "maximum", "minimum", "mod", "equal", "not_equal")},
    **{n: getattr(np, n) for n in ("less", "less_equal", "greater", "greater_equal")},
    **{n: getattr(np, n) for n in ("logical_and", "logical_or", "logical_xor")},
    "sub": np.subtract,
    "mul": np.multiply,
    "real_div": np.true_divide,
    "floor_div": np.floor_divide,
    "pow": np.power,
}.items():
    OPS[name] = lambda x, y, f=function: f(x, y)
for name, function in {
    **{n: getattr(np, n) for n in ("sum", "mean", "prod", "max", "min")},
    "l1_norm": lambda x, **how: np.sum(np.abs(x), **how),
    "l2_norm": lambda x, **how: np.sqrt(np.sum(x * x, **how)),
    "sum_square": lambda x, **how: np.sum(x * x, **how),
    "log_sum": lambda x, **how: np.log(np.sum(x, **how)),
    "log_sum_exp": special.logsumexp,
}.items():
    OPS["reduce_" + name] = lambda x, axes=None, keep_dims=False, f=function: f(
        x, axis=as_tuple(axes), keepdims=keep_dims
    )
for name, function in {"reduce_argmax": np.argmax, "reduce_argmin": np.argmin}.items():
    OPS[name] = lambda x, axis=-1, keep_dims=False, output_dtype=None, f=function: f(
        x, axis=axis, keepdims=keep_dims
    )

OPS.update(
    const=lambda val: val,
    identity=lambda x: x,
    cast=lambda x, dtype: x,  # every result is converted to its declared type
    acos=lambda x: np.arccos(x),
    asin=lambda x: np.arcsin(x),
    atan=lambda x: np.arctan(x),
    atanh=lambda x: np.arctanh(x),
    erf=lambda x: special.erf(x),
    inverse=lambda x, epsilon=1e-4: 1 / np.add(x, epsilon),
    log=lambda x, epsilon=1e-45: np.log(x + epsilon),
    rsqrt=lambda x, epsilon=1e-12: 1 / np.sqrt(x + epsilon),
    threshold=lambda x, alpha: np.maximum(x, alpha),
    clip=lambda x, alpha, beta: np.clip(x, alpha, beta),
    relu=lambda x: np.maximum(x, 0),
    relu6=lambda x: np.clip(x, 0, 6),
    sigmoid=lambda x: special.expit(x),
    silu=lambda x: x * special.expit(x),
    softplus=lambda x: np.logaddexp(x, 0),
    softsign=lambda x: x / (1 + np.abs(x)),
    gelu=lambda x, mode="EXACT": x * GELU[mode](x),
    elu=lambda x, alpha: np.where(x > 0, x, alpha * (np.exp(x) - 1)),
    leaky_relu=lambda x, alpha: np.where(x > 0, x, alpha * x),
    prelu=lambda x, alpha: np.where(x > 0, x, along(alpha, x) * x),
    thresholded_relu=lambda x, alpha: np.where(x >= alpha, x, 0),
    clamped_relu=lambda x, alpha, beta: np.minimum(np.where(x > 0, x, alpha * x), beta),
    linear_activation=lambda x, alpha, beta=0: alpha * x + beta,
    scaled_tanh=lambda x, alpha, beta: alpha * np.tanh(beta * x),
    sigmoid_hard=lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
    softmax=lambda x, axis=-1: special.softmax(x, axis),
    select=lambda cond, a, b: np.where(cond, a, b),
    linear=lambda x, weight, bias=0: x @ weight.T + bias,
    einsum=lambda values, equation: np.einsum(equation, *values),
    shape=lambda x: np.shape(x),
    fill=lambda shape, value=0.0: np.full(shape, value),
    fill_like=lambda ref_tensor, value=0.0: np.full(np.shape(ref_tensor), value),
    range_1d=lambda start, end, step: np.arange(start, end, step),
    expand_dims=lambda x, axes: np.expand_dims(x, as_tuple(axes)),
    flatten2d=lambda x, axis=1: x.reshape(int(np.prod(x.shape[:axis])), -1),
    transpose=lambda x, perm: np.transpose(x, perm),
    reverse=lambda x, axes=None: np.flip(x, as_tuple(axes)),
    stack=lambda values, axis: np.stack(values, axis),
    tile=lambda x, reps: np.tile(x, reps),
    non_zero=lambda x: np.argwhere(x),
    gather_along_axis=lambda x, indices, axis=0, **_: np.take_along_axis(x, indices, axis),
    constexpr_cast=lambda source_val, output_dtype: source_val,
    make_list=lambda **_: {},
    list_write=lambda ls, index, value: {**ls, index: value},
    list_read=lambda ls, index: ls[index],
    list_gather=lambda ls, indices: np.stack([ls[i] for i in indices]),
)


@op
def matmul(x, y, transpose_x=False, transpose_y=False):
    x = np.swapaxes(x, -1, -2) if transpose_x and x.ndim > 1 else x
    return x @ (np.swapaxes(y, -1, -2) if transpose_y and y.ndim > 1 else y)


@op
def scaled_dot_product_attention(query, key, value, attn_mask=None):
    scores = query @ np.swapaxes(key, -1, -2) / np.sqrt(query.shape[-1])
    if attn_mask is not None:
        scores = scores + (
            np.where(attn_mask, 0, -np.inf) if attn_mask.dtype == bool else attn_mask
        )
    return special.softmax(scores, -1) @ value


def windows(x, kernel, fill, strides=None, pad_type="valid", pad=None, dilations=None, ceil=False):
    """One strided view of the padded input for each position in the kernel."""
    strides = [1] * len(kernel) if strides is None else strides
    dilations = [1] * len(kernel) if dilations is None else dilations
    amounts, counts = [(0, 0), (0, 0)], []
    for i, size in enumerate(x.shape[2:]):
        reach, step = (kernel[i] - 1) * dilations[i] + 1, strides[i]
        before, after = pad[2 * i : 2 * i + 2] if pad_type == "custom" else (0, 0)
        if pad_type.startswith("same"):
            total = max(0, (-(-size // step) - 1) * step + reach - size)
            before = total // 2 if pad_type == "same" else total - total // 2
            after = total - before
        count = (size + before + after - reach + (step - 1 if ceil else 0)) // step + 1
        counts.append(count - (ceil and (count - 1) * step >= size + before))
        amounts.append((before, after))
    x = np.pad(x, amounts, constant_values=fill)
    if ceil:
        x = np.pad(x, [(0, 0)] * 2 + [(0, s) for s in strides], constant_values=np.nan)
    for at in itertools.product(*map(range, kernel)):
        parts = zip(at, dilations, strides, counts, strict=True)
        yield at, x[(..., *(slice(k * d, k * d + (n - 1) * s + 1, s) for k, d, s, n in parts))]


@op
def conv(x, weight, bias=0, groups=1, **how):
    total = 0
    for at, view in windows(x, weight.shape[2:], 0, **how):
        taps = weight[(..., *at)].reshape(groups, -1, weight.shape[1])
        total = total + taps @ view.reshape(len(x), groups, weight.shape[1], -1)
    total = total.reshape(len(x), -1, *view.shape[2:])
    return total + along(bias, total)


@op
def conv_transpose(x, weight, bias=0, strides=None, dilations=None, groups=1, **how):
    rank = x.ndim - 2
    strides = np.ones(rank, int) if strides is None else strides
    dilations = np.ones(rank, int) if dilations is None else dilations
    spread = np.zeros((*x.shape[:2], *((np.array(x.shape[2:]) - 1) * strides + 1)))
    spread[(..., *(slice(None, None, s) for s in strides))] = x
    flipped = np.flip(weight, tuple(range(2, x.ndim))).reshape(groups, -1, *weight.shape[1:])
    flipped = np.swapaxes(flipped, 1, 2).reshape(-1, flipped.shape[1], *weight.shape[2:])
    assert how.get("pad_type") != "same"
    cut = how["pad"] if how.get("pad_type") == "custom" else np.zeros(2 * rank, int)
    reach = np.repeat((np.array(weight.shape[2:]) - 1) * dilations, 2)
    full = conv(spread, flipped, bias, groups, pad_type="custom", pad=reach, dilations=dilations)
    sizes = how.get("output_shape", [0, 0, *(full.shape[2:] - cut[::2] - cut[1::2])])[2:]
    return full[(..., *(slice(a, a + n) for a, n in zip(cut[::2], sizes, strict=True)))]


def pooled(reduce, x, kernel_sizes, fill, ceil_mode=False, **how):
    return reduce([view for _, view in windows(x, kernel_sizes, fill, ceil=ceil_mode, **how)], 0)


OPS["max_pool"] = functools.partial(pooled, np.nanmax, fill=-np.inf)
OPS["l2_pool"] = lambda x, **how: np.sqrt(pooled(np.nansum, x * x, fill=0, **how))
OPS["avg_pool"] = lambda exclude_padding_from_average=False, **how: pooled(
    np.nanmean, fill=np.nan if exclude_padding_from_average else 0, **how
)


def standardised(x, axes, epsilon):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


@op
def batch_norm(x, mean, variance, gamma=1, beta=0, epsilon=1e-5):
    normal = (x - along(mean, x)) / np.sqrt(along(variance, x) + epsilon)
    return normal * along(gamma, x) + along(beta, x)


@op
def instance_norm(x, gamma=1, beta=0, epsilon=1e-5):
    return standardised(x, tuple(range(2, x.ndim)), epsilon) * along(gamma, x) + along(beta, x)


@op
def layer_norm(x, axes=None, gamma=1, beta=0, epsilon=1e-5):
    axes = tuple(range(x.ndim) if axes is None else np.mod(axes, x.ndim))
    shape = [size if axis in axes else 1 for axis, size in enumerate(x.shape)]
    gamma, beta = (np.reshape(v, shape) if np.ndim(v) else v for v in (gamma, beta))
    return standardised(x, axes, epsilon) * gamma + beta


@op
def cumsum(x, axis=0, exclusive=False, reverse=False):
    sums = np.flip(np.cumsum(np.flip(x, axis), axis), axis) if reverse else np.cumsum(x, axis)
    return sums - x if exclusive else sums


@op
def band_part(x, lower=-1, upper=-1):
    x = np.triu(x, -lower) if lower >= 0 else x
    return np.tril(x, upper) if upper >= 0 else x


@op
def topk(x, k=1, axis=-1, ascending=False, **_):
    order = np.take(np.argsort(x if ascending else -x, axis, stable=True), range(k), axis)
    return np.take_along_axis(x, order, axis), order


@op
def reshape(x, shape):
    sizes = (1,) * len(shape) + np.shape(x)
    return np.reshape(x, [size or sizes[i - len(shape)] for i, size in enumerate(shape)])


@op
def squeeze(x, axes=None):
    return np.squeeze(x, None if axes is None else tuple(a for a in axes if x.shape[a] == 1))


@op
def concat(values, axis, interleave=False):
    values = [np.atleast_1d(value) for value in values]
    joined = np.concatenate(values, axis)
    return np.stack(values, axis % joined.ndim + 1).reshape(joined.shape) if interleave else joined


@op
def split(x, axis, num_splits=None, split_sizes=None):
    cuts = num_splits if split_sizes is None else np.cumsum(split_sizes)[:-1]
    return tuple(np.split(x, cuts, axis))


def index_of(begin, end, stride=None, begin_mask=None, end_mask=None, squeeze_mask=None):
    def entry(values, i):
        return None if values is None else values[i]

    index = []
    for i in range(len(begin)):
        start = None if entry(begin_mask, i) else begin[i]
        stop = None if entry(end_mask, i) else end[i]
        index.append(
            (start or 0) if entry(squeeze_mask, i) else slice(start, stop, entry(stride, i))
        )
    return tuple(index)


@op
def slice_by_index(x, **where):
    return x[index_of(**where)]


@op
def slice_update(x, update, **where):
    x = x.copy()
    x[index_of(**where)] = update
    return x


@op
def slice_by_size(x, begin, size):
    rest = x[tuple(slice(start, None) for start in begin)]
    return rest[tuple(slice(None if count == -1 else count) for count in size)]


@op
def pad(x, pad, mode="constant", constant_val=0.0):
    amounts = [(0, 0)] * (x.ndim - len(pad) // 2) + list(np.reshape(pad, (-1, 2)))
    if mode == "constant":
        return np.pad(x, amounts, constant_values=constant_val)
    return np.pad(x, amounts, {"replicate": "edge", "reflect": "reflect"}[mode])


@op
def gather(x, indices, axis=0, batch_dims=0, validate_indices=False):
    if batch_dims == 0:
        return np.take(x, indices, axis)
    pairs = zip(x, indices, strict=True)
    return np.stack([gather(a, b, axis % x.ndim - 1, batch_dims - 1) for a, b in pairs])


@op
def upsample_nearest_neighbor(x, scale_factor_height=1, scale_factor_width=1):
    for axis, scale in ((-2, scale_factor_height), (-1, scale_factor_width)):
        size = int(x.shape[axis] * scale)
        x = np.take(x, np.arange(size) * x.shape[axis] // size, axis)
    return x


@op
def pixel_shuffle(x, upscale_factor):
    (n, _, h, w), f = x.shape, upscale_factor
    return x.reshape(n, -1, f, f, h, w).transpose(0, 1, 4, 2, 5, 3).reshape(n, -1, h * f, w * f)


@op
def lstm(x, initial_h, initial_c, direction="forward", output_sequence=False, **p):
    """The gates come in the order input, forget, output, cell."""
    assert "peephole" not in p
    assert "clip" not in p
    gate = OPS[p.get("recurrent_activation", "sigmoid")]
    cell, out = OPS[p.get("cell_activation", "tanh")], OPS[p.get("activation", "tanh")]

    def sweep(h, c, backwards, suffix=""):
        steps = []
        for row in x[::-1] if backwards else x:
            z = row @ p["weight_ih" + suffix].T + h @ p["weight_hh" + suffix].T
            i, f, o, g = np.split(z + p.get("bias" + suffix, 0), 4, -1)
            c = gate(f) * c + gate(i) * cell(g)
            h = gate(o) * out(c)
            steps.append(h)
        return np.stack((steps[::-1] if backwards else steps) if output_sequence else [h]), h, c

    if direction != "bidirectional":
        return sweep(initial_h, initial_c, direction == "reverse")
    (h0, h1), (c0, c1) = np.split(initial_h, 2, -1), np.split(initial_c, 2, -1)
    both = zip(sweep(h0, c0, False), sweep(h1, c1, True, "_back"), strict=True)
    return tuple(np.concatenate(pair, -1) for pair in both)


@op
def dequantize(input, scale, zero_point=0, axis=0):
    return (input - along(zero_point, input, axis)) * along(scale, input, axis)


@op
def quantize(input, scale, output_dtype, zero_point=0, axis=0):
    limits = np.iinfo(output_dtype)
    steps = np.round(input / along(scale, input, axis)) + along(zero_point, input, axis)
    return np.clip(steps, limits.min, limits.max)


@op
def constexpr_affine_dequantize(quantized_data, zero_point, scale, axis):
    return dequantize(quantized_data, scale, zero_point, axis)


@op
def constexpr_lut_to_dense(indices, lut, shape):
    """As in iOS 16, where the indices are packed into bytes."""
    bits, count = int(np.log2(len(lut))), int(np.prod(shape))
    stream = np.unpackbits(indices.astype(np.uint8), bitorder="little")[: count * bits]
    return lut[stream.reshape(count, bits) @ (1 << np.arange(bits))].reshape(shape)


@op
def constexpr_sparse_to_dense(nonzero_data, mask, shape):
    """As in iOS 16, where the mask is packed into bytes."""
    dense = np.zeros(int(np.prod(shape)))
    dense[np.flatnonzero(np.unpackbits(mask.astype(np.uint8), bitorder="little"))] = nonzero_data
    return dense.reshape(shape)


@op
def constexpr_blockwise_shift_scale(data, scale, offset=None):
    block = np.ones(np.array(data.shape) // scale.shape)
    return (data - (0 if offset is None else np.kron(offset, block))) * np.kron(scale, block)
