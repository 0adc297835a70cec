#!/usr/bin/env python3
"""Record where Core ML runs each op of a model, for `seamline diff` and `seamline learn`.

    python3 seamline_capture.py model.mlpackage --time
    python3 seamline_capture.py probes

Needs macOS 14.4 or later and coremltools (it is written against 9.0). A folder run writes each
capture beside its model, and carries on from where it stopped when it is run again.
Exit status: 0 if all was recorded, 1 if some model failed, 2 for bad usage.
"""

from __future__ import annotations

import argparse
import asyncio
import importlib.util
import json
import multiprocessing
import os
import platform
import re
import shutil
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

UNITS = ("all", "cpu-and-ne", "cpu-and-gpu", "cpu-only")
SUFFIXES = (".mlpackage", ".mlmodel", ".mlmodelc")
DEVICES = {
    "MLCPUComputeDevice": "cpu",
    "MLGPUComputeDevice": "gpu",
    "MLNeuralEngineComputeDevice": "ane",
}
ANALYTICS = "*/com.apple.e5rt.e5bundlecache/*/*/*.bundle/*.bundle/analytics.mil"
STRING = r'"((?:[^"\\]|\\.)*)"'

Json = dict[str, Any]


class UsageError(Exception):
    """Something that the user must change before anything can be recorded."""


@dataclass(frozen=True)
class Job:
    model: Path
    units: str
    output: Path

    @property
    def failure(self) -> Path:
        """The file that says why the last attempt failed."""
        return self.output.with_suffix(".failed")


# Reading a compute plan


def usage_fields(usage: Any) -> Json:
    if usage is None:
        return {"preferred": None, "supported": None}
    supported = {DEVICES.get(type(device).__name__) for device in usage.supported_compute_devices}
    return {
        "preferred": DEVICES.get(type(usage.preferred_compute_device).__name__),
        "supported": [name for name in DEVICES.values() if name in supported],
    }


def place(function: str, path: list[int], index: int) -> Json:
    nested = {"path": "/".join(map(str, path))} if path else {}
    return {"function": function, **nested, "index": index}


def block_ops(plan: Any, block: Any, function: str, path: list[int]) -> Iterator[Json]:
    for index, op in enumerate(block.operations):
        if op.operator_name.split(".")[-1].startswith("const"):
            continue
        cost = plan.get_estimated_cost_for_mlprogram_operation(op)
        yield {
            **place(function, path, index),
            "op": op.operator_name,
            "output": op.outputs[0].name if op.outputs else None,
            **usage_fields(plan.get_compute_device_usage_for_mlprogram_operation(op)),
            "cost": cost.weight if cost is not None and 0 <= cost.weight < float("inf") else None,
        }
        for number, inner in enumerate(op.blocks):
            yield from block_ops(plan, inner, function, [*path, index, number])


def model_ops(plan: Any, structure: Any, path: list[int]) -> Iterator[Json]:
    if structure.pipeline is not None:
        for number, (_, stage) in enumerate(structure.pipeline.sub_models):
            yield from model_ops(plan, stage, [*path, number])
    if structure.neuralnetwork is not None:
        for index, layer in enumerate(structure.neuralnetwork.layers):
            yield {
                **place("main", path, index),
                "op": layer.type,
                "name": layer.name,
                "output": layer.output_names[0] if layer.output_names else None,
                **usage_fields(plan.get_compute_device_usage_for_neuralnetwork_layer(layer)),
                "cost": None,
            }
    if structure.program is not None:
        for name, function in sorted(structure.program.functions.items()):
            ops = list(block_ops(plan, function.block, name, path))
            # Only the default function is planned.
            if any(op["preferred"] for op in ops):
                yield from ops


# Apple's own reasons, from a cache file of its compiler


def read_analytics(text: str) -> dict[str, Json]:
    """What the file says of each op, by the name of its first result."""

    def pairs(line: str, key: str, value: str) -> list[tuple[str, str]]:
        entry = rf"\{{{STRING}, {value}\}}"
        found = re.search(rf"{key} = dict<[^>]*>\(\{{((?:{entry}(?:, )?)*)", line)
        return re.findall(entry, found[1]) if found else []

    ops = {}
    for line in text.splitlines():
        head = re.match(r"\s*\S.*?[>\w] (\w+)(?:, \w+<.*?)? = (\w+)[(<]", line)
        backend = re.search(rf"SelectedBackend = string\({STRING}\)", line)
        if not head or not backend or "tensor_buffer" in head[2]:
            continue
        facts: Json = {"backend": backend[1]}
        if estimates := pairs(line, "EstimatedRuntime", r"([-+.\de]+)"):
            facts["estimates"] = {name: float(ms) for name, ms in estimates}
        if messages := pairs(line, "ValidationMessage", STRING):
            facts["messages"] = {name: re.sub(r"\\(.)", r"\1", words) for name, words in messages}
        ops[head[1].removesuffix("_4D454D5F4F5054")] = facts
    return ops


def add_analytics(ops: list[Json], since: float) -> None:
    """Use the files written since `since` whose ops are mostly this model's."""
    names = Counter(op["output"] for op in ops)
    for path in sorted((Path.home() / "Library/Caches").glob(ANALYTICS)):
        try:
            if path.stat().st_mtime < since:
                continue
            found = read_analytics(path.read_text(errors="replace"))
        except (OSError, ValueError):
            continue
        if 2 * len(found.keys() & names.keys()) > len(found):
            for op in ops:
                op.update(found.get(op["output"], {}) if names[op["output"]] == 1 else {})


# Timing


def read_description(model: Path) -> Any:
    """The inputs and states of the default function."""
    import coremltools as ct

    if model.suffix != ".mlmodelc":
        description = ct.utils.load_spec(str(model)).description
    else:
        # Undocumented: 28 bytes, a counted string, 32 bytes and a counted ModelDescription.
        data = (model / "coremldata.bin").read_bytes()
        start = 28 + 8 + struct.unpack_from("<Q", data, 28)[0] + 32
        size = struct.unpack_from("<Q", data, start)[0]
        description = ct.proto.Model_pb2.ModelDescription.FromString(data[start + 8 :][:size])
    default = (f for f in description.functions if f.name == description.defaultFunctionName)
    return next(default, description)


def generate(feature: Any) -> Any:
    """A value of a feature's type. Integers are 1, which is valid as a length and as an index."""
    import numpy as np

    kind = feature.WhichOneof("Type")
    details = getattr(feature, kind)
    random = np.random.default_rng(0)
    if kind == "multiArrayType":
        listed = details.enumeratedShapes.shapes
        smallest = [max(size.lowerBound, 1) for size in details.shapeRange.sizeRanges]
        shape = list(details.shape or (listed[0].shape if listed else smallest))
        name = details.ArrayDataType.Name(details.dataType)
        if name.startswith("INT"):
            return np.ones(shape, name.lower())
        return random.random(shape, np.float64 if name == "DOUBLE" else np.float32)
    if kind == "imageType":
        from PIL import Image

        space = details.ColorSpace.Name(details.colorSpace)
        channels = () if space.startswith("GRAYSCALE") else (3,)
        pixels = random.integers(0, 256, (details.height, details.width, *channels))
        return Image.fromarray(pixels.astype(np.float32 if "FLOAT" in space else np.uint8))
    if kind == "dictionaryType":
        return {"a" if details.HasField("stringKeyType") else 1: 0.5}
    if kind == "sequenceType":
        return ["a" if details.HasField("stringType") else 1] * max(details.sizeRange.lowerBound, 1)
    return {"int64Type": 1, "doubleType": 0.5, "stringType": "a"}[kind]


def measure(action: Callable[[], object], runs: int) -> Json:
    samples = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        samples.append((time.perf_counter() - start) * 1000)
    return {
        "runs": runs,
        "median_ms": statistics.median(samples),
        "mean_ms": statistics.fmean(samples),
        "stdev_ms": statistics.pstdev(samples),
        "min_ms": min(samples),
        "max_ms": max(samples),
    }


def time_model(model: Path, compiled: str, units: Any, runs: int, scratch: Path) -> Json:
    import coremltools as ct

    description = read_description(model)
    inputs = {feature.name: generate(feature.type) for feature in description.input}
    times = {}
    if model.suffix != ".mlmodelc":
        times["compile"] = measure(lambda: compile_model(model, scratch), min(runs, 3))
    times["load"] = measure(lambda: ct.models.CompiledMLModel(compiled, units), min(runs, 3))
    loaded = ct.models.CompiledMLModel(compiled, units)
    state = loaded.make_state() if description.state else None
    loaded.predict(inputs, state)  # the first prediction pays for setting up
    times["predict"] = measure(lambda: loaded.predict(inputs, state), runs)
    return times


# The worker: the process that talks to Core ML, which may hang or abort


def compile_model(model: Path, scratch: Path) -> str:
    """Asking for the plan of a model that is not compiled aborts the process."""
    import coremltools as ct

    if model.suffix == ".mlmodelc":
        return str(model)
    destination = Path(tempfile.mkdtemp(dir=scratch)) / "model.mlmodelc"
    return str(ct.utils.compile_model(str(model), str(destination)))


async def connect(options: argparse.Namespace) -> Any:
    from coremltools.models.ml_program.experimental import remote_device as remote

    phones = remote.Device.get_connected_devices(remote.DeviceType.IPHONE)
    chosen = [phone for phone in phones if options.device in (phone.name, "any")]
    if len(chosen) != 1:
        names = ", ".join(repr(phone.name) for phone in phones) or "none"
        raise UsageError(f"--device must pick one connected iPhone; connected: {names}")
    credentials = remote.AppSigningCredentials(development_team=options.team)
    return await chosen[0].prepare_for_model_debugging(credentials=credentials)


async def record(job: Job, options: argparse.Namespace, phone: Any, scratch: Path) -> Json:
    import coremltools as ct
    from coremltools.models.compute_plan import MLComputePlan

    units = ct.ComputeUnit[job.units.upper().replace("-", "_")]
    start = time.time()
    compiled = compile_model(job.model, scratch)
    if phone is None:
        plan = MLComputePlan.load_from_path(compiled, units)
    else:
        from coremltools.models.ml_program.experimental import compute_plan_utils

        plan = await compute_plan_utils.load_compute_plan_from_path_on_device(
            compiled, units, phone
        )
    ops = list(model_ops(plan, plan.model_structure, []))
    if not any(op["preferred"] for op in ops):
        raise ValueError("Core ML names a device for none of its ops")
    if phone is None:
        add_analytics(ops, start)
    capture = {
        "schema": 1,
        "model": job.model.name,
        "chip": options.chip,
        "os": options.os if phone is None else f"iOS {phone.os_version}",
        "compute_units": job.units,
        "coremltools": ct.__version__,
        "ops": ops,
    }
    if options.time:
        try:
            capture["times"] = time_model(job.model, compiled, units, options.runs, scratch)
        except Exception as error:  # the placement is still worth having
            capture["timing_error"] = f"{type(error).__name__}: {error}"
    return capture


def reach_core_ml() -> None:
    """coremltools imports even where it was built without its native half."""
    importlib.import_module("coremltools.models.compute_plan")
    try:
        importlib.import_module("coremltools.libcoremlpython")
    except ImportError as error:
        raise UsageError(
            f"this coremltools cannot reach Core ML ({error}). It probably has no wheel for "
            f"Python {platform.python_version()}; install it under an older Python, such as 3.13."
        ) from error


async def serve(pipe: Any, options: argparse.Namespace, scratch: Path) -> None:
    """Answers its own start, and then each job, with an error message or a result."""
    try:
        reach_core_ml()
        phone = await connect(options) if options.device else None
    except Exception as error:
        pipe.send(str(error) if isinstance(error, UsageError) else f"cannot start: {error!r}")
        return
    pipe.send({})
    while True:
        job = pipe.recv()
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            try:
                pipe.send(await record(job, options, phone, Path(folder)))
            except Exception as error:
                pipe.send(f"{type(error).__name__}: {error}")


def work(pipe: Any, options: argparse.Namespace, scratch: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    asyncio.run(serve(pipe, options, scratch))


class Recorder:
    """Keeps one worker going, and starts another after a hang or a crash."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.scratch = Path(tempfile.mkdtemp(prefix="seamline-capture-"))
        self.worker: Any = None
        self.pipe: Any = None

    def start(self) -> None:
        if self.worker is not None:
            return
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.worker = context.Process(target=work, args=(theirs, self.options, self.scratch))
        self.worker.start()
        theirs.close()
        if isinstance(answer := self.answer(None), str):
            raise UsageError(answer)

    def record(self, job: Job) -> Json | str:
        self.pipe.send(job)
        return self.answer(self.options.timeout)

    def answer(self, timeout: float | None) -> Json | str:
        try:
            if self.pipe.poll(timeout):
                answer: Json | str = self.pipe.recv()
                return answer
            self.stop()
            return f"no answer in {timeout:g} s (--timeout allows more)"
        except (EOFError, OSError):
            self.worker.join(5)
            status = self.worker.exitcode
            self.stop()
            return f"Core ML crashed (exit status {status})"

    def stop(self) -> None:
        if self.worker is not None:
            self.worker.kill()
            self.worker.join()
            self.worker = None

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.scratch, ignore_errors=True)


# The command


def ask(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def describe_machine(options: argparse.Namespace) -> None:
    if platform.system() != "Darwin":
        raise UsageError(
            f"only a Mac can ask Core ML where ops run, and this is {platform.system()}. "
            "Copy this file and the models to a Mac; `seamline plan` predicts without one."
        )
    version = ask("sw_vers", "-productVersion")
    if [int(part) for part in version.split(".")] < [14, 4]:
        raise UsageError(f"Core ML reports placements from macOS 14.4 on, and this is {version}")
    if importlib.util.find_spec("coremltools") is None:
        raise UsageError(f"coremltools is missing: {sys.executable} -m pip install coremltools")
    options.os = f"macOS {version}"
    brand = options.chip or ask("sysctl", "-n", "machdep.cpu.brand_string")
    options.chip = "-".join(re.findall(r"[a-z0-9]+", brand.lower().removeprefix("apple ")))


def list_jobs(options: argparse.Namespace) -> list[Job]:
    path: Path = options.path
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    found = [path] if path.suffix in SUFFIXES else path.glob("[!.]*")
    models = sorted(model for model in found if model.suffix in SUFFIXES)
    if not models:
        raise UsageError(f"{path}: expected a {', '.join(SUFFIXES)} or a folder of them")
    default = ["all"] if path.suffix in SUFFIXES else ["all", "cpu-and-ne"]
    jobs = [
        Job(model, units, model.with_name(f"{model.stem}.{options.chip}.{units}.plan.json"))
        for model in models
        for units in dict.fromkeys(options.units or default)
    ]
    if options.output is None:
        return jobs
    if (
        len(jobs) > 1
        or options.output.suffix != ".json"
        or path in options.output.resolve().parents
    ):
        raise UsageError("-o takes a .json file outside the model, for one model and one --units")
    return [Job(jobs[0].model, jobs[0].units, options.output)]


def is_done(job: Job, options: argparse.Namespace) -> bool:
    try:
        capture = json.loads(job.output.read_text())
        return "ops" in capture and (not options.time or "times" in capture)
    except (OSError, ValueError):
        return False


def attempt(job: Job, recorder: Recorder) -> tuple[bool, str]:
    """Whether it was recorded, and a line about it."""
    recorder.start()
    # Written first, since a compilation can take the whole machine down.
    job.failure.write_text("the run ended while this was being recorded")
    try:
        capture = recorder.record(job)
    except KeyboardInterrupt:
        job.failure.unlink()
        raise
    if isinstance(capture, str):
        job.failure.write_text(capture)
        return False, f"failed: {capture}"
    partial = job.output.with_name(f".{job.output.name}.partial")
    partial.write_text(json.dumps(capture, indent=1) + "\n")
    os.replace(partial, job.output)
    job.failure.unlink()
    counts = Counter(op["preferred"] for op in capture["ops"] if op["preferred"])
    line = ", ".join(f"{name.upper()} {count}" for name, count in sorted(counts.items()))
    if "timing_error" in capture:
        return False, f"{line}; not timed: {capture['timing_error']}"
    if "times" in capture:
        line += f"; {capture['times']['predict']['median_ms']:.3g} ms"
    return True, line


def run(jobs: list[Job], options: argparse.Namespace) -> int:
    resumes = options.path.suffix not in SUFFIXES
    recorder = Recorder(options)
    failed = 0
    try:
        for number, job in enumerate(jobs, 1):
            print(f"[{number}/{len(jobs)}] {job.model.name} ({job.units}) ", end="", flush=True)
            if resumes and is_done(job, options):
                worked, line = True, "recorded earlier"
            elif resumes and job.failure.exists() and not options.retry:
                worked, line = False, f"failed earlier: {job.failure.read_text()}"
            else:
                worked, line = attempt(job, recorder)
            failed += not worked
            print(" ".join(line.split()), flush=True)
    finally:
        recorder.close()
    where = jobs[0].output if len(jobs) == 1 else jobs[0].output.parent
    print(f"{len(jobs) - failed} of {len(jobs)} recorded in {where}")
    if failed and resumes:
        print("--retry tries the failed ones again")
    return 1 if failed else 0


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="seamline-capture", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("path", type=lambda text: Path(text).resolve(), help="a model, or a folder of models")
    add("-o", "--output", type=Path, help="default: MODEL.CHIP.UNITS.plan.json, beside the model")
    add(
        "--units",
        action="append",
        choices=UNITS,
        help="default: all; for a folder, also cpu-and-ne",
    )
    add("--time", action="store_true", help="also time compiling, loading and predicting")
    add("--runs", type=int, default=20, help="predictions to time (default: 20)")
    add("--timeout", type=float, default=300, help="seconds for one model (default: 300)")
    add("--retry", action="store_true", help="try the models that failed earlier again")
    add("--device", nargs="?", const="any", metavar="NAME", help="record on a connected iPhone")
    add("--team", default="", help="with --device: the development team that signs its app")
    add("--chip", help="as in m4-pro or a17-pro; needed with --device")
    options = parser.parse_args(arguments)
    if options.runs < 1 or not 0 < options.timeout < 1e6:
        parser.error("--runs and --timeout must be positive")
    if options.device and not options.chip:
        parser.error("--device needs --chip, since a phone does not tell its chip")
    if options.device and options.time:
        parser.error("--time measures this Mac, so it cannot go with --device")
    return options


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    try:
        describe_machine(options)
        return run(list_jobs(options), options)
    except (UsageError, OSError) as error:
        print(f"seamline-capture: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nstopped; run it again to carry on", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
