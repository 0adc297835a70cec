"""Gives the native code a path for a model, which may exist only in memory."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, Protocol


class CoreMLModel(Protocol):
    def get_spec(self) -> Any: ...


class Message(Protocol):
    def SerializeToString(self) -> bytes: ...


Model = str | os.PathLike[str] | CoreMLModel | Message | bytes


class ModelFile:
    """`path` is good for as long as this object lives. With `absolute`, in any folder."""

    def __init__(self, model: Model, *, absolute: bool = False) -> None:
        self._model = model  # a converted model deletes its weights when it goes
        self._folder: Path | None = None
        if isinstance(model, str | os.PathLike):
            self.path = os.path.abspath(model) if absolute else os.fspath(model)
            return
        content = _content(model)
        self._folder = Path(tempfile.mkdtemp(prefix="seamline-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.path = str(self._folder / "model")
        Path(self.path).write_bytes(content)
        if weights := getattr(model, "weights_dir", None):
            (self._folder / "weights").symlink_to(Path(weights).resolve())

    def tidy(self, message: str) -> str:
        """Without the temporary folder."""
        return message.replace(f"{self._folder}{os.sep}", "") if self._folder else message


def _content(model: object) -> bytes:
    if hasattr(model, "get_spec"):
        model = model.get_spec()
    if hasattr(model, "SerializeToString"):
        return bytes(model.SerializeToString())
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    raise TypeError(
        "the model must be a path, a coremltools MLModel or its spec, an ONNX ModelProto, or the "
        f"bytes of a model file, not {type(model).__name__}"
    )
