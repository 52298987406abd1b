"""scikit-learn's interface: its own checks, signatures, errors and tools."""

import inspect

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb
from estimators.kinds import FORESTS, TREES, each, small, table_for, values


def expected_failures(estimator):
    if not getattr(estimator, "bootstrap", False):
        return {}
    reason = "Repeating rows gives other bags."
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [*map(small, TREES + FORESTS), hb.GeneralizedForest(40, min_samples_leaf=1, random_state=3)],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@each(TREES + FORESTS)
def test_parameters_defaults_and_positions_are_scikit_learns(kind):
    original = getattr(tree if kind in TREES else ensemble, kind.__name__)
    own = {"categorical_features": "from_dtype"}
    own |= {"replace": True, "honest": False} if kind in FORESTS else {}
    assert kind().get_params() == original().get_params() | own

    def positional(function):
        given = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in given if p.kind == p.POSITIONAL_OR_KEYWORD]

    for name, method in inspect.getmembers(original, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            assert positional(getattr(kind, name)) == positional(method), name


@each(TREES + FORESTS)
def test_learned_attributes_are_scikit_learns(kind, rng):
    parameters = (
        {"n_estimators": 30, "bootstrap": True, "oob_score": True} if kind in FORESTS else {}
    )
    original = getattr(tree if kind in TREES else ensemble, kind.__name__)(**parameters)
    X, y = table_for(original, rng, 30)
    X = pd.DataFrame(X).add_prefix("x")
    model = small(kind, **parameters).fit(X, y)
    for name in dir(original.fit(X, y)):
        if name.endswith("_") and not name.startswith("_"):
            ours, theirs = getattr(model, name), getattr(original, name)
            assert getattr(ours, "shape", ()) == getattr(theirs, "shape", ()), name


def test_is_categorical_marks_the_categories():
    X = pd.DataFrame({"size": range(20), "colour": ["red", "blue"] * 10})
    model = hb.DecisionTreeRegressor()
    assert model.fit(X, [0, 1] * 10).is_categorical_.tolist() == [False, True]
    assert model.fit(X[["size"]], [0, 1] * 10).is_categorical_ is None


@each([hb.DecisionTreeClassifier, hb.RandomForestRegressor])
@pytest.mark.parametrize(
    "wrong",
    [
        {"criterion": "mse"},
        {"max_depth": 0},
        {"max_features": "auto"},
        {"min_samples_leaf": 1.0},
        {"ccp_alpha": np.nan},
        {"random_state": -1},
        {"monotonic_cst": [1]},
        {"monotonic_cst": {"x0": 1}},
        {"monotonic_cst": [2, 0, 0, 0]},
        {"categorical_features": ["absent"]},
    ],
)
def test_a_wrong_parameter_is_named_and_leaves_the_model_as_it_was(kind, wrong, rng):
    X, y = table_for(kind(), rng)
    model = small(kind).fit(X, y)
    before = values(model, X)
    with pytest.raises(ValueError, match=next(iter(wrong))):
        model.set_params(**wrong).fit(X, y[::-1])
    assert_array_equal(values(model, X), before)


@each(TREES + FORESTS)
def test_an_unfitted_model_says_so(kind):
    with pytest.raises(NotFittedError):
        kind().apply([[0]])
    for name in ("tree_", "estimators_", "estimators_samples_", "feature_importances_"):
        assert not hasattr(kind(), name)


@pytest.mark.parametrize("make", [int, np.uint32, np.random.RandomState, np.random.default_rng])
def test_every_kind_of_random_state_decides_the_model(make, rng):
    X, y = table_for(hb.ExtraTreesRegressor(), rng)
    a, b, c = (
        small(hb.ExtraTreesRegressor, random_state=make(seed)).fit(X, y).predict(-X)
        for seed in (5, 5, 6)
    )
    assert (a == b).all()
    assert (a != c).any()


def test_a_new_fit_forgets_the_old_one_but_not_a_subclass_s_attributes(rng):
    X, y = table_for(hb.RandomForestRegressor(), rng)
    model = hb.RandomForestRegressor(40, oob_score=True).fit(pd.DataFrame(X).add_prefix("x"), y)
    model.offset_ = 1
    model.set_params(oob_score=False).fit(X, y)
    assert not {"oob_score_", "oob_prediction_", "feature_names_in_"} & set(dir(model))
    assert model.offset_ == 1


def test_a_forest_warns_of_a_column_vector_and_refuses_a_sparse_y():
    with pytest.warns(DataConversionWarning, match="column-vector"):
        small(hb.RandomForestRegressor).fit([[0], [1]], [[0], [1]])
    with pytest.raises(ValueError, match="sparse multilabel-indicator"):
        small(hb.RandomForestClassifier).fit([[0], [1]], sparse.eye(2))


@pytest.mark.parametrize(
    ("interface", "matrix"), [("spmatrix", sparse.csr_matrix), ("sparray", sparse.csr_array)]
)
def test_decision_paths_end_in_the_leaves_of_apply(interface, matrix, rng):
    X, y = table_for(hb.RandomForestRegressor(), rng)
    forest = small(hb.RandomForestRegressor).fit(X, y)
    with sklearn.config_context(sparse_interface=interface):
        paths, starts = forest.decision_path(X)
    assert type(paths) is matrix
    for index, member in enumerate(forest):
        own = paths[:, starts[index] : starts[index + 1]].toarray()
        assert_array_equal(own, member.decision_path(X, check_input=False).toarray())
        assert_array_equal([row.nonzero()[0][-1] for row in own], forest.apply(X)[:, index])


@each([hb.DecisionTreeClassifier, hb.RandomForestClassifier])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: GridSearchCV(model, {"max_depth": [1, 4]}, cv=2),
        lambda model: ensemble.BaggingClassifier(model, 4, random_state=0),
        lambda model: ensemble.AdaBoostClassifier(model, n_estimators=4, random_state=0),
        lambda model: ensemble.StackingClassifier([("model", model)], cv=2),
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: RFE(model),
    ],
)
def test_meta_estimators_learn(kind, wrap, rng):
    X, y = table_for(kind(), rng, 600)
    assert wrap(small(kind, max_depth=4)).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.85


@each([hb.DecisionTreeRegressor, hb.ExtraTreesClassifier])
def test_selectors_find_the_signal(kind, rng):
    X, y = table_for(kind(), rng, 400)
    for selector in (RFE(small(kind)), SelectFromModel(small(kind), threshold="median")):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [0, 1]


def test_partial_dependence_reads_numbers_and_categories(rng):
    X = pd.DataFrame({"size": rng.random(400), "grade": rng.choice(["a", "b", "c"], 400)})
    y = X["size"] + X["grade"].map({"a": 0, "b": 4, "c": 2})
    model = small(hb.RandomForestRegressor).fit(X, y)
    by_grade = partial_dependence(model, X, "grade", categorical_features=["grade"])
    assert_allclose(by_grade["average"][0], [0.5, 4.5, 2.5], atol=0.1)
    by_size = partial_dependence(model, X, "size", grid_resolution=4)
    assert_allclose(np.diff(by_size["average"][0]), np.diff(by_size["grid_values"][0]), atol=0.05)


@pytest.mark.parametrize("is_requested", [False, True])
def test_groups_are_routed_to_the_forest_only_on_request(is_requested, rng):
    X, y = table_for(hb.RandomForestRegressor(), rng)
    groups, forest = np.arange(len(X)) // 6, small(hb.RandomForestRegressor)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = forest.set_fit_request(groups=True) if is_requested else forest
        result = cross_validate(
            routed, X, y, cv=GroupKFold(2), params={"groups": groups}, return_estimator=True
        )
    rows, _ = next(GroupKFold(2).split(X, y, groups))
    forest.fit(X[rows], y[rows], groups=groups[rows] if is_requested else None)
    assert_array_equal(result["estimator"][0].predict(X), forest.predict(X))


@each([hb.DecisionTreeRegressor, hb.RandomForestRegressor])
def test_side_data_is_routed(kind, rng):
    X, y = table_for(kind(), rng)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(small(kind).set_fit_request(side_data="exposure"))
        with pytest.raises(ValueError, match="side_data needs an entry for each row"):
            pipeline.fit(X, y, exposure=[1.0, 2.0])
