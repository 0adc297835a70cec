"""The rows of the commands other than `plan`."""

from dataclasses import dataclass
from typing import Literal

from seamline._parts import Confidence, Device, Evidence, Statement, Why
from seamline.rows._plans import Delegate, Estimate, Summary

Shape = list[int | None]


@dataclass(frozen=True, kw_only=True)
class Neighbour:
    op: str
    output: str
    device: Device | None


@dataclass(frozen=True, kw_only=True)
class Operand:
    name: str
    type: str
    from_: Neighbour | None


@dataclass(frozen=True, kw_only=True)
class Product:
    """A result of an op, and the ops that read it."""

    name: str
    type: str
    to: list[Neighbour]


@dataclass(frozen=True, kw_only=True)
class Match:
    name: str
    matched: bool
    text: str


@dataclass(frozen=True, kw_only=True)
class Place:
    """Enough to find an op in the model and in its source."""

    function: str
    path: str | None
    index: int
    op: str
    output: str | None
    device: Device | None
    source: str | None
    source_location: str | None


@dataclass(frozen=True, kw_only=True)
class FallbackChange:
    why: Why
    tie: bool
    cause: Statement | None
    cost: float | None
    latency_ms: float | None
    ops: list[Place]
    stranded: list[Place]


@dataclass(frozen=True, kw_only=True)
class InterfaceChange:
    kind: str
    effect: Literal["breaks", "may-break", "extends"]
    function: str
    port: str | None
    message: str


@dataclass(frozen=True, kw_only=True)
class Pace:
    verdict: Literal["faster", "same", "too-close", "slower"]
    ratio: float


@dataclass(frozen=True, kw_only=True)
class CheckedCase(Summary):
    label: str
    passed: bool


@dataclass(frozen=True, kw_only=True)
class Objection:
    """A finding of `check`."""

    case: str
    severity: Literal["failure", "warning", "accepted"]
    kind: str
    message: str
    confidence: Confidence
    cause: Statement | None
    ops: list[Place]
    stranded: list[Place]


@dataclass(frozen=True, kw_only=True)
class Port:
    """An input, state or output. None stands for a size that is unknown."""

    name: str
    type: str
    dtype: str
    shape: Shape | None
    image: bool
    default_shape: Shape | None
    ranges: list[Shape]
    enumerated: list[Shape]
    symbols: list[str]


@dataclass(frozen=True, kw_only=True)
class Function:
    name: str
    opset: str | None
    inputs: list[Port]
    states: list[Port]
    outputs: list[Port]
    arena_bytes: list[int]
    kernels: list[str]
    delegates: list[Delegate]


@dataclass(frozen=True, kw_only=True)
class Side:
    """The model before or after an experiment."""

    ops: int
    regions: int
    accelerator_regions: int
    switches: int
    crossing_bytes: int
    offloaded_cost: float | None
    composites: dict[str, int]
    confidence: Confidence | None
    estimate: Estimate


@dataclass(frozen=True, kw_only=True)
class PassRun:
    name: str
    matches: int
    ms: float | None


@dataclass(frozen=True, kw_only=True)
class Pass:
    name: str
    summary: str


@dataclass(frozen=True, kw_only=True)
class Parameter:
    name: str
    default: str
    help: str


@dataclass(frozen=True, kw_only=True)
class Rewrite:
    name: str
    summary: str | None
    exactness: str
    precondition: str | None
    range: str | None
    assumes: str | None
    needs_consent: bool
    parameters: list[Parameter]
    recipe: str | None
    source: str | None


@dataclass(frozen=True, kw_only=True)
class Declined:
    rewrite: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Leftover:
    """What no rewrite mends."""

    kind: str
    rule: str
    message: str
    fix: str | None
    recipe: str
    ops: list[str]


@dataclass(frozen=True, kw_only=True)
class PiecePort:
    """`from_` is the piece that gives it, or None for the caller."""

    name: str
    dtype: str
    shape: Shape
    state: bool
    from_: str | None


@dataclass(frozen=True, kw_only=True)
class Piece:
    file: str
    compute_units: str
    devices: list[Device]
    ops: int
    ops_alone: dict[Device, int]
    inputs: list[PiecePort]
    outputs: list[PiecePort]


@dataclass(frozen=True, kw_only=True)
class Probe:
    """One that was skipped has a `reason`, and no `file`."""

    op: str
    example: str
    signature: str
    count: int
    file: str | None
    copies: int | None
    convs: int | None
    device: Device | None
    refused_by: str | None
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """The shares of `ops` whose device, and whose support, are predicted rightly."""

    ops: int
    device: float | None
    support: float | None


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    family: str
    title: str
    evidence: str
    aliases: list[str]


@dataclass(frozen=True, kw_only=True)
class Limit:
    device: Device
    rule: str
    text: str
    evidence: Evidence
    source: str
    target: str | None


@dataclass(frozen=True, kw_only=True)
class HazardRule(Limit):
    """What can go wrong with the op types in `ops`, though the device takes them."""

    ops: list[str]


@dataclass(frozen=True, kw_only=True)
class Support:
    """Of one op type on one device. `passed` and `refused` count measurements."""

    target: str
    op: str
    device: Device
    support: str
    evidence: Evidence
    passed: int
    refused: int
    limits: list[Limit]
    source: str


@dataclass(frozen=True, kw_only=True)
class WeightEstimate:
    cycles: int
    ms: float
    macs: int
    sram_bytes: int
    flash_bytes: int
    dram_bytes: int
    constant_bytes: int


@dataclass(frozen=True, kw_only=True)
class WeightSetting:
    name: str
    prune: float | Literal["2:4"] | None
    cluster: int | None
    estimate: WeightEstimate


@dataclass(frozen=True, kw_only=True)
class WeightLayer:
    """The lists go by setting."""

    function: str
    index: int
    op: str
    output: str
    cycles: list[int]
    encoded_weight_bytes: list[int]
