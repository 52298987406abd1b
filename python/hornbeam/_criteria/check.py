"""Find the faults that criteria tend to have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._estimators.criterion_lookup import core_criterion
from .._estimators.problem import Problem
from .._estimators.single_tree import SingleTree
from .._estimators.trees import DecisionTreeClassifier, DecisionTreeRegressor
from .._intake import read_classes, read_numbers, read_side_data
from .custom import AdditiveCriterion, Criterion

_N_ROWS = 2000
_N_ROWS_IF_QUADRATIC = 200
_N_CUTS = 40
_MOST_NUMERIC_LABELS = 20
_TOLERANCE = 1e-7


def check_criterion(criterion: Any, y: Any, side_data: Any = None) -> None:
    """Try a criterion on a sample of your targets, and raise an error if it is faulty.

    It finds wrong shapes, NaN, answers that depend on the order of the rows, weights that do not
    act as repeated rows, a reversed sign, and scores that rank cuts differently from the loss.

    Parameters
    ----------
    criterion : criterion or str
        Anything that an estimator takes as its `criterion`.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        Numbers or labels. If they could be either, the criterion need only work with one.
    side_data : array-like of shape (n_rows,) or (n_rows, n_columns), optional
        As for `fit`.

    Raises
    ------
    ValueError
        It names the method at fault. An exception of the criterion's own comes out as it is.
    """
    random = np.random.default_rng(0)
    tree, problem = _grow_a_tree(criterion, y, side_data, random)
    if faults := list(_Trial(tree, problem, random).faults()):
        raise ValueError("\n".join(faults))


def _grow_a_tree(
    criterion: Any, y: Any, side_data: Any, random: np.random.Generator
) -> tuple[SingleTree, Problem]:
    """Grow a full tree on a sample, which meets small and pure nodes and reports bad answers."""
    side_data = read_side_data(side_data, len(y))
    n_rows = _N_ROWS_IF_QUADRATIC if isinstance(criterion, Criterion) else _N_ROWS
    failures: list[Exception] = []
    for tree_class, values in _readings(y):
        rows = _sample(values, side_data, n_rows, random)
        X = np.column_stack([random.random(len(rows)), values[rows, 0]])
        own_side_data = None if side_data is None else side_data[rows]
        tree = tree_class(criterion=criterion, random_state=0)
        try:
            tree.fit(X, values[rows], side_data=own_side_data)
        except Exception as error:
            error.add_note(f"This was a {tree_class.__name__}, on {len(rows)} rows drawn from y.")
            failures.append(error)
        else:
            return tree, tree._read_problem(X, values[rows], None, own_side_data)
    # A TypeError or an IndexError tends to mean only that the other reading of y was meant.
    raise next((error for error in failures if isinstance(error, ValueError)), failures[0])


def _readings(y: Any) -> Iterator[tuple[type[SingleTree], NDArray[np.float64]]]:
    """Read y as numbers and as labels, as far as it can be either."""
    if np.asarray(y).dtype.kind in "biuf":
        numbers = read_numbers(y, len(y)).values
        yield DecisionTreeRegressor, numbers
        if (numbers % 1).any() or len(np.unique(numbers)) > _MOST_NUMERIC_LABELS:
            return
    yield DecisionTreeClassifier, read_classes(y, len(y)).values


def _sample(
    y: NDArray[np.float64], side_data: Any, n_rows: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Draw rows, and add those with rare labels, extremes and gaps, where formulas break."""
    if len(y) < 2:
        raise ValueError("check_criterion needs at least two rows.")
    chosen = [random.permutation(len(y))[:n_rows]]
    for column in (y if side_data is None else np.column_stack([y, side_data])).T:
        firsts = np.unique(column, return_index=True)[1]
        chosen += [firsts[:_MOST_NUMERIC_LABELS], firsts[-_MOST_NUMERIC_LABELS:]]
    return random.permutation(np.unique(np.concatenate(chosen)))


@dataclass(frozen=True)
class _Answers:
    """What a criterion says of one node, and of some cuts through it."""

    impurity: float
    value: NDArray[np.float64]
    improvements: NDArray[np.float64]
    scores: NDArray[np.float64]


class _Trial:
    """Asks a criterion the same question in several ways."""

    def __init__(self, tree: SingleTree, problem: Problem, random: np.random.Generator) -> None:
        self.tree = tree
        self.problem = problem
        self.random = random
        self.rows = np.arange(problem.n_rows)
        self.cuts = np.sort(random.permutation(self.rows[1:])[:_N_CUTS])
        self.plain = self._ask(self.rows, self.cuts)

    def faults(self) -> Iterator[str]:
        """Describe each fault."""
        for method in self._depend_on_order():
            yield f"{method} depends on the order of the rows, but must not."
        for method in self._misuse_weights():
            yield (
                f"{method} must treat a row of weight 2 as two rows, but does not. Weigh each row "
                "exactly once: totals are weighted already, rows.y is not."
            )
        if self._misranks(self.random.integers(1, 4, len(self.rows)).astype(np.float64)):
            yield self._describe_misranking()
        elif self._only_harms():
            yield (
                f"{self._method(is_value=False)} makes every split look harmful, so no tree would "
                "grow. Check its sign: a lower impurity is better, and a higher gain."
            )

    def _ask(
        self,
        rows: NDArray[np.intp],
        cuts: NDArray[np.intp],
        weights: NDArray[np.float64] | None = None,
    ) -> _Answers:
        side_data = None if self.problem.side_data is None else self.problem.side_data[rows]
        problem = replace(
            self.problem, y=self.problem.y[rows], weights=weights, side_data=side_data
        )
        return _Answers(*core_criterion(self.tree, problem).answers(problem.targets(), cuts))

    def _depend_on_order(self) -> list[str]:
        whole = self._ask(self.random.permutation(self.rows), self.cuts[:0])
        parts = [self.random.permutation(part) for part in np.split(self.rows, self.cuts)]
        same_sides = self._ask(np.concatenate(parts), self.cuts)
        return self._differing(self.plain, replace(whole, improvements=same_sides.improvements))

    def _misuse_weights(self) -> list[str]:
        counts = self.random.integers(1, 4, len(self.rows))
        weighted = self._ask(self.rows, self.cuts, counts.astype(np.float64))
        repeated = self._ask(np.repeat(self.rows, counts), counts.cumsum()[self.cuts - 1])
        return self._differing(weighted, repeated)

    def _misranks(self, weights: NDArray[np.float64]) -> bool:
        """Pool the cuts of several orders, as a search over several features does."""
        orders = [self.rows, self.random.permutation(self.rows), self.problem.y[:, 0].argsort()]
        answers = [self._ask(order, self.cuts, weights[order]) for order in orders]
        scores = np.concatenate([each.scores for each in answers])
        gained = np.concatenate([each.improvements for each in answers])
        gained = gained[np.lexsort((-gained, scores))][np.sort(scores) > -np.inf]
        slack = _TOLERANCE * _magnitude(gained, answers[0].impurity)
        return bool((gained < np.maximum.accumulate(gained) - slack).any())

    def _only_harms(self) -> bool:
        """Cut the rows in the order of y too, where a loss has most to gain."""
        by_y = self._ask(self.problem.y[:, 0].argsort(), self.cuts)
        gained = np.append(self.plain.improvements, by_y.improvements)
        gained = gained[np.isfinite(gained)]
        slack = _TOLERANCE * _magnitude(gained, self.plain.impurity)
        return bool((gained < -slack).any() and not (gained > slack).any())

    def _differing(self, one: _Answers, other: _Answers) -> list[str]:
        """Name the methods whose answers differ."""
        methods = []
        if _differ(
            np.append(one.improvements, one.impurity), np.append(other.improvements, other.impurity)
        ):
            methods.append(self._method(is_value=False))
        if _differ(one.value, other.value, _magnitude(self.problem.y)):
            methods.append(self._method(is_value=True))
        return methods

    def _method(self, *, is_value: bool) -> str:
        name = self._name()
        if isinstance(self.tree.criterion, Criterion):
            return f"{name}.node_value" if is_value else f"{name}.node_impurity"
        loss = "gain" if np.isnan(self.plain.impurity) else "impurity"
        return f"{name}.statistics or {name}.{'value' if is_value else loss}"

    def _describe_misranking(self) -> str:
        if isinstance(self.tree.criterion, AdditiveCriterion):
            return (
                f"{self._method(is_value=False)} answers differently for a group when it is asked "
                "about others too. Reduce only over the statistics, with axis=0."
            )
        return (
            f"{self._name()}.proxy_impurity_improvement ranks cuts differently from node_impurity. "
            "It must be minus the sum of both sides' weight times impurity, and may drop only "
            "terms that are the same for every cut and order of the rows."
        )

    def _name(self) -> str:
        criterion = self.tree.criterion
        return criterion if isinstance(criterion, str) else type(criterion).__name__


def _magnitude(numbers: NDArray[np.float64], other: float = 0) -> float:
    both = np.append(numbers, other)
    return float(np.abs(both[np.isfinite(both)]).max(initial=0))


def _differ(one: NDArray[np.float64], other: NDArray[np.float64], scale: float = 0) -> bool:
    slack = _TOLERANCE * _magnitude(one, scale)
    return not np.allclose(one, other, rtol=0, atol=slack, equal_nan=True)
