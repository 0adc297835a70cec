"""The price of a workload, as targets/apple/latency/ computes it, for many calls at once.

The fit needs it for thousands of sets of constants. It checks on every run that the two agree, and
so does tests/tools/test_latency.py.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DATA = Path(__file__).resolve().parents[2] / "targets/apple/latency"
DEVICES = ("cpu", "gpu", "ane")
REFERENCE_GFLOPS = 8000
REFERENCE_CPU_GFLOPS = 4000
GIGA_PER_SECOND = 1e6  # in units per millisecond

Array = NDArray[np.float64]


class Calls:
    """Workloads as latency_workloads prints them, each with its chip."""

    def __init__(self, workloads: Sequence[Mapping[str, Any]], chips: Sequence[str]) -> None:
        specifications = json.loads((DATA / "specifications.json").read_text())["chips"]
        self.chips = np.array([specifications[chip] for chip in chips], dtype=float).T
        self.interface_bytes = np.array([load["interface_bytes"] for load in workloads])
        segments: list[tuple[float, ...]] = []
        kernels: Counter[tuple[float, ...]] = Counter()
        for call, load in enumerate(workloads):
            for segment in load["segments"]:
                kernels.update((len(segments), *kernel) for kernel in segment["kernels"])
                device = DEVICES.index(segment["device"])
                segments.append((call, device, segment["is_handover"], segment["copied_bytes"]))
        self.segments = np.array(segments, dtype=float).T
        self.kernels = np.array([(*key, count) for key, count in kernels.items()], dtype=float).T

    def rates(self, c: Mapping[str, float]) -> Array:
        """By device, then as the first members of DeviceRates, then by call."""
        memory_gbps, cpu_gflops, gpu_gflops, matrix_gain, ane_gflops, ane_gbps = self.chips
        memory = memory_gbps * c["memory_share"]
        cpu = cpu_gflops * c["cpu_share"]
        cpu_size = cpu_gflops / REFERENCE_CPU_GFLOPS
        cpu_memory = np.minimum(memory, c["cpu_memory_gbps"] * cpu_size)
        busy = (gpu_gflops / REFERENCE_GFLOPS) ** -c["gpu_size_loss"]
        gpu = gpu_gflops * matrix_gain * c["gpu_share"] * busy
        port = ane_gbps * c["ane_memory_share"]
        ane_memory = np.minimum(memory, port)
        edge = np.sqrt(ane_gflops / REFERENCE_GFLOPS)
        table = [
            [cpu, cpu, cpu_memory, np.inf, c["cpu_activation_gbps"] * np.sqrt(cpu_size)],
            [gpu, gpu, memory, np.inf, memory * c["gpu_activation_gain"] * busy],
            [
                ane_gflops * c["ane_share"],
                ane_gflops * c["ane_product_share"],
                ane_memory,
                port * (1 + c["ane_expansion_gain"]),
                c["ane_activation_gbps"] * edge,
            ],
        ]
        return np.asarray(np.array([np.broadcast_arrays(*row) for row in table]) * GIGA_PER_SECOND)

    def ms(self, c: Mapping[str, float]) -> Array:
        """The time of each call."""
        call, device = self.segments[:2].astype(int)
        is_handover, copied = self.segments[2:]
        segment = self.kernels[0].astype(int)
        is_product, flops, stored, expanded, state, activations, count = self.kernels[1:]
        on = device[segment]
        on_ane = on == DEVICES.index("ane")
        dense, product, memory, expansion, activation = self.rates(c)[on, :, call[segment]].T

        spilled = on_ane * np.maximum(0, activations - c["ane_on_chip_mb"] * 1e6)
        computing = (
            flops / np.where(is_product, product, dense)
            + activations / activation
            + spilled / (memory * c["ane_spill_share"])
            + np.array([c[f"{name}_kernel_ms"] for name in DEVICES])[on]
        )
        fetching = np.maximum(stored / memory, expanded / expansion) + state / memory

        def by_segment(times: Array) -> Array:
            return np.bincount(segment, times * count, len(call)).astype(float)

        copy = c["copy_gbps"] * GIGA_PER_SECOND
        times = (
            by_segment(np.hypot(computing, fetching) * ~on_ane)
            + np.hypot(by_segment(computing * on_ane), by_segment(fetching * on_ane))
            + np.array([0, c["gpu_launch_ms"], c["ane_launch_ms"]])[device]
            + copied / copy
            + is_handover * c["handover_ms"]
        )
        return np.asarray(np.bincount(call, times) + c["call_ms"] + self.interface_bytes / copy)
