"""How many threads a call may use."""

from functools import cache

import joblib

from . import _core


@cache
def _usable_cores() -> int:
    """Count the cores under the affinity mask and the cgroup's quota, which takes file reads."""
    return int(joblib.cpu_count())


def n_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs`. None and -1 take all that OpenMP and threadpoolctl allow this thread."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread, or None for all cores.")
    allowed = min(_core.available_threads(), _usable_cores())
    return allowed if n_jobs is None else max(allowed + 1 + n_jobs, 1)
