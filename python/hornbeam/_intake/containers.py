"""Open an array, a data frame or a sparse matrix, to be read whole or column by column."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_pyarrow, is_into_dataframe, is_pandas_dataframe
from scipy import sparse

from .cells import to_label
from .schema import Array
from .values import (
    EXACT_INTEGER_LIMIT,
    Labels,
    Values,
    from_array,
    from_series,
    may_merge,
    to_floats,
)


class Table:
    """A NumPy array, and the base of the other two-dimensional inputs."""

    headers: Sequence[Any]  # Column labels of any type; positions, outside a data frame.
    names: tuple[str, ...] | None = None
    other_headers: tuple[str, ...] | None = None  # A frame's, written out, if they are not text.

    def __init__(self, array: Array) -> None:
        if array.ndim != 2:
            raise ValueError(
                f"Expected 2D array, got {array.ndim}D array instead. Reshape your data with "
                "X.reshape(-1, 1) if it has one feature, or X.reshape(1, -1) if it is one row. "
                "From pandas, pass a frame: X[[name]] for one feature, or X.iloc[[i]] for one row."
            )
        self._array = array
        self.shape = array.shape
        self.headers = range(array.shape[1])

    def numbers(self) -> Any:
        """Return the table as one numeric array or sparse matrix, or None unless it is one."""
        return self._array if _is_plain(self._array.dtype) else None

    def column(self, index: int) -> Values:
        values = from_array(self._array[:, index], self.column_name(index))
        return replace(values, is_of_array=True) if isinstance(values, Labels) else values

    def cells(self, index: int, rows: Array) -> Array:
        """Give some of a column's cells, in their own type."""
        return self._array[:, index].take(rows)

    def booleans(self) -> Iterable[int]:
        """List the columns that hold only True, False and missing values."""
        return range(self.shape[1]) if self._array.dtype.kind == "b" else ()

    def pandas_objects_in(self, index: int) -> str | None:
        """Name the objects of pandas that a column of Arrow holds in the form of numbers."""
        return None

    def column_name(self, index: int) -> str:
        """Refer to a column in a message."""
        return f"column {self.headers[index]!r}"


class SparseTable(Table):
    """A SciPy sparse matrix or array."""

    def numbers(self) -> Any:
        if self._array.dtype.kind == "c":
            raise ValueError("Complex data not supported, but X holds some.")
        return self._array

    def column(self, index: int) -> Values:
        """Refuse, since only categories and dates need this and it would make the matrix dense."""
        raise ValueError(
            "A sparse matrix can hold only plain numbers, but the model has categorical or date "
            "features. Pass a data frame or a dense array."
        )


class FrameTable(Table):
    """A data frame of pandas, polars, Arrow or another library that narwhals knows."""

    def __init__(self, native: Any) -> None:
        self._frame = open_frame(native)
        self.shape = self._frame.shape
        self.headers = self._frame.columns
        is_text = [isinstance(header, str) for header in self.headers]
        if any(is_text) and not all(is_text):
            raise TypeError(
                "Feature names are only supported if all input features have string names, but "
                f"{self.column_name(is_text.index(False))} has none. "
                "Convert them with X.columns = X.columns.astype(str)."
            )
        if any(is_text):
            self.names = tuple(map(str, self.headers))
        else:
            self.other_headers = tuple(str(to_label(header)) for header in self.headers)

    def numbers(self) -> Any:
        """Return a sparse frame as sparse, and one of a single plain dtype as a view if it can."""
        native = self._frame.to_native()
        if is_pandas_dataframe(native):
            dtypes = set(native.dtypes)
            if any(str(dtype).startswith("Sparse") for dtype in dtypes):
                return _from_sparse_frame(native)
            return native.to_numpy() if len(dtypes) == 1 and _is_plain(*dtypes) else None
        is_float = set(self._frame.schema.dtypes()) in ({nw.Float32()}, {nw.Float64()})
        return self._frame.to_numpy() if is_float else None

    def column(self, index: int) -> Values:
        name = self.column_name(index)
        if index in self._plain_columns:
            return from_array(self._plain_columns[index], name)
        return from_series(self._frame.get_column(self.headers[index]), name)

    def booleans(self) -> Iterable[int]:
        native = self._frame.to_native()
        if not is_pandas_dataframe(native):
            return [j for j, x in enumerate(self._frame.schema.dtypes()) if x == nw.Boolean]
        infer = get_pandas().api.types.infer_dtype
        return [
            j
            for j, dtype in enumerate(native.dtypes)
            if dtype.kind == "b" or (dtype.kind == "O" and infer(native.iloc[:, j]) == "boolean")
        ]

    def cells(self, index: int, rows: Array) -> Array:
        column = self._frame.get_column(self.headers[index])[rows.tolist()]
        is_plain = column.dtype.is_numeric() or column.dtype in (nw.Boolean, nw.Duration, nw.Date)
        is_naive = isinstance(column.dtype, nw.Datetime) and column.dtype.time_zone is None
        return column.to_numpy() if is_plain or is_naive else np.fromiter(column.to_list(), object)

    def pandas_objects_in(self, index: int) -> str | None:
        """Recognise bins and periods, also as the labels of a category."""
        if not self._frame.implementation.is_pyarrow():
            return None
        arrow_type = self._frame.to_native().schema.types[index]
        extension = getattr(getattr(arrow_type, "value_type", arrow_type), "extension_name", "")
        return {"pandas.interval": "bins", "pandas.period": "periods"}.get(extension)

    @cached_property
    def _plain_columns(self) -> dict[int, Array]:
        """View the NumPy columns of pandas, which take ten times as long through narwhals."""
        native = self._frame.to_native()
        items = enumerate(native.items() if is_pandas_dataframe(native) else ())
        return {index: series.to_numpy() for index, (_, series) in items if _is_plain(series.dtype)}


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def open_table(X: Any) -> Table:
    """Wrap any supported input, which must have a row and a column."""
    if sparse.issparse(X):
        table: Table = SparseTable(X)
    else:
        table = FrameTable(X) if is_frame(X) else Table(to_array(X))
    for size, unit in zip(table.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(
                f"Found array with 0 {unit}(s) (shape={table.shape}) while a minimum of 1 is "
                "required. If it comes from a file, check the separator and the header row."
            )
    return table


def is_frame(data: Any) -> bool:
    """Recognise a data frame, even a lazy one."""
    arrow = get_pyarrow()
    if is_into_dataframe(data) or (arrow and isinstance(data, arrow.RecordBatch)):
        return True
    return isinstance(nw.from_native(data, pass_through=True), nw.LazyFrame)


def open_frame(native: Any) -> nw.DataFrame[Any]:
    """Wrap a data frame, which must be in memory and have distinct column names."""
    arrow = get_pyarrow()
    if arrow and isinstance(native, arrow.RecordBatch):
        native = arrow.table(native)
    frame: nw.DataFrame[Any] | nw.LazyFrame[Any] = nw.from_native(native)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("A lazy data frame holds no values yet. Collect or compute it first.")
    return frame


def to_array(data: Any) -> Array:
    """Convert like `numpy.asarray`, but heed masks and change no value to suit its neighbours."""
    if isinstance(data, np.ma.MaskedArray):
        masked_value: Any = np.nan if data.dtype.kind == "f" else None
        return np.where(np.ma.getmaskarray(data), masked_value, np.asarray(data))
    array = np.asarray(data)
    if not isinstance(data, list | tuple):
        return array
    if array.dtype.kind in "US":
        cells = np.array(data, object)
        return array if all(isinstance(cell, str | bytes) for cell in cells.flat) else cells
    if array.dtype.kind == "f" and (abs(array) >= np.float64(EXACT_INTEGER_LIMIT)).any():
        return np.array(data, object)
    return array


def compress(matrix: Any, by_column: bool) -> Any:
    """Return sorted CSC or CSR without duplicates, sharing the caller's arrays where it can."""
    compressed = sparse.csc_array(matrix) if by_column else sparse.csr_array(matrix)
    if not compressed.has_canonical_format:
        compressed = compressed.copy()
        compressed.sum_duplicates()
    return compressed


def with_float_data(compressed: Any) -> Any:
    data = np.ascontiguousarray(to_floats(compressed.data))
    if np.isnan(data).any():
        raise ValueError(
            "Input X contains NaN, but a sparse matrix can't have missing values. Fill them, or "
            "pass a dense array."
        )
    indices, starts = map(np.ascontiguousarray, (compressed.indices, compressed.indptr))
    return type(compressed)((data, indices, starts), shape=compressed.shape)


def _from_sparse_frame(frame: Any) -> Any:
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
