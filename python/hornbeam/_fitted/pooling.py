"""Leaves that hold means, and the estimates that follow from pooling them."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._criteria.estimands import estimand_of
from .._intake import Matrix, Problem
from .._threads import n_threads
from .._unpickle import SavedByName
from .leaves import Arrays, CriterionNeededError, Leaves
from .state import Fitted, squeezed

# The names of the estimand's arrays in a model file.
FORMULA = "estimand.formula"
_EXAMPLE = "estimand.example"


class PooledLeaves(Leaves):
    """Keeps the criterion's `value`, as far as a file can hold it."""

    contents = _core.LeafContents.MEANS

    def __init__(self, criterion: Any, resolve: Callable[[Any], Any]) -> None:
        """`resolve` turns the name of a plugin's criterion into that."""
        self._criterion, self._resolve = criterion, resolve

    def filled(self, forest: _core.Forest, problem: Problem, n_jobs: int | None) -> Arrays:
        formula, example = estimand_of(self._resolve(self._criterion), forest).stored(forest)
        return {FORMULA: formula, _EXAMPLE: example}

    def opened(self, fitted: Fitted, n_jobs: int | None) -> _core.GeneralizedForest:
        def supply(name: bytes) -> _core.Estimand:
            own = fitted.tree_parameters[0]["criterion"]
            own = self._resolve(own.name if isinstance(own, SavedByName) else own)
            if isinstance(own, str):
                raise CriterionNeededError(
                    "The file holds only the name of this forest's criterion, "
                    f"{name.decode(errors='replace')}, as its value is in C++ or was not traced. "
                    "Pass it to hornbeam.load(path, criterion=...)."
                )
            return estimand_of(own, fitted.forest)

        if not {FORMULA, _EXAMPLE} <= fitted.arrays.keys():
            raise ValueError("a generalized forest needs its estimand")
        stored = fitted.arrays[FORMULA], fitted.arrays[_EXAMPLE]
        return _core.GeneralizedForest(fitted.forest, *stored, supply)

    def out_of_bag(
        self, fitted: Fitted, X: Matrix, bagging: _core.Bagging, n_jobs: int | None
    ) -> NDArray[np.float64]:
        return self.opened(fitted, n_jobs).predict_out_of_bag(X, bagging, n_threads(n_jobs))

    def of_tree(self, arrays: Arrays, index: int) -> Arrays:
        return {name: arrays[name] for name in (FORMULA, _EXAMPLE)}

    def joined(self, parts: list[Arrays]) -> Arrays:
        for index, part in enumerate(parts):
            if FORMULA not in part or not np.array_equal(part[FORMULA], parts[0][FORMULA]):
                raise ValueError(
                    "The estimators_ of a generalized forest must come from such forests, whose "
                    f"criteria have one value, but entry {index} does not."
                )
        return parts[0]


def estimate(fitted: Fitted, X: Matrix, return_std: bool, n_jobs: int | None) -> Any:
    """Give the estimates, or those and their standard errors."""
    core = cast(_core.GeneralizedForest, fitted.leaves)
    values, errors = map(squeezed, core.predict(X, bool(return_std), n_threads(n_jobs)))
    return (values, errors) if return_std else values
