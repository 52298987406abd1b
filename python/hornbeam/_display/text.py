"""A tree's rules as indented text."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from sklearn.utils._param_validation import Interval, validate_params

from .cards import COUNT_OR_NONE, value_places
from .outline import Node, Outline, tree_state
from .rounding import write_number


@validate_params(  # type: ignore[untyped-decorator]
    {
        "feature_names": ["array-like", None],
        "class_names": ["array-like", None],
        "max_depth": COUNT_OR_NONE,
        "spacing": [Interval(Integral, 1, None, closed="left")],
        "decimals": COUNT_OR_NONE,
        "show_weights": ["boolean"],
    },
    prefer_skip_nested_validation=True,
)
def export_text(
    decision_tree: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int | None = 2,
    show_weights: bool = False,
) -> str:
    """Write a tree's rules as indented text.

    Parameters
    ----------
    decision_tree : fitted tree
        Also one of a forest's `estimators_`.
    feature_names : array-like of shape (n_features,), optional
        By default the model's own, or else "feature_0", "feature_1" and so on.
    class_names : array-like of shape (n_classes,), optional
        In the order of `classes_`, which is the default. With several outputs, a list for each.
    max_depth : int or None, default=10
        Splits below this depth are left out, with a note. None shows all.
    spacing : int, default=3
        The width of one step of indentation.
    decimals : int or None, default=2
        Decimal places. A number gets more where so few would hide it, or would confuse two
        thresholds. None writes every digit.
    show_weights : bool, default=False
        Whether a classifier's leaves give the weight of each class.

    Returns
    -------
    str
    """
    fitted = tree_state(decision_tree)
    outline = Outline(fitted, None, feature_names, class_names, decimals, "feature_{}")
    nodes = outline.nodes(max_depth)
    places = value_places(outline, nodes)

    def line(depth: int, text: str) -> str:
        return f"{('|' + ' ' * spacing) * depth}|{'-' * spacing} {text}\n"

    def numbers(values: Iterable[float]) -> str:
        return _listed(write_number(value, places, decimals or 0) for value in values)

    def ending(node: Node) -> str:
        if outline.tree.children_left[node.index] >= 0:
            return f"truncated branch of depth {outline.branch_size(node)[0]}"
        if not outline.class_names:
            return f"value: {numbers(outline.values[node.index, :, 0])}"
        classes = f"class: {_by_output(outline.predicted_classes(node))}"
        if not show_weights:
            return classes
        return f"weights: {_by_output(list(map(numbers, outline.class_weights(node))))} {classes}"

    lines = []
    for node in nodes:
        if node.parent:
            lines.append(line(node.depth - 1, node.condition))
        if not node.rule:
            lines.append(line(node.depth, ending(node)))
    return "".join(lines)


def _listed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _by_output(items: list[str]) -> str:
    return items[0] if len(items) == 1 else _listed(items)
