"""A chip's table of rates, as targets/apple/chips.cc builds it, and the estimates that follow.

The planner has the formulas, and lists each op's features. This only divides them by rates, so
that many rates can be tried at once; `Graph.check` holds it to the planner's own estimates.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from cases import DEVICES, Capture, Json
from numpy.typing import NDArray

Floats = NDArray[np.float64]
ROOT = Path(__file__).resolve().parents[2]
CHIPS: dict[str, Json] = {
    chip["name"]: chip
    for chip in json.loads((ROOT / "targets/apple/data/chips.json").read_text())["chips"]
}
ARITHMETIC = ("conv", "conv_transpose", "conv_transpose_1d", "linear", "matmul")
BY_GPU_CORES = (*ARITHMETIC, "add", "mul", "upsample_bilinear", "pool")
STEPS = " steps"  # after a kind, for a speed that brings its steps nearer to 0
Key = tuple[str, str]  # a device and a kind of cost


@dataclass(frozen=True)
class Rate:
    chip: str
    form: str
    steps: tuple[tuple[float, float], ...]
    basis: str
    spread: float | None

    @staticmethod
    def parse(chip: str, entry: Json) -> "Rate":
        steps = tuple((float(start), float(rate)) for start, rate in entry.get("steps", []))
        basis = entry.get("basis", "assumed")
        return Rate(chip, entry.get("form", "work"), steps, basis, entry.get("spread"))

    def scaled(self, factor: float) -> "Rate":
        return replace(self, steps=tuple((start, rate * factor) for start, rate in self.steps))

    def ms(self, work: Any, step: Any = 0) -> Floats:
        starts, rates = np.array(self.steps).T
        ms: Floats = work / rates[np.searchsorted(starts, step, side="right") - 1] / 1e6
        return ms


Table = dict[Key, Rate]


def lineage(chip: str, device: str | None = None) -> list[str]:
    """The chips that it takes its values from, or one device's rates, and then itself."""
    entry = CHIPS[chip]
    parent = entry.get("rates_like", {}).get(device, entry.get("like"))
    return [*(lineage(parent, device) if parent else []), chip]


def value_of(chip: str, name: str) -> int:
    values = (CHIPS[one].get("values", {}) for one in reversed(lineage(chip)))
    return int(next(some[name] for some in values if name in some))


def table_of(chip: str, profiles: Mapping[str, Json]) -> Table:
    table: Table = {}
    for device in DEVICES:
        cores = 0
        for name in lineage(chip, device):
            before, cores = cores, CHIPS[name].get("gpu_cores", cores)
            for kind in BY_GPU_CORES if device == "gpu" and before and cores else ():
                table[device, kind] = table[device, kind].scaled(cores / before)
            fitted = profiles.get(name, {}).get("costs", {})
            for costs in (CHIPS[name].get("assumed_costs", {}), fitted):
                for kind, entry in costs.get(device, {}).items():
                    table[device, kind] = Rate.parse(name, entry)
    return table


def hoisted(ops: list[Json]) -> list[Json]:
    """As targets/apple/cost/hoist.h orders them."""
    late: set[int] = set()
    first, rest = [], []
    for op in ops:
        if "ane" in op["supported"] or late.intersection(op["inputs"]):
            late.update(op["outputs"])
            rest.append(op)
        else:
            first.append(op)
    return first + rest


class Graph:
    """The ops of one capture, in the order of Core ML's path."""

    def __init__(self, capture: Capture, plan: Json) -> None:
        self.capture, self.format = capture, plan["format"]
        hoists = capture.chip and value_of(capture.chip, "hoists_input_ops")
        self.ops: list[Json] = hoisted(plan["ops"]) if hoists else plan["ops"]
        self.recorded = capture.recorded(self.ops)
        keys = [next((key for key in op if key.startswith("work_")), "") for op in self.ops]
        self.kinds = np.array([key.removeprefix("work_") for key in keys])
        self.work = np.array([op.get(key, 0.0) for op, key in zip(self.ops, keys, strict=True)])
        self.traffic = np.array([op.get("traffic_bytes", 0.0) for op in self.ops])
        self.step = np.array([op.get("rate_step", 0.0) for op in self.ops])
        self.allowed = np.array([[one in op["supported"] for one in DEVICES] for op in self.ops])
        devices = [real.get("preferred") for real in self.recorded]
        self.real = np.array([DEVICES.index(one) if one in DEVICES else -1 for one in devices])

    def estimates(self, table: Table, speeds: Mapping[Key, Floats], trials: int = 1) -> Floats:
        """In ms, by op, device and trial. In each trial a rate is multiplied by its speed."""
        ms = np.zeros((len(self.ops), len(DEVICES), trials))
        for column, device in enumerate(DEVICES):
            for kind in set(self.kinds.tolist()) - {""}:
                rows = self.kinds == kind
                cost = table[device, "bytes"].ms(self.traffic[rows, None])
                cost = cost / speeds.get((device, "bytes"), 1)
                rate = table.get((device, kind))
                if rate and rate.form != "bytes":
                    step = self.step[rows, None] * speeds.get((device, kind + STEPS), 1)
                    work = rate.ms(self.work[rows, None], step)
                    work = work / speeds.get((device, kind), 1)
                    cost = np.maximum(cost, work) if rate.form == "roofline" else work
                if floor := table.get((device, "floor")):
                    cost = np.maximum(cost, floor.ms(1) / speeds.get((device, "floor"), 1))
                ms[rows, column] = cost
        return ms

    def check(self, table: Table) -> None:
        """`table` is the one that the plan was made with."""
        for op, ours in zip(self.ops, self.estimates(table, {})[:, :, 0], strict=True):
            for device, ms in op["estimates"].items():
                if "parts" not in op and abs(ours[DEVICES.index(device)] - ms) > 1e-3 * ms + 1e-7:
                    raise ValueError(
                        f"{self.capture.model}: the planner's estimate of {op['output']} on the "
                        f"{device} is not this program's; is the binary out of date?"
                    )
