"""Runs clang-tidy on every C++ source of the project, tests included.

A folder's sources are checked as one text, as they are compiled. They are joined rather than
included, since some checks look at the main file only. A text that passed is not checked again
until it, one of our headers that it includes, the configuration or clang-tidy itself changes.
"""

import bisect
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build").resolve()
FOLDERS = [ROOT / name for name in ("ir", "patterns", "passes", "targets", "tools", "tests")]
WORK = BUILD / "tidy"
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
GCC_ONLY = {"-fvect-cost-model=dynamic"}
# A macro directive makes readability-duplicate-include start afresh.
SEPARATOR = "#undef SEAMLINE_NEXT_FILE\n"


@dataclass(frozen=True)
class Unit:
    sources: list[Path]
    flags: list[str]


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


def read_units() -> list[Unit]:
    """The longest first, so that no core is left alone with one at the end."""
    units = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        path = Path(entry["file"]).resolve()
        is_joined = path.parent.name == "Unity"
        sources = list(map(Path, INCLUDE.findall(path.read_text()))) if is_joined else [path]
        words = shlex.split(entry["command"])
        if any(map(sources[0].resolve().is_relative_to, FOLDERS)):
            flags = [word for word in words[1 : words.index("-o")] if word not in GCC_ONLY]
            units.append(Unit(sources, flags))
    return sorted(units, key=lambda unit: -sum(path.stat().st_size for path in unit.sources))


def check(unit: Unit, setting: bytes) -> bool:
    digest = hashlib.sha256(setting)
    for path in sorted(frozenset().union(*map(with_headers, unit.sources))):
        digest.update(path.read_bytes())
    stamp = WORK / digest.hexdigest()
    if stamp.exists():
        return True
    texts = [path.read_text() + SEPARATOR for path in unit.sources]
    joined = stamp.with_suffix(".cc")
    joined.write_text("".join(texts))
    # GCC 12's own std::stable_sort calls a function that newer clangs report as deprecated.
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(joined)]
    command += ["--", *unit.flags, "-Wno-deprecated-declarations"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    joined.unlink()
    if done.returncode == 0:
        stamp.touch()
        return True
    starts = [0, *accumulate(text.count("\n") for text in texts)]

    def locate(match: re.Match[str]) -> str:
        position = bisect.bisect_left(starts, int(match[1])) - 1
        return f"{unit.sources[position]}:{int(match[1]) - starts[position]}"

    print(
        re.sub(rf"{re.escape(str(joined))}:(\d+)", locate, done.stdout or done.stderr), flush=True
    )
    return False


def main() -> int:
    WORK.mkdir(exist_ok=True)
    setting = subprocess.check_output(["clang-tidy", "--version"])
    setting += (ROOT / ".clang-tidy").read_bytes()
    units = read_units()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: check(unit, setting), units))
    sources = sum(len(unit.sources) for unit in units)
    print(f"{sum(results)} of {len(results)} units pass, with {sources} sources in all")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
