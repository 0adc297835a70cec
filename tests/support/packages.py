"""Core ML packages as coremltools sees them."""

import json
import math
import shutil
import struct
import tempfile
from pathlib import Path

# MIL's number for a type -> its bits, and its number in a weight file
STORAGE = {10: (16, 1), 11: (32, 2), 31: (8, 3), 21: (8, 4), 22: (16, 6), 32: (16, 7)}
STORAGE |= {25: (4, 8), 37: (1, 9), 36: (2, 10), 35: (4, 11), 39: (3, 12), 38: (6, 13)}
STORAGE |= {23: (32, 14), 33: (32, 15)}


def model_file(package):
    manifest = json.loads((Path(package) / "Manifest.json").read_text())
    root = manifest["itemInfoEntries"][manifest["rootModelIdentifier"]]
    return Path(package) / "Data" / root["path"]


def read_spec(package):
    from coremltools.proto import Model_pb2

    return Model_pb2.Model.FromString(model_file(package).read_bytes())


def weight_file(package):
    return model_file(package).parent / "weights/weight.bin"


def files_of(folder):
    """The bytes of every file under a folder, by relative path."""
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def blob_values(spec):
    """The values of a program that are in weight files."""
    functions = spec.mlProgram.functions.values()
    blocks = [f.block_specializations[f.opset] for f in functions]
    for block in blocks:
        for op in block.operations:
            blocks.extend(op.blocks)
            inline = [a.value for bound in op.inputs.values() for a in bound.arguments]
            yield from (
                v for v in [*op.attributes.values(), *inline] if v.HasField("blobFileValue")
            )


def write_stand_in_weights(spec, folder):
    """Zeros for every weight that the program refers to."""
    for value in blob_values(spec):
        tensor, offset = value.type.tensorType, value.blobFileValue.offset
        width, code = STORAGE[tensor.dataType]
        bits = width * math.prod(dim.constant.size for dim in tensor.dimensions)
        size = -(-bits // 8)
        path = Path(folder) / Path(value.blobFileValue.fileName).name
        if not path.exists():
            path.write_bytes(struct.pack("<II56x", 1, 2))
        with path.open("r+b") as file:
            file.seek(offset)
            file.write(struct.pack("<IIQQQ32x", 0xDEADBEEF, code, size, offset + 64, -bits % 8))
            file.truncate(max(path.stat().st_size, offset + 64 + size))


def load_as_mil(package):
    """The program, which coremltools type-checks as it loads. Missing weights get stand-ins."""
    import coremltools as ct
    from coremltools.converters.mil.frontend.milproto.load import load

    spec = read_spec(package)
    weights = weight_file(package).parent
    with tempfile.TemporaryDirectory() as stand_ins:
        if weights.is_dir() and any(weights.iterdir()):
            ct.models.MLModel(str(package), skip_model_load=True)  # checks the manifest
        else:
            write_stand_in_weights(spec, weights := stand_ins)
        return load(spec, spec.specificationVersion, str(weights))


def convert(function, specs, path, target="iOS17", **options):
    """Saves the MIL program that `function` builds, with no pass run on it unless asked."""
    import coremltools as ct
    from coremltools.converters.mil import Builder

    opset = getattr(ct.target, target)
    program = Builder.program(input_specs=specs, opset_version=opset)(function)
    defaults = {"pass_pipeline": ct.PassPipeline.EMPTY, "compute_precision": ct.precision.FLOAT32}
    model = ct.convert(
        program, minimum_deployment_target=opset, skip_model_load=True, **defaults | options
    )
    model.save(str(path))
    return path


def without_weights(package, path):
    shutil.copytree(package, path)
    shutil.rmtree(weight_file(path).parent)
    return path
