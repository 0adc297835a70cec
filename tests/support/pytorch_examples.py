"""Opens what PyTorch and its converters left in tests/examples/pytorch, with no need of PyTorch.

The models are stored without their weights, and get seeded ones here.
"""

import hashlib
import json
import re
import shutil
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.support.packages import load_as_mil, read_spec, weight_file, write_stand_in_weights

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "tests/examples/pytorch"
GUIDE = ROOT / "docs/guides/fix.md"
DETECTOR_INPUT = (1, 32, 64, 64)
DETECTOR_SAMPLE = np.s_[:, ::5, ::9, ::9]  # The part of its output that is stored.


def seeded(name, shape):
    """Values that are exact in fp16, and small enough to keep a layer's results near its inputs."""
    random = np.random.RandomState(zlib.crc32(name.encode()))  # NumPy never changes this stream.
    scale = 0.1 if len(shape) == 1 else np.sqrt(6 / np.prod(shape[1:]))
    return random.uniform(-scale, scale, shape).astype(np.float16)


def detector_input():
    return np.random.RandomState(0).rand(*DETECTOR_INPUT).astype(np.float16)


def detector_script():
    """The script in the guide to `fix`, and its digest."""
    (script,) = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    return script, hashlib.sha256(script.encode()).hexdigest()


def onnx_with_weights(name, folder):
    import onnx

    model = onnx.load(FOLDER / f"{name}.onnx")
    for tensor in model.graph.initializer:
        if not tensor.raw_data:
            tensor.raw_data = seeded(tensor.name, tuple(tensor.dims)).astype("<f4").tobytes()
    onnx.save(model, folder / f"{name}.onnx")
    return folder / f"{name}.onnx"


def package_with_weights(name, folder):
    """Each fp16 weight is `seeded` by its parameter's name, with underscores for the dots."""
    package = shutil.copytree(FOLDER / f"{name}.mlpackage", folder / f"{name}.mlpackage")
    spec, weights = read_spec(package), weight_file(package)
    weights.parent.mkdir()
    write_stand_in_weights(spec, weights.parent)
    main = spec.mlProgram.functions["main"]
    with weights.open("r+b") as file:
        for op in main.block_specializations[main.opset].operations:
            if op.type == "const" and (value := op.attributes["val"]).HasField("blobFileValue"):
                shape = [dim.constant.size for dim in value.type.tensorType.dimensions]
                file.seek(value.blobFileValue.offset + 64)
                file.write(seeded(op.outputs[0].name.removesuffix("_to_fp16"), shape).tobytes())
    return package


def as_converted(name):
    """The package, and stand-ins for what `ct.convert` returned and for the network it was given.

    The program is coremltools' own, and its ops have the scopes that the converter gave them.
    """
    from coremltools.converters.mil.mil.scope import ScopeSource

    package = FOLDER / f"{name}.mlpackage"
    stored = json.loads((FOLDER / f"{name}.scopes.json").read_text())
    program = load_as_mil(package)
    for op in program.functions["main"].operations:
        for source, values in stored["scopes"].get(op.outputs[0].name, {}).items():
            op.scopes[ScopeSource[source]] = [v.replace("$ROOT", str(ROOT)) for v in values]
    if stored["modules"] is None:
        network = SimpleNamespace(graph_signature=None)  # An ExportedProgram.
    else:
        modules = [(module, None) for module in stored["modules"]]
        network = SimpleNamespace(named_modules=lambda remove_duplicate: modules)
    return package, SimpleNamespace(_mil_program=program), network
