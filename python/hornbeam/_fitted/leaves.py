"""What a forest's leaves hold beside their values."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import Matrix, Problem
from .._threads import n_threads
from .state import Fitted

Arrays: TypeAlias = dict[str, NDArray[Any]]


class CriterionNeededError(ValueError):
    """A model is whole, but can't answer without an object that its file could not hold."""


class Leaves:
    """Leaves that hold nothing more. A forest with other answers than a mean has a subclass."""

    contents = _core.LeafContents.NOTHING
    """What the core is to keep in the trees themselves."""

    def filled(self, forest: _core.Forest, problem: Problem, n_jobs: int | None) -> Arrays:
        """Collect from the training rows what `Fitted.arrays` is to hold."""
        return {}

    def opened(self, fitted: Fitted, n_jobs: int | None) -> Any:
        """Check the arrays, which may come from a file, and make `Fitted.leaves` of them."""

    def out_of_bag(
        self, fitted: Fitted, X: Matrix, bagging: _core.Bagging, n_jobs: int | None
    ) -> NDArray[np.float64]:
        """Predict the training rows from the trees that left them out."""
        return _core.out_of_bag_values(fitted.forest, X, bagging, n_threads(n_jobs))

    def check_warm_start(self, earlier: Fitted, problem: Problem, n_jobs: int | None) -> None:
        """Raise if trees that are grown on this problem can't join the earlier ones."""

    def of_tree(self, arrays: Arrays, index: int) -> Arrays:
        """Take one tree's part."""
        return {}

    def joined(self, parts: list[Arrays]) -> Arrays:
        """Undo `of_tree`."""
        return {}
