"""Files and pickles of the first release, which every later one must open. Never remake them.

They were fitted on `table()`. Each .npz holds what its model gave before it was saved.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from stored_models import NODE_ARRAYS, awkward_table, table

FOLDER = Path(__file__).with_name("version_1")
NAMES = ["DecisionTreeRegressor", "RandomForestClassifier", "RandomForestQuantileRegressor"]


@pytest.mark.parametrize("suffix", [".hbm", ".pickle"])
@pytest.mark.parametrize("name", NAMES)
def test_opens_with_every_bit(name, suffix):
    path = FOLDER / (name + suffix)
    model = hb.load(path) if suffix == ".hbm" else pickle.loads(path.read_bytes())
    assert type(model) is getattr(hb, name)
    assert model.max_depth == 4
    trees = getattr(model, "estimators_", [model])
    with np.load(path.with_suffix(".npz")) as expected:
        assert model.predict(table()[0]).tolist() == expected["predict"].tolist()
        for array in NODE_ARRAYS:
            found = np.concatenate([getattr(tree.tree_, array) for tree in trees])
            assert np.array_equal(found, expected[array], equal_nan=True), array
        if "quantiles" in expected:
            assert np.array_equal(model.predict(table()[0], [0.1, 0.9]), expected["quantiles"])
        if "samples" in expected:
            assert np.array_equal(np.concatenate(model.estimators_samples_), expected["samples"])
            assert np.array_equal(model.oob_decision_function_, expected["oob"], equal_nan=True)


@pytest.fixture
def weighted():
    """A forest without any optional section, fitted on `awkward_table()`."""
    with np.load(FOLDER / "WeightedForest.npz") as expected:
        yield hb.load(FOLDER / "WeightedForest.hbm"), expected


@pytest.mark.filterwarnings("error")
def test_a_model_without_optional_sections_keeps_its_bags_and_labels(weighted):
    model, expected = weighted
    X, y, _ = awkward_table()
    for each in model, pickle.loads(pickle.dumps(model)):
        assert np.array_equal(each.predict(X), expected["predict"])
        assert np.array_equal(np.concatenate(each.estimators_samples_), expected["samples"])
        assert np.array_equal(each.oob_permutation_importance(X, y).importances, expected["drops"])
    assert np.array_equal(model.predict(X.assign(at=X["at"].dt.tz_convert(None))), model.predict(X))
    assert len(model.predict(X.assign(shop="new"))) == len(X)


def test_its_trees_keep_their_bags_beside_new_ones(weighted):
    model, expected = weighted
    X, y, weights = awkward_table()
    model.set_params(warm_start=True, n_estimators=12).fit(X.astype({"word": str}), y, weights)
    samples = pickle.loads(pickle.dumps(model)).estimators_samples_
    assert np.array_equal(np.concatenate(samples[:8]), expected["samples"])
    assert np.array_equal(samples, model.estimators_samples_)


def test_its_trees_take_a_level_that_is_learnt_later_as_unseen(weighted):
    model, _ = weighted
    X, y, _ = awkward_table()
    X = X.astype({"word": str})
    later = X.assign(shop="annex")
    earlier = model.predict(later)
    model.set_params(warm_start=True, n_estimators=9).fit(pd.concat([X, later]), np.r_[y, y + 9])
    assert np.array_equal(np.mean([tree.predict(later) for tree in model[:8]], axis=0), earlier)
