"""The classes that a criterion written in Python derives from."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._intake import Problem
from .base import CriterionBase
from .bridges import AdditiveBridge, RowwiseBridge
from .gradient_bridge import GradientBridge
from .views import Rows, Totals


class AdditiveCriterion(CriterionBase):
    """A loss that is a function of a few sums: you name them, and write the formula in NumPy.

    Write `statistics`, and either `impurity` or `gain`; `value` is optional. With `value` alone,
    rows are split by their influence on it. The last three get many groups of rows at once. They
    are traced, and then run in C++; where that fails, they are called from any thread. Store each
    argument of `__init__` under its own name, and it is a parameter such as `criterion__level`.

    Examples
    --------
    >>> class Gamma(hb.AdditiveCriterion):
    ...     def statistics(self, rows):
    ...         return rows.y, np.log(rows.y)
    ...
    ...     def impurity(self, totals):
    ...         mean, mean_log = totals.means
    ...         return np.log(mean) - mean_log
    """

    @abstractmethod
    def statistics(self, rows: Rows) -> Any:
        """Name what is summed. This is called once per fit, with all rows.

        Returns
        -------
        tuple of k arrays of shape (n_rows,)
            Not weighted: the sums are. A matrix counts as several columns.
        """

    def impurity(self, totals: Totals) -> ArrayLike:
        """Compute the loss per unit of weight of each of m groups, in shape (m,)."""
        raise NotImplementedError

    def gain(self, left: Totals, right: Totals) -> ArrayLike:
        """Score each of m splits as a whole, in shape (m,). Larger is better; -inf refuses one."""
        raise NotImplementedError

    def value(self, totals: Totals) -> ArrayLike:
        """Compute what each of m groups predicts, in shape (m,) or (outputs, m).

        Without this method, that is the mean of y or the class shares.
        """
        raise NotImplementedError

    def _to_core(self, problem: Problem) -> _core.Criterion:
        formulas = list(filter(self._defines, ("impurity", "gain", "value")))
        if not formulas or formulas[:2] == ["impurity", "gain"]:
            raise TypeError(
                f"{type(self).__name__} must define either impurity(totals) or gain(left, right), "
                f"or else value(totals) alone, but has {'both' if formulas else 'neither'}."
            )
        for method in "value", "impurity":
            if hasattr(self, f"node_{method}"):
                raise TypeError(
                    f"{type(self).__name__}.node_{method} would never be called: it belongs to "
                    f"hornbeam.Criterion. An AdditiveCriterion has {method}(totals)."
                )
        return _core.PythonAdditive(AdditiveBridge(self, problem, formulas[0], "value" in formulas))

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(AdditiveCriterion, method)


class GradientCriterion(CriterionBase):
    """A loss that is given by its derivative, or any estimating equation.

    A node's value makes its rows' weighted gradients sum to zero. Its split is the best for the
    squared error of those gradients, times the inverse Jacobian if there are several parameters.
    `gradient` is traced, and then runs in C++. Store each argument of `__init__` under its own
    name, and it is a parameter such as `criterion__delta`.

    Examples
    --------
    >>> class Huber(hb.GradientCriterion):
    ...     def gradient(self, rows, value):
    ...         return np.clip(value - rows.y, -1, 1)
    """

    @abstractmethod
    def gradient(self, rows: Rows, value: NDArray[np.float64]) -> Any:
        """Compute each row's gradient, not weighted, from that row alone.

        Parameters
        ----------
        rows : Rows
            They may be those of many nodes.
        value : ndarray of shape (n_rows,) or, with k parameters, (k, n_rows)
            Each row's own.

        Returns
        -------
        array-like in the shape of `value`
        """

    def start(self, rows: Rows) -> ArrayLike:
        """Guess the root's value: a number, or k of them. This is called once per fit.

        Without this method, the guess is the mean of y or the class shares.
        """
        if rows.classes is None:
            return np.asarray(np.average(rows.y, axis=0, weights=rows.weight))
        classes = rows.classes if isinstance(rows.classes, list) else [rows.classes]
        outputs = zip(np.atleast_2d(rows.y.T), classes, strict=True)
        weights = [np.bincount(y, rows.weight, len(labels)) for y, labels in outputs]
        return np.asarray(np.concatenate(weights) / rows.weight.sum())

    def _to_core(self, problem: Problem) -> _core.Criterion:
        return _core.PythonGradient(GradientBridge(self, problem))


class Criterion(CriterionBase):
    """Any loss at all: it sees the rows themselves.

    Write `node_impurity` and `node_value`. They are called for one group of rows at a time, on one
    thread, so prefer `AdditiveCriterion` or `GradientCriterion` wherever one fits. Store each
    argument of `__init__` under its own name, and it is a parameter such as `criterion__level`.
    """

    @abstractmethod
    def node_impurity(self, rows: Rows) -> float:
        """Compute the rows' loss per unit of weight."""

    @abstractmethod
    def node_value(self, rows: Rows) -> ArrayLike:
        """Compute what the rows predict: a number, or one for each output or class."""

    def proxy_impurity_improvement(self, rows: Rows, cuts: NDArray[np.intp]) -> ArrayLike:
        """Score many cuts at once. Without this method, each costs two calls of `node_impurity`.

        Parameters
        ----------
        rows : Rows
            A node's rows, sorted by one feature.
        cuts : ndarray of shape (m,)
            Ascending. Cut c puts `rows[:c]` on the left and `rows[c:]` on the right.

        Returns
        -------
        array-like of shape (m,)
            Minus the sum of both sides' weight times impurity, less any term that is the same for
            all cuts of these rows in any order. -inf refuses a cut.
        """
        raise NotImplementedError

    def _has_proxy(self) -> bool:
        return type(self).proxy_impurity_improvement is not Criterion.proxy_impurity_improvement

    def _to_core(self, problem: Problem) -> _core.Criterion:
        return _core.PythonRowwise(RowwiseBridge(self, problem, self._has_proxy()))
