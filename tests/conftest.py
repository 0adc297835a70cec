"""Fixtures for the tests that run the built command."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

# Each builds or installs the package, once for all the tests that use it.
INSTALL_FIXTURES = {"from_cmake", "from_git", "from_wheel"}
# Each takes seconds, and would be made again by every worker that runs one of its tests.
COSTLY_FIXTURES = {"browser", "folded", "long_plan"}

# Workers run side by side, and a pool of threads in each would only get in the others' way.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_configure(config):
    config.addinivalue_line("markers", "install: builds or installs the package, which is slow")


@pytest.hookimpl(tryfirst=True)  # Before -m and pytest-xdist read the marks.
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup`, the tests that share a costly fixture share a worker."""
    for item in items:
        if INSTALL_FIXTURES & set(item.fixturenames):
            item.add_marker("install")
        if item.get_closest_marker("install"):
            item.add_marker(pytest.mark.xdist_group("install"))
        elif costly := COSTLY_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(min(costly)))


class Seamline:
    """The binary under test: build/seamline, or the one that $SEAMLINE names."""

    path = Path(os.environ.get("SEAMLINE", ROOT / "build/seamline")).resolve()

    def run(self, *args, status=0, **options):
        """Run it, and require this exit status, or one of these."""
        done = subprocess.run(
            [self.path, *map(str, args)], capture_output=True, text=True, check=False, **options
        )
        allowed = (status,) if isinstance(status, int) else status
        assert done.returncode in allowed, f"exit {done.returncode}: {done.stderr}"
        return done

    def text(self, *args, **options):
        return self.run(*args, **options).stdout

    def json(self, *args, **options):
        return json.loads(self.text(*args, "--json", **options))

    def error(self, *args, **options):
        """The message for bad input."""
        done = self.run(*args, status=2, **options)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture(scope="session")
def seamline():
    return Seamline()


@pytest.fixture(scope="session")
def root():
    """The source tree."""
    return ROOT


@pytest.fixture(scope="session")
def corpus():
    """Other people's models and recorded placements, which are not part of the project."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("there is no corpus beside the source tree")
    return SHARED / "corpus"
