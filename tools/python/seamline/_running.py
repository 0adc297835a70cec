"""Running a model: `run` and `verify`. NumPy is imported only where there are arrays."""

from __future__ import annotations

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from seamline import _core
from seamline._call import Call
from seamline._models import Model, ModelFile
from seamline._options import Path, Paths
from seamline._result import WithMarkdown, WithPictures

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    Feed = Mapping[str, ArrayLike]
    Arrays = dict[str, NDArray[Any]]


class RunOptions(TypedDict, total=False):
    """Each is the flag of that name in `seamline run --help`."""

    precision: Literal["model", "fp32"]
    function: str | None
    shape: Mapping[str, Sequence[int]] | None
    calls: int | None
    seed: int


class Outputs(dict[str, "NDArray[Any]"]):
    """The last call's outputs, by name."""

    calls: list[Arrays]
    """The outputs of every call."""
    states: Arrays
    """The states after the last call. Give them as inputs to go on from there."""
    _text: str
    _json: str

    def text(self) -> str:
        """The command's report."""
        return self._text

    def to_dict(self) -> dict[str, Any]:
        """All that `--json` prints."""
        return dict(json.loads(self._json))


@dataclass(frozen=True)
class OutputCheck:
    name: str
    error: float
    """The largest difference over the largest magnitude; `math.inf` if one is not finite."""
    passed: bool
    function: str
    state: bool
    unequal_share: float | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Fault:
    """The op at which the outputs start to go wrong."""

    op: str
    output: str
    kind: Literal["overflow", "nan", "underflow", "drift"]
    module: str | None
    message: str
    remedy: str
    function: str = ""
    call: int = 1
    location: str | None = None
    error: float | None = None
    range: tuple[float, float] | None = None
    expected_range: tuple[float, float] | None = None
    inputs: Sequence[dict[str, Any]] = ()


@dataclass(frozen=True)
class TracedOp:
    op: str
    output: str
    module: str | None
    error: float | None
    range: tuple[float, float] | None


class Verification(WithPictures, WithMarkdown):
    """What `seamline verify` found. It is true if it passed."""

    model: str
    reference: str
    passed: bool
    tolerance: float
    outputs: list[OutputCheck]
    first_fault: Fault | None
    harmless: list[Fault]
    ops: list[TracedOp]
    cases: list[dict[str, Any]]
    notes: list[str]
    emulation: str

    def __bool__(self) -> bool:
        return self.passed


def _npy(values: ArrayLike) -> bytes:
    import numpy

    file = io.BytesIO()
    numpy.save(file, numpy.asarray(values), allow_pickle=False)
    return file.getvalue()


def _arrays(files: list[tuple[str, bytes]]) -> Arrays:
    import numpy

    return {name: numpy.load(io.BytesIO(npy)) for name, npy in files}


def _call(
    command: str, inputs: Feed | Sequence[Feed] | None, options: dict[str, Any], *models: ModelFile
) -> Call:
    feeds = [inputs] if isinstance(inputs, Mapping) else list(inputs or [])
    if not all(isinstance(feed, Mapping) for feed in feeds):
        raise TypeError("inputs must be a dict of arrays by name, or a list of one for each call")
    if options.get("calls") is None:
        options["calls"] = len(feeds) if len(feeds) > 1 else None
    elif options["calls"] < max(len(feeds), 1):
        raise _core.Error(f"calls must be at least {max(len(feeds), 1)}")
    arrays: list[tuple[str, bytes]] = []
    latest: dict[str, bytes] = {}
    for feed in feeds:
        if late := [name for name in feed if name not in feeds[0]]:
            raise _core.Error(f"the input '{late[0]}' must also be given for the first call")
        latest |= {name: _npy(values) for name, values in feed.items()}
        arrays += latest.items()
    return Call(command, options, arrays, models=models)


def run(
    model: Model,
    inputs: Feed | Sequence[Feed] | None = None,
    *,
    output: Path | None = None,
    **options: Unpack[RunOptions],
) -> Outputs:
    """Computes the outputs of an ML Program or an ONNX model, as NumPy arrays.

    `inputs` has arrays by name; one that is left out is seeded. A list of such dicts makes one call
    after another, with the states carried over. The keywords are the flags of `seamline run`.
    """
    report = _call("run", inputs, {"output": output, **options}, ModelFile(model)).report
    made, states = report.arrays()
    every_call = [_arrays(files) for files in made]
    outputs = Outputs(every_call[-1])
    outputs.calls, outputs.states = every_call, _arrays(states)
    outputs._text, outputs._json = report.text(False), report.json()
    return outputs


class VerifyOptions(RunOptions, total=False):
    """Each is the flag of that name in `seamline verify --help`."""

    tolerance: float | None
    source_map: Path | None
    ops: bool
    output: Paths | None


def verify(
    model: Model,
    other: Model | None = None,
    *,
    inputs: Feed | Sequence[Feed] | None = None,
    **options: Unpack[VerifyOptions],
) -> Verification:
    """Runs `model` in its own types beside fp32, or `other` beside `model`, and compares them.

    `inputs` is as for `run`, and the other keywords are the flags of `seamline verify`.
    """
    if isinstance(other, Mapping):
        raise TypeError("the second argument is another model; give arrays as inputs=")
    files = [ModelFile(model)] if other is None else [ModelFile(model), ModelFile(other)]
    return Verification(_call("verify", inputs, dict(options), *files))
