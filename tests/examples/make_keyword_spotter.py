"""Makes keyword_spotter.mlpackage, the model that tools/demo plans. Needs coremltools.

The network listens to four seconds of audio, as 400 frames of 64 mel bands, and ranks 35 words.
It is untrained, and its weight file is left out, since a plan needs none. Three ordinary design
choices each take it off the Neural Engine for a reason of its own:

- it pools over a window of 15 frames,
- it subtracts a running mean, which takes a cumulative sum,
- it looks up the speaker's embedding by an integer index.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import types

FRAMES, BANDS, WORDS, SPEAKERS = 400, 64, 35, 512
PACKAGE = Path(__file__).with_name("keyword_spotter.mlpackage")
RANDOM = np.random.default_rng(0)


def weights(*shape: int) -> Any:
    return RANDOM.normal(scale=0.05, size=shape).astype(np.float16)


def conv(x: Any, channels: int, name: str, stride: int = 1) -> Any:
    return mb.conv(
        x=x,
        weight=weights(channels, x.shape[1], 3, 3),
        bias=weights(channels),
        strides=[stride, stride],
        pad_type="same",
        name=name,
    )


def stage(x: Any, channels: int, name: str, stride: int = 2) -> Any:
    """A convolution that changes the size, then a residual block."""
    x = mb.relu(x=conv(x, channels, f"{name}_down", stride), name=f"{name}_down_relu")
    y = mb.relu(x=conv(x, channels, f"{name}_conv1"), name=f"{name}_relu1")
    y = mb.add(x=x, y=conv(y, channels, f"{name}_conv2"), name=f"{name}_add")
    return mb.relu(x=y, name=f"{name}_relu2")


def subtract_running_mean(x: Any) -> Any:
    frames = np.arange(1, x.shape[3] + 1)
    total = mb.cumsum(x=x, axis=3, name="running_sum")
    mean = mb.mul(x=total, y=(1 / frames).astype(np.float16), name="running_mean")
    return mb.sub(x=x, y=mean, name="centred")


def add_speaker(x: Any, speaker: Any) -> Any:
    channels = x.shape[1]
    voice = mb.gather(x=weights(SPEAKERS, channels), indices=speaker, name="speaker_embedding")
    voice = mb.reshape(x=voice, shape=[1, channels, 1, 1], name="speaker_bias")
    return mb.add(x=x, y=voice, name="adapted")


def keyword_spotter(mel: Any, speaker: Any) -> Any:
    x = stage(mel, 64, "stem", stride=1)
    x = mb.max_pool(x=x, kernel_sizes=[1, 15], strides=[1, 1], pad_type="same", name="context_pool")
    x = subtract_running_mean(stage(x, 128, "block1"))
    x = add_speaker(stage(x, 256, "block2"), speaker)
    x = stage(x, 256, "block3", stride=1)
    x = mb.reduce_mean(x=x, axes=[2, 3], name="pooled")
    x = mb.linear(x=x, weight=weights(WORDS, x.shape[1]), bias=weights(WORDS), name="logits")
    return mb.softmax(x=x, name="words")


def save_without_weights(spec: Any, package: Path, description: str) -> None:
    """Leaves out all that changes from run to run as well, so the same bytes come out."""
    spec.description.metadata.Clear()
    spec.description.metadata.shortDescription = description
    spec.mlProgram.attributes.clear()

    path = "com.apple.CoreML/model.mlmodel"
    shutil.rmtree(package, ignore_errors=True)
    (package / "Data" / path).parent.mkdir(parents=True)
    (package / "Data" / path).write_bytes(spec.SerializeToString(deterministic=True))
    root = "00000000-0000-4000-8000-000000000001"
    item = {"author": "com.apple.CoreML", "description": "CoreML Model Specification"}
    manifest = {
        "fileFormatVersion": "1.0.0",
        "itemInfoEntries": {root: {**item, "name": "model.mlmodel", "path": path}},
        "rootModelIdentifier": root,
    }
    (package / "Manifest.json").write_text(json.dumps(manifest, indent=4) + "\n")


def main() -> None:
    inputs = [
        mb.TensorSpec((1, 1, BANDS, FRAMES), types.fp16),
        mb.TensorSpec((1,), types.int32),
    ]
    program = mb.program(input_specs=inputs, opset_version=ct.target.iOS17)(keyword_spotter)
    passes = ct.PassPipeline.DEFAULT
    passes.remove_passes(["common::add_int16_cast"])  # it would only lengthen the names
    model = ct.convert(
        program,
        minimum_deployment_target=ct.target.iOS17,
        pass_pipeline=passes,
        skip_model_load=True,
    )
    description = "Seamline's example: an untrained keyword spotter"
    save_without_weights(model.get_spec(), PACKAGE, description)


if __name__ == "__main__":
    main()
