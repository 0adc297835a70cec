"""The rows of a result. Their fields are those of the JSON documents in docs/reference/json.md.

Parts refer to each other by position: `Cause.ops` indexes `Plan.ops`, and so on.
"""

from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

Device = str
""""cpu", "gpu", "ane", "npu", "bnns" or "coreml"; or a name from a target's description."""
Why = Literal["offloaded", "unsupported", "stranded", "cheaper-elsewhere"]
Confidence = Literal["sure", "likely", "unsure"]


@dataclass(frozen=True, kw_only=True)
class _Statement:
    rule: str
    message: str
    evidence: Literal["measured", "documented", "inferred", "unknown"]
    found: str | None = None
    limit: str | None = None
    source: str | None = None
    fix: str | None = None
    recipe: str | None = None


@dataclass(frozen=True, kw_only=True)
class Reason(_Statement):
    """Why a device refuses an op."""

    device: Device


@dataclass(frozen=True, kw_only=True)
class Finding(_Statement):
    """A blocker, a hazard or a piece of advice. Without `ops`, it is about the whole model."""

    ops: list[int]
    certainty: str | None = None  # of a hazard


@dataclass(frozen=True, kw_only=True)
class Rival:
    """Another plausible outcome: `ops`, or the `whole` model, on `device`."""

    device: Device
    ops: list[int]
    whole: bool
    probability: float
    because: str
    settle: str | None


@dataclass(frozen=True, kw_only=True)
class Cause(_Statement):
    """A root cause of ops running off the accelerator."""

    why: Why
    ops: list[int]
    stranded: list[int]
    cost: float | None
    gain_ms: float | None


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
    cycles: int | None = None  # these three on Ethos-U only
    macs: int | None = None
    sram_bytes: int | None = None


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


@dataclass(frozen=True, kw_only=True)
class Switch:
    """A change of device, before the op whose output is `at`."""

    from_device: Device
    to_device: Device
    at: str | None
    op: int
    bytes: int | None
    cause: int | None
    ms: float | None
    latency_ms: float | None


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


Row = TypeVar("Row", Reason, Finding, Rival, Cause, Op, Segment, Switch, DiffOp, Trial)


def read_rows(kind: type[Row], entries: list[dict[str, Any]]) -> list[Row]:
    names = {field.name for field in fields(kind)}
    rows = []
    for entry in entries:
        values = {name: value for name, value in entry.items() if name in names}
        if kind is Op:
            values["reasons"] = read_rows(Reason, entry["reasons"])
        elif kind is Switch:
            values |= {"from_device": entry["from"], "to_device": entry["to"]}
        rows.append(kind(**values))
    return rows
