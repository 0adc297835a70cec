"""What `plan`, `diff` and `fix` return."""

import json
import os
import warnings
from functools import cached_property
from typing import Any, Literal, NoReturn

from seamline import _core
from seamline._models import ModelFile
from seamline._options import Path
from seamline._parts import (
    Cause,
    Confidence,
    Device,
    DiffOp,
    Finding,
    Op,
    Rival,
    Segment,
    Switch,
    Trial,
    read_rows,
)

View = Literal["overview", "boundaries", "ops"]
Around = Op | str | int | None


def _name(op: Around) -> str:
    """As `--around` takes it."""
    if isinstance(op, Op):
        return op.output or op.name or "/".join(filter(None, [op.path, str(op.index)]))
    return "" if op is None else str(op)


class Result:
    """Prints as the command does, and draws itself in a notebook."""

    def __init__(self, report: _core.Report, model: ModelFile) -> None:
        self._report = report
        self._model = model

    def text(self, *, ops: bool = False) -> str:
        """The command's report. With `ops`, nothing is left out."""
        return self._report.text(ops)

    def to_dict(self) -> dict[str, Any]:
        """All that `--json` prints."""
        return dict(json.loads(self._report.render(".json", "", "")))

    def svg(self, *, view: View | None = None, around: Around = None) -> str:
        """The diagram. With `around`, an op or its name or `index`, that op's neighbourhood."""
        return self._report.render(".svg", view or "", _name(around))

    def html(self, *, view: View | None = None, around: Around = None) -> str:
        """The interactive page."""
        return self._report.render(".html", view or "", _name(around))

    def save(self, path: Path, *, view: View | None = None, around: Around = None) -> None:
        """Writes a file of the kind that its extension names, as `-o` does."""
        with self._model.errors_named():
            cautions = self._report.save(os.fspath(path), view or "", _name(around))
        for warning in cautions:
            warnings.warn(warning, stacklevel=2)

    @cached_property
    def _data(self) -> dict[str, Any]:
        return self.to_dict()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a result cannot be pickled or copied; keep its to_dict(), or its rows")

    def __repr__(self) -> str:
        return self.text().rstrip("\n")

    def _repr_svg_(self) -> str:
        return self.svg()


def _number(value: float | None) -> float | None:
    return None if value is None else float(value)


class Plan(Result):
    """Where each op runs, why, and where the devices switch."""

    @property
    def target(self) -> str:
        return str(self._data["target"])

    @property
    def accelerator(self) -> Device:
        device: Device = self._data["accelerator"]
        return device

    @property
    def caveat(self) -> str | None:
        """What about this target is inferred."""
        caveat: str | None = self._data["caveat"]
        return caveat

    @property
    def offloaded(self) -> float | None:
        """The accelerator's share of the cost, from 0 to 1; None if the fallbacks have none."""
        return _number(self._data["totals"]["offloaded_cost"])

    @property
    def ms(self) -> float | None:
        """The target's own estimate, which on Apple's chips is not latency."""
        return _number(self._data["estimate"]["ms"])

    @property
    def latency_ms(self) -> float | None:
        """The real time of one call."""
        return _number(self._data["estimate"]["rough_latency_ms"])

    @property
    def latency_range_ms(self) -> tuple[float, float] | None:
        ends = self._data["estimate"]["latency_range_ms"]
        return (ends[0], ends[1]) if ends else None

    @property
    def confidence(self) -> Confidence | None:
        """How sure the plan is as a whole; None if it is a recorded one."""
        confidence: Confidence | None = self._data["confidence"]
        return confidence

    @property
    def probability(self) -> float | None:
        return _number(self._data["probability"])

    @cached_property
    def rivals(self) -> list[Rival]:
        """The weightiest first. `Op.rival` indexes it."""
        return read_rows(Rival, self._data["rivals"])

    @cached_property
    def ops(self) -> list[Op]:
        """In source order, without constants."""
        return read_rows(Op, self._data["ops"])

    @cached_property
    def segments(self) -> list[Segment]:
        """In order of execution."""
        return read_rows(Segment, self._data["segments"])

    @cached_property
    def switches(self) -> list[Switch]:
        return read_rows(Switch, self._data["switches"])

    @cached_property
    def causes(self) -> list[Cause]:
        """Those whose fix would win most come first."""
        return read_rows(Cause, self._data["causes"])

    @cached_property
    def blockers(self) -> list[Finding]:
        """Why the target's compiler would reject the whole model."""
        return read_rows(Finding, self._data["blockers"])

    @cached_property
    def hazards(self) -> list[Finding]:
        return read_rows(Finding, self._data["hazards"])

    @cached_property
    def advice(self) -> list[Finding]:
        return read_rows(Finding, self._data["advice"])

    @property
    def notes(self) -> list[str]:
        return list(self._data["notes"])


class Diff(Result):
    """A prediction against a recorded placement."""

    @property
    def differs(self) -> bool:
        """Whether they differ in more than ties: when `seamline diff` exits with 1."""
        return bool(self._data["summary"]["differs"])

    @property
    def agreement(self) -> float | None:
        """The share of ops that ran where predicted; None if the record has only totals."""
        return _number(self._data["summary"]["agreement"]["ops"])

    @cached_property
    def ops(self) -> list[DiffOp]:
        return read_rows(DiffOp, self._data["ops"])

    @property
    def mismatches(self) -> list[DiffOp]:
        return [op for op in self.ops if op.actual is not None and op.actual != op.predicted]

    @cached_property
    def predicted(self) -> Plan:
        return Plan(self._report.plans[0], self._model)

    @cached_property
    def actual(self) -> Plan | None:
        """None if the record has only totals."""
        plans = self._report.plans
        return Plan(plans[1], self._model) if len(plans) > 1 else None

    @property
    def notes(self) -> list[str]:
        """What had to be assumed about the record."""
        return list(self._data["notes"])


class Fix(Result):
    """The rewrites that help. `save("fixed.mlpackage")` writes the model with `chosen` applied."""

    @cached_property
    def ranking(self) -> list[Trial]:
        """Those that help come first, the fastest at the top."""
        return read_rows(Trial, self._data["ranking"])

    @cached_property
    def chosen(self) -> Trial:
        return read_rows(Trial, [self._data["chosen"]])[0]

    @cached_property
    def possible(self) -> Trial | None:
        """A better one that needs your consent, or weights that are missing."""
        trial = self._data["possible"]
        return read_rows(Trial, [trial])[0] if trial else None

    @cached_property
    def before(self) -> Plan:
        return Plan(self._report.plans[0], self._model)

    @cached_property
    def after(self) -> Plan:
        return Plan(self._report.plans[1], self._model)
