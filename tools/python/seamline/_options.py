"""The keywords that several commands share. Each is the flag of that name, with `_` for `-`."""

import enum
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from seamline._parts import Op

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Names = str | Iterable[str]
Units = str | enum.Enum
""""all", "cpu-and-ne", "cpu-and-gpu" or "cpu-only"; or a `coremltools.ComputeUnit`."""
View = Literal["overview", "boundaries", "ops"]
OpName = Op | str | int
"""An op, its name or its `index`."""


class _Planning(TypedDict, total=False):
    os: str | None
    strategy: Literal["runtime", "greedy", "fastest"] | None
    merge_regions: bool
    allow: Names | None
    deny: Names | None
    rules: Paths | None
    profile: Paths | None
    function: str | None
    shape: Mapping[str, Sequence[int]] | None
    param: Mapping[str, Path] | None
    source_map: Path | None
    etrecord: Path | None
    fitted: Path | None
    config: Path | None
    system_config: str | None
    memory_mode: str | None
    arena_cache_size: int | None
    optimise: Literal["Performance", "Size"] | None
    vela_version: str | None
    ort_format: Literal["mlprogram", "neuralnetwork"] | None
    ort_precision: Literal["model", "fp16"] | None
    ort_shapes: Literal["any", "static", "fixed"] | None
    ort_subgraphs: bool | None
    ort_optimize: bool | None


class Options(_Planning, total=False):
    """How to plan: see `seamline plan --help`."""

    target: Path | None
    """A name, or the path of a description."""
    units: Units | None


class SweepOptions(_Planning, total=False):
    """As `Options`, with any number of targets and units."""

    target: Paths | None
    units: Units | Iterable[Units] | None


class _Drawing(TypedDict, total=False):
    output: Paths | None
    view: View | None
    around: OpName | None


class DrawnOptions(Options, _Drawing, total=False):
    """`Options`, the files to write, and what a picture shows."""


class DrawnSweepOptions(SweepOptions, _Drawing, total=False):
    """Likewise for `SweepOptions`."""
