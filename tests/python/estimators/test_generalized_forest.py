"""Any function of means, with its standard error."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb


class Rate(hb.AdditiveCriterion):
    estimates_y = False

    def statistics(self, rows):
        return rows.y, rows.side_data

    def value(self, totals):
        return totals.means[0] / totals.means[1]


class UntracedRate(Rate):
    def __init__(self, factor=1):
        self.factor = factor

    def value(self, totals):
        return self.factor * np.asarray(super().value(totals))


class RateAndYears(Rate):
    output_names = ("rate", "years")

    def value(self, totals):
        return super().value(totals), totals.means[1]


def policies(rng, n_rows=600):
    X, years = rng.random((n_rows, 3)), rng.uniform(0.05, 1, n_rows)
    return X, rng.poisson(years * np.where(X[:, 1] > 0.5, 6, 2)), years


def fitted(criterion, X, claims, years, **parameters):
    model = hb.GeneralizedForest(**{"n_estimators": 20, "random_state": 0} | parameters)
    return model.set_params(criterion=criterion).fit(X, claims, side_data=years)


def test_intervals_cover_as_often_as_they_say(rng):
    X_new = np.c_[rng.random(50), rng.choice([0.1, 0.9], 50), rng.random(50)]
    runs = [
        fitted(Rate(), *policies(rng), n_estimators=400, random_state=seed).predict(X_new, True)
        for seed in range(12)
    ]
    estimates, errors = np.moveaxis(runs, 1, 0)
    assert 0.9 < np.mean(abs(estimates - np.where(X_new[:, 1] > 0.5, 6, 2)) < 1.96 * errors) < 0.995
    assert 0.8 < errors.mean() / estimates.std(axis=0, ddof=1).mean() < 1.4


def test_estimates_pool_the_leaves_also_out_of_bag(rng):
    X, claims, years = policies(rng)
    model = fitted(RateAndYears(), X, claims, years)
    weights = model.forest_weights(X, X)
    estimate, std = model.predict(X, return_std=True)
    assert_allclose(estimate, np.c_[(weights @ claims) / (weights @ years), weights @ years])
    assert std.shape == estimate.shape
    assert_array_equal(model.predict(X[7:8], return_std=True), (estimate[7:8], std[7:8]))
    expected, bags = model.oob_prediction_[7], model.estimators_samples_
    model.estimators_ = [tree for tree, rows in zip(model, bags, strict=True) if 7 not in rows]
    assert_allclose(model.predict(X[7:8])[0], expected)
    assert "rate" in hb.export_text(model[0])


def test_a_value_that_is_not_traced_gives_the_same_and_is_supplied_at_load(rng, tmp_path):
    X, *_ = data = policies(rng)
    expected, path = fitted(Rate(), *data).predict(X, True), tmp_path / "rate.hbm"
    model = fitted(UntracedRate(), *data).set_params(criterion=UntracedRate(3))
    model.save(path)
    for own in model, pickle.loads(pickle.dumps(model)), hb.load(path, criterion=UntracedRate()):
        assert_allclose(own.predict(X, True), expected)
    with pytest.raises(ValueError, match=r"^The file holds only the name .* UntracedRate"):
        hb.load(path)
    with pytest.raises(ValueError, match="another value than the UntracedRate"):
        hb.load(path, criterion=UntracedRate(2))


@pytest.mark.filterwarnings("ignore:side_data has no effect")
@pytest.mark.parametrize("criterion", [Rate(), "uplift", "treatment_effect", "poisson"], ids=str)
def test_a_file_holds_a_traced_or_built_in_value(criterion, rng, tmp_path):
    X, claims, years = policies(rng)
    model = fitted(criterion, X, claims, years > 0.3)
    model.save(tmp_path / "model.hbm")
    loaded = hb.load(tmp_path / "model.hbm")
    assert_array_equal(loaded.predict(X, True), model.predict(X, True))
    assert_array_equal(loaded.oob_prediction_, model.oob_prediction_)


def test_threads_change_nothing(rng):
    X, *_ = data = policies(rng, 3000)
    one, three = (fitted(Rate(), *data, n_jobs=count).predict(X, True) for count in (1, 3))
    assert_array_equal(one, three)


def test_weights_that_go_with_y_leave_no_bias(rng):
    X, y = rng.random((4000, 2)), rng.random(4000) < 0.5
    model = hb.GeneralizedForest(100, random_state=0).fit(X, y, np.where(y, 9, 1))
    assert model.predict(X).mean() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("kind", [hb.DecisionTreeRegressor, hb.ExtraTreesRegressor])
@pytest.mark.parametrize("monotonic_cst", [None, [0, 1, 0]])
def test_a_value_alone_serves_any_tree(kind, monotonic_cst, rng):
    X, claims, years = policies(rng, 2000)
    X = pd.DataFrame(X[:, :2]).add_prefix("x")
    X["shop"] = rng.choice(list("abcdef"), len(X))
    is_dear = X["shop"].isin(list("be")).to_numpy()
    model = kind(criterion=Rate(), max_depth=4, monotonic_cst=monotonic_cst, random_state=0)
    rates = model.fit(X, claims * (1 + 3 * is_dear), side_data=years).predict(X)
    assert np.corrcoef(rates, np.where(X["x1"] > 0.5, 6, 2) * (1 + 3 * is_dear))[0, 1] > 0.9
    hb.check_criterion(Rate(), claims, side_data=years)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_estimators": 9}, "at least 10 trees"),
        ({"max_samples": 0.6}, "at most half"),
        ({"replace": True}, "without replacement"),
    ],
)
def test_standard_errors_need_pairs_of_trees(parameters, message, rng):
    X, *_ = data = policies(rng)
    model = fitted(Rate(), *data, **parameters)
    assert np.isfinite(model.predict(X)).all()
    with pytest.raises(ValueError, match=message):
        model.predict(X, return_std=True)


def test_what_cannot_be_pooled_or_averaged_is_refused(rng):
    X, claims, years = policies(rng)
    with pytest.raises(ValueError, match="function of means"):
        hb.GeneralizedForest(criterion="huber").fit(X, claims)
    with pytest.raises(ValueError, match="nothing to estimate"):
        fitted(Rate(), X, claims, 0 * years)
    model, plain = fitted(Rate(), X, claims, years), hb.RandomForestRegressor(2).fit(X, claims)
    assert not {"to_sklearn", "to_onnx", "shap_values", "oob_score_"} & set(dir(model))
    model.estimators_, plain.estimators_ = plain.estimators_, model.estimators_
    with pytest.raises(ValueError, match="pooled"):
        plain.predict(X)
    with pytest.raises(ValueError, match="must come from such forests"):
        model.predict(X)
