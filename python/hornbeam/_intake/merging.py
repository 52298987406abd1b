"""Join what several tables showed of the same column."""

from collections.abc import Sequence
from dataclasses import replace

from .identity import Label, identity
from .readings import refuse_lookalike_levels
from .schema import Column, Schema, sorted_levels


def merge_schemas(schemas: Sequence[Schema]) -> Schema:
    """Merge schemas column by column. They must have the same names in the same order."""
    first = schemas[0]
    if any((x.names, len(x.columns)) != (first.names, len(first.columns)) for x in schemas):
        raise ValueError("They do not have the same columns in the same order.")
    names = first.names or range(len(first.columns))
    by_column = zip(names, *(schema.columns for schema in schemas), strict=True)
    columns = (merge_columns(each, f"column {name!r}") for name, *each in by_column)
    return replace(merge_notes(schemas), columns=tuple(columns))


def merge_notes(schemas: Sequence[Schema]) -> Schema:
    """Give the first schema, with what all say of booleans and of missing values."""
    known = [x.with_missing for x in schemas if x.with_missing is not None]
    return replace(
        schemas[0],
        booleans=frozenset.intersection(*(x.booleans for x in schemas)),
        with_missing=frozenset().union(*known) if len(known) == len(schemas) else None,
    )


def merge_columns(columns: Sequence[Column], name: str) -> Column:
    """Give the column that knows the levels of all. An empty one suits any other."""
    filled = [column for column in columns if column.kind != "empty"] or columns
    first = filled[0]
    for other in filled:
        if other.kind != first.kind:
            raise ValueError(
                f"In one table {name} holds {first.content}, but in another {other.content}. "
                "Load or convert it alike in both."
            )
        if {first.has_zone, other.has_zone} == {True, False}:
            raise ValueError(
                f"In one table the times of {name} have a time zone, but in another they have none."
            )
    merged = replace(
        first,
        levels=_merged_levels(filled, name),
        levels_recur=any(column.levels_recur for column in filled),
        omits_text=any(column.omits_text for column in columns),
        omits_numbers=any(column.omits_numbers for column in columns),
    )
    if len(merged.levels) > len(first.levels):
        refuse_lookalike_levels(merged, name)
    return merged.spelt_also(label for column in filled for label in column.labels)


def _merged_levels(columns: Sequence[Column], name: str) -> tuple[Label, ...]:
    first = columns[0]
    unseen = (x for column in columns[1:] for x in column.levels if first.code(x) is None)
    new = {identity(label): label for label in unseen}
    if not first.is_ordered:
        return sorted_levels([*first.levels, *new.values()]) if new else first.levels

    longest = max((x for x in columns if x.is_ordered), key=lambda column: len(column.levels))
    for column in columns:
        codes = [code for code in map(longest.code, column.levels) if code is not None]
        if len(codes) < len(column.levels) or (column.is_ordered and codes != sorted(codes)):
            raise ValueError(
                f"The levels of {name} have an order, but the tables do not agree on it. Give "
                "them all one ordered dtype that lists every level."
            )
    return longest.levels
