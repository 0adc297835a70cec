"""Turns JSON into the types that a result's annotations name."""

import dataclasses
import functools
import math
import sys
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

Reader = Callable[[Any], Any]


def key_of(field: "dataclasses.Field[Any]") -> str:
    """In the JSON."""
    return str(field.metadata.get("key", field.name.removesuffix("_")))


def _number(value: float) -> float:
    """JSON has no infinity, so the largest double stands for it."""
    return math.copysign(math.inf, value) if abs(value) == sys.float_info.max else float(value)


def _row_reader(kind: Any) -> Reader:
    hints = typing.get_type_hints(kind)
    members = [
        (field.name, key_of(field), reader(hints[field.name]), field.default is dataclasses.MISSING)
        for field in dataclasses.fields(kind)
    ]
    keys = {key for _, key, _, _ in members}

    def read_row(row: dict[str, Any]) -> Any:
        if "figures" in keys:  # which stand among the other fields
            numbers = {
                key: row[key] for key in row if key not in keys and type(row[key]) in (int, float)
            }
            row = row | {"figures": numbers}
        return kind(
            **{
                name: read(row.get(key))
                for name, key, read, needed in members
                if needed or key in row
            }
        )

    return read_row


@functools.cache
def reader(hint: Any) -> Reader:
    """A list, dict or truth value that is absent reads as an empty or false one."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        kinds = [part for part in parts if part is not types.NoneType]
        read = reader(kinds[0] if len(kinds) == 1 else Any)
        return lambda value: None if value is None else read(value)
    if origin in (list, Sequence):
        read = reader(parts[0])
        return lambda values: [read(value) for value in values or ()]
    if origin is tuple:
        read = reader(parts[0])
        return lambda values: tuple(map(read, values))
    if origin is dict:
        read = reader(parts[1])
        return lambda values: {key: read(value) for key, value in (values or {}).items()}
    if dataclasses.is_dataclass(hint):
        return _row_reader(hint)
    return {float: _number, bool: bool}.get(hint, lambda value: value)
