import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(1729)


@pytest.fixture(autouse=True, scope="session")
def _own_plugin_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HORNBEAM_CACHE_DIR", str(tmp_path_factory.mktemp("plugins")))
        yield
