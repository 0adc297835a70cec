"""`diff` and `--recorded`, as a user runs them."""

import json

import onnx
import pytest


@pytest.fixture(scope="module")
def model(root):
    return root / "tests/examples/keyword_spotter.mlpackage"


@pytest.fixture
def capture(seamline, model):
    """What a Mac would record if the prediction were right."""
    plan = seamline.json("plan", model, "--target", "m2", "--units", "cpu-and-ne")
    keys = ("function", "op", "output", "supported", "cost")
    ops = [{key: op[key] for key in keys} | {"preferred": op["device"]} for op in plan["ops"]]
    return {"schema": 1, "chip": "Apple M2", "compute_units": "CPU_AND_NE", "ops": ops}


@pytest.fixture
def save(tmp_path):
    def write(document):
        path = tmp_path / "record.json"
        path.write_text(json.dumps(document))
        return path

    return write


def refuse_a_conv(capture):
    op = next(op for op in capture["ops"] if op["op"] == "conv" and op["preferred"] == "ane")
    op.update(preferred="cpu", supported=["cpu"], messages={"ane": "Too wide\x1b[2J"})
    return op["output"]


def test_chip_and_units_come_from_the_record_unless_given(seamline, model, capture, save):
    diff = seamline.json("diff", model, save(capture))
    assert (diff["target"], diff["compute_units"]) == ("m2", "cpu-and-ne")
    assert diff["summary"]["agreement"] == {"ops": 1, "cost": 1, "support": 1, "choice": 1}
    diff = seamline.json("diff", model, save(capture), "-t", "m4", "-u", "all", status=(0, 1))
    assert (diff["target"], diff["compute_units"]) == ("m4", "all")


@pytest.mark.parametrize(
    ("key", "written", "target"),
    [
        ("chip", "m1-virtual", "m1"),
        ("chip", "a16-bionic", "a16"),
        ("chip", "Apple M1 (Virtual)", "m1"),
        ("device", "iPhone Air", "iphone-air"),
        ("device", "iPhone SE (3rd generation)", "iphone-se3"),
        ("device", "iPad Air 11-inch (M2)", "ipad-air-m2"),
        ("device", "iPhone16,1", "iphone15-pro"),
        ("device", "MacBook Pro (14-inch, M3 Max)", "m3-max"),
    ],
)
def test_a_device_is_known_by_the_names_that_tools_give_it(
    seamline, model, capture, save, key, written, target
):
    record = {key: written, "computeUnits": "all(=2)", "per_op": capture["ops"]}
    diff = seamline.json("diff", model, save(record), status=(0, 1))
    assert (diff["target"], diff["compute_units"], diff["notes"]) == (target, "all", [])


def test_an_os_that_the_device_cannot_run_is_refused(seamline, model):
    assert seamline.json("plan", model, "-t", "iPhone 17e")["target"] == "iphone17e"
    error = seamline.error("plan", model, "-t", "iphone17-pro", "--os", "ios17")
    assert "cannot run iOS 17" in error


def test_of_several_maps_of_layers_the_one_that_fits_is_read(seamline, model, capture, save):
    def layers(prefix):
        return {
            prefix + op["output"]: {"type": op["op"], "preferred": op["preferred"]}
            for op in capture["ops"]
        }

    runs = [{"label": "other", "layers": layers("x")}, {"label": "ours", "layers": layers("")}]
    flags = ("-t", "m2", "-u", "cpu-and-ne")
    diff = seamline.json("diff", model, save({"placement": runs}), *flags)
    assert diff["summary"]["compared"] == len(capture["ops"])
    assert any('"ours" fits' in note for note in diff["notes"])
    runs[0]["layers"] = layers("")
    assert "(other, ours), which fit alike" in seamline.error("diff", model, save(runs), *flags)


def test_a_tally_by_device_is_read_as_totals(seamline, model, capture, save):
    tally = {"ANE": len(capture["ops"]) - 1, "GPU": 1}
    record = save({"unplaced_by_op": [["const", 9]], "preferred_device_class": tally})
    text = seamline.text("diff", model, record, status=1)
    assert "totals" in text


def test_onnx_runtimes_log_is_joined_to_the_lowered_ops(seamline, tmp_path):
    model = tmp_path / "pool.onnx"
    text = """<ir_version: 8, opset_import: ["": 17]>
    g (float[1, 8, 16, 16] x) => (float[1, 8, 1, 1] z) { y = Relu(x) z = GlobalAveragePool(y) }"""
    onnx.save(onnx.parser.parse_model(text), model)
    log = tmp_path / "ort.log"
    line = "Operation: ios16.{}, Device Usage: <MLCPUComputeDevice: 0x6000>, Estimated Cost: 0.5\n"
    log.write_text(line.format("relu") + line.format("reduce_mean"))
    diff = seamline.json("diff", model, log, status=(0, 1))
    assert [op["actual"] for op in diff["ops"]] == ["cpu", "cpu"]


def test_flags_that_contradict_the_record_are_noted(seamline, model, capture, save):
    text = seamline.text("diff", model, save(capture), "-t", "m4", "-u", "all", status=(0, 1))
    assert "The record is of m2, but the plan is for m4." in text
    assert "compute units are cpu-and-ne, but the plan's are all." in text
    assert "but the plan" not in seamline.text("diff", model, save(capture), "-t", "m2")


def test_a_mismatch_has_a_cause_and_apples_message(seamline, model, capture, save):
    name = refuse_a_conv(capture)
    diff = seamline.json("diff", model, save(capture), status=1)
    assert [(op["output"], op["cause"]) for op in diff["ops"] if op["cause"]] == [
        (name, "support-rule")
    ]
    text = seamline.text("diff", model, save(capture), "--ops", status=1)
    assert "Too wide" in text
    assert "\x1b" not in text


def test_plan_and_check_follow_a_record(seamline, model, capture, save, tmp_path):
    baseline = tmp_path / "baseline.json"
    seamline.run("check", model, "--recorded", save(capture), "--save-baseline", baseline)
    name = refuse_a_conv(capture)
    plan = seamline.json("plan", model, "--recorded", save(capture))
    op = next(op for op in plan["ops"] if op["output"] == name)
    assert (plan["recorded"], op["device"], op["why"]) == (True, "cpu", "unsupported")
    report = seamline.json(
        "check", model, "--recorded", save(capture), "--baseline", baseline, status=1
    )
    assert [op["output"] for op in report["findings"][0]["ops"]] == [name]


def test_an_excerpt_cannot_pass_check(seamline, model, capture, tmp_path):
    log = tmp_path / "log.txt"
    first = capture["ops"][0]["op"]
    log.write_text(f"operation {first}, device <MLCPUComputeDevice: 0x1>, cost 1.0%\n")
    text = seamline.text("check", model, "--recorded", log, "--max-switches", "99", status=1)
    assert "the record is silent on" in text


def test_a_record_of_another_model_is_refused(seamline, model, capture, save):
    capture["ops"] = [*capture["ops"][:2], {"op": "ios18.gru", "preferred": "cpu"}]
    assert "op 3 is ios18.gru in the record" in seamline.error("diff", model, save(capture))


def test_the_record_is_never_overwritten(seamline, model, capture, save):
    record = save(capture)
    seamline.error("diff", model, record, "-o", record)
    assert json.loads(record.read_text()) == capture


def test_a_devices_identity_is_never_echoed(seamline, model, capture, save, tmp_path):
    operations = [
        {
            "operatorName": op["op"],
            "outputs": [{"name": op["output"]}],
            "deviceUsage": {"preferred": {"deviceType": {op["preferred"]: {}}}},
        }
        for op in capture["ops"]
    ]
    structure = {"program": {"_0": {"functions": {"main": {"block": {"operations": operations}}}}}}
    private = dict.fromkeys(("serialNumber", "deviceID", "displayName"), "SECRET")
    report = {
        "deviceInfo": {"modelName": "MacBook Pro", **private},
        "deviceResults": {"modelStructure": structure},
    }
    files = [tmp_path / f"out.{extension}" for extension in ("json", "csv", "dot", "html")]
    text = seamline.text("diff", model, save(report), *(f"-o{f}" for f in files), status=(0, 1))
    assert "'macbook-pro' is not a known target" in text
    assert "secret" not in "".join([text, *(f.read_text() for f in files)]).lower()


def test_captures_compare_without_their_model(seamline, model, capture, save, tmp_path):
    before = save(capture).rename(tmp_path / "before.json")
    assert seamline.json("compare", before, model)["unchanged"]
    name = refuse_a_conv(capture)
    result = seamline.json("compare", before, save(capture), "-o", tmp_path / "changes.svg")
    assert [op["output"] for change in result["introduced"] for op in change["ops"]] == [name]


@pytest.mark.parametrize(
    "name", ["mobilenet-edgetpu.csv", "mobilenet-edgetpu.nslog.txt", "device-log.excerpt.txt"]
)
def test_real_dumps_agree_with_their_capture(seamline, corpus, name):
    case = corpus / "placements/other-chips/mobilenet-edgetpu"
    real = [op["preferred"] for op in json.loads((case / "m1.all.plan.json").read_text())["ops"]]
    record = corpus / "recorded/segmentation" / name
    diff = seamline.json("diff", case / "model.mlpackage", record, status=(0, 1))
    read = [op["actual"] for op in diff["ops"] if op["actual"]]
    assert read == (real[:13] if "excerpt" in name else real)


def test_a_record_without_a_chip_gets_the_best_fitting_one_as_a_hint(seamline, corpus):
    model = corpus / "placements/networks/distilbert/model.mlpackage"
    record = corpus / "recorded/placement-report/distilbert.details.json"
    diff = seamline.json("diff", model, record, status=1)
    assert diff["target"] == "m4"
    assert "m4-pro fits best: 148 of 148 ops agree." in diff["notes"][-1]
    assert not any(
        "fits" in n for n in seamline.json("diff", model, record, "-t", "m4-pro")["notes"]
    )
