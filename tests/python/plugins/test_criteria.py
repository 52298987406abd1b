"""A plugin's criteria in fits, in pickles and in other processes."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import hornbeam as hb
from hornbeam._criteria.lookup import REGISTERED
from hornbeam._plugins.library import offers_of


@pytest.fixture
def plugin(repository):
    source = Path(__file__).with_name("sampler.cpp")
    return hb.compile_criteria(source, include_dirs=[repository / "examples" / "plugin"])


@pytest.mark.parametrize("variant", ["plain", "weights", "monotonic", "outputs", "categories"])
@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees"])
@pytest.mark.parametrize("name", ["squared_error", "absolute_error", "gini"])
def test_built_in_grows_the_same_forest_from_a_plugin(plugin, table, name, family, variant):
    X, y = table
    if name == "gini":
        y = np.digitize(y, [5] if variant == "monotonic" else [1, 2, 3, 5, 8, 13])
    settings = {"n_estimators": 3, "random_state": 0, "n_jobs": 2}
    weights = 1 + X[:, 0] if variant == "weights" else None
    if variant == "monotonic":
        settings["monotonic_cst"] = [0, 1, 0, -1]
    if variant == "outputs":
        y = np.c_[y, y[::-1]]
    if variant == "categories":
        X[:, 1] = np.floor(8 * X[:, 1])
        settings["categorical_features"] = [1]
    kind = getattr(hb, family + ("Classifier" if name == "gini" else "Regressor"))
    ours, theirs = (kind(criterion=c, **settings).fit(X, y, weights) for c in (f"my_{name}", name))

    assert_array_equal(ours.predict(X), theirs.predict(X))
    for one, other in zip(ours.estimators_, theirs.estimators_, strict=True):
        assert_array_equal(one.tree_.threshold, other.tree_.threshold)
        assert_array_equal(one.tree_.impurity, other.tree_.impurity)


def test_a_plugin_may_take_a_compiled_criterions_name_and_grows_its_forest(plugin, table):
    named, compiled = (
        hb.RandomForestRegressor(3, criterion=criterion, random_state=0).fit(*table)
        for criterion in ("huber", hb.criteria.Huber())
    )
    assert isinstance(named._criterion(), plugin["huber"])
    assert_array_equal(named.predict(table[0]), compiled.predict(table[0]))


def test_a_gradient_takes_a_parameter(plugin, table):
    X, y = table
    tree = hb.DecisionTreeRegressor(criterion=plugin["expectile"](level=0.9), min_samples_leaf=30)
    misses = y - tree.fit(X, y).predict(X)
    assert_allclose(misses.clip(min=0).sum(), -misses.clip(max=0).sum() / 9)


def test_an_array_is_a_parameter_and_outputs_have_names(plugin, table):
    X, dose = table
    assert plugin["dose_response"]().first_guess == (0, 0)
    tree = hb.DecisionTreeRegressor(criterion=plugin["dose_response"](), max_depth=1)
    tree = clone(tree.set_params(criterion__first_guess=np.array([[3, 5]])))
    assert_allclose(tree.fit(X, 1 + 2 * dose, side_data=dose).predict(X[:1]), [[1, 2]])
    assert "intercept: 1.00, slope: 2.00" in hb.export_text(tree)
    # Without a dose nothing moves the slope.
    assert_allclose(tree.fit(X, 0 * dose, side_data=0 * dose).predict(X[:1]), [[0, 5]], atol=1e-9)
    for bad, error in (3, TypeError), ([[1], [2, 3]], TypeError), ([np.nan, 1], ValueError):
        with pytest.raises(error, match="first_guess"):
            tree.set_params(criterion__first_guess=bad).fit(X, dose, side_data=dose)


def test_parameters_side_data_and_values_reach_the_criterion(plugin, table):
    X, claims = table
    years = 0.5 + X[:, 0]
    model = hb.DecisionTreeRegressor(criterion=plugin["claim_rate"]())
    model = clone(model.set_params(criterion__min_years=40)).fit(X, claims, side_data=years)

    leaf = np.unique(model.apply(X), return_inverse=True)[1]
    assert leaf.max() > 2
    assert np.bincount(leaf, years).min() >= 40
    rates = np.bincount(leaf, claims) / np.bincount(leaf, years)
    assert_allclose(model.predict(X), rates[leaf])
    assert np.isnan(model.tree_.impurity).all()


def test_a_plugin_says_whether_it_estimates_y(plugin):
    assert not plugin["claim_rate"]().estimates_y
    for name in "my_squared_error", "my_absolute_error", "my_gini":
        assert plugin[name]().estimates_y


def test_parameters_have_the_defaults_and_types_of_their_members(plugin):
    assert repr(plugin["faulty"]().get_params()) == "{'fault': 0, 'gives_nan': False}"
    assert repr(plugin["claim_rate"](min_years=2.5)) == "claim_rate(min_years=2.5)"
    with pytest.raises(TypeError, match="max_years"):
        plugin["claim_rate"](max_years=2)


@pytest.mark.parametrize(
    ("name", "parameters", "error", "words"),
    [
        ("faulty", {"fault": 1}, ValueError, "^bad argument$"),
        ("faulty", {"fault": 2}, RuntimeError, "^bad luck$"),
        ("faulty", {"fault": 3}, MemoryError, None),
        ("faulty", {"fault": 4}, RuntimeError, "no std::exception"),
        ("faulty", {"gives_nan": True}, ValueError, r"Faulty\.impurity gave NaN"),
        ("faulty", {"fault": 0.5}, ValueError, "fault must be a whole number from 0 to 255"),
        ("faulty", {"fault": 256}, ValueError, "fault must be a whole number from 0 to 255"),
        ("faulty", {"fault": "1"}, TypeError, "'fault' parameter of faulty must be a number"),
        ("claim_rate", {"min_years": np.nan}, ValueError, "min_years must not be NaN"),
        ("claim_rate", {}, ValueError, "side_data must hold the years of cover"),
        ("my_gini", {}, ValueError, "class"),
    ],
)
def test_failures_come_out_of_fit(plugin, table, name, parameters, error, words):
    with pytest.raises(error, match=words):
        hb.RandomForestRegressor(criterion=plugin[name](**parameters), n_jobs=2).fit(*table)


@pytest.mark.parametrize("name", ["careless_sums", "careless_rows"])
@pytest.mark.parametrize(
    ("parameters", "has_side_data", "words"),
    [
        ({}, False, r" reads side_data\[0\], but the fit was given no side_data"),
        ({"column": 1}, True, r" reads side_data\[1\], but it ends at side_data\[0\]"),
        ({"n_written": 5000}, True, r"\.\w*value wrote more numbers than n_values, which is 1"),
        ({"n_written": 0}, True, r"\.\w*value wrote fewer numbers than n_values, which is 1"),
    ],
)
def test_a_read_or_write_out_of_bounds_is_an_error(
    plugin, table, name, parameters, has_side_data, words
):
    X, y = table
    criterion, side_data = plugin[name](**parameters), y if has_side_data else None
    with pytest.raises(ValueError, match=r"Careless\w+" + words):
        hb.RandomForestRegressor(criterion=criterion, n_jobs=2).fit(X, y, side_data=side_data)
    with pytest.raises(ValueError, match=r"Careless\w+" + words):
        hb.check_criterion(criterion, y, side_data)


@pytest.mark.filterwarnings("error")
def test_only_side_data_that_a_plugin_ignores_gets_a_warning(plugin, table):
    X, y = table
    for name in "careless_sums", "careless_rows", "claim_rate":
        hb.DecisionTreeRegressor(criterion=name, max_depth=1).fit(X, y, side_data=y)
    for name in "faulty", "my_squared_error", "my_absolute_error":
        with pytest.raises(UserWarning, match=f"side_data has no effect.*{name}"):
            hb.DecisionTreeRegressor(criterion=name).fit(X, y, side_data=y)
    with pytest.raises(UserWarning, match="side_data has no effect"):
        hb.DecisionTreeClassifier(criterion="my_gini").fit(X, y > 5, side_data=y)


def test_instances_and_names_reach_a_process_with_no_compiler_and_no_cache(plugin, table, tmp_path):
    X, y = table
    models = [
        hb.RandomForestRegressor(3, criterion=criterion, random_state=0)
        for criterion in (plugin["claim_rate"](min_years=20), "claim_rate")
    ]
    worker = (
        "import pickle, sys, sklearn\n"
        "models, X, y = pickle.load(sys.stdin.buffer)\n"
        "fitted = [sklearn.clone(model).fit(X, y, side_data=X[:, 0]) for model in models]\n"
        "pickle.dump(fitted, sys.stdout.buffer)"
    )
    answer = subprocess.run(
        [sys.executable, "-c", worker],
        input=pickle.dumps((models, X, y)),
        env=os.environ | {"CXX": "absent", "HORNBEAM_CACHE_DIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        check=True,
    )
    fitted = pickle.loads(answer.stdout)
    assert type(fitted[0].criterion) is plugin["claim_rate"]
    for theirs, ours in zip(fitted, models, strict=True):
        assert_array_equal(theirs.predict(X), ours.fit(X, y, side_data=X[:, 0]).predict(X))


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize("kind", [hb.DecisionTreeRegressor, hb.ExtraTreesRegressor])
def test_a_fit_outlives_its_plugin_in_pickles_files_and_exports(
    plugin, table, tmp_path, kind, by_name
):
    X, y = table
    criterion = "my_squared_error" if by_name else plugin["my_squared_error"]()
    model = kind(criterion=criterion, max_depth=3, random_state=0).fit(X, y)
    expected = model.predict(X)
    pickled = pickle.dumps(model)
    model.save(tmp_path / "model.hbm")
    REGISTERED.clear()

    restored = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert_array_equal(restored.predict(X), expected)
    assert_array_equal(clone(restored).fit(X, y).predict(X), expected)
    assert_allclose(restored.to_sklearn().predict(X), expected)
    for tree in getattr(restored, "estimators_", [])[:1]:
        assert clone(tree).fit(X, y).get_depth() == 3

    loaded = hb.load(tmp_path / "model.hbm")
    assert_array_equal(loaded.predict(X), expected)
    with pytest.raises(ValueError, match="my_squared_error"):
        loaded.fit(X, y)
    loaded.set_params(criterion=plugin["my_squared_error"]())
    assert_array_equal(loaded.fit(X, y).predict(X), expected)


def test_a_fitted_pickle_predicts_without_loading_its_library(plugin, table):
    model = hb.DecisionTreeRegressor(criterion="my_squared_error").fit(*table)
    pickled = pickle.dumps(model)
    offers_of.cache_clear()
    assert_array_equal(pickle.loads(pickled).predict(table[0]), model.predict(table[0]))
    assert offers_of.cache_info().currsize == 0


def test_check_criterion_takes_a_plugin(plugin, table):
    hb.check_criterion(plugin["claim_rate"](), table[1], side_data=0.5 + table[0][:, 0])
    with pytest.raises(ValueError, match=r"Faulty\.impurity"):
        hb.check_criterion(plugin["faulty"](gives_nan=True), table[1])


def test_grid_search_in_worker_processes(plugin, table):
    model = hb.RandomForestRegressor(3, criterion="my_squared_error", random_state=0)
    grid = [{"max_depth": [2]}, {"criterion": [plugin["my_absolute_error"]()]}]
    apart, here = (
        GridSearchCV(model, grid, cv=2, n_jobs=n, error_score="raise").fit(*table) for n in (2, 1)
    )
    assert_array_equal(apart.cv_results_["mean_test_score"], here.cv_results_["mean_test_score"])

    by_name = {"criterion": ["my_absolute_error"]}
    with pytest.raises(ValueError, match="known only in the process that loaded it"):
        GridSearchCV(model, by_name, cv=2, n_jobs=2, error_score="raise").fit(*table)
