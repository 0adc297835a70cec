"""The totals of a plan, and the rows that set several plans side by side."""

from dataclasses import dataclass

from seamline._parts import Confidence, Device, Statement, Why

Range = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Tensor:
    name: str
    type: str
    bytes: int | None
    weight: bool


@dataclass(frozen=True, kw_only=True)
class DelegatedOp:
    op: str
    name: str | None
    source_location: str | None


@dataclass(frozen=True, kw_only=True)
class Delegate:
    """One call of a backend in an ExecuTorch program. `Segment.partition` indexes it."""

    partition: int
    backend: str
    instruction: int
    settings: dict[str, str]
    ops: list[DelegatedOp]
    """Empty if they are not known."""
    figures: dict[str, float]
    """Its sizes, such as `data_bytes`."""


@dataclass(frozen=True, kw_only=True)
class Region:
    id: int
    device: Device
    segment: int


@dataclass(frozen=True, kw_only=True)
class Composite:
    name: str
    ops: list[int]


@dataclass(frozen=True, kw_only=True)
class Figure:
    """What an entry of `Estimate.figures` means."""

    key: str
    label: str
    unit: str


@dataclass(frozen=True, kw_only=True)
class DeviceTotal:
    ops: int
    segments: int
    cost: float | None
    ms: float | None
    latency_ms: float | None
    label: str | None
    hue: int | None


@dataclass(frozen=True, kw_only=True)
class Totals:
    ops: int
    regions: int
    switches: int
    offloaded_cost: float | None
    unknown_ops: int
    folded_ops: int
    crossing_bytes: int
    weight_bytes: int
    devices: dict[Device, DeviceTotal]


@dataclass(frozen=True, kw_only=True)
class UnitsLatency:
    compute_units: str
    latency_ms: float
    latency_range_ms: Range | None
    may_be_fastest: bool


@dataclass(frozen=True, kw_only=True)
class Decoding:
    tokens_per_second: float
    tokens_per_call: int
    bound: str


@dataclass(frozen=True, kw_only=True)
class Estimate:
    ms: float | None
    label: str
    is_latency: bool
    overhead_ms: float
    uncosted_ops: int
    rough_latency_ms: float | None
    latency_range_ms: Range | None
    runtime_rough_latency_ms: float | None
    by_compute_units: list[UnitsLatency]
    decoding: Decoding | None
    figures: dict[str, float]
    """The numbers that only some targets give, such as "cycles". `Plan.figures` describes them."""


class Heading:
    """What a plan and its summary both have."""

    model: str
    format: str
    functions: list[str]
    target: str
    target_title: str
    caveat: str | None
    os: str | None
    rules_version: str
    compute_units: str
    accelerator: Device
    strategy: str
    merge_regions: bool
    recorded: bool
    confidence: Confidence | None
    probability: float | None
    totals: Totals
    estimate: Estimate


@dataclass(frozen=True, kw_only=True)
class Summary(Heading):
    """A plan without its ops."""

    __annotations__ = Heading.__annotations__


@dataclass(frozen=True, kw_only=True)
class Case(Summary):
    """One target, choice of units, function and set of shapes."""

    label: str
    blockers: list[Statement]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """An op whose device differs between cases. The lists go by case."""

    function: str
    path: str | None
    subgraph: int | None
    index: int
    op: str
    output: str | None
    devices: list[Device | None]
    why: list[Why | None]


@dataclass(frozen=True, kw_only=True)
class PlannedModel:
    path: str
    error: str | None
    cases: list[Case]
