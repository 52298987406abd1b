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
