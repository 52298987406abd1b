import json
from dataclasses import asdict
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import inf, nan
from numpy.testing import assert_array_equal

from hornbeam._intake import Column, learn_table, read_table
from hornbeam._intake.one_row import read_one_row

LIBRARIES = {
    "arrow": lambda table: table,
    "arrow batch": lambda table: table.to_batches()[0],
    "polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(),
    "pandas nullable": lambda table: table.to_pandas().convert_dtypes(),
    "pandas arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas object": lambda table: pd.DataFrame(table.to_pydict(), dtype=object),
}
DAY = 86_400
# name: the values, what is learnt of them, and the floats that they become
EVERY_KIND = {
    "float": ([1.5, None, -inf], Column(), [1.5, nan, -inf]),
    "integer": ([None, 2, 3], Column(), [nan, 2, 3]),
    "boolean": ([True, False, None], Column(), [1, 0, nan]),
    "decimal": ([Decimal("0.10"), None, Decimal("2.35")], Column(), [0.1, nan, 2.35]),
    "text": (["b", None, "a"], Column("category", ("a", "b"), levels_recur=True), [1, nan, 0]),
    "dictionary": (
        pa.array(["y", "x", None]).dictionary_encode(),
        Column("category", ("x", "y"), levels_recur=True),
        [1, 0, nan],
    ),
    "date": (
        [date(1970, 1, 3), None, date(1969, 12, 31)],
        Column("date", has_zone=False),
        [2 * DAY, nan, -DAY],
    ),
    "zoned": (
        pa.array(
            [None, datetime(1970, 1, 2, tzinfo=UTC), datetime(1970, 1, 1, 0, 0, 1, 5000, UTC)],
            pa.timestamp("us", "Asia/Tokyo"),
        ),
        Column("date", has_zone=True),
        [nan, DAY, 1.005],
    ),
    "span": ([timedelta(1), timedelta(seconds=-0.25), None], Column("duration"), [DAY, -0.25, nan]),
    "clock": ([time(1), None, time(0, 1)], Column("duration"), [3600, nan, 60]),
}
TABLE = pa.table({name: entry[0] for name, entry in EVERY_KIND.items()})
EXPECTED = np.array([entry[2] for entry in EVERY_KIND.values()]).T


def learn(X, categorical_features="from_dtype"):
    return learn_table(X, categorical_features, "Model")


def read(X, schema):
    return read_table(X, schema, "Model")


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return lambda columns: LIBRARIES[request.param](pa.table(columns))


@pytest.mark.parametrize("copies", [1, 50])
def test_every_library_gives_the_same_table(frame, copies):
    schema, matrix = learn(frame(pa.concat_tables([TABLE] * copies).combine_chunks()))
    assert schema.names == tuple(EVERY_KIND)
    assert schema.columns == tuple(entry[1] for entry in EVERY_KIND.values())
    assert_array_equal(matrix, np.tile(EXPECTED, (copies, 1)))


def test_rows_read_the_same_alone_and_in_any_column_order(frame):
    schema, _ = learn(TABLE)
    reordered = TABLE.select(TABLE.column_names[::-1])
    assert_array_equal(read(frame(reordered), schema), EXPECTED)
    for row in range(3):
        assert_array_equal(read(frame(reordered.slice(row, 1)), schema), EXPECTED[[row]])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_ordinary_rows_take_the_short_cut(library):
    row = LIBRARIES[library](TABLE.slice(0, 1))
    assert_array_equal(read_one_row(row, learn(TABLE)[0]), EXPECTED[:1])


def test_the_schema_is_plain_data():
    X = pd.DataFrame({"a": pd.Categorical(np.array([2, 1])), "b": [np.str_("x"), np.float32(0.5)]})
    X["c"] = pd.cut([1, 3], [0, 2, 4])
    columns = json.loads(json.dumps(asdict(learn(X)[0])["columns"]))
    assert [column["levels"] for column in columns] == [[1, 2], [0.5, "x"], ["(0, 2]", "(2, 4]"]]


def test_a_frame_of_floats_is_a_view_and_is_matched_by_name():
    values = np.arange(6, dtype=np.float32).reshape(3, 2)
    X = pd.DataFrame(values, columns=["a", "b"], copy=False)
    schema, matrix = learn(X)
    assert np.shares_memory(matrix, values)
    assert_array_equal(read(X[["b", "a"]], schema), values)


@pytest.mark.parametrize("dtypes", [["uint8"] * 2, ["bool"] * 2, ["int64", "float32"]])
def test_plain_columns_of_pandas_are_read_as_any_others(dtypes):
    X = pd.DataFrame({"a": [0, 1, 1], "b": [1, 1, 0]}).astype(dict(zip("ab", dtypes, strict=True)))
    (schema, matrix), (expected_schema, expected) = learn(X), learn(pl.from_pandas(X))
    assert schema == expected_schema
    assert_array_equal(matrix, expected, strict=True)
    assert_array_equal(read(X[["b", "a"]], schema), expected)


def test_times_do_not_depend_on_their_unit(frame):
    milliseconds = np.random.default_rng(0).integers(-(10**12), 4 * 10**12, 50)
    for dtype in ("M8", "m8"):
        times = milliseconds.astype(f"{dtype}[ms]")
        schema, expected = learn(times[:, None])
        for unit in ("ms", "us", "ns"):
            X = frame({"t": times.astype(f"{dtype}[{unit}]")})
            schema, matrix = learn(X)
            assert_array_equal(matrix, expected)
            assert_array_equal(read(X[:1], schema), expected[:1])


def test_nanoseconds_survive_in_one_row(frame):
    X = frame({"t": np.array([1500], "m8[ns]")})
    assert read(X, learn(X)[0]) == 1.5e-6


def test_periods_are_dates():
    schema, matrix = learn(pd.DataFrame({"month": pd.PeriodIndex(["1970-02", None], freq="M")}))
    assert schema.columns == (Column("date", has_zone=False),)
    assert_array_equal(matrix, [[31 * DAY], [nan]])


def test_only_levels_that_occur_are_kept(frame):
    labels = pa.DictionaryArray.from_arrays([0, None, 2] * 50, ["z", "unused", "m"])
    schema, matrix = learn(frame({"a": labels}))
    assert schema.columns[0].levels == ("m", "z")
    assert_array_equal(matrix, [[1], [nan], [0]] * 50)


@pytest.mark.parametrize("dtype", [pa.string(), pa.large_string(), pa.string_view(), pa.binary()])
def test_every_layout_of_arrow_text_is_read(dtype):
    chunks = pa.chunked_array([["b", None], ["a"]] * 50, dtype)
    assert_array_equal(learn(pa.table({"a": chunks}))[1], [[1], [nan], [0]] * 50)


@pytest.mark.parametrize("n_rows", [1, 3])
def test_labels_match_across_dtypes_and_unseen_ones_are_missing_values(frame, n_rows):
    schema, _ = learn(frame({"shop": [10, 20], "town": ["Oslo", "Pune"]}), ["shop"])
    assert schema.n_levels == [2, 2]
    later = frame({"shop": [20.0, None, 15.0][:n_rows], "town": ["Kyiv", "Oslo", None][:n_rows]})
    assert_array_equal(read(later, schema), [[1, nan], [nan, 0], [nan, nan]][:n_rows])


def test_large_integer_labels_stay_exact():
    X = pd.DataFrame({"id": pd.array([2**53, 2**53 + 1, None], "Int64"), "x": 0.5})
    with pytest.raises(ValueError, match="column 'id' are too large"):
        learn(X)
    schema, matrix = learn(X, ["id"])
    assert_array_equal(matrix[:, 0], [0, 1, nan])
    assert read(pd.DataFrame({"id": [2**53 + 1], "x": 0.5}), schema)[0, 0] == 1


@pytest.mark.parametrize("n_rows", [1, 2])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (1.5, "?"),
        ("a", 1),
        (date(2020, 1, 1), 1.5),
        (date(2020, 1, 1), "2020-01-01"),
        (1, timedelta(1)),
        ("a", date(2020, 1, 1)),
    ],
)
def test_a_changed_kind_is_refused(frame, before, after, n_rows):
    schema, _ = learn(frame({"a": [before]}))
    with pytest.raises(ValueError, match="At fit time column 'a' held"):
        read(frame({"a": [after] * n_rows}), schema)


@pytest.mark.parametrize("n_rows", [1, 2])
def test_bin_numbers_do_not_pass_for_the_numbers_they_bin(n_rows):
    schema, _ = learn(pd.DataFrame({"age": [30, 60]}))
    with pytest.raises(ValueError, match=r"'age' held numbers.*categories"):
        read(pd.DataFrame({"age": pd.Categorical([0] * n_rows)}), schema)


@pytest.mark.parametrize("dtype", [pa.null(), pa.string(), pa.int64(), pa.timestamp("ms")])
def test_a_column_of_missing_values_suits_any_kind(frame, dtype):
    nulls = frame({name: pa.nulls(2, dtype) for name in EVERY_KIND})
    assert np.isnan(read(nulls, learn(TABLE)[0])).all()


@pytest.mark.parametrize("dtype", [pa.string(), pa.float64(), pa.int64(), pa.timestamp("ms")])
@pytest.mark.parametrize("later", [["a", "b"], [date(2020, 1, 1)] * 2, ["a"]])
def test_a_column_that_was_blank_at_fit_time_may_hold_anything(frame, dtype, later):
    schema, _ = learn(frame({"note": pa.nulls(2, dtype), "n": [1.0, 2.0]}))
    assert np.isnan(read(frame({"note": later, "n": [1.0] * len(later)}), schema)[:, 0]).all()


def test_missing_and_extra_columns_are_named(frame):
    schema, _ = learn(frame({"a": [1], "b": [2]}))
    with pytest.raises(ValueError, match=r"unseen at fit time:\n- c\n.*now missing:\n- b\n"):
        read(frame({"a": [1], "c": [2]}), schema)


def test_names_on_one_side_only_give_a_warning():
    named, plain = pd.DataFrame({"a": [1.0]}), np.ones((1, 1))
    with pytest.warns(UserWarning, match="X does not have valid feature names, but Model"):
        read(plain, learn(named)[0])
    with pytest.warns(UserWarning, match="X has feature names, but Model"):
        read(named, learn(plain)[0])


def test_headers_that_are_not_text_are_no_names():
    schema, matrix = learn(pd.DataFrame({7: ["a", "b"], 0: [3, 4]}))
    assert schema.names is None
    assert_array_equal(matrix, [[0, 3], [1, 4]])


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["twin", "twin"]), ValueError, "twin"),
        (pa.table([[1], [2]], names=["twin", "twin"]), ValueError, "twin"),
        (pd.DataFrame({"a": [1], 5: [2]}), TypeError, "column 5 has none"),
        (pl.DataFrame({"tags": [[1], [2]]}), TypeError, "column 'tags' holds a list"),
        (pd.DataFrame({"z": [1j]}), ValueError, "Complex data not supported"),
        (pl.LazyFrame({"a": [1]}), TypeError, "Collect"),
    ],
)
def test_unusable_frames_are_refused(X, error, message):
    with pytest.raises(error, match=message):
        learn(X)


def test_a_date_cannot_be_listed_as_a_category():
    with pytest.raises(ValueError, match="column 'date' is listed"):
        learn(TABLE, ["date"])


def test_one_row_of_only_categories_is_floats(frame):
    schema, _ = learn(frame({"town": ["Lima", "Oslo"]}))
    assert read(frame({"town": ["Oslo"]}), schema).dtype.kind == "f"
