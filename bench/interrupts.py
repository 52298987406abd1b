"""Measure how long Ctrl-C may have to wait.

    python bench/interrupts.py

Each call is stopped at eight moments of its first two seconds. The longest time from the signal to
the KeyboardInterrupt is printed.
"""

import _thread
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import hornbeam as hb

N_ROWS = 1_000_000


def wait_for_interrupt(call: Callable[[], object], delay: float) -> float:
    due = time.perf_counter() + delay
    threading.Timer(delay, _thread.interrupt_main).start()
    try:
        while True:
            call()
    except KeyboardInterrupt:
        return time.perf_counter() - due


def main() -> None:
    rng = np.random.default_rng(0)
    X = rng.random((N_ROWS, 10))
    y = X.sum(axis=1) + rng.normal(size=N_ROWS)
    forest = hb.RandomForestRegressor(random_state=0).fit(X[:20_000], y[:20_000])
    large = hb.ExtraTreesRegressor(random_state=0).fit(X[:100_000], y[:100_000])
    folder = tempfile.TemporaryDirectory()
    median_tree = hb.DecisionTreeRegressor(criterion="absolute_error")
    calls: dict[str, Callable[[], object]] = {
        "Forest": lambda: hb.RandomForestRegressor().fit(X, y),
        "One tree": lambda: hb.DecisionTreeRegressor().fit(X, y),
        "One tree, absolute error": lambda: median_tree.fit(X, y),
        "Prediction": lambda: forest.predict(X),
        "Saving 20 million nodes": lambda: large.save(Path(folder.name, "large.hbm")),
        "Converting them to ONNX": large.to_onnx,
        "SHAP values": lambda: forest.shap_values(X[:10_000]),
    }
    for name, call in calls.items():
        longest = max(wait_for_interrupt(call, delay) for delay in np.linspace(0.05, 2, 8))
        print(f"{name:26} {longest:.2f} s", flush=True)


if __name__ == "__main__":
    main()
