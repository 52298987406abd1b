"""Explaining single predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import features_as_passed
from .base import Model


class ShapValues(Model):
    """Shares each prediction out among the features."""

    @property
    def expected_value_(self) -> float | NDArray[np.float64]:
        """The prediction with no feature known: the leaves' mean, by their training weight.

        A number, or one for each entry on the last axis of `shap_values`.
        """
        forest = self._state().forest
        values = _core.expected_values(forest)
        return values if _explains_several(forest) else float(values[0])

    def shap_values(self, X: Any) -> NDArray[np.float64]:
        """Compute how far each feature moved each prediction from `expected_value_`.

        These are exact path-dependent SHAP values: where a feature is taken as unknown, both
        sides of its splits count by their training weight.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_features) or (n_rows, n_features, n_values)
            Features are in the order of the columns of `X`.
            The last axis has a regressor's outputs, if it has several, or a classifier's classes,
            output after output. The sum over the features plus `expected_value_` is the result of
            `predict` or `predict_proba`.
        """
        fitted = self._state()
        forest, matrix = fitted.forest, self._read(fitted, X)
        with self._progress("SHAP values") as on_progress:
            values = _core.shap_values(forest, matrix, self._n_threads(), on_progress)
        values = values[:, features_as_passed(X, fitted.schema)]
        return values if _explains_several(forest) else values[..., 0]


def _explains_several(forest: _core.Forest) -> bool:
    return bool(forest.n_classes) or forest.n_outputs > 1
