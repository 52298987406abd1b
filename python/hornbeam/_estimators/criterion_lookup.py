"""From the `criterion` parameter to the core's object."""

from typing import Any

from sklearn.base import is_classifier
from sklearn.utils._param_validation import InvalidParameterError

from .. import _core

CLASSIFICATION = {"gini": _core.Gini, "entropy": _core.Entropy, "log_loss": _core.Entropy}
REGRESSION = {
    "squared_error": _core.SquaredError,
    "friedman_mse": _core.SquaredError,
    "absolute_error": _core.AbsoluteError,
    "poisson": _core.Poisson,
}


def core_criterion(estimator: Any) -> _core.Criterion:
    """Make the criterion that an estimator names."""
    known = CLASSIFICATION if is_classifier(estimator) else REGRESSION
    if not isinstance(estimator.criterion, str) or estimator.criterion not in known:
        raise InvalidParameterError(
            f"The 'criterion' parameter of {type(estimator).__name__} must be a str among "
            f"{sorted(known)}. Got {estimator.criterion!r} instead."
        )
    return known[estimator.criterion]()
