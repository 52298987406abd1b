"""Fitting and reading a forest."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils._param_validation import Interval, RealNotInt

from .. import _core
from .._threads import n_threads
from . import parameters
from .base import Model
from .criterion_costs import growth_threads
from .criterion_lookup import core_criterion
from .fitted import Bags, Fitted, OutOfBag, refuse_other_than_y
from .levels import forget_unsorted_levels, with_schema
from .members import Members
from .permutation import PermutationImportance
from .problem import Problem
from .shap_values import ShapValues
from .tree_view import path_matrix

Grow: TypeAlias = Callable[[Problem, range, int], _core.Forest]
"""Grows a range of the trees of the forest that has a given seed, here or on a cluster."""

_NEEDS_THE_SAME_ROWS = (
    "With warm_start, oob_score needs the rows, targets, weights, groups and max_samples of the "
    "earlier fit, in the same order: without them it is not known which rows its trees left out."
)


@dataclass(kw_only=True, eq=False, repr=False)
class Ensemble(Members, PermutationImportance, ShapValues):
    """Grows many trees, and predicts their mean."""

    n_estimators: int = field(default=100, kw_only=False)
    bootstrap: bool = True
    max_samples: int | float | None = None
    oob_score: bool | Callable[..., float] = False
    warm_start: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    # Groups that are routed to a cross-validator must not need a decision about the forest too.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": False}
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Model._parameter_constraints,
        "n_estimators": [Interval(Integral, 1, 2**30, closed="both")],
        "bootstrap": ["boolean"],
        "max_samples": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0.0, None, closed="neither"),
            None,
        ],
        "oob_score": ["boolean", callable],
        "warm_start": ["boolean"],
        "n_jobs": [Interval(Integral, None, 2**30, closed="right"), None],
        "verbose": ["verbose"],
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        side_data: Any = None,
    ) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
            May hold gaps, and a data frame also text, categories and dates.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), optional
            With `bootstrap`, each row's chance to be drawn; else its weight in every tree.
        groups : array-like of shape (n_rows,), optional
            Labels of rows that belong together, such as one patient's visits. The bootstrap then
            draws whole groups, so the out-of-bag score is that for groups never seen.
        side_data : array-like of shape (n_rows,) or (n_rows, n_columns), optional
            Numbers that only a custom criterion reads, such as a treatment or an exposure.

        Returns
        -------
        self
        """
        return self._fit(self._grow, X, y, sample_weight, groups, side_data)

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Find each row's leaf in each tree, in an array of shape (n_rows, n_estimators)."""
        fitted = self._state()
        return fitted.forest.apply(self._read(fitted, X), self._n_threads()).astype(np.intp)

    def decision_path(self, X: Any) -> tuple[sparse.csr_matrix, NDArray[np.intp]]:
        """Mark the nodes that each row passes.

        Returns
        -------
        indicator : sparse matrix of shape (n_rows, n_nodes)
            The nodes of all trees, side by side.
        n_nodes_ptr : ndarray of shape (n_estimators + 1,)
            The column at which each tree's nodes start.
        """
        fitted = self._state()
        forest = fitted.forest
        starts = np.cumsum([0] + [forest.tree(index).n_nodes for index in range(forest.n_trees)])
        return path_matrix(forest, self._read(fitted, X), self.n_jobs), starts

    @abstractmethod
    def _score_out_of_bag(self, values: NDArray[np.float64], problem: Problem) -> float: ...

    def _fit(
        self, grow: Grow, X: Any, y: Any, sample_weight: Any, groups: Any, side_data: Any
    ) -> Self:
        self._check_parameters(groups)
        if sparse.issparse(y):
            raise ValueError("sparse multilabel-indicator for y is not supported.")
        earlier = self._earlier()
        problem = self._read_problem(X, y, sample_weight, side_data, groups, earlier)
        self._check_problem(problem)
        if problem.y.shape[1] == 1 and np.asarray(y).ndim == 2:
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected. Please change the "
                "shape of y to (n_samples,), for example using ravel().",
                DataConversionWarning,
                stacklevel=3,
            )
        self._set_fitted(self._grown(earlier, problem, grow))
        return self

    def _earlier(self) -> Fitted | None:
        """Give the model that a warm start adds to."""
        return self._attributes()["_fitted"] if self.warm_start and self._has_trees() else None

    def _n_threads(self) -> int:
        return n_threads(self.n_jobs)

    def _balances_each_tree(self) -> bool:
        return False

    def _check_problem(self, problem: Problem) -> None:
        """Raise or warn, before any tree is grown, if the parameters don't suit the data."""

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        attributes = super()._attributes_of(fitted)
        if fitted.out_of_bag is not None:
            attributes["oob_score_"] = fitted.out_of_bag.score
        return attributes

    def _check_parameters(self, groups: Any) -> None:
        self._validate_params()
        if self.oob_score and not callable(self.oob_score):
            way_out = "Pass a function oob_score(y, predicted) instead."
            refuse_other_than_y(self._criterion_not_of_y(), "oob_score=True", way_out)
        if self.bootstrap:
            return
        if self.max_samples is not None:
            raise ValueError(
                "`max_sample` cannot be set if `bootstrap=False`. Either switch to "
                "`bootstrap=True` or set `max_sample=None`."
            )
        if self.oob_score:
            raise ValueError("Out of bag estimation only available if bootstrap=True")
        if groups is not None:
            raise ValueError("groups are drawn by the bootstrap, so they need bootstrap=True.")

    def _bags(self, problem: Problem) -> Bags | None:
        if not self.bootstrap:
            return None
        n_units = problem.n_rows if problem.groups is None else int(problem.groups.max()) + 1
        n_draws = parameters.draw_count(self.max_samples, n_units)
        weights = None if problem.weights is None else problem.weights.copy()
        checksum = problem.targets().checksum() if problem.n_rows else None
        return Bags(problem.n_rows, weights, problem.groups, n_draws, checksum)

    def _grow(self, problem: Problem, trees: range, seed: int) -> _core.Forest:
        """Grow some of the trees of the forest that has this seed."""
        bags = self._bags(problem)
        options = _core.ForestOptions(
            n_trees=len(trees),
            seed=seed,
            tree=self._tree_options(problem),
            bootstrap=bags is not None,
            max_samples=0 if bags is None else bags.n_draws,
            balance_each_tree=self._balances_each_tree(),
            first_tree=trees.start,
        )
        with self._progress("Growing trees") as on_progress:
            return _core.grow_forest(
                problem.X,
                problem.targets(),
                core_criterion(self, problem),
                self._tree_class.splitter == "random",
                options,
                growth_threads(self, problem),
                on_progress,
            )

    def _grown(self, earlier: Fitted | None, problem: Problem, grow: Grow) -> Fitted:
        """Grow the trees that an earlier model lacks, or all."""
        if earlier is None:
            forest = grow(problem, range(self.n_estimators), parameters.seed(self.random_state))
            fitted = self._fitted_of(forest, problem)
        else:
            fitted = self._grow_on(with_schema(earlier, problem.schema), problem, grow)
        return forget_unsorted_levels(fitted)

    def _grow_on(self, earlier: Fitted, problem: Problem, grow: Grow) -> Fitted:
        trees = range(earlier.forest.n_trees, self.n_estimators)
        if trees.stop < trees.start:
            raise ValueError(
                f"n_estimators={trees.stop} must be larger or equal to "
                f"len(estimators_)={trees.start} when warm_start==True"
            )
        if not earlier.has_classes(problem.classes):
            raise ValueError(
                f"With warm_start, y must have the classes of the earlier fit, {earlier.classes}, "
                f"but it has {problem.classes}."
            )
        is_drawn_alike = earlier.has_rows(problem.n_rows, self._bags(problem))
        if self.oob_score and not is_drawn_alike:
            raise ValueError(_NEEDS_THE_SAME_ROWS)
        forest = earlier.forest
        if trees:
            added = grow(problem, trees, parameters.seed(self.random_state))
            forest = _core.Forest.joined([forest, added])
        else:
            warnings.warn(
                "Warm-start fitting without increasing n_estimators does not fit new trees.",
                stacklevel=4,
            )
        fitted = self._fitted_of(forest, problem)
        fitted = replace(
            fitted,
            tree_parameters=earlier.tree_parameters,
            criterion_not_of_y=fitted.criterion_not_of_y or earlier.criterion_not_of_y,
        )
        return fitted if is_drawn_alike else replace(fitted, n_rows=None, bags=None)

    def _fitted_of(self, forest: _core.Forest, problem: Problem) -> Fitted:
        """Complete a grown forest with its bags and, if asked for, its out-of-bag score."""
        bags, out_of_bag = self._bags(problem), None
        if bags is not None and self.oob_score:
            try:
                values = _core.out_of_bag_values(
                    forest, problem.X, bags.bagging(), self._n_threads()
                )
            except ValueError as error:  # Only earlier trees can have seen another X.
                raise ValueError(_NEEDS_THE_SAME_ROWS) from error
            out_of_bag = OutOfBag(values, self._score_rows_left_out(values, problem))
        return replace(self._fitted_to(problem, forest), bags=bags, out_of_bag=out_of_bag)

    def _score_rows_left_out(self, values: NDArray[np.float64], problem: Problem) -> float:
        left_out = ~np.isnan(values[:, 0])
        n_weighted = (
            problem.n_rows if problem.weights is None else np.count_nonzero(problem.weights)
        )
        if n_unscored := n_weighted - left_out.sum():
            warnings.warn(
                f"Some inputs do not have OOB scores: {n_unscored} rows were in every "
                "tree's bag. They get NaN and are not scored; more trees would cover them.",
                stacklevel=6,
            )
        if not left_out.any():
            return np.nan
        return self._score_out_of_bag(values[left_out], replace(problem, y=problem.y[left_out]))
