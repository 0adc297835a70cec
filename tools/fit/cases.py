"""Recorded placements, and what the planner says of their models."""

import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
DEVICES = ("cpu", "gpu", "ane")
# A plan is right as a whole with this share of its ops, which allows for ties.
WHOLE = 0.995
DEFAULT_CHIP = "m4"


@dataclass(frozen=True, eq=False)
class Capture:
    """One record: a device for each op, or only how many ops each device has."""

    path: Path
    model: Path
    record: Json
    estimates: tuple[Path, ...]

    @property
    def chip(self) -> str | None:
        return self.record.get("chip")

    @property
    def set_name(self) -> str:
        return self.path.parent.parent.name

    @property
    def family(self) -> str:
        """One author's models are much alike, so a family is all that one source gives."""
        source: str = self.record.get("source") or self.path.parent.name
        return source.replace(":", "@").split("@")[0]

    @property
    def has_costs(self) -> bool:
        return bool(self.estimates) or any(op.get("cost") for op in self.record.get("ops", []))

    def recorded(self, ops: Sequence[Json]) -> list[Json]:
        """The record's entry for each of a plan's ops; empty where it has none."""
        by_output = {(op["function"], op["output"]): op for op in self.record.get("ops", [])}
        return [by_output.get((op["function"], op["output"]), {}) for op in ops]

    def share_right(self, ops: Sequence[Json], devices: Sequence[str | None]) -> float:
        """Against totals, the best that the counts allow."""
        if "ops" in self.record:
            pairs = zip(self.recorded(ops), devices, strict=True)
            right = sum(bool(real) and real["preferred"] == ours for real, ours in pairs)
            return right / len(self.record["ops"])
        real: Counter[str | None] = Counter(self.record["ops_by_device"])
        return (Counter(devices) & real).total() / max(real.total(), len(ops))

    def shares_sure(self, ops: Sequence[Json]) -> tuple[float, float]:
        """The shares of ops that the plan is sure of, and that it is sure of and has wrong."""
        sure = [op for op in ops if op["confidence"] == "sure"]
        if "ops" in self.record:
            pairs = [(op, real) for op, real in zip(sure, self.recorded(sure), strict=True) if real]
            wrong = sum(op["device"] != real["preferred"] for op, real in pairs)
            return len(pairs) / len(self.record["ops"]), wrong / len(self.record["ops"])
        real: Counter[str | None] = Counter(self.record["ops_by_device"])
        total = max(real.total(), len(ops))
        return len(sure) / total, (Counter(op["device"] for op in sure) - real).total() / total


def find_captures(folders: Iterable[Path], estimate_folders: Iterable[Path]) -> list[Capture]:
    estimates: dict[str, list[Path]] = defaultdict(list)
    for folder in estimate_folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".mil", ".csv"):
                estimates[path.relative_to(folder).with_suffix("").as_posix()].append(path)
    captures = []
    for path in sorted(path for folder in folders for path in folder.rglob("*.json")):
        per_op = path.with_name(path.name.replace(".totals.json", ".plan.json"))
        if not per_op.name.endswith(".plan.json") or (per_op != path and per_op.exists()):
            continue
        case, record = path.parent, json.loads(path.read_text())
        if not record.get("ops") and not record.get("ops_by_device"):
            continue
        model = min(set(case.glob("model.*")) - set(case.glob("*.json")), default=None)
        if model is None:
            raise ValueError(f"{case}: there is no model.* beside {path.name}")
        own = estimates[f"{case.parent.name}/{case.name}"] + estimates[case.name]
        captures.append(Capture(path, model, record, tuple(own)))
    return captures


class Seamline:
    def __init__(self, binary: Path) -> None:
        self.binary = binary

    def run(self, *args: object) -> Json:
        command = [str(self.binary), *map(str, args), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise ValueError(done.stderr.strip())
        document: Json = json.loads(done.stdout)
        return document

    def plan(self, capture: Capture, fitted: Path) -> Json:
        """With only the ops that run."""
        units = capture.record.get("compute_units") or "all"
        chip = capture.chip or DEFAULT_CHIP
        plan = self.run(
            "plan", capture.model, "--target", chip, "--units", units, "--fitted", fitted
        )
        ops = [op for op in plan["ops"] if op["device"]]
        return {"format": plan["format"], "units": plan["compute_units"], "ops": ops}
