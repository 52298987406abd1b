"""What a model remembers of the table that it was fitted on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .identity import Label, identity, number_in, with_fractions

Array: TypeAlias = NDArray[Any]

Matrix: TypeAlias = NDArray[np.floating[Any]] | sparse.csc_array | sparse.csr_array
"""Aligned, native float32 or float64 values: dense with any strides, or sparse and canonical."""

Kind: TypeAlias = Literal["number", "category", "date", "duration", "empty"]

EPOCH = datetime(1970, 1, 1)


def sorted_levels(labels: Collection[Label]) -> tuple[Label, ...]:
    """Put numbers before text, and each in ascending order."""
    numbers = sorted(label for label in labels if not isinstance(label, str))
    texts = sorted((label for label in labels if isinstance(label, str)), key=identity)
    return *numbers, *texts


@np.errstate(over="ignore")
def as_float32(number: float) -> float:
    return float(np.float32(number))


@dataclass(frozen=True)
class Column:
    """How the values of one feature become numbers.

    Booleans are the numbers 0 and 1, durations are seconds, and dates are seconds since 1970 in
    UTC. No split reads an empty column, so it may hold anything: in training it was blank, or a
    category of which no level is left.
    """

    kind: Kind = "number"
    levels: tuple[Label, ...] = ()  # A category's labels. A label's position is its code.
    is_ordered: bool = False  # The levels are those of an ordered dtype, and split in its order.
    levels_recur: bool = False  # New rows should mostly have known levels, unlike IDs.
    omits_text: bool = False  # Such labels were left out of `levels`, as no split sorts them.
    omits_numbers: bool = False
    has_zone: bool | None = None  # Whether dates had a time zone, if that is known.
    other_spellings: tuple[str, ...] = ()  # Other labels of training that stand for a level.

    @cached_property
    def codes(self) -> dict[Label, int]:
        """The code of each level, as it is spelt."""
        return {level: code for code, level in enumerate(self.levels)}

    def code(self, label: Label) -> int | None:
        """Find the code of the level that a label stands for."""
        code = self.codes.get(label)
        return self._codes_by_identity.get(identity(label)) if code is None else code

    @cached_property
    def _codes_by_identity(self) -> dict[Label, int]:
        return {identity(level): code for code, level in enumerate(self.levels)}

    @cached_property
    def levels_by_number(self) -> dict[Label, Label]:
        """The levels that are numbers or spell one. Where two share a number, the text."""
        by_number: dict[Label, Label] = {x: x for x in self.levels if not isinstance(x, str)}
        spelt = ((number_in(level), level) for level in self.levels if isinstance(level, str))
        return by_number | {number: level for number, level in spelt if number is not None}

    def levels_rounded_by(self, dtype: np.dtype[Any]) -> dict[Label, Label]:
        """Map what a type of floats makes of each level that it can't hold to that level."""
        if dtype not in self._rounded_levels:
            numbers = [level for level in self.levels if not isinstance(level, str)]
            with np.errstate(over="ignore"):
                pairs = zip(np.array(numbers, dtype).tolist(), numbers, strict=True)
            self._rounded_levels[dtype] = {near: level for near, level in pairs if near != level}
        return self._rounded_levels[dtype]

    @cached_property
    def _rounded_levels(self) -> dict[np.dtype[Any], dict[Label, Label]]:
        return {}

    def spellings(self, codes: Collection[int]) -> dict[Label, int]:
        """Map to these codes the labels that a program needs which compares them exactly."""
        spelt, wanted = {self.levels[code]: code for code in codes}, set(codes)
        for text in self.other_spellings:
            if (code := self.code(text)) is not None and code in wanted:
                spelt[text] = code
        bins = {with_fractions(label): code for label, code in spelt.items()}
        return spelt | {label: code for label, code in bins.items() if label not in self.codes}

    def could_hold(self, label: Label) -> bool:
        """Tell whether some label in training was text if `label` is, or a number if it is one."""
        is_text = isinstance(label, str)
        return is_text in self._label_sorts or (self.omits_text if is_text else self.omits_numbers)

    @cached_property
    def _label_sorts(self) -> set[bool]:
        return {isinstance(level, str) for level in self.levels}

    def keeping(self, codes: Collection[int]) -> Self:
        """Leave out all other levels."""
        kept = set(codes)
        omitted = {isinstance(x, str) for code, x in enumerate(self.levels) if code not in kept}
        rest = self if kept else replace(self, kind="empty", is_ordered=False, levels_recur=False)
        return replace(
            rest,
            levels=tuple(self.levels[code] for code in codes),
            omits_text=self.omits_text or True in omitted,
            omits_numbers=self.omits_numbers or False in omitted,
        ).spelt_also(self.other_spellings)

    def narrowed_to(self, codes: Array) -> tuple[Array, "Column"]:
        """Give new codes from 0 to the levels that occur, and the column of only those."""
        used = np.unique(codes[~np.isnan(codes)])
        column = replace(self, levels=tuple(self.levels[int(code)] for code in used))
        return np.where(np.isnan(codes), np.nan, np.searchsorted(used, codes)), column

    def spelt_also(self, labels: Iterable[Label]) -> Self:
        """Take for `other_spellings` those of the labels that are such."""
        unlisted = {str(label) for label in labels if label not in self.codes}
        others = tuple(sorted(text for text in unlisted if self.code(text) is not None))
        return self if others == self.other_spellings else replace(self, other_spellings=others)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The levels, and then their other spellings."""
        return self.levels + self.other_spellings

    @property
    def omits_labels(self) -> bool:
        """Whether training had labels that are not among the levels."""
        return self.omits_text or self.omits_numbers

    @property
    def content(self) -> str:
        """What the column holds, for a message."""
        return f"categories such as {self.levels[0]!r:.80}" if self.levels else f"{self.kind}s"

    def describe(self, value: float) -> str:
        """Write a threshold as the number, date or duration that it stands for."""
        try:
            if self.kind == "date":
                return str(EPOCH + timedelta(seconds=value)).removesuffix(" 00:00:00")
            if self.kind == "duration":
                return "-" * (value < 0) + str(timedelta(seconds=abs(value)))
        except OverflowError:  # Infinite, or beyond the year 9999.
            pass
        return f"{value:.15g}"


@dataclass(frozen=True)
class Schema:
    """The features of a model."""

    names: tuple[str, ...] | None  # None unless the table was a frame with text for column names.
    columns: tuple[Column, ...]
    headers: tuple[str, ...] | None = None  # A frame's names, written out, if they were not text.
    # The next two only change the wording of rules.
    booleans: frozenset[int] = frozenset()
    with_missing: frozenset[int] | None = None  # The features that had missing values, if known.

    def as_shown(self, feature: int, column: Column) -> Column:
        """Give a feature of booleans, which the model reads as numbers, its two labels."""
        is_boolean = feature in self.booleans and not column.levels
        return Column("category", ("false", "true")) if is_boolean else column

    def position(self, feature: Any, subject: str) -> int:
        """Find a feature by its name, or by its position in the table of the fit."""
        if isinstance(feature, str) and feature in (self.names or ()):
            return (self.names or ()).index(feature)
        if np.issubdtype(type(feature), np.integer) and 0 <= feature < len(self.columns):
            return int(feature)
        names = f"names are {self.names!r:.200}" if self.names else "features have no names"
        raise ValueError(
            f"{subject} has {feature!r}, which is neither the name nor the position of one of the "
            f"{len(self.columns)} features. The {names}."
        )

    @cached_property
    def n_levels(self) -> list[int]:
        """The number of levels of each column; 0 where it is not categorical."""
        return [len(column.levels) for column in self.columns]

    @cached_property
    def without_names(self) -> "Schema":
        """The same columns, to be matched by position."""
        return Schema(None, self.columns)

    @cached_property
    def takes_arrays(self) -> bool:
        """Whether an array of floats needs no coding, and no warning about missing names."""
        return self.names is None and self.is_numeric

    @cached_property
    def is_numeric(self) -> bool:
        """Whether no column needs coding, so that the trees can read an array of floats."""
        return all(column.kind in ("number", "empty") for column in self.columns)
