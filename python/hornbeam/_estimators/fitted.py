"""Everything that fitting produces."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import Schema


@dataclass(frozen=True)
class Bags:
    """What it takes to draw each tree's bootstrap again."""

    n_rows: int
    weights: NDArray[np.float64] | None
    groups: NDArray[np.uint32] | None
    n_draws: int

    def bagging(self) -> _core.Bagging:
        """Make the core's object that draws them."""
        return _core.Bagging(self.n_rows, self.weights, self.groups, self.n_draws)

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Bags)
            and all(map(np.array_equal, vars(self).values(), vars(other).values()))
        )


@dataclass(frozen=True)
class OutOfBag:
    """Each training row's values from the trees that left it out, and their score."""

    values: NDArray[np.float64]
    score: float


@dataclass(frozen=True, eq=False)
class Fitted:
    """An estimator swaps this in whole, so a fit that fails leaves it as it was."""

    forest: _core.Forest
    schema: Schema
    classes: list[NDArray[Any]] | None
    max_features: int
    bags: Bags | None = None
    out_of_bag: OutOfBag | None = None
    is_member: bool = False
    """Whether this is a tree of a forest, which predicts class indices as scikit-learn's does."""
    n_rows: int | None = None
    """The count of training rows. None if it is unknown, or if the trees do not share `bags`."""
    tree_parameters: tuple[dict[str, Any], ...] = ()
    """What each tree of a forest was grown with."""
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Numbers that an estimator adds. They are saved, and `_attributes_of` must check them."""

    def has_classes(self, classes: list[NDArray[Any]] | None) -> bool:
        """Tell whether the model has these labels for each output."""
        own, others = self.classes or [], classes or []
        return len(own) == len(others) and all(map(np.array_equal, own, others))

    def has_rows(self, n_rows: int | None, bags: Bags | None) -> bool:
        """Tell whether the trees took their rows in this way."""
        return self.n_rows == n_rows and self.bags == bags
