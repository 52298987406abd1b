"""Leaves that hold their events, and the curves that follow from them."""

import zlib
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._intake import Matrix, Problem, as_durations, read_times
from .leaves import Arrays, Leaves
from .state import Fitted

# The names of the timeline's arrays in a model file.
TIMES = "survival.times"
_IS_EVENT_TIME = "survival.is_event_time"
_HAS_DURATIONS = "survival.has_durations"
_CHECKSUM_OF_ENTRIES = "survival.checksum_of_entries"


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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StepFunction) and all(
            map(np.array_equal, astuple(self), astuple(other))
        )

    def __call__(self, x: ArrayLike) -> Any:
        are_durations = self.x.dtype.kind == "m"
        steps = read_times(self.x, "x", True) if are_durations else self.x
        reached = np.searchsorted(steps, read_times(x, "x", are_durations), side="right")
        values = self.a * np.where(reached, self.y[reached - 1], self.start) + self.b
        return values[0] if len(values) == 1 else values


class EventLeaves(Leaves):
    """The trees hold their events by the index of their time. This keeps the times."""

    def filled(self, forest: _core.Forest, problem: Problem, n_jobs: int | None) -> Arrays:
        times, is_event_time, _ = problem.timeline
        arrays = {TIMES: times, _IS_EVENT_TIME: is_event_time}
        arrays[_CHECKSUM_OF_ENTRIES] = _checksum_of(problem.side_data)
        return arrays | ({_HAS_DURATIONS: np.array(True)} if problem.has_durations else {})

    def check_warm_start(self, earlier: Fitted, problem: Problem, n_jobs: int | None) -> None:
        self.joined([earlier.arrays, self.filled(earlier.forest, problem, n_jobs)])

    def of_tree(self, arrays: Arrays, index: int) -> Arrays:
        return arrays

    def joined(self, parts: list[Arrays]) -> Arrays:
        for part in parts:
            shared = (TIMES, _IS_EVENT_TIME, _HAS_DURATIONS)
            if TIMES not in part or not all(
                np.array_equal(part.get(k, ()), parts[0].get(k, ())) for k in shared
            ):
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


def _checksum_of(entries: NDArray[np.float64] | None) -> NDArray[np.uint32]:
    return np.array(0 if entries is None else zlib.crc32(entries.tobytes()), np.uint32)


def check_entries(fitted: Fitted, entries: NDArray[np.float64] | None) -> None:
    given = _checksum_of(entries)
    if not np.array_equal(fitted.arrays.get(_CHECKSUM_OF_ENTRIES, given), given):
        raise ValueError("entry must be what the fit was given, or None if it was given none.")


def has_durations(fitted: Fitted) -> bool:
    return _HAS_DURATIONS in fitted.arrays


def as_given(fitted: Fitted, times: NDArray[np.float64]) -> NDArray[Any]:
    """Give a read-only view of times, or the durations that they stand for."""
    shown = as_durations(times) if has_durations(fitted) else times.view()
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
