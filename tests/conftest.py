"""Fixtures for the tests that run the built command."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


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
