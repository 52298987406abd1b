"""What a forest's leaves hold beside their values."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

from .. import _core
from .._intake import Problem
from .state import Fitted

Arrays: TypeAlias = dict[str, NDArray[Any]]


class Leaves:
    """Leaves that hold nothing more. A forest with other answers than a mean has a subclass."""

    def filled(self, forest: _core.Forest, problem: Problem, n_jobs: int | None) -> Arrays:
        """Collect from the training rows what `Fitted.arrays` is to hold."""
        return {}

    def opened(self, fitted: Fitted, n_jobs: int | None) -> Any:
        """Check the arrays, which may come from a file, and make `Fitted.leaves` of them."""

    def check_warm_start(self, earlier: Fitted, problem: Problem, n_jobs: int | None) -> None:
        """Raise if trees that are grown on this problem can't join the earlier ones."""

    def of_tree(self, arrays: Arrays, index: int) -> Arrays:
        """Take one tree's part."""
        return {}

    def joined(self, parts: list[Arrays]) -> Arrays:
        """Undo `of_tree`."""
        return {}
