from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import inf, nan
from numpy.testing import assert_array_equal
from scipy import sparse

from hornbeam._intake import read_classes, read_groups, read_numbers, read_side_data, read_weights

TEXT = np.array(["a", "b"], object)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["b", "a", "b"], np.array(["a", "b"])),
        (np.array([[7], [-1], [7]], np.int8), np.array([-1, 7], np.int8)),
        ([True, False, True], np.array([False, True])),
        ([2.0, 1.0, 2.0], np.array([1.0, 2.0])),
        (np.array([2, 1, 2], object), np.array([1, 2])),
        (pd.Series([2, 1, 2], dtype="Int64"), np.array([1, 2])),
        (pd.Series([2, 1, 2], dtype="category"), np.array([1, 2])),
        (pd.Series(pd.Categorical(["b", "a", "b"], ["b", "unused", "a"])), TEXT),
        (pl.Series(["b", "a", "b"], dtype=pl.Categorical), TEXT),
        (pa.chunked_array([pa.array(["b", "a", "b"]).dictionary_encode()]), TEXT),
        (np.array([9, 3, 9], "M8[D]"), np.array([3, 9], "M8[D]")),
    ],
)
def test_classes_are_sorted_and_keep_their_type(y, classes):
    targets = read_classes(y, 3)
    assert_array_equal(targets.classes[0], classes, strict=True)
    assert_array_equal(targets.values, np.array([[1.0], [0], [1]]), strict=True)


def test_each_output_has_its_own_classes():
    targets = read_classes(pd.DataFrame({"a": ["y", "x"], "b": [3, 4]}), 2)
    assert [labels.tolist() for labels in targets.classes] == [["x", "y"], [3, 4]]
    assert_array_equal(targets.values, [[1, 0], [0, 1]])


@pytest.mark.parametrize("make", [list, np.asfortranarray, pd.DataFrame, pd.DataFrame.from_records])
def test_numbers_are_row_major_float64(make):
    targets = read_numbers(make([[1, 2], [3, 4]]), 2)
    assert targets.classes is None
    assert targets.values.flags.c_contiguous
    assert_array_equal(targets.values, np.array([[1.0, 2], [3, 4]]), strict=True)


@pytest.mark.parametrize("read", [read_classes, read_numbers])
@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (None, ValueError, "requires y to be passed, but the target y is None"),
        ([1, 2, 3], ValueError, r"inconsistent numbers of samples: \[2, 3\]"),
        (np.ones((2, 1, 1)), ValueError, "y must be 1-D"),
        (sparse.csr_array(np.eye(2)), TypeError, "Sparse data was passed for y"),
        ([1j, 2j], ValueError, "Complex data not supported"),
        ([1, nan], ValueError, "y contains NaN.*row 1"),
        ([[1, 2], [None, 3]], ValueError, "y contains NaN.*row 1"),
        (pd.Series([True, None], dtype="boolean"), ValueError, "y contains NaN.*row 1"),
        (np.array([1, inf], object), ValueError, "y contains infinity.*row 1"),
    ],
)
def test_bad_targets_are_refused(read, y, error, message):
    with pytest.raises(error, match=message):
        read(y, 2)


@pytest.mark.parametrize(
    ("read", "y", "message"),
    [
        (read_classes, [1, 2.5], "Unknown label type: continuous.*2.5"),
        (read_classes, [1, "a"], "Unknown label type: y holds int and str"),
        (read_classes, ["a", nan], "y contains NaN.*row 1"),
        (read_classes, pa.chunked_array([pa.array(["a", None]).dictionary_encode()]), "row 1"),
        (read_numbers, ["1", "1,5"], "y must hold numbers.*row 1 has '1,5'"),
        (read_numbers, [date(2020, 1, 1)] * 2, "y must hold numbers, but holds dates"),
    ],
)
def test_targets_of_the_wrong_kind_are_refused(read, y, message):
    with pytest.raises(ValueError, match=message):
        read(y, 2)


def test_nearly_unique_classes_give_a_warning():
    with pytest.warns(UserWarning, match="greater than 50%"):
        read_classes(np.arange(30), 30)


@pytest.mark.parametrize("read", [read_weights, read_groups, read_side_data])
def test_row_data_is_optional_and_must_match_the_rows(read):
    assert read(None, 2) is None
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        read([1, 2, 3], 2)


@pytest.mark.parametrize("weights", [2, [2, 2], pl.Series([2, 2])])
def test_weights_are_float64(weights):
    assert_array_equal(read_weights(weights, 2), np.array([2.0, 2.0]), strict=True)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "Negative values.*sample_weight.*row 1"),
        ([1, nan], "sample_weight contains NaN"),
        ([1, inf], "sample_weight contains infinity"),
        ([0, 0], "non-zero"),
        ([[1], [1]], "must be 1D"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        read_weights(weights, 2)


@pytest.mark.parametrize("groups", [[9, 2, 9, 5], [0.5, 0.1, 0.5, 0.2], ["z", 1, "z", "a"]])
def test_groups_are_numbered_by_first_appearance(groups):
    assert_array_equal(read_groups(groups, 4), np.array([0, 1, 0, 2], np.uint32), strict=True)


def test_a_missing_value_in_groups_is_refused():
    with pytest.raises(ValueError, match=r"groups contains NaN.*row 1"):
        read_groups(["a", None], 2)


def test_side_data_keeps_its_shape():
    assert_array_equal(read_side_data([True, None], 2), np.array([1, nan]), strict=True)
    frame = pd.DataFrame({"arm": [0, 1], "exposure": pd.to_timedelta([1, 2], "min")})
    assert_array_equal(read_side_data(frame, 2), np.array([[0.0, 60], [1, 120]]), strict=True)
    with pytest.raises(ValueError, match="side_data must hold numbers"):
        read_side_data(["treated", "control"], 2)
