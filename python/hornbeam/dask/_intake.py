"""Turn the arguments of `fit` into numbers, partition by partition and where they lie."""

from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from numbers import Real
from typing import Any

import numpy as np
from distributed import Client
from scipy import sparse
from sklearn.base import is_classifier

from .._estimators.forest_base import Forest
from .._estimators.survival import RandomSurvivalForest
from .._intake import (
    Column,
    Matrix,
    Outcomes,
    Problem,
    Schema,
    Targets,
    learn_table,
    merge_schemas,
    read_classes,
    read_groups,
    read_numbers,
    read_side_data,
    read_table,
    read_times,
    read_weights,
    refuse_blank_lines,
    side_columns,
)
from .._intake.cells import to_label
from .._intake.coding import learn_column, one_spelling_each
from .._intake.containers import open_table
from .._intake.features import listed_columns
from .._intake.merging import merge_columns, merge_notes
from .._intake.misread import refuse_misread_text, refuse_unsplit_header
from .._intake.schema import Array
from .._intake.values import Labels, Values, as_labels, has_missing_values
from .._intake.vectors import Vectors, check_length, require_y
from ._collections import Partitions, shared
from ._growth import template_of
from ._row_order import matched_plan

_MISREAD_SHARE = 0.9


def read_partitions(
    client: Client, forest: Forest, arguments: dict[str, Any]
) -> tuple[Problem, dict[str, Partitions]]:
    """Return a problem without rows, and its arrays by their names, all cut at the same rows."""
    given = _computed(client, arguments)
    X, y, name = given["X"], given["y"], type(forest).__name__
    earlier = forest._earlier()
    schema = _agree_on_schema(
        X, forest.categorical_features, name, earlier.schema if earlier else None
    )
    classes = _agree_on_classes(y) if is_classifier(forest) else None
    template, arrays = template_of(schema, classes, ()), {"X": X.map(read_table, schema, name)}
    if isinstance(forest, RandomSurvivalForest):
        template, arrays = _with_timeline(forest, template, given, arrays)
    else:
        arrays["y"] = y.map(_read_y, classes)
    for argument, (field, read) in _OPTIONAL_READERS.items():
        if argument in given:
            arrays[field] = given[argument].map(read)
    arrays = {field: array.cut_to(X.lengths) for field, array in arrays.items()}
    checked = X.futures, arrays["X"].futures, arrays["y"].futures
    client.gather(client.map(partial(_refuse_blank_lines, classes), *checked, pure=False))
    names = set(given["side_data"].map(side_columns).gather() if "side_data" in given else [()])
    if len(names) > 1:
        raise ValueError("The partitions of side_data do not all have the same columns.")
    return replace(template, side_columns=names.pop()), arrays


def _with_timeline(
    forest: Forest, template: Problem, given: dict[str, Partitions], arrays: dict[str, Partitions]
) -> tuple[Problem, dict[str, Partitions]]:
    """Read the outcomes on the client too, as all trees must share their times."""
    opened = given["y"].map(lambda y: Outcomes.open(y, len(y)))
    outcomes = Outcomes.joined(opened.gather())
    whole = replace(template, y=outcomes.in_order(), has_durations=outcomes.has_durations)
    order = [0, 1] if np.array_equal(whole.y, outcomes.values) else [1, 0]
    arrays = arrays | {"y": opened.map(lambda part: np.ascontiguousarray(part.values[:, order]))}
    if "sample_weight" in given:
        weights = given["sample_weight"].map(_read_weights).gather()
        whole = replace(whole, weights=np.concatenate(weights))
    if "entry" in given:
        arrays["side_data"] = given["entry"].map(read_times, "entry", whole.has_durations)
        whole = replace(whole, side_data=np.concatenate(arrays["side_data"].gather()))
    timeline = forest._with_columns(whole, {}).timeline
    return replace(template, has_durations=whole.has_durations, timeline=timeline), arrays


def _computed(client: Client, arguments: dict[str, Any]) -> dict[str, Partitions]:
    require_y(arguments["y"])
    given = {
        name: Partitions.of(client, futures or [shared(client, arguments[name])])
        for name, futures in matched_plan(arguments).start(client).items()
    }
    lengths = given["X"].lengths
    if not lengths:
        raise ValueError("X has no rows in any of its partitions.")
    for name, partitions in given.items():
        check_length(name, sum(partitions.lengths), sum(lengths))
    if isinstance(weight := arguments["sample_weight"], Real):
        weights = client.map(np.full, lengths, fill_value=float(weight), pure=False)
        given["sample_weight"] = Partitions(client, weights, lengths)
    return given


def _agree_on_classes(y: Partitions) -> list[Array]:
    by_output = zip(*y.map(_classes_in).gather(), strict=True)
    # Twice each, or so many classes in so few rows would be taken for a regression's target.
    return [_classes_in(np.concatenate(found * 2))[0] for found in by_output]


def _classes_in(y: Any) -> list[Array]:
    return read_classes(y, len(y)).classes or []


def _read_y(y: Any, classes: list[Array] | None) -> Array:
    if classes is None:
        return read_numbers(y, len(y)).values
    targets = read_classes(y, len(y))
    for indices, own, agreed in zip(targets.values.T, targets.classes or (), classes, strict=True):
        indices[:] = np.searchsorted(agreed, own)[indices.astype(np.intp)]
    return targets.values


def _refuse_blank_lines(classes: list[Array] | None, X: Any, matrix: Matrix, y: Array) -> None:
    refuse_blank_lines(X, matrix, Targets(y, classes))


def _read_weights(weights: Any) -> Array | None:
    """Read as a local fit does, except that one partition may have no weight at all."""
    values = Vectors.open(weights, "sample_weight", len(weights)).finite_floats()
    return read_weights(weights, len(weights)) if values.any() else np.zeros(len(values))


def _read_groups(groups: Any) -> Array:
    """Hash the labels, so that all workers agree on them without a list of all groups."""
    codes = np.asarray(read_groups(groups, len(groups)))
    first_rows = np.unique(codes, return_index=True)[1]
    labels = Vectors.open(groups, "groups", len(groups)).columns[0][first_rows].tolist()
    digests = (blake2b(repr(to_label(label)).encode(), digest_size=8).digest() for label in labels)
    hashes: Array = np.frombuffer(b"".join(digests), "<u8")[codes]
    return hashes


def _read_side_data(side_data: Any) -> Array | None:
    return read_side_data(side_data, len(side_data))


_OPTIONAL_READERS = {
    "sample_weight": ("weights", _read_weights),
    "groups": ("groups", _read_groups),
    "side_data": ("side_data", _read_side_data),
}


@dataclass(frozen=True)
class _ColumnSummary:
    """What one partition holds in one column."""

    name: str
    column: Column
    n_rows: int  # 0 if there are only missing values, which tell nothing.
    misreading: ValueError | None = None


def _agree_on_schema(
    X: Partitions, categorical_features: Any, estimator_name: str, earlier: Schema | None
) -> Schema:
    """Learn the schema that the whole table has, sending only its categories to the client."""
    if earlier is not None:
        schemas = X.map(_extended, categorical_features, estimator_name, earlier).gather()
        return merge_schemas(schemas)
    by_partition: list[tuple[Schema, Any]]
    by_partition = X.map(_summarize, categorical_features, estimator_name).gather()
    template, first = by_partition[0]
    layout = template.names, template.headers, len(first)
    if any(
        (other.names, other.headers, len(summaries)) != layout for other, summaries in by_partition
    ):
        raise ValueError("The partitions of X do not all have the same columns in the same order.")
    by_column = zip(*(summaries for _, summaries in by_partition), strict=True)
    return replace(
        merge_notes([other for other, _ in by_partition]), columns=tuple(map(_merged, by_column))
    )


def _extended(X: Any, categorical_features: Any, estimator_name: str, earlier: Schema) -> Schema:
    return learn_table(X, categorical_features, estimator_name, earlier)[0]


def _summarize(
    X: Any, categorical_features: Any, estimator_name: str
) -> tuple[Schema, list[_ColumnSummary]]:
    table = open_table(X)
    template = Schema(
        table.names, (), table.other_headers, frozenset(table.booleans()), frozenset()
    )
    names = list(map(table.column_name, range(table.shape[1])))
    if sparse.issparse(X):
        learn_table(X, categorical_features, estimator_name)
        return template, [_ColumnSummary(name, Column(), table.shape[0]) for name in names]
    refuse_unsplit_header(table.names or ())
    listed = listed_columns(categorical_features, table, estimator_name)
    summaries, with_missing = [], set()
    for index, name in enumerate(names):
        values = table.column(index)
        values = as_labels(values, name) if index in listed else values
        summaries.append(
            _summarize_column(values, name, 0 if values.is_empty() else table.shape[0])
        )
        if has_missing_values(values):
            with_missing.add(index)
    return replace(template, with_missing=frozenset(with_missing)), summaries


def _summarize_column(values: Values, name: str, n_rows: int) -> _ColumnSummary:
    if not isinstance(values, Labels) or values.is_declared or values.is_empty():
        return _ColumnSummary(name, learn_column(values, name), n_rows)
    column = learn_column(as_labels(values, name), name)
    try:
        refuse_misread_text(values, name)
    except ValueError as error:  # Not yet a fault: sorting can leave a partition only "2" and "3".
        return _ColumnSummary(name, column, n_rows, misreading=error)
    return _ColumnSummary(name, column, n_rows)


def _merged(summaries: tuple[_ColumnSummary, ...]) -> Column:
    name = summaries[0].name
    filled = [summary for summary in summaries if summary.n_rows] or [summaries[0]]
    kinds = sorted({summary.column.kind for summary in filled})
    if len(kinds) > 1:
        raise ValueError(
            f"The partitions of X disagree on {name}: it is a {kinds[0]} in one and a {kinds[1]} "
            "in another. Give it one dtype, with astype or the reader's dtype=."
        )
    misread = [summary for summary in filled if summary.misreading]
    if misread and _n_rows(misread) >= _MISREAD_SHARE * _n_rows(filled):
        raise ValueError(f"{misread[0].misreading} (Rows count from the start of a partition.)")
    merged = merge_columns([summary.column for summary in filled], name)
    # The spelling that a local fit shows, rather than that of the first partition.
    return replace(merged, levels=tuple(one_spelling_each(merged.labels))).spelt_also(merged.labels)


def _n_rows(summaries: list[_ColumnSummary]) -> int:
    return sum(summary.n_rows for summary in summaries)
