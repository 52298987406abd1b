"""Leaves that list their training rows, and the quantiles that follow from them."""

import warnings
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._intake import Matrix, Problem
from .._progress import Progress
from .._threads import n_threads
from .leaves import Arrays, Leaves
from .state import Fitted, refuse_other_than_y

# The names of the training data's arrays in a model file.
_LEAVES = "quantiles.leaves"
_TARGETS = "quantiles.y"
_WEIGHTS = "quantiles.weights"

_CALIBRATIONS: WeakKeyDictionary[Fitted, _core.Calibration] = WeakKeyDictionary()


class QuantileLeaves(Leaves):
    """Keeps each training row's target, its weight and its leaf in each tree."""

    def filled(self, forest: _core.Forest, problem: Problem, n_jobs: int | None) -> Arrays:
        leaves = forest.apply(problem.X, n_threads(n_jobs))
        weights = np.ones(problem.n_rows) if problem.weights is None else problem.weights.copy()
        narrow = leaves.astype(np.min_scalar_type(leaves.max()), copy=False)
        return {_LEAVES: narrow, _TARGETS: problem.y.copy(), _WEIGHTS: weights}

    def opened(self, fitted: Fitted, n_jobs: int | None) -> _core.QuantileForest:
        arrays = fitted.arrays
        if arrays.keys() != {_LEAVES, _TARGETS, _WEIGHTS} or arrays[_TARGETS].ndim != 2:
            raise ValueError("a quantile forest needs its training targets and their leaves")
        leaves, y = arrays[_LEAVES], arrays[_TARGETS]
        if leaves.dtype.kind != "u" or leaves.shape != (len(y), fitted.forest.n_trees):
            raise ValueError("each training row needs a leaf in each tree")
        groups = fitted.bags.groups if fitted.bags else None
        targets = _core.Targets(y, [], arrays[_WEIGHTS], groups=groups)
        return _core.QuantileForest(
            fitted.forest, leaves, targets, fitted.bagging(), n_threads(n_jobs)
        )

    def check_warm_start(self, earlier: Fitted, problem: Problem, n_jobs: int | None) -> None:
        arrays = self.filled(earlier.forest, problem, n_jobs)
        if not all(np.array_equal(array, earlier.arrays[name]) for name, array in arrays.items()):
            raise ValueError(
                "With warm_start, a quantile forest needs the rows, targets and weights of the "
                "earlier fit, because all its trees share them."
            )

    def of_tree(self, arrays: Arrays, index: int) -> Arrays:
        return arrays | {_LEAVES: arrays[_LEAVES][:, index]}

    def joined(self, parts: list[Arrays]) -> Arrays:
        for index, part in enumerate(parts):
            if not part or not all(
                np.array_equal(part[x], parts[0][x]) for x in (_TARGETS, _WEIGHTS)
            ):
                raise ValueError(
                    "The estimators_ of a quantile forest must come from quantile forests that "
                    f"were fitted on the same rows, but entry {index} does not."
                )
        return parts[0] | {_LEAVES: np.column_stack([part[_LEAVES] for part in parts])}


def predict_quantiles(
    fitted: Fitted, X: Matrix, quantiles: ArrayLike, n_jobs: int | None, progress: Progress
) -> NDArray[np.float64]:
    levels, core = _read_levels(quantiles), _core_of(fitted)
    with progress as on_progress:
        return _shaped(core.predict(X, levels, n_threads(n_jobs), on_progress), levels)


def out_of_bag_quantiles(
    fitted: Fitted, quantiles: ArrayLike, n_jobs: int | None, progress: Progress
) -> NDArray[np.float64]:
    levels = _read_levels(quantiles)
    bagging, core = _bagging_of(fitted), _core_of(fitted)
    with progress as on_progress:
        found = core.predict_out_of_bag(bagging, levels, n_threads(n_jobs), on_progress)
    return _shaped(found, levels)


def predict_interval(
    fitted: Fitted, X: Matrix, coverage: Any, n_jobs: int | None, progress: Progress
) -> NDArray[np.float64]:
    if np.ndim(coverage) or np.asarray(coverage).dtype.kind != "f" or not 0 < coverage < 1:
        raise ValueError(f"coverage must be a number between 0 and 1, but is {coverage!r}.")
    core, threads = _core_of(fitted), n_threads(n_jobs)
    with progress as on_progress:
        if (calibration := _CALIBRATIONS.get(fitted)) is None:
            calibration = core.calibrate(_bagging_of(fitted), threads, on_progress)
            _CALIBRATIONS[fitted] = calibration
        ends = core.predict_interval(X, calibration, coverage, threads, on_progress)
    if any(calibration.lower_level(coverage, j) == 0 for j in range(ends.shape[1])):
        warnings.warn(
            f"Even the widest intervals cover less than {coverage} of the out-of-bag rows. Raise "
            "min_samples_leaf or n_estimators.",
            stacklevel=3,
        )
    return ends if ends.shape[1] > 1 else ends[:, 0]


def _bagging_of(fitted: Fitted) -> _core.Bagging:
    if fitted.drawn_bags is None:
        raise ValueError("This forest has no out-of-bag rows. Fit it with bootstrap=True.")
    return fitted.drawn_bags.bagging()


def _core_of(fitted: Fitted) -> _core.QuantileForest:
    way_out = "Fit the forest with a criterion that predicts y."
    refuse_other_than_y(fitted.criterion_not_of_y, "A quantile of y", way_out)
    return cast(_core.QuantileForest, fitted.leaves)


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
