"""Makes the files in pytorch/, which let the tests use PyTorch's results without PyTorch.

Needs torch (last run with 2.8.0), coremltools and onnx. From the root of the source tree:

    python -m tests.examples.make_pytorch_examples

tests/support/pytorch_examples.py opens the files.
"""

import contextlib
import json
import re
import tempfile
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
import onnx
import torch

from tests.examples.make_keyword_spotter import save_without_weights
from tests.examples.pytorch import networks
from tests.support import pytorch_examples as stored
from tests.support.pytorch_examples import FOLDER, ROOT


def save_package(spec: Any, name: str) -> None:
    save_without_weights(spec, FOLDER / f"{name}.mlpackage", "Converted from PyTorch")


def save_json(name: str, value: Any) -> None:
    (FOLDER / name).write_text(json.dumps(value, separators=(",", ":")) + "\n")


def onnx_exports() -> None:
    for name, (network, shape) in networks.for_onnx().items():
        path = FOLDER / f"{name}.onnx"
        torch.onnx.export(network.eval(), (torch.zeros(shape),), path, opset_version=17)
        model = onnx.load(path)
        for tensor in model.graph.initializer:
            if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.raw_data) > 64:
                tensor.ClearField("raw_data")
        onnx.save(model, path)


def core_ml_conversions() -> None:
    """Each network as both types of model, and the shapes that the converter worked out."""
    shapes = {}
    for name, (network, shape) in networks.for_core_ml().items():
        traced = torch.jit.trace(network.eval(), torch.zeros(shape))
        options = {"inputs": [ct.TensorType("x", shape)], "skip_model_load": True}
        old = ct.convert(traced, convert_to="neuralnetwork", debug=True, **options)
        spec = old.get_spec()
        spec.description.metadata.Clear()
        (FOLDER / f"{name}.mlmodel").write_bytes(spec.SerializeToString(deterministic=True))
        ops = old._mil_program["main"].operations
        shapes[name] = {var.name: list(map(int, var.shape)) for op in ops for var in op.outputs}
        new = ct.convert(traced, minimum_deployment_target=ct.target.iOS18, **options)
        save_package(new.get_spec(), name)
    save_json("shapes.json", shapes)


def portable(scope: str) -> str:
    """Stack traces name the folders of this source tree and of this Python."""
    return re.sub(r'"[^"]*/(site|dist)-packages/', '"/site-packages/', scope).replace(
        str(ROOT), "$ROOT"
    )


def scopes() -> None:
    """A package keeps no scopes, so they are stored beside it."""
    network = networks.Transformer().eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)  # as after training; the converter merges equal weights
    example = torch.zeros(1, networks.LENGTH, networks.WIDTH)
    traced = torch.jit.trace(network, example)
    exported = torch.export.export(network.layers[0], (example,)).run_decompositions({})
    modules = [name for name, _ in traced.named_modules(remove_duplicate=False)]
    for name, program, names in (("encoder", traced, modules), ("block", exported, None)):
        inputs = [ct.TensorType(shape=example.shape)]
        model = ct.convert(program, inputs=inputs, minimum_deployment_target=ct.target.iOS17)
        save_package(model.get_spec(), name)
        found = {
            op.outputs[0].name: {
                source.name: [portable(str(value)) for value in values]
                for source, values in op.scopes.items()
                if source.name in ("TORCHSCRIPT_MODULE_NAME", "EXIR_STACK_TRACE")
            }
            for op in model._mil_program["main"].operations
            if op.op_type != "const"
        }
        save_json(f"{name}.scopes.json", {"modules": names, "scopes": found})


def detector() -> None:
    """Runs the script in the guide to `fix`, and then its network with seeded weights."""
    script, digest = stored.detector_script()
    names: dict[str, Any] = {"__name__": "guide"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("guide.py").write_text(script)
        exec(compile(script, "guide.py", "exec"), names)
        save_package(ct.utils.load_spec("detector.mlpackage"), "detector")
    for name, parameter in names["model"].named_parameters():
        parameter.copy_(torch.from_numpy(stored.seeded(name.replace(".", "_"), parameter.shape)))
    y = names["model"](torch.from_numpy(stored.detector_input()).float()).numpy()
    np.savez(FOLDER / "detector.npz", script=digest, y=y[stored.DETECTOR_SAMPLE])


def layers() -> None:
    """The operands of single layers, and under each MIL op's name what PyTorch makes of them."""
    nn = torch.nn.functional
    shapes = {
        "x": (2, 4, 7, 6),
        "w": (6, 2, 3, 2),
        "wt": (4, 3, 3, 2),
        "b": (6,),
        "steps": (5, 2, 3),
    }
    arrays = {name: torch.rand(shape) * 2 - 1 for name, shape in shapes.items()}
    x, w, wt, b, steps = arrays.values()
    cell = torch.nn.LSTM(3, 4, bias=False, bidirectional=True)
    arrays |= dict(cell.named_parameters()) | {
        "conv": nn.conv2d(x, w, b, (2, 1), (1, 0), (1, 2), 2),
        "conv_transpose": nn.conv_transpose2d(x, wt, b, (2, 1), (1, 0), 0, 2, (1, 2)),
        "max_pool": nn.max_pool2d(x, (3, 2), (2, 1), (1, 0), ceil_mode=True),
        "avg_pool": nn.avg_pool2d(x, (3, 2), (2, 1), (1, 0), ceil_mode=True),
        "instance_norm": nn.instance_norm(x),
        "layer_norm": nn.layer_norm(x, [6], b, -b),
        "batch_norm": nn.batch_norm(x, b[:4], b[2:] + 2),
        "pixel_shuffle": nn.pixel_shuffle(x, 2),
        "scaled_dot_product_attention": nn.scaled_dot_product_attention(x, -x, x),
        "lstm": cell(steps)[0],
    }
    np.savez(FOLDER / "layers.npz", **{name: t.detach().numpy() for name, t in arrays.items()})


def main() -> None:
    for make in (onnx_exports, core_ml_conversions, scopes, detector, layers):
        torch.manual_seed(0)
        # With no gradients, a TransformerEncoderLayer takes a fused path that does not export.
        with torch.set_grad_enabled(make is not detector):
            make()


if __name__ == "__main__":
    main()
