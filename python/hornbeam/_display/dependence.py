"""Partial dependence, as curves, as points for levels, or as a map for a pair."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._fitted.dependence import grids_of, predict_on_grid
from .._fitted.state import Fitted, state_of
from .._intake.grids import FeatureGrid
from . import colors
from .arguments import checked
from .axes import AS_WRITTEN, axes_or_current, named_legend, soften_frame
from .wording import name_features, name_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .feature_axis import FeatureAxis

Floats = NDArray[np.float64]

_MOST_CURVES = 12


@checked(output=[int, np.integer, None])
def plot_partial_dependence(
    model: Any,
    X: Any,
    feature: Any,
    *,
    output: int | None = None,
    n_individual: int = 40,
    grid: Any = None,
    n_points: int | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw how the mean prediction depends on a feature, or on a pair of them.

    If `X` has missing values there, a strip marked "missing" shows the prediction for those.

    Parameters
    ----------
    model, X, feature, grid, n_points
        As for `partial_dependence`.
    output : int, optional
        The index of a class or an output. By default the second of two classes, and otherwise a
        curve for each. A map needs one.
    n_individual : int, default=40
        How many rows get a faint curve of their own, behind a single mean.
    ax : matplotlib Axes, optional
        By default the current axes.

    Returns
    -------
    matplotlib Axes
    """
    fitted = state_of(model)
    matrix = fitted.read(X, type(model).__name__)
    grids = grids_of(fitted, X, matrix, feature, grid, n_points)
    shown, names = _shown_values(fitted, output, len(grids)), name_values(fitted)
    ax = axes_or_current(ax, (6.4, 4))
    from .feature_axis import FeatureAxis  # It imports matplotlib, which is optional.

    axes, codes, places = [], {}, []
    for own in grids:
        positions, codes[own.feature] = _in_order(own)
        name = name_features(fitted, None)[own.feature]
        column = fitted.schema.as_shown(own.feature, own.column)
        axes.append(axis := FeatureAxis(name, column, positions))
        places.append(np.nan_to_num(positions, nan=(axis.start + axis.low) / 2))
    individual, average = predict_on_grid(model, fitted, matrix, codes)
    if len(grids) == 2:
        _draw_map(ax, axes, places, average[..., shown[0]], names[shown[0]])
    elif len(shown) == 1:
        rows = np.random.default_rng(0).permutation(len(individual))[:n_individual]
        faint = {"color": colors.LINE, "linewidth": 0.6, "markersize": 2, "alpha": 0.5}
        _draw_curves(ax, axes[0], places[0], individual[rows, :, shown[0]].T, True, **faint)
        _draw_curves(ax, axes[0], places[0], average[:, shown], False, color=colors.BLUE)
        ax.set_ylabel(names[shown[0]], **AS_WRITTEN)
    else:
        lines = [
            _draw_curves(
                ax, axes[0], places[0], average[:, [j]], False, color=colors.class_color(j)
            )
            for j in shown
        ]
        named_legend(ax, [own[0] for own in lines], [names[j] for j in shown], fontsize="small")
        ax.set_ylabel("probability" if fitted.classes else "prediction")
    for axis, side in zip(axes, (ax.xaxis, ax.yaxis), strict=False):
        axis.label(side)
        ax.set(**{"xlim" if side is ax.xaxis else "ylim": (axis.start, axis.high)})
    ax.spines[["top", "right"]].set_visible(False)
    soften_frame(ax)
    return ax


def _shown_values(fitted: Fitted, output: int | None, n_features: int) -> list[int]:
    n_values = len(name_values(fitted))
    if output is None and fitted.forest.n_classes == [2]:
        return [1]
    if output is None and n_values <= (1 if n_features == 2 else _MOST_CURVES):
        return list(range(n_values))
    if output is None or not 0 <= output < n_values:
        raise ValueError(
            f"output must be the index of one of {n_values} classes or outputs, but is {output}."
        )
    return [output]


def _in_order(grid: FeatureGrid) -> tuple[Floats, Floats]:
    """Give the positions and the codes, ascending, after a missing value if there is any."""
    positions, first = np.unique(grid.positions, return_index=True)
    is_known = np.isfinite(positions)
    missing = [np.nan] * bool(grid.has_missing or np.isnan(positions).any())
    return np.r_[missing, positions[is_known]], np.r_[missing, grid.codes[first[is_known]]]


def _draw_curves(
    ax: "Axes", axis: "FeatureAxis", places: Floats, values: Floats, is_faint: bool, **style: Any
) -> list[Any]:
    """Join only values that have an order. Faint lines join levels too, to tell rows apart."""
    is_value = places >= axis.low
    is_level = bool(axis.column.levels)
    is_joined = is_faint or not is_level or axis.column.is_ordered
    style = {"linewidth": 2.2, "markersize": 7} | style
    ax.plot(places[~is_value], values[~is_value], "o", **style)
    marker = "o" if is_level or is_value.sum() <= 10 else ""
    return ax.plot(places[is_value], values[is_value], marker + "-" * is_joined, **style)


def _draw_map(
    ax: "Axes", axes: list["FeatureAxis"], places: list[Floats], values: Floats, name: str
) -> None:
    edges = []
    for axis, own in zip(axes, places, strict=True):
        between = (own[:-1] + own[1:]) / 2
        edges.append(np.r_[axis.start, np.where(own[:-1] < axis.low, axis.low, between), axis.high])
    mesh = ax.pcolormesh(*edges, values.T, cmap="viridis")
    ax.figure.colorbar(mesh, ax=ax).ax.set_ylabel(name, **AS_WRITTEN)
    for axis, draw_line in zip(axes, (ax.axvline, ax.axhline), strict=True):
        if axis.start < axis.low:
            draw_line(axis.low, color=colors.PAPER, linewidth=3)
