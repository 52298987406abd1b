"""A short cut for one row of pandas or polars, which narwhals alone would take longer to wrap."""

from math import nan
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe

from .cells import cell_seconds, is_gap, kind_of
from .schema import Array, Column, Schema
from .values import EXACT_INTEGER_LIMIT


def read_one_row(X: Any, schema: Schema) -> Array | None:
    """Code a frame of one ordinary row, or return None to leave it to the general path."""
    if schema.names is None:
        return None
    if is_pandas_dataframe(X) and len(X) == 1:
        headers, cells = X.columns.tolist(), X.iloc[0].tolist()
        dtypes = X.dtypes.tolist()
    elif is_polars_dataframe(X) and len(X) == 1:
        headers, cells = X.columns, X.row(0)
        dtypes = [None] * len(cells)
        if schema.has_times and any(getattr(t, "time_unit", "") == "ns" for t in X.dtypes):
            return None  # Python's own dates stop at microseconds.
    else:
        return None

    if len(headers) != len(schema.names):
        return None
    positions = {header: position for position, header in enumerate(headers)}
    values = []
    for name, column in zip(schema.names, schema.columns, strict=True):
        position = positions.get(name)
        value = None if position is None else _encode(cells[position], dtypes[position], column)
        if value is None:
            return None
        values.append(value)
    return np.array([values], np.float64)


def _encode(cell: Any, dtype: Any, column: Column) -> float | None:
    kind = kind_of(cell.__class__)
    if kind == "category":
        is_plain = type(cell) is str and column.could_hold(cell) and not column.level_like(cell)
        return column.codes.get(cell, nan) if is_plain else None
    if is_gap(cell):
        return nan
    if kind != "number":
        return cell_seconds(cell) if kind == column.kind else None
    if column.kind == "number":
        return None if hasattr(dtype, "categories") else float(cell)
    # A row of pandas has one dtype, which may have rounded a large integer.
    return column.codes.get(cell) if abs(float(cell)) < EXACT_INTEGER_LIMIT else None
