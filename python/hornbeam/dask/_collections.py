"""Dask's arrays, data frames and series, all as lists of partitions of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import getitem
from typing import Any, Self

import dask
import dask.array as da
import numpy as np
from distributed import Client


def is_partitioned(data: Any) -> bool:
    """Recognise a Dask array, data frame or series, without importing pandas."""
    return dask.is_dask_collection(data) and hasattr(data, "npartitions")


def is_frame(data: Any) -> bool:
    """Recognise a Dask data frame, series or index."""
    return is_partitioned(data) and hasattr(data, "divisions")


def with_whole_rows(array: da.Array) -> da.Array:
    """Join the chunks that hold parts of the same rows."""
    if array.npartitions == array.numblocks[0]:
        return array
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1))


def partitions_of(collection: Any) -> list[Any]:
    """List the partitions as delayed values, each with all the columns."""
    if not isinstance(collection, da.Array):
        return list(collection.to_delayed())
    return list(with_whole_rows(collection).to_delayed().ravel())


def shared(client: Client, value: Any) -> Any:
    """Send a value to the cluster once, for many tasks to use.

    It travels as a task, which the scheduler can run again. Scattered data dies with its worker.
    """
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.submit(_unchanged, value, pure=False)


@dataclass(frozen=True)
class Partitions:
    """One argument of `fit` on the workers: a future for each partition that has rows."""

    client: Client
    futures: list[Any]
    lengths: list[int]

    @classmethod
    def of(cls, client: Client, futures: list[Any]) -> Self:
        """Wait for the partitions, and keep those that have rows."""
        lengths = client.gather(client.map(_length, futures, pure=False))
        kept = [future for future, length in zip(futures, lengths, strict=True) if length]
        return cls(client, kept, [length for length in lengths if length])

    def map(self, function: Callable[..., Any], *arguments: Any) -> "Partitions":
        """Run `function(partition, *arguments)` for each."""
        starts = np.cumsum([0, *self.lengths[:-1]]).tolist()
        call = shared(self.client, _Call(function, arguments))
        futures = self.client.map(_call, self.futures, starts, call=call, pure=False)
        return Partitions(self.client, futures, self.lengths)

    def gather(self) -> list[Any]:
        return list(self.client.gather(self.futures))

    def cut_to(self, lengths: Sequence[int]) -> "Partitions":
        """Cut partitions that are arrays anew, keeping the order of the rows."""
        if self.lengths == lengths:
            return self
        old, new = np.cumsum([0, *self.lengths]), np.cumsum([0, *lengths])
        pieces: list[list[Any]] = [[] for _ in lengths]
        for start, stop in pairwise(np.union1d(old, new)):
            source, target = (np.searchsorted(ends, start, "right") - 1 for ends in (old, new))
            rows = np.s_[start - old[source] : stop - old[source]]
            piece = self.client.submit(getitem, self.futures[source], rows, pure=False)
            pieces[target].append(piece)
        futures = self.client.map(np.concatenate, pieces, pure=False)
        return Partitions(self.client, futures, list(lengths))


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def _call(partition: Any, first_row: int, call: _Call) -> Any:
    try:
        return call.function(partition, *call.arguments)
    except (TypeError, ValueError) as error:
        error.add_note(f"This is in the partition whose row 0 is row {first_row} of the table.")
        raise


def _unchanged(value: Any) -> Any:
    return value


def _length(partition: Any) -> int:
    return int(partition.shape[0] if getattr(partition, "shape", ()) else len(partition))
