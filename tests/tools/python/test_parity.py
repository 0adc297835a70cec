"""Python and the command line cannot drift apart: every command, flag and JSON field is in both."""

import dataclasses
import inspect
import json
import re
import shutil
import sys
import types
import typing
from collections.abc import Sequence

import pytest
import typing_extensions

from tests.support.packages import files_of
from tests.support.pytorch_examples import package_with_weights
from tests.support.running import text_model
from tests.targets.ethos.performance_cases import NETWORKS
from tests.targets.ethos.tflite_builder import build

# A result has these as `to_dict()` and `markdown()`.
METHODS = {"help", "json", "markdown"}
# These shape the text, and so the command refuses them beside --json.
TEXT_ONLY = "--by module|--ir"
RENAMED = {"verify": "no_verify", "inputs": "input"}

# The function and its arguments, then the same as a command line.
CALLS = [
    ("plan", ["m.mlpackage"], {"source_map": "map.json", "merge_regions": True, "ops": True},
     "m.mlpackage --source-map map.json --merge-regions --ops"),
    ("plan", ["m.mlpackage"], {"by": "module", "os": "ios15"},
     "m.mlpackage --by module --os ios15"),
    ("plan", ["net.tflite"], {"optimise": "Size"}, "net.tflite --optimise Size"),
    ("plan", ["cnn.onnx"], {"target": "ort-coreml", "ort_optimize": False},
     "cnn.onnx -t ort-coreml --ort-optimize off"),
    ("plan", ["mixed.pte"], {"etrecord": "mixed.etrecord"}, "mixed.pte --etrecord mixed.etrecord"),
    ("inspect", ["mixed.pte"], {"etrecord": "mixed.etrecord"},
     "mixed.pte --etrecord mixed.etrecord"),
    ("compare", ["mixed.pte", "mixed.pte"], {"before_etrecord": "mixed.etrecord"},
     "mixed.pte mixed.pte --before-etrecord mixed.etrecord"),
    ("plan", ["lstm.mlmodel"], {"strategy": "greedy"}, "lstm.mlmodel --strategy greedy"),
    ("plan", ["m.mlpackage"], {"target": ["m1", "m4"], "units": ["all", "cpu-only"]},
     "m.mlpackage -t m1,m4 -u all,cpu-only"),
    ("plan", ["m.mlpackage"], {"target": ["m1"]}, "m.mlpackage -t m1 --by case"),
    ("plan", [["m.mlpackage", "cnn.onnx"]], {"all_shapes": True},
     "m.mlpackage cnn.onnx --all-shapes"),
    ("plan", [["-m.slir"]], {}, "--by model -- -m.slir"),
    ("explain", ["m.mlpackage", "context_pool"], {"pattern": "cumsum"},
     "m.mlpackage context_pool --pattern cumsum"),
    ("diff", ["m.mlpackage", "records/m.plan.json"], {}, "m.mlpackage records/m.plan.json"),
    ("compare", ["cnn.mlpackage", "m.mlpackage"], {"ops": True}, "cnn.mlpackage m.mlpackage --ops"),
    ("check", ["m.mlpackage"], {"max_switches": 0, "min_offload": 99.5, "no_fallbacks": True},
     "m.mlpackage --max-switches 0 --min-offload 99.5 --no-fallbacks"),
    ("check", [["m.mlpackage", "cnn.onnx"]], {"target": ["m1", "m4"]},
     "m.mlpackage cnn.onnx -t m1,m4"),
    ("inspect", ["m.mlpackage"], {}, "m.mlpackage"),
    ("inspect", ["cnn.onnx"], {"ir": True}, "cnn.onnx --ir"),
    ("opt", ["tan.slir"], {"try_": "tan.rules", "output": "out.slir"},
     "tan.slir --try tan.rules -o out.slir"),
    ("opt", [], {"list": True}, "--list"),
    ("fix", ["m.mlpackage"], {"output": "out.svg", "view": "ops"},
     "m.mlpackage -o out.svg --view ops"),
    ("fix", ["m.mlpackage"], {"verify": False, "output": "out.slir", "no_weights": True},
     "m.mlpackage --no-verify -o out.slir --no-weights"),
    ("fix", [], {"list": True}, "--list"),
    ("run", ["squares.slir"], {"seed": 3, "calls": 2, "output": "out"},
     "squares.slir --seed 3 --calls 2 -o out"),
    ("verify", ["squares.slir"], {"tolerance": 0}, "squares.slir --tolerance 0"),
    ("split", ["cnn.mlpackage", "out"], {"max_mb": 100}, "cnn.mlpackage -o out --max-mb 100"),
    ("probe", ["tan.slir"], {"output": "out", "target": "m1"}, "tan.slir -o out -t m1"),
    ("learn", ["records"], {"output": "out.json"}, "records -o out.json"),
    ("targets", [], {}, ""),
    ("targets", [["m1", "m4"]], {"os": "ios17"}, "m1 m4 --os ios17"),
    ("what_if", ["net.tflite"], {"prune": [0.5, "2:4"], "cluster": 8},
     "net.tflite --prune 0.5,2:4 --cluster 8"),
]  # fmt: skip


@pytest.fixture(scope="module")
def commands(seamline):
    names = re.findall(r"^  ([a-z][a-z-]+)  ", seamline.text("--help"), re.M)
    return {name.replace("-", "_"): name for name in names if name != "completion"}


@pytest.fixture(scope="module")
def inputs(seamline, root, tmp_path_factory):
    folder, examples = tmp_path_factory.mktemp("inputs"), root / "tests/examples"
    shutil.copytree(examples / "keyword_spotter.mlpackage", folder / "m.mlpackage")
    for name in [
        "pytorch/cnn.onnx",
        "pytorch/lstm.mlmodel",
        "executorch/mixed.pte",
        "executorch/mixed.etrecord",
        "experiments/tan.slir",
        "experiments/tan.rules",
    ]:
        shutil.copy(examples / name, folder)
    shutil.copy(folder / "tan.slir", folder / "-m.slir")
    package_with_weights("cnn", folder)
    (folder / "net.tflite").write_bytes(build(NETWORKS["perceptron"]()))
    text_model(
        folder,
        "%x: fp16[4]",
        "%s = mil.square(%x)",
        "%y = mil.exp(%s)",
        "return %y",
        name="squares",
    )

    ops = seamline.json("plan", folder / "m.mlpackage")["ops"]
    names = [{key: op[key] for key in ("function", "op", "output")} for op in ops]
    sources = [name | {"module": "net", "file": "net.py", "line": 3} for name in names]
    (folder / "map.json").write_text(json.dumps({"schema": 1, "source_map": sources}))
    shutil.copytree(folder / "m.mlpackage", folder / "records/m.mlpackage")
    record = [name | {"preferred": "ane", "supported": ["cpu", "ane"]} for name in names]
    (folder / "records/m.plan.json").write_text(json.dumps({"chip": "m4", "ops": record}))
    return folder


def signatures(function, monkeypatch):
    """Each overload's. Before Python 3.11, `typing` forgets them."""
    overloads = getattr(typing, "get_overloads", lambda _: pytest.skip("needs Python 3.11"))
    module = sys.modules[function.__module__]
    monkeypatch.setattr(module, "Unpack", typing_extensions.Unpack, raising=False)
    return [(inspect.signature(one), vars(module)) for one in overloads(function) or [function]]


def keywords_of(function, monkeypatch):
    names = set()
    for signature, scope in signatures(function, monkeypatch):
        for parameter in signature.parameters.values():
            if parameter.kind is parameter.VAR_KEYWORD:
                (options,) = typing.get_args(eval(parameter.annotation, scope))
                names |= set(options.__annotations__)
            elif parameter.kind is parameter.KEYWORD_ONLY or parameter.name in ("output", "inputs"):
                names.add(RENAMED.get(parameter.name, parameter.name.removesuffix("_")))
    return names


def test_every_command_is_a_function_with_its_flags_as_keywords(
    api, seamline, commands, monkeypatch
):
    assert {name for name, *_ in CALLS} == set(commands)
    ours, theirs = {}, {}
    for name, command in commands.items():
        flags = re.findall(r"^ +(?:-\w, *)?--([\w-]+)", seamline.text(command, "--help"), re.M)
        theirs[name] = {flag.replace("-", "_") for flag in flags} - METHODS
        ours[name] = keywords_of(getattr(api, name), monkeypatch)
    assert ours == theirs


def faults(value, hint, data, place):
    """Where `value` is not of the type `hint`, or leaves out a field of the JSON `data`."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return min((faults(value, part, data, place) for part in parts), key=len)
    if origin is typing.Literal:
        return set() if value in parts else {f"{place} is {value!r}"}
    if hint is typing.Any:
        return set()
    if not isinstance(value, origin or hint):
        return {f"{place} is {type(value).__name__}, not {hint}"}
    if origin is dict:
        assert value.keys() == (data or {}).keys(), place
        inner = [(value[key], parts[1], data[key], place) for key in value]
    elif origin in (list, tuple, Sequence):
        inner = [(one, parts[0], raw, place) for one, raw in zip(value, data or [], strict=True)]
    elif dataclasses.is_dataclass(hint):
        from seamline._reading import key_of

        keys = {field.name: key_of(field) for field in dataclasses.fields(hint)}
        figures = {key: data[key] for key in getattr(value, "figures", ())}
        rest = {key: data[key] for key in data.keys() - figures.keys()}
        return member_faults(
            value, keys, rest | {"figures": figures} if figures else rest, hint.__name__
        )
    else:
        is_right = data is None or value == data or abs(data) == sys.float_info.max
        return set() if is_right else {f"{place} is {value!r}, not {data!r}"}
    return set().union(*(faults(*one) for one in inner))


def member_faults(value, keys, data, place):
    hints = typing.get_type_hints(type(value))
    found = {f"{place} lacks {key}" for key in data.keys() - keys.values()}
    for name, key in keys.items():
        found |= faults(getattr(value, name), hints[name], data.get(key), f"{place}.{name}")
    return found


@pytest.mark.parametrize(
    ("name", "arguments", "options", "line"), CALLS, ids=[f"{c[0]} {c[3]}" for c in CALLS]
)
def test_a_result_is_the_commands(
    api, seamline, commands, inputs, tmp_path, monkeypatch, name, arguments, options, line
):
    here, there = (shutil.copytree(inputs, tmp_path / side) for side in ("here", "there"))
    monkeypatch.chdir(here)
    result = getattr(api, name)(*arguments, **options)
    words = re.sub(TEXT_ONLY, "", line).split()
    done = seamline.run(commands[name], "--json", *words, cwd=there, status=(0, 1))
    document = json.loads(done.stdout)
    assert result.to_dict() == document
    assert files_of(here) == files_of(there)
    # The command may go on to advise on its flags.
    text = seamline.text(commands[name], *line.split(), cwd=there, status=done.returncode)
    assert result.text() and text.startswith(result.text())
    if name == "run":
        assert list(result) == [output["name"] for output in document["outputs"]]
        return

    members = {member: member for member in typing.get_type_hints(type(result))}
    by_hand = {key for key in document if key not in members and hasattr(result, key)}
    rest = {key: value for key, value in document.items() if key not in {"schema", *by_hand}}
    assert member_faults(result, members, rest, type(result).__name__) == set()
