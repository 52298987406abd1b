"""A criterion grows the same trees whether or not it is traced."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hornbeam as hb
from criteria.losses import table


class Gamma(hb.AdditiveCriterion):
    def __init__(self, prepare=np.positive):
        self.prepare = prepare

    def statistics(self, rows):
        return rows.y, np.log(rows.y)

    def impurity(self, totals):
        mean, mean_log = self.prepare(totals.means)
        return np.log(mean) - mean_log

    def value(self, totals):
        return totals.means[0]


def differs_when_traced(means):
    return means if isinstance(means, np.ndarray) else 2 * means


@pytest.mark.parametrize(
    ("prepare", "route"),
    [
        (np.positive, "Gamma is traced"),
        (np.asarray, "through NumPy, which is slower. Gamma.impurity needs a plain array"),
        (np.asarray, "in `mean, mean_log = self.prepare(totals.means)`"),
        (differs_when_traced, "Gamma.impurity gives other numbers"),
    ],
)
def test_every_route_grows_the_same_forest_and_is_named(prepare, route, capsys):
    X, y, weights = table(600)
    found, expected = (
        hb.RandomForestRegressor(4, criterion=criterion, min_samples_leaf=8, random_state=0)
        .fit(X, y, weights)
        .predict(X)
        for criterion in (Gamma(prepare), hb.criteria.Tweedie(2))
    )
    assert_allclose(found, expected)
    hb.check_criterion(Gamma(prepare), y)
    assert route in capsys.readouterr().out


def test_a_traced_formula_is_called_twice_for_a_fit():
    calls = []
    X, y, _ = table(2000)
    criterion = Gamma(lambda means: calls.append(1) or means)
    hb.RandomForestRegressor(10, criterion=criterion).fit(X, y)
    assert len(calls) == 2


class Moments(hb.AdditiveCriterion):
    """Of the statistics y, its square and its cosine."""

    def __init__(self, formula, is_traced=True):
        self.formula, self.is_traced = formula, is_traced

    def statistics(self, rows):
        return rows.y, rows.y**2, np.cos(rows.y)

    def means(self, totals):
        return totals.means if self.is_traced else np.asarray(totals.means)


class ByImpurity(Moments):
    def impurity(self, totals):
        return self.formula(*self.means(totals))


class ByGain(Moments):
    def gain(self, left, right):
        steps = self.means(left) - self.means(right)
        return self.formula(left.weight, right.weight, (steps**2).sum(axis=0))


@pytest.mark.parametrize("kind", [hb.DecisionTreeRegressor, hb.ExtraTreeRegressor])
@pytest.mark.parametrize("limits", [{}, {"max_leaf_nodes": 30}, {"min_impurity_decrease": 1e-3}])
@pytest.mark.parametrize(
    ("criterion", "formula"),
    [
        (ByImpurity, lambda y, yy, c: yy - y * y),
        (ByImpurity, lambda y, yy, c: 7 * (yy - y * y) + 50 * (1 - c * c)),
        (ByImpurity, lambda y, yy, c: yy - y * y - y * c - c * c),
        (ByImpurity, lambda y, yy, c: yy - y * y - 1e-2 * y**3),
        (ByImpurity, lambda y, yy, c: yy - y * y + 3 * c * c),
        (ByGain, lambda a, b, squares: a * b / (a + b) * squares),
        (ByGain, lambda a, b, squares: a * b / (a + b) ** 2 * squares),
        (ByGain, lambda a, b, squares: a * b * b / (a + b) ** 3 * squares),
    ],
)
def test_formulas_that_are_or_resemble_squared_error_mean_what_they_say(
    criterion, formula, limits, kind
):
    X, y, weights = table(700)
    found, expected = (
        kind(criterion=criterion(formula, is_traced), min_samples_leaf=3, random_state=0, **limits)
        .fit(X, y, weights)
        .tree_
        for is_traced in (True, False)
    )
    for name in "threshold", "value", "impurity", "gain":
        assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("criterion", "formula"),
    [
        (ByGain, lambda a, b, squares: a * b / (a + b) ** 2 * squares - 0.05),
        (ByImpurity, lambda y, yy, c: 0.1 * c**3 - c * c - 1e-30 * y * y),
    ],
)
def test_an_outlier_hides_no_small_term(criterion, formula):
    X, y, _ = table(300)
    y[0] = 1e9 if criterion is ByGain else 1e22
    found, expected = (
        hb.DecisionTreeRegressor(
            criterion=criterion(formula, is_traced), random_state=0, min_samples_leaf=3
        )
        .fit(X, y)
        .predict(X)
        for is_traced in (True, False)
    )
    assert_allclose(found, expected)


def test_rows_that_differ_in_any_statistic_are_split():
    class Coarse(hb.AdditiveCriterion):
        def statistics(self, rows):
            return rows.y > 2, rows.y

        def impurity(self, totals):
            return totals.means[0] * (1 - totals.means[0])

    X, y, _ = table(50)
    assert_allclose(hb.DecisionTreeRegressor(criterion=Coarse()).fit(X, y).predict(X), y)
