"""What an estimator's criterion means for a fit: whether it suits, and how long it takes."""

import math
import warnings
from typing import Any

from .. import _core
from .._criteria.custom import Criterion
from .._criteria.lookup import look_up
from .._intake import Problem

_FEWEST_ROWS_FOR_THREADS = 5000
_MOST_THREADS = 4

_SECONDS_PER_CALL = 20e-6
_SECONDS_PER_ROW = 5e-9


def core_criterion(estimator: Any, problem: Problem) -> _core.Criterion:
    """Make the criterion that an estimator names or holds, and see that it suits the fit."""
    criterion = look_up(estimator._criterion(), problem, type(estimator).__name__)
    if problem.classes is None:
        _check_for_regression(estimator, criterion, problem)
    if problem.side_data is not None and not criterion.reads_side_data(problem.targets()):
        warnings.warn(
            f"side_data has no effect, because the criterion {estimator.criterion!r} does not read "
            "it. To weigh rows, pass sample_weight; to split on a column, add it to X.",
            stacklevel=3,
        )
    _warn_if_slow(estimator, problem)
    return criterion


def _check_for_regression(estimator: Any, criterion: _core.Criterion, problem: Problem) -> None:
    if criterion.needs_classes:
        raise ValueError(
            f"{estimator.criterion!r} is a criterion for classification, but "
            f"{type(estimator).__name__} is a regressor."
        )
    oob_score = getattr(estimator, "oob_score", False)
    if oob_score and not callable(oob_score):
        n_values, n_outputs = criterion.n_values(problem.targets()), problem.y.shape[1]
        if n_values != n_outputs:
            raise ValueError(
                f"oob_score={oob_score!r} compares predictions with y, but {estimator.criterion!r} "
                f"predicts {n_values} numbers for a row and y has {n_outputs}. Pass a function "
                "oob_score(y, predicted) instead."
            )


def calls_python(criterion: _core.Criterion) -> bool:
    """Tell whether the formula that scores splits runs through NumPy."""
    if isinstance(criterion, _core.PythonAdditive):
        return criterion.formula in criterion.untraced
    return isinstance(criterion, _core.PythonGradient) and bool(criterion.untraced)


def growth_threads(estimator: Any, criterion: _core.Criterion, problem: Problem) -> int:
    """Count the threads worth growing with. Those that only wait for the GIL cost time."""
    if isinstance(criterion, _core.PythonRowwise):
        return 1  # Which also lets Ctrl-C through in the middle of a scan.
    allowed: int = estimator._n_threads()
    if not calls_python(criterion) or (getattr(estimator, "n_jobs", None) or 0) > 0:
        return allowed
    # Only with many open nodes does a call cover enough splits to leave other threads some work.
    has_large_blocks = (
        isinstance(criterion, _core.PythonAdditive)
        and criterion.untraced.keys() != {"value"}
        and hasattr(estimator, "n_estimators")
        and estimator.max_leaf_nodes is None
        and problem.n_rows >= _FEWEST_ROWS_FOR_THREADS
    )
    return min(allowed, _MOST_THREADS) if has_large_blocks else 1


def _warn_if_slow(estimator: Any, problem: Problem) -> None:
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
            "the loss is a function of sums, or hornbeam.GradientCriterion if it has a "
            "derivative.",
            stacklevel=2,
        )
