"""Small models, records and browsers for the tests of reports."""

import json

import pytest

from tests.tools.report.browsers import BROWSERS, Page, launch

# Each would break out of its place in HTML, DOT, SVG, CSV or a template if it were not escaped.
AWKWARD_NAMES = ["</script><b>", '"];', "=cmd()", "<!--", "&lt;&x;", "\\N\\G\\", "]]>", "{{pool}}"]


@pytest.fixture(scope="session")
def example(root):
    return root / "tests/examples/keyword_spotter.mlpackage"


@pytest.fixture(scope="session")
def chain(tmp_path_factory):
    """Write a chain of ops of these types, in which only relu is for `--allow` to offload."""

    def write(types, names=None, file="chain.slir"):
        names = ["x", *(names or (f"v{i}" for i in range(len(types))))]
        values = ['%"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"' for name in names]
        ops = [f"{values[i + 1]} = mil.{op}({values[i]})" for i, op in enumerate(types)]
        lines = ["seamline-ir 1", f"func main({values[0]}: fp16[1,8,16,16]) {{", *ops]
        path = tmp_path_factory.mktemp("model") / file
        path.write_text("\n".join([*lines, f"return {values[-1]}", "}"]))
        return [path, "--target", "bare", "--allow", "relu"]

    return write


@pytest.fixture(scope="session")
def awkward(chain):
    """The arguments to plan a model with awkward names, and those names."""
    types = ["relu", "acos"] * (len(AWKWARD_NAMES) // 2)
    return chain(types, AWKWARD_NAMES, "<i>&amp;\"'.slir"), AWKWARD_NAMES


@pytest.fixture(scope="session")
def capture(seamline, example, tmp_path_factory):
    """A record of the example that is as predicted, but for a cumsum that ran on the ANE."""
    ops = [
        {"function": "main", "op": op["op"], "output": op["output"], "cost": op["cost"]}
        | {"preferred": "ane" if op["op"] == "cumsum" else op["device"]}
        for op in seamline.json("plan", example)["ops"]
    ]
    path = tmp_path_factory.mktemp("record") / "capture.json"
    path.write_text(json.dumps({"chip": "m4", "compute_units": "all", "ops": ops}))
    return path


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request):
    with launch(request.param) as driver:
        yield driver


@pytest.fixture(scope="session")
def page_file(seamline, tmp_path_factory):
    """The page that a command writes, made once for all browsers."""
    files = {}

    def write(*args):
        if args not in files:
            files[args] = tmp_path_factory.mktemp("page") / "report.html"
            seamline.run(*args, "-o", files[args], status=(0, 1))
        return files[args]

    return write


@pytest.fixture
def report(browser, page_file):
    """Run a command, and open the page that it writes. It may log no error and make no request."""
    pages = []

    def show(*args, width=1280):
        assert not pages or pages[-1].problems() == []
        pages.append(Page(browser, page_file(*args), width))
        return pages[-1]

    yield show
    assert not pages or pages[-1].problems() == []
