"""The cores of a process whose threads OpenMP binds, as `OMP_PROC_BIND` asks.

A copy of libgomp pins the thread that loads it to one place. Whatever counts cores on that thread
afterwards finds only that place, and so does any other copy: scikit-learn brings its own.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager

import sklearn  # noqa: F401  # Its OpenMP loads first, so that ours does not hide cores from it.
from threadpoolctl import threadpool_info

_BINDING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")


def _cores_in_places() -> set[int]:
    """Collect the cores to which the loaded OpenMP libraries bind their threads."""
    cores: set[int] = set()
    for library in threadpool_info():
        if library["user_api"] != "openmp":
            continue
        openmp = ctypes.CDLL(library["filepath"])
        for place in range(openmp.omp_get_num_places()):
            ids = (ctypes.c_int * openmp.omp_get_place_num_procs(place))()
            openmp.omp_get_place_proc_ids(place, ids)
            cores.update(ids)
    return cores


@contextmanager
def unpinned() -> Iterator[None]:
    """Give the calling thread, for a while, the cores that OpenMP took from it."""
    if not hasattr(os, "sched_setaffinity") or os.environ.keys().isdisjoint(_BINDING_VARIABLES):
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, before | _cores_in_places())
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
