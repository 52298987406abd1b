"""A tree, drawn with matplotlib."""

from typing import TYPE_CHECKING, Any

from .arguments import checked
from .axes import axes_or_current, pyplot
from .layout import Layout, deepest_layout
from .reader import TreeReader, tree_state
from .styling import Style, StyledTree

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

_SMALLEST_FONT = 5
_FONT_IN_NEW_FIGURE = 9
_ROOM_IN_NEW_FIGURE = (128, 96)  # In font sizes.
_LARGEST_FIGURE = 100  # In inches.


@checked(class_names=["array-like", "boolean", None])
def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int | None = 3,
    ax: "Axes | None" = None,
    fontsize: float | None = None,
    fill_colors: Any = None,
) -> "list[Annotation]":
    """Draw a tree with matplotlib. A branch is as wide as the weight of the rows that take it.

    Parameters
    ----------
    decision_tree : fitted tree
        Also one of a forest's `estimators_`.
    max_depth : int, optional
        Where to cut the tree, with a note. By default, as deep as stays legible in the axes.
    feature_names : array-like of shape (n_features,), optional
        By default the model's own, or else "x[0]", "x[1]" and so on.
    class_names : array-like of shape (n_classes,) or bool, optional
        In the order of `classes_`, which is the default. With several outputs, a list for each.
        True numbers the classes, and False leaves them out.
    label : {"all", "root", "none"}, default="all"
        Which nodes say what their numbers are.
    filled : bool, default=False
        Whether to colour the nodes: by class, by value or, with several outputs, by purity.
    impurity : bool, default=True
        Whether to show the impurity, or the gain for a criterion that only scores splits.
    node_ids : bool, default=False
        Whether to show each node's index into the arrays of `tree_`.
    proportion : bool, default=False
        Whether to give rows and class weights as shares.
    rounded : bool, default=False
        Whether boxes have round corners.
    precision : int or None, default=3
        Decimal places. A number gets more where so few would hide it, or would confuse two
        thresholds. None writes every digit.
    ax : matplotlib Axes, optional
        They are cleared first. By default the current axes or, if no figure is open, a new figure
        of the size that the tree needs.
    fontsize : float, optional
        In points. By default the text scales with the axes.
    fill_colors : list, optional
        With `filled`, a colour of matplotlib for each class, or one for a regressor.

    Returns
    -------
    list of matplotlib Annotation
        The boxes with their details, in preorder, and then the headings and other labels.
    """
    fitted = tree_state(decision_tree)
    reader = TreeReader(fitted, decision_tree.criterion, feature_names, class_names, precision)
    shows_class = class_names is not False
    style = Style(label, filled, fill_colors, impurity, node_ids, proportion, shows_class)
    is_new_figure = ax is None and not pyplot().get_fignums()
    ax = axes_or_current(ax)
    ax.clear()
    ax.set_axis_off()
    from . import tree_artists  # It imports matplotlib, which is optional.

    measure = tree_artists.measure_in_current_font()
    if max_depth is not None:
        layout = Layout(StyledTree(reader, style, max_depth), measure)
    elif is_new_figure:
        layout = deepest_layout(reader, style, measure, *_ROOM_IN_NEW_FIGURE)
    else:
        if engine := ax.figure.figure.get_layout_engine():  # It decides how large the axes are.
            engine.execute(ax.figure.figure)
        width, height = tree_artists.size_in_points(ax)
        points = fontsize or _SMALLEST_FONT
        layout = deepest_layout(reader, style, measure, width / points, height / points)

    if is_new_figure:
        unit = (fontsize or _FONT_IN_NEW_FIGURE) / tree_artists.POINTS_PER_INCH
        unit = min(unit, _LARGEST_FIGURE / max(layout.width, layout.height))
        pyplot().gcf().set_size_inches(unit * (layout.width + 1), unit * (layout.height + 1))
    return tree_artists.TreeArtist(ax, layout, rounded, fontsize).annotations
