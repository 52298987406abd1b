"""Categorical splits, to and from scikit-learn 1.10."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
import sklearn.ensemble
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import hornbeam as hb

HAS_CATEGORIES = "categorical_features" in sklearn.tree.DecisionTreeRegressor().get_params()
needs_categories = pytest.mark.skipif(not HAS_CATEGORIES, reason="needs scikit-learn 1.10")
# scikit-learn's forests warn of this in their own `fit`.
pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

NAMES = [
    kind + task
    for kind in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
    for task in ("Classifier", "Regressor")
]
LABELS = {
    "text": ["a", "b", " b c", "Tromsø"],
    "text that reads as missing": ["None", "nan", "some", "all"],
    "integers": [-3, 0, 7, 2**60 + 1],
    "floats": [-0.5, 0.1, 2.0, 1e300],
    "booleans": [False, True],
    "bins": list(pd.cut([1], [0, 5, 10, 20, 100]).categories),
}


def ours(name, **parameters):
    return small(getattr(hb, name)(random_state=0, **parameters))


def theirs(name, **parameters):
    cls = getattr(sklearn.tree, name, None) or getattr(sklearn.ensemble, name)
    return small(cls(random_state=0, **{"categorical_features": "from_dtype"} | parameters))


def small(model):
    return model.set_params(n_estimators=4) if "n_estimators" in model.get_params() else model


def table(name, n_levels, seed, missing=0.1, n_rows=600):
    rng = np.random.default_rng(seed)
    town, code = rng.integers(n_levels, size=n_rows), rng.integers(n_levels // 4, size=n_rows)
    age = rng.normal(size=n_rows).astype(np.float32)
    X = pd.DataFrame(
        {
            "town": pd.Categorical([f"town {level}" for level in town]),
            "age": age,
            "code": pd.Categorical(code * 1.5 - 3),
        }
    )
    y = np.sin(town) + np.cos(code) + age
    return X.mask(rng.random(X.shape) < missing), y > 0 if "Classifier" in name else y


def new_rows(n_levels):
    return table("", n_levels + 8, 1, n_rows=3000)[0]


def one_column(labels, n_copies=20):
    X = pd.DataFrame({"x": pd.Categorical(list(labels) * n_copies)})
    return X, np.arange(len(X)) % len(labels) * 1.0


def assert_alike(one, other, X):
    assert_array_equal(one.predict(X), other.predict(X))
    if hasattr(one, "predict_proba"):
        np.testing.assert_equal(one.predict_proba(X), other.predict_proba(X))


@needs_categories
@pytest.mark.parametrize("growth", [{}, {"max_leaf_nodes": 30}, {"ccp_alpha": 0.002}])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("name", NAMES)
def test_import_predicts_the_same(name, missing, growth, tmp_path):
    original = theirs(name, **growth).fit(*table(name, 70, 0, missing))
    imported = hb.from_sklearn(original)
    imported.save(tmp_path / "model")
    for model in (imported, hb.load(tmp_path / "model"), imported.to_sklearn()):
        assert_alike(original, model, new_rows(70))
    assert_allclose(imported.feature_importances_, original.feature_importances_)


@needs_categories
def test_import_of_hashes_over_many_levels_and_several_outputs():
    X, y = table("", 2000, 0, n_rows=3000)
    classes = np.c_[np.digitize(y, [-1, 1]), y > 0]
    original = theirs("ExtraTreesClassifier").fit(X, classes)
    assert_alike(original, hb.from_sklearn(original), new_rows(2000))


@needs_categories
def test_an_import_is_explained_and_served():
    original = theirs("ExtraTreesRegressor").fit(*table("", 20, 0))
    imported, X = hb.from_sklearn(original), new_rows(20)[:200]
    assert_allclose(
        imported.shap_values(X).sum(axis=1) + imported.expected_value_, original.predict(X)
    )
    session = onnxruntime.InferenceSession(imported.to_onnx().SerializeToString())
    feed = {"X": X[["age", "code"]].to_numpy(float), "text": X[["town"]].to_numpy().astype(str)}
    assert_allclose(session.run(None, feed)[0].ravel(), original.predict(X))


@needs_categories
@pytest.mark.parametrize("name", ["DecisionTreeRegressor", "ExtraTreesClassifier"])
@pytest.mark.parametrize("form", ["floats", "objects", "polars"])
def test_arrays_and_polars_go_both_ways(name, form):
    def convert(X):
        if form == "polars":
            return pl.from_pandas(
                X.assign(town=X["town"].astype(object).fillna("?"), code=X["code"].astype(float))
            )
        return X[["code", "age"]].to_numpy(float) if form == "floats" else X.to_numpy(object)

    X, y = table(name, 20, 0)
    listed = [0] if form == "floats" else [0, 2]
    original = theirs(name, categorical_features=listed).fit(convert(X), y)
    assert_alike(original, hb.from_sklearn(original), convert(new_rows(20)))
    model = ours(name, categorical_features=listed).fit(convert(X), y)
    assert_alike(model, model.to_sklearn(), convert(new_rows(20)))


@needs_categories
@pytest.mark.parametrize("name", ["DecisionTreeRegressor", "ExtraTreesRegressor"])
@pytest.mark.parametrize("kind", LABELS)
def test_labels_of_every_type_go_both_ways(name, kind):
    X, y = one_column(LABELS[kind])
    assert_array_equal(hb.from_sklearn(theirs(name).fit(X, y)).predict(X), y)
    model = ours(name).fit(X, y)
    exported = model.to_sklearn()
    assert_array_equal(exported.predict(X), y)
    for missing in (None, np.nan, pd.NA):
        assert_alike(model, exported, pd.DataFrame({"x": [missing]}))


@needs_categories
def test_an_export_knows_the_bins_of_a_column_with_a_missing_value():
    X, y = one_column(LABELS["bins"])
    exported = ours("DecisionTreeRegressor").fit(X, y).to_sklearn()
    later = pd.DataFrame({"x": pd.cut([1, 6, 11, 21], [0.0, 5.0, 10.0, 20.0, 100.0])})
    assert_array_equal(exported.predict(later), [0, 1, 2, 3])


@needs_categories
def test_an_export_knows_every_spelling_of_training():
    X, y = pd.DataFrame({"x": ["Oslo", " Oslo", "Lima", "Lima", "Lima"]}), [1, 1, 5, 5, 5]
    assert_array_equal(ours("DecisionTreeRegressor").fit(X, y).to_sklearn().predict(X), y)


@pytest.mark.skipif(HAS_CATEGORIES, reason="needs scikit-learn 1.9")
def test_an_export_to_1_9_needs_numbers_in_a_text_column_that_no_split_reads():
    X = pd.DataFrame({"x": range(40), "id": [f"u{i}" for i in range(40)]})
    exported = ours("DecisionTreeRegressor").fit(X, X["x"]).to_sklearn()
    assert_array_equal(exported.predict(X.assign(id=0)), X["x"])
    with pytest.raises(ValueError, match="could not convert string"):
        exported.predict(X)


@needs_categories
def test_a_tree_of_a_forest_is_imported_with_the_forests_codes():
    X, y = table("", 20, 0)
    forest = theirs("RandomForestRegressor").fit(X, y)
    coded = forest._preprocess_X(new_rows(20), reset=False)
    expected = forest[0].predict(coded, check_input=False)
    assert_array_equal(hb.from_sklearn(forest[0]).predict(coded), expected)


@needs_categories
@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (pd.Series(["a", "b", None], dtype=object), "took None for a level"),
        (pd.date_range("2024-01-01", periods=3).date, "no date or duration"),
    ],
)
def test_import_refuses_levels_that_it_cannot_tell_apart_if_they_are_split(column, reason):
    X = pd.DataFrame({"x": column, "z": [0, 0, 0]})
    original = theirs("DecisionTreeRegressor", categorical_features=["x"])
    with pytest.raises(ValueError, match=f"feature 'x' can't be converted: .*{reason}"):
        hb.from_sklearn(original.fit(X, [0, 1, 2]))
    assert_alike(original.fit(X, [1, 1, 1]), hb.from_sklearn(original), X)


@needs_categories
@pytest.mark.parametrize(("kind", "reason"), [(3, "split_kind 3 is unknown"), (0, "not suit")])
def test_import_refuses_other_kinds_of_split(kind, reason):
    original = theirs("DecisionTreeRegressor").fit(*one_column("abc"))
    original.tree_.split_kind[0] = kind
    with pytest.raises(ValueError, match=reason):
        hb.from_sklearn(original)


@needs_categories
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_levels", [8, 256])
@pytest.mark.parametrize("name", NAMES)
def test_export_predicts_the_same(name, n_levels):
    X, y = table(name, n_levels, 0, n_rows=2500)
    model = ours(name).fit(X.astype({"town": str}).where(X.notna()), y)
    pickled = pickle.dumps(model.to_sklearn())
    assert b"hornbeam" not in pickled
    exported, rows = pickle.loads(pickled), new_rows(n_levels)
    assert_alike(model, exported, rows)
    assert_alike(model, hb.from_sklearn(exported), rows)
    assert_array_equal(model.apply(rows), exported.apply(rows))
    assert_allclose(model.feature_importances_, exported.feature_importances_)


@needs_categories
def test_an_export_names_the_features_that_were_categorical():
    X, y = table("", 20, 0)
    exported = ours("RandomForestRegressor").fit(X, y).to_sklearn()
    assert_array_equal(clone(exported).fit(X, y).is_categorical_, [True, False, True])
    assert (
        ours("RandomForestRegressor").fit(X[["age"]], y).to_sklearn().categorical_features is None
    )


@needs_categories
def test_an_export_reads_columns_that_no_split_does():
    ids = [f"{row}@example.org" for row in range(400)]
    X = pd.DataFrame({"x": np.arange(400.0) // 200, "id": ids, "blank": None})
    model = ours("DecisionTreeRegressor").fit(X, X["x"])
    assert_alike(model, model.to_sklearn(), X.assign(blank="filled"))


@needs_categories
def test_export_leaves_out_levels_that_go_as_missing_values_do():
    X, y = one_column([f"level {level}" for level in range(300)])
    model = ours("DecisionTreeRegressor", max_depth=1).fit(X, y < 100)
    assert model.get_n_leaves() == 2
    assert_alike(model, model.to_sklearn(), X)


@needs_categories
@pytest.mark.parametrize(
    ("labels", "reason"),
    [(range(300), "more than the 256 labels"), (["a", 1, "b", 2], "both numbers and text")],
)
def test_export_refuses_what_scikit_learn_cannot_express(labels, reason):
    model = ours("DecisionTreeRegressor").fit(*one_column(labels))
    with pytest.raises(ValueError, match=f"feature 'x' by {reason}"):
        model.to_sklearn()


@pytest.mark.skipif(HAS_CATEGORIES, reason="needs scikit-learn 1.9")
def test_export_to_1_9_refuses_categories():
    model = ours("DecisionTreeRegressor").fit(*one_column("ab"))
    with pytest.raises(ValueError, match=r"categorical feature 'x'.*Use scikit-learn 1\.10"):
        model.to_sklearn()
