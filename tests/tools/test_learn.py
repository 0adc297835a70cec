"""`learn`, `--profile`, `targets` and the fitting program, as a user runs them."""

import csv
import json
import subprocess
import sys

CHART_TARGETS = ["m1", "m2", "m3-max", "m4", "m4-pro", "m5-max", "a18"]


def write_case(folder, name, body, preferred, supported, chip="m4", stem=None):
    """A model whose one op defines %y from %x, and its capture."""
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / f"{stem or name}.slir"
    inputs, ops = body
    model.write_text(
        f'seamline-ir 1\nformat "mlprogram"\nfunc main({inputs}) {{\n{ops}\nreturn %y\n}}\n'
    )
    op = {"function": "main", "op": ops.split("mil.")[1].split("(")[0], "output": "y"}
    op |= {"preferred": preferred, "supported": supported, "cost": None}
    capture = {"chip": chip, "os": "macOS 27.0", "compute_units": "cpu-and-ne", "ops": [op]}
    (folder / f"{name}.plan.json").write_text(json.dumps(capture))
    return model


def unary(op):
    return "%x: fp16[1,8]", f"%y: fp16[1,8] = mil.{op}(x: %x)"


def linear(inner):
    return f"%x: fp16[1,{inner}]", (
        f"const %w: fp16[512,{inner}]\n%y: fp16[1,512] = mil.linear(x: %x, weight: %w)"
    )


def only_op(seamline, model, *flags):
    (op,) = seamline.json("plan", model, "--units", "cpu-and-ne", *flags)["ops"]
    return op


def test_a_profile_overrules_the_rules_and_is_cited(seamline, tmp_path):
    tan = write_case(tmp_path, "tan", unary("tan"), "cpu", ["cpu", "ane"])
    erf = write_case(tmp_path, "erf", unary("erf"), "cpu", ["cpu"])
    profile = tmp_path / "mine.json"
    lesson = seamline.json("learn", tmp_path, "-o", profile)
    assert (lesson["before"]["support"], lesson["after"]["support"]) == (0, 1)
    assert len(lesson["corrections"]) == 2

    assert only_op(seamline, tan)["supported"] == ["cpu"]
    assert only_op(seamline, tan, "--profile", profile)["supported"] == ["cpu", "ane"]
    assert "profile_passed" in seamline.text("explain", tan, "y", "--profile", profile)
    (reason,) = only_op(seamline, erf, "--profile", profile)["reasons"]
    assert reason["evidence"] == "measured"
    assert reason["source"].startswith("profile mine.json (m4, macOS 27.0")

    chart = seamline.json("targets", "m4", "--profile", profile)["ops"]
    ane = {row["op"]: row["support"] for row in chart if row["device"] == "ane"}
    assert (ane["mil.tan"], ane["mil.erf"]) == ("yes", "no")


def test_placements_alone_move_a_rate(seamline, tmp_path):
    """The M4's rates put the tipping point near 4,650; this chip's is near 2,000."""
    for inner, device in [(1024, "cpu"), (1900, "cpu"), (2100, "ane"), (4096, "ane")]:
        write_case(tmp_path / "in", f"k{inner}", linear(inner), device, ["cpu", "ane"])
    lesson = seamline.json("learn", tmp_path / "in", "-o", tmp_path / "p.json")
    assert (lesson["before"]["device"], lesson["after"]["device"]) == (0.5, 1)
    unseen = write_case(tmp_path, "k3000", linear(3000), "ane", None)
    assert only_op(seamline, unseen, "--profile", tmp_path / "p.json")["device"] == "ane"


def test_a_profile_raises_confidence(seamline, tmp_path):
    wide = "%x: fp16[8192,8192]", "%y: fp16[8192,8192] = mil.prelu(x: %x)"
    model = write_case(tmp_path, "prelu", wide, "ane", ["cpu", "ane"])
    seamline.run("learn", tmp_path, "-o", tmp_path / "p.json")
    assert only_op(seamline, model)["confidence"] == "likely"
    assert only_op(seamline, model, "--profile", tmp_path / "p.json")["confidence"] == "sure"


def test_a_new_chip_starts_from_nothing(seamline, tmp_path):
    write_case(tmp_path, "relu", unary("relu"), "cpu", ["cpu", "ane"], chip="m9")
    lesson = seamline.json("learn", tmp_path)
    assert (lesson["chip"], lesson["target"]) == ("m9", "unknown-chip")


def test_learn_refuses_what_it_cannot_use(seamline, tmp_path):
    assert "no model with a capture" in seamline.error("learn", tmp_path)
    assert "cannot list" in seamline.error("learn", tmp_path / "absent")
    model = write_case(tmp_path, "a", unary("relu"), "cpu", ["cpu"])
    capture = tmp_path / "a.plan.json"
    before = capture.read_text()
    seamline.error("learn", tmp_path, "-o", capture)
    assert capture.read_text() == before
    assert "not a profile" in seamline.error("plan", model, "--profile", capture)

    write_case(tmp_path, "b", unary("relu"), "cpu", ["cpu"], chip="m1")
    (tmp_path / "a.broken.json").write_text("{")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert "several chips (m1, m4)" in seamline.error("learn", tmp_path)
    lesson = seamline.json("learn", tmp_path, "--target", "m1")
    assert (lesson["records"], len(lesson["skipped"])) == (1, 2)


def test_the_fitting_program_takes_any_folder_of_cases(seamline, root, tmp_path):
    for inner, device in [(1900, "cpu"), (2100, "ane")]:
        case = tmp_path / "cases" / f"k{inner}"
        write_case(case, "m1", linear(inner), device, ["cpu", "ane"], chip="m1", stem="model")
    command = [sys.executable, root / "tools/fit/fit.py", tmp_path / "cases", "--cross-validate"]
    command += ["-o", tmp_path / "fitted", "--seamline", seamline.path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {path.name for path in (tmp_path / "fitted").iterdir()} == {
        "m1.json",
        "track-record.json",
    }
    left_out, _, _, fitted = done.stdout.strip().split("\n\n")
    assert "| cases | 2 | 0.000 | 0.000 |" in left_out
    assert "| cases | 2 | 1.000 | 1.000 |" in fitted


def test_targets_lists_every_family_and_charts_in_every_format(seamline, tmp_path):
    targets = {entry["name"]: entry for entry in seamline.json("targets")["targets"]}
    assert {"m1", "m6", "a14", "a19-pro", "bare"} <= set(targets)
    assert "iphone15-pro" in targets["a17-pro"]["aliases"]
    assert targets["m4"]["evidence"].startswith("recorded")
    assert targets["a14"]["evidence"].startswith("inferred from Macs")
    assert "iphone17e" in targets["a19"]["aliases"]

    files = [tmp_path / f"chart.{extension}" for extension in ("csv", "md", "html")]
    seamline.run("targets", "m4", *(flag for file in files for flag in ("-o", file)))
    with files[0].open() as table:
        ane = {row["op"]: row for row in csv.DictReader(table) if row["device"] == "ane"}
    assert (ane["mil.tan"]["support"], ane["mil.tan"]["evidence"]) == ("no", "measured")
    assert "kernel width is above 15" in ane["mil.conv"]["limits"]
    assert int(ane["mil.conv"]["passed"]) > 0
    assert "| tan |" in files[1].read_text()
    assert ">tan</td>" in files[2].read_text()
    assert "did you mean" in seamline.error("targets", "m4-por")


def test_the_chart_in_the_docs_is_current(seamline, root, tmp_path):
    seamline.run("targets", *CHART_TARGETS, "-o", tmp_path / "chart.md")
    assert (tmp_path / "chart.md").read_text() == (
        root / "docs/targets/apple-ops.md"
    ).read_text(), (
        f"run: build/seamline targets {' '.join(CHART_TARGETS)} -o docs/targets/apple-ops.md"
    )


def test_the_built_in_rates_are_what_the_fit_gives(seamline, root, corpus, tmp_path):
    command = [sys.executable, root / "tools/fit/fit.py", corpus / "placements", "--estimates"]
    command += [corpus / "recorded/analytics", corpus / "recorded/segmentation"]
    subprocess.run([*command, "-o", tmp_path, "--seamline", seamline.path], check=True)
    built_in = root / "targets/apple/data/fitted"
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        path.name: path.read_text() for path in built_in.iterdir()
    }


def test_single_ops_teach_a_blank_chip_what_is_refused_in_context(seamline, corpus, tmp_path):
    profile, cases = tmp_path / "blank.json", corpus / "placements"
    seamline.run("learn", cases / "single-op", "--target", "unknown-chip", "-o", profile)
    ours, real = set(), set()
    for path in sorted((cases / "in-context").glob("*/*.plan.json")):
        flags = ["--target", "unknown-chip", "--profile", profile]
        plan = seamline.json("plan", path.with_name("model.mlpackage"), *flags)
        for refused, ops in [(ours, plan["ops"]), (real, json.loads(path.read_text())["ops"])]:
            refused.update((path, op["output"]) for op in ops if "ane" not in op["supported"])
    f1 = 2 * len(ours & real) / (len(ours) + len(real))
    print("refusal F1", f1)
    assert f1 >= 0.98
