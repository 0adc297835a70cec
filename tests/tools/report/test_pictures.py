"""The terminal view, the diagrams and the CSV, as a user gets them."""

import csv
import json
import os
import pty
import re
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest


def texts(svg):
    """Every line of text in an SVG file, which must be well-formed."""
    lines = ElementTree.parse(svg).iterfind(".//{*}text")
    return [line.text.replace("\N{NO-BREAK SPACE}", " ").strip() for line in lines]


@pytest.fixture
def draw(seamline, tmp_path):
    def run(*args, status=0):
        seamline.run(*args, "-o", tmp_path / "out.svg", status=status)
        return texts(tmp_path / "out.svg")

    return run


def test_the_readme_shows_the_current_diagram(draw, example, root):
    # Lines break by their count of characters, so they depend on neither fonts nor Graphviz.
    redraw = f"build/seamline plan {example.relative_to(root)} -o docs/images/example.svg"
    shown = Counter(texts(root / "docs/images/example.svg"))
    assert Counter(draw("plan", example)) == shown, f"run: {redraw}"


def test_the_overview_says_where_and_why(draw, seamline, example):
    plan = seamline.json("plan", example)
    lines = draw("plan", example)
    assert "keyword_spotter.mlpackage" in lines
    assert any("M4" in line and "compute units all" in line for line in lines)
    assert sum(" → " in line for line in lines) == len(plan["switches"])
    assert "ANE → CPU for cumsum: 1.6 MiB" in lines
    assert "running_sum (fp16 1×128×32×200)" in lines
    [cumsum] = [op for op in plan["ops"] if op["op"] == "cumsum"]
    assert any(cumsum["reasons"][0]["message"] in line for line in lines)


@pytest.mark.parametrize("view", ["overview", "boundaries", "ops"])
def test_repeated_blocks_are_drawn_once(draw, chain, view):
    lines = draw("plan", *chain(["relu", "relu", "acos"] * 24), "--view", view)
    assert "× 24" in lines
    assert lines.count("CPU") == 1
    assert any("drawn once" in line for line in lines)


def test_a_view_says_what_it_leaves_out(draw, chain):
    # Counting in binary never repeats for long.
    bits = "".join(f"{n:b}" for n in range(150))
    model = chain([("relu", "acos")[int(bit)] for bit in bits])
    assert any("This view stops at" in line for line in draw("plan", *model, "--view", "ops"))


def test_the_neighbourhood_of_an_op(draw, chain, seamline, tmp_path):
    model = chain(["relu", "acos"] * 10)
    names = [line for line in draw("plan", *model, "--around", "v9") if re.fullmatch(r"v\d+", line)]
    assert sorted(names) == ["v10", "v11", "v7", "v8", "v9"]
    assert "--around" in seamline.error("plan", *model, "--around", "v99", "-o", tmp_path / "a.svg")
    assert not (tmp_path / "a.svg").exists()
    assert "did you mean 'ops'" in seamline.error(
        "plan", *model, "--view", "opss", "-o", tmp_path / "a.svg"
    )


def test_composites_show_their_members(draw, chain, tmp_path):
    rules = tmp_path / "pair.rules"
    rules.write_text("version 1\ndialect mil\ncomposite pair on npu { match relu(acos(x)) }\n")
    model = [*chain(["acos", "relu"]), "--rules", rules]
    assert "composites: pair (acos + relu)" in draw("plan", *model)
    assert {"pair", "acos", "relu"} <= set(draw("plan", *model, "--view", "ops"))
    assert {"Before", "After"} <= set(draw("opt", *model))


@pytest.mark.parametrize(
    "rule", ["support all on npu { match acos }", "refuse no on npu { match relu }"]
)
def test_before_is_left_of_after(seamline, chain, tmp_path, rule):
    rules, svg = tmp_path / "mine.rules", tmp_path / "out.svg"
    rules.write_text(f"version 1\ndialect mil\n{rule}\n")
    seamline.run("opt", *chain(["acos", "relu"] * 4 + ["asin"]), "--rules", rules, "-o", svg)
    left = {
        line.text: float(line.get("x")) for line in ElementTree.parse(svg).iterfind(".//{*}text")
    }
    assert left["Before"] + 500 < left["After"]


def test_a_diff_marks_only_the_disagreement(draw, example, capture):
    lines = draw("diff", example, capture, status=1)
    assert lines.count("≠") == 1
    assert {"Predicted", "Actual", "1 op: cumsum"} <= set(lines)


def test_a_row_of_a_diff_gives_the_cause_of_its_own_ops(draw, chain, tmp_path):
    types, devices = ["acos", "tan", "asin"], ["cpu", "npu", "cpu"]
    ops = [
        {"function": "main", "op": op, "output": f"v{i}", "preferred": device}
        for i, (op, device) in enumerate(zip(types, devices, strict=True))
    ]
    record = tmp_path / "record.json"
    record.write_text(json.dumps({"ops": ops}))
    model, *flags = chain(types)
    lines = draw("diff", model, record, *flags, status=1)
    causes = [line.split(":")[0] for line in lines if re.match(r"a(cos|sin): ", line)]
    assert causes == ["acos", "asin"]


def test_the_same_input_gives_the_same_bytes(seamline, chain, tmp_path):
    model = chain(["relu", "relu", "acos"] * 20)
    extensions = ["svg", "png", "pdf", "dot", "html", "csv"]
    for stem, order, zone in [("a", extensions, "UTC0"), ("b", extensions[::-1], "IST-5:30")]:
        outputs = [arg for ext in order for arg in ("-o", tmp_path / f"{stem}.{ext}")]
        seamline.run(
            "plan", *model, "--view", "boundaries", *outputs, env=os.environ | {"TZ": zone}
        )
    files = {ext: (tmp_path / f"a.{ext}").read_bytes() for ext in extensions}
    for ext, content in files.items():
        assert content == (tmp_path / f"b.{ext}").read_bytes(), ext
    assert files["png"].startswith(b"\x89PNG")
    assert files["pdf"].startswith(b"%PDF")
    assert b"CreationDate" not in files["pdf"]


def test_names_stay_text_in_svg_dot_and_csv(seamline, awkward, tmp_path):
    model, names = awkward
    svg, dot, table = (tmp_path / f"out.{ext}" for ext in ("svg", "dot", "csv"))
    seamline.run("plan", *model, "--view", "ops", "-o", svg, "-o", dot, "-o", table)
    assert {*names, model[0].name} <= set(texts(svg))
    subprocess.run(["dot", "-Tsvg", dot, "-o", tmp_path / "again.svg"], check=True)
    assert Counter(texts(tmp_path / "again.svg")) == Counter(texts(svg))
    with table.open(newline="") as rows:
        outputs = [row["output"] for row in csv.DictReader(rows)]
    assert outputs == [f"'{name}" if name.startswith("=") else name for name in names]


def test_unprintable_names_reach_no_terminal_or_picture(seamline, chain, tmp_path):
    model = chain(["acos", "acos"], ["a\x1b[2J", "b\uffff"])
    text = seamline.text("plan", *model, "--ops", "--view", "ops", "-o", tmp_path / "out.svg")
    assert "\x1b" not in text
    assert "a\\x1b[2J" in texts(tmp_path / "out.svg")


def test_csv_agrees_with_json(seamline, example, tmp_path):
    plan = seamline.json("plan", example, "-o", tmp_path / "ops.csv")
    with (tmp_path / "ops.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    keys = ["op", "output", "device", "why"]
    assert [[row[k] for k in keys] for row in rows] == [[op[k] for k in keys] for op in plan["ops"]]
    assert sum(float(row["cost"]) for row in rows) == pytest.approx(1)


@pytest.mark.parametrize(("settings", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_only_for_a_terminal(seamline, chain, settings, coloured):
    model = chain(["relu", "acos"])
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **settings}
    screen, terminal = pty.openpty()
    subprocess.run([seamline.path, "plan", *model], stdout=terminal, env=environment, check=True)
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)
    assert "\x1b" not in seamline.text("plan", *model, env=environment)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("parakeet_streaming_encoder", []),
        ("yolov9e", ["--deny", "concat", "--strategy", "greedy"]),
        ("derived_sd15_unet_split_einsum", ["--deny", "softmax,add", "--strategy", "greedy"]),
    ],
)
def test_large_models_fit_the_screen(seamline, corpus, tmp_path, name, options):
    model = corpus / f"models/mlpackage/{name}.mlpackage"
    text = seamline.text("plan", model, *options, "-o", tmp_path / "out.svg")
    assert text.count("\n") <= 38
    *_, width, height = map(
        float, ElementTree.parse(tmp_path / "out.svg").getroot().get("viewBox").split()
    )
    assert width < 800
    assert height < 1500
