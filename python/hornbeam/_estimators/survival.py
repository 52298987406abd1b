"""Trees and forests for times to an event."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import NDArray
from sklearn.utils import Bunch
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.metadata_routing import UNUSED

from .. import _core
from .._fitted import survival
from .._fitted.state import Fitted, forget_unsorted_levels, squeezed
from .._intake import Problem, parameters, read_outcomes_and_entries, refuse_unmatched_rows
from . import constraints, methods
from .declaration import public
from .forest_base import Forest
from .survival_task import Survival
from .trees import Tree

_CONSTRAINTS = {
    "criterion": [StrOptions({"logrank"})],
    "min_samples_leaf": [*constraints.OF_TREES["min_samples_leaf"], StrOptions({"auto"})],
    "low_memory": ["boolean"],
    "oob_score": ["boolean", callable],
}


@public
class SurvivalTree(Survival, Tree):
    """A tree that parts rows by the log-rank test, and gives each leaf's survival curve."""

    _parameter_constraints = constraints.OF_TREES | _CONSTRAINTS
    __metadata_request__predict: ClassVar[dict[str, Any]] = {"check_input": UNUSED}

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        entry: Any = None,
    ) -> Self:
        """Grow the tree, as `RandomSurvivalForest.fit` does. `check_input` is ignored."""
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
        )
        forest = self._grow_trees(problem, options, self.splitter == "random")
        arrays = survival.EventLeaves().filled(forest, problem, None)
        self._set_fitted(
            forget_unsorted_levels(replace(self._fitted_to(problem, forest), arrays=arrays))
        )
        return self

    def predict(self, X: Any, check_input: bool = True) -> NDArray[np.float64]:
        """Predict each row's risk: its cumulative hazard, summed over the training event times."""
        return super().predict(X)

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        return super()._attributes_of(fitted) | survival.timeline_attributes(fitted)


@public
class RandomSurvivalForest(Survival, Forest):
    """Predicts the time to an event, which may be censored or have competing causes.

    Code for scikit-survival's class of this name runs with a change of import.
    """

    max_features: int | float | str | None = "sqrt"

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
        values, entries = read_outcomes_and_entries(y, entry, len(y))
        survival.check_entries(fitted, entries)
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
