"""A tree in Graphviz's DOT language."""

import html
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import IO, Any

from sklearn.utils._param_validation import HasMethods, validate_params

from . import colors
from .cards import PICTURE_CONSTRAINTS, Card, Deck, Style
from .outline import Outline, tree_state


@validate_params(  # type: ignore[untyped-decorator]
    {
        **PICTURE_CONSTRAINTS,
        "out_file": [str, PathLike, HasMethods("write"), None],
        "leaves_parallel": ["boolean"],
        "rotate": ["boolean"],
        "special_characters": ["boolean"],
        "fontname": [str],
    },
    prefer_skip_nested_validation=True,
)
def export_graphviz(
    decision_tree: Any,
    out_file: str | PathLike[str] | IO[str] | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int | None = 3,
    fontname: str = "helvetica",
    fill_colors: Any = None,
) -> str | None:
    """Write a tree in the DOT language, for Graphviz to draw.

    Parameters
    ----------
    decision_tree : fitted tree
        Also one of a forest's `estimators_`.
    out_file : path or text file, optional
        Where to write. By default the text is returned.
    max_depth : int, optional
        Where to cut the tree, with a note. By default it is whole.
    feature_names, class_names, label, filled, impurity, node_ids, proportion, rounded, precision
        As for `plot_tree`.
    leaves_parallel : bool, default=False
        Whether all leaves stand in the last row.
    rotate : bool, default=False
        Whether the tree grows from left to right.
    special_characters : bool, default=False
        Whether to use HTML-like labels, which have bold headings and the sign ≤.
    fontname : str, default="helvetica"
    fill_colors : list, optional
        As for `plot_tree`. It needs matplotlib.

    Returns
    -------
    str or None
        None if there is an `out_file`.
    """
    style = Style(
        label=label,
        filled=filled,
        fill_colors=fill_colors,
        impurity=impurity,
        node_ids=node_ids,
        proportion=proportion,
        shows_class=class_names is not False,
        at_most="≤" if special_characters else "<=",
    )
    fitted = tree_state(decision_tree)
    outline = Outline(fitted, decision_tree.criterion, feature_names, class_names, precision)
    deck = Deck(outline, style, max_depth)
    font = f'fontname={_quoted([fontname])}, fontcolor="{colors.INK}"'
    statements = [
        f"graph [{font}, rankdir={'LR' if rotate else 'TB'}, ordering=out]",
        f'node [{font}, shape=box, margin="0.16,0.08"]',
        f'edge [{font}, fontsize=11, color="{colors.LINE}", arrowhead=none]',
    ]
    if deck.note:
        statements.append(f"label={_quoted([deck.note])}")
    shape = ["filled"] * bool(filled) + ["rounded"] * bool(rounded)
    for card in deck.cards:
        statements.extend(_statements(card, shape, special_characters))
    if leaves_parallel:
        leaves = (str(card.node.index) for card in deck.cards if not card.node.rule)
        statements += ["splines=polyline", f"{{rank=same; {'; '.join(leaves)}}}"]
    dot = "digraph Tree {\n" + "".join(f"{statement} ;\n" for statement in statements) + "}\n"

    if out_file is None:
        return dot
    if isinstance(out_file, str | PathLike):
        Path(out_file).write_text(dot, encoding="utf-8")
    else:
        out_file.write(dot)
    return None


def _statements(card: Card, shape: list[str], as_html: bool) -> Iterator[str]:
    """Declare a node, and the branch that leads to it."""
    node = card.node
    text = _html(card) if as_html else _quoted(card.heading + card.details)
    style = ",".join([*shape, "dashed" if node.is_cut else "solid"])
    fill = f', fillcolor="{card.fill}"' if "filled" in shape else ""
    yield f'{node.index} [label={text}, style="{style}", color="{card.border}"{fill}]'
    if node.parent:
        width = 1 + 7 * sum(share for _, share in card.flow)
        attributes = f'label="  {node.answer} ", penwidth={width:.1f}'
        yield f"{node.parent.index} -> {node.index} [{attributes}]"


def _quoted(lines: list[str]) -> str:
    # Graphviz reads entities even in plain labels.
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "&": "&amp;"})
    return '"' + r"\n".join(line.translate(escapes) for line in lines) + '"'


def _html(card: Card) -> str:
    def escaped(line: str) -> str:
        # Graphviz expands \N and the like even in HTML-like labels, and refuses an empty element.
        return html.escape(line).replace("\\", r"\\").replace("≤", "&le;") or " "

    heading = [f"<b>{escaped(line)}</b>" for line in card.heading]
    return "<" + "<br/>".join([*heading, *map(escaped, card.details)]) + ">"
