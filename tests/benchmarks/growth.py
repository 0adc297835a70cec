"""How the CPU time and peak memory of every command grow with ten times the model.

    .venv/bin/python -m tests.benchmarks.growth [--seamline PATH] [-k WORD]... [--runs N]

Each axis makes one thing ten times larger. The exit status is 1 if any ratio is above 13.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.large_files import write_onnx
from tests.benchmarks.peers import ROOT, SEAMLINE
from tests.support import pte

MOST = 13
MOST_SECONDS = 20
ANE = "-u cpu-and-ne"

# A model is planned at a size that makes a switch pay, and run at one that takes no time.
PLANNED, RUN = "fp16[1,16,256,256]", "fp16[1,16,1,1]"


def function(name: str, tensor: str, ops: int, refused_every: int, refused: str) -> Iterator[str]:
    """Residual blocks of four ops, of which some end in an op that the ANE refuses."""
    yield f"func {name}(%v0: {tensor}) {{"
    yield "const %w: fp16[16,16,3,3]" + (f' = hex "{"0020" * 2304}"' if tensor == RUN else "")
    for n in range(0, ops, 4):
        yield f'%v{n + 1} = mil.conv(%v{n}, %w, pad_type: "same")'
        yield f'%v{n + 2} = mil.conv(%v{n + 1}, %w, pad_type: "same")'
        yield f"%v{n + 3} = mil.add(%v{n + 2}, %v{n})"
        yield f"%v{n + 4} = mil.{refused if (n + 4) % refused_every == 0 else 'tanh'}(%v{n + 3})"
    yield f"return %v{ops}\n}}"


def many_ops(tensor: str, size: int, refused: str) -> Iterator[str]:
    yield from function("main", tensor, size, size // 2, refused)


def many_regions(tensor: str, size: int, refused: str) -> Iterator[str]:
    yield from function("main", tensor, size, 4, refused)


def many_functions(tensor: str, size: int, refused: str) -> Iterator[str]:
    for n in range(size):
        yield from function(f"f{n}" if n else "main", tensor, 8, 8, refused)


def many_calls(tensor: str, size: int, refused: str) -> Iterator[str]:
    """As `opt` writes a model: a function for each region."""
    yield f"func main(%v0: {tensor}) {{"
    for n in range(size):
        yield f'%v{n + 1}: {tensor} = core.call(%v{n}, @callee: "f{n}")'
    yield f"return %v{size}\n}}"
    for n in range(size):
        for line in function(f"f{n}", tensor, 4, 4, refused):
            yield line + ('\n@device: "ane"' if line.startswith("func") else "")


def write_tflite(path: Path, size: int) -> None:
    from tests.targets.ethos import layers, tflite_builder

    steps = [lambda x: layers.conv(x, 8, (1, 1))] * 3 + [lambda x: layers.unary("SIN", x)]
    ops = layers.chain(tflite_builder.fm(1, 8, 8, 8), *steps * (size // 4))
    path.write_bytes(tflite_builder.build(ops))


def write_program(folder: Path, size: int) -> None:
    """Many calls of the example's first Core ML delegate."""
    [package, *_] = pte.extract(ROOT / "tests/examples/executorch/coreml.pte", folder / "packages")
    pte.write(folder / "m.pte", [pte.flattened(package, ["x"], ["aten_add_tensor"])] * size)


REPORTS = (".json", ".csv", ".dot", ".svg", ".png", ".pdf", ".html")
# `new` differs from `m` in its refused ops; `small` is `m` with weights and small tensors. A later
# command may read what an earlier one wrote.
COMMANDS = [
    "inspect m.slir",
    "inspect m.slir --ir",
    f"plan m.slir {ANE} --ops",
    f"plan m.slir {ANE} --all-functions",
    *(f"plan m.slir {ANE} -o plan{kind}" for kind in (*REPORTS, ".sarif", ".explorer.json")),
    f"plan m.slir {ANE} --view boundaries -o plan.svg",
    f"explain m.slir main:2 {ANE}",
    "diff m.slir plan.json",
    "diff m.slir plan.json --deny add -o diff.html -o diff.csv",
    f"compare m.slir new.slir {ANE}",
    "compare plan.json new.slir -o compare.html -o compare.json",
    f"check m.slir {ANE}",
    f"check m.slir {ANE} --save-baseline baseline.json",
    "check new.slir --baseline baseline.json -o check.json -o check.md",
    f"opt m.slir {ANE} -o out.slir",
    f"opt m.slir {ANE} --passes canonicalise -o opt.html",
    "opt small.slir -t bnns --merge-regions -o out.slir",
    "opt small.slir --passes dead-code -o out.mlpackage",
    f"fix m.slir {ANE} -o fix.html",
    "fix small.slir --only tan_from_sin_cos -o fixed.mlpackage",
    "run small.slir -o outputs",
    "verify small.slir -o verify.html",
    "verify small.slir small.slir",
    f"split m.slir {ANE} -o pieces",
    "probe m.slir -o probes",
    "learn captured -o profile.json",
]
# An ML Program has no calls, so these two refuse a model with any.
CALL_COMMANDS = [one for one in COMMANDS if not one.startswith(("probe", "fix small"))]
ONNX_COMMANDS = [
    "plan m.onnx -t ort-coreml",
    "check m.onnx",
    "opt m.onnx -t ort-coreml --passes canonicalise -o out.onnx",
    "fix m.onnx -t ort-coreml",
]
PTE_COMMANDS = ["plan m.pte -o plan.html", "check m.pte", "fix m.pte", "inspect m.pte"]
TFLITE_COMMANDS = ["plan m.tflite -o plan.html", "check m.tflite", "what-if m.tflite -o gain.csv"]


def text_models(lines: Callable[[str, int, str], Iterator[str]]) -> Callable[[Path, int], None]:
    def write(folder: Path, size: int) -> None:
        kinds = {"m": (PLANNED, "tan"), "new": (PLANNED, "acos"), "small": (RUN, "tan")}
        for name, (tensor, refused) in kinds.items():
            with (folder / f"{name}.slir").open("w") as file:
                file.write("seamline-ir 1\n")
                file.writelines(f"{line}\n" for line in lines(tensor, size, refused))

    return write


def elsewhere(write: Callable[..., None], *arguments: object) -> None:
    """A child's peak memory starts from its parent's, so this process must stay small."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, *arguments).result()


def capture(folder: Path) -> None:
    """A folder for `learn`, in which the prediction stands in for a record."""
    (captured := folder / "captured").mkdir()
    (captured / "m.slir").symlink_to(folder / "m.slir")
    ops = json.loads((folder / "plan.json").read_text())["ops"]
    keys = "function", "op", "output", "supported", "cost"
    ops = [{key: op[key] for key in keys} | {"preferred": op["device"]} for op in ops]
    record = {"chip": "m4", "compute_units": "cpu-and-ne", "ops": ops}
    (captured / "m.json").write_text(json.dumps(record))


# The smaller size, what writes the models, and the commands.
AXES: dict[str, tuple[int, Callable[[Path, int], None], list[str]]] = {
    "ops": (2000, text_models(many_ops), COMMANDS),
    "regions": (2000, text_models(many_regions), COMMANDS),
    "functions": (200, text_models(many_functions), COMMANDS),
    "calls": (400, text_models(many_calls), CALL_COMMANDS),
    "onnx": (2000, lambda to, size: elsewhere(write_onnx, to / "m.onnx", size), ONNX_COMMANDS),
    "tflite": (400, lambda to, n: elsewhere(write_tflite, to / "m.tflite", n), TFLITE_COMMANDS),
    "delegates": (80, write_program, PTE_COMMANDS),
}


def measure(seamline: Path, command: str, folder: Path, runs: int) -> tuple[float, float]:
    """The least CPU seconds, and the least peak MiB."""
    seconds, peaks = [], []
    for _ in range(runs):
        with tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [seamline, *command.split()],
                cwd=folder,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS,) * 2),
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 1):
                errors.seek(0)
                raise ChildProcessError(errors.read().strip() or f"status {process.returncode}")
        seconds.append(usage.ru_utime + usage.ru_stime)
        peaks.append(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return min(seconds), min(peaks)


def prepare(seamline: Path, command: str, folder: Path) -> None:
    """Makes what the command reads, if the one that writes it was not chosen."""
    words = command.split()
    reads_plan = words[0] in ("diff", "learn") or words[1] == "plan.json"
    if reads_plan and not (folder / "plan.json").exists():
        measure(seamline, f"plan m.slir {ANE} -o plan.json", folder, 1)
    if "--baseline" in words and not (folder / "baseline.json").exists():
        measure(seamline, f"check m.slir {ANE} --save-baseline baseline.json", folder, 1)
    if words[0] == "learn":
        elsewhere(capture, folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seamline", type=Path, default=SEAMLINE)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="a factor for all sizes")
    parser.add_argument("-k", action="append", default=[], help="only rows that hold this text")
    args = parser.parse_args()
    seamline, passed = args.seamline.resolve(), True
    print(f"{'':76}{'CPU s':>14}{'ratio':>7}{'MiB':>12}{'ratio':>7}")
    for axis, (size, write, commands) in AXES.items():
        rows = {f"{axis}: {command}": command for command in commands}
        chosen = [row for row in rows if not args.k or any(word in row for word in args.k)]
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            folders = Path(small), Path(large)
            for folder, factor in zip(folders, (1, 10) if chosen else (), strict=False):
                write(folder, round(size * args.scale / 8) * 8 * factor)
            for row in chosen:
                try:
                    for folder in folders:
                        prepare(seamline, rows[row], folder)
                    (t1, m1), (t2, m2) = (
                        measure(seamline, rows[row], f, args.runs) for f in folders
                    )
                except ChildProcessError as error:
                    print(f"{row:76}  failed: {error}", flush=True)
                    passed = False
                    continue
                over = max(t2 / t1, m2 / m1) > MOST
                passed &= not over
                figures = f"{t1:7.2f}{t2:7.2f}{t2 / t1:7.1f}{m1:6.0f}{m2:6.0f}{m2 / m1:7.1f}"
                print(f"{row:76}{figures}{'  over' if over else ''}", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
