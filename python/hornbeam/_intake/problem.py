"""One call's training data, in the form that the core reads."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .schema import Matrix, Schema


@dataclass(frozen=True)
class Problem:
    """The checked arguments of `fit`."""

    schema: Schema
    X: Matrix
    y: NDArray[np.float64]
    classes: list[NDArray[Any]] | None
    weights: NDArray[np.float64] | None
    side_data: NDArray[np.float64] | None
    groups: NDArray[np.uint32] | None
    side_columns: tuple[str, ...] = ()
    """The names of the side data's columns, if it was a data frame."""
    has_durations: bool = False
    timeline: tuple[Any, ...] = ()
    """For survival: the distinct times of all rows, which are of events, and how many causes."""

    @property
    def n_rows(self) -> int:
        return len(self.y)

    def targets(self) -> _core.Targets:
        """Give all but the features to the core."""
        n_classes = [len(labels) for labels in self.classes or ()]
        return _core.Targets(self.y, n_classes, self.weights, self.side_data, self.groups)

    def with_class_weight(self, class_weight: Any, balances_counts: bool = False) -> Self:
        """Multiply each row's weight by those of its classes.

        A preset gives each class the same total weight, or would if all rows weighed the same.
        """
        if class_weight is None:
            return self
        if isinstance(class_weight, str):
            weighed = replace(self, weights=None) if balances_counts else self
            by_class = _core.balanced_class_weights(weighed.targets())
        else:
            by_class = _listed_weights(class_weight, self.classes or [])
        if not (np.isfinite(by_class) & (by_class >= 0)).all():
            raise ValueError("class_weight must hold finite weights that are not negative.")
        return replace(self, weights=_core.apply_class_weights(self.targets(), by_class))


def _listed_weights(class_weight: Any, classes: list[NDArray[Any]]) -> NDArray[np.float64]:
    """Read a dict of weights by label, or a list with one dict for each output."""
    dicts = class_weight if isinstance(class_weight, list) else [class_weight]
    if len(classes) > 1 and isinstance(class_weight, dict):
        raise ValueError("For multi-output, class_weight should be a list of dicts.")
    if len(dicts) != len(classes):
        raise ValueError(
            "For multi-output, number of elements in class_weight should match number of "
            f"outputs. Got {len(dicts)} element(s) while having {len(classes)} outputs."
        )
    return np.concatenate(list(map(_weights_by_label, dicts, classes)))


def _weights_by_label(by_label: Any, labels: NDArray[Any]) -> NDArray[np.float64]:
    """Give a class that is not listed the weight 1, unless the dict seems to misspell it."""
    if not isinstance(by_label, dict) or not all(isinstance(w, Real) for w in by_label.values()):
        raise ValueError(f"class_weight must map labels to numbers, but holds {by_label!r}.")
    unlisted = np.array([label not in by_label for label in labels])
    if unlisted.any() and len(by_label) > np.count_nonzero(~unlisted):
        raise ValueError(f"The classes, {labels[unlisted].tolist()}, are not in class_weight")
    return np.array([by_label.get(label, 1) for label in labels], np.float64)
