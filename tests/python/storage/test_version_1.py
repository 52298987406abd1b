"""Files and pickles of the first release, which every later one must open. Never remake them.

They were fitted on `table()`. Each .npz holds what its model gave before it was saved.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest

import hornbeam as hb
from stored_models import NODE_ARRAYS, table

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
