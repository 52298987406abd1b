"""The value that a node's gradients give it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import hornbeam as hb
from criteria.equations import Equation, gaussian, huber, nodes_of, tukey
from criteria.losses import table


@pytest.mark.parametrize(
    ("formula", "guess", "of_mean"),
    [
        (lambda y, v: y - v, None, np.positive),
        (lambda y, v: v - y, 1e12, np.positive),
        (lambda y, v: 1e-30 * (v - y), None, np.positive),
        (lambda y, v: np.exp(v) - y, 200.0, np.log),
        (lambda y, v: 1 - y * np.exp(-v), 0.0, np.log),
        (lambda y, v: 1 - y / v, None, np.positive),
        (lambda y, v: (v - y) / v**2, None, np.positive),
        (lambda y, v: np.sqrt(v) - y, None, np.square),
    ],
)
def test_each_node_finds_its_root_past_poles_and_from_afar(formula, guess, of_mean):
    X, y, weights = table(400)
    y = y**3
    tree = hb.DecisionTreeRegressor(criterion=Equation(formula, guess), random_state=0).fit(
        X, y, weights
    )
    for rows, value in nodes_of(tree, X):
        assert_allclose(value, of_mean(np.average(y[rows], weights=weights[rows])), 1e-8, 1e-10)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("formula", [huber, lambda y, value: (value > y) - 0.8, tukey])
def test_flat_and_jumping_gradients_change_sign_at_each_value(formula, offset):
    X, y, weights = table(400)
    y = offset + np.where(X[:, 1] < 0.03, 1e4, y)
    criterion = Equation(formula, np.median(y))
    tree = hb.DecisionTreeRegressor(criterion=criterion, min_samples_leaf=20, random_state=0).fit(
        X, y, weights
    )
    assert tree.get_n_leaves() > 5
    for rows, value in nodes_of(tree, X):
        below, above = (weights[rows] @ formula(y[rows], value + step) for step in (-1e-5, 1e-5))
        assert below <= 1e-12
        assert above >= -1e-12


@pytest.mark.parametrize("offset", [0, 1e4, 1e8])
def test_a_gaussian_gets_its_mean_and_scale_and_one_row_a_finite_one(offset):
    X, y, _ = table(300)
    y = offset + y - offset
    tree = hb.DecisionTreeRegressor(criterion=Equation(gaussian, (0, 0)), random_state=0).fit(
        X, offset + y
    )
    for rows, (mean, log_scale) in nodes_of(tree, X):
        assert_allclose(mean - offset, y[rows].mean(), atol=1e-7)
        if rows.sum() > 1:
            assert_allclose(np.exp(log_scale), y[rows].std(), rtol=1e-6)
        assert abs(log_scale) < 20


@pytest.mark.parametrize(
    ("link", "y", "expected"),
    [(special.expit, [0, 0, 0, 1], [1 / 16, 5 / 8]), (np.exp, [0, 0, 0, 8], [1 / 2, 8])],
)
def test_a_node_without_a_root_is_held_by_one_row_at_its_parents_value(link, y, expected):
    tree = hb.DecisionTreeRegressor(
        criterion=Equation(lambda y, v: link(v) - y, 0.0), random_state=0
    )
    assert_allclose(link(tree.fit([[0], [0], [0], [1]], y).predict([[0], [1]])), expected)


def test_two_groups_under_a_heavy_tailed_loss_each_find_their_own_minimum():
    X, y, _ = table(400)
    y = 20 * (X[:, 0] > 0.5) + y / 10
    student = Equation(lambda y, v: (v - y) / (4 + (v - y) ** 2))
    forest = hb.RandomForestRegressor(5, criterion=student, min_samples_leaf=5, random_state=0)
    assert np.median(abs(forest.fit(X, y).predict(X) - y)) < 0.3
    assert y.min() <= forest.predict(X).min() <= forest.predict(X).max() <= y.max()


def test_huber_ignores_a_fill_value():
    X, y, _ = table(300)
    found, expected = (
        hb.DecisionTreeRegressor(criterion="huber", min_samples_leaf=10, random_state=0)
        .fit(X, np.r_[fill, y[1:]])
        .predict(X)
        for fill in (1e37, 1e3)
    )
    assert_allclose(found, expected)


@pytest.mark.parametrize("is_above", [np.greater, np.greater_equal])
def test_a_quantile_on_tied_targets_is_exact_and_still_splits(is_above):
    X = table(300)[0]
    y = np.where(X[:, 0] > 0.5, 7, 0)
    tree = hb.DecisionTreeRegressor(
        criterion=Equation(lambda y, v: is_above(v, y) - 0.1), random_state=0
    )
    assert_array_equal(tree.fit(X, y).predict(X), y)


class Moments(hb.GradientCriterion):
    """A line in the side data's first column, whose misses are orthogonal to the others."""

    def __init__(self, link=np.positive):
        self.link = link

    def start(self, rows):
        return 0, 0

    def gradient(self, rows, value):
        dose, *instruments = rows.side_data.T
        miss = self.link(value[0] + value[1] * dose) - rows.y
        return [miss * each for each in instruments]


@pytest.mark.parametrize(("strength", "order", "offset"), [(0.3, 1, 0), (2, -1, 0), (2, 1, 2e4)])
def test_weak_swapped_and_nearly_collinear_equations_are_solved(strength, order, offset):
    X = table(600)[0]
    instrument, confounder, noise = np.random.default_rng(1).normal(size=(3, len(X)))
    dose = offset + strength * instrument + confounder
    y = (1 + 2 * X[:, 0]) * (dose - offset) + confounder + noise
    instruments = np.array([np.ones(len(X)), offset + instrument])[::order]
    tree = hb.DecisionTreeRegressor(criterion=Moments(), min_samples_leaf=20, random_state=0)
    tree.fit(X, y, side_data=np.c_[dose, instruments.T])
    assert tree.get_n_leaves() > 10
    for rows, (_, slope) in nodes_of(tree, X):
        exact = np.cov(instrument[rows], y[rows])[0, 1] / np.cov(instrument[rows], dose[rows])[0, 1]
        assert_allclose(slope, exact, rtol=1e-2 if offset else 1e-6, atol=1e-2 if offset else 0)


def test_classes_that_a_line_parts_leave_it_at_the_smoothed_labels():
    dose = np.linspace(-1, 1, 20)
    y = dose > 0.2
    tree = hb.DecisionTreeRegressor(criterion=Moments(special.expit), random_state=0)
    tree.fit(np.zeros((20, 1)), y, side_data=np.c_[dose, np.ones(20), dose])
    ((intercept, slope),) = tree.predict([[0]])
    misses = special.expit(intercept + slope * dose) - (20 * y + 0.5) / 21
    assert_allclose([misses.sum(), misses @ dose], 0, atol=1e-9)


def test_an_equation_that_nothing_solves_keeps_its_first_guess():
    X, y, _ = table(50)
    tree = hb.DecisionTreeRegressor(
        criterion=Equation(lambda y, v: y + 0 * v, 3.0), random_state=0
    ).fit(X, y)
    assert_array_equal(tree.predict(X), 3)
