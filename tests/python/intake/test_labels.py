"""A label, a time and a column mean the same at fit and after, or the cause is named."""

import io
import pickle
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.ensemble import BaggingRegressor
from sklearn.feature_selection import RFE

import hornbeam as hb

pytestmark = pytest.mark.filterwarnings("error")


def frame(values, **options):
    return pd.DataFrame({"c": pd.Series(values, **options)})


def fitted(X, y=None, **parameters):
    """Fit a tree and store it, so that whatever it checks has been through a file's bytes."""
    model = hb.DecisionTreeRegressor(random_state=0, **parameters)
    return pickle.loads(pickle.dumps(model.fit(X, range(len(X)) if y is None else y)))


def alone_and_together(model, X):
    together = model.predict(X)
    assert_array_equal([model.predict(X[i : i + 1])[0] for i in range(len(X))], together)
    return together.tolist()


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("known", "given"),
    [
        ("Oslo", " Oslo"),
        ("Oslo\t", "Oslo\xa0"),
        ("Malm\xf6", "Malmo\u0308"),
        ("(0, 5]", "(0.0, 5.0]"),
    ],
)
def test_another_spelling_is_the_same_level(library, known, given):
    model = fitted(library.DataFrame({"c": [known, "Lima", "Lima"]}), [7, 0, 0])
    assert alone_and_together(model, library.DataFrame({"c": [given, "Kyiv"]})) == [7, 0]


@pytest.mark.parametrize("dtype", [str, "category"])
def test_spellings_in_one_table_are_one_level_under_the_plain_one(dtype):
    model = fitted(frame([" Oslo", "Oslo", "Oslo ", "Pune"], dtype=dtype), [1, 2, 6, 9])
    assert model.tree_.left_categories(0) == ["Oslo"]
    assert model.predict(frame(["Oslo", "Pune"])).tolist() == [3, 9]


def test_padding_that_is_the_same_everywhere_is_kept():
    table = pd.read_csv(io.StringIO("y, town\n1, Oslo\n2, Lima\n"))
    assert fitted(table[[" town"]], table["y"]).tree_.left_categories(0) == [" Oslo"]


@pytest.mark.parametrize("convert", [lambda bins: bins, lambda bins: bins.astype(object)])
@pytest.mark.parametrize(("then", "now"), [([], [np.nan]), ([np.nan], [])])
def test_bins_do_not_depend_on_missing_values(convert, then, now):
    def bins(ages):
        return frame(convert(pd.cut(pd.Series(ages), [0, 18, 65, 120])))

    model = fitted(bins([9, 40, 80, *then] * 40), [1, 2, 3, 0][: 3 + len(then)] * 40)
    assert alone_and_together(model, bins([9, 40, 80, *now] * 30))[:3] == [1, 2, 3]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([1, "1", "a"], "text"),
        ([7, "007", "a"], "text"),
        ([True, "True", "a"], "text"),
        ([0.1, float(np.float32(0.1)), 3], "float32"),
    ],
)
def test_one_level_in_two_types_is_refused(labels, cause):
    with pytest.raises(ValueError, match=f"Found both .* in column 'c'.*{cause}"):
        fitted(frame(labels, dtype=object), categorical_features=["c"])


@pytest.mark.parametrize("n_rows", [1, 2])
@pytest.mark.parametrize(
    ("then", "now", "cause"),
    [
        (frame(["1", "3+", 0]), frame([1, "3+"]), "text"),
        (frame([1, "3+"]), frame(["1", "3+"]), "text"),
        (frame([0.1, 0.5]), frame([0.1, 0.5], dtype="float32"), "float32"),
        (frame([0.1, 0.5], dtype="float32"), frame([0.1, 0.5]), "float32"),
        (frame([0.1, 0.5]), frame(np.float32([0.1, 0.5]), dtype="category"), "float32"),
        (frame([2**24 + 1, 5]), frame([2**24 + 1, 5], dtype="float32"), "float32 rounds"),
        (frame([2**53 + 1, 2**53]), frame([2**53 + 1, None]), "float64 rounds"),
    ],
)
def test_a_level_that_changed_its_type_is_refused(then, now, cause, n_rows):
    with pytest.raises(ValueError, match=f"At fit time column 'c' held.*{cause}"):
        fitted(then, categorical_features=["c"]).predict(now[:n_rows])


@pytest.mark.parametrize(("levels", "misfit"), [(["a", "b"], 7), ([1, 2], "a")])
def test_a_label_of_another_type_is_refused_in_a_batch_as_it_is_alone(levels, misfit):
    model = fitted(frame(levels), categorical_features=["c"])
    batch = frame([levels[0], misfit])
    for rows in batch, batch[1:]:
        with pytest.raises(ValueError, match="At fit time column 'c' held"):
            model.predict(rows)


def test_a_number_that_is_spelt_otherwise_gets_a_warning():
    model = fitted(frame(["007", "012"] * 2))
    with pytest.warns(UserWarning, match="held '007', but now it holds '7.0'"):
        model.predict(frame(["7.0"]))


def test_only_a_sizeable_batch_without_a_known_level_gets_a_warning():
    model = fitted(frame(["oats", "rye"] * 20))
    with pytest.warns(UserWarning, match="No label in column 'c'.*'OATS'.*'oats'"):
        model.predict(frame(["OATS", "RYE"] * 10))
    assert len(model.predict(frame(["OATS"] * 19 + [None] * 9))) == 28
    assert len(model.predict(frame(["OATS"] * 50 + ["rye"]))) == 51


@pytest.mark.parametrize("n_ids", [25, 300])
def test_new_ids_get_no_warning(n_ids):
    model = fitted(frame([f"u{i}" for i in range(n_ids)]))
    assert len(set(model.predict(frame([f"v{i}" for i in range(50)])))) == 1


@pytest.mark.parametrize("n_rows", [1, 3])
@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.from_pandas, pa.table, lambda X: X.astype("O")]
)
def test_times_that_gain_or_lose_their_zone_are_refused(convert, n_rows):
    zoned = frame(pd.date_range("2025-06-01", periods=3, freq="h", tz="Asia/Tokyo"))
    naive, moved = (frame(zoned["c"].dt.tz_convert(zone)) for zone in (None, "America/Lima"))
    assert fitted(convert(zoned)).predict(convert(moved[:n_rows])).tolist() == [0, 1, 2][:n_rows]
    for then, now in (zoned, naive), (naive, zoned):
        with pytest.raises(ValueError, match=r"column 'c' had (a|no) time zone"):
            fitted(convert(then)).predict(convert(now[:n_rows]))


def test_times_with_and_without_a_zone_in_one_column_are_refused():
    with pytest.raises(ValueError, match="Some times of column 'c' have a time zone"):
        fitted(frame([datetime(2025, 1, 1), datetime(2025, 1, 2, tzinfo=UTC)], dtype=object))


@pytest.mark.parametrize("headers", [[2024, 2025], [0, 1], [("a", 1), ("a", 2)]])
def test_reordered_columns_whose_names_are_not_text_are_refused(headers):
    X = pd.DataFrame(np.eye(2), columns=pd.Index(headers))
    model = fitted(X)
    assert model.predict(X).tolist() == model.predict(X.to_numpy()).tolist() == [0, 1]
    with pytest.raises(ValueError, match="was at position 1 at fit time, but is now at 0"):
        model.predict(X.iloc[:, ::-1])


def test_a_window_of_years_that_moved_on_gets_a_warning():
    model = fitted(pd.DataFrame(np.eye(2), columns=[2024, 2025]))
    with pytest.warns(UserWarning, match="named 2025"):
        assert model.predict(pd.DataFrame(np.eye(2), columns=[2025, 2026])).tolist() == [0, 1]


@pytest.mark.parametrize(
    "labels", [["0", "1", "2", "3+"], ["1", "2", "3"], ["1", "2", "unknown"], ["$5", "$10", "<1"]]
)
def test_a_few_repeated_labels_may_look_like_numbers(labels):
    y = np.r_[[0] * 60, np.arange(len(labels)).repeat(4)]
    X = frame(np.take(labels, y))
    assert_array_equal(fitted(X, y).predict(X), y)
    bagged = BaggingRegressor(hb.DecisionTreeRegressor(), 2, bootstrap=False).fit(X, y)
    assert_array_equal(bagged.predict(X), y)


@pytest.mark.parametrize("labels", [["1", "2", "?"] * 9, ["1,5", "2"] * 9, ["rooms", *"12" * 9]])
def test_a_few_repeated_numbers_that_were_misread_are_still_refused(labels):
    with pytest.raises(ValueError, match="numbers as text"):
        fitted(frame(labels))


@pytest.mark.parametrize("dtype", ["category", str, object])
def test_rfe_takes_text_with_a_category_dtype_and_since_1_10_without(dtype):
    X = pd.DataFrame({"noise": 0.0, "kids": pd.Series(["0", "1", "3+"] * 9, dtype=dtype)})
    selector, y = RFE(hb.DecisionTreeRegressor()), [0, 1, 3] * 9
    if dtype != "category" and sklearn.__version__.startswith("1.9."):
        with pytest.raises(ValueError, match="could not convert string to float"):
            selector.fit(X, y)
    else:
        assert selector.fit(X, y).score(X, y) == 1


def test_the_advice_for_an_array_works_inside_a_wrapper():
    y = np.arange(300) % 50
    X = frame((10_000 + 37 * y).astype(str), dtype="category")
    bagged = BaggingRegressor(hb.DecisionTreeRegressor(), 2, bootstrap=False)
    with pytest.raises(ValueError, match="list the column's position in categorical_features"):
        bagged.fit(X, y)
    assert bagged.set_params(estimator__categorical_features=[0]).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("dtype", ["period[M]", "category"])
def test_periods_that_arrow_made_numbers_are_named(dtype):
    X = frame(pd.period_range("2020", periods=3, freq="M")).astype(dtype)
    try:
        table = pa.table(X)
    except pa.ArrowInvalid:
        pytest.skip("This pyarrow cannot convert a category of periods.")
    with pytest.raises(ValueError, match=r"periods of pandas in column 'c'.*Arrow"):
        fitted(X).predict(table)


def test_bins_that_arrow_made_numbers_are_named():
    X = frame(pd.cut([1, 7], [0, 5, 10]))
    for call in fitted, fitted(X).predict:
        with pytest.raises(TypeError, match=r"bins of pandas in column 'c'.*Arrow"):
            call(pa.table(X))


@pytest.mark.parametrize("name", ["cafe\u0301", " caf\xe9"])
def test_a_name_that_is_spelt_otherwise_is_explained(name):
    with pytest.raises(ValueError, match=r"and 'caf\\xe9' differ only by the spaces"):
        fitted(pd.DataFrame({"caf\xe9": [1, 2]})).predict(pd.DataFrame({name: [1, 2]}))


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, pd.DataFrame])
@pytest.mark.parametrize("label", [" caf\xe9", "cafe\u0301"])
def test_score_refuses_a_class_that_is_spelt_otherwise(container, label):
    model = hb.DecisionTreeClassifier().fit([[0], [1]], ["caf\xe9", "tea"])
    assert model.score([[0], [1]], container(["milk", "tea"])) == 0.5
    with pytest.raises(ValueError, match=r"y held 'caf\\xe9', but now it holds"):
        model.score([[0], [1]], container([label, "tea"]))


def test_one_class_is_not_taken_for_two():
    with pytest.raises(ValueError, match="both 'yes' and 'yes ' in y"):
        hb.DecisionTreeClassifier().fit([[0], [1], [2]], ["no", "yes", "yes "])


def test_classes_of_nothing_but_space_are_distinct():
    assert hb.DecisionTreeClassifier().fit([[0], [1]], [" ", "\n"]).n_classes_ == 2
