"""The action's main step: runs `seamline check`, and tells GitHub what it found.

Usage: check.py PROGRAM, with each input of action.yml in a variable such as INPUT_MAX_SWITCHES.
"""

import glob
import json
import os
import re
import secrets
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

# The inputs that are flags of the same names.
FLAGS = [
    "target",
    "units",
    "max-switches",
    "min-offload",
    "baseline",
    "settings",
    "source-map",
    "etrecord",
]
REPORTS = {"markdown": "check.md", "json": "check.json", "sarif": "check.sarif"}
BAD_INPUT = 2


def given(name: str) -> str:
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def arguments() -> list[str]:
    models = []
    for line in filter(None, map(str.strip, given("model").splitlines())):
        # A pattern that fits nothing stays, so that the command names it.
        models += (
            [line] if os.path.exists(line) else sorted(glob.glob(line, recursive=True)) or [line]
        )
    if not models:
        raise ValueError("the input 'model' is empty")
    if given("code-scanning") not in ("", "true", "false"):
        raise ValueError("the input 'code-scanning' must be true or false")
    try:
        others = shlex.split(given("args"))
    except ValueError as error:
        raise ValueError(f"the input 'args': {error}") from None
    return [*(f"--{flag}={given(flag)}" for flag in FLAGS if given(flag)), *others, "--", *models]


def annotate(level: str, message: str, **properties: object) -> None:
    def escaped(text: object, special: str) -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", str(text))

    pairs = ",".join(f"{name}={escaped(value, ':,')}" for name, value in properties.items())
    print(f"::{level} {pairs}::{escaped(message, '')}")


def annotate_result(result: dict[str, Any]) -> None:
    place = result["locations"][0]["physicalLocation"]
    annotate(
        "error" if result["level"] == "error" else "warning",
        re.sub(r"\\([][\\])|\{(\{)|\}(\})", r"\1\2\3", result["message"]["text"]),
        file=unquote(place["artifactLocation"]["uri"]),
        line=place["region"]["startLine"],
        title=f"Seamline: {result['ruleId']}",
    )


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def main(program: str) -> int:
    try:
        words = arguments()
    except ValueError as error:
        annotate("error", str(error), title="Seamline")
        return BAD_INPUT
    folder = Path(tempfile.mkdtemp(prefix="seamline-check-", dir=os.environ["RUNNER_TEMP"]))
    reports = {name: folder / file for name, file in REPORTS.items()}
    command = [program, "check", *(f"--output={path}" for path in reports.values()), *words]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )

    # The report quotes the model, whose names must not pass for commands to the runner.
    token = secrets.token_hex()
    print(f"::stop-commands::{token}\n{done.stdout}{done.stderr}\n::{token}::")
    status = done.returncode
    if all(path.exists() for path in reports.values()):
        append("GITHUB_OUTPUT", "".join(f"{name}={path}\n" for name, path in reports.items()))
        append("GITHUB_STEP_SUMMARY", reports["markdown"].read_text(encoding="utf-8"))
        if given("code-scanning") != "true":  # whose alerts would mark each line again
            for result in json.loads(reports["sarif"].read_bytes())["runs"][0]["results"]:
                annotate_result(result)
        if status in (0, 1):
            append("GITHUB_OUTPUT", f"passed={'true' if status == 0 else 'false'}\n")
            return status
    annotate("error", done.stderr.strip() or "the model was not checked", title="Seamline")
    return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
