"""Read y."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from .readings import refuse_lookalike_classes
from .schema import Array
from .vectors import Vectors

_MIN_ROWS_TO_WARN = 21


@dataclass
class Targets:
    """What a model learns to predict.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_outputs)
        C-contiguous float64. For a classifier, indices into `classes`.
    classes : list of ndarray or None
        The sorted labels of each output; None for a regressor.
    """

    values: Array
    classes: list[Array] | None = None

    def numbered_as(self, classes: list[Array] | None) -> "Targets | None":
        """Index into other lists of the same labels, or return None if they are not the same."""
        own, others = self.classes or [], classes or []
        if [set(x.tolist()) for x in own] != [set(x.tolist()) for x in others]:
            return None
        values = self.values.copy() if own else self.values
        for indices, labels, wanted in zip(values.T, own, others, strict=False):
            positions = {label: position for position, label in enumerate(wanted.tolist())}
            indices[:] = np.take([positions[x] for x in labels.tolist()], indices.astype(np.intp))
        return Targets(values, classes)


def read_numbers(y: Any, n_rows: int) -> Targets:
    """Read the targets of a regressor, which must be finite numbers."""
    return Targets(_open(y, n_rows).finite_floats())


def read_classes(y: Any, n_rows: int) -> Targets:
    """Read the targets of a classifier, which may be labels of any type that can be sorted."""
    outputs = _open(y, n_rows)
    values, classes = np.empty((n_rows, len(outputs.columns))), []
    for index, column in enumerate(outputs.columns):
        distinct, positions = outputs.factorize(column)
        refuse_lookalike_classes(distinct.tolist())
        labels, ranks = _sort_classes(distinct)
        ranks.astype(np.float64).take(positions, out=values[:, index], mode="clip")
        classes.append(labels)
    if n_rows >= _MIN_ROWS_TO_WARN and max(map(len, classes)) > round(n_rows / 2):
        warnings.warn(
            "The number of unique classes is greater than 50% of the number of samples. "
            "Is y the target of a regression?",
            stacklevel=3,
        )
    return Targets(values, classes)


def _open(y: Any, n_rows: int) -> Vectors:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    return Vectors.open(y, "y", n_rows)


def _sort_classes(distinct: Array) -> tuple[Array, Array]:
    if distinct.dtype.kind == "f" and len(fractions := distinct[distinct % 1 != 0]):
        raise ValueError(
            f"Unknown label type: continuous. A classifier needs discrete classes, but y holds "
            f"{fractions[0]}. Use a regressor, or convert the labels to text."
        )
    try:
        return np.unique(distinct, return_inverse=True)
    except TypeError as error:
        types = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise ValueError(
            f"Unknown label type: y holds {types}, which can't be sorted. Convert it to one type."
        ) from error
