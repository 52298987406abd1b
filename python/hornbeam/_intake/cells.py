"""Read single Python objects, as found in lists and in columns of dtype object."""

from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas

from .identity import Label, identity
from .schema import EPOCH, Array, Kind


@cache
def kind_of(cell_type: type) -> Kind:
    """Classify a type of cell. Whatever is no quantity is a label."""
    pandas = get_pandas()
    if cell_type is type(None) or (pandas and cell_type is type(pandas.NA)):
        return "empty"
    if issubclass(cell_type, timedelta | np.timedelta64 | time):
        return "duration"
    if issubclass(cell_type, date | np.datetime64) or (pandas and cell_type is pandas.Period):
        return "date"
    if issubclass(cell_type, Real | Decimal | np.bool_):
        return "number"
    return "category"


def is_missing(cell: Any) -> bool:
    """Recognise None, NA, NaN and NaT."""
    return kind_of(cell.__class__) == "empty" or bool(cell != cell)


def factorize(cells: Collection[Any], name: str) -> tuple[list[Any], Array]:
    """Return the distinct cells, and each row's position among them or -1 for a missing value."""
    for cell_type in set(map(type, cells)):
        if issubclass(cell_type, complex | np.complexfloating):
            raise ValueError(f"Complex data not supported, but {name} holds some.")
        if issubclass(cell_type, Collection) and not issubclass(cell_type, str | bytes):
            raise TypeError(
                f"Each cell of an argument must be a string, a date or a number, but {name} "
                f"holds a {cell_type.__name__}."
            )
    codes = dict.fromkeys(cells, -1)
    distinct = [cell for cell in codes if not is_missing(cell)]
    codes.update(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))


def to_label(cell: Any) -> Label:
    """Give a cell the plain form that it has in a model: 3.0 is 3, and other objects are text."""
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if kind_of(cell.__class__) == "number":
        return int(cell) if float(cell).is_integer() else float(cell)
    return identity(str(cell))


def cell_seconds(cell: Any) -> float:
    """Convert a date to seconds since 1970, or a duration or a time of day to seconds."""
    cell = getattr(cell, "asm8", cell)  # The times of pandas reach further than Python's.
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return float(array_seconds(np.array([cell]))[0])
    if isinstance(cell, datetime):
        span = cell - (EPOCH if cell.tzinfo is None else EPOCH.replace(tzinfo=UTC))
    elif isinstance(cell, date):
        span = cell - EPOCH.date()
    elif isinstance(cell, time):
        span = datetime.combine(EPOCH, cell, None) - EPOCH
    elif isinstance(cell, timedelta):
        span = cell
    else:
        return cell_seconds(cell.start_time)  # A pandas Period.
    return float(_seconds(span // timedelta(microseconds=1), 10**6))


def array_seconds(times: Array) -> Array:
    """Convert datetime64 or timedelta64 of any unit to seconds, and NaT to NaN."""
    unit, _ = np.datetime_data(times.dtype)
    ticks_per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9, "ps": 10**12}.get(unit, 1)
    ticks = times.astype(f"{times.dtype.kind}8[{unit if ticks_per_second > 1 else 's'}]")
    return np.where(np.isnat(ticks), np.nan, _seconds(ticks.view(np.int64), ticks_per_second))


def _seconds(ticks: Any, ticks_per_second: int) -> Any:
    # One division would round a count of nanoseconds first, and so depend on the unit.
    whole, part = divmod(abs(ticks), ticks_per_second)
    return (whole + part / ticks_per_second) * (1 - 2 * (ticks < 0))
