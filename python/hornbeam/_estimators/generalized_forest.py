"""A forest that estimates any function of means, with standard errors."""

from dataclasses import field
from typing import Any, ClassVar, Literal, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from .._fitted.leaves import Leaves
from .._fitted.pooling import PooledLeaves, estimate
from .._intake import Targets, read_numbers
from . import methods
from .declaration import public
from .forest_base import Forest
from .trees import DecisionTreeRegressor


@public
class GeneralizedForest(RegressorMixin, Forest):
    """Estimates the `value` of an `AdditiveCriterion` as a function of the features.

    Its leaves keep the means of the criterion's statistics. The forest averages those, and applies
    `value` once (Athey, Tibshirani and Wager, 2019). Without a `value` it estimates the mean of y.
    """

    n_estimators: int = field(default=2000, kw_only=False)
    criterion: Any = "squared_error"
    min_samples_leaf: int | float = 5
    min_child_fraction: float = 0.05
    max_features: int | float | str | None = 1.0
    max_samples: int | float | None = 0.5
    replace: bool = False
    honest: bool = True
    monotonic_cst: ClassVar[None] = None  # type: ignore[misc]  # Pooling would not keep them.
    warm_start: ClassVar[bool] = False  # type: ignore[misc]  # Statistics could change meaning.

    _tree_class = DecisionTreeRegressor
    _always_predicts_out_of_bag = True
    # A search that splits by groups must not leave the standard errors unclustered.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": True}
    _own_parameters: ClassVar[dict[str, tuple[str, str]]] = {
        "criterion": ("str or AdditiveCriterion", "What is estimated, and how rows are split.")
    }
    _own_attributes: ClassVar[dict[str, tuple[str, str]]] = {
        "oob_prediction_": ("ndarray", "From the trees that left each row out, or NaN if none.")
    }

    score = methods.r2
    _score_out_of_bag = methods.score_out_of_bag

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False) -> NDArray[np.float64]: ...
    @overload
    def predict(
        self, X: Any, return_std: Literal[True]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Estimate the value for each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        return_std : bool, default=False
            Also give the standard errors. They need at least 10 trees, each of which draws at most
            half of the rows, without replacement.

        Returns
        -------
        estimate : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        std : ndarray of the same shape
            Only with `return_std`.
        """
        fitted = self._state()
        return estimate(fitted, self._read(fitted, X), return_std, self.n_jobs)

    @property
    def _leaves(self) -> Leaves:
        return PooledLeaves(self.criterion, self._resolved)

    def _read_targets(self, y: Any, n_rows: int) -> Targets:
        return read_numbers(y, n_rows)
