"""Read the arguments that have an entry for each row of X: y, weights, groups and side data."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .cells import factorize
from .coding import describe_content
from .containers import is_frame, open_frame, to_array
from .readings import refuse_lookalike_classes
from .schema import Array, Column
from .values import Labels, from_array, series_to_array, to_floats

_ROWS_AT_ONCE = 1 << 16
_MIN_ROWS_TO_WARN = 21


@dataclass(frozen=True)
class Vectors:
    """The columns of an argument such as y, each with its own dtype."""

    name: str
    columns: list[Array]
    is_flat: bool

    @classmethod
    def open(cls, data: Any, name: str, n_rows: int) -> "Vectors":
        """Split a sequence, series, 2-D array or data frame, checking its shape."""
        if sparse.issparse(data):
            raise TypeError(f"Sparse data was passed for {name}, but dense data is required.")
        shape: tuple[int, ...]
        if is_frame(data):
            frame = open_frame(data)
            shape = frame.shape
            columns = [series_to_array(frame.get_column(header)) for header in frame.columns]
        else:
            series = nw.from_native(data, series_only=True, pass_through=True)
            array = series_to_array(series) if isinstance(series, nw.Series) else to_array(data)
            if array.ndim == 0:
                scalar = array.astype(float) if array.dtype.kind in "iu" else array
                raise TypeError(
                    "Input should have at least 1 dimension i.e. satisfy `len(x.shape) > 0`, got "
                    f"scalar `{scalar!r}` instead. {name} needs an entry for each row of X."
                )
            shape, columns = array.shape, list(np.atleast_2d(array.T))
        if len(shape) > 2 or not columns:
            raise ValueError(f"{name} must be 1-D, or 2-D with a column, but has shape {shape}.")
        check_length(name, shape[0], n_rows)
        return cls(name, columns, is_flat=len(shape) == 1)

    def floats(self, allow_times: bool = False) -> Array:
        """Return a C-contiguous float64 array with one column for each, and NaN where missing."""
        result = np.full((len(self.columns[0]), len(self.columns)), np.nan)
        for index, column in enumerate(self.columns):
            values = from_array(column, self.name)
            if not isinstance(values, Labels) and (allow_times or values.kind == "number"):
                result[:, index] = to_floats(values.data)
            elif not values.is_empty():
                raise ValueError(
                    f"{self.name} must hold numbers, but holds {describe_content(values, Column())}"
                    ". Convert it, or read its file with the right decimal mark, marker for "
                    "missing values and header row."
                )
        return result

    def finite_floats(self) -> Array:
        """Return `floats`, refusing missing values and infinities."""
        result = self.floats()
        self._refuse_non_finite(result)
        return result

    def factorize(self, column: Array) -> tuple[Array, Array]:
        """Return a column's distinct labels and each row's position. None may be missing."""
        if column.dtype.kind in "OcT":
            distinct, positions = factorize(column.tolist(), self.name)
            self._refuse(positions < 0, "NaN or another missing value")
            if not all(isinstance(cell, Real | np.bool_) for cell in distinct):
                return np.array(distinct, object), positions
            column = np.array(distinct)[positions]
        if column.dtype.kind in "fmM":
            self._refuse_non_finite(column)
        # In parts: whole, it leaves copies of the column in the heap for the length of the fit.
        parts = np.array_split(column, 1 + len(column) // _ROWS_AT_ONCE)
        labels = np.unique(np.concatenate([np.unique(part) for part in parts]))
        smallest = np.min_scalar_type(len(labels))
        return labels, np.concatenate([labels.searchsorted(p).astype(smallest) for p in parts])

    def _refuse_non_finite(self, numbers: Array) -> None:
        self._refuse(np.isnan(numbers), "NaN or another missing value")
        self._refuse(np.isinf(numbers), "infinity")

    def _refuse(self, is_bad: Array, what: str) -> None:
        if is_bad.any():
            raise ValueError(
                f"Input {self.name} contains {what}, first in row {is_bad.nonzero()[0][0]}. Drop "
                "such rows, which a file's empty lines can also cause, or fill them in."
            )


@dataclass
class Targets:
    """What a model learns to predict."""

    values: Array  # C-contiguous float64, (rows, outputs). For a classifier, indices into classes.
    classes: list[Array] | None = None  # The sorted labels of each output.
    has_durations: bool = False  # The times of a survival model were given as such.

    def numbered_as(self, classes: list[Array] | None) -> "Targets | None":
        """Index into other lists of the same labels, or return None if they are not the same."""
        own, others = self.classes or [], classes or []
        if [set(x.tolist()) for x in own] != [set(x.tolist()) for x in others]:
            return None
        values = self.values.copy() if own else self.values
        for indices, labels, wanted in zip(values.T, own, others, strict=False):
            positions = {label: position for position, label in enumerate(wanted.tolist())}
            indices[:] = np.take([positions[x] for x in labels.tolist()], indices.astype(np.intp))
        return Targets(values, classes)


def read_numbers(y: Any, n_rows: int) -> Targets:
    """Read the targets of a regressor, which must be finite numbers."""
    return Targets(_open_y(y, n_rows).finite_floats())


def read_classes(y: Any, n_rows: int) -> Targets:
    """Read the targets of a classifier, which may be labels of any type that can be sorted."""
    outputs = _open_y(y, n_rows)
    values, classes = np.empty((n_rows, len(outputs.columns))), []
    for index, column in enumerate(outputs.columns):
        distinct, positions = outputs.factorize(column)
        refuse_lookalike_classes(distinct.tolist())
        labels, ranks = _sort_classes(distinct)
        values[:, index] = ranks.astype(np.min_scalar_type(len(ranks)))[positions]
        classes.append(labels)
    if n_rows >= _MIN_ROWS_TO_WARN and max(map(len, classes)) > round(n_rows / 2):
        warnings.warn(
            "The number of unique classes is greater than 50% of the number of samples. "
            "Is y the target of a regression?",
            stacklevel=3,
        )
    return Targets(values, classes)


def require_y(y: Any) -> None:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")


def check_length(name: str, length: int, n_rows: int) -> None:
    if length != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{n_rows}, {length}]. "
            f"{name} needs an entry for each row of X."
        )


def _open_y(y: Any, n_rows: int) -> Vectors:
    require_y(y)
    return Vectors.open(y, "y", n_rows)


def _sort_classes(distinct: Array) -> tuple[Array, Array]:
    if distinct.dtype.kind == "f" and len(fractions := distinct[distinct % 1 != 0]):
        raise ValueError(
            f"Unknown label type: continuous. A classifier needs discrete classes, but y holds "
            f"{fractions[0]}. Use a regressor, or convert the labels to text."
        )
    try:
        return np.unique(distinct, return_inverse=True)
    except TypeError as error:
        types = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise ValueError(
            f"Unknown label type: y holds {types}, which can't be sorted. Convert it to one type."
        ) from error


def read_weights(sample_weight: Any, n_rows: int) -> Array | None:
    """Return float64 weights, which must be finite, not negative and not all zero."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, float(sample_weight))
    weights = _open_flat(sample_weight, "sample_weight", n_rows).finite_floats().ravel()
    if weights.min() < 0:
        row = np.argmax(weights < 0)
        raise ValueError(
            f"Negative values in data passed to `sample_weight`: row {row} has {weights[row]}."
        )
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def read_column(data: Any, name: str, n_rows: int) -> Array:
    """Return a finite float64 for each row. It may come as a table of one column."""
    vectors = Vectors.open(data, name, n_rows)
    if len(vectors.columns) > 1:
        raise ValueError(f"{name} must have one column, but has {len(vectors.columns)}.")
    return vectors.finite_floats().ravel()


def read_dose(data: Any, name: str, n_rows: int) -> Array:
    """Read a column of amounts, such as a treatment, and refuse one that names arms."""
    series = nw.from_native(data, series_only=True, pass_through=True)
    is_category = isinstance(series, nw.Series) and series.dtype in (nw.Categorical, nw.Enum)
    values = from_array(Vectors.open(data, name, n_rows).columns[0], name)
    if (isinstance(values, Labels) and values.labels) or (is_category and series.n_unique() > 2):
        raise ValueError(
            f"{name} must hold numbers or booleans, but holds labels. Compare one arm with one "
            f"control at a time, as in {name}=(arm == 'offer') on the rows of those two."
        )
    return read_column(data, name, n_rows)


def read_mask(mask: Any, n_rows: int) -> Array:
    """Return a bool for each row."""
    if np.shape(mask) == (n_rows,):
        numbers = read_column(mask, "mask", n_rows)
        if np.isin(numbers, (0, 1)).all():
            return numbers.astype(np.bool_)
    raise ValueError(f"mask must hold True or False for each of the {n_rows} training rows.")


def read_groups(groups: Any, n_rows: int) -> Array | None:
    """Return uint32 codes, numbered by first appearance so that the labels' type can't matter."""
    if groups is None:
        return None
    labels = _open_flat(groups, "groups", n_rows)
    _, positions = labels.factorize(labels.columns[0])
    _, first_rows = np.unique(positions, return_index=True)
    codes: Array = first_rows.argsort().argsort().astype(np.uint32)[positions]
    return codes


def read_side_data(side_data: Any, n_rows: int) -> Array | None:
    """Return C-contiguous float64 of the same shape, with times as seconds and NaN if missing."""
    if side_data is None:
        return None
    vectors = Vectors.open(side_data, "side_data", n_rows)
    values = vectors.floats(allow_times=True)
    return values.ravel() if vectors.is_flat else values


def side_columns(side_data: Any) -> tuple[str, ...]:
    """Name the columns of side data that is a data frame."""
    return tuple(map(str, open_frame(side_data).columns)) if is_frame(side_data) else ()


def _open_flat(data: Any, name: str, n_rows: int) -> Vectors:
    vectors = Vectors.open(data, name, n_rows)
    if not vectors.is_flat:
        raise ValueError(f"{name} must be 1D, but has shape {(n_rows, len(vectors.columns))}.")
    return vectors
