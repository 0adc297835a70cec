"""Gives the native code a path for a model, which may exist only in memory."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from seamline._core import Error


class CoreMLModel(Protocol):
    def get_spec(self) -> Any: ...


class Message(Protocol):
    def SerializeToString(self) -> bytes: ...


Model = str | os.PathLike[str] | CoreMLModel | Message | bytes


class ModelFile:
    """`path` is good for as long as this object lives."""

    def __init__(self, model: Model) -> None:
        self._model = model  # a converted model deletes its weights when it goes
        self._folder: Path | None = None
        if isinstance(model, str | os.PathLike):
            self.path = os.path.abspath(model)
            return
        content = _content(model)
        self._folder = Path(tempfile.mkdtemp(prefix="seamline-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.path = str(self._folder / "model")
        Path(self.path).write_bytes(content)
        if weights := getattr(model, "weights_dir", None):
            (self._folder / "weights").symlink_to(Path(weights).resolve())

    @contextmanager
    def errors_named(self) -> Iterator[None]:
        """Keeps the temporary folder out of error messages."""
        try:
            yield
        except Error as error:
            if self._folder is None:
                raise
            raise Error(str(error).replace(f"{self._folder}{os.sep}", "")) from None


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
