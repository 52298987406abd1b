"""A table past a limit is refused before memory is spent on it."""

import numpy as np
import pytest
from scipy import sparse

import hornbeam as hb

TOO_MANY = 2**30 + 1


@pytest.mark.parametrize("kind", [hb.DecisionTreeClassifier, hb.RandomForestRegressor])
@pytest.mark.parametrize(
    "make", [lambda shape: np.broadcast_to(np.int8(0), shape), sparse.coo_array]
)
@pytest.mark.parametrize(("shape", "unit"), [((TOO_MANY, 1), "rows"), ((1, TOO_MANY), "features")])
def test_rows_and_features(kind, make, shape, unit):
    with pytest.raises(ValueError, match=f"1,073,741,825 {unit}.*at most 1,073,741,824"):
        kind().fit(make(shape), np.broadcast_to(0, shape[0]))


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_classes():
    y = np.arange(2**20 + 1)
    with pytest.raises(ValueError, match="at most 1048576 classes"):
        hb.DecisionTreeClassifier().fit(y[:, None], y)


@pytest.mark.parametrize("name", ["n_estimators", "max_samples"])
def test_trees_and_draws(name):
    with pytest.raises(ValueError, match=f"{name}.*1073741824"):
        hb.RandomForestRegressor(**{name: TOO_MANY}).fit([[0], [1]], [0, 1])


def test_levels_may_be_as_many_as_rows():
    ids = np.arange(70_000)[:, None]  # More than 16 bits can tell apart.
    X = np.concatenate([ids, np.repeat(ids[-1:], 9, axis=0)])
    tree = hb.DecisionTreeClassifier(categorical_features=[0]).fit(X, X[:, 0] == ids[-1])
    assert tree.predict(ids).nonzero()[0].tolist() == [69_999]
