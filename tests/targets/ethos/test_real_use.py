"""What people really give: Vela's own rows and spellings, spreadsheets, and large or old models."""

import csv
import json
from functools import partial

import pytest

from tests.targets.ethos import layers as ly
from tests.targets.ethos import tflite_builder
from tests.targets.ethos.performance_cases import NETWORKS
from tests.targets.ethos.tflite_builder import Op, build, const, fm
from tests.targets.ethos.vela_oracle import compile_model

LEGACY = ["--vela-version", "legacy"]


@pytest.fixture
def save(tmp_path):
    def write(ops):
        path = tmp_path / "model.tflite"
        path.write_bytes(build(ops))
        return path

    return write


def labels(side=8):
    return [ly.arg_max(fm(1, side, side, 21), 3, "int64")]


def test_a_saved_plan_is_a_record_of_the_npu(seamline, save, tmp_path):
    model = save(labels())
    seamline.run("plan", model, "-o", tmp_path / "plan.json")
    assert [op["actual"] for op in seamline.json("diff", model, tmp_path / "plan.json")["ops"]] == [
        "npu"
    ]


@pytest.mark.parametrize("release", ["5.1.0", "5.2.0"])
@pytest.mark.parametrize("target", ["ethos-u55-128", "ethos-u85-256"])
def test_rows_that_vela_adds_are_not_another_model(seamline, save, tmp_path, vela, release, target):
    flag = ly.binary("LESS", fm(1, 8), fm(1, 8), dtype="bool", scale=None)
    ops = [*labels(), ly.lstm(fm(1, 2, 8), 4), *[flag] * ("u85" in target)]
    model = save(ops)
    compiled = vela(model, target, tmp_path / "out", "--verbose-performance")
    for record in (compiled.printout, next((tmp_path / "out").glob("*_per-layer.csv"))):
        diff = seamline.json("diff", model, record, "-t", target, "--vela-version", release)
        assert [op["actual"] for op in diff["ops"]] == ["npu"] * len(ops)


@pytest.mark.parametrize(
    ("separator", "thousands", "decimal", "places"),
    [(";", ".", ",", 0), (";", "\u202f", ",", 3), (";", "'", ".", 0), (",", ",", ".", 3)],
)
def test_a_spreadsheets_separators_change_no_count(
    seamline, save, tmp_path, separator, thousands, decimal, places
):
    model = save(NETWORKS["residual"]())
    compile_model(model, "ethos-u55-128", tmp_path / "out", "--verbose-performance")
    original = next((tmp_path / "out").glob("*_per-layer.csv"))
    signs = str.maketrans({",": thousands, ".": decimal})

    def respelt(cell):
        if cell.isdigit():
            return f"{int(cell):,.{places}f}".translate(signs)
        return cell.replace(".", decimal) if cell[:1].isdigit() else cell

    with open(original) as source, open(tmp_path / "saved.csv", "w", encoding="utf-8") as saved:
        csv.writer(saved, delimiter=separator).writerows(
            map(respelt, r) for r in csv.reader(source)
        )
    before, after = (seamline.json("diff", model, path) for path in (original, saved.name))
    assert (after["ops"], after["summary"]) == (before["ops"], before["summary"])
    with open(original) as source:
        total = sum(int(row["Op Cycles"]) for row in csv.DictReader(source))
    assert str(total) in json.dumps(after)


def test_a_pool_too_tall_for_one_command_is_cut_as_vela_cuts_it(seamline, save):
    # Vela 5.1.0's figure. It takes seconds to schedule the 65,793 pieces.
    plan = seamline.json("plan", save(labels(513)), "-t", "ethos-u65-256")
    assert plan["estimate"]["cycles"] == pytest.approx(88_321_393, rel=0.02)


def test_a_long_cascade_falls_into_pieces_that_fit_the_cache(seamline, save, tmp_path):
    steps = [partial(ly.conv, channels=24, strides=(2, 2))]
    for stride, channels in [(1, 48), (2, 96), (1, 96), (2, 192)]:
        steps += [partial(ly.depthwise, strides=(stride, stride))]
        steps += [partial(ly.conv, channels=channels, kernel=(1, 1))]
    model = save(ly.chain(fm(1, 512, 512, 3), *steps))
    plan = seamline.json("plan", model, "-t", "ethos-u65-256")
    theirs = compile_model(model, "ethos-u65-256", tmp_path / "out").estimate()
    assert plan["estimate"]["sram_bytes"] == pytest.approx(theirs["sram_bytes"], rel=0.02)
    assert not plan["hazards"]


def test_velas_own_configuration_file_needs_no_path(seamline, save, tmp_path):
    model = save(NETWORKS["perceptron"]())
    for flags in ([], ["-t", "ethos-u85-512", "--system-config", "Ethos_U85_SYS_DRAM_High"]):
        named = seamline.json("plan", model, "--config", "Arm/vela.ini", *flags)
        assert named["estimate"] == seamline.json("plan", model, *flags)["estimate"]
    mine = tmp_path / "mine.ini"
    mine.write_text(
        "[System_Config.Ethos_U55_Mine]\n"
        "inherit=System_Config.Ethos_U55_High_End_Embedded\ncore_clock=100e6\n"
    )
    flags = ["--config", f"Arm/vela.ini,{mine}", "--system-config", "Ethos_U55_Mine"]
    slow, usual = (seamline.json("plan", model, *more)["estimate"] for more in (flags, []))
    assert (slow["cycles"], slow["ms"]) == (usual["cycles"], pytest.approx(5 * usual["ms"]))


def test_text_ir_says_that_its_weights_are_gone(seamline, save, tmp_path):
    model, text = save(NETWORKS["perceptron"]()), tmp_path / "model.slir"
    text.write_text(seamline.text("inspect", model, "--ir"))
    assert "no weights for 3 operators" in " ".join(seamline.json("plan", text)["notes"])
    assert "no weights" not in " ".join(seamline.json("plan", model)["notes"])


@pytest.mark.parametrize(("code", "name"), [(19, "int2"), (20, "uint4")])
def test_the_newest_element_types_have_names(seamline, save, monkeypatch, code, name):
    types = tflite_builder.binding("TensorType").TensorType
    monkeypatch.setattr(types, name.upper(), code, raising=False)
    model = save([ly.unary("DEQUANTIZE", fm(1, 8, dtype=name), dtype="float32")])
    assert f"{name}[1,8]" in seamline.text("inspect", model, "--ir")


def test_the_legacy_core_computes_a_shape_on_the_cpu(seamline, save, tmp_path):
    image, shape, batch, packed = fm(1, 4, 4), *(fm(*s, dtype="int32") for s in ([3], [], [4]))
    first = [shape, const([0]), const([1]), const([1])]
    ops = [
        Op("SHAPE", [image], [shape], ("ShapeOptions", {"OutType": 2})),
        Op("STRIDED_SLICE", first, [batch], ("StridedSliceOptions", {"ShrinkAxisMask": 1})),
        Op("PACK", [batch, *map(const, (4, 4, 1))], [packed], ("PackOptions", {"ValuesCount": 4})),
        Op("RESHAPE", [image, packed], [fm(1, 4, 4, 1)]),
    ]
    model = save([*ops, ly.conv(ops[-1].outputs[0], 8)])
    devices = [op["device"] for op in seamline.json("plan", model, *LEGACY)["ops"]]
    assert devices == [None, "cpu", "cpu", "cpu", "npu"]
    compiled = compile_model(model, "ethos-u55-128", tmp_path / "out", "--debug-force-legacy-core")
    assert set(compiled.cpu_types()) == {"STRIDED_SLICE", "PACK", "RESHAPE"}
    seamline.run("diff", model, compiled.model, *LEGACY)


def test_the_legacy_core_has_no_u85(seamline, save):
    assert "U55 or U65" in seamline.error("plan", save(labels()), "-t", "ethos-u85-256", *LEGACY)
