"""Runs MIL programs in NumPy, to check that a pass, a rewrite or a split keeps results.

    before, after = read("a.mlpackage"), read("b.slir")
    inputs = random_inputs(before)
    assert_close(run(after, inputs), run(before, inputs), tolerance=1e-2)

Each op computes in float64 or int64, and its results are rounded to their declared types.
"""

import numpy as np

from tests.support.mil_ops import OPS
from tests.support.mil_program import DTYPES, parse_text, read

__all__ = ["assert_close", "parse_text", "random_inputs", "read", "run"]

VARIADIC = {"values", "loop_vars", "elem_shape"}


def random_inputs(program, seed=0, shapes=None, floats=(-1, 1), ints=(0, 4)):
    """A value for each input and state. `shapes` gives those of flexible inputs, by name."""
    random = np.random.default_rng(seed)
    inputs = {}
    for var in program.inputs:
        shape = (shapes or {}).get(var.name, var.shape)
        if var.dtype.startswith("fp"):
            values = random.uniform(*floats, shape)
        else:
            values = random.integers(*((0, 2) if var.dtype == "bool" else ints), shape)
        inputs[var.name] = np.asarray(values).astype(DTYPES[var.dtype])
    return inputs


def run(program, inputs, rounding=True):
    """The outputs by name, then the final states. Without `rounding`, floats stay float64."""
    machine = _Machine(rounding)
    scope = {}
    for var in program.inputs:
        value = machine.store(var, inputs[var.name])
        scope[var.name] = [value] if var.kind == "state" else value
    with np.errstate(all="ignore"):
        outputs = dict(zip(program.outputs, machine.block(program, scope), strict=True))
    return outputs | {v.name: scope[v.name][0] for v in program.inputs if v.kind == "state"}


def assert_close(actual, expected, tolerance=0.0):
    """The same names and shapes, and errors within `tolerance` of each output's largest value."""
    assert sorted(actual) == sorted(expected)
    for name, value in expected.items():
        wanted, got = np.asarray(value, np.float64), np.asarray(actual[name], np.float64)
        largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        assert wanted.size == 0 or np.isfinite(wanted).any(), f"{name} has no finite value"
        np.testing.assert_allclose(got, wanted, 0, tolerance * largest, err_msg=name, strict=True)


def _widen(value):
    if not isinstance(value, np.ndarray):
        return value
    if value.ndim == 0:
        return value.item()
    wide = {"f": np.float64, "i": np.int64, "u": np.int64}
    return value.astype(wide.get(value.dtype.kind, value.dtype))


class _Machine:
    def __init__(self, rounding):
        self.rounding = rounding

    def store(self, var, value):
        if var.kind in ("list", "opaque"):
            return value
        exact = var.dtype.startswith("fp") and not self.rounding
        value = np.asarray(value).astype(np.float64 if exact else DTYPES[var.dtype])
        if var.shape is not None:
            fits = len(var.shape) == value.ndim and all(
                declared in (None, size)
                for declared, size in zip(var.shape, value.shape, strict=True)
            )
            assert fits, f"{var.name} is declared {var.shape} but comes out {value.shape}"
        return value

    def block(self, block, outer, arguments=()):
        scope = outer | {v.name: a for v, a in zip(block.inputs, arguments, strict=False)}

        def fetch(operand):
            return scope[operand] if isinstance(operand, str) else operand

        for op in block.ops:
            given = {key: [_widen(fetch(v)) for v in values] for key, values in op.inputs.items()}
            given = {key: v if key in VARIADIC else v[0] for key, v in given.items()}
            results = self.op(op, given, scope)
            for var, value in zip(op.outputs, results, strict=False):
                scope[var.name] = self.store(var, value)
        return [fetch(output) for output in block.outputs]

    def op(self, op, given, scope):
        if op.type == "cond":
            return self.block(op.blocks[0 if given["pred"] else 1], scope)
        if op.type == "while_loop":
            values = given["loop_vars"]
            while self.block(op.blocks[0], scope, values)[0]:
                values = self.block(op.blocks[1], scope, values)
            return values
        if op.type == "read_state":
            return given["input"]
        if op.type == "write_state":
            given["input"][0] = given["data"]
            return []
        result = OPS[op.type](**given)
        return result if isinstance(result, tuple) and op.type != "shape" else [result]
