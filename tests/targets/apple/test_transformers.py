"""Fixed encoders and decoders do all that they did, by a NumPy evaluator that is not Seamline's."""

import json

import numpy as np
import pytest

from tests.support.mil_eval import assert_close, read, run
from tests.support.packages import load_as_mil, read_spec, weight_file, without_weights
from tests.targets.apple.small_transformers import CACHE, decoder, encoder

DECODER = ("--only", "decoder_functions", "--set", "prefill=4")
TOLERANCE = 2**-8


@pytest.fixture
def original(tmp_path):
    return tmp_path / "original.mlpackage"


@pytest.fixture
def fixed(tmp_path):
    return tmp_path / "fixed.mlpackage"


def empty_states(program):
    return {v.name: np.zeros(v.shape, np.float16) for v in program.inputs if v.kind == "state"}


def call(program, inputs, states):
    outputs = run(program, inputs | states)
    states.update({name: outputs.pop(name) for name in states if name in outputs})
    return outputs


def mask_for(tokens, end, flat):
    if flat:
        return np.ones((1, end), np.int32)
    return np.triu(np.full((1, 1, tokens, end), -1e4, np.float16), end - tokens + 1)


def as_the_report_says(inputs, function):
    context = function["context"]
    mask = inputs[context["input"]]
    widths = [(0, 0)] * mask.ndim
    widths[context["axis"]] = (0, CACHE - mask.shape[context["axis"]])
    return inputs | {
        context["input"]: np.pad(mask, widths, constant_values=context["fill"]),
        context["position"]: np.array([mask.shape[context["axis"]] - context["tokens"]], np.int32),
    }


@pytest.mark.parametrize(
    ("how", "more"),
    [
        ({}, "grouped_attention"),
        ({"fused": False}, "grouped_attention"),
        ({"window": True}, "drop_identities"),
        ({"flat_mask": True, "fused": False}, "drop_identities"),
    ],
    ids=str,
)
def test_a_decoder_generates_as_before(seamline, original, fixed, how, more):
    decoder(seamline, original, **how)
    answer = seamline.json("fix", original, *DECODER, "--only", more, "-o", fixed)
    assert answer["chosen"]["rewrites"] == ["decoder_functions", more]
    assert set(load_as_mil(fixed).functions) == {"decode", "prefill"}
    assert read_spec(fixed).description.defaultFunctionName == "decode"
    functions = {function["name"]: function for function in answer["functions"]}

    before = read(original)
    old_states, new_states = empty_states(before), empty_states(before)
    ids, end = np.array([[3, 41, 7, 19]], np.int32), 0
    after = {name: read(fixed, name) for name in functions}
    for name in ["prefill"] * 2 + ["decode"] * (CACHE - 8):
        tokens = functions[name]["context"]["tokens"]
        end += tokens
        inputs = {"ids": ids[:, -tokens:], "mask": mask_for(tokens, end, "flat_mask" in how)}
        expected = call(before, inputs, old_states)
        actual = call(after[name], as_the_report_says(inputs, functions[name]), new_states)
        assert_close(actual, expected, TOLERANCE)
        ids = (expected["logits"].argmax(-1).astype(np.int32) + end) % 50
    assert_close(new_states, old_states, TOLERANCE)


def test_attention_that_would_see_the_padding_is_left_alone(seamline, original):
    decoder(seamline, original, fused=False, masked=False)
    answer = seamline.json("fix", original, *DECODER)
    assert answer["chosen"]["rewrites"] == []
    assert "softmax" in answer["declined"][0]["reason"]


def test_a_decoders_position_is_never_frozen(seamline, original):
    answer = seamline.json("fix", decoder(seamline, original), "--only", "static_shapes")
    assert answer["chosen"]["rewrites"] == []
    assert "could not generate" in answer["declined"][0]["reason"]


def test_a_cache_that_is_passed_back_in_is_never_frozen(seamline, tmp_path):
    (model := tmp_path / "m.slir").write_text(
        "seamline-ir 1\nfunc main(%past: fp16[?,4], %row: fp16[1,4]) {\n"
        "flexible %past default [1, 4] range 1 64 range 4 4\n"
        "%cache = mil.concat(%past, %row, axis: 0)\nreturn %cache\n}\n"
    )
    assert seamline.json("fix", model, "--only", "static_shapes")["chosen"]["rewrites"] == []


def test_a_decoder_needs_no_weights_to_be_rewritten(seamline, original, fixed, tmp_path):
    bare = without_weights(decoder(seamline, original), tmp_path / "bare.mlpackage")
    text = seamline.text("fix", bare, *DECODER, "-o", fixed)
    assert 'function_name="decode"' in text
    assert set(load_as_mil(fixed).functions) == {"decode", "prefill"}


def test_a_head_in_parts_is_stored_once(seamline, original, fixed):
    decoder(seamline, original, vocabulary=16400)
    more = ("--only", "split_output_dimension,return_parts")
    answer = seamline.json("fix", original, *DECODER, *more, "--target=m1", "-o", fixed)
    assert [f["joined"][0]["parts"] for f in answer["functions"]] == [["logits_0", "logits_1"]] * 2
    load_as_mil(fixed)
    assert weight_file(fixed).stat().st_size < 1.1 * weight_file(original).stat().st_size


def test_chunks_each_keep_their_own_rows_of_the_cache(seamline, original, fixed, tmp_path):
    answer = seamline.json("fix", decoder(seamline, original), *DECODER, "-o", fixed)
    pieces = tmp_path / "pieces"
    seamline.run("split", fixed, "--max-mb", "0.004", "-o", pieces)
    files = [pieces / p["file"] for p in json.loads((pieces / "split.json").read_text())["pieces"]]
    programs = [read(file) for file in files]
    states = [empty_states(program) for program in programs]
    assert sum(map(bool, states)) > 1
    old_states = empty_states(before := read(original))
    for end in range(1, 6):
        inputs = {"ids": np.array([[7 * end]], np.int32), "mask": mask_for(1, end, flat=False)}
        made = as_the_report_says(inputs, answer["functions"][0])
        for program, own in zip(programs, states, strict=True):
            made |= call(program, made, own)
        assert_close({"logits": made["logits"]}, call(before, inputs, old_states), TOLERANCE)
    for file in files:
        load_as_mil(file)
    assert "no cut is possible" in seamline.error("split", fixed, "--max-mb=1e-4", "-o", pieces)


def sentence(length):
    mask = (np.arange(length) < length - 1).astype(np.int32)
    return {"ids": np.arange(length, dtype=np.int32)[None] * 3, "mask": mask[None]}


@pytest.mark.parametrize("rewrite", ["fold_shape_arithmetic", "function_per_shape"])
def test_an_encoder_keeps_every_length(seamline, original, fixed, rewrite):
    seamline.run("fix", encoder(seamline, original), "--only", rewrite, "-o", fixed)
    names = set(load_as_mil(fixed).functions)
    description = read_spec(fixed).description
    main = description.functions[0] if description.functions else description
    assert len(main.input[0].type.multiArrayType.enumeratedShapes.shapes) == 3
    types = [op.type for op in read(fixed, "main").ops]
    assert not {"shape", "cast", "concat"} & set(types[types.index("linear") :])
    for length in 4, 8, 12:
        expected = run(read(original), sentence(length))
        for name in {"main", f"main_1x{length}"} if len(names) > 1 else names:
            assert_close(run(read(fixed, name), sentence(length)), expected)
    assert len(names) == (4 if rewrite == "function_per_shape" else 1)
    assert weight_file(fixed).stat().st_size < 1.2 * weight_file(original).stat().st_size


def test_a_mask_that_gives_nan_is_mended_unasked(seamline, original, fixed, tmp_path):
    encoder(seamline, original, hidden="-inf")
    assert np.isnan(run(read(original), sentence(8))["pooled"]).all()
    assert "finite_masks" in seamline.json("fix", original, "-o", fixed)["chosen"]["rewrites"]
    meant = read(encoder(seamline, tmp_path / "meant.mlpackage"))
    assert_close(run(read(fixed, "main"), sentence(8)), run(meant, sentence(8)), TOLERANCE)
