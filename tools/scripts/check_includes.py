"""Fails if a file includes one from a folder above its own."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOWEST_FIRST = ["ir", "patterns", "passes", "targets", "tools", "tests"]
INCLUDE = re.compile(rf'^#include "(({"|".join(LOWEST_FIRST)})/[^"]+)"', re.MULTILINE)


def main() -> int:
    problems = [
        f"{path.relative_to(ROOT)}: includes {header}, but {folder}/ lies below {other}/"
        for rank, folder in enumerate(LOWEST_FIRST)
        for path in sorted([*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cc")])
        for header, other in INCLUDE.findall(path.read_text())
        if LOWEST_FIRST.index(other) > rank
    ]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
