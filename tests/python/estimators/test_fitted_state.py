"""What follows a fit refers to that fit: its rows, levels, classes and criterion."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import r2_score

import hornbeam as hb
from estimators.kinds import each, small, table_for


@pytest.fixture
def table(rng):
    X, y = table_for(hb.RandomForestRegressor(), rng)
    return pd.DataFrame(X, columns=list("abcd")), y


def stored(model):
    return pickle.loads(pickle.dumps(model))


class Refitting:
    """A table that has its model fitted anew as soon as it is read, as another thread might."""

    def __init__(self, X, refit):
        self.X, self.refit = X, refit

    def __array__(self, dtype=None, copy=None):
        self.refit()
        return self.X


@pytest.mark.parametrize(
    ("kind", "method", "arguments"),
    [
        (hb.RandomForestClassifier, "predict", ()),
        (hb.RandomForestClassifier, "predict_proba", ()),
        (hb.RandomForestClassifier, "apply", ()),
        (hb.DecisionTreeClassifier, "predict", ()),
        (hb.RandomForestRegressor, "shap_values", ()),
        (hb.RandomForestQuantileRegressor, "predict", ([0.5],)),
    ],
)
def test_a_call_works_with_the_model_that_it_started_with(kind, method, arguments, rng):
    X = rng.random((60, 2))
    model = small(kind).fit(X, 5 + (X[:, 0] > 0.5))
    expected = getattr(model, method)(X, *arguments)
    table = Refitting(X, lambda: model.fit(X, (3 * X).astype(int)))
    assert_array_equal(getattr(model, method)(table, *arguments), expected, strict=True)
    assert model.n_outputs_ == 2


@pytest.mark.parametrize("dtype", [str, "category", pd.CategoricalDtype(list("dcbae"), True)])
def test_warm_start_learns_new_levels_and_keeps_the_earlier_trees(dtype):
    X, y = pd.DataFrame({"c": list("abcd") * 20}, dtype=dtype), np.tile([0, 10, 20, 30], 20)
    model = stored(
        small(hb.RandomForestRegressor, warm_start=True).fit(X[y % 20 > 0], y[y % 20 > 0])
    )
    earlier = model.predict(X[:4])
    model.set_params(n_estimators=12).fit(X, y)
    assert_allclose(model.predict(X[:4]), (earlier + y[:4]) / 2)


def test_warm_start_learns_a_column_that_was_blank():
    model = small(hb.RandomForestRegressor, warm_start=True)
    model.fit(pd.DataFrame({"note": [np.nan] * 40}), [0] * 40)
    X = pd.DataFrame({"note": ["late", "early"] * 20})
    assert_allclose(model.set_params(n_estimators=12).fit(X, [2, 8] * 20).predict(X[:2]), [1, 4])


def test_warm_start_refuses_levels_whose_order_is_unknown():
    def sizes(*labels):
        return pd.DataFrame({"size": pd.Categorical(labels * 20, labels, ordered=True)})

    model = small(hb.RandomForestRegressor, warm_start=True).fit(sizes("S", "L"), [0, 1] * 20)
    for X in sizes("L", "S"), sizes("S", "M"), pd.DataFrame({"size": ["S", "M"] * 20}):
        with pytest.raises(ValueError, match="levels of column 'size' have an order"):
            stored(model).set_params(n_estimators=9).fit(X, [0, 1] * 20)


def test_warm_start_with_rare_levels_gives_the_forest_of_one_fit(rng):
    X = pd.DataFrame({"shop": pd.Categorical(rng.zipf(1.3, 500)), "x": rng.random(500)})
    y = rng.normal(size=500)
    whole = small(hb.RandomForestRegressor, n_estimators=30, oob_score=True).fit(X, y)
    model = clone(whole).set_params(n_estimators=1, oob_score=False, warm_start=True).fit(X, y)
    model.set_params(n_estimators=30, oob_score=True).fit(X, y)
    assert_array_equal(model.oob_prediction_, whole.oob_prediction_)
    assert_array_equal(model.predict(X), whole.predict(X))


@pytest.mark.parametrize(("rows", "targets"), [(-1, -1), (-1, 1), (1, -1)])
def test_warm_start_scores_no_other_rows_or_targets_out_of_bag(table, rows, targets):
    X, y = table
    model = stored(small(hb.RandomForestRegressor, n_estimators=30, oob_score=True).fit(X, y))
    with pytest.raises(ValueError, match="With warm_start, oob_score needs the rows, targets"):
        model.set_params(n_estimators=31, warm_start=True).fit(X[::rows], y[::targets])
    assert len(model) == 30


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("groups", [None, np.arange(120) // 3])
def test_rows_without_weight_have_no_out_of_bag_result(table, groups):
    X, y = table
    counts = np.arange(120) % 2 == 0
    model = small(hb.RandomForestQuantileRegressor, n_estimators=150, oob_score=True)
    model.fit(X, np.where(counts, y, -999), counts, groups=groups)
    assert_array_equal(np.isnan(model.oob_prediction_), ~counts)
    assert_array_equal(np.isnan(model.oob_quantiles(0.5)), ~counts)
    assert model.oob_score_ == r2_score(y[counts], model.oob_prediction_[counts])


def test_results_for_each_feature_follow_the_columns_that_were_passed(table):
    X, y = table
    model, order = small(hb.RandomForestRegressor).fit(X, y), [2, 0, 3, 1]
    assert_array_equal(model.shap_values(X.iloc[:, order]), model.shap_values(X)[:, order])
    found = model.oob_permutation_importance(X.iloc[:, order], y)
    assert_array_equal(found.importances, model.oob_permutation_importance(X, y).importances[order])
    assert found.feature_names.tolist() == list("cadb")


def test_an_effect_is_compared_with_y_nowhere(table, tmp_path):
    X, y = table
    treated = np.arange(120) % 2
    model = small(hb.RandomForestQuantileRegressor, criterion=hb.criteria.Uplift())
    model.fit(X, y, side_data=treated).save(tmp_path / "model.hbm")
    loaded = hb.load(tmp_path / "model.hbm")
    for call in (
        lambda: model.score(X, y),
        lambda: loaded.score(X, y),
        lambda: loaded[0].score(X, y),
        lambda: loaded.predict(X, quantiles=0.5),
        lambda: loaded.oob_quantiles(0.5),
        lambda: loaded.oob_permutation_importance(X, y),
        lambda: clone(model).set_params(oob_score=True).fit(X, y, side_data=treated),
    ):
        with pytest.raises(ValueError, match="needs predictions of y, but the criterion Uplift"):
            call()
    model.set_params(n_estimators=40, oob_score=lambda y, effects: effects.size)
    assert model.fit(X, y, side_data=treated).oob_score_ == 120


@each([hb.DecisionTreeClassifier, hb.RandomForestClassifier])
def test_replaced_classes_are_saved_in_their_order(kind, table, tmp_path):
    X, y = table
    model = small(kind).fit(X, y > 1)
    model.classes_ = np.array(["low", "high"])
    model.save(tmp_path / "model.hbm")
    for other in hb.load(tmp_path / "model.hbm"), copy.deepcopy(model):
        assert other.classes_.tolist() == ["low", "high"]
        assert_array_equal(other.predict(X), model.predict(X))
        assert_array_equal(other.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("labels", [["a"], ["a", "a"], [1, np.nan], [["a", "b"]]])
def test_replaced_classes_that_a_file_cannot_hold_are_refused(labels, tmp_path):
    model = hb.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    model.classes_ = np.array(labels)
    with pytest.raises(ValueError, match="classes_ was replaced"):
        model.save(tmp_path / "model.hbm")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_tree_s_view_pickles_at_any_protocol(protocol):
    view = hb.DecisionTreeRegressor().fit([[0], [1]], [0, 1]).tree_
    assert pickle.loads(pickle.dumps(view, protocol)).threshold[0] == 0.5


@pytest.mark.parametrize("name", ["threshold", "value", "node_count"])
def test_a_tree_s_view_cannot_be_assigned_to(name):
    view = hb.DecisionTreeRegressor().fit([[0], [1]], [0, 1]).tree_
    with pytest.raises(AttributeError, match=f"setting its {name}"):
        setattr(view, name, np.zeros(3))
