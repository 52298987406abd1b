"""Decide which column is which: by name at prediction, and in `categorical_features`."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from .containers import Table, is_frame, open_frame
from .identity import identity
from .records import are_records, keys_of
from .schema import Schema

_NAMES_SHOWN = 5


def match_columns(table: Table, schema: Schema, estimator_name: str) -> Sequence[int]:
    """Return where each of the model's features is in the table."""
    if table.names is not None and schema.names is not None:
        if set(table.names) != set(schema.names):
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                + _listing("unseen at fit time", {*table.names} - {*schema.names})
                + _listing("seen at fit time, yet now missing", {*schema.names} - {*table.names})
                + _lookalike_names(table.names, schema.names)
            )
        positions = {name: position for position, name in enumerate(table.names)}
        return [positions[name] for name in schema.names]

    if table.names is not None:
        message = f"X has feature names, but {estimator_name} was fitted without feature names"
        warnings.warn(message, stacklevel=4)
    elif schema.names is not None:
        message = f"X does not have valid feature names, but {estimator_name} was fitted with"
        warnings.warn(f"{message} feature names", stacklevel=4)
    if table.shape[1] != len(schema.columns):
        raise ValueError(
            f"X has {table.shape[1]} features, but {estimator_name} is expecting "
            f"{len(schema.columns)} features as input."
        )
    _check_other_headers(table.other_headers, schema.headers)
    return range(table.shape[1])


def features_as_passed(X: Any, schema: Schema) -> list[int] | slice:
    """Give the index that puts a result for each feature in the order of the columns of X."""
    if schema.names is None or not (are_records(X) or is_frame(X)):
        return slice(None)
    features = {name: feature for feature, name in enumerate(schema.names)}
    headers = keys_of(X) if are_records(X) else open_frame(X).columns
    passed = [features.get(header, at) for at, header in enumerate(headers)]
    return slice(None) if passed == sorted(passed) else passed


def listed_columns(categorical_features: Any, table: Table, estimator_name: str) -> set[int]:
    """Return the positions that a list of names, a list of indices or a mask selects."""
    if categorical_features is None or (
        isinstance(categorical_features, str) and categorical_features == "from_dtype"
    ):
        return set()
    parameter = f"The 'categorical_features' parameter of {estimator_name}"
    is_list = np.iterable(categorical_features) and not isinstance(categorical_features, str)
    if not is_list:
        raise ValueError(
            f"{parameter} must be 'from_dtype', None, or a list of names, indices or booleans. "
            f"Got {categorical_features!r} instead."
        )
    entries, n_columns = list(categorical_features), table.shape[1]
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        if len(entries) != n_columns:
            raise ValueError(
                f"{parameter} is a mask of length {len(entries)}, but X has {n_columns} features."
            )
        return set(np.flatnonzero(entries).tolist())

    positions = {name: position for position, name in enumerate(table.names or ())}
    listed = set()
    for entry in entries:
        if isinstance(entry, str) and entry in positions:
            listed.add(positions[entry])
        elif np.issubdtype(type(entry), np.integer) and -n_columns <= entry < n_columns:
            listed.add(int(entry) % n_columns)
        else:
            raise ValueError(
                f"{parameter} lists {entry!r}, which is neither the name nor the index of one of "
                f"the {n_columns} columns of X."
            )
    return listed


def _check_other_headers(now: tuple[str, ...] | None, then: tuple[str, ...] | None) -> None:
    """Object to columns that moved. Numbers for names may be mere positions, so neither decides."""
    if now is None or then is None or now == then:
        return
    positions = {header: position for position, header in enumerate(then)}
    moved = next((x for at, x in enumerate(now) if positions.get(x, at) != at), None)
    if moved is None:
        return
    message = (
        f"The column named {moved} was at position {positions[moved]} at fit time, but is now at "
        f"{now.index(moved)}. Columns whose names are not text are matched by position. Put them "
        "in the order of the fit, or pass X.to_numpy() if they are in it."
    )
    if set(now) == set(then):
        raise ValueError(message)
    warnings.warn(message, stacklevel=5)  # They may be a window of years that has moved on.


def _lookalike_names(now: Sequence[str], then: Sequence[str]) -> str:
    """Explain why one name seems to be listed as both unseen and missing, if any is."""
    missing = {identity(name): name for name in sorted({*then} - {*now})}
    for name in sorted({*now} - {*then}):
        if (known := missing.get(identity(name))) is not None:
            return (
                f"{name!a:.80} and {known!a:.80} differ only by the spaces around them or by the "
                "encoding of their accents. Spell the names as in feature_names_in_.\n"
            )
    return ""


def _listing(title: str, names: set[str]) -> str:
    shown = sorted(names)[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
    return f"Feature names {title}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""
