"""Runs each .slir file under this folder: a model, whose comments say what to run and to expect.

    # run: opt %s --passes dead-code     Seamline's arguments. %s is the file, and they are run in
                                         its folder. The lines below apply up to the next `run`.
    # expect: %y: fp16[4] = mil.relu(    Text that it prints. Adjacent lines must be adjacent there.
    # absent: mil.tanh                   Text that it does not print.
    # error: calls itself                It exits with status 2, and this is in its message.

`...` stands for any text, and all runs of white space are alike. $SEAMLINE names the binary, so
`SEAMLINE=build-sanitize/seamline pytest tests/cases` runs the cases under the sanitizers.
"""

import doctest
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
CASES = sorted(FOLDER.rglob("*.slir"))


@dataclass
class Run:
    line: int
    arguments: list[str]
    checks: list[tuple[str, str]] = field(default_factory=list)


def runs_of(path: Path) -> list[Run]:
    runs: list[Run] = []
    previous = None
    for number, line in enumerate(path.read_text().splitlines(), 1):
        found = re.fullmatch(r"\s*#\s*([a-z]+):(.*)", line)
        kind, text = found.groups() if found else (None, "")
        if kind == "run":
            runs.append(Run(number, shlex.split(text.replace("%s", path.name))))
        elif kind:
            assert kind in ("expect", "absent", "error"), f"{path}:{number}: unknown `{kind}`"
            assert runs, f"{path}:{number}: there is no `run` above"
            if kind == previous == "expect":
                text = runs[-1].checks.pop()[1] + "\n" + text
            runs[-1].checks.append((kind, text))
        previous = kind
    assert runs and all(run.checks for run in runs), f"{path}: something is left unchecked"
    return runs


def holds(printed: str, text: str) -> bool:
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(f"...{text.strip()}...", printed, flags)


@pytest.mark.parametrize("path", CASES, ids=lambda path: str(path.relative_to(FOLDER)))
def test_case(seamline, path):
    for run in runs_of(path):
        fails = any(kind == "error" for kind, _ in run.checks)
        printed = (seamline.error if fails else seamline.text)(*run.arguments, cwd=path.parent)
        for kind, text in run.checks:
            if holds(printed, text) == (kind == "absent"):
                report = f"{path}:{run.line}: {kind}:\n{text}\n\nIt printed:\n{printed}"
                pytest.fail(report, pytrace=False)


def test_every_pass_has_a_case(seamline):
    passes = {line.split()[0] for line in seamline.text("opt", "--list").splitlines()[1:]}
    named = {
        name.partition("=")[0].replace("_", "-")
        for path in CASES
        for run in runs_of(path)
        for flag, value in zip(run.arguments, run.arguments[1:], strict=False)
        if flag in ("--passes", "--print-after", "--only")
        for name in value.split(",")
    }
    assert "dead-code" in passes
    assert passes - named == set()
