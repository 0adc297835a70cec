"""A model of several functions gives each the answer that it would get alone."""

import json
import os

import pytest

TENSOR = "fp16[1,16,256,256]"


def function(name, op, tensor=TENSOR):
    return f"func {name}(%x: {tensor}) {{\n%a = mil.relu(%x)\n%y = mil.{op}(%a)\nreturn %y\n}}\n"


@pytest.fixture
def several(tmp_path):
    def write(ops, tensor=TENSOR, file="m.slir"):
        functions = (function(f"f{n}", op, tensor) for n, op in enumerate(ops))
        (tmp_path / file).write_text("seamline-ir 1\n" + "".join(functions))
        return tmp_path / file

    return write


def test_a_sweep_has_each_functions_own_plan(seamline, several):
    model = several(["tanh", "acos", "sigmoid"])
    cases = seamline.json("plan", model, "--all-functions", "-t", "m1,m4")["cases"]
    assert len(cases) == 6
    for case in cases:
        alone = seamline.json("plan", model, "--function", *case["functions"], "-t", case["target"])
        assert (case["totals"], case["estimate"]) == (alone["totals"], alone["estimate"])


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_one_core_gives_the_same_bytes(seamline, several):
    command = "check", several(["tanh", "acos"] * 20), "-t", "m1,m4", "--json"
    one = {min(os.sched_getaffinity(0))}
    alone = seamline.text(*command, preexec_fn=lambda: os.sched_setaffinity(0, one))
    assert alone == seamline.text(*command)


def test_verify_blames_the_op_in_the_function_that_differs(seamline, several, tmp_path):
    old = several(["tanh"] * 3, "fp16[8]", "old.slir")
    new = several(["tanh", "tanh", "exp"], "fp16[8]", "new.slir")
    ops = [("relu", "a", "first"), ("exp", "y", "second")]
    entries = [{"function": "f2", "op": op, "output": out, "module": m} for op, out, m in ops]
    (tmp_path / "map.json").write_text(json.dumps({"source_map": entries}))
    found = seamline.json("verify", old, new, "--source-map", tmp_path / "map.json", status=1)
    assert [output["passed"] for output in found["outputs"]] == [True, True, False]
    assert found["first_fault"]["module"] == "second"


def test_ops_of_called_functions_can_be_named_and_recorded(seamline, tmp_path):
    calls = "".join(f'%v{n + 1}: {TENSOR} = core.call(%v{n}, @callee: "f{n}")\n' for n in range(2))
    callees = (function(f"f{n}", "tanh").replace("{\n", '{\n@device: "ane"\n') for n in range(2))
    (model := tmp_path / "m.slir").write_text(
        f"seamline-ir 1\nfunc main(%v0: {TENSOR}) {{\n{calls}return %v2\n}}\n" + "".join(callees)
    )
    assert "f0:1 (y), f1:1 (y)" in seamline.error("explain", model, "tanh")
    assert seamline.json("explain", model, "f1:1")["op"]["function"] == "f1"
    seamline.run("plan", model, "-o", tmp_path / "plan.json")
    assert "4 of 4 ops ran where predicted" in seamline.text("diff", model, tmp_path / "plan.json")
