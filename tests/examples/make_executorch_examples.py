"""Lowers executorch/networks.py with ExecuTorch, and keeps what the tests need of each program.

NAME.pte is the program, NAME.etrecord its ETRecord without pickles or this machine's paths, and
NAME.json the partitioner's own tag and reason for each node. Needs executorch[ethos-u]==1.6.0.

    python tests/examples/make_executorch_examples.py [NAME...]
"""

import io
import json
import re
import sys
import zipfile
from pathlib import Path

import coremltools as ct
import torch
from executorch.backends.apple.coreml.compiler import CoreMLBackend
from executorch.backends.apple.coreml.partition import CoreMLPartitioner
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.quantizer import EthosUQuantizer, get_symmetric_quantization_config
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.exir.backend.utils import WhyNoPartitionReporter
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

FOLDER = Path(__file__).parent / "executorch"
sys.path.insert(0, str(FOLDER))
import networks  # noqa: E402


def watch(partitioner, nodes):
    """Makes `partitioner` add its verdict on each node to `nodes`."""
    partition = partitioner.partition

    def watched(program):
        reasons = {}
        report = WhyNoPartitionReporter.report_reject
        WhyNoPartitionReporter.report_reject = lambda _, node, why: reasons.setdefault(
            node.name, why
        )
        result = partition(program)
        WhyNoPartitionReporter.report_reject = report
        for node in result.tagged_exported_program.graph.nodes:
            op = getattr(node.target, "__name__", "")
            if node.op != "call_function" or op in ("getitem", "executorch_call_delegate"):
                continue
            tag = node.meta.get("delegation_tag")
            nodes[node.name] = {
                "op": op,
                "partition": tag and f"{type(partitioner).__name__} {tag}",
                "reason": None if tag else reasons.get(node.name),
            }
        return result

    partitioner.partition = watched
    return partitioner


def save(path, programs, partitioners, with_record=True, **options):
    nodes = {}
    lowered = to_edge_transform_and_lower(
        programs,
        partitioner=[watch(partitioner, nodes) for partitioner in partitioners],
        generate_etrecord=with_record,
        **options,
    ).to_executorch()
    path.with_suffix(".pte").write_bytes(lowered.buffer)
    if not with_record:
        return
    rows = (f" {json.dumps(name)}: {json.dumps(node)}" for name, node in nodes.items())
    path.with_suffix(".json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
    whole = io.BytesIO()
    lowered.get_etrecord().save(whole)
    with (
        zipfile.ZipFile(whole) as source,
        zipfile.ZipFile(path.with_suffix(".etrecord"), "w") as out,
    ):
        for name in source.namelist():
            if not name.endswith(("_state_dict", "_constants", "_example_inputs")):
                text = re.sub(
                    r'/[^"]*/site-packages/', "site-packages/", source.read(name).decode()
                )
                out.writestr(
                    zipfile.ZipInfo(name), text.replace(f"{FOLDER}/", ""), zipfile.ZIP_DEFLATED
                )


def exported(network, *shape, **options):
    torch.manual_seed(0)
    return torch.export.export(network().eval(), (torch.randn(*shape),), **options)


def core_ml(units=ct.ComputeUnit.CPU_AND_NE, **options):
    specs = CoreMLBackend.generate_compile_specs(units, ct.target.iOS18)
    return CoreMLPartitioner(compile_specs=specs, **options)


def save_for_ethos_u(path, program, target):
    spec = EthosUCompileSpec(target)
    quantizer = EthosUQuantizer(spec)
    quantizer.set_global(get_symmetric_quantization_config())
    inputs = program.example_inputs[0]
    observed = prepare_pt2e(program.module(check_guards=False), quantizer)
    observed(*inputs)
    save(
        path,
        torch.export.export(convert_pt2e(observed), inputs),
        [EthosUPartitioner(spec)],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )


def tagger(side=32):
    return exported(networks.Tagger, 1, 4, side, side)


EXAMPLES = {
    "coreml": lambda path: save(path, tagger(), [core_ml()]),
    "mixed": lambda path: save(
        path,
        tagger(),
        [
            core_ml(ct.ComputeUnit.ALL, skip_ops_for_coreml_delegation=["aten.linear.default"]),
            XnnpackPartitioner(),
        ],
    ),
    "methods": lambda path: save(
        path,
        {"small": tagger(8), "large": tagger(64)},
        [core_ml()],
        with_record=False,
        constant_methods={"classes": 6},
    ),
    "ethos": lambda path: save_for_ethos_u(
        path, exported(networks.Segmenter, 1, 3, 16, 16), "ethos-u55-128"
    ),
    "xnnpack": lambda path: save(
        path, exported(networks.Attention, 1, 6, 8), [XnnpackPartitioner()]
    ),
    "dynamic": lambda path: save(
        path,
        exported(networks.Attention, 1, 6, 8, dynamic_shapes=({1: torch.export.Dim("n", max=12)},)),
        [XnnpackPartitioner()],
    ),
    "portable": lambda path: save(path, exported(networks.Counter, 8), []),
}

if __name__ == "__main__":
    for example in sys.argv[1:] or EXAMPLES:
        EXAMPLES[example](FOLDER / example)
