"""What the matplotlib pictures share. Importing this module does not import matplotlib."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AS_WRITTEN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""The properties of a text that holds users' names, in which $ starts no formula."""


def pyplot() -> Any:
    """Import pyplot, or say how to get it."""
    try:
        return import_module("matplotlib.pyplot")
    except ImportError as error:
        raise ImportError('Plots need matplotlib: pip install "hornbeam[plot]"') from error


def axes_or_current(ax: "Axes | None", size: tuple[float, float] | None = None) -> "Axes":
    """Take the given axes, else the current ones, else those of a new figure of `size` inches."""
    if ax is not None:
        return ax
    plt = pyplot()
    if not plt.get_fignums():
        plt.figure(figsize=size, layout="constrained")
    current: Axes = plt.gca()
    return current


def named_legend(ax: "Axes", handles: list[Any], names: list[str], **style: Any) -> None:
    """Add a legend. A name stays as it is, even one that starts with an underscore."""
    legend = ax.legend(handles, ["name"] * len(names), **style)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **AS_WRITTEN)


def soften_frame(ax: "Axes") -> None:
    """Let the frame and its ticks recede behind the data."""
    ax.spines[:].set_color(colors.LINE)
    ax.tick_params(color=colors.LINE)
