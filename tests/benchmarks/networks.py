"""`seamline run` on PyTorch networks that coremltools converts. It needs torch and transformers.

    python tests/benchmarks/networks.py accuracy FOLDER [NAME...]   against PyTorch's outputs
    python tests/benchmarks/networks.py speed FOLDER                against ONNX Runtime

Weights are random. Converted models are kept in FOLDER. $SEAMLINE names the binary.
"""

import json
import logging
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

SEAMLINE = os.environ.get("SEAMLINE", "build/seamline")
Network = tuple[Any, list[Any]]


def small_networks() -> dict[str, Callable[[], Network]]:
    import torch
    import transformers
    from torch import nn
    from torch.nn import functional as fn

    def network(forward: Callable[..., Any], inputs: list[Any], *layers: Any) -> Network:
        class Wrapped(nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.layers = nn.ModuleList(layers)

            def forward(self, *x: Any) -> Any:
                return forward(*self.layers, *x)

        return Wrapped(), [torch.randn(x) if isinstance(x, tuple) else x for x in inputs]

    def block(inputs: int, outputs: int) -> Any:
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(4, outputs), nn.SiLU()
        )

    def unet(a: Any, b: Any, c: Any, up: Any, d: Any, e: Any, x: Any) -> Any:
        top = a(x)
        middle = b(fn.max_pool2d(top, 2))
        middle = d(torch.cat([middle, up(c(fn.avg_pool2d(middle, 3, 2, 1)))], 1))
        return e(torch.cat([top, fn.interpolate(middle, scale_factor=2.0, mode="bilinear")], 1))

    def recurrent(lstm: Any, gru: Any, rnn: Any, x: Any) -> Any:
        steps, (hidden, cell) = lstm(x)
        return rnn(gru(steps)[0])[0], hidden, cell

    def warp(flow: Any, x: Any, theta: Any) -> Any:
        grid = 3 * flow(x).permute(0, 2, 3, 1)
        turned = fn.grid_sample(
            x, fn.affine_grid(theta / 2, [1, 3, 9, 7], True), align_corners=True
        )
        return turned, *(
            fn.grid_sample(x, grid, mode, padding, aligned)
            for mode in ("bilinear", "nearest")
            for padding in ("zeros", "border", "reflection")
            for aligned in (True, False)
        )

    def resizes(x: Any) -> Any:
        sizes: list[dict[str, Any]] = [{"size": (5, 20)}, {"scale_factor": 3.0}, {"size": (14, 4)}]
        return (
            *(fn.interpolate(x, **size) for size in [*sizes, {"scale_factor": 1.5}]),
            *(
                fn.interpolate(x, mode="bilinear", align_corners=a, **s)
                for s in sizes
                for a in (True, False)
            ),
            fn.interpolate(x[0], scale_factor=2.0, mode="linear"),
            fn.adaptive_avg_pool2d(x, (3, 4)),
            fn.pixel_shuffle(x, 2),
            fn.pad(x, (2, 1, 0, 3), "reflect"),
            fn.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
            fn.avg_pool2d(x, 2, 2, ceil_mode=True),
            fn.max_pool2d(x, 3, 2, ceil_mode=True),
            fn.local_response_norm(x, 2, 0.5),
            fn.normalize(x),
            fn.unfold(x, 2),
        )

    def volumes(a: Any, b: Any, c: Any, d: Any, x: Any) -> Any:
        x = b(fn.max_pool3d(fn.mish(a(x)), 2))
        return x, d(fn.hardswish(c(x.flatten(2))))

    def indexing(x: Any, ids: Any) -> Any:
        y = x.clone()
        y[:, 1:3] = x[:, :2] * 2
        values, places = x.topk(3)
        return (
            y, values, x.gather(1, places), x[ids], x.scatter_add(1, places, values), x.sort()[0],
            torch.einsum("ab,cb->ca", x, y), x.cumsum(0).roll(2, 1), x.tril().flip(0),
            fn.log_softmax(x, 1), x.std(1), torch.where(x > 0, x, x.erf()) % 0.3, x.argmax(1),
        )  # fmt: skip

    def language(kind: str, **sizes: Any) -> Network:
        config = transformers.AutoConfig.for_model(kind, vocab_size=99, use_cache=False, **sizes)
        model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="sdpa")
        mask = torch.full((12, 12), -1e4).triu(1)[None, None]
        ids = torch.randint(99, (1, 12), dtype=torch.int32)
        return network(lambda m, x, mask: m(x, attention_mask=mask).logits, [ids, mask], model)

    encoder = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True, activation="gelu")
    return {
        "unet": lambda: network(
            unet, [(1, 3, 24, 16)], block(3, 8), block(8, 16), block(16, 32),
            nn.ConvTranspose2d(32, 16, 3, 2, 1, output_padding=1), block(32, 8),
            nn.Conv2d(16, 2, 1),
        ),
        "recurrent": lambda: network(
            recurrent, [(7, 2, 12)], nn.LSTM(12, 16, 2, bidirectional=True), nn.GRU(32, 24, 2),
            nn.RNN(24, 8),
        ),
        "warp": lambda: network(warp, [(1, 3, 10, 12), (1, 2, 3)], nn.Conv2d(3, 2, 3)),
        "resizes": lambda: network(resizes, [(1, 4, 7, 10)]),
        "volumes": lambda: network(
            volumes, [(1, 2, 6, 6, 8)], nn.Conv3d(2, 8, 3, padding=1),
            nn.ConvTranspose3d(8, 4, 2, 2),
            nn.Conv1d(4, 8, 5, 2, 3, 2, 2), nn.ConvTranspose1d(8, 4, 4, 3, 1, 2, 4),
        ),
        "indexing": lambda: network(indexing, [(5, 6), torch.tensor([4, 0, 2], dtype=torch.int32)]),
        "encoder": lambda: network(lambda layer, x: layer(x), [(2, 9, 32)], encoder),
        "llama": lambda: language(
            "llama", hidden_size=32, intermediate_size=64, num_hidden_layers=2,
            num_attention_heads=4, num_key_value_heads=2,
        ),
        "gpt2": lambda: language("gpt2", n_embd=32, n_layer=2, n_head=4),
    }  # fmt: skip


def large_networks() -> dict[str, Callable[[], Network]]:
    import torch
    import transformers as hf

    class Logits(torch.nn.Module):
        def __init__(self, model: Any) -> None:
            super().__init__()
            self.model = model

        def forward(self, x: Any) -> Any:
            return self.model(x, return_dict=False)[0]

    def mobilenet() -> Network:
        config = hf.MobileNetV2Config(num_labels=1000, tf_padding=False)
        model, x = Logits(hf.MobileNetV2ForImageClassification(config)), torch.randn(2, 3, 224, 224)
        # Random weights need their own statistics, or every activation fades to nothing.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum, layer.eps = 1.0, 1e-7
        with torch.no_grad():
            model.train()(x)
        return model, [x[:1]]

    def distilbert() -> Network:
        model = hf.DistilBertModel(hf.DistilBertConfig(attn_implementation="eager"))
        return Logits(model), [torch.randint(30000, (1, 128), dtype=torch.int32)]

    return {"mobilenet_v2": mobilenet, "distilbert": distilbert}


def prepare(make: Callable[[], Network], folder: Path, kinds: list[str]) -> None:
    """Writes the inputs, PyTorch's outputs and the models of these kinds."""
    import coremltools as ct
    import torch
    from coremltools.converters.mil.frontend.torch import ops
    from coremltools.optimize import coreml as optimize

    # coremltools 9 calls int() on arrays of one element, which NumPy 2.4 and later refuse.
    def cast(context: Any, node: Any, dtype: type, name: str, theirs: Any = ops._cast) -> None:
        x = context[node.inputs[0]]
        if not x.can_be_folded_to_const():
            return theirs(context, node, dtype, name)
        context.add(ops.mb.const(val=dtype(np.asarray(x.val).item()), name=node.name), node.name)

    ops._cast = cast
    torch.manual_seed(0)
    model, inputs = make()
    folder.mkdir(parents=True, exist_ok=True)
    with torch.no_grad():
        outputs = model.eval()(*inputs)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    names = [f"x{i}" for i in range(len(inputs))]
    for name, x in zip(names, inputs, strict=True):
        np.save(folder / f"{name}.npy", x.numpy())
    traced = torch.jit.trace(model, inputs, check_trace=False)

    def convert(precision: Any) -> Any:
        return ct.convert(
            traced,
            inputs=[
                ct.TensorType(n, x.shape, x.numpy().dtype.type)
                for n, x in zip(names, inputs, strict=True)
            ],
            outputs=[ct.TensorType(f"y{i}") for i in range(len(outputs))],
            minimum_deployment_target=ct.target.iOS18,
            compute_precision=precision,
            skip_model_load=True,
        )

    full = convert(ct.precision.FLOAT32)
    full.save(str(folder / "fp32.mlpackage"))
    if "int8" in kinds:
        config = optimize.OptimizationConfig(optimize.OpLinearQuantizerConfig(weight_threshold=256))
        optimize.linear_quantize_weights(full, config).save(str(folder / "int8.mlpackage"))
    if "fp16" in kinds:
        convert(ct.precision.FLOAT16).save(str(folder / "fp16.mlpackage"))
    if "onnx" in kinds:
        torch.onnx.export(
            model,
            tuple(inputs),
            folder / "model.onnx",
            input_names=names,
            output_names=["y0"],
            dynamo=False,
        )
    np.savez(folder / "expected.npz", **{f"y{i}": y.numpy() for i, y in enumerate(outputs)})


def command(model: Path, *flags: str) -> list[str]:
    inputs = [f"--input={x.stem}={x}" for x in sorted(model.parent.glob("x*.npy"))]
    return [SEAMLINE, "run", str(model), "--json", *inputs, *flags]


def worst_error(model: Path) -> tuple[float, str]:
    out = model.parent / "out"
    subprocess.run(command(model, f"--output={out}"), check=True, stdout=subprocess.DEVNULL)
    return max(
        (
            float(
                np.nan_to_num(
                    np.abs(np.load(out / f"{name}.npy") - y).max() / np.abs(y).max(), nan=np.inf
                )
            ),
            name,
        )
        for name, y in np.load(model.parent / "expected.npz").items()
    )


def usage(arguments: list[str]) -> tuple[float, float]:
    """Seconds of CPU time on one thread, and the peak of resident memory in MiB."""
    timed = ["/usr/bin/time", "-f", "%U %S %M", *arguments]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(timed, check=True, capture_output=True, text=True, env=environment)
    user, system, peak = map(float, done.stderr.split()[-3:])
    return user + system, peak / 1024


def speed(folder: Path, calls: int) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    feed = {"x0": np.load(folder / "x0.npy")}

    def theirs() -> float:
        session.run(None, feed)
        start = time.process_time()
        for _ in range(calls):
            session.run(None, feed)
        return (time.process_time() - start) / calls

    for model in (folder / name for name in ("fp32.mlpackage", "fp16.mlpackage", "model.onnx")):
        rounds = []
        for _ in range(3):
            (once, peak), (many, _) = (
                usage(command(model)),
                usage(command(model, f"--calls={calls + 1}")),
            )
            rounds.append(((many - once) / calls, theirs()))
        ours, ort = np.median(rounds, axis=0)
        live = json.loads(subprocess.check_output(command(model)))["peak_bytes"] / 2**20
        weights = sum(file.stat().st_size for file in [model, *model.rglob("weight.bin")]) / 2**20
        idle = usage([SEAMLINE, "inspect", str(model)])[1]
        print(
            f"{folder.name} {model.name}: {1000 * ours:.1f} ms a call, {ours / ort:.2f} times ONNX "
            f"Runtime's {1000 * ort:.1f}; in all {1000 * once:.0f} ms; {peak:.0f} MiB, of "
            f"which {idle:.0f} to open the model, against {weights:.1f} + 2 x {live:.1f}; "
            f"error {worst_error(model)[0]:.1e}"
        )


def main(mode: str, root: str, *names: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    is_speed = mode == "speed"
    makers = large_networks if is_speed else small_networks
    for name in names or makers():
        folder = Path(root) / name
        if not (folder / "expected.npz").exists():
            prepare(makers()[name], folder, ["fp16", "onnx" if is_speed else "int8"])
        if is_speed:
            speed(folder, 40 if name == "mobilenet_v2" else 5)
            continue
        errors = {
            kind: worst_error(folder / f"{kind}.mlpackage") for kind in ("fp32", "int8", "fp16")
        }
        print(name, *(f"{kind} {error:.1e} ({output})" for kind, (error, output) in errors.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
