"""A split, put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from .._intake import Column
from .wording import round_threshold, write_number

Side: TypeAlias = Literal[0, 1]
LEFT: Side = 0
RIGHT: Side = 1

_LINE_WIDTH = 28
_MOST_LINES = 3
_LONGEST_LEVEL = 40


@dataclass
class Rule:
    """Sends the rows whose value is missing to one side, and all others to the other."""

    feature: str
    missing_side: Side | None  # None if training had none, or an earlier split took them.

    def condition(self, side: Side) -> str:
        """Say in full what holds for the rows on one side."""
        return f"{self.feature} is {'missing' if side == self.missing_side else 'not missing'}"

    def question(self, at_most: str) -> str:
        """Say briefly what holds on one side, with `at_most` as the sign for "up to"."""
        return self.condition(LEFT)

    def answer(self, side: Side) -> str:
        """Label the branch to one side."""
        return "yes" if side == self.asked_side else "no"

    @property
    def asked_side(self) -> Side:
        """The side that the question describes."""
        return LEFT


@dataclass
class _ValueRule(Rule):
    """Divides the values, and sends the missing values along with some of them."""

    def answer(self, side: Side) -> str:
        return super().answer(side) + self._or_missing(side)

    def _or_missing(self, side: Side) -> str:
        return " or missing" if side == self.missing_side else ""


class BooleanRule(_ValueRule):
    """Sends false to the left and true to the right."""

    def condition(self, side: Side) -> str:
        return f"{self.feature} is {('false', 'true')[side]}{self._or_missing(side)}"

    def question(self, at_most: str) -> str:
        return f"{self.feature} is true"

    @property
    def asked_side(self) -> Side:
        return RIGHT


@dataclass
class ThresholdRule(_ValueRule):
    """Divides numbers, dates or durations."""

    column: Column
    threshold: float
    decimals: int | None
    margin: float  # To the nearest threshold of this feature above or below it in the tree.
    _padded: str = ""

    def condition(self, side: Side) -> str:
        """Say in full what holds for the rows on one side."""
        self._padded = self._padded or self._written(padding=self.decimals or 0)
        return f"{self.feature} {'> ' if side else '<='} {self._padded}{self._or_missing(side)}"

    def question(self, at_most: str) -> str:
        return f"{self.feature} {at_most} {self._written(padding=0)}"

    def _written(self, padding: int) -> str:
        rounded = round_threshold(self.threshold, self.decimals, self.margin)
        if self.column.kind == "number":
            return write_number(rounded, padding=padding)
        return self.column.describe(rounded)


@dataclass
class LevelRule(_ValueRule):
    """Divides the levels of a category that can reach its node."""

    column: Column
    codes: tuple[list[int], list[int]]

    def condition(self, side: Side) -> str:
        return f"{self.feature} in {{{', '.join(self._levels(side))}}}{self._or_missing(side)}"

    def question(self, at_most: str) -> str:
        """Name the last level on the left if they have an order, and else list one side's."""
        if self._is_cut_in_order():
            return f"{self.feature} {at_most} {_in_few_lines(self._levels(LEFT)[-1:])[0]}"
        opening, lines = f"{self.feature} in", _in_few_lines(self._levels(self.asked_side))
        space = " " if len(opening) + len(lines[0]) < _LINE_WIDTH else "\n"
        return opening + space + "{" + "\n".join(lines) + "}"

    @cached_property
    def asked_side(self) -> Side:
        """The left, unless its list takes several lines and the other's is shorter."""
        is_long = len(_in_few_lines(self._levels(LEFT))) > 1 and not self._is_cut_in_order()
        return RIGHT if is_long and len(self.codes[RIGHT]) < len(self.codes[LEFT]) else LEFT

    def _is_cut_in_order(self) -> bool:
        return self.column.is_ordered and self.codes[LEFT][-1] < self.codes[RIGHT][0]

    def _levels(self, side: Side) -> list[str]:
        return [_delimited(str(self.column.levels[code])) for code in self.codes[side]]


def _packed(items: Sequence[str]) -> list[list[str]]:
    """Group the items of a list into short lines."""
    lines: list[list[str]] = []
    for item in items:
        if not lines or len(", ".join([*lines[-1], item])) > _LINE_WIDTH:
            lines.append([])
        lines[-1].append(item)
    return lines


def shortened(items: Sequence[str]) -> list[str]:
    """Write a list on a few lines, of which the last may only count what is left out."""
    lines = _packed(items[: _MOST_LINES * _LINE_WIDTH])
    if len(lines) > _MOST_LINES:
        del lines[_MOST_LINES - 1 :]
        lines.append([f"… {len(items) - sum(map(len, lines)):,} more"])
    return [", ".join(line) + "," * (line is not lines[-1]) for line in lines]


def _in_few_lines(levels: list[str]) -> list[str]:
    return shortened(
        [text if len(text) <= _LONGEST_LEVEL else f"{text[:_LONGEST_LEVEL]}…" for text in levels]
    )


def _delimited(level: str) -> str:
    """Quote a level if a list would not show where it ends."""
    return f'"{level}"' if "," in level or level != level.strip() or not level else level
