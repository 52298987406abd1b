"""Fitting and reading a forest."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from .. import _core, _explain
from .._fitted.bags import bags_of, needing_the_same_rows, samples_of, scored
from .._fitted.leaves import Leaves
from .._fitted.members import check_warm_start, continuing
from .._fitted.state import Bags, Fitted, forget_unsorted_levels, refuse_other_than_y, with_schema
from .._fitted.tree_view import path_matrix
from .._intake import Problem, parameters, refuse_unmatched_rows
from .._threads import n_threads
from . import constraints
from .base import Model
from .criterion import core_criterion, growth_threads
from .declaration import with_parameters
from .members import Listing, listing_of, merged, tree_parameters
from .trees import Tree

Grow: TypeAlias = Callable[[Problem, range, int], _core.Forest]
"""Grows a range of the trees of the forest that has a given seed, here or on a cluster."""


@with_parameters
class Forest(Model):
    """Grows many trees. A subclass names their class, and adds its targets and its answers."""

    n_estimators: int = field(default=100, kw_only=False)
    bootstrap: bool = True
    max_samples: int | float | None = None
    replace: bool = True
    honest: bool = False
    oob_score: bool | str | Callable[..., float] = False
    warm_start: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    _tree_class: ClassVar[type[Tree]]
    _always_predicts_out_of_bag: ClassVar[bool] = False
    _parameter_constraints = constraints.OF_FORESTS
    # Groups that are routed to a cross-validator must not need a decision about the forest too.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": False}

    @property
    def _leaves(self) -> Leaves:
        return Leaves()

    @property
    def estimators_(self) -> list[Tree]:
        """The trees, as estimators that share the forest's memory.

        Assign to this list or change it, and the forest predicts with the trees that it then has.
        """
        own = self.__dict__ if self.__dict__.get("_listing") else self._attributes()
        if own["_listing"] is None:
            own["_listing"] = listing_of(self, own["_fitted"], self._tree_class, self._leaves)
        listing: Listing = own["_listing"]
        return listing.trees

    @estimators_.setter
    def estimators_(self, trees: list[Tree]) -> None:
        self._listing = Listing(trees if isinstance(trees, list) else list(trees))

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows of each tree, each as often as it was drawn."""
        return samples_of(self._state())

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
            May hold missing values, and a data frame also text, categories and dates.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), optional
            Each row's chance to be drawn, if that is with replacement; else its weight in a tree.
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

    def forest_weights(self, X: Any, X_train: Any) -> sparse.csr_array:
        """Give each training row's weight in each prediction.

        That is its share of the row's leaf, averaged over the trees. So a forest of means predicts
        `weights @ y`.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        X_train : array, sparse matrix or data frame of shape (n_training_rows, n_features)
            The table that `fit` was given, with the rows in the same order.

        Returns
        -------
        sparse array of shape (n_rows, n_training_rows)
            Each row sums to 1.
        """
        name = type(self).__name__
        return _explain.forest_weights(self._state(), X, X_train, name, self._n_threads())

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Tree]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        return True  # Else an unfitted forest would raise from __len__.

    def __getstate__(self) -> dict[str, Any]:
        if self._has_trees():
            self._state()  # Takes in what was done to the list.
        return super().__getstate__()

    def _has_trees(self) -> bool:
        listing = vars(self).get("_listing")
        return "_fitted" in vars(self) if listing is None else bool(listing.trees)

    def _attributes(self) -> dict[str, Any]:
        listing = self.__dict__.get("_listing")
        if listing is not None and listing.is_edited():
            self._set_fitted(merged(self, listing.trees, self._leaves))
            self._listing = Listing(listing.trees, [tree._fitted for tree in listing.trees])
        return super()._attributes()

    def _set_fitted(self, fitted: Fitted) -> None:
        fitted = self._with_tree_parameters(fitted)
        super()._set_fitted(replace(fitted, leaves=self._leaves.opened(fitted, self.n_jobs)))

    def _with_tree_parameters(self, fitted: Fitted) -> Fitted:
        """Note what new trees were grown with. They keep that, whatever is set afterwards."""
        n_new = fitted.forest.n_trees - len(fitted.tree_parameters)
        given = fitted.tree_parameters + (tree_parameters(self),) * n_new
        return replace(fitted, tree_parameters=given)

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        return fitted.attributes() | {"estimator_": self._tree_class(), "_listing": None}

    def _fit(
        self,
        grow: Grow,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        side_data: Any = None,
        **columns: Any,
    ) -> Self:
        """Fit, here or on a cluster. `columns` are the arguments that only a subclass has."""
        self._check_parameters(groups)
        if sparse.issparse(y):
            raise ValueError("sparse multilabel-indicator for y is not supported.")
        earlier = self._earlier()
        problem = self._read_problem(X, y, sample_weight, side_data, groups, earlier)
        refuse_unmatched_rows(X=X, **columns)
        problem = self._with_columns(problem, columns)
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

    def _with_columns(self, problem: Problem, columns: dict[str, Any]) -> Problem:
        return problem

    def _earlier(self) -> Fitted | None:
        """Give the model that a warm start adds to."""
        return self._attributes()["_fitted"] if self.warm_start and self._has_trees() else None

    def _n_threads(self) -> int:
        return n_threads(self.n_jobs)

    @abstractmethod
    def _score_out_of_bag(self, values: NDArray[np.float64], problem: Problem) -> float: ...

    def _balances_each_tree(self) -> bool:
        return False

    def _check_problem(self, problem: Problem) -> None:
        """Raise or warn, before any tree is grown, if the parameters don't suit the data."""

    def _check_parameters(self, groups: Any) -> None:
        self._validate_params()
        if self.oob_score and not callable(self.oob_score):
            way_out = "Pass a function oob_score(y, predicted) instead."
            purpose = f"oob_score={self.oob_score!r}"
            refuse_other_than_y(self._criterion_not_of_y(), purpose, way_out)
        constraints.check_forest(self, groups)

    def _bags(self, problem: Problem) -> Bags | None:
        return bags_of(problem, self.bootstrap, self.max_samples, self.replace)

    def _forest_options(self, problem: Problem, trees: range, seed: int) -> _core.ForestOptions:
        bags = self._bags(problem)
        return _core.ForestOptions(
            n_trees=len(trees),
            seed=seed,
            tree=self._tree_options(problem),
            bootstrap=self.bootstrap,
            max_samples=(bags and bags.n_draws) or 0,
            replace=self.replace,
            honest=self.honest,
            balance_each_tree=self._balances_each_tree(),
            first_tree=trees.start,
        )

    def _grow(self, problem: Problem, trees: range, seed: int) -> _core.Forest:
        """Grow some of the trees of the forest that has this seed."""
        options = self._forest_options(problem, trees, seed)
        criterion = core_criterion(self, problem)
        with self._progress("Growing trees") as on_progress:
            return _core.grow_forest(
                problem.X,
                problem.targets(),
                criterion,
                self._tree_class.splitter == "random",
                options,
                self._leaves.contents,
                growth_threads(self, criterion, problem),
                on_progress,
            )

    def _grown(self, earlier: Fitted | None, problem: Problem, grow: Grow) -> Fitted:
        """Grow the trees that an earlier model lacks, or all, and complete the model."""
        bags = self._bags(problem)
        predicts = bool(self.oob_score or (self._always_predicts_out_of_bag and self.bootstrap))
        if earlier is None:
            forest = grow(problem, range(self.n_estimators), parameters.seed(self.random_state))
        else:
            earlier = with_schema(earlier, problem.schema)
            self._leaves.check_warm_start(earlier, problem, self.n_jobs)
            check_warm_start(earlier, problem, bags, self.n_estimators, predicts)
            forest = earlier.forest
            if trees := range(forest.n_trees, self.n_estimators):
                seed = parameters.seed(self.random_state)
                forest = _core.Forest.joined([forest, grow(problem, trees, seed)])
        arrays = self._leaves.filled(forest, problem, self.n_jobs)
        fitted = replace(self._fitted_to(problem, forest), bags=bags, arrays=arrays)
        fitted = self._with_tree_parameters(continuing(earlier, fitted) if earlier else fitted)
        if bags is not None and predicts:
            with needing_the_same_rows(earlier):
                values = self._leaves.out_of_bag(fitted, problem.X, bags.bagging(), self.n_jobs)
            found = scored(values, problem, self._score_out_of_bag if self.oob_score else None)
            fitted = replace(fitted, out_of_bag=found)
        return forget_unsorted_levels(fitted)
