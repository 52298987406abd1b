"""Keep a forest's codes of levels in step with the labels that its schema lists."""

from dataclasses import replace

from .. import _core
from .._intake import Schema
from .state import Fitted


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
    codes = fitted.forest.sorted_levels()
    columns = tuple(
        column.keeping(codes.get(feature, ())) if column.levels else column
        for feature, column in enumerate(fitted.schema.columns)
    )
    schema = replace(fitted.schema, columns=columns)
    _recode(fitted.forest, fitted.schema, schema)
    return replace(fitted, schema=schema)


def _recode(forest: _core.Forest, old: Schema, new: Schema) -> None:
    sources = {
        feature: [_core.NEW_LEVEL if code is None else code for code in map(was.code, now.levels)]
        for feature, (was, now) in enumerate(zip(old.columns, new.columns, strict=True))
        if was.levels and was.levels != now.levels
    }
    if sources:
        forest.recode_levels(sources)
