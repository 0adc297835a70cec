"""A function for each command that runs no model. Its keywords are the command's flags."""

from __future__ import annotations

import os.path
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from seamline import _results as results
from seamline._call import Call, is_several, path
from seamline._core import Error
from seamline._models import Model, ModelFile
from seamline._options import (
    DrawnOptions,
    DrawnSweepOptions,
    Names,
    OpName,
    Options,
    Path,
    Paths,
    SweepOptions,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

ModelList = list[Any] | tuple[Model, ...]
Settings = Mapping[str, float | str]


def _files(models: Model | ModelList) -> list[ModelFile]:
    return [ModelFile(one) for one in (models if isinstance(models, list | tuple) else [models])]


def _table(model: Model | ModelList, options: Mapping[str, Any]) -> str | None:
    """The `by` that gives a result the type that the overloads promise."""
    if isinstance(model, list | tuple):
        return "model"
    choices = [options.get("target"), options.get("units")]
    sweeps = options.get("all_shapes"), options.get("all_functions")
    if any(map(is_several, choices)) or sweeps != (None, None):
        return "case"
    for names in choices:
        if isinstance(names, str) and "," in names and not os.path.exists(names):
            raise Error(f"give several targets or units as a list, not as '{names}'")
    return None


@overload
def plan(
    model: Model,
    *,
    recorded: Path | None = None,
    by: Literal["module"] | None = None,
    ops: bool = False,
    **options: Unpack[DrawnOptions],
) -> results.Plan: ...
@overload
def plan(
    model: Model,
    *,
    all_shapes: bool = ...,
    all_functions: bool = ...,
    ops: bool = False,
    **options: Unpack[DrawnSweepOptions],
) -> results.Cases: ...
@overload
def plan(
    model: ModelList,
    *,
    all_shapes: bool = False,
    all_functions: bool = False,
    output: Paths | None = None,
    **options: Unpack[SweepOptions],
) -> results.Models: ...
def plan(model: Model | ModelList, **options: Any) -> results.Plan | results.Cases | results.Models:
    """Predicts where each op runs, and why.

    `model` is a path, a coremltools model or its spec, an ONNX ModelProto, or a file's bytes.
    `options` are those of `seamline plan`, as in `target="m4-pro", units="cpu-and-ne"`: see
    `seamline.Options`. With `recorded`, the plan shows that record's placement.

    A list of targets or units, `all_shapes` or `all_functions` gives `Cases`, and a list of models
    gives `Models`. Bad input raises `seamline.Error`.
    """
    table = _table(model, options)
    if table and options.get("by") not in (None, table):
        raise Error(f"by={options['by']!r} does not go with a list of {table}s")
    by = table or options.get("by")
    call = Call("plan", options | {"by": by}, model=_files(model))
    if by == "model":
        return results.Models(call)
    return results.Cases(call) if by == "case" else results.Plan(call)


def explain(
    model: Model,
    op: OpName,
    *,
    pattern: Names = (),
    output: Paths | None = None,
    **options: Unpack[Options],
) -> results.Explanation:
    """One op's verdict on each device, with the rule and its source; its cost and neighbours."""
    return results.Explanation(Call("explain", locals(), model=ModelFile(model), op=op))


def diff(
    model: Model, recorded: Path, *, ops: bool = False, **options: Unpack[DrawnOptions]
) -> results.Diff:
    """Compares the prediction with a recorded placement, such as a capture or an Xcode report.

    The chip, OS and compute units come from the record, unless `options` gives them.
    """
    return results.Diff(
        Call("diff", locals(), model=ModelFile(model), recorded=path("recorded", recorded))
    )


def compare(
    a: Model,
    b: Model,
    *,
    before_etrecord: Path | None = None,
    ops: bool = False,
    **options: Unpack[DrawnOptions],
) -> results.Comparison:
    """What got better or worse from `a` to `b`: models, or paths of saved plans or records."""
    return results.Comparison(Call("compare", locals(), a=ModelFile(a), b=ModelFile(b)))


def check(
    model: Model | ModelList,
    *,
    max_switches: int | None = None,
    min_offload: float | None = None,
    no_fallbacks: bool = False,
    baseline: Path | None = None,
    max_slowdown: float | None = None,
    save_baseline: Path | None = None,
    settings: Path | None = None,
    recorded: Path | None = None,
    output: Paths | None = None,
    **options: Unpack[SweepOptions],
) -> results.Check:
    """The gate for CI, over every function and shape: `assert seamline.check(model, ...)`.

    `min_offload` and `max_slowdown` are percentages.
    """
    return results.Check(Call("check", locals(), model=_files(model)))


def inspect(
    model: Model, *, ir: bool = False, etrecord: Path | None = None, output: Paths | None = None
) -> results.Inspection:
    """Inputs, outputs, functions and op counts. With `ir`, the text is the whole graph."""
    return results.Inspection(Call("inspect", locals(), model=ModelFile(model)))


@overload
def opt(
    model: Model,
    *,
    passes: Names = (),
    try_: Paths = (),
    set: Settings | None = None,
    print_after: Names = (),
    time: bool = False,
    ops: bool = False,
    no_weights: bool = False,
    no_outline: bool = False,
    **options: Unpack[DrawnOptions],
) -> results.Experiment: ...
@overload
def opt(*, list: Literal[True], output: Paths | None = None) -> results.Passes: ...
def opt(model: Model | None = None, **options: Any) -> results.Experiment | results.Passes:
    """Runs passes and rules, and shows the plan before and after. `list=True` gives the passes."""
    call = Call("opt", options, model=None if model is None else ModelFile(model))
    return results.Passes(call) if options.get("list") else results.Experiment(call)


@overload
def fix(
    model: Model,
    *,
    with_: Names = (),
    only: Names = (),
    without: Names = (),
    set: Settings | None = None,
    verify: bool = True,
    no_weights: bool = False,
    **options: Unpack[DrawnOptions],
) -> results.Fix: ...
@overload
def fix(
    *, list: Literal[True], output: Paths | None = None, **options: Unpack[Options]
) -> results.Rewrites: ...
def fix(
    model: Model | None = None, *, verify: bool = True, **options: Any
) -> results.Fix | results.Rewrites:
    """Ranks the rewrites that move the model onto the accelerator. `model` is left as it is.

    A lossy rewrite, or one that rests on your word, runs only when `with_` or `only` names it.
    `set` gives values to the rewrites' parameters. `list=True` describes them all.
    With `verify`, `save` runs the model before and after, and writes none that differs too much.
    """
    file = None if model is None else ModelFile(model, absolute=True)  # `save` reads it again
    call = Call("fix", {"no_verify": not verify} | options, model=file)
    return results.Rewrites(call) if options.get("list") else results.Fix(call)


def split(
    model: Model,
    output: Path,
    *,
    at: str | Iterable[Names] = (),
    max_mb: float | None = None,
    **options: Unpack[Options],
) -> results.Split:
    """Cuts an ML Program into a package per segment, in the folder `output`.

    Each item of `at` is a cut instead: the tensor, or the tensors, that a piece ends with.
    """
    return results.Split(Call("split", locals(), model=ModelFile(model)))


def what_if(
    model: Model,
    *,
    prune: float | str | Iterable[float | str] = (),
    cluster: int | Iterable[int] = (),
    layers: int | str | Iterable[int | str] = (),
    output: Paths | None = None,
    **options: Unpack[Options],
) -> results.WhatIf:
    """What pruning or clustering a TFLite model's weights would gain on an Ethos-U."""
    return results.WhatIf(Call("what-if", locals(), model=ModelFile(model)))


def probe(
    model: Model | None = None,
    *,
    output: Path,
    all: bool = False,
    target: str | None = None,
    profile: Paths | None = None,
    function: str | None = None,
    shape: Mapping[str, Sequence[int]] | None = None,
) -> results.Probes:
    """Writes small models that test ops on real hardware: those of `model`, or else every op."""
    return results.Probes(
        Call("probe", locals(), model=None if model is None else ModelFile(model))
    )


def learn(
    folders: Paths,
    *,
    target: str | None = None,
    fitted: Path | None = None,
    output: Paths | None = None,
) -> results.Lesson:
    """Learns a chip's profile from folders of models with their records."""
    return results.Lesson(Call("learn", locals(), folders=folders))


@overload
def targets(*, output: Paths | None = None) -> results.Targets: ...
@overload
def targets(
    target: Paths,
    *,
    os: str | None = None,
    profile: Paths | None = None,
    output: Paths | None = None,
) -> results.Chart: ...
def targets(target: Paths | None = None, **options: Any) -> results.Targets | results.Chart:
    """The targets; or, for one or a list, the chart of the ops that they support."""
    call = Call("targets", options, target=target)
    return results.Targets(call) if target is None else results.Chart(call)
