"""Times Seamline beside its peers, as whole processes, in one run.

    .venv/bin/python tests/benchmarks/peers.py CORPUS

Each figure is the median of several runs, with the peak memory of the largest. Build the floor
first: `cmake --build build --target benchmarks`. torch.fx needs torch. Give it a Python of its own
with --torch: coremltools would import it too, and so seem slower than it is.
"""

import argparse
import importlib.util
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SEAMLINE = ROOT / "build/seamline"
FLOOR = ROOT / "build/tests/parse_floor"

# The package has no weights, so each one is read as an untouched array of zeros.
COREMLTOOLS = """
import sys, numpy, coremltools
from coremltools.converters.mil.frontend.milproto import load
from coremltools.converters.mil.mil import types
def without_data(context, value):
    if value.WhichOneof("value") != "blobFileValue": return with_data(context, value)
    kind = load.proto_to_types(value.type)
    return numpy.zeros(kind.get_shape(), types.nptype_from_builtin(kind.get_primitive()))
with_data, load._load_value = load._load_value, without_data
spec = coremltools.utils.load_spec(sys.argv[1])
load.load(spec, spec.specificationVersion, "")
"""

TORCH_FX = """
import json, sys, torch
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner
from torch.fx.passes.operator_support import create_op_support
graph = torch.fx.Graph()
values = {}
source = graph.placeholder("x")
for node in json.load(open(sys.argv[1]))["nodes"]:
    inputs = [values[name] for name in node["inputs"]] or [source]
    op = torch.cat if node["supported"] else torch.stack
    values[node["name"]] = graph.call_function(op, (inputs,))
graph.output([value for value in values.values() if not value.users])
support = create_op_support(lambda _, node: node.target is torch.cat)
CapabilityBasedPartitioner(torch.fx.GraphModule({}, graph), support, True).propose_partitions()
"""


def measure(command, runs):
    """The median seconds, and the most MiB."""
    seconds, peaks = [], []
    for _ in range(runs):
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([str(part) for part in command], **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        peaks.append(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return statistics.median(seconds), max(peaks)


def report(name, seconds, peak, remark=""):
    print(f"  {name:24}{seconds * 1000:9.1f} ms{peak:7.0f} MiB   {remark}".rstrip(), flush=True)


def compare(job, ours, peers):
    seconds, peak = measure([SEAMLINE, *ours], 21)
    print(job)
    report("seamline", seconds, peak)
    for name, (command, runs) in peers.items():
        theirs, peak = measure(command, runs)
        ratio = (
            f"{theirs / seconds:.0f}x ours"
            if theirs > seconds
            else f"ours is {seconds / theirs:.1f}x"
        )
        report(name, theirs, peak, ratio)


def compare_with_vela(corpus):
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for model in sorted((corpus / "ethos-u/models").glob("*.tflite")):
            vela = [sys.executable, "-m", "ethosu.vela", model, "--output-dir", folder]
            try:
                theirs, _ = measure([*vela, "--accelerator-config", "ethos-u55-128"], 1)
            except subprocess.CalledProcessError:
                continue
            ratios.append((theirs / measure([SEAMLINE, "plan", model], 5)[0], theirs))
    ratio, theirs = (statistics.median(column) for column in zip(*ratios, strict=True))
    print(f"TFLite, the {len(ratios)} models that Vela compiles; medians")
    print(f"  {'Vela':24}{theirs * 1000:9.1f} ms{'':11}   {ratio:.0f}x ours")


def compare_with_weights():
    """32 layers of 128 MiB, without their weight file and then with it."""
    row, square = "tensor<fp16, [1, 8192]>", "tensor<fp16, [8192, 8192]>"
    step = 2**27 + 64
    lines = ["program(1.0) {", f"func main<ios17>({row} x0) {{"]
    for n in range(32):
        blob = (
            'BLOBFILE(path = tensor<string, []>("@model_path/weights/weight.bin"), '
            f"offset = tensor<uint64, []>({64 + n * step}))"
        )
        lines.append(f"{square} w{n} = const()[val = {square}({blob})];")
        lines.append(f"{row} x{n + 1} = linear(x = x{n}, weight = w{n});")
    print("Core ML, 4 GiB of weights")
    with tempfile.TemporaryDirectory(suffix=".mlmodelc") as name:
        folder = Path(name)
        (folder / "model.mil").write_text("\n".join([*lines, "} -> (x32);", "}"]))
        report("without them", *measure([SEAMLINE, "plan", folder], 21))
        (folder / "weights").mkdir()
        with (folder / "weights/weight.bin").open("wb") as weights:  # zeros, which take no disk
            weights.write(struct.pack("<II56x", 32, 2))
            for n in range(32):
                weights.seek(64 + n * step)
                weights.write(struct.pack("<IIQQ40x", 0xDEADBEEF, 1, 2**27, 128 + n * step))
            weights.truncate(64 + 32 * step)
        report("with them", *measure([SEAMLINE, "plan", folder], 21))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--torch", metavar="PYTHON", help="another interpreter, which has torch")
    arguments = parser.parse_args()
    corpus, torch_python = arguments.corpus, arguments.torch
    python = sys.executable

    unet = corpus / "models/mlpackage/derived_sd15_unet_split_einsum.mlpackage"
    spec = next(unet.rglob("*.mlmodel"))
    peers = {
        "bare protobuf parse": ([FLOOR, spec], 21),
        "coremltools": ([python, "-c", COREMLTOOLS, spec], 3),
    }
    compare("Core ML, the 16,657-op UNet", ["plan", unet], peers)

    onnx = corpus / "models/onnx/light_densenet121.onnx"
    checker = [python, "-m", "onnxruntime.tools.check_onnx_model_mobile_usability", onnx]
    compare(
        "ONNX, DenseNet-121",
        ["plan", onnx, "-t", "ort-coreml"],
        {"ONNX Runtime's checker": (checker, 3)},
    )

    if torch_python or importlib.util.find_spec("torch"):
        graph = corpus / "graphs/layered-n1000-u15"
        ours = ["plan", f"{graph}.onnx", "-t", "bare", "--allow", "Relu,Add,Sum", "--merge-regions"]
        compare(
            "A 1,000-node graph",
            ours,
            {"torch.fx": ([torch_python or python, "-c", TORCH_FX, f"{graph}.json"], 1)},
        )

    compare_with_weights()
    compare_with_vela(corpus)


if __name__ == "__main__":
    main()
