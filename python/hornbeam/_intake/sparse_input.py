"""Bring sparse input into the form that the core reads, without making it dense."""

from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas
from scipy import sparse

from .values import may_merge, to_floats


def compress(matrix: Any, by_column: bool) -> Any:
    """Return sorted CSC or CSR without duplicates, sharing the caller's arrays where it can."""
    compressed = sparse.csc_array(matrix) if by_column else sparse.csr_array(matrix)
    if not compressed.has_canonical_format:
        compressed = compressed.copy()
        compressed.sum_duplicates()
    return compressed


def with_float_data(compressed: Any) -> Any:
    """Convert a compressed matrix to contiguous floats."""
    data = np.ascontiguousarray(to_floats(compressed.data))
    if np.isnan(data).any():
        raise ValueError(
            "Input X contains NaN, but a sparse matrix can't have gaps. Fill them, or pass a "
            "dense array."
        )
    indices, starts = map(np.ascontiguousarray, (compressed.indices, compressed.indptr))
    return type(compressed)((data, indices, starts), shape=compressed.shape)


def from_sparse_frame(frame: Any) -> Any:
    """Convert a pandas frame with sparse columns, or return None if the others rule that out."""
    pandas = get_pandas()
    is_mixed = not all(isinstance(dtype, pandas.SparseDtype) for dtype in frame.dtypes)
    columns = []
    for header, series in frame.items():
        if series.dtype.kind not in "biuf":
            return None
        column = series.array
        if not isinstance(series.dtype, pandas.SparseDtype):
            if series.hasnans:
                return None
            column = pandas.arrays.SparseArray(series.to_numpy(), fill_value=0)
        if column.fill_value is pandas.NA or column.fill_value != 0:
            if is_mixed:
                return None
            raise ValueError(
                f"Sparse column {header!r} leaves out {column.fill_value}, not 0. If zeros are "
                "meant, use X.fillna(0); otherwise use X.sparse.to_dense()."
            )
        if may_merge(column.sp_values):
            return None
        columns.append(column)
    data = np.concatenate([column.sp_values for column in columns])
    rows = np.concatenate([column.sp_index.indices for column in columns])
    starts = np.cumsum([0, *(column.npoints for column in columns)])
    return sparse.csc_array((data, rows, starts), shape=frame.shape)
