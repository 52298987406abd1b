"""Place a tree's nodes so that nothing overlaps. The unit is the font size, and y grows down."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from . import colors
from .reader import Node, TreeReader
from .rules import LEFT, RIGHT
from .styling import Style, StyledNode, StyledTree

Point: TypeAlias = tuple[float, float]
Measure: TypeAlias = Callable[[str, bool], float]
"""Gives the width of a line of text, bold or not."""

LINE_HEIGHT = 1.3
CORNER_RADIUS = 0.55

_PADDING = (0.75, 0.45)
_COLUMN_SPACING = 0.9
_ROW_SPACING = 3.6
_MARGIN = 0.4
_FLOW_WIDTHS = (0.12, 2.6)  # Of a branch with next to no rows, and of one with all.
_ANSWER_SIZE = 0.85
_ANSWER_SPACING = 0.3


@dataclass(frozen=True)
class Text:
    """Lines around the height `y`. `align` says where `x` is: "left", "center" or "right"."""

    lines: list[str]
    x: float
    y: float
    color: str = colors.SOFT_INK
    is_bold: bool = False
    size: float = 1.0
    align: str = "center"


@dataclass(frozen=True)
class Band:
    """The area between two cubic Bézier curves, of which the second runs backwards."""

    color: str
    points: list[Point]


@dataclass(eq=False)
class Box:
    """A node with its size, and the middle of its upper edge."""

    styled: StyledNode
    width: float
    height: float
    x: float = 0.0
    top: float = 0.0

    @property
    def heading(self) -> Text:
        """The bold lines at the top."""
        y = self.top + _PADDING[1] + LINE_HEIGHT * len(self.styled.heading) / 2
        return Text(self.styled.heading, self.x, y, colors.INK, is_bold=True)

    @property
    def details(self) -> Text:
        """The lines below them."""
        y = self.top + self.height - _PADDING[1] - LINE_HEIGHT * len(self.styled.details) / 2
        return Text(self.styled.details, self.x, y)

    @property
    def flow_width(self) -> float:
        """The width of the branch that leads here."""
        thinnest, widest = _FLOW_WIDTHS
        return max(thinnest, widest * sum(share for _, share in self.styled.flow))

    @property
    def answer(self) -> Text:
        """The label of that branch, on its outer side."""
        lines = self.styled.node.answer.replace("or ", "or\n").splitlines()
        y = self.top - _ANSWER_SPACING - _ANSWER_SIZE * LINE_HEIGHT * len(lines) / 2
        offset = self.flow_width / 2 + _ANSWER_SPACING
        if self.styled.node.side == LEFT:
            return Text(lines, self.x - offset, y, size=_ANSWER_SIZE, align="right")
        return Text(lines, self.x + offset, y, size=_ANSWER_SIZE, align="left")


class Layout:
    """All that is to be drawn, in a rectangle whose upper left corner is (0, 0).

    `boxes` are in preorder, `bands` are the branches, and `labels` all text but the boxes' details.
    """

    def __init__(self, picture: StyledTree, measure: Measure) -> None:
        self._measure = measure
        self.boxes = [self._sized(styled) for styled in picture.nodes]
        self._box_of = {box.styled.node: box for box in self.boxes}
        self._place_in_rows()
        self._place_side_by_side(least_width=measure(picture.note, False) + 2 * _MARGIN)
        self.bands = [band for box in self.boxes for band in self._bands(box)]
        self.labels = [box.heading for box in self.boxes if box.styled.heading]
        self.labels += [box.answer for box in self.boxes[1:]]
        if picture.note:
            self.labels.append(Text([picture.note], self.width / 2, self.height + LINE_HEIGHT))
            self.height += 2 * LINE_HEIGHT

    def _sized(self, styled: StyledNode) -> Box:
        widths = [self._measure(line, True) for line in styled.heading]
        widths += [self._measure(line, False) for line in styled.details]
        return Box(
            styled, max(widths) + 2 * _PADDING[0], LINE_HEIGHT * len(widths) + 2 * _PADDING[1]
        )

    def _place_in_rows(self) -> None:
        rows = defaultdict(list)
        for box in self.boxes:
            rows[box.styled.node.depth].append(box)
        top = _MARGIN
        self._row_bottoms = []
        for row in rows.values():
            for box in row:
                box.top = top
            self._row_bottoms.append(top + max(box.height for box in row))
            top = self._row_bottoms[-1] + _ROW_SPACING
        self.height: float = self._row_bottoms[-1] + _MARGIN

    def _place_side_by_side(self, least_width: float) -> None:
        """Push each pair of branches as close together as their outlines allow."""
        spans: list[list[tuple[float, float]]] = []  # For each open branch, its extent by row.
        half_distances: dict[Node, float] = {}
        for box in reversed(self.boxes):
            below = []
            if box.styled.node.rule:
                left, right = spans.pop(), spans.pop()
                overlap = max(a[1] - b[0] for a, b in zip(left, right, strict=False))
                half = half_distances[box.styled.node] = (overlap + _COLUMN_SPACING) / 2
                left = [(start - half, end - half) for start, end in left]
                right = [(start + half, end + half) for start, end in right]
                below = [(a[0], b[1]) for a, b in zip(left, right, strict=False)]
                below += max(left, right, key=len)[len(below) :]
            spans.append([self._span(box), *below])

        start, end = min(span[0] for span in spans[0]), max(span[1] for span in spans[0])
        self.width: float = max(end - start + 2 * _MARGIN, least_width)
        self.boxes[0].x = (self.width - start - end) / 2
        for box in self.boxes:
            if parent := box.styled.node.parent:
                box.x = self._box_of[parent].x + _direction(box) * half_distances[parent]

    def _span(self, box: Box) -> tuple[float, float]:
        """Find how far a box and its branch's label reach to either side, while x is still 0."""
        answer = box.answer
        widths = (answer.size * self._measure(line, False) for line in answer.lines)
        tip = answer.x + _direction(box) * max(widths, default=0)
        return min(-box.width / 2, tip), max(box.width / 2, tip)

    def _bands(self, box: Box) -> Iterator[Band]:
        """Draw the branch to a box, in one stripe for each colour of its flow."""
        if not box.styled.node.parent:
            return
        parent = self._box_of[box.styled.node.parent]
        x, y = parent.x + _direction(box) * box.flow_width / 2, parent.top + parent.height
        # A branch turns below the tallest box of its parent's row, so it crosses none.
        bend = (self._row_bottoms[parent.styled.node.depth] + box.top) / 2
        # Where a branch runs level, its stripes must lie above each other to keep their width.
        slant = (box.x - x) / math.hypot(box.x - x, _ROW_SPACING)

        def curve(offset: float) -> list[Point]:
            start, end, level = x + offset, box.x + offset, bend - 1.25 * slant * offset
            return [(start, y), (start, level), (end, level), (end, box.top)]

        total = sum(share for _, share in box.styled.flow)
        edge = -box.flow_width / 2
        for color, share in box.styled.flow:
            next_edge = edge + box.flow_width * share / total
            yield Band(color, curve(edge) + curve(next_edge)[::-1])
            edge = next_edge


def deepest_layout(
    reader: TreeReader, style: Style, measure: Measure, width: float, height: float
) -> Layout:
    """Lay out as many levels as fit into a rectangle, and at least the root."""
    layout = Layout(StyledTree(reader, style, 0), measure)
    for depth in range(1, reader.tree.max_depth + 1):
        deeper = Layout(StyledTree(reader, style, depth), measure)
        if deeper.width <= width and deeper.height <= height:
            layout = deeper
        elif depth + 1 < reader.tree.max_depth:  # Whole, a tree may be smaller than cut.
            break
    return layout


def _direction(box: Box) -> int:
    return 1 if box.styled.node.side == RIGHT else -1
