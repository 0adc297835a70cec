"""Times `seamline plan` on a .pte beside the same command on the packages inside it.

    .venv/bin/python -m tests.benchmarks.executorch [PROGRAM.pte | MODEL.mlpackage]...

The exit status is 1 if a program takes over 1.5 times as long as its packages.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.peers import ROOT, SEAMLINE, measure
from tests.support import pte

MOST = 1.5
EXAMPLE = ROOT / "tests/examples/executorch/coreml.pte"


def wrapped(package: Path, folder: Path, padding: int) -> tuple[Path, list[Path]]:
    """A program of one delegate, whose file of weights is longer by `padding` bytes."""
    copy = shutil.copytree(package, folder / "model.mlpackage")
    weights = copy / "Data/com.apple.CoreML/weights/weight.bin"
    if padding:
        os.truncate(weights, weights.stat().st_size + padding)
    plan = subprocess.run([SEAMLINE, "plan", copy, "--json"], capture_output=True, check=True)
    ports = json.loads(plan.stdout)["interface"]["functions"][0]
    inputs, outputs = ([port["name"] for port in ports[side]] for side in ("inputs", "outputs"))
    data = pte.flattened(copy, inputs, outputs)
    return pte.write(folder / "model.pte", [data], len(inputs), len(outputs)), [copy]


def ratio(name: str, program: Path, packages: list[Path]) -> float:
    commands = [SEAMLINE, "plan", program], [SEAMLINE, "plan", *packages, "-u", "cpu-and-ne"]
    turns = [[measure(command, 5)[0] for command in commands] for _ in range(9)]
    whole, parts = (statistics.median(column) for column in zip(*turns, strict=True))
    size = program.stat().st_size / 2**20
    print(f"{name:40}{size:9.1f} MiB{whole * 1e3:8.1f} ms{parts * 1e3:8.1f} ms{whole / parts:7.2f}")
    return whole / parts


def main() -> int:
    print(f"{'':53}{'.pte':>11}{'packages':>11}{'ratio':>7}")
    ratios = []
    with tempfile.TemporaryDirectory() as name:
        example = pte.extract(EXAMPLE, Path(name, "example"))[0]
        for padding in (0, 2**32):
            ratios.append(ratio(example.name, *wrapped(example, Path(name, str(padding)), padding)))
        given = [EXAMPLE, *map(Path, sys.argv[1:])]
        for n, path in enumerate(given):
            if path.suffix == ".mlpackage":
                ratios.append(ratio(path.name, *wrapped(path, Path(name, f"in{n}"), 0)))
            else:
                ratios.append(ratio(path.name, path, pte.extract(path, Path(name, f"in{n}"))))
    return 0 if max(ratios) <= MOST else 1


if __name__ == "__main__":
    sys.exit(main())
