"""Input past a stated limit gets a clear refusal, within 1 GiB of memory."""

import os
import resource
import shutil
import sys

import onnx
import pytest

from tests.support.packages import weight_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

HEAD = "seamline-ir 1\nfunc main(%x: fp16[1,8]) {\n"
MODEL = HEAD + "%y = mil.relu(%x)\nreturn %y\n}"
RULES = "version 1 dialect mil\n"
DEEP = 100_000


def capped(mebibytes=1024):
    limit = mebibytes << 20
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))}


@pytest.fixture
def model(tmp_path):
    (tmp_path / "m.slir").write_text(MODEL)
    return tmp_path / "m.slir"


def doubling(kind, first, step):
    lines = [f"{kind} p0(x) = {first}"]
    lines += [f"{kind} p{i + 1}(x) = {step.format(p=f'p{i}')}" for i in range(60)]
    return "\n".join(lines)


RULE_CASES = {
    "feeds-itself": ("rewrite r { match relu(x) into mil.relu(x) }", "does not come to an end"),
    "doubles": (
        "rewrite r { match relu(x) into mil.relu(mil.relu(x)) }",
        "does not come to an end",
    ),
    "nesting": ("composite c { match " + "relu(" * DEEP + "_" + ")" * DEEP + " }", "nest"),
    "pattern-bomb": (
        doubling("pattern", "relu(x)", "add({p}(x), {p}(x))") + "\ncomposite c { match p60(_) }",
        "too large",
    ),
    "step-bomb": (
        doubling("let", "x.rank > 0", "{p}(x) and {p}(x)")
        + "\ncomposite c { match relu(x) where p60(x) }",
        "steps",
    ),
}


@pytest.mark.parametrize("case", RULE_CASES)
def test_rules_that_would_never_end(seamline, model, tmp_path, case):
    text, cause = RULE_CASES[case]
    (rules := tmp_path / "my.rules").write_text(RULES + text)
    message = seamline.error("plan", model, "--rules", rules, **capped())
    assert "my.rules:" in message and cause in message
    assert len(message) < 1000


MODEL_CASES = {
    "blocks": HEAD + "%y = mil.cond(%x) {\n" * DEEP,
    "lists": HEAD + "%y = mil.relu(%x, axes: " + "[" * DEEP,
    "rank": "seamline-ir 1\nfunc main(%x: fp16[" + "1," * DEEP + "1]) {\nreturn %x\n}",
    "mil-types": "program(1.0) {\nfunc main<ios16>(" + "list<" * DEEP,
}


@pytest.mark.parametrize("case", MODEL_CASES)
def test_models_that_nest_without_end(seamline, tmp_path, case):
    (tmp_path / "deep").write_text(MODEL_CASES[case])
    message = seamline.error("plan", "deep", cwd=tmp_path, **capped())
    assert message.startswith("seamline: deep:") and len(message) < 1000
    assert "memory" not in message and "internal" not in message


READERS = {
    "record": lambda model, file: ["diff", model, file],
    "plan": lambda model, file: ["compare", file, model],
    "profile": lambda model, file: ["plan", model, "--profile", file],
    "source-map": lambda model, file: ["plan", model, "--source-map", file],
    "settings": lambda model, file: ["check", model, "--settings", file],
}


@pytest.mark.parametrize("reader", READERS)
def test_json_that_nests_without_end(seamline, model, tmp_path, reader):
    (file := tmp_path / "deep.json").write_text(
        '{"schema": 1, "ops":' + "[" * DEEP + "]" * DEEP + "}"
    )
    message = seamline.error(*READERS[reader](model, file), **capped())
    assert "deep.json" in message and len(message) < 1000


@pytest.mark.parametrize("reader", [*READERS, "model", "rules"])
def test_text_past_the_size_limit(seamline, model, tmp_path, reader):
    readers = READERS | {
        "model": lambda model, file: ["plan", file],
        "rules": lambda model, file: ["plan", model, "--rules", file],
    }
    (file := tmp_path / "huge.json").write_text(MODEL if reader == "model" else '{"schema": 1,')
    os.truncate(file, 600 << 20)
    message = seamline.error(*readers[reader](model, file), **capped())
    assert "huge.json: is 600 MiB long; a text file may have 512 MiB" in message


@pytest.mark.parametrize("mebibytes", range(90, 200, 20))
def test_running_out_of_memory_names_the_model(seamline, tmp_path, mebibytes):
    ops = "".join(f"%v{i + 1} = mil.concat(%v{i}, %v0, %v0, axis: 0)\n" for i in range(200_000))
    (tmp_path / "long.slir").write_text(HEAD.replace("%x", "%v0") + ops + "return %v200000\n}")
    message = seamline.error("plan", "long.slir", cwd=tmp_path, **capped(mebibytes))
    assert message == "seamline: long.slir: out of memory\n"


def test_sizes_that_overflow_are_unknown(seamline, tmp_path):
    (tmp_path / "m.slir").write_text(MODEL.replace("1,8", f"{2**40},{2**40}"))
    (op,) = seamline.json("plan", tmp_path / "m.slir", **capped())["ops"]
    assert (op["input_bytes"], op["flops"], op["ms"]) == (None, None, None)


def test_four_gigabytes_of_weights_are_not_touched(seamline, root, tmp_path):
    example = root / "tests/examples/keyword_spotter.mlpackage"
    heavy = shutil.copytree(example, tmp_path / example.name)
    weight_file(heavy).parent.mkdir(exist_ok=True)
    weight_file(heavy).touch()
    os.truncate(weight_file(heavy), 4 << 30)
    assert seamline.json("plan", heavy, **capped(256)) == seamline.json("plan", example)


@pytest.mark.parametrize("command", ["opt", "fix"])
def test_text_that_could_not_be_read_back_is_not_written(seamline, tmp_path, command):
    shape = [10_000, 15_000]  # 300 MB, and twice that as hex digits
    weight = onnx.TensorProto(name="w", data_type=onnx.TensorProto.FLOAT16, dims=shape)
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="w.bin")
    x, y = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT16, [1, size])
        for name, size in zip("xy", shape, strict=True)
    )
    node = onnx.helper.make_node("MatMul", ["x", "w"], ["y"])
    model = onnx.helper.make_model(onnx.helper.make_graph([node], "main", [x], [y], [weight]))
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    (tmp_path / "w.bin").touch()
    os.truncate(tmp_path / "w.bin", 2 * shape[0] * shape[1])
    arguments = command, tmp_path / "m.onnx", "-t", "bare", "-o", tmp_path / "out.slir"
    assert "--no-weights" in seamline.error(*arguments, **capped())
    assert not (tmp_path / "out.slir").exists()
    seamline.run(*arguments, "--no-weights", **capped())
    seamline.run("inspect", tmp_path / "out.slir")


def test_a_package_that_could_not_be_read_back_is_not_written(seamline, tmp_path):
    functions = (
        f"func f{n}(%x: fp16[1]) {{\n%y: fp16[1] = mil.relu(%x)\nreturn %y\n}}\n"
        for n in range(4097)
    )
    (tmp_path / "m.slir").write_text("".join(functions))
    message = seamline.error("opt", "m.slir", "-o", "out.mlpackage", cwd=tmp_path)
    assert "4096 functions" in message
    assert not (tmp_path / "out.mlpackage").exists()
