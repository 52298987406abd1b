"""What a model would predict, were one or two features set to other values."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import Matrix
from .._intake.grids import FeatureGrid, grid_of
from .state import Fitted, squeezed, state_of

_POINTS = {1: 100, 2: 20}


@dataclass(frozen=True)
class PartialDependence:
    """The result of `partial_dependence`.

    Attributes
    ----------
    grid : ndarray of shape (n_points,), or two of them for a pair
        The values that were tried, in the column's own type.
    individual : ndarray of shape (n_rows, n_points), or (n_rows, n_points, n_points) for a pair
        Each row's prediction at each point. A last axis has a classifier's probabilities, or
        several outputs.
    average : ndarray
        Its mean over the rows.
    """

    grid: Any
    individual: NDArray[np.float64]
    average: NDArray[np.float64]


def partial_dependence(
    model: Any, X: Any, feature: Any, *, grid: Any = None, n_points: int | None = None
) -> PartialDependence:
    """Predict for each row with one feature, or a pair, set to each value of a grid.

    Parameters
    ----------
    model : fitted tree or forest
    X : array, sparse matrix or data frame of shape (n_rows, n_features)
        A thousand or so rows are enough for the average.
    feature : str, int, or a pair of them
        A name, or a position in the table of the fit.
    grid : array-like, or a pair of them, optional
        The values to try, which may include a missing one. By default a category's levels, or
        else quantiles of the values in `X`.
    n_points : int, optional
        The most values of each feature: by default 100, or 20 for a pair.

    Returns
    -------
    PartialDependence
        With `grid`, `individual` and `average`.
    """
    fitted = state_of(model)
    matrix = fitted.read(X, type(model).__name__)
    grids = grids_of(fitted, X, matrix, feature, grid, n_points)
    found = predict_on_grid(model, fitted, matrix, {x.feature: x.codes for x in grids})
    individual, average = found if fitted.classes else map(squeezed, found)
    values = tuple(x.values for x in grids)
    return PartialDependence(values if len(grids) > 1 else values[0], individual, average)


def grids_of(
    fitted: Fitted, X: Any, matrix: Matrix, feature: Any, grid: Any, n_points: int | None
) -> list[FeatureGrid]:
    keys = feature if isinstance(feature, list | tuple) else [feature]
    features = [fitted.schema.position(key, "feature") for key in keys]
    if len(features) not in _POINTS or len(set(features)) < len(features):
        raise ValueError(f"feature must be one feature or a pair of two, but is {feature!r}.")
    if n_points is not None and (not isinstance(n_points, Integral) or n_points < 1):
        raise ValueError(f"n_points must be a positive integer, but is {n_points!r}.")
    given = [grid] * len(features) if grid is None or len(features) == 1 else grid
    if len(given) != len(features):
        raise ValueError("For a pair of features, grid must be a pair of lists, or of None.")
    most = n_points or _POINTS[len(features)]
    return [
        grid_of(X, matrix, fitted.schema, j, most, x) for j, x in zip(features, given, strict=True)
    ]


def predict_on_grid(
    model: Any, fitted: Fitted, matrix: Matrix, codes: dict[int, NDArray[np.float64]]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the individual and the average predictions, with a last axis of values."""
    points = np.stack(np.meshgrid(*codes.values(), indexing="ij"), axis=-1)
    with model._progress("Partial dependence") as on_progress:
        individual, average = _core.partial_dependence(
            fitted.predictor, matrix, list(codes), points, model._n_threads(), on_progress
        )
    shape = (*points.shape[:-1], -1)
    return individual.reshape(matrix.shape[0], *shape), average.reshape(shape)
