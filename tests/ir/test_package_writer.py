"""Packages that `opt -o` writes, read back with coremltools."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import coremltools as ct
import numpy as np
import pytest
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import get_new_symbol

from tests.support import mil_eval, mil_program
from tests.support.packages import (
    blob_values,
    convert,
    files_of,
    load_as_mil,
    model_file,
    read_spec,
    weight_file,
    without_weights,
    write_stand_in_weights,
)

RANDOM = np.random.default_rng(0)
FOLD = "--passes=fold-constants,dead-code"


def weights(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def write(seamline, source, output, *options):
    seamline.run("opt", source, "--target=bare", "-o", output, *options)
    return output


def assert_same_results(actual, expected, shapes=None):
    program = mil_program.read(expected)
    inputs = mil_eval.random_inputs(program, shapes=shapes)
    got = mil_eval.run(mil_program.read(actual), inputs)
    mil_eval.assert_close(got, mil_eval.run(program, inputs), 1e-5)


@pytest.fixture(scope="module")
def foldable(tmp_path_factory):
    """Flexible, with metadata, unknown fields, and a weight that folding replaces."""

    def network(x):
        doubled = mb.mul(x=weights(8, 16), y=2.0, name="doubled")
        x = mb.linear(x=x, weight=weights(8, 8), name="first")
        return mb.matmul(x=x, y=doubled, name="y")

    path = tmp_path_factory.mktemp("source") / "foldable.mlpackage"
    rows = ct.RangeDim(1, 9, default=3)
    inputs = [ct.TensorType("x", (rows, 8))]
    convert(network, [mb.TensorSpec((rows.symbol, 8))], path, inputs=inputs)
    spec = read_spec(path)
    spec.description.metadata.author = "someone"
    spec.description.input[0].shortDescription = "rows"
    function = spec.mlProgram.functions["main"]
    body = function.block_specializations[function.opset]
    for message in (spec.description, spec.mlProgram, function, body, body.operations[-1]):
        message.MergeFromString(b"\xb8\x06\x07")  # field 103 = 7
    model_file(path).write_bytes(spec.SerializeToString())
    return path


def test_corpus_packages_come_back_equal(seamline, corpus, tmp_path):
    packages = sorted((corpus / "models/mlpackage").iterdir())
    assert packages
    for package in packages:
        copy = write(seamline, package, tmp_path / "copy.mlpackage")
        assert read_spec(copy) == read_spec(package), package.name
        ours, theirs = files_of(copy), files_of(package)
        del (
            ours[Path(".seamline-receipt")],
            ours[model_file(copy).relative_to(copy)],
            theirs[model_file(package).relative_to(package)],
        )
        assert ours == theirs


def test_with_no_rewrite_nothing_changes(seamline, foldable, tmp_path):
    before = files_of(foldable)
    copy = write(seamline, foldable, tmp_path / "copy.mlpackage")
    assert read_spec(copy) == read_spec(foldable)
    assert weight_file(copy).read_bytes() == weight_file(foldable).read_bytes()
    assert files_of(foldable) == before


def test_a_rewrite_keeps_the_description_and_drops_unused_weights(seamline, foldable, tmp_path):
    folded = write(seamline, foldable, tmp_path / "folded.mlpackage", FOLD)
    ops = [op.op_type for op in load_as_mil(folded)["main"].operations if op.op_type != "const"]
    assert ops == ["linear", "matmul"]
    assert_same_results(folded, foldable, {"x": (5, 8)})
    assert read_spec(folded).description == read_spec(foldable).description
    assert model_file(folded).read_bytes().count(b"\xb8\x06\x07") == 5
    assert weight_file(folded).stat().st_size == weight_file(foldable).stat().st_size
    assert files_of(write(seamline, foldable, tmp_path / "again.mlpackage", FOLD)) == files_of(
        folded
    )


def test_a_bound_shape_reaches_the_description(seamline, foldable, tmp_path):
    bound = write(seamline, foldable, tmp_path / "bound.mlpackage", "--shape=x=4x8")
    description = read_spec(bound).description
    assert description.input[0].type.multiArrayType.WhichOneof("ShapeFlexibility") is None
    assert description.input[0].shortDescription == "rows"
    assert list(description.output[0].type.multiArrayType.shape) == [4, 16]
    assert load_as_mil(bound)["main"].outputs[0].shape == (4, 16)


def test_new_weights_follow_the_old_or_go_inline_without_them(seamline, tmp_path):
    def network(x):
        ramp = mb.range_1d(start=0.0, end=64.0, step=1.0)
        return mb.add(x=mb.linear(x=x, weight=weights(64, 8)), y=ramp, name="y")

    source = convert(network, [mb.TensorSpec((1, 8))], tmp_path / "source.mlpackage")
    folded = write(seamline, source, tmp_path / "folded.mlpackage", FOLD)
    old, new = weight_file(source).read_bytes(), weight_file(folded).read_bytes()
    assert (new[0], new[4 : len(old)], len(new)) == (old[0] + 1, old[4:], len(old) + 64 + 256)
    load_as_mil(folded)
    assert_same_results(folded, source)

    bare = without_weights(source, tmp_path / "bare.mlpackage")
    folded = write(seamline, bare, tmp_path / "folded.mlpackage", FOLD)
    assert not weight_file(folded).exists()
    assert list(blob_values(read_spec(folded))) == list(blob_values(read_spec(source)))
    assert "range_1d" not in seamline.json("inspect", folded)["op_counts"]
    load_as_mil(folded)


def test_a_program_in_a_pipeline_is_rewritten_in_place(seamline, foldable, tmp_path):
    inputs = [mb.TensorSpec((get_new_symbol(), 16))]
    tail = convert(
        lambda y: mb.relu(x=y, name="z"),
        inputs,
        tmp_path / "tail.mlpackage",
        inputs=[ct.TensorType("y", (ct.RangeDim(1, 9), 16))],
    )
    stages = [ct.models.MLModel(str(path), skip_model_load=True) for path in (foldable, tail)]
    ct.utils.make_pipeline(*stages).save(str(source := tmp_path / "pipeline.mlpackage"))
    assert read_spec(write(seamline, source, tmp_path / "copy.mlpackage")) == read_spec(source)
    folded = write(seamline, source, tmp_path / "folded.mlpackage", FOLD)
    assert seamline.json("inspect", folded)["op_counts"] == {"linear": 1, "matmul": 1, "relu": 1}
    assert read_spec(folded).pipeline.models[1] == read_spec(source).pipeline.models[1]


TEXT = """
func main(%"in put": fp16[1,2,4,4], %cache: state<fp16[1,2,4,4]>) {
  const %w: fp16[2,2,1,1] = [1, 2, 3, 4]
  %0 = mil.conv(%"in put", %w)
  %old = mil.read_state(%cache)
  %tensor = mil.add(%0, %old)
  mil.write_state(%cache, %tensor)
  %y = mil.layer_norm(%tensor)
  return %y, %y
}
func other(%x: fp32[?,3]) {
  %y = mil.gather(%x, [0, 2], axis: 1)
  return %y
}
"""


def test_text_becomes_a_package_with_names_and_defaults_filled_in(seamline, tmp_path):
    (tmp_path / "m.slir").write_text(TEXT)
    package = write(seamline, tmp_path / "m.slir", tmp_path / "m.mlpackage")
    spec = read_spec(package)
    main, other = spec.description.functions
    assert (spec.specificationVersion, spec.description.defaultFunctionName) == (9, "main")
    names = [[feature.name for feature in part] for part in (main.input, main.state, main.output)]
    assert names == [["in_put"], ["cache"], ["y", "y_1"]]
    assert other.input[0].type.multiArrayType.shapeRange.sizeRanges[0].upperBound == -1
    ops = spec.mlProgram.functions["main"].block_specializations["CoreML8"].operations
    conv = next(op for op in ops if op.type == "conv")
    assert set(conv.inputs) == {"x", "weight", "strides", "pad_type", "pad", "dilations", "groups"}
    assert load_as_mil(package)["other"].outputs[0].shape[1] == 2


@pytest.mark.parametrize(
    "name", ["silero_vad", "silero_vad_palette4", "silero_vad_256ms_pruned_int8"]
)
def test_compiled_models_become_the_packages_they_were(seamline, corpus, tmp_path, name):
    package = corpus / f"models/mlpackage/{name}.mlpackage"
    written = write(seamline, corpus / f"models/mlmodelc/{name}.mlmodelc", tmp_path / "m.mlpackage")
    load_as_mil(written)
    assert read_spec(written).description.input == read_spec(package).description.input
    assert_same_results(written, package)


def peak_memory(*command):
    # A child's peak starts at its parent's size, so a small process stands in between.
    measure = "import os,sys; print(*os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)[2])"
    done = subprocess.run(
        [sys.executable, "-c", measure, *command], capture_output=True, check=True
    )
    return int(done.stdout.splitlines()[-1].split()[2]) * (1 if sys.platform == "darwin" else 1024)


@pytest.mark.parametrize("command", [["opt"], ["fix", "--only=fp32_to_fp16", "--no-verify"]])
def test_more_weights_take_no_more_memory(seamline, tmp_path, monkeypatch, command):
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0")
    peaks = []
    for count in (4, 44):  # of 1 MiB each
        lines = [
            f"const %w{i}: fp32[512,512]\n%x{i + 1} = mil.linear(%x{i}, %w{i})"
            for i in range(count)
        ]
        text = "\n".join(["func main(%x0: fp32[1,512]) {", *lines, f"return %x{count}", "}"])
        (tmp_path / "m.slir").write_text(text)
        source = write(seamline, tmp_path / "m.slir", tmp_path / f"source{count}.mlpackage")
        weight_file(source).parent.mkdir()
        write_stand_in_weights(read_spec(source), weight_file(source).parent)
        output = tmp_path / "out.mlpackage"
        peaks.append(peak_memory(seamline.path, *command, model_file(source), "-o", output))
        assert weight_file(output).stat().st_size >> 19 == count * (2 if command == ["opt"] else 1)
    assert peaks[1] - peaks[0] < 12 << 20


def test_a_failure_leaves_the_old_package_and_nothing_else(seamline, foldable, tmp_path):
    output = write(seamline, foldable, tmp_path / "out.mlpackage")
    before = files_of(tmp_path)

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (700, 700))

    assert "cannot write" in seamline.error(
        "opt", foldable, FOLD, "-o", output, preexec_fn=fill_disk
    )
    assert (files_of(tmp_path), os.listdir(tmp_path)) == (before, ["out.mlpackage"])


def test_what_cannot_be_written_is_refused(seamline, foldable, tmp_path):
    assert "would change the input" in seamline.error("opt", foldable, "-o", foldable)
    output = tmp_path / "out.mlpackage"
    source = tmp_path / "m.slir"
    for body, cause in [
        ("%y = mil.less(%x, %x)", "the output 'y' is bool[2]"),
        ("%y = onnx.Relu(%x)", "has no op onnx.Relu"),
    ]:
        source.write_text(f"func main(%x: fp32[2]) {{\n{body}\nreturn %y\n}}")
        assert cause in seamline.error("opt", source, "--target=bare", "-o", output)
        assert not output.exists()
    (output / "mine").mkdir(parents=True)
    assert "holds mine" in seamline.error("opt", foldable, "-o", output)
    assert os.listdir(output) == ["mine"]


def test_weights_of_another_model_are_refused(seamline, foldable, tmp_path):
    source = without_weights(foldable, tmp_path / "source.mlpackage")
    weight_file(source).parent.mkdir()
    weight_file(source).write_bytes(bytes(4096))
    message = seamline.error("opt", model_file(source), "-o", tmp_path / "out.mlpackage")
    assert "is it another model's?" in message
