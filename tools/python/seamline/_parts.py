"""The main rows of a plan, a diff and a fix. Their fields are those of the JSON documents.

Parts refer to each other by position: `Cause.ops` indexes `Plan.ops`, and so on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Device = str
""""cpu", "gpu", "ane", "npu", "bnns" or "coreml"; or a name from a target's description."""
Why = Literal["offloaded", "unsupported", "stranded", "cheaper-elsewhere", "boundary"]
Confidence = Literal["sure", "likely", "unsure"]
Evidence = Literal["measured", "documented", "inferred", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Statement:
    """What a rule says."""

    rule: str
    message: str
    evidence: Evidence
    found: str | None = None
    limit: str | None = None
    source: str | None = None
    fix: str | None = None
    recipe: str | None = None
    certainty: str | None = None  # of a hazard


@dataclass(frozen=True, kw_only=True)
class Reason(Statement):
    """Why a device refuses an op."""

    device: Device


@dataclass(frozen=True, kw_only=True)
class Finding(Statement):
    """A blocker, a hazard or a piece of advice. Without `ops`, it is about the whole model."""

    ops: list[int]


@dataclass(frozen=True, kw_only=True)
class Rival:
    """Another plausible outcome: `ops`, or the `whole` model, on `device`."""

    device: Device
    ops: list[int]
    whole: bool
    probability: float
    because: str
    settle: str | None
    lead: float | None = None


@dataclass(frozen=True, kw_only=True)
class Cause(Statement):
    """A root cause of ops running off the accelerator."""

    why: Why
    ops: list[int]
    stranded: list[int]
    cost: float | None
    gain_ms: float | None
    joint_gain_ms: float | None = None
    companions: Sequence[int] = ()


@dataclass(frozen=True, kw_only=True)
class Part:
    """One of the ops that a source op was lowered to."""

    op: str
    device: Device
    ms: float | None


@dataclass(frozen=True, kw_only=True)
class Op:
    """An op of the source model. `device` is None if it is folded away."""

    op: str
    output: str | None
    device: Device | None
    why: Why | None
    supported: list[Device]
    reasons: list[Reason]
    cost: float | None
    ms: float | None
    estimates: dict[Device, float]
    function: str
    index: int
    segment: int | None
    region: int | None
    backend: str | None
    flops: float | None
    input_bytes: int | None
    weight_bytes: int | None
    output_bytes: int | None
    latency_ms: float | None = None
    confidence: Confidence | None = None
    probability: float | None = None
    rival: int | None = None
    subgraph: int | None = None
    path: str | None = None
    name: str | None = None
    source: str | None = None
    source_is_guess: bool = False
    cause: int | None = None
    blame: int | None = None
    margin: Literal["tie", "close"] | None = None
    composite: str | None = None
    unknown: bool = False
    undecided: bool = False
    runner_up: Device | None = None
    fused_into: int | None = None
    source_location: str | None = None
    inputs: Sequence[int] = ()
    outputs: Sequence[int] = ()
    parts: Sequence[Part] = ()
    cycles: int | None = None  # these three on Ethos-U only
    macs: int | None = None
    sram_bytes: int | None = None
    figures: dict[str, float] = field(default_factory=dict)
    """The other numbers that only some targets give."""


@dataclass(frozen=True, kw_only=True)
class Segment:
    """A longest run of ops on one backend."""

    device: Device
    backend: str
    ops: list[int]
    unsupported_ops: int
    cause: int | None
    cost: float | None
    ms: float | None
    latency_ms: float | None
    function: str = ""
    path: str | None = None
    partition: int | None = None
    uncosted: bool = False


@dataclass(frozen=True, kw_only=True)
class Switch:
    """A change of device, before the op whose output is `at`."""

    from_device: Device = field(metadata={"key": "from"})
    to_device: Device = field(metadata={"key": "to"})
    at: str | None
    op: int
    bytes: int | None
    cause: int | None
    ms: float | None
    latency_ms: float | None
    segment: int | None = None
    tensors: Sequence[int] = ()


@dataclass(frozen=True, kw_only=True)
class DiffOp:
    """An op as predicted and as recorded. `actual` is None where the record is silent."""

    op: str
    output: str | None
    predicted: Device | None
    actual: Device | None
    cause: str | None
    cost: float | None
    function: str
    index: int
    detail: str | None = None
    message: str | None = None
    path: str | None = None
    subgraph: int | None = None
    source: str | None = None
    confidence: Confidence | None = None
    ms: float | None = None
    follows: str | None = None
    predicted_supported: list[Device] | None = None
    actual_supported: list[Device] | None = None


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The model with some rewrites applied, and what its plan comes to."""

    rewrites: list[str]
    switches: int
    offloaded: float | None
    ms: float | None
    unsupported_ops: int
    exactness: str
    helps: bool
    needs_consent: bool
    needs_weights: bool
    hazards: int = 0
    places: Sequence[int] = ()
    uncosted_ops: int = 0
    """Whose time `ms` leaves out."""
