"""Import, options, advice, what-if and diff, as a user meets them."""

import csv
import random
from functools import partial

import numpy as np
import pytest

from tests.targets.ethos import layers as ly
from tests.targets.ethos.performance_cases import NETWORKS
from tests.targets.ethos.tflite_builder import Op, binding, build, const, fm
from tests.targets.ethos.vela_oracle import compile_model


@pytest.fixture
def save(tmp_path):
    def write(*subgraphs, name="model", **options):
        path = tmp_path / f"{name}.tflite"
        path.write_bytes(build(*subgraphs, **options))
        return path

    return write


def mixed():
    """NPU, CPU, NPU: a convolution, a square root, and a classifier."""
    return ly.chain(
        fm(1, 8, 8, 8),
        partial(ly.conv, channels=16, activation="RELU"),
        partial(ly.unary, "SQRT"),
        partial(ly.pool, "AVERAGE", kernel=(8, 8)),
        partial(ly.reshape, shape=[1, 16]),
        partial(ly.dense, units=10),
        partial(ly.unary, "SOFTMAX"),
    )


def devices(plan):
    return [op["device"] for op in plan["ops"]]


def test_every_builtin_is_imported_under_its_name(seamline, save):
    names = [name for name in vars(binding("BuiltinOperator").BuiltinOperator) if name.isupper()]
    model = save([Op(name, [fm(1, 4)], [fm(1, 4)]) for name in names])
    assert seamline.json("inspect", model)["op_counts"] == dict.fromkeys(names, 1)
    everything = ",".join(names)
    for target in ("ethos-u55-32", "ethos-u85-128"):
        assert set(devices(seamline.json("plan", model, "-t", target, "--allow", everything))) == {
            "npu"
        }


def test_weights_after_the_flatbuffer_are_read(seamline, save):
    inside = seamline.json("plan", save(mixed()))
    model = save(mixed(), trailing=8192)
    assert seamline.json("plan", model) == inside
    model.write_bytes(model.read_bytes()[:8200])
    assert "past the end of the file" in seamline.error("plan", model)


def test_a_plan_covers_every_subgraph(seamline, save):
    plan = seamline.json("plan", save(mixed(), [ly.unary("TANH", fm(1, 8))]), "--merge-regions")
    assert [(op["subgraph"], op["index"]) for op in plan["ops"][-2:]] == [(0, 5), (1, 0)]
    assert [region["device"] for region in plan["regions"]] == ["npu", "cpu", "npu", "npu"]


def test_damage_is_an_error_or_a_plan_but_never_a_crash(seamline, save):
    model = save(mixed())
    whole = model.read_bytes()
    model.write_bytes(whole[: len(whole) // 2])
    assert "truncated or damaged" in seamline.error("plan", model)
    rng = random.Random(1)
    for _ in range(60):
        words = np.frombuffer(whole, np.int32).copy()
        for at in rng.sample(list(np.flatnonzero((words > 0) & (words <= 16))), 2):
            words[at] = rng.choice([0, -1, 3, 65537, 2**31 - 1])
        model.write_bytes(words.tobytes())
        seamline.run(
            "plan", model, "-t", rng.choice(["ethos-u55-32", "ethos-u85-512"]), status=(0, 2)
        )


def test_a_refusal_has_its_value_and_limit(seamline, save):
    model = save([ly.depthwise(fm(1, 16, 16, 8), strides=(1, 4))])
    reason = seamline.json("plan", model)["ops"][0]["reasons"][0]
    assert (reason["rule"], reason["found"], reason["limit"]) == ("depthwise_stride", "4", "3")
    assert devices(seamline.json("plan", model, "-t", "ethos-u85-128")) == ["npu"]


def test_allow_and_deny_move_ops_and_their_cycles(seamline, save):
    model = save(mixed())
    plain, allowed = seamline.json("plan", model), seamline.json("plan", model, "--allow", "SQRT")
    denied = seamline.json("plan", model, "--deny", "SOFTMAX")
    assert devices(plain) == ["npu", "cpu", "npu", "npu", "npu", "npu"]
    assert (set(devices(allowed)), devices(denied)[-1]) == ({"npu"}, "cpu")
    cycles = [plan["estimate"]["cycles"] for plan in (denied, plain, allowed)]
    assert cycles == sorted(set(cycles))
    assert "CPU operators are not counted" in seamline.text("plan", model)


def test_vela_5_2_takes_gelu_and_on_a_u85_variables(seamline, save):
    handle = fm(dtype="resource")
    read = Op("READ_VARIABLE", [handle], [fm(1, 8)])
    gelu = ly.unary("GELU", read.outputs[0])
    named = ("VarHandleOptions", {"SharedName": "state"})
    assign = Op("ASSIGN_VARIABLE", [handle, gelu.outputs[0]], [])
    model = save([Op("VAR_HANDLE", [], [handle], named), read, gelu, assign])
    newer = ["--vela-version", "5.2.0"]
    assert devices(seamline.json("plan", model)) == ["cpu"] * 4
    assert devices(seamline.json("plan", model, *newer)) == ["cpu", "cpu", "npu", "cpu"]
    assert (
        devices(seamline.json("plan", model, *newer, "-t", "ethos-u85-256")) == [None] + ["npu"] * 3
    )


def test_what_computes_only_the_shape_of_an_npu_reshape_is_folded(seamline, save):
    x = fm(1, 4, 8)
    shape = Op("SHAPE", [fm(4, 8)], [fm(2, dtype="int32")])
    model = save([shape, Op("RESHAPE", [x, shape.outputs[0]], [fm(4, 8)])])
    assert devices(seamline.json("plan", model)) == [None, "npu"]
    assert devices(seamline.json("plan", model, "--deny", "RESHAPE")) == ["cpu", "cpu"]


def test_advice_names_each_kind_of_waste(seamline, save):
    def advice(ops, *flags):
        plan = seamline.json("plan", save(ops), *flags)
        return {item["rule"] for item in plan["advice"] + plan["hazards"]}

    x = fm(1, 16, 16, 16)
    gate = ly.unary("LOGISTIC", x)
    tiny = ly.chain(fm(1, 8), *[partial(ly.unary, name) for name in ("SQRT", "ABS", "SQRT")])
    assert {"cpu_operators", "small_npu_regions"} <= advice(tiny)
    assert "hot_layers" in advice(NETWORKS["attention"]())
    assert "low_mac_use" in advice(NETWORKS["separable"]())
    assert "memory_bound" in advice(NETWORKS["perceptron"]())
    assert {"swish", "costly_activations"} <= advice([gate, ly.binary("MUL", x, gate.outputs[0])])
    assert "sram_over_budget" in advice([ly.conv(x, 16)], "--arena-cache-size", "1000")
    assert advice([ly.conv(fm(1, 32, 32, 32), 32, activation="RELU")]) == set()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--memory-mode", "Dedicated_Sram"], "not in flash"),
        (["--memory-mode", "Shared"], "expected one of Sram_Only, Shared_Sram"),
        (["--system-config", "Board"], "expected one of Ethos_U55_Deep_Embedded"),
        (["--arena-cache-size", "1MB"], "expected a number of bytes"),
        (["--vela-version", "4.0"], "expected 5.1.0 or 5.2.0"),
        (["--config", "missing.ini"], "missing.ini"),
    ],
)
def test_a_bad_setting_is_named(seamline, save, flags, message):
    assert message in seamline.error("plan", save(mixed()), *flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("core_clock=1", "line 1: expected a [section]"),
        ("[Other]", "has no [System_Config.NAME]"),
        ("[System_Config.A]\ncore_clock=fast", '[System_Config.A]: core_clock is "fast"'),
        ("[System_Config.A]\ninherit=System_Config.A", "inherits itself"),
        ("[System_Config.A]\n[System_Config.B]", "choose one of A, B with --system-config"),
        ("[Memory_Mode.M]\nconst_mem_area=Axi2", "expected one of Axi0, Axi1"),
        ("[System_Config.A]\nSram_clockscale=1", "did you mean 'sram_clock_scale'"),
        ("[Memory_Mode.M] ; mine\narena_mem_aera=Axi1", 'would ignore "arena_mem_aera"'),
        ("[System_config.A]\n[Memory_Mode.M]", "would ignore [System_config.A]"),
    ],
)
def test_a_bad_configuration_file_is_named(seamline, save, tmp_path, text, message):
    (tmp_path / "board.ini").write_text(text)
    error = seamline.error("plan", save(mixed()), "--config", tmp_path / "board.ini")
    assert "board.ini" in error
    assert message in error


def test_what_if_changes_only_the_named_layers(seamline, save):
    model = save(NETWORKS["perceptron"]())
    whole = seamline.json("what-if", model, "--prune", "80%")
    one = seamline.json("what-if", model, "--prune", "80%", "--layers", "1")
    assert [layer["index"] for layer in one["layers"]] == [1]
    original, all_pruned = (setting["estimate"]["flash_bytes"] for setting in whole["settings"])
    assert all_pruned < one["settings"][1]["estimate"]["flash_bytes"] < original
    assert original == seamline.json("plan", model)["estimate"]["flash_bytes"]
    assert "Accuracy is not assessed" in seamline.text("what-if", model)
    assert "no layer with weights" in seamline.error("what-if", model, "--layers", "nothing")
    assert "expected a share" in seamline.error("what-if", model, "--prune", "50")


def test_what_if_gives_a_reason_when_it_has_no_weights(seamline, save, tmp_path):
    floating = ly.dense(fm(1, 8, dtype="float32"), 4, const(np.ones([4, 8]), "float32"))
    compiled = compile_model(save(NETWORKS["perceptron"]()), "ethos-u55-128", tmp_path / "out")
    assert "quantise it to int8" in seamline.text("what-if", save([floating]))
    assert "no layer with constant" in seamline.text("what-if", save([ly.unary("TANH", fm(1, 8))]))
    assert "already compiled" in seamline.json("what-if", compiled.model)["reason"]


def vela_outputs(model, folder, *flags):
    compiled = compile_model(model, "ethos-u65-512", folder, "--verbose-performance", *flags)
    return compiled.model, compiled.printout, next(folder.glob("*per-layer.csv"))


def test_diff_reads_all_that_vela_writes(seamline, save, tmp_path):
    model = save(mixed())
    outputs = vela_outputs(model, tmp_path / "out")
    other = save(NETWORKS["residual"](), name="other")
    for output in outputs:
        diff = seamline.json("diff", model, output)
        assert [op["actual"] for op in diff["ops"]] == ["npu", "cpu", "npu", "npu", "npu", "npu"]
        assert diff["target"] == ("ethos-u55-128" if output.suffix == ".csv" else "ethos-u65-512")
        assert "another model" in seamline.error("diff", other, output)
    assert "Vela has not compiled" in seamline.error("diff", model, model)
    plan = seamline.json("plan", outputs[0], "--merge-regions")
    assert [region["device"] for region in plan["regions"]] == ["npu", "cpu", "npu"]


def test_diff_finds_an_op_that_vela_left_on_the_cpu(seamline, save, tmp_path):
    model = save(mixed())
    compiled, printout, table = vela_outputs(model, tmp_path / "out", "--ignore-ops", "SOFTMAX")
    for output in (compiled, table):
        last = seamline.json("diff", model, output, status=1)["ops"][-1]
        assert (last["predicted"], last["actual"]) == ("npu", "cpu")
    assert seamline.json("diff", model, printout)["ops"][-1]["actual"] is None


def test_diff_reads_velas_table_as_a_spreadsheet_saves_it(seamline, save, tmp_path):
    model = save(mixed())
    table = vela_outputs(model, tmp_path / "out")[2]
    expected = seamline.json("diff", model, table)
    header, *rows = csv.reader(table.read_text().splitlines())
    cycles = header.index("Op Cycles")
    grouped = [[*row[:cycles], f"{int(row[cycles]):,}", *row[cycles + 1 :]] for row in rows]
    assert grouped != rows
    for lines, options in [
        ([["sep=;"], header, *rows], {"delimiter": ";"}),
        ([["My model"], [], header, *rows, [""] * 16], {"quoting": csv.QUOTE_ALL}),
        ([[*line[::-1], "note"] for line in [header, *rows]], {"delimiter": "\t"}),
        ([header, *grouped], {}),
    ]:
        with table.open("w", newline="") as file:
            csv.writer(file, **options).writerows(lines)
        assert seamline.json("diff", model, table) == expected


def test_a_table_that_is_cut_short_is_silent_on_the_rest(seamline, save, tmp_path):
    model = save(mixed())
    table = vela_outputs(model, tmp_path / "out", "--ignore-ops", "SOFTMAX")[2]
    table.write_text("\n".join(table.read_text().splitlines()[:-1]))
    diff = seamline.json("diff", model, table)
    assert diff["ops"][-1]["actual"] is None
    assert "truncated" in " ".join(diff["notes"])
    seamline.run("check", model, "--recorded", table, "--max-switches", "9", status=1)


def test_diff_reads_one_run_of_vela_from_a_ci_log(seamline, save, tmp_path):
    model = save(mixed())
    printout = vela_outputs(model, tmp_path / "out")[1]
    expected, text = seamline.json("diff", model, printout), printout.read_text()
    for prefix in ("    ", "2026-01-05T10:00:00.1234567Z "):
        printout.write_text("".join(prefix + line for line in text.splitlines(keepends=True)))
        assert seamline.json("diff", model, printout) == expected
    printout.write_text(text * 2)
    assert "several runs" in seamline.error("diff", model, printout)


def test_diff_agrees_with_the_recorded_outputs(seamline, corpus):
    folders = sorted((corpus / "ethos-u/vela-output").iterdir())
    assert folders
    for folder in folders:
        name, target = folder.name.split(".")[:2]
        for output in folder.iterdir():
            if "_summary_" not in output.name:
                model = corpus / f"ethos-u/models/{name}.tflite"
                diff = seamline.json("diff", model, output, "--target", target)
                assert any(op["actual"] for op in diff["ops"]), output


def test_the_npus_share_is_unknown_beside_cpu_operators(seamline, save):
    assert seamline.json("plan", save(mixed()))["totals"]["offloaded_cost"] is None
    assert seamline.json("plan", save(NETWORKS["perceptron"]()))["totals"]["offloaded_cost"] == 1
