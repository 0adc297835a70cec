"""Placement, regions and blockers against each Vela, on both sides of each constraint."""

import itertools
import random
import re
from collections import Counter

import pytest

from tests.targets.ethos import limit_cases
from tests.targets.ethos.generated_networks import region_case
from tests.targets.ethos.tflite_builder import build

ACCELERATORS = ["ethos-u55-128", "ethos-u85-256"]
SEED = 6


class Referee:
    """Gives a model to Seamline and to Vela, and remembers which rules spoke."""

    def __init__(self, seamline, folder, release, vela):
        self.seamline, self.folder, self.numbers = seamline, folder, itertools.count()
        self.release, self.vela = release, vela
        self.accelerators = ACCELERATORS[:1] if release == "legacy" else ACCELERATORS
        self.rules = set()

    def plan(self, ops, accelerator):
        path = self.folder / f"model{next(self.numbers)}.tflite"
        path.write_bytes(build(ops))
        flags = ["--target", accelerator, "--vela-version", self.release]
        return path, self.seamline.json("plan", path, "--merge-regions", *flags)

    def check(self, ops, accelerator):
        """Returns the plan and Vela's result, or None if both reject the model."""
        path, plan = self.plan(ops, accelerator)
        compiled = self.vela(path, accelerator, path.with_suffix(""))
        case = f"{path} on {accelerator}"
        assert bool(plan["blockers"]) == (compiled.model is None), f"{case}: {plan['blockers']}"
        self.rules |= {blocker["rule"] for blocker in plan["blockers"]}
        if plan["blockers"]:
            return None
        on_cpu = [op for op in plan["ops"] if op["device"] == "cpu"]
        assert Counter(op["op"] for op in on_cpu) == compiled.cpu_types(), case
        self.rules |= {op["reasons"][0]["rule"] for op in on_cpu}
        return plan, compiled

    def check_independent(self, ops, accelerator):
        """Unrelated ops share one model, unless one of them would take the others down."""
        plan = self.plan(ops, accelerator)[1]
        fatal = {index for blocker in plan["blockers"] for index in blocker["ops"]}
        for index in sorted(fatal):
            assert self.check([ops[index]], accelerator) is None
        plan, compiled = self.check([op for i, op in enumerate(ops) if i not in fatal], accelerator)
        ours = {(op["op"], op["output"]) for op in plan["ops"] if op["device"] == "cpu"}
        assert ours == {op for op in compiled.operators() if op[0] != "ethos-u"}


@pytest.fixture
def referee(seamline, tmp_path, release, vela):
    return Referee(seamline, tmp_path, release, vela)


def stops_the_legacy_core(op):
    """For reasons other than the operator: our files' empty custom options, and today's NumPy."""
    grouped = op.type == "CONV_2D" and op.inputs[0].shape[3] != op.inputs[1].shape[3]
    return op.type == "CUSTOM" or grouped


def test_every_constraint_agrees_with_vela(referee, root):
    ops = limit_cases.single_operators(SEED)
    if referee.release == "legacy":
        ops = [op for op in ops if not stops_the_legacy_core(op)]
    for accelerator in referee.accelerators:
        for start in range(0, len(ops), 40):
            referee.check_independent(ops[start : start + 40], accelerator)
        for model in limit_cases.whole_models():
            referee.check(model, accelerator)
    folder = "legacy_rules" if referee.release == "legacy" else "rules"
    text = "".join(path.read_text() for path in (root / "targets/ethos" / folder).iterdir())
    declared = set(re.findall(r"^(?:limit|blocker) (\w+)", text, re.MULTILINE))
    assert declared - referee.rules <= {"matmul_ranks"}, "some rules were never on the failing side"


def test_regions_agree_with_vela(referee):
    rng = random.Random(SEED)
    graphs = [limit_cases.random_graph(rng) for _ in range(10)]
    graphs += [region_case(seed)[0] for seed in range(20)]
    for ops, accelerator in zip(graphs, itertools.cycle(referee.accelerators)):
        plan, compiled = referee.check(ops, accelerator)
        regions = sum(region["device"] == "npu" for region in plan["regions"])
        assert regions == compiled.regions(), compiled.model
