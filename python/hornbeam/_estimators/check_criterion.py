"""Find the faults that criteria tend to have."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._criteria.checker import CriterionChecker
from .._criteria.custom import Criterion, GradientCriterion
from .._criteria.gradient_bridge import gradient_faults
from .._criteria.lookup import look_up
from .._intake import Problem, Targets, read_classes, read_numbers, read_side_data, side_columns
from .criterion import calls_python
from .trees import DecisionTreeClassifier, DecisionTreeRegressor, Tree

_N_ROWS = 2000
_N_ROWS_IF_QUADRATIC = 200
_MOST_NUMERIC_LABELS = 20


def check_criterion(criterion: Any, y: Any, side_data: Any = None) -> None:
    """Try a criterion on a sample of your targets, and raise an error if it is faulty.

    It prints the route that the criterion takes and, if that is through NumPy, the operation that
    kept it from being traced.

    It finds wrong shapes, NaN, answers that depend on the order of the rows, weights that do not
    act as repeated rows, a reversed sign, scores that rank cuts differently from the loss, and
    formulas that lose their digits to cancellation on these targets.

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
    criterion = tree._criterion()
    if not isinstance(criterion, GradientCriterion):
        _refuse(CriterionChecker(criterion, problem, random).faults())
    print(_describe_route(criterion, problem))


def _refuse(faults: Iterator[str]) -> None:
    if message := "\n".join(faults):
        raise ValueError(message)


def _describe_route(criterion: Any, problem: Problem) -> str:
    name = criterion if isinstance(criterion, str) else type(criterion).__name__
    core = look_up(criterion, problem, "check_criterion")
    if isinstance(core, _core.PythonRowwise):
        return f"{name} runs in Python for each node, on one thread: a Criterion is never traced."
    if not isinstance(core, _core.PythonAdditive | _core.PythonGradient):
        return f"{name} is compiled."
    causes = [f"{name}.{method} {cause}." for method, cause in core.untraced.items()]
    if calls_python(core):
        return " ".join([f"{name} runs through NumPy, which is slower.", *causes])
    exception = ["Only its value runs through NumPy, once for each tree."] if causes else []
    return " ".join([f"{name} is traced, and runs in C++ on every core.", *exception, *causes])


def _grow_a_tree(
    criterion: Any, y: Any, side_data: Any, random: np.random.Generator
) -> tuple[Tree, Problem]:
    """Grow a full tree on a sample, which meets small and pure nodes and reports bad answers."""
    columns = side_columns(side_data)
    side_data = read_side_data(side_data, len(y))
    n_rows = _N_ROWS_IF_QUADRATIC if isinstance(criterion, Criterion) else _N_ROWS
    failures: list[Exception] = []
    for tree_class, targets in _readings(y):
        rows = _sample(targets.values, side_data, n_rows, random)
        X = np.column_stack([random.random(len(rows)), targets.values[rows, 0]])
        own_side_data = None if side_data is None else side_data[rows]
        tree = tree_class(criterion=criterion, random_state=0)
        problem = tree._read_problem(X, targets.values[rows], None, own_side_data)
        problem = replace(
            problem, y=targets.values[rows], classes=targets.classes, side_columns=columns
        )
        try:
            if isinstance(criterion, GradientCriterion):
                _refuse(gradient_faults(criterion, problem, random))
            tree._fit_to(problem)
        except Exception as error:
            failure = _explained(error, tree, problem, random)
            failure.add_note(f"This was a {tree_class.__name__}, on {len(rows)} rows drawn from y.")
            failures.append(failure)
        else:
            return tree, problem
    # A TypeError or an IndexError tends to mean only that the other reading of y was meant.
    raise next((error for error in failures if isinstance(error, ValueError)), failures[0])


def _explained(
    error: Exception, tree: Tree, problem: Problem, random: np.random.Generator
) -> Exception:
    """Name cancellation where it may be behind a NaN, as in the root of a negative variance."""
    if isinstance(error, ValueError) and "gave NaN" in str(error):
        with suppress(ValueError):  # The criterion may refuse the check as it did the fit.
            checker = CriterionChecker(tree._criterion(), problem, random)
            if checker.loses_digits():
                return ValueError(f"{error}. The likely cause: {checker.describe_cancellation()}")
    return error


def _readings(y: Any) -> Iterator[tuple[type[Tree], Targets]]:
    """Read y as numbers and as labels, as far as it can be either."""
    if np.asarray(y).dtype.kind in "biuf":
        numbers = read_numbers(y, len(y))
        yield DecisionTreeRegressor, numbers
        if (numbers.values % 1).any() or len(np.unique(numbers.values)) > _MOST_NUMERIC_LABELS:
            return
    yield DecisionTreeClassifier, read_classes(y, len(y))


def _sample(
    y: NDArray[np.float64], side_data: Any, n_rows: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Draw rows, and add those where formulas break: rare labels, extremes and missing values."""
    if len(y) < 2:
        raise ValueError("check_criterion needs at least two rows.")
    chosen = [random.permutation(len(y))[:n_rows]]
    for column in (y if side_data is None else np.column_stack([y, side_data])).T:
        firsts = np.unique(column, return_index=True)[1]
        chosen += [firsts[:_MOST_NUMERIC_LABELS], firsts[-_MOST_NUMERIC_LABELS:]]
    return random.permutation(np.unique(np.concatenate(chosen)))
