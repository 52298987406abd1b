"""One row takes a path of its own, which must give the bits of the general one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from stored_models import table

FRAME, y = table(60)
ARRAY = np.c_[FRAME["größe"], y % 1, np.arange(60)]


@pytest.mark.parametrize(
    "X",
    [FRAME, ARRAY, ARRAY.astype(np.float32), np.asfortranarray(ARRAY), ARRAY[:, ::-1]],
    ids=["frame", "array", "float32", "by column", "reversed"],
)
@pytest.mark.parametrize(
    ("estimator", "target", "method"),
    [
        (hb.RandomForestRegressor, np.c_[y, -y], "predict"),
        (hb.ExtraTreesClassifier, y.astype(int), "predict_proba"),
        (hb.RandomForestClassifier, y > 8, "predict"),
    ],
    ids=["numbers", "shares", "labels"],
)
def test_rows_one_by_one_from_several_threads(X, estimator, target, method):
    predict = getattr(estimator(7, random_state=0).fit(X, target), method)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda row: predict(X[row : row + 1]), range(len(X))))
    assert_array_equal(np.concatenate(answers), predict(X), strict=True)


def unaligned(row):
    return np.frombuffer(b"." + row.tobytes(), row.dtype, offset=1).reshape(row.shape)


@pytest.mark.parametrize(
    "convert",
    [
        unaligned,
        lambda row: row.astype(">f8"),
        lambda row: row.astype(np.float16),
        lambda row: row.astype(np.int64),
        lambda row: np.ma.masked_greater(row, 1),
        lambda row: row.tolist(),
    ],
    ids=["unaligned", "big-endian", "float16", "integers", "masked", "list"],
)
def test_a_row_that_is_no_plain_array_of_floats_is_read_as_a_table_is(convert):
    X = np.nan_to_num(ARRAY)
    model = hb.RandomForestRegressor(7, random_state=0).fit(X, y)
    rows = [model.predict(convert(X[row : row + 1])) for row in range(len(X))]
    assert_array_equal(np.concatenate(rows), model.predict(convert(X)), strict=True)


def test_a_row_is_checked_against_the_columns():
    model = hb.RandomForestRegressor(2, random_state=0).fit(ARRAY, y)
    with pytest.raises(ValueError, match="is expecting 3 features"):
        model.predict(ARRAY[:1, :2].copy())
    model.fit(FRAME[["größe"]], y)
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(np.ones((1, 1)))
