"""The package, installed as users install it, from a copy of the source that is then deleted."""

import importlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager

import pytest

SOURCES = ["ir", "patterns", "targets", "passes", "tools"]
TOP_FILES = ["CMakeLists.txt", "pyproject.toml", "README.md", ".gitignore"]


def run(*command, **options):
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def checkout(root, folder):
    for name in SOURCES:
        junk = shutil.ignore_patterns("node_modules", "__pycache__")
        shutil.copytree(root / name, folder / name, ignore=junk)
    for name in TOP_FILES:
        shutil.copy(root / name, folder)
    yield folder
    shutil.rmtree(folder)


def install(folder, *requirement, **options):
    """With this Python's pip: it takes seconds to give an environment its own."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    run(*pip, "install", "--disable-pip-version-check", *requirement, **options)
    return folder


@pytest.fixture(scope="session")
def build_environment(root):
    """The compiler and flags of build/, so that ccache has nearly every object already."""
    cache = (root / "build/CMakeCache.txt").read_text()
    setting = dict(re.findall(r"^(\w+):\w+=(.*)$", cache, re.MULTILINE))
    defines = [f"{name}={setting[name]}" for name in ("SEAMLINE_WERROR", "LLVM_CONFIG")]
    return os.environ | {
        "CXX": setting["CMAKE_CXX_COMPILER"],
        "SKBUILD_CMAKE_DEFINE": ";".join(defines),
        "PYTHON": sys.executable,
    }


@pytest.fixture(scope="session")
def from_git(root, build_environment, tmp_path_factory):
    """A virtual environment, after `pip install git+file://...`."""
    with checkout(root, tmp_path_factory.mktemp("source")) as source:
        settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
        git = ["git", "-C", source, *(part for one in settings for part in ("-c", one))]
        run(*git, "init")
        run(*git, "add", ".")
        run(*git, "commit", "-m", "All")
        return install(
            tmp_path_factory.mktemp("git"), f"git+{source.as_uri()}", env=build_environment
        )


@pytest.fixture(scope="session")
def from_wheel(root, build_environment, tmp_path_factory):
    """A virtual environment, after `tools/wheel` and installing what it built."""
    with checkout(root, tmp_path_factory.mktemp("source")) as source:
        run(source / "tools/wheel", env=build_environment)
        (wheel,) = (source / "dist").iterdir()
        return install(tmp_path_factory.mktemp("wheel"), "--no-index", wheel)


@pytest.fixture(scope="session")
def from_cmake(root, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("cmake")
    run("cmake", "--install", root / "build", "--prefix", prefix)
    return prefix


@pytest.fixture(scope="session")
def api(from_git):
    """The installed package, in this process, beside coremltools and onnx."""
    sys.path.append(sysconfig.get_path("platlib", "venv", {"platbase": from_git}))
    return importlib.import_module("seamline")
