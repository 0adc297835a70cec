"""The error of `seamline what-if`, against Vela on models whose weights were really changed.

    .venv/bin/python -m tests.benchmarks.what_if_accuracy MODEL.tflite...

The models need int8 weights without zero points.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.targets.ethos.vela_oracle import compile_model
from tests.targets.ethos.weight_edits import edited

SEAMLINE = Path(__file__).resolve().parents[2] / "build/seamline"
TARGETS = ["ethos-u55-128", "ethos-u85-256"]
SETTINGS = ["--prune", "0.5,0.8,2:4", "--cluster", "16"]


def errors(model, target):
    """The relative errors in cycles and in size, for each setting but the original."""
    command = [SEAMLINE, "what-if", model, "--target", target, "--json", *SETTINGS]
    for setting in json.loads(subprocess.check_output(command))["settings"][1:]:
        with tempfile.TemporaryDirectory() as folder:
            changed = Path(folder) / "changed.tflite"
            changed.write_bytes(edited(model.read_bytes(), setting))
            vela = compile_model(changed, target, Path(folder) / "out").estimate()
        ours = setting["estimate"]
        sizes = [estimate["flash_bytes"] + estimate["dram_bytes"] for estimate in (ours, vela)]
        cycles, size = ours["cycles"] / vela["cycles"] - 1, sizes[0] / sizes[1] - 1
        print(
            f"{model.stem:36}{target:15}{setting['name']:24}{cycles:+8.1%}{size:+8.1%}", flush=True
        )
        yield abs(cycles), abs(size)


def main():
    rows = [
        row for name in sys.argv[1:] for target in TARGETS for row in errors(Path(name), target)
    ]
    if not rows:
        sys.exit(__doc__)
    for label, column in zip(("cycles", "size"), zip(*rows, strict=True), strict=True):
        near = statistics.fmean(error <= 0.2 for error in column)
        print(
            f"{label}: median {statistics.median(column):.1%}, worst {max(column):.1%}, "
            f"{near:.0%} of {len(column)} within 20%"
        )


if __name__ == "__main__":
    main()
