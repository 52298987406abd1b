"""Time a survival forest on generated rows with distinct times, and on ten times as many.

    python bench/survival_scale.py [--rows 100000] [--trees 100] [--leaf 3]

The memory is the peak of the whole process, on Linux.
"""

import argparse
import resource
import time

import numpy as np

import hornbeam as hb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--leaf", type=int, default=3)
    arguments = parser.parse_args()
    print("| Rows | Seconds to fit | Peak memory, GB | Seconds to score |\n|--:|--:|--:|--:|")
    for n_rows in arguments.rows, 10 * arguments.rows:
        random = np.random.default_rng(0)
        X = random.random((n_rows, 10), dtype=np.float32)
        onset = random.exponential(np.exp(-X[:, 0] - 2 * X[:, 1] * X[:, 2]))
        end = random.exponential(1, n_rows)
        y = np.rec.fromarrays([onset < end, np.minimum(onset, end)])
        forest = hb.RandomSurvivalForest(arguments.trees, min_samples_leaf=arguments.leaf, n_jobs=2)
        start = time.perf_counter()
        forest.fit(X, y)
        fitted = time.perf_counter()
        forest[0].score(X, y)
        scored = time.perf_counter()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"| {n_rows:,} | {fitted - start:.1f} | {peak:.1f} | {scored - fitted:.2f} |")


if __name__ == "__main__":
    main()
