"""Fails if an include points up, if the core names a vendor, or if a folder grows into a heap."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOWEST_FIRST = ["ir", "patterns", "passes", "targets", "tools", "tests"]
MOST_FILES = 35
# The commands that serve one family alone, and what fits the Apple family's constants.
FAMILY_COMMANDS = r"tools/((jobs|report/commands)/(learn|probe|split|what_if)\.|fit/)"

# Where, what may not stand there, and why.
FORBIDDEN = [
    *(
        (f"{folder}/", rf'#include "({"|".join(LOWEST_FIRST[rank + 1 :])})/', "includes point down")
        for rank, folder in enumerate(LOWEST_FIRST[:-1])
    ),
    ("passes/", r'#include "ir/(formats/coreml|ops/nn)/', "passes/ knows no vendor's format"),
    ("passes/", r'"(apple"|ethos|ort"|targets/)', "passes/ names no family"),
    ("passes/(?!transforms/)", r'"mil\.', "only a transform may name a dialect's ops"),
    (f"(?!{FAMILY_COMMANDS})tools/", r'#include "targets/\w+/', "reach a family through its hooks"),
]


def sources() -> list[Path]:
    found = (path for folder in LOWEST_FIRST for path in (ROOT / folder).rglob("*"))
    return sorted(
        path for path in found if path.suffix in (".h", ".cc") and "node_modules" not in path.parts
    )


def problems() -> Iterator[str]:
    paths = sources()
    for path in paths:
        name, text = path.relative_to(ROOT).as_posix(), path.read_text()
        for place, pattern, reason in FORBIDDEN:
            for match in re.finditer(pattern, text) if re.match(place, name) else ():
                line = text.count("\n", 0, match.start()) + 1
                yield f"{name}:{line}: {match[0]}: {reason}"
    for folder, count in Counter(path.parent.relative_to(ROOT) for path in paths).items():
        if count > MOST_FILES and folder.parts[0] in ("passes", "tools"):
            yield f"{folder}/ has {count} files; split it, so that each part has one job"


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
