"""`hornbeam.criteria` against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_tweedie_deviance

import hornbeam as hb
from criteria.losses import assert_splits_are_best, table
from hornbeam.criteria import Hellinger, Quantile, Tweedie, Uplift


def assert_leaves_predict(tree, X, value):
    leaves = tree.apply(X)
    for leaf in np.unique(leaves):
        assert_allclose(tree.predict(X)[leaves == leaf], value(leaves == leaf))


@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
def test_quantile(level):
    X, y, weight = table(60)
    tree = hb.DecisionTreeRegressor(criterion=Quantile(level), max_depth=3).fit(X, y, weight)

    def loss(rows):
        miss = y[rows, np.newaxis] - y[rows]
        return (weight[rows] @ np.maximum(level * miss, (level - 1) * miss)).min()

    def quantile(rows):
        weight_up_to = weight[rows] @ (y[rows, np.newaxis] <= y[rows])
        return y[rows][weight_up_to >= level * weight[rows].sum()].min()

    assert_splits_are_best(tree, X, lambda left, right: -loss(left) - loss(right))
    assert tree.tree_.impurity[0] == pytest.approx(loss(y > 0) / weight.sum())
    assert_leaves_predict(tree, X, quantile)


@pytest.mark.parametrize("power", [1, 1.01, 1.5, 1.99, 2, 3, 4.5])
def test_tweedie(power):
    X, y, weight = table(300)  # Enough rows for the scan that skips thresholds.
    if power < 2:
        y = y * (y > 3) * (X[:, 0] > 0.2)
    tree = hb.DecisionTreeRegressor(criterion=Tweedie(power), max_depth=2).fit(X, y, weight)

    def mean(rows):
        return weight[rows] @ y[rows] / weight[rows].sum()

    def likelihood(rows):
        mu = mean(rows)
        if mu == 0:
            return -np.inf
        theta = np.log(mu) if power == 1 else mu ** (1 - power) / (1 - power)
        kappa = np.log(mu) if power == 2 else mu ** (2 - power) / (2 - power)
        return weight[rows] @ (y[rows] * theta - kappa)

    assert_splits_are_best(tree, X, lambda left, right: likelihood(left) + likelihood(right))
    assert_leaves_predict(tree, X, mean)
    flat = np.full(len(y), mean(y >= 0))
    deviance = mean_tweedie_deviance(y, flat, sample_weight=weight, power=power)
    assert tree.tree_.impurity[0] == pytest.approx(deviance / 2)


@pytest.mark.parametrize(
    ("power", "same"), [(0, "squared_error"), (1 - 1e-16, "poisson"), (2 + 1e-15, Tweedie(2))]
)
def test_tweedie_at_its_named_powers(power, same):
    X, y, _ = table(200)
    one, other = (
        hb.ExtraTreesRegressor(3, criterion=criterion, max_depth=4, random_state=0).fit(X, y)
        for criterion in (Tweedie(power), same)
    )
    assert_array_equal(one.predict(X), other.predict(X))


@pytest.mark.parametrize("power", [1.5, 2, 3])
def test_tweedie_does_not_depend_on_the_unit_or_on_a_repeated_output(power):
    X, y, _ = table(300)
    tree = hb.DecisionTreeRegressor(criterion=Tweedie(power), min_samples_leaf=3, random_state=0)
    leaves = tree.fit(X, y).apply(X)
    for other in (y * 1e9, y * 1e-9, np.c_[y, y]):
        assert_array_equal(tree.fit(X, other).apply(X), leaves)


def test_hellinger():
    X, y, weight = table(120)
    is_rare = y > 7
    tree = hb.DecisionTreeClassifier(criterion=Hellinger()).fit(X, is_rare, weight)

    def distance(*sides):
        counts = np.array([np.bincount(is_rare[side], weight[side], 2) for side in sides])
        return np.linalg.norm(np.diff(np.sqrt(counts / counts.sum(axis=0))))

    assert_splits_are_best(tree, X, distance)
    assert tree.score(X, is_rare) == 1


def test_uplift():
    X, y, weight = table(150)
    treated = np.arange(150) % 2 == 0
    y = y + 5 * treated * X[:, 1]
    tree = hb.DecisionTreeRegressor(criterion=Uplift(8)).fit(X, y, weight, side_data=treated)

    def effect(rows):
        with_it, without = (
            np.average(y[arm], weights=weight[arm]) for arm in (rows & treated, rows & ~treated)
        )
        return with_it - without

    def spread(left, right):
        if min(weight @ (side & arm) for side in (left, right) for arm in (treated, ~treated)) < 8:
            return -np.inf
        return (weight @ left) * (weight @ right) * (effect(left) - effect(right)) ** 2

    assert_splits_are_best(tree, X, spread)
    assert_leaves_predict(tree, X, effect)


def test_uplift_refuses_weights_too_small_to_split_unless_they_are_only_chances():
    X, y, _ = table(200)
    data = {"sample_weight": np.full(200, 1 / 200), "side_data": np.arange(200) % 2}
    for model in hb.DecisionTreeRegressor(), hb.ExtraTreesRegressor(2):
        with pytest.raises(ValueError, match="Scale the weights to a mean of 1"):
            model.set_params(criterion="uplift").fit(X, y, **data)
    forest = hb.RandomForestRegressor(2, criterion="uplift", random_state=0).fit(X, y, **data)
    assert forest.estimators_[0].get_n_leaves() > 1


@pytest.mark.parametrize(
    ("criterion", "y", "side_data", "message"),
    [
        (Quantile(1), [1, 2, 3], None, "between 0 and 1"),
        (Quantile("high"), [1, 2, 3], None, "'level' parameter of Quantile"),
        (Tweedie(0.5), [1, 2, 3], None, "must be 0, or finite and at least 1"),
        (Tweedie(np.nan), [1, 2, 3], None, "must be 0, or finite and at least 1"),
        (Tweedie(2), [1, 0, 3], None, "needs y > 0, but row 1 has 0"),
        (Tweedie(1.5), [1, 0, -3], None, "needs y >= 0, but row 2 has -3"),
        (Tweedie(1.5), [0, 0, 0], None, "all are 0"),
        (Tweedie(60), [1, 2, 1e-9], None, "rescale y"),
        (Hellinger(), [0, 1, 1], None, "for classification"),
        (Uplift(0), [1, 2, 3], [0, 1, 1], "min_per_arm must be positive"),
        (Uplift(), [1, 2, 3], None, "one column of side_data"),
        (Uplift(), [1, 2, 3], [0, 1, 2], "row 2 has 2"),
        (Uplift(), [1, 2, 3], [1, 1, 1], "no control"),
        (Uplift(), np.eye(3), [0, 1, 1], "one output"),
    ],
)
def test_what_a_regressor_refuses(criterion, y, side_data, message):
    with pytest.raises(ValueError, match=message):
        hb.DecisionTreeRegressor(criterion=criterion).fit(np.eye(3), y, side_data=side_data)


@pytest.mark.parametrize(
    ("criterion", "y", "message"),
    [
        (Hellinger(), [0, 1, 2], "two classes, but y has 3"),
        (Hellinger(), np.eye(3), "one output"),
        (Tweedie(), [0, 1, 1], "for regression"),
    ],
)
def test_what_a_classifier_refuses(criterion, y, message):
    with pytest.raises(ValueError, match=message):
        hb.DecisionTreeClassifier(criterion=criterion).fit(np.eye(3), y)
