"""How long a call takes on Apple's chips: what the model must get right whatever its constants."""

import json

import pytest

from tools.fit.latency_formula import DATA, Calls

CHIPS = ["m1", "m4", "m5-max", "m6", "a14", "a17-pro", "a19-pro"]
IMAGE = "fp16[1,128,128,128]"


@pytest.fixture
def write(tmp_path):
    def model(inputs, *lines, results="%y", name="model"):
        path = tmp_path / f"{name}.slir"
        body = "\n".join(lines)
        path.write_text(
            f'seamline-ir 1\nformat "mlprogram"\nfunc main({inputs}) {{\n@opset: "ios18"\n'
            f"{body}\nreturn {results}\n}}\n"
        )
        return path

    return model


def conv(result, x):
    return (
        f"const %w_{result}: fp16[128,128,3,3]\n"
        f"%{result} = mil.conv(x: %{x}, weight: %w_{result}, pad_type: 'same')".replace("'", '"')
    )


def latency(plan):
    return plan["estimate"]["rough_latency_ms"]


def times(plan):
    return {op["output"]: op["latency_ms"] for op in plan["ops"]}


def linear(result, x, bits=16, width=4096):
    shape = f"[{width},{width}]"
    weight = f"const %w_{result}: fp16{shape}"
    if bits != 16:
        weight = (
            f"const %i_{result}: uint{bits}{shape}\nconst %t_{result}: fp16[1,1,{2**bits},1]\n"
            f"%w_{result}: fp16{shape} = "
            f"mil.constexpr_lut_to_dense(indices: %i_{result}, lut: %t_{result})"
        )
    return f"{weight}\n%{result} = mil.linear(x: %{x}, weight: %w_{result})"


def decoder(write, bits=16, tokens=1, context=256, width=4096, cache="state"):
    """One attention layer, whose keys and values are one tensor, and then three more weights."""
    row, rows = f"fp16[1,{tokens},{width}]", f"fp16[1,{context},{width}]"
    inputs, read = {
        "state": (f", %s: state<{rows}>", "%kv = mil.read_state(input: %s)"),
        "input": (f", %s: {rows}", "%kv = mil.concat(values: %s, values: %k, axis: 1)"),
        "none": ("", "%kv = mil.identity(x: %k)"),
    }[cache]
    return write(
        f"%x: {row}{inputs}",
        linear("k", "x", bits, width),
        read,
        "%scores = mil.matmul(x: %k, y: %kv, transpose_y: true)",
        "%p = mil.softmax(x: %scores, axis: -1)",
        "%a = mil.matmul(x: %p, y: %kv)",
        linear("b", "a", bits, width),
        linear("c", "b", bits, width),
        linear("y", "c", bits, width),
    )


def test_a_gather_reads_only_its_rows(seamline, write):
    def lookup(rows):
        model = write(
            "%ids: int32[1,1]", f"const %t: fp16[{rows},2048]", "%y = mil.gather(%t, %ids, axis: 0)"
        )
        return seamline.json("plan", model, "-u", "cpu-only")

    large = lookup(128256)
    assert times(large)["y"] < 0.01
    assert latency(large) == latency(lookup(100)) < 0.1


@pytest.mark.parametrize("units", ["cpu-only", "cpu-and-gpu", "cpu-and-ne"])
def test_pads_activations_and_reshapes_fuse(seamline, write, units):
    lines = [
        "%p = mil.pad(x: %x, pad: [1, 1, 1, 1])",
        conv("c", "p"),
        "%r = mil.relu(x: %c)",
        "%y = mil.reshape(x: %r, shape: [1, 128, -1])",
    ]
    fused = times(seamline.json("plan", write(f"%x: {IMAGE}", *lines), "-u", units))
    assert [name for name, ms in fused.items() if ms > 0] == ["c"]
    # The convolution's own result has to be stored if something else needs it.
    kept = write(f"%x: {IMAGE}", *lines, results="%y, %c")
    assert times(seamline.json("plan", kept, "-u", units))["r"] > 0


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("units", ["cpu-and-ne", "cpu-and-gpu"])
def test_a_weight_bound_decoder_is_faster_with_fewer_bits(seamline, write, chip, units):
    flags = ["-t", chip, "-u", units, "--strategy", "greedy"]
    half, nibble = (
        seamline.json("plan", decoder(write, bits), *flags)["estimate"] for bits in (16, 4)
    )
    assert nibble["rough_latency_ms"] < 0.95 * half["rough_latency_ms"]
    assert half["decoding"]["tokens_per_second"] == pytest.approx(1000 / half["rough_latency_ms"])
    if chip != "m5-max":  # whose GPU reads these in less time than it takes to start
        assert half["decoding"]["bound"].startswith("reading 128 MiB of weights for each token")


def test_a_decoder_is_known_by_its_structure(seamline, write):
    def decoding(**shape):
        plan = seamline.json("plan", decoder(write, **shape), "-u", "cpu-only")
        return plan["estimate"].get("decoding")

    assert decoding(cache="none", tokens=64) is None
    assert decoding(cache="none")["tokens_per_call"] == 1
    assert decoding(cache="input", tokens=4)["tokens_per_call"] == 4
    prefill = decoding(tokens=512)
    assert prefill["tokens_per_call"] == 512
    assert "arithmetic" in prefill["bound"]
    assert "of cache" in decoding(width=512, context=32768)["bound"]
    assert decoding()["bound"].endswith("these layers alone")


@pytest.fixture
def interrupted(write):
    """Convolutions, with an op between them that the ANE refuses."""
    return write(
        f"%x: {IMAGE}",
        conv("a", "x"),
        conv("b", "a"),
        "%t = mil.tan(x: %b)",
        conv("c", "t"),
        conv("y", "c"),
    )


def test_the_other_compute_units_are_as_if_planned(seamline, interrupted):
    plan = seamline.json("plan", interrupted)
    choices = plan["estimate"]["by_compute_units"]
    assert len(choices) == 4
    for choice in choices:
        alone = seamline.json("plan", interrupted, "-u", choice["compute_units"])
        assert choice["latency_ms"] == pytest.approx(latency(alone))
    assert [c["latency_ms"] for c in choices] == sorted(c["latency_ms"] for c in choices)
    assert choices[0]["may_be_fastest"]
    assert (choices[-1]["compute_units"], choices[-1]["may_be_fastest"]) == ("cpu-only", False)


def test_a_cause_gains_what_lifting_it_saves(seamline, interrupted):
    plan = seamline.json("plan", interrupted, "-u", "cpu-and-ne")
    lifted = seamline.json("plan", interrupted, "-u", "cpu-and-ne", "--allow", "tan")
    assert latency(lifted) < latency(plan)
    assert plan["causes"][0]["gain_ms"] == pytest.approx(latency(plan) - latency(lifted), rel=1e-4)


def test_the_fastest_strategy_is_no_slower_than_any_units(seamline, interrupted):
    choices = seamline.json("plan", interrupted)["estimate"]["by_compute_units"]
    fastest = seamline.json("plan", interrupted, "--strategy", "fastest")
    assert latency(fastest) <= choices[0]["latency_ms"] * 1.000001


def test_the_range_is_wider_on_a_chip_that_was_never_timed(seamline, interrupted):
    def width(chip):
        estimate = seamline.json("plan", interrupted, "-t", chip, "-u", "cpu-only")["estimate"]
        low, high = estimate["latency_range_ms"]
        assert low < estimate["rough_latency_ms"] < high
        return high / low

    assert 1.5 < width("m4-pro") < width("m6-ultra")


def test_times_that_rules_state_count(seamline, write, tmp_path):
    model = write(f"%x: {IMAGE}", conv("c", "x"), "%y = mil.relu(x: %c)")
    rules = tmp_path / "mine.rules"

    def with_rule(text):
        rules.write_text(f"version 1\n{text}\n")
        return seamline.json("plan", model, "-u", "cpu-and-ne", "--rules", rules)

    plain = latency(with_rule(""))
    slow = with_rule("cost slow on ane { match mil.relu(x)  ms 50 }")
    assert (times(slow)["y"], latency(slow)) == (50, pytest.approx(plain + 50))
    low, high = slow["estimate"]["latency_range_ms"]
    assert low < latency(slow) < high
    saving = with_rule("composite both on ane { match mil.relu(mil.conv(x))  saves 0.05 }")
    assert latency(saving) == pytest.approx(plain - 0.05, rel=1e-4)


def test_learn_scales_each_device_to_its_measured_times(seamline, write, tmp_path):
    model = write(f"%x: {IMAGE}", conv("y", "x"))
    factors = {("cpu-only", "cpu"): 0.5, ("cpu-and-ne", "ane"): 3}
    measured = {}
    for (units, device), factor in factors.items():
        measured[units] = factor * latency(seamline.json("plan", model, "-u", units))
        op = {"function": "main", "op": "conv", "output": "y", "preferred": device}
        capture = {"chip": "m4", "compute_units": units, "ops": [op]}
        capture["times"] = {"predict": {"runs": 20, "median_ms": measured[units]}}
        (tmp_path / f"model.{units}.plan.json").write_text(json.dumps(capture))
    profile = tmp_path / "out" / "mine.json"
    profile.parent.mkdir()
    seamline.run("learn", tmp_path, "-o", profile)
    scale = json.loads(profile.read_text())["latency_scale"]
    assert scale == pytest.approx({"cpu": 0.5, "ane": 3}, rel=0.01)
    for units, ms in measured.items():
        plan = seamline.json("plan", model, "-u", units, "--profile", profile)
        assert latency(plan) == pytest.approx(ms, rel=0.01)


@pytest.mark.parametrize("chip", CHIPS)
def test_the_fit_prices_a_workload_as_the_product_does(seamline, write, chip):
    """Three kernels, with every term of the formula between them."""
    n = 2048
    model = write(
        f"%x: fp16[{n},{n}], %s: state<fp16[{n},{n}]>",
        linear("a", "x", 4, n),
        linear("b", "a", 16, n),
        "%kv = mil.read_state(input: %s)",
        "%y = mil.matmul(x: %b, y: %kv)",
    )
    flops, size = 2 * n**3, 2 * n * n
    kernels = [
        [False, flops, size / 4 + 32, size, 0, 2 * size],
        [False, flops, size, size, 0, 2 * size],
        [True, flops, 0, 0, size, 2 * size],
    ]
    constants = json.loads((DATA / "fitted.json").read_text())["constants"]
    for units, device in [("cpu-only", "cpu"), ("cpu-and-gpu", "gpu"), ("cpu-and-ne", "ane")]:
        plan = seamline.json("plan", model, "-t", chip, "-u", units, "--strategy", "greedy")
        assert {segment["device"] for segment in plan["segments"]} == {device}
        segment = {"device": device, "is_handover": False, "copied_bytes": 0, "kernels": kernels}
        calls = Calls([{"interface_bytes": 2 * size, "segments": [segment]}], [chip])
        assert latency(plan) == pytest.approx(calls.ms(constants)[0], rel=1e-4)


def test_every_chip_has_its_own_specification(root):
    chips = json.loads((root / "targets/apple/data/chips.json").read_text())["chips"]
    listed = json.loads((DATA / "specifications.json").read_text())["chips"]
    assert {chip["name"] for chip in chips} - set(listed) == {"unknown-chip"}


def test_the_unet_is_faster_on_the_ane_than_on_the_cpu(seamline, corpus):
    unet = corpus / "models/mlpackage/derived_sd15_unet_split_einsum.mlpackage"
    choices = seamline.json("plan", unet, "-u", "cpu-and-ne")["estimate"]["by_compute_units"]
    assert [(c["compute_units"], c["may_be_fastest"]) for c in choices] == [
        ("cpu-and-ne", True),
        ("cpu-only", False),
    ]


def test_a_fallback_from_the_ane_spares_units_without_it(seamline, corpus):
    model = corpus / "placements/whole-model-fallback/laya-enumerated/model.mlpackage"
    choices = seamline.json("plan", model, "-t", "m3-max")["estimate"]["by_compute_units"]
    (gpu,) = (choice for choice in choices if choice["compute_units"] == "cpu-and-gpu")
    alone = seamline.json("plan", model, "-t", "m3-max", "-u", "cpu-and-gpu")
    assert gpu["latency_ms"] == pytest.approx(latency(alone), rel=0.05)


@pytest.mark.parametrize("name", ["kokoro_duration", "sam2_small_mask_decoder"])
def test_other_networks_with_attention_are_no_decoders(seamline, corpus, name):
    plan = seamline.json("plan", corpus / f"models/mlpackage/{name}.mlpackage", "-u", "cpu-only")
    assert "decoding" not in plan["estimate"]
