"""A forest's list of trees, and growing it with warm_start."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import hornbeam as hb
from estimators.kinds import FORESTS, each, small, table_for, values


@pytest.fixture
def table(rng):
    return table_for(hb.RandomForestRegressor(), rng)


@pytest.fixture
def forest(table):
    return small(hb.RandomForestRegressor).fit(*table)


def assert_is_mean_of(forest, trees, X):
    assert len(forest) == len(trees) == forest.apply(X).shape[1]
    assert_allclose(values(forest, X), np.mean([values(tree, X) for tree in trees], axis=0))


@each(FORESTS)
def test_a_tree_can_be_grown_again_from_its_parameters_and_rows(kind, rng):
    X, y = table_for(kind(), rng)
    forest = small(kind, max_depth=3).fit(X, y)
    assert_is_mean_of(forest, list(forest), X)
    counts = np.bincount(forest.estimators_samples_[-1], minlength=len(X))
    assert_allclose(values(clone(forest[-1]).fit(X, y, counts), X), values(forest[-1], X))


def test_trees_keep_the_parameters_that_they_were_grown_with(table):
    directions = [1, 0, 0, 0]
    forest = hb.RandomForestRegressor(2, max_depth=2, monotonic_cst=directions, warm_start=True)
    forest.fit(*table).set_params(n_estimators=3, max_depth=4, max_features=1).fit(*table)
    forest.set_params(max_depth=9)
    directions[0] = -1
    for model in (forest, pickle.loads(pickle.dumps(forest))):
        assert [(tree.max_depth, tree.max_features_) for tree in model] == [(2, 4), (2, 4), (4, 1)]
        assert model[0].monotonic_cst == [1, 0, 0, 0]


@pytest.mark.filterwarnings("error")
def test_trees_take_frames_and_arrays_and_predict_class_indices(table):
    X, y = table
    frame = pd.DataFrame(X).add_prefix("x")
    forest = small(hb.ExtraTreesClassifier).fit(frame, np.where(y > 1, "high", "low"))
    assert_array_equal(forest[0].predict(X), y <= 1)
    assert_array_equal(forest[0].predict(frame.iloc[:, ::-1]), y <= 1)
    assert_array_equal(forest[0].tree_.apply(X), forest.apply(frame)[:, 0])


@pytest.mark.parametrize(
    "edit",
    [
        lambda forest: setattr(forest, "estimators_", forest.estimators_[2:5]),
        lambda forest: setattr(forest, "estimators_", np.array(forest.estimators_)[[4, 0]]),
        lambda forest: forest.estimators_.pop(1),
        lambda forest: forest.estimators_.append(forest[0]),
        lambda forest: forest[3].fit(np.eye(4), [9, 8, 7, 6]),
    ],
)
def test_the_forest_follows_edits_to_its_list(forest, table, edit):
    X, _ = table
    before = forest.predict(X)
    edit(forest)
    restored = pickle.loads(pickle.dumps(forest))
    assert_is_mean_of(forest, forest.estimators_, X)
    assert_array_equal(restored.predict(X), forest.predict(X))
    assert not np.allclose(forest.predict(X), before)


def test_a_slice_of_a_copy_keeps_its_bags_and_leaves_the_original(forest):
    part = copy.copy(forest)
    part.estimators_ = forest.estimators_[4:]
    assert_array_equal(part.estimators_samples_, forest.estimators_samples_[4:])
    assert len(forest) == 6


def test_forests_merge_but_lose_track_of_different_bags(rng):
    X, y = table_for(hb.RandomForestClassifier(), rng)
    labels = np.where(y, "up", "down")
    first, second = (small(hb.RandomForestClassifier).fit(X[:n], labels[:n]) for n in (50, 90))
    trees = [*first, *second]
    first.estimators_ += second.estimators_
    assert_is_mean_of(first, trees, X)
    assert set(first.predict(X)) == {"up", "down"}
    with pytest.raises(AttributeError, match="different rows"):
        _ = first.estimators_samples_


def test_an_unfitted_forest_takes_fitted_trees(table):
    trees = [hb.DecisionTreeRegressor(max_depth=depth).fit(*table) for depth in (1, 3)]
    forest = hb.RandomForestRegressor()
    forest.estimators_ = trees
    assert_is_mean_of(forest, trees, table[0])


@pytest.mark.parametrize(
    ("stranger", "n_features", "error", "message"),
    [
        (sklearn.tree.DecisionTreeRegressor(), 4, TypeError, "entry 6 is a sklearn"),
        (hb.DecisionTreeClassifier(), 4, TypeError, "regressors"),
        (hb.DecisionTreeRegressor(), 3, ValueError, "different columns"),
        (hb.DecisionTreeRegressor(categorical_features=[0]), 4, ValueError, "categories"),
    ],
)
def test_a_tree_that_does_not_belong_is_refused(forest, stranger, n_features, error, message):
    before = forest.predict(np.eye(4))
    y = [9, *range(1, n_features)]  # The first feature is sure to be split.
    forest.estimators_.append(stranger.fit(np.eye(n_features), y))
    with pytest.raises(error, match=message):
        forest.predict(np.eye(4))
    forest.estimators_.pop()
    assert_array_equal(forest.predict(np.eye(4)), before)


def test_trees_of_other_classes_are_refused():
    first, second = (small(hb.ExtraTreesClassifier).fit([[0], [1]], y) for y in ([1, 2], [1, 3]))
    first.estimators_ += second.estimators_
    with pytest.raises(ValueError, match="classes"):
        first.predict([[0]])


def test_forests_that_know_different_levels_merge():
    X, y = pd.DataFrame({"crop": ["oats", "rye", "flax", "hemp"] * 20}), np.tile([1, 2, 3, 4], 20)
    first, second = (small(hb.RandomForestRegressor).fit(X[s], y[s]) for s in (y < 4, y > 1))
    expected = (first.predict(X) + second.predict(X)) / 2
    first.estimators_ += second.estimators_
    assert_allclose(first.predict(X), expected)


def test_a_tree_s_nodes_cannot_be_changed(forest):
    with pytest.raises(ValueError, match="read-only"):
        forest[0].tree_.threshold[0] = 0
    with pytest.raises(AttributeError, match="tree_"):
        forest[0].tree_ = forest[1].tree_


def test_an_emptied_forest_cannot_predict_but_starts_afresh(forest, table):
    forest.estimators_ = []
    with pytest.raises(ValueError, match="estimators_ is empty"):
        forest.predict(table[0])
    assert len(forest.set_params(warm_start=True).fit(*table)) == 6


def test_without_bootstrap_every_tree_has_every_row(table):
    forest = small(hb.ExtraTreesRegressor).fit(*table, sample_weight=np.arange(120) % 2)
    assert_array_equal(forest.estimators_samples_, [np.arange(120)] * 6)


@each(FORESTS)
@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
def test_warm_start_gives_the_forest_of_one_fit(kind, rng):
    X, y = table_for(kind(), rng)
    whole = small(kind, bootstrap=True, oob_score=True)
    grown = clone(whole).set_params(n_estimators=2, warm_start=True).fit(X, y)
    grown.set_params(n_estimators=6).fit(X, y)
    assert_array_equal(values(grown, -X), values(whole.fit(X, y), -X))
    assert grown.oob_score_ == whole.oob_score_


def test_warm_start_on_other_rows_adds_trees_but_has_no_out_of_bag_score(forest, table):
    X, y = table
    before = forest.apply(X)
    forest.set_params(n_estimators=8, warm_start=True, oob_score=True)
    with pytest.raises(ValueError, match="oob_score needs the rows"):
        forest.fit(X[:60], y[:60])
    forest.set_params(oob_score=False).fit(X[:60], y[:60])
    assert_array_equal(forest.apply(X)[:, :-2], before)
    assert not hasattr(forest, "estimators_samples_")


def test_warm_start_s_warnings_and_errors():
    X, y = np.eye(4), [0, 0, 1, 1]
    forest = small(hb.RandomForestClassifier, warm_start=True).fit(X, y)
    with pytest.warns(UserWarning, match="without increasing n_estimators"):
        forest.fit(X, y)
    with pytest.raises(ValueError, match="must be larger or equal"):
        forest.set_params(n_estimators=5).fit(X, y)
    with pytest.raises(ValueError, match="classes of the earlier fit"):
        forest.set_params(n_estimators=7).fit(X, [0, 0, 2, 2])
    with pytest.warns(UserWarning, match="not recommended for warm_start"):
        forest.set_params(class_weight="balanced").fit(X, y)
