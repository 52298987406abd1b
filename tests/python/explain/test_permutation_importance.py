import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hornbeam as hb


def make_table(n_rows=600):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, 4))
    return X, 2 * X[:, 0] + X[:, 1] * X[:, 2]


def by_shuffling_columns(forest, X, y, weights):
    """Breiman's measure with shuffles of its own, so it agrees in the mean."""
    random, drops = np.random.default_rng(1), []
    variance = np.cov(y, aweights=weights, ddof=0)
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        rows = np.setdiff1d(np.flatnonzero(weights), drawn)
        tables = np.repeat(X[None, rows], X.shape[1] + 1, axis=0)
        for feature in range(X.shape[1]):
            tables[feature + 1, :, feature] = random.permutation(X[rows, feature])
        miss = tree.predict(np.vstack(tables)).reshape(len(tables), -1) - y[rows]
        losses = miss != 0 if hasattr(forest, "classes_") else miss**2 / variance
        losses = np.average(losses, axis=1, weights=weights[rows])
        drops.append(losses[1:] - losses[0])
    return np.mean(drops, axis=0)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_classes", [None, 2, 7])
def test_it_agrees_with_shuffling_whole_columns(n_classes, is_weighted):
    X, y = make_table(1500)
    X[::9, 1] = np.nan
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    weights = np.exp(X[:, 2]) * (X[:, 0] > -1) if is_weighted else np.ones(len(y))
    model = hb.RandomForestClassifier if n_classes else hb.RandomForestRegressor
    forest = model(100, random_state=0).fit(X, y, weights)
    result = forest.oob_permutation_importance(X, y)
    expected = by_shuffling_columns(forest, X, y, weights)
    assert_allclose(result.importances_mean, expected, rtol=0.04, atol=0.012)
    assert result.importances.shape == (4, 100)
    assert_allclose(result.importances_std, result.importances.std(axis=1))


def test_noise_gets_no_credit():
    random = np.random.default_rng(0)
    X = np.c_[random.integers(2, size=2000), random.random(2000)]
    y = random.random(2000) < 0.35 + 0.3 * X[:, 0]
    forest = hb.RandomForestClassifier(random_state=0).fit(X, y)
    assert forest.feature_importances_[1] > 0.9
    signal, noise = forest.oob_permutation_importance(X, y).importances_mean
    assert signal > 0.03
    assert abs(noise) < signal / 3


def test_categories_labels_and_groups():
    X, _ = make_table()
    frame = pd.DataFrame({"noise": X[:, 1], "kind": [f"k{x:.0f}" for x in X[:, 0]]})
    y = np.where(frame["kind"].isin(["k-1", "k1"]), "odd", "even")
    forest = hb.RandomForestClassifier(20, random_state=0, class_weight="balanced_subsample")
    forest.fit(frame, y, np.arange(600) % 4, groups=np.arange(600) // 5)
    result = forest.oob_permutation_importance(frame, y)
    assert_allclose(result.importances_mean, [0, 0.5], atol=0.05)


def test_outputs_count_alike_whatever_their_scale():
    X, _ = make_table()
    y = np.c_[X[:, 0], 1000 * X[:, 0], np.full(600, 0.1)]
    forest = hb.RandomForestRegressor(10, random_state=0)
    alone = forest.fit(X, y[:, 0]).oob_permutation_importance(X, y[:, 0]).importances_mean
    together = forest.fit(X, y).oob_permutation_importance(X, y).importances_mean
    assert_allclose(together, alone * 2 / 3, atol=1e-3)


def test_only_the_seed_changes_the_result():
    X, y = make_table()
    X[X < 0] = 0
    forest = hb.RandomForestRegressor(20, random_state=0, n_jobs=1).fit(X, y)
    first = forest.oob_permutation_importance(X, y).importances
    forest.set_params(n_jobs=3)
    assert_array_equal(forest.oob_permutation_importance(sparse.csc_array(X), y).importances, first)
    assert (forest.oob_permutation_importance(X, y, random_state=1).importances != first).any()


def test_trees_that_left_no_row_out_are_not_counted():
    X, y = make_table(3)
    result = hb.RandomForestRegressor(50, random_state=0).fit(X, y).oob_permutation_importance(X, y)
    assert np.isnan(result.importances).any()
    assert np.isfinite(result.importances_mean).all()
    with pytest.raises(ValueError, match="No tree left a row out"):
        hb.RandomForestRegressor().fit(X[:1], y[:1]).oob_permutation_importance(X[:1], y[:1])


def test_other_data_is_refused():
    X, y = make_table()
    y = y > 0
    forest = hb.RandomForestClassifier(5, random_state=0).fit(X, y)
    for table, labels, message in [
        (X[:100], y[:100], "100 rows, but the forest was fitted on 600"),
        (X, y[:100], "y needs an entry for each row"),
        (X[::-1], y, "rows in the same order"),
        (X, y[::-1], "y is not the target"),
        (X, ~y, "y is not the target"),
        (X, y + 1, "classes of the training data"),
        (X, np.c_[y, y], "classes of the training data"),
    ]:
        with pytest.raises(ValueError, match=message):
            forest.oob_permutation_importance(table, labels)
    with pytest.raises(ValueError, match="bootstrap=True"):
        hb.ExtraTreesClassifier(5).fit(X, y).oob_permutation_importance(X, y)
    with pytest.raises(ValueError, match="y is not the target"):
        hb.RandomForestRegressor(5).fit(X, y).oob_permutation_importance(X, np.c_[y, y])
