"""A model comes back from a file, a pickle or a deep copy as it was."""

import copy
import datetime
import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import mean_absolute_error

import hornbeam as hb
from stored_models import assert_same_model, assert_same_trees, labels_of, table

X, y = table()
TREES = [hb.DecisionTreeClassifier, hb.DecisionTreeRegressor]
TREES += [hb.ExtraTreeClassifier, hb.ExtraTreeRegressor]
FORESTS = [hb.RandomForestClassifier, hb.RandomForestRegressor]
FORESTS += [hb.ExtraTreesClassifier, hb.ExtraTreesRegressor, hb.RandomForestQuantileRegressor]


class Tagged(hb.RandomForestRegressor):
    def __init__(self, n_estimators=3, tag="mine"):
        super().__init__(n_estimators)
        self.tag = tag


def pickled(model):
    return pickle.loads(pickle.dumps(model))


@pytest.fixture
def saved(tmp_path):
    def through_file(model):
        model.save(tmp_path / "model.hbm")
        return hb.load(tmp_path / "model.hbm")

    return through_file


@pytest.fixture(params=["file", "pickle"])
def restored(request, saved):
    return saved if request.param == "file" else pickled


@pytest.mark.parametrize("estimator", TREES + FORESTS)
def test_every_estimator(estimator, restored):
    model = estimator(random_state=1)
    extra = {}
    if estimator in FORESTS:
        model.set_params(n_estimators=30, bootstrap=True, oob_score=True)
        extra = {"groups": np.arange(len(y)) // 2}
    model.fit(X, labels_of(y) if is_classifier(model) else y, 1 + y % 0.7, **extra)
    assert_same_model(restored(model), model, X)


@pytest.mark.parametrize("scale", [1e-140, 2.0**-128, 1, 2.0**128, 1e140])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_numbers_of_any_size_keep_their_bits(scale, criterion, restored):
    values = np.c_[y * scale, np.where(y > 9, np.inf, -y * 1e-310)]
    model = hb.DecisionTreeRegressor(criterion=criterion, random_state=0)
    model.fit(values, np.c_[y, -(y % 2)] * scale, 1 / (1 + y))
    assert_same_model(restored(model), model, values)


def test_several_outputs_with_many_classes(restored):
    labels = np.c_[np.arange(len(y)) % 20, y > 8]
    model = hb.ExtraTreesClassifier(3, criterion="entropy", min_samples_leaf=3).fit(X, labels)
    assert_same_model(restored(model), model, X)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-3, 100], np.int8),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([-1, 1e30], np.float32),
        np.array(["", "\udc80 ß\n"], "U9"),
        np.array(["no", "yes"], object),
        np.array([b"a", b"\xff"]),
        np.array(["2020-01-01", "2021-02-03T04:05:06.000000007"], "M8[ns]"),
        np.array(["2020-01-01", "2021-02-03"], "M8[D]"),
        np.array([-5, 7], "m8[ns]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_classes_keep_their_dtype(labels, restored):
    model = hb.DecisionTreeClassifier().fit([[0], [1]], labels)
    assert_array_equal(restored(model).classes_, labels, strict=True)


def test_classes_that_are_objects_need_a_pickle(saved):
    days = np.array([datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)])
    model = hb.DecisionTreeClassifier().fit([[0], [1]], days)
    assert_array_equal(pickled(model).predict([[0], [1]]), days, strict=True)
    with pytest.raises(ValueError, match=r"datetime\.date.*pickle"):
        saved(model)


def test_levels_keep_their_types(restored):
    levels = [True, 0.1, 7, 2**70, np.inf, "8", "False"]
    frame = pd.DataFrame({"mixed": pd.Series(levels, dtype=object)})
    model = hb.DecisionTreeRegressor(categorical_features=["mixed"]).fit(frame, range(7))
    assert list(restored(model).predict(frame)) == list(range(7))


@pytest.mark.parametrize(
    "parameters",
    [
        {"class_weight": {0: 1.0, 1: 2.5}, "max_features": 1.0, "max_samples": 1},
        {"class_weight": [{0: 1, 1: 2}], "max_features": 1, "max_samples": 1.0},
        {"monotonic_cst": np.array([1, 0, 0, 0, 0]), "categorical_features": ("floor",)},
    ],
)
def test_parameters_keep_their_types(parameters, saved):
    model = hb.RandomForestClassifier(2, **parameters).fit(X, (y > 8).astype(int))
    assert repr(saved(model).get_params()) == repr(model.get_params())


def test_a_loaded_model_refits_and_grows_on_alike(restored):
    whole = hb.RandomForestRegressor(6, random_state=0).fit(X, y)
    half = restored(clone(whole).set_params(n_estimators=3).fit(X, y))
    assert_same_trees(half.set_params(n_estimators=6, warm_start=True).fit(X, y), whole)


def test_objects_are_saved_by_name_and_pickled_whole(saved):
    model = hb.RandomForestRegressor(30, oob_score=mean_absolute_error, random_state=0).fit(X, y)
    assert pickled(model).oob_score is mean_absolute_error
    loaded = saved(saved(model))
    assert loaded.oob_score_ == model.oob_score_
    with pytest.raises(ValueError, match=r"mean_absolute_error.*set_params\(oob_score="):
        clone(loaded).fit(X, y)
    assert loaded.set_params(oob_score=mean_absolute_error).fit(X, y).oob_score_ == model.oob_score_


def test_trees_keep_the_parameters_that_they_were_grown_with(restored):
    model = hb.RandomForestRegressor(2, max_depth=2, warm_start=True).fit(X, y)
    model.set_params(n_estimators=4, max_depth=3).fit(X, y).set_params(max_depth=9)
    del model.estimators_[0]
    assert [tree.max_depth for tree in restored(model).estimators_] == [2, 3, 3]


def test_a_tree_of_a_forest(restored):
    tree = hb.RandomForestClassifier(2).fit(X, labels_of(y)).estimators_[1]
    assert_same_model(restored(tree), tree, X)


def test_unfitted_estimators_pickle_but_do_not_save(saved):
    model = hb.ExtraTreesRegressor(7, max_depth="not checked until fit")
    assert vars(pickled(model)) == vars(model)
    with pytest.raises(NotFittedError):
        saved(model)


def test_parameters_that_would_not_load_are_not_saved(tmp_path):
    model = hb.DecisionTreeRegressor().fit(X, y).set_params(max_depth=-1)
    with pytest.raises(ValueError, match="max_depth"):
        model.save(tmp_path / "model.hbm")


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy, copy.copy])
def test_subclasses_and_added_attributes(duplicate, saved):
    model = Tagged(tag="yours").fit(X, y)
    model.note_ = {"checked": True}
    model.feature_names_in_[0] = "size"
    copied = duplicate(model)
    assert_same_model(copied, model, X)
    assert copied.note_ == model.note_
    assert type(saved(model)) is hb.RandomForestRegressor


def test_a_pickle_is_the_file_and_names_nothing_that_may_move(tmp_path):
    model = hb.RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, labels_of(y))
    assert model.estimators_[0].tree_.value.size
    model.save(tmp_path / "model.hbm")
    data, file = pickle.dumps(model, protocol=3), (tmp_path / "model.hbm").read_bytes()
    assert file in data
    assert len(data) < len(file) + 1000
    named = {name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"}
    assert named == {"hornbeam._unpickle estimator"}


def test_the_cores_forest_pickles():
    forest = hb.RandomForestRegressor(3).fit(X, y)._fitted.forest
    rows = np.random.default_rng(0).integers(0, 4, (50, 5)).astype(float)
    assert_array_equal(pickled(forest).predict_values(rows, 1), forest.predict_values(rows, 1))


@pytest.mark.parametrize(("n_classes", "share"), [(None, 1 / 3), (2, 1 / 4), (26, 1 / 10)])
def test_size_against_scikit_learn(n_classes, share):
    values = np.random.default_rng(0).random((1000, 4))
    target = values.sum(axis=1)
    if n_classes:
        target = (target * 13).astype(int) % n_classes
    name = "RandomForestClassifier" if n_classes else "RandomForestRegressor"
    ours, theirs = (
        len(pickle.dumps(getattr(library, name)(3, random_state=0).fit(values, target)))
        for library in (hb, sklearn.ensemble)
    )
    assert ours < share * theirs
