"""The commands on a program, and on programs and records that are damaged or do not belong."""

import json
import random
import zipfile

import pytest

from tests.support import pte

PACKAGE = "tests/examples/keyword_spotter.mlpackage"


@pytest.fixture(scope="module")
def spotter(seamline, root):
    """Writes a program around a package that leaves the ANE and comes back."""
    ports = seamline.json("plan", root / PACKAGE)["interface"]["functions"][0]
    inputs, outputs = ([port["name"] for port in ports[side]] for side in ("inputs", "outputs"))

    def write(path, units="cpu_and_ne", edit=None):
        data = pte.flattened(root / PACKAGE, inputs, outputs, edit)
        return pte.write(path, [data], len(inputs), len(outputs), units)

    return write


def test_inspect_lists_what_the_app_must_link(seamline, examples):
    found = seamline.json("inspect", examples / "mixed.pte")
    assert found["backends"] == ["CoreMLBackend", "XnnpackBackend"]
    assert found["kernels"] == ["aten::acosh.out", "aten::add.out", "aten::argmax.out"]
    [method] = found["functions"]
    assert [one["instruction"] for one in method["delegates"]] == [0, 2, 4, 5]
    assert sum(method["arena_bytes"]) >= 2 * 16 * 32 * 32 * 4


def test_the_headline_does_not_count_a_delegate_as_an_op(seamline, examples):
    headline = seamline.text("plan", examples / "ethos.pte").splitlines()[1]
    assert headline == "3 delegates on the NPU and 2 fallbacks outside, 6 device switches: sure"


def test_every_report_names_the_line(seamline, traced, tmp_path):
    assert "networks.py:40" in seamline.text("plan", *traced("ethos"))
    assert "networks.py:40" in seamline.text("explain", *traced("ethos"), "aten_hardtanh_default")
    for name in ("plan.svg", "plan.html", "plan.explorer.json"):
        seamline.run("plan", *traced("ethos"), "-o", tmp_path / name)
        assert "networks.py:40" in (tmp_path / name).read_text(), name
    seamline.run("plan", *traced("ethos"), "-o", tmp_path / "plan.sarif")
    results = json.loads((tmp_path / "plan.sarif").read_text())["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert sorted(place["region"]["startLine"] for place in places) == [40, 42]


@pytest.mark.parametrize("name", ["ethos", "xnnpack", "coreml", "portable"])
def test_fix_gives_recipes_and_writes_no_program(seamline, traced, tmp_path, name):
    text = seamline.text("fix", *traced(name))
    assert "fix does not write a .pte" in text
    assert ("nn.ReLU6()" in text) == (name == "ethos")
    for file in ("out.pte", "out.mlpackage", "out.slir"):
        assert "does not write a .pte" in seamline.error(
            "fix", *traced(name), "-o", tmp_path / file
        )
    assert not list(tmp_path.iterdir())


def test_fix_ranks_rewrites_inside_a_delegate(seamline, spotter, tmp_path):
    inside = seamline.json("fix", spotter(tmp_path / "m.pte"))
    assert {"cumsum_as_matmul", "chain_max_pool"} <= set(inside["chosen"]["rewrites"])


@pytest.mark.parametrize("name", ["ethos", "mixed", "xnnpack"])
def test_a_program_agrees_with_its_own_plan_and_baseline(seamline, traced, tmp_path, name):
    plan, baseline = tmp_path / "plan.json", tmp_path / "baseline.json"
    seamline.run("plan", *traced(name), "-o", plan)
    seamline.run("diff", *traced(name), plan)
    seamline.run("check", *traced(name), "--save-baseline", baseline)
    assert seamline.json("check", *traced(name), "--baseline", baseline)["findings"] == []
    for saved in (plan, baseline):
        assert seamline.json("compare", saved, *traced(name))["unchanged"]


def test_the_gate_does_not_take_quantising_for_a_fallback(seamline, traced):
    found = seamline.json("check", *traced("ethos"), "--no-fallbacks", status=1)["findings"]
    ops = {op["op"] for finding in found for op in finding["ops"]}
    assert ops == {"aten::hardtanh", "aten::convolution"}


def test_names_from_a_record_are_not_the_interface(seamline, traced):
    program, _, record = traced("coreml")
    found = seamline.json("compare", program, program, "--etrecord", record)
    assert found["unchanged"] and not found["interface"] and not found["ports"]


def test_the_gate_sees_a_change_of_compute_units(seamline, spotter, tmp_path):
    baseline = tmp_path / "baseline.json"
    seamline.run("check", spotter(tmp_path / "m.pte"), "--save-baseline", baseline)
    worse = spotter(tmp_path / "m.pte", "cpu_only")
    assert "cpu-only" in seamline.error("check", worse, "--baseline", baseline)
    assert seamline.json("compare", baseline, worse)["introduced"]


def test_diff_follows_a_record_of_the_delegates_package(seamline, root, spotter, tmp_path):
    ops = seamline.json("plan", root / PACKAGE, "-u", "cpu-and-ne")["ops"]
    rows = [{"op": op["op"], "output": op["output"], "preferred": "ane"} for op in ops]
    record = tmp_path / "record.json"
    record.write_text(json.dumps({"chip": "m4", "compute_units": "cpu-and-ne", "ops": rows}))
    program = spotter(tmp_path / "m.pte")
    whole, alone = (seamline.json("diff", m, record, status=1) for m in (program, root / PACKAGE))
    assert whole["summary"] == alone["summary"]
    followed = seamline.json("plan", program, "--recorded", record)
    assert {op["device"] for op in followed["ops"]} == {"ane"}


def test_a_record_finds_its_delegate_among_several(seamline, root, examples, tmp_path):
    package = pte.extract(examples / "coreml.pte", tmp_path)[1]
    seamline.run("plan", package, "-u", "cpu-and-ne", "-o", record := tmp_path / "record.json")
    assert "The record is of delegate 1" in seamline.text("diff", examples / "coreml.pte", record)
    seamline.run("plan", root / PACKAGE, "-o", record)
    assert "any of its delegates" in seamline.error("diff", examples / "coreml.pte", record)


def running(plan):
    ops = (plan["ops"][op] for segment in plan["segments"] for op in segment["ops"])
    return [(op["op"], op["device"], op["why"], op.get("source_location")) for op in ops]


def test_a_program_saved_as_text_plans_the_same(seamline, traced, tmp_path):
    for name in ("ethos", "mixed"):
        (saved := tmp_path / "m.slir").write_text(seamline.text("inspect", *traced(name), "--ir"))
        plans = seamline.json("plan", *traced(name)), seamline.json("plan", saved)
        assert plans[0]["estimate"] == plans[1]["estimate"]
        assert running(plans[0]) == running(plans[1])


def test_every_op_can_be_explained(seamline, traced):
    for op in seamline.json("plan", *traced("ethos"))["ops"][:10]:
        assert op["output"] in seamline.text("explain", *traced("ethos"), op["output"])


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("ethos", ["-t", "ethos-u85-256"], "was compiled for ethos-u55-128"),
        ("ethos", ["--memory-mode", "Sram_Only"], "--memory-mode does not apply"),
        ("ethos", ["--deny", "aten::add"], "the file fixes where every op runs"),
        ("coreml", ["-t", "ethos-u55-128"], "does not run this ExecuTorch program"),
        ("coreml", ["--function", "forward/0"], "there is no function 'forward/0'"),
    ],
)
def test_flags_cannot_change_what_is_compiled(seamline, examples, name, flags, message):
    assert message in seamline.error("plan", examples / f"{name}.pte", *flags)


NAMES = ["coreml", "mixed", "ethos", "xnnpack", "dynamic", "portable"]


@pytest.mark.parametrize("name", NAMES)
def test_the_record_of_another_program_is_refused(seamline, examples, name):
    for other in set(NAMES) - {name}:
        arguments = examples / f"{name}.pte", "--etrecord", examples / f"{other}.etrecord"
        assert f"{other}.etrecord: is the ETRecord of another" in seamline.error("plan", *arguments)


def test_a_records_pickles_are_not_read(seamline, traced, tmp_path):
    """They are damaged here, so that reading one would fail its checksum."""
    program, _, record = traced("ethos")
    with zipfile.ZipFile(record) as source, zipfile.ZipFile(copy := tmp_path / "r", "w") as out:
        for name in source.namelist():
            out.writestr(name, source.read(name))
        out.writestr("edge_dialect_exported_program/forward_state_dict", b"a pickle" * 4)
    copy.write_bytes(copy.read_bytes().replace(b"a pickle", b"A PICKLE"))
    plan = seamline.json("plan", program, "--etrecord", copy)
    assert plan == seamline.json("plan", *traced("ethos"))


def test_the_wrong_kind_of_file_gets_its_own_advice(seamline, root, traced, tmp_path):
    program, _, record = traced("ethos")
    with zipfile.ZipFile(exported := tmp_path / "model.pt2", "w") as archive:
        archive.writestr("model/archive_format", "pt2")
    assert "to_edge_transform_and_lower" in seamline.error("plan", exported)
    assert "give the .pte" in seamline.error("plan", record)
    assert "is no ETRecord" in seamline.error("plan", program, "--etrecord", exported)
    assert "is no .pte" in seamline.error("plan", root / PACKAGE, "--etrecord", record)


def rename(entries):
    entries[0]["children"]["../escape"] = entries[0]["children"].pop("metadata.json")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda entries: entries[1]["children"].update(up=0), "may hold itself"),
        (lambda entries: entries[1]["children"].update(same=1), "lists entry 1 twice"),
        (lambda entries: entries[0]["children"].update(lost=99), "entry that does not exist"),
        (lambda entries: entries[-1]["dataRegion"].update(size=2**40), "lies outside its data"),
        (lambda entries: entries[0].update(name="x" * 2**20), "of at most 1.0 MiB"),
        (rename, "an entry named"),
    ],
)
def test_a_folder_is_not_trusted(seamline, spotter, tmp_path, edit, message):
    error = seamline.error("plan", spotter(tmp_path / "m.pte", edit=edit))
    assert message in error and "m.pte: method 'forward': instruction 0" in error


@pytest.mark.parametrize("name", ["mixed", "ethos"])
def test_damage_gives_a_plan_or_a_message(seamline, traced, tmp_path, name):
    program, _, record = traced(name)
    whole, chance = program.read_bytes(), random.Random(name)
    for length in (9, 30, 1000, len(whole) // 2, len(whole) - 200):
        (tmp_path / "m.pte").write_bytes(whole[:length])
        assert "truncated" in seamline.error("plan", tmp_path / "m.pte")
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[chance.randrange(8, 5000)] = chance.randrange(256)
        (tmp_path / "m.pte").write_bytes(damaged)
        seamline.run("plan", tmp_path / "m.pte", "--etrecord", record, status=(0, 2), timeout=60)


def edited(record, to, old, new):
    with zipfile.ZipFile(record) as source, zipfile.ZipFile(to, "w") as out:
        for name in source.namelist():
            out.writestr(name, source.read(name).decode().replace(old, new))
    return to


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("coreml", "aten_relu_default", "aten_silu_default"),
        ("xnnpack", "aten._softmax", "aten.exp"),
    ],
)
def test_a_record_that_differs_inside_a_delegate_is_refused(
    seamline, traced, tmp_path, name, old, new
):
    program, _, record = traced(name)
    twin = edited(record, tmp_path / "twin", old, new)
    assert "of another program" in seamline.error("plan", program, "--etrecord", twin)


def test_a_record_from_after_partitioning_still_traces_the_kernels(seamline, traced, tmp_path):
    program, _, record = traced("ethos")
    late = edited(record, tmp_path / "late", "aten.exp.default", "executorch_call_delegate")
    plan = seamline.json("plan", program, "--etrecord", late)
    assert any("after partitioning" in note for note in plan["notes"])
    [clip] = (op for op in plan["ops"] if op["op"] == "aten::hardtanh")
    assert clip["source_location"] == "networks.py:40"


def test_shapes_reach_the_delegate_that_reads_the_input(seamline, tmp_path):
    (tmp_path / "m.slir").write_text(
        'seamline-ir 1\nfunc main(%x: fp16[1,?]) {\n@opset: "ios17"\n'
        "flexible %x default [1,8] shape [1,8] shape [1,64]\n%y = mil.relu(%x)\nreturn %y }"
    )
    package = tmp_path / "m.mlpackage"
    seamline.run("fix", tmp_path / "m.slir", "--no-verify", "-o", package)
    program = pte.write(tmp_path / "m.pte", [pte.flattened(package, ["x"], ["y"])])
    assert len(seamline.json("plan", program, "--all-shapes")["cases"]) == 2
    for name in ("x", "input_0"):
        [relu] = seamline.json("plan", program, "--shape", f"{name}=1x64")["ops"]
        assert relu["input_bytes"] == 128
    assert "'z' is no input" in seamline.error("plan", program, "--shape", "z=1x64")


def test_reports_say_which_of_several_methods_they_are_of(seamline, examples):
    program = examples / "methods.pte"
    assert "This is the method 'large', one of 2" in seamline.text("plan", program, "--ops")
    assert "Only the function 'large'" in seamline.text("compare", program, program)
