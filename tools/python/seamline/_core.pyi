from os import PathLike

_Path = str | PathLike[str]

VERSION: str

class Error(Exception): ...

class PlanningFlags:
    target: list[str]
    units: list[str]
    os: str
    strategy: str
    merge_regions: bool
    allow: list[str]
    deny: list[str]
    rules: list[str]
    profile: list[str]
    function: str
    source_map: str
    shape: list[str]
    param: list[str]
    settings: dict[str, str]

class RunFlags:
    shape: list[str]
    function: str
    precision: str
    def count(self, calls: int, seed: int, /) -> None: ...
    def add_input(self, name: str, npy: bytes, /) -> None: ...

_Arrays = list[tuple[str, bytes]]

class Report:
    @property
    def plans(self) -> list[Report]: ...
    def text(self, all_ops: bool, /) -> str: ...
    def render(self, extension: str, view: str, around: str, /) -> str: ...
    def save(self, file: _Path, view: str, around: str, /) -> list[str]: ...

def plan(model: _Path, record: _Path | None, flags: PlanningFlags, /) -> Report: ...
def diff(model: _Path, record: _Path, flags: PlanningFlags, /) -> Report: ...
def fix(
    model: _Path,
    flags: PlanningFlags,
    with_: list[str],
    only: list[str],
    without: list[str],
    settings: list[str],
    verify: bool,
    /,
) -> Report: ...
def run(model: _Path, flags: RunFlags, /) -> tuple[list[_Arrays], _Arrays]: ...
def verify(
    model: _Path, other: str, flags: RunFlags, tolerance: float | None, source_map: str, /
) -> Report: ...
def main(arguments: list[bytes], /) -> int: ...
