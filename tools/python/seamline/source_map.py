"""Saves which module of a PyTorch network each Core ML op came from, for `--source-map`.

A package keeps no scopes, so call this right after converting:

    mlmodel = ct.convert(traced, ...)
    save_source_map(mlmodel, "model.sources.json", network=traced)

The file stands alone: copy it beside your export script.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_FRAME = re.compile(r'File "([^"]+)", line (\d+)')
_TORCH_FOLDER = re.compile(r"[/\\](site|dist)-packages[/\\]torch[/\\]")


class _ModulePaths:
    """Completes TorchScript's scopes, which name only the modules that were called.

    A ModuleList is never called, so `encoder.layers.0.fc` comes as `encoder, 0, fc`.
    """

    def __init__(self, network: Any) -> None:
        self._by_last_name: dict[str, list[list[str]]] = defaultdict(list)
        if network is not None:
            for name, _ in network.named_modules(remove_duplicate=False):
                self._by_last_name[name.rpartition(".")[2]].append(name.split("."))
        self._previous: list[str] = []

    def complete(self, scope: list[str], weights: list[str]) -> str:
        if not scope:
            return ""

        def holds_scope(path: list[str]) -> bool:
            names = iter(path)
            return all(name in names for name in scope)

        def merit(path: list[str]) -> tuple[bool, int, int]:
            owns = any(weight.startswith("_".join(path) + "_") for weight in weights)
            shared = sum(a == b for a, b in zip(path, self._previous, strict=False))
            return owns, -len(path), shared

        paths = filter(holds_scope, self._by_last_name[scope[-1]])
        self._previous = max(paths, key=merit, default=scope)
        return ".".join(self._previous)


def _walk(block: Any) -> Iterator[Any]:
    for op in block.operations:
        if op.outputs and op.op_type != "const" and not op.op_type.startswith("constexpr_"):
            yield op
        for inner in op.blocks:
            yield from _walk(inner)


def _location(stack_trace: str) -> dict[str, Any]:
    """The innermost frame outside PyTorch itself, relative to the working folder if it is in it."""
    frames = [frame for frame in _FRAME.findall(stack_trace) if not _TORCH_FOLDER.search(frame[0])]
    if not frames:
        return {}
    file, line = Path(frames[-1][0]), int(frames[-1][1])
    if file.is_relative_to(Path.cwd()):
        file = file.relative_to(Path.cwd())
    return {"file": str(file), "line": line}


def _entry(function: str, op: Any, paths: _ModulePaths) -> dict[str, Any]:
    scopes = {source.name: values for source, values in op.scopes.items()}
    entry = {"function": function, "op": op.op_type, "output": op.outputs[0].name}
    if scope := scopes.get("TORCHSCRIPT_MODULE_NAME"):
        weights = [getattr(value, "name", "") for value in op.inputs.values()]
        entry["module"] = paths.complete(scope[:-1], weights)  # the last name is the op's own
    return entry | _location("".join(filter(None, scopes.get("EXIR_STACK_TRACE", []))))


def save_source_map(mlmodel: Any, path: str | os.PathLike[str], network: Any = None) -> None:
    """Writes the source map of `mlmodel`, which must be the object that `ct.convert` returned.

    A traced network gives modules, and one from `torch.export` gives files and lines. `network`,
    traced or not, supplies the names of the ModuleLists, which the converter's scopes leave out.
    """
    program = getattr(mlmodel, "_mil_program", None)
    if program is None:
        raise ValueError("a saved model has no scopes: pass the model that ct.convert returned")
    paths = _ModulePaths(network if not hasattr(network, "graph_signature") else None)
    entries = [
        _entry(name, op, paths)
        for name, function in program.functions.items()
        for op in _walk(function)
    ]
    if not any("module" in entry or "file" in entry for entry in entries):
        raise ValueError("the converter kept no scopes: they come only from PyTorch models")
    lines = ",\n  ".join(json.dumps(entry) for entry in entries)
    partial = Path(f"{os.fspath(path)}.{os.getpid()}.tmp")
    partial.write_text(f'{{"schema": 1, "source_map": [\n  {lines}\n]}}\n', encoding="utf-8")
    partial.replace(path)
