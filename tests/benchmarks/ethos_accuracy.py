"""How far Seamline is from Vela on generated networks.

    python -m tests.benchmarks.ethos_accuracy [--vela-version V] [--first SEED] [--count N]

Seeds below 1000 were used to develop the model. Vela's results are kept in --cache.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.targets.ethos.generated_networks import performance_case, region_case
from tests.targets.ethos.tflite_builder import build
from tests.targets.ethos.vela_oracle import compiler

Figures = dict[str, float]


def both(
    options: argparse.Namespace, vela: Callable[..., Any], make: Callable[[int], Any], seed: int
) -> tuple[Figures, Figures] | None:
    """Seamline's figures and Vela's, or None if that Vela cannot compile the case."""
    ops, accelerator, flags = make(seed)
    if options.vela_version == "legacy" and "u85" in accelerator:
        return None
    model = options.cache / f"{make.__name__}{seed}.tflite"
    model.write_bytes(build(ops))
    kept = model.with_suffix(f".{options.vela_version}.json")
    if not kept.exists():
        config = ["--config", "Arm/vela.ini"] if flags else []
        with tempfile.TemporaryDirectory() as scratch:
            done = vela(model, accelerator, Path(scratch) / "out", *config, *flags)
            kept.write_text(
                json.dumps(done.model and done.estimate() | {"regions": done.regions()})
            )
    if (theirs := json.loads(kept.read_text())) is None:
        return None
    command = [options.seamline, "plan", model, "--json", "--merge-regions", "-t", accelerator]
    command += [*flags, "--vela-version", options.vela_version]
    plan = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    regions = sum(region["device"] == "npu" for region in plan["regions"])
    return plan["estimate"] | {"regions": regions}, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seamline", default="build/seamline")
    parser.add_argument("--vela-version", default="5.1.0")
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--cache", type=Path, default=Path("build/vela-results"))
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    with compiler(options.vela_version, options.cache.resolve()) as vela:
        networks, mixed = (
            [pair for seed in seeds if (pair := both(options, vela, make, seed))]
            for make in (performance_case, region_case)
        )
    equal = sum(ours["regions"] == theirs["regions"] for ours, theirs in mixed)
    print(f"region counts: {equal} of {len(mixed)} mixed graphs agree")
    for keys in (["cycles"], ["sram_bytes"], ["flash_bytes", "dram_bytes"]):
        totals = [[sum(side[key] for key in keys) for side in pair] for pair in networks]
        errors = [abs(ours - theirs) / max(theirs, 1) for ours, theirs in totals]
        print(
            f"{' + '.join(keys)}, {len(errors)} networks: median {statistics.median(errors):.1%}, "
            f"90th percentile {statistics.quantiles(errors, n=10)[-1]:.1%}, worst {max(errors):.1%}"
        )


if __name__ == "__main__":
    main()
