"""The estimators that are one tree."""

from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils.metadata_routing import UNUSED

from .. import _core
from .._display.notebook import tree_html
from .._fitted.state import Fitted, forget_unsorted_levels
from .._fitted.tree_view import TreeView, path_matrix
from .._intake import Problem, parameters
from . import constraints
from .base import Model
from .criterion import core_criterion, growth_threads
from .declaration import public, with_parameters
from .tasks import Classifier, Regressor, Shares


@with_parameters
class Tree(Model):
    """Grows one tree from all rows."""

    splitter: str = "best"

    _parameter_constraints = constraints.OF_TREES
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"check_input": UNUSED}

    @property
    def tree_(self) -> TreeView:
        """The nodes, as read-only arrays."""
        return cast(TreeView, self._attributes()["_view"])

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        side_data: Any = None,
    ) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
            May hold missing values, and a data frame also text, categories and dates.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight 2 counts as two rows, and one of weight 0 is left out.
        check_input : bool, default=True
            Has no effect: input is always checked.
        side_data : array-like of shape (n_rows,) or (n_rows, n_columns), optional
            Numbers that only a custom criterion reads, such as a treatment or an exposure.

        Returns
        -------
        self
        """
        self._validate_params()
        return self._fit_to(self._read_problem(X, y, sample_weight, side_data))

    def _fit_to(self, problem: Problem) -> Self:
        criterion = core_criterion(self, problem)
        with self._progress("Growing the tree") as on_progress:
            forest = _core.grow_tree(
                problem.X,
                problem.targets(),
                criterion,
                self.splitter == "random",
                self._tree_options(problem),
                parameters.seed(self.random_state),
                growth_threads(self, criterion, problem),
                on_progress,
            )
        self._set_fitted(forget_unsorted_levels(self._fitted_to(problem, forest)))
        return self

    def apply(self, X: Any, check_input: bool = True) -> NDArray[np.intp]:
        """Find each row's leaf, as an index into the arrays of `tree_`."""
        fitted = self._state()
        return fitted.forest.apply(self._read(fitted, X), self._n_threads())[:, 0].astype(np.intp)

    def decision_path(self, X: Any, check_input: bool = True) -> sparse.csr_matrix:
        """Mark the nodes that each row passes, in a matrix of shape (n_rows, n_nodes)."""
        fitted = self._state()
        return path_matrix(fitted.forest, self._read(fitted, X), None)

    def get_depth(self) -> int:
        """Count the splits on the longest way from the root to a leaf."""
        return self._state().forest.tree(0).depth

    def get_n_leaves(self) -> int:
        """Count the leaves."""
        return self._state().forest.tree(0).n_leaves

    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None, **columns: Any
    ) -> Bunch:
        """Grow an unpruned tree, and list the steps by which `ccp_alpha` would prune it.

        The arguments are those of `fit`; this estimator is left as it is.

        Returns
        -------
        Bunch
            `ccp_alphas`, the value from which each step is taken, and `impurities`, what the
            leaves then hold in all.
        """
        full = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight, **columns)
        alphas, impurities = _core.pruning_path(full._fitted.forest.tree(0))
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _html_repr(self) -> str:
        """In a notebook, show a fitted tree above scikit-learn's table of parameters."""
        table: str = super()._html_repr()
        return tree_html(self._state(), self.criterion) + table if hasattr(self, "tree_") else table

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        return fitted.attributes() | {"_view": TreeView(fitted.forest, fitted.schema)}


@public
class DecisionTreeClassifier(Classifier, Tree):
    """A tree that classifies, and takes the best of all thresholds at each split."""

    __metadata_request__predict: ClassVar[dict[str, Any]] = {"check_input": UNUSED}
    __metadata_request__predict_proba: ClassVar[dict[str, Any]] = {"check_input": UNUSED}

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        """Predict the likeliest class, of shape (n_rows,) or (n_rows, n_outputs)."""
        return super().predict(X)

    def predict_proba(self, X: Any, check_input: bool = True) -> Shares:
        """Predict each class's probability in the order of `classes_`, in a list if by output."""
        return super().predict_proba(X)

    def _weighted(self, problem: Problem) -> Problem:
        # scikit-learn's trees balance the counts of rows, where its forests balance the weights.
        return problem.with_class_weight(self.class_weight, balances_counts=True)


@public
class DecisionTreeRegressor(Regressor, Tree):
    """A tree that predicts numbers, and takes the best of all thresholds at each split."""

    __metadata_request__predict: ClassVar[dict[str, Any]] = {"check_input": UNUSED}

    def predict(self, X: Any, check_input: bool = True) -> NDArray[np.float64]:
        """Predict the targets, of shape (n_rows,) or (n_rows, n_outputs)."""
        return super().predict(X)


@public
class ExtraTreeClassifier(DecisionTreeClassifier):
    """A tree that classifies, and tries one random threshold for each feature."""

    splitter: str = "random"
    max_features: int | float | str | None = "sqrt"


@public
class ExtraTreeRegressor(DecisionTreeRegressor):
    """A tree that predicts numbers, and tries one random threshold for each feature."""

    splitter: str = "random"
    max_features: int | float | str | None = 1.0
