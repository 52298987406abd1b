"""Files and pickles of format 1, which every later release must open. Never remake them.

Those from Python were fitted on `table()`. Each .npz holds what its model gave when it was saved.
"""

import lzma
import pickle
import pkgutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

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


@pytest.mark.parametrize("name", ["DerivedMeans", "DerivedShares"])
def test_statistics_that_a_file_marks_as_derived_keep_every_bit(name):
    model = hb.load(FOLDER / f"{name}.hbm")
    with np.load(FOLDER / f"{name}.npz") as expected:
        assert model.predict(table()[0]).tolist() == expected["predict"].tolist()
        for array in NODE_ARRAYS:
            found = np.concatenate([getattr(tree.tree_, array) for tree in model.estimators_])
            assert found.tobytes() == expected[array].tobytes(), array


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


@pytest.fixture(scope="module")
def pickled():
    """Things whose pickles name private modules, each with its predictions."""
    return pickle.loads(lzma.decompress((FOLDER / "private_names.pickle.xz").read_bytes()))


@pytest.mark.parametrize("key", ["instance", "name", "compiled", "loaded", "member", "view"])
def test_pickles_that_name_private_modules_open(pickled, key):
    model, expected = pickled[key]
    for each in model, pickle.loads(pickle.dumps(model)):
        assert each.predict(table()[0]).tolist() == expected


def test_a_pickled_plugin_fits_again(pickled, tmp_path, monkeypatch):
    monkeypatch.setenv("HORNBEAM_CACHE_DIR", str(tmp_path))
    X, y = table()
    assert pickled["instance"][0].criterion.scale == 2
    for key in "instance", "name":
        assert clone(pickled[key][0]).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("_criteria.custom", "AdditiveCriterion Criterion"),
        ("_criteria.views", "Rows Totals"),
        ("_plugins.criterion", "PluginCriterion"),
        ("_estimators.members", "Listing"),
        ("_estimators.trees", "DecisionTreeClassifier DecisionTreeRegressor"),
        ("_estimators.trees", "ExtraTreeClassifier ExtraTreeRegressor"),
        ("_estimators.forests", "RandomForestClassifier RandomForestRegressor"),
        ("_estimators.forests", "ExtraTreesClassifier ExtraTreesRegressor"),
        ("_estimators.quantile_forest", "RandomForestQuantileRegressor"),
    ],
)
def test_the_classes_that_cloudpickle_names_for_a_script_s_own_are_in_place(module, names):
    for name in names.split():
        assert pkgutil.resolve_name(f"hornbeam.{module}:{name}").__name__ == name


def test_a_forest_from_cpp_has_its_parameters():
    model = hb.load(FOLDER / "ForestFromCpp.hbm")
    assert type(model) is hb.RandomForestClassifier
    assert (model.n_estimators, model.max_samples, model.random_state) == (2, 60, 7)
    assert (model.monotonic_cst, model.categorical_features) == ([1, 0], [1])
    assert (model.ccp_alpha, model.class_weight) == (1e-4 / 3, "balanced_subsample")
