"""A forest that predicts the whole distribution of the target."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._fitted.quantiles import (
    QuantileLeaves,
    out_of_bag_quantiles,
    predict_interval,
    predict_quantiles,
)
from . import methods
from .declaration import public
from .forest_base import Forest
from .tasks import Regressor
from .trees import DecisionTreeRegressor


@public
class RandomForestQuantileRegressor(Regressor, Forest):
    """A random forest that also predicts any quantiles of the target, such as an interval's ends.

    Each tree spreads an equal weight over the training rows in a new row's leaf (Meinshausen,
    2006). So the model, and its file, keep the training targets.
    """

    min_samples_leaf: int | float = 5
    max_features: int | float | str | None = 1.0

    _tree_class = DecisionTreeRegressor
    _leaves = QuantileLeaves()
    oob_permutation_importance = methods.oob_permutation_importance

    def predict(self, X: Any, quantiles: ArrayLike | None = None) -> NDArray[np.float64]:
        """Predict the mean of the target, or its quantiles.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        quantiles : float or array-like of shape (n_quantiles,), optional
            Levels from 0 to 1. Without them the result is that of `RandomForestRegressor`.

        Returns
        -------
        ndarray of shape (n_rows, n_quantiles) or (n_rows, n_outputs, n_quantiles)
            The last axis is there only for a list of levels.
        """
        if quantiles is None:
            return super().predict(X)
        fitted, progress = self._state(), self._progress("Quantiles")
        return predict_quantiles(fitted, self._read(fitted, X), quantiles, self.n_jobs, progress)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> NDArray[np.float64]:
        """Predict intervals that hold a given share of new rows' targets.

        Their ends are the quantiles of some level and of 1 less that. The level is the one at
        which the intervals of the out-of-bag rows cover that share.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        coverage : float, default=0.9

        Returns
        -------
        ndarray of shape (n_rows, 2) or (n_rows, n_outputs, 2)
        """
        fitted, progress = self._state(), self._progress("Intervals")
        return predict_interval(fitted, self._read(fitted, X), coverage, self.n_jobs, progress)

    def oob_quantiles(self, quantiles: ArrayLike) -> NDArray[np.float64]:
        """Predict each training row's quantiles from the trees that left it out.

        Neither a row's own target counts nor those of its group, so these show how often an
        interval would cover new rows.

        Parameters
        ----------
        quantiles : float or array-like of shape (n_quantiles,)

        Returns
        -------
        ndarray
            Shaped as by `predict`, with NaN for a row that no tree left out or that has no weight.
        """
        progress = self._progress("Quantiles")
        return out_of_bag_quantiles(self._state(), quantiles, self.n_jobs, progress)
