"""OpenMP's settings and the system's limits decide the threads. As a script, runs the trials."""

import os
import signal
import sys
import threading
from pathlib import Path

import pytest

from host.programs import output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Asks Linux about threads.")


def test_bound_threads_use_all_cores_although_scikit_learn_pinned_the_caller():
    cores = os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip("There is one core.")
    settings = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}
    assert output_of(__file__, "places", **settings).split() == ["1", "1", "2"]


def test_a_team_may_be_smaller_than_asked_for():
    settings = {"OMP_THREAD_LIMIT": "3", "OMP_DYNAMIC": "true"}
    assert 1 <= int(output_of(__file__, "team", **settings)) <= 3


def test_a_fit_goes_on_with_the_threads_that_there_is_room_for():
    counts = output_of(__file__, "limits", OMP_STACKSIZE="1G").split()
    assert counts == ["0", "2", "0", "3" if os.getuid() == 0 else "0"]


def test_threads_follow_the_caller_s_cores_do_not_pile_up_and_are_replaced_after_a_fork():
    assert output_of(__file__, "kept").split() == ["1", "True", "2"]


def test_calls_that_overlapped_leave_two_regions():
    assert output_of(__file__, "overlapping").split() == ["10", "4"]


def cores_of_workers(n_jobs):
    """Fit a forest, and give the cores of each other thread that grew some of it."""
    import numpy as np

    import hornbeam as hb
    from criteria.losses import UntracedVariance

    cores = {}

    class Watched(UntracedVariance):
        def impurity(self, totals):
            if threading.get_ident() != threading.main_thread().ident:
                cores[threading.get_native_id()] = os.sched_getaffinity(0)
            return super().impurity(totals)

    X = np.random.default_rng(0).random((6000, 4))
    forest = hb.RandomForestRegressor(24, criterion=Watched(), max_depth=5, n_jobs=n_jobs)
    assert forest.fit(X, X[:, 0]).score(X, X[:, 0]) > 0.99
    return list(cores.values())


def n_threads():
    return len(list(Path("/proc/self/task").iterdir()))


def in_child(trial):
    if os.fork() == 0:
        signal.alarm(120)
        print(trial(), flush=True)
        os._exit(0)
    assert os.wait()[1] == 0


def places():
    import sklearn  # noqa: F401

    cores = cores_of_workers(None)
    print(*map(len, cores), len(set.union(*cores)))


def team():
    print(len(cores_of_workers(6)))


def limits():
    import resource

    def with_addresses(gigabytes):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + int(gigabytes * 2**30), -1))
        return len(cores_of_workers(6))

    def with_more_threads(count):
        if os.getuid() == 0:
            os.setuid(2**30 + os.getpid())  # The limit counts a user's threads, and spares root.
        resource.setrlimit(resource.RLIMIT_NPROC, (1 + count, 1 + count))
        return len(cores_of_workers(6))

    cores_of_workers(1)
    in_child(lambda: with_addresses(0.8))
    in_child(lambda: with_addresses(2.8))
    in_child(lambda: with_more_threads(0))
    in_child(lambda: with_more_threads(3))


def kept():
    import numpy as np
    from sklearn.ensemble import HistGradientBoostingRegressor

    HistGradientBoostingRegressor(max_iter=1).fit(np.eye(50), np.arange(50))
    before = n_threads()
    for n_jobs in 8, 7, 6, 5, 4, 3, 2:
        cores_of_workers(n_jobs)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(len(set.union(*cores_of_workers(2))), n_threads() - before < 20, flush=True)
    in_child(lambda: len(cores_of_workers(2)))


def overlapping():
    import time
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np

    import hornbeam as hb
    from criteria.losses import UntracedVariance

    barrier, waited = threading.Barrier(10, timeout=60), set()

    class Waiting(UntracedVariance):
        def impurity(self, totals):
            is_worker = isinstance(threading.current_thread(), threading._DummyThread)
            if is_worker and threading.get_native_id() not in waited:
                waited.add(threading.get_native_id())
                barrier.wait()  # Until five calls each have a region of two.
            return super().impurity(totals)

    def fit(X):
        hb.RandomForestRegressor(8, criterion=Waiting(), max_depth=5, n_jobs=2).fit(X, X[:, 0])

    before = n_threads()
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(fit, np.random.default_rng(0).random((5, 6000, 4))))
    deadline = time.monotonic() + 10  # Threads leave /proc a moment after they are joined.
    while n_threads() - before > 4 and time.monotonic() < deadline:
        time.sleep(0.01)
    print(len(waited), n_threads() - before)


if __name__ == "__main__":
    import warnings

    warnings.simplefilter("ignore", DeprecationWarning)  # Of forks among threads.
    globals()[sys.argv[1]]()
