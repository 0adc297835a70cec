"""What all results can do."""

import json
import os
import typing
from functools import cached_property
from typing import Any, NoReturn

from seamline import _core
from seamline._call import Call, word
from seamline._options import OpName, Path, View
from seamline._reading import reader

_PICTURES = (".svg", ".png", ".pdf", ".dot", ".html")


def _member(owner: type, name: str, hint: Any) -> "cached_property[Any]":
    member = cached_property(lambda result: reader(hint)(result._data.get(name)))
    member.__set_name__(owner, name)
    return member


class Result:
    """Prints as the command does. What a subclass annotates is read from the command's JSON."""

    def __init_subclass__(cls) -> None:
        for name, hint in typing.get_type_hints(cls).items():
            if not hasattr(cls, name):
                setattr(cls, name, _member(cls, name, hint))

    def __init__(self, call: Call, report: _core.Report | None = None) -> None:
        self._call = call
        self._report = report or call.report

    def text(self, *, ops: bool | None = None) -> str:
        """The command's report. With `ops`, nothing is left out."""
        return self._report.text(bool(self._call.options.get("ops") if ops is None else ops))

    def to_dict(self) -> dict[str, Any]:
        """All that `--json` prints."""
        return dict(json.loads(self._report.json()))

    def save(self, path: Path, *, view: View | None = None, around: OpName | None = None) -> None:
        """Writes what `-o` would, which for a file goes by its extension."""
        if (view, around) != (None, None) and not os.fsdecode(path).lower().endswith(_PICTURES):
            raise _core.Error(f"view and around choose what a picture shows, and {path} is none")
        name, shown = os.fsencode(path), self._shown(view, around)
        self._call.warn(self._call.guard(lambda: self._report.save(name, *shown)), stacklevel=2)

    def _shown(self, view: View | None, around: OpName | None) -> tuple[str, str]:
        if (view, around) != (None, None) and not self._call.has_views:
            raise _core.Error("view and around choose among a plan's diagrams, and this is no plan")
        if view is None and around is None and self._report is self._call.report:
            view, around = self._call.options.get("view"), self._call.options.get("around")
        return word(view), word(around)

    def _render(
        self, extension: str, view: View | None = None, around: OpName | None = None
    ) -> bytes:
        return self._report.render(extension, *self._shown(view, around))

    @cached_property
    def _data(self) -> dict[str, Any]:
        return self.to_dict()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a result cannot be pickled or copied; keep its to_dict(), or its rows")

    def __repr__(self) -> str:
        return self.text().rstrip("\n")


class WithMarkdown(Result):
    def markdown(self) -> str:
        """The report as Markdown, as for a pull request."""
        return self._render(".md").decode()


class WithPage(Result):
    def html(self, *, view: View | None = None, around: OpName | None = None) -> str:
        """The interactive page."""
        return self._render(".html", view, around).decode()


class WithPictures(WithPage):
    """Draws itself in a notebook."""

    def svg(self, *, view: View | None = None, around: OpName | None = None) -> str:
        """The diagram. With `around`, that op's neighbourhood."""
        return self._render(".svg", view, around).decode()

    def png(self, *, view: View | None = None, around: OpName | None = None) -> bytes:
        """The same as a bitmap."""
        return self._render(".png", view, around)

    def _repr_svg_(self) -> str:
        return self.svg()
