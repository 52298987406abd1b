"""The rows that each tree drew, and predictions for those that it left out."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._intake import Problem, parameters
from .state import Bags, Fitted, OutOfBag

NEEDS_THE_SAME_ROWS = (
    "With warm_start, oob_score needs the rows, targets, weights, groups and max_samples of the "
    "earlier fit, in the same order: without them it is not known which rows its trees left out."
)


def bags_of(
    problem: Problem, bootstrap: bool, max_samples: float | None, replaces: bool
) -> Bags | None:
    """Note what the trees draw from, unless that is all rows without weights or groups."""
    weights = None if problem.weights is None else problem.weights.copy()
    if not bootstrap:
        is_plain = weights is None and problem.groups is None
        return None if is_plain else Bags(problem.n_rows, weights, problem.groups, None)
    by_unit: NDArray[Any] | None = None if replaces else weights
    if problem.groups is not None:
        by_unit = np.bincount(problem.groups, by_unit)
    n_units = problem.n_rows if by_unit is None else np.count_nonzero(by_unit)
    if max_samples is None and not replaces:
        n_draws = 0  # The core has the default.
    else:
        n_draws = parameters.draw_count(max_samples, int(n_units))
    checksum = problem.targets().checksum() if problem.n_rows else None
    return Bags(problem.n_rows, weights, problem.groups, n_draws, checksum)


def samples_of(fitted: Fitted) -> list[NDArray[np.int32]]:
    if fitted.n_rows is None:
        raise AttributeError(
            "estimators_samples_ is not known for a forest that was loaded or converted, or "
            "whose trees were drawn from different rows or weights."
        )
    rows = np.arange(fitted.n_rows, dtype=np.int32)
    trees = map(fitted.forest.tree, range(fitted.forest.n_trees))
    if fitted.drawn_bags is None:
        return [rows.copy() for _ in trees]
    bagging = fitted.drawn_bags.bagging()
    return [np.repeat(rows, bagging.counts(tree)) for tree in trees]


@contextmanager
def needing_the_same_rows(earlier: Fitted | None) -> Iterator[None]:
    """Explain why the trees of a warm start don't recognise their training rows."""
    try:
        yield
    except ValueError as error:
        if earlier is None:
            raise
        raise ValueError(NEEDS_THE_SAME_ROWS) from error


def scored(
    values: NDArray[np.float64],
    problem: Problem,
    score: Callable[[NDArray[np.float64], Problem], float] | None,
) -> OutOfBag:
    """Score the values of the rows that some tree left out."""
    if score is None:
        return OutOfBag(values, None)
    left_out = ~np.isnan(values[:, 0])
    n_weighted = problem.n_rows if problem.weights is None else np.count_nonzero(problem.weights)
    if n_unscored := n_weighted - left_out.sum():
        warnings.warn(
            f"Some inputs do not have OOB scores: {n_unscored} rows were in every "
            "tree's bag. They get NaN and are not scored; more trees would cover them.",
            stacklevel=5,
        )
    if not left_out.any():
        return OutOfBag(values, np.nan)
    by_row = {name: getattr(problem, name) for name in ("y", "weights", "side_data", "groups")}
    some = {name: array[left_out] for name, array in by_row.items() if array is not None}
    return OutOfBag(values, score(values[left_out], replace(problem, **some)))
