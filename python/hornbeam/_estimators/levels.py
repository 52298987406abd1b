"""Keep a forest's codes of levels in step with the labels that its schema lists."""

from dataclasses import replace
from itertools import accumulate

from .. import _core
from .._intake import Column, Schema
from .fitted import Fitted

_MOST_FEW_LEVELS = 32


def with_schema(fitted: Fitted, schema: Schema) -> Fitted:
    """Give the same model for a schema that has more levels."""
    forest = _core.Forest.joined([fitted.forest])
    _recode(forest, fitted.schema, schema)
    return replace(fitted, forest=forest, schema=schema)


def forget_unsorted_levels(fitted: Fitted) -> Fitted:
    """Drop the labels that no split sorts, such as IDs, which a model has no reason to reveal.

    This changes the forest in place, so nothing else may hold it yet.
    """
    if not any(fitted.schema.n_levels):
        return fitted
    ordered = fitted.forest.ordered_levels(only_if_told_apart=False)
    told_apart = fitted.forest.ordered_levels(only_if_told_apart=True)
    columns = tuple(
        _reduced(column, ordered.get(feature, []), told_apart.get(feature, []))
        for feature, column in enumerate(fitted.schema.columns)
    )
    schema = replace(fitted.schema, columns=columns)
    _recode(fitted.forest, fitted.schema, schema)
    return replace(fitted, schema=schema)


def _reduced(column: Column, ordered: list[int], told_apart: list[int]) -> Column:
    """Keep few or ordered levels together, as rules and pictures list them on both sides."""
    if not column.levels:
        return column
    if column.is_ordered or len(column.levels) <= _MOST_FEW_LEVELS:
        return column.keeping(ordered)
    if 5 * len(told_apart) < len(ordered):  # A sound batch could then lack all that are kept.
        column = replace(column, levels_recur=False)
    return column.keeping(told_apart)


def _earlier_codes(was: Column, now: Column) -> list[int]:
    """Treat a new level as unseen or, so that constraints hold, as its neighbour in an order."""
    codes = list(map(was.code, now.levels))
    if not was.is_ordered:
        return [_core.NEW_LEVEL if code is None else code for code in codes]
    return list(accumulate((code or 0 for code in codes), max))


def _recode(forest: _core.Forest, old: Schema, new: Schema) -> None:
    sources = {
        feature: _earlier_codes(was, now)
        for feature, (was, now) in enumerate(zip(old.columns, new.columns, strict=True))
        if was.levels and was.levels != now.levels
    }
    if sources:
        forest.recode_levels(sources)
