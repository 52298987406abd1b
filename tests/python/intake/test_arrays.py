import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_array_equal

from hornbeam._intake import Column, Schema, learn_table, read_table


def learn(X, categorical_features="from_dtype"):
    return learn_table(X, categorical_features, "Model")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_not_copied(dtype, tmp_path):
    values = np.array([[1, inf, 3], [nan, 5, -inf], [7, 8, 9]], dtype)
    np.save(tmp_path / "X.npy", values)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    for X in (values, values.T, values[::-1, ::2], mapped):
        schema, matrix = learn(X)
        for result in (matrix, read_table(X, schema, "Model")):
            assert np.shares_memory(result, X)
            assert_array_equal(result, X)


@pytest.mark.parametrize(
    ("given", "expected"),
    [("?", "f4"), ("i2", "f4"), ("f2", "f4"), (">f4", "f4"), ("i4", "f8"), (">f8", "f8")],
)
def test_other_dtypes_become_the_smallest_exact_float(given, expected):
    X = np.eye(2).astype(given)
    schema, matrix = learn(X)
    for result in (matrix, read_table(X, schema, "Model")):
        assert_array_equal(result, np.eye(2, dtype=expected), strict=True)


def test_unaligned_floats_are_copied():
    X = np.zeros(33, np.uint8)[1:].view(np.float64).reshape(2, 2)
    schema, matrix = learn(X)
    assert not X.flags.aligned
    assert matrix.flags.aligned
    assert read_table(X, schema, "Model").flags.aligned


@pytest.mark.parametrize("dtype", [int, float])
def test_masked_cells_are_missing_values(dtype):
    X = np.ma.masked_equal(np.array([[1, -9], [3, 4]], dtype), -9)
    assert_array_equal(learn(X)[1], [[1, nan], [3, 4]])


def test_lists_keep_the_type_of_each_cell():
    schema, matrix = learn([[1.5, "b", True], [None, "a", False], [3, nan, None]])
    text = Column("category", ("a", "b"), levels_recur=True)
    assert schema == Schema(None, (Column(), text, Column()), with_missing=frozenset({0, 1, 2}))
    assert_array_equal(matrix, [[1.5, 1, 1], [nan, 0, 0], [3, nan, nan]])
    assert_array_equal(read_table([[2, "b", 0]], schema, "Model"), [[2, 1, 0]])


@pytest.mark.parametrize("dtype", ["U", "S", "O"])
def test_text_arrays_are_categories(dtype):
    schema, matrix = learn(np.array([["b"], ["a"]], dtype))
    assert schema.columns[0].levels == ("a", "b")
    assert_array_equal(matrix, [[1], [0]])


@pytest.mark.parametrize("listed", [[1], [-1], np.array([1]), [False, True]])
def test_listed_columns_of_an_array_are_matched_by_label(listed):
    schema, matrix = learn(np.array([[5, 30], [6, nan], [7, 10]]), listed)
    assert schema.n_levels == [0, 2]
    assert_array_equal(matrix, [[5, 1], [6, nan], [7, 0]])
    later = read_table(np.array([[1.0, 10], [2, 20]]), schema, "Model")
    assert_array_equal(later, [[1, 0], [2, nan]])


@pytest.mark.parametrize("listed", ["all", 1, [2], ["a"], [True], [0.5], [True, 1]])
def test_a_wrong_list_of_categories_is_refused(listed):
    with pytest.raises(ValueError, match="'categorical_features' parameter of Model"):
        learn(np.eye(2), listed)


@pytest.mark.parametrize("make", [np.array, lambda rows: [[0.5, row[1]] for row in rows]])
def test_integers_that_float64_would_merge_are_refused(make):
    X = make([[0, 2**53], [0, 2**53 + 1]])
    with pytest.raises(ValueError, match=f"{2**53} and {2**53 + 1} in column 1"):
        learn(X)
    assert learn(X, [1])[0].columns[1].levels == (2**53, 2**53 + 1)
    assert_array_equal(learn(make([[0, 2**60], [0, 2**61]]))[1][:, 1], [2.0**60, 2.0**61])


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (np.ones(3), ValueError, "Reshape your data"),
        (np.ones((2, 2, 2)), ValueError, "got 3D array"),
        (np.ones((0, 2)), ValueError, r"0 sample\(s\)"),
        (np.ones((2, 0)), ValueError, r"0 feature\(s\) \(shape=\(2, 0\)\)"),
        (np.ones((2, 2), complex), ValueError, "Complex data not supported"),
        ([[1, {}], [2, 3]], TypeError, "column 1 holds a dict"),
    ],
)
def test_what_is_no_table_is_refused(X, error, message):
    with pytest.raises(error, match=message):
        learn(X)
    with pytest.raises(error, match=message):
        read_table(X, learn(np.eye(2))[0], "Model")


def test_the_width_must_match():
    with pytest.raises(ValueError, match="X has 3 features, but Model is expecting 2 features"):
        read_table(np.eye(3), learn(np.eye(2))[0], "Model")


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        ("number", 0.1 + 0.2, "0.3"),
        ("date", 86_400.0, "1970-01-02"),
        ("date", -43_200.0, "1969-12-31 12:00:00"),
        ("date", inf, "inf"),
        ("duration", 90_000.0, "1 day, 1:00:00"),
        ("duration", -90.0, "-0:01:30"),
    ],
)
def test_thresholds_are_described_in_their_own_terms(kind, value, text):
    assert Column(kind).describe(value) == text
