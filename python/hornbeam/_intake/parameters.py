"""Turn scikit-learn's ways of stating a parameter into the numbers that the core takes."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .. import _core
from .schema import Schema

SEED_BOUND = 2**31 - 1


def limit(value: int | None) -> int:
    """Give None, and anything too large to matter, as the core's lack of a limit."""
    return _core.NO_LIMIT if value is None else min(int(value), _core.NO_LIMIT)


def row_count(value: float, n_rows: int) -> int:
    """Resolve a count, or a share of the rows, which is rounded up."""
    return limit(int(value)) if isinstance(value, Integral) else math.ceil(value * n_rows)


def feature_count(max_features: float | str | None, n_features: int) -> int:
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[max_features](n_features)))
    if isinstance(max_features, Integral):
        return limit(int(max_features))
    return max(1, int(max_features * n_features))


def draw_count(max_samples: float | None, n_units: int) -> int:
    """Resolve `max_samples` for a bootstrap of rows or groups."""
    if max_samples is None:
        return n_units
    if isinstance(max_samples, Integral):
        return limit(int(max_samples))
    return limit(max(1, int(max_samples * n_units)))


def seed(random_state: Any) -> int:
    """Take an integer as it is, so that a forest's tree can be grown again from its own."""
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(SEED_BOUND))
    return int(check_random_state(random_state).randint(SEED_BOUND))


def directions(monotonic_cst: Any, schema: Schema) -> list[int]:
    if monotonic_cst is None:
        return []
    if isinstance(monotonic_cst, dict):
        by_position = {schema.position(key, "monotonic_cst"): x for key, x in monotonic_cst.items()}
        monotonic_cst = [by_position.get(feature, 0) for feature in range(len(schema.columns))]
    given, n_features = np.asarray(monotonic_cst), len(schema.columns)
    if given.ndim == 1 and given.size != n_features:
        raise ValueError(
            f"monotonic_cst has shape {given.size} but the input data X has {n_features} features."
        )
    if given.ndim != 1 or not np.isin(given, (-1, 0, 1)).all():
        found = np.unique(given) if given.ndim == 1 else repr(monotonic_cst)
        raise ValueError(
            f"monotonic_cst must be None or an array-like of -1, 0 or 1, but got {found}"
        )
    for feature in np.flatnonzero(given).tolist():
        if schema.columns[feature].levels and not schema.columns[feature].is_ordered:
            name = schema.names[feature] if schema.names else feature
            raise ValueError(
                f"monotonic_cst constrains column {name!r}, whose categories have no order. Set "
                "its entry to 0, or give the column an ordered dtype (pandas: "
                "CategoricalDtype(levels, ordered=True); polars: Enum(levels))."
            )
    return [int(direction) for direction in given]
