"""The keywords that say how to plan, and their translation into the command line's flags."""

import difflib
import enum
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from seamline import _core

Path = str | os.PathLike[str]
Names = str | Iterable[str]


class Options(TypedDict, total=False):
    """Each is the flag of that name in `seamline plan --help`, with `_` for `-`."""

    target: Path | None
    """A name, or the path of a description."""
    os: str | None
    units: str | enum.Enum | None
    """"all", "cpu-and-ne", "cpu-and-gpu" or "cpu-only"; or a `coremltools.ComputeUnit`."""
    strategy: Literal["runtime", "greedy", "fastest"] | None
    merge_regions: bool
    allow: Names | None
    deny: Names | None
    rules: Path | Iterable[Path] | None
    profile: Path | Iterable[Path] | None
    function: str | None
    shape: Mapping[str, Sequence[int]] | None
    param: Mapping[str, Path] | None
    source_map: Path | None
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


def word(value: object) -> str:
    """One value, as it would be typed."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(word, value))
    return str(value)


def words(value: object) -> list[str]:
    """The values of a flag that can be repeated."""
    if isinstance(value, Mapping):
        return [f"{name}={word(item)}" for name, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [word(item) for item in value]
    return [word(value)]


def path(name: str, value: object) -> str:
    """Absolute, so that a result still knows its inputs after a change of folder."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be the path of a file, not {type(value).__name__}")
    return os.path.abspath(value)


def _is_description(target: object) -> bool:
    return isinstance(target, os.PathLike) or word(target).lower().endswith(".json")


def _with_paths(name: str, value: object) -> object:
    if name == "target" and _is_description(value):
        return path(name, value)
    if name not in ("rules", "profile", "param", "source_map", "fitted", "config"):
        return value
    if isinstance(value, Mapping) and name == "param":
        return {key: path(f"param[{key!r}]", item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return [path(name, item) for item in value]
    return path(name, value)


def planning_flags(options: Options) -> _core.PlanningFlags:
    flags = _core.PlanningFlags()
    for name, value in options.items():
        if name not in Options.__annotations__:
            close = difflib.get_close_matches(name, Options.__annotations__, 1, 0.8)
            hint = f"; did you mean '{close[0]}'?" if close else ""
            raise TypeError(f"unexpected keyword argument '{name}'{hint}")
        if value is None:
            continue
        value = _with_paths(name, value)
        match getattr(flags, name, None):
            case list():
                setattr(flags, name, words(value))
            case str():
                setattr(flags, name, word(value))
            case bool():
                setattr(flags, name, bool(value))
            case _:
                flags.settings |= {name.replace("_", "-"): word(value)}
    names = "" if _is_description(options.get("target")) else word(flags.target)
    if "," in names + word(flags.units):
        raise _core.Error("a call takes one target and one choice of units; call it once for each")
    return flags
