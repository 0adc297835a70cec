"""What is read from a program and its ETRecord is what ExecuTorch's own partitioners decided."""

import json
from collections import Counter, defaultdict

import pytest

from tests.support import pte

EXAMPLES = ["coreml", "mixed", "ethos", "xnnpack", "dynamic"]
SAMPLES = ["islands.ethos-u55-128", "residual.ethos-u55-128", "seams.coreml", "seams.xnnpack"]
# These leave no instruction behind, or are rewritten after partitioning.
VIEWS = ("getitem", "view_copy", "sym_size", "et_view")


def partitions(nodes):
    groups = defaultdict(list)
    for name, node in nodes.items():
        if node["partition"] and "getitem" not in node["op"]:
            groups[node["partition"]].append(name)
    return sorted(map(sorted, groups.values()))


def delegated(plan):
    return sorted(sorted(op["name"] for op in one["ops"]) for one in plan["delegates"])


def kernels(plan):
    own = [segment for segment in plan["segments"] if segment["partition"] is None]
    return [plan["ops"][op] for segment in own for op in segment["ops"]]


def left_out(nodes):
    ops = (node["op"] for node in nodes.values() if not node["partition"])
    return Counter(op.split(".")[1] for op in ops if "." in op and not any(v in op for v in VIEWS))


def kernel_counts(plan):
    ops = (op["op"] for op in kernels(plan))
    return Counter(op.split("::")[1] for op in ops if not any(view in op for view in VIEWS))


def verdicts(corpus, sample):
    nodes = json.loads((corpus / f"executorch/{sample}.verdict.json").read_text())["nodes"]
    return {node["name"]: node for node in nodes}


def plan_of(seamline, corpus, sample):
    stem = corpus / "executorch" / sample
    return seamline.json("plan", f"{stem}.pte", "--etrecord", f"{stem}.etrecord")


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_delegate_has_the_partitioners_nodes(seamline, examples, traced, name):
    nodes = json.loads((examples / f"{name}.json").read_text())
    assert delegated(seamline.json("plan", *traced(name))) == partitions(nodes)


@pytest.mark.parametrize("name", ["coreml", "mixed", "ethos"])
def test_the_kernels_are_the_nodes_left_out(seamline, examples, name):
    nodes = json.loads((examples / f"{name}.json").read_text())
    assert kernel_counts(seamline.json("plan", examples / f"{name}.pte")) == left_out(nodes)


@pytest.mark.parametrize("sample", [*SAMPLES, "residual.coreml", "transformer.xnnpack"])
def test_a_sample_is_split_as_its_verdict_says(seamline, corpus, sample):
    nodes = verdicts(corpus, sample)
    plan = seamline.json("plan", corpus / f"executorch/{sample}.pte")
    assert len(plan["delegates"]) == len(partitions(nodes))
    assert kernel_counts(plan) == left_out(nodes)


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_node_of_a_sample_is_traced_to_its_line(seamline, corpus, sample):
    nodes, plan = verdicts(corpus, sample), plan_of(seamline, corpus, sample)
    assert delegated(plan) == partitions(nodes)
    found = {op["name"]: op["source_location"] for one in plan["delegates"] for op in one["ops"]}
    found |= {op.get("name", op["output"]): op.get("source_location") for op in kernels(plan)}
    for name, node in nodes.items():
        if (node["source"] or "").startswith("nets.py") and "getitem" not in node["op"]:
            assert found[name].endswith(node["source"]), name


def test_mil_ops_and_kernels_have_their_lines_and_modules(seamline, traced):
    ops = {op["op"]: op for op in seamline.json("plan", *traced("coreml"))["ops"]}
    found = {op: (ops[op]["source_location"], ops[op].get("source")) for op in ops}
    assert found["aten::acosh"] == ("networks.py:10", "gain")
    assert found["linear"] == ("networks.py:26", "head")
    assert found["tan"] == ("networks.py:24", None)


def test_kernels_in_a_branch_have_their_lines(seamline, traced):
    ops = seamline.json("plan", *traced("portable"))["ops"]
    assert [op["op"] for op in ops[-2:]] == ["aten::sin", "aten::cos"]
    assert {op["source_location"] for op in ops[-2:]} == {"networks.py:67"}


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        (
            "coreml",
            {"acosh": "coreml_acosh", "add": "coreml_alpha", "argmax": "coreml_flat_argmax"},
        ),
        ("ethos", {"hardtanh": "ethos_relu6", "convolution": "ethos_u55_transposed_stride"}),
    ],
)
def test_a_fallback_has_its_reason_with_or_without_the_record(seamline, traced, name, rules):
    for arguments in (traced(name), traced(name)[:1]):
        plan = seamline.json("plan", *arguments)
        refused = [op for op in kernels(plan) if op["why"] == "unsupported"]
        assert {op["op"][6:]: plan["causes"][op["cause"]]["rule"] for op in refused} == rules


def test_quantise_kernels_are_no_fallbacks(seamline, corpus):
    plan = seamline.json("plan", corpus / "executorch/islands.ethos-u55-128.pte")
    assert Counter(op["why"] for op in kernels(plan)) == {"boundary": 6, "unsupported": 2}


def test_an_ethos_u_delegate_has_velas_sizes(seamline, corpus):
    plan = seamline.json("plan", corpus / "executorch/residual.ethos-u55-128.pte")
    assert plan["target"] == "ethos-u55-128"
    program = (corpus / "executorch/residual.ethos-u55-128.pte").read_bytes()
    for name, key in ((b"cmd_data", "command_bytes"), (b"weight_data", "weight_bytes")):
        blocks = program.split(name.ljust(16, b"\0"))[1:]
        sizes = sorted(int.from_bytes(block[:4], "little") for block in blocks)
        assert sorted(one[key] for one in plan["delegates"]) == sizes


def placed(ops):
    keys = "op", "output", "device", "supported", "why", "confidence", "ms", "latency_ms"
    return [[op.get(key) for key in keys] for op in ops]


def assert_equals_its_packages(seamline, program, packages, *flags):
    plan = seamline.json("plan", program, *flags)
    alone = [seamline.json("plan", one, "-u", plan["compute_units"], *flags) for one in packages]
    assert len(alone) == len(plan["delegates"]) > 0
    for delegate, own in zip(plan["delegates"], alone, strict=True):
        inside = [one for one in plan["segments"] if one["partition"] == delegate["partition"]]
        ops = sorted({op for segment in inside for op in segment["ops"]})
        running = [op for op in own["ops"] if op["device"]]
        assert placed(plan["ops"][op] for op in ops) == placed(running)
        assert [one["device"] for one in inside] == [one["device"] for one in own["segments"]]
    return plan, alone


def test_a_core_ml_delegate_is_planned_as_its_package(seamline, examples, tmp_path):
    program = examples / "coreml.pte"
    assert_equals_its_packages(seamline, program, pte.extract(program, tmp_path))


@pytest.mark.parametrize("sample", ["residual.coreml", "seams.coreml"])
def test_a_samples_delegate_is_planned_as_its_package(seamline, corpus, tmp_path, sample):
    program = corpus / f"executorch/{sample}.pte"
    assert_equals_its_packages(seamline, program, pte.extract(program, tmp_path), "-t", "m1")


@pytest.mark.parametrize("units", ["all", "cpu_and_ne", "cpu_and_gpu", "cpu_only"])
def test_the_files_compute_units_hold(seamline, root, tmp_path, units):
    package = root / "tests/examples/keyword_spotter.mlpackage"
    ports = seamline.json("plan", package)["interface"]["functions"][0]
    inputs, outputs = ([port["name"] for port in ports[side]] for side in ("inputs", "outputs"))
    data = pte.flattened(package, inputs, outputs)
    program = pte.write(tmp_path / "m.pte", [data, data], len(inputs), len(outputs), units)
    plan, alone = assert_equals_its_packages(seamline, program, [package, package])
    assert plan["compute_units"] == units.replace("_", "-")
    whole, part = (one["estimate"]["rough_latency_ms"] for one in (plan, alone[0]))
    assert whole == pytest.approx(2 * part, 1e-4)


def test_unknown_compute_units_are_an_error_in_the_file(seamline, root, tmp_path):
    data = pte.flattened(root / "tests/examples/keyword_spotter.mlpackage", ["x"], ["y"])
    program = pte.write(tmp_path / "m.pte", [data], 1, 1, "cpu_and_npu")
    message = seamline.error("plan", program)
    assert "m.pte" in message
    assert 'CoreMLBackend: its compute_units are "cpu_and_npu"' in message


def test_methods_share_a_multifunction_package(seamline, examples, tmp_path):
    program = examples / "methods.pte"
    cases = seamline.json("plan", program, "--all-functions")["cases"]
    assert sorted(case["functions"] for case in cases) == [["large"], ["small"]]
    packages = pte.extract(program, tmp_path)
    for method in ("small", "large"):
        assert_equals_its_packages(seamline, program, packages, "--function", method)
    assert "classes = 6" in seamline.text("inspect", program)


def test_another_backend_is_opaque_and_named(seamline, tmp_path):
    program = pte.write(tmp_path / "m.pte", [[b"\xff" * 100]], backend="QnnBackend")
    plan = seamline.json("plan", program)
    assert [(op["op"], op["device"]) for op in plan["ops"]] == [("QnnBackend", "delegate")]
    assert plan["delegates"][0]["data_bytes"] == 100
