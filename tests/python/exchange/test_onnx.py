import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb
from hornbeam._intake import Column, Schema

CLASSIFIERS = [hb.DecisionTreeClassifier, hb.RandomForestClassifier, hb.ExtraTreesClassifier]
REGRESSORS = [hb.DecisionTreeRegressor, hb.RandomForestRegressor, hb.ExtraTreeRegressor]


def fitted(cls, X, y, **parameters):
    model = cls(random_state=0, **parameters)
    if "n_estimators" in model.get_params():
        model.set_params(n_estimators=6)
    return model.fit(X, y)


def run(model, X):
    proto = model.to_onnx()
    onnx.checker.check_model(proto, full_check=True)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    frame, feed = pd.DataFrame(X), {}
    for name, columns in session.get_modelmeta().custom_metadata_map.items():
        held = frame[json.loads(columns)]
        feed[name] = held.to_numpy(float) if name == "X" else held.to_numpy(object).astype(str)
    return session.run(None, feed)


def assert_served_alike(model, X):
    outputs, predicted = run(model, X), model.predict(X).reshape(len(X), -1)
    if not hasattr(model, "classes_"):
        assert_allclose(outputs[0], predicted, rtol=1e-13, atol=1e-13)
        return
    assert_array_equal(np.column_stack(outputs[::2]), predicted)
    shares = model.predict_proba(X)
    assert_array_equal(np.hstack(outputs[1::2]), np.hstack(shares) if len(outputs) > 2 else shares)


def numbers(n_rows, seed):
    """The last column differs only in digits that float32 lacks."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    signal = X.sum(axis=1)
    X[:, 2] = 1 + 1e-12 * X[:, 2]
    for odd in (np.nan, np.inf, -np.inf):
        X[rng.random(X.shape) < 0.05] = odd
    return X, signal


def categories(n_rows, n_levels, seed):
    rng = np.random.default_rng(seed)
    town, code, size = (rng.integers(n, size=n_rows) for n in (n_levels, n_levels, 3))
    X = pd.DataFrame(
        {
            "town": [f"Tromsø {level}" for level in town],
            "age": rng.normal(size=n_rows),
            "code": pd.Categorical(code * 1.5 - 3),
            "size": np.array(["S", "M", "L"])[size],
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), np.sin(town) + np.cos(code) + size + X["age"]


@pytest.mark.parametrize("cls", CLASSIFIERS)
@pytest.mark.parametrize("labels", [[False, True], [3, 7], list("abcdefg"), [-1.0, 0.0, 4.0]])
def test_classifiers(cls, labels):
    X, signal = numbers(300, 0)
    y = np.array(labels)[(2 * signal).astype(int) % len(labels)]
    assert_served_alike(fitted(cls, X, y, min_samples_leaf=3), numbers(2000, 1)[0])


@pytest.mark.parametrize("cls", REGRESSORS)
def test_regressors_at_their_thresholds(cls):
    model = fitted(cls, *numbers(300, 0))
    cuts = getattr(model, "estimators_", [model])[0].tree_.threshold
    edges = np.random.default_rng(0).choice([*cuts, *np.nextafter(cuts, np.inf)], (2000, 3))
    assert_served_alike(model, np.vstack([numbers(2000, 1)[0], edges]))


@pytest.mark.parametrize("cls", CLASSIFIERS + REGRESSORS)
def test_several_outputs(cls):
    X, signal = numbers(300, 0)
    y = np.column_stack([signal > 0, np.digitize(signal, [-1, 0, 1])])
    assert_served_alike(fitted(cls, X, y), numbers(500, 1)[0])


@pytest.mark.parametrize("cls", CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize("n_levels", [5, 150])
def test_categories_with_missing_values_and_unseen_levels(cls, n_levels):
    X, signal = categories(800, n_levels, 0)
    model = fitted(cls, X, np.digitize(signal, [0, 2]))
    assert_served_alike(model, categories(2000, n_levels + 3, 1)[0])


@pytest.mark.parametrize("levels", [["a", 1, 2.5], [2**60, 2**60 + 1, 5], [True, False]])
def test_levels_of_any_type(levels):
    X = pd.DataFrame({"x": pd.Series(levels * 10, dtype=object)})
    y = list(range(len(levels))) * 10
    assert_served_alike(fitted(hb.DecisionTreeRegressor, X, y, categorical_features=["x"]), X)


def test_levels_that_read_alike_are_refused():
    """A model file can have such levels."""
    model = hb.DecisionTreeRegressor().fit(pd.DataFrame({"x": list("abc") * 9}), [0, 1, 2] * 9)
    schema = Schema(("x",), (Column("category", (1, "1", "a")),))
    model._set_fitted(replace(model._state(), schema=schema))
    with pytest.raises(ValueError, match="'x' has a number and a text"):
        model.to_onnx()


@pytest.mark.parametrize("cls", [hb.DecisionTreeRegressor, hb.RandomForestRegressor])
def test_size_follows_the_levels_in_proportion(cls):
    few, many = (fitted(cls, *categories(10 * n, n, 0)).to_onnx().ByteSize() for n in (100, 1000))
    assert many < 15 * few


def test_dates_are_seconds():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=50, freq="s")})
    model = hb.DecisionTreeRegressor().fit(X, range(50))
    seconds = (X - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
    assert_array_equal(run(model, seconds)[0].ravel(), range(50))


@pytest.mark.parametrize("cls", CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize("y", [[1, 1, 1], [0, 0, 1]])
def test_trees_of_one_leaf(cls, y):
    assert_served_alike(fitted(cls, [[0], [1], [2]], y), np.array([[0], [2], [np.nan]]))


@pytest.mark.parametrize("cls", [hb.ExtraTreesClassifier, hb.RandomForestRegressor])
def test_no_root_has_equal_links_which_onnxruntime_1_21_misreads(cls):
    nodes = fitted(cls, [[0], [1], [2]], [0, 0, 1]).to_onnx().graph.node
    lists = {each.name: np.array(each.ints) for each in nodes[0].attribute}
    is_equal = lists["nodes_truenodeids"] == lists["nodes_falsenodeids"]
    assert not is_equal[lists["tree_roots"]].any()


def test_a_very_deep_tree():
    X = np.arange(1200.0)[:, None]
    model = hb.DecisionTreeClassifier().fit(X, np.arange(1200) % 2)
    assert model.get_depth() > 1000
    assert_served_alike(model, X)


@pytest.mark.parametrize("cls", CLASSIFIERS + REGRESSORS)
def test_one_row(cls):
    X, signal = categories(200, 5, 0)
    assert_served_alike(fitted(cls, X, signal > 1), X[:1])


def test_a_column_of_ids_is_fed_as_text():
    X = pd.DataFrame({"id": [f"{row}@example.org" for row in range(300)], "x": range(300)})
    for table in (X, X[["id"]]):
        assert_served_alike(fitted(hb.RandomForestRegressor, table, X["x"]), table)


def test_a_bin_is_known_however_pandas_writes_it():
    bins = pd.cut(np.arange(1, 31), [0, 10, 20, 30])
    model = fitted(hb.DecisionTreeRegressor, pd.DataFrame({"x": bins}), bins.codes)
    written = pd.DataFrame({"x": ["(0, 10]", "(0.0, 10.0]", "(10.0, 20.0]", "(20.0, 30.0]"]})
    assert_array_equal(run(model, written)[0].ravel(), [0, 0, 1, 2])


def test_every_spelling_of_training_is_known(tmp_path):
    X = pd.DataFrame({"x": ["Oslo", " Oslo", "Malm\xf6", "Malmo\u0308", "Lima"] * 8})
    model = fitted(hb.RandomForestRegressor, X, [1, 1, 5, 5, 9] * 8, warm_start=True)
    more = X.replace("Lima", "Lima ")
    model.set_params(n_estimators=8).fit(more, [1, 1, 5, 5, 9] * 8).save(tmp_path / "model")
    assert_served_alike(hb.load(tmp_path / "model"), pd.concat([X, more]))


def long_texts(n_rows):
    texts = np.array([f"{row % 50} " + "ø" * 400 for row in range(n_rows)])
    return pd.DataFrame({"x" * 9000: texts}), texts


def laid_out(layout):
    """Give a model, and an operator of its layout."""
    X, signal = numbers(4000, 0)
    match layout:
        case "numbers":
            return fitted(hb.ExtraTreesRegressor, X, signal), "TreeEnsemble"
        case "classes":
            return fitted(hb.RandomForestClassifier, X, np.arange(4000) % 40), "Scan"
        case "outputs":
            return fitted(hb.DecisionTreeRegressor, X, np.c_[signal, -signal]), "Scan"
        case "deep":
            X = np.arange(1200.0)[:, None]
            return fitted(hb.DecisionTreeClassifier, X, np.arange(1200) % 2), "Loop"
        case "orders by tree":
            X, signal = categories(4000, 300, 0)
            return fitted(hb.RandomForestRegressor, X, signal), "TreeEnsemble"
        case "orders by node":
            return fitted(hb.DecisionTreeRegressor, *categories(4000, 30, 0)), "Loop"
        case "labels":
            return fitted(hb.DecisionTreeClassifier, *long_texts(500)), "LabelEncoder"
    return fitted(hb.DecisionTreeRegressor, [[0]], [0]), "TreeEnsemble"


@pytest.mark.parametrize(
    "layout",
    ["numbers", "classes", "outputs", "deep", "orders by tree", "orders by node", "labels", "leaf"],
)
def test_the_size_limit_is_kept_closely(monkeypatch, layout):
    model, operator = laid_out(layout)
    proto = model.to_onnx()
    assert operator in {node.op_type for node in proto.graph.node}
    monkeypatch.setattr(onnx.checker, "MAXIMUM_PROTOBUF", proto.ByteSize() + 6000)
    assert model.to_onnx() == proto
    monkeypatch.setattr(onnx.checker, "MAXIMUM_PROTOBUF", proto.ByteSize() - 1)
    with pytest.raises(ValueError, match="at most 2 GiB"):
        model.to_onnx()


def test_a_missing_onnx_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "hornbeam._exchange.onnx_export", raising=False)
    with pytest.raises(ImportError, match=r"hornbeam\[onnx\]"):
        hb.DecisionTreeRegressor().fit([[0]], [0]).to_onnx()
