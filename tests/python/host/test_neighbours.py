"""Sharing a process and its cores. As a script, forks and exits while threads are fitting."""

import os
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_info, threadpool_limits

import hornbeam as hb
from criteria.losses import UntracedVariance
from hornbeam import _threads
from host.programs import output_of

X = np.random.default_rng(0).random((6000, 4))
y = X.sum(axis=1)


def forest(n_trees=4, **parameters):
    return hb.RandomForestRegressor(n_trees, max_depth=8, random_state=0, **parameters)


def predictions(criterion="squared_error"):
    return forest(criterion=criterion, n_jobs=2).fit(X, y).predict(X)


@pytest.fixture
def _eight_cores(monkeypatch):
    monkeypatch.setattr(_threads, "_usable_cores", lambda: 8)


def test_many_threads_fit_at_once():
    criteria = ["squared_error", UntracedVariance()]
    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(
            list(pool.map(predictions, criteria * 4)), [*map(predictions, criteria)] * 4
        )


def test_a_model_answers_many_threads_while_it_is_fitted_again():
    model = forest(n_jobs=2)
    answers = {model.fit(X, sign * y).predict(X).tobytes() for sign in (1, -1)}
    with ThreadPoolExecutor(4) as pool:
        fits = pool.submit(lambda: [model.fit(X, sign * y) for sign in (1, -1) * 3])
        assert set(pool.map(lambda _: model.predict(X).tobytes(), range(60))) <= answers
        fits.result()


@pytest.mark.usefixtures("_eight_cores")
@pytest.mark.parametrize(("limit", "expected"), [(1, 1), (3, 3), (20, 8)])
def test_threadpoolctl_and_the_cores_cap_the_default(limit, expected):
    with threadpool_limits(limit, user_api="openmp"):
        assert [_threads.n_threads(n_jobs) for n_jobs in (None, -1, 5)] == [expected, expected, 5]


@pytest.mark.usefixtures("_eight_cores")
@pytest.mark.parametrize("limit", [1, 2])
def test_the_limit_decides_where_trees_grow(limit):
    threads = set()

    class Watched(UntracedVariance):
        def impurity(self, totals):
            threads.add(threading.get_ident())
            return super().impurity(totals)

    with threadpool_limits(limit, user_api="openmp"):
        forest(criterion=Watched()).fit(X, y)
    workers = threads - {threading.get_ident()}
    assert len(workers) in ({0} if limit == 1 else {1, 2})


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_s_workers_share_the_cores(backend):
    with joblib.Parallel(2, backend=backend) as parallel:
        shares = parallel([joblib.delayed(_threads.n_threads)(None)] * 2)
        models = parallel(joblib.delayed(forest(n_jobs=n).fit)(X, y) for n in (None, 2))
    assert sum(shares) <= max(joblib.cpu_count(), int(os.getenv("OMP_NUM_THREADS", "1")) * 2)
    for model in models:
        assert_array_equal(model.predict(X), predictions())


@pytest.mark.usefixtures("_eight_cores")
@pytest.mark.parametrize(("n_workers", "expected"), [(1, 8), (2, 1)])
def test_a_worker_thread_takes_one_core_unless_it_is_the_only_one(n_workers, expected, monkeypatch):
    monkeypatch.setattr(hb._core, "available_threads", lambda: 8)
    tasks = [joblib.delayed(_threads.n_threads)(None)]
    assert joblib.Parallel(n_workers, backend="threading")(tasks) == [expected]


def test_another_user_of_openmp_works_alongside():
    def boost():
        with threadpool_limits(2, user_api="openmp"):
            return HistGradientBoostingRegressor(max_iter=2, max_depth=2).fit(X, y).predict(X)

    expected = boost(), predictions()
    settings = threadpool_info()
    with ThreadPoolExecutor(2) as pool:
        results = [pool.submit(boost), pool.submit(predictions)]
    assert_array_equal([result.result() for result in results], expected)
    assert threadpool_info() == settings


def test_forks_and_exits_are_safe_while_threads_fit():
    assert output_of(__file__).split() == ["0"]


class SlowToGo:
    """Draws the interpreter's shutdown out, so that daemon threads ask for the GIL during it."""

    def __del__(self, sleep=time.sleep):
        sleep(0.2)


if __name__ == "__main__":
    expected = predictions()
    for criterion, n_jobs in ("squared_error", 1), ("squared_error", 2), (UntracedVariance(), 2):
        endless = forest(10**6, criterion=criterion, n_jobs=n_jobs)
        threading.Thread(target=endless.fit, args=(X, y), daemon=True).start()
    assert_array_equal(predictions(), expected)
    if hasattr(os, "fork"):
        warnings.simplefilter("ignore", DeprecationWarning)  # Of forks among threads.
        if os.fork() == 0:
            signal.alarm(120)
            assert_array_equal(predictions(), expected)
            sys.exit()
    print(os.wait()[1] if hasattr(os, "fork") else 0)
    sys.slow_to_go = SlowToGo()
