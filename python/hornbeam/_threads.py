"""How many threads a call may use."""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import joblib
import sklearn  # noqa: F401  # Its OpenMP loads first, so that ours does not hide cores from it.
from joblib.parallel import get_active_backend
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
def _unpinned() -> Iterator[None]:
    """Give the calling thread, for a while, the cores that `OMP_PROC_BIND` took from it.

    A copy of libgomp pins the thread that loads it to one place. Whatever counts cores on that
    thread afterwards finds only that place, and so does any other copy: scikit-learn brings its
    own.
    """
    if not hasattr(os, "sched_setaffinity") or os.environ.keys().isdisjoint(_BINDING_VARIABLES):
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, before | _cores_in_places())
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


# The package imports this module first. OpenMP notes the cores as it loads, or when first asked.
with _unpinned():
    from . import _core

    _core.available_threads()


@cache
def _usable_cores() -> int:
    """Count the cores under the affinity mask and the cgroup's quota, which takes file reads."""
    with _unpinned():
        return int(joblib.cpu_count())


def _is_worker_without_share() -> bool:
    """Recognise a joblib worker that was not told its share of the cores, as loky's are."""
    backend, _ = get_active_backend()
    is_told = "OMP_NUM_THREADS" in os.environ
    is_process = threading.current_thread() is threading.main_thread()
    return bool(backend.nesting_level) and not (is_process and is_told)


def n_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs`. None and -1 take all that OpenMP and threadpoolctl allow this thread."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread, or None for all cores.")
    if _is_worker_without_share():
        return 1
    allowed = min(_core.available_threads(), _usable_cores())
    return allowed if n_jobs is None else max(allowed + 1 + n_jobs, 1)
