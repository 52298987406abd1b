"""What a criterion written in Python is shown: rows, and totals of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Lock an array that nobody else writes to."""
    array.setflags(write=False)
    return array


class Rows:
    """Some training rows. `len(rows)` counts them, and `rows[:cut]` or `rows[mask]` selects.

    Attributes
    ----------
    y : ndarray of shape (n_rows,) or (n_rows, n_outputs)
        The targets; for a classifier, integer indices into `classes_`.
    weight : ndarray of shape (n_rows,)
        In a node, this includes how often the bootstrap drew each row.
    side_data : ndarray of shape (n_rows,) or (n_rows, n_columns), or None
        These rows' part of `fit(..., side_data=)`.
    """

    __slots__ = ("side_data", "weight", "y")

    def __init__(
        self, y: NDArray[Any], weight: NDArray[np.float64], side_data: NDArray[np.float64] | None
    ) -> None:
        self.y = y
        self.weight = weight
        self.side_data = side_data

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, selection: Any) -> "Rows":
        side_data = None if self.side_data is None else self.side_data[selection]
        return Rows(self.y[selection], self.weight[selection], side_data)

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
