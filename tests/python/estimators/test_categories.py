from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb
from estimators.kinds import (
    BEST_TREES,
    FORESTS,
    RANDOM_FORESTS,
    TREES,
    each,
    each_with_criterion,
    small,
)


def frame(levels):
    return pd.DataFrame({"crop": pd.Categorical(levels)})


@each(BEST_TREES)
def test_a_stump_finds_the_best_of_all_subsets(kind, rng):
    def squared_error(y, is_left):  # For two classes, half of Gini's.
        return sum(side.var() * len(side) for side in (y[is_left], y[~is_left]))

    subsets = [subset for size in (1, 2, 3) for subset in combinations(range(7), size)]
    for _ in range(10):
        levels = rng.permutation(70) % 7
        y = rng.integers(0, 2 if kind is hb.DecisionTreeClassifier else 100, 70)
        left = kind(max_depth=1).fit(frame(levels), y).tree_.left_categories(0)
        best = min(squared_error(y, np.isin(levels, subset)) for subset in subsets)
        assert squared_error(y, np.isin(levels, left)) == pytest.approx(best)


@each_with_criterion(BEST_TREES + RANDOM_FORESTS)
def test_levels_with_the_same_target_need_no_split_between_them(kind, criterion):
    levels = np.arange(600) % 12
    model = small(kind, criterion=criterion).fit(frame(levels), 1 + levels % 3)
    assert_allclose(model.predict(frame(levels)), 1 + levels % 3)
    assert (model[0] if kind in FORESTS else model).get_n_leaves() == 3


def test_a_single_tree_orders_the_levels_anew_at_each_node():
    X = frame(list("abcd") * 20).assign(wet=np.arange(80) >= 40)
    y = np.where(X["wet"], 10 + X["crop"].isin(["a", "d"]), X["crop"].isin(["a", "c"]))
    assert_array_equal(hb.DecisionTreeRegressor(max_depth=2).fit(X, y).predict(X), y)


@each(TREES + FORESTS)
def test_levels_are_matched_by_label_and_unseen_ones_go_as_missing_values(kind):
    model = small(kind).fit(frame(["oats", "rye", "flax", None] * 15), [1, 2, 3, 4] * 15)
    later = ["rye", "hemp", "flax", None]
    reordered = pd.Categorical(later, categories=["rye", "teff", "hemp", "flax"])
    assert_allclose(model.predict(pd.DataFrame({"crop": reordered})), [2, 4, 3, 4])
    assert_allclose([model.predict(pd.DataFrame({"crop": [c]}))[0] for c in later], [2, 4, 3, 4])


@pytest.mark.parametrize("n_ids", [400, 1500])
def test_a_column_of_ids_is_not_memorised(n_ids, rng):
    X = pd.DataFrame(rng.random((1500, 2)), columns=["rain", "sun"])
    y = X["rain"] + np.sin(6 * X["sun"]) + rng.normal(0, 0.2, 1500)
    forest = small(hb.RandomForestRegressor, n_estimators=30, oob_score=True)
    without = forest.fit(X, y).oob_score_
    X["plot"] = [f"plot {row % n_ids:x}z" for row in range(1500)]
    assert forest.fit(X, y).oob_score_ > without - 0.02


@pytest.mark.parametrize("listed", [["code"], [1], [False, True]])
def test_listed_numbers_are_categories(listed):
    X, y = pd.DataFrame({"one": 1, "code": [5, 6, 7, 8] * 3}), [0, 1, 1, 0] * 3
    stump = hb.DecisionTreeClassifier(max_depth=1, categorical_features=listed).fit(X, y)
    assert_array_equal(stump.predict(X), y)
