import numpy as np
import pandas as pd
import pytest
from distributed import Client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two worker processes, with a folder for plugins that is not the client's."""
    environment = {"HORNBEAM_CACHE_DIR": str(tmp_path_factory.mktemp("workers"))}
    with Client(
        n_workers=2, threads_per_worker=2, dashboard_address=None, env=environment
    ) as started:
        yield started


@pytest.fixture
def frame():
    """Columns of every kind, and three classes, by which the rows are sorted."""
    random = np.random.default_rng(0)
    size = random.normal(size=600)
    colour = random.choice(["blue", "green", "red"], 600)
    table = pd.DataFrame(
        {
            "size": size,
            "colour": colour,
            "shop": pd.Categorical(random.choice(["north", "south", None], 600)),
            "day": pd.to_datetime(random.integers(1000, size=600), unit="D"),
            "label": np.where(colour == "red", "c", np.where(size > 0, "b", "a")),
        }
    )
    table = table.sort_values(["label", "colour"], ignore_index=True)
    return table.drop(columns="label"), table["label"]


@pytest.fixture
def numbers():
    random = np.random.default_rng(0)
    X = random.random((400, 3))
    return X, random.gamma(20.0, np.exp(2 * X[:, 0]))


@pytest.fixture
def assert_same(tmp_path):
    """Compare two models by all the bytes of their files."""

    def compare(first, second):
        first.save(tmp_path / "first")
        second.save(tmp_path / "second")
        assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()

    return compare
