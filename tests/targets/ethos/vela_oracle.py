"""Runs the real Vela in a forked child, which costs no start-up time and may crash.

The installed release, with either of its cores, runs from this process. Another release runs from
a second process that has this file as its program.
"""

import csv
import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from ethosu.vela import vela
from ethosu.vela.tflite.BuiltinOperator import BuiltinOperator
from ethosu.vela.tflite.Model import Model

NAMES = {code: name for name, code in vars(BuiltinOperator).items() if name.isupper()}


@dataclass
class Compiled:
    printout: Path
    model: Path | None  # None if Vela failed.

    def operators(self):
        """(type, first output's name) of each operator of each subgraph; a region is "ethos-u"."""
        model = Model.GetRootAs(self.model.read_bytes())
        for graph in map(model.Subgraphs, range(model.SubgraphsLength())):
            for op in map(graph.Operators, range(graph.OperatorsLength())):
                code = model.OperatorCodes(op.OpcodeIndex())
                name = NAMES[max(code.BuiltinCode(), code.DeprecatedBuiltinCode())]
                output = (
                    graph.Tensors(op.Outputs(0)).Name().decode() if op.OutputsLength() else None
                )
                yield ("ethos-u" if code.CustomCode() == b"ethos-u" else name), output

    def cpu_types(self):
        return Counter(name for name, _ in self.operators() if name != "ethos-u")

    def regions(self):
        return sum(name == "ethos-u" for name, _ in self.operators())

    def estimate(self):
        """Under the keys of a plan's estimate."""
        with open(next(self.model.parent.glob("*_summary_*.csv"))) as file:
            row = next(csv.DictReader(file))
        used = {key: round(1024 * float(value)) for key, value in row.items() if "_used" in key}
        return {
            "cycles": float(row["cycles_total"]),
            "sram_bytes": used["sram_memory_used"],
            "dram_bytes": used["dram_memory_used"],
            "flash_bytes": used["on_chip_flash_memory_used"] + used["off_chip_flash_memory_used"],
        }


def compile_model(path, accelerator, folder, *flags):
    folder.mkdir()
    printout = folder / "printout.txt"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # The child uses no other thread.
        child = os.fork()
    if child == 0:
        status = 1
        try:
            with open(printout, "w") as file:
                os.dup2(file.fileno(), 1)
                os.dup2(file.fileno(), 2)
                vela.sys.stdout = vela.sys.stderr = file
                for crash in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE):
                    signal.signal(crash, signal.SIG_DFL)
                arguments = [
                    path,
                    "--accelerator-config",
                    accelerator,
                    "--output-dir",
                    folder,
                    *flags,
                ]
                try:
                    status = vela.main([str(argument) for argument in arguments])
                except Exception:
                    traceback.print_exc()
        finally:
            os._exit(status or 0)
    failed = os.waitpid(child, 0)[1] != 0
    return Compiled(printout, None if failed else folder / f"{path.stem}_vela.tflite")


def installed_apart(release, cache):
    """A folder with that release and none of its dependencies, which are the installed one's."""
    folder = cache / f"vela-{release}-{sys.implementation.cache_tag}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            fresh = Path(scratch) / "vela"
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--target", fresh, f"ethos-u-vela=={release}"], check=True)
            with suppress(OSError):  # Another worker was quicker.
                fresh.rename(folder)
    return folder


@contextmanager
def compiler(release, cache):
    """A function like compile_model, for a value of --vela-version."""
    if release in ("legacy", version("ethos-u-vela")):
        core = ["--debug-force-legacy-core"] * (release == "legacy")
        yield lambda *arguments: compile_model(*arguments, *core)
        return
    environment = os.environ | {"PYTHONPATH": str(installed_apart(release, cache))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, __file__], env=environment, **pipes) as server:
        assert server.stdout.readline().strip() == release

        def remote(*arguments):
            print(json.dumps([str(word) for word in arguments]), file=server.stdin, flush=True)
            return Compiled(*(path and Path(path) for path in json.loads(server.stdout.readline())))

        yield remote


def serve():
    print(vela.__version__, flush=True)
    for line in sys.stdin:
        path, accelerator, folder, *flags = json.loads(line)
        compiled = compile_model(Path(path), accelerator, Path(folder), *flags)
        print(json.dumps([compiled.printout, compiled.model], default=str), flush=True)


if __name__ == "__main__":
    serve()
