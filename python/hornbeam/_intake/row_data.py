"""Read the optional arguments of `fit`."""

from numbers import Real
from typing import Any

import numpy as np

from .schema import Array
from .vectors import Vectors


def read_weights(sample_weight: Any, n_rows: int) -> Array | None:
    """Return float64 weights, which must be finite, not negative and not all zero."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, float(sample_weight))
    weights = _open_flat(sample_weight, "sample_weight", n_rows).finite_floats().ravel()
    if weights.min() < 0:
        row = np.argmax(weights < 0)
        raise ValueError(
            f"Negative values in data passed to `sample_weight`: row {row} has {weights[row]}."
        )
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def read_groups(groups: Any, n_rows: int) -> Array | None:
    """Return uint32 codes, numbered by first appearance so that the labels' type can't matter."""
    if groups is None:
        return None
    labels = _open_flat(groups, "groups", n_rows)
    _, positions = labels.factorize(labels.columns[0])
    _, first_rows = np.unique(positions, return_index=True)
    codes: Array = first_rows.argsort().argsort().astype(np.uint32)[positions]
    return codes


def read_side_data(side_data: Any, n_rows: int) -> Array | None:
    """Return C-contiguous float64 of the same shape, with times as seconds and gaps as NaN."""
    if side_data is None:
        return None
    vectors = Vectors.open(side_data, "side_data", n_rows)
    values = vectors.floats(allow_times=True)
    return values.ravel() if vectors.is_flat else values


def _open_flat(data: Any, name: str, n_rows: int) -> Vectors:
    vectors = Vectors.open(data, name, n_rows)
    if not vectors.is_flat:
        raise ValueError(f"{name} must be 1D, but has shape {(n_rows, len(vectors.columns))}.")
    return vectors
