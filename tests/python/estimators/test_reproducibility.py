"""One seed gives the same bits on any threads and instruction set. As a script, prints a digest."""

import hashlib
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import hornbeam as hb
from estimators.kinds import FORESTS, TREES, criteria_of, small, targets_for, values

INSTRUCTION_SETS = ["baseline", "avx2", "avx512"]


def digest():
    """Hash models of every kind, from a table that is large enough for threads and every scan."""
    rng = np.random.default_rng(8)
    X = rng.integers(0, [4, 40, 300, 10**6, 10**6], (4000, 5)).astype(float)
    signal = X @ (1 / X.max(axis=0)) + rng.random(4000)
    X[rng.random(4000) < 0.1, 3] = np.nan
    weights, hashed = rng.uniform(0.2, 3, 4000), hashlib.sha256()
    for kind in TREES + FORESTS:
        for criterion in criteria_of(kind):
            model = small(kind, criterion=criterion, categorical_features=[1], min_samples_leaf=2)
            model.fit(X, targets_for(model, signal), weights)
            hashed.update(values(model, X).tobytes() + model.feature_importances_.tobytes())
    return hashed.hexdigest()


@pytest.fixture(scope="module")
def expected():
    return digest()


@pytest.mark.parametrize(
    ("instruction_set", "n_threads"), [("baseline", 2), ("avx2", 1), ("avx512", 1), ("avx512", 2)]
)
def test_another_process_gets_the_same_bits(instruction_set, n_threads, expected):
    settings = {"HORNBEAM_ISA": instruction_set, "OMP_NUM_THREADS": str(n_threads)}
    environment = os.environ | settings | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, __file__], env=environment, text=True)
    used, found = printed.split()
    assert INSTRUCTION_SETS.index(used) <= INSTRUCTION_SETS.index(instruction_set)
    assert found == expected
    if used != instruction_set:
        pytest.skip(f"This processor lacks {instruction_set}, so {used} ran.")


@pytest.mark.parametrize("n_jobs", [2, 5, -1])
def test_n_jobs_changes_no_bit(n_jobs, rng):
    X, y = rng.random((6000, 4)), rng.random(6000)
    one, many = (small(hb.RandomForestRegressor, n_jobs=n).fit(X, y) for n in (1, n_jobs))
    X_new = rng.random((30_000, 4))
    assert one.predict(X_new).tobytes() == many.predict(X_new).tobytes()


@pytest.mark.parametrize("function", ["grow_forest", "predict_values"])
def test_other_threads_run_while_the_core_works(function, rng):
    X, y = rng.random((20_000, 4)), rng.random(20_000)
    forest = small(hb.RandomForestRegressor, n_jobs=1).fit(X, y)
    work = (lambda: forest.fit(X, y)) if function == "grow_forest" else (lambda: forest.predict(X))
    current_call, seen, is_done = [None], set(), threading.Event()

    def note_call(frame, event, callee):
        if event.startswith("c_") and callee.__name__ == function:
            current_call[0] = function if event == "c_call" else None

    def watch():
        while not is_done.wait(1e-4):
            seen.add(current_call[0])

    watcher, interval = threading.Thread(target=watch), sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So the watcher runs only where the GIL is given up.
    watcher.start()
    try:
        sys.setprofile(note_call)
        for _ in range(100):
            if function not in seen:
                work()
    finally:
        sys.setprofile(None)
        sys.setswitchinterval(interval)
        is_done.set()
        watcher.join()
    assert function in seen


if __name__ == "__main__":
    print(hb._core.instruction_set(), digest())
