"""`seamline run` with arrays in and out, and models in the text IR."""

import tempfile
from pathlib import Path

import numpy as np


def input_flags(folder, inputs):
    """A list gives an input one value for each call."""
    flags = []
    for name, values in (inputs or {}).items():
        for value in values if isinstance(values, list) else [values]:
            path = Path(tempfile.mkdtemp(dir=folder)) / "input.npy"
            np.save(path, value)
            flags += ["--input", f"{name}={path}"]
    return flags


def run_model(seamline, folder, model, inputs=None, *flags, **options):
    """Every array that it writes, by its path without ".npy"."""
    out = Path(tempfile.mkdtemp(dir=folder))
    seamline.run("run", model, "-o", out, *input_flags(folder, inputs), *flags, **options)
    return {str(path.relative_to(out))[:-4]: np.load(path) for path in out.rglob("*.npy")}


def text_model(folder, arguments, *lines, name="m"):
    path = folder / f"{name}.slir"
    path.write_text("\n".join(["seamline-ir 1", f"func main({arguments}) {{", *lines, "}\n"]))
    return path


def constant(name, values):
    sizes = ",".join(map(str, values.shape))
    dtype = values.dtype.name.replace("float", "fp")
    return f'const %{name}: {dtype}[{sizes}] = hex "{values.tobytes().hex()}"'


def error_of(actual, expected):
    """The largest difference over the largest magnitude. Equal infinities and NaNs do not count."""
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    if actual.shape != expected.shape:
        return np.inf
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    gap = np.nan_to_num(np.abs(actual[~same] - expected[~same]), nan=np.inf).max(initial=0)
    return gap / max(np.abs(expected[np.isfinite(expected)]).max(initial=0), 1e-30)
