"""Learn how one column becomes floats, and apply that."""

import numpy as np

from .lookalikes import refuse_lookalike_labels, refuse_lookalikes_of_levels
from .misread import find_spoiler, refuse_misread_text
from .schema import Array, Column
from .values import EXACT_INTEGER_LIMIT, Labels, Values, as_labels, may_merge, spread, to_floats


def learn_column(values: Values, name: str) -> Column:
    """Find a column's kind and levels, refusing values that would give a silently worse model."""
    if not isinstance(values, Labels):
        refuse_merged_integers(values.data, name)
        return Column(values.kind)
    if values.is_empty():
        return Column("empty")
    refuse_misread_text(values, name)
    if not values.is_declared:
        refuse_lookalike_labels(values.labels, name, "give the column a category dtype")
    labels = dict.fromkeys(values.labels)
    numbers = sorted(label for label in labels if not isinstance(label, str))
    texts = sorted(label for label in labels if isinstance(label, str))
    return Column("category", (*numbers, *texts))


def encode(values: Values, column: Column, name: str) -> Array:
    """Convert values to the floats that `column` prescribes."""
    if column.kind == "category" and values.kind in ("category", "number"):
        labels = as_labels(values, name)
        if labels.is_empty() or any(map(column.could_hold, labels.labels)):
            refuse_lookalikes_of_levels(labels.labels, column, name)
            codes = [column.codes.get(label, np.nan) for label in labels.labels]
            dtype = np.float32 if len(column.levels) <= 2**24 else np.float64
            return spread(codes, labels.positions, dtype)
    elif not isinstance(values, Labels) and values.kind == column.kind:
        return to_floats(values.data)
    elif column.kind == "empty" or values.is_empty():
        rows = values.positions if isinstance(values, Labels) else values.data
        return np.full(len(rows), np.nan, np.float32)

    expected = f"{column.kind}s"
    if column.kind == "category":
        expected = f"categories such as {column.levels[0]!r}"
    raise ValueError(
        f"At fit time {name} held {expected}, but now it holds {describe_content(values, column)}. "
        "Load or convert it as you did then."
    )


def describe_content(values: Values, expected: Column) -> str:
    """Say what a column holds instead of the expected kind."""
    if not isinstance(values, Labels):
        return f"{values.kind}s"
    content = "categories" if values.is_declared else "text"
    return f"{content} ({find_spoiler(values, is_date=expected.kind != 'number')})"


def refuse_merged_integers(numbers: Array, name: str) -> None:
    """Raise if float64 can't tell two of a column's integers apart."""
    if not may_merge(numbers):
        return
    distinct = np.unique(numbers[abs(to_floats(numbers)) >= EXACT_INTEGER_LIMIT])
    merged = np.flatnonzero(to_floats(distinct[:-1]) == to_floats(distinct[1:]))
    if len(merged):
        raise ValueError(
            f"The integers {distinct[merged[0]]} and {distinct[merged[0] + 1]} in {name} are too "
            "large for float64 to tell apart. Subtract an offset, or, if they are labels, list "
            "the column in categorical_features."
        )
