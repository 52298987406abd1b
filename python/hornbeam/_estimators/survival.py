"""Trees and forests for times to an event."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Bunch, Tags
from sklearn.utils._param_validation import StrOptions

from .. import _core
from .._fitted import survival
from .._fitted.state import Fitted, forget_unsorted_levels, squeezed
from .._intake import (
    Problem,
    Targets,
    parameters,
    read_outcomes,
    read_times,
    read_weights,
    refuse_unmatched_rows,
)
from . import constraints, methods
from .base import Model
from .declaration import public, with_parameters
from .forest_base import Forest
from .trees import Tree

_CONSTRAINTS = {"criterion": [StrOptions({"logrank"})], "low_memory": ["boolean"]}


@with_parameters
class Survival(Model):
    """Predicts risks and curves from the events in the leaves."""

    criterion: Any = "logrank"
    min_samples_split: int | float = 6
    min_samples_leaf: int | float = 3
    monotonic_cst: ClassVar[None] = None  # type: ignore[misc]

    _own_parameters: ClassVar[dict[str, tuple[str, str]]] = {
        "criterion": ('"logrank"', "The log-rank test, summed over any competing causes."),
        "low_memory": ("bool", "Has no effect: leaves never hold whole curves."),
        "oob_score": (
            "bool or callable",
            "Score the out-of-bag risks: by their concordance, or by `metric(y, risks)`.",
        ),
    }
    _own_attributes: ClassVar[dict[str, tuple[str, str]]] = {
        "unique_times_": ("ndarray", "The distinct times of the training rows, ascending."),
        "is_event_time_": ("ndarray", "Which of them are those of an event."),
        "n_causes_": ("int", "The largest code of an event."),
    }

    expected_value_ = property(methods.expected_value)
    shap_values = methods.shap_values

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
        fitted = self._state()
        values = self._curves(fitted, X, _core.Curve.SURVIVAL, None)[:, 0]
        return values if return_array else survival.step_functions(fitted, values, 1.0)

    def predict_cumulative_hazard_function(
        self, X: Any, return_array: bool = False
    ) -> NDArray[Any]:
        """Give each row's hazard as a step function, or at `unique_times_` as an array."""
        fitted = self._state()
        values = self._curves(fitted, X, _core.Curve.CUMULATIVE_HAZARD, None)[:, 0]
        return values if return_array else survival.step_functions(fitted, values, 0.0)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, entry: Any = None) -> float:
        """Compute Harrell's concordance: how often an event has the higher risk of a pair."""
        refuse_unmatched_rows(X=X, y=y, sample_weight=sample_weight, entry=entry)
        risks = self.predict(X)
        values, are_durations = read_outcomes(y, len(risks))
        entries = None if entry is None else read_times(entry, "entry", are_durations, len(risks))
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

    def _read_targets(self, y: Any, n_rows: int) -> Targets:
        values, are_durations = read_outcomes(y, n_rows)
        return Targets(values, has_durations=are_durations)

    def _with_columns(self, problem: Problem, columns: dict[str, Any]) -> Problem:
        if (entry := columns.get("entry")) is not None:
            entries = read_times(entry, "entry", problem.has_durations, problem.n_rows)
            problem = replace(problem, side_data=entries)
            if n_lost := np.count_nonzero(problem.y[entries == problem.y[:, 1], 0]):
                warnings.warn(
                    f"{n_lost} events come at the very time of their row's entry. A row is at risk "
                    "only after that, so they are left out.",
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


@public
class SurvivalTree(Survival, Tree):
    """A tree that parts rows by the log-rank test, and gives each leaf's survival curve."""

    _parameter_constraints = constraints.OF_TREES | _CONSTRAINTS

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, sample_weight: Any = None, *, entry: Any = None
    ) -> Self:
        """Grow the tree. The arguments are those of `RandomSurvivalForest.fit`."""
        self._validate_params()
        refuse_unmatched_rows(X=X, entry=entry)
        problem = self._with_columns(
            self._read_problem(X, y, sample_weight, None), {"entry": entry}
        )
        options = _core.ForestOptions(
            n_trees=1,
            seed=parameters.seed(self.random_state),
            tree=self._tree_options(problem),
            bootstrap=False,
            max_samples=0,
            replace=True,
            honest=False,
            balance_each_tree=False,
            first_tree=0,
        )
        forest = self._grow_trees(problem, options, self.splitter == "random")
        arrays = survival.EventLeaves().filled(forest, problem, None)
        self._set_fitted(
            forget_unsorted_levels(replace(self._fitted_to(problem, forest), arrays=arrays))
        )
        return self

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        return super()._attributes_of(fitted) | survival.timeline_attributes(fitted)


@public
class RandomSurvivalForest(Survival, Forest):
    """Predicts the time to an event, which may be censored or have competing causes.

    Code for scikit-survival's class of this name runs with a change of import.
    """

    max_features: int | float | str | None = "sqrt"
    low_memory: bool = False

    _tree_class = SurvivalTree
    _leaves = survival.EventLeaves()
    _parameter_constraints = constraints.OF_FORESTS | _CONSTRAINTS

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, entry: Any = None
    ) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        y : structured array or data frame of an event and a time
            An event is True, or 1, 2, ... for competing causes; False or 0 is censoring. A time is
            a number or a duration.
        sample_weight, groups : array-like of shape (n_rows,), optional
            As for any forest.
        entry : array-like of shape (n_rows,), optional
            When each row came under observation. It is at risk only after that.

        Returns
        -------
        self
        """
        return self._fit(self._grow, X, y, sample_weight, groups, entry=entry)

    def oob_permutation_importance(
        self, X: Any, y: Any, *, entry: Any = None, random_state: Any = 0
    ) -> Bunch:
        """Measure how far each tree's out-of-bag concordance drops when a feature is shuffled.

        `X`, `y` and `entry` are those of the fit. The result is as for `RandomForestRegressor`.
        """
        fitted = self._state()
        values, are_durations = read_outcomes(y, len(y))
        entries = None if entry is None else read_times(entry, "entry", are_durations, len(y))
        return methods.permutation_importance(
            self, fitted, X, values, "concordance", random_state, entries
        )

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        return super()._attributes_of(fitted) | survival.timeline_attributes(fitted)

    def _grow(self, problem: Problem, trees: range, seed: int) -> _core.Forest:
        return self._grow_trees(problem, self._forest_options(problem, trees, seed), False)

    def _score_out_of_bag(self, values: NDArray[np.float64], problem: Problem) -> float:
        if callable(self.oob_score):
            events = "?" if problem.timeline[2] == 1 else "i8"
            outcomes = unstructured_to_structured(
                problem.y, np.dtype([("event", events), ("time", "f8")])
            )
            return float(self.oob_score(outcomes, squeezed(values)))
        return _core.concordance(replace(problem, weights=None).targets(), values)
