"""Ask a criterion the same question in several ways, and tell its faults from its rounding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._intake import Problem
from .custom import AdditiveCriterion, Criterion
from .lookup import look_up

Floats = NDArray[np.float64]

_N_CUTS = 40
_TOLERANCE = 1e-7

# Enough to change how every sum rounds, and far too little to change a sound answer.
_NUDGE = 1e-12
_N_NUDGES = 4
# Equal weights can round all one way, and so by more than the nudged ones show.
_ROUNDING_MARGIN = 100
_LARGE_OFFSET = 100


@dataclass(frozen=True)
class _Answers:
    """What a criterion says of one node, and of some cuts through it."""

    impurity: float
    value: Floats
    improvements: Floats
    scores: Floats

    @property
    def losses(self) -> Floats:
        return np.append(self.improvements, self.impurity)


@dataclass(frozen=True)
class _Discrepancy:
    """An answer of the loss or of the value that is off by `error`, beyond the tolerance."""

    part: str
    error: float
    fault: str


class CriterionChecker:
    """One criterion on one sample of rows."""

    def __init__(self, criterion: Any, problem: Problem, random: np.random.Generator) -> None:
        self._criterion = criterion
        self._name = criterion if isinstance(criterion, str) else type(criterion).__name__
        self._problem = problem
        self._random = random
        self._rows = np.arange(problem.n_rows)
        self._cuts = np.sort(random.permutation(self._rows[1:])[:_N_CUTS])
        self._plain = self._ask(self._rows, self._cuts)

    def faults(self) -> Iterator[str]:
        """Describe each fault. What rounding alone can explain is put down to cancellation."""
        found = [*self._order(), *self._weights(), *(ranking := self._ranking())]
        if not any(map(self._is_fault, ranking)):
            found += self._sign()
        yield from (each.fault for each in found if self._is_fault(each))
        if cancelling := [each.part for each in found if not self._is_fault(each)]:
            yield self.describe_cancellation(cancelling[0])

    def loses_digits(self) -> bool:
        """Tell whether rounding takes so many digits of the loss that a small node has none."""
        return self._rounding["loss"] > _ROUNDING_MARGIN * _NUDGE * _magnitude(self._plain.losses)

    def describe_cancellation(self, part: str = "loss") -> str:
        inputs = {"y": self._problem.y, "side_data": self._problem.side_data}
        offset = " and ".join(name for name, data in inputs.items() if _has_offset(data))
        return (
            f"{self._method(part)} loses its digits to cancellation: it subtracts numbers that are "
            "large and nearly equal, so rounding decides between splits. The formula may be right. "
            + (f"The values of {offset} lie far from 0 for their spread. " if offset else "")
            + "Subtract a typical value before you square or sum, as in rows.y - rows.y.mean(), "
            "or centre the data, or rearrange the formula; then check again."
        )

    def _is_fault(self, found: _Discrepancy) -> bool:
        return found.error > _ROUNDING_MARGIN * self._rounding[found.part]

    def _ask(
        self, rows: NDArray[np.intp], cuts: NDArray[np.intp], weights: Floats | None = None
    ) -> _Answers:
        side_data = None if self._problem.side_data is None else self._problem.side_data[rows]
        problem = replace(
            self._problem, y=self._problem.y[rows], weights=weights, side_data=side_data
        )
        criterion = look_up(self._criterion, problem, "check_criterion")
        return _Answers(*criterion.answers(problem.targets(), cuts))

    @cached_property
    def _rounding(self) -> dict[str, float]:
        """Measure how far rounding alone moves each part of the answers.

        The weights are nudged, which no fault notices. They start uneven, so that no median or
        limit on a side's weight stands at a tie, where a nudge would tip it.
        """
        weights = self._random.uniform(1, 2, len(self._rows))
        base = self._ask(self._rows, self._cuts, weights)
        moves: dict[str, list[float]] = {"loss": [], "value": [], "scores": []}
        for nudge in _NUDGE * self._random.uniform(-1, 1, (_N_NUDGES, len(weights))):
            nudged = self._ask(self._rows, self._cuts, weights * (1 + nudge))
            moves["loss"].append(_distance(base.losses, nudged.losses))
            moves["value"].append(_distance(base.value, nudged.value))
            scores = _distance(_centred(base.scores), _centred(nudged.scores)) / weights.sum()
            moves["scores"].append(max(scores, moves["loss"][-1]))
        return {part: max(sizes) for part, sizes in moves.items()}

    def _order(self) -> Iterator[_Discrepancy]:
        whole = self._ask(self._random.permutation(self._rows), self._cuts[:0])
        parts = [self._random.permutation(part) for part in np.split(self._rows, self._cuts)]
        same_sides = self._ask(np.concatenate(parts), self._cuts)
        other = replace(whole, improvements=same_sides.improvements)
        return self._compare(self._plain, other, "depends on the order of the rows, but must not.")

    def _weights(self) -> Iterator[_Discrepancy]:
        counts = self._random.integers(1, 4, len(self._rows))
        return self._compare(
            self._ask(self._rows, self._cuts, counts.astype(np.float64)),
            self._ask(np.repeat(self._rows, counts), counts.cumsum()[self._cuts - 1]),
            "must treat a row of weight 2 as two rows, but does not. Weigh each row exactly once: "
            "totals are weighted already, rows.y is not.",
        )

    def _ranking(self) -> list[_Discrepancy]:
        """Pool the cuts of several orders, as a search over several features does."""
        weights = self._random.integers(1, 4, len(self._rows)).astype(np.float64)
        orders = [self._rows, self._random.permutation(self._rows), self._by_y()]
        answers = [self._ask(order, self._cuts, weights[order]) for order in orders]
        scores = np.concatenate([each.scores for each in answers])
        gained = np.concatenate([each.improvements for each in answers])
        gained = gained[np.lexsort((-gained, scores))][np.sort(scores) > -np.inf]
        error = _distance(gained, np.fmax.accumulate(gained))
        if error <= _TOLERANCE * _magnitude(gained, answers[0].impurity):
            return []
        return [_Discrepancy("scores", error, self._describe_misranking())]

    def _sign(self) -> list[_Discrepancy]:
        """Cut the rows in the order of y too, where a loss has most to gain."""
        by_y = self._ask(self._by_y(), self._cuts)
        gained = np.append(self._plain.improvements, by_y.improvements)
        gained = gained[np.isfinite(gained)]
        slack = _TOLERANCE * _magnitude(gained, self._plain.impurity)
        if not (gained < -slack).any() or gained.max() > max(
            slack, _ROUNDING_MARGIN * self._rounding["loss"]
        ):
            return []
        fault = (
            f"{self._method('loss')} makes every split look harmful, so no tree would grow. "
            "Check its sign: a lower impurity is better, and a higher gain."
        )
        return [_Discrepancy("loss", -gained.min(), fault)]

    def _by_y(self) -> NDArray[np.intp]:
        return self._problem.y[:, 0].argsort()

    def _compare(self, one: _Answers, other: _Answers, fault: str) -> Iterator[_Discrepancy]:
        for part, ours, theirs, scale in (
            ("loss", one.losses, other.losses, 0),
            ("value", one.value, other.value, _magnitude(self._problem.y)),
        ):
            if (error := _distance(ours, theirs)) > _TOLERANCE * _magnitude(ours, scale):
                yield _Discrepancy(part, error, f"{self._method(part)} {fault}")

    def _method(self, part: str) -> str:
        name, criterion = self._name, self._criterion
        if not isinstance(criterion, Criterion):
            loss = "gain" if np.isnan(self._plain.impurity) else "impurity"
            return f"{name}.statistics or {name}.{'value' if part == 'value' else loss}"
        if part == "scores" and criterion._has_proxy():
            return f"{name}.proxy_impurity_improvement"
        return f"{name}.node_value" if part == "value" else f"{name}.node_impurity"

    def _describe_misranking(self) -> str:
        if isinstance(self._criterion, AdditiveCriterion):
            return (
                f"{self._method('loss')} answers differently for a group when it is asked "
                "about others too. Reduce only over the statistics, with axis=0."
            )
        return (
            f"{self._name}.proxy_impurity_improvement ranks cuts differently from node_impurity. "
            "It must be minus the sum of both sides' weight times impurity, and may drop only "
            "terms that are the same for every cut and order of the rows."
        )


def _magnitude(numbers: Floats, other: float = 0) -> float:
    both = np.append(numbers, other)
    return float(np.abs(both[np.isfinite(both)]).max(initial=0))


def _distance(one: Floats, other: Floats) -> float:
    """Give the largest difference, which is infinite where only one of the two is NaN."""
    differs = (one != other) & ~(np.isnan(one) & np.isnan(other))
    differences = np.abs(one[differs] - other[differs])
    return float(np.where(np.isnan(differences), np.inf, differences).max(initial=0))


def _centred(scores: Floats) -> Floats:
    """Drop the term that all cuts share."""
    finite = scores[np.isfinite(scores)]
    return scores - np.median(finite) if finite.size else scores


def _has_offset(data: Floats | None) -> bool:
    if data is None:
        return False
    spread = data.std(axis=0)
    return bool(((spread > 0) & (np.abs(data.mean(axis=0)) > _LARGE_OFFSET * spread)).any())
