"""How the levels of a category are ordered: by trust, by the criterion, or by their dtype."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import hornbeam as hb
from estimators.kinds import FORESTS, TREES, each, small, values

REGRESSORS = [hb.DecisionTreeRegressor, hb.RandomForestRegressor]
SIZES = ["XS", "S", "M", "L", "XL"]


def frame(levels, **others):
    return pd.DataFrame({"shop": pd.Categorical(levels), **others})


def root_of(model):
    return getattr(model, "estimators_", [model])[0].tree_


class Spread(hb.AdditiveCriterion):
    def statistics(self, rows):
        return rows.y, rows.y**2

    def impurity(self, totals):
        mean, mean_square = totals.means
        return np.log(np.maximum(mean_square - mean**2, 1e-6))


class SpreadByRows(hb.Criterion):
    def node_impurity(self, rows):
        return np.log(max(np.cov(rows.y, aweights=rows.weight, ddof=0), 1e-6))

    def node_value(self, rows):
        return np.average(rows.y, weights=rows.weight)


class Variance(Spread):
    def impurity(self, totals):
        return totals.means[1] - totals.means[0] ** 2


@each([*REGRESSORS, hb.ExtraTreesRegressor])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", hb.criteria.Tweedie()])
@pytest.mark.parametrize(("n_levels", "rows_each"), [(33, 4), (300, 3)])
def test_small_levels_with_real_effects_are_learnt(kind, criterion, n_levels, rows_each, rng):
    effect, level = 20 + 3 * rng.normal(size=n_levels), np.arange(n_levels * rows_each) % n_levels
    model = small(kind, criterion=criterion, **{"n_estimators": 30} if kind in FORESTS else {})
    model.fit(frame(level), effect[level] + 0.5 * rng.normal(size=len(level)))
    assert model.score(frame(level), effect[level]) > 0.85


@pytest.mark.parametrize(
    ("kind", "class_weight", "n_copies"),
    [
        (hb.RandomForestClassifier, None, 0),
        (hb.ExtraTreesClassifier, "balanced", 0),
        (hb.RandomForestClassifier, None, 9),
    ],
)
def test_levels_of_noise_cost_no_more_than_their_codes(kind, class_weight, n_copies, rng):
    X = pd.DataFrame(rng.normal(size=(12_000, 3)), columns=list("abc"))
    y = (rng.logistic(size=len(X)) + X @ [1, 0.7, 0.5] > 3.3).to_numpy()
    rows, codes = (
        np.r_[:6000, np.flatnonzero(y[:6000]).repeat(n_copies)],
        rng.integers(0, 300, len(X)),
    )

    def area(column):
        table = X.assign(agent=column)
        model = small(kind, n_estimators=60, min_samples_leaf=10, class_weight=class_weight)
        return roc_auc_score(y[6000:], values(model.fit(table.iloc[rows], y[rows]), table[6000:]))

    assert area(pd.Categorical(codes)) > area(codes) - 0.015


def test_noise_does_not_take_the_root_of_a_single_tree(rng):
    X = frame(np.arange(4000) % 400, x=rng.random(4000))
    model = small(hb.DecisionTreeRegressor, max_depth=1)
    assert model.fit(X, 0.4 * (X["x"] > 0.5) + rng.normal(size=4000)).tree_.feature[0] == 1


def test_equal_rows_count_where_no_other_column_could_tell_them_apart():
    level = np.arange(200) % 100
    assert_allclose(
        small(hb.ExtraTreesRegressor).fit(frame(level), level).predict(frame(level)), level
    )


@each(REGRESSORS)
@pytest.mark.parametrize("n_levels", [12, 40])
@pytest.mark.parametrize("criterion", [Spread(), SpreadByRows(), hb.criteria.Quantile(0.9)])
def test_levels_that_differ_only_in_spread(kind, n_levels, criterion, rng):
    level = np.arange(100 * n_levels) % n_levels
    y = rng.normal(size=len(level)) * np.where(level % 2, 3, 0.3)
    left = root_of(
        small(kind, criterion=criterion, max_depth=1).fit(frame(level), y)
    ).left_categories(0)
    assert left in (list(range(0, n_levels, 2)), list(range(1, n_levels, 2)))


@each(REGRESSORS)
def test_a_statistic_that_the_score_ignores_does_not_decide(kind, rng):
    level = np.arange(24_000) % 12
    y = 0.5 * (level < 6) + rng.normal(size=len(level)) * np.where(level % 2, 3, 0.3)
    model = small(kind, criterion=Variance(), max_depth=1).fit(frame(level), y)
    assert root_of(model).left_categories(0) in (list(range(6)), list(range(6, 12)))


@each(REGRESSORS)
@pytest.mark.parametrize("n_levels", [12, 40])
def test_uplift_orders_by_the_effect_and_not_by_the_baseline(kind, n_levels, rng):
    level, treated = rng.integers(0, n_levels, 8000), rng.integers(0, 2, 8000)
    y = rng.normal(size=n_levels)[level] + 2 * treated * (level % 2) + rng.normal(size=8000)
    model = small(kind, criterion=hb.criteria.Uplift(), max_depth=1)
    effects = model.fit(frame(level), y, side_data=treated).predict(frame(level))
    assert np.corrcoef(effects, level % 2)[0, 1] > 0.95


def test_an_output_on_a_small_scale_keeps_its_levels(rng):
    level = np.arange(600) % 200
    Y = np.c_[100 * rng.normal(size=600), level / 100]
    predicted = small(hb.ExtraTreesRegressor).fit(frame(level), Y).predict(frame(level))
    assert_allclose(predicted[:, 1], Y[:, 1], atol=0.01)


@pytest.mark.parametrize(
    "ordered",
    [
        lambda sizes: pd.DataFrame({"size": pd.Categorical(sizes, SIZES, ordered=True)}),
        lambda sizes: pl.DataFrame({"size": pl.Series(sizes, dtype=pl.Enum(SIZES))}),
        lambda sizes: pa.table({"size": pa.array(pd.Categorical(sizes, SIZES, ordered=True))}),
    ],
    ids=["pandas", "polars", "arrow"],
)
@each(TREES + FORESTS)
def test_an_ordered_dtype_grows_the_tree_of_its_codes(kind, ordered, rng):
    codes = rng.integers(0, 4, 300)
    y = rng.random(300) < np.take([0.2, 0.7, 0.4, 0.9], codes)
    by_codes = small(kind, monotonic_cst=[1]).fit(codes[:, None], y)
    model = small(kind, monotonic_cst=[1]).fit(ordered(np.take(SIZES, codes).tolist()), y)
    found = values(pickle.loads(pickle.dumps(model)), pd.DataFrame({"size": SIZES}))
    assert_array_equal(found, values(by_codes, np.arange(5)[:, None]))
    assert (np.diff(found) >= 0).all()


def test_levels_without_an_order_take_no_constraint():
    with pytest.raises(ValueError, match="no order"):
        hb.DecisionTreeRegressor(monotonic_cst=[1]).fit(frame(SIZES), range(5))


@each(TREES + FORESTS)
@pytest.mark.parametrize("n_copies", [0, 6])
def test_ids_stay_out_of_a_stored_model(kind, n_copies, rng, tmp_path):
    mails = [f"u{i}@example.test" for i in range(400)]
    X = pd.DataFrame({"mail": mails, "unused": "secret", "x": rng.random(400)})
    X = X.iloc[np.r_[:400, np.arange(30).repeat(n_copies)]]
    model = small(kind).fit(X, X["x"] + np.sin(X.index) > 0.5)
    model.save(tmp_path / "model.hbm")
    for stored in (tmp_path / "model.hbm").read_bytes(), pickle.dumps(model):
        assert b"example.test" not in stored
        assert b"secret" not in stored
    assert_array_equal(values(hb.load(tmp_path / "model.hbm"), X), values(model, X))


def test_frequent_levels_stay_while_ids_beside_them_go(rng):
    mails = [f"u{i}@example.test" for i in range(3000)] + ["guest", "staff"] * 100
    X, y = pd.DataFrame({"mail": mails}), np.r_[np.zeros(3000), [1, 2] * 100]
    model = small(hb.RandomForestRegressor).fit(X, y)
    assert b"example.test" not in pickle.dumps(model)
    assert_allclose(model.predict(X), y)


@each([hb.RandomForestRegressor, hb.ExtraTreesRegressor])
def test_a_new_id_goes_with_the_earlier_ones_and_not_with_a_common_label(kind, rng):
    has_mail = rng.random(2000) < 0.5
    mails = np.where(has_mail, [f"u{i}@example.test" for i in range(2000)], "none")
    X, y = pd.DataFrame({"mail": mails, "x": rng.random(2000)}), has_mail + rng.normal(0, 0.2, 2000)
    model = small(kind).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.7
    assert b"example.test" not in pickle.dumps(model)


def test_recurring_labels_that_no_split_tells_from_an_unseen_one_are_left_out():
    X = pd.DataFrame({"mail": [f"u{i}@example.test" for i in range(200)] * 8})
    y = X["mail"] == "u0@example.test"
    model = hb.DecisionTreeClassifier().fit(X, y)
    assert pickle.dumps(model).count(b"example.test") == 1
    assert model.score(X, y) == 1
    with warnings.catch_warnings(action="error"):
        assert not model.predict(X[1:200]).any()


@each([hb.DecisionTreeClassifier, hb.RandomForestClassifier])
def test_nested_categories_are_not_taken_for_copied_ids(kind, rng):
    shop = rng.integers(0, 200, 5000)
    X = pd.DataFrame({"shop": shop, "town": shop // 2}).astype("category").assign(size=shop % 20)
    y = rng.integers(0, 2, 200)[shop]
    assert small(kind).fit(X, y).score(X, y) > 0.99


def test_a_constraint_holds_for_ordered_levels_that_a_warm_start_adds():
    def table(levels):
        return pd.DataFrame({"grade": pd.Categorical([*levels] * 20, [*levels], ordered=True)})

    model = hb.RandomForestRegressor(20, monotonic_cst=[1], warm_start=True, random_state=0)
    model.fit(table("bdef"), [1, 3, 4, 5] * 20)
    model.set_params(n_estimators=25).fit(table("abcdefg"), [*range(7)] * 20)
    assert (np.diff(model.predict(table("abcdefg")[:7])) > 0).all()
