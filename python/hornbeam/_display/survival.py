"""Rows' survival curves."""

from typing import TYPE_CHECKING, Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe

from .. import _core
from .._fitted import survival
from .._fitted.state import state_of
from . import colors
from .arguments import checked
from .axes import axes_or_current, named_legend, soften_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TIMES = 1000
_MOST_ROWS_NAMED = 10
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


@checked()
def plot_survival(
    model: Any, X: Any, *, labels: Any = None, cause: int | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw each row's survival curve, or its cumulative incidence of one cause.

    Parameters
    ----------
    model : fitted RandomSurvivalForest or SurvivalTree
    X : array, sparse matrix or data frame of shape (n_rows, n_features)
        Up to ten rows get a colour and a name each; more are drawn alike.
    labels : array-like of shape (n_rows,), optional
        The rows' names. By default the index of a pandas frame, or else their positions.
    cause : int, optional
        The code of an event, from 1 on.
    ax : matplotlib Axes, optional
        By default the current axes.

    Returns
    -------
    matplotlib Axes
    """
    fitted = state_of(model)
    if survival.TIMES not in fitted.arrays:
        raise TypeError(f"Expected a survival forest or tree, got {type(model).__name__}.")
    matrix, times = fitted.read(X, type(model).__name__), fitted.arrays[survival.TIMES]
    n_rows, n_causes = matrix.shape[0], _core.count_causes(fitted.forest, times)
    if labels is None:
        labels = X.index if is_pandas_dataframe(X) else range(n_rows)
    if len(labels) != n_rows:
        raise ValueError(f"labels must contain {n_rows} elements, got {len(labels)}.")
    if (cause or 0) > n_causes:
        raise ValueError(f"cause is {cause}, but the model's events go up to {n_causes}.")

    shown = np.union1d(
        0, times if len(times) <= _MOST_TIMES else np.linspace(0, times[-1], _MOST_TIMES)
    )
    curve = _core.Curve.SURVIVAL if cause is None else _core.Curve.CUMULATIVE_INCIDENCE
    values = _core.survival_curves(fitted.forest, times, matrix, curve, shown, model._n_threads())
    title = "Time"
    if survival.has_durations(fitted):
        unit = next((name for name, size in _UNITS.items() if times[-1] >= 3 * size), "seconds")
        shown, title = shown / _UNITS[unit], f"Time, in {unit}"

    ax = axes_or_current(ax, (6.4, 4))
    lines = ax.step(shown, values[:, (cause or 1) - 1].T, where="post")
    for index, line in enumerate(lines):
        if n_rows <= _MOST_ROWS_NAMED:
            line.set_color(colors.class_color(index))
        else:
            line.set(color=colors.BLUE, linewidth=0.7, alpha=max(0.05, (10 / n_rows) ** 0.5 / 2))
    if n_rows <= _MOST_ROWS_NAMED:
        named_legend(ax, lines, list(map(str, labels)), frameon=False)
    ax.set(xlabel=title, ylabel="Survival" if cause is None else f"Incidence of cause {cause}")
    ax.set(xlim=(0, None), ylim=(0, 1.02 if cause is None else None))
    ax.spines[["top", "right"]].set_visible(False)
    soften_frame(ax)
    return ax
