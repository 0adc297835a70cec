"""How far rates have been off and how often rules have held: what a plan's confidence rests on."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from cases import DEFAULT_CHIP, DEVICES, Json
from rates import Graph, Key, Rate, Table, value_of

# For an origin that no record tests. Each spread also starts from it, as from one residual.
PRIOR_SPREADS = {"measured": 0.3, "inherited": 0.6}
# Assumed rates were chosen with the records in view, so their own residuals would flatter them.
ASSUMED_OVER_INHERITED = 2
FALLBACK = "whole_model_"
Residual = tuple[str, str, float]  # the origin of a rate, its device, and its logarithm's error


def is_constant(key: Key, rate: Rate) -> bool:
    return key[1] in ("bytes", "relu") and rate.basis == "estimates"


def spread_of(spreads: Json, chip: str, key: Key, rate: Rate) -> float:
    """As TrackRecord::SpreadOf."""
    measured, inherited, assumed = (
        float(spreads[origin][key[0]]) for origin in (*PRIOR_SPREADS, "assumed")
    )
    if is_constant(key, rate):
        return 0
    if rate.basis == "assumed":
        return assumed if rate.spread is None else rate.spread
    own = measured if rate.spread is None else rate.spread
    return own if rate.chip == chip else max(own, inherited)


def residuals(chip: str, graphs: Sequence[Graph], truth: Table, guess: Table) -> Iterator[Residual]:
    """For each rate that these graphs measure, how far off the table without them has it."""
    sums: dict[Key, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for graph in graphs:
        for side, table in enumerate((truth, guess)):
            ms = graph.estimates(table, {})
            for column, device in enumerate(DEVICES):
                seen = (graph.real == column) | bool(graph.capture.estimates)
                for kind in set(graph.kinds[seen].tolist()):
                    sums[device, kind][side] += float(
                        ms[seen & (graph.kinds == kind), column].sum()
                    )
    for key, (real, guessed) in sorted(sums.items()):
        rate, old = truth.get(key), guess.get(key)
        if not rate or rate.chip != chip or rate.basis != "estimates" or is_constant(key, rate):
            continue
        # An op that costs its traffic says nothing of any rate.
        if real in (0, guessed) and rate.form == "roofline":
            continue
        if old and old.basis != "assumed" and old.steps and real > 0 and guessed > 0:
            yield "measured" if old.chip == chip else "inherited", key[0], math.log(real / guessed)


def spreads_from(found: Sequence[Residual]) -> Json:
    """The root mean square. A device's own residuals count thrice, since it has few."""
    spreads: Json = {}
    for origin, prior in PRIOR_SPREADS.items():
        spreads[origin] = {}
        for device in DEVICES:
            some = [
                (error, 3 if where == device else 1) for how, where, error in found if how == origin
            ]
            squares = [prior**2, *(error**2 for error, _ in some)]
            mean = statistics.fmean(squares, [1, *(weight for _, weight in some)])
            spreads[origin][device] = round(math.sqrt(mean), 2)
    inherited = spreads["inherited"].items()
    return spreads | {"assumed": {name: ASSUMED_OVER_INHERITED * one for name, one in inherited}}


def verdicts_in(graph: Graph) -> Iterator[tuple[str, bool]]:
    """Each verdict that the record tests, and whether it held."""
    dialect = "nn" if graph.format == "neuralnetwork" else "mil"
    by_type = graph.capture.record.get("by_type", {})
    # What a plan lists as supported cannot be trusted once its compilation has failed.
    failed = any(one["rule"].startswith(FALLBACK) for op in graph.ops for one in op["reasons"])
    for op, real in zip(graph.ops, graph.recorded, strict=True):
        rules = {reason["device"]: reason["rule"] for reason in op["reasons"]}
        for device in ("gpu", "ane"):
            ran = real.get("preferred") == device
            listed = device in real["supported"] if real.get("supported") and not failed else None
            if device in op["supported"]:
                if ran or listed is not None or by_type.get(op["op"], {}).get(device):
                    yield f"{device} {dialect}.{op['op']}", ran or listed is not False
            elif rules.get(device, "").startswith(FALLBACK):
                if real:
                    yield f"{device} {rules[device]}", not ran
            elif device in rules and (ran or listed is not None):
                yield f"{device} {rules[device]}", not ran and not listed


def tally_verdicts(graphs: Iterable[Graph]) -> Json:
    """By verdict, [generation, families that test it, families against it]."""
    held: dict[tuple[str, int], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for graph in graphs:
        generation = value_of(graph.capture.chip or DEFAULT_CHIP, "generation")
        for subject, holds in verdicts_in(graph):
            held[subject, generation][graph.capture.family].append(holds)
    tallies: Json = defaultdict(list)
    for (subject, generation), families in sorted(held.items()):
        against = sum(statistics.fmean(some) < 0.95 for some in families.values())
        tallies[subject].append([generation, len(families), against])
    return dict(tallies)
