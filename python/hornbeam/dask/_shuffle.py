"""Shuffle the rows into parts, each of which is a random sample of the table."""

from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from distributed import Client
from scipy import sparse

from .._estimators.forest_base import Forest
from .._intake import Problem, read_groups
from ._collections import Partitions, shared
from ._growth import Rows, blank_copy, rows_of

_FAN_OUT = 32

_Futures: TypeAlias = list[Any]


def shuffle_into_parts(
    client: Client,
    forest: Forest,
    template: Problem,
    arrays: dict[str, Partitions],
    n_parts: int,
    seed: int,
) -> _Futures:
    """Return the `Rows` of each part that has any weight, with the class weights applied."""
    label = partial(_labelled, list(arrays), n_parts, seed, template.classes is not None)
    indices = range(len(arrays["X"].futures))
    blocks = client.map(label, indices, *(each.futures for each in arrays.values()), pure=False)
    parts = client.map(
        _finished,
        _routed(client, blocks, range(n_parts)),
        forest=shared(client, blank_copy(forest)),
        template=shared(client, template),
        pure=False,
    )
    has_weight = client.gather(client.map(bool, parts, pure=False))
    if not any(has_weight):
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return [part for part, is_kept in zip(parts, has_weight, strict=True) if is_kept]


def _labelled(
    fields: list[str], n_parts: int, seed: int, has_classes: bool, index: int, *arrays: Any
) -> Rows:
    """Add each row's part to a partition. Groups stay whole; else each class is spread evenly."""
    rows = dict(zip(fields, arrays, strict=True))
    if "groups" in rows:
        return rows | {"part": rows["groups"] % np.uint64(n_parts)}
    random = np.random.RandomState([seed, index])  # Unlike a Generator, the same in any NumPy.
    order = random.permutation(len(rows["y"]))
    if has_classes:
        order = order[np.argsort(rows["y"][order, 0], kind="stable")]
    part = np.empty(len(order), np.uint32)
    part[order] = np.resize(random.permutation(n_parts), len(order))
    return rows | {"part": part}


def _routed(client: Client, blocks: _Futures, parts: range) -> _Futures:
    """Give one block for each part, with its rows in the table's order.

    Going by stages takes n log n tasks, where a piece from every block for every part takes n².
    """
    if len(parts) == 1:
        return [client.submit(_joined, blocks, pure=False)]
    step = -(-len(parts) // _FAN_OUT)
    routed = []
    for start in range(0, len(parts), step):
        wanted = parts[start : start + step]
        pieces = client.map(_rows_for, blocks, parts=wanted, pure=False)
        if len(wanted) > 1:
            batches = [pieces[i : i + _FAN_OUT] for i in range(0, len(pieces), _FAN_OUT)]
            pieces = client.map(_joined, batches, pure=False)
        routed += _routed(client, pieces, wanted)
    return routed


def _rows_for(block: Rows, parts: range) -> Rows:
    chosen = np.flatnonzero((block["part"] >= parts.start) & (block["part"] < parts.stop))
    return {field: array[chosen] for field, array in block.items()}


def _joined(blocks: list[Rows]) -> Rows:
    return {field: _stacked([block[field] for block in blocks]) for field in blocks[0]}


def _stacked(arrays: list[Any]) -> Any:
    return sparse.vstack(arrays, "csr") if sparse.issparse(arrays[0]) else np.concatenate(arrays)


def _finished(block: Rows, forest: Forest, template: Problem) -> Rows:
    """Make a part ready for growth, or empty if none of its rows has weight."""
    if not _has_weight(block):
        return {}
    rows = {field: array for field, array in block.items() if field != "part"}
    rows["groups"] = read_groups(rows.get("groups"), len(rows["y"]))
    rows = rows_of(forest._weighted(replace(template, **rows)))
    return rows if _has_weight(rows) else {}


def _has_weight(rows: Rows) -> bool:
    return bool(rows["weights"].any() if "weights" in rows else len(rows["y"]))
