"""Leaves that hold their events, and the curves that follow from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._intake import Matrix, Problem, read_times
from .leaves import Arrays, Leaves
from .state import Fitted

# The names of the timeline's arrays in a model file.
TIMES = "survival.times"
_IS_EVENT_TIME = "survival.is_event_time"
_HAS_DURATIONS = "survival.has_durations"


@dataclass(frozen=True, eq=False)
class StepFunction:
    """One row's curve: `y[i]` from `x[i]` up to the next x, and `start` before the first.

    Call it with a time or with several. `a`, `b` and `domain` are there for scikit-survival's code.
    """

    x: NDArray[Any]
    y: NDArray[np.float64]
    start: float
    a: float = 1.0
    b: float = 0.0

    @property
    def domain(self) -> tuple[Any, Any]:
        """The span of the training times. The curve stays level beyond it."""
        return 0 * self.x[-1], self.x[-1]

    def __call__(self, x: ArrayLike) -> Any:
        are_durations = self.x.dtype.kind == "m"
        steps = self.x / np.timedelta64(1, "s") if are_durations else self.x
        reached = np.searchsorted(steps, read_times(x, "x", are_durations), side="right")
        values = self.a * np.where(reached, self.y[reached - 1], self.start) + self.b
        return values[0] if len(values) == 1 else values


class EventLeaves(Leaves):
    """The trees hold their events by the index of their time. This keeps the times."""

    def filled(self, forest: _core.Forest, problem: Problem, n_jobs: int | None) -> Arrays:
        times, is_event_time, _ = problem.timeline
        arrays = {TIMES: times, _IS_EVENT_TIME: is_event_time}
        return arrays | ({_HAS_DURATIONS: np.array(True)} if problem.has_durations else {})

    def check_warm_start(self, earlier: Fitted, problem: Problem, n_jobs: int | None) -> None:
        self.joined([earlier.arrays, self.filled(earlier.forest, problem, n_jobs)])

    def of_tree(self, arrays: Arrays, index: int) -> Arrays:
        return arrays

    def joined(self, parts: list[Arrays]) -> Arrays:
        for part in parts:
            is_alike = TIMES in part and part.keys() == parts[0].keys()
            if not is_alike or not all(np.array_equal(x, parts[0][k]) for k, x in part.items()):
                raise ValueError(
                    "All trees of a survival forest must be survival trees that were fitted on the "
                    "same times and events, since a risk is a sum over those."
                )
        return parts[0]


def timeline_attributes(fitted: Fitted) -> dict[str, Any]:
    """Check the timeline, which may come from a file, and give its attributes."""
    times, is_event_time = (fitted.arrays.get(x, np.empty(0)) for x in (TIMES, _IS_EVENT_TIME))
    n_causes = _core.count_causes(fitted.forest, times)
    if times.ndim != 1 or is_event_time.shape != times.shape or not (np.diff(times) > 0).all():
        raise ValueError("the times of a survival model must ascend, each with its mark")
    return {
        "unique_times_": as_given(fitted, times),
        "is_event_time_": is_event_time.astype(np.bool_),
        "n_causes_": n_causes,
    }


def has_durations(fitted: Fitted) -> bool:
    return _HAS_DURATIONS in fitted.arrays


def as_given(fitted: Fitted, times: NDArray[np.float64]) -> NDArray[Any]:
    """Give a read-only view of times, or the durations that they stand for."""
    shown = np.round(1e6 * times).astype("m8[us]") if has_durations(fitted) else times.view()
    shown.flags.writeable = False
    return shown


def curves(
    fitted: Fitted, X: Matrix, curve: _core.Curve, times: ArrayLike | None, n_threads: int
) -> NDArray[np.float64]:
    """Give an array of (rows, curves, times). Without times, it has those of the fit."""
    timeline = fitted.arrays[TIMES]
    asked = timeline if times is None else read_times(times, "times", has_durations(fitted))
    return _core.survival_curves(fitted.forest, timeline, X, curve, asked, n_threads)


def step_functions(fitted: Fitted, values: NDArray[np.float64], start: float) -> NDArray[Any]:
    times = as_given(fitted, fitted.arrays[TIMES])
    return np.fromiter((StepFunction(times, row, start) for row in values), object, len(values))


def node_survival(fitted: Fitted) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """Give each node of a tree its events, and its median time or infinity."""
    n_events, medians = _core.node_survival(fitted.forest.tree(0)).T
    return n_events, np.append(fitted.arrays[TIMES], np.inf)[medians]
