#!/usr/bin/env python3
"""Fit the constants of Core ML's cost model, and say how well they predict what was left out.

  fit.py CASES... --estimates DIR... -o targets/apple/data/fitted --cross-validate

A case is a folder with one `model.*` and its `*.plan.json` or `*.totals.json` records; the folder
above it names its set. Under an --estimates folder, a file such as `in-context/add.mil` holds Core
ML's own estimates for the case that its path names.

1. `seamline learn` reads rates from the records that have costs, chip by chip.
2. Leaving out a model or a chip at a time shows how far such rates are off: their spreads.
3. The other rates move until the recorded placements come out (tune.py).
4. Each verdict is tallied against the records (track_record.py).

--cross-validate repeats 1, 3 and 4 without each family and without each chip, and has the planner
itself predict what was left out.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from cases import DEFAULT_CHIP, DEVICES, WHOLE, Capture, Json, Seamline, find_captures
from rates import CHIPS, ROOT, Graph, Table, lineage, table_of
from track_record import Residual, residuals, spread_of, spreads_from, tally_verdicts
from tune import Tuner

Profiles = dict[str, Json]
Row = tuple[float, ...]  # the shares of ops right, of plans right, of ops sure, and sure yet wrong
# A chip with more models than this has variations on one theme, which say little of each other.
MOST_MODELS_APART = 10


def by_chip(captures: Iterable[Capture]) -> dict[str, list[Capture]]:
    """Relatives before those that inherit from them. Records that name no chip take no part."""
    chips: dict[str, list[Capture]] = defaultdict(list)
    for capture in captures:
        if capture.chip:
            chips[capture.chip].append(capture)
    return dict(sorted(chips.items(), key=lambda item: (len(lineage(item[0], "ane")), item[0])))


def relatives(chips: Iterable[str]) -> set[str]:
    return {one for chip in chips for device in DEVICES for one in lineage(chip, device)}


def with_rates(profile: Json, table: Table) -> Json:
    costs = {device: dict(rates) for device, rates in profile["costs"].items()}
    for (device, kind), rate in sorted(table.items()):
        entry = {"form": rate.form, "steps": rate.steps, "basis": rate.basis, "samples": 0}
        costs.setdefault(device, {})[kind] = entry | {"spread": rate.spread}
    return profile | {"costs": costs}


def lines_of(value: object, depth: int, indent: str = "") -> str:
    """JSON with a line for each member, down to `depth`."""
    if depth == 0 or not isinstance(value, dict) or not value:
        return json.dumps(value)
    inner = indent + "  "
    members = (
        f"{inner}{json.dumps(key)}: {lines_of(one, depth - (key != 'support'), inner)}"
        for key, one in value.items()
    )
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def write(folder: Path, documents: Mapping[str, Json]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(lines_of(document, 3) + "\n")
    return folder


class Fitter:
    def __init__(self, seamline: Seamline, scratch: Path, captures: Sequence[Capture]) -> None:
        self.seamline, self.scratch, self.captures = seamline, scratch, captures
        self.learnt: dict[object, Json] = {}
        self.tuned: dict[object, Table] = {}
        self.graphs = {capture: self.read(capture) for capture in captures}
        self.spreads = spreads_from(list(self.leave_out_rates()))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def read(self, capture: Capture) -> Graph:
        graph = Graph(capture, self.seamline.plan(capture, self.new_folder()))
        graph.check(table_of(capture.chip or DEFAULT_CHIP, {}))
        return graph

    def learn(self, chip: str, captures: Sequence[Capture], known: Profiles) -> Json:
        staged = self.new_folder()
        models = list(dict.fromkeys(capture.model for capture in captures))
        for capture in captures:
            case = staged / f"{models.index(capture.model):05}"
            case.mkdir(exist_ok=True)
            for path in (capture.model, capture.path, *capture.estimates):
                if not (case / path.name).exists():
                    (case / path.name).symlink_to(path.resolve())
        fitted = write(self.new_folder(), known)
        output = self.new_folder() / "profile.json"
        self.seamline.run("learn", staged, "--target", chip, "--fitted", fitted, "-o", output)
        profile: Json = json.loads(output.read_text())
        # A GPU's other rates follow from its cores, and not from this chip's ANE.
        gpu = profile["costs"].get("gpu", {})
        for kind in [kind for kind, rate in gpu.items() if rate["basis"] != "estimates"]:
            del gpu[kind]
        return profile

    def measure(self, captures: Iterable[Capture], wanted: set[str] | None = None) -> Profiles:
        profiles: Profiles = {}
        for chip, own in by_chip(capture for capture in captures if capture.has_costs).items():
            if wanted is not None and chip not in wanted:
                continue
            known = {name: profiles[name] for name in sorted(relatives([chip]) & set(profiles))}
            key = chip, tuple(own), json.dumps([one["costs"] for one in known.values()])
            if key not in self.learnt:
                self.learnt[key] = self.learn(chip, own, known)
            profiles[chip] = self.learnt[key]
        return profiles

    def leave_out_rates(self) -> Iterator[Residual]:
        profiles = self.measure(self.captures)
        for chip, own in by_chip(one for one in self.captures if one.has_costs).items():
            truth = table_of(chip, profiles)
            others = {name: profile for name, profile in profiles.items() if name != chip}
            yield from residuals(
                chip, [self.graphs[one] for one in own], truth, table_of(chip, others)
            )
            models = sorted({capture.model for capture in own})
            for model in models if 1 < len(models) <= MOST_MODELS_APART else ():
                rest = self.learn(chip, [one for one in own if one.model != model], others)
                graphs = [self.graphs[one] for one in own if one.model == model]
                found = residuals(chip, graphs, truth, table_of(chip, others | {chip: rest}))
                yield from (residual for residual in found if residual[0] == "measured")

    def fit(self, captures: Sequence[Capture], wanted: set[str] | None = None) -> Profiles:
        """A profile for each chip, or each that is wanted, and the track record."""
        profiles = self.measure(captures, wanted)
        chips = {k: own for k, own in by_chip(captures).items() if wanted is None or k in wanted}
        # Twice, since a chip may take one device's rates from a chip that takes another's from it.
        for chip, own in [*chips.items(), *chips.items()]:
            table = table_of(chip, profiles)
            used = {
                one for capture in own for op in self.graphs[capture].ops for one in op["supported"]
            }
            key = (
                chip,
                tuple(own),
                tuple(item for item in sorted(table.items()) if item[0][0] in used),
            )
            if key not in self.tuned:
                graphs = [self.graphs[capture] for capture in own]
                spread = partial(spread_of, self.spreads, chip)
                self.tuned[key] = Tuner(chip, graphs, table, spread).run()
            if self.tuned[key]:
                blank = {"schema": 1, "kind": "seamline-profile", "chip": chip, "records": len(own)}
                profile = profiles.get(chip, blank | {"costs": {}})
                profiles[chip] = with_rates(profile, self.tuned[key])
        verdicts = tally_verdicts(self.graphs[capture] for capture in captures)
        record = {"schema": 1, "spreads": self.spreads, "verdicts": verdicts}
        return profiles | {"track-record": record}

    def score(self, captures: Iterable[Capture], profiles: Profiles) -> dict[Capture, Row]:
        fitted = write(self.new_folder(), profiles)
        rows: dict[Capture, Row] = {}
        for capture in captures:
            ops = self.seamline.plan(capture, fitted)["ops"]
            right = capture.share_right(ops, [op["device"] for op in ops])
            rows[capture] = right, right >= WHOLE, *capture.shares_sure(ops)
        return rows

    def score_left_out(
        self, scored: Sequence[Capture], group: Callable[[Capture], str]
    ) -> dict[Capture, Row]:
        rows: dict[Capture, Row] = {}
        for name in sorted({group(capture) for capture in scored}):
            own = [capture for capture in scored if group(capture) == name]
            rest = [capture for capture in self.captures if group(capture) != name]
            wanted = relatives(capture.chip or DEFAULT_CHIP for capture in own)
            rows |= self.score(own, self.fit(rest, wanted))
        return rows

    def score_greedy(self, capture: Capture) -> Row:
        """The ANE wherever it is supported, or the GPU if the units allow no ANE."""
        ops = self.graphs[capture].ops
        best = "gpu" if capture.record.get("compute_units") == "cpu-and-gpu" else "ane"
        right = capture.share_right(ops, [best if best in op["supported"] else "cpu" for op in ops])
        return right, right >= WHOLE


def print_table(title: str, rows: Mapping[Capture, Row]) -> None:
    sets: dict[str, list[Row]] = defaultdict(list)
    for capture, row in rows.items():
        sets[capture.set_name].append(row)
    means = {
        name: list(map(statistics.fmean, zip(*sets[name], strict=True))) for name in sorted(sets)
    }
    overall = list(map(statistics.fmean, zip(*means.values(), strict=True)))
    columns = ["Plans", "Ops right", "Plans right", "Sure", "Sure and wrong"][: len(overall) + 1]
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, figures in [*means.items(), ("mean of the sets", overall)]:
        plans = len(sets.get(name, rows))
        print(f"| {name} | {plans} | {' | '.join(f'{one:.3f}' for one in figures)} |", flush=True)


def cross_validate(fitter: Fitter, scored: Sequence[Capture], profiles: Profiles) -> None:
    print_table("Family left out", fitter.score_left_out(scored, lambda one: one.family))
    print_table("Chip left out", fitter.score_left_out(scored, lambda one: one.chip or "unknown"))
    print_table("Greedy", {capture: fitter.score_greedy(capture) for capture in scored})
    print_table("Fitted", fitter.score(scored, profiles))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASES")
    parser.add_argument("--estimates", nargs="+", type=Path, default=[], metavar="DIR")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the constants")
    parser.add_argument("--cross-validate", action="store_true", help="print left-out figures")
    parser.add_argument("--score", nargs="+", metavar="SET", help="for these sets only")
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
        if unknown := {capture.chip for capture in captures} - {None, *CHIPS}:
            raise ValueError(f"targets/apple/data/chips.json has no chip {unknown.pop()}")
        if missing := set(args.score or ()) - {capture.set_name for capture in captures}:
            raise ValueError(f"there is no set {min(missing)}")
        with tempfile.TemporaryDirectory() as scratch:
            fitter = Fitter(Seamline(args.seamline), Path(scratch), captures)
            profiles = fitter.fit(captures)
            if args.output is not None:
                write(args.output, profiles)
            if args.cross_validate:
                scored = [one for one in captures if not args.score or one.set_name in args.score]
                cross_validate(fitter, scored, profiles)
    except (OSError, ValueError) as error:
        print(f"fit: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
