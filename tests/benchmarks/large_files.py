"""The time and memory of the whole `seamline plan` command, on files of up to a million ops.

    .venv/bin/python -m tests.benchmarks.large_files

The network is that of scaling.cc: residual blocks, of which one in four has an op that the
accelerator refuses. The chain is of activations, and is written as Core ML's compiler writes one.
`md5sum` of the same file is timed in turn with it, as a measure of the machine.
"""

import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.peers import SEAMLINE, measure, report

SIZES = [10_000, 100_000, 1_000_000]


def network(ops):
    """Each op's type, inputs and result, from v0 to v<ops>."""
    chance = random.Random(1)
    for first in range(0, ops, 8):
        x, side, branch, conv, biased, relu, total, gated, y = (f"v{first + n}" for n in range(9))
        yield "Acos" if chance.randrange(4) == 0 else "Tanh", [x], side
        yield "Sigmoid", [x], branch
        yield "Conv", [x, "w"], conv
        yield "Add", [conv, "b"], biased
        yield "Relu", [biased], relu
        yield "Add", [relu, side], total
        yield "Mul", [total, branch], gated
        yield "Add", [gated, x], y


def write_mil(path, ops):
    image = "tensor<fp16, [1, 64, 64, 64]>"
    weights = "tensor<fp16, [64, 64, 1, 1]> w, tensor<fp16, [64, 1, 1]> b"
    with path.open("w") as file:
        file.write(f"program(1.0) {{\nfunc main<ios17>({image} v0, {weights}) {{\n")
        for kind, inputs, result in network(ops):
            names = ["x", "weight" if kind == "Conv" else "y"]
            operands = ", ".join(map(" = ".join, zip(names, inputs, strict=False)))
            file.write(f"{image} {result} = {kind.lower()}({operands});\n")
        file.write(f"}} -> (v{ops});\n}}\n")


def write_chain(path, ops):
    image = "tensor<fp16, [1, 64, 32, 32]>"
    with path.open("w") as file:
        file.write(f"program(1.0)\n{{\n    func main<ios17>({image} v0) {{\n")
        for n in range(ops):
            call = f"{('relu', 'sigmoid', 'tanh')[n % 3]}(x = v{n})"
            name = f'tensor<string, []>("op_{n}")'
            file.write(f"        {image} v{n + 1} = {call}[name = {name}];\n")
        file.write(f"    }} -> (v{ops});\n}}\n")


def write_onnx(path, ops):
    import onnx
    from onnx import helper

    half, image = onnx.TensorProto.FLOAT16, [1, 64, 64, 64]
    graph = helper.make_graph(
        [helper.make_node(kind, inputs, [result]) for kind, inputs, result in network(ops)],
        "main",
        [helper.make_tensor_value_info("v0", half, image)],
        [helper.make_tensor_value_info(f"v{ops}", half, image)],
        [
            helper.make_tensor("w", half, [64, 64, 1, 1], [1] * 4096),
            helper.make_tensor("b", half, [64, 1, 1], [1] * 64),
        ],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)]), path)


FILES = [
    ("chain", "model.mil", write_chain, ["-t m4"]),
    ("network", "model.mil", write_mil, ["-t m4"]),
    ("network", "model.onnx", write_onnx, ["-t ort-coreml", "-t m4", "--ort-format mlprogram"]),
]


def main():
    with tempfile.TemporaryDirectory() as folder:
        for what, name, write, all_flags in FILES:
            path = Path(folder) / name
            for ops in SIZES:
                # Elsewhere, because a child's peak memory starts from its parent's.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write, path, ops).result()
                print(f"The {what} in {name}, {ops:,} ops")
                for flags in all_flags:
                    digest, _ = measure(["md5sum", path], 3)
                    seconds, peak = measure([SEAMLINE, "plan", path, *flags.split()], 3)
                    report(flags, seconds, peak, f"{seconds / digest:.1f}x md5sum")


if __name__ == "__main__":
    main()
