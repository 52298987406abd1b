"""What a criterion written in Python is shown: rows, and totals of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Lock an array that nobody else writes to."""
    array.setflags(write=False)
    return array


class SideData(np.ndarray[Any, np.dtype[np.float64]]):
    """The array of a data frame, whose columns can also be read by name."""

    columns: tuple[str, ...] = ()

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            key = ..., self._position(key)
        elif isinstance(key, list) and set(map(type, key)) == {str}:
            key = ..., list(map(self._position, key))
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return np.asarray(array)[()]

    def _position(self, name: str) -> int:
        if name not in self.columns:
            raise KeyError(f"side_data has no column {name!r}, only {list(self.columns)}.")
        return self.columns.index(name)


def with_columns(side_data: NDArray[np.float64], columns: tuple[str, ...]) -> NDArray[np.float64]:
    """Name the columns, if there are names."""
    if not columns:
        return side_data
    named = side_data.view(SideData)
    named.columns = columns
    return named


class Rows:
    """Some training rows. `len(rows)` counts them, and `rows[:cut]` or `rows[mask]` selects.

    Attributes
    ----------
    y : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        The targets; for a classifier, integer indices into `classes_`.
    weight : ndarray of shape (n_rows,)
        In a node, this includes how often the bootstrap drew each row.
    side_data : ndarray of shape (n_rows,) or (n_rows, n_columns), or None
        These rows' part of `fit(..., side_data=)`. If that was a data frame, `side_data["name"]`
        gives a column.
    classes : ndarray, list of ndarray or None
        The labels that `y` indexes, as in `classes_`. None for a regressor.
    """

    __slots__ = ("classes", "side_data", "weight", "y")

    def __init__(
        self,
        y: NDArray[Any],
        weight: NDArray[np.float64],
        side_data: NDArray[np.float64] | None,
        classes: Any = None,
    ) -> None:
        self.classes = classes
        self.y = y
        self.weight = weight
        self.side_data = side_data

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, selection: Any) -> "Rows":
        side_data = self.side_data
        if side_data is not None:
            side_data = with_columns(side_data[selection], getattr(side_data, "columns", ()))
        return Rows(self.y[selection], self.weight[selection], side_data, self.classes)

    def __repr__(self) -> str:
        return f"Rows(y={self.y!r}, weight={self.weight!r}, side_data={self.side_data!r})"


class Totals:
    """The totals of m groups of rows, for k statistics.

    Attributes
    ----------
    weight : ndarray of shape (m,)
        Each group's weight, which is positive.
    sums : ndarray of shape (k, m)
        The weighted sum of each statistic. One of non-negative numbers is never negative, and is
        exactly 0 where no row adds to it.
    """

    def __init__(self, numbers: NDArray[np.float64]) -> None:
        read_only(numbers)
        self.weight: NDArray[np.float64] = numbers[0]
        self.sums: NDArray[np.float64] = numbers[1:]
        # Python 3.11's cached_property would make all threads wait for one lock.
        self._means: NDArray[np.float64] | None = None

    @property
    def means(self) -> NDArray[np.float64]:
        """The weighted mean of each statistic, of shape (k, m)."""
        if self._means is None:
            self._means = read_only(self.sums / self.weight)
        return self._means

    def __repr__(self) -> str:
        return f"Totals(weight={self.weight!r}, sums={self.sums!r})"
