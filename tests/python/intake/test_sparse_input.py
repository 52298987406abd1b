import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from hornbeam._intake import learn_table, read_table

DENSE = np.array([[0, 2, 0], [3, 0, -1]])


def learn(X, categorical_features=None):
    return learn_table(X, categorical_features, "Model")


@pytest.mark.parametrize(
    "make", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix]
)
def test_fit_gets_columns_and_prediction_gets_rows(make):
    schema, by_column = learn(make(DENSE))
    by_row = read_table(make(DENSE), schema, "Model")
    assert (by_column.format, by_row.format) == ("csc", "csr")
    for matrix in (by_column, by_row):
        assert_array_equal(matrix.toarray(), DENSE.astype(float), strict=True)


def test_canonical_floats_are_not_copied():
    X = sparse.csc_array(DENSE, dtype=np.float32)
    _, matrix = learn(X)
    assert np.shares_memory(matrix.data, X.data)
    assert np.shares_memory(matrix.indices, X.indices)


def test_duplicates_are_summed_in_a_copy():
    X = sparse.csc_array(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3]), shape=(2, 1))
    _, matrix = learn(X)
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 1], [2, 5])
    assert (X.indices.tolist(), X.data.tolist()) == ([1, 0, 1], [1, 2, 4])


def test_sparse_frames_stay_sparse_and_are_matched_by_name():
    X = pd.get_dummies(pd.DataFrame({"age": [0, 7], "town": ["a", "b"]}), sparse=True)
    schema, matrix = learn(X)
    for result in (matrix, read_table(X.iloc[:, ::-1], schema, "Model")):
        assert_array_equal(result.toarray(), [[0, 1, 0], [7, 0, 1]])


def test_a_sparse_column_beside_text_is_read_like_any_other():
    X = pd.DataFrame({"n": pd.arrays.SparseArray([np.nan, 2]), "town": ["b", "a"]})
    assert_array_equal(learn(X)[1], [[np.nan, 1], [2, 0]])


@pytest.mark.parametrize(
    ("X", "listed", "message"),
    [
        (sparse.csr_array([[np.nan]]), None, "Input X contains NaN"),
        (sparse.csr_array([[1j]]), None, "Complex data"),
        (sparse.csr_array([[2**53], [2**53 + 1]]), None, "too large"),
        (sparse.csr_array(DENSE), [0], "only plain numbers"),
        (pd.DataFrame({"n": pd.arrays.SparseArray([np.nan, 2])}), None, "'n' leaves out nan"),
    ],
)
def test_what_a_sparse_matrix_cannot_hold_is_refused(X, listed, message):
    with pytest.raises(ValueError, match=message):
        learn(X, listed)
