"""Every command in docs/guides/experiments.md prints what the page shows; `...` stands for any text."""

import doctest
import re
import shlex


def test_the_guide_shows_what_its_commands_print(seamline, root):
    folder = root / "tests/examples/experiments"
    blocks = re.findall(r"(?s)```console\n(.*?)```", (root / "docs/guides/experiments.md").read_text())
    steps = [step for block in blocks for step in re.split(r"(?m)^\$ ", block)[1:]]
    assert len(steps) >= 9
    for step in steps:
        command, _, shown = step.partition("\n")
        program, *args = shlex.split(command)
        assert program in ("cat", "seamline")
        printed = (
            (folder / args[0]).read_text() if program == "cat" else seamline.text(*args, cwd=folder)
        )
        # Column widths move with the figures that are left out.
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, printed, flags), f"{command}\n{printed}"
