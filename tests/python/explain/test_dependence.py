"""Partial dependence against predicting by hand, and the plots of the shap package."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hornbeam as hb
from stored_models import labels_of, table

X, y = table()
X = X.assign(
    at=X["built"].dt.tz_localize("Europe/Oslo"),
    lift=np.arange(len(X)) % 5 == 0,
    rooms=pd.array([1, 2, None, 4] * 30, "Int64"),
    owner=[f"owner {row}" for row in range(len(X))],
)
MODELS = {
    "regressor": lambda: hb.RandomForestRegressor(5).fit(X, y),
    "outputs": lambda: hb.DecisionTreeRegressor(max_depth=1).fit(X, np.c_[y, -y]),
    "classifier": lambda: hb.ExtraTreesClassifier(5).fit(X, labels_of(y)),
    "causal": lambda: hb.CausalForest(6).fit(X, y, treatment=np.arange(len(X)) * 7 % 11 < 5),
    "survival": lambda: hb.RandomSurvivalForest(5).fit(X, np.c_[y % 2 > 0.5, y + 0.5]),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]()


def values_of(model, rows):
    return getattr(model, "predict_proba", model.predict)(rows)


@pytest.mark.filterwarnings("ignore:No label in")
@pytest.mark.parametrize("feature", X.columns)
def test_each_point_is_the_prediction_with_that_value(model, feature):
    found = hb.partial_dependence(model, X[X.columns[::-1]], feature, n_points=4)
    by_hand = np.stack([values_of(model, X.assign(**{feature: x})) for x in found.grid], axis=1)
    assert 2 <= len(found.grid) <= 4
    assert_array_equal(found.individual, by_hand)
    assert_allclose(found.average, by_hand.mean(axis=0))
    assert hb.plot_partial_dependence(model, X, feature, n_points=4).get_xlabel() == feature


def test_a_pair_with_a_grid_that_is_given(model):
    found = hb.partial_dependence(model, X, ("colour", 0), grid=(["red", None], None), n_points=3)
    for i, j in np.ndindex(2, 3):
        rows = X.assign(colour=found.grid[0][i], größe=found.grid[1][j])
        assert_array_equal(found.individual[:, i, j], values_of(model, rows))
    assert hb.plot_partial_dependence(model, X, ("colour", "at"), output=0).get_ylabel() == "at"


def test_levels_that_the_model_has_left_out_are_in_the_grid():
    shops = pd.DataFrame({"shop": [f"shop {row % 60:02}" for row in range(300)]})
    tree = hb.DecisionTreeRegressor().fit(shops, shops["shop"] > "shop 50")
    assert_array_equal(hb.partial_dependence(tree, shops, "shop").average, np.arange(60) > 50)
    ax = hb.plot_partial_dependence(tree, shops, "shop", grid=["shop 55", "new"])
    assert [x.get_text() for x in ax.get_xticklabels()] == ["new", "shop 55"]


def test_every_container_gives_the_same(rng):
    dense = rng.poisson(0.7, (300, 3)).astype(float)
    forest = hb.RandomForestRegressor(5).fit(dense, dense.prod(axis=1))
    expected = hb.partial_dependence(forest, dense, 1)
    assert_array_equal(expected.grid, np.unique(dense[:, 1]))
    for form in sparse.csr_array(dense), np.asfortranarray(dense, np.float32):
        assert_array_equal(hb.partial_dependence(forest, form, 1).individual, expected.individual)
    tree = hb.DecisionTreeRegressor().fit(pl.from_pandas(X[["built", "colour"]]), y)
    assert (
        hb.partial_dependence(tree, pl.from_pandas(X[["built", "colour"]]), 0).grid.dtype.kind
        == "M"
    )


@pytest.mark.parametrize(
    ("feature", "given", "message"),
    [
        ("size", {}, "neither the name nor the position"),
        (("lift", "lift"), {}, "a pair of two"),
        ("größe", {"grid": ["tall"]}, "held numbers"),
        ("größe", {"grid": []}, "one value or more"),
        ("größe", {"n_points": 0}, "positive integer"),
    ],
)
def test_bad_questions_are_named(feature, given, message):
    with pytest.raises(ValueError, match=message):
        hb.partial_dependence(MODELS["regressor"](), X, feature, **given)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("name", ["regressor", "classifier"])
def test_the_plots_of_shap_take_every_kind_of_column(name):
    shap = pytest.importorskip("shap")
    model, rows = MODELS[name](), X[X.columns[::-1]][:30]
    explanation = model.shap_explanation(rows)
    assert_allclose(
        explanation.base_values + explanation.values.sum(1), values_of(model, rows), atol=1e-12
    )
    single = explanation[..., 1] if name == "classifier" else explanation
    assert list(single[:, "colour"].display_data) == list(rows["colour"])
    assert list(single[:, "owner"].display_data) == list(rows["owner"])
    for feature in rows:
        shap.plots.scatter(single[:, feature], show=False)
        plt.close()
    shap.plots.beeswarm(single, show=False)
    shap.plots.waterfall(single[0], show=False)
    shap.plots.bar(single[0], show=False)
    shap.plots.force(single[0], matplotlib=True, show=False)
