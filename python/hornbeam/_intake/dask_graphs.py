"""Find the steps of a Dask graph that may order rows otherwise next time. It imports no Dask."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

# Patterns for the full names of Dask's own functions.
_SHUFFLES_ON_DISK = re.compile(r"\.DiskShuffle\.")
_READS_PARQUET = re.compile("parquet", re.IGNORECASE)
_ORDERS_BY_PARTITION = re.compile(
    r"^distributed\.shuffle\.|[._]groupby\.|\.SortValuesBlockwise\."
    r"|\.(_shuffle_group|_merge_chunk_wrapper|sample|pd_split)$"
)

_DISK = "a shuffle on disk, which orders the rows differently each time"
_PARQUET = (
    "a shuffle, sort, join, grouping or sample of Parquet files, whose order of rows depends on "
    "the columns that are read"
)


def refuse_unmatched_rows(**arguments: Any) -> None:
    """Raise if Dask collections, each computed on its own, may give their rows in other orders."""
    tasks = {
        name: set(ordering_tasks(graph).items())
        for name, data in arguments.items()
        if hasattr(data, "__dask_graph__") and (graph := data.__dask_graph__())
    }
    for name, own in tasks.items():
        for task, cause in own:
            if cause == _DISK or any((task, cause) not in others for others in tasks.values()):
                raise ValueError(
                    f"The rows of {name} can't be matched with the other arguments by position: "
                    f"they come from {cause}. Fix the order before you take the arguments from "
                    "the Dask data frame, with table = table.persist() or table.compute()."
                )


def ordering_tasks(graph: Mapping[Any, Any]) -> dict[Any, str]:
    """Find the tasks whose order of rows another plan need not repeat, each with the cause."""
    callers = defaultdict(list)
    for key, task in graph.items():
        for function in set(_functions_of_dask(task)):
            callers[function].append(key)

    def calling(pattern: re.Pattern[str]) -> list[Any]:
        return [key for name in filter(pattern.search, callers) for key in callers[name]]

    # Dask reads the more files into one partition, the fewer of their columns it needs.
    by_partition = calling(_ORDERS_BY_PARTITION) if calling(_READS_PARQUET) else []
    on_disk = calling(_SHUFFLES_ON_DISK)
    return dict.fromkeys(by_partition, _PARQUET) | dict.fromkeys(on_disk, _DISK)


def _functions_of_dask(task: Any) -> Iterator[str]:
    """Name those that a task calls, also within the tasks that were fused into it."""
    if isinstance(getattr(task, "args", None), tuple) and hasattr(task, "func"):  # Task, partial
        task = (task.func, *task.args)
    elif isinstance(task, dict):
        task = tuple(task.values())
    if isinstance(task, tuple):
        for part in task:
            yield from _functions_of_dask(part)
    elif callable(task):
        named = task if hasattr(task, "__qualname__") else type(task)
        name = f"{getattr(named, '__module__', '')}.{named.__qualname__}"
        if name.startswith(("dask.dataframe.", "distributed.shuffle.")):
            yield name
