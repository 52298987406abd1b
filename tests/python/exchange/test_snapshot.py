"""An export is of one fit, though another thread refits the model meanwhile."""

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb

X = np.arange(40.0)[:, None]
LABELS = np.where(X[:, 0] < 20, "a", "b")


def refitted_after_the_first_look(cls):
    class Refitted(cls):
        is_due = False

        def _state(self):
            state = super()._state()
            if self.is_due:
                self.is_due = False
                self.fit(np.c_[X, X], np.arange(40) % 3)
            return state

    model = Refitted(random_state=0).fit(X, LABELS)
    model.is_due = True
    return model


@pytest.mark.parametrize("cls", [hb.DecisionTreeClassifier, hb.ExtraTreesClassifier])
def test_to_sklearn(cls):
    model = refitted_after_the_first_look(cls)
    exported = model.to_sklearn()
    assert model.n_features_in_ == 2
    assert_array_equal(exported.predict(X), LABELS)
    for tree in getattr(exported, "estimators_", ()):
        assert_array_equal(tree.classes_, [0, 1])


@pytest.mark.parametrize("cls", [hb.DecisionTreeClassifier, hb.ExtraTreesClassifier])
def test_to_onnx(cls):
    model = refitted_after_the_first_look(cls)
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    assert model.n_features_in_ == 2
    assert_array_equal(session.run(None, {"X": X})[0], LABELS)
