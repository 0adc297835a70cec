"""The canonicalising passes keep results, under an evaluator that shares no code with them."""

from collections import Counter

import numpy as np
import pytest

from tests.support.mil_eval import assert_close, random_inputs, read, run


class Graph:
    """Text IR from random choices."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.lines = []

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def const(self, *shape, low=-1.0):
        values = self.random.uniform(low, 1.5, shape).astype(np.float32)
        name = f"%k{len(self.lines)}"
        sizes = ",".join(map(str, shape))
        self.lines.append(f'const {name}: fp32[{sizes}] = hex "{values.tobytes().hex()}"')
        return name

    def op(self, name, *operands):
        result = f"%v{len(self.lines)}"
        self.lines.append(f"{result} = mil.{name}({', '.join(map(str, operands))})")
        return result

    def save(self, path, outputs):
        body = "\n".join([*self.lines, "return " + ", ".join(dict.fromkeys(outputs))])
        path.write_text(f"seamline-ir 1\nfunc main(%x: fp32[2,4,4,4]) {{\n{body}\n}}\n")
        return path


def layer(g, x):
    groups = g.pick(1, 2, 4)
    bias = g.pick([], [g.const(4)])
    kind = g.pick("conv", "conv_transpose", "linear")
    if kind == "linear":
        return g.op(kind, x, g.const(4, 4), *bias)
    window = f'groups: {groups}, pad_type: "custom", pad: [1, 1, 1, 1]'
    return g.op(kind, x, g.const(4, 4 // groups, 3, 3), *bias, window)


def scaling(g, x):
    kind = g.pick("mul", "mul", "real_div", "add", "sub", "relu", "batch_norm")
    if kind == "relu":
        return g.op(kind, x)
    if kind == "batch_norm":
        return g.op(kind, x, g.const(4), g.const(4, low=0.2), *g.pick([], [g.const(4), g.const(4)]))
    shape = g.pick((), (4,), (4, 1, 1), (1, 4, 1, 1), (4, 1))
    factor = g.const(*shape, low=0.5 if kind == "real_div" else g.pick(-1, 0.5))
    return g.op(
        kind, *g.pick((x, factor), (x, factor), (x, factor) if kind == "real_div" else (factor, x))
    )


def scaled_layers(g):
    x, outputs = "%x", []
    for step in g.pick([scaling, layer], [layer]) + [scaling] * 3 + [layer, scaling]:
        x = step(g, x)
        outputs += g.pick(*[[]] * 9, [x])
    return [*outputs, x]


def transposed_islands(g):
    there, back = g.pick(([0, 2, 3, 1], [0, 3, 1, 2]), ([0, 1, -1, 2], [0, 1, 3, 2]))
    values = [g.op("transpose", g.op("tanh", "%x"), there) for _ in range(2)]
    for _ in range(4):
        a, b = values[-1], g.pick(*values, g.const(4), g.const(4, 4), g.const(), "%x")
        kind = g.pick("mul", "sub", "relu", "softmax", "transpose")
        rest = {"relu": [], "softmax": [g.pick(1, -1)], "transpose": [g.pick(there, back)]}
        values.append(g.op(kind, a, *rest.get(kind, [b])))
    joined = g.op("concat", f"values: {values[-1]}, values: {values[-2]}, axis: {g.pick(1, 3)}")
    return [g.op("transpose", joined, g.pick(back, back, there)), *g.pick([], [g.pick(*values)])]


def optimised(seamline, model, passes, *flags):
    path = model.with_suffix(f".{passes}.slir")
    seamline.run(
        "opt", model, "--target=bare", "--passes", passes, "--no-outline", "-o", path, *flags
    )
    return read(path)


@pytest.mark.parametrize(
    ("build", "passes", "removed"),
    [
        (scaled_layers, "fold-scale-axis", {"mul": 40, "batch_norm": 20, "real_div": 20}),
        (transposed_islands, "alter-layout", {"transpose": 100}),
        (scaled_layers, "canonicalise", {"mul": 40}),
    ],
)
def test_random_graphs_keep_their_results(seamline, tmp_path, build, passes, removed):
    g = Graph(seed=3)
    model = g.save(tmp_path / "m.slir", [output for _ in range(150) for output in build(g)])
    before, after = optimised(seamline, model, "infer-types"), optimised(seamline, model, passes)
    inputs = random_inputs(before)
    assert_close(run(after, inputs), run(before, inputs), 1e-5)
    gone = Counter(op.type for op in before.ops) - Counter(op.type for op in after.ops)
    assert all(gone[name] >= count for name, count in removed.items()), gone


def test_a_real_model_keeps_its_results(seamline, corpus, tmp_path):
    model, path = corpus / "models/mlpackage/silero_vad.mlpackage", tmp_path / "m.slir"
    seamline.run("opt", model, "--target=bnns", "--no-outline", "-o", path)
    before = read(model)
    inputs = random_inputs(before)
    assert_close(run(read(path), inputs), run(before, inputs), 1e-2)


@pytest.fixture
def scaled_by_input(tmp_path):
    path = tmp_path / "m.slir"
    path.write_text("""seamline-ir 1
        func main(%x: fp32[2,3], %weight: fp32[3,2]) {
          %w = mil.transpose(%weight, [1, 0])
          %d = mil.linear(%x, %w)
          %y = mil.mul(%d, 0.5)
          return %y
        }""")
    return path


def test_a_bound_input_folds_into_the_layer(seamline, scaled_by_input, tmp_path):
    weight = np.asfortranarray(np.arange(6.0).reshape(3, 2))
    np.save(tmp_path / "w.npy", weight)
    flag = f"--param=weight={tmp_path / 'w.npy'}"
    after = optimised(seamline, scaled_by_input, "bind-params,canonicalise", flag)
    assert [op.type for op in after.ops if op.type != "const"] == ["linear"]
    inputs = random_inputs(after)
    assert list(inputs) == ["x"]
    assert_close(run(after, inputs), {"y": inputs["x"] @ weight / 2}, 1e-6)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("weight", np.zeros((2, 3)), "holds fp64[2,3], but the input is fp32[3,2]"),
        ("weight", np.full((3, 2), 1e300), "fp32 cannot hold the value 1e+300"),
        ("weight", np.array(["a"]), "other than plain numbers"),
        ("wieght", np.zeros((3, 2)), "no input 'wieght'; did you mean 'weight'?"),
    ],
)
def test_a_bad_param_is_refused(seamline, scaled_by_input, tmp_path, name, values, message):
    np.save(tmp_path / "w.npy", values)
    flag = f"--param={name}={tmp_path / 'w.npy'}"
    assert message in seamline.error("plan", scaled_by_input, "--target=bnns", flag)
