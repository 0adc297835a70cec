"""Running a model: `run` and `verify`. NumPy is imported only where there are arrays."""

from __future__ import annotations

import io
import math
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from seamline import _core
from seamline._models import Model, ModelFile
from seamline._options import Path, path, words
from seamline._results import Result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Feed = Mapping[str, ArrayLike]
    Arrays = dict[str, NDArray[Any]]

Precision = Literal["model", "fp32"]


class Outputs(dict[str, "NDArray[Any]"]):
    """The last call's outputs, by name."""

    calls: list[Arrays]
    """The outputs of every call."""
    states: Arrays
    """The states after the last call. Give them as inputs to go on from there."""


@dataclass(frozen=True)
class OutputCheck:
    name: str
    error: float
    """The largest difference over the largest magnitude; `math.inf` if one is not finite."""
    passed: bool
    function: str
    state: bool


@dataclass(frozen=True)
class Fault:
    """The op at which the outputs start to go wrong."""

    op: str
    output: str
    kind: Literal["overflow", "nan", "underflow", "drift"]
    module: str | None
    message: str
    remedy: str


class Verification(Result):
    """What `seamline verify` found. It is true if it passed."""

    def __init__(self, report: _core.Report, model: ModelFile, other: ModelFile | None) -> None:
        super().__init__(report, model)
        self._other = other

    def __bool__(self) -> bool:
        return self.passed

    @property
    def passed(self) -> bool:
        return bool(self._data["passed"])

    @property
    def outputs(self) -> list[OutputCheck]:
        return [
            OutputCheck(
                row["name"],
                math.inf if row["error"] == sys.float_info.max else float(row["error"]),
                row["passed"],
                row["function"],
                row["state"],
            )
            for row in self._data["outputs"]
        ]

    @property
    def first_fault(self) -> Fault | None:
        row = self._data["first_fault"]
        return None if row is None else Fault(**{key: row[key] for key in Fault.__annotations__})


def _npy(values: ArrayLike) -> bytes:
    import numpy

    file = io.BytesIO()
    numpy.save(file, numpy.asarray(values), allow_pickle=False)
    return file.getvalue()


def _arrays(files: list[tuple[str, bytes]]) -> Arrays:
    import numpy

    return {name: numpy.load(io.BytesIO(npy)) for name, npy in files}


def _flags(
    inputs: Feed | Sequence[Feed] | None,
    precision: Precision,
    function: str | None,
    shape: Mapping[str, Sequence[int]] | None,
    calls: int | None,
    seed: int,
) -> _core.RunFlags:
    feeds = [inputs] if isinstance(inputs, Mapping) else list(inputs or [])
    if not all(isinstance(feed, Mapping) for feed in feeds):
        raise TypeError("inputs must be a dict of arrays by name, or a list of one for each call")
    if calls is not None and calls < max(len(feeds), 1):
        raise _core.Error(f"calls must be at least {max(len(feeds), 1)}")
    flags = _core.RunFlags()
    flags.precision, flags.function, flags.shape = precision, function or "", words(shape or {})
    flags.count(calls or (len(feeds) if len(feeds) > 1 else 0), seed)
    latest: dict[str, ArrayLike] = {}
    for feed in feeds:
        if late := [name for name in feed if name not in feeds[0]]:
            raise _core.Error(f"the input '{late[0]}' must also be given for the first call")
        latest.update(feed)
        for name, values in latest.items():
            flags.add_input(name, _npy(values))
    return flags


def run(
    model: Model,
    inputs: Feed | Sequence[Feed] | None = None,
    *,
    precision: Precision = "model",
    function: str | None = None,
    shape: Mapping[str, Sequence[int]] | None = None,
    calls: int | None = None,
    seed: int = 0,
) -> Outputs:
    """Computes the outputs of an ML Program or an ONNX model, as NumPy arrays.

    `inputs` has arrays by name; one that is left out is seeded. A list of such dicts makes one call
    after another, with the states carried over. The keywords are the flags of `seamline run`.
    """
    flags, file = _flags(inputs, precision, function, shape, calls, seed), ModelFile(model)
    with file.errors_named():
        made, states = _core.run(file.path, flags)
    every_call = [_arrays(files) for files in made]
    outputs = Outputs(every_call[-1])
    outputs.calls, outputs.states = every_call, _arrays(states)
    return outputs


def verify(
    model: Model,
    other: Model | None = None,
    *,
    inputs: Feed | Sequence[Feed] | None = None,
    tolerance: float | None = None,
    precision: Precision = "model",
    function: str | None = None,
    shape: Mapping[str, Sequence[int]] | None = None,
    calls: int | None = None,
    seed: int = 0,
    source_map: Path | None = None,
) -> Verification:
    """Runs `model` in its own types beside fp32, or `other` beside `model`, and compares them.

    `inputs` is as for `run`, and the other keywords are the flags of `seamline verify`.
    """
    if isinstance(other, Mapping):
        raise TypeError("the second argument is another model; give arrays as inputs=")
    flags, file = _flags(inputs, precision, function, shape, calls, seed), ModelFile(model)
    second = None if other is None else ModelFile(other)
    sources = "" if source_map is None else path("source_map", source_map)
    with ExitStack() as stack:
        for named in filter(None, [file, second]):
            stack.enter_context(named.errors_named())
        report = _core.verify(file.path, second.path if second else "", flags, tolerance, sources)
    return Verification(report, file, second)
