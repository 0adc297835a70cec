"""Runs the real Vela in a forked child, which costs no start-up time and may crash."""

import csv
import os
import signal
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass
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
