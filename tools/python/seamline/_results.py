"""What each command returns. The annotated members are the fields of its JSON document."""

from functools import cached_property
from typing import Any

from seamline import rows
from seamline._options import OpName, Path, View
from seamline._parts import (
    Cause,
    DiffOp,
    Finding,
    Op,
    Reason,
    Rival,
    Segment,
    Statement,
    Switch,
    Trial,
)
from seamline._result import Result, WithMarkdown, WithPage, WithPictures

Json = dict[str, Any]


class Plan(WithPictures, rows.Heading):
    """Where each op runs, why, and where the devices switch."""

    ops: list[Op]
    """In source order, without constants."""
    segments: list[Segment]
    """In order of execution."""
    switches: list[Switch]
    causes: list[Cause]
    """Those whose fix would win most come first."""
    rivals: list[Rival]
    """The weightiest first. `Op.rival` indexes it."""
    blockers: list[Finding]
    """Why the target's compiler would reject the whole model."""
    hazards: list[Finding]
    advice: list[Finding]
    notes: list[str]
    delegates: list[rows.Delegate]
    regions: list[rows.Region]
    composites: list[rows.Composite]
    tensors: list[rows.Tensor]
    inputs: list[int]
    outputs: list[int]
    figures: list[rows.Figure]
    interface: Json | None

    @property
    def offloaded(self) -> float | None:
        """The accelerator's share of the cost, from 0 to 1; None if the fallbacks have none."""
        return self.totals.offloaded_cost

    @property
    def ms(self) -> float | None:
        """The target's own estimate, which on Apple's chips is not latency."""
        return self.estimate.ms

    @property
    def latency_ms(self) -> float | None:
        """The real time of one call."""
        return self.estimate.rough_latency_ms

    @property
    def latency_range_ms(self) -> tuple[float, float] | None:
        return self.estimate.latency_range_ms


class Cases(WithPage):
    """One model, planned for several targets, units, functions or shapes."""

    model: str
    cases: list[rows.Case]
    differences: list[rows.Difference]


class Models(Result):
    """Several models, each with its cases or its error."""

    models: list[rows.PlannedModel]


class Explanation(Result):
    """One op in full."""

    model: str
    target: str
    compute_units: str
    op: Op
    parameters: dict[str, str]
    accepted_by: list[Reason]
    blame: rows.Neighbour | None
    inputs: list[rows.Operand]
    outputs: list[rows.Product]
    patterns: list[rows.Match]


class Diff(WithPictures):
    """A prediction against a recorded placement."""

    model: str
    target: str
    compute_units: str | None
    ops: list[DiffOp]
    record: Json
    summary: Json
    unmatched: list[Json]
    notes: list[str]
    """What had to be assumed about the record."""

    @property
    def differs(self) -> bool:
        """Whether they differ in more than ties: when `seamline diff` exits with 1."""
        return bool(self.summary["differs"])

    @property
    def agreement(self) -> float | None:
        """The share of ops that ran where predicted; None if the record has only totals."""
        share: float | None = self.summary["agreement"]["ops"]
        return share

    @property
    def mismatches(self) -> list[DiffOp]:
        return [op for op in self.ops if op.actual is not None and op.actual != op.predicted]

    @cached_property
    def predicted(self) -> Plan:
        return Plan(self._call, self._report.plans[0])

    @cached_property
    def actual(self) -> Plan | None:
        """None if the record has only totals."""
        plans = self._report.plans
        return Plan(self._call, plans[1]) if len(plans) > 1 else None


class Comparison(WithPictures, WithMarkdown):
    """What got better or worse between two exports, plans or records."""

    unchanged: bool
    before: rows.Summary
    after: rows.Summary
    latency: rows.Pace | None
    introduced: list[rows.FallbackChange]
    fixed: list[rows.FallbackChange]
    new_blockers: list[Statement]
    fixed_blockers: list[Statement]
    new_hazards: list[Statement]
    fixed_hazards: list[Statement]
    interface: list[rows.InterfaceChange]
    ports: list[Json]
    added: list[rows.Place]
    removed: list[rows.Place]
    retyped: list[rows.Place]
    moved: list[rows.Place]
    notes: list[str]


class Check(WithMarkdown):
    """The gate's verdict. It is true if it passed."""

    passed: bool
    models: list[str]
    cases: list[rows.CheckedCase]
    findings: list[rows.Objection]
    errors: list[str]
    notes: list[str]

    def __bool__(self) -> bool:
        return self.passed


class Inspection(Result):
    """What is in a model."""

    model: str
    format: str
    default_function: str
    functions: list[rows.Function]
    weight_bytes: int
    op_counts: dict[str, int]
    notes: list[str]
    constant_methods: dict[str, str]
    backends: list[str]
    kernels: list[str]
    """With `backends`, what an app must link to run an ExecuTorch program."""


class Experiment(WithPictures):
    """A model before and after passes and rules."""

    model: str
    target: str
    compute_units: str
    baseline: str
    target_rules: list[str]
    experiment_rules: list[str]
    before: rows.Side
    after: rows.Side
    passes: list[rows.PassRun]
    ops: list[Op]
    notes: list[str]

    def save(self, path: Path, *, view: View | None = None, around: OpName | None = None) -> None:
        """As `-o`. A model is kept only if it is asked for, so saving one runs the passes again."""
        if str(path).lower().rstrip("/").endswith((".slir", ".mlpackage", ".onnx")):
            self._call.again(output=path, view=None, around=None, print_after=None)
        else:
            super().save(path, view=view, around=around)


class Passes(Result):
    passes: list[rows.Pass]


class Fix(WithPictures):
    """The rewrites that help. `save("fixed.mlpackage")` writes the model with `chosen` applied."""

    model: str
    target: str
    compute_units: str
    ranking: list[Trial]
    """Those that help come first, the fastest at the top."""
    chosen: Trial
    possible: Trial | None
    """A better one that needs your consent, or weights that are missing."""
    rewrites: list[rows.Rewrite]
    unmatched: list[str]
    declined: list[rows.Declined]
    remaining: list[rows.Leftover]
    functions: list[Json]

    @property
    def verification(self) -> Json | None:
        """None until a model has been written."""
        found: Json | None = self.to_dict()["verification"]
        return found

    @cached_property
    def before(self) -> Plan:
        return Plan(self._call, self._report.plans[0])

    @cached_property
    def after(self) -> Plan:
        return Plan(self._call, self._report.plans[1])


class Rewrites(Result):
    rewrites: list[rows.Rewrite]


class Split(Result):
    """The pieces that were written, in order of execution."""

    model: str
    function: str
    target: str
    inputs: list[rows.PiecePort]
    outputs: list[rows.PiecePort]
    pieces: list[rows.Piece]
    notes: list[str]


class Probes(Result):
    """The small models that were written."""

    model: str | None
    target: str
    probes: list[rows.Probe]
    skipped: list[rows.Probe]


class Lesson(Result):
    """What the records taught. `save("my-chip.json")` writes the profile."""

    chip: str
    target: str
    models: int
    records: int
    before: rows.Accuracy
    after: rows.Accuracy
    corrections: list[str]
    conflicts: list[str]
    skipped: list[str]


class Targets(WithMarkdown, WithPage):
    targets: list[rows.Target]


class Chart(WithMarkdown, WithPage):
    """The ops that each device supports."""

    ops: list[rows.Support]
    general_limits: list[rows.Limit]
    hazards: list[rows.HazardRule]


class WhatIf(Result):
    """What pruning or clustering would gain. The first setting is the model as it is."""

    model: str
    target: str
    settings: list[rows.WeightSetting]
    layers: list[rows.WeightLayer]
    accuracy_assessed: bool
    reason: str | None
    blockers: list[str]
