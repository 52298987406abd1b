from pathlib import Path

import numpy as np
import pytest

from hornbeam._criteria.lookup import REGISTERED
from hornbeam._plugins.loading import _OWNERS


@pytest.fixture(autouse=True)
def _no_names_registered():
    REGISTERED.clear()
    _OWNERS.clear()
    yield
    REGISTERED.clear()
    _OWNERS.clear()


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[3]


@pytest.fixture
def table():
    """Features with missing values, and positive targets."""
    random = np.random.default_rng(0)
    X = random.random((300, 4))
    y = random.gamma(2.0, np.exp(2 * X[:, 1]))
    X[random.random(len(X)) < 0.1, 2] = np.nan
    return X, y
