"""Spells a function's call as a command line, which the command's own parser then reads."""

import difflib
import enum
import functools
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from seamline import _core
from seamline._models import ModelFile
from seamline._parts import Op

T = TypeVar("T")

# What these choose to print, a result has as methods.
_NO_KEYWORDS = {"--help", "--json", "--markdown"}


@functools.cache
def keywords() -> dict[str, dict[str, str]]:
    """By command and keyword, what follows its flag: "FILE", or "" if nothing does."""
    return {
        command: {
            flag[2:].replace("-", "_"): value
            for flag, value in flags.items()
            if flag not in _NO_KEYWORDS
        }
        for command, flags in _core.flags().items()
    }


def is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(
        value, str | bytes | bytearray | memoryview
    )


def listed(value: Any) -> list[Any]:
    return list(value) if is_several(value) else [value]


def word(value: object) -> str:
    """One value, as it would be typed."""
    match value:
        case None:
            return ""
        case bool():
            return "on" if value else "off"
        case enum.Enum():
            return value.name
        case os.PathLike():
            return os.fsdecode(value)
        case ModelFile():
            return value.path
        case Op():
            return (
                value.output or value.name or "/".join(filter(None, [value.path, str(value.index)]))
            )
    return ",".join(map(word, listed(value))) if is_several(value) else str(value)


def path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be the path of a file, not {type(value).__name__}")
    return os.fsdecode(value)


def _flag_words(name: str, takes: str, value: object) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or not takes:
        return [flag] if value else []

    def spell(label: str, item: object) -> str:
        return path(label, item) if takes.endswith(("FILE", "DIR", ".json")) else word(item)

    if not isinstance(value, Mapping):
        values = [spell(name, item) for item in listed(value)]
    elif "=" in takes:
        values = [f"{key}={spell(f'{name}[{key!r}]', item)}" for key, item in value.items()]
    else:
        values = [spell(name, value)]
    # As an unset variable leaves it. `baseline=""` would let anything pass.
    if "" in values or (not values and name in ("target", "units")):
        raise _core.Error(f"{name} is empty; give it a value, or None")
    return [f"{flag}={text}" for text in values]


def _encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError("embedded null byte")
    return os.fsencode(text)


class Call:
    """A command that has been run.

    `given` is the function's `locals()`, where `options` holds more keywords. `arguments` are the
    command's positional ones, by the names of the parameters that they stand for.
    """

    def __init__(
        self,
        command: str,
        given: Mapping[str, Any],
        arrays: Sequence[tuple[str, bytes]] = (),
        /,
        **arguments: object,
    ) -> None:
        self._command = command
        self._arrays = list(arrays)
        self._arguments = [
            one for some in arguments.values() for one in listed(some) if one is not None
        ]
        self._folder = os.getcwd()
        self.options: dict[str, Any] = {}
        known = keywords()[command]
        for keyword, value in {**given, **given.get("options", {})}.items():
            if keyword == "options" or keyword in arguments:
                continue
            name = keyword.removesuffix("_")
            if name not in known:
                close = difflib.get_close_matches(name, known, 1, 0.8)
                hint = f"; did you mean '{close[0]}'?" if close else ""
                raise TypeError(f"unexpected keyword argument '{keyword}'{hint}")
            is_spent_by_reading = is_several(value) and not isinstance(value, Mapping)
            self.options[name] = list(value) if is_spent_by_reading else value
        self.report = self._run(self.options)

    @property
    def has_views(self) -> bool:
        return "view" in keywords()[self._command]

    def again(self, **changes: object) -> None:
        """Runs it once more, for the files that it then writes."""
        if os.getcwd() != self._folder:
            raise _core.Error(f"{self._command} must run again to write this, in {self._folder}")
        self._run(self.options | changes)

    def guard(self, work: Callable[[], T]) -> T:
        """Keeps the temporary files of models out of an error."""
        try:
            return work()
        except _core.Error as error:
            raise _core.Error(self._tidy(str(error))) from None

    def warn(self, messages: Iterable[str], stacklevel: int) -> None:
        for message in messages:
            warnings.warn(self._tidy(message), stacklevel=stacklevel + 1)

    def _tidy(self, message: str) -> str:
        for argument in self._arguments:
            if isinstance(argument, ModelFile):
                message = argument.tidy(message)
        return message

    def _run(self, options: dict[str, Any]) -> _core.Report:
        if not options.get("output"):  # then they are for the result's own pictures
            options = options | {"view": None, "around": None}
        known = keywords()[self._command]
        words = [self._command]
        for name, value in options.items():
            words += _flag_words(name, known.get(name, ""), value)
        if self._arguments:
            words += ["--", *map(word, self._arguments)]
        line = [_encode(text) for text in words]
        report, cautions = self.guard(lambda: _core.call(line, self._arrays))
        self.warn(cautions, stacklevel=4)
        return report
