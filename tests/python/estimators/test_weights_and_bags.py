"""Sample and class weights, the bootstrap, groups and out-of-bag scores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score, recall_score

import hornbeam as hb
from estimators.kinds import column, each, small, table_for

CLASSIFIERS = [hb.DecisionTreeClassifier, hb.ExtraTreesClassifier]


def test_a_row_without_weight_is_never_drawn():
    weights = np.zeros(50)
    weights[17] = 0.01
    forest = small(hb.RandomForestRegressor, n_estimators=60)
    forest.fit(column(range(50)), range(50), weights)
    assert_array_equal(np.unique(forest.estimators_samples_), [17])
    assert_array_equal(forest.predict(column([0, 49])), [17, 17])


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_weights_are_chances_and_max_samples_is_a_share_of_the_rows(scale):
    weights = np.tile([1, 3], 100) * scale
    forest = small(hb.RandomForestRegressor, n_estimators=50, max_samples=0.3)
    drawn = np.array(forest.fit(column(range(200)), range(200), weights).estimators_samples_)
    assert drawn.shape == (50, 60)
    assert (drawn % 2).mean() == pytest.approx(0.75, abs=0.03)


@each(CLASSIFIERS)
@pytest.mark.parametrize(
    ("labels", "class_weight", "shares"),
    [
        (["7", "8"], "balanced", [0.5, 0.5]),
        (["7", "8"], {"8": 9}, [0.25, 0.75]),
        ([False, True], {0: 1, 1: 9}, [0.25, 0.75]),
        ([2.0, 4.0], {2: 1, 4: 9, 6: 5}, [0.25, 0.75]),
    ],
)
def test_class_weights_go_by_label(kind, labels, class_weight, shares):
    model = small(kind, class_weight=class_weight).fit(np.zeros((4, 1)), np.repeat(labels, [3, 1]))
    assert_allclose(model.predict_proba([[0]]), [shares])


@each(CLASSIFIERS)
def test_the_weights_of_rows_and_of_each_output_s_classes_multiply(kind):
    model = small(kind, class_weight=[{0: 1, 1: 2}, {0: 1, 1: 3, 2: 1}])
    model.fit(np.zeros((3, 1)), [[0, 0], [1, 1], [1, 2]], sample_weight=[10, 1, 2])
    assert_allclose(model.predict_proba([[0]])[1], [[0.5, 0.3, 0.2]])


@pytest.mark.parametrize(
    "class_weight", [{"yse": 2}, {"yes": -1}, {"yes": np.nan}, {"yes": "2"}, [{}, {}], [3]]
)
def test_wrong_class_weights_are_refused(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        hb.DecisionTreeClassifier(class_weight=class_weight).fit([[0], [1]], ["no", "yes"])


def test_balanced_subsample_balances_each_tree(rng):
    forest = small(hb.RandomForestClassifier, class_weight="balanced_subsample")
    for tree in forest.fit(rng.random((90, 2)), np.arange(90) % 4 == 0):
        assert_allclose(tree.tree_.value[0, 0], 0.5)


def test_balanced_weights_find_the_rare_class_and_leave_its_rows_out_of_some_bags(rng):
    y = np.arange(1500) < 45
    X = rng.normal(size=(1500, 3)) + y[:, None]

    def recall(class_weight):
        forest = small(hb.RandomForestClassifier, n_estimators=100, min_samples_leaf=10)
        forest.set_params(class_weight=class_weight, oob_score=recall_score).fit(X, y)
        assert_allclose(forest.oob_decision_function_.sum(axis=1), 1)
        return forest.oob_score_

    assert recall("balanced") > recall(None) + 0.3


def test_out_of_bag_predictions_come_from_the_trees_that_left_a_row_out(rng):
    X, y = table_for(hb.RandomForestRegressor(), rng)
    with pytest.warns(UserWarning, match="Some inputs do not have OOB scores"):
        forest = small(hb.RandomForestRegressor, n_estimators=4, oob_score=True).fit(X, y)
    in_bag = [np.isin(np.arange(len(X)), rows) for rows in forest.estimators_samples_]
    expected = np.ma.array([tree.predict(X) for tree in forest], mask=in_bag).mean(axis=0)
    assert_allclose(forest.oob_prediction_, expected.filled(np.nan))
    assert forest.oob_score_ == pytest.approx(r2_score(y[~expected.mask], expected.compressed()))


def test_a_single_row_has_no_out_of_bag_score():
    with pytest.warns(UserWarning, match="Some inputs do not have OOB scores"):
        assert np.isnan(small(hb.RandomForestClassifier, oob_score=True).fit([[0]], [1]).oob_score_)


def test_out_of_bag_scores_of_several_outputs_need_two_classes_each():
    X, forest = column(range(60)), small(hb.RandomForestClassifier, n_estimators=40, oob_score=True)
    assert forest.fit(X, np.hstack([X > 20, X > 40])).oob_score_ > 0.9
    assert forest.oob_decision_function_.shape == (60, 2, 2)
    with pytest.raises(ValueError, match=r"cannot be used to compute OOB.*\[2, 3\]"):
        forest.fit(X, np.hstack([X // 30, X // 20]))


def test_groups_are_drawn_whole(rng):
    groups = rng.choice(list("abcdefgh"), 70)
    forest = small(hb.RandomForestRegressor, max_samples=0.5)
    for rows in forest.fit(column(range(70)), range(70), groups=groups).estimators_samples_:
        counts = np.bincount(rows, minlength=70)
        by_group = [set(counts[groups == group]) for group in "abcdefgh"]
        assert all(len(distinct) == 1 for distinct in by_group)
        assert sum(map(min, by_group)) == 4


def test_groups_keep_repeated_rows_from_flattering_the_out_of_bag_score(rng):
    patient = np.repeat(np.arange(100), 8)
    X, y = rng.random((100, 3))[patient], rng.integers(0, 2, 100)[patient]
    forest = small(hb.RandomForestClassifier, n_estimators=40, oob_score=True)
    assert forest.fit(X, y).oob_score_ > 0.99
    assert forest.fit(X, y, groups=patient).oob_score_ < 0.65


@pytest.mark.parametrize(
    ("parameters", "groups"),
    [({"oob_score": True}, None), ({"max_samples": 1}, None), ({}, [1, 2])],
)
def test_what_needs_the_bootstrap_says_so(parameters, groups):
    with pytest.raises(ValueError, match="bootstrap=True"):
        hb.ExtraTreesRegressor(**parameters).fit([[0], [1]], [0, 1], groups=groups)


@pytest.mark.parametrize("heavy", [[9900], [4950, 4950], [6000, 3000, 900], [40], [1e6, 1e3]])
def test_a_few_dominant_rows_bias_no_forest(heavy):
    weights = np.r_[heavy, np.ones(100)]
    forest = small(hb.RandomForestRegressor, n_estimators=3000)
    forest.fit(
        np.zeros((len(weights), 1)), np.eye(len(weights))[:, : len(heavy)].squeeze(), weights
    )
    assert_allclose(
        forest.predict([[0]]).ravel(), weights[: len(heavy)] / weights.sum(), atol=0.012
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rare", [2, 3, 11])
def test_a_balanced_class_of_a_few_rows_keeps_its_out_of_bag_result(n_rare, rng):
    forest = small(hb.RandomForestClassifier, n_estimators=100, class_weight="balanced")
    forest.set_params(oob_score=True).fit(rng.random((400, 1)), np.arange(400) < n_rare)
    assert_allclose(forest.oob_decision_function_.sum(axis=1), 1)


def test_balanced_means_equal_totals_in_a_forest_and_equal_counts_in_a_tree():
    X, y, weights = np.zeros((4, 1)), [0, 0, 0, 1], [1, 1, 1, 3]
    tree, forest = (small(kind, class_weight="balanced").fit(X, y, weights) for kind in CLASSIFIERS)
    assert_allclose(tree.predict_proba([[0]]), [[0.25, 0.75]])
    assert_allclose(forest.predict_proba([[0]]), [[0.5, 0.5]])
