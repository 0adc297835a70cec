#!/usr/bin/env python3
"""Fit the rates of Core ML's cost model, and say how well they predict.

  fit.py CASES... --estimates DIR... -o targets/apple/data/fitted
  fit.py CASES... --estimates DIR... --cross-validate

A case is a folder with one `model.*` and its `*.plan.json` captures. Under an --estimates folder,
a file such as `in-context/add.mil` holds Core ML's own estimates for the case that its path names.
`seamline learn` does the fitting, chip by chip, so the formulas live in one place.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# A set with more cases than this holds variations on one theme, and is one family.
MOST_CASES_APART = 10


@dataclass(frozen=True)
class Capture:
    path: Path
    model: Path
    chip: str | None
    units: str
    family: str
    estimates: tuple[Path, ...]


def family_of(case: Path) -> str:
    """`networks/whisper-tiny` and `networks/whisper-medium` are both `whisper`."""
    siblings = sum(path.is_dir() for path in case.parent.iterdir())
    return case.parent.name if siblings > MOST_CASES_APART else case.name.split("-")[0]


def find_captures(folders: Iterable[Path], estimate_folders: Iterable[Path]) -> list[Capture]:
    estimates: dict[str, list[Path]] = defaultdict(list)
    for folder in estimate_folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".mil", ".csv"):
                estimates[path.relative_to(folder).with_suffix("").as_posix()].append(path)
    captures = []
    for path in sorted(path for folder in folders for path in folder.rglob("*.plan.json")):
        case, record = path.parent, json.loads(path.read_text())
        model = min(set(case.glob("model.*")) - set(case.glob("*.json")), default=None)
        if model is None:
            raise ValueError(f"{case}: there is no model.* beside {path.name}")
        own = estimates[f"{case.parent.name}/{case.name}"] + estimates[case.name]
        chip, units = record.get("chip"), record.get("compute_units") or "all"
        captures.append(Capture(path, model, chip, units, family_of(case), tuple(own)))
    return captures


def ancestors(chip: str) -> list[str]:
    """The chips whose rates this one starts from."""
    chips = json.loads((ROOT / "targets/apple/data/chips.json").read_text())["chips"]
    like: dict[str, str] = {entry["name"]: entry["like"] for entry in chips if "like" in entry}
    line = [chip]
    while line[-1] in like:
        line.append(like[line[-1]])
    return line[1:]


class Fitter:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary, self.scratch = binary, scratch
        self.profiles: dict[tuple[str, tuple[Capture, ...]], str] = {}

    def run(self, *args: object) -> dict[str, Any]:
        command = [str(self.binary), *map(str, args), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise ValueError(done.stderr.strip())
        document: dict[str, Any] = json.loads(done.stdout)
        return document

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def stage(self, captures: Iterable[Capture]) -> Path:
        """Links to each model, its captures and its estimates, laid out as `learn` reads them."""
        staged = self.new_folder()
        cases: dict[Path, Path] = {}
        for capture in captures:
            case = cases.setdefault(capture.model, staged / f"{len(cases):05}")
            case.mkdir(exist_ok=True)
            for path in (capture.model, capture.path, *capture.estimates):
                if not (case / path.name).exists():
                    (case / path.name).symlink_to(path.resolve())
        return staged

    def fit(self, captures: Sequence[Capture]) -> Path:
        """A folder with one profile per chip. Captures that name no chip take no part."""
        fitted = self.new_folder()
        chips = {capture.chip for capture in captures if capture.chip}
        for chip in sorted(chips, key=lambda name: (len(ancestors(name)), name)):
            line = [chip, *ancestors(chip)]
            key = chip, tuple(capture for capture in captures if capture.chip in line)
            profile = fitted / f"{chip}.json"
            if key not in self.profiles:
                staged = self.stage(capture for capture in captures if capture.chip == chip)
                lesson = self.run(
                    "learn", staged, "--target", chip, "--fitted", fitted, "-o", profile
                )
                for line_of_text in lesson["skipped"] + lesson["conflicts"]:
                    print(f"{chip}: {line_of_text}", file=sys.stderr)
                self.profiles[key] = profile.read_text()
            profile.write_text(self.profiles[key])
        return fitted

    def accuracy(self, captures: Iterable[Capture], fitted: Path) -> float:
        """The share of ops on the recorded device, averaged over captures."""
        shares = []
        for capture in captures:
            flags = ("--target", capture.chip or "m4", "--units", capture.units, "--fitted", fitted)
            plan = self.run("plan", capture.model, *flags)
            ours = {(op["function"], op["output"]): op["device"] for op in plan["ops"]}
            recorded = json.loads(capture.path.read_text())["ops"]
            right = [ours.get((op["function"], op["output"])) == op["preferred"] for op in recorded]
            shares.append(statistics.fmean(right))
        return statistics.fmean(shares)


def cross_validate(fitter: Fitter, captures: Sequence[Capture], fitted: Path) -> None:
    print("| Family | Plans | Fitted | Left out |\n|---|--:|--:|--:|")
    for family in sorted({capture.family for capture in captures}):
        own = [capture for capture in captures if capture.family == family]
        without = fitter.fit([capture for capture in captures if capture.family != family])
        figures = (f"{fitter.accuracy(own, folder):.3f}" for folder in (fitted, without))
        print(f"| {family} | {len(own)} | {' | '.join(figures)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASES")
    parser.add_argument("--estimates", nargs="+", type=Path, default=[], metavar="DIR")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write CHIP.json files")
    parser.add_argument("--cross-validate", action="store_true", help="leave each family out")
    parser.add_argument("--seamline", type=Path, default=ROOT / "build/seamline")
    args = parser.parse_args()
    if args.output is None and not args.cross_validate:
        parser.error("give -o, --cross-validate or both")
    try:
        for folder in args.cases + args.estimates:
            if not folder.is_dir():
                raise ValueError(f"{folder}: is not a folder")
        captures = find_captures(args.cases, args.estimates)
        if not any(capture.chip for capture in captures):
            raise ValueError("found no *.plan.json that names its chip")
        with tempfile.TemporaryDirectory() as scratch:
            fitter = Fitter(args.seamline, Path(scratch))
            fitted = fitter.fit(captures)
            if args.output is not None:
                args.output.mkdir(parents=True, exist_ok=True)
                for profile in sorted(fitted.iterdir()):
                    print(shutil.copyfile(profile, args.output / profile.name), file=sys.stderr)
            if args.cross_validate:
                cross_validate(fitter, captures, fitted)
    except (OSError, ValueError) as error:
        print(f"fit: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
