"""Ctrl-C and exceptions stop the work, and leave the estimator as it was."""

import _thread
import pickle
import signal
import threading
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest
from scipy import sparse

import hornbeam as hb
from criteria.losses import RowVariance, Variance

X = np.random.default_rng(0).random((3000, 4))
y = X.sum(axis=1)


@contextmanager
def stopped_by_ctrl_c():
    """Press Ctrl-C again and again, and heed it once one call has let three presses through.

    Python handles all presses that a call ignores as one, when it returns. So this needs no clock.
    """
    presses, is_over = Counter(), threading.Event()

    def handle(_, frame):
        presses[frame, frame.f_lasti] += 1
        if presses[frame, frame.f_lasti] == 3 and not is_over.is_set():
            is_over.set()
            raise KeyboardInterrupt

    def press():
        while not is_over.wait(0.01):
            _thread.interrupt_main()

    user, previous = threading.Thread(target=press), signal.signal(signal.SIGINT, handle)
    user.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        is_over.set()
        user.join()
        signal.signal(signal.SIGINT, previous)


def chain(n_rows):
    """Make a table whose tree splits off one row at a time."""
    return np.arange(float(n_rows))[:, None], np.arange(n_rows) % 2


@pytest.fixture(scope="module")
def deep_tree():
    return hb.DecisionTreeClassifier().fit(*chain(2000))


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(
    "parameters", [{}, {"max_leaf_nodes": 10**6}, {"criterion": "absolute_error"}], ids=str
)
def test_ctrl_c_stops_one_tree(parameters, container):
    tree = hb.DecisionTreeRegressor(**parameters).fit(X[:50], y[:50])
    before, (rows, labels) = pickle.dumps(tree), chain(100_000)
    with stopped_by_ctrl_c():
        tree.fit(container(rows), labels)
    assert pickle.dumps(tree) == before


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("kind", [hb.RandomForestRegressor, hb.ExtraTreesRegressor])
def test_ctrl_c_stops_a_forest(kind, warm_start, n_jobs):
    forest = kind(2, warm_start=warm_start, n_jobs=n_jobs).fit(X, y).set_params(n_estimators=10**4)
    before = pickle.dumps(forest)
    with stopped_by_ctrl_c():
        forest.fit(X, -y)
    assert pickle.dumps(forest) == before


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    ("method", "n_rows"),
    [("predict", 200), ("predict", 5000), ("apply", 500), ("shap_values", 50)],
)
def test_ctrl_c_stops_the_use_of_a_model(deep_tree, method, n_rows, n_jobs):
    forest = hb.RandomForestClassifier(n_jobs=n_jobs)
    forest.estimators_ = [deep_tree] * 10_000
    deepest = [[1999.0]]
    before = forest.predict(deepest)
    with stopped_by_ctrl_c():
        getattr(forest, method)(np.repeat(deepest, n_rows, axis=0))
    assert forest.predict(deepest) == before


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("error", [LookupError, MemoryError, KeyboardInterrupt])
@pytest.mark.parametrize(
    ("base", "method"),
    [(Variance, "statistics"), (Variance, "impurity"), (RowVariance, "node_value")],
)
def test_a_criterion_s_exception_leaves_the_model_as_it_was(base, method, error, n_jobs):
    def fail(*_):
        raise error

    forest = hb.RandomForestRegressor(2, max_depth=8, n_jobs=n_jobs).fit(X, y)
    before = pickle.dumps(forest)
    with pytest.raises(error):
        forest.set_params(criterion=type("Failing", (base,), {method: fail})()).fit(X[:, 1:], -y)
    assert pickle.dumps(forest.set_params(criterion="squared_error")) == before


def test_a_fit_that_fails_at_its_last_step_leaves_an_unfitted_forest():
    forest = hb.RandomForestRegressor(30, max_depth=1, oob_score=lambda *_: 1 / 0)
    before = dict(vars(forest))
    with pytest.raises(ZeroDivisionError):
        forest.fit(X, y)
    assert vars(forest) == before
