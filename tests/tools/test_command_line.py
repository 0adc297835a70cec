"""What holds for every command: help, completion, and no partial output."""

import os
import re
import resource
import shlex
import signal
import subprocess

import numpy as np
import pytest

from tests.support.running import text_model


@pytest.fixture
def commands(seamline):
    listing = seamline.text("--help").split("Subcommands:")[-1].split("SUBCOMMANDS:")[-1]
    return re.findall(r"^  (\w[\w-]*) ", listing, re.MULTILINE)


def test_every_command_has_an_example(seamline, commands):
    assert {"plan", "explain", "inspect", "opt", "diff"} <= set(commands)
    for command in commands:
        assert f"seamline {command}" in seamline.text(command, "--help").split("Examples:")[1]


def complete(seamline, line):
    script = f"""{seamline.text("completion", "bash")}
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _seamline; echo "${{COMPREPLY[@]}}" """
    return subprocess.check_output(["bash", "-c", script], text=True).split()


def test_bash_completes_commands_flags_and_values(seamline):
    assert complete(seamline, "seamline ex") == ["explain"]
    assert complete(seamline, "seamline plan m --merge") == ["--merge-regions"]
    assert complete(seamline, "seamline plan m --units cpu-a") == ["cpu-and-ne", "cpu-and-gpu"]
    assert "ethos-u85-256" in complete(seamline, "seamline plan m -t ethos")
    assert complete(seamline, "seamline plan some/fi") == []  # left to the shell's file names


def test_a_full_disk_leaves_the_old_file(seamline, root, tmp_path):
    def cap_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    out = tmp_path / "plan.json"
    out.write_text("old")
    model = root / "tests/examples/keyword_spotter.mlpackage"
    message = seamline.error("plan", model, "-o", out, preexec_fn=cap_file_size)
    assert "plan.json: cannot write" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_closed_pipe_ends_quietly_with_whole_files(seamline, root, tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    model = root / "tests/examples/keyword_spotter.mlpackage"
    command = [seamline.path, "plan", model, "-o", tmp_path / "plan.json"]
    done = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE, check=False)
    os.close(write_end)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
    assert (tmp_path / "plan.json").read_text() == seamline.text("plan", model, "--json")


def test_ctrl_c_while_a_package_is_written_leaves_nothing(seamline, root, tmp_path):
    def press_ctrl_c():  # it stays pending, as it does during the writing
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        os.kill(os.getpid(), signal.SIGINT)

    model = root / "tests/examples/keyword_spotter.mlpackage"
    message = seamline.error("fix", model, "-o", tmp_path / "a.mlpackage", preexec_fn=press_ctrl_c)
    assert "was not written: interrupted" in message
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def long_plan(seamline, tmp_path_factory):
    """A model whose plan takes a while to write, and that plan."""
    ops = "".join(f"%v{i + 1} = mil.relu(%v{i})\n" for i in range(30_000))
    model = tmp_path_factory.mktemp("long") / "long.slir"
    model.write_text(f"seamline-ir 1\nfunc main(%v0: fp16[1,8]) {{\n{ops}return %v30000\n}}")
    return model, seamline.text("plan", model, "-t", "bare", "--json")


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_a_whole_file(seamline, long_plan, tmp_path, interrupt):
    model, whole = long_plan
    (folder := tmp_path / "out").mkdir()
    command = [seamline.path, "plan", model, "-t", "bare", "-o", folder / "plan.json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not os.listdir(folder) and process.poll() is None:
            pass
        process.send_signal(interrupt)
    assert os.listdir(folder) == ["plan.json"]
    assert (folder / "plan.json").read_text() == whole


EXAMPLE = "tests/examples/keyword_spotter.mlpackage"


def test_an_op_type_may_be_copied_with_its_opset(seamline, root):
    plain = seamline.json("plan", root / EXAMPLE, "--deny", "conv")
    assert seamline.json("plan", root / EXAMPLE, "--deny", "ios17.conv") == plain
    assert "ane" not in {op["device"] for op in plain["ops"] if op["op"] == "conv"}


def test_a_view_without_a_picture_is_refused(seamline, root):
    assert "name one with -o" in seamline.error("plan", root / EXAMPLE, "--around", "3")


def test_a_list_of_bools_stays_bool(seamline, tmp_path):
    model = tmp_path / "m.slir"
    text = """seamline-ir 1
    func main(%x: fp16[4,8]) {
      %y = mil.slice_by_index(%x, begin: [0, 2], end: [0, 6], begin_mask: [true, false])
      return %y
    }"""
    model.write_text(text)
    assert "begin_mask: bool[2]" in seamline.text("inspect", model, "--ir")
    model.write_text(text.replace("false", "5"))
    assert "m.slir:3" in seamline.error("inspect", model)


@pytest.mark.parametrize(("by", "key"), [("case", "cases"), ("model", "models")])
def test_by_case_or_model_shapes_the_json(seamline, root, by, key):
    assert len(seamline.json("plan", root / EXAMPLE, "--by", by)[key]) == 1


# A command line, and then the flag in it that would have no effect.
UNUSED = """
plan M -o p.json --view ops                         --view
compare M M -o c.md --around 3                      --around
plan M --by module --json                           --by
check M --recorded r.json --strategy greedy         --strategy
plan M --all-functions --function main              --all-functions
plan M --ort-format mlprogram                       --ort-format
plan M -t bare --profile p.json                     --profile
inspect M --ir --json                               --ir
fix --list --with fp32_to_fp16                      --with
fix --list --shape x=1                              --shape
fix M --no-verify -o p.json                         --no-verify
fix M --no-weights                                  --no-weights
fix M --only cumsum_as_matmul --set max_length=9    --set
fix M --without int32_in_fp16 --set max_length=9    --set
opt M --set max_length=9                            --set
opt M --list                                        MODEL
opt --list -t m1                                    --target
opt M --no-weights -o o.mlpackage                   --no-weights
opt M --no-outline                                  --no-outline
split M -o out --merge-regions                      --merge-regions
split M -o out --source-map map.json                --source-map
what-if M --merge-regions                           --merge-regions
probe -o out --shape x=1                            --shape
check M --max-slowdown 5 --save-baseline b.json     --max-slowdown
check M --baseline ''                               --baseline
check M --max-switches ''                           --max-switches
verify M ''                                         B
compare saved.json saved.json --deny conv           --target
compare saved.json saved.json -t m1                 target
compare M saved.json --source-map map.json          --source-map
run tiny.slir -i x=x.npy --seed 3                   --seed
verify tiny.slir -i x=x.npy --seed 3                --seed
"""


@pytest.fixture(scope="module")
def lying_about(seamline, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unused")
    text_model(folder, "%x: fp16[2]", "%y = mil.relu(%x)", "return %y", name="tiny")
    np.save(folder / "x.npy", np.ones(2, np.float16))
    seamline.run("plan", "tiny.slir", "-o", "saved.json", cwd=folder)
    return folder


@pytest.mark.parametrize("row", UNUSED.strip().splitlines(), ids=lambda row: " ".join(row.split()))
def test_a_flag_that_would_be_ignored_is_refused(seamline, root, lying_about, row):
    *words, flag = (root / EXAMPLE if word == "M" else word for word in shlex.split(row))
    before = set(lying_about.iterdir())
    assert flag in seamline.error(*words, cwd=lying_about)
    assert set(lying_about.iterdir()) == before


def test_a_setting_may_be_for_one_of_several_models(seamline, root):
    models = root / EXAMPLE, root / "tests/examples/pytorch/cnn.onnx"
    for command in ("plan", "check", "compare"):
        seamline.run(command, *models, "--ort-format", "mlprogram")


def test_the_list_of_rewrites_is_that_of_the_models_target(seamline, tmp_path):
    (model := tmp_path / "m.slir").write_text(
        'seamline-ir 1\nformat "tflite"\nfunc main(%x: int8[1]) {\nreturn %x\n}'
    )
    own = seamline.text("fix", model, "--list")
    assert own == seamline.text("fix", "--list", "-t", "ethos-u55-128")
    assert own != seamline.text("fix", "--list")
