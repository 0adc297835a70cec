"""`fix -o` runs the model before and after, and writes only what keeps its claim."""

import pytest

from tests.support.packages import without_weights
from tests.targets.apple.rewrite_cases import compressed_head, palettes
from tests.targets.apple.small_transformers import decoder, encoder
from tests.targets.apple.test_rewrites import check_loads, save

DECODER = ("--only", "decoder_functions", "--set", "prefill=4")


@pytest.fixture
def original(tmp_path):
    return tmp_path / "original.mlpackage"


@pytest.fixture
def fixed(tmp_path):
    return tmp_path / "fixed.mlpackage"


def only_rule(folder, body):
    (rules := folder / "mine.rules").write_text(
        f"version 1\ndialect mil\nrewrite mine {{ {body} }}"
    )
    return "--rules", rules, "--only", "mine"


def test_every_function_runs_at_every_shape(seamline, original, fixed):
    encoder(seamline, original, hidden="-inf")
    answer = seamline.json("fix", original, "--only=finite_masks,function_per_shape", "-o", fixed)
    check = answer["verification"]
    assert {(case["function"], case["shapes"].split()[0]) for case in check["cases"]} == {
        (name, f"ids=1x{n}") for n in (4, 8, 12) for name in ("main", f"main_1x{n}")
    }
    assert "the original gives NaN" in check["notes"][0]


def test_a_decoder_runs_over_several_calls(seamline, original, fixed):
    answer = seamline.json("fix", decoder(seamline, original), *DECODER, "-o", fixed)
    cases = answer["verification"]["cases"]
    assert [(case["function"], case["calls"]) for case in cases] == [("decode", 8), ("prefill", 2)]


def test_a_fault_at_one_shape_writes_nothing(seamline, original, fixed, tmp_path):
    wrong = only_rule(
        tmp_path,
        "match reduce_sum(x) where x.shape[1] == 12 into mil.reduce_max(x, op.axes)",
    )
    flags = [encoder(seamline, original), "--only=function_per_shape", *wrong]
    message = seamline.error("fix", *flags, "-o", fixed, "-o", tmp_path / "report.json")
    assert "'pooled' of function 'main_1x12'" in message
    assert not fixed.exists()
    assert not (tmp_path / "report.json").exists()
    assert "not verified" in seamline.text("fix", *flags, "--no-verify", "-o", fixed)


def test_a_cache_that_is_written_at_one_place_is_caught(seamline, original, fixed, tmp_path):
    frozen = only_rule(
        tmp_path,
        "match slice_update(_, rows, concat(values: [layer, _...])) where rows.shape[2] == 1 "
        "let n = layer.values[0] "
        "into copy(op, begin: [n, 0, 0, 0, 0], end: [n + 1, 1, 2, 1, 4])",
    )
    message = seamline.error("fix", decoder(seamline, original), *DECODER, *frozen, "-o", fixed)
    assert "nothing was written" in message


def test_a_model_without_weights_is_written_unverified(seamline, original, fixed, tmp_path):
    bare = without_weights(decoder(seamline, original), tmp_path / "bare.mlpackage")
    assert "not verified" in seamline.text("fix", bare, *DECODER, "-o", fixed)
    assert fixed.exists()


def test_a_palettised_head_is_cut_between_its_palettes(seamline, original, fixed):
    case = compressed_head(palettes)
    save(original, case.inputs, case.build)
    answer = seamline.json("fix", original, "--only", case.rewrite, "-o", fixed)
    assert answer["verification"]["verified"]
    check_loads(fixed)
