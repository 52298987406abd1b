"""A tree as SVG, which a notebook shows without matplotlib or Graphviz."""

import html
import unicodedata
from collections.abc import Iterator
from typing import Any

from .._fitted.state import Fitted
from . import colors
from .layout import CORNER_RADIUS, LINE_HEIGHT, Band, Box, Text, deepest_layout
from .reader import TreeReader
from .styling import Style

_FONT_SIZE = 12
_ROOM = (116, 80)  # In font sizes. A narrower page scales the picture down.
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def tree_html(fitted: Fitted, criterion: Any) -> str:
    """Draw as much of a fitted tree as a notebook's page can hold."""
    reader = TreeReader(fitted, criterion)
    layout = deepest_layout(reader, Style(filled=True), _estimate_width, *_ROOM)
    elements = [*map(_band, layout.bands), *map(_box, layout.boxes)]
    for text in [*layout.labels, *(box.details for box in layout.boxes)]:
        elements.extend(_lines(text))
    width, height = _pixels(layout.width), _pixels(layout.height)
    # The classes keep MathJax from reading names with dollar signs as formulas.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Decision tree" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" xml:space="preserve" '
        'font-family="Helvetica, Arial, Liberation Sans, sans-serif" '
        'style="max-width: 100%; height: auto; white-space: pre">'
        f'<rect width="100%" height="100%" rx="6" fill="{colors.PAPER}"/>'
        f"{''.join(elements)}</svg></div>"
    )


def _estimate_width(line: str, is_bold: bool) -> float:
    """Guess on the wide side, since only the browser knows its fonts."""

    def width(character: str) -> float:
        if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
            return 1.0
        if character in " .,:;'|()[]{}fijlrtI":
            return 0.33
        return 0.75 if character.isupper() or character == "&" else 0.58

    return sum(map(width, line)) * (1.06 if is_bold else 1)


def _pixels(length: float) -> str:
    return f"{length * _FONT_SIZE:.1f}"


def _band(band: Band) -> str:
    path = "M{} C{} {} {} L{} C{} {} {}Z".format(
        *(f"{_pixels(x)},{_pixels(y)}" for x, y in band.points)
    )
    return f'<path d="{path}" fill="{band.color}"/>'


def _box(box: Box) -> str:
    dashes = ' stroke-dasharray="3 2"' if box.styled.node.is_cut else ""
    return (
        f'<rect x="{_pixels(box.x - box.width / 2)}" y="{_pixels(box.top)}" '
        f'width="{_pixels(box.width)}" height="{_pixels(box.height)}" '
        f'rx="{_pixels(CORNER_RADIUS)}" fill="{box.styled.fill}" '
        f'stroke="{box.styled.border}"{dashes}/>'
    )


def _lines(text: Text) -> Iterator[str]:
    weight = ' font-weight="bold"' if text.is_bold else ""
    for row, line in enumerate(text.lines):
        baseline = text.y + text.size * (LINE_HEIGHT * (row - (len(text.lines) - 1) / 2) + 0.35)
        yield (
            f'<text x="{_pixels(text.x)}" y="{_pixels(baseline)}" fill="{text.color}" '
            f'font-size="{_pixels(text.size)}" text-anchor="{_ANCHORS[text.align]}"{weight}>'
            f"{html.escape(line)}</text>"
        )
