"""Learn how one column becomes floats, and apply that."""

import warnings
from collections.abc import Iterable
from itertools import filterfalse

import numpy as np

from .identity import Label, identity
from .misread import quote_misfit, refuse_misread_text
from .readings import check_unseen_labels, refuse_lookalike_levels, refuse_rounded_labels
from .schema import Array, Column, sorted_levels
from .values import EXACT_INTEGER_LIMIT, Labels, Values, as_labels, by_row, may_merge, to_floats

_FEWEST_ROWS_OF_BATCH = 20
_FEWEST_IDS = 10


def learn_column(values: Values, name: str) -> Column:
    """Find a column's kind and levels, refusing values that would give a silently worse model."""
    if values.is_empty():
        return Column("empty")
    if not isinstance(values, Labels):
        refuse_merged_integers(values.data, name)
        return Column(values.kind, has_zone=values.has_zone)
    refuse_misread_text(values, name)
    labels = values.labels if values.order is None else values.order
    levels = one_spelling_each(labels)
    column = Column(
        "category",
        sorted_levels(levels) if values.order is None else tuple(levels),
        is_ordered=values.order is not None,
        levels_recur=len(values.labels) < max(_FEWEST_IDS, values.n_labelled() / 2 + 1),
    )
    refuse_lookalike_levels(column, name)
    return column.spelt_also(labels) if len(levels) < len(labels) else column


def encode(values: Values, column: Column, name: str) -> Array:
    """Convert values to the floats that `column` prescribes."""
    if not isinstance(values, Labels) and values.kind == column.kind:
        if {values.has_zone, column.has_zone} == {True, False} and not values.is_empty():
            _refuse_changed_zone(column, name)
        return to_floats(values.data)
    if column.kind == "empty" or values.is_empty():
        rows = values.positions if isinstance(values, Labels) else values.data
        return np.full(len(rows), np.nan, np.float32)
    refuse_changed_kind(values, column, name)

    labels = as_labels(values, name)
    if labels.float_dtype is not None:
        refuse_rounded_labels(labels.labels, labels.float_dtype, column, name)
    codes = list(map(column.code, labels.labels))
    unseen = [label for label, code in zip(labels.labels, codes, strict=True) if code is None]
    check_unseen_labels(unseen, column, name)
    if (misfit := next(filterfalse(column.could_hold, unseen), None)) is not None:
        # Alone in a table, its row would be refused as a change of kind.
        raise ValueError(
            f"At fit time {name} held only {'numbers' if isinstance(misfit, str) else 'text'}, but "
            f"now it holds {misfit!r:.80} too. Load or convert it as you did then."
        )
    if column.levels_recur and len(unseen) == len(codes):
        _warn_of_no_known_level(labels, column, name)
    return by_row(codes, labels.positions, np.float32 if len(column.levels) <= 2**24 else float)


def with_labels_of(values: Values, column: Column, name: str) -> Column:
    """Add the labels that a model has left out or never seen, in order to show them."""
    if column.kind == "empty" and not isinstance(values, Labels):
        return learn_column(values, name)
    if column.kind not in ("category", "empty") or values.is_empty():
        return column
    labels = one_spelling_each(as_labels(values, name).labels)
    levels = (*column.levels, *(label for label in labels if column.code(label) is None))
    return Column(
        "category", levels if column.is_ordered else sorted_levels(levels), column.is_ordered
    )


def refuse_changed_kind(values: Values, column: Column, name: str) -> None:
    """Raise unless the values are of the column's kind. Numbers may be a category's labels."""
    if column.kind == "empty" or values.is_empty():
        return
    if column.kind != "category":
        is_alike = values.kind == column.kind
    elif isinstance(values, Labels):
        is_alike = any(map(column.could_hold, values.labels))
    else:
        is_alike = values.kind == "number" and column.could_hold(0)
    if not is_alike:
        raise ValueError(
            f"At fit time {name} held {column.content}, but now it holds "
            f"{describe_content(values, column)}. Load or convert it as you did then."
        )


def _refuse_changed_zone(column: Column, name: str) -> None:
    """Raise for times that gained or lost their zone. Those without one may be local or UTC."""
    then, now = ("a", "none") if column.has_zone else ("no", "one")
    raise ValueError(
        f"At fit time the times of {name} had {then} time zone, but now they have {now}, so the "
        "two can't be compared. Convert them as you did then (pandas: dt.tz_localize; polars: "
        "dt.replace_time_zone)."
    )


def describe_content(values: Values, expected: Column) -> str:
    """Say what a column holds instead of the expected kind."""
    if not isinstance(values, Labels):
        return f"{values.kind}s"
    content = "categories" if values.is_declared else "text"
    return f"{content} ({quote_misfit(values, is_date=expected.kind != 'number')})"


def one_spelling_each(labels: Iterable[Label]) -> list[Label]:
    """Keep one spelling of each level: the plain one if it occurs, as C++ will see it."""
    chosen: dict[Label, Label] = {}
    for label in labels:
        plain = identity(label)
        first = chosen.setdefault(plain, label)
        if first != label and first != plain:
            chosen[plain] = label if label == plain else min(str(first), str(label))
    return list(chosen.values())


def _warn_of_no_known_level(labels: Labels, column: Column, name: str) -> None:
    if labels.n_labelled() >= _FEWEST_ROWS_OF_BATCH:
        warnings.warn(
            f"No label in {name} is one that the model knows, so all {labels.n_labelled():,} go "
            f"as missing values do. It holds {labels.labels[0]!r:.80}, where the model has levels "
            f"such as {column.levels[0]!r:.80}. If they are not new, load it as you did for fit.",
            stacklevel=2,
        )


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
