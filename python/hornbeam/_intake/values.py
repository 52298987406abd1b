"""One column's values, in a form that no longer depends on the library that held them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from .cells import array_seconds, cell_seconds, factorize, kind_of, to_label
from .schema import Array, Kind, Label

EXACT_INTEGER_LIMIT = 2**53
_MIN_ROWS_FOR_LIBRARY = 100


@dataclass(frozen=True)
class Quantities:
    """Numbers or seconds, with NaN for a gap. Integers are not yet rounded to floats."""

    kind: Kind
    data: Array

    def is_empty(self) -> bool:
        """Tell whether there are only gaps."""
        return bool(np.isnan(to_floats(self.data)).all())


@dataclass(frozen=True)
class Labels:
    """Distinct labels, and each row's position among them or -1 for a gap."""

    kind: ClassVar[Kind] = "category"
    labels: list[Label]
    positions: Array
    is_declared: bool  # The user said that these are categories, whatever they look like.

    def is_empty(self) -> bool:
        """Tell whether there are only gaps."""
        return not self.labels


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


def spread(distinct: Collection[Any], positions: Array, dtype: type) -> Array:
    """Give each row its entry of `distinct`, or NaN at position -1."""
    return np.array([*distinct, np.nan], dtype)[positions]


def as_labels(values: Values, name: str) -> Labels:
    """Take a column's values for declared categories."""
    if isinstance(values, Labels):
        return Labels(values.labels, values.positions, is_declared=True)
    if values.kind != "number":
        raise ValueError(
            f"A {values.kind} can't be a category, but {name} is listed in categorical_features. "
            "Leave it out, or make a column of the part that you mean, such as the weekday."
        )
    distinct, positions = factorize(values.data.tolist(), name)
    return Labels(list(map(to_label, distinct)), positions, is_declared=True)


def from_array(array: Array, name: str) -> Values:
    """Read a 1-D array of any dtype."""
    if array.dtype.kind in "mM":
        return Quantities("date" if array.dtype.kind == "M" else "duration", array_seconds(array))
    if array.dtype.kind in "biuf":
        return Quantities("number", array)
    return _from_cells(array.tolist(), name)


def from_series(series: nw.Series[Any], name: str) -> Values:
    """Read a column of a data frame."""
    is_declared = series.dtype in (nw.Categorical, nw.Enum)
    if is_declared or series.dtype == nw.String:
        return _from_distinct(*_factorize_series(series, name), is_declared)
    return from_array(series_to_array(series), name)


def series_to_array(series: nw.Series[Any]) -> Array:
    """Convert a series, through Python objects where its own conversion would change values."""
    if _converts_exactly(series):
        return series.to_numpy()
    return np.fromiter(series.to_list(), object, len(series))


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
    if dtype.is_integer():  # Gaps turn them into floats.
        if dtype in (nw.Int128, nw.UInt128):
            return False
        if 0 < series.null_count() < len(series):
            return bool(max(-int(series.min()), series.max()) < EXACT_INTEGER_LIMIT)
        return True
    # Not Arrow's dictionaries, whose gaps would come out as a label.
    return dtype.is_float() or dtype in (nw.Boolean, nw.Date, nw.Datetime, nw.Duration)


def _from_cells(cells: list[Any], name: str) -> Values:
    if set(map(type, cells)) <= {int, float, bool}:
        return Quantities("number", np.array(cells, object))
    return _from_distinct(*factorize(cells, name), is_declared=False)


def _from_distinct(distinct: list[Any], positions: Array, is_declared: bool) -> Values:
    kinds = {kind_of(cell_type) for cell_type in set(map(type, distinct))}
    if kinds in ({"date"}, {"duration"}):
        return Quantities(kinds.pop(), spread(list(map(cell_seconds, distinct)), positions, float))
    if kinds == {"number"} and not is_declared:
        return Quantities("number", spread(distinct, positions, object))
    return Labels(list(map(to_label, distinct)), positions, is_declared)
