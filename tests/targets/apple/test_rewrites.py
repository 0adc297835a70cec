"""Each rewrite's package loads in coremltools, and gives the original's results in NumPy."""

import warnings

import coremltools as ct
import numpy as np
import pytest
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.frontend.milproto.load import load
from coremltools.converters.mil.mil import Program, get_new_symbol, types

from tests.support.mil_eval import assert_close, random_inputs, read, run
from tests.targets.apple.rewrite_cases import (
    CASES,
    guarded_gather,
    log_softmax,
    log_sum_exp,
    rms_norm,
)

# In fp16, of the largest result: no error, four units in the last place, and sixteen.
TOLERANCE = {"bit": 0, "rounding": 2**-8, "lossy": 2**-6}


def save(path, inputs, build, /, **options):
    specs = []
    for spec in inputs.values():
        shape, dtype = spec if isinstance(spec[-1], str) else (spec, "fp16")
        specs.append(mb.TensorSpec(shape, types.string_to_builtin(dtype)))
    with warnings.catch_warnings(action="ignore"):
        program = mb.program(input_specs=specs, opset_version=ct.target.iOS18)(build)
        ct.convert(
            program,
            minimum_deployment_target=ct.target.iOS18,
            compute_precision=ct.precision.FLOAT32,
            pass_pipeline=ct.PassPipeline.EMPTY,
            skip_model_load=True,
            **options,
        ).save(str(path))
    return path


def check_loads(package):
    """coremltools checks each op's operands, and has no default to add that Core ML would miss."""
    spec = ct.utils.load_spec(str(package))
    weights = package / "Data/com.apple.CoreML/weights"
    program = load(spec, spec.specificationVersion, str(weights))
    written = {op.outputs[0].name: op for op in read(package).ops}
    for op in program["main"].operations:
        if op.op_type != "const" and op.outputs[0].name in written:
            stored = written[op.outputs[0].name]
            assert set(op.inputs) == set(stored.inputs), op.op_type
            assert [types.builtin_to_string(v.dtype) for v in op.outputs] == [
                v.dtype for v in stored.outputs
            ]
    return spec


@pytest.fixture(autouse=True)
def any_rank(monkeypatch):
    """coremltools itself converts nothing above rank 5, though other producers do."""
    monkeypatch.setattr(Program, "_check_invalid_tensor_rank", lambda _: None)


@pytest.fixture
def fixed(tmp_path):
    return tmp_path / "fixed.mlpackage"


@pytest.fixture
def original(tmp_path):
    return tmp_path / "original.mlpackage"


@pytest.mark.parametrize("name", CASES)
def test_a_rewrite_keeps_results(seamline, original, fixed, name):
    case = CASES[name]
    save(original, case.inputs, case.build)
    chosen = seamline.json("fix", original, "--only", case.rewrite, "-o", fixed)["chosen"]
    assert chosen["rewrites"] == [case.rewrite]
    assert (chosen["unsupported_ops"] == 0) == case.supported
    check_loads(fixed)

    before, after = read(original), read(fixed)
    assert case.gone not in [op.type for op in after.ops]
    for seed in range(3):
        inputs = random_inputs(before, seed, **case.options)
        assert_close(run(after, inputs), run(before, inputs), TOLERANCE[chosen["exactness"]])
    if chosen["exactness"] == "rounding":
        assert_close(run(after, inputs, rounding=False), run(before, inputs, rounding=False), 1e-9)


def test_every_rewrite_has_a_case_and_says_when_it_holds(seamline):
    library = seamline.json("fix", "--list")["rewrites"]
    tested = {case.rewrite for case in CASES.values()} | {"static_shapes", "keep_in_fp32"}
    # These need whole models, and are in test_transformers.py.
    tested |= {"decoder_functions", "function_per_shape", "fold_shape_arithmetic"}
    tested |= {"finite_masks", "grouped_attention", "return_parts"}
    # Those for ONNX models are in tests/targets/ort.
    assert {r["name"] for r in library if not r["name"].startswith("onnx_")} == tested
    for rewrite in library:
        assert all(rewrite[key] for key in ("summary", "precondition", "range", "recipe")), rewrite


def test_static_shapes(seamline, original, fixed):
    def build(x):
        length = mb.gather(x=mb.shape(x=x), indices=[1])
        return mb.relu(x=mb.reshape(x=x, shape=mb.concat(values=[length, [2, 4]], axis=0)))

    flexible = ct.TensorType("x", (1, ct.RangeDim(1, 64, default=16), 8), np.float16)
    save(original, {"x": (1, get_new_symbol(), 8)}, build, inputs=[flexible])
    seamline.run("fix", original, "--only", "static_shapes", "--shape", "x=1x5x8", "-o", fixed)
    array = check_loads(fixed).description.input[0].type.multiArrayType
    assert (list(array.shape), array.WhichOneof("ShapeFlexibility")) == ([1, 5, 8], None)
    after = read(fixed)
    assert [op.type for op in after.ops if op.type != "const"] == ["reshape", "relu"]
    inputs = random_inputs(after)
    assert_close(run(after, inputs), run(read(original), inputs))


def test_fp16_interface_changes_the_description(seamline, original, fixed):
    case = CASES["interface"]
    save(original, case.inputs, case.build)
    seamline.run("fix", original, "--only", case.rewrite, "-o", fixed)
    description = check_loads(fixed).description
    kinds = ct.proto.FeatureTypes_pb2.ArrayFeatureType
    for features in description.input, description.output:
        assert [f.type.multiArrayType.dataType for f in features] == [kinds.FLOAT16, kinds.FLOAT32]


def tokens(ids):
    return guarded_gather(ids), mb.not_equal(x=ids, y=1)


def overlapping(x):
    return mb.avg_pool(x=x, kernel_sizes=[16], strides=[1], pad_type="valid")


def wraps_for_output(i):
    return mb.select(cond=mb.greater_equal(x=i, y=0), a=i, b=mb.add(x=i, y=5))


def counts_in_a_loop(i):
    return mb.while_loop(
        _cond=lambda n: mb.less(x=mb.squeeze(x=n), y=2000),
        _body=lambda n: mb.add(x=n, y=1),
        loop_vars=(i,),
    )


def index_from_a_branch(ids, go):
    index = mb.cond(
        pred=mb.cast(x=mb.squeeze(x=go), dtype="bool"),
        _true_fn=lambda: mb.add(x=ids, y=1),
        _false_fn=lambda: mb.add(x=ids, y=2),
    )
    return mb.gather(x=np.ones((9000, 2), np.float16), indices=index)


def infinite_output(x):
    return mb.mul(x=x, y=np.float16("-inf"))


@pytest.mark.parametrize(
    ("rewrite", "inputs", "build"),
    [
        ("int32_in_fp16", {"i": ((1,), "int32")}, counts_in_a_loop),
        ("int32_in_fp16", {"ids": ((4,), "int32"), "go": (1,)}, index_from_a_branch),
        ("finite_masks", {"x": (4,)}, infinite_output),
        ("int32_in_fp16", {"n": ((4,), "int32")}, lambda n: mb.mul(x=n, y=3)),
        ("int32_in_fp16", {"ids": ((4,), "int32")}, tokens),
        ("drop_index_guard", {"i": ((4,), "int32")}, wraps_for_output),
        ("cumsum_as_matmul", {"x": ((4,), "int32")}, lambda x: mb.cumsum(x=x)),
        ("chain_avg_pool", {"x": (1, 2, 40)}, overlapping),
        (
            "split_conv_kernel",
            {"x": (1, 1, 64)},
            lambda x: mb.conv(x=x, weight=np.ones((1, 1, 16), np.float16), strides=[16]),
        ),
    ],
)
def test_a_rewrite_leaves_alone_what_breaks_its_precondition(
    seamline, original, rewrite, inputs, build
):
    save(original, inputs, build)
    assert seamline.json("fix", original, "--only", rewrite)["chosen"]["rewrites"] == []


def test_a_tighter_promise_admits_more_arithmetic(seamline, original):
    save(original, {"n": ((4,), "int32")}, lambda n: mb.mul(x=n, y=3))
    answer = seamline.json("fix", original, "--only", "int32_in_fp16", "--set", "max_length=682")
    assert answer["chosen"]["rewrites"] == ["int32_in_fp16"]


@pytest.mark.parametrize(("opset", "matches"), [("ios16", False), ("ios17", True)])
def test_recurrent_ops_take_fp16_from_ios_17(seamline, tmp_path, opset, matches):
    (model := tmp_path / "m.slir").write_text(
        f'seamline-ir 1\nfunc main(%x: fp32[2,1,1], %h: fp32[1,1]) {{\n@opset: "{opset}"\n'
        "const %w: fp32[3,1] = [0.1, 0.2, 0.3]\n%y, %last = mil.gru(%x, %h, %w, %w)\nreturn %y\n}\n"
    )
    assert bool(seamline.json("fix", model, "--only=fp32_to_fp16")["chosen"]["rewrites"]) == matches


def test_a_vectors_cumsum_is_a_product_of_matrices(seamline, original, fixed):
    save(original, {"x": (9,)}, lambda x: mb.cumsum(x=x))
    seamline.run("fix", original, "--only", "cumsum_as_matmul", "-o", fixed)
    (product,) = [op for op in read(fixed).ops if op.type == "matmul"]
    assert list(product.outputs[0].shape) == [1, 9]


def mean_square(x):
    return mb.reduce_mean(x=mb.mul(x=x, y=mb.abs(x=x, name="size"), name="wide"), name="mean")


@pytest.mark.parametrize(
    ("flags", "build", "reach"),
    [
        (["scaled_rms_norm"], rms_norm, 3000),
        (["stable_log_softmax"], log_softmax, 40),
        (["stable_log_sum_exp"], log_sum_exp, 40),
        (["keep_in_fp32", "--set=fp32_ops=wide,mean"], mean_square, 300),
    ],
)
def test_a_stable_form_holds_where_the_original_overflows(
    seamline, original, fixed, flags, build, reach
):
    save(original, {"x": (4, 64)}, build)
    seamline.run("fix", original, "--only", *flags, "-o", fixed)
    check_loads(fixed)
    inputs = random_inputs(before := read(original), floats=(0, reach))
    exact = run(before, inputs, rounding=False)
    with pytest.raises(AssertionError):
        assert_close(run(before, inputs), exact, 2**-8)
    assert_close(run(read(fixed), inputs), exact, 2**-8)
