"""`seamline verify`: which op it blames, and what it lets pass."""

from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support.packages import convert
from tests.support.running import constant, input_flags, text_model

RANDOM = np.random.default_rng(0)


def h(*shape, scale=1.0):
    return (scale * RANDOM.normal(size=shape)).astype(np.float16)


def fault_of(seamline, *args):
    report = seamline.json("verify", *args, status=1)
    assert not report["passed"]
    return report["first_fault"]["kind"], report["first_fault"]["output"]


def rms_norm(folder, gain):
    return text_model(
        folder,
        "%x: fp16[4,64]",
        constant("blocks_0_up_weight", h(64, 64, scale=gain / 8)),
        "%up = mil.linear(%x, %blocks_0_up_weight)",
        "%squares = mil.square(%up)",
        "%total = mil.reduce_sum(%squares, [-1], true)",
        "%inverse = mil.rsqrt(%total)",
        "%y = mil.mul(%up, %inverse)",
        "return %y",
    )


@pytest.mark.parametrize(
    ("gain", "fault"),
    [(50, ("overflow", "total")), (500, ("overflow", "squares")), (3e-5, ("underflow", "squares"))],
)
def test_a_norm_breaks_at_the_op_that_leaves_fp16(seamline, tmp_path, gain, fault):
    assert fault_of(seamline, rms_norm(tmp_path, gain)) == fault


def test_a_healthy_norm_passes_unless_the_tolerance_is_tight(seamline, tmp_path):
    report = seamline.json("verify", rms_norm(tmp_path, 1))
    assert (report["passed"], report["first_fault"]) == (True, None)
    assert 1e-5 < report["outputs"][0]["error"] < 3e-3
    assert fault_of(seamline, rms_norm(tmp_path, 1), "--tolerance=1e-6") == ("drift", "up")


def test_the_report_gives_the_module_the_ranges_and_the_remedy(seamline, tmp_path):
    model = rms_norm(tmp_path, 500)
    fault = seamline.json("verify", model, status=1)["first_fault"]
    assert (fault["op"], fault["module"]) == ("square", "blocks.0")
    (low, high), (_, square) = fault["inputs"][0]["range"], fault["expected_range"]
    assert max(-low, high) ** 2 == pytest.approx(square, 1e-2)
    divisor = float(fault["remedy"].removeprefix("Divide the input by ").split()[0])
    assert 1000 < square / divisor**2 < 65504
    assert "Neural Engine's own arithmetic" in " ".join(
        seamline.text("verify", model, status=1).split()
    )


def test_cancellation_drifts_or_gives_nan(seamline, tmp_path):
    lines = ["%far = mil.add(%x, fp16[](3000.0))", "%back = mil.sub(%far, fp16[](3000.0))"]
    model = text_model(tmp_path, "%x: fp16[64]", *lines, "%y = mil.relu(%back)", "return %y")
    assert fault_of(seamline, model) == ("drift", "back")
    lines += ["%r = mil.sub(%back, %x)", "%s = mil.add(%r, fp16[](0.01))", "%y = mil.sqrt(%s)"]
    assert fault_of(seamline, text_model(tmp_path, "%x: fp16[64]", *lines, "return %y")) == (
        "nan",
        "y",
    )


def masked(folder, *then):
    return text_model(
        folder,
        "%x: fp16[4,4]",
        constant("wide", np.triu(np.full((4, 4), -1e9, np.float32), 1)),
        '%mask = mil.cast(%wide, "fp16")',
        "%scores = mil.add(%x, %mask)",
        "%p = mil.softmax(%scores)",
        *then,
    )


def test_a_mask_that_overflows_is_not_blamed(seamline, tmp_path):
    report = seamline.json("verify", masked(tmp_path, "return %p"))
    assert [fault["output"] for fault in report["harmless"]] == ["mask"]
    later = ["%big = mil.mul(%p, fp16[](20.0))", "%y = mil.exp(%big)", "return %y"]
    assert fault_of(seamline, masked(tmp_path, *later)) == ("overflow", "y")


def test_a_fault_is_found_inside_a_loop(seamline, tmp_path):
    from coremltools.converters.mil import Builder as mb
    from coremltools.converters.mil.mil import types

    def build(x):
        return mb.while_loop(
            _cond=lambda i, _: mb.less(x=i, y=9),
            _body=lambda i, v: (mb.add(x=i, y=1), mb.mul(x=v, y=np.float16(8), name="grown")),
            loop_vars=(0, x),
        )[1]

    model = convert(build, [mb.TensorSpec((4,), types.fp16)], tmp_path / "m.mlpackage")
    assert fault_of(seamline, model) == ("overflow", "grown")


def test_a_function_of_positive_numbers_gets_positive_inputs(seamline, tmp_path):
    model = text_model(tmp_path, "%x: fp16[64]", "%y = mil.sqrt(%x)", "return %y")
    assert seamline.json("verify", model)["passed"]
    assert fault_of(seamline, model, *input_flags(tmp_path, {"x": h(64)})) == ("nan", "y")


def chain(folder, name, middle, output="y"):
    lines = ["%a = mil.tanh(%x)", f"%b = mil.{middle}", "%c = mil.exp(%b)"]
    lines += [f"%{output} = mil.cumsum(%c)", f"return %{output}"]
    return text_model(folder, "%x: fp32[8]", *lines, name=name)


def test_two_models_part_at_the_first_tensor_that_differs(seamline, tmp_path):
    a = chain(tmp_path, "a", "mul(%a, 2.0)")
    assert seamline.json("verify", a, chain(tmp_path, "b", "add(%a, %a)", "renamed"))["passed"]
    assert fault_of(seamline, a, chain(tmp_path, "c", "mul(%a, 2.01)")) == ("drift", "b")
    other = text_model(tmp_path, "%x: fp32[8]", "%y = mil.tile(%x, [2])", "return %y", name="d")
    assert (
        seamline.json("verify", a, other, status=1)["outputs"][0]["problem"]
        == "is fp32[16], not fp32[8]"
    )
    wider = text_model(tmp_path, "%x: fp32[9]", "return %x", name="e")
    assert "e.slir: does not take the inputs of" in seamline.error("verify", a, wider)


def test_two_models_are_compared_at_each_shape(seamline, tmp_path):
    import coremltools as ct
    from coremltools.converters.mil import Builder as mb
    from coremltools.converters.mil.mil import get_new_symbol

    def package(name, build):
        inputs = [ct.TensorType("x", ct.EnumeratedShapes([(4,), (6,)]))]
        return convert(build, [mb.TensorSpec((get_new_symbol(),))], tmp_path / name, inputs=inputs)

    a = package("a.mlpackage", lambda x: mb.reduce_mean(x=x, keep_dims=True, name="y"))
    b = package(
        "b.mlpackage", lambda x: mb.mul(x=mb.reduce_sum(x=x, keep_dims=True), y=0.25, name="y")
    )
    cases = seamline.json("verify", a, b, status=1)["cases"]
    assert [(c["inputs"][0]["shape"], c["passed"]) for c in cases] == [([4], True), ([6], False)]
    assert seamline.json("verify", a, b, "--shape=x=4")["passed"]


def test_two_models_are_compared_in_each_function_and_over_several_calls(seamline, tmp_path):
    def model(name, combine):
        lines = [
            "%y = mil.relu(%x)",
            "return %y",
            "}",
            "func step(%x: fp32[4], %s: state<fp32[4]>) {",
        ]
        lines += ["%old = mil.read_state(%s)", f"%new = mil.{combine}(%x, %old)"]
        return text_model(
            tmp_path, "%x: fp32[4]", *lines, "mil.write_state(%s, %new)", "return %old", name=name
        )

    a, b = model("a", "add"), model("b", "sub")
    fault = seamline.json("verify", a, b, status=1)["first_fault"]
    assert (fault["function"], fault["call"], fault["output"]) == ("step", 2, "new")
    assert seamline.json("verify", a, b, "--calls=1")["passed"]
    assert seamline.json("verify", a, b, "--function=main")["passed"]


def test_pictures_show_the_fault_and_keep_names_as_text(seamline, tmp_path):
    lines = [f"%v{i + 1} = mil.abs(%v{i})" for i in range(60)]
    lines += ['%"<b>&" = mil.mul(%v60, fp16[](60000.0))', 'return %"<b>&"']
    files = [tmp_path / f"errors.{kind}" for kind in ("svg", "html", "csv")]
    model = text_model(tmp_path, "%v0: fp16[64]", *lines)
    seamline.run("verify", model, *(f"--output={file}" for file in files), status=1)
    texts = [text.strip() for text in ElementTree.parse(files[0]).getroot().itertext()]
    assert {"First fault: overflow", "<b>&", "7 ops"} <= set(texts)
    page = files[1].read_text()
    assert "<b>" not in page
    assert (page.count("<svg"), page.count("</title></rect>")) == (2, 61)
    assert len(files[2].read_text().splitlines()) == 62
