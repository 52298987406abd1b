"""Criteria written in Python grow the trees that they describe."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import hornbeam as hb
from criteria.losses import (
    Impure,
    Rate,
    RowImpure,
    RowVariance,
    SweptVariance,
    UntracedVariance,
    Variance,
    assert_splits_are_best,
    table,
)

KINDS = ["DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees"]


def make(name, **parameters):
    model = getattr(hb, name)(min_samples_leaf=4, random_state=0, **parameters)
    return model.set_params(n_estimators=3) if hasattr(model, "n_estimators") else model


def assert_same_model(name, criterion, X, y, weight=None, **parameters):
    own = make(name, criterion=criterion, **parameters).fit(X, y, weight)
    built_in = make(name, **parameters).fit(X, y, weight)
    method = "predict_proba" if name.endswith("Classifier") else "predict"
    assert_allclose(getattr(own, method)(X), getattr(built_in, method)(X))
    assert_allclose(own.feature_importances_, built_in.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "criterion", [Variance(), UntracedVariance(), RowVariance(), SweptVariance()], ids=repr
)
def test_regressors_match_squared_error(kind, criterion):
    assert_same_model(f"{kind}Regressor", criterion, *table(60))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("criterion", [Impure(), RowImpure()], ids=repr)
def test_classifiers_match_gini(kind, criterion):
    X, y, weight = table(60)
    labels = np.array(["low", "mid", "high"])[np.digitize(y, [2, 5])]
    assert_same_model(f"{kind}Classifier", criterion, X, labels, weight)


@pytest.mark.parametrize("criterion", [Variance(), RowVariance()], ids=repr)
def test_several_outputs(criterion):
    X, y, weight = table(60)
    assert_same_model("RandomForestRegressor", criterion, X, np.c_[y, 9 * X[:, 1]], weight)


@pytest.mark.parametrize("criterion", [Variance(), SweptVariance()], ids=repr)
@pytest.mark.parametrize(
    "parameters", [{"monotonic_cst": [1, 1, 0]}, {"max_leaf_nodes": 6}, {"ccp_alpha": 0.5}], ids=str
)
def test_options_of_growth(criterion, parameters):
    assert_same_model("RandomForestRegressor", criterion, *table(100), **parameters)


@pytest.mark.parametrize("criterion", [Variance(), SweptVariance()], ids=repr)
@pytest.mark.parametrize("name", ["DecisionTreeRegressor", "ExtraTreesRegressor"])
def test_categories_missing_values_and_sparse_tables(criterion, name):
    X, y, weight = table(100)
    frame = pd.DataFrame(
        {"level": np.array(list("abcdef"))[(X[:, 0] * 6).astype(int)], "x": X[:, 2]}
    )
    frame = frame.mask(X[:, :2] > 0.9)
    if name == "ExtraTreesRegressor":  # A forest orders levels by what each criterion offers.
        frame["level"] = frame["level"].astype(pd.CategoricalDtype(list("cafbed"), ordered=True))
    assert_same_model(name, criterion, frame, y, weight)
    assert_same_model(name, criterion, sparse.csr_array(X * (X > 0.5)), y, weight)


def test_a_scan_longer_than_a_block_on_any_number_of_threads():
    X, y, _ = table(20_000)
    for n_jobs in (1, 2):
        for criterion in Variance(), UntracedVariance():
            assert_same_model("RandomForestRegressor", criterion, X, y, max_depth=4, n_jobs=n_jobs)


class Misclassified(Impure):
    def impurity(self, totals):
        return 1 - totals.means.max(axis=0)


class RowMisclassified(RowImpure):
    def node_value(self, rows):
        return np.bincount(rows.y, rows.weight, 2) / rows.weight.sum()

    def node_impurity(self, rows):
        return 1 - self.node_value(rows).max()


@pytest.mark.parametrize("criterion", [Misclassified(), RowMisclassified()], ids=repr)
def test_zero_gains_grow_no_chain(criterion):
    X, y = np.arange(256.0)[:, np.newaxis], np.arange(256) == 200
    tree = hb.DecisionTreeClassifier(criterion=criterion).fit(X, y)
    assert tree.get_depth() <= 8
    assert_array_equal(tree.predict(X), y)


def test_gain_with_side_data_and_a_value_of_its_own():
    X, y, weight = table(80)
    exposure = np.random.default_rng(1).uniform(0.1, 1, len(y))
    counts = np.floor(y * exposure)
    tree = hb.DecisionTreeRegressor(criterion=Rate(least_exposure=3), max_depth=3)
    tree.fit(X, counts, weight, side_data=exposure)

    def rate(rows):
        return (weight @ (counts * rows)) / (weight @ (exposure * rows))

    def gain(*sides):
        if any(weight @ (exposure * side) < 3 or rate(side) == 0 for side in sides):
            return -np.inf
        return sum(weight @ (counts * side) * np.log(rate(side)) for side in sides)

    assert_splits_are_best(tree, X, gain)
    leaves = tree.apply(X)
    assert_allclose(tree.predict(X), [rate(leaves == leaf) for leaf in leaves])
    assert np.isnan(tree.tree_.impurity).all()


def test_a_value_wider_than_y():
    class Moments(Variance):
        def value(self, totals):
            return totals.means[0], self.impurity(totals)

    X, y, _ = table(200)
    tree = hb.DecisionTreeRegressor(criterion=Moments(), max_depth=2).fit(X, y)
    leaves = pd.Series(y).groupby(tree.apply(X))
    assert_allclose(tree.predict(X).T, [leaves.transform("mean"), leaves.transform("var", ddof=0)])

    forest = hb.RandomForestRegressor(40, criterion=Moments(), oob_score=True, random_state=0)
    with pytest.raises(ValueError, match="predicts 2 numbers for a row and y has 1"):
        forest.fit(X, y)
    forest.set_params(oob_score=lambda y, predicted: np.mean(y - predicted[:, 0])).fit(X, y)
    assert forest.oob_score_ == pytest.approx(np.mean(y - forest.oob_prediction_[:, 0]))


@pytest.mark.parametrize("pack", [list, iter, np.stack, np.column_stack])
def test_statistics_in_any_container(pack):
    class Packed(Variance):
        def statistics(self, rows):
            return pack([rows.y, rows.y**2])

    assert_same_model("DecisionTreeRegressor", Packed(), *table(30))


def test_statistics_are_asked_for_once_and_arrays_may_be_kept():
    kept, asked = [], []

    class Keeper(Variance):
        def statistics(self, rows):
            asked.append(len(rows))
            return super().statistics(rows)

        def impurity(self, totals):
            kept.append((np.asarray(totals.sums), totals.sums.copy()))
            return super().impurity(totals)

    X, y, _ = table(500)
    make("RandomForestRegressor", criterion=Keeper()).fit(X, y)
    assert asked == [500]
    assert len(kept) > 10
    for array, copy in kept:
        assert_array_equal(array, copy)


@pytest.mark.filterwarnings("error")
def test_refused_splits_raise_no_numpy_warnings():
    X, y, _ = table(200)
    tree = hb.DecisionTreeRegressor(criterion=Rate()).fit(X, y // 4, side_data=np.ones(200))
    assert tree.predict(X).min() > 0


def test_parameters_follow_from_init():
    X, y, _ = table(100)
    forest = make("RandomForestRegressor", criterion=Rate(2))
    changed = clone(forest).set_params(criterion__least_exposure=5)
    assert repr(changed.criterion) == "Rate(least_exposure=5)"

    forest.fit(X, y, side_data=np.ones(100))
    forest.estimators_[0].set_params(criterion__least_exposure=7)
    assert forest.criterion.least_exposure == forest.estimators_[1].criterion.least_exposure == 2

    restored = pickle.loads(pickle.dumps(forest))
    assert restored.criterion.get_params() == {"least_exposure": 2}
    assert_array_equal(restored.predict(X), forest.predict(X))


def test_a_local_class_reaches_the_workers_of_a_grid_search():
    class Scaled(hb.AdditiveCriterion):
        def __init__(self, factor):
            self.factor = factor

        def statistics(self, rows):
            return rows.y

        def impurity(self, totals):
            return -(totals.means[0] ** 2)

        def value(self, totals):
            return self.factor * totals.means[0]

    tree = hb.DecisionTreeRegressor(criterion=Scaled(0), max_depth=2)
    search = GridSearchCV(tree, {"criterion__factor": [0.1, 1, 3]}, cv=2, n_jobs=2)
    assert search.fit(*table(300)[:2]).best_params_ == {"criterion__factor": 1}
