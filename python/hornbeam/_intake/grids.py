"""The values that partial dependence tries for one feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .coding import encode, with_labels_of
from .containers import to_array
from .features import features_as_passed
from .records import read_text
from .schema import Array, Column, Matrix, Schema
from .tables import open_for
from .values import from_array


@dataclass(frozen=True)
class FeatureGrid:
    """A grid in three forms, which differ where the model does not know a label."""

    feature: int
    values: Array  # In the column's own type.
    codes: Array  # As the trees read them.
    positions: Array  # On an axis of `column`.
    column: Column
    has_missing: bool  # X has such values.


def grid_of(
    X: Any, matrix: Matrix, schema: Schema, feature: int, n_points: int, given: Any
) -> FeatureGrid:
    """Take the given values, or a category's commonest levels, or quantiles of the values in X."""
    own = column = schema.columns[feature]
    index = int(np.argsort(np.arange(len(schema.columns))[features_as_passed(X, schema)])[feature])
    table = open_for(X, schema)
    name, is_sparse = table.column_name(index), sparse.issparse(matrix)
    if is_sparse:
        rows = sparse.csr_array(matrix)[:, [feature]].toarray()[:, 0]
    else:
        column = with_labels_of(cells := table.column(index), own, name)
        rows = encode(cells, column, name)

    if given is not None:
        values = to_array(given)
        if values.ndim != 1 or not len(values):
            raise ValueError(f"The grid of {name} must be a list of one value or more.")
        if column.kind == "date" and values.dtype.kind in "UO":
            values = read_text(values, "date", f"the grid of {name}")
        column = with_labels_of(cells := from_array(values, name), column, name)
        positions = encode(cells, column, name)
    elif column.levels:
        counts = np.bincount(rows[~np.isnan(rows)].astype(np.intp), minlength=len(column.levels))
        positions = np.sort(np.argsort(-counts, kind="stable")[:n_points])
        values = np.array(column.levels, object)[positions]
    else:
        chosen = _rows_at_quantiles(rows, n_points)
        if not len(chosen):
            raise ValueError(f"X has no finite value in {name} to make a grid of. Pass grid=.")
        positions = rows[chosen]
        values = positions if is_sparse else table.cells(index, chosen)
    codes = positions = positions.astype(np.float64)
    if column.levels:
        known = np.array([*map(own.code, column.levels), None], np.float64)
        codes = known[np.nan_to_num(positions, nan=-1).astype(np.intp)]
        positions, column = column.narrowed_to(positions)
    return FeatureGrid(feature, values, codes, positions, column, bool(np.isnan(rows).any()))


def _rows_at_quantiles(values: Array, n_points: int) -> Array:
    """Find a row for each distinct value or, if those are too many, for some quantiles."""
    finite = np.flatnonzero(np.isfinite(values))
    _, first, counts = np.unique(values[finite], return_index=True, return_counts=True)
    if len(first) > n_points:
        ranks = (np.arange(n_points) + 0.5) * len(finite) / n_points
        first = first[np.unique(np.searchsorted(np.cumsum(counts), ranks))]
    return finite[first]
