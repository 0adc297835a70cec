"""`run` and `verify` in Python, against the command line."""

import math

import numpy as np
import pytest

from tests.support.running import run_model, text_model

SQUARES = ["%s = mil.square(%x)", "%y = mil.reduce_sum(%s)", "return %y"]


def test_a_run_is_the_commands(api, seamline, tmp_path):
    model = text_model(tmp_path, "%x: fp16[2,3], %z: fp16[3]", "%y = mil.add(%x, %z)", "return %y")
    x = np.arange(6.0).reshape(3, 2).T
    outputs = api.run(model, {"x": x}, seed=4)
    assert list(outputs) == ["y"]
    expected = run_model(seamline, tmp_path, model, {"x": x}, "--seed=4")["y"]
    np.testing.assert_array_equal(outputs["y"], expected, strict=True)
    assert api.run(model, precision="fp32")["y"].dtype == np.float32


def test_states_carry_over_calls_and_runs(api, tmp_path):
    lines = ["%old = mil.read_state(%total)", "%y = mil.add(%old, %x)"]
    lines += ["mil.write_state(%total, %y)", "return %y"]
    model = text_model(tmp_path, "%x: fp32[1], %total: state<fp32[1]>", *lines)
    first = api.run(model, [{"x": [1.0]}, {"x": [2.0]}, {}])
    assert [call["y"].item() for call in first.calls] == [1, 3, 5]
    assert api.run(model, {"x": [1.0], **first.states}, calls=2)["y"].item() == 7


def test_verify_names_the_fault(api, seamline, tmp_path):
    model = text_model(tmp_path, "%x: fp16[4]", *SQUARES)
    healthy = api.verify(model)
    assert healthy
    assert healthy.first_fault is None
    assert healthy.to_dict() == seamline.json("verify", model)
    broken = api.verify(model, inputs={"x": np.full(4, 200.0)})
    assert not broken
    assert (broken.first_fault.kind, broken.first_fault.output) == ("overflow", "y")
    assert [(output.name, output.error) for output in broken.outputs] == [("y", math.inf)]
    assert "First fault" in broken.svg()


def test_verify_compares_two_models(api, tmp_path):
    model = text_model(tmp_path, "%x: fp32[4]", *SQUARES)
    other = text_model(tmp_path, "%x: fp32[4]", "%s = mil.abs(%x)", *SQUARES[1:], name="other")
    assert api.verify(model, model).passed
    assert api.verify(model, other).first_fault.output == "s"
    assert api.verify(model, other, tolerance=100).passed


def test_bad_inputs_are_named(api, tmp_path):
    model = text_model(tmp_path, "%x: fp32[4]", *SQUARES)
    with pytest.raises(api.Error, match="the input 'x' must have the shape 4, not 5"):
        api.run(model, {"x": np.zeros(5)})
    with pytest.raises(api.Error, match="the input 'x': holds something other than plain numbers"):
        api.run(model, {"x": ["a"] * 4})
    with pytest.raises(TypeError, match="inputs="):
        api.verify(model, {"x": np.zeros(4)})
