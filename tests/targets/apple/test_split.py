"""`split`: the pieces load alone, and chained by the manifest they give the model's results."""

import json

import coremltools as ct
import numpy as np
import pytest
from coremltools.converters.mil import Builder as mb

from tests.support import mil_eval, mil_program
from tests.support.packages import convert, files_of, load_as_mil, read_spec, weight_file

RANDOM = np.random.default_rng(0)


@pytest.fixture
def example(root):
    return root / "tests/examples/keyword_spotter.mlpackage"


def assert_chain_matches(folder, model):
    """Runs the pieces as an app would, knowing only the manifest."""
    manifest = json.loads((folder / "split.json").read_text())
    whole = mil_program.read(model)
    shapes = {port["name"]: port["shape"] for port in manifest["inputs"]}
    made = {None: mil_eval.random_inputs(whole, shapes=shapes)}
    for piece in manifest["pieces"]:
        load_as_mil(folder / piece["file"])
        inputs = {port["name"]: made[port["from"]][port["name"]] for port in piece["inputs"]}
        made[piece["file"]] = mil_eval.run(mil_program.read(folder / piece["file"]), inputs)
        for port in piece["outputs"]:
            assert list(made[piece["file"]][port["name"]].shape) == port["shape"]
    expected = mil_eval.run(whole, made[None])
    outputs = {port["name"]: made[port["from"]][port["name"]] for port in manifest["outputs"]}
    mil_eval.assert_close(outputs, {name: expected[name] for name in whole.outputs})


def test_there_is_a_piece_per_segment(seamline, example, tmp_path):
    manifest = seamline.json("split", example, "-o", tmp_path / "pieces")
    regions = seamline.json("plan", example, "--merge-regions")["regions"]
    assert len(regions) > 2
    assert [piece["devices"] for piece in manifest["pieces"]] == [[r["device"]] for r in regions]
    assert sum(piece["ops"] for piece in manifest["pieces"]) == 41
    for piece in manifest["pieces"]:
        units = {"ane": "cpu-and-ne", "cpu": "cpu-only"}[piece["devices"][0]]
        assert piece["compute_units"] == units
        program = load_as_mil(tmp_path / "pieces" / piece["file"])["main"]
        assert list(program.inputs) == [port["name"] for port in piece["inputs"]]


@pytest.mark.parametrize("target", ["iOS15", "iOS17"])
def test_masks_scalars_and_weights_cross_cuts_exactly(seamline, tmp_path, target):
    def network(x):
        shared = mb.const(val=RANDOM.normal(size=(8, 8)).astype(np.float16))
        x = mb.linear(x=mb.cast(x=x, dtype="fp16"), weight=shared, name="hidden")
        mask = mb.greater(x=x, y=np.float16(0), name="mask")
        total = mb.reduce_sum(x=x, name="total")
        early = mb.cast(x=x, dtype="fp32", name="early")
        x = mb.select(cond=mask, a=mb.mul(x=x, y=total), b=x, name="chosen")
        x = mb.linear(x=x, weight=RANDOM.normal(size=(8, 8)).astype(np.float16))
        x = mb.cast(x=mb.linear(x=x, weight=shared), dtype="fp32")
        return mb.add(x=x, y=early, name="y"), early

    model = convert(network, [mb.TensorSpec((2, 8))], tmp_path / "m.mlpackage", target)
    cuts = ["--at=chosen", "--at=mask,total,early"]
    pieces = seamline.json("split", model, *cuts, "-o", tmp_path / "pieces")["pieces"]
    half = "fp32" if target == "iOS15" else "fp16"
    assert {(p["name"], p["dtype"], *p["shape"]) for p in pieces[1]["inputs"]} == {
        ("hidden", half, 2, 8),
        ("mask", "int32", 2, 8),
        ("total", half, 1),
    }
    assert_chain_matches(tmp_path / "pieces", model)
    first = tmp_path / "pieces" / pieces[0]["file"]
    assert weight_file(first).stat().st_size < weight_file(model).stat().st_size
    assert read_spec(first).specificationVersion == read_spec(model).specificationVersion


def test_an_image_input_and_a_nested_block_survive(seamline, tmp_path):
    def network(image):
        x = mb.relu(x=image, name="lit")
        flag = mb.greater(x=mb.reduce_mean(x=x), y=0.1)
        x = mb.cond(pred=flag, _true_fn=lambda: mb.add(x=x, y=image), _false_fn=lambda: mb.sin(x=x))
        return mb.tanh(x=x, name="y")

    shape = (1, 3, 4, 4)
    inputs = [ct.ImageType("image", shape)]
    model = convert(network, [mb.TensorSpec(shape)], tmp_path / "m.mlpackage", inputs=inputs)
    for piece in seamline.json("split", model, "--at=lit", "-o", tmp_path / "pieces")["pieces"]:
        described = read_spec(tmp_path / "pieces" / piece["file"]).description
        assert described.input[0] == read_spec(model).description.input[0]
    assert_chain_matches(tmp_path / "pieces", model)


@pytest.mark.parametrize("labels", [["no", "yes"], [3, 7]])
def test_a_classifier_keeps_its_labels(seamline, tmp_path, labels):
    def network(x):
        return mb.softmax(x=mb.relu(x=x, name="lit"))

    options = {"classifier_config": ct.ClassifierConfig(labels)}
    model = convert(network, [mb.TensorSpec((1, 2))], tmp_path / "m.mlpackage", **options)
    pieces = seamline.json("split", model, "--at=lit", "-o", tmp_path / "pieces")["pieces"]
    whole, last = read_spec(model), read_spec(tmp_path / "pieces" / pieces[-1]["file"])

    def classify(spec):
        function = spec.mlProgram.functions["main"]
        op = function.block_specializations[function.opset].operations[-1]
        return op.type, list(op.outputs), op.inputs["classes"]

    assert classify(last) == classify(whole)
    assert list(last.description.output) == list(whole.description.output)
    assert last.description.predictedFeatureName == "classLabel"
    options = ["--strategy=greedy", "--allow=relu,softmax", "-o", tmp_path / "pieces"]
    pieces = seamline.json("split", model, *options)["pieces"]
    assert [piece["devices"] for piece in pieces] == [["cpu", "ane"]]


def test_weights_that_were_never_fetched_get_a_note(seamline, tmp_path):
    def network(x):
        return mb.linear(x=x, weight=RANDOM.normal(size=(8, 8)).astype(np.float32))

    model = convert(network, [mb.TensorSpec((1, 8))], tmp_path / "m.mlpackage")
    assert seamline.json("split", model, "-o", tmp_path / "pieces")["notes"] == []
    weight_file(model).write_text("version https://git-lfs.github.com/spec/v1\nsize 384\n")
    [note] = seamline.json("split", model, "-o", tmp_path / "pieces")["notes"]
    assert "will not load: weight.bin: is a Git LFS pointer" in note


def test_a_real_model_with_compressed_weights_chains(seamline, corpus, tmp_path):
    model = corpus / "models/mlpackage/silero_vad_palette4.mlpackage"
    ops = seamline.json("plan", model)["ops"]
    cuts = [f"--at={ops[len(ops) * third // 3]['output']}" for third in (1, 2)]
    assert len(seamline.json("split", model, *cuts, "-o", tmp_path / "pieces")["pieces"]) == 3
    assert_chain_matches(tmp_path / "pieces", model)


STATEFUL = """
func main(%x: fp16[1,256,128,128], %cache: state<fp16[1,256,128,128]>) {
  const %w: fp16[256,256,3,3]
  %old = mil.read_state(%cache)
  %sum = mil.add(%x, %old)
  %a = mil.conv(%sum, %w, pad_type: "same")
  %b = mil.cumsum(%a)
  %c = mil.conv(%b, %w, pad_type: "same")
  mil.write_state(%cache, %c)
  %y = mil.conv(%c, %w, pad_type: "same")
  return %y
}
"""


def test_a_state_stays_in_one_piece(seamline, tmp_path):
    (model := tmp_path / "m.slir").write_text(STATEFUL)
    options = ["--units=cpu-and-ne", "-o", tmp_path / "pieces"]
    manifest = seamline.json("split", model, *options)
    holders = [p for p in manifest["pieces"] if any("state" in port for port in p["inputs"])]
    assert [piece["devices"] for piece in holders] == [["cpu", "ane"]]
    assert "'cache' is state<" in manifest["notes"][0]
    assert "cannot pass between models" in seamline.error("split", model, "--at=a", *options)


def test_bad_requests_write_nothing(seamline, example, tmp_path):
    pieces = tmp_path / "pieces"
    for options, cause in [
        (["--at=centered"], "did you mean 'centred'"),
        (["--at=words"], "leaves a piece with no ops"),
        (["--at=centred", "--at=centred"], "leaves a piece with no ops"),
        (["--target=bare"], "needs an Apple chip"),
    ]:
        assert cause in seamline.error("split", example, *options, "-o", pieces)
    assert list(tmp_path.iterdir()) == []


def test_only_an_earlier_split_is_replaced(seamline, example, tmp_path):
    pieces = tmp_path / "pieces"
    seamline.run("split", example, "-o", pieces)
    first = files_of(pieces)
    seamline.run("split", example, "--at=centred", "-o", pieces)
    assert len([path for path in pieces.iterdir() if path.name != ".seamline-receipt"]) == 3
    seamline.run("split", example, "-o", pieces)
    assert files_of(pieces) == first
    (pieces / "notes.txt").write_text("mine")
    assert "holds notes.txt" in seamline.error("split", example, "-o", pieces)
    assert (pieces / "notes.txt").exists()
