"""The fix command: what it chooses, what it holds back, and what it writes."""

import re
import shlex

import numpy as np
import pytest

from tests.support import pytorch_examples
from tests.support.mil_eval import assert_close, read, run

UNITS = ("--units", "cpu-and-ne")
POOL = 'max_pool(%last, kernel_sizes: [9, 9], pad_type: "same")'
TYPE = "fp16[1,64,128,128]"


def between_convs(path, *middle):
    """Ops that each read `%last`, between convolutions that are worth the ANE. No weights."""
    convs = ['conv(%last, %w, pad_type: "same")'] * 2
    lines = [
        f"func main(%v0: {TYPE}) {{",
        "const %w: fp16[64,64,3,3]",
        "const %wide: fp16[64,64,1,17]",
    ]
    for i, op in enumerate([*convs, *middle, *convs]):
        lines.append(f"%v{i + 1} = mil.{op.replace('%last', f'%v{i}')}")
    path.write_text("\n".join(["seamline-ir 1", *lines, f"return %v{len(middle) + 4}", "}", ""]))
    return path


@pytest.fixture
def model(tmp_path):
    return lambda *middle: between_convs(tmp_path / "model.slir", *middle)


def test_finds_fixes_that_pay_only_together(seamline, model):
    answer = seamline.json("fix", model("cumsum(%last, axis: 3)", POOL), *UNITS)
    assert answer["chosen"]["rewrites"] == ["cumsum_as_matmul", "chain_max_pool"]
    assert (answer["before"]["switches"], answer["chosen"]["switches"]) == (2, 0)
    assert answer["ranking"][0] == answer["chosen"]
    assert [trial["switches"] for trial in answer["ranking"][1:]] == [2, 2]


def test_a_refusal_is_drawn_only_where_the_refused_part_runs(seamline, model, tmp_path):
    (rules := tmp_path / "parts.rules").write_text(
        "version 1\nrewrite in_parts { match mil.relu(x) into mil.tanh(mil.cumsum(x, axis: 3)) }"
    )
    picture = tmp_path / "plan.svg"
    options = ["--rules", rules, "--strategy=greedy", "-o", picture]
    seamline.run("plan", model("relu(%last)"), *UNITS, *options)
    assert picture.read_text().count("the ANE has no cumsum") == 1


def test_a_named_rewrite_that_matches_nothing_is_reported(seamline, model):
    text = seamline.text("fix", model(POOL), "--with=chain_max_pool,unroll_lstm")
    assert re.findall(r"(\w+) matches nothing", text) == ["unroll_lstm"]


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        ("%y: fp16[?,?,?] = mil.tile(%x, %reps)", "cannot repeat an axis 0 times"),
        ("%y: fp16[?,?,?] = mil.matmul(%x, %w)", "the inner sizes differ: 8 and 16"),
        ("%y, %h = mil.rnn(%x, %h0, %w, %w)", "the inner sizes differ: 8 and 16"),
    ],
)
def test_no_shape_is_fixed_at_which_the_model_would_not_load(seamline, tmp_path, op, cause):
    (path := tmp_path / "m.slir").write_text(
        "seamline-ir 1\nfunc main(%x: fp16[1,1,?]) {\n"
        "flexible %x default [1, 1, 8] range 1 1 range 1 1 range 1 64\n"
        "const %w: fp16[16,16]\nconst %h0: fp16[1,16]\n"
        "%sizes = mil.shape(%x)\n%reps = mil.floor_div(%sizes, [1, 1, 16])\n"
        f"{op}\nreturn %y\n}}\n"
    )
    answer = seamline.json("fix", path, "--only", "static_shapes")
    assert answer["chosen"]["rewrites"] == []
    assert cause in answer["declined"][0]["reason"]
    answer = seamline.json("fix", path, "--only", "static_shapes", "--shape", "x=1x1x16")
    assert answer["chosen"]["rewrites"] and not answer["declined"]


def test_a_lossy_rewrite_runs_only_when_named(seamline, model):
    path = model('cast(%last, dtype: "fp32")', "tanh(%last)", 'cast(%last, dtype: "fp16")')
    answer = seamline.json("fix", path, *UNITS)
    assert answer["chosen"]["rewrites"] == []
    assert answer["possible"]["rewrites"] == ["fp32_to_fp16"]
    assert "--with fp32_to_fp16" in seamline.text("fix", path, *UNITS)
    named = seamline.json("fix", path, *UNITS, "--with", "fp32_to_fp16")
    assert (named["chosen"]["switches"], named["possible"]) == (0, None)


def test_a_rewrite_that_needs_missing_weights_is_shown_but_not_written(seamline, model, tmp_path):
    path = model('conv(%last, %wide, pad_type: "same")')
    answer = seamline.json("fix", path, *UNITS)
    assert answer["chosen"]["rewrites"] == []
    assert answer["possible"]["needs_weights"]
    output = tmp_path / "fixed.mlpackage"
    assert "needs the model's weights" in seamline.error(
        "fix", path, "--with", "split_conv_kernel", "-o", output
    )
    assert not output.exists()


def test_what_no_rewrite_fixes_gets_a_recipe(seamline, model):
    answer = seamline.json(
        "fix",
        model("tan(%last)", "acos(%last)", "softplus(%last)"),
        *UNITS,
        "--without",
        "tan_from_sin_cos,stable_softplus",
    )
    assert answer["chosen"]["rewrites"] == []
    assert {"unsupported", "hazard"} <= {left["kind"] for left in answer["remaining"]}
    assert all(left["recipe"] for left in answer["remaining"])


def test_a_users_rewrite_is_a_candidate(seamline, model, tmp_path):
    rules = tmp_path / "mine.rules"
    rules.write_text(
        "version 1\nrewrite my_asin { match mil.asin(x)\n"
        "into mil.atan(mil.mul(x, mil.rsqrt(mil.sub(1.0, mil.square(x))))) }"
    )
    answer = seamline.json("fix", model("asin(%last)"), *UNITS, "--rules", rules)
    assert answer["before"]["switches"] == 2
    assert answer["chosen"]["rewrites"] == ["my_asin"]


def test_opt_runs_one_rewrite_and_fix_draws_both_plans(seamline, model, tmp_path):
    path = model("tan(%last)")
    seamline.run("opt", path, "--passes", "rewrite=tan_from_sin_cos", "-o", tmp_path / "out.slir")
    assert "mil.tan(" not in (tmp_path / "out.slir").read_text()
    seamline.run("fix", path, *UNITS, "-o", tmp_path / "fix.dot")
    assert "After" in (tmp_path / "fix.dot").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--with", "fp32_to_fp61"], "did you mean 'fp32_to_fp16'?"),
        (["--with", "unroll_lstm", "--without", "unroll_lstm"], "both asked for and excluded"),
        (["--set", "max_lenght=5"], "did you mean 'max_length'?"),
        (["--set", "max_length=many"], "max_length takes a number"),
    ],
)
def test_bad_options(seamline, model, flags, message):
    assert message in seamline.error("fix", model("tan(%last)"), *flags)


@pytest.mark.parametrize("case", ["cumsum_w", "max_pool_k15", "tan", "sinh", "cosh"])
def test_the_ane_supports_every_op_of_a_fixed_probe(seamline, corpus, tmp_path, case):
    def refused(path):
        return [
            op for op in seamline.json("plan", path, *UNITS)["ops"] if "ane" not in op["supported"]
        ]

    source = corpus / "placements/in-context" / case / "model.mlpackage"
    seamline.run("fix", source, *UNITS, "-o", tmp_path / "fixed.mlpackage")
    assert refused(source)
    assert not refused(tmp_path / "fixed.mlpackage")


def test_the_story_in_the_docs(seamline, tmp_path):
    torch = dict(np.load(pytorch_examples.FOLDER / "detector.npz"))
    _, digest = pytorch_examples.detector_script()
    assert torch["script"] == digest, "run tests/examples/make_pytorch_examples.py again"
    detector = pytorch_examples.package_with_weights("detector", tmp_path)

    page = pytorch_examples.GUIDE.read_text()
    (session,) = re.findall(r"```console\n(.*?)```", page, re.DOTALL)
    command, *shown = session.splitlines()
    printed = seamline.text(*shlex.split(command)[2:], cwd=tmp_path)
    strips = [line for line in shown if line.startswith(("before", "after"))]
    assert len(strips) == 2
    assert set(strips) <= set(printed.splitlines())

    inputs = {"x": pytorch_examples.detector_input()}
    fixed = run(read(tmp_path / "fixed.mlpackage"), inputs)
    assert_close({"y": fixed["y"][pytorch_examples.DETECTOR_SAMPLE]}, {"y": torch["y"]}, 2**-7)
    assert_close(fixed, run(read(detector), inputs), 2**-7)


@pytest.mark.parametrize(
    ("name", "flags", "words"),
    [
        ("a.csv", [], "rewritten as matmul"),
        ("a.explorer.json", [], "rewritten as matmul"),
        ("a.svg", [], "rewritten: cumsum"),
        ("a.svg", ["--around", "running_sum"], "rewritten as matmul"),
    ],
)
def test_every_file_marks_what_was_rewritten(seamline, root, tmp_path, name, flags, words):
    model = root / "tests/examples/keyword_spotter.mlpackage"
    seamline.run("fix", model, *flags, "-o", tmp_path / name)
    assert words in (tmp_path / name).read_text()
