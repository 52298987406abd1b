import io
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hornbeam as hb
from hornbeam import _progress
from hornbeam._progress import Progress

X = np.random.default_rng(0).random((2000, 8))
y = X.sum(axis=1)


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.fixture
def shown(monkeypatch):
    """Give a function that returns what a run writes to a stream."""

    def run(stream, quiet_seconds=0):
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(_progress, "QUIET_SECONDS", quiet_seconds)
        with Progress("Work", is_forced=False) as on_progress:
            on_progress(0.25)
            on_progress(0.5)
        return stream and stream.getvalue()

    return run


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_a_long_run_shows_a_bar_and_erases_it(shown, stream):
    text = shown(stream())
    assert "Work:  25%" in text
    assert "left" in text
    assert "\n" not in text


def test_short_runs_and_logs_stay_clean(shown):
    assert not shown(Terminal(), quiet_seconds=3600)
    assert not shown(io.StringIO())
    assert not shown(None)


def test_workers_stay_clean(shown, monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(shown, Terminal()).result()
    monkeypatch.setattr(multiprocessing, "parent_process", multiprocessing.current_process)
    assert not shown(Terminal())


def test_verbose_forces_a_bar_for_each_long_call(capsys):
    forest = hb.RandomForestQuantileRegressor(2).fit(X, y)
    assert not capsys.readouterr().err
    forest.set_params(verbose=1).fit(X, y).shap_values(X[:2])
    forest.oob_permutation_importance(X, y)
    forest.predict(X[:2], 0.5)
    text = capsys.readouterr().err
    for label in "Growing trees", "SHAP values", "Permutation importance", "Quantiles":
        assert f"{label}: 100%" in text


def test_a_bar_leaves_multiprocessing_and_tqdm_as_they_were():
    program = """
import multiprocessing, threading, tqdm, hornbeam
before = dict(vars(tqdm.tqdm))
hornbeam.RandomForestRegressor(2, verbose=1).fit([[0], [1]], [0, 1])
multiprocessing.set_start_method("spawn")
assert vars(tqdm.tqdm) == before and threading.active_count() == 1
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Growing trees: 100%" in done.stderr


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "work",
    [
        lambda forest: forest.set_params(n_estimators=100_000).fit(X, y),
        lambda forest: forest.shap_values(np.tile(X, (200, 1))),
        lambda forest: forest.predict(np.tile(X, (500, 1)), 0.5),
    ],
    ids=["fit", "shap", "quantiles"],
)
def test_the_core_reports_and_can_be_interrupted(work, n_jobs, monkeypatch):
    def interrupt(_, share):
        if 0 < share < 1:
            raise KeyboardInterrupt

    forest = hb.RandomForestQuantileRegressor(20, n_jobs=n_jobs).fit(X, y)
    before = forest.predict(X, 0.5)
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "_update", interrupt)
        with pytest.raises(KeyboardInterrupt):
            work(forest)
    np.testing.assert_array_equal(forest.predict(X, 0.5), before)
