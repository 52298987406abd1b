"""Between the core and a criterion written in Python: ask its methods, and check the answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._intake import Problem
from .base import output_names_of
from .caller import Caller, Floats
from .views import Rows, Totals, read_only, with_columns

_N_SAMPLE_ROWS = 48


class Bridge(Caller):
    """Lasts for one fit."""

    def __init__(self, criterion: Any, problem: Problem) -> None:
        super().__init__(criterion)
        self.reads_side_data = True
        self.output_names = output_names_of(criterion)
        self.estimates_y = bool(criterion.estimates_y)
        y = problem.y[:, 0] if problem.y.shape[1] == 1 else problem.y
        y = y.astype(np.float64 if problem.classes is None else np.intp)
        weights = np.ones(len(y)) if problem.weights is None else problem.weights.copy()
        side_data = problem.side_data
        if side_data is not None:
            side_data = with_columns(side_data.copy(), problem.side_columns)
        labels = [read_only(each.copy()) for each in problem.classes or ()]
        classes = labels[0] if len(labels) == 1 else labels or None
        self.all_rows = _locked(Rows(y, weights, side_data, classes))

    def rows(self, indices: NDArray[np.intp], weights: Floats) -> Rows:
        """Give the rows that the core names, with their weights in the tree at hand."""
        rows = self.all_rows[indices]
        rows.weight = weights
        return _locked(rows)

    def counted_rows(self) -> Rows:
        return _locked(self.all_rows[self.all_rows.weight > 0])

    def sample(self, columns: Floats) -> NDArray[np.intp]:
        """Pick a few rows that have weight, and with them the largest of some columns."""
        counted = np.flatnonzero(self.all_rows.weight)
        spread = np.linspace(0, len(counted) - 1, _N_SAMPLE_ROWS).astype(np.intp)
        return counted[np.append(spread, columns[counted, :_N_SAMPLE_ROWS].argmax(axis=0))]

    def hint_for(self, error: Exception) -> str | None:
        if self.all_rows.side_data is None and "NoneType" in str(error):
            return "rows.side_data is None, because fit was given no side_data."
        if type(self.all_rows.side_data) is np.ndarray and "only integers" in str(error):
            return "To read side_data by name, pass it to fit as a data frame."
        return None

    def describe_none(self, method: str) -> str:
        if method == "statistics" and self.all_rows.side_data is None:
            return "None, which rows.side_data is because fit was given no side_data"
        return "None"


class WatchedRows(Rows):
    """The same rows, which note whether their side data is asked for."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows.y, rows.weight, rows.side_data, rows.classes)
        self.side_data_was_read = False

    def __getattribute__(self, name: str) -> Any:
        if name == "side_data":
            self.side_data_was_read = True
        return super().__getattribute__(name)


class AdditiveBridge(Bridge):
    """`formula` names the method by which splits are scored."""

    def __init__(self, criterion: Any, problem: Problem, formula: str, has_value: bool) -> None:
        super().__init__(criterion, problem)
        self.formula = formula
        self.has_value = has_value
        # No other method is shown the rows, so this call tells whether side_data is used.
        rows = WatchedRows(self.all_rows)
        self.statistics = self._statistics(rows)
        self.reads_side_data = rows.side_data_was_read
        if has_value:
            self.n_values = self._count_values()
        else:
            self.n_values = sum(map(len, problem.classes or ())) or problem.y.shape[1]
        self._trace()

    def gains(self, left: Floats, right: Floats) -> Floats:
        return self.ask("gain", left.shape[1:], Totals(left), Totals(right))

    def impurities(self, block: Floats) -> Floats:
        return self.ask("impurity", block.shape[1:], Totals(block))

    def _trace(self) -> None:
        picked = self.sample(self.statistics)
        with np.errstate(all="ignore"):
            terms = self.all_rows.weight[picked] * np.insert(
                self.statistics[picked].T, 0, 1, axis=0
            )
            left, right = terms.cumsum(axis=1)[:, :-1], terms[:, ::-1].cumsum(axis=1)[:, -2::-1]
        groups = np.hstack([terms, left, right])
        if self.formula == "gain":
            sides = left, right
            self.try_tracing(
                "gain", lambda *both: tuple(map(Totals, both)), sides, lambda: self.gains(*sides)
            )
        elif self.formula == "impurity":
            self.trace_groups("impurity", groups, self.impurities)
        if self.has_value:
            self.trace_groups("value", groups, self.values)

    def _statistics(self, rows: Rows) -> Floats:
        answer = self.call("statistics", rows)
        parts = list(answer) if isinstance(answer, tuple | list | Iterator) else [answer]
        if not parts:
            raise ValueError(f"{self.name}.statistics must give at least one column.")
        return np.column_stack([self._columns(self.floats("statistics", part)) for part in parts])

    def _columns(self, part: Floats) -> Floats:
        """Turn a column, or a matrix with the rows along either axis, to have them on the first."""
        n_rows = len(self.all_rows)
        if part.ndim > 2 or n_rows not in part.shape:
            raise ValueError(
                f"{self.name}.statistics must give columns with a number for each of the {n_rows} "
                f"rows, but gave shape {part.shape}."
            )
        if part.shape == (n_rows, n_rows) and n_rows > 1:
            raise ValueError(
                f"{self.name}.statistics gave a square matrix, whose rows could lie along either "
                "axis. Return a tuple of columns."
            )
        return part if len(part) == n_rows else part.T

    def _count_values(self) -> int:
        weights = self.all_rows.weight
        counted = weights > 0
        root = np.append(weights.sum(), weights[counted] @ self.statistics[counted])
        value = self.floats("value", self.call("value", Totals(root[:, np.newaxis])))
        if value.ndim not in (1, 2) or value.shape[-1] != 1:
            raise ValueError(
                f"{self.name}.value must give shape (m,) or (outputs, m) for m groups, but gave "
                f"shape {value.shape} for one."
            )
        return value.size


class RowwiseBridge(Bridge):
    """Its methods see a node's rows, so none can be traced."""

    def __init__(self, criterion: Any, problem: Problem, has_proxy: bool) -> None:
        super().__init__(criterion, problem)
        self.has_proxy = has_proxy
        self.n_values = self.floats("node_value", self.call("node_value", self.counted_rows())).size

    def impurity(self, rows: Rows) -> float:
        return float(self.ask("node_impurity", (), rows))

    def value(self, rows: Rows) -> Floats:
        return self.ask("node_value", (self.n_values,), rows)

    def score_cuts(self, rows: Rows, cuts: NDArray[np.intp]) -> Floats:
        """Score all cuts of one scan, so that even the quadratic way takes the GIL only once."""
        if not self.has_proxy:
            return -np.array([self._loss(rows[:cut]) + self._loss(rows[cut:]) for cut in cuts])
        scores = self.ask("proxy_impurity_improvement", cuts.shape, rows, read_only(cuts))
        if not (scores < np.inf).all():
            raise ValueError(
                f"{self.name}.proxy_impurity_improvement gave NaN or +inf for a possible split."
            )
        return scores

    def _loss(self, rows: Rows) -> float:
        return float(rows.weight.sum()) * self.impurity(rows)


def _locked(rows: Rows) -> Rows:
    for array in (rows.y, rows.weight, rows.side_data):
        if array is not None:
            read_only(array)
    return rows
