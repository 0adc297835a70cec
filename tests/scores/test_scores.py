"""Holds every score reached against the corpus, when there is one."""

import subprocess
import sys

import pytest

FLOORS = {
    "models": ["exact>=1", "planned>=1"],
    "regions": ["optimal>=1", "ports_mean<=0.94", "ports_worst<=1"],
    "placements": [
        "single-op.device>=1",
        "single-op.support>=1",
        "single-op.refusal_f1>=1",
        "in-context.device>=0.98",
        "in-context.support>=1",
        "linear.device>=1",
        "networks.device>=1",
        "networks.support>=1",
        "networks.switch_f1>=1",
        "other-chips.device>=0.99",
        "conv-threshold.device>=0.88",
        "language.device>=0.96",
        "language.plans_right>=0.9",
        "linear-sweep.device>=1",
        "neural-network.device>=1",
        "small-transformers.device>=0.99",
        "speech.device>=0.99",
        "vision.device>=0.99",
        "whole-model-fallback.device>=1",
        "mean.sure>=0.8",
        "mean.sure_wrong<=0.01",
    ],
    "recorded": ["exact>=1"],
    "reports": ["met>=1"],
    "latency": ["factor<=1.2", "covered>=0.86", "range<=4", "fastest>=0.9"],
    "ethos-u": [
        "device>=1",
        "blockers>=1",
        "regions>=1",
        "cycles_error<=0.002",
        "cycles_near>=0.98",
        "sram_error<=0.01",
    ],
}


@pytest.mark.parametrize("suite", FLOORS)
def test_score_holds(seamline, corpus, suite):
    command = [sys.executable, corpus.parent / "tools/score", suite, "--seamline", seamline.path]
    command += [f"--require={floor}" for floor in FLOORS[suite]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
