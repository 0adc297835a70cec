"""Writes the fuzzer's first inputs to FOLDER/TARGET: python -m tests.fuzz.seeds FOLDER

They come from the project's examples, rules and tests, and from the corpus if there is one.
"""

import ast
import contextlib
import hashlib
import io
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.conftest import ROOT, SHARED, Seamline
from tests.support import onnx_models, pte
from tests.targets.ethos import limit_cases, tflite_builder

CORPUS = SHARED / "corpus"
SEPARATOR = b"\n--next file--\n"  # kFileSeparator
LARGEST = 24_000  # bytes; a mutation of a large input seldom hits anything that matters
PREAMBLE = "version 1\ndialect mil\n"
MODEL = "Data/com.apple.CoreML/model.mlmodel"

Seeds = Iterator[tuple[str, str | bytes]]


def read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def joined(*paths: Path) -> bytes:
    return SEPARATOR.join(map(read, paths))


def found(pattern: str, every: int = 1) -> list[Path]:
    return sorted((ROOT / "tests/examples").rglob(pattern)) + sorted(CORPUS.rglob(pattern))[::every]


def output(*args: str | Path) -> bytes:
    return subprocess.run([Seamline.path, *args], capture_output=True, check=False).stdout


def literals_in_tests() -> Seeds:
    """Each string in the C++ tests that is in one of the text formats."""
    for source in sorted((ROOT / "tests").rglob("*_test.cc")):
        for _, text in re.findall(r'R"(\w*)\((.*?)\)\1"', source.read_text(), re.DOTALL):
            if "program(" in text:
                yield "mil-text", text
                yield "records", text
            elif re.search(r"^\s*func ", text, re.MULTILINE):
                yield "text-ir", text
            elif re.search(r"^\s*(rewrite|composite|support|limit|refuse) ", text, re.MULTILINE):
                yield "rules", text if "version 1" in text else PREAMBLE + text
            elif source.name.startswith("record"):
                yield "records", text


def rules() -> Seeds:
    """Each built-in rule alone, moved to the fuzzer's target, which has no chip."""
    for path in sorted((ROOT / "targets").rglob("*.rules")) + found("*.rules"):
        text = re.sub(r"\bon \w+(, \w+)*( \{|$)", r"on npu\2", path.read_text(), flags=re.MULTILINE)
        text = re.sub(r"\bchip\.\w+", "16", re.sub(r"^\s*#.*", "", text, flags=re.MULTILINE))
        head, *paragraphs = re.split(r"\n\n+", text.strip())
        yield "rules", text
        for paragraph in paragraphs:
            yield "rules", f"{head}\n{paragraph}\n"


def core_ml(scratch: Path) -> Seeds:
    for path in found("*.slir"):
        yield "text-ir", read(path)
    for path in found("*.mil"):
        yield "mil-text", read(path)
    for path in found("*.mlmodel"):
        if "in-context" not in path.parts:
            yield "coreml", read(path)
    for path in found("*.mlpackage", every=20):
        weights = (path / MODEL).with_name("weights") / "weight.bin"
        yield "package", joined(path / "Manifest.json", path / MODEL, weights)
    for path in found("coremldata.bin"):
        names = "model.espresso.net model.espresso.shape coremldata.bin model.mil"
        yield "compiled", joined(*map(path.with_name, names.split()))
    for path in found("*.espresso.net"):
        network = json.loads(read(path))
        shapes = json.loads(read(path.with_suffix(".shape")) or "{}").get("layer_shapes", {})
        for start in range(0, len(network["layers"]), 8):
            layers = network["layers"][start : start + 8]
            used = {name: shape for name, shape in shapes.items() if name in str(layers)}
            files = network | {"layers": layers}, {"layer_shapes": used}
            yield "compiled", SEPARATOR.join(json.dumps(file).encode() for file in files)
    for path in found("*.mlpackage", every=8):
        if len(read(path / MODEL)) < LARGEST:
            output("opt", path, "--passes", "dead-code", "--no-weights", "-o", scratch / "m.slir")
            yield "text-ir", read(scratch / "m.slir")


def onnx(scratch: Path) -> Seeds:
    for path in found("*.onnx", every=2):
        yield "onnx", read(path)
    for source in sorted((ROOT / "tests").rglob("test_*.py")):
        for node in ast.walk(ast.parse(source.read_text())):
            if isinstance(node, ast.Constant) and "=>" in str(node.value):
                with contextlib.suppress(Exception):  # only a piece of a graph
                    yield "onnx", read(onnx_models.save(scratch, node.value))


def tflite() -> Seeds:
    for path in found("*.tflite"):
        yield "tflite", read(path)
    for ops in [[op] for op in limit_cases.single_operators(0)[::3]] + [
        *limit_cases.whole_models()
    ]:
        yield "tflite", bytes(tflite_builder.build(ops))


def executorch() -> Seeds:
    for path in found("*.pte"):
        yield "pte", read(path)
        yield from (("folder", data) for data in pte.segments(read(path)) if data.endswith(b"{"))
    for path in found("*.etrecord"):
        program = path.with_suffix(".pte")
        yield "pte", joined(program, path)
        with zipfile.ZipFile(path) as record:
            names = "debug_handle_map", "delegate_map", "edge_dialect_exported_program/forward"
            yield "etrecord", SEPARATOR.join([read(program), b"0", *map(record.read, names)])


def records() -> Seeds:
    for path in found("*.plan.json", every=25):
        yield "records", joined(path, path.with_name("model.mlpackage") / MODEL)
    for path in sorted((CORPUS / "recorded").rglob("*")):
        if path.suffix != ".mil":
            yield "records", read(path)[:LARGEST]
    for path in found("recorded/analytics/*/*.mil", every=8):
        yield "records", joined(path, path)
    for path in sorted((CORPUS / "ethos-u/vela-output").glob("*/*")):
        name = path.parent.name.split(".")[0]
        yield "records", joined(path, CORPUS / f"ethos-u/models/{name}.tflite")


def small_formats() -> Seeds:
    for path in found("*.slir") + found("ethos-u/models/*.tflite", every=12):
        yield "plans", output("plan", path, "--json")
        with tempfile.TemporaryDirectory() as folder:
            output("check", path, "--save-baseline", saved := Path(folder) / "baseline.json")
            if saved.exists():
                yield "plans", read(saved)
    for folder in sorted((CORPUS / "placements/single-op").glob("*"))[::60]:
        yield "profiles", output("learn", folder, "--json")
    for path in sorted((ROOT / "targets/apple/data/fitted").glob("*.json")):
        yield "profiles", read(path)
    for dtype in ("<f2", ">f4", "<i8", "?"):
        file = io.BytesIO()
        np.save(file, np.ones((2, 3), dtype))
        yield "small", file.getvalue()
    yield "small", '{"schema": 1, "source_map": [{"op": "relu", "output": "y", "line": 3}]}'
    yield "small", "[System_Config.A]\ncore_clock=4e8\naxi0_port=Sram\nSram_burst_length=32\n"
    yield "small", "[Memory_Mode.M]\narena_cache_size=60000\n[Memory_Mode.N]\ninherit=Memory_Mode.M"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        groups = literals_in_tests(), rules(), core_ml(scratch), onnx(scratch), tflite(), records()
        for group in (*groups, executorch(), small_formats()):
            for target, seed in group:
                data = seed.encode() if isinstance(seed, str) else seed
                folder = Path(sys.argv[1]) / target
                folder.mkdir(parents=True, exist_ok=True)
                if 0 < len(data) <= LARGEST * (4 if target in ("pte", "etrecord") else 1):
                    (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    main()
