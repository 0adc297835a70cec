"""Each release of Vela that --vela-version offers."""

import pytest

from tests.targets.ethos.vela_oracle import compiler


@pytest.fixture(params=["5.1.0", "5.2.0", "legacy"])
def release(request):
    return request.param


@pytest.fixture
def vela(release, pytestconfig):
    """Compiles with that very release. One that is not installed is fetched into pytest's cache."""
    with compiler(release, pytestconfig.cache.mkdir("vela")) as compile_model:
        yield compile_model
