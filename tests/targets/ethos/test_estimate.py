"""The performance model and the what-if against the installed Vela."""

import statistics

import pytest

from tests.targets.ethos.generated_networks import performance_case
from tests.targets.ethos.performance_cases import NETWORKS, SYSTEMS, system_flags
from tests.targets.ethos.tflite_builder import build
from tests.targets.ethos.vela_oracle import compile_model
from tests.targets.ethos.weight_edits import edited

BOARD = """
[System_Config.Base]
core_clock=400e6
axi0_port=Sram
axi1_port=OffChipFlash
Sram_clock_scale=1.0
Sram_burst_length=32
Sram_read_latency=32
Sram_write_latency=32
OffChipFlash_clock_scale=0.125
OffChipFlash_burst_length=128
OffChipFlash_read_latency=64

; The same with a slower flash.
[System_Config.Slow]
inherit=System_Config.Base
OffChipFlash_clock_scale=0.03125

[Memory_Mode.Small]
const_mem_area=Axi1
arena_mem_area=Axi0
cache_mem_area=Axi0
arena_cache_size=60000
"""


def write(folder, name):
    path = folder / f"{name}.tflite"
    path.write_bytes(build(NETWORKS[name]()))
    return path


def errors(ours, theirs):
    def off_chip(estimate):
        return estimate["flash_bytes"] + estimate["dram_bytes"]

    return {
        "cycles": abs(ours["cycles"] / theirs["cycles"] - 1),
        "sram": abs(ours["sram_bytes"] / max(theirs["sram_bytes"], 1) - 1),
        "off_chip": abs(off_chip(ours) / off_chip(theirs) - 1),
    }


def test_estimate_follows_vela_on_every_accelerator(seamline, tmp_path):
    found = []
    for row, name in enumerate(NETWORKS):
        model = write(tmp_path, name)
        for system in SYSTEMS[row % 2 :: 2]:
            flags = system_flags(system)
            folder = tmp_path / f"{name}.{system[0]}"
            compiled = compile_model(model, system[0], folder, "--config", "Arm/vela.ini", *flags)
            ours = seamline.json("plan", model, "--target", system[0], *flags)["estimate"]
            found.append(errors(ours, compiled.estimate()))
    for key in ("cycles", "sram", "off_chip"):
        assert statistics.median(error[key] for error in found) < 0.05, key
        assert statistics.fmean(error[key] < 0.3 for error in found) >= 0.85, key


@pytest.mark.parametrize("release", ["5.1.0", "5.2.0"])
def test_cycles_have_no_long_tail(seamline, tmp_path, release, vela):
    found = []
    for seed in range(20):
        ops, target, flags = performance_case(seed)
        model = tmp_path / f"{seed}.tflite"
        model.write_bytes(build(ops))
        config = ["--config", "Arm/vela.ini"] if flags else []
        theirs = vela(model, target, model.with_suffix(""), *config, *flags).estimate()
        ours = seamline.json(
            "plan", model, "-t", target, *config, *flags, "--vela-version", release
        )
        found.append(errors(ours["estimate"], theirs)["cycles"])
    assert statistics.median(found) < 0.01
    assert statistics.fmean(error < 0.1 for error in found) >= 0.9


def test_a_users_configuration_means_what_it_does_to_vela(seamline, tmp_path):
    model, board = write(tmp_path, "perceptron"), tmp_path / "board.ini"
    board.write_text(BOARD)
    flags = ["--config", board, "--system-config", "Slow", "--memory-mode", "Small"]
    ours = seamline.json("plan", model, *flags)["estimate"]
    theirs = compile_model(model, "ethos-u55-128", tmp_path / "out", *flags).estimate()
    assert max(errors(ours, theirs).values()) < 0.05
    assert ours["ms"] == pytest.approx(ours["cycles"] / 400e3)
    assert ours["cycles"] > 1.5 * seamline.json("plan", model)["estimate"]["cycles"]
    assert "takes them as 16" in " ".join(seamline.json("plan", model, *flags)["notes"])


@pytest.mark.parametrize(
    ("name", "target"), [("perceptron", "ethos-u55-128"), ("residual", "ethos-u85-256")]
)
def test_what_if_follows_vela_on_weights_that_were_really_changed(seamline, tmp_path, name, target):
    model = write(tmp_path, name)
    report = seamline.json("what-if", model, "-t", target, "--prune", "0.75,2:4", "--cluster", "8")
    assert len(report["settings"]) == 6
    for number, setting in enumerate(report["settings"]):
        changed = tmp_path / f"changed{number}.tflite"
        changed.write_bytes(edited(model.read_bytes(), setting))
        theirs = compile_model(changed, target, changed.with_suffix("")).estimate()
        error = errors(setting["estimate"], theirs)
        assert max(error["cycles"], error["off_chip"]) < 0.2, setting["name"]
