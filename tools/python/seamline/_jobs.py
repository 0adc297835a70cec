"""The three jobs: plan, diff and fix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from seamline import _core
from seamline._models import Model, ModelFile
from seamline._options import Names, Options, Path, path, planning_flags, words
from seamline._results import Diff, Fix, Plan

if TYPE_CHECKING:
    from typing_extensions import Unpack


def plan(model: Model, *, recorded: Path | None = None, **options: Unpack[Options]) -> Plan:
    """Predicts where each op runs, and why.

    `model` is a path, a coremltools model or its spec, an ONNX ModelProto, or a file's bytes.
    `options` are those of `seamline plan`, as in `target="m4-pro", units="cpu-and-ne"`: see
    `seamline.Options`. With `recorded`, the plan shows that record's placement.
    Bad input raises `seamline.Error`.
    """
    flags, file = planning_flags(options), ModelFile(model)
    with file.errors_named():
        record = None if recorded is None else path("recorded", recorded)
        return Plan(_core.plan(file.path, record, flags), file)


def diff(model: Model, recorded: Path, **options: Unpack[Options]) -> Diff:
    """Compares the prediction with a recorded placement, such as a capture or an Xcode report.

    The chip, OS and compute units come from the record, unless `options` gives them.
    """
    flags, file = planning_flags(options), ModelFile(model)
    with file.errors_named():
        return Diff(_core.diff(file.path, path("recorded", recorded), flags), file)


def fix(
    model: Model,
    *,
    with_: Names = (),
    only: Names = (),
    without: Names = (),
    set: Mapping[str, float | str] | None = None,
    verify: bool = True,
    **options: Unpack[Options],
) -> Fix:
    """Ranks the rewrites that move the model onto the accelerator. `model` is left as it is.

    A lossy rewrite, or one that rests on your word, runs only when `with_` or `only` names it.
    `set` gives values to the rewrites' parameters. `seamline fix --list` describes them all.
    With `verify`, `save` runs the model before and after, and writes none that differs too much.
    """
    flags, file = planning_flags(options), ModelFile(model)
    rewrites = words(with_), words(only), words(without), words(set or {})
    with file.errors_named():
        return Fix(_core.fix(file.path, flags, *rewrites, verify), file)
