"""A short cut for one row, which would take longer to wrap as a table than to predict."""

from math import nan
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe

from .cells import cell_seconds, is_missing, kind_of
from .readings import check_unseen_labels
from .schema import Array, Column, Schema

_LARGEST_EXACT_FLOAT16 = 2**11
_JSON_TYPES = {str, int, float, bool, type(None)}


def read_one_row(X: Any, schema: Schema) -> Array | None:
    """Code a dict or a frame of one ordinary row. None leaves it to the general path."""
    if schema.names is None:
        return None
    cells: Any
    dtypes: Any
    if type(X) is dict:
        headers, cells, dtypes = list(X), list(X.values()), [None] * len(X)
        if not set(map(type, cells)) <= _JSON_TYPES:
            return None
    elif is_pandas_dataframe(X) and len(X) == 1:
        # As objects, since a row of any other dtype would convert some cells to suit the others.
        headers, cells, dtypes = X.columns.tolist(), X.to_numpy(object)[0], X.dtypes.tolist()
    elif is_polars_dataframe(X) and len(X) == 1:
        headers, dtypes = X.columns, X.dtypes
        has_times = any(dtype.is_temporal() for dtype in dtypes)
        cells = list(map(_polars_cell, X.get_columns())) if has_times else X.row(0)
    else:
        return None

    if len(headers) != len(schema.names):
        return None
    positions = {header: position for position, header in enumerate(headers)}
    values = []
    for name, column in zip(schema.names, schema.columns, strict=True):
        at = positions.get(name)
        value = None if at is None else _encode(cells[at], dtypes[at], column, name)
        if value is None:
            return None
        values.append(value)
    return np.array([values], np.float64)


def _polars_cell(series: Any) -> Any:
    """Take times as NumPy's, since Python's own stop at microseconds and at the year 9999."""
    return series.to_numpy()[0] if series.dtype.is_temporal() else series[0]


def _encode(cell: Any, dtype: Any, column: Column, name: str) -> float | None:
    if column.kind == "empty":
        return nan
    kind = kind_of(cell.__class__)
    if kind == "category":
        return _encode_text(cell, column, name) if type(cell) is str else None
    if is_missing(cell):
        return nan
    if kind != "number":
        zone = getattr(cell, "tzinfo", None) or getattr(dtype, "time_zone", None)
        is_alike = kind == column.kind and column.has_zone in (None, zone is not None)
        return cell_seconds(cell) if is_alike else None
    if column.kind == "number":
        may_be_category = getattr(dtype, "kind", "") == "O" and not isinstance(dtype, np.dtype)
        return None if may_be_category else float(cell)
    is_exact = isinstance(cell, int) or abs(cell) < _LARGEST_EXACT_FLOAT16
    return column.codes.get(cell) if is_exact and cell % 1 == 0 else None


def _encode_text(label: str, column: Column, name: str) -> float | None:
    if (code := column.code(label)) is not None:
        return code
    if not column.could_hold(label):
        return None
    check_unseen_labels([label], column, f"column {name!r}")
    return nan
