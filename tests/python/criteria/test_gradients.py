"""Criteria that are given by their gradient."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse

import hornbeam as hb
from criteria.equations import Equation, gaussian, huber, nodes_of
from criteria.losses import assert_splits_are_best, table

REGRESSORS = [
    hb.DecisionTreeRegressor,
    hb.ExtraTreeRegressor,
    hb.RandomForestRegressor,
    hb.ExtraTreesRegressor,
]


class Line(hb.GradientCriterion):
    """An intercept and a slope in the side data."""

    output_names = ("intercept", "slope")

    def start(self, rows):
        return 0, 0

    def gradient(self, rows, value):
        dose = rows.side_data["dose"]
        miss = value[0] + value[1] * dose - rows.y
        return miss, miss * dose


@pytest.mark.parametrize("kind", REGRESSORS)
@pytest.mark.parametrize("limits", [{}, {"max_leaf_nodes": 20}, {"ccp_alpha": 0.01}])
def test_the_gradient_of_squared_error_gives_its_trees(kind, limits):
    X, y, weights = table(500)
    X = pd.DataFrame(X).mask(X > 0.9).assign(level=pd.Categorical((X[:, 0] * 7).astype(int)))
    X.columns = X.columns.map(str)
    found, expected = (
        kind(criterion=criterion, min_samples_leaf=3, random_state=0, **limits).fit(X, y, weights)
        for criterion in (Equation(lambda y, value: y - value), "squared_error")
    )
    assert_allclose(found.predict(X), expected.predict(X))
    assert_allclose(found.feature_importances_, expected.feature_importances_)


def test_a_split_is_the_best_for_its_own_nodes_gradients():
    X, y, weights = table(120)

    def gain(left, right):
        rows = left | right
        value = optimize.brentq(lambda v: weights[rows] @ huber(y[rows], v), 0, 99, xtol=1e-14)
        pulls = weights * huber(y, value)
        return sum(pulls[side].sum() ** 2 / weights[side].sum() for side in (left, right))

    tree = hb.DecisionTreeRegressor(criterion=Equation(huber), min_samples_split=30, random_state=0)
    assert_splits_are_best(tree.fit(X, y, weights), X, gain)


def test_several_parameters_are_solved_together_and_scaled_by_the_jacobian():
    X, y, weights = table(150)
    dose = 50 + np.random.default_rng(1).normal(size=len(y))
    y = y + dose * (X[:, 1] > 0.5)
    design = np.column_stack([np.ones(len(y)), dose])

    def fit(rows):
        root = np.sqrt(weights[rows])
        return np.linalg.lstsq(design[rows] * root[:, None], y[rows] * root, rcond=None)[0]

    def gain(left, right):
        rows = left | right
        jacobian = (design[rows].T * weights[rows]) @ design[rows]
        steps = np.linalg.solve(jacobian, design.T * weights * (design @ fit(rows) - y))
        return sum((steps[:, x].sum(axis=1) ** 2).sum() / weights[x].sum() for x in (left, right))

    tree = hb.DecisionTreeRegressor(criterion=Line(), min_samples_split=60, random_state=0)
    tree.fit(X, y, weights, side_data=pd.DataFrame({"other": 0.0, "dose": dose}))
    assert_splits_are_best(tree, X, gain)
    for rows, value in nodes_of(tree, X):
        assert_allclose(
            design[rows] @ value, design[rows] @ fit(rows), rtol=1e-5 if rows.sum() == 2 else 1e-9
        )


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_huber_is_the_same_traced_through_numpy_compiled_and_sparse(n_outputs):
    X, y, weights = table(200)
    y = y if n_outputs == 1 else np.column_stack([y, -y, X[:, 1]])

    def predict(criterion, X=X, n_jobs=1):
        forest = hb.RandomForestRegressor(3, criterion=criterion, min_samples_leaf=15)
        return forest.set_params(random_state=0, n_jobs=n_jobs).fit(X, y, weights).predict(X)

    expected = predict("huber")
    assert_array_equal(predict(hb.criteria.Huber(1), sparse.csr_array(X), n_jobs=3), expected)
    assert_allclose(predict(Equation(lambda y, v: huber(y.T, v))), expected)
    assert_allclose(predict(Equation(lambda y, v: huber(np.asarray(y).T, v))), expected)


@pytest.mark.parametrize("kind", [hb.DecisionTreeRegressor, hb.ExtraTreesRegressor])
def test_a_monotonic_constraint_holds_in_the_units_of_the_value(kind):
    X, y, _ = table(1000)
    model = kind(criterion=Equation(lambda y, v: np.exp(v) - 1e3 * y, 0.0), min_samples_leaf=20)
    model.set_params(monotonic_cst=[1, 0, 0], random_state=0).fit(X, y)
    line = np.column_stack([np.linspace(0, 1, 200), np.full((200, 2), 0.5)])
    assert (np.diff(model.predict(line)) >= -1e-12).all()
    assert np.corrcoef(model.predict(X), 2 * X[:, 0] - X[:, 2])[0, 1] > 0.85


def test_a_classifier_solves_for_its_shares():
    class Brier(hb.GradientCriterion):
        def gradient(self, rows, value):
            return value - (rows.y == np.arange(len(rows.classes))[:, None])

    X, y, _ = table(300)
    labels = np.array(["a", "b", "c"])[np.digitize(y, [2, 5])]
    found, expected = (
        hb.RandomForestClassifier(5, criterion=criterion, random_state=0).fit(X, labels)
        for criterion in (Brier(), "gini")
    )
    assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        (Equation(lambda y, v: np.log(v - y)), r"Equation\.gradient gave -?nan for row \d+"),
        (Equation(huber, np.nan), r"Equation\.start must be finite"),
        (Equation(huber, [[1, 2]]), r"Equation\.start must give a number for each parameter"),
        (Equation(gaussian, (1, 2, 3)), r"Equation\.gradient must give shape \(3, \d+\)"),
        (Equation(lambda y, v: None), r"Equation\.gradient must give real numbers"),
        (hb.criteria.Huber(0), "delta must be positive"),
    ],
)
def test_faults_are_named(criterion, message):
    with pytest.raises(ValueError, match=message):
        hb.RandomForestRegressor(2, criterion=criterion).fit(*table(30))


def test_check_criterion_finds_a_gradient_that_reads_more_than_its_row(capsys):
    class Weighted(hb.GradientCriterion):
        def gradient(self, rows, value):
            return rows.weight * (value - rows.y)

    y = table(100)[1]
    with pytest.raises(ValueError, match=r"depends on rows\.weight"):
        hb.check_criterion(Weighted(), y)
    with pytest.raises(ValueError, match="depends on the other rows"):
        hb.check_criterion(Equation(lambda y, v: (v - y) / y.std()), y)
    with pytest.raises(ValueError, match="derivative of the loss, not the loss"):
        hb.check_criterion(Equation(lambda y, v: (v - y) ** 2), y)
    hb.check_criterion(Line(), y, side_data=pd.DataFrame({"dose": y[::-1]}))
    hb.check_criterion("huber", y)
    assert capsys.readouterr().out.splitlines() == [
        "Line is traced, and runs in C++ on every core.",
        "huber is compiled.",
    ]


def test_output_names_are_shown_and_stored(tmp_path):
    X, y, _ = table(200)
    forest = hb.RandomForestRegressor(2, criterion=Line(), max_depth=1)
    forest.fit(X, y, side_data=pd.DataFrame({"dose": X[:, 1]})).save(tmp_path / "model.hbm")
    for model in forest, hb.load(tmp_path / "model.hbm"), pickle.loads(pickle.dumps(forest)):
        tree = model.estimators_[1]
        intercept, slope = tree.tree_.value[1, :, 0]
        assert f"intercept: {intercept:.2f}, slope: {slope:.2f}\n" in hb.export_text(tree)
        assert "slope = " in hb.export_graphviz(tree)
