"""Agree on one schema for a table of which each worker sees only some rows."""

from dataclasses import dataclass, replace
from typing import Any

from scipy import sparse

from .._intake import Column, Schema, learn_table, merge_schemas
from .._intake.coding import learn_column, one_spelling_each
from .._intake.containers import open_table
from .._intake.features import listed_columns
from .._intake.merging import merge_columns
from .._intake.misread import refuse_misread_text, refuse_unsplit_header
from .._intake.values import Labels, Values, as_labels
from ._collections import Partitions

_MISREAD_SHARE = 0.9


@dataclass(frozen=True)
class _Finding:
    """What one partition holds in one column."""

    name: str
    column: Column
    n_rows: int  # 0 if there are only gaps, which tell nothing.
    misreading: ValueError | None = None


def agree_on_schema(
    X: Partitions, categorical_features: Any, estimator_name: str, earlier: Schema | None
) -> Schema:
    """Learn the schema that the whole table has, sending only its categories to the client."""
    if earlier is not None:
        schemas = X.map(_extended, categorical_features, estimator_name, earlier).gather()
        return merge_schemas(schemas)
    surveys: list[tuple[Schema, Any]]
    surveys = X.map(_survey, categorical_features, estimator_name).gather()
    outline, first = surveys[0]
    if any((other, len(findings)) != (outline, len(first)) for other, findings in surveys):
        raise ValueError("The partitions of X do not all have the same columns in the same order.")
    by_column = zip(*(findings for _, findings in surveys), strict=True)
    return replace(outline, columns=tuple(map(_merged, by_column)))


def _extended(X: Any, categorical_features: Any, estimator_name: str, earlier: Schema) -> Schema:
    return learn_table(X, categorical_features, estimator_name, earlier)[0]


def _survey(
    X: Any, categorical_features: Any, estimator_name: str
) -> tuple[Schema, list[_Finding]]:
    table = open_table(X)
    outline = Schema(table.names, (), table.other_headers())
    names = list(map(table.column_name, range(table.shape[1])))
    if sparse.issparse(X):
        learn_table(X, categorical_features, estimator_name)
        return outline, [_Finding(name, Column(), table.shape[0]) for name in names]
    refuse_unsplit_header(table.names or ())
    listed = listed_columns(categorical_features, table, estimator_name)
    findings = []
    for index, name in enumerate(names):
        values = table.column(index)
        values = as_labels(values, name) if index in listed else values
        findings.append(_finding(values, name, 0 if values.is_empty() else table.shape[0]))
    return outline, findings


def _finding(values: Values, name: str, n_rows: int) -> _Finding:
    if not isinstance(values, Labels) or values.is_declared or values.is_empty():
        return _Finding(name, learn_column(values, name), n_rows)
    column = learn_column(as_labels(values, name), name)
    try:
        refuse_misread_text(values, name)
    except ValueError as error:  # Not yet a fault: sorting can leave a partition only "2" and "3".
        return _Finding(name, column, n_rows, misreading=error)
    return _Finding(name, column, n_rows)


def _merged(findings: tuple[_Finding, ...]) -> Column:
    name = findings[0].name
    filled = [finding for finding in findings if finding.n_rows] or [findings[0]]
    kinds = sorted({finding.column.kind for finding in filled})
    if len(kinds) > 1:
        raise ValueError(
            f"The partitions of X disagree on {name}: it is a {kinds[0]} in one and a {kinds[1]} "
            "in another. Give it one dtype, with astype or the reader's dtype=."
        )
    misread = [finding for finding in filled if finding.misreading]
    if misread and _n_rows(misread) >= _MISREAD_SHARE * _n_rows(filled):
        raise ValueError(f"{misread[0].misreading} (Rows count from the start of a partition.)")
    merged = merge_columns([finding.column for finding in filled], name)
    # The spelling that a local fit shows, rather than that of the first partition.
    return replace(merged, levels=tuple(one_spelling_each(merged.labels))).spelt_also(merged.labels)


def _n_rows(findings: list[_Finding]) -> int:
    return sum(finding.n_rows for finding in findings)
