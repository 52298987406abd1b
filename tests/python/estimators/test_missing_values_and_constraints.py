"""Missing values, sparse tables and monotonic constraints, for each criterion and splitter."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import hornbeam as hb
from estimators.kinds import (
    BEST_TREES,
    FORESTS,
    TREES,
    column,
    each,
    each_with_criterion,
    small,
    table_for,
    targets_for,
    values,
)

LOSSES = {
    "gini": lambda y: 2 * y.var(),
    "entropy": lambda y: stats.entropy(np.bincount(y), base=2),
    "squared_error": np.var,
    "absolute_error": lambda y: abs(y - np.median(y)).mean(),
    "poisson": lambda y: (y * np.log(y)).mean() - y.mean() * np.log(y.mean()),
}


@each_with_criterion(BEST_TREES)
@pytest.mark.parametrize("y", [[1, 1, 2, 2, 1, 1], [1, 1, 2, 2, 2, 2], [1, 1, 1, 1, 2, 2]])
def test_missing_values_go_left_or_right_or_alone(kind, criterion, y):
    X = column([1, 2, 3, 4, nan, nan])
    assert_array_equal(kind(criterion=criterion, max_depth=1).fit(X, y).predict(X), y)


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_a_random_split_parts_missing_values_only_from_a_single_value(criterion):
    tree = hb.ExtraTreeRegressor(criterion=criterion, max_depth=1, random_state=0)
    y = [0, 0, 0, 9, 9]
    assert tree.fit(column([1, 1, 1, nan, nan]), y).tree_.threshold[0] == np.inf
    assert 1 <= tree.fit(column([1, 2, 3, nan, nan]), y).tree_.threshold[0] < 3


@each_with_criterion(TREES)
def test_each_node_describes_the_rows_that_reach_it(kind, criterion, rng):
    X, y = table_for(kind(), rng)
    X = np.where(rng.random(X.shape) < 0.25, nan, X.round())
    tree = small(kind, criterion=criterion, max_depth=5).fit(X, y)
    reached = tree.decision_path(X).toarray().T == 1
    assert_array_equal(tree.tree_.n_node_samples, reached.sum(axis=1))
    assert_allclose(tree.tree_.impurity, [LOSSES[criterion](y[r]) for r in reached], atol=1e-12)


@each_with_criterion(TREES)
@pytest.mark.parametrize(("weights", "expected"), [([9, 1, 1], 1), ([1, 1, 1], 2)])
def test_a_first_missing_value_follows_the_heavier_child(kind, criterion, weights, expected):
    tree = small(kind, criterion=criterion).fit(column([0, 1, 1]), [1, 2, 2], weights)
    assert tree.predict([[nan]]) == expected


def test_missing_values_may_be_nullable_or_memory_mapped(tmp_path):
    np.save(tmp_path / "X.npy", column([3, nan, 5, 7]))
    nullable = pd.DataFrame({0: pd.array([3, None, 5, 7], "UInt8")})
    for X in (np.load(tmp_path / "X.npy", mmap_mode="r"), nullable):
        assert hb.DecisionTreeRegressor().fit(X, [1, 2, 3, 4]).predict(X).tolist() == [1, 2, 3, 4]


@each_with_criterion(TREES + FORESTS)
@pytest.mark.parametrize("compress", [sparse.csr_array, sparse.csc_matrix])
def test_a_sparse_table_gives_the_model_of_the_dense_one(kind, criterion, compress, rng):
    X, X_new = rng.integers(-3, 6, (2, 150, 25)) * (rng.random((2, 150, 25)) < 0.15)
    y = targets_for(kind(), X @ rng.normal(size=25))
    dense = small(kind, criterion=criterion).fit(X, y)
    model = small(kind, criterion=criterion).fit(compress(X), y)
    assert_array_equal(model.apply(compress(X_new)), dense.apply(X_new))
    assert_allclose(values(model, compress(X_new)), values(dense, X_new))


def test_a_table_too_large_to_be_dense_is_fitted():
    size = 200_000
    X, y = sparse.eye(size, format="csr"), np.arange(size) == 77
    assert_array_equal(hb.DecisionTreeClassifier().fit(X, y).predict(X), y)


@each_with_criterion(TREES + FORESTS)
@pytest.mark.parametrize("max_leaf_nodes", [None, 20])
@pytest.mark.parametrize("share_missing", [0, 0.15])
def test_predictions_follow_the_constraints(kind, criterion, max_leaf_nodes, share_missing, rng):
    X = rng.normal(size=(250, 3))
    y = targets_for(kind(), X[:, 0] - X[:, 1] + X[:, 2] + rng.normal(0, 2, 250))
    X[rng.random(X.shape) < share_missing] = nan
    model = small(kind, criterion=criterion, max_leaf_nodes=max_leaf_nodes, max_features=None)
    model.set_params(monotonic_cst=[1, -1, 0]).fit(X, y)
    largest_step = 0
    for feature, direction in enumerate([1, -1]):
        lines = np.repeat(X[:40, None], 50, axis=1)
        lines[..., feature] = np.linspace(-3, 3, 50)
        steps = direction * np.diff(values(model, lines.reshape(-1, 3)).reshape(40, 50))
        assert steps.min() >= -1e-12
        largest_step = max(largest_step, steps.max())
    assert largest_step > 0  # One small random tree may well ignore one of the two.


def test_a_constrained_split_bounds_its_subtrees_at_the_midpoint():
    X, y = [[0, 0], [0, 0], [0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 8, 10, 10]
    tree = hb.DecisionTreeRegressor(monotonic_cst=[1, 0]).fit(X, y)
    assert tree.tree_.feature[0] == 0
    assert tree.predict([[0, 1]]) <= (2 + 10) / 2


@each([hb.DecisionTreeClassifier, hb.RandomForestClassifier])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([0, 1, 2], [0, 1, 2], "multiclass"),
        ([0, 1, 2], [[0, 1], [1, 0], [1, 1]], "multiple outputs"),
        (["a", "b", "c"], [0, 1, 1], "column .*, whose categories have no order.*ordered dtype"),
    ],
)
def test_constraints_without_a_meaning_are_refused(kind, X, y, message):
    with pytest.raises(ValueError, match=message):
        kind(monotonic_cst=[1]).fit(column(X), y)
