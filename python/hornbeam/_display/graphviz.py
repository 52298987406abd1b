"""A tree in Graphviz's DOT language."""

import html
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import IO, Any

from . import colors
from .arguments import checked
from .reader import TreeReader, tree_state
from .styling import Style, StyledNode, StyledTree


@checked(class_names=["array-like", "boolean", None])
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
    shows_class, at_most = class_names is not False, "≤" if special_characters else "<="
    style = Style(label, filled, fill_colors, impurity, node_ids, proportion, shows_class, at_most)
    fitted = tree_state(decision_tree)
    reader = TreeReader(fitted, decision_tree.criterion, feature_names, class_names, precision)
    picture = StyledTree(reader, style, max_depth)
    font = f'fontname={_quoted([fontname])}, fontcolor="{colors.INK}"'
    statements = [
        f"graph [{font}, rankdir={'LR' if rotate else 'TB'}, ordering=out]",
        f'node [{font}, shape=box, margin="0.16,0.08"]',
        f'edge [{font}, fontsize=11, color="{colors.LINE}", arrowhead=none]',
    ]
    if picture.note:
        statements.append(f"label={_quoted([picture.note])}")
    shape = ["filled"] * bool(filled) + ["rounded"] * bool(rounded)
    for styled in picture.nodes:
        statements.extend(_statements(styled, shape, special_characters))
    if leaves_parallel:
        leaves = (str(styled.node.index) for styled in picture.nodes if not styled.node.rule)
        statements += ["splines=polyline", f"{{rank=same; {'; '.join(leaves)}}}"]
    dot = "digraph Tree {\n" + "".join(f"{statement} ;\n" for statement in statements) + "}\n"

    if out_file is None:
        return dot
    if isinstance(out_file, str | PathLike):
        Path(out_file).write_text(dot, encoding="utf-8")
    else:
        out_file.write(dot)
    return None


def _statements(styled: StyledNode, shape: list[str], as_html: bool) -> Iterator[str]:
    """Declare a node, and the branch that leads to it."""
    node = styled.node
    text = _html(styled) if as_html else _quoted(styled.heading + styled.details)
    style = ",".join([*shape, "dashed" if node.is_cut else "solid"])
    fill = f', fillcolor="{styled.fill}"' if "filled" in shape else ""
    yield f'{node.index} [label={text}, style="{style}", color="{styled.border}"{fill}]'
    if node.parent:
        width = 1 + 7 * sum(share for _, share in styled.flow)
        attributes = f'label="  {node.answer} ", penwidth={width:.1f}'
        yield f"{node.parent.index} -> {node.index} [{attributes}]"


def _quoted(lines: list[str]) -> str:
    # Graphviz reads entities even in plain labels.
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "&": "&amp;"})
    return '"' + r"\n".join(line.translate(escapes) for line in lines) + '"'


def _html(styled: StyledNode) -> str:
    def escaped(line: str) -> str:
        # Graphviz expands \N and the like even in HTML-like labels, and refuses an empty element.
        return html.escape(line).replace("\\", r"\\").replace("≤", "&le;") or " "

    heading = [f"<b>{escaped(line)}</b>" for line in styled.heading]
    return "<" + "<br/>".join([*heading, *map(escaped, styled.details)]) + ">"
