"""Share each prediction out among the features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._fitted.state import Fitted
from .._intake import features_as_passed
from .._progress import Progress


def expected_value(fitted: Fitted) -> float | NDArray[np.float64]:
    """Give the prediction with no feature known."""
    values = _core.expected_values(fitted.forest)
    return values if _explains_several(fitted.forest) else float(values[0])


def shap_values(
    fitted: Fitted, X: Any, estimator_name: str, n_threads: int, progress: Progress
) -> NDArray[np.float64]:
    """Compute path-dependent SHAP values, in the order of the columns of X."""
    matrix = fitted.read(X, estimator_name)
    with progress as on_progress:
        values = _core.shap_values(fitted.forest, matrix, n_threads, on_progress)
    values = values[:, features_as_passed(X, fitted.schema)]
    return values if _explains_several(fitted.forest) else values[..., 0]


def _explains_several(forest: _core.Forest) -> bool:
    return bool(forest.n_classes) or forest.n_outputs > 1
