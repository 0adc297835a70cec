"""Any input may come from a pipe, and may have any name."""

import json
import os
import shlex
import shutil
import socket
import subprocess

import numpy as np
import pytest

MODEL = "seamline-ir 1\nfunc main(%x: fp16[1,8]) {\n%y = mil.tan(%x)\nreturn %y\n}"


@pytest.fixture(scope="module")
def home(seamline, root, tmp_path_factory):
    """A file of each kind."""
    folder = tmp_path_factory.mktemp("inputs")
    examples = root / "tests/examples"
    for name in ("cnn.onnx", "cnn.mlmodel"):
        shutil.copy(examples / "pytorch" / name, folder)
    for name in ("ethos.pte", "ethos.etrecord"):
        shutil.copy(examples / "executorch" / name, folder)
    entry = {"function": "main", "op": "tan", "output": "y"}
    (folder / "map.json").write_text(json.dumps({"source_map": [entry]}))
    shutil.copytree(examples / "pytorch/block.mlpackage", folder / "block.mlpackage")
    shutil.copytree(examples / "dsp", folder, dirs_exist_ok=True)
    shutil.copy(examples / "experiments/tan.rules", folder)
    (folder / "m.slir").write_text(MODEL)
    (folder / "settings.json").write_text('{"baseline": "baseline.json", "no_fallbacks": true}')
    np.save(folder / "x.npy", np.ones((1, 8), np.float16))
    seamline.run("check", "m.slir", "--save-baseline", "baseline.json", cwd=folder)
    seamline.run("plan", "m.slir", "-o", "plan.json", cwd=folder)
    return folder


# The file in braces is the one that comes another way.
COMMANDS = [
    "plan {m.slir}",
    "plan {cnn.mlmodel} -t m1,m4",
    "plan {cnn.onnx} m.slir",
    "check {cnn.onnx}",
    "inspect {cnn.onnx}",
    "opt {cnn.onnx} --passes dead-code -o out.onnx",
    "fix {m.slir} -o out.mlpackage",
    "plan m.slir --rules {tan.rules} -t m1,m4",
    "opt m.slir --try {tan.rules}",
    "plan net.slir -t {dsp.json}",
    "plan m.slir --source-map {map.json}",
    "plan {ethos.pte} --etrecord ethos.etrecord",
    "plan ethos.pte --etrecord {ethos.etrecord}",
    "plan m.slir --param x={x.npy} -t m1,m4",
    "run m.slir --input x={x.npy}",
    "verify m.slir {m.slir}",
    "check m.slir --baseline {baseline.json} -o out.md",
    "check m.slir --settings {settings.json}",
    "check m.slir --recorded {plan.json}",
    "compare {baseline.json} m.slir",
    "compare m.slir {plan.json}",
    "diff m.slir {plan.json}",
]


def without_names(value):
    """All but the strings, some of which name the files."""
    if isinstance(value, dict):
        return {key: without_names(member) for key, member in value.items()}
    if isinstance(value, list):
        return [without_names(member) for member in value]
    return None if isinstance(value, str) else value


def in_shell(seamline, home, line):
    done = subprocess.run(
        ["bash", "-c", line.replace("SEAMLINE", shlex.quote(str(seamline.path)))],
        cwd=home,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_a_pipe_or_an_odd_name_gives_what_the_file_does(seamline, home, command):
    head, name, tail = command.replace("}", "{").split("{")
    odd = "./[v1,v2]" if "-t " in head[-3:] else "[v1,v2]"  # a target's path needs a slash
    results = []
    for line in (
        f"SEAMLINE {head}{name}{tail} --json",
        f"SEAMLINE {head}<(cat {name}){tail} --json",
        f"cat {name} | SEAMLINE {head}/dev/stdin{tail} --json",
        f"cp {name} '{odd}'; SEAMLINE {head}'{odd}'{tail} --json",
    ):
        status, out, error = in_shell(seamline, home, line)
        assert status in (0, 1), error
        results.append((status, without_names(json.loads(out))))
    assert results[1:] == results[:1] * 3


@pytest.mark.parametrize("name", ["[v1]", "[]", "[[v1]]", "++", "%%", "{}", "a,b"])
def test_a_name_is_taken_as_it_is(seamline, tmp_path, name):
    (tmp_path / name).write_text(MODEL)
    assert seamline.json("plan", name, cwd=tmp_path)["model"] == name
    assert seamline.json("inspect", name, cwd=tmp_path)["model"] == name


def test_one_named_pipe_serves_twice(seamline, home):
    line = "mkfifo twice; cat m.slir > twice & SEAMLINE compare twice twice --json"
    assert json.loads(in_shell(seamline, home, line)[1])["unchanged"]


def test_standard_input_may_be_a_socket(seamline):
    ours, theirs = socket.socketpair()
    with theirs:
        with ours:
            ours.sendall(MODEL.encode())
        assert seamline.json("inspect", "/dev/stdin", stdin=theirs)["op_counts"] == {"tan": 1}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("plan m.slir --rules <(false)", "the pipe is empty"),
        ("plan /dev/zero", "not a regular file"),
        ("plan <(cat /dev/zero)", "a pipe may give 2.0 GiB"),
    ],
)
def test_a_pipe_that_fails_or_never_ends_is_refused(seamline, home, line, cause):
    status, _, error = in_shell(seamline, home, f"SEAMLINE {line}")
    assert status == 2 and cause in error


def test_a_pipe_inside_a_package_is_not_waited_for(seamline, home, tmp_path):
    package = shutil.copytree(home / "block.mlpackage", tmp_path / "m.mlpackage")
    (inner := package / "Data/com.apple.CoreML/model.mlmodel").unlink()
    os.mkfifo(inner)
    assert "not a regular file" in seamline.error("plan", package, timeout=60)
