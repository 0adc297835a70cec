"""Each hazard fires on its own kind of graph, and not on the nearest one that is sound."""

import pytest

ROWS, SUMS = "fp16[8,64]", "fp16[8,1]"
VARIANCE = f"""%s: {ROWS} = mil.square(x: %x)
%v: {SUMS} = mil.reduce_mean(x: %s, axes: [-1], keep_dims: true)"""
NORM = f"%v: {SUMS} = mil.reduce_l2_norm(x: %x, axes: [-1], keep_dims: true)"


def rows(*lines):
    return f"%x: {ROWS}", "\n".join(lines)


def over(root):
    return f"%r: {SUMS} = mil.{root}\n%y: {ROWS} = mil.real_div(x: %x, y: %r)"


def guarded(epsilon):
    return rows(VARIANCE, f"%e: {SUMS} = mil.add(x: %v, y: fp16[]({epsilon}))", over("sqrt(x: %e)"))


def with_epsilon(op, epsilon, x="%x", type=ROWS):
    return f"%y: {type} = mil.{op}(x: {x}, epsilon: fp16[]({epsilon}))"


def conv(length, kernel, stride):
    return (
        f"%x: fp16[1,8,{length}]",
        f"const %w: fp16[8,8,{kernel}]\n%y = mil.conv(x: %x, weight: %w, strides: [{stride}])",
    )


def state(width):
    return f"%s: state<fp16[1,{width}]>", f"%y: fp16[1,{width}] = mil.read_state(input: %s)"


def select(shapes):
    return (
        "%x: fp16[1,4,?,8], %c: bool[1,1,?,8]",
        f"""flexible %x default [1, 4, 8, 8] {shapes.format(4)}
        flexible %c default [1, 1, 8, 8] {shapes.format(1)}
        %y: fp16[1,4,?,8] = mil.select(cond: %c, a: fp16[](0.0), b: %x)""",
    )


def scaled(dtype, constant):
    return f"%x: {dtype}[8]", f"%y: {dtype}[8] = mil.mul(x: {constant}, y: %x)"


def cast_factor(value):
    cast = f'%c: fp16[] = mil.cast(x: fp32[]({value}), dtype: "fp16")'
    return rows(cast, f"%y: {ROWS} = mil.mul(x: %x, y: %c)")


SOFTMAX = f"%p: {ROWS} = mil.softmax(x: %x, axis: -1)"
CASES = [
    ("infinite_factor", scaled("fp32", "fp32[](inf)"), scaled("fp32", "fp32[](-3e38)")),
    ("infinite_factor", cast_factor("-1e9"), cast_factor("-65504.0")),
    ("root_without_epsilon", rows(VARIANCE, over("sqrt(x: %v)")), rows(over("sqrt(x: %x)"))),
    ("root_without_epsilon", guarded("1e-12"), guarded("1e-6")),
    (
        "root_without_epsilon",
        rows(VARIANCE, with_epsilon("rsqrt", "0.0", "%v", SUMS)),
        rows(VARIANCE, with_epsilon("rsqrt", "1e-5", "%v", SUMS)),
    ),
    (
        "root_without_epsilon",
        rows(NORM, over("maximum(x: %v, y: fp16[](1e-12))")),
        rows(NORM, over("maximum(x: %v, y: fp16[](1e-4))")),
    ),
    (
        "root_without_epsilon",
        rows(with_epsilon("layer_norm", "1e-12")),
        rows(with_epsilon("layer_norm", "1e-5")),
    ),
    (
        "log_of_softmax",
        rows(SOFTMAX, with_epsilon("log", "0.0", "%p")),
        rows(SOFTMAX, with_epsilon("log", "1e-6", "%p")),
    ),
    ("conv_stride_compile", conv(100, 3, 5), conv(100, 5, 5)),
    ("long_strided_conv", conv(20000, 8, 4), conv(16000, 8, 4)),
    ("state_width", state(100), state(4)),
    (
        "softplus_overflow",
        rows(f"%y: {ROWS} = mil.softplus(x: %x)"),
        rows("const %b: fp16[64]\n%a = mil.softplus(x: %x)\n%y = mil.mul(x: %a, y: %b)"),
    ),
    (
        "instance_norm_rank",
        ("%x: fp32[1,4,8,8,8]", "%y: fp32[1,4,8,8,8] = mil.instance_norm(x: %x)"),
        ("%x: fp32[1,4,8,8]", "%y: fp32[1,4,8,8] = mil.instance_norm(x: %x)"),
    ),
    (
        "select_broadcast_ranged",
        select("range 1 1 range {0} {0} range 1 16 range 8 8"),
        select("shape [1, {0}, 8, 8] shape [1, {0}, 16, 8]"),
    ),
]


@pytest.fixture
def hazards(seamline, tmp_path):
    def find(inputs, body, *flags):
        path = tmp_path / "model.slir"
        head = 'seamline-ir 1\nformat "mlprogram"'
        path.write_text(f"{head}\nfunc main({inputs}) {{\n{body}\nreturn %y\n}}")
        return seamline.json("plan", path, *flags)["hazards"]

    return find


@pytest.mark.parametrize(("rule", "risky", "sound"), CASES, ids=[case[0] for case in CASES])
def test_a_hazard_tells_the_risky_from_the_sound(hazards, rule, risky, sound):
    [hazard] = hazards(*risky)
    assert hazard["rule"] == rule
    assert hazard["certainty"] and hazard["source"] and hazard["fix"]
    assert hazards(*sound) == []


def test_a_device_that_is_left_out_has_no_hazards(hazards):
    assert hazards(*state(33), "-u", "cpu-and-ne")
    assert hazards(*state(33), "-u", "cpu-and-gpu") == []


def test_every_built_in_hazard_states_its_certainty_and_evidence(root):
    rules = [
        rule.partition("\n}")[0]
        for path in (root / "targets").rglob("*.rules")
        for rule in path.read_text().split("\nhazard ")[1:]
    ]
    assert rules
    for rule in rules:
        assert all(f" {clause} " in rule for clause in ("certainty", "evidence", "source")), rule


@pytest.mark.parametrize(
    "model",
    [
        "placements/speech/kokoro-generator/model.mlpackage",
        "placements/language/qwen3.5-chunk-a-stateless/model.mlpackage",
        "placements/in-context/conv_s5/model.mlpackage",
        "models/mlmodelc/fixture_stateful.mlmodelc",
    ],
)
def test_one_report_does_not_accuse_a_network_that_runs(seamline, corpus, model):
    found = seamline.json("plan", corpus / model, "-t", "m2-ultra")["hazards"]
    assert [hazard["rule"] for hazard in found if hazard["certainty"] == "reported_once"] == []
