"""Fusion experiments can be believed: limits hold inside composites, `opt` compares one target with
and without the experiment, and a fusion can state its time."""

import pytest

MODEL = """seamline-ir 1
func main(%x: fp32[1,8,32,32]) {
  const %wide: fp32[8,8,7,7]
  const %narrow: fp32[8,8,3,3]
  %stem = mil.conv(%x, %wide, pad_type: "same")
  %stem_relu = mil.relu(%stem)
  %body = mil.conv(%stem_relu, %narrow, pad_type: "same")
  %body_relu = mil.relu(%body)
  return %body_relu
}
"""
SUPPORT = "support mine on npu { match conv | relu }\n"
LIMIT = "limit small on npu { match conv(x, weight: w)  require w.shape[-1] <= 3 }\n"
REFUSAL = "refuse small on npu { match conv(x, weight: w)  where w.shape[-1] > 3 }\n"
REWRITE = "rewrite as_clip { match relu(x)  into mil.maximum(x, 0.0) }\n"


def fusion(clause=""):
    return f"composite fused on npu {{ match relu(c @ conv(x))  atomic  {clause} }}\n"


@pytest.fixture
def job(tmp_path, monkeypatch):
    """The arguments for the model on `bare`, with a --rules file for each keyword."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.slir").write_text(MODEL)

    def arguments(tried=None, **files):
        args = ["m.slir", "--target", "bare"]
        for name, text in {**files, **({"tried": tried} if tried else {})}.items():
            (tmp_path / f"{name}.rules").write_text("version 1\ndialect mil\n" + text)
            args += ["--try" if name == "tried" else "--rules", f"{name}.rules"]
        return args

    return arguments


def devices(plan):
    return [op["device"] for op in plan["ops"]]


def times(plan):
    return [op["ms"] for op in plan["ops"]]


@pytest.mark.parametrize("bound", [LIMIT, REFUSAL], ids=["limit", "refuse-where"])
@pytest.mark.parametrize("layout", ["target-first", "fusion-first", "one-file"])
def test_a_limit_holds_inside_a_composite(seamline, job, bound, layout):
    files = {
        "target-first": {"a": SUPPORT + bound, "b": fusion()},
        "fusion-first": {"a": fusion(), "b": SUPPORT + bound},
        "one-file": {"a": SUPPORT + bound + fusion()},
    }[layout]
    plan = seamline.json("plan", *job(**files))
    assert devices(plan) == ["cpu", "npu", "npu", "npu"]
    assert plan["ops"][0]["reasons"][0]["rule"] == "small"
    assert [composite["ops"] for composite in plan["composites"]] == [[2, 3]]


def test_explain_names_the_limit_that_stops_a_composite(seamline, job):
    args = job(a=SUPPORT + LIMIT, b=fusion())
    text = seamline.text("explain", args[0], "stem_relu", *args[1:], "--pattern", "fused")
    assert "breaks the limit small" in " ".join(text.split())


def test_disable_lifts_a_limit(seamline, job):
    plan = seamline.json("plan", *job(a=SUPPORT + LIMIT, b="disable small\n" + fusion()))
    assert devices(plan) == ["npu"] * 4
    assert len(plan["composites"]) == 2


def test_a_composite_may_hold_an_op_that_is_refused_on_its_own(seamline, job):
    target = "support mine on npu { match conv }\nrefuse lone on npu { match relu }\n"
    assert devices(seamline.json("plan", *job(a=target))) == ["npu", "cpu", "npu", "cpu"]
    assert devices(seamline.json("plan", *job(a=target, b=fusion()))) == ["npu"] * 4


def test_a_built_in_limit_holds_inside_a_composite(seamline, job, tmp_path):
    job(a="composite fused on ane { match relu(max_pool(x))  atomic }")
    for width, fused in ((3, True), (15, False)):
        (tmp_path / "m.slir").write_text(
            "seamline-ir 1\nfunc main(%x: fp16[1,8,64,64]) {\n"
            f"  %p = mil.max_pool(%x, [1, {width}], strides: [1, 1])\n"
            "  %r = mil.relu(%p)\n  return %r\n}\n"
        )
        plan = seamline.json("plan", "m.slir", "--target", "m4", "--rules", "a.rules")
        assert ("ane" in plan["ops"][0]["supported"]) == fused
        assert bool(plan["composites"]) == fused


@pytest.mark.parametrize("experiment", [fusion(), REWRITE], ids=["composite", "rewrite"])
@pytest.mark.parametrize("name", ["b", "tried"])
def test_before_is_the_target_without_the_experiment(seamline, job, experiment, name):
    alone = seamline.json("plan", *job(a=SUPPORT + LIMIT))
    together = seamline.json("plan", *job(a=SUPPORT + LIMIT, b=experiment))
    args = job(a=SUPPORT + LIMIT, **{name: experiment})
    result = seamline.json("opt", *args)
    assert result["before"]["accelerator_regions"] == 3
    assert result["before"]["estimate"]["ms"] == alone["estimate"]["ms"]
    assert result["after"]["estimate"]["ms"] == together["estimate"]["ms"]
    assert (result["target_rules"], result["experiment_rules"]) == (["a.rules"], [f"{name}.rules"])
    text = seamline.text("opt", *args)
    assert "on both sides: a.rules" in text
    assert f"only after: {name}.rules" in text


def test_with_try_a_composite_can_belong_to_the_target(seamline, job):
    result = seamline.json("opt", *job(a=SUPPORT + LIMIT + fusion(), tried="disable small"))
    assert (result["before"]["regions"], result["after"]["regions"]) == (3, 2)


def test_files_that_neither_fuse_nor_rewrite_are_the_experiment_if_nothing_else_is(seamline, job):
    result = seamline.json("opt", *job(a=SUPPORT))
    assert (result["target_rules"], result["experiment_rules"]) == ([], ["a.rules"])
    assert [result[side]["accelerator_regions"] for side in ("before", "after")] == [0, 4]
    result = seamline.json("opt", *job(a=SUPPORT), "--passes", "dead-code")
    assert (result["target_rules"], result["experiment_rules"]) == (["a.rules"], [])


def test_a_fusion_that_states_nothing_saves_nothing(seamline, job):
    result = seamline.json("opt", *job(a=SUPPORT, tried=fusion()))
    assert result["after"]["regions"] == 2
    assert result["after"]["estimate"]["ms"] == pytest.approx(result["before"]["estimate"]["ms"])


def test_a_fusion_states_its_time_and_its_ops_share_it(seamline, job):
    target = SUPPORT + "cost c on npu { match conv  ms 3 }\ncost r on npu { match relu  ms 1 }\n"
    for clause, expected in (("ms 2", [1.5, 0.5]), ("saves 1", [2.25, 0.75]), ("saves 9", [0, 0])):
        plan = seamline.json("plan", *job(a=target, b=fusion(clause)))
        assert times(plan) == pytest.approx(expected * 2)


def test_flops_and_traffic_are_the_work_that_a_plan_reports(seamline, job):
    costs = "cost c { match conv  ms flops(op) }\ncost r { match relu  ms traffic(op) }\n"
    plan = seamline.json("plan", *job(a=SUPPORT + costs))
    assert times(plan)[2:] == pytest.approx([2 * 8 * 8 * 9 * 32 * 32, 2 * 8 * 32 * 32 * 4])
    assert times(plan)[2] == plan["ops"][2]["flops"]


@pytest.mark.parametrize(
    ("clause", "message"),
    [("ms 1  saves 1", "not both"), ("ms -1", "a.rules:3"), ('ms "fast"', "a.rules:3")],
)
def test_a_wrong_time_is_an_error(seamline, job, clause, message):
    assert message in seamline.error("plan", *job(a=fusion(clause)))
