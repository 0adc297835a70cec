"""The GitHub Action's main step, with the variables that a runner would give it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.support.running import text_model


@pytest.fixture(scope="module")
def action(root):
    return yaml.safe_load((root / "tools/action/action.yml").read_text())


@pytest.fixture
def step(action, seamline, root, tmp_path):
    """Runs the step's own script in a workspace that has the example as m.mlpackage."""
    workspace, temp = tmp_path / "workspace", tmp_path / "temp"
    shutil.copytree(root / "tests/examples/keyword_spotter.mlpackage", workspace / "m.mlpackage")
    (programs := temp / "seamline-venv/bin").mkdir(parents=True)
    (programs / "python").symlink_to(sys.executable)
    (programs / "seamline").symlink_to(seamline.path)
    (check,) = [one for one in action["runs"]["steps"] if one.get("id") == "check"]

    def run(**inputs):
        values = {name: about.get("default", "") for name, about in action["inputs"].items()}
        values |= {name.replace("_", "-"): value for name, value in inputs.items()}
        files = {"GITHUB_OUTPUT": temp / "output", "GITHUB_STEP_SUMMARY": temp / "summary"}
        for file in files.values():
            file.write_text("")
        variables = {
            name: values[re.fullmatch(r"\${{ inputs\.(.*) }}", text)[1]]
            for name, text in check["env"].items()
        }
        variables |= files | {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": root / "tools/action"}
        script = ["bash", "-eo", "pipefail", "-c", check["run"]]
        done = subprocess.run(
            script,
            cwd=workspace,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.stderr == ""
        return SimpleNamespace(
            status=done.returncode,
            commands=re.sub(
                r"(?s)::stop-commands::(\w+)\n.*::\1::\n", "", done.stdout
            ).splitlines(),
            outputs=dict(line.split("=", 1) for line in (temp / "output").read_text().splitlines()),
            summary=(temp / "summary").read_text(),
        )

    run.workspace = workspace
    return run


def test_a_failure_fails_the_step_and_marks_its_line(step, seamline, action):
    ops = seamline.json("plan", step.workspace / "m.mlpackage")["ops"]
    lines = [
        {"function": "main", "op": op["op"], "output": op["output"], "file": "a, b.py", "line": 41}
        for op in ops
    ]
    (step.workspace / "map.json").write_text(json.dumps({"source_map": lines}))
    done = step(model="m.mlpackage", target="m1,m4", source_map="map.json", args="--no-fallbacks")
    assert (done.status, done.outputs["passed"]) == (1, "false")
    assert done.outputs.keys() == action["outputs"].keys()
    assert "fails 2 of 2 cases" in done.summary
    assert not json.loads(Path(done.outputs["json"]).read_text())["passed"]
    start = "::error file=a%2C b.py,line=41,title=Seamline%3A fallback/cumsum::"
    (marked,) = [command for command in done.commands if command.startswith(start)]
    assert "%0Athe ANE has no cumsum [cumsum]%0A" in marked


def test_thresholds_decide_and_globs_find_models(step):
    shutil.copytree(step.workspace / "m.mlpackage", step.workspace / "more/n.mlpackage")
    assert step(model="m.mlpackage", max_switches="5").status == 1
    done = step(model="m.mlpackage\n more/*.mlpackage\n", max_switches="6", min_offload="50%")
    assert (done.status, done.outputs["passed"], done.commands) == (0, "true", [])
    assert "2 models" in done.summary


def test_code_scanning_takes_the_place_of_annotations(step):
    assert step(model="m.mlpackage").commands
    assert not step(model="m.mlpackage", code_scanning="true").commands


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"model": ""}, "'model' is empty"),
        ({"model": "gone/*.onnx"}, "gone/*.onnx: cannot open"),
        ({"model": "--help"}, "--help: cannot open"),
        ({"model": "m.mlpackage", "args": "--help"}, "was not checked"),
        ({"model": "m.mlpackage", "args": "--deny 'relu"}, "'args': No closing quotation"),
        ({"model": "m.mlpackage", "code_scanning": "yes"}, "true or false"),
    ],
)
def test_bad_input_fails_and_says_why(step, inputs, cause):
    done = step(**inputs)
    assert (done.status, done.outputs) == (2, {})
    (command,) = done.commands
    assert command.startswith("::error ") and cause in command


def test_inputs_and_names_stay_data(step, action):
    assert not any("${{" in one.get("run", "") for one in action["runs"]["steps"])
    for name in action["inputs"]:
        step(**{"model": "m.mlpackage", name: "$(touch ran) `touch ran`; touch ran"})
    assert not (step.workspace / "ran").exists()

    value = '%"\\x0a::notice::quoted"'
    text_model(step.workspace, "%x: fp16[1,8]", f"{value} = mil.acos(%x)", f"return {value}")
    (command,) = step(model="m.slir").commands
    assert command.startswith("::warning file=m.slir,") and "quoted" in command
