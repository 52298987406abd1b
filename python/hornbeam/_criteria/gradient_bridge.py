"""Between the core and a criterion of gradients that is written in Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._intake import Problem
from .._tracing import Traced
from .bridges import Bridge, WatchedRows
from .caller import Floats
from .views import Rows, read_only


class GradientBridge(Bridge):
    """A program's inputs are a row's weight, targets and side data, and then the value."""

    def __init__(self, criterion: Any, problem: Problem) -> None:
        super().__init__(criterion, problem)
        self._problem = problem
        counted = WatchedRows(self.counted_rows())
        start = self.floats("start", self.call("start", counted))
        if start.ndim > 1 or not start.size:
            raise ValueError(
                f"{self.name}.start must give a number for each parameter, but gave shape "
                f"{start.shape}."
            )
        self.start = start.ravel()
        self.n_values = start.size

        picked = self.sample(problem.y)
        sample = WatchedRows(self.rows(picked, self.all_rows.weight[picked]))
        nudges = np.linspace(-0.25, 0.25, len(picked))
        with np.errstate(all="ignore"):
            values = self.start[:, None] + (1 + np.abs(self.start[:, None])) * nudges
        side_data = [] if problem.side_data is None else [problem.side_data[picked]]
        columns = np.column_stack([sample.weight, problem.y[picked], *side_data]).T
        self.try_tracing(
            "gradient", self._arguments, (columns, values), lambda: self.at(sample, values)
        )
        self.reads_side_data = counted.side_data_was_read or sample.side_data_was_read

    def at(self, rows: Rows, values: Floats) -> Floats:
        """Give the gradients at each row's own value, with a row for each parameter in both."""
        own = read_only(values[0] if self.n_values == 1 else values)
        return self.ask("gradient", own.shape, rows, own).reshape(values.shape)

    def gradients(self, rows: Rows, value: Floats) -> Floats:
        with np.errstate(over="ignore"):  # The search for a root tries values that are far off.
            return self.at(rows, np.repeat(value[:, None], len(rows), axis=1))

    def _arguments(self, columns: Traced, values: Traced) -> tuple[Rows, Traced]:
        real, n_outputs = self.all_rows, self._problem.y.shape[1]
        for array in columns, values:
            array.setflags(write=False)

        def as_real(numbers: Traced, array: Any) -> Any:
            if array is None:
                return None
            own = numbers[0] if array.ndim == 1 else numbers.T
            own.dtype, own.columns = array.dtype, getattr(array, "columns", ())
            return own

        weight = as_real(columns[:1], real.weight)
        y = as_real(columns[1 : 1 + n_outputs], real.y)
        side_data = as_real(columns[1 + n_outputs :], real.side_data)
        return Rows(y, weight, side_data, real.classes), values[0] if len(values) == 1 else values


def gradient_faults(criterion: Any, problem: Problem, random: np.random.Generator) -> Iterator[str]:
    """Describe a gradient that has no root, or that more than a row's own numbers change."""
    bridge = GradientBridge(criterion, problem)
    plain = bridge.gradients(bridge.all_rows, bridge.start)
    if not np.isfinite(plain).all():
        return  # The fit names the row.
    if not _changes_sign(bridge):
        yield (
            f"{bridge.name}.gradient sums to the same sign at every value, so no node has a root. "
            "It must be the derivative of the loss, not the loss."
        )
    everyone = np.arange(problem.n_rows)
    some = random.permutation(everyone)[: (problem.n_rows + 1) // 2]
    for indices, weight, fault in (
        (some, 1.0, "depends on the other rows of its call, which may be those of other nodes."),
        (everyone, 2.0, "depends on rows.weight, but must not: Hornbeam weighs the gradients."),
    ):
        found = bridge.gradients(bridge.rows(indices, np.full(len(indices), weight)), bridge.start)
        if not np.allclose(found, plain[:, indices], rtol=0, atol=1e-7 * np.abs(plain).max()):
            yield f"{bridge.name}.gradient {fault}"


def _changes_sign(bridge: GradientBridge) -> bool:
    """Move each parameter both ways from the first guess, by steps of every size."""
    steps = np.outer(4.0 ** np.arange(-8, 32), [-1, 1]).ravel()
    for parameter in np.diag(1 + np.abs(bridge.start)):
        values = bridge.start + np.outer(steps, parameter)
        with np.errstate(all="ignore"):
            sums = np.array([bridge.gradients(bridge.all_rows, x).sum(axis=1) for x in values])
        if ((sums > 0).any(axis=0) & (sums < 0).any(axis=0)).any():
            return True
    return False
