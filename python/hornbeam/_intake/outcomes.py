"""Read times to an event: a y of an event and a time, and times that are given beside it."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import _core
from .cells import array_seconds
from .coding import describe_content
from .containers import is_frame, open_frame, to_array
from .schema import Array, Column
from .values import Labels, from_array, to_floats
from .vectors import Vectors

_EVENT_NAMES = re.compile("event|status|cause|death|dead|died|fail|churn", re.IGNORECASE)
_TIME_NAMES = re.compile("time|duration|tenure|day|week|month|year", re.IGNORECASE)
_CENSORED_NAMES = re.compile("censored|censoring|cnsr|alive|survived", re.IGNORECASE)


@dataclass(frozen=True)
class Outcomes:
    """The two columns of y as floats, with durations in seconds."""

    values: Array
    kinds: tuple[str, ...]  # "boolean", "number" or "duration".
    names: tuple[str, ...]
    is_record: bool  # A structured array, whose event comes first by custom.

    @classmethod
    def open(cls, y: Any, n_rows: int) -> Self:
        """Read the columns in the order that they come in."""
        names = getattr(getattr(y, "dtype", None), "names", None)
        if is_record := names is not None:
            columns = [Vectors.open(y[name], "y", n_rows).columns[0] for name in names]
        else:
            columns = [] if y is None else Vectors.open(y, "y", n_rows).columns
            names = open_frame(y).columns if is_frame(y) else ("0", "1")
        if len(columns) != 2:
            raise ValueError(
                f"y needs two columns, an event and a time, but has {len(columns)}. Pass a data "
                "frame or a structured array of those, and any times of entry as entry=."
            )
        names = tuple(map(str, names))
        read = [_read(x, f"Column {name!r} of y") for x, name in zip(columns, names, strict=True)]
        values, kinds = zip(*read, strict=True)
        return cls(np.column_stack(values), kinds, names, is_record)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return replace(parts[0], values=np.concatenate([part.values for part in parts]))

    @property
    def has_durations(self) -> bool:
        return "duration" in self.kinds

    def in_order(self) -> Array:
        """Give the event and then the time."""
        event = self._find_event()
        name = self.names[event]
        if _CENSORED_NAMES.search(name) or (name.lower() == "censor" and not self.is_record):
            message = (
                f"Column {name!r} of y seems to mark censoring, but True must mark an event. "
                "Negate it and name it 'event', or only rename it if it does mark events."
            )
            if not self.is_record and name.lower() != "censor":  # That one is used both ways.
                raise ValueError(message)
            warnings.warn(message, stacklevel=2)
        if np.array_equal(np.unique(self.values[:, event]), [1, 2]):
            warnings.warn(
                "The events in y are 1 and 2, and so are read as two causes without censoring. If "
                "1 stands for censored, as it may in R, subtract 1.",
                stacklevel=2,
            )
        return np.ascontiguousarray(self.values[:, [event, 1 - event]])

    def _find_event(self) -> int:
        """Go by the types, by two telling names, or else by all the clues if they agree."""
        if self.kinds[0] != self.kinds[1]:
            return int(self.kinds[0] == "duration" or self.kinds[1] == "boolean")
        by_name = [bool(_EVENT_NAMES.search(x)) - bool(_TIME_NAMES.search(x)) for x in self.names]
        by_values = [_likeness_to_events(*pair) for pair in (self.values.T, self.values.T[::-1])]
        if by_name[0] * by_name[1] < 0:
            by_values = [0, 0]
        votes = {int(second > first) for first, second in (by_name, by_values) if first != second}
        if self.kinds[0] != "duration" and (len(votes) == 1 or (self.is_record and not votes)):
            return max(votes, default=0)
        raise ValueError(
            f"Can't tell which column of y is the event and which the time: {self.names[0]!r} or "
            f"{self.names[1]!r}. An event is a boolean, or a whole number from 0 to "
            f"{_core.MOST_CAUSES}. Check the values, and name the columns 'event' and 'time'."
        )


def _likeness_to_events(own: Array, other: Array) -> int:
    """Give 2 for flags and 1 for codes, unless they take more values than the times would."""
    distinct = np.unique(own)
    if not np.isin(distinct, np.arange(_core.MOST_CAUSES + 1)).all():
        return 0
    return 2 if distinct[-1] <= 1 else int(len(distinct) <= len(np.unique(other)))


def _read(column: Array, subject: str) -> tuple[Array, str]:
    values = from_array(column, subject)
    if isinstance(values, Labels):
        numbers, kind = np.full(len(column), np.nan), "number"
    else:
        numbers, kind = to_floats(values.data).astype(np.float64), values.kind
    if not values.is_empty() and values.kind not in ("number", "duration"):
        raise ValueError(
            f"{subject} must hold booleans, numbers or durations, but holds "
            f"{describe_content(values, Column())}. "
            + (
                "Compare labels with that of an event."
                if isinstance(values, Labels)
                else "Subtract the start of the follow-up."
            )
        )
    if np.isnan(numbers).any():
        raise ValueError(
            f"{subject} has a missing value, first in row {np.isnan(numbers).argmax()}."
        )
    if kind == "duration":  # So that they can be given back exactly.
        numbers = array_seconds(as_durations(numbers))
    return numbers, "boolean" if isinstance(column[0], bool | np.bool_) else kind


def as_durations(seconds: Array) -> Array:
    return np.round(1e6 * seconds).astype("m8[us]")


def read_outcomes(y: Any, n_rows: int) -> tuple[Array, bool]:
    """Give each row's event and time, and whether the times were durations."""
    outcomes = Outcomes.open(y, n_rows)
    return outcomes.in_order(), outcomes.has_durations


def read_outcomes_and_entries(y: Any, entry: Any, n_rows: int) -> tuple[Array, Array | None]:
    values, are_durations = read_outcomes(y, n_rows)
    return values, None if entry is None else read_times(entry, "entry", are_durations, n_rows)


def read_times(times: Any, name: str, are_durations: bool, n_rows: int | None = None) -> Array:
    """Read times, which must be durations if those of y were, and else numbers."""
    if np.ndim(times) == 0:
        times = np.repeat(to_array([times]), n_rows or 1)
    if not len(times) and n_rows is None:
        return np.empty(0)
    vectors = Vectors.open(times, name, n_rows or len(times))
    if not vectors.is_flat:
        raise ValueError(f"{name} must be one-dimensional.")
    numbers, kind = _read(vectors.columns[0], name)
    if (kind == "duration") != are_durations:
        given, needed = ("numbers", "durations")[:: 1 if are_durations else -1]
        raise ValueError(
            f"{name} holds {given}, but the times of y were {needed}, so its unit is unknown. "
            f"Pass {needed}"
            + (", such as pandas.to_timedelta(days, 'D')." if are_durations else ".")
        )
    return numbers
