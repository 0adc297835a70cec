"""Small MIL programs for each rewrite, on both sides of its conditions."""

from dataclasses import dataclass, field

import numpy as np
from coremltools.converters.mil import Builder as mb

RANDOM = np.random.default_rng(0)


@dataclass
class Case:
    rewrite: str
    inputs: dict  # name -> shape, or (shape, dtype) if it is not fp16
    build: object  # takes the inputs by name
    gone: str = ""  # an op type that the result must not have
    supported: bool = True  # whether the ANE must then take every op
    options: dict = field(default_factory=dict)  # for random_inputs


def weight(*shape, dtype=np.float16):
    return (RANDOM.uniform(-1, 1, shape) / np.sqrt(np.prod(shape[1:]))).astype(dtype)


def pool(kind, shape, kernel, strides, **how):
    def build(x):
        return getattr(mb, kind)(
            x=x, kernel_sizes=kernel, strides=strides, **{"pad_type": "valid"} | how
        )

    # All below zero, so that padding with zeros would win a maximum.
    return Case("chain_" + kind, {"x": shape}, build, options={"floats": (-2, -1)})


def conv(rewrite, shape, kernel, supported=True, **how):
    def build(x):
        return mb.conv(x=x, weight=weight(*kernel), bias=weight(kernel[0]), **how)

    return Case(rewrite, {"x": shape}, build, supported=supported)


def linear(rewrite, shape, outputs, supported=True):
    def build(x):
        return mb.linear(x=x, weight=weight(outputs, shape[-1]), bias=weight(outputs))

    return Case(rewrite, {"x": shape}, build, supported=supported)


def matmul(rewrite, left, right, supported=True, **how):
    inputs = {"x": left, "y": right}
    return Case(rewrite, inputs, lambda x, y: mb.matmul(x=x, y=y, **how), supported=supported)


def cumsum(shape, **how):
    return Case("cumsum_as_matmul", {"x": shape}, lambda x: mb.cumsum(x=x, **how), "cumsum")


def unary(rewrite, kind, reach):
    def build(x):
        return getattr(mb, kind)(x=x)

    return Case(rewrite, {"x": (512,)}, build, kind, options={"floats": (-reach, reach)})


def lstm(steps, sides=("",), **how):
    def build(x, h, c):
        shapes = {"weight_ih": (16, 3), "weight_hh": (16, 4), "bias": (16,)}
        weights = {name + side: weight(*shapes[name]) for name in shapes for side in sides}
        return mb.lstm(x=x, initial_h=h, initial_c=c, **weights, **how)

    state = (2, 4 * len(sides))
    return Case("unroll_lstm", {"x": (steps, 2, 3), "h": state, "c": state}, build, "lstm")


def high_rank(dims, perm):
    def build(x):
        turned = mb.transpose(x=mb.reshape(x=x, shape=dims), perm=perm)
        return mb.reshape(x=turned, shape=[dims[perm[0]], -1])

    return Case("low_rank_transpose", {"x": (int(np.prod(dims)),)}, build)


def guarded_gather(ids):
    wide = mb.cast(x=mb.cast(x=ids, dtype="int16"), dtype="int32")
    safe = mb.select(cond=mb.greater_equal(x=wide, y=0), a=wide, b=mb.add(x=wide, y=50))
    return mb.gather(x=weight(50, 4), indices=mb.cast(x=safe, dtype="int16"))


def masked(x, length):
    # The cast drops a fraction, towards zero on either side of it.
    frames = mb.cast(x=mb.mul(x=length, y=np.float16(0.3)), dtype="int32")
    end = mb.expand_dims(x=mb.add(x=mb.mul(x=frames, y=-1), y=20), axes=[1])
    keep = mb.less(x=np.arange(40, dtype=np.int32)[None], y=mb.maximum(x=end, y=2))
    return mb.select(cond=keep, a=x, b=np.float16(0))


def in_fp32(x):
    y = mb.conv(x=x, weight=weight(80, 8, 3, 3, dtype=np.float32), pad_type="same")
    y = mb.layer_norm(x=mb.relu(x=y), axes=[1], epsilon=1e-12)
    y = mb.upsample_nearest_neighbor(x=y, scale_factor_height=2.0, scale_factor_width=2.0)
    left, right = mb.split(x=y, num_splits=2, axis=1)
    mask = np.where(np.arange(8) < 6, 0, -1e9).astype(np.float32)
    return mb.softmax(x=mb.add(x=mb.concat(values=[right, left], axis=1), y=mask))


def between_casts(x, y):
    half = mb.relu(x=mb.cast(x=x, dtype="fp16"))
    return mb.cast(x=half, dtype="fp32"), mb.relu(x=y)


def interleaved(x, y):
    for _ in range(3):
        x, y = mb.relu(x=mb.sin(x=x)), mb.asin(x=mb.asin(x=y))
    return mb.add(x=x, y=y)


def stable(rewrite, build, gone, reach=4):
    return Case(rewrite, {"x": (4, 64)}, build, gone, options={"floats": (-reach, reach)})


def rms_norm(x):
    mean = mb.reduce_mean(x=mb.pow(x=x, y=np.float16(2)), axes=[-1], keep_dims=True)
    return mb.mul(x=x, y=mb.rsqrt(x=mb.add(x=mean, y=np.float16(1e-5))))


def log_softmax(x):
    return mb.log(x=mb.softmax(x=x))


def log_sum_exp(x):
    return mb.log(x=mb.reduce_sum(x=mb.exp(x=x), axes=[1]))


def compressed_head(expand):
    def build(x):
        return mb.linear(x=x, weight=expand(65540, 4), bias=weight(65540))

    return Case(OUTPUT, {"x": (1, 4)}, build, supported=False)


def per_channel(rows, columns, dtype=np.float16):
    data = RANDOM.integers(-100, 100, (rows, columns)).astype(np.int8)
    scale = RANDOM.uniform(0.001, 0.01, (rows, 1)).astype(dtype)
    return mb.constexpr_blockwise_shift_scale(data=data, scale=scale)


def palettes(rows, columns):
    indices = RANDOM.integers(0, 256, (rows, columns)).astype(np.uint8)
    return mb.constexpr_lut_to_dense(indices=indices, lut=weight(5, 1, 256, 1))


def compressed_in_fp32(x):
    return mb.linear(x=x, weight=per_channel(8, 8, np.float32))


def no_ops(x):
    whole = mb.slice_by_index(x=mb.tile(x=x, reps=[1, 1]), begin=[0, 0], end=[2, 3])
    return mb.relu(x=mb.slice_by_index(x=whole, begin=[0, 0], end=[0, 0], **BACKWARDS))


BACKWARDS = {"stride": [1, -1], "begin_mask": [True, True], "end_mask": [True, True]}
KERNEL, INNER, OUTPUT = "split_conv_kernel", "split_inner_dimension", "split_output_dimension"

CASES = {
    "softplus": stable("stable_softplus", lambda x: mb.softplus(x=x), "softplus", 30),
    "log_softmax": stable("stable_log_softmax", log_softmax, "softmax", 2),
    "log_sum_exp": stable("stable_log_sum_exp", log_sum_exp, ""),
    "reduce_log_sum_exp": stable(
        "stable_log_sum_exp", lambda x: mb.reduce_log_sum_exp(x=x), "reduce_log_sum_exp"
    ),
    "rms_norm": stable("scaled_rms_norm", rms_norm, "pow"),
    "no_ops": Case("drop_identities", {"x": (2, 3)}, no_ops, "tile"),
    "output_per_channel": compressed_head(per_channel),
    "fp32_compressed": Case("fp32_to_fp16", {"x": ((2, 8), "fp32")}, compressed_in_fp32),
    "tan": unary("tan_from_sin_cos", "tan", 1.5),
    "cosh": unary("cosh_from_exp", "cosh", 11),
    "sinh": unary("sinh_from_exp", "sinh", 11),
    "sinh_near_zero": unary("sinh_from_exp", "sinh", 0.001),
    "cumsum_last": cumsum((2, 3, 70), axis=-1),
    "cumsum_exclusive": cumsum((9,), exclusive=True),
    "cumsum_reverse": cumsum((2, 5, 3), axis=1, reverse=True),
    "cumsum_both": cumsum((4, 2, 3), axis=0, exclusive=True, reverse=True),
    "max_same": pool("max_pool", (1, 2, 20, 20), [15, 15], [1, 1], pad_type="same"),
    "max_same_even": pool("max_pool", (1, 2, 9, 31), [2, 24], [2, 3], pad_type="same"),
    "max_same_lower": pool("max_pool", (1, 2, 31), [10], [1], pad_type="same_lower"),
    "max_custom": pool(
        "max_pool", (1, 2, 20, 21), [9, 13], [2, 1], pad_type="custom", pad=[0, 4, 12, 1]
    ),
    "max_tiles": pool("max_pool", (1, 2, 37, 50), [12, 22], [12, 22]),
    "max_global": pool("max_pool", (1, 2, 13, 13), [13, 13], [1, 1]),
    "avg_tiles": pool("avg_pool", (1, 2, 33, 60), [16, 30], [16, 30]),
    "avg_global": pool("avg_pool", (1, 2, 17, 17), [17, 17], [1, 1]),
    "kernel_square": conv(KERNEL, (1, 2, 20, 20), (3, 2, 17, 17), pad_type="same"),
    "kernel_both_axes": conv(KERNEL, (1, 2, 40, 20), (4, 2, 33, 16), pad_type="same"),
    "kernel_1d": conv(
        KERNEL, (1, 4, 200), (4, 2, 41), strides=[2], groups=2, pad_type="custom", pad=[3, 7]
    ),
    "kernel_dilated": conv(KERNEL, (1, 2, 3, 70), (2, 2, 1, 20), dilations=[1, 3], pad_type="same"),
    "inner_linear": linear(INNER, (2, 40001), 3),
    "inner_matmul": matmul(INNER, (1, 2, 33001), (1, 33001, 3)),
    "inner_transposed": matmul(INNER, (33001, 2), (3, 33001), transpose_x=True, transpose_y=True),
    "inner_conv": conv(INNER, (1, 33001, 1, 2), (2, 33001, 1, 1)),
    "output_linear": linear(OUTPUT, (2, 2), 65537, supported=False),
    "output_matmul": matmul(OUTPUT, (2, 2), (65537, 2), supported=False, transpose_y=True),
    "output_conv": conv(OUTPUT, (1, 2, 1, 2), (65537, 2, 1, 1), supported=False),
    "linear_rank_1": linear("linear_as_conv", (6,), 5),
    "linear_rank_3": linear("linear_as_conv", (2, 3, 80), 70),
    "lstm_sequence": lstm(5, output_sequence=True),
    "lstm_last": lstm(3, cell_activation="relu"),
    "lstm_one_step": lstm(1, output_sequence=True),
    "lstm_both_ways": lstm(4, ("", "_back"), direction="bidirectional", output_sequence=True),
    "rank_6": high_rank([2, 3, 4, 2, 3, 2], [0, 1, 3, 2, 4, 5]),
    "rank_7": high_rank([2, 3, 1, 4, 2, 3, 5], [6, -3, 2, 0, 1, 5, 3]),
    "guard": Case(
        "drop_index_guard",
        {"ids": ((2, 9), "int32")},
        guarded_gather,
        "select",
        False,
        {"ints": (0, 50)},
    ),
    "mask": Case(
        "int32_in_fp16", {"x": (64, 40), "length": (64,)}, masked, options={"floats": (-70, 70)}
    ),
    "fp32": Case("fp32_to_fp16", {"x": ((1, 8, 4, 4), "fp32")}, in_fp32),
    "interface": Case(
        "fp16_interface", {"x": ((4,), "fp32"), "y": ((4,), "fp32")}, between_casts, "cast", False
    ),
    "order": Case(
        "group_cpu_work", {"x": (9,), "y": (9,)}, interleaved, "", False, {"floats": (-0.3, 0.3)}
    ),
}
