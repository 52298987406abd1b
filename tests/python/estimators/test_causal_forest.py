"""Effects of treatments, in studies whose truth is known."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

import hornbeam as hb

pytestmark = pytest.mark.filterwarnings("error")


def study(rng, n_rows=3000):
    """The first feature confounds, and the second moves the effect from 1 to 3."""
    X = rng.random((n_rows, 3))
    chance, effect = 0.25 + X[:, 0] / 2, np.where(X[:, 1] > 0.5, 3.0, 1.0)
    treated = rng.random(n_rows) < chance
    return X, 4 * X[:, 0] + effect * treated + rng.normal(size=n_rows), treated, chance, effect


def forest(n_estimators=60):
    return hb.CausalForest(n_estimators, random_state=0)


def assert_covers(found, truth, most_std):
    assert abs(found.effect - truth) < 3 * found.std < 3 * most_std


@pytest.mark.parametrize("is_known", [False, True])
def test_a_confounded_binary_treatment(is_known, rng):
    X, y, treated, chance, effect = study(rng)
    model = forest().fit(X, y, treatment=treated, propensity=chance if is_known else None)
    assert np.mean((model.oob_prediction_ - effect) ** 2) < 0.1
    assert_covers(model.average_effect(), effect.mean(), 0.05)
    assert_covers(model.average_effect(X[:, 1] > 0.5), 3, 0.07)
    assert_allclose(model.propensity_, chance, atol=0 if is_known else 0.3)
    assert model.feature_importances_.argmax() == 1


def test_a_dose_whose_spread_goes_with_its_effect(rng):
    X, _, _, chance, effect = study(rng)
    dose = 10 * chance + effect * rng.normal(size=len(X))
    model = forest().fit(X, 4 * X[:, 0] + effect * dose + rng.normal(size=len(X)), treatment=dose)
    assert_covers(model.average_effect(), effect.mean(), 0.06)


def test_an_instrument_undoes_hidden_confounding(rng):
    X, hidden, invited = rng.random((4000, 2)), rng.normal(size=4000), rng.random(4000) < 0.5
    treated = hidden + 2 * invited > 1
    y = 2 * treated + 2 * hidden
    assert forest().fit(X, y, treatment=treated).average_effect().effect > 3
    model = forest().fit(X, y, treatment=treated, instrument=invited, propensity=0.5)
    assert_covers(model.average_effect(), 2, 0.15)


def test_errors_are_clustered_by_groups(rng):
    X, y, treated, *_ = study(rng, 400)
    alone = forest().fit(X, y, treatment=treated).average_effect()
    rows = np.repeat(np.arange(400), 9)
    copied = forest().fit(X[rows], y[rows], treatment=treated[rows], groups=rows).average_effect()
    assert 0.8 < copied.std / alone.std < 1.3


def test_weights_set_the_population_and_zero_leaves_a_row_out(rng):
    X, y, treated, _, effect = study(rng)
    weights = np.where(effect == 3, 3.0, 1.0) * (np.arange(len(X)) >= 100)
    model = forest().fit(X, y, weights, treatment=treated)
    assert_covers(model.average_effect(), 2.5, 0.06)
    kept = forest().fit(X[100:], y[100:], weights[100:], treatment=treated[100:])
    assert_allclose(kept.average_effect(), model.average_effect())


def test_poor_overlap_is_clipped_with_a_warning(rng):
    X, y, treated, *_ = study(rng)
    model = forest().fit(X, y, treatment=treated | (X[:, 2] > 0.7))
    with pytest.warns(UserWarning, match="overlap"):
        assert np.isfinite(model.average_effect()).all()
    assert np.isfinite(model.average_effect(X[:, 2] < 0.6)).all()


def test_a_search_picks_the_forest_that_can_split(rng):
    X, y, treated, *_ = study(rng)
    search = GridSearchCV(forest(20), {"min_samples_leaf": [2000, 10]}, cv=2, error_score="raise")
    with pytest.raises(TypeError, match="enable_metadata_routing"):
        search.fit(X, y, treatment=treated)
    with sklearn.config_context(enable_metadata_routing=True):
        assert search.fit(X, y, treatment=treated).best_params_ == {"min_samples_leaf": 10}
    assert -1.3 < search.best_score_ < -0.9


def test_it_is_stored_whole_and_draws_its_trees(rng, tmp_path):
    X, y, treated, *_ = study(rng, 500)
    X = pd.DataFrame(X).add_prefix("x").assign(shop=rng.choice(["a", "b", None], len(X)))
    model = forest(12).fit(X, y, treatment=pd.Series(treated, dtype="boolean"))
    model.save(tmp_path / "model.hbm")
    for copy in hb.load(tmp_path / "model.hbm"), pickle.loads(pickle.dumps(model)):
        assert repr(copy) == repr(model)
        assert_array_equal(copy.predict(X, True), model.predict(X, True))
        assert_array_equal(copy.propensity_, model.propensity_)
        assert copy.average_effect() == model.average_effect()
        assert "effect" in hb.export_graphviz(copy[0])
    model.estimators_ = model.estimators_[:10]
    with pytest.raises(ValueError, match="estimators_ is changed"):
        model.average_effect()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"treatment": np.ones(40)}, "treatment never varies"),
        ({"sample_weight": np.arange(40) % 2}, "treatment never varies"),
        ({"treatment": [np.nan, 1] * 20}, "treatment contains NaN"),
        ({"treatment": ["yes", "no"] * 20}, "treatment must hold numbers"),
        ({"treatment": np.eye(40, 2)}, "one column"),
        ({"treatment": [0, 1]}, "inconsistent numbers of samples"),
        ({"instrument": np.zeros(40)}, "instrument never varies"),
        ({"propensity": 1.0}, "strictly between 0 and 1"),
        ({"propensity": np.arange(40) / 40}, "row 0 has 0"),
        ({"y": np.eye(40, 2)}, "one number"),
        ({"treatment": np.arange(40) == 3}, "at least two rows in each arm"),
        ({"groups": np.arange(40) % 2}, "not the arms"),
        ({"treatment": 5 + np.arange(40) % 2, "propensity": 0.5}, "not the mean of the"),
    ],
)
def test_bad_input_is_named(given, message, rng):
    arguments = {"X": rng.random((40, 2)), "y": rng.random(40), "treatment": np.arange(40) % 2}
    with pytest.raises(ValueError, match=message):
        forest().fit(**arguments | given)


def test_a_treatment_among_the_features_is_refused(rng):
    X, y, treated, *_ = study(rng, 500)
    with pytest.raises(ValueError, match="among the columns of X"):
        forest().fit(np.c_[X, treated], y, treatment=treated)


def test_few_groups_in_an_arm_get_a_warning(rng):
    X, y, *_ = study(rng, 500)
    shop = np.arange(500) % 10
    with pytest.warns(UserWarning, match="only 5 rows, or groups"):
        forest().fit(X, y, treatment=shop < 5, groups=shop)


@pytest.mark.parametrize("mask", [[True], np.arange(300), np.arange(300) < 1])
def test_a_bad_mask_is_refused(mask, rng):
    X, y, treated, *_ = study(rng, 300)
    with pytest.raises(ValueError, match=r"True or False for each|at least two"):
        forest(4).fit(X, y, treatment=treated).average_effect(mask)
