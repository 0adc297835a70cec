"""`plan`, `explain`, `inspect` and `opt`, as a user runs them."""

import shutil

import pytest

TEXT_IR = """seamline-ir 1
func main(%x: fp16[1,8,16,16]) {
  %a = mil.relu(%x)
  %b = mil.acos(%a)
  %c = mil.add(%a, %b)
  return %c
}
"""


@pytest.fixture
def example(root):
    return root / "tests/examples/keyword_spotter.mlpackage"


@pytest.fixture
def tiny(tmp_path):
    path = tmp_path / "tiny.slir"
    path.write_text(TEXT_IR)
    return path


def test_json_has_the_fields_of_the_interface(seamline, tiny):
    plan = seamline.json("plan", tiny, "--target", "bare", "--allow", "relu,add")
    assert (plan["schema"], plan["model"], plan["target"]) == (1, "tiny.slir", "bare")
    acos = plan["ops"][1]
    wanted = {"function": "main", "index": 1, "op": "acos", "output": "b", "device": "cpu"}
    wanted |= {"supported": ["cpu"], "region": 1, "why": "unsupported"}
    assert {key: acos[key] for key in wanted} == wanted
    assert acos["reasons"][0].keys() >= {"device", "rule", "message", "evidence"}
    assert [(s["from"], s["to"], s["at"], s["bytes"]) for s in plan["switches"]] == [
        ("npu", "cpu", "b", 4096),
        ("cpu", "npu", "c", 4096),
    ]
    assert [region["device"] for region in plan["regions"]] == ["npu", "cpu", "npu"]
    assert sum(op["cost"] for op in plan["ops"]) == pytest.approx(1)
    assert plan["blockers"] == []


def test_the_example_switches_for_the_reasons_it_was_built_with(seamline, example):
    plan = seamline.json("plan", example, "--units", "cpu-and-ne")
    assert len(plan["switches"]) == 6
    assert [plan["ops"][cause["ops"][0]]["op"] for cause in plan["causes"][:2]] == [
        "max_pool",
        "cumsum",
    ]
    assert (plan["causes"][0]["found"], plan["causes"][0]["limit"]) == ("15", "8")


def test_a_causes_gain_is_what_allowing_its_ops_wins(seamline, example):
    before = seamline.json("plan", example, "--units", "cpu-and-ne")
    after = seamline.json("plan", example, "--units", "cpu-and-ne", "--allow", "max_pool")
    gain = before["estimate"]["rough_latency_ms"] - after["estimate"]["rough_latency_ms"]
    assert before["causes"][0]["gain_ms"] == pytest.approx(gain)


@pytest.mark.parametrize(
    ("spelling", "devices"),
    [
        ("ALL", {"cpu", "gpu", "ane"}),
        ("ComputeUnit.CPU_AND_NE", {"cpu", "ane"}),
        (".cpuAndNeuralEngine", {"cpu", "ane"}),
        ("MLComputeUnitsCPUAndGPU", {"cpu", "gpu"}),
        ("cpu-only", {"cpu"}),
    ],
)
def test_units_limit_the_devices(seamline, example, spelling, devices):
    plan = seamline.json("plan", example, "--units", spelling)
    assert {device for op in plan["ops"] for device in op["supported"]} == devices


def test_an_op_that_no_rule_knows_is_unknown(seamline, tiny):
    tiny.write_text(TEXT_IR.replace("%b = mil.acos", "%b: fp16[1,8,16,16] = mil.from_the_future"))
    op = seamline.json("plan", tiny)["ops"][1]
    assert (op["device"], op["unknown"]) == ("cpu", True)
    assert {reason["evidence"] for reason in op["reasons"]} == {"unknown"}


def test_several_cases_list_the_ops_that_differ(seamline, example):
    matrix = seamline.json("plan", example, "--units", "cpu-and-ne,cpu-only")
    assert [case["label"] for case in matrix["cases"]] == ["m4 cpu-and-ne", "m4 cpu-only"]
    assert len(matrix["differences"]) == matrix["cases"][0]["totals"]["devices"]["ane"]["ops"]
    assert {tuple(op["devices"]) for op in matrix["differences"]} == {("ane", "cpu")}


@pytest.mark.parametrize("units", ["cpu-only", "cpu-and-gpu"])
def test_a_device_that_the_units_exclude_is_not_put_down_to_cost(seamline, example, units):
    rows = seamline.text("plan", example, "--units", f"all,{units}").splitlines()
    assert next(row for row in rows if "stem_down" in row).endswith("compute units")


def test_many_models_go_on_past_a_bad_file(seamline, example, tiny, tmp_path):
    paths = [example, tmp_path / "gone.onnx", tiny]
    models = seamline.json("plan", *paths, status=2)["models"]
    assert [model["path"] for model in models] == [str(path) for path in paths]
    assert [model["cases"][0]["totals"]["ops"] for model in (models[0], models[2])] == [41, 3]
    assert "no such file" in models[1]["error"]
    done = seamline.run("plan", *paths, status=2)
    assert "tiny.slir" in done.stdout
    assert "gone.onnx: cannot open" in done.stderr


def test_the_same_input_gives_the_same_bytes(seamline, example):
    for command in (["plan", "--json"], ["plan", "--ops"], ["inspect", "--ir"], ["opt"]):
        first = seamline.text(*command, example)
        assert first == seamline.text(*command, example)
        assert "\x1b" not in first


def test_explain_gives_rule_source_and_neighbours(seamline, example):
    about = seamline.json("explain", example, "context_pool")
    refusal = next(reason for reason in about["op"]["reasons"] if reason["device"] == "ane")
    assert refusal["source"] and refusal["evidence"] == "measured"
    assert about["inputs"][0]["from"]["device"] == "ane"
    assert {rule["device"] for rule in about["accepted_by"]} == {"cpu", "gpu"}
    assert "did you mean 'context_pool'" in seamline.error("explain", example, "context_pol")


def test_explain_says_why_a_pattern_does_not_match(seamline, tiny, tmp_path):
    rules = tmp_path / "my.rules"
    rules.write_text("version 1 dialect mil composite pair { match acos(tanh(_)) }")
    about = seamline.json("explain", tiny, "b", "--rules", rules, "--pattern", "pair")
    assert not about["patterns"][0]["matched"]
    assert "tanh" in about["patterns"][0]["text"] and "relu" in about["patterns"][0]["text"]


def test_opt_writes_text_that_plans_the_same(seamline, example, tmp_path):
    out = tmp_path / "out.slir"
    report = seamline.json("opt", example, "--passes", "merge-regions", "-o", out)
    assert (report["before"]["regions"], report["after"]["regions"]) == (41, 7)
    assert out.read_text().count("@device") == 7
    again = tmp_path / "again.slir"
    seamline.run("opt", out, "--merge-regions", "-o", again)
    for text in (out, again):
        assert seamline.json("plan", text)["totals"] == seamline.json("plan", example)["totals"]


def test_opt_prints_the_ir_after_a_pass(seamline, tiny):
    text = seamline.text("opt", tiny, "-t", "bare", "--allow", "relu", "--print-after", "place")
    assert 'mil.relu(x: %x, @on: ["npu"])' in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "m44"], "unknown target 'm44'"),
        (["--tagret", "m4"], "did you mean '--target'"),
        (["--units", "npu"], "unknown compute units 'npu'"),
        (["--strategy", "best"], "unknown strategy 'best'"),
        (["--function", "decode"], "no function 'decode'; the model has main"),
        (["--shape", "x=1x"], "expected sizes"),
        (["--target", "ethos-u55-128"], "does not run mlprogram models"),
        (["--target", "bare", "--units", "cpu-only"], "--units does not apply"),
        (["--memory-mode", "Sram_Only"], "--memory-mode does not apply"),
        (["-o", "plan.txt"], "must end in one of"),
        (["-o", "nowhere/plan.json"], "there is no folder"),
    ],
)
def test_bad_usage_names_its_cause(seamline, tiny, arguments, message):
    assert message in seamline.error("plan", tiny, *arguments, cwd=tiny.parent)


def test_an_output_never_lands_in_the_input(seamline, example, tmp_path):
    model = shutil.copytree(example, tmp_path / "m.mlpackage")
    assert "would change the input" in seamline.error("plan", model, "-o", model / "Manifest.json")
    assert (model / "Manifest.json").read_bytes() == (example / "Manifest.json").read_bytes()


def test_with_most_sizes_unknown_causes_rank_by_their_ops(seamline, tmp_path):
    (model := tmp_path / "open.slir").write_text("""seamline-ir 1
        func main(%x: fp16[?,8], %n: fp16[4]) {
          %m = mil.asin(%n)  %a = mil.acos(%x)  %b = mil.acos(%a)
          return %b, %m
        }""")
    plan = seamline.json("plan", model)
    assert [[plan["ops"][i]["op"] for i in cause["ops"]] for cause in plan["causes"]] == [
        ["acos", "acos"],
        ["asin"],
    ]
    text = seamline.text("plan", model)
    assert "unknown, as most sizes are" in text and "of cost" not in text
    seamline.run("plan", model, "-o", tmp_path / "a.html")
    assert '"value":"unknown","hint":"as most sizes are"' in (tmp_path / "a.html").read_text()


def test_a_fix_gives_a_time_that_leaves_ops_out_as_a_bound(seamline, tmp_path):
    (model := tmp_path / "open.slir").write_text("""seamline-ir 1
        func main(%x: fp16[?,8], %n: fp16[1,64]) {
          %m = mil.cumsum(%n, axis: 1)  %a = mil.acos(%x)
          return %a, %m
        }""")
    assert seamline.json("fix", model)["before"]["uncosted_ops"] == 1
    (row,) = [line for line in seamline.text("fix", model).splitlines() if "(as it is)" in line]
    assert "≥ " in row


@pytest.mark.parametrize(
    ("names", "modules"),
    [
        (["a", "b", "clip/c"], [None, None, "clip"]),
        (["a", "clip/b", "clip/c"], ["clip", "clip", "clip"]),
    ],
)
def test_a_stray_scope_is_not_taken_for_the_whole_models(seamline, tmp_path, names, modules):
    a, b, c = (f'%"{name}"' for name in names)
    (model := tmp_path / "m.slir").write_text(f"""seamline-ir 1
        func main(%x: fp16[1,8]) {{
          {a} = mil.relu(%x)  {b} = mil.relu({a})  {c} = mil.relu({b})
          return {c}
        }}""")
    assert [op.get("source") for op in seamline.json("plan", model)["ops"]] == modules


def test_a_package_without_weights_is_written_with_a_warning(seamline, example, tmp_path):
    for command in ("fix", "opt"):
        done = seamline.run(command, example, "-o", tmp_path / "out.mlpackage")
        assert "out.mlpackage lacks weights" in done.stderr
