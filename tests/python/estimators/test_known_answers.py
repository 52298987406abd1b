"""Trees that can be worked out by hand, by brute force or by scikit-learn."""

import numpy as np
import pytest
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

import hornbeam as hb
from estimators.kinds import (
    BEST_TREES,
    FORESTS,
    TREES,
    column,
    each,
    each_with_criterion,
    small,
    targets_for,
    values,
)


@pytest.mark.parametrize(
    ("criterion", "y", "impurities", "predicted"),
    [
        ("squared_error", [1, 3, 9, 15], [30, 1, 9], [2, 12]),
        ("friedman_mse", [1, 3, 9, 15], [30, 1, 9], [2, 12]),
        ("absolute_error", [1, 3, 11, 15], [5.5, 1, 2], [2, 13]),
        ("poisson", [1, 1, 3, 3], [1.5 * np.log(1.5) - np.log(2) / 2, 0, 0], [1, 3]),
        ("gini", [0, 0, 1, 2], [5 / 8, 0, 1 / 2], [0, 1]),
        ("entropy", [0, 0, 1, 2], [1.5, 0, 1], [0, 1]),
    ],
)
def test_a_stump_by_hand(criterion, y, impurities, predicted):
    classifies = criterion in ("gini", "entropy")
    kind = hb.DecisionTreeClassifier if classifies else hb.DecisionTreeRegressor
    stump = kind(criterion=criterion, max_depth=1).fit(column([1, 2, 5, 6]), y)
    assert stump.tree_.threshold[0] == 3.5
    assert stump.tree_.n_node_samples.tolist() == [4, 2, 2]
    assert_allclose(stump.tree_.impurity, impurities, atol=1e-12)
    assert_allclose(stump.predict(column([3.5, 3.6])), predicted)


def test_the_first_questions_about_an_iris():
    X, y = load_iris(return_X_y=True)
    tree = hb.DecisionTreeClassifier(max_depth=2).fit(X[:, 3:], y)
    assert_allclose(tree.tree_.threshold[[0, 2]], [0.8, 1.75])
    assert tree.tree_.n_node_samples.tolist() == [150, 50, 100, 54, 46]
    assert tree.score(X[:, 3:], y) == 0.96


def test_xor_is_learnt_although_the_first_split_gains_nothing():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert hb.DecisionTreeClassifier().fit(X, y).predict(X).tolist() == y


def without_ties(kind, criterion, rng, **parameters):
    """Fit our tree and scikit-learn's. Large leaves and uneven weights keep gains apart."""
    X = rng.normal(size=(400, 4)).astype(np.float32)
    y = targets_for(kind(), np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(size=400))
    data = X, y, rng.uniform(0.5, 2, 400)
    kinds = kind, getattr(sklearn.tree, kind.__name__)
    # Rounding can make scikit-learn split a node for no gain.
    parameters = {"min_samples_leaf": 15, "min_impurity_decrease": 1e-12, **parameters}
    models = (each(criterion=criterion, random_state=0, **parameters) for each in kinds)
    return *(model.fit(*data) for model in models), data


@each_with_criterion(BEST_TREES)
@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"max_depth": 3},
        {"max_leaf_nodes": 9},
        {"min_samples_split": 0.2},
        {"min_weight_fraction_leaf": 0.07},
        {"min_impurity_decrease": 0.005},
        {"ccp_alpha": 0.005},
    ],
)
def test_the_tree_is_scikit_learns_where_nothing_ties(kind, criterion, limits, rng):
    ours, theirs, (X, *_) = without_ties(kind, criterion, rng, **limits)
    assert ours.tree_.node_count == theirs.tree_.node_count > 3
    assert_allclose(values(ours, X), values(theirs, X))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    for name in ("threshold", "impurity", "weighted_n_node_samples"):
        own, other = (np.sort(getattr(model.tree_, name)) for model in (ours, theirs))
        assert_allclose(own, other, atol=1e-7)


@each_with_criterion(BEST_TREES)
def test_the_pruning_path_is_scikit_learns(kind, criterion, rng):
    ours, theirs, data = without_ties(kind, criterion, rng)
    path, expected = (model.cost_complexity_pruning_path(*data) for model in (ours, theirs))
    assert_allclose(path.ccp_alphas, expected.ccp_alphas, atol=1e-12)
    assert_allclose(path.impurities, expected.impurities)
    sizes = [ours.set_params(ccp_alpha=a).fit(*data).get_n_leaves() for a in path.ccp_alphas]
    assert (np.diff(sizes) < 0).all()
    assert sizes[-1] == 1


def test_weighted_absolute_error_finds_the_best_of_all_cuts(rng):
    def least_loss(y, weights):
        return (abs(y[:, None] - y) @ weights).min()

    X = column(np.arange(11.0))
    for _ in range(30):
        y, w = rng.integers(-5, 6, 11), rng.uniform(0.1, 3, 11)
        stump = hb.DecisionTreeRegressor(criterion="absolute_error", max_depth=1).fit(X, y, w)
        by_cut = [least_loss(y[:c], w[:c]) + least_loss(y[c:], w[c:]) for c in range(1, 11)]
        assert abs(stump.predict(X) - y) @ w == pytest.approx(min(by_cut))


def test_depth_still_limits_best_first_growth():
    tree = hb.DecisionTreeRegressor(max_depth=3, max_leaf_nodes=12)
    tree.fit(column(range(50)), np.arange(50) ** 2)
    assert (tree.get_depth(), tree.get_n_leaves()) == (3, 8)


@each(TREES + FORESTS)
def test_several_outputs_of_unequal_class_counts(kind):
    X = column(np.arange(120))
    Y = np.column_stack([X // 60, X // 24 * 10, np.full(120, 7)])
    model = small(kind).fit(X, Y)
    middles = [10, 35, 66, 85, 110]
    assert_allclose(model.predict(X[middles]), Y[middles])
    if hasattr(model, "predict_proba"):
        assert [shares.shape[1] for shares in model.predict_proba(X)] == [2, 5, 1]


def test_probabilities_sum_to_one_and_decide_the_class(rng):
    X, y = rng.random((300, 3)), rng.choice(list("abcdefghi"), 300)
    forest = small(hb.RandomForestClassifier, min_samples_leaf=9).fit(X, y)
    shares = forest.predict_proba(X)
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-14)
    assert_array_equal(forest.predict(X), forest.classes_[shares.argmax(axis=1)])


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_log_probabilities_are_the_logarithms_of_the_shares(n_outputs):
    X, y = np.zeros((4, 1)), np.tile([[0], [1], [1], [1]], n_outputs).squeeze()
    logs = hb.DecisionTreeClassifier().fit(X, y).predict_log_proba(X[:1])
    assert_allclose(np.reshape(logs, (n_outputs, 2)), [np.log([0.25, 0.75])] * n_outputs)


@pytest.mark.parametrize("normalize", [False, True])
def test_importances_of_a_tree_view_are_scikit_learns(normalize):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 4, 5]
    ours, theirs = (
        library.DecisionTreeRegressor().fit(X, y).tree_.compute_feature_importances(normalize)
        for library in (hb, sklearn.tree)
    )
    assert_allclose(ours, theirs)


def test_copies_of_a_column_get_equal_importance(rng):
    X = np.tile(rng.random((60, 1)), 3)
    forest = small(hb.RandomForestRegressor, n_estimators=300).fit(X, X[:, 0])
    assert_allclose(forest.feature_importances_, 1 / 3, atol=0.08)
