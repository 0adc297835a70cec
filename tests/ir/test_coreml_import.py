"""Core ML models of every type, made with coremltools, and files that are none."""

import gzip
import json
import random
import re
import shutil
import struct
import zipfile

import coremltools as ct
import numpy as np
import pytest
from coremltools.converters.mil import Builder as mb
from coremltools.models import datatypes
from coremltools.models.neural_network import NeuralNetworkBuilder
from coremltools.proto import Model_pb2

from tests.support import pytorch_examples
from tests.support.packages import convert, model_file, read_spec


@pytest.fixture
def example(root, tmp_path):
    return shutil.copytree(root / "tests/examples/keyword_spotter.mlpackage", tmp_path / "m")


def save(spec, path):
    path.write_bytes(spec.SerializeToString())
    return path


def shapes_of(seamline, model, tmp_path, *options):
    """The shape of each op's results, by name."""
    text = tmp_path / "shapes.slir"
    seamline.run(
        "opt", model, "--target=bare", "--no-outline", "--no-weights", "-o", text, *options
    )
    found = re.findall(r'%"?([^\s:"~]+)"?(?:~\d+)?: \w+\[([^\]]*)\]', text.read_text())
    return {
        name: tuple(int(d) if d.isdigit() else d for d in dims.split(",")) for name, dims in found
    }


def assert_shapes_are_the_converters(seamline, path, theirs, tmp_path):
    """Returns how many shapes it compared."""
    assert seamline.json("inspect", path)["notes"] == []
    ours = shapes_of(seamline, path, tmp_path)
    compared = [name for name in theirs if name in ours]
    for name in compared:
        assert ours[name] == (tuple(theirs[name]) or (1,)), name
    return len(compared)


def many_layers(x, rows):
    """x is 2x8x12x10, and rows is 5x6."""

    def weights(*shape):
        return np.ones(shape, np.float32)

    volume = mb.expand_dims(x=x, axes=[2])
    picks = mb.reduce_argmax(x=rows, axis=1)
    return [
        mb.conv(x=x, weight=weights(6, 4, 3, 2), groups=2, strides=[2, 3], pad_type="same"),
        mb.conv(
            x=x, weight=weights(4, 8, 3, 3), dilations=[2, 1], pad_type="custom", pad=[0, 1, 2, 3]
        ),
        mb.conv_transpose(x=x, weight=weights(8, 3, 3, 2), strides=[2, 3]),
        mb.conv_transpose(x=x, weight=weights(8, 3, 3, 3), strides=[2, 2], pad_type="same"),
        mb.conv(x=volume, weight=weights(3, 8, 1, 3, 2), strides=[1, 2, 3]),
        mb.max_pool(x=x, kernel_sizes=[3, 2], strides=[2, 3], pad_type="valid"),
        mb.avg_pool(
            x=x,
            kernel_sizes=[3, 3],
            strides=[2, 2],
            pad_type="custom",
            pad=[1, 1, 1, 1],
            ceil_mode=True,
        ),
        mb.max_pool(x=volume, kernel_sizes=[1, 2, 3], strides=[1, 2, 2], pad_type="same"),
        mb.reduce_mean(x=x, axes=[2, 3], keep_dims=True),
        mb.reduce_sum(x=x, axes=[1, -1]),
        mb.reduce_max(x=x),
        mb.pad(x=x, pad=[1, 2, 3, 4], mode="reflect"),
        mb.pad(x=rows, pad=[1, 2, 0, 3]),
        mb.crop(x=x, crop_height=[1, 2], crop_width=[0, 3]),
        mb.upsample_nearest_neighbor(x=x, scale_factor_height=2, scale_factor_width=3),
        mb.upsample_bilinear(x=x, scale_factor_height=1.5, scale_factor_width=0.5),
        mb.resize_bilinear(x=x, target_size_height=7, target_size_width=9),
        mb.space_to_depth(x=x, block_size=2),
        mb.pixel_shuffle(x=x, upscale_factor=2),
        mb.transpose(x=x, perm=[3, 0, 2, 1]),
        mb.reshape(x=x, shape=[4, -1, 5]),
        mb.flatten2d(x=x, axis=2),
        mb.squeeze(x=volume, axes=[2]),
        mb.concat(values=[x, x], axis=-1),
        mb.concat(values=[x, x], axis=1),
        mb.stack(values=[rows, rows], axis=1),
        *mb.split(x=x, split_sizes=[3, 9], axis=2),
        *mb.split(x=x, num_splits=2, axis=1),
        mb.slice_by_index(
            x=x,
            begin=[0, 1, -5, 0],
            end=[1, 7, 0, 9],
            stride=[1, 2, 1, 4],
            end_mask=[False, False, True, False],
            squeeze_mask=[True, False, False, False],
        ),
        mb.sliding_windows(x=rows, axis=1, size=3, stride=2),
        mb.tile(x=rows, reps=[2, 3]),
        mb.gather(x=x, indices=picks, axis=2),
        mb.one_hot(indices=picks, one_hot_vector_size=7, axis=0),
        *mb.topk(x=rows, k=2, axis=0),
        mb.linear(x=rows, weight=weights(3, 6)),
        mb.matmul(x=rows, y=rows, transpose_y=True),
        mb.matmul(x=x, y=weights(10, 4)),
        mb.add(x=rows, y=weights(3, 1, 6)),
        mb.select(cond=mb.greater(x=rows, y=0.0), a=rows, b=weights(2, 1, 1)),
        mb.cumsum(x=rows, axis=1),
        mb.layer_norm(x=x, axes=[3]),
        mb.shape(x=x),
    ]


def test_layer_shapes_are_those_that_coremltools_infers(seamline, tmp_path):
    inputs = [mb.TensorSpec((2, 8, 12, 10)), mb.TensorSpec((5, 6))]
    model = ct.convert(
        mb.program(input_specs=inputs)(many_layers),
        convert_to="neuralnetwork",
        skip_model_load=True,
        debug=True,
    )
    model.save(str(path := tmp_path / "network.mlmodel"))
    shapes = {v.name: v.shape for op in model._mil_program["main"].operations for v in op.outputs}
    assert assert_shapes_are_the_converters(seamline, path, shapes, tmp_path) >= 45


@pytest.mark.parametrize("kind", ["cnn", "transformer", "lstm"])
def test_pytorch_models_plan_as_both_types(seamline, tmp_path, kind):
    network = pytorch_examples.FOLDER / f"{kind}.mlmodel"
    shapes = json.loads((pytorch_examples.FOLDER / "shapes.json").read_text())[kind]
    assert assert_shapes_are_the_converters(seamline, network, shapes, tmp_path) >= 2
    ops = seamline.json("plan", network)["ops"]
    spec = Model_pb2.Model.FromString(network.read_bytes())
    layers = [layer.WhichOneof("layer") for layer in spec.neuralNetwork.layers]
    assert [op["op"] for op in ops] == [name for name in layers if name != "loadConstantND"]

    program = pytorch_examples.package_with_weights(kind, tmp_path)
    body = read_spec(program).mlProgram.functions["main"].block_specializations["CoreML8"]
    ops = seamline.json("plan", program)["ops"]
    assert [(op["index"], op["op"], op["output"]) for op in ops] == [
        (i, op.type, op.outputs[0].name)
        for i, op in enumerate(body.operations)
        if op.type != "const"
    ]
    assert all(op["cost"] is not None for op in ops)


def builder(shape=(3, 8, 8), source="x", result="y", **options):
    return NeuralNetworkBuilder([(source, datatypes.Array(*shape))], [(result, None)], **options)


def test_old_networks_see_their_inputs_with_rank_five(seamline, tmp_path):
    network = builder((24,))
    network.add_reshape("image", "x", "image", (1, 2, 3, 4), mode=0)
    network.add_permute("turn", (0, 3, 1, 2), "image", "turned")
    network.add_slice("cut", "turned", "cut", axis="channel", start_index=1, end_index=-1)
    network.add_reduce("sum", "cut", "summed", axis="HW", mode="sum")
    network.add_sequence_repeat("y", 7, "summed", "y")
    assert shapes_of(seamline, save(network.spec, tmp_path / "m"), tmp_path) == {
        "x": (24,),
        "image": (1, 1, 2, 3, 4),
        "turned": (1, 1, 4, 2, 3),
        "cut": (1, 1, 2, 2, 3),
        "summed": (1, 1, 2, 1, 1),
        "y": (7, 1, 2, 1, 1),
    }


def test_a_flexible_network_is_planned_at_the_shape_given(seamline, tmp_path):
    network = builder()
    network.add_pooling("pool", 2, 2, 2, 2, "MAX", "VALID", "x", "y")
    sizes = network.spec.description.input[0].type.multiArrayType.shapeRange.sizeRanges
    for lower, upper in [(3, 3), (4, 64), (4, -1)]:
        sizes.add(lowerBound=lower, upperBound=upper)
    model = save(network.spec, tmp_path / "m")
    assert shapes_of(seamline, model, tmp_path)["y"] == (1, 1, 3, 4, 4)
    assert shapes_of(seamline, model, tmp_path, "--shape=x=3x20x100")["y"] == (1, 1, 3, 10, 50)


def test_branches_and_loops_pass_on_the_blobs_that_they_set(seamline, tmp_path):
    network = builder((4, 4), disable_rank5_shape_mapping=True)
    network.add_reduce_sum("flag", "x", "flag", reduce_all=True)
    branch = network.add_branch("branch", "flag").branch
    NeuralNetworkBuilder(nn_spec=branch.ifBranch).add_sin("sin", "x", "v")
    NeuralNetworkBuilder(nn_spec=branch.elseBranch).add_cos("cos", "x", "v")
    loop = network.add_loop("loop", max_iterations=3).loop
    NeuralNetworkBuilder(nn_spec=loop.bodyNetwork).add_tanh("tanh", "v", "w")
    network.add_copy("copy", "w", "y")
    model = save(network.spec, tmp_path / "m")
    assert [(op["op"], op.get("path")) for op in seamline.json("plan", model)["ops"]] == [
        ("reduceSum", None),
        ("branch", None),
        ("sin", "1/0"),
        ("cos", "1/1"),
        ("loop", None),
        ("tanh", "2/1"),
        ("copy", None),
    ]
    assert shapes_of(seamline, model, tmp_path)["v"] == (4, 4)


def test_a_layer_that_does_not_fit_gets_a_note_and_a_dangling_name_an_error(seamline, tmp_path):
    network = builder(disable_rank5_shape_mapping=True)
    network.add_reshape_static("odd", "x", "y", (5, 5))
    (note,) = seamline.json("inspect", save(network.spec, tmp_path / "m"))["notes"]
    assert "reshapeStatic 'y'" in note
    network.add_sin("late", "nowhere", "z")
    message = seamline.error("plan", save(network.spec, tmp_path / "m"))
    assert "layer 1 ('late'): 'nowhere' is not defined" in message


def pipeline_of(*stages):
    model = Model_pb2.Model(specificationVersion=6)
    model.description.input.extend(stages[0].description.input)
    model.description.output.extend(stages[-1].description.output)
    model.pipeline.models.extend(stages)
    return model


def test_nested_pipelines_get_a_verdict_per_stage(seamline, tmp_path):
    network = builder(source="x", result="features")
    network.add_activation("relu", "RELU", "x", "features")
    scaler = Model_pb2.Model(specificationVersion=1, scaler={})
    scaler.description.input.extend(network.spec.description.output)
    scaler.description.output.add(name="y").type.doubleType.SetInParent()
    model = save(pipeline_of(pipeline_of(network.spec), scaler), tmp_path / "m")
    ops = seamline.json("plan", model)["ops"]
    assert [(op["op"], op["path"]) for op in ops] == [("activation", "0/0"), ("scaler", "1")]
    assert ops[1]["supported"] == ["cpu"]

    scaler.description.input[0].name = "other"
    message = seamline.error("plan", save(pipeline_of(network.spec, scaler), tmp_path / "m"))
    assert "stage 1: reads 'other', which is no input" in message
    deep = network.spec
    for _ in range(20):
        deep = pipeline_of(deep)
    assert "nest deeper than 16" in seamline.error("plan", save(deep, tmp_path / "m"))


def test_a_compiled_pipeline_of_an_espresso_network(seamline, tmp_path):
    stage = tmp_path / "m/model0"
    stage.mkdir(parents=True)
    conv = {"type": "convolution", "name": "c", "bottom": "x", "top": "y", "K": 3, "C": 8}
    layers = [conv | {"Nx": 3, "Ny": 3}, {"type": "novel", "name": "n", "bottom": "y", "top": "z"}]
    (stage / "model.espresso.net").write_text(json.dumps({"format_version": 200, "layers": layers}))
    shapes = {"x": {"n": 1, "k": 3, "h": 9, "w": 9}, "y": {"n": 1, "k": 8, "h": 7, "w": 7}}
    (stage / "model.espresso.shape").write_text(json.dumps({"layer_shapes": shapes}))
    (tmp_path / "m/model1").mkdir()
    (tmp_path / "m/model1/coremldata.bin").write_bytes(struct.pack("<I", 610))
    found = seamline.json("inspect", tmp_path / "m")
    assert found["op_counts"] == {"convolution": 1, "novel": 1, "nonMaximumSuppression": 1}
    assert found["weight_bytes"] == 8 * 3 * 3 * 3 * 4
    assert shapes_of(seamline, stage / "model.espresso.net", tmp_path)["y"] == (1, 1, 8, 7, 7)

    (stage / "model.espresso.net").write_bytes(b"pbze" + bytes(60))
    assert "model.espresso.net: is compressed" in seamline.error("plan", tmp_path / "m")
    (stage / "model.espresso.net").unlink()
    (stage / "coremldata.bin").write_bytes(struct.pack("<I", 502))
    assert "incomplete or encrypted" in seamline.error("plan", tmp_path / "m")


def test_a_network_has_the_shapes_that_apples_compiler_gave_it(seamline, corpus, tmp_path):
    for name in ("four_recognize", "ssd_ocr"):
        ours = shapes_of(seamline, corpus / f"models/mlmodel/{name}.mlmodel", tmp_path)
        compiled = corpus / f"models/mlmodelc/espresso_{name}.mlmodelc/model.espresso.shape"
        theirs = json.loads(compiled.read_text())["layer_shapes"]
        shared = [blob for blob in theirs if len(ours.get(blob, ())) == 5]
        assert len(shared) > 50
        for blob in shared:
            assert ours[blob] == tuple(theirs[blob].get(a, 1) for a in ("seq", *"nkhw")), blob


def test_a_model_is_known_by_its_content(seamline, example, tmp_path):
    bare = shutil.copy(model_file(example), tmp_path / "model.onnx")
    counts = seamline.json("inspect", example)["op_counts"]
    assert seamline.json("inspect", bare)["op_counts"] == counts
    assert counts["conv"] == 12


def test_damaged_packages_name_the_cause(seamline, example):
    whole = model_file(example).read_bytes()
    spec = read_spec(example)
    body = spec.mlProgram.functions["main"].block_specializations["CoreML7"]
    body.operations[8].inputs["x"].arguments[0].name = "ghost"
    for content, cause in [
        (whole[:20], "is truncated"),
        (whole[:9000], "is truncated"),
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (spec.SerializeToString(), "op 8 (relu 'stem_down_relu'): 'ghost' is not defined"),
    ]:
        model_file(example).write_bytes(content)
        assert cause in seamline.error("plan", example)
        assert cause in seamline.error("plan", model_file(example))
    manifest = example / "Manifest.json"
    manifest.write_text(manifest.read_text().replace("com.apple.CoreML/", "../../"))
    assert "leads outside the model" in seamline.error("plan", example)
    manifest.write_text('{\n"a": }')
    assert "Manifest.json:2:6: this is not valid JSON" in seamline.error("plan", example)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("m.pt", ["archive/data.pkl"], "PyTorch"),
        ("m.pth", b"\x80\x02\x8a\nl\xfc\x9c", "PyTorch"),
        ("m.keras", ["config.json", "model.weights.h5"], "Keras"),
        ("m.h5", b"\x89HDF\r\n\x1a\n", "Keras"),
        ("m.zip", ["m.mlpackage/Manifest.json"], "unzip it"),
        ("m.aimodel", b"anything", "Core AI"),
        ("m.safetensors", struct.pack("<Q", 9) + b'{"w": {}}', "no graph"),
        ("m.mlmodel", gzip.compress(b"x"), "unpack it"),
        ("m.mlmodel", random.Random(1).randbytes(8000), "encrypted"),
        ("m.txt", b"hello", "Seamline reads Core ML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_get_advice(seamline, tmp_path, name, content, advice):
    if isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    else:
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member in content:
                archive.writestr(member, "")
    assert advice in seamline.error("plan", tmp_path / name)


def test_inspect_tells_an_image_from_a_tensor(seamline, tmp_path):
    specs = [mb.TensorSpec((1, 3, 8, 8))]
    inputs = [ct.ImageType("x", shape=(1, 3, 8, 8))]
    path = convert(lambda x: mb.relu(x=x), specs, tmp_path / "m.mlpackage", inputs=inputs)
    (function,) = seamline.json("inspect", path)["functions"]
    assert (function["inputs"][0]["image"], "image" in function["outputs"][0]) == (True, False)
    assert "x: fp32[1,3,8,8] (image)" in seamline.text("inspect", path)
