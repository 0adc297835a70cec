"""No command loses a file: each that writes is tried on every way of naming what it must keep."""

import json
import os
import shutil

import pytest

MODEL = "m.mlpackage"
INNER = f"{MODEL}/Data/com.apple.CoreML/model.mlmodel"
FOLDER_WRITERS = {
    "split": (["split", MODEL], "out"),
    "probe": (["probe", MODEL], "out"),
    "fix": (["fix", MODEL], "out.mlpackage"),
    "opt": (["opt", MODEL], "out.mlpackage"),
}
FILE_WRITERS = {
    "plan": ["plan", INNER, "-o"],
    "plan of several": ["plan", "other.mlpackage", INNER, "-o"],
    "explain": ["explain", INNER, "running_sum", "-o"],
    "diff": ["diff", INNER, "plan.json", "-o"],
    "compare": ["compare", "plan.json", INNER, "-o"],
    "check": ["check", INNER, "-o"],
    "baseline": ["check", INNER, "--save-baseline"],
    "inspect": ["inspect", INNER, "-o"],
    "opt": ["opt", INNER, "-o"],
    "fix": ["fix", INNER, "-o"],
    "what-if": ["what-if", "m.tflite", "-o"],
    "learn": ["learn", ".", "-o"],
    "targets": ["targets", "-o"],
}


@pytest.fixture
def home(root, tmp_path):
    for name in (MODEL, "other.mlpackage"):
        shutil.copytree(root / "tests/examples/keyword_spotter.mlpackage", tmp_path / name)
    return tmp_path


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def refused(seamline, home, *args):
    before = snapshot(home)
    message = seamline.error(*args, cwd=home)
    assert snapshot(home) == before
    return message


@pytest.mark.parametrize("command", FOLDER_WRITERS)
def test_a_folder_of_the_users_is_refused_however_it_is_spelt(seamline, home, command):
    args, out = FOLDER_WRITERS[command]
    (home / out).mkdir()
    (home / out / "thesis.tex").write_text("mine")
    (home / "here").symlink_to(".")
    (home / f"link-{out}").symlink_to(out)
    for path in (out, f"{out}/", f"no/../{out}", f"no/../here/{out}", f"link-{out}", home / out):
        assert "holds thesis.tex" in refused(seamline, home, *args, "-o", path)


@pytest.mark.parametrize("command", FOLDER_WRITERS)
def test_a_folder_is_replaced_only_while_it_is_as_seamline_left_it(seamline, home, command):
    args, out = FOLDER_WRITERS[command]
    args = [*args, "-o", out]
    seamline.run(*args, cwd=home)
    (home / out / ".DS_Store").write_text("finder")
    (home / out).chmod(0o700)
    first = snapshot(home)
    seamline.run(*args, cwd=home)
    assert snapshot(home) == first
    assert (home / out).stat().st_mode & 0o777 == 0o700

    deep = next((home / out).rglob("model.mlmodel"))
    for added in (home / out / "3d_unet.mlpackage", deep.with_name("notes.txt")):
        added.write_text("mine")
        assert added.name in refused(seamline, home, *args)
        added.unlink()
    deep.write_bytes(deep.read_bytes()[::-1])
    assert "model.mlmodel, which was changed" in refused(seamline, home, *args)
    deep.unlink()
    seamline.run(*args, cwd=home)
    assert snapshot(home) == first


@pytest.mark.parametrize(
    ("command", "names"),
    [("split", ["split.json"]), ("probe", ["index.md", "seamline_capture.py", "001_a.mlmodel"])],
)
def test_familiar_names_prove_nothing(seamline, home, command, names):
    (home / "data").mkdir()
    for name in names:
        (home / "data" / name).write_text("{}")
    assert "no record of writing" in refused(seamline, home, command, MODEL, "-o", "data")


@pytest.mark.parametrize("command", ["fix", "opt"])
def test_another_model_is_not_replaced(seamline, home, command):
    assert "not replaced" in refused(seamline, home, command, MODEL, "-o", "other.mlpackage")


@pytest.mark.parametrize("command", FOLDER_WRITERS)
def test_an_input_that_seamline_wrote_is_still_an_input(seamline, home, command):
    seamline.run("fix", MODEL, "-o", "out.mlpackage", cwd=home)
    for model in ("out.mlpackage", INNER.replace(MODEL, "out.mlpackage")):
        message = refused(seamline, home, command, model, "-o", "no/../out.mlpackage")
        assert "would change the input" in message


def test_the_current_folder_stays(seamline, home):
    (home / "empty").mkdir()
    assert "current folder" in seamline.error("split", home / MODEL, "-o", ".", cwd=home / "empty")


@pytest.mark.parametrize("command", FILE_WRITERS)
def test_no_file_of_a_package_is_written(seamline, home, command):
    seamline.run("plan", MODEL, "-o", "plan.json", cwd=home)
    (home / "link.json").symlink_to(f"{MODEL}/Manifest.json")
    for path in (f"{MODEL}/Manifest.json", f"no/../{MODEL}/Data/new.json", "link.json"):
        assert "would change" in refused(seamline, home, *FILE_WRITERS[command], path)


def test_a_package_of_links_into_a_store_is_kept(seamline, home):
    (home / MODEL / "Manifest.json").rename(home / "blob.json")
    (home / MODEL / "Manifest.json").symlink_to("../blob.json")
    for path in ("blob.json", f"{MODEL}/Manifest.json"):
        assert "would change" in refused(seamline, home, "plan", INNER, "-o", path)


@pytest.mark.parametrize(
    "flag", ["--rules={}", "--profile={}", "--source-map={}", "--param=x={}", "--config={}"]
)
def test_every_file_that_a_flag_names_is_an_input(seamline, home, flag):
    (home / "in.json").write_text("{}")
    message = refused(seamline, home, "plan", MODEL, flag.format("in.json"), "-o", "in.json")
    assert "would change the input in.json" in message


def test_a_link_and_a_mode_stay(seamline, home):
    (home / "private.json").touch(mode=0o600)
    for name in ("private.json", "new.json"):
        (home / f"to-{name}").symlink_to(name)
        seamline.run("plan", MODEL, "-o", f"to-{name}", cwd=home)
        assert (home / f"to-{name}").is_symlink()
        assert json.loads((home / name).read_text())["model"] == MODEL
    assert (home / "private.json").stat().st_mode & 0o777 == 0o600


def test_only_a_regular_file_is_replaced(seamline, home):
    os.mkfifo(home / "pipe.json")
    (home / "loop.json").symlink_to("loop.json")
    assert "not a regular file" in seamline.error("plan", MODEL, "-o", "pipe.json", cwd=home)
    assert "loop" in seamline.error("plan", MODEL, "-o", "loop.json", cwd=home)
