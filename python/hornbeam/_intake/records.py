"""Rows as a web service has them: a dict, a list of dicts, or a dict of lists."""

from collections.abc import Mapping, Sized
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from .containers import Table
from .schema import Array, Schema
from .values import Values, from_array


def are_records(X: Any) -> bool:
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, Mapping) and not hasattr(X, "shape")


def keys_of(X: Any) -> list[Any]:
    return list(X if isinstance(X, Mapping) else X[0])


class RecordTable(Table):
    """JSON has no dates, so text in ISO 8601 is read as one where the model has dates."""

    def __init__(self, X: Any, schema: Schema) -> None:
        if schema.names is None:
            raise ValueError(
                "The model was fitted without feature names, so it can't read a dict. Fit it on a "
                "data frame whose column names are text, or pass an array."
            )
        columns = _columns_of_dict(X) if isinstance(X, Mapping) else _columns_of_list(X)
        self.headers = self.names = tuple(map(str, columns))
        self._columns = [np.fromiter(cells, object) for cells in columns.values()]
        self.shape = len(self._columns[0]) if columns else 0, len(columns)
        if 0 in self.shape:
            raise ValueError("X is empty: it needs a row, with a value for each feature.")
        kinds = {
            name: column.kind for name, column in zip(schema.names, schema.columns, strict=True)
        }
        for name, cells in zip(self.names, self._columns, strict=True):
            if kinds.get(name) in ("number", "date", "duration"):
                cells[:] = read_text(cells, kinds[name], f"column {name!r}")

    def numbers(self) -> None:
        return None

    def column(self, index: int) -> Values:
        return from_array(self._columns[index], self.column_name(index))

    def cells(self, index: int, rows: Array) -> Array:
        return self._columns[index][rows]


def _columns_of_dict(X: Mapping[Any, Any]) -> Mapping[Any, Any]:
    sizes = {
        len(x) if isinstance(x, Sized) and not isinstance(x, str | bytes) else None
        for x in X.values()
    }
    if sizes <= {None}:
        return {name: [cell] for name, cell in X.items()}
    if len(sizes) > 1 or any(isinstance(x, Mapping) for x in X.values()):
        raise ValueError("A dict must hold one value for each feature, or lists of one length.")
    return X


def _columns_of_list(X: Any) -> Mapping[Any, Any]:
    names = X[0].keys()
    for row, record in enumerate(X):
        if not isinstance(record, Mapping):
            raise TypeError(f"Row {row} of X is a {type(record).__name__}, but row 0 is a dict.")
        if record.keys() != names:
            odd = min(record.keys() ^ names, key=str)
            raise ValueError(
                f"Only one of the rows 0 and {row} of X has the key {odd!r}. Give each row every "
                "feature, with None for a missing value."
            )
    return {name: [record[name] for record in X] for name in names}


def read_text(cells: Array, kind: str, name: str) -> Array:
    """Parse dates, and refuse any other text, for a column that held no labels."""
    parsed = cells.astype(object)
    for row, cell in enumerate(parsed):
        if isinstance(cell, str) and kind == "date":
            with suppress(ValueError):
                parsed[row] = datetime.fromisoformat(cell)
        if isinstance(parsed[row], str):
            raise ValueError(
                f"At fit time {name} held {kind}s, but row {row} has the text {cell!r:.80}. "
                + ("Write a date as in ISO 8601." if kind == "date" else "Convert it first.")
            )
    return parsed
