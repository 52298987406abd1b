"""A forest that estimates the effect of a treatment."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from .. import _core
from .._fitted.effects import PROPENSITY, AverageEffect, average_effect, effect_arrays
from .._fitted.state import Fitted
from .._intake import Problem, parameters, read_dose, refuse_unmatched_rows
from .declaration import public
from .forest_base import Grow
from .generalized_forest import GeneralizedForest

_COLUMNS = ("treatment", "instrument", "propensity")
_REQUESTS = dict.fromkeys((*_COLUMNS, "groups"), True)
_FEWEST_UNITS = 10


@public
class CausalForest(GeneralizedForest):
    """Estimates how the effect of a treatment on y varies with the features.

    It first takes out of y and the treatment what the features explain, and then grows a
    `GeneralizedForest` of `criteria.TreatmentEffect` on what is left. The features must hold
    everything that moves both the treatment and y, unless there is an instrument.
    """

    criterion: ClassVar[str] = "treatment_effect"  # type: ignore[misc]
    bootstrap: ClassVar[bool] = True  # type: ignore[misc]
    oob_score: ClassVar[bool] = False  # type: ignore[misc]

    _own_attributes = GeneralizedForest._own_attributes | {
        "propensity_": ("ndarray", "Each training row's, as it was given or estimated.")
    }
    __metadata_request__fit: ClassVar[dict[str, Any]] = _REQUESTS
    __metadata_request__score: ClassVar[dict[str, Any]] = _REQUESTS

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        treatment: Any = None,
        instrument: Any = None,
        propensity: Any = None,
        groups: Any = None,
    ) -> Self:
        """Centre the rows, and grow the forest.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
            What was known before the treatment.
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
        treatment : array-like of shape (n_rows,)
            True or 1 for the treated and 0 for controls, or any dose.
        instrument : array-like of shape (n_rows,), optional
            What moves the treatment, and y only through that, such as a randomised invitation.
        propensity : float or array-like of shape (n_rows,), optional
            The known chance of treatment, or mean dose, given X. With an instrument, the same for
            the instrument. By default it is estimated.
        groups : array-like of shape (n_rows,), optional
            Labels of rows that are not independent. Standard errors are clustered by them.

        Returns
        -------
        self
        """
        columns = dict(zip(_COLUMNS, (treatment, instrument, propensity), strict=True))
        return self._fit(self._grow, X, y, sample_weight, groups, **columns)

    def average_effect(self, mask: Any = None) -> AverageEffect:
        """Estimate the mean effect over the training rows, in a doubly robust way.

        With an instrument, each row's effect is that on people like it whom the instrument moves.

        Parameters
        ----------
        mask : array-like of shape (n_training_rows,), optional
            True for the rows to average, by position. Choose them by their features, not by their
            outcomes.

        Returns
        -------
        effect, std : float
            The estimate and its standard error.
        """
        return average_effect(self._state(), mask)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        treatment: Any = None,
        instrument: Any = None,
        propensity: Any = None,
        groups: Any = None,
    ) -> float:
        """Compute minus the R-loss of rows that were held out. The arguments are those of `fit`.

        The rows are centred among themselves, in the same way for any model. So scores of the same
        rows can be compared, though noise makes up most of each.
        """
        effects = self.predict(X)
        columns = dict(zip(_COLUMNS, (treatment, instrument, propensity), strict=True))
        refuse_unmatched_rows(X=X, **columns)
        problem = self._with_columns(self._read_problem(X, y, sample_weight, None, groups), columns)
        options, threads = self._tree_options(problem), self._n_threads()
        return -_core.r_loss(*_taken_apart(problem), effects, options, threads)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _with_columns(self, problem: Problem, columns: dict[str, Any]) -> Problem:
        given = {name: columns[name] for name in _COLUMNS if columns.get(name) is not None}
        if "treatment" not in given:
            raise TypeError(
                "CausalForest needs the keyword treatment=, for fit and for score; the third "
                "argument is sample_weight. A search or a pipeline passes it on after "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        if "propensity" in given and np.ndim(given["propensity"]) == 0:
            given["propensity"] = np.full(problem.n_rows, given["propensity"])
        read = [read_dose(column, name, problem.n_rows) for name, column in given.items()]
        return replace(problem, side_data=np.column_stack(read), side_columns=tuple(given))

    def _grown(self, earlier: Fitted | None, problem: Problem, grow: Grow) -> Fitted:
        with self._progress("Centring") as on_progress:
            residuals = _core.Residuals(
                *_taken_apart(problem),
                self._tree_options(problem),
                self.n_estimators,
                parameters.seed(self.random_state),
                self._n_threads(),
                on_progress,
            )
        if residuals.fewest_units() < _FEWEST_UNITS:
            warnings.warn(
                f"An arm has only {residuals.fewest_units()} rows, or groups of rows, so the "
                "standard errors will be too small.",
                stacklevel=4,
            )
        centred = replace(
            problem, y=residuals.y(), side_data=residuals.side_data(), side_columns=()
        )
        fitted = super()._grown(earlier, centred, grow)
        effects = fitted.attributes()["oob_prediction_"]
        return replace(fitted, arrays=fitted.arrays | effect_arrays(residuals, effects))

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        found = super()._attributes_of(fitted)
        if PROPENSITY in fitted.arrays:
            found["propensity_"] = fitted.arrays[PROPENSITY].copy()
        return found


def _taken_apart(problem: Problem) -> tuple[Any, _core.Targets, list[NDArray[np.float64] | None]]:
    """Give the table, the targets, and the columns of the treatment."""
    columns = dict(zip(problem.side_columns, np.asarray(problem.side_data).T, strict=True))
    return problem.X, replace(problem, side_data=None).targets(), list(map(columns.get, _COLUMNS))
