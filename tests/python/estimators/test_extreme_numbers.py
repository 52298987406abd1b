"""Values and shapes on which rounding, casts or recursion give wrong trees."""

import pickle

import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb
from estimators.kinds import FORESTS, TREES, column, each, small, table_for, values

LARGEST = np.finfo(float).max


@each(TREES)
@pytest.mark.parametrize(
    "ascending",
    [
        2_000_000_000 + np.arange(9),
        np.arange(9) * 1e-200,
        np.arange(9) * 5e-324,
        1 + np.arange(9) * 2.0**-52,
        np.float32([3.1e38, 3.2e38, 3.4e38]),
        [-inf, -LARGEST, LARGEST / 1.5, LARGEST, inf],
        [-inf, inf],
    ],
    ids=["epoch", "tiny", "subnormal", "adjacent", "float32", "huge", "infinite"],
)
def test_distinct_values_are_told_apart(kind, ascending):
    X, y = column(ascending), np.arange(len(ascending)) % 2
    assert_array_equal(small(kind).fit(X, y).predict(X), y)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_published_threshold_is_the_one_applied(dtype):
    tree = hb.DecisionTreeClassifier().fit(column([0.1, 0.7]).astype(dtype), ["left", "right"])
    threshold = tree.tree_.threshold[0]
    at_and_above = column([threshold, np.nextafter(threshold, inf)])
    assert tree.predict(at_and_above).tolist() == ["left", "right"]


@each(FORESTS)
def test_an_infinity_is_predicted_as_any_far_value(kind, rng):
    model = small(kind).fit(*table_for(kind(), rng))
    signs = rng.choice([-1, 1], (20, 4))
    assert_array_equal(values(model, signs * inf), values(model, signs * 1e6))


@pytest.mark.parametrize(("scale", "shift"), [(1, 2.0**40), (1e-30, 0), (-1e30, 0)])
def test_the_scale_and_offset_of_y_change_no_split(scale, shift, rng):
    X, y = rng.random((80, 3)), rng.integers(0, 50, 80)
    plain = small(hb.DecisionTreeRegressor).fit(X, y)
    moved = small(hb.DecisionTreeRegressor).fit(X, y * scale + shift)
    assert_array_equal(moved.tree_.threshold, plain.tree_.threshold)
    assert_allclose(moved.tree_.impurity[0], np.var(y) * scale**2)


@pytest.mark.parametrize("weight", [1e-12, 0.1, 1 / 3, 1, 7.7, 1e12])
def test_of_tied_cuts_the_lowest_wins_whatever_the_weights_scale(weight):
    y = [0.3, 0.3, 1.1, 1.1, 1.1, 1.1, 0.3, 0.3]
    stump = hb.DecisionTreeRegressor(max_depth=1).fit(column(range(8)), y, np.full(8, weight))
    assert stump.tree_.threshold[0] == 1.5


def test_a_tree_may_be_deeper_than_python_s_stack():
    X, y = column(range(2500)), np.arange(2500) % 2
    tree = pickle.loads(pickle.dumps(hb.DecisionTreeClassifier().fit(X, y)))
    assert tree.get_depth() == 2499
    assert_array_equal(tree.predict(X), y)


@each(TREES + FORESTS)
@pytest.mark.parametrize(
    "X", [[[4.0]], np.ones((5, 2)), np.full((5, 2), np.nan), np.full((5, 1), "same")]
)
def test_a_table_without_any_split_gives_a_constant(kind, X):
    model = small(kind).fit(X, np.arange(len(X)) % 2)
    assert not model.apply(X).any()
    assert not model.feature_importances_.any()


@each([hb.DecisionTreeRegressor, hb.ExtraTreesRegressor])
@pytest.mark.parametrize("name", ["max_depth", "max_leaf_nodes", "max_features"])
def test_a_huge_limit_is_no_limit(kind, name, rng):
    X, y = table_for(kind(), rng)
    assert_allclose(small(kind, **{name: 10**30}).fit(X, y).predict(X), y)


@pytest.mark.parametrize(
    ("parameters", "y", "weight", "message"),
    [
        ({"max_samples": 1e30}, 1, 1, "max_samples"),
        ({"n_jobs": 10**30}, 1, 1, "n_jobs"),
        ({"n_estimators": 10**30}, 1, 1, "n_estimators"),
        ({}, 1e200, 1, "rescale y"),
        ({"criterion": "absolute_error"}, 1e307, 1, "rescale y"),
        ({}, 1, 1e300, "rescale the weights"),
    ],
)
def test_what_is_too_large_is_named(parameters, y, weight, message):
    with pytest.raises(ValueError, match=message):
        hb.RandomForestRegressor(**parameters).fit([[0], [1]], [0, y], [1, weight])
