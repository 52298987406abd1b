"""Measure what training on partitions costs in accuracy, and what a large part costs to grow.

python bench/clusters.py accuracy adult.parquet:classes flights.parquet:numbers
python bench/clusters.py part
"""

import argparse
import pickle
import time
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

import hornbeam as hb
import hornbeam.dask

FORESTS = {"classes": hb.RandomForestClassifier, "numbers": hb.RandomForestRegressor}
PARTITIONS = (4, 16, 64)


def accuracy(tables: list[str], n_trees: int) -> None:
    """Score on a held-out fifth. The training rows are sorted by target, the worst order."""
    print("| Table | Training rows | Score | Whole |", *(f"{n} partitions |" for n in PARTITIONS))
    print("|---|--:|---|" + "--:|" * (1 + len(PARTITIONS)))
    for table in tables:
        path, task = table.rsplit(":", 1)
        train, test = train_test_split(pd.read_parquet(path), test_size=0.2, random_state=0)
        train = train.sort_values("target", kind="stable", ignore_index=True)
        y, test_y = train.pop("target"), test.pop("target")
        forest = FORESTS[task](n_trees, random_state=0)
        scores = [
            hornbeam.dask.fit(forest, X, y).score(test, test_y)
            for X in (train, *(dd.from_pandas(train, npartitions=n) for n in PARTITIONS))
        ]
        score_name = "accuracy" if task == "classes" else "R²"
        cells = [Path(path).stem, f"{len(y):,}", score_name, *(f"{s:.3f}" for s in scores)]
        print("|", " | ".join(cells), "|", flush=True)


def part(n_rows: int) -> None:
    """Time one tree, and all that comes before it, on as many rows as one task would hold."""
    X, y = make_classification(n_rows, 28, n_informative=12, flip_y=0.1, random_state=0)
    X, y = da.from_array(X.astype(np.float32), chunks=(n_rows // 4, -1)), da.from_array(y)
    forest = hb.RandomForestClassifier(1, min_samples_leaf=20, random_state=0, n_jobs=1)
    start = time.process_time()
    hornbeam.dask.fit(forest, X, y)
    seconds = time.process_time() - start
    print(f"{seconds:.1f} CPU-seconds; the tree takes {len(pickle.dumps(forest)) / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("accuracy")
    command.set_defaults(run=accuracy)
    command.add_argument("tables", nargs="+", help="FILE.parquet:classes or FILE.parquet:numbers")
    command.add_argument("--n-trees", type=int, default=64)
    command = commands.add_parser("part")
    command.set_defaults(run=part)
    command.add_argument("--n-rows", type=int, default=2_000_000)
    options = vars(parser.parse_args())
    # In this process, so that process_time counts the worker. No score depends on the cluster.
    with Client(processes=False, n_workers=1, dashboard_address=None):
        options.pop("run")(**options)
