"""Times to an event, against plain NumPy estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

import hornbeam as hb

pytestmark = pytest.mark.filterwarnings("error")


def cohort(rng, n_rows=300, n_causes=1):
    """The first feature raises the hazard. Times are whole numbers, and so often tied."""
    X = rng.random((n_rows, 3))
    onset, end = rng.exponential(30 * np.exp(-3 * X[:, 0])), rng.exponential(20, n_rows)
    event = (onset < end) * rng.integers(1, n_causes + 1, n_rows)
    return X, pd.DataFrame({"event": event, "time": np.ceil(np.minimum(onset, end))})


def naive_curves(y, entry, weights, times, n_causes):
    """Give Kaplan-Meier, Nelson-Aalen and Aalen-Johansen, as rows of one array."""
    curves, survival = np.zeros((2 + n_causes, len(times))), 1.0
    curves[0] = 1
    for time in np.unique(y.time[y.event > 0]):
        at_risk = weights[(entry < time) & (time <= y.time)].sum()
        events = [weights[(y.time == time) & (y.event == c + 1)].sum() for c in range(n_causes)]
        hazards = np.divide(events, at_risk)
        steps = np.r_[-survival * hazards.sum(), hazards.sum(), survival * hazards]
        curves += np.outer(steps, times >= time)
        survival *= 1 - hazards.sum()
    return curves


def all_curves(model, X, times):
    singles = model.predict_survival(X, times), model.predict_cumulative_hazard(X, times)
    return np.hstack([np.stack(singles, 1), model.predict_cumulative_incidence(X, times)])


@pytest.mark.parametrize("n_causes", [1, 3])
@pytest.mark.parametrize("is_delayed", [False, True])
def test_a_leaf_has_the_curves_of_its_rows(n_causes, is_delayed, rng):
    X, y = cohort(rng, n_causes=n_causes)
    weights, times = rng.uniform(0.5, 2, len(X)), np.array([7, 0, 2.5, 1, 1e9, 7])
    entry = is_delayed * np.floor(rng.random(len(X)) * y.time.to_numpy())
    tree = hb.SurvivalTree(max_depth=2).fit(X, y, weights, entry=entry if is_delayed else None)
    leaves, found = tree.apply(X), all_curves(tree, X, times)
    assert tree.get_n_leaves() == 4
    for rows in (leaves == leaf for leaf in set(leaves)):
        expected = naive_curves(y[rows], entry[rows], weights[rows], times, n_causes)
        assert_allclose(found[rows][0], expected, atol=1e-12)


def test_a_split_has_the_largest_log_rank_statistic(rng):
    X, y = cohort(rng, 80)
    expected = naive_curves(y, 0, np.ones(80), y.time.to_numpy(), 1)[1]

    def statistic(left):
        excess = (y.event - expected)[left].sum()
        return excess**2 * (1 / expected[left].sum() + 1 / expected[~left].sum())

    best = max(statistic(x <= cut) for x in X.T for cut in np.sort(x)[2:-3])
    leaves = hb.SurvivalTree(max_depth=1).fit(X, y).apply(X)
    assert statistic(leaves == 1) == pytest.approx(best)


@pytest.mark.parametrize("honest", [False, True])
def test_a_forest_averages_its_trees_and_its_risk_sums_the_hazard(honest, rng):
    X, y = cohort(rng, n_causes=2)
    forest = hb.RandomSurvivalForest(7, honest=honest, random_state=0).fit(X, y)
    times = forest.unique_times_[forest.is_event_time_]
    curves = all_curves(forest, X, times)
    assert_allclose(
        curves, np.mean([all_curves(tree, X, times) for tree in forest], axis=0), atol=1e-14
    )
    assert_allclose(forest.predict(X), curves[:, 1].sum(axis=1))
    assert_allclose(curves[:, 0] + curves[:, 2:].sum(axis=1), 1)
    assert_allclose(forest.expected_value_ + forest.shap_values(X).sum(axis=1), forest.predict(X))


@pytest.mark.parametrize("is_delayed", [False, True])
def test_concordance_counts_the_pairs_at_risk(is_delayed, rng):
    X, y = cohort(rng)
    model, weights = hb.SurvivalTree(max_depth=3).fit(X, y), rng.random(len(X))
    risk, event, time = model.predict(X), y.event.to_numpy() > 0, y.time.to_numpy()
    entry = is_delayed * np.floor(rng.random(len(X)) * time)
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = event[:, None] * outlives * (entry < time[:, None]) * np.outer(weights, weights)
    expected = np.average((1 + np.sign(risk[:, None] - risk)) / 2, weights=pairs)
    assert model.score(X, y, weights, entry=entry if is_delayed else None) == pytest.approx(
        expected
    )


def test_out_of_bag_results_find_the_feature(rng):
    X, y = cohort(rng, 1000)
    forest = hb.RandomSurvivalForest(40, min_samples_leaf=15, oob_score=True, random_state=0)
    assert forest.fit(X, y).oob_score_ == pytest.approx(forest.score(*cohort(rng, 3000)), abs=0.04)
    drops = forest.oob_permutation_importance(X, y).importances_mean
    assert drops[0] > 0.1 > 5 * abs(drops[1:]).max()
    search = GridSearchCV(forest, {"min_samples_leaf": [1000, 15]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_params_ == {"min_samples_leaf": 15}


def test_every_form_of_y_and_any_threads_give_one_model(rng):
    X, y = cohort(rng)
    expected = hb.RandomSurvivalForest(5, n_jobs=1, random_state=0).fit(X, y).predict(X)
    days = y.assign(time=pd.to_timedelta(y.time, "D"))
    flagged = y.astype({"event": bool}).set_axis(["a", "b"], axis=1)
    for form in y[["time", "event"]], flagged.to_records(index=False), y.to_numpy(), days:
        forest = hb.RandomSurvivalForest(5, n_jobs=3, random_state=0).fit(X, form)
        assert_array_equal(forest.predict(X), expected)
    assert forest.unique_times_[0] == pd.Timedelta(days=1)
    with pytest.raises(ValueError, match="unit is unknown"):
        forest.predict_survival(X, [3])


def test_the_default_leaves_undo_delayed_entry(rng):
    time, entry = rng.exponential(size=8000), rng.uniform(0, 1.5, 8000) * (rng.random(8000) < 0.9)
    seen = entry < time
    X, y = rng.random((seen.sum(), 2)), np.c_[np.ones(seen.sum()), time[seen]]
    forest = hb.RandomSurvivalForest(20, random_state=0).fit(X, y, entry=entry[seen])
    assert_allclose(forest.predict_survival(X, [0.5, 1]).mean(0), np.exp([-0.5, -1]), atol=0.04)
    with pytest.raises(ValueError, match="entry must be what the fit was given"):
        forest.oob_permutation_importance(X, y)


def test_durations_come_back_as_they_are_read(rng):
    X, y = cohort(rng)
    y["time"] = pd.to_timedelta(y.time + rng.random(len(y)), "D")
    tree = hb.SurvivalTree(max_depth=2).fit(X, y)
    assert_array_equal(tree.predict_survival(X, tree.unique_times_), tree.predict_survival(X))
    function = tree.predict_survival_function(X[:1])[0]
    assert_allclose(function(y.time), tree.predict_survival(X[:1], y.time)[0], atol=1e-14)
    assert " days, " in hb.export_text(tree)
    assert len(tree.cost_complexity_pruning_path(X, y, entry=y.time / 9).ccp_alphas) > 1
    with pytest.raises(TypeError, match="predict_survival"):
        tree.predict_survival_function(X, [3, 4])


def test_step_functions_are_the_curves(rng):
    X, y = cohort(rng)
    forest, times = hb.RandomSurvivalForest(5).fit(X, y), [0, 1, 4.5, 1e6]
    found = [function(times) for function in forest.predict_survival_function(X[:3])]
    assert_allclose(found, forest.predict_survival(X[:3], times), atol=1e-14)
    hazards = forest.predict_cumulative_hazard_function(X[:3], return_array=True)
    assert_array_equal(hazards, forest.predict_cumulative_hazard(X[:3], forest.unique_times_))


def test_it_is_stored_whole_and_grows_on(rng, tmp_path):
    X, y = cohort(rng, n_causes=2)
    X = pd.DataFrame(X).add_prefix("x").assign(ward=rng.choice(["a", "b", None], len(X)))
    forest = hb.RandomSurvivalForest(3, warm_start=True, random_state=0).fit(X, y)
    forest.save(tmp_path / "model.hbm")
    whole = hb.RandomSurvivalForest(5, random_state=0).fit(X, y)
    for copy in hb.load(tmp_path / "model.hbm"), pickle.loads(pickle.dumps(forest)):
        assert_array_equal(all_curves(copy, X, None), all_curves(forest, X, None))
        copy.set_params(n_estimators=5).fit(X, y)
        assert_array_equal(all_curves(copy, X, None), all_curves(whole, X, None))
    with pytest.raises(ValueError, match="same times and events"):
        forest.set_params(n_estimators=5).fit(X, y.assign(time=y.time + 1))


def test_rules_give_each_leaf_its_events_and_median():
    y = pd.DataFrame({"event": [1, 1, 1, 1, 0, 1, 0, 0], "time": [1, 2, 3, 4, 8, 9, 10, 11]})
    tree = hb.SurvivalTree(min_samples_leaf=4).fit(np.arange(8)[:, None], y)
    text = hb.export_text(tree)
    assert "samples: 4, events: 4, median: 2" in text
    assert "samples: 4, events: 1, median: not reached" in text
    assert "events = 5" in hb.export_graphviz(tree)


@pytest.mark.parametrize(
    ("y", "entry", "message"),
    [
        ({"event": [0, 0, 0], "time": [1, 2, 3.5]}, None, "no events"),
        ({"event": [1, 0, 1], "time": [1, -2, 3]}, None, "not negative, but row 1"),
        ({"event": [1, 0, 1], "time": [1, 2, None]}, None, "missing value, first in row 2"),
        ({"event": [1, 0, 1], "time": [1, 2, 3]}, [0, 5, 0], "row 1 has its entry"),
        ({"a": [1, 0, 2], "b": [1, 2, 3]}, None, "which column"),
        ({"event": [1, 99, 0], "time": [1, 2, 3]}, None, "row 1 has 99"),
        ({"death": [3, 5, 4], "seen": [1, 0, 1]}, None, "which column"),
        ({"CNSR": [1, 0, 1], "time": [1, 2, 3]}, None, "Negate it"),
        ({"event": list("yny"), "time": [1, 2, 3]}, None, "Compare labels"),
        ({"censored": [True, False, True], "time": [1, 2, 3]}, None, "Negate it"),
        ({"time": [1, 2, 3]}, None, "two columns"),
    ],
)
def test_bad_input_is_named(y, entry, message):
    with pytest.raises(ValueError, match=message):
        hb.RandomSurvivalForest(2).fit(np.eye(3), pd.DataFrame(y), entry=entry)
