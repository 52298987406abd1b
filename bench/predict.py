"""Time a default forest's predictions beside scikit-learn's, for each kind of input.

    python bench/predict.py
    python bench/predict.py --file adult.parquet --classify class

Each library is fitted on three quarters of the rows, and predicts the rest. The arrays have codes
in place of categories. Hornbeam gets the frame as it is, and scikit-learn a frame of those codes.
The first call is the one that follows the fit; the other times are the best of several in turns.
"""

import argparse
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn.ensemble
from compare import best_times
from joblib import cpu_count
from sklearn.model_selection import train_test_split
from tables import GENERATORS, as_numbers, read_frame

import hornbeam


def generate_frame(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers of two decimals, which often equal a threshold, and three of them as categories."""
    X, y = GENERATORS["regression"](n_rows)
    frame = pd.DataFrame(X.round(2)).add_prefix("x")
    for name, n_levels in {"x3": 5, "x4": 12, "x5": 40}.items():
        frame[name] = pd.Categorical((frame[name] * n_levels).astype(int))
    return frame, y


def compare(kind: str, tables: dict[Any, Any], y: np.ndarray, options: argparse.Namespace) -> None:
    name = "RandomForestClassifier" if options.classify else "RandomForestRegressor"
    calls, first = {}, {}
    for library, X in tables.items():
        X_train, X_test, y_train, _ = train_test_split(X, y, random_state=0)
        forest = getattr(library, name)(options.trees, n_jobs=options.threads, random_state=0)
        calls[library] = partial(forest.fit(X_train, y_train).predict, X_test)
        first[library] = timeit.timeit(calls[library], number=1)
    ours, theirs = best_times(calls, options.repeats).values()
    print(
        f"{kind:8} {first[hornbeam] * 1e3:14.1f} {ours * 1e3:12.1f} {theirs * 1e3:16.1f}"
        f" {theirs / ours:6.1f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--file", type=Path, help="a Parquet or CSV table, for a generated one")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--classify", metavar="COLUMN")
    target.add_argument("--regress", metavar="COLUMN")
    parser.add_argument("--rows", type=int, default=40_000, help="of the generated table")
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--threads", type=int, default=cpu_count())
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    column = options.classify or options.regress
    if bool(options.file) != bool(column):
        parser.error("--file goes with --classify or --regress")

    if options.file:
        frame, y = read_frame(options.file, column, is_classification=bool(options.classify))
    else:
        frame, y = generate_frame(options.rows)
    codes = frame.apply(as_numbers)
    print("input    first call, ms Hornbeam, ms scikit-learn, ms  ratio")
    for dtype in "float32", "float64":
        array = np.ascontiguousarray(codes, dtype)
        compare(dtype, {hornbeam: array, sklearn.ensemble: array}, y, options)
    compare("frame", {hornbeam: frame, sklearn.ensemble: codes}, y, options)


if __name__ == "__main__":
    main()
