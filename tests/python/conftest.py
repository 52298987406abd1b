import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

matplotlib.use("Agg")


@pytest.fixture
def rng():
    return np.random.default_rng(1729)


@pytest.fixture(autouse=True)
def _close_figures():
    """A plot goes to the current axes, which must not be those of an earlier test."""
    yield
    plt.close("all")


@pytest.fixture(autouse=True, scope="session")
def _own_plugin_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HORNBEAM_CACHE_DIR", str(tmp_path_factory.mktemp("plugins")))
        yield
