"""What a model remembers of the table that it was fitted on."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]

Matrix: TypeAlias = NDArray[np.floating[Any]] | sparse.csc_array | sparse.csr_array
"""Aligned, native float32 or float64 values: dense with any strides, or sparse and canonical."""

Kind: TypeAlias = Literal["number", "category", "date", "duration", "empty"]
Label: TypeAlias = str | int | float | bool

EPOCH = datetime(1970, 1, 1)


def bare_text(label: str) -> str:
    """Remove what a reader can't see: the spaces around a text, and how its accents are encoded."""
    return unicodedata.normalize("NFC", label.strip())


@dataclass(frozen=True)
class Column:
    """How the values of one feature become numbers.

    Attributes
    ----------
    kind : {"number", "category", "date", "duration", "empty"}
        Booleans are the numbers 0 and 1, durations are seconds, and dates are seconds since 1970
        in UTC. An empty column had neither values nor a telling dtype, and is always read as gaps.
    levels : tuple
        The labels of a category, numbers before text and each ascending. A label's position is
        its code.
    """

    kind: Kind = "number"
    levels: tuple[Label, ...] = ()

    @cached_property
    def codes(self) -> dict[Label, int]:
        """The code of each level."""
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _label_sorts(self) -> set[bool]:
        return {isinstance(level, str) for level in self.levels}

    @cached_property
    def _levels_by_bare_text(self) -> dict[str, str]:
        return {bare_text(level): level for level in self.levels if isinstance(level, str)}

    def level_like(self, label: Label) -> str | None:
        """Find a level that differs from `label` by nothing but what `bare_text` removes."""
        if not isinstance(label, str) or label in self.codes or not label.strip():
            return None
        return self._levels_by_bare_text.get(bare_text(label))

    def could_hold(self, label: Label) -> bool:
        """Tell whether some level is text if `label` is, or a number if `label` is."""
        return isinstance(label, str) in self._label_sorts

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
    """The features of a model.

    Attributes
    ----------
    names : tuple of str or None
        None unless the table was a data frame whose column names are text.
    columns : tuple of Column
    """

    names: tuple[str, ...] | None
    columns: tuple[Column, ...]

    @cached_property
    def n_levels(self) -> list[int]:
        """The number of levels of each column; 0 where it is not categorical."""
        return [len(column.levels) for column in self.columns]

    @cached_property
    def without_names(self) -> "Schema":
        """The same columns, to be matched by position."""
        return Schema(None, self.columns)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every column is a plain number, so that an array of floats needs no coding."""
        return all(column.kind == "number" for column in self.columns)

    @cached_property
    def has_times(self) -> bool:
        """Whether some column is a date or a duration."""
        return any(column.kind in ("date", "duration") for column in self.columns)
