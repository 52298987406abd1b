"""What survival trees and forests share: their targets and their answers."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from .. import _core
from .._fitted import survival
from .._fitted.state import Fitted, squeezed
from .._intake import (
    Problem,
    Targets,
    read_outcomes,
    read_outcomes_and_entries,
    read_times,
    read_weights,
    refuse_unmatched_rows,
)
from . import methods
from .base import Model
from .declaration import with_parameters


@with_parameters
class Survival(Model):
    """Predicts risks and curves from the events in the leaves."""

    criterion: Any = "logrank"
    min_samples_split: int | float = 6
    min_samples_leaf: Any = "auto"
    low_memory: bool = False
    monotonic_cst: ClassVar[None] = None  # type: ignore[misc]

    _own_parameters: ClassVar[dict[str, tuple[str, str]]] = {
        "criterion": ('"logrank"', "The log-rank test, summed over any competing causes."),
        "min_samples_leaf": (
            'int, float or "auto"',
            'The fewest rows in a leaf, as a count or a share. "auto" is 3, or 30 with `entry`.',
        ),
        "low_memory": ("bool", "Has no effect: leaves never hold whole curves."),
        "oob_score": (
            "bool or callable",
            "Score the out-of-bag risks: by their concordance, or by `metric(y, risks)`, where y "
            'has the fields "event" and "time".',
        ),
    }
    _own_attributes: ClassVar[dict[str, tuple[str, str]]] = {
        "unique_times_": ("ndarray", "The distinct times of the training rows, ascending."),
        "is_event_time_": ("ndarray", "Which of them are those of an event."),
        "n_causes_": ("int", "The largest code of an event."),
    }

    __metadata_request__fit: ClassVar[dict[str, Any]] = {"entry": True}
    __metadata_request__score: ClassVar[dict[str, Any]] = {"entry": True}

    expected_value_ = property(methods.expected_value)
    shap_values = methods.shap_values
    shap_explanation = methods.shap_explanation

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict each row's risk: its cumulative hazard, summed over the training event times."""
        return squeezed(self._predict_values(self._state(), X))

    def predict_survival(self, X: Any, times: ArrayLike | None = None) -> NDArray[np.float64]:
        """Predict the chance of no event up to some times.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        times : array-like of shape (n_times,), optional
            In any order, and durations if those of y were. By default `unique_times_`.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
            The mean of the leaves' Kaplan-Meier curves.
        """
        return self._curves(self._state(), X, _core.Curve.SURVIVAL, times)[:, 0]

    def predict_cumulative_hazard(
        self, X: Any, times: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Predict the mean of the leaves' Nelson-Aalen hazards, as `predict_survival` does."""
        return self._curves(self._state(), X, _core.Curve.CUMULATIVE_HAZARD, times)[:, 0]

    def predict_cumulative_incidence(
        self, X: Any, times: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Predict the chance of each cause's event up to some times.

        Returns
        -------
        ndarray of shape (n_rows, n_causes, n_times)
            The mean of the leaves' Aalen-Johansen curves. With the survival, they sum to 1.
        """
        return self._curves(self._state(), X, _core.Curve.CUMULATIVE_INCIDENCE, times)

    def predict_survival_function(self, X: Any, return_array: bool = False) -> NDArray[Any]:
        """Give each row's survival as a step function, or at `unique_times_` as an array."""
        return self._functions(X, _core.Curve.SURVIVAL, return_array)

    def predict_cumulative_hazard_function(
        self, X: Any, return_array: bool = False
    ) -> NDArray[Any]:
        """Give each row's hazard as a step function, or at `unique_times_` as an array."""
        return self._functions(X, _core.Curve.CUMULATIVE_HAZARD, return_array)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, entry: Any = None) -> float:
        """Compute Harrell's concordance: how often an event has the higher risk of a pair.

        The other row of a pair is one that is at risk at that time, and so after its `entry`.
        """
        refuse_unmatched_rows(X=X, y=y, sample_weight=sample_weight, entry=entry)
        risks = self.predict(X)
        values, entries = read_outcomes_and_entries(y, entry, len(risks))
        targets = _core.Targets(values, [], read_weights(sample_weight, len(risks)), entries)
        if np.isnan(concordance := _core.concordance(targets, risks)):
            raise ValueError(
                "y has no event while another row is at risk, so it has no concordance."
            )
        return concordance

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _curves(
        self, fitted: Fitted, X: Any, curve: _core.Curve, times: ArrayLike | None
    ) -> NDArray[np.float64]:
        return survival.curves(fitted, self._read(fitted, X), curve, times, self._n_threads())

    def _functions(self, X: Any, curve: _core.Curve, return_array: bool) -> NDArray[Any]:
        if not isinstance(return_array, bool | np.bool_):
            raise TypeError(
                "return_array must be True or False. For curves at some times, call "
                "predict_survival(X, times) or predict_cumulative_hazard(X, times)."
            )
        fitted = self._state()
        values, start = self._curves(fitted, X, curve, None)[:, 0], curve is _core.Curve.SURVIVAL
        return values if return_array else survival.step_functions(fitted, values, float(start))

    def _min_samples_leaf(self, problem: Problem) -> int:
        if self.min_samples_leaf != "auto":
            return super()._min_samples_leaf(problem)
        return _core.usual_survival_leaf(problem.side_data is not None)

    def _read_targets(self, y: Any, n_rows: int) -> Targets:
        values, are_durations = read_outcomes(y, n_rows)
        return Targets(values, has_durations=are_durations)

    def _with_columns(self, problem: Problem, columns: dict[str, Any]) -> Problem:
        if (entry := columns.get("entry")) is not None:
            entries = read_times(entry, "entry", problem.has_durations, problem.n_rows)
            problem = replace(problem, side_data=entries)
            if n_lost := np.count_nonzero(problem.y[entries == problem.y[:, 1], 0]):
                warnings.warn(
                    f"In {n_lost} of the rows the event comes at the very time of entry. A row is "
                    "at risk only after that, so they are left out.",
                    stacklevel=4,
                )
        return replace(problem, timeline=_core.timeline_of(problem.targets()))

    def _fitted_to(self, problem: Problem, forest: _core.Forest) -> Fitted:
        fitted = super()._fitted_to(problem, forest)
        return replace(fitted, criterion_not_of_y="logrank", output_names=("risk",))

    def _grow_trees(
        self, problem: Problem, options: _core.ForestOptions, is_random: bool
    ) -> _core.Forest:
        times, is_event_time, n_causes = problem.timeline
        with self._progress("Growing trees") as on_progress:
            return _core.grow_survival_trees(
                problem.X,
                problem.targets(),
                times,
                is_event_time,
                n_causes,
                is_random,
                options,
                self._n_threads(),
                on_progress,
            )
