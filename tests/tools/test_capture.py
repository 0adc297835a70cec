"""The capture script, over coremltools' real Python classes and a stand-in for its native layer."""

import importlib
import json
import os
import platform
import shutil
import subprocess
import sys

import numpy as np
import pytest

ANALYTICS = r"""
tensor<fp16, [1, 8]> x_4D454D5F4F5054 = tensor_buffer_to_tensor<ios17>(input = x)[SelectedBackend = string("bnns")];
tensor<fp16, [1, 8]> y_4D454D5F4F5054 = tan(x = x_4D454D5F4F5054)[EstimatedRuntime = dict<string, fp64>({{"bnns", 1.5e-05}, {"classic_cpu", 0.25}}), SelectedBackend = string("bnns"), ValidationMessage = dict<string, string>({{"ane", "No \"tan\" here, {sorry})"}})];
"""  # noqa: E501


class Mac:
    def __init__(self, root, home):
        self.runner, self.home = root / "tests/support/fake_mac.py", home
        self.answers("sw_vers", "15.2")
        self.answers("sysctl", "Apple M4 Pro")

    def answers(self, command, text):
        (self.home / command).write_text(f"#!/bin/sh\necho '{text}'\n")
        (self.home / command).chmod(0o755)

    def capture(self, *args, status=0):
        path = f"{self.home}{os.pathsep}{os.environ['PATH']}"
        env = {**os.environ, "HOME": str(self.home), "TMPDIR": str(self.home), "PATH": path}
        command = [sys.executable, "-B", self.runner, *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status == 2 else done.stdout

    def events(self, name):
        events = map(json.loads, (self.home / "native.log").read_text().splitlines())
        return [event for event in events if event["event"] == name]


@pytest.fixture
def mac(root, tmp_path):
    return Mac(root, tmp_path)


@pytest.fixture
def script(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "tools/python/assets")
    return importlib.import_module("seamline_capture")


def package(seamline, path, text):
    source = path.parent.parent / "source.slir"
    source.write_text(f'seamline-ir 1\nformat "mlprogram"\n{text}')
    path.parent.mkdir(exist_ok=True)
    seamline.run("opt", source, "--passes", "infer-types", "-o", path)
    return path


@pytest.fixture
def tan(seamline, tmp_path):
    text = "func main(%x: fp16[1,8]) { %y = mil.tan(%x) return %y }"
    return package(seamline, tmp_path / "models/tan.mlpackage", text)


def network(name, source, result):
    from coremltools.models import datatypes, neural_network

    shape = datatypes.Array(1, 4, 4)
    net = neural_network.NeuralNetworkBuilder([(source, shape)], [(result, shape)])
    one = np.ones((1, 1, 1, 1))
    net.add_convolution(
        name, 1, 1, 1, 1, 1, 1, "same", 1, one, None, False, False, None, source, name
    )
    net.add_activation(f"{name}_relu", "RELU", name, result)
    return net.spec


def test_every_kind_of_model_is_recorded_as_diff_and_learn_read_it(seamline, mac, tan):
    import coremltools as ct

    folder = tan.parent
    nested = """func main(%x: fp16[1,1,4,4], %s: state<fp16[1]>) {
        %m = mil.reduce_max(%x)
        %p = mil.greater(%m, fp16[](0.0))
        %y = mil.cond(%p) block() { %a = mil.relu(%x) return %a }
            block() { %b = mil.conv(%x, fp16[1,1,1,1]([2.0])) return %b }
        %old = mil.read_state(%s)
        %z = mil.add(%y, %old)
        return %z }"""
    package(seamline, folder / "nested.mlpackage", nested)
    stages = [network("first", "x", "y"), network("second", "y", "z")]
    ct.utils.save_spec(stages[0], str(folder / "layers.mlmodel"))
    pipeline = ct.proto.Model_pb2.Model(specificationVersion=1, pipeline={"models": stages})
    pipeline.description.input.extend(stages[0].description.input)
    pipeline.description.output.extend(stages[1].description.output)
    ct.utils.save_spec(pipeline, str(folder / "stages.mlmodel"))
    (mac.home / "analytics.mil").write_text(ANALYTICS)

    assert "4 of 4 recorded" in mac.capture(folder, "--units", "cpu-and-ne", "--time", "--runs", 4)
    assert {event["units"] for event in mac.events("plan") + mac.events("load")} == {"CPU_AND_NE"}
    assert [event["state"] for event in mac.events("predict")].count("state") == 5

    def recorded(name):
        model = next(folder.glob(f"{name}.ml*"))
        path = folder / f"{name}.m4-pro.cpu-and-ne.plan.json"
        ops = seamline.json("diff", model, path, status=(0, 1))["ops"]
        return json.loads(path.read_text()), [(op.get("path"), op["actual"]) for op in ops]

    capture, _ = recorded("tan")
    assert (capture["chip"], capture["os"]) == ("m4-pro", "macOS 15.2")
    assert capture["ops"] == [
        {
            **{"function": "main", "index": 0, "op": "ios17.tan", "output": "y"},
            **{"preferred": "cpu", "supported": ["cpu", "gpu"], "cost": None, "backend": "bnns"},
            "estimates": {"bnns": 1.5e-05, "classic_cpu": 0.25},
            "messages": {"ane": 'No "tan" here, {sorry})'},
        }
    ]
    assert [times["runs"] for times in capture["times"].values()] == [3, 3, 4]
    inner = [(path[-2:], device) for path, device in recorded("nested")[1] if path]
    assert inner == [("/0", "cpu"), ("/1", "ane")]
    assert recorded("layers")[1] == [(None, "ane"), (None, "cpu")]
    assert recorded("stages")[1] == [("0", "ane"), ("0", "cpu"), ("1", "ane"), ("1", "cpu")]
    assert "4 models" in seamline.text("learn", folder, "-o", mac.home / "chip.json")


def test_a_folder_run_survives_hangs_and_crashes_and_resumes(mac, tan):
    for name in ("a_hang", "b_crash"):
        shutil.copytree(tan, tan.with_stem(name))
    (tan.parent / "c_damaged.mlmodel").write_text("not a model")
    lines = mac.capture(tan.parent, "--units=all", "--timeout=3", status=1).splitlines()
    assert (
        lines[0] == "[1/4] a_hang.mlpackage (all) failed: no answer in 3 s (--timeout allows more)"
    )
    assert lines[1] == "[2/4] b_crash.mlpackage (all) failed: Core ML crashed (exit status 134)"
    assert "c_damaged.mlmodel (all) failed: DecodeError" in lines[2]
    assert lines[3] == "[4/4] tan.mlpackage (all) CPU 1"

    again = mac.capture(tan.parent, "--units=all", status=1)
    assert (again.count("failed earlier"), again.count("recorded earlier")) == (3, 1)
    assert len(mac.events("compile")) == 4
    assert not list(mac.home.glob("seamline-capture-*"))


def test_a_phone_is_asked_through_the_experimental_api(mac, tan):
    output = mac.home / "phone.json"
    mac.capture(tan, "--device", "--chip", "A17 Pro", "--team", "TEAM", "-o", output)
    capture = json.loads(output.read_text())
    assert (capture["chip"], capture["os"]) == ("a17-pro", "iOS 26.1")
    assert [(op["preferred"], op["cost"]) for op in capture["ops"]] == [("gpu", 0.5)]
    assert mac.events("launch")[0]["team"] == "TEAM"
    assert "Test phone" not in output.read_text()


def test_bad_usage_is_explained(mac, tan):
    assert "no such file" in mac.capture(mac.home / "gone.mlpackage", status=2)
    assert "needs --chip" in mac.capture(tan, "--device", status=2)
    assert "outside the model" in mac.capture(tan, "-o", tan / "Manifest.json", status=2)
    mac.answers("sw_vers", "14.3.1")
    assert "from macOS 14.4 on" in mac.capture(tan, status=2)


def test_a_coremltools_that_cannot_reach_core_ml_stops_the_run(mac, tan, monkeypatch):
    monkeypatch.setenv("FAKE_MAC_LACKS_NATIVE", "1")
    assert "cannot reach Core ML" in mac.capture(tan.parent, status=2)
    assert not list(mac.home.rglob("*.failed"))


def test_off_a_mac_it_says_so(script, monkeypatch, capsys):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    assert script.main(["model.mlpackage"]) == 2
    assert "only a Mac can ask Core ML" in capsys.readouterr().err


def test_an_input_is_generated_for_every_feature_type(script):
    from coremltools.proto.FeatureTypes_pb2 import FeatureType

    def value(**kind):
        return script.generate(FeatureType(**kind))

    ranged = {"dataType": "INT32", "shapeRange": {"sizeRanges": [{"lowerBound": 2}, {}]}}
    assert value(multiArrayType=ranged).tolist() == [[1], [1]]
    assert value(multiArrayType={"dataType": "FLOAT16", "shape": [2, 3]}).shape == (2, 3)
    for space, mode in {"BGR": "RGB", "GRAYSCALE": "L", "GRAYSCALE_FLOAT16": "F"}.items():
        image = value(imageType={"width": 5, "height": 2, "colorSpace": space})
        assert (image.mode, image.size) == (mode, (5, 2))
    assert [type(value(**{f"{k}Type": {}})) for k in ("int64", "double", "string")] == [
        int,
        float,
        str,
    ]
    assert value(dictionaryType={"int64KeyType": {}}) == {1: 0.5}
    assert value(sequenceType={"stringType": {}, "sizeRange": {"lowerBound": 2}}) == ["a", "a"]


def test_real_compiled_models_give_their_inputs(script, corpus):
    models = sorted((corpus / "models/mlmodelc").glob("*/metadata.json"))
    models = [path for path in models if path.with_name("coremldata.bin").exists()]
    assert len(models) > 5
    for metadata in models:
        names = [entry["name"] for entry in json.loads(metadata.read_text())[0]["inputSchema"]]
        assert [feature.name for feature in script.read_description(metadata.parent).input] == names


def test_real_analytics_files_are_read_in_full(script, corpus):
    files = sorted((corpus / "recorded/analytics").rglob("*.mil"))
    assert len(files) > 70
    for path in files:
        lines = [line for line in path.read_text().splitlines() if "SelectedBackend" in line]
        lines = [line for line in lines if "tensor_buffer" not in line]
        ops = script.read_analytics(path.read_text()).values()
        for key, word in {
            "backend": "",
            "messages": "ValidationM",
            "estimates": "EstimatedR",
        }.items():
            assert sum(key in op for op in ops) == sum(word in line for line in lines), path
