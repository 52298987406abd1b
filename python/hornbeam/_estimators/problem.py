"""One call's training data, in the form that the core reads."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight

from .. import _core
from .._intake import Matrix, Schema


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

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.y)

    def targets(self) -> _core.Targets:
        """Give all but the features to the core."""
        n_classes = [len(labels) for labels in self.classes or ()]
        return _core.Targets(self.y, n_classes, self.weights, self.side_data, self.groups)

    def balancing_weights(self) -> NDArray[np.float64]:
        """Compute the class weights that give each class the same total weight."""
        return _core.balanced_class_weights(self.targets())

    def listed_weights(self, class_weight: Any) -> NDArray[np.float64]:
        """Read a dict of weights by label, or a list with one dict for each output."""
        classes = self.classes or []
        dicts = class_weight if isinstance(class_weight, list) else [class_weight]
        if len(classes) > 1 and isinstance(class_weight, dict):
            raise ValueError("For multi-output, class_weight should be a list of dicts.")
        if len(dicts) != len(classes):
            raise ValueError(
                "For multi-output, number of elements in class_weight should match number of "
                f"outputs. Got {len(dicts)} element(s) while having {len(classes)} outputs."
            )
        return np.concatenate(
            [
                compute_class_weight(by_label, classes=labels, y=labels)
                for by_label, labels in zip(dicts, classes, strict=True)
            ]
        )

    def weighted(self, class_weights: NDArray[np.float64]) -> Self:
        """Multiply each row's weight by those of its classes."""
        if not (np.isfinite(class_weights) & (class_weights >= 0)).all():
            raise ValueError("class_weight must hold finite weights that are not negative.")
        return replace(self, weights=_core.apply_class_weights(self.targets(), class_weights))
