"""Everything that fitting produces."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class OutOfBag:
    """Each training row's values from the trees that left it out, and their score."""

    values: NDArray[np.float64]
    score: float


@dataclass(frozen=True)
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
