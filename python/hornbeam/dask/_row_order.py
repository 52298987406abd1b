"""Compute collections that are matched by position, if their rows are sure to be in one order.

Dask optimises a frame anew for each array, and each separate computation, that is made of it. Two
such plans give the same rows in the same order except in two cases, which their graphs show.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any, Self

import dask
import dask.array as da
from dask.base import collections_to_expr
from dask.core import flatten
from dask.optimization import cull
from distributed import Client, Future

from .._intake.dask_graphs import ordering_tasks
from ._collections import is_frame, with_whole_rows


@dataclass(frozen=True)
class Plan:
    """One task graph for several arguments, so that the work that they share runs once."""

    graph: dict[Any, Any]
    keys: dict[str, list[Any]]
    """Those of each argument's partitions. Data in memory has none."""

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """Optimise the frames as one and the rest as one. In a mixture, Dask takes each alone."""
        lazy = {name: data for name, data in arguments.items() if dask.is_dask_collection(data)}
        frames = {name: data for name, data in lazy.items() if is_frame(data)}
        rest = {
            name: with_whole_rows(data) if isinstance(data, da.Array) else data
            for name, data in lazy.items()
            if name not in frames
        }
        graph: dict[Any, Any] = {}
        keys: dict[str, list[Any]] = {name: [] for name in arguments}
        for group in filter(None, (frames, rest)):
            optimised = collections_to_expr(list(group.values())).optimize()
            graph.update(optimised.__dask_graph__())
            for name, nested in zip(group, optimised.__dask_keys__(), strict=True):
                keys[name] = list(flatten(nested))
        return cls(graph, keys)

    def start(self, client: Client) -> dict[str, list[Future]]:
        """Have the cluster compute the partitions of each argument."""
        futures = client.get(self.graph, list(self.keys.values()), sync=False)
        return dict(zip(self.keys, futures, strict=True))

    def ordering_tasks(self, argument: str) -> dict[Any, str]:
        """Find the tasks whose order of rows another plan need not repeat, each with the cause."""
        # The partitions of a persisted array are on the cluster, and not in the graph.
        keys = [key for key in self.keys[argument] if key in self.graph]
        return ordering_tasks(cull(self.graph, keys)[0])


def matched_plan(arguments: Mapping[str, Any]) -> Plan:
    """Plan those arguments of `fit` that have rows, if the very same tasks order them all."""
    by_row = {
        name: data
        for name, data in arguments.items()
        if not (data is None or (name == "sample_weight" and isinstance(data, Real)))
    }
    plan = Plan.of(by_row)
    tasks = {name: plan.ordering_tasks(name) for name in by_row}
    for first, second in pairwise(tasks):
        if unshared := tasks[first].items() ^ tasks[second].items():
            raise ValueError(
                f"The rows of {first} and {second} can't be matched by position: they do not come "
                f"from one run of {min(cause for _, cause in unshared)}. Take both from one Dask "
                "data frame, without to_dask_array(), .values or compute(), or fix the order "
                "before you take them, with table = table.persist()."
            )
    return plan
