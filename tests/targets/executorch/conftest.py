import pytest


@pytest.fixture(scope="session")
def examples(root):
    return root / "tests/examples/executorch"


@pytest.fixture(scope="session")
def traced(examples):
    """The arguments for an example with its ETRecord."""
    return lambda name: [examples / f"{name}.pte", "--etrecord", examples / f"{name}.etrecord"]
