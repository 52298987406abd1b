"""Calibrated intervals, and quantiles by bisection."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb


def noisy(rng, n_rows):
    X = rng.random((n_rows, 2))
    return X, np.c_[X[:, 0] + X[:, 1] * rng.normal(size=n_rows), rng.exponential(size=n_rows)]


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_their_share_of_each_output(coverage, rng):
    forest = hb.RandomForestQuantileRegressor(100, random_state=0).fit(*noisy(rng, 4000))
    X, y = noisy(rng, 4000)
    low, high = np.moveaxis(forest.predict_interval(X, coverage), -1, 0)
    assert np.mean((low <= y) & (y <= high), axis=0) == pytest.approx([coverage] * 2, abs=0.03)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_groups", [None, 30])
def test_large_leaves_give_what_adding_up_their_rows_does(is_weighted, n_groups, rng):
    X, y = noisy(rng, 600)
    weights = rng.choice([0, 0.3, 1, 2.5], 600) if is_weighted else None
    groups = n_groups and rng.integers(n_groups, size=600)
    forest = hb.RandomForestQuantileRegressor(9, max_depth=2, random_state=0)
    forest.fit(X.round(1), y.round(1), weights, groups=groups)
    levels = np.linspace(0, 1, 41)  # For so many, the rows are added up.
    for ask in forest.oob_quantiles, lambda some: forest.predict(X, some):
        assert_array_equal(np.stack(list(map(ask, levels)), axis=-1), ask(levels))


def test_what_cannot_be_calibrated_is_said(rng):
    X, y = noisy(rng, 500)
    forest = hb.RandomForestQuantileRegressor(3, min_samples_leaf=1).fit(X, y[:, 0])
    with pytest.warns(UserWarning, match="Even the widest"):
        assert forest.predict_interval(X).shape == (500, 2)
    with pytest.raises(ValueError, match="between 0 and 1, but is 90"):
        forest.predict_interval(X, 90)
    with pytest.raises(ValueError, match="no out-of-bag rows"):
        forest.set_params(bootstrap=False).fit(X, y[:, 0]).predict_interval(X)
