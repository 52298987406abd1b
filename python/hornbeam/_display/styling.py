"""What a picture says about each node, and in which colour."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import colors
from .reader import Node, TreeReader
from .rules import shortened
from .wording import counted, places_between, places_for, write_number

_MOST_CLASSES_LISTED = 10
_MOST_OUTPUTS_LISTED = 4
_STRONGEST_TINT = 0.42  # Dark text stays legible on it.
_UNPRINTABLE = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")  # XML can't hold most of them.


@dataclass(frozen=True)
class Style:
    """The choices that `plot_tree` and `export_graphviz` share."""

    label: str = "all"
    filled: bool = False
    fill_colors: Any = None
    impurity: bool = True
    node_ids: bool = False
    proportion: bool = False
    shows_class: bool = True
    at_most: str = "≤"


@dataclass(frozen=True, eq=False)
class StyledNode:
    """The lines and colours of a node's box."""

    node: Node
    heading: list[str]  # A split's question, or a leaf's prediction.
    details: list[str]
    fill: str
    border: str
    flow: list[tuple[str, float]]  # The branch's colours, each with its share of the root's weight.


def value_places(reader: TreeReader, nodes: list[Node]) -> int | None:
    """Count the decimal places for the values, or class weights, of some nodes."""
    if reader.has_shares:
        return places_for(reader.tree.weighted_n_node_samples[0], reader.decimals)
    values = reader.values[[node.index for node in nodes]]
    each = [places_between(output, reader.decimals) for output in values.swapaxes(0, 1)]
    return None if reader.decimals is None else max(places or 0 for places in each)


class StyledTree:
    """The nodes down to some depth, in preorder, and a `note` if the tree is cut there."""

    def __init__(self, reader: TreeReader, style: Style, max_depth: int | None) -> None:
        self._reader, self._style, self._tree = reader, style, reader.tree
        self._palette = _palette(reader, style)
        nodes = reader.nodes(max_depth)
        shown = [node.index for node in nodes]
        self._value_places = value_places(reader, nodes)
        self._scores = self._tree.impurity
        if np.isnan(self._scores).all():  # The criterion only scores splits.
            self._scores = np.where(self._tree.children_left < 0, np.nan, self._tree.gain)
        self._score_places = places_between(self._scores[shown], reader.decimals)
        self._rare_class = reader.rare_class(nodes)
        self._shades = self._shade([node.index for node in nodes if not node.is_cut])

        self.nodes = [self._stand_in(node) if node.is_cut else self._styled(node) for node in nodes]
        self.note = ""
        if any(node.is_cut for node in nodes):
            depth, n_leaves = self._tree.max_depth, self._tree.n_leaves
            self.note = f"Cut at depth {max_depth} of {depth:,}. The tree has {n_leaves:,} leaves."

    def _stand_in(self, node: Node) -> StyledNode:
        size = counted(self._reader.branch_size(node)[1], "leaf", "leaves")
        return StyledNode(node, [], ["(...)", size], colors.PAPER, colors.LINE, self._flow(node))

    def _styled(self, node: Node) -> StyledNode:
        is_labelled = self._style.label == "all" or (self._style.label == "root" and not node.depth)
        facts = [
            f"{name} = {text}" if is_labelled and name else text for name, text in self._facts(node)
        ]
        heading = node.rule.question(self._style.at_most) if node.rule else facts.pop()
        if self._style.node_ids:
            facts.insert(0, "node " * is_labelled + f"#{node.index}")
        fill, border = self._colors(node) if self._style.filled else (colors.PAPER, colors.LINE)
        return StyledNode(node, _lines([heading]), _lines(facts), fill, border, self._flow(node))

    def _facts(self, node: Node) -> list[tuple[str, str]]:
        """Name and write what is known of a node, ending with its prediction."""
        reader, style, facts = self._reader, self._style, []
        if style.impurity and not np.isnan(score := self._scores[node.index]):
            name = reader.impurity_name if self._scores is self._tree.impurity else "gain"
            facts.append((name, write_number(score, self._score_places)))
        n_rows, n_all = self._tree.n_node_samples[[node.index, 0]]
        percent = write_number(100 * n_rows / n_all, 1 if 1000 * n_rows >= n_all else 4)
        facts.append(("samples", f"{percent}%" if style.proportion else str(n_rows)))
        if survival := reader.survival(node):
            return facts + survival
        facts.append(
            self._named_value(node) if reader.output_names else ("value", self._value(node))
        )
        if reader.class_names and style.shows_class:
            facts.append(("class", _by_output(reader.predicted_classes(node))))
        if self._rare_class is not None:
            facts.append(reader.rate(node, self._rare_class))
        return facts

    def _named_value(self, node: Node) -> tuple[str, str]:
        """Give each output a line. Several keep their names even where labels are left out."""
        names = self._reader.output_names
        texts = self._numbers(self._reader.values[node.index, :, 0])
        if len(names) == 1:
            return names[0], texts[0]
        lines = [f"{name} = {text}" for name, text in zip(names, texts, strict=True)]
        if len(lines) > _MOST_CLASSES_LISTED:
            lines[_MOST_OUTPUTS_LISTED:] = [f"… {len(lines) - _MOST_OUTPUTS_LISTED:,} more"]
        return "", "\n".join(lines)

    def _value(self, node: Node) -> str:
        reader = self._reader
        if not reader.class_names:
            return _by_output(self._numbers(reader.values[node.index, :, 0]))
        weights = reader.class_weights(node, self._style.proportion)
        lists = list(map(self._by_class, weights[:_MOST_OUTPUTS_LISTED], reader.class_names))
        n_left_out = len(weights) - len(lists)
        return "\n".join(lists + [f"… {n_left_out:,} more"] * (n_left_out > 0))

    def _by_class(self, weights: NDArray[np.float64], names: list[str]) -> str:
        """List the weights by position or, if nobody could count along, the largest by name."""
        if len(names) <= _MOST_CLASSES_LISTED:
            rows = np.array_split(weights, 1 + (len(", ".join(self._numbers(weights))) > 24))
            return "[" + ",\n".join(", ".join(self._numbers(row)) for row in rows) + "]"
        present = [index for index in np.argsort(-weights, kind="stable") if weights[index]]
        pairs = zip(present, self._numbers(weights[present]), strict=True)
        return (
            "{" + "\n".join(shortened([f"{names[index]}: {text}" for index, text in pairs])) + "}"
        )

    def _numbers(self, values: NDArray[np.float64]) -> list[str]:
        return [write_number(value, self._value_places) for value in values]

    def _shade(self, shown: list[int]) -> dict[int, float]:
        """Place nodes between 0 and 1: by value or, with several outputs, by purity.

        A negative effect gets a negative shade.
        """
        levels = -self._tree.impurity[shown]
        if self._tree.n_outputs == 1 or np.isnan(levels).all():
            levels = self._reader.values[shown, 0, self._rare_class or 0]
        finite = levels[np.isfinite(levels)].tolist() or [0.0]
        shades = np.interp(levels, [min(finite), max(finite)], [0, 1])
        if self._reader.has_signed_effects and min(finite) < 0:
            shades = np.clip(levels / max(map(abs, finite)), -1, 1)
        return dict(zip(shown, np.nan_to_num(shades), strict=True))

    def _colors(self, node: Node) -> tuple[str, str]:
        color, shade = self._palette[0], self._shades[node.index]
        if shade < 0:
            color, shade = colors.ORANGE, -shade
        elif self._rare_class is not None:
            color = self._palette[self._rare_class]
        elif len(self._reader.class_names) == 1:
            shares = self._reader.values[node.index, 0]
            color, shade = self._palette[shares.argmax()], float(colors.certainty(shares))
        fill = colors.tinted(color, _STRONGEST_TINT * shade)
        return fill, colors.tinted(color, shade, base=colors.LINE)

    def _flow(self, node: Node) -> list[tuple[str, float]]:
        weight, total = self._tree.weighted_n_node_samples[[node.index, 0]]
        if not (self._style.filled and self._reader.has_shares and self._tree.n_outputs == 1):
            return [(colors.tinted(colors.LINE, 0.7), weight / total)]
        return [
            (colors.tinted(self._palette[index], 0.8), share * weight / total)
            for index, share in enumerate(self._reader.values[node.index, 0])
            if share
        ]


def _palette(reader: TreeReader, style: Style) -> list[str]:
    """Give each class of a single output its colour. Other trees are shades of the first."""
    n_classes = int(reader.tree.n_classes[0])
    if style.fill_colors is None or not style.filled:
        is_by_class = len(reader.class_names) == 1
        return [colors.class_color(i) if is_by_class else colors.BLUE for i in range(n_classes)]
    if len(style.fill_colors) != n_classes:
        raise ValueError(
            f"fill_colors has {len(style.fill_colors)} elements but tree has {n_classes} classes"
        )
    from matplotlib.colors import to_hex  # It is optional.

    return [to_hex(color) for color in style.fill_colors]


def _by_output(items: list[str]) -> str:
    return items[0] if len(items) == 1 else "[" + "\n".join(shortened(items)) + "]"


def _lines(texts: list[str]) -> list[str]:
    lines = (line.expandtabs(4) for text in texts for line in text.splitlines())
    return [_UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", line) for line in lines]
