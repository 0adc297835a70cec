"""The manual is true: its transcripts, its links, and its lists of passes, commands and flags.

After a change to what a command prints, this rewrites the transcripts; then read the diff, and the
prose around it:

    REFRESH_DOCS=1 pytest tests/tools/test_docs.py
"""

import difflib
import doctest
import os
import re
import shlex
import shutil

import pytest

# Each page with transcripts, and the folder of tests/examples in which its commands run.
TRANSCRIPTS = {
    "tutorial.md": ".",
    "guides/executorch.md": "executorch",
    "guides/experiments.md": "experiments",
    "guides/split.md": ".",
    "guides/writing-a-target.md": "dsp",
}
STEP = re.compile(r"(?m)^\$ (.*)\n((?:(?!\$ |```).*\n)*)")


def shows(shown, printed):
    """`...` stands for any text. Column widths move with the figures that are left out."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


def refreshed(shown, printed):
    """What is printed now, with the same parts left out."""
    lines = printed.splitlines(keepends=True)

    def nearest(line, start):
        def likeness(i):
            return difflib.SequenceMatcher(None, line.split(), lines[i].split()).ratio()

        return max(range(start, len(lines)), key=likeness, default=len(lines))

    pieces = [piece.splitlines(keepends=True) for piece in re.split(r"(?m)^\.\.\.\n", shown)]
    kept, end = [], 0
    for number, piece in enumerate(pieces):
        if not piece and len(pieces) > 1:
            kept.append("")
            continue
        start = 0 if number == 0 else nearest(piece[0], end)
        end = len(lines) if number == len(pieces) - 1 else nearest(piece[-1], start) + 1
        elided = [old for old in piece if "..." in old]
        kept.append(
            "".join(next((old for old in elided if shows(old, n)), n) for n in lines[start:end])
        )
    return "...\n".join(kept)


def test_refreshing_leaves_out_the_same_parts():
    shown = "title\n...\nops 3\nid ...\ntime 1 ms\n...\n"
    printed = "new title\n\nnoise\nops 4\nid 77\nsure yes\ntime 2 ms\nmore noise\n"
    assert not shows(shown, printed)
    assert refreshed(shown, printed) == "new title\n...\nops 4\nid ...\nsure yes\ntime 2 ms\n...\n"
    assert refreshed("old\n", printed) == printed


@pytest.mark.parametrize("page", TRANSCRIPTS)
def test_a_page_shows_what_its_commands_print(seamline, root, tmp_path, page):
    folder = shutil.copytree(root / "tests/examples", tmp_path / "examples") / TRANSCRIPTS[page]
    path = root / "docs" / page

    def check(step):
        command, shown = step.groups()
        program, *args = shlex.split(command)
        assert program in ("cat", "seamline")
        if program == "cat":
            printed = (folder / args[0]).read_text()
        else:
            printed = seamline.text(*args, cwd=folder, status=(0, 1) if "check" in args else 0)
        if os.environ.get("REFRESH_DOCS") and not shows(shown, printed):
            shown = refreshed(shown, printed)
        assert shows(shown, printed), f"REFRESH_DOCS=1 updates the page.\n$ {command}\n{printed}"
        return f"$ {command}\n{shown}"

    text, steps = STEP.subn(check, path.read_text())
    assert steps > 0
    if text != path.read_text():
        path.write_text(text)


def pages(root):
    return [root / "README.md", root / "CHANGELOG.md", *sorted((root / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link into the source tree."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r'(?:\]\(|src=")([^)"\s]+)', text):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield ((page.parent / name).resolve() if name else page), anchor


def test_every_link_resolves(root):
    broken = [
        f"{page.relative_to(root)}: {file.name}#{anchor}"
        for page in pages(root)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken, "\n".join(broken)


def test_the_index_lists_every_page(root):
    index = root / "docs/README.md"
    listed = {file for file, _ in links(index)} | {index}
    assert set((root / "docs").rglob("*.md")) - listed == set()


def test_every_page_that_the_source_names_exists(root):
    broken = []
    for top in ("ir", "patterns", "passes", "targets", "tools", "tests"):
        for file in (root / top).rglob("*"):
            if file.is_file() and not {"node_modules", "__pycache__"} & set(file.parts):
                names = re.findall(rb"(?<![\w/])docs/[\w/-]+\.(?:md|svg)", file.read_bytes())
                broken += [
                    f"{file.relative_to(root)}: {name.decode()}"
                    for name in names
                    if not (root / name.decode()).exists()
                ]
    assert not broken, "\n".join(broken)


def test_every_pass_has_a_row(seamline, root):
    passes = set(re.findall(r"(?m)^([a-z-]+)  ", seamline.text("opt", "--list"))) - {"pass"}
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \|", (root / "docs/reference/passes.md").read_text())
    assert len(passes) > 20
    assert passes - set(rows) == set()


def test_every_command_and_flag_is_documented(seamline, root):
    text = (root / "docs/reference/commands.md").read_text()
    sections = dict(re.findall(r"(?ms)^## ([^\n]*)\n(.*?)(?=^## |\Z)", text))
    commands = re.findall(r"(?m)^  ([a-z-]+)  ", seamline.text("--help").split("Subcommands:")[1])
    assert "plan" in commands
    assert {name.strip("`") for name in sections if name.startswith("`")} == set(commands)

    shared = "".join(body for name, body in sections.items() if not name.startswith("`"))
    real, missing = {"--version"}, []
    for command in commands:
        flags = re.findall(r"(?m)^ +(?:-\w, *)?(--[\w-]+)", seamline.text(command, "--help"))
        real.update(flags)
        documented = re.findall(r"--[\w-]+", shared + sections[f"`{command}`"])
        missing += [f"{command} {flag}" for flag in flags if flag not in documented]
    assert missing == []
    assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text)) - real == set()
