"""`seamline run`: its inputs, calls, files and refusals."""

import os

import numpy as np
import pytest

from tests.support import mil_eval
from tests.support.packages import convert, without_weights
from tests.support.running import constant, error_of, input_flags, run_model, text_model

RANDOM = np.random.default_rng(0)


def f(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """In fp16, with a flexible image as its input."""
    import coremltools as ct
    from coremltools.converters.mil import Builder as mb
    from coremltools.converters.mil.mil import get_new_symbol

    def build(x):
        x = mb.conv(x=mb.mul(x=x, y=1 / 255), weight=f(8, 3, 3, 3), bias=f(8))
        x = mb.reduce_mean(x=mb.gelu(x=x), axes=[2, 3])
        return mb.linear(x=x, weight=f(5, 8), name="y")

    return convert(
        build,
        [mb.TensorSpec((1, 3, get_new_symbol(), get_new_symbol()))],
        tmp_path_factory.mktemp("run") / "net.mlpackage",
        inputs=[ct.ImageType("x", ct.EnumeratedShapes([(1, 3, 6, 8), (1, 3, 4, 4)]))],
        compute_precision=ct.precision.FLOAT16,
        pass_pipeline=ct.PassPipeline.DEFAULT,
    )


def test_each_result_is_rounded_to_its_type_unless_fp32_is_asked(seamline, network, tmp_path):
    image = RANDOM.integers(0, 256, (4, 4, 3), np.uint8)
    inputs, program = {"x": image.transpose(2, 0, 1)[None]}, mil_eval.read(network)
    rounded, exact = (mil_eval.run(program, inputs, rounding)["y"] for rounding in (True, False))
    assert error_of(rounded, exact) > 1e-5
    assert error_of(run_model(seamline, tmp_path, network, {"x": image})["y"], rounded) == 0
    wide = run_model(seamline, tmp_path, network, inputs, "--precision=fp32")["y"]
    assert error_of(wide, exact) < 1e-6


def test_the_bytes_depend_on_the_seed_and_not_on_the_threads(seamline, tmp_path):
    lines = ["%m = mil.matmul(%x, %x, transpose_y: true)", "%y = mil.softmax(%m)", "return %y"]
    model = text_model(tmp_path, "%x: fp32[400,8]", *lines)
    one, two, other = (
        run_model(
            seamline, tmp_path, model, {}, seed, env=os.environ | {"OMP_NUM_THREADS": threads}
        )
        for threads, seed in (("1", "--seed=1"), ("4", "--seed=1"), ("1", "--seed=2"))
    )
    assert one["y"].tobytes() == two["y"].tobytes() != other["y"].tobytes()


def test_seeded_inputs_suit_their_uses(seamline, tmp_path):
    model = text_model(
        tmp_path,
        "%ids: int32[1,64], %position_ids: int32[1,4], %attention_mask: int32[1,8], "
        "%mask: fp32[1,3,3]",
        constant("table", f(7, 3)),
        "%e = mil.gather(%table, %ids)",
        "%p = mil.gather(%table, %position_ids)",
        "%q = mil.fill([1, 3, 3], 1.0)",
        "%a = mil.scaled_dot_product_attention(%q, %q, %q, %mask)",
        "return %ids, %position_ids, %attention_mask, %mask, %e, %p, %a",
    )
    out = run_model(seamline, tmp_path, model, {}, "--calls=2")
    assert set(out["ids"].ravel()) == set(range(7))
    assert out["call-1/position_ids"].tolist() == [[0, 1, 2, 3]]
    assert out["position_ids"].tolist() == [[4, 5, 6, 0]]
    assert out["attention_mask"].tolist() == [[1] * 6 + [0] * 2]
    np.testing.assert_array_equal(out["mask"][0], np.triu(np.full((3, 3), -1e4), 1))


def test_states_carry_over_from_call_to_call(seamline, tmp_path):
    lines = ["%old = mil.read_state(%total)", "%new = mil.add(%old, %x)"]
    lines += ["mil.write_state(%total, %new)", "return %old"]
    model = text_model(tmp_path, "%x: fp16[1], %total: state<fp16[1]>", *lines)
    out = run_model(seamline, tmp_path, model, {"x": [[1.0], [2.0]]}, "--calls=3")
    expected = {"call-1/old": 0, "call-2/old": 1, "old": 3, "state/total": 5}
    assert {name: values.item() for name, values in out.items()} == expected
    resumed = run_model(seamline, tmp_path, model, {"x": np.ones(1), "total": out["state/total"]})
    assert resumed["state/total"].item() == 6


def test_loops_branches_and_lists(seamline, tmp_path):
    from coremltools.converters.mil import Builder as mb

    def build(x):
        def body(i, total, items):
            odd = mb.equal(x=mb.mod(x=i, y=2), y=1)
            total = mb.cond(
                pred=odd,
                _true_fn=lambda: mb.mul(x=total, y=x),
                _false_fn=lambda: mb.add(x=total, y=x),
            )
            return mb.add(x=i, y=1), total, mb.list_write(ls=items, index=i, value=total)

        *_, items = mb.while_loop(
            _cond=lambda i, *_: mb.less(x=i, y=4),
            _body=body,
            loop_vars=(0, x, mb.make_list(init_length=1, elem_shape=(2,))),
        )
        items = mb.list_scatter(ls=items, indices=[4], value=np.ones((1, 2), np.float32))
        return (
            mb.list_gather(ls=items, indices=[3, 0, 4], name="some"),
            mb.list_read(ls=items, index=1, name="second"),
            mb.list_length(ls=items, name="count"),
        )

    model = convert(build, [mb.TensorSpec((2,))], tmp_path / "m.mlpackage")
    out = run_model(seamline, tmp_path, model, {"x": np.array([2.0, 3.0])})
    assert out["some"].tolist() == [[20, 63], [4, 6], [1, 1]]
    assert (out["second"].tolist(), out["count"].item()) == ([8, 18], 5)


def test_a_classifier_gives_its_label(seamline, tmp_path):
    import coremltools as ct
    from coremltools.converters.mil import Builder as mb

    config = ct.ClassifierConfig(["cat", "héron", "dog"])
    path = tmp_path / "m.mlpackage"
    convert(lambda x: mb.softmax(x=x), [mb.TensorSpec((1, 3))], path, classifier_config=config)
    out = run_model(seamline, tmp_path, path, {"x": np.log([[0.2, 0.7, 0.1]])})
    assert out["classLabel"] == "héron"
    np.testing.assert_allclose(out["classLabel_probs"], [0.2, 0.7, 0.1], 1e-6)


def test_names_stay_inside_the_folder(seamline, tmp_path):
    lines = ['%"../y" = mil.relu(%x)', "%Y = mil.abs(%x)", "%y = mil.exp(%x)"]
    model = text_model(tmp_path, "%x: fp32[2]", *lines, 'return %"../y", %Y, %y')
    assert sorted(run_model(seamline, tmp_path, model)) == ["Y", "_.._y", "y_2"]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": np.zeros((3, 2))}, "the input 'x' must have the shape 2x3, not 3x2"),
        ({"x": np.zeros((2, 3), int)}, "the input 'x' must hold fp16, not int64"),
        ({"x": np.full((2, 3), 1e6)}, "which fp16 cannot hold"),
        ({"i": np.zeros(1)}, "the input 'i' must hold int32, not fp64"),
        ({"i": np.array([2**40])}, "which int32 cannot hold"),
        ({"i": np.array([2])}, "gather 'y': the index 2 is outside an axis of 2"),
        ({"z": np.zeros(1)}, "there is no input 'z'"),
    ],
)
def test_a_wrong_input_is_named(seamline, tmp_path, inputs, message):
    model = text_model(
        tmp_path, "%x: fp16[2,3], %i: int32[1]", "%y = mil.gather(%x, %i)", "return %y"
    )
    assert message in seamline.error(
        "run", model, "-o", tmp_path / "out", *input_flags(tmp_path, inputs)
    )
    assert not (tmp_path / "out").exists()


def test_what_cannot_run_is_refused_before_any_work(seamline, network, tmp_path):
    flags = input_flags(tmp_path, {"x": np.zeros((1, 3, 5, 5))})
    assert "cannot have the shape 1x3x5x5: the model allows only" in seamline.error(
        "run", network, *flags
    )
    bare = without_weights(network, tmp_path / "bare.mlpackage")
    assert "cannot run without the weight" in seamline.error("run", bare)
    unknown = text_model(
        tmp_path, "%x: fp32[2]", "%y: fp32[2] = mil.warp_drive(x: %x)", "return %y"
    )
    assert "no evaluator for warp_drive 'y'" in seamline.error("run", unknown)
    huge = text_model(
        tmp_path, "%x: fp32[2,2]", "%y = mil.tile(%x, [4000000, 4000000])", "return %y"
    )
    assert "too large to run here" in seamline.error("run", huge)


def test_only_live_tensors_are_held(seamline, tmp_path):
    lines = [f"%v{i + 1} = mil.relu(%v{i})" for i in range(20)]
    model = text_model(tmp_path, "%v0: fp32[1000]", *lines, "return %v20")
    assert seamline.json("run", model)["peak_bytes"] == 8000
