"""What a criterion written in Python means for the time that a fit takes."""

import math
import warnings
from typing import Any

from .._criteria.custom import AdditiveCriterion, Criterion
from .problem import Problem

_FEWEST_ROWS_FOR_THREADS = 5000
_MOST_THREADS = 4

_SECONDS_PER_CALL = 20e-6
_SECONDS_PER_ROW = 5e-9


def growth_threads(estimator: Any, problem: Problem) -> int:
    """Count the threads worth growing with. Those that only wait for the GIL cost time."""
    allowed: int = estimator._n_threads()
    if isinstance(estimator.criterion, Criterion):
        return 1  # Which also lets Ctrl-C through in the middle of a scan.
    if not isinstance(estimator.criterion, AdditiveCriterion):
        return allowed
    if (getattr(estimator, "n_jobs", None) or 0) > 0:
        return allowed
    # NumPy works without the GIL only on long arrays, and those take many open nodes at once.
    has_large_blocks = (
        hasattr(estimator, "n_estimators")
        and estimator.max_leaf_nodes is None
        and problem.n_rows >= _FEWEST_ROWS_FOR_THREADS
    )
    return min(allowed, _MOST_THREADS) if has_large_blocks else 1


def warn_if_slow(estimator: Any, problem: Problem) -> None:
    """Say how to avoid a quadratic search, if by a rough estimate it will take over a minute."""
    criterion = estimator.criterion
    splitter = getattr(estimator, "_tree_class", estimator).splitter
    if not isinstance(criterion, Criterion) or criterion._has_proxy() or splitter != "best":
        return
    n_rows = problem.n_rows
    n_levels = min(math.log2(n_rows), estimator.max_depth or math.inf)
    per_feature = 2 * n_rows * (n_levels * _SECONDS_PER_CALL + n_rows * _SECONDS_PER_ROW)
    n_features = getattr(estimator, "n_estimators", 1) * estimator._max_features(problem)
    if per_feature * n_features > 60:
        warnings.warn(
            f"{type(criterion).__name__}.node_impurity is called twice for every possible split, "
            "which on this table may take minutes or more. To make it fast, define "
            "proxy_impurity_improvement(rows, cuts), or subclass hornbeam.AdditiveCriterion if "
            "the loss is a function of sums.",
            stacklevel=2,
        )
