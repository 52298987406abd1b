"""Drawing without replacement, honest leaves, and the weights that predictions rest on."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier

import hornbeam as hb
from estimators.kinds import FORESTS, each, small, table_for, values

WAYS = {
    "bootstrap": {"bootstrap": True},
    "subsample": {"bootstrap": True, "replace": False},
    "honest": {"bootstrap": True, "honest": True},
    "honest subsample": {"bootstrap": True, "replace": False, "honest": True, "max_samples": 0.5},
    "all rows": {"bootstrap": False},
    "honest halves": {"bootstrap": False, "honest": True},
}


@each(FORESTS)
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_prediction_is_the_mean_under_the_forest_weights(kind, way, is_weighted, rng, tmp_path):
    model = small(kind, min_samples_leaf=2, **WAYS[way])
    X, y = table_for(model, rng)
    X = pd.DataFrame(X).add_prefix("x").assign(shop=rng.choice(list("abcd"), len(X)))
    weights = rng.integers(0, 4, len(X)) * 0.3 if is_weighted else None
    groups = np.arange(len(X)) // 3 if is_weighted and way != "all rows" else None
    model.fit(X, y, weights, groups=groups).save(tmp_path / "model.hbm")
    for own in model, hb.load(tmp_path / "model.hbm"), pickle.loads(pickle.dumps(model)):
        matrix = own.forest_weights(X[:30], X)
        assert sparse.issparse(matrix)
        assert_allclose(matrix.sum(axis=1), 1)
        assert_allclose(matrix @ y.astype(float), values(model, X[:30]), atol=1e-12)
        assert own.get_params() == model.get_params()


def test_forest_weights_refuse_what_they_cannot_know(rng):
    model = small(hb.RandomForestClassifier)
    X, y = table_for(model, rng)
    with pytest.raises(ValueError, match="same order"):
        model.fit(X, y).forest_weights(X, X[::-1])
    with pytest.raises(ValueError, match="X has 119 rows"):
        model.forest_weights(X, X[1:])
    with pytest.raises(ValueError, match="does not know the rows"):
        hb.from_sklearn(model.to_sklearn()).forest_weights(X, X)
    with pytest.raises(ValueError, match="balanced each tree"):
        model.set_params(class_weight="balanced_subsample").fit(X, y).forest_weights(X, X)


def test_a_subsample_has_distinct_rows_or_whole_groups(rng):
    X, y = rng.random((1000, 2)), rng.random(1000)
    model = small(hb.RandomForestRegressor, replace=False)
    assert {len(set(rows)) for rows in model.fit(X, y).estimators_samples_} == {632}
    model.set_params(max_samples=0.5).fit(
        X, y, np.arange(1000) >= 200, groups=np.arange(1000) // 10
    )
    for rows in model.estimators_samples_:
        assert rows.min() >= 200
        assert_array_equal(np.unique(rows // 10, return_counts=True)[1], [10] * 40)
    with pytest.raises(ValueError, match="without replacement only 1000"):
        model.set_params(max_samples=1001).fit(X, y)


@pytest.mark.parametrize("ccp_alpha", [0, 0.002])
def test_the_targets_that_fill_a_tree_have_no_say_in_its_splits(ccp_alpha, rng):
    X, y, groups = rng.random((400, 3)), rng.random(400), np.arange(400) // 4
    model = hb.RandomForestRegressor(1, honest=True, ccp_alpha=ccp_alpha, random_state=0)
    fills = model.fit(X, y, groups=groups).forest_weights(X, X).sum(axis=0) > 0
    n_groups = len(set(groups[model.estimators_samples_[0]]))
    assert fills.sum() == 4 * -(-n_groups // 2) == 4 * len(set(groups[fills]))
    leaves, predicted = model.apply(X), model.predict(X)
    assert len(np.unique(leaves)) > 5
    model.fit(X, np.where(fills, 5 - 9 * y, y), groups=groups)
    assert_array_equal(model.apply(X), leaves)
    assert_allclose(model.predict(X), 5 - 9 * predicted, atol=1e-12)


@each(FORESTS)
@pytest.mark.parametrize("way", ["subsample", "honest", "honest subsample"])
def test_out_of_bag_rows_are_in_neither_half(kind, way, rng):
    model = small(kind, n_estimators=40, oob_score=True, **WAYS[way])
    X, y = table_for(model, rng)
    model.fit(X, y)
    is_out = [~np.isin(np.arange(len(X)), rows) for rows in model.estimators_samples_]
    expected = np.average([values(tree, X) for tree in model], axis=0, weights=is_out)
    found = model.oob_decision_function_[:, 1] if is_classifier(model) else model.oob_prediction_
    assert_allclose(found, expected)
    assert model.oob_permutation_importance(X, y).importances_mean.argmax() == 0


def test_an_honest_quantile_forest_lists_no_row_that_chose_a_split(rng):
    X, y = rng.random((200, 2)), rng.random(200)
    model = hb.RandomForestQuantileRegressor(1, bootstrap=False, honest=True, random_state=0)
    fills = model.fit(X, y).forest_weights(X, X).sum(axis=0) > 0
    assert np.isin(model.predict(X, [0, 0.5, 1]), y[fills]).all()


def test_a_leaf_whose_value_is_undefined_takes_its_parents(rng):
    X, treated = rng.random((300, 2)), rng.random(300) < 0.3
    model = hb.RandomForestRegressor(10, criterion=hb.criteria.Uplift(1), honest=True)
    assert_allclose(model.fit(X, 2.0 * treated, side_data=treated).predict(X), 2)


@pytest.mark.parametrize("groups", [None, [0]])
def test_one_row_fills_a_root(groups):
    assert (
        hb.RandomForestRegressor(3, honest=True).fit([[0]], [4], groups=groups).predict([[1]]) == 4
    )
