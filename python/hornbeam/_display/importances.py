"""A bar for each feature's importance."""

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from narwhals.dependencies import is_pandas_series

from .._fitted.state import state_of
from . import colors
from .arguments import checked
from .axes import AS_WRITTEN, axes_or_current, soften_frame
from .wording import name_features, name_keys, places_between, write_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@checked()
def plot_importances(
    model: Any,
    importances: Any = None,
    *,
    max_features: int | None = 20,
    feature_names: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the importance of each feature as a bar, the largest at the top.

    Parameters
    ----------
    model : fitted tree or forest
    importances : Bunch, Series, dict or array-like of shape (n_features,), optional
        The result of `oob_permutation_importance` or of scikit-learn's `permutation_importance`,
        which gets whiskers of two standard errors, or any number for each feature. By default
        the model's `feature_importances_`. Numbers that come with names keep them, in any order
        and however few; others must be in the order of the model's features.
    max_features : int or None, default=20
        How many bars to draw at most. The axis says if some are left out.
    feature_names : array-like of shape (n_features,), optional
        By default the model's own.
    ax : matplotlib Axes, optional
        By default the current axes.

    Returns
    -------
    matplotlib Axes
    """
    if isinstance(model, Mapping):
        raise TypeError("The names come from the model: call plot_importances(model, importances).")
    fitted = state_of(model)
    keys, whiskers, title = None, None, "Importance"
    if importances is None:
        importances, title = fitted.forest.impurity_importances(), "Impurity importance"
    elif is_pandas_series(importances):
        keys = importances.index.tolist()
    elif isinstance(importances, Mapping) and "importances_mean" not in importances:
        if not all(isinstance(value, Real) for value in importances.values()):
            raise ValueError(
                f"importances has no 'importances_mean', only {list(importances)}. If it holds a "
                "result for each of several scores, pass one of them."
            )
        keys, importances = list(importances), list(importances.values())
    elif isinstance(importances, Mapping):
        keys = importances.get("feature_names")
        n_shuffles = np.isfinite(importances["importances"]).sum(axis=1)
        whiskers = 2 * np.asarray(importances["importances_std"]) / np.sqrt(n_shuffles)
        title = "Permutation importance ± 2 standard errors"
        importances = importances["importances_mean"]
    names = name_features(fitted, feature_names)
    names = names if keys is None else name_keys(fitted, keys, names)
    means = np.asarray(importances, dtype=np.float64)
    if means.shape != (len(names),):
        raise ValueError(
            f"importances must hold one number for each of the {len(names)} features, but its "
            f"shape is {means.shape}."
        )

    shown = np.argsort(-means, kind="stable")[:max_features]
    if len(shown) < len(names):
        title += f" (top {len(shown):,} of {len(names):,} features)"
    ax = axes_or_current(ax, (6.4, 1 + 0.3 * len(shown)))
    rows = np.arange(len(shown))
    bars = ax.barh(
        rows,
        means[shown],
        height=0.68,
        color=colors.tinted(colors.BLUE, 0.8),
        xerr=None if whiskers is None else whiskers[shown],
        error_kw={"ecolor": colors.INK, "elinewidth": 1},
    )
    places = places_between(means, decimals=3)
    labels = [write_number(mean, places, padding=places or 0) for mean in means[shown]]
    ax.bar_label(bars, labels, padding=4, size="small")
    ax.set_yticks(rows, [names[index] for index in shown], **AS_WRITTEN)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.margins(x=0.16)
    ax.set_xlabel(title)
    ax.axvline(0, color=colors.LINE, linewidth=0.8)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    soften_frame(ax)
    return ax
