"""Take a forest apart into its trees, put trees together, and add new ones."""

import warnings
from copy import copy
from dataclasses import replace
from typing import Any

from .. import _core
from .._intake import Problem, merge_schemas
from .._intake.parameters import feature_count
from .bags import NEEDS_THE_SAME_ROWS
from .state import Bags, Fitted, with_schema


def members_of(fitted: Fitted) -> list[tuple[dict[str, Any], Fitted]]:
    """Give each tree's parameters, and its state without `arrays`."""
    shared = replace(
        fitted, out_of_bag=None, is_member=True, tree_parameters=(), arrays={}, leaves=None
    )
    members = []
    for single, given in zip(fitted.forest.split_up(), fitted.tree_parameters, strict=True):
        own = {"criterion": copy(given["criterion"]), "random_state": single.tree(0).seed}
        max_features = feature_count(given.get("max_features"), single.n_features)
        members.append((given | own, replace(shared, forest=single, max_features=max_features)))
    return members


def joined(states: list[Fitted]) -> Fitted:
    """Make one model of several trees. It keeps their bags only if they drew from the same rows."""
    states = _with_one_schema(states)
    first = states[0]
    for index, state in enumerate(states):
        if not state.has_classes(first.classes):
            raise ValueError(
                f"Trees 0 and {index} of estimators_ were fitted on different classes, so "
                "they can't be in one forest."
            )
    merged = replace(
        first,
        forest=_core.Forest.joined([state.forest for state in states]),
        is_member=False,
        criterion_not_of_y=next(filter(None, (x.criterion_not_of_y for x in states)), None),
    )
    is_drawn_alike = all(state.has_rows(first.n_rows, first.bags) for state in states)
    return merged if is_drawn_alike else replace(merged, n_rows=None, bags=None)


def check_warm_start(
    earlier: Fitted, problem: Problem, bags: Bags | None, n_trees: int, scores_out_of_bag: bool
) -> None:
    """Raise unless a forest can grow on to so many trees, with these rows."""
    if n_trees < earlier.forest.n_trees:
        raise ValueError(
            f"n_estimators={n_trees} must be larger or equal to "
            f"len(estimators_)={earlier.forest.n_trees} when warm_start==True"
        )
    if not earlier.has_classes(problem.classes):
        raise ValueError(
            f"With warm_start, y must have the classes of the earlier fit, {earlier.classes}, "
            f"but it has {problem.classes}."
        )
    if scores_out_of_bag and not earlier.has_rows(problem.n_rows, bags):
        raise ValueError(NEEDS_THE_SAME_ROWS)
    if n_trees == earlier.forest.n_trees:
        message = "Warm-start fitting without increasing n_estimators does not fit new trees."
        warnings.warn(message, stacklevel=5)


def continuing(earlier: Fitted, fitted: Fitted) -> Fitted:
    """Add to the model of a warm start what is known of the trees that it began with."""
    not_of_y = fitted.criterion_not_of_y or earlier.criterion_not_of_y
    fitted = replace(fitted, tree_parameters=earlier.tree_parameters, criterion_not_of_y=not_of_y)
    is_drawn_alike = earlier.has_rows(fitted.n_rows, fitted.bags)
    return fitted if is_drawn_alike else replace(fitted, n_rows=None, bags=None)


def _with_one_schema(states: list[Fitted]) -> list[Fitted]:
    """Give each tree the levels of all. Even forests of one table keep different ones."""
    distinct = {id(state.schema): state.schema for state in states}
    if len(distinct) == 1:
        return states
    try:
        schema = merge_schemas(list(distinct.values()))
    except ValueError as error:
        raise ValueError(
            "The trees of estimators_ were fitted on different columns, so they can't be in one "
            f"forest. {error}"
        ) from None
    return [with_schema(state, schema) for state in states]
