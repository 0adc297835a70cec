"""Each way of installing does the main job, from another folder and without the source."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

pytestmark = pytest.mark.install


@pytest.fixture
def folder(root, tmp_path):
    shutil.copytree(root / "tests/examples/keyword_spotter.mlpackage", tmp_path / "m.mlpackage")
    return tmp_path


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("route", ["from_cmake", "from_git", "from_wheel"])
def test_the_commands_plan_draw_and_explain_themselves(request, route, folder, seamline):
    programs = request.getfixturevalue(route) / "bin"
    arguments = ["plan", "m.mlpackage", "--json", "-o", "plan.svg", "-o", "plan.html"]
    done = run(folder, programs / "seamline", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == seamline.json("plan", folder / "m.mlpackage")
    assert "cumsum" in "".join(ElementTree.parse(folder / "plan.svg").getroot().itertext())
    seamline.run("plan", folder / "m.mlpackage", "-o", folder / "a.svg", "-o", folder / "a.html")
    for extension in ("svg", "html"):
        assert (folder / f"plan.{extension}").read_text() == (folder / f"a.{extension}").read_text()

    done = run(folder, programs / "seamline", "plan", "gone.onnx")
    assert (done.returncode, done.stderr) == (2, seamline.error("plan", "gone.onnx", cwd=folder))
    assert "--time" in run(folder, programs / "seamline-capture", "--help").stdout


def test_cmake_installs_no_headers_or_libraries(from_cmake):
    files = {str(path.relative_to(from_cmake)) for path in from_cmake.rglob("*") if path.is_file()}
    assert files == {"bin/seamline", "bin/seamline-capture"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_wheel_takes_only_the_c_and_cpp_runtimes_from_the_system(from_wheel, folder):
    script = """
def libraries(): return {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}
of_python = libraries()
import seamline
assert "cumsum" in seamline.plan("m.mlpackage").svg()
assert not any("cairo" in path for path in libraries())
seamline.plan("m.mlpackage", output=["a.png", "a.pdf"])
print(*(libraries() - of_python))
"""
    done = run(folder, from_wheel / "bin/python", "-c", script)
    assert done.returncode == 0, done.stderr
    paths = done.stdout.split()
    assert any("gvplugin_dot_layout" in path for path in paths)
    assert any("libcairo" in path for path in paths)
    outside = [Path(path) for path in paths if not path.startswith(str(from_wheel))]
    names = {path.name.split(".")[0] for path in outside if "lib-dynload" not in path.parts}
    assert names <= {
        "libstdc++",
        "libgcc_s",
        "libm",
        "libz",
        "libbz2",
        "liblzma",
    }  # two are Python's


@pytest.mark.parametrize("route", ["from_cmake", "from_git", "from_wheel"])
def test_png_and_pdf_do_not_depend_on_the_time(request, route, folder, seamline):
    program = request.getfixturevalue(route) / "bin/seamline"
    for stem, zone in [("a", "UTC0"), ("b", "IST-5:30")]:
        outputs = ["-o", f"{stem}.png", "-o", f"{stem}.pdf"]
        done = run(folder, "env", f"TZ={zone}", program, "plan", "m.mlpackage", *outputs)
        assert (done.returncode, done.stderr) == (0, "")
    for extension in ("png", "pdf"):
        assert (folder / f"a.{extension}").read_bytes() == (folder / f"b.{extension}").read_bytes()
    assert b"CreationDate" not in (folder / "a.pdf").read_bytes()
    seamline.run("plan", folder / "m.mlpackage", "-o", folder / "source.png")
    with Image.open(folder / "a.png") as ours, Image.open(folder / "source.png") as source:
        assert ours.size == pytest.approx(source.size, rel=0.1)  # the system's fonts may differ
        assert len(ours.getcolors(1 << 24)) > 100  # as only text gives


def test_a_closed_pipe_ends_the_installed_command_quietly(from_wheel, folder):
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [from_wheel / "bin/seamline", "plan", folder / "m.mlpackage"]
    done = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE, check=False)
    os.close(write_end)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_a_type_checker_sees_the_package(from_wheel, tmp_path):
    (tmp_path / "user.py").write_text(
        "import seamline\n"
        'plan = seamline.plan("m.mlpackage", target="m4", shape={"x": (1, 3)})\n'
        "count: int = len(plan.switches) + plan.ops[0].index\n"
        "wrong: int = plan.ops[0].device\n"
        'seamline.fix("m.mlpackage", tagret="m4")\n'
        'label: str = seamline.plan("m.mlpackage", target=["m1", "m4"]).cases[0].label\n'
        'kind: str = seamline.check(["a.onnx", "b.onnx"], max_switches=2).findings[0].kind\n'
        'seamline.plan("m.mlpackage", all_shapes=True).ops\n'
    )
    python = f"--python-executable={from_wheel}/bin/python"
    report = run(tmp_path, sys.executable, "-m", "mypy", "--strict", python, "user.py").stdout
    lines = {line.split(":")[1] for line in report.splitlines() if ": error:" in line}
    assert lines == {"4", "5", "8"}
