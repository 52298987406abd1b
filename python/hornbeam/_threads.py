"""How many threads a call may use."""

import os
import threading
from functools import cache

import joblib
from joblib.parallel import get_active_backend

from ._affinity import unpinned

# The package imports this module first. OpenMP notes the cores as it loads, or when first asked.
with unpinned():
    from . import _core

    _core.available_threads()


@cache
def _usable_cores() -> int:
    """Count the cores under the affinity mask and the cgroup's quota, which takes file reads."""
    with unpinned():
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
