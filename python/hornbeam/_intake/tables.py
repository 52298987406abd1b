"""Read X, for fitting and for prediction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._core import MOST_ROWS_OR_FEATURES
from .coding import encode, learn_column, refuse_changed_kind, refuse_merged_integers
from .containers import Table, compress, is_frame, open_table, with_float_data
from .features import listed_columns, match_columns
from .merging import merge_columns, merge_notes
from .misread import refuse_unsplit_header
from .one_row import read_one_row
from .records import RecordTable, are_records
from .schema import Array, Column, Matrix, Schema
from .values import as_labels, may_merge, to_floats

_FLOAT_DTYPES = (np.dtype(np.float64), np.dtype(np.float32))
_NUMBER, _EMPTY = Column("number"), Column("empty")


def learn_table(
    X: Any, categorical_features: Any, estimator_name: str, earlier: Schema | None = None
) -> tuple[Schema, Matrix]:
    """Read a table for fitting: as a view where its dtype allows, and as CSC if it is sparse.

    X must have the columns of any `earlier` table, and the schema gets the levels of both.
    """
    if are_records(X):
        raise TypeError("fit takes no dicts. Make a data frame of them: pandas.DataFrame(X).")
    table = open_table(X)
    _check_size(table)
    refuse_unsplit_header(table.names or ())
    listed = listed_columns(categorical_features, table, estimator_name)
    known = earlier or Schema(table.names, (_EMPTY,) * table.shape[1], table.other_headers)
    order = match_columns(table, known, estimator_name)
    is_plain = known.is_numeric and not (listed or any(x.omits_labels for x in known.columns))
    numbers = table.numbers() if is_plain else None
    if numbers is None:
        columns, matrix = _learn_columns(
            table, listed, dict(zip(order, known.columns, strict=True))
        )
    else:
        matrix = _reordered(_learn_numbers(table, numbers), order)
        blank = _blank_columns(matrix)
        columns = tuple(old if j in blank else _NUMBER for j, old in enumerate(known.columns))
    marked = set(table.booleans())
    booleans = frozenset(feature for feature, index in enumerate(order) if index in marked)
    found = replace(known, booleans=booleans, with_missing=_with_missing_values(matrix))
    return replace(merge_notes([earlier or found, found]), columns=columns), matrix


def read_table(X: Any, schema: Schema, estimator_name: str, takes_array: bool = False) -> Matrix:
    """Read a table for prediction, as CSR if it is sparse. An unseen level is NaN.

    With `takes_array`, an array may stand for named columns without a warning.
    """
    if takes_array and schema.names is not None and not (is_frame(X) or are_records(X)):
        schema = schema.without_names
    if _is_ready(X, schema):
        return X
    if (row := read_one_row(X, schema)) is not None:
        return row

    table = open_for(X, schema)
    order = match_columns(table, schema, estimator_name)
    numbers = table.numbers() if schema.is_numeric else None
    if numbers is None:
        columns = zip(order, schema.columns, strict=True)
        return _stack([_read_column(table, index, column) for index, column in columns])
    numbers = _reordered(numbers, order)
    if sparse.issparse(numbers):
        return with_float_data(compress(numbers, by_column=False))
    return to_floats(numbers)


def open_for(X: Any, schema: Schema) -> Table:
    """Wrap what a fitted model is given, which may also be records."""
    return RecordTable(X, schema) if are_records(X) else open_table(X)


def _check_size(table: Table) -> None:
    """Refuse what the core would, before gigabytes are spent on converting it."""
    for size, unit in zip(table.shape, ("rows", "features"), strict=True):
        if size > MOST_ROWS_OR_FEATURES:
            raise ValueError(
                f"X has {size:,} {unit}, but one fit takes at most {MOST_ROWS_OR_FEATURES:,}."
            )


def _is_ready(X: Any, schema: Schema) -> bool:
    return (
        type(X) is np.ndarray
        and schema.takes_arrays
        and X.shape[1:] == (len(schema.columns),)
        and len(X) > 0
        and X.dtype in _FLOAT_DTYPES
        and X.flags.aligned
    )


def _reordered(numbers: Any, order: Sequence[int]) -> Any:
    is_in_order = isinstance(order, range) or list(order) == sorted(order)
    return numbers if is_in_order else numbers[:, order]


def _read_column(table: Table, index: int, column: Column) -> Array:
    if column.kind == "empty":
        return np.full(table.shape[0], np.nan, np.float32)
    with _blaming_arrow(table, index):
        return encode(table.column(index), column, table.column_name(index))


@contextmanager
def _blaming_arrow(table: Table, index: int) -> Iterator[None]:
    """Name the cause if a column is refused for what the conversion from pandas made of it."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if (objects := table.pandas_objects_in(index)) is None:
            raise
        raise type(error)(
            f"The {objects} of pandas in {table.column_name(index)} are bare numbers in an Arrow "
            "table. Pass the frame of pandas instead."
        ) from error


def _learn_columns(
    table: Table, listed: set[int], known: dict[int, Column]
) -> tuple[tuple[Column, ...], Array]:
    columns, coded = [], []
    for index, old in known.items():
        with _blaming_arrow(table, index):
            values, name = table.column(index), table.column_name(index)
            refuse_changed_kind(values, old, name)
        was_category = old.levels or old.omits_labels
        if index in listed or (was_category and values.kind in ("category", "number")):
            values = as_labels(values, name)
        columns.append(merge_columns([old, learn_column(values, name)], name))
        coded.append(encode(values, columns[-1], name))
    return tuple(columns), _stack(coded)


def _with_missing_values(matrix: Matrix) -> frozenset[int]:
    if not isinstance(matrix, np.ndarray) or not np.isnan(matrix.min()):
        return frozenset()
    return frozenset(np.flatnonzero(np.isnan(matrix.min(axis=0))).tolist())


def _blank_columns(matrix: Matrix) -> set[int]:
    if not isinstance(matrix, np.ndarray):
        return set()
    suspects = np.flatnonzero(np.isnan(matrix[:100]).all(axis=0)).tolist()
    return {index for index in suspects if np.isnan(matrix[:, index]).all()}


def _learn_numbers(table: Table, numbers: Any) -> Matrix:
    if sparse.issparse(numbers):
        numbers = compress(numbers, by_column=True)
        if may_merge(numbers.data):
            _check_integers(table, np.split(numbers.data, numbers.indptr[1:-1]))
        return with_float_data(numbers)
    if may_merge(numbers):
        _check_integers(table, numbers.T)
    return to_floats(numbers)


def _check_integers(table: Table, columns: Sequence[Array]) -> None:
    for index, column in enumerate(columns):
        refuse_merged_integers(column, table.column_name(index))


def _stack(columns: list[Array]) -> Array:
    return np.stack(columns).T  # Column-major, so that each is one contiguous copy.
