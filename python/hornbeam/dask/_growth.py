"""Share a range of trees out among the workers, and join what they grow."""

from bisect import bisect_right
from collections import Counter
from copy import copy
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
from distributed import Client, as_completed
from numpy.typing import NDArray

from .. import _core
from .._estimators.forest_base import Forest
from .._intake import Problem, Schema
from ._collections import shared

Rows: TypeAlias = dict[str, Any]
"""A problem's arrays by their names. Dask can tell the size of a dict, and so spill it to disk."""


def rows_of(problem: Problem) -> Rows:
    """Take the arrays that a problem has."""
    fields = ("X", "y", "weights", "side_data", "groups")
    return {field: array for field in fields if (array := getattr(problem, field)) is not None}


def template_of(
    schema: Schema, classes: list[NDArray[Any]] | None, side_columns: tuple[str, ...]
) -> Problem:
    """Make a problem that has no rows yet."""
    no_X, no_y = np.empty((0, len(schema.columns))), np.empty((0, 1))
    return Problem(schema, no_X, no_y, classes, None, None, None, side_columns)


def blank_copy(forest: Forest) -> Forest:
    """Copy the parameters alone. Unlike `clone`, this keeps the criterion exactly as it is."""
    blank = type(forest)(**forest.get_params(deep=False))
    blank.criterion = forest._criterion()
    blank.verbose = 0
    return blank


def grow_on_workers(
    client: Client, forest: Forest, problem: Problem, parts: list[Any], trees: range, seed: int
) -> _core.Forest:
    """Grow an equal share of the trees on each of `parts`, which are futures of `Rows`."""
    n_threads = client.nthreads() or {None: 1}  # An adaptive cluster has none until there is work.
    shares = _shares(trees, len(parts), n_threads)
    n_tasks = Counter(worker for _, _, worker in shares)
    blank = shared(client, blank_copy(forest))
    rowless = template_of(problem.schema, problem.classes, problem.side_columns)
    template = shared(client, replace(rowless, timeline=problem.timeline))
    futures = [
        client.submit(
            _grow,
            blank,
            template,
            parts[part],
            share,
            seed,
            -(-n_threads[worker] // n_tasks[worker]),
            # Left to itself, the scheduler would keep all the work where the table already is.
            workers=worker,
            allow_other_workers=worker is not None,
            pure=False,
        )
        for share, part, worker in shares
    ]
    try:
        grown = {}
        with forest._progress("Growing trees") as on_progress:
            for future in as_completed(futures, loop=client.loop):
                grown[future.key] = future.result()
                on_progress(len(grown) / len(futures))
        return _core.Forest.joined([grown[future.key] for future in futures])
    finally:
        client.cancel(futures)


def _shares(trees: range, n_parts: int, n_threads: dict[Any, int]) -> list[tuple[range, int, Any]]:
    """Cut the trees wherever their part or their worker changes. Only the part shapes a tree."""
    workers, total = list(n_threads), sum(n_threads.values())
    part_ends = [len(trees) * (part + 1) // n_parts for part in range(n_parts)]
    worker_ends = [len(trees) * so_far // total for so_far in accumulate(n_threads.values())]
    return [
        (trees[i:j], bisect_right(part_ends, i), workers[bisect_right(worker_ends, i)])
        for i, j in pairwise(sorted({0, *part_ends, *worker_ends}))
    ]


def _grow(
    forest: Forest, template: Problem, rows: Rows, trees: range, seed: int, n_threads: int
) -> _core.Forest:
    forest = copy(forest)
    if (forest.n_jobs or -1) < 0:
        forest.n_jobs = n_threads
    problem = replace(template, **{field: _aligned(array) for field, array in rows.items()})
    return forest._grow(problem, trees, seed)


def _aligned(array: Any) -> Any:
    """Copy an array that Dask left at an odd place in the message that brought it."""
    if isinstance(array, np.ndarray):
        return np.require(array, requirements="A")
    return array.copy()
