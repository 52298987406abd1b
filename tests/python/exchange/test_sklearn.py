import pickle

import numpy as np
import pandas as pd
import pytest
import shap
import sklearn.ensemble
import sklearn.tree
import treelite
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import hornbeam as hb
from hornbeam._exchange import sklearn_layout
from hornbeam._exchange.sklearn_layout import rounded_down, with_cast_folded_in

NAMES = [
    kind + task
    for kind in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
    for task in ("Classifier", "Regressor")
]


def theirs(name):
    return getattr(sklearn.tree, name, None) or getattr(sklearn.ensemble, name)


def small(cls, **parameters):
    model = cls(random_state=0, **parameters)
    return model.set_params(n_estimators=4) if "n_estimators" in model.get_params() else model


def table(name, n_outputs=1):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X[:, :n_outputs] + rng.normal(size=(200, n_outputs))
    if name.endswith("Classifier"):
        codes = np.digitize(y, [-1, 1])
        codes[:, 1:] %= 2
        y = np.array(["low", "mid", "high"])[codes]
    X[rng.random(X.shape) < 0.1] = np.nan
    return X, y.squeeze()


def rows_at_the_edges(model, X):
    """Rows made of the doubles at which a cast to float32 changes the side of a threshold."""
    trees = getattr(model, "estimators_", [model])
    cuts = np.concatenate([tree.tree_.threshold for tree in trees])
    cuts = cuts[np.isfinite(cuts)]
    near = cuts.astype(np.float32)
    halves = [(near.astype(float) + np.nextafter(near, np.float32(to))) / 2 for to in (-99, 99)]
    values = np.concatenate([cuts, near, *halves])
    values = np.concatenate([values, np.nextafter(values, 99), np.nextafter(values, -99)])
    return np.vstack([X, np.random.default_rng(1).choice(values, (20_000, X.shape[1]))])


def assert_same_predictions(one, other, X):
    assert_array_equal(one.predict(X), other.predict(X))
    if hasattr(one, "predict_proba"):
        np.testing.assert_equal(one.predict_proba(X), other.predict_proba(X))


@np.errstate(over="ignore")
def test_thresholds_are_the_last_values_that_go_left():
    largest = float(np.finfo(np.float32).max)
    special = [0.0, 1e-320, 1e-45, 1e-40, 1.0, largest, largest * (1 + 1e-9), 1e300, np.inf]
    rng = np.random.default_rng(0)
    cuts = np.concatenate([special, np.exp(rng.uniform(-110, 95, 5000))])
    cuts = np.concatenate([cuts, -cuts])
    down, folded = rounded_down(cuts), with_cast_folded_in(cuts)
    assert (down <= cuts).all()
    assert (folded.astype(np.float32) <= cuts).all()
    is_last = cuts == np.inf
    assert ((np.nextafter(down, np.float32(np.inf)) > cuts) | is_last).all()
    assert ((np.nextafter(folded, np.inf).astype(np.float32) > cuts) | is_last).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("name", NAMES)
def test_export_predicts_the_same_on_float32(name, n_outputs):
    X, y = table(name, n_outputs)
    model = small(getattr(hb, name), min_samples_leaf=2).fit(X, y)
    exported = pickle.loads(pickle.dumps(model.to_sklearn()))
    assert type(exported) is theirs(name)
    assert exported.min_samples_leaf == 2
    rows = rows_at_the_edges(model, X).astype(np.float32)
    assert_same_predictions(model, exported, rows)
    assert_array_equal(model.apply(rows), exported.apply(rows))
    assert_allclose(model.feature_importances_, exported.feature_importances_)


@pytest.mark.parametrize("growth", [{}, {"max_leaf_nodes": 20}, {"ccp_alpha": 0.01}])
@pytest.mark.parametrize("n_outputs", [1, 2])
@pytest.mark.parametrize("name", NAMES)
def test_import_predicts_the_same_on_float64(name, n_outputs, growth):
    X, y = table(name, n_outputs)
    original = small(theirs(name), **growth).fit(X, y)
    imported = hb.from_sklearn(original)
    assert type(imported) is getattr(hb, name)
    assert original.get_params().items() <= imported.get_params().items()
    rows = rows_at_the_edges(original, X)
    assert_same_predictions(original, imported, rows)
    assert_same_predictions(original, imported.to_sklearn(), rows)
    assert_allclose(original.feature_importances_, imported.feature_importances_)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_names_and_out_of_bag_results_go_both_ways(n_outputs):
    X, y = table("Regressor", n_outputs)
    X = pd.DataFrame(X, columns=["a", "b", "c"])
    original = sklearn.ensemble.RandomForestClassifier(30, oob_score=True, random_state=0)
    imported = hb.from_sklearn(original.fit(X, y > 0))
    for model in (imported, imported.to_sklearn()):
        assert list(model.feature_names_in_) == ["a", "b", "c"]
        assert model.oob_score_ == original.oob_score_
        assert_array_equal(model.oob_decision_function_, original.oob_decision_function_)
        assert_array_equal(model.predict(X), original.predict(X), strict=True)


def test_an_imported_forest_does_not_make_up_its_bags():
    X, y = table("Regressor")
    imported = hb.from_sklearn(small(sklearn.ensemble.RandomForestRegressor).fit(X, y))
    with pytest.raises(AttributeError, match="not known"):
        _ = imported.estimators_samples_
    imported.set_params(warm_start=True, n_estimators=6, oob_score=True)
    with pytest.raises(ValueError, match="not known"):
        imported.fit(X, y)


def test_an_export_can_be_fitted_again():
    X, y = table("Regressor")
    model = hb.RandomForestRegressor(
        3, criterion="friedman_mse", random_state=np.random.default_rng(0)
    )
    assert clone(model.fit(X, y).to_sklearn()).fit(X, y).criterion == "squared_error"


def test_a_criterion_of_gains_keeps_its_importances():
    X, y = table("Regressor")
    model = small(hb.RandomForestClassifier, criterion=hb.criteria.Hellinger()).fit(X, y > 0)
    exported = model.to_sklearn()
    assert np.isnan(model[0].tree_.impurity).all()
    assert b"hornbeam" not in pickle.dumps(exported)
    assert_same_predictions(model, exported, X.astype(np.float32))
    assert_allclose(exported.feature_importances_, model.feature_importances_)


def test_shap_explains_an_export():
    X, y = table("Regressor")
    model = small(hb.RandomForestRegressor).fit(X, y)
    rows = X.astype(np.float32)
    explainer = shap.TreeExplainer(model.to_sklearn())
    explained = explainer.shap_values(rows).sum(axis=1) + explainer.expected_value
    assert_allclose(explained, model.predict(rows), atol=1e-9)


@pytest.mark.parametrize("name", ["RandomForestClassifier", "ExtraTreesRegressor"])
def test_treelite_serves_an_export(name):
    X, y = table(name)
    model = small(getattr(hb, name)).fit(X, y)
    rows = rows_at_the_edges(model, X).astype(np.float32)
    served = treelite.gtil.predict(treelite.sklearn.import_model(model.to_sklearn()), rows)
    expected = getattr(model, "predict_proba", model.predict)(rows)
    assert_allclose(served.squeeze(), expected, atol=1e-6)


def test_export_refuses_splits_on_dates():
    X = pd.DataFrame({"x": pd.date_range("2024-01-01", periods=10)})
    with pytest.raises(ValueError, match="'x', a date"):
        hb.DecisionTreeRegressor().fit(X, [0, 1] * 5).to_sklearn()


def test_an_unknown_layout_of_nodes_is_refused_both_ways(monkeypatch):
    X, y = table("Regressor")
    original = sklearn.tree.DecisionTreeRegressor().fit(X, y)
    imported = hb.from_sklearn(original)
    for layout in ("_OF_1_9", "_OF_1_10"):
        known = getattr(sklearn_layout, layout)
        monkeypatch.setattr(sklearn_layout, layout, known - {"missing_go_to_left"})
    for convert in (imported.to_sklearn, lambda: hb.from_sklearn(original)):
        with pytest.raises(ValueError, match="layout that this release of Hornbeam does not know"):
            convert()


def test_only_fitted_trees_and_forests_are_converted():
    class Doubled(sklearn.tree.DecisionTreeRegressor):
        def predict(self, X):
            return 2 * super().predict(X)

    for other in (Doubled(), sklearn.ensemble.GradientBoostingRegressor(), "forest.pkl"):
        with pytest.raises(TypeError, match="can't be converted"):
            hb.from_sklearn(other)
    with pytest.raises(NotFittedError):
        hb.from_sklearn(sklearn.ensemble.RandomForestRegressor())
    with pytest.raises(NotFittedError):
        hb.RandomForestRegressor().to_sklearn()


def test_import_refuses_nodes_that_form_no_tree():
    original = sklearn.tree.DecisionTreeRegressor().fit(*table("Regressor"))
    original.tree_.children_right[0] = 0
    with pytest.raises(ValueError, match="do not form a tree"):
        hb.from_sklearn(original)
