"""Open the arguments that hold an entry, or a few, for each row of X."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .cells import factorize
from .coding import describe_content
from .containers import is_frame, open_frame, to_array
from .schema import Array, Column
from .values import Labels, from_array, series_to_array, to_floats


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
        if shape[0] != n_rows:
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: [{n_rows}, "
                f"{shape[0]}]. {name} needs an entry for each row of X."
            )
        return cls(name, columns, is_flat=len(shape) == 1)

    def floats(self, allow_times: bool = False) -> Array:
        """Return a C-contiguous float64 array with one column for each, and NaN for gaps."""
        result = np.full((len(self.columns[0]), len(self.columns)), np.nan)
        for index, column in enumerate(self.columns):
            values = from_array(column, self.name)
            if not isinstance(values, Labels) and (allow_times or values.kind == "number"):
                result[:, index] = to_floats(values.data)
            elif not values.is_empty():
                raise ValueError(
                    f"{self.name} must hold numbers, but holds {describe_content(values, Column())}"
                    ". Convert it, or read its file with the right decimal mark, marker for gaps "
                    "and header row."
                )
        return result

    def finite_floats(self) -> Array:
        """Return `floats`, refusing gaps and infinities."""
        result = self.floats()
        self._refuse_non_finite(result)
        return result

    def factorize(self, column: Array) -> tuple[Array, Array]:
        """Return a column's distinct labels and each row's position among them, refusing gaps."""
        if column.dtype.kind in "OcT":
            distinct, positions = factorize(column.tolist(), self.name)
            self._refuse(positions < 0, "NaN or another gap")
            if not all(isinstance(cell, Real | np.bool_) for cell in distinct):
                return np.array(distinct, object), positions
            column = np.array(distinct)[positions]
        if column.dtype.kind in "fmM":
            self._refuse_non_finite(column)
        labels = np.unique(column)  # With return_inverse, it would hold five copies of the column.
        return labels, labels.searchsorted(column)

    def _refuse_non_finite(self, numbers: Array) -> None:
        self._refuse(np.isnan(numbers), "NaN or another gap")
        self._refuse(np.isinf(numbers), "infinity")

    def _refuse(self, is_bad: Array, what: str) -> None:
        if is_bad.any():
            raise ValueError(
                f"Input {self.name} contains {what}, first in row {is_bad.nonzero()[0][0]}. Drop "
                "such rows, which a file's empty lines can also cause, or fill them in."
            )
