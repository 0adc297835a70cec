"""Runs clang-tidy on every C++ source of the project, tests included.

A source that passed is not checked again until it, one of our headers that it includes, the
configuration or clang-tidy itself changes.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
FOLDERS = [ROOT / name for name in ("ir", "patterns", "targets", "passes", "tools", "tests")]
PASSED = BUILD / "tidy-passed"
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@cache
def with_headers(path: Path) -> frozenset[Path]:
    """The file, and all of ours that it includes, directly or not."""
    files = {path}
    for name in INCLUDE.findall(path.read_text()):
        if (ROOT / name).exists():
            files |= with_headers(ROOT / name)
        elif (BUILD / "generated" / name).exists():
            files.add(BUILD / "generated" / name)
    return frozenset(files)


def check(source: Path, setting: bytes) -> bool:
    digest = hashlib.sha256(setting)
    for path in sorted(with_headers(source)):
        digest.update(path.read_bytes())
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    # GCC 12's own std::stable_sort calls a function that newer clangs report as deprecated.
    command = ["clang-tidy", "--quiet", "--extra-arg=-Wno-deprecated-declarations"]
    command += ["-p", str(BUILD), str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    PASSED.mkdir(exist_ok=True)
    setting = subprocess.check_output(["clang-tidy", "--version"])
    setting += (ROOT / ".clang-tidy").read_bytes()
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    files = {Path(entry["file"]).resolve() for entry in entries}
    sources = sorted(path for path in files if any(map(path.is_relative_to, FOLDERS)))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: check(source, setting), sources))
    print(f"{sum(results)} of {len(results)} sources pass")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
