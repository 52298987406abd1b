"""One column's values, in a form that no longer depends on the library that held them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from .cells import array_seconds, cell_seconds, factorize, is_missing, kind_of, to_label
from .identity import Label
from .schema import Array, Kind

EXACT_INTEGER_LIMIT = 2**53
_MIN_ROWS_FOR_LIBRARY = 100


@dataclass(frozen=True)
class Quantities:
    """Numbers or seconds, with NaN for a missing value. Integers are not yet rounded to floats."""

    kind: Kind
    data: Array
    has_zone: bool | None = None  # Of dates.

    def is_empty(self) -> bool:
        """Tell whether there are only missing values."""
        return all(np.isnan(to_floats(part)).all() for part in (self.data[:100], self.data))


@dataclass(frozen=True)
class Labels:
    """Distinct labels, and each row's position among them or -1 for a missing value."""

    kind: ClassVar[Kind] = "category"
    labels: list[Label]
    positions: Array
    is_declared: bool  # The user said that these are categories, whatever they look like.
    order: list[Label] | None = None  # All the levels of an ordered dtype, used or not.
    float_dtype: np.dtype[Any] | None = None  # If they came as floats, which may have rounded them.
    is_of_array: bool = False  # Rather than of a data frame, whose columns have their own dtypes.

    def is_empty(self) -> bool:
        """Tell whether there are only missing values."""
        return not self.labels

    def n_labelled(self) -> int:
        return int(np.count_nonzero(self.positions >= 0))


Values: TypeAlias = Quantities | Labels


def to_floats(numbers: Array) -> Array:
    """Convert to aligned, native floats, float32 if that is exact, copying only where needed."""
    dtype = np.float32 if np.can_cast(numbers.dtype, np.float32) else np.float64
    return np.require(numbers, dtype, "A")


def may_merge(numbers: Array) -> bool:
    """Tell whether some numbers may be integers that float64 has to round."""
    if numbers.dtype.kind in "iu":
        return max(-int(numbers.min(initial=0)), int(numbers.max(initial=0))) > EXACT_INTEGER_LIMIT
    return numbers.dtype == object and bool((abs(to_floats(numbers)) >= EXACT_INTEGER_LIMIT).any())


def by_row(distinct: Collection[Any], positions: Array, dtype: type) -> Array:
    """Give each row its entry of `distinct`, or NaN at position -1 and for None."""
    return np.array([*distinct, np.nan], dtype)[positions]


def as_labels(values: Values, name: str) -> Labels:
    """Take a column's values for declared categories."""
    if isinstance(values, Labels):
        return replace(values, is_declared=True)
    if values.kind != "number":
        raise ValueError(
            f"A {values.kind} can't be a category, but {name} is listed in categorical_features. "
            "Leave it out, or make a column of the part that you mean, such as the weekday."
        )
    distinct, positions = factorize(values.data.tolist(), name)
    dtype = values.data.dtype if values.data.dtype.kind == "f" else None
    return Labels(list(map(to_label, distinct)), positions, is_declared=True, float_dtype=dtype)


def has_missing_values(values: Values) -> bool:
    if isinstance(values, Labels):
        return values.n_labelled() < len(values.positions)
    return bool(np.isnan(to_floats(values.data)).any())


def from_array(array: Array, name: str) -> Values:
    if array.dtype.kind == "M":
        return Quantities("date", array_seconds(array), has_zone=False)
    if array.dtype.kind == "m":
        return Quantities("duration", array_seconds(array))
    if array.dtype.kind in "biuf":
        return Quantities("number", array)
    return _from_cells(array.tolist(), name)


def from_series(series: nw.Series[Any], name: str) -> Values:
    is_declared = series.dtype in (nw.Categorical, nw.Enum)
    if is_declared or series.dtype == nw.String:
        values = _from_distinct(*_factorize_series(series, name), is_declared, name)
        if isinstance(values, Labels) and is_declared:
            return replace(values, order=_declared_order(series))
        return values
    values = from_array(series_to_array(series), name)
    if isinstance(values, Quantities) and getattr(series.dtype, "time_zone", None):
        return replace(values, has_zone=True)
    return values


def series_to_array(series: nw.Series[Any]) -> Array:
    """Convert a series, through Python objects where its own conversion would change values."""
    if _converts_exactly(series):
        return series.to_numpy()
    return np.fromiter(series.to_list(), object, len(series))


def _declared_order(series: nw.Series[Any]) -> list[Label] | None:
    """List the levels of an ordered category of pandas or Arrow, or of an enum of polars."""
    native, library = series.to_native(), series.implementation
    if isinstance(series.dtype, nw.Enum):
        return list(map(to_label, series.dtype.categories))
    arrow_type = (
        native.type if library.is_pyarrow() else getattr(native.dtype, "pyarrow_dtype", None)
    )
    if not getattr(arrow_type, "ordered", False):
        return None
    chunks = native if library.is_pyarrow() else native.array.__arrow_array__()
    cells = chunks.combine_chunks().dictionary.to_pylist()
    return [to_label(cell) for cell in cells if not is_missing(cell)]


def _factorize_series(series: nw.Series[Any], name: str) -> tuple[list[Any], Array]:
    """Do what `factorize` does, in the frame's own library where that is safe and faster."""
    native, library = series.to_native(), series.implementation
    if len(series) >= _MIN_ROWS_FOR_LIBRARY and series.null_count() < len(series):
        # Narwhals calls objects text after seeing a few, and an ArrowDtype keeps unused labels.
        if library.is_pandas() and native.dtype.name in ("category", "str", "string"):
            positions, distinct = native.factorize()
            return distinct.tolist(), positions
        if library.is_polars() or (library.is_pyarrow() and _is_arrow_text(native.type)):
            text = series.cast(nw.String)
            labels = text.drop_nulls().unique(maintain_order=True).to_list()
            coded = text.replace_strict(labels, list(range(len(labels))), return_dtype=nw.Int32)
            return labels, coded.fill_null(-1).to_numpy()
    return factorize(series.to_list(), name)


def _is_arrow_text(arrow_type: Any) -> bool:
    return str(getattr(arrow_type, "value_type", arrow_type)) in ("string", "large_string")


def _converts_exactly(series: nw.Series[Any]) -> bool:
    dtype = series.dtype
    if dtype.is_integer():  # Missing values turn them into floats.
        if dtype in (nw.Int128, nw.UInt128):
            return False
        if 0 < series.null_count() < len(series):
            return bool(max(-int(series.min()), series.max()) < EXACT_INTEGER_LIMIT)
        return True
    # Not Arrow's dictionaries, whose missing values would come out as a label.
    return dtype.is_float() or dtype in (nw.Boolean, nw.Date, nw.Datetime, nw.Duration)


def _from_cells(cells: list[Any], name: str) -> Values:
    if set(map(type, cells)) <= {int, float, bool}:
        return Quantities("number", np.array(cells, object))
    return _from_distinct(*factorize(cells, name), is_declared=False, name=name)


def _from_distinct(distinct: list[Any], positions: Array, is_declared: bool, name: str) -> Values:
    kinds = {kind_of(cell_type) for cell_type in set(map(type, distinct))}
    if kinds in ({"date"}, {"duration"}):
        seconds = by_row(list(map(cell_seconds, distinct)), positions, float)
        if kinds == {"duration"}:
            return Quantities("duration", seconds)
        zones = {getattr(cell, "tzinfo", None) is not None for cell in distinct}
        if len(zones) > 1:
            raise ValueError(
                f"Some times of {name} have a time zone and some have none, so they can't be "
                "compared. Give all of them one (pandas: to_datetime with utc=True)."
            )
        return Quantities("date", seconds, has_zone=zones.pop())
    if kinds == {"number"} and not is_declared:
        return Quantities("number", by_row(distinct, positions, object))
    return Labels(list(map(to_label, distinct)), positions, is_declared)
