"""Rates that no record measures, moved until the recorded placements come out.

One rate, or one group of them, moves at a time, and only if what it wins outweighs how far it is
from where it started. It stops inside the range that fits, whose width becomes its spread.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from cases import DEVICES, WHOLE
from rates import ARITHMETIC, STEPS, Floats, Graph, Key, Rate, Table

# In ms, by device, as in targets/apple/apple.cc. The second CPU backend is never the cheaper.
LAUNCH = FINISH = np.array([0, 0.125, 0.125])[:, None]
ANE_LAUNCH = np.array([0.125, 0.125, 0])[:, None]  # paid once, by a path that gets there later
ENTRY = np.array([0.125, 0.25, 0.125])[:, None]
FLOORED_GPU_REBATE = 0.01
TIE_MS = 1e-8
# A plan that is not right as a whole counts as this share of its ops wrong, besides those that are.
PLAN_LOSS = 0.5
# What a move by one spread must win.
MOVE_LOSS = 0.02
HARM = 0.05
MOST_MOVES = 6
LEAST_SPREAD = 0.05
STEPS_SPREAD = 0.2  # a step lies midway between two samples, often a factor of 2 apart
# Logarithms of the factors that are tried: at first, and then for the knobs that show promise.
COARSE = np.array([0.05, 0.12, 0.25, 0.45, 0.7, 1.1, 1.6, 2.2])
FINE = 2.6 * np.linspace(0, 1, 100)[1:] ** 2
MOST_PROMISING = 3

Knob = tuple[Key, ...]  # rates that move together


def shortest_paths(graph: Graph, table: Table, ms: Floats) -> Floats:
    """The device of each op, in each trial. A tie goes as the record has it."""
    ms[~graph.allowed] = np.inf
    ms[-1, DEVICES.index("gpu")] -= FLOORED_GPU_REBATE if ("gpu", "floor") in table else 0
    known = np.flatnonzero(graph.real >= 0)
    ms[known, graph.real[known]] -= TIE_MS
    # Each trial is run twice: with the ANE launched, and without the ANE.
    ms = np.concatenate([ms, ms], axis=2)
    size, _, trials = ms.shape
    half = trials // 2
    ms[0, :, :half] += ANE_LAUNCH
    ms[:, DEVICES.index("ane"), half:] = np.inf
    reached = np.empty_like(ms)
    reached[0] = ms[0] + LAUNCH
    for i in range(1, size):
        np.minimum(reached[i - 1], reached[i - 1].min(axis=0) + ENTRY, out=reached[i])
        reached[i] += ms[i]
    stays = reached < reached.min(axis=1, keepdims=True) + ENTRY
    before = np.where(stays, np.arange(len(DEVICES))[:, None], reached.argmin(axis=1)[:, None])
    path = np.empty((size, half))
    totals = reached[-1] + FINISH
    least = totals.min(axis=0)
    every = np.arange(half) + half * (least[half:] < least[:half])
    at = totals.argmin(axis=0)[every]
    for i in range(size - 1, -1, -1):
        path[i] = at
        at = before[i - 1][at, every]
    return path


def loss_of(graph: Graph, table: Table, speeds: Mapping[Key, Floats], trials: int) -> Floats:
    path = shortest_paths(graph, table, graph.estimates(table, speeds, trials))
    record = graph.capture.record
    if "ops" in record:
        right = (path == graph.real[:, None]).sum(axis=0) / len(record["ops"])
    else:
        counts = record["ops_by_device"]
        met = [np.minimum((path == i).sum(axis=0), counts.get(d, 0)) for i, d in enumerate(DEVICES)]
        right = np.sum(met, axis=0) / max(sum(counts.values()), len(graph.ops))
    loss: Floats = 1 - right + PLAN_LOSS * (right < WHOLE)
    return loss


class Tuner:
    def __init__(
        self, chip: str, graphs: Sequence[Graph], table: Table, spread: Callable[[Key, Rate], float]
    ) -> None:
        self.chip, self.table = chip, dict(table)
        self.priors = {key: spread(key, rate) for key, rate in table.items()}
        self.graphs = [graph for graph in graphs if (graph.allowed.sum(axis=1) > 1).any()]
        # Many records of one family say less than as many of different ones.
        sizes = Counter(graph.capture.family for graph in self.graphs)
        self.weight = {graph: sizes[graph.capture.family] ** -0.5 for graph in self.graphs}
        self.moved: Table = {}
        self.tolls = 0.0

    def run(self) -> Table:
        """The rates that moved."""
        start, outcomes = self.table, []
        at_start = self.each_loss()
        # Moves on different devices can mend the same plan, and only later ones tell them apart.
        for first in DEVICES:
            self.table, self.moved, self.tolls = dict(start), {}, 0.0
            now, devices = at_start, [first]
            for _ in range(MOST_MOVES):
                if not self.move(now, devices):
                    break
                now, devices = self.each_loss(), list(DEVICES)
            outcomes.append((round(sum(now.values()) + self.tolls, 9), self.table, self.moved))
        _, self.table, self.moved = min(outcomes, key=lambda outcome: outcome[0])
        if self.moved:
            self.find_spreads()
        return self.moved

    def find_spreads(self) -> None:
        """A rate is as sure as the range over which it alone can move without doing harm.

        If some plan is still wholly wrong, the shortest move that mends one is within a spread.
        """
        shifts = [0.0, *COARSE, *-COARSE]
        trials = [((key,), shift) for key in self.moved for shift in shifts]
        losses = self.losses(self.graphs, trials).reshape(len(self.moved), -1)
        mends = np.zeros(losses.shape, dtype=bool)
        for graph, loss in self.each_loss().items():
            if loss > self.weight[graph]:
                mends |= (self.losses([graph], trials) < loss / 2).reshape(losses.shape)
        for key, row, mend in zip(list(self.moved), losses, mends, strict=True):
            harmless = (row[1:] < row[0] + HARM).reshape(2, -1).cumprod(axis=1).sum(axis=1)
            width = COARSE[np.minimum(harmless, len(COARSE) - 1)].sum()
            reach = min(np.abs(shifts)[mend], default=0)
            spread = np.clip(max(width / 12**0.5, reach), LEAST_SPREAD, self.spread_of((key,)))
            self.moved[key] = replace(self.moved[key], spread=round(float(spread), 2))

    def is_free(self, key: Key) -> bool:
        rate = self.table.get(key)
        if rate is None or not rate.steps or self.priors[key] == 0:
            return False
        return rate.chip != self.chip or rate.basis == "assumed"

    def knobs(self, graphs: Sequence[Graph]) -> list[Knob]:
        knobs: list[Knob] = []
        for column, device in enumerate(DEVICES):
            used = {kind for one in graphs for kind in one.kinds[one.allowed[:, column]].tolist()}
            used |= {"bytes", "floor"} if used else set()
            groups = [(*ARITHMETIC, "add", "mul", "bytes"), ARITHMETIC, ("add", "mul")]
            for kinds in (*groups, *((kind,) for kind in sorted(used))):
                knob = tuple(key for key in ((device, kind) for kind in kinds) if self.is_free(key))
                if any(kind in used for _, kind in knob) and knob not in knobs:
                    knobs.append(knob)
            stepped = (kind for kind in sorted(used) if self.is_free((device, kind)))
            knobs += [
                ((device, kind + STEPS),) for kind in stepped if self.table[device, kind].steps[1:]
            ]
        return knobs

    def spread_of(self, knob: Knob) -> float:
        return min(self.priors.get(key, STEPS_SPREAD) for key in knob)

    def toll(self, knob: Knob) -> float:
        """For a shift of 1. A device's rates are neither independent nor all one."""
        return MOVE_LOSS * math.sqrt(len(knob)) / self.spread_of(knob) ** 2

    def losses(self, graphs: Sequence[Graph], trials: Sequence[tuple[Knob, float]]) -> Floats:
        speeds = {key: np.ones(len(trials)) for knob, _ in trials for key in knob}
        for i, (knob, shift) in enumerate(trials):
            for key in knob:
                speeds[key][i] = np.exp(shift)
        total = np.zeros(len(trials))
        for graph in graphs:
            total += self.weight[graph] * loss_of(graph, self.table, speeds, len(trials))
        return total

    def each_loss(self) -> dict[Graph, float]:
        return {graph: float(self.losses([graph], [((), 0)])[0]) for graph in self.graphs}

    def move(self, now: Mapping[Graph, float], devices: Sequence[str]) -> bool:
        wrong = [graph for graph, loss in now.items() if loss > PLAN_LOSS * self.weight[graph]]
        knobs = [knob for knob in self.knobs(wrong) if knob[0][0] in devices]
        rays = [(knob, sign) for knob in knobs for sign in (-1, 1)]
        if not rays:
            return False
        # Only the plans that are wrong can gain, so they alone pick the few rays worth following.
        trials = [(knob, sign * shift) for knob, sign in rays for shift in COARSE]
        gains = sum(now[graph] for graph in wrong) - self.losses(wrong, trials)
        tolls = [self.toll(knob) * shift**2 for knob, shift in trials]
        promise = (gains - tolls).reshape(len(rays), -1).max(axis=1).round(9)
        order = [i for i in np.argsort(-promise, kind="stable") if promise[i] > 0]
        for start in range(0, min(len(order), 2 * MOST_PROMISING), MOST_PROMISING):
            some = [rays[i] for i in order[start : start + MOST_PROMISING]]
            if self.follow(some, sum(now.values())):
                return True
        return False

    def follow(self, rays: Sequence[tuple[Knob, int]], now: float) -> bool:
        trials = [(knob, sign * shift) for knob, sign in rays for shift in FINE]
        gains = (now - self.losses(self.graphs, trials)).reshape(len(rays), -1).round(9)
        tolls = np.array([self.toll(knob) * FINE**2 for knob, _ in rays])
        ray, first = divmod(int((gains - tolls).argmax()), len(FINE))
        if gains[ray, first] <= tolls[ray, first]:
            return False
        self.tolls += tolls[ray, first]
        last = first
        while last + 1 < len(FINE) and gains[ray, last + 1] >= gains[ray, first]:
            last += 1
        knob, sign = rays[ray]
        prior, width = self.spread_of(knob), FINE[last] - FINE[first]
        factor = np.exp(sign * (FINE[first] + min(width, prior) / 2))
        for device, name in knob:
            key = device, name.removesuffix(STEPS)
            by_start, by_speed = (1 / factor, 1) if name.endswith(STEPS) else (1, factor)
            steps = tuple(
                (float(f"{start * by_start:.5g}"), float(f"{speed * by_speed:.5g}"))
                for start, speed in self.table[key].steps
            )
            rate = replace(self.table[key], chip=self.chip, steps=steps, basis="placements")
            self.table[key] = self.moved[key] = rate
        return True
