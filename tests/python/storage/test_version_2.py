"""Files and pickles of format 2, which every later release must open. Never remake them.

They were fitted on `table()`. Each .npz holds what its model gave when it was saved.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from stored_models import table

FOLDER = Path(__file__).with_name("version_2")
ANSWERS = {
    "CausalForest": lambda model, X: [*model.predict(X, True), model.average_effect()],
    "GeneralizedForest": lambda model, X: [*model.predict(X, True), model.oob_prediction_],
    "RandomForestClassifier": lambda model, X: [model.forest_weights(X, X).toarray()],
    "RandomSurvivalForest": lambda model, X: [model.predict_cumulative_incidence(X[:9])],
}


@pytest.mark.parametrize("suffix", [".hbm", ".pickle"])
@pytest.mark.parametrize("name", ANSWERS)
def test_opens_with_every_bit(name, suffix):
    path, X = FOLDER / (name + suffix), table()[0]
    model = hb.load(path) if suffix == ".hbm" else pickle.loads(path.read_bytes())
    assert type(model) is getattr(hb, name)
    found = [model.predict(X), np.concatenate(model.estimators_samples_), *ANSWERS[name](model, X)]
    with np.load(path.with_suffix(".npz")) as expected:
        for answer, stored in zip(found, expected.values(), strict=True):
            assert_array_equal(answer, stored)
