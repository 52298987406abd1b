"""A forest that predicts the whole distribution of the target."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .docs import documented
from .ensemble import Grow
from .fitted import Fitted, refuse_other_than_y
from .forests import ForestRegressor
from .problem import Problem
from .single_tree import SingleTree
from .trees import DecisionTreeRegressor

# The names of the training data's arrays in a model file.
_LEAVES = "quantiles.leaves"
_TARGETS = "quantiles.y"
_WEIGHTS = "quantiles.weights"


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestQuantileRegressor(ForestRegressor):
    """A random forest that also predicts any quantiles of the target, such as an interval's ends.

    Each tree spreads an equal weight over the training rows in a new row's leaf (Meinshausen,
    2006). So the model, and its file, keep the training targets.
    """

    min_samples_leaf: int | float = 5

    _tree_class = DecisionTreeRegressor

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
        fitted = self._state()
        matrix, levels = self._read(fitted, X), _read_levels(quantiles)
        with self._progress("Quantiles") as on_progress:
            found = _quantiles_of(fitted).predict(matrix, levels, self._n_threads(), on_progress)
        return _shaped(found, levels)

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
        fitted, levels = self._state(), _read_levels(quantiles)
        if fitted.bags is None:
            raise ValueError("This forest has no out-of-bag rows. Fit it with bootstrap=True.")
        with self._progress("Quantiles") as on_progress:
            found = _quantiles_of(fitted).predict_out_of_bag(
                fitted.bags.bagging(),
                levels,
                self._n_threads(),
                on_progress,
            )
        return _shaped(found, levels)

    def _fitted_of(self, forest: _core.Forest, problem: Problem) -> Fitted:
        return replace(super()._fitted_of(forest, problem), arrays=self._arrays(forest, problem))

    def _arrays(self, forest: _core.Forest, problem: Problem) -> dict[str, NDArray[Any]]:
        leaves = forest.apply(problem.X, self._n_threads())
        return {
            _LEAVES: leaves.astype(np.min_scalar_type(leaves.max()), copy=False),
            _TARGETS: problem.y.copy(),
            _WEIGHTS: np.ones(problem.n_rows)
            if problem.weights is None
            else problem.weights.copy(),
        }

    def _grow_on(self, earlier: Fitted, problem: Problem, grow: Grow) -> Fitted:
        arrays = self._arrays(earlier.forest, problem)
        if not all(np.array_equal(array, earlier.arrays[name]) for name, array in arrays.items()):
            raise ValueError(
                "With warm_start, a quantile forest needs the rows, targets and weights of the "
                "earlier fit, because all its trees share them."
            )
        return super()._grow_on(earlier, problem, grow)

    def _set_fitted(self, fitted: Fitted) -> None:
        arrays = fitted.arrays
        _check_arrays(arrays, fitted.forest.n_trees)
        groups = fitted.bags.groups if fitted.bags else None
        targets = _core.Targets(arrays[_TARGETS], [], arrays[_WEIGHTS], groups=groups)
        core = _core.QuantileForest(fitted.forest, arrays[_LEAVES], targets, self._n_threads())
        super()._set_fitted(replace(fitted, quantile_forest=core))

    def _members(self, fitted: Fitted) -> list[SingleTree]:
        trees = super()._members(fitted)
        for tree, leaves in zip(trees, fitted.arrays[_LEAVES].T, strict=True):
            tree._set_fitted(replace(tree._state(), arrays=fitted.arrays | {_LEAVES: leaves}))
        return trees

    def _merged(self, trees: list[SingleTree]) -> Fitted:
        merged = super()._merged(trees)
        parts = [tree._state().arrays for tree in trees]
        for index, part in enumerate(parts):
            if not part or not all(
                np.array_equal(part[x], parts[0][x]) for x in (_TARGETS, _WEIGHTS)
            ):
                raise ValueError(
                    "The estimators_ of a quantile forest must come from quantile forests that "
                    f"were fitted on the same rows, but entry {index} does not."
                )
        leaves = np.column_stack([part[_LEAVES] for part in parts])
        return replace(merged, arrays=merged.arrays | {_LEAVES: leaves})


def _quantiles_of(fitted: Fitted) -> _core.QuantileForest:
    way_out = "Fit the forest with a criterion that predicts y."
    refuse_other_than_y(fitted.criterion_not_of_y, "A quantile of y", way_out)
    return cast(_core.QuantileForest, fitted.quantile_forest)


def _check_arrays(arrays: dict[str, NDArray[Any]], n_trees: int) -> None:
    if arrays.keys() != {_LEAVES, _TARGETS, _WEIGHTS} or arrays[_TARGETS].ndim != 2:
        raise ValueError("a quantile forest needs its training targets and their leaves")
    leaves = arrays[_LEAVES]
    if leaves.dtype.kind != "u" or leaves.shape != (len(arrays[_TARGETS]), n_trees):
        raise ValueError("each training row needs a leaf in each tree")


def _read_levels(quantiles: ArrayLike) -> NDArray[np.float64]:
    levels = np.asarray(quantiles)
    if levels.dtype.kind not in "fiu" or levels.ndim > 1 or levels.size == 0:
        raise ValueError(
            f"quantiles must be a number from 0 to 1, or a list of them, but is {quantiles!r}."
        )
    return levels.astype(np.float64)


def _shaped(found: NDArray[np.float64], levels: NDArray[np.float64]) -> NDArray[np.float64]:
    by_output = found if levels.ndim else found[..., 0]
    return by_output if found.shape[1] > 1 else by_output[:, 0]
