"""A forest with leaves and answers of its own needs to undo nothing of its base."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from hornbeam._estimators.declaration import public
from hornbeam._estimators.forest_base import Forest
from hornbeam._fitted.leaves import Leaves
from hornbeam._intake import read_numbers
from hornbeam._unpickle import ESTIMATORS


class Largest(Leaves):
    def filled(self, forest, problem, n_jobs):
        leaves = forest.apply(problem.X, 1)
        largest = np.full((leaves.max() + 1, forest.n_trees), -np.inf)
        np.maximum.at(largest, (leaves, np.arange(forest.n_trees)), problem.y)
        return {"largest": largest}


@pytest.fixture
def kind():
    @public
    class MaximumForest(Forest):
        criterion: str = "squared_error"

        _tree_class = hb.DecisionTreeRegressor
        _leaves = Largest()

        def predict(self, X):
            return np.take_along_axis(self._state().arrays["largest"], self.apply(X), 0).max(axis=1)

        def _read_targets(self, y, n_rows):
            return read_numbers(y, n_rows)

        def _score_out_of_bag(self, values, problem):
            return np.nan

    yield MaximumForest
    del ESTIMATORS["MaximumForest"]


def test_it_fits_and_is_stored_with_its_leaves(kind, tmp_path):
    X, y = [[0], [1], [2], [3]], [1, 2, 11, 12]
    model = kind(3, max_depth=1, bootstrap=False).fit(X, y)
    model.save(tmp_path / "model.hbm")
    for each in model, hb.load(tmp_path / "model.hbm"), pickle.loads(pickle.dumps(model)):
        assert type(each) is kind
        assert_array_equal(each.predict(X), [2, 2, 12, 12])


def test_it_has_only_the_methods_that_it_takes(kind):
    names = {"to_sklearn", "to_onnx", "shap_values", "oob_permutation_importance"}
    assert names <= set(dir(hb.RandomForestRegressor))
    assert not names & set(dir(kind))
