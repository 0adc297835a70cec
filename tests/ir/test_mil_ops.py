"""The MIL table against coremltools, and the NumPy evaluator against PyTorch and coremltools."""

import re
from copy import deepcopy
from unittest import mock

import numpy as np
import pytest

from tests.support import pytorch_examples
from tests.support.mil_eval import assert_close, parse_text, read, run
from tests.support.mil_ops import OPS

RANDOM = np.random.default_rng(0)


def f(*shape, low=-1.0):
    return RANDOM.uniform(low, 1, shape).astype(np.float32)


def i(*values):
    return np.array(values, np.int32)


def zeros(*shape):
    return np.zeros(shape, np.int32)


def each(names, **params):
    return [(name, params) for name in names.split()]


X, POSITIVE, FLAGS = f(2, 4, 7, 6), f(2, 3, 4, low=0.1), f(3, 4) > 0
INTS, DIVISORS = i(7, -7, 6, -6, 0), i(2, 2, -4, -4, 3)
T, F = True, False
SAMPLING = dict(
    sampling_mode="bilinear",
    padding_mode="constant",
    padding_value=0.0,
    coordinates_mode="normalized_minus_one_to_one",
    align_corners=T,
)
RECURRENT = dict(x=f(5, 2, 3), initial_h=f(2, 4))
LSTM = dict(weight_ih=f(16, 3), weight_hh=f(16, 4))

# The product computes these on constants.
# fmt: off
FOLDED = [
    *each("abs acos asin atan atanh ceil cos cosh erf exp exp2 floor sign sin sinh square tan tanh "
          "relu sigmoid silu softplus softsign gelu identity shape reverse", x=X),
    *each("round relu6", x=np.arange(-8, 16, dtype=np.float32) / 2),
    *each("sqrt rsqrt log inverse reduce_log_sum", x=POSITIVE),
    *each("elu leaky_relu thresholded_relu threshold", x=X, alpha=0.3),
    *each("clamped_relu clip linear_activation scaled_tanh sigmoid_hard", x=X, alpha=0.2, beta=0.6),
    *[("gelu", dict(x=X, mode=m + "_APPROXIMATION")) for m in ("TANH", "SIGMOID")],
    *each("add sub mul real_div floor_div mod maximum minimum less greater", x=X, y=f(4, 1, 6)),
    *each("add sub mul floor_div mod equal not_equal less_equal greater_equal", x=INTS, y=DIVISORS),
    *each("logical_and logical_or logical_xor", x=FLAGS, y=FLAGS[:, :1]),
    *each("reduce_l1_norm reduce_l2_norm reduce_log_sum_exp reduce_max reduce_mean reduce_min "
          "reduce_prod reduce_sum reduce_sum_square", x=X, axes=[1, -1]),
    *[("cumsum", dict(x=X, axis=2, exclusive=e, reverse=r)) for e in (T, F) for r in (T, F)],
    *[("pad", dict(x=X, pad=[1, 2, 3, 0], mode=m)) for m in ("constant", "reflect", "replicate")],
    *[("cast", dict(x=X * 9, dtype=dtype)) for dtype in ("int32", "fp16", "bool")],
    *each("stack concat", values=[X, -X], axis=-2),
    ("concat", dict(values=[X, -X], axis=1, interleave=T)),
    ("concat", dict(values=[1, 2], axis=0)),
    ("reduce_sum", dict(x=X, axes=[0], keep_dims=T)),
    ("pow", dict(x=POSITIVE, y=f(4))),
    ("logical_not", dict(x=FLAGS)),
    ("select", dict(cond=FLAGS, a=POSITIVE, b=f(4))),
    ("band_part", dict(x=X, lower=1, upper=2)),
    ("matmul", dict(x=f(2, 1, 3, 4), y=f(5, 4, 2))),
    ("matmul", dict(x=f(4, 3), y=f(2, 5, 4), transpose_x=T, transpose_y=T)),
    ("reshape", dict(x=X, shape=[0, -1, 3, 2])),
    ("expand_dims", dict(x=POSITIVE, axes=[-1, 1])),
    ("squeeze", dict(x=f(1, 3, 1))),
    ("squeeze", dict(x=f(1, 3, 1), axes=[-1])),
    ("flatten2d", dict(x=X, axis=-2)),
    ("transpose", dict(x=X, perm=[2, 0, -1, 1])),
    ("reverse", dict(x=X, axes=[1])),
    ("slice_by_index", dict(x=X, begin=[-1, 1, 5, 0], end=[0, 99, 0, -1], stride=[1, 2, -2, 1],
                            end_mask=[F, F, T, F], squeeze_mask=[T, F, F, F])),
    ("slice_by_size", dict(x=X, begin=[0, 1, -3, 2], size=[1, -1, 2, 3])),
    ("split", dict(x=X, num_splits=3, axis=-1)),
    ("split", dict(x=X, split_sizes=[3, 4], axis=2)),
    ("tile", dict(x=POSITIVE, reps=[2, 1, 3])),
    ("gather", dict(x=X, indices=i([0, 3], [2, 2]), axis=1)),
    ("gather", dict(x=INTS, indices=3)),
    ("fill", dict(shape=[2, 3], value=7)),
    ("fill_like", dict(ref_tensor=X, value=0.5)),
    ("range_1d", dict(start=9, end=-2, step=-3)),
]
TYPED = [
    *[("conv", dict(x=X, weight=f(6, 2, 3, 2), groups=2, strides=[2, 1], dilations=[1, 2],
                    pad_type=p, pad=[1, 0, 2, 2] if p == "custom" else None))
      for p in ("valid", "same", "same_lower", "custom")],
    *[("conv_transpose", dict(x=X, weight=f(4, 3, 3, 2), groups=2, strides=[2, 3], pad_type=p,
                              pad=[1, 0, 2, 2] if p == "custom" else None))
      for p in ("valid", "same", "custom")],
    *[("max_pool", dict(x=X, kernel_sizes=[k, k], strides=[s, s], pad_type="custom", pad=[p] * 4,
                        ceil_mode=T)) for k in (1, 2, 3) for s in (2, 3, 4) for p in (0, 1)],
    *each("avg_pool l2_pool", x=X, kernel_sizes=[3, 2], strides=[2, 2], pad_type="same"),
    *each("softmax instance_norm l2_norm argsort reduce_argmax non_zero", x=X),
    *each("depth_to_space", x=X, block_size=2), *each("pixel_shuffle", x=X, upscale_factor=2),
    *each("upsample_bilinear upsample_nearest_neighbor", x=X, scale_factor_height=1.5,
          scale_factor_width=2.0),
    *each("resize_bilinear resize_nearest_neighbor", x=X, target_size_height=3,
          target_size_width=9),
    *each("random_bernoulli random_normal random_uniform", shape=[2, 3]),
    ("space_to_depth", dict(x=f(1, 3, 4, 6), block_size=2)),
    ("pixel_unshuffle", dict(x=f(1, 3, 4, 6), downscale_factor=np.uint32(2))),
    ("space_to_batch", dict(x=X, block_shape=[2, 3], paddings=[[1, 0], [0, 0]])),
    ("batch_to_space", dict(x=X, block_shape=[2, 1], crops=[[1, 2], [0, 1]])),
    ("linear", dict(x=X, weight=f(5, 6))),
    ("matmul", dict(x=f(7), y=f(7, 2))),
    ("einsum", dict(values=[X, f(2, 6, 7, 3)], equation="nchw,nwhu->nchu")),
    ("scaled_dot_product_attention", dict(query=X, key=f(2, 4, 3, 6), value=f(2, 4, 3, 5))),
    ("rnn", dict(**RECURRENT, weight_ih=f(4, 3), weight_hh=f(4, 4))),
    ("gru", dict(**RECURRENT, weight_ih=f(12, 3), weight_hh=f(12, 4), output_sequence=T)),
    ("lstm", dict(x=f(5, 2, 3), initial_h=f(2, 8), initial_c=f(2, 8), direction="bidirectional",
                  **LSTM, **{name + "_back": value for name, value in LSTM.items()})),
    ("batch_norm", dict(x=X, mean=f(4), variance=f(4))),
    ("layer_norm", dict(x=X, axes=[-1])),
    ("local_response_norm", dict(x=X, size=3)),
    ("prelu", dict(x=X, alpha=f(4))),
    ("softplus_parametric", dict(x=X, alpha=f(4), beta=f(4))),
    ("quantize", dict(input=X, scale=0.1, output_dtype="uint8")),
    ("dequantize", dict(input=INTS.astype(np.int8), scale=np.float16(0.1))),
    ("reduce_argmin", dict(x=X, axis=1, keep_dims=T)),
    ("topk", dict(x=X, k=2, axis=1)),
    ("reshape_like", dict(x=X, ref_tensors=[f(9, 8), f(42, 1)], begins=[1, 0], ends=[0, 1],
                          end_masks=[T, F])),
    ("reverse_sequence", dict(x=X, lengths=[1, 2], seq_axis=1)),
    ("crop", dict(x=X, crop_height=[1, 2], crop_width=[0, 1])),
    ("sliding_windows", dict(x=X, axis=-2, size=3, stride=2)),
    ("gather", dict(x=X, indices=zeros(2, 5), axis=2, batch_dims=1)),
    ("gather_along_axis", dict(x=POSITIVE, indices=zeros(2, 5, 4), axis=1)),
    ("gather_nd", dict(x=X, indices=zeros(2, 5, 2), batch_dims=1)),
    ("scatter", dict(data=POSITIVE, indices=[0], updates=f(1, 3, 4))),
    ("scatter_along_axis", dict(data=POSITIVE, indices=zeros(1, 3, 4), updates=f(1, 3, 4))),
    ("scatter_nd", dict(data=POSITIVE, indices=zeros(5, 2), updates=f(5, 4))),
    ("slice_update", dict(x=f(5), update=f(2), begin=[1], end=[3])),
    ("resize", dict(x=X, shape=[0, 9], resized_dims=np.uint32(2))),
    ("crop_resize", dict(x=X, boxes=f(3, 4), box_indices=zeros(3), target_height=2,
                         target_width=5)),
    ("affine", dict(x=X, transform_matrix=f(1, 6), output_height=3, output_width=2, **SAMPLING)),
    ("resample", dict(x=X, coordinates=f(2, 3, 5, 2), **SAMPLING)),
    ("one_hot", dict(indices=zeros(2, 3), one_hot_vector_size=5, axis=1)),
    ("random_categorical", dict(x=X, size=3)),
    ("non_maximum_suppression", dict(boxes=f(1, 4, 9), scores=f(1, 3, 9), iou_threshold=0.5,
                                     max_boxes=2)),
]
# fmt: on


def no_value(_):
    raise NotImplementedError


# coremltools 9 crashes when it evaluates an exclusive cumsum.
@mock.patch("coremltools.converters.mil.mil.ops.defs.iOS15.cumsum.value_inference", no_value)
def save(cases, path):
    """One package with an output for each case, typed by coremltools, and its values for them."""
    import coremltools as ct
    from coremltools.converters.mil import Builder as mb

    values = {}

    @mb.program(input_specs=[mb.TensorSpec((1,))], opset_version=ct.target.iOS18)
    def program(x):
        outputs = [mb.relu(x=x)]
        for number, (name, params) in enumerate(cases):
            # Copies, since coremltools works out some values in its operands' own memory.
            given = {key: deepcopy(value) for key, value in params.items() if value is not None}
            made = getattr(mb, name)(**given, name=f"{name}_case{number}")
            for var in made if isinstance(made, tuple | list) else [made]:
                # Its value for a concat takes no notice of `interleave`.
                values[var.name] = None if "interleave" in params else var.val
                flat = mb.reshape(
                    x=mb.cast(x=var, dtype="fp32"), shape=[-1], name=f"{var.name}_out"
                )
                outputs.append(flat)
        return outputs

    ct.convert(
        program,
        minimum_deployment_target=ct.target.iOS18,
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    ).save(str(path))
    return path, values


@pytest.fixture(scope="module")
def folded(tmp_path_factory):
    return save(FOLDED, tmp_path_factory.mktemp("ops") / "folded.mlpackage")


def optimise(seamline, model, passes, path):
    seamline.run("opt", model, "--target=bare", "--passes", passes, "--no-outline", "-o", path)
    return path.read_text()


def types_of(text):
    return {var.name: var for op in parse_text(text).ops for var in op.outputs}


def test_inference_agrees_with_coremltools_on_every_op(seamline, tmp_path):
    package, _ = save(FOLDED + TYPED, tmp_path / "all.mlpackage")
    declared = {
        var.name: var for op in read(package).ops if op.type != "const" for var in op.outputs
    }
    text = optimise(seamline, package, "dead-code", tmp_path / "a.slir")
    untyped = re.sub(r"(?m)^  %.* = mil", lambda m: re.sub(r": \w+\[.*?\]", "", m[0]), text)
    assert "] = mil" not in untyped
    (tmp_path / "b.slir").write_text(untyped)
    inferred = types_of(optimise(seamline, tmp_path / "b.slir", "infer-types", tmp_path / "c.slir"))
    assert len(declared) > len(FOLDED + TYPED)
    assert {name: inferred[name] for name in declared} == declared


def test_folding_agrees_with_numpy(seamline, folded, tmp_path):
    after = parse_text(optimise(seamline, folded[0], "fold-constants", tmp_path / "a.slir"))
    assert [op.type for op in after.ops if op.type != "const"] == ["relu"]
    inputs = {"x": f(1)}
    assert_close(run(after, inputs), run(read(folded[0]), inputs), 1e-6)


def test_the_evaluator_agrees_with_coremltools_values(folded):
    package, values = folded
    ours = run(read(package), {"x": f(1)})
    theirs = {f"{n}_out": np.ravel(v) for n, v in values.items() if v is not None}
    assert len(theirs) > 0.9 * len(FOLDED)
    assert_close({name: ours[name] for name in theirs}, theirs, 1e-3)


def test_the_evaluators_layers_agree_with_pytorch():
    torch = dict(np.load(pytorch_examples.FOLDER / "layers.npz"))
    x, b, state = torch["x"], torch["b"], np.zeros((2, 8))
    window = dict(strides=i(2, 1), pad_type="custom", pad=i(1, 1, 0, 0))
    layer = dict(bias=b, groups=2, dilations=i(1, 2), **window)
    pool = dict(kernel_sizes=[3, 2], ceil_mode=T, **window)
    weights = {
        f"weight_{kind}{ours}": torch[f"weight_{kind}_l0{theirs}"]
        .reshape(4, 4, -1)[[0, 1, 3, 2]]
        .reshape(16, -1)
        for kind in ("ih", "hh")
        for ours, theirs in (("", ""), ("_back", "_reverse"))
    }
    results = {
        "conv": OPS["conv"](x, torch["w"], **layer),
        "conv_transpose": OPS["conv_transpose"](x, torch["wt"], **layer),
        "max_pool": OPS["max_pool"](x=x, **pool),
        "avg_pool": OPS["avg_pool"](x=x, **pool),
        "instance_norm": OPS["instance_norm"](x),
        "layer_norm": OPS["layer_norm"](x, [-1], b, -b),
        "batch_norm": OPS["batch_norm"](x, b[:4], b[2:] + 2),
        "pixel_shuffle": OPS["pixel_shuffle"](x, 2),
        "scaled_dot_product_attention": OPS["scaled_dot_product_attention"](x, -x, x),
        "lstm": OPS["lstm"](torch["steps"], state, state, "bidirectional", T, **weights)[0],
    }
    for name, ours in results.items():
        np.testing.assert_allclose(ours, torch[name], atol=1e-5, err_msg=name)
