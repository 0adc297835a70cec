"""MIL's evaluators against NumPy, ONNX Runtime and coremltools, on seeded cases."""

import numpy as np
import pytest

from tests.ir.test_mil_ops import FOLDED, SAMPLING, TYPED, save
from tests.support.mil_oracles import MERGES, ORACLES
from tests.support.running import constant, error_of, run_model, text_model

RANDOM = np.random.default_rng(1)


def f(*shape, low=-1.0, high=1.0):
    return RANDOM.uniform(low, high, shape).astype(np.float32)


def n(low, high, *shape):
    """From `low` to `high` inclusive."""
    drawn = RANDOM.integers(low, high + 1, shape)
    return drawn.astype(np.int32) if shape else int(drawn)


def pick(*choices):
    return choices[n(0, len(choices) - 1)]


def window(rank, *pad_types):
    pad_type = pick(*pad_types)
    pad = dict(pad=n(0, 1, 2 * rank)) if pad_type == "custom" else {}
    return dict(strides=n(1, 3, rank), pad_type=pad_type, **pad)


def layers():
    rank, groups, inputs, outputs = n(1, 3), pick(1, 2, 3), pick(1, 1, 3), pick(1, 2, 5)
    x, kernel = f(n(1, 2), groups * inputs, *n(5, 8, rank)), n(1, 3, rank)
    both = dict(x=x, bias=f(groups * outputs), groups=groups, dilations=n(1, 2, rank))
    pad_types = "valid", "custom", "same", "same_lower"
    yield (
        "conv",
        dict(weight=f(groups * outputs, inputs, *kernel), **both, **window(rank, *pad_types)),
    )
    weight = f(groups * inputs, outputs, *kernel)
    yield "conv_transpose", dict(weight=weight, **both, **window(rank, "valid", "custom"))
    pool = dict(x=x, kernel_sizes=n(2, 3, rank), **window(rank, *pad_types[: 3 + (rank < 3)]))
    yield pick("max_pool", "l2_pool" if rank < 3 else "max_pool"), pool
    yield "avg_pool", dict(pool, exclude_padding_from_average=pick(True, False))


def products():
    rows, inner, columns = n(1, 9), n(1, 9), n(1, 9)
    flips = dict(transpose_x=pick(True, False), transpose_y=pick(True, False))
    x, y = f(*pick((), (2, 1), (3,)), rows, inner), f(*pick((), (3,), (1,)), inner, columns)
    x, y = (
        v.swapaxes(-1, -2).copy() if flip else v
        for v, flip in zip((x, y), flips.values(), strict=True)
    )
    yield "matmul", dict(x=x, y=y, **flips)
    yield "linear", dict(x=f(*n(1, 3, n(1, 2)), inner), weight=f(columns, inner), bias=f(columns))
    mask = pick(f(rows, 5), (f(2, 1, 1, 5) > 0) | (np.arange(5) == 0))
    keys = dict(key=f(2, 3, 5, inner), value=f(2, 3, 5, columns), attn_mask=mask)
    yield "scaled_dot_product_attention", dict(query=f(2, 3, rows, inner), **keys)


def recurrent():
    how = dict(x=f(n(1, 4), 2, 3), initial_h=f(2, 4), direction=pick("forward", "reverse"))
    how["output_sequence"] = pick(True, False)

    def weights(gates):
        return dict(weight_ih=f(4 * gates, 3), weight_hh=f(4 * gates, 4), bias=f(4 * gates), **how)

    yield "rnn", dict(weights(1), activation=pick("tanh", "relu"))
    yield "gru", weights(3) | pick({}, dict(reset_after=True, input_bias=f(12)))
    yield "lstm", dict(weights(4), initial_c=f(2, 4)) | pick({}, dict(peephole=f(12)))


def images():
    x = f(2, 2, n(2, 7), n(2, 7))
    mode = pick("DEFAULT", "STRICT_ALIGN_CORNERS", "ALIGN_CORNERS", "UNALIGN_CORNERS")
    sizes = dict(target_size_height=n(2, 9), target_size_width=n(2, 9))
    yield "resize_bilinear", dict(x=x, sampling_mode=mode, **sizes)
    scales = dict(x=x, scale_factor_height=pick(2.0, 1.5, 3.0), scale_factor_width=pick(2.0, 0.5))
    yield "upsample_bilinear", dict(scales, align_corners=pick(True, False))
    yield "upsample_nearest_neighbor", scales
    aligned = pick(True, False)
    border = pick("constant", "border", "reflection" if aligned else "symmetric")
    how = dict(
        sampling_mode=pick("bilinear", "nearest"), padding_mode=border, align_corners=aligned
    )
    yield "resample", dict(x=x, coordinates=2 * f(2, 3, 4, 2), **SAMPLING | how)
    boxes = dict(boxes=f(3, 4, low=0), box_indices=n(0, 1, 3), normalized_coordinates=True)
    sizes = dict(target_height=n(2, 4), target_width=n(2, 4), sampling_mode="ALIGN_CORNERS")
    yield "crop_resize", dict(x=x, **boxes, **sizes)
    boxes = dict(boxes=f(1, 4, 20, low=0.2), scores=f(1, 3, 20, low=0))
    yield "non_maximum_suppression", dict(**boxes, iou_threshold=0.3, max_boxes=3)


def along_axes():
    x, axis = f(*n(3, 5, 4)), n(-4, 3)
    yield "softmax", dict(x=9 * x, axis=axis)
    yield "topk", dict(x=x, k=n(1, 3), axis=axis, ascending=pick(True, False))
    yield "argsort", dict(x=x, axis=axis, ascending=pick(True, False))
    axes = sorted({axis % 4, n(0, 3)})
    shape = [x.shape[a] for a in axes]
    yield "layer_norm", dict(x=x + 3, axes=axes, gamma=f(*shape), beta=f(*shape))
    yield pick("reduce_mean", "reduce_max", "reduce_l2_norm"), dict(x=x, axes=axes)
    each = dict(gamma=f(x.shape[1]), beta=f(x.shape[1]))
    yield "instance_norm", dict(x=x, **each)
    yield "batch_norm", dict(x=x, mean=f(x.shape[1]), variance=f(x.shape[1], low=0.1), **each)
    yield "local_response_norm", dict(x=x, size=pick(1, 3, 5), alpha=0.5)
    yield "gather", dict(x=x, indices=n(0, 2, x.shape[0], 2), axis=n(1, 3), batch_dims=n(0, 1))
    yield "gather_along_axis", dict(x=x, indices=n(0, 2, *x.shape), axis=axis)
    yield "gather_nd", dict(x=x, indices=n(0, 2, x.shape[0], 2, n(1, 3)), batch_dims=n(0, 1))
    yield "one_hot", dict(indices=n(0, 4, 2, 3), one_hot_vector_size=5, axis=n(-1, 2))
    how = dict(data=x, mode=pick("update", *MERGES))
    updates = f(*np.take(x, [0, 0], axis).shape, low=0.5)
    yield "scatter", dict(indices=[2, 0], updates=updates, axis=axis, **how)
    indices = np.argsort(f(*x.shape), axis).astype(np.int32)
    yield (
        "scatter_along_axis",
        dict(indices=indices, updates=f(*x.shape, low=0.5), axis=axis, **how),
    )
    yield "scatter_nd", dict(indices=[[2, 0], [1, 1]], updates=f(2, *x.shape[2:], low=0.5), **how)
    scale = dict(scale=f(x.shape[1], low=0.001, high=0.02), axis=1)
    scale["zero_point"] = n(-9, 9, x.shape[1]).astype(np.int8)
    yield "quantize", dict(input=x, output_dtype="int8", **scale)
    yield "dequantize", dict(input=(99 * x).astype(np.int8), **scale)


def seeded():
    kinds = (layers, layers, products, recurrent, images, along_axes)
    return [case for _ in range(7) for kind in kinds for case in kind()]


# More than one tile of a product, and more than one row of an elementwise op.
LARGE = [
    ("linear", dict(x=f(2, 800), weight=f(400, 800), bias=f(400))),
    ("matmul", dict(x=f(260, 3), y=f(3, 390))),
    ("conv", dict(x=f(1, 1, 22, 22), weight=f(260, 1, 2, 2))),
    ("conv", dict(x=f(1, 70, 5, 5), weight=f(2, 70, 3, 3))),
    ("conv_transpose", dict(x=f(1, 2, 3, 3), weight=f(2, 20, 2, 2))),
    ("add", dict(x=f(40, 1, 2100), y=f(2, 1))),
    ("softmax", dict(x=f(2, 2100))),
]
# These have seeded cases of their own, or no one right answer.
ELSEWHERE = ("crop_resize", "non_maximum_suppression", "batch_norm", "random_")


def widened(value):
    if isinstance(value, list) and isinstance(value[0], np.ndarray):
        return [widened(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in "fi":
        return value.astype(np.float64 if value.dtype.kind == "f" else np.int64)
    return value


def expected_results(name, params):
    results = ORACLES[name](**{k: widened(v) for k, v in params.items() if v is not None})
    if name == "cast":
        return [results.astype(params["dtype"].replace("fp", "float"))]
    return results if isinstance(results, tuple) and name != "shape" else [results]


def test_every_op_agrees_with_its_oracle(seamline, tmp_path):
    fixed = [case for case in FOLDED + TYPED if not case[0].startswith(ELSEWHERE)]
    # Core ML keeps a last window that starts past the input, where NumPy has nothing to pool.
    fixed = [case for case in fixed if not case[1].get("ceil_mode") or case[1]["strides"][0] == 2]
    fixed = [case for case in fixed if case[1].get("kernel_sizes") != [1, 1]]
    cases = fixed + seeded() + LARGE
    package, _ = save(cases, tmp_path / "all.mlpackage")
    ours = run_model(seamline, tmp_path, package)
    wrong = []
    for number, (name, params) in enumerate(cases):
        results = expected_results(name, params)
        for position, expected in enumerate(results):
            output = f"{name}_case{number}{f'_{position}' if len(results) > 1 else ''}_out"
            tolerance = 1e-3 if isinstance(params.get("scale"), np.float16) else 1e-5
            if not error_of(ours[output], np.ravel(expected)) <= tolerance:
                wrong.append(output)
    assert not wrong, "\n".join(wrong)


def compressed_weights(target):
    """Each case is a function of coremltools' builder."""
    mask = f(4, 6) > 0
    count = int(mask.sum())
    yield lambda mb: mb.constexpr_affine_dequantize(
        quantized_data=n(-99, 99, 4, 6).astype(np.int8),
        zero_point=n(-5, 5, 6).astype(np.int8),
        scale=f(6),
        axis=1,
    )
    yield lambda mb: mb.constexpr_cast(source_val=f(4, 6).astype(np.float16), output_dtype="fp32")
    if target == "iOS16":
        shape = np.array([4, 6], np.uint32)
        for bits in (1, 2, 4, 6, 8):
            indices = n(0, 255, 3 * bits).astype(np.uint8)
            yield lambda mb, i=indices, b=bits: mb.constexpr_lut_to_dense(
                indices=i, lut=f(2**b), shape=shape
            )
        packed = np.packbits(mask, bitorder="little")
        yield lambda mb: mb.constexpr_sparse_to_dense(
            nonzero_data=f(count), mask=packed, shape=shape
        )
        return
    from coremltools.converters.mil.mil import types

    def narrow(values, name):
        return values.astype(types.nptype_from_builtin(types.string_to_builtin(name)))

    for dtype, low, high in (("int4", -8, 7), ("uint4", 0, 15), ("int8", -128, 127)):
        data, offset = narrow(n(low, high, 4, 6), dtype), narrow(n(0, 3, 4, 2), dtype)
        yield lambda mb, d=data, o=offset: mb.constexpr_blockwise_shift_scale(
            data=d, scale=f(4, 2), offset=o
        )
    for bits, blocks, vector in ((1, (1, 1), 1), (3, (2, 1), 1), (4, (1, 3), 2), (6, (2, 2), 3)):
        lut = dict(indices=narrow(n(0, 2**bits - 1, 4, 6), f"uint{bits}"))
        lut |= dict(lut=f(*blocks, 2**bits, vector), vector_axis=bits // 6 if vector > 1 else None)
        yield lambda mb, lut=lut: mb.constexpr_lut_to_dense(**lut)
    flags = narrow(mask, "uint1")
    yield lambda mb: mb.constexpr_sparse_to_dense(nonzero_data=f(count), mask=flags)

    def dense(mb, sparse):
        return mb.constexpr_sparse_to_dense(nonzero_data=sparse[1], mask=sparse[0])

    indices = dict(indices_mask=flags, indices_nonzero_data=narrow(n(0, 3, count), "uint2"))
    yield lambda mb: dense(
        mb, mb.constexpr_lut_to_sparse(**indices, lut=f(2, 1, 4, 2), vector_axis=0)
    )
    blocks = dict(data_mask=flags, nonzero_data=n(-99, 99, count).astype(np.int8), scale=f(2, 3))
    yield lambda mb: dense(mb, mb.constexpr_sparse_blockwise_shift_scale(**blocks))


@pytest.mark.parametrize("target", ["iOS16", "iOS18"])
def test_compressed_weights_expand_as_coremltools_expands_them(seamline, tmp_path, target):
    import coremltools as ct
    from coremltools.converters.mil import Builder as mb

    expected = {}

    @mb.program(input_specs=[mb.TensorSpec((1,))], opset_version=ct.target[target])
    def program(x):
        outputs = []
        for number, make in enumerate(compressed_weights(target)):
            weight = make(mb)
            expected[f"w{number}"] = weight.op.materialized_val_inference()
            outputs.append(mb.mul(x=x, y=weight, name=f"w{number}"))
        return outputs

    ct.convert(
        program,
        minimum_deployment_target=ct.target[target],
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    ).save(str(tmp_path / "m.mlpackage"))
    ours = run_model(seamline, tmp_path, tmp_path / "m.mlpackage", {"x": np.ones(1, np.float32)})
    assert [name for name in expected if not error_of(ours[name], expected[name]) < 1e-6] == []


def test_a_chain_of_views_reads_what_numpy_reads(seamline, tmp_path):
    x, lines, expected = f(4, 6, 2, 3), [], {}
    for chain in range(40):
        value, name = x, "%x"
        for step in range(4):
            axis, perm = n(0, value.ndim - 1), RANDOM.permutation(value.ndim).tolist()
            merged = [*value.shape[:axis], -1, *value.shape[axis + 2 :]]
            strides = [pick(1, 1, 2) for _ in value.shape]
            bounds = f"{[0] * value.ndim}, {list(value.shape)}, {strides}"
            call, value = pick(
                (f"transpose({name}, {perm})", value.transpose(perm)),
                (f"reverse({name}, [{axis}])", np.flip(value, axis)),
                (f"reshape({name}, {merged})", value.reshape(merged)),
                (f"reshape({name}, {list(value.shape[::-1])})", value.reshape(value.shape[::-1])),
                (f"tile({name}, {strides})", np.tile(value, strides)),
                (
                    f"slice_by_index({name}, {bounds})",
                    value[tuple(slice(0, None, s) for s in strides)],
                ),
            )
            name = f"%v{chain}_{step}"
            lines.append(f"{name} = mil.{call}")
        lines.append(f"%sum{chain} = mil.matmul({name}, {name}, transpose_y: true)")
        expected[name[1:]] = value
        expected[f"sum{chain}"] = value @ (value.swapaxes(-1, -2) if value.ndim > 1 else value)
    returned = "return " + ", ".join(f"%{name}" for name in expected)
    ours = run_model(
        seamline, tmp_path, text_model(tmp_path, "%x: fp32[4,6,2,3]", *lines, returned), {"x": x}
    )
    assert [name for name in expected if not error_of(ours[name], expected[name]) < 1e-5] == []


def test_random_ops_have_their_distributions(seamline, tmp_path):
    model = text_model(
        tmp_path,
        "",
        constant("p", np.array([[0.1, 0.7, 0.2]], np.float32)),
        "%u = mil.random_uniform([4000], 2.0, 4.0)",
        "%n = mil.random_normal([4000], 1.0, 3.0)",
        "%b = mil.random_bernoulli([4000], 0.25)",
        '%c = mil.random_categorical(%p, "probs", 4000)',
        "return %u, %n, %b, %c",
    )
    out = run_model(seamline, tmp_path, model)
    moments = [out["u"].min(), out["u"].max(), out["n"].mean(), out["n"].std(), out["b"].mean() * 4]
    np.testing.assert_allclose(moments, [2, 4, 1, 3, 1], atol=0.15)
    np.testing.assert_allclose(
        np.bincount(out["c"][0].astype(int)) / 4000, [0.1, 0.7, 0.2], atol=0.03
    )


def test_the_documented_sampling_modes(seamline, tmp_path):
    """The positions that coremltools' documentation of resize_bilinear lists."""
    positions = {"DEFAULT": [0, 0.4, 0.8, 1, 1], "OFFSET_CORNERS": [0.1, 0.3, 0.5, 0.7, 0.9]}
    lines = [f'%{mode} = mil.resize_bilinear(%x, 1, 5, "{mode}")' for mode in positions]
    model = text_model(tmp_path, "%x: fp32[1,1,2]", *lines, "return %DEFAULT, %OFFSET_CORNERS")
    out = run_model(seamline, tmp_path, model, {"x": np.array([[[0.0, 1.0]]])})
    for mode, expected in positions.items():
        np.testing.assert_allclose(out[mode].ravel(), expected, atol=1e-6)
