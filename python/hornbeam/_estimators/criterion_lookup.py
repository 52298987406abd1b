"""From the `criterion` parameter to the core's object."""

import warnings
from collections.abc import Callable
from typing import Any

from sklearn.base import is_classifier
from sklearn.utils._param_validation import InvalidParameterError

from .. import _core
from .._criteria.base import CriterionBase
from .criterion_costs import warn_if_slow
from .problem import Problem

CLASSIFICATION = {"gini": _core.Gini, "entropy": _core.Entropy, "log_loss": _core.Entropy}
REGRESSION = {
    "squared_error": _core.SquaredError,
    "friedman_mse": _core.SquaredError,
    "absolute_error": _core.AbsoluteError,
    "poisson": _core.Poisson,
}
REGISTERED: dict[str, Callable[[], CriterionBase]] = {}
"""The names that plugins have added."""
CARRIED_KEY = "_plugin_criteria"
"""Where an estimator from another process keeps the criterion that it names."""


def plugin_named(estimator: Any) -> CriterionBase | None:
    """Find the plugin's criterion that an estimator names: in this process, or else in itself."""
    name = estimator.criterion
    if not isinstance(name, str):
        return None
    if name in REGISTERED:
        return REGISTERED[name]()
    carried: dict[str, CriterionBase] = vars(estimator).get(CARRIED_KEY, {})
    return carried.get(name)


def core_criterion(estimator: Any, problem: Problem) -> _core.Criterion:
    """Make the criterion that an estimator names or holds, and see that it suits the fit."""
    criterion = look_up(estimator, problem)
    if problem.classes is None:
        _check_for_regression(estimator, criterion, problem)
    if problem.side_data is not None and not criterion.reads_side_data(problem.targets()):
        warnings.warn(
            f"side_data has no effect, because the criterion {estimator.criterion!r} does not read "
            "it. To weigh rows, pass sample_weight; to split on a column, add it to X.",
            stacklevel=3,
        )
    warn_if_slow(estimator, problem)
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
                f"oob_score=True compares predictions with y, but {estimator.criterion!r} predicts "
                f"{n_values} numbers for a row and y has {n_outputs}. Pass a function "
                "oob_score(y, predicted) instead."
            )


def look_up(estimator: Any, problem: Problem) -> _core.Criterion:
    """Make the criterion that an estimator names or holds, without checks or warnings."""
    criterion = estimator.criterion
    built_in = CLASSIFICATION if is_classifier(estimator) else REGRESSION
    if isinstance(criterion, CriterionBase):
        core = criterion._to_core(problem)
        if bool(criterion.estimates_y) != core.estimates_y:
            raise TypeError(
                f"{type(criterion).__name__} cannot change estimates_y: its base class is "
                "compiled, and the C++ method of that name decides."
            )
        return core
    if isinstance(criterion, str) and criterion in built_in:
        return built_in[criterion]()
    if (named := plugin_named(estimator)) is not None:
        return named._to_core(problem)
    subject = f"The 'criterion' parameter of {type(estimator).__name__}"
    if isinstance(criterion, type) and issubclass(criterion, CriterionBase):
        raise InvalidParameterError(
            f"{subject} must be an instance, not a class: write {criterion.__name__}()."
        )
    raise InvalidParameterError(
        f"{subject} must be a str among {sorted([*built_in, *REGISTERED])} or an instance of a "
        f"criterion, from hornbeam.criteria or of your own. Got {criterion!r} instead. "
        "A plugin's name is known only in the process that loaded it: in a parameter grid for "
        "worker processes, list an instance of its class."
    )
