"""Fits and predictions on one cluster of worker processes, which all these tests share."""

import importlib
import os
import sys
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone

import hornbeam as hb
import hornbeam.dask as hd
from hornbeam._criteria.lookup import REGISTERED
from hornbeam._plugins.loading import _OWNERS

pytestmark = pytest.mark.usefixtures("client")
FEW = {"n_estimators": 6, "random_state": 0}
FORESTS = [f"{a}{b}" for a in ("RandomForest", "ExtraTrees") for b in ("Classifier", "Regressor")]


def cut(data, n_partitions):
    if isinstance(data, np.ndarray):
        return da.from_array(data, chunks=(len(data) // n_partitions, *[1] * (data.ndim - 1)))
    return dd.from_pandas(data, npartitions=n_partitions)


def root_sizes(forest):
    return [tree.tree_.n_node_samples[0] for tree in forest]


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
@pytest.mark.parametrize("name", [*FORESTS, "RandomForestQuantileRegressor"])
def test_table_in_memory_gives_the_local_forest(frame, assert_same, name):
    X, y = frame
    y = y if "Classifier" in name else X["size"] ** 2
    extra = {"sample_weight": 1 + X["size"].abs(), "groups": np.arange(600) // 3}
    forest = getattr(hb, name)(**FEW, bootstrap=True, oob_score=True)
    local = clone(forest).fit(X, y, **extra)
    assert hd.fit(forest, X, cut(y, 2), **extra) is forest
    assert forest.oob_score_ == local.oob_score_
    assert_same(forest, local)


def test_warm_start_and_sparse_tables(numbers, assert_same):
    X, y = sparse.csr_array(numbers[0]), numbers[1]
    forest = hb.RandomForestRegressor(1, random_state=0, warm_start=True)
    local = hb.RandomForestRegressor(**FEW, warm_start=True).fit(X, y)
    assert_same(hd.fit(hd.fit(forest, X, y).set_params(n_estimators=6), X, y), local)
    chunks = da.from_array(numbers[0], (200, 3))
    hd.fit(forest.set_params(n_estimators=8), chunks.map_blocks(sparse.csr_matrix), y)
    hd.fit(local.set_params(n_estimators=8), chunks, y)
    assert len(forest) == 8
    assert_array_equal(forest.predict(X), local.predict(X))


def test_one_partition_gives_the_local_trees(frame):
    X, y = frame
    extra = {"sample_weight": 1 + X["size"].abs(), "groups": (X.index % 50).astype(str)}
    forest = hb.RandomForestClassifier(**FEW, class_weight="balanced")
    local = clone(forest).fit(X, y, **extra)
    extra = {name: cut(pd.Series(values), 3) for name, values in extra.items()}
    hd.fit(forest, cut(X, 1), cut(y, 4), **extra)
    assert_array_equal(forest.predict_proba(X), local.predict_proba(X))


@pytest.mark.parametrize("name", ["RandomForestClassifier", "ExtraTreesClassifier"])
def test_partitions_sorted_by_class_and_category_do_no_harm(frame, name, monkeypatch):
    # Which labels no split needs depends on the trees, so keep all that the workers agreed on.
    monkeypatch.setattr("hornbeam._estimators.forest_base.forget_unsorted_levels", lambda x: x)
    X, y = frame
    X.loc[:199, "shop"] = None
    X["rooms"] = ["2"] * 200 + ["3", "more"] * 200
    lazy = cut(X.astype({"shop": object}), 6).astype({"shop": "category"})
    forest = hd.fit(getattr(hb, name)(12, max_features=None), lazy, cut(y, 6))
    assert forest._state().schema == clone(forest).fit(X, y)._state().schema
    assert list(forest.classes_) == ["a", "b", "c"]
    assert forest.score(X, y) > 0.95
    assert max(root_sizes(forest)) <= 110


def test_every_row_is_used_with_few_trees_and_empty_partitions(frame):
    X, y = frame
    table = cut(X.assign(label=y.mask(y.index == 599, "rare")), 6)
    table = table[table["label"] != "a"]
    forest = hb.ExtraTreesClassifier(2, random_state=0)
    hd.fit(forest, table[list(X)], table["label"], sample_weight=2)
    assert list(forest.classes_) == ["b", "c", "rare"]
    assert sum(root_sizes(forest)) == (y != "a").sum()
    assert forest.predict_proba(X[599:])[0, 2] == 0.5


def test_spellings_are_merged_as_in_a_local_fit():
    towns = ["Oslo ", " Oslo", "Malmo\u0308", "Lima "] * 10 + [
        "Oslo",
        "Malm\xf6",
        " Lima",
        "Pune",
    ] * 10
    X, y = pd.DataFrame({"town": towns}), np.array([1, 1, 2, 3] * 10 + [1, 2, 3, 4] * 10)
    forest = hd.fit(hb.ExtraTreesRegressor(**FEW), cut(X, 2), y)
    (column,) = forest._state().schema.columns
    assert column.levels == (" Lima", "Malm\xf6", "Oslo", "Pune")
    assert column == clone(forest).fit(X, y)._state().schema.columns[0]
    assert_array_equal(forest.predict(X), y)


def test_rows_stay_matched_through_a_shuffle_of_the_users(numbers):
    table = cut(pd.DataFrame({"x": numbers[1], "key": range(400), "y": numbers[1]}), 4)
    table = table.shuffle("key")
    forest = hd.fit(hb.RandomForestRegressor(**FEW), table[["x"]], table["y"])
    assert forest.score(pd.DataFrame({"x": numbers[1]}), numbers[1]) > 0.98


def test_shuffle_in_stages_gives_the_same_forest(numbers, assert_same, monkeypatch):
    X, y = cut(numbers[0], 5), numbers[1]
    direct = hd.fit(hb.RandomForestRegressor(**FEW), X, y)
    monkeypatch.setattr("hornbeam.dask._shuffle._FAN_OUT", 2)
    assert_same(hd.fit(clone(direct), X, cut(y, 2)), direct)


def test_groups_stay_whole_and_parts_without_weight_get_no_trees(numbers):
    groups = np.arange(400) // 200
    forest = hb.RandomForestRegressor(**FEW)
    weights = cut(1.0 - groups, 4)
    hd.fit(forest, cut(numbers[0], 4), groups + 5.0, groups=cut(groups, 4), sample_weight=weights)
    assert root_sizes(forest) == [200] * 6
    assert (forest.predict(numbers[0]) == 5).all()


def test_criterion_of_a_script_gets_its_rows_side_data(numbers, monkeypatch):
    class Checking(hb.AdditiveCriterion):
        def statistics(self, rows):
            assert (rows.side_data == -rows.y).all()
            return rows.y, np.log(rows.y)

        def impurity(self, totals):
            return np.log(totals.means[0]) - totals.means[1]

    Checking.__module__, Checking.__qualname__ = "__main__", "Checking"
    monkeypatch.setattr(sys.modules["__main__"], "Checking", Checking, raising=False)
    X, y = numbers
    forest = hb.RandomForestRegressor(**FEW, criterion=Checking())
    local = clone(forest).fit(X, y, side_data=-y)
    assert_array_equal(hd.fit(forest, X, y, side_data=-y).predict(X), local.predict(X))
    assert hd.fit(forest, cut(X, 4), y, side_data=cut(-y, 5)).score(X, y) > 0.7
    assert_array_equal(hd.predict(forest, cut(X, 2)), forest.predict(X))
    with pytest.raises(AssertionError):
        hd.fit(forest, X, y, side_data=y)


def test_side_data_keeps_its_column_names(numbers):
    class Offset(hb.GradientCriterion):
        def gradient(self, rows, value):
            return value + rows.side_data["offset"] - rows.y

    X, y = numbers
    side_data = pd.DataFrame({"other": -y, "offset": y - 3})
    for table, frame in (X, side_data), (cut(X, 4), dd.from_pandas(side_data, npartitions=3)):
        forest = hd.fit(
            hb.RandomForestRegressor(**FEW, criterion=Offset()), table, y, side_data=frame
        )
        assert forest.predict(X) == pytest.approx(3)


def test_plugin_reaches_workers_that_never_loaded_it(numbers, assert_same, request):
    request.addfinalizer(REGISTERED.clear)
    request.addfinalizer(_OWNERS.clear)
    examples = Path(__file__).parents[3] / "examples" / "plugin"
    # The call of the plugins' own tests, so that a run of all tests compiles it only once.
    hb.compile_criteria(Path(__file__).parents[1] / "plugins/sampler.cpp", include_dirs=[examples])
    forest = hb.RandomForestRegressor(**FEW, criterion="my_squared_error")
    assert_same(hd.fit(forest, *numbers), clone(forest).fit(*numbers))


def test_predictions_are_the_models_own(frame):
    X, y = frame
    forest = hb.RandomForestClassifier(**FEW).fit(X, y)
    lazy, kept = cut(X, 3).loc[:, list(X)[::-1]].query("colour == 'red'"), X[X["colour"] == "red"]
    labels, shares = hd.predict(forest, lazy), hd.predict_proba(forest, lazy)
    expected = forest.predict(kept), forest.predict_proba(kept)
    forest.fit(X, np.c_[y, y == "a"].astype(str))
    assert_array_equal(labels.compute(), expected[0])
    assert_array_equal(shares.compute(), expected[1])
    outputs = dask.compute(*hd.predict_proba(forest, lazy))
    assert_array_equal(np.hstack(outputs), np.hstack(forest.predict_proba(kept)))


def test_predictions_are_lazy_and_know_their_shape(numbers):
    X, y = numbers
    forest = hb.RandomForestQuantileRegressor(**FEW).fit(X, y)
    unreadable = da.from_delayed(dask.delayed(os.strerror)(None), (7, 3), float)
    assert hd.predict(forest, unreadable, quantiles=[0.1, 0.9]).shape == (7, 2)
    assert_array_equal(hd.predict(forest, cut(X, 4), quantiles=0.9), forest.predict(X, 0.9))
    with pytest.raises(ValueError, match="X has 2 features"):
        hd.predict(forest, unreadable[:, :2])
    with pytest.raises(TypeError, match="own predict"):
        hd.predict(forest, X)


BLANK_LINES = {
    "X": cut(pd.DataFrame(np.ones((40, 3))).reindex(range(42)), 1),
    "y": np.r_[np.ones(40), 0, 0],
}


@pytest.mark.parametrize(
    ("forest", "change", "message"),
    [
        (hb.DecisionTreeRegressor(), {}, "trees of a Hornbeam forest"),
        (hb.RandomForestQuantileRegressor(), {}, "quantile forest keeps"),
        (hb.RandomForestRegressor(oob_score=True), {}, "oob_score keeps"),
        (hb.RandomForestRegressor(criterion="gamma"), {}, "'criterion' parameter"),
        (hb.RandomForestRegressor(), {"y": np.ones(5)}, r"samples: \[4, 5\]"),
        (hb.RandomForestRegressor(), {"y": cut(np.r_[1, 2, 3, np.nan], 2)}, "is row 2 of"),
        (hb.RandomForestRegressor(), {"sample_weight": np.zeros(4)}, "non-zero"),
        (hb.RandomForestRegressor(), {"X": da.ones((0, 2))}, "no rows"),
        (hb.RandomForestRegressor(), BLANK_LINES, "2 empty rows"),
        (hb.RandomForestRegressor(), {"X": ["1.5", "2", "3", "4"]}, "numbers as text"),
        (hb.RandomForestRegressor(), {"X": [1, 2, "a", "b"]}, "disagree on column 0"),
    ],
)
def test_refusals(forest, change, message):
    arguments = {"X": cut(np.eye(4), 2), "y": np.arange(4)} | change
    if isinstance(arguments["X"], list):
        arguments["X"] = cut(np.array(arguments["X"], object)[:, None], 2)
    with pytest.raises((TypeError, ValueError), match=message):
        hd.fit(forest, **arguments)
    assert not hasattr(forest, "n_features_in_")


def test_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "hornbeam.dask")
    with pytest.raises(ImportError, match=r"hornbeam\[dask\]"):
        importlib.import_module("hornbeam.dask")


# Last, so that no other test waits for a new worker to start.
@pytest.mark.parametrize("n_partitions", [4, 0])
def test_killed_worker_changes_nothing(client, numbers, tmp_path, n_partitions):
    client.wait_for_workers(2, timeout=120)
    fuse = tmp_path / "fuse"

    class Fatal(hb.AdditiveCriterion):
        def statistics(self, rows):
            try:
                fuse.unlink()
            except FileNotFoundError:
                return (rows.y,)
            os._exit(1)

        def impurity(self, totals):
            return -(totals.means[0] ** 2)

    X, y = numbers
    table = cut(X, n_partitions) if n_partitions else X
    forest = hb.RandomForestRegressor(**FEW, criterion=Fatal())
    expected = hd.fit(forest, table, y).predict(X)
    fuse.touch()
    assert_array_equal(hd.fit(forest, table, y).predict(X), expected)
    assert not fuse.exists()


def test_a_survival_forest_has_one_timeline_over_all_parts(numbers, assert_same):
    X, time = numbers
    y, entry = np.c_[np.arange(len(X)) % 3, time], time / 20
    local = hb.RandomSurvivalForest(12, random_state=0).fit(X, y, entry=entry)
    assert_same(hd.fit(clone(local), X, y, entry=entry), local)
    parted = hd.fit(clone(local), cut(X, 3), cut(y, 2), entry=entry)
    assert_array_equal(parted.unique_times_, local.unique_times_)
    assert parted.score(X, y) > 0.75
    assert parted.predict_cumulative_incidence(X, [50]).shape == (len(X), 2, 1)


def test_a_causal_forest_fits_from_memory_and_predicts_with_errors(numbers, assert_same):
    X, y = numbers
    given = {"treatment": np.arange(len(X)) % 2, "propensity": 0.5}
    forest = hd.fit(hb.CausalForest(13, random_state=0), X, y, **given)
    assert_same(forest, clone(forest).fit(X, y, **given))
    lazy = hd.predict(forest, cut(X, 3), return_std=True)
    assert_array_equal(dask.compute(*lazy), forest.predict(X, return_std=True))
    with pytest.raises(ValueError, match="Dask collection"):
        hd.fit(forest, cut(X, 3), y, **given)
    with pytest.raises(TypeError, match="treatment"):
        hd.fit(hb.RandomForestRegressor(), X, y, **given)
