#!/usr/bin/env python3
"""Fit the constants and the range of the Apple latency model, and say how well they predict.

  latency.py TIMES.tsv [--workloads build/tests/latency_workloads] [-v] [--write]

TIMES.tsv has a measured call on each row: family, model (relative to the file), chip,
compute_units, shape (as for --shape, with spaces between), ms and source. The figures to quote are
those for which each family in turn was left out of the fit.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from latency_formula import DATA, Array, Calls
from numpy.typing import NDArray
from scipy.optimize import least_squares

Row = dict[str, str]

# Where each constant starts. The fit is drawn back to these, so that one which few rows bear on
# stays plausible. docs/reference/latency.md says what they mean.
PRIOR = {
    "memory_share": 0.85,
    "cpu_share": 0.6,
    "cpu_memory_gbps": 100,
    "cpu_activation_gbps": 60,
    "cpu_kernel_ms": 0.002,
    "gpu_share": 0.7,
    "gpu_size_loss": 0.15,
    "gpu_activation_gain": 1.2,
    "gpu_kernel_ms": 0.005,
    "gpu_launch_ms": 0.3,
    "ane_share": 0.7,
    "ane_product_share": 0.4,
    "ane_memory_share": 0.85,
    "ane_expansion_gain": 0.25,
    "ane_activation_gbps": 150,
    "ane_on_chip_mb": 8,
    "ane_spill_share": 0.6,
    "ane_kernel_ms": 0.001,
    "ane_launch_ms": 0.1,
    "handover_ms": 1.2,
    "copy_gbps": 20,
    "call_ms": 0.04,
}
PRIOR_SIGMA = 0.6  # of a constant's logarithm
SHARE_SIGMA = 0.2  # a share of a peak rate is known better
NOISE = 0.25  # of a time's logarithm; larger errors count less and less
# The share of left-out times that the range holds. No time exists to calibrate it for a chip that
# has not been timed, so there it is made to hold more.
COVERED = {"timed": 0.89, "untimed": 0.9}


def find_workloads(rows: Sequence[Row], folder: Path, program: Path) -> list[dict[str, Any]]:
    def request(row: Row) -> str:
        pairs = (shape.split("=") for shape in row["shape"].split())
        shapes = {name: [int(size) for size in dims.split("x")] for name, dims in pairs}
        model, units = str(folder / row["model"]), row["compute_units"]
        return json.dumps({"model": model, "chip": row["chip"], "units": units, "shapes": shapes})

    requests = "".join(request(row) + "\n" for row in rows)
    done = subprocess.run([program], input=requests, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def fit(calls: Calls, rows: Sequence[Row], used: NDArray[np.bool_]) -> dict[str, float]:
    """A family with many rows counts by the root of their number."""
    sizes = Counter(row["family"] for row in rows)
    weights = np.array([sizes[row["family"]] ** -0.5 for row in rows])[used]
    weights /= weights.mean()
    real = np.log([float(row["ms"]) for row in rows])
    sigmas = np.array([SHARE_SIGMA if name.endswith("_share") else PRIOR_SIGMA for name in PRIOR])

    def constants(logs: Array) -> dict[str, float]:
        return {name: PRIOR[name] * math.exp(log) for name, log in zip(PRIOR, logs, strict=True)}

    def residuals(logs: Array) -> Array:
        errors = (np.log(calls.ms(constants(logs))) - real)[used] / NOISE
        softened = np.sign(errors) * np.sqrt(3 * weights * np.log1p(errors**2 / 2))
        return np.concatenate([softened, logs / sigmas])

    best = constants(least_squares(residuals, np.zeros(len(PRIOR)), ftol=1e-4).x)
    return {name: float(f"{value:.3g}") for name, value in best.items()}


def predict_left_out(calls: Calls, rows: Sequence[Row], column: str) -> Array:
    """Each row's time, by a fit to the rows that differ from it in `column`."""
    groups = np.array([row[column] for row in rows])
    times = np.zeros(len(rows))
    for group in sorted(set(groups)):
        inside = groups == group
        times[inside] = calls.ms(fit(calls, rows, ~inside))[inside]
    return times


def factors_of(rows: Sequence[Row], times: Array) -> Array:
    ratios = times / np.array([float(row["ms"]) for row in rows])
    return np.asarray(np.maximum(ratios, 1 / ratios))


def describe(rows: Sequence[Row], times: Array, spread: float) -> str:
    """factor: the median of the families' medians. fastest: how often the compute units that are
    predicted fastest are within a tenth of the fastest."""
    factors = factors_of(rows, times)
    families: dict[str, list[float]] = defaultdict(list)
    choices: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
    for row, ms, factor in zip(rows, times, factors, strict=True):
        families[row["family"]].append(factor)
        key = (row["model"], row["chip"], row["shape"], row["source"])
        choices[key].append((ms, float(row["ms"])))
    right = [
        min(pairs, key=lambda pair: pair[0])[1] <= 1.1 * min(real for _, real in pairs)
        for pairs in choices.values()
        if len(pairs) > 1
    ]
    return (
        f"factor {statistics.median(map(statistics.median, families.values())):.2f}, "
        f"90th percentile {np.quantile(factors, 0.9):.2f}, "
        f"covered {np.mean(factors <= spread):.2f}, fastest {sum(right)} of {len(right)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("times", type=Path)
    parser.add_argument("--workloads", type=Path, default=Path("build/tests/latency_workloads"))
    parser.add_argument("-v", "--verbose", action="store_true", help="list each row")
    parser.add_argument("--write", action="store_true", help="replace fitted.json")
    args = parser.parse_args()

    with args.times.open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    workloads = find_workloads(rows, args.times.parent, args.workloads)
    calls = Calls(workloads, [row["chip"] for row in rows])
    built = calls.ms(json.loads((DATA / "fitted.json").read_text())["constants"])
    if not np.allclose(built, [load["ms"] for load in workloads], rtol=1e-4):
        sys.exit(f"{args.workloads} and latency_formula.py disagree: rebuild, or mend the formula")

    constants = fit(calls, rows, np.ones(len(rows), dtype=bool))
    left_out = predict_left_out(calls, rows, "family")
    factors = factors_of(rows, left_out)
    spread = {key: round(float(np.quantile(factors, share)), 2) for key, share in COVERED.items()}
    for row, ms in zip(rows, left_out, strict=True) if args.verbose else ():
        where = f"{row['model']} {row['chip']} {row['compute_units']}"
        print(f"{ms / float(row['ms']):5.2f} times {row['ms']} ms: {where}")
    print(f"{len(rows)} rows, {len(constants)} constants, spread {spread}")
    print("fitted:         ", describe(rows, calls.ms(constants), spread["timed"]))
    print("family left out:", describe(rows, left_out, spread["timed"]))
    by_chip = predict_left_out(calls, rows, "chip")
    print("chip left out:  ", describe(rows, by_chip, spread["untimed"]))
    if args.write:
        fitted = {
            "schema": 1,
            "about": "Written by tools/fit/latency.py; see docs/reference/latency.md.",
            "constants": constants,
            "spread": spread,
            "timed_chips": sorted({row["chip"] for row in rows}),
        }
        (DATA / "fitted.json").write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
