import itertools
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import hornbeam as hb


def make_table(n_rows=150, n_features=4):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, n_features))
    return X, X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=n_rows) / 4


def goes_left(tree, node, value):
    if np.isnan(value):
        return tree["missing_go_to_left"][node]
    if np.isnan(tree["threshold"][node]):
        return value in tree["levels"](node)
    return value <= tree["threshold"][node]


def worth(tree, row, known, node=0):
    left, right = tree["children_left"][node], tree["children_right"][node]
    if left < 0:
        return tree["value"][node]
    if tree["feature"][node] in known:
        is_left = goes_left(tree, node, row[tree["feature"][node]])
        return worth(tree, row, known, left if is_left else right)
    sides = [worth(tree, row, known, child) for child in (left, right)]
    weights = tree["weighted_n_node_samples"][[left, right]]
    return weights @ sides / weights.sum()


def brute_force(model, row):
    """Return the worth of no feature, and the Shapley values by their definition."""
    forest, n = model._fitted.forest, len(row)
    trees = [forest.tree(index) for index in range(forest.n_trees)]
    trees = [tree.node_arrays() | {"levels": tree.left_levels} for tree in trees]
    worths = {
        frozenset(known): np.mean([worth(tree, row, known) for tree in trees], axis=0)
        for size in range(n + 1)
        for known in itertools.combinations(range(n), size)
    }
    values = [
        sum(
            (worths[known | {feature}] - without) / (n * math.comb(n - 1, len(known)))
            for known, without in worths.items()
            if feature not in known
        )
        for feature in range(n)
    ]
    return worths[frozenset()], np.array(values)


def assert_is_shapley(model, X, rows=(0, 9, 77)):
    values, coded = model.shap_values(X), model._state().read(X, "model")
    for row in rows:
        expected, shapley = brute_force(model, coded[row])
        assert np.abs(shapley).max() > 1e-3
        assert_allclose(model.expected_value_, expected, atol=1e-12)
        assert_allclose(values[row].reshape(shapley.shape), shapley, atol=1e-12)
    predicted = getattr(model, "predict_proba", model.predict)(X)
    predicted = np.hstack(predicted) if isinstance(predicted, list) else predicted
    assert_allclose(values.sum(axis=1) + model.expected_value_, predicted, atol=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        hb.DecisionTreeRegressor(),
        hb.DecisionTreeRegressor(criterion="absolute_error", max_depth=5),
        hb.DecisionTreeRegressor(monotonic_cst=[1, 0, 1, 0]),
        hb.DecisionTreeRegressor(ccp_alpha=0.01),
        hb.RandomForestRegressor(3),
        hb.ExtraTreesRegressor(2, min_samples_leaf=3),
    ],
    ids=repr,
)
def test_regressors_give_shapley_values(model):
    X, y = make_table()
    assert_is_shapley(model.set_params(random_state=0).fit(X, y), X)


@pytest.mark.parametrize("n_features", [1, 2, 3, 7])
def test_the_quadrature_is_exact_for_odd_and_even_degrees(n_features):
    X, y = make_table(80, 7)
    X = X[:, :n_features]
    assert_is_shapley(hb.ExtraTreeRegressor(random_state=0).fit(X, y), X, rows=[3])


@pytest.mark.parametrize("max_depth", [3, None])
@pytest.mark.parametrize("n_classes", [2, 3, 12])
def test_classifiers_give_shapley_values(n_classes, max_depth):
    X, y = make_table()
    model = hb.RandomForestClassifier(2, max_depth=max_depth, random_state=0)
    model.fit(X, pd.qcut(y, n_classes, labels=False))
    assert model.shap_values(X).shape == (150, 4, n_classes)
    assert_is_shapley(model, X)


def test_several_outputs():
    X, y = make_table()
    assert_is_shapley(hb.DecisionTreeRegressor().fit(X, np.c_[y, X[:, 3]]), X)
    assert_is_shapley(hb.DecisionTreeClassifier().fit(X, np.c_[y > 0, X[:, 3].round()]), X)


class Extremes(hb.Criterion):
    """A node's values are no mean of its children's, and there are more than y has outputs."""

    def node_impurity(self, rows):
        return np.ptp(rows.y)

    def node_value(self, rows):
        return [rows.y.min(), rows.y.max()]


def test_custom_criteria():
    X, y = make_table(80)
    for criterion in Extremes(), hb.criteria.Quantile(0.9):
        assert_is_shapley(hb.DecisionTreeRegressor(criterion=criterion, max_depth=4).fit(X, y), X)


def test_weights():
    X, y = make_table()
    weights = np.random.default_rng(1).exponential(size=150) * (np.arange(150) % 7 > 0)
    assert_is_shapley(hb.DecisionTreeRegressor().fit(X, y, weights), X)
    assert_is_shapley(hb.RandomForestRegressor(2, random_state=0).fit(X, y, weights), X)


@pytest.mark.parametrize("model", [hb.DecisionTreeRegressor(), hb.RandomForestRegressor(2)])
def test_categories_missing_values_and_infinities(model):
    X, y = make_table()
    frame = pd.DataFrame(X).add_prefix("x").assign(x2=[f"k{2 * x:.0f}" for x in X[:, 2]])
    frame.loc[::3, "x0"] = np.nan
    frame.loc[::11, "x2"] = None
    model.set_params(random_state=0).fit(frame, y)
    frame.loc[9, ["x1", "x2"]] = [np.nan, "unseen"]
    frame.loc[77, "x1"] = np.inf
    assert_is_shapley(model, frame)


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.csc_array, np.asfortranarray])
def test_layouts_agree(convert):
    X, y = make_table()
    X[X < 0] = 0
    model = hb.RandomForestRegressor(3, random_state=0).fit(X, y)
    assert_array_equal(model.shap_values(convert(X)), model.shap_values(X))


def test_what_no_split_uses_gets_zero():
    X, y = make_table()
    X[:, 1] = 5
    assert not hb.DecisionTreeRegressor().fit(X, y).shap_values(X)[:, 1].any()
    stump = hb.DecisionTreeRegressor().fit(X, np.full(150, 3.0))
    assert stump.expected_value_ == 3
    assert_array_equal(stump.shap_values(X), np.zeros_like(X))


def test_a_chain_1500_deep():
    """The last leaf's value is shared among its 1,499 features, so all 750 points matter."""
    X = sparse.eye(1501, 1500, format="csr")
    model = hb.DecisionTreeRegressor(random_state=0).fit(X, np.arange(1501) == 1500)
    assert model.get_depth() == 1500
    values = model.shap_values(X[[1500, 700]])
    assert_allclose(values.sum(axis=1) + model.expected_value_, [1, 0], atol=1e-10)

    # For the row of zeros, the split at depth d has z = (1500 - d) / (1501 - d) and o = 1.
    z = np.arange(1500, 0, -1) / np.arange(1501, 1, -1)
    roots, weights = np.polynomial.legendre.leggauss(40)  # The integrand is smooth.
    factors = z + np.outer((roots + 1) / 2, 1 - z)
    expected = (1 - z) * (weights / 2 @ (factors.prod(axis=1, keepdims=True) / factors))
    assert_allclose(values[0, model.tree_.feature[model.tree_.feature >= 0]], expected, rtol=1e-7)


def test_a_row_does_not_depend_on_its_block_or_the_threads():
    X, y = make_table(300)
    model = hb.RandomForestRegressor(10, random_state=0, n_jobs=1).fit(X, y)
    values = model.shap_values(X)
    assert_array_equal(model.shap_values(X[5:14]), values[5:14])
    assert_allclose(model.shap_values(X[5:6]), values[5:6], atol=1e-13)
    assert_array_equal(model.set_params(n_jobs=3).shap_values(X), values)


def test_the_shap_package_agrees():
    shap = pytest.importorskip("shap")
    X, y = make_table(400, 10)
    X = X.astype(np.float32)
    model = hb.DecisionTreeRegressor(random_state=0).fit(X, y)
    tree = model.tree_
    arrays = {
        "children_left": tree.children_left,
        "children_right": tree.children_right,
        "children_default": tree.children_left,
        "features": tree.feature,
        "thresholds": tree.threshold,
        "values": tree.value[:, 0],
        "node_sample_weight": tree.weighted_n_node_samples,
    }
    explainer = shap.TreeExplainer({"trees": [arrays]})
    assert_allclose(model.shap_values(X[:50]), explainer.shap_values(X[:50]), atol=1e-9)
    assert_allclose(model.expected_value_, explainer.expected_value)


def test_misuse_is_named():
    X, y = make_table()
    with pytest.raises(NotFittedError):
        hb.RandomForestRegressor().shap_values(X)
    assert not hasattr(hb.RandomForestRegressor(), "expected_value_")
    with pytest.raises(ValueError, match="3 features"):
        hb.DecisionTreeRegressor().fit(X, y).shap_values(X[:, :3])
