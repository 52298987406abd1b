"""Out-of-bag results under other scores than the default."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss, f1_score, mean_absolute_error, roc_auc_score

import hornbeam as hb
from stored_models import table

X, y = table()
X = X.assign(at=X["built"].dt.tz_localize("Europe/Oslo"), lift=np.arange(len(X)) % 5 == 0)


@pytest.mark.parametrize(
    ("name", "metric", "sign"),
    [("roc_auc", roc_auc_score, 1), ("neg_brier_score", brier_score_loss, -1)],
)
def test_an_out_of_bag_score_from_probabilities(name, metric, sign):
    forest = hb.RandomForestClassifier(40, oob_score=name).fit(X, np.where(y > 9, "yes", "no"))
    assert forest.oob_score_ == pytest.approx(
        sign * metric(y > 9, forest.oob_decision_function_[:, 1])
    )
    numbers = hb.RandomForestRegressor(40, oob_score="neg_mean_absolute_error").fit(X, y)
    assert numbers.oob_score_ == pytest.approx(-mean_absolute_error(y, numbers.oob_prediction_))


@pytest.mark.parametrize(
    "scoring", ["roc_auc", "neg_brier_score", "neg_mean_absolute_error", "neg_mean_squared_error"]
)
def test_shuffling_the_only_feature_leaves_the_score_of_chance(scoring, rng):
    rows = np.c_[rng.random(4000) < 0.1, np.zeros(4000)]
    kind = hb.RandomForestRegressor if "error" in scoring else hb.RandomForestClassifier
    forest = kind(30, max_features=None, random_state=0).fit(rows, rows[:, 0])
    drops = forest.oob_permutation_importance(rows, rows[:, 0], scoring=scoring).importances_mean
    assert_allclose(drops, [0.5 if scoring == "roc_auc" else 2 * rows[:, 0].var(), 0], atol=0.01)
    with pytest.raises(ValueError, match="scoring must be one of"):
        forest.oob_permutation_importance(rows, rows[:, 0], scoring="f1")


def test_a_named_scorer_sees_the_labels():
    labels = 1 + (y > 9)
    forest = hb.RandomForestClassifier(40, max_depth=1, oob_score="f1").fit(X, labels)
    assert forest.oob_score_ == f1_score(labels, 1 + forest.oob_decision_function_.argmax(axis=1))
    with pytest.raises(ValueError, match="scores classes"):
        hb.RandomForestRegressor(oob_score="f1").fit(X, y)
