"""Time the serving of a default forest: one row's prediction, and the size and loading of its file.

    pip install '.[bench,onnx]' onnxruntime
    python bench/one_row.py
    python bench/one_row.py --file claims.parquet --regress amount

Predictions run on one thread, over 200 held-out rows; Hornbeam loads on all cores. Each time is the
best of several runs. The C++ call is timed by hornbeam_bench --benchmark_filter=predict_one_row.
"""

import argparse
import pickle
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import sklearn.ensemble
from tables import GENERATORS, Table, generate_table, read_table

import hornbeam

N_REQUESTS = 200


def best_seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=3))


def report(name: str, size: int, load: Callable[[], Any], predict: Callable, table: Table) -> None:
    rows = table.X[:N_REQUESTS, None].astype(np.float64)  # The ONNX model takes only doubles.
    seconds_for_row = best_seconds(lambda: [predict(row) for row in rows]) / len(rows)
    print(
        f"{table.name:12} {name:13} {seconds_for_row * 1e6:10.1f} "
        f"{size / 1e6:9.2f} {best_seconds(load) * 1e3:9.0f}",
        flush=True,
    )


def fit(library: Any, table: Table, n_trees: int) -> Any:
    name = "RandomForest" + ("Classifier" if table.is_classification else "Regressor")
    model = getattr(library, name)(n_trees, n_jobs=-1, random_state=0)
    return model.fit(table.X[N_REQUESTS:], table.y[N_REQUESTS:]).set_params(n_jobs=1)


def compare(table: Table, n_trees: int, path: Path) -> None:
    order = np.random.default_rng(0).permutation(len(table.y))
    table = replace(table, X=table.X[order], y=table.y[order])
    ours = fit(hornbeam, table, n_trees)
    ours.save(path)
    report("hornbeam", path.stat().st_size, partial(hornbeam.load, path), ours.predict, table)

    theirs = fit(sklearn.ensemble, table, n_trees)
    size = path.write_bytes(pickle.dumps(theirs, pickle.HIGHEST_PROTOCOL))

    def unpickle() -> Any:
        with path.open("rb") as file:
            return pickle.load(file)

    report("scikit-learn", size, unpickle, theirs.predict, table)

    size = path.write_bytes(ours.to_onnx().SerializeToString())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    open_session = partial(onnxruntime.InferenceSession, path, options)
    session = open_session()
    name = session.get_inputs()[0].name
    report("onnxruntime", size, open_session, lambda row: session.run(None, {name: row}), table)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--tables", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("--rows", type=int, default=16_000, help="of a generated table")
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--file", type=Path, help="a Parquet or CSV file, in place of --tables")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--classify", metavar="COLUMN")
    target.add_argument("--regress", metavar="COLUMN")
    options = parser.parse_args()
    column = options.classify or options.regress
    if bool(options.file) != bool(column):
        parser.error("--file goes with --classify or --regress")

    if options.file:
        tables = [read_table(options.file, column, is_classification=bool(options.classify))]
    else:
        tables = [generate_table(name, options.rows) for name in options.tables]
    print(f"{'table':12} {'library':13} {'row, us':>10} {'file, MB':>9} {'load, ms':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for table in tables:
            compare(table, options.trees, Path(folder) / "model")


if __name__ == "__main__":
    main()
