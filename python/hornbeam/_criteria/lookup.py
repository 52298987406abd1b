"""From the `criterion` parameter to the core's object."""

from collections.abc import Callable
from typing import Any

from sklearn.utils._param_validation import InvalidParameterError

from .. import _core
from .._intake import Problem
from .base import CriterionBase, output_names_of

CLASSIFICATION = {"gini": _core.Gini, "entropy": _core.Entropy, "log_loss": _core.Entropy}
REGRESSION = {
    "squared_error": _core.SquaredError,
    "friedman_mse": _core.SquaredError,
    "absolute_error": _core.AbsoluteError,
    "poisson": _core.Poisson,
}
MORE_CLASSIFICATION = {"hellinger": _core.Hellinger}
MORE_REGRESSION: dict[str, Callable[[], _core.Criterion]] = {
    "huber": _core.Huber,
    "quantile": _core.Quantile,
    "treatment_effect": _core.TreatmentEffect,
    "tweedie": _core.Tweedie,
    "uplift": _core.Uplift,
}
"""These are `hornbeam.criteria` with their defaults. A plugin may take such a name for its own."""
REGISTERED: dict[str, Callable[[], CriterionBase]] = {}
"""The names that plugins have added."""


def look_up(criterion: Any, problem: Problem, estimator_name: str) -> _core.Criterion:
    """Make the core's criterion of an object or of a built-in's name."""
    built_in: dict[str, Callable[[], _core.Criterion]] = (
        {**REGRESSION, **MORE_REGRESSION}
        if problem.classes is None
        else {**CLASSIFICATION, **MORE_CLASSIFICATION}
    )
    if isinstance(criterion, CriterionBase):
        core = criterion._to_core(problem)
        if bool(criterion.estimates_y) != core.estimates_y:
            raise TypeError(
                f"{type(criterion).__name__} cannot change estimates_y: its base class is "
                "compiled, and the C++ method of that name decides."
            )
        if (names := output_names_of(criterion)) != tuple(core.output_names):
            raise TypeError(
                f"{type(criterion).__name__} cannot set output_names to {names}: its base class is "
                "compiled, and the C++ method of that name decides."
            )
        return core
    if isinstance(criterion, str) and criterion in built_in:
        return built_in[criterion]()
    subject = f"The 'criterion' parameter of {estimator_name}"
    if isinstance(criterion, str) and criterion in {*MORE_CLASSIFICATION, *MORE_REGRESSION}:
        raise InvalidParameterError(
            f"{subject} must be a str among {sorted(built_in)}. Got {criterion!r} instead, which "
            f"is for a {'classifier' if problem.classes is None else 'regressor'}."
        )
    if isinstance(criterion, type) and issubclass(criterion, CriterionBase):
        raise InvalidParameterError(
            f"{subject} must be an instance, not a class: write {criterion.__name__}()."
        )
    raise InvalidParameterError(
        f"{subject} must be a str among {sorted({*built_in, *REGISTERED})} or an instance of a "
        f"criterion, from hornbeam.criteria or of your own. Got {criterion!r} instead. "
        "A plugin's name is known only in the process that loaded it: in a parameter grid for "
        "worker processes, list an instance of its class."
    )


def described_by(criterion: Any) -> Any:
    """Give the object that has a criterion's attributes, also for a built-in's name."""
    is_named = isinstance(criterion, str) and criterion in MORE_REGRESSION
    return MORE_REGRESSION[criterion]() if is_named else criterion


def name_if_not_of_y(criterion: Any) -> str | None:
    """Name a criterion, or the one that a text names, if its value is no estimate of y."""
    described = described_by(criterion)
    return None if getattr(described, "estimates_y", True) else type(described).__name__
