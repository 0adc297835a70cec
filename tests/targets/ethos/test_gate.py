"""`check` on an Ethos-U: the arena, and callers that go by position."""

import pytest

from tests.targets.ethos import layers as ly
from tests.targets.ethos.tflite_builder import build, fm


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(build([ly.conv(fm(1, 32, 32, 16), 16)]))
    return path


@pytest.mark.parametrize(
    ("flags", "has_dram"),
    [
        (["-t", "ethos-u55-128"], False),
        (["-t", "ethos-u65-256", "--memory-mode=Shared_Sram"], True),
    ],
)
def test_an_arena_overrun_fails_with_advice_for_that_chip(seamline, model, flags, has_dram):
    check = "check", model, *flags, "--max-switches", "2", "--arena-cache-size"
    [finding] = seamline.json(*check, "4096", status=1)["findings"]
    assert finding["cause"]["rule"] == "sram_over_budget"
    assert ("Dedicated_Sram" in finding["cause"]["fix"]) == has_dram
    seamline.run(*check, "131072")


def test_a_small_cache_is_no_overrun(seamline, model):
    report = seamline.json("check", model, "-t", "ethos-u65-256", "--arena-cache-size", "4096")
    assert report["findings"] == []


def test_more_cycles_are_a_slowdown(seamline, model, tmp_path):
    seamline.run("check", model, "--save-baseline", tmp_path / "baseline.json")
    model.write_bytes(build([ly.conv(fm(1, 32, 32, 16), 16, kernel=(7, 7))]))
    report = seamline.json("check", model, "--baseline", tmp_path / "baseline.json", status=1)
    assert [one["kind"] for one in report["findings"] if one["severity"] == "failure"] == [
        "slowdown"
    ]
