"""Wherever a model came from, it can be stored, explained, drawn and exported."""

import pickle
import pickletools

import numpy as np
import onnxruntime
import pytest
import sklearn.ensemble
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_absolute_error

import hornbeam as hb

i = np.arange(60)
X, y = np.c_[np.where(i % 7, i * 37 % 61, np.nan), i % 3], 1.0 + i % 3 + i * 37 % 61 // 20
SMALL = {"n_estimators": 20, "max_depth": 2, "random_state": 0}


class MeanDifference(hb.AdditiveCriterion):
    def statistics(self, rows):
        return (rows.y,)

    def gain(self, left, right):
        return (left.means[0] - right.means[0]) ** 2


def with_objects():
    objects = {"criterion": MeanDifference(), "oob_score": mean_absolute_error}
    forest = hb.RandomForestRegressor(**SMALL, **objects)
    return forest.set_params(random_state=np.random.RandomState(0)).fit(X, y)


def converted():
    return hb.from_sklearn(sklearn.ensemble.RandomForestRegressor(**SMALL).fit(X, y))


def quantile_forest():
    return hb.RandomForestQuantileRegressor(**SMALL).fit(X, y)


@pytest.fixture(scope="module", params=[with_objects, converted, quantile_forest])
def original(request):
    return request.param()


@pytest.fixture(scope="module")
def loaded(original, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.hbm"
    original.save(path)
    return hb.load(path)


def modules_named_by(model):
    steps = pickletools.genops(pickle.dumps(model, protocol=3))
    return {name.split()[0] for code, name, _ in steps if code.name == "GLOBAL"}


def test_pickle(original, loaded):
    assert modules_named_by(loaded) == {"hornbeam._unpickle"}
    assert_array_equal(pickle.loads(pickle.dumps(loaded)).predict(X), original.predict(X))


def test_explanations(original, loaded):
    assert_array_equal(loaded.feature_importances_, original.feature_importances_)
    assert_allclose(loaded.expected_value_ + loaded.shap_values(X).sum(axis=1), original.predict(X))


def test_pictures(original, loaded):
    assert hb.export_text(loaded[0]) == hb.export_text(original[0])
    assert hb.export_graphviz(loaded[0]) == hb.export_graphviz(original[0])
    tree, bars, plane = Figure().subplots(1, 3)
    assert hb.plot_tree(loaded[0], ax=tree)
    assert len(hb.plot_importances(loaded, ax=bars).patches) == X.shape[1]
    assert hb.plot_decision_boundary(loaded, X, y, ax=plane).has_data()


def test_to_sklearn(original, loaded):
    exported = loaded.to_sklearn()
    assert not any(module.startswith("hornbeam") for module in modules_named_by(exported))
    assert_array_equal(exported.predict(X), original.predict(X))
    assert exported.fit(X, y).score(X, y) > 0.5


def test_to_onnx(original, loaded):
    session = onnxruntime.InferenceSession(loaded.to_onnx().SerializeToString())
    assert_allclose(session.run(None, {"X": X})[0][:, 0], original.predict(X))
