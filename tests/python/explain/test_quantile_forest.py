import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import hornbeam as hb

LEVELS = [0.9, 0, 0.137, 0.5003, 1]


def make_table(n_rows=200, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((n_rows, 3))
    return X, 3 * X[:, 0] + (0.2 + X[:, 1]) * random.normal(size=n_rows)


def make_forest(n_trees=12, **parameters):
    return hb.RandomForestQuantileRegressor(n_trees, random_state=0, **parameters)


def by_definition(is_neighbour, y, weights):
    """`is_neighbour` marks, by training row and tree, the rows that count."""
    shares = is_neighbour * weights[:, None]
    shares = shares[:, shares.any(axis=0)]
    if not shares.size:
        return np.full(len(LEVELS), np.nan)
    total = (shares / shares.sum(axis=0)).sum(axis=1)
    y, total = y[total > 0], total[total > 0]
    below = (y <= y[:, None]) @ total / total.sum()
    return [y[below >= level - 1e-12].min() for level in LEVELS]


@pytest.mark.parametrize("bootstrap", [True, False])
@pytest.mark.parametrize("weights", [np.ones(200), np.arange(200) % 4 / 3])
def test_it_weighs_rows_as_meinshausen_does(weights, bootstrap):
    X, y = make_table()
    new, _ = make_table(40, seed=1)
    forest = make_forest(bootstrap=bootstrap, max_features=2).fit(X, y, weights)
    known = forest.apply(X)
    expected = [by_definition(known == leaves, y, weights) for leaves in forest.apply(new)]
    assert_array_equal(forest.predict(new, quantiles=LEVELS), expected)


@pytest.mark.parametrize("groups", [None, np.arange(200) // 4])
def test_out_of_bag_leaves_out_the_row_and_its_group(groups):
    X, y = make_table()
    weights = np.arange(200) % 3 + 1.0
    forest = make_forest(5).fit(X, y, weights, groups=groups)
    known, rows = forest.apply(X), np.arange(200)
    units = rows if groups is None else groups
    is_out = np.column_stack([~np.isin(rows, drawn) for drawn in forest.estimators_samples_])
    expected = [
        by_definition((known == known[i]) & is_out[i] & (units != units[i])[:, None], y, weights)
        for i in rows
    ]
    assert np.isnan(expected).any()
    assert_array_equal(forest.oob_quantiles(LEVELS), expected)


def test_a_level_that_is_reached_exactly_takes_the_lower_value():
    forest = make_forest(7).fit(np.zeros((10, 1)), np.arange(1.0, 11))
    assert_array_equal(forest.predict([[0]], np.arange(1, 11) / 10), [np.arange(1, 11)])


def test_intervals_cover_new_and_left_out_rows():
    (X, y), (new, truth) = make_table(2000), make_table(2000, seed=1)
    forest = make_forest(100).fit(X, y)
    for ends, target in [
        (forest.predict(new, [0.05, 0.95]), truth),
        (forest.oob_quantiles([0.05, 0.95]), y),
    ]:
        assert 0.85 < np.mean((ends[:, 0] <= target) & (target <= ends[:, 1])) < 0.93


def test_shapes_and_several_outputs():
    X, y = make_table()
    single, double = make_forest().fit(X, y), make_forest().fit(X, np.c_[y, 2 * y])
    found = single.predict(X, LEVELS)
    assert_array_equal(single.predict(X, 0.9), found[:, 0])
    assert_array_equal(single.predict(X, [0.9]), found[:, :1])
    assert_array_equal(double.predict(X, LEVELS), np.stack([found, 2 * found], axis=1))
    assert double.predict(X, 0.5).shape == double.oob_quantiles(0.5).shape == (200, 2)
    plain = hb.RandomForestRegressor(12, min_samples_leaf=5, random_state=0).fit(X, y)
    assert_array_equal(single.predict(X), plain.predict(X))


def test_threads_and_sparse_input_change_nothing():
    X, y = make_table(1500)
    X[X < 0.3] = 0
    one, three = make_forest(n_jobs=1).fit(X, y), make_forest(n_jobs=3).fit(X, y)
    assert_array_equal(three.predict(sparse.csc_array(X), LEVELS), one.predict(X, LEVELS))
    assert_array_equal(three.oob_quantiles(LEVELS), one.oob_quantiles(LEVELS))


def test_it_saves_loads_and_pickles(tmp_path):
    X, y = make_table()
    frame = pd.DataFrame({"x": np.where(X[:, 1] > 0.8, np.nan, X[:, 0]), "kind": list("abcd") * 50})
    forest = make_forest().fit(frame, y, X[:, 2], groups=np.arange(200) // 2)
    forest.save(tmp_path / "model.hbm")
    for copy in hb.load(tmp_path / "model.hbm"), pickle.loads(pickle.dumps(forest)):
        assert_array_equal(copy.predict(frame, LEVELS), forest.predict(frame, LEVELS))
        assert_array_equal(copy.oob_quantiles(LEVELS), forest.oob_quantiles(LEVELS))


def test_it_keeps_its_own_copy_of_the_targets():
    X, y = make_table()
    forest = make_forest().fit(X, y)
    before = forest.predict(X, LEVELS)
    y[:] = 0
    assert_allclose(pickle.loads(pickle.dumps(forest)).predict(X, LEVELS), before)


def test_trees_can_be_added_and_removed():
    X, y = make_table()
    forest = make_forest(4, warm_start=True).fit(X, y)
    few = forest.predict(X, LEVELS)
    forest.set_params(n_estimators=12).fit(X, y)
    assert_array_equal(forest.predict(X, LEVELS), make_forest().fit(X, y).predict(X, LEVELS))
    with pytest.raises(ValueError, match="rows, targets and weights of the earlier fit"):
        forest.set_params(n_estimators=20).fit(X, y + 1)
    del forest.estimators_[4:]
    assert_array_equal(forest.predict(X, LEVELS), few)
    forest.estimators_ += make_forest().fit(X, y + 1).estimators_
    with pytest.raises(ValueError, match="entry 4"):
        forest.predict(X, LEVELS)


@pytest.mark.parametrize("quantiles", [[5, 95], -0.1, np.nan, [], [[0.5]], "median", True])
def test_bad_levels_are_named(quantiles):
    X, y = make_table(20)
    with pytest.raises(ValueError, match="quantiles must"):
        make_forest().fit(X, y).predict(X, quantiles)


def test_misuse_is_named():
    X, y = make_table(20)
    with pytest.raises(NotFittedError):
        make_forest().predict(X, 0.5)
    with pytest.raises(ValueError, match="bootstrap=True"):
        make_forest(bootstrap=False).fit(X, y).oob_quantiles(0.5)


def test_scikit_learn_accepts_it():
    reason = "A bootstrap draws differently from repeated rows than from weighted ones."
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    results = check_estimator(
        make_forest(5), expected_failed_checks=dict.fromkeys(names, reason), on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) > 40
