"""What a model of two features predicts everywhere, with the rows on top."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._fitted.state import Fitted, by_output, state_of, with_schema
from .._intake import features_as_passed, learn_table, read_classes, read_numbers
from .._intake.containers import is_frame
from . import colors
from .arguments import checked
from .axes import AS_WRITTEN, axes_or_current, named_legend, soften_frame
from .wording import name_classes, name_features

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

_MARKERS = "os^DvP<X>p*"  # Eleven shapes and twelve colours pair up in 132 ways.
_MOST_CLASSES_IN_LEGEND = 20
_LARGEST_POINT = 28  # Its area, in square points.


@checked()
def plot_decision_boundary(
    model: Any,
    X: Any,
    y: Any,
    *,
    output: int = 0,
    feature_names: Any = None,
    class_names: Any = None,
    grid_resolution: int = 400,
    legend: bool = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """Colour the plane of a model's two features by its prediction, and draw rows on top.

    A classifier's colour is paler where it is less sure. Rows with a missing value lie in a strip
    marked "missing", which shows the prediction for them.

    Parameters
    ----------
    model : fitted tree or forest
        With exactly two features, which may be numbers, categories, dates or durations.
    X : array, sparse matrix or data frame of shape (n_rows, 2)
        The rows to draw. They set the range of the axes.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        Colours the rows, unless the model predicts something else, such as an effect or a risk.
    output : int, default=0
        Which of several outputs to show.
    feature_names, class_names : array-like, optional
        By default the model's own. `feature_names` follow the columns of `X`.
    grid_resolution : int, default=400
        The number of predictions along each axis.
    legend : bool, default=True
        Whether to add a colour bar, or a legend for up to 20 classes.
    ax : matplotlib Axes, optional
        By default the current axes.

    Returns
    -------
    matplotlib Axes
    """
    fitted = state_of(model)
    n_features, n_outputs = fitted.forest.n_features, fitted.forest.n_outputs
    if n_features != 2:
        raise ValueError(
            f"A decision boundary needs a model of two features, but this one has {n_features}. "
            "Fit one on the two columns that you want to see."
        )
    if output >= n_outputs:
        raise ValueError(f"output must be below {n_outputs}, the number of outputs; got {output}.")
    names, labels = name_features(fitted, feature_names), name_classes(fitted, class_names)
    fitted, table = _read_with_all_labels(X, fitted, type(model).__name__)
    if fitted.schema.names and set(names) == set(fitted.schema.names):
        names = fitted.schema.names
    else:
        names = np.array(names, object)[features_as_passed(X, fitted.schema)].tolist()
    table = np.asarray(table.toarray() if sparse.issparse(table) else table, dtype=np.float64)
    if fitted.classes:
        targets = _class_indices(y, len(table), fitted, output)
    elif fitted.criterion_not_of_y:
        targets = np.full(len(table), np.nan)
    else:  # A custom criterion may predict more values than y has columns.
        targets = read_numbers(y, len(table)).values.take(output, axis=1, mode="clip")

    ax = axes_or_current(ax)
    from .feature_axis import FeatureAxis  # It imports matplotlib, which is optional.

    across, up = map(FeatureAxis, names, fitted.schema.columns, table.T)
    grid = np.stack(np.meshgrid(across.grid(grid_resolution), up.grid(grid_resolution)), axis=-1)
    values = fitted.predict_values(grid.reshape(-1, 2), model._n_threads())
    generator = np.random.default_rng(0)
    points = np.column_stack([across.positions(generator), up.positions(generator)])
    extent = (across.start, across.high, up.start, up.high)
    if fitted.classes:
        shares = by_output(values, fitted.classes)[output].reshape(*grid.shape[:2], -1)
        _draw_classes(ax, shares, extent, points, targets, labels[output], legend)
    else:
        name = fitted.output_names[output] if fitted.output_names else "prediction"
        predicted = values[:, output].reshape(grid.shape[:2])
        _draw_values(ax, predicted, extent, points, targets, name if legend else None)

    for feature, axis, draw_line in ((across, ax.xaxis, ax.axvline), (up, ax.yaxis, ax.axhline)):
        feature.label(axis)
        if feature.start < feature.low:
            draw_line(feature.low, color=colors.PAPER, linewidth=3, zorder=0.5)
    ax.set(xlim=extent[:2], ylim=extent[2:])
    soften_frame(ax)
    return ax


def _read_with_all_labels(X: Any, fitted: Fitted, estimator_name: str) -> tuple[Fitted, Any]:
    """Read X, and give the labels that the model has left out a place on their axis again."""
    if not any(column.omits_labels for column in fitted.schema.columns):
        return fitted, fitted.read(X, estimator_name)
    known = fitted.schema if is_frame(X) else fitted.schema.without_names
    schema, table = learn_table(X, None, estimator_name, known)
    return with_schema(fitted, replace(fitted.schema, columns=schema.columns)), table


def _class_indices(y: Any, n_rows: int, fitted: Fitted, output: int) -> NDArray[Any]:
    """Find the position of each row's label among the model's classes."""
    targets = read_classes(y, n_rows)
    found, classes = targets.classes or [], fitted.classes or []
    if len(found) != len(classes):
        raise ValueError(f"The model has {len(classes)} outputs, but y has {len(found)}.")
    positions = {label: position for position, label in enumerate(classes[output].tolist())}
    labels = found[output].tolist()
    if not positions.keys() >= set(labels):  # Its classes_ may be other than those of the fit.
        positions = {label: at for at, label in enumerate(fitted.labels[output].tolist())}
    if unknown := [label for label in labels if label not in positions]:
        raise ValueError(f"y holds {unknown[0]!r}, which is not one of the model's classes.")
    return np.take([positions[label] for label in labels], targets.values[:, output].astype(int))


def _draw_classes(
    ax: "Axes",
    shares: Floats,
    extent: tuple[float, float, float, float],
    points: Floats,
    classes: NDArray[Any],
    names: list[str],
    legend: bool,
) -> None:
    palette = [colors.class_color(index) for index in range(len(names))]
    winners = np.array(list(map(colors.to_rgb, palette)))[shares.argmax(axis=-1)]
    strength = 0.1 + 0.26 * colors.certainty(shares)[..., None]
    ax.imshow(1 - strength * (1 - winners), extent=extent, origin="lower", aspect="auto")
    style = _point_style(len(points))
    handles = [
        ax.scatter(
            *points[classes == index].T,
            color=color,
            marker=_MARKERS[index % len(_MARKERS)],
            **style,
        )
        for index, color in enumerate(palette)
    ]
    if legend and len(names) <= _MOST_CLASSES_IN_LEGEND:
        scale = (_LARGEST_POINT / style["s"]) ** 0.5
        named_legend(ax, handles, names, fontsize="small", handletextpad=0.2, markerscale=scale)


def _draw_values(
    ax: "Axes",
    values: Floats,
    extent: tuple[float, float, float, float],
    points: Floats,
    targets: Floats,
    label: str | None,
) -> None:
    image = ax.imshow(values, "viridis", extent=extent, origin="lower", aspect="auto")
    both = np.ma.masked_invalid(np.append(values, targets))
    image.set_clim(both.min(), both.max())
    fills = colors.SOFT_INK if np.isnan(targets).all() else image.to_rgba(targets)
    ax.scatter(*points.T, color=fills, **_point_style(len(points)))
    if label is not None:
        ax.figure.colorbar(image, ax=ax).ax.set_ylabel(label, **AS_WRITTEN)


def _point_style(n_points: int) -> dict[str, Any]:
    """Shrink the points as they get more, so that the prediction shows between them."""
    area = float(np.clip(5000 / n_points, 2, _LARGEST_POINT))
    return {"s": area, "linewidths": area**0.5 / 9, "edgecolors": colors.PAPER}
