"""A target that exists only as files: a host, a DSP and a vector unit, all under new names."""

import json
import re
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto, helper

DESCRIPTION = """{
  "schema": 1,
  "name": "board",
  "dialects": ["mil"],
  "accelerator": "dsp",
  "backends": [
    {"name": "mcu", "gflops": 1, "gigabytes_per_second": 1},
    {"name": "dsp", "label": "Hexa", "gflops": 100, "gigabytes_per_second": 10, "launch_ms": 0.5},
    {"name": "simd", "device": "vpu", "gflops": 10, "gigabytes_per_second": 5}
  ],
  "transfer": {"ms": 0.01, "gigabytes_per_second": 4},
  "compute_units": [
    {"name": "all", "devices": ["mcu", "dsp", "vpu"]},
    {"name": "no-dsp", "devices": ["mcu", "vpu"], "accelerator": "vpu"}
  ],
  "placing": "shortest-path",
  "values": {"max_kernel": 3},
  "rules": ["board.rules"]
}
"""
RULES = """version 1
dialect mil
support convs on dsp { match conv }
support curves on vpu { match tanh }
limit kernel on dsp {
  match conv(x, weight: w)
  require w.shape[-1] <= chip.max_kernel
  say "kernel {found} is above {limit}"
}
cost slow_tanh on mcu { match tanh  ms 50 }
"""
MODEL = """seamline-ir 1
func main(%x: fp32[1,16,32,32]) {
  const %w1: fp32[16,16,3,3]
  const %w2: fp32[16,16,5,5]
  %small = mil.conv(%x, %w1, pad_type: "same")
  %curve = mil.tanh(%small)
  %large = mil.conv(%curve, %w2, pad_type: "same")
  return %large
}
"""
TARGET = ("--target", "board/board.json")
TENSOR_BYTES = 16 * 32 * 32 * 4


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("board").mkdir()
    Path("board/board.json").write_text(DESCRIPTION)
    Path("board/board.rules").write_text(RULES)
    Path("m.slir").write_text(MODEL)
    Path("worse.slir").write_text(MODEL.replace("16,16,3,3", "16,16,7,7"))


def edit(old, new):
    text = Path("board/board.json").read_text()
    assert old in text
    Path("board/board.json").write_text(text.replace(old, new, 1))


def plan(seamline, *flags):
    return seamline.json("plan", "m.slir", *TARGET, *flags)


def devices(result):
    return [op["device"] for op in result["ops"]]


def test_plan_uses_all_three_devices(seamline):
    result = plan(seamline)
    assert devices(result) == ["dsp", "vpu", "mcu"]
    assert [op["backend"] for op in result["ops"]] == ["dsp", "simd", "mcu"]
    assert (result["target"], result["accelerator"]) == ("board", "dsp")
    assert "Hexa 1 → VPU 1 → MCU 1" in seamline.text("plan", "m.slir", *TARGET)


def test_explain_has_a_verdict_for_each_device(seamline):
    text = seamline.text("explain", "m.slir", "large", *TARGET)
    for part in ("Hexa: refused", "VPU: refused", "MCU: supported", "kernel 5 is above 3"):
        assert part in text


def test_compare_takes_models_and_saved_plans(seamline):
    seamline.run("plan", "m.slir", *TARGET, "-o", "saved.json")
    for before in ("m.slir", "saved.json"):
        text = seamline.text("compare", before, "worse.slir", *TARGET)
        assert "Hexa 1 → VPU 1 → MCU 1" in text
        assert "kernel 7 is above 3" in text


def test_check_with_a_baseline_and_a_settings_file(seamline):
    Path("ci").mkdir()
    seamline.run("check", "m.slir", *TARGET, "--save-baseline", "ci/base.json", status=(0, 1))
    settings = {"schema": 1, "targets": ["../board/board.json"], "baseline": "base.json"}
    Path("ci/settings.json").write_text(json.dumps(settings))
    for flags in ((*TARGET, "--baseline", "ci/base.json"), ("--settings", "ci/settings.json")):
        assert seamline.json("check", "m.slir", *flags)["passed"]
        text = seamline.text("check", "worse.slir", *flags, status=1)
        assert "kernel 7 is above 3" in text
        assert "MCU" in text


def test_diff_reads_a_record_in_the_targets_device_names(seamline):
    def record(*names):
        ops = zip(("conv", "tanh", "conv"), ("small", "curve", "large"), names, strict=True)
        rows = [{"op": op, "output": output, "preferred": name} for op, output, name in ops]
        Path("record.json").write_text(json.dumps({"schema": 1, "ops": rows}))
        return "diff", "m.slir", "record.json", *TARGET

    assert not seamline.json(*record("dsp", "vpu", "mcu"))["summary"]["differs"]
    result = seamline.json(*record("dsp", "vpu", "dsp"), status=1)
    assert [(op["predicted"], op["actual"]) for op in result["ops"]][2] == ("mcu", "dsp")
    assert "is not a device of board" in seamline.error(*record("dsp", "vpu", "ane"))


def test_opt_tries_a_fusion_and_writes_the_devices(seamline):
    fusion = "composite conv_tanh on dsp { match tanh(conv(x))  atomic }"
    Path("try.rules").write_text(f"version 1\ndialect mil\n{fusion}")
    text = seamline.text("opt", "m.slir", *TARGET, "--try", "try.rules", "-o", "out.slir")
    assert re.search(r"before +Hexa 1 → VPU 1 → MCU 1\n +after +Hexa 2 → MCU 1", text)
    assert set(re.findall(r'@device: "(\w+)"', Path("out.slir").read_text())) == {"dsp", "mcu"}


def test_fix_ranks_the_targets_rewrites_and_plan_does_not_apply_them(seamline):
    edit('"shortest-path"', '"greedy"')
    Path("board/board.rules").write_text(
        RULES + "support more on dsp { match sigmoid | mul | sub }\n"
        "rewrite by_sigmoid { match tanh(x)\n"
        "  into mil.sub(mil.mul(mil.sigmoid(mil.mul(x, 2.0)), 2.0), 1.0) }\n"
    )
    assert devices(plan(seamline)) == ["dsp", "mcu", "mcu"]
    assert seamline.json("fix", "m.slir", *TARGET)["chosen"]["rewrites"] == ["by_sigmoid"]
    edit('"placing"', '"passes": ["rewrite=by_sigmoid"], "placing"')
    assert devices(plan(seamline)) == ["dsp", "dsp", "mcu"]


def test_targets_charts_it(seamline):
    text = seamline.text("targets", "board/board.json")
    assert re.search(r"op +MCU +Hexa +VPU", text)
    assert re.search(r"conv +yes +limited\? +no", text)


@pytest.mark.parametrize("extension", ["svg", "dot", "html"])
def test_the_diagram_and_the_page_show_its_labels(seamline, extension):
    seamline.run("plan", "m.slir", *TARGET, "-o", f"out.{extension}")
    text = Path(f"out.{extension}").read_text()
    assert all(label in text for label in ("Hexa", "VPU", "MCU"))


def test_no_output_replaces_the_description(seamline):
    assert "input" in seamline.error("plan", "m.slir", *TARGET, "-o", "board/board.json")
    assert Path("board/board.json").read_text() == DESCRIPTION


def test_values_reach_the_rules(seamline):
    edit('"max_kernel": 3', '"max_kernel": 5')
    assert devices(plan(seamline)) == ["dsp", "vpu", "dsp"]


def test_an_op_costs_its_roofline_or_what_a_rule_states(seamline):
    small, curve, _ = plan(seamline)["ops"]
    flops = 2 * 16 * 16 * 9 * 32 * 32
    assert small["estimates"] == pytest.approx({"mcu": flops / 1e6, "dsp": flops / 100e6}, 1e-5)
    assert curve["estimates"] == pytest.approx({"mcu": 50, "vpu": 2 * TENSOR_BYTES / 5e6}, 1e-5)


def test_transfers_and_launches_are_charged(seamline):
    transfer = 0.01 + TENSOR_BYTES / 4e6
    result = plan(seamline)
    assert [switch["ms"] for switch in result["switches"]] == pytest.approx([transfer] * 2)
    # The input goes from the host to the DSP too.
    assert result["estimate"]["overhead_ms"] == pytest.approx(0.5 + 3 * transfer)
    edit('"ms": 0.01', '"in_estimate": false, "ms": 0.01')
    assert plan(seamline)["estimate"]["overhead_ms"] == pytest.approx(0.5)


def test_a_shortest_path_weighs_transfers_and_greedy_does_not(seamline):
    edit('"ms": 0.01', '"ms": 1000')
    assert devices(plan(seamline)) == ["mcu", "mcu", "mcu"]
    edit('"shortest-path"', '"greedy"')
    assert devices(plan(seamline)) == ["dsp", "mcu", "mcu"]


def test_compute_units_choose_the_devices_and_the_accelerator(seamline):
    result = plan(seamline, "--units", "no-dsp")
    assert devices(result) == ["mcu", "vpu", "mcu"]
    assert (result["compute_units"], result["accelerator"]) == ("no-dsp", "vpu")
    assert "all and no-dsp" in seamline.error("plan", "m.slir", *TARGET, "--units", "cpu-and-ne")


def test_a_profile_is_refused(seamline):
    Path("chip.json").write_text('{"schema": 1}')
    assert "--profile" in seamline.error("plan", "m.slir", *TARGET, "--profile", "chip.json")


NINE_BACKENDS = '"backends": [' + '{"name": "b", "gflops": 1, "gigabytes_per_second": 1}, ' * 6


@pytest.mark.parametrize(
    ("old", "new", "line", "key"),
    [
        ('"schema": 1', '"schema": 2', 2, "schema"),
        ('"name": "board"', '"name": 7', 3, "name"),
        ('"name": "board"', '"name": "a", "name": "b"', 3, "name"),
        ('"dialects"', '"dialect"', 4, "dialect"),
        ('["mil"]', '["mill"]', 4, "dialects"),
        ('"accelerator": "dsp"', '"accelerator": "npu"', 5, "accelerator"),
        ('"accelerator": "dsp"', '"accelerator": "mcu"', 5, "accelerator"),
        ('"backends": [', NINE_BACKENDS, 6, "backends"),
        ('"gflops": 1, ', "", 7, "gflops"),
        ('"gflops": 100', '"gflops": 0', 8, "gflops"),
        ('"gflops": 100', '"gflops": "fast"', 8, "gflops"),
        ('"launch_ms": 0.5', '"launch_ms": -1', 8, "launch_ms"),
        ('"launch_ms"', '"launch"', 8, "launch"),
        ('"name": "simd"', '"name": "dsp"', 9, "name"),
        ('"device": "vpu"', '"device": "v-pu"', 9, "device"),
        ('["mcu", "vpu"]', '["vpu"]', 14, "devices"),
        ('["mcu", "vpu"]', '["mcu", "gpu"]', 14, "devices"),
        ('"shortest-path"', '"best"', 16, "placing"),
        ('"placing"', '"passes": ["fold"], "placing"', 16, "passes"),
        ('"placing"', '"passes": ["rewrite=none"], "placing"', 16, "passes"),
        ('"max_kernel": 3', '"max_kernel": {}', 17, "max_kernel"),
        ('"board.rules"', '"lost.rules"', 18, "rules"),
    ],
)
def test_a_mistake_names_its_key_and_line(seamline, old, new, line, key):
    edit(old, new)
    message = seamline.error("plan", "m.slir", *TARGET)
    assert re.search(rf"board\.json:{line}\b.*\b{key}\b", message), message


def test_bad_json_and_bad_rules_name_their_line(seamline):
    Path("board/board.rules").write_text(RULES.replace("chip.max_kernel", "chip.max_kernal"))
    assert "board.rules:7" in seamline.error("plan", "m.slir", *TARGET)
    edit('"dsp",\n', '"dsp"\n')
    assert re.search(r"board\.json(:|.*line )6", seamline.error("plan", "m.slir", *TARGET))


def save_onnx():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 16]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Tanh", ["x"], ["y"])], "g", [x], [y])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), "m.onnx")


def test_onnx_ops_are_lowered_for_mil_rules_whatever_file_holds_them(seamline):
    save_onnx()
    text = seamline.text("inspect", "m.onnx", "--ir")
    Path("onnx.slir").write_text(re.sub(r"(?m)^format .*\n", "", text))
    for model in ("m.onnx", "onnx.slir"):
        assert devices(seamline.json("plan", model, *TARGET)) == ["vpu"]


def test_the_rules_version_covers_the_lowering(seamline):
    save_onnx()
    lowered, native, other = (
        seamline.json("plan", model, "--target", "m4")["rules_version"]
        for model in ("m.onnx", "m.slir", "worse.slir")
    )
    assert lowered != native
    assert native == other
