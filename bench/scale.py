"""How the time and memory of a fit grow with the rows, features, classes and trees. Linux only.

    python bench/scale.py
    python bench/scale.py --library scikit-learn
    python bench/scale.py --mapped-rows 20000000

Each fit runs in a process of its own. The cases take turns, and the median run is shown. Memory
is the peak of all that the process holds, less what it held before, when the whole table was in
memory already. It includes the forest.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from peers import HORNBEAM, MODULES, make_forest
from tables import Table

MEGABYTE = 1e6


@dataclass(frozen=True)
class Case:
    rows: int = 200_000
    features: int = 28
    classes: int = 2
    trees: int = 10


def resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", status)[0])


def fill(X: NDArray[np.float32], n_classes: int) -> NDArray[np.int64]:
    """Draw the features a slice at a time, and return noisy classes of about equal size."""
    random = np.random.default_rng(0)
    for first in range(0, len(X), 100_000):
        random.random(out=X[first : first + 100_000], dtype=np.float32)
    signal = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(0, 0.2, len(X))
    return np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)


def measure(library: str, case: Case, file: Path | None) -> tuple[float, int]:
    shape = case.rows, case.features
    X = np.memmap(file, np.float32, "w+", shape=shape) if file else np.empty(shape, np.float32)
    y = fill(X, case.classes)
    forest = make_forest(
        library,
        Table("", X, y, is_classification=True),
        n_estimators=case.trees,
        min_samples_leaf=20,
        n_jobs=cpu_count(),
    )
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before = resident_bytes("VmRSS")
    start = time.perf_counter()
    forest.fit(X, y)
    seconds = time.perf_counter() - start
    return seconds, resident_bytes("VmHWM") - before


def format_row(case: Case, runs: list[tuple[float, int]]) -> str:
    seconds, extra = np.median(runs, axis=0)
    return (
        f"| {case.rows:,} | {case.features} | {case.classes} | {case.trees} | {seconds:.2f} "
        f"| {4 * case.rows * case.features / MEGABYTE:,.0f} | {extra / MEGABYTE:,.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--mapped-rows", type=int, help="fit only this many, from a mapped file")
    parser.add_argument("--library", choices=MODULES, help="fit only the first case, with this")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each case (5)")
    options = parser.parse_args()
    base = Case()
    cases = [base, *(replace(base, **{name: 10 * size}) for name, size in vars(base).items())]
    if options.mapped_rows or options.library:
        cases = [replace(base, rows=options.mapped_rows or base.rows)]

    print("| Rows | Features | Classes | Trees | Seconds | Table, MB | Extra memory, MB |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        file = Path(folder, "table") if options.mapped_rows else None
        library = options.library or HORNBEAM
        rounds = [
            [pool.submit(measure, library, case, file).result() for case in cases]
            for _ in range(options.repeats)
        ]
    for case, *runs in zip(cases, *rounds, strict=True):
        print(format_row(case, runs))


if __name__ == "__main__":
    main()
