"""A tree's rules as indented text."""

from collections.abc import Iterable
from typing import Any

from .arguments import checked
from .reader import Node, TreeReader, tree_state
from .styling import value_places
from .wording import write_number


@checked()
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
    reader = TreeReader(fitted, None, feature_names, class_names, decimals, "feature_{}")
    nodes = reader.nodes(max_depth)
    places, rare_class = value_places(reader, nodes), reader.rare_class(nodes)
    indent, branch = "|" + " " * spacing, f"|{'-' * spacing} "

    def line(depth: int, text: str) -> str:
        return f"{indent * depth}{branch}{text}\n"

    def number(value: float) -> str:
        return write_number(value, places, decimals or 0)

    def numbers(values: Iterable[float]) -> str:
        return _listed(map(number, values))

    def ending(node: Node) -> str:
        if node.is_cut and reader.tree.children_left[node.index] >= 0:
            return f"truncated branch of depth {reader.branch_size(node)[0]}"
        values = reader.values[node.index, :, 0].tolist()
        if survival := reader.survival(node):
            facts = [("samples", reader.tree.n_node_samples[node.index]), *survival]
            return ", ".join(f"{name}: {text}" for name, text in facts)
        if reader.output_names:
            named = zip(reader.output_names, values, strict=True)
            return ", ".join(f"{name}: {number(value)}" for name, value in named)
        if not reader.class_names:
            return f"value: {numbers(values)}"
        classes = f"class: {_by_output(reader.predicted_classes(node))}"
        if rare_class is not None:
            classes += ", " + ": ".join(reader.rate(node, rare_class))
        if not show_weights:
            return classes
        return f"weights: {_by_output(list(map(numbers, reader.class_weights(node))))} {classes}"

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
