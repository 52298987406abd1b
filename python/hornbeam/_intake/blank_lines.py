"""Tell a file's blank lines from real cases about which nothing is known."""

from typing import Any

import numpy as np

from .containers import is_frame
from .schema import Array, Matrix
from .vectors import Targets

_MIN_EMPTY_ROWS = 2
_MIN_OTHER_ROWS = 30
_MIN_COLUMNS = 3


def refuse_blank_lines(X: Any, matrix: Matrix, targets: Targets) -> None:
    """Raise for a frame's empty rows, unless chance explains them or they have real targets."""
    n_rows, n_columns = matrix.shape
    if n_columns < _MIN_COLUMNS or not isinstance(matrix, np.ndarray) or not is_frame(X):
        return
    empty = np.flatnonzero(np.isnan(matrix[:, 0]))
    for column in matrix.T[1:]:
        empty = empty[np.isnan(column[empty])]
    if not _MIN_EMPTY_ROWS <= len(empty) <= n_rows - _MIN_OTHER_ROWS:
        return
    n_complete = sum(np.isnan(column).sum() == len(empty) for column in matrix.T)
    if n_complete > n_columns / 2 and _have_made_up_target(empty, targets):
        raise ValueError(
            f"X has {len(empty)} empty rows, with every value missing and the same target; the "
            f"first is row {empty[0]}. If they are blank lines of a file, drop them (pandas: "
            "dropna(how='all')). If they are real cases, add a column that marks them."
        )


def _have_made_up_target(rows: Array, targets: Targets) -> bool:
    """Recognise a missing target that was compared, filled or encoded: 0, or a value of its own."""
    y = targets.values[:, 0]
    is_alike = y == y[rows[0]]
    target = y[rows[0]] if targets.classes is None else targets.classes[0][int(y[rows[0]])]
    return bool(is_alike[rows].all() and (not target or is_alike.sum() == len(rows)))
