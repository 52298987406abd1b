"""Time Hornbeam's forests beside other libraries', on the same rows with the same settings.

    pip install '.[bench]'
    python bench/compare.py fit
    python bench/compare.py predict --peers scikit-learn ydf --tables binary regression
    python bench/compare.py fit-extra --file claims.parquet --regress amount

A quarter of the rows is held out, for the score and for predict. Each time is the best of several
runs, in which the libraries take turns. The ratio is a library's time over Hornbeam's. oneDAL keeps
its default of 256 bins a feature; the others are exact.
"""

import argparse
import importlib
import importlib.util
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from joblib import cpu_count
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split
from tables import GENERATORS, Table, generate_table, read_table

HORNBEAM = "hornbeam"
MODULES = {
    HORNBEAM: "hornbeam",
    "scikit-learn": "sklearn.ensemble",
    "onedal": "sklearnex.ensemble",
    "ydf": "ydf",
}


@dataclass(frozen=True)
class Result:
    seconds: float
    score: float
    n_nodes: int


def make_forest(library: str, table: Table, options: argparse.Namespace) -> Any:
    n_features = table.X.shape[1]
    settings = {
        "n_estimators": options.trees,
        "max_features": math.isqrt(n_features) if table.is_classification else n_features,
        "min_samples_leaf": options.min_samples_leaf,
        "n_jobs": options.threads,
        "random_state": 0,
    }
    if library == "ydf":
        from ydf_forest import YdfForest

        return YdfForest(is_classification=table.is_classification, **settings)
    family = "ExtraTrees" if options.job == "fit-extra" else "RandomForest"
    kind = "Classifier" if table.is_classification else "Regressor"
    return getattr(importlib.import_module(MODULES[library]), family + kind)(**settings)


def count_nodes(library: str, forest: Any) -> int:
    if library == "ydf":
        return forest.count_nodes()
    return sum(tree.tree_.node_count for tree in forest.estimators_)


def best_times(calls: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Run the calls in turns, so that a busy spell on the machine slows all of them alike."""
    best = dict.fromkeys(calls, math.inf)
    for _ in range(repeats):
        for library, call in calls.items():
            start = time.perf_counter()
            call()
            best[library] = min(best[library], time.perf_counter() - start)
    return best


def measure(table: Table, options: argparse.Namespace) -> dict[str, Result]:
    X, X_test, y, y_test = train_test_split(table.X, table.y, random_state=0)
    forests = {name: make_forest(name, table, options) for name in [HORNBEAM, *options.peers]}
    if options.job == "predict":
        calls = {name: partial(each.fit(X, y).predict, X_test) for name, each in forests.items()}
    else:
        calls = {name: partial(each.fit, X, y) for name, each in forests.items()}
    seconds = best_times(calls, options.repeats)
    score = accuracy_score if table.is_classification else r2_score
    return {
        name: Result(seconds[name], score(y_test, each.predict(X_test)), count_nodes(name, each))
        for name, each in forests.items()
    }


def ratio(results: dict[str, Result], library: str) -> float:
    return results[library].seconds / results[HORNBEAM].seconds


def print_results(table: Table, results: dict[str, Result]) -> None:
    n_rows, n_features = table.X.shape
    metric = "accuracy" if table.is_classification else "R^2"
    print(f"\n{table.name}: {n_rows:,} rows, {n_features} features")
    print(f"  {'':12} {'seconds':>9} {'ratio':>7} {metric:>9} {'nodes':>12}")
    for library, result in results.items():
        print(
            f"  {library:12} {result.seconds:9.4f} {ratio(results, library):7.2f}"
            f" {result.score:9.4f} {result.n_nodes:12,}",
            flush=True,
        )


def positive_integer(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["fit", "fit-extra", "predict"], help="what to time")
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=[library for library in MODULES if library != HORNBEAM],
        default=["scikit-learn", "onedal"],
        help="default: scikit-learn onedal",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--tables", nargs="+", choices=GENERATORS, default=list(GENERATORS), help="default: all"
    )
    source.add_argument("--file", type=Path, help="a Parquet or CSV table to use instead")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--classify", metavar="COLUMN", help="the file's column of classes")
    target.add_argument("--regress", metavar="COLUMN", help="the file's numeric target")
    for flag, default, meaning in [
        ("--rows", 40_000, "rows in a generated table"),
        ("--trees", 50, "trees in a forest"),
        ("--min-samples-leaf", 1, "fewest rows in a leaf"),
        ("--threads", cpu_count(), "threads for each library"),
        ("--repeats", 3, "runs to take the best of"),
    ]:
        parser.add_argument(
            flag, type=positive_integer, default=default, metavar="N", help=f"{meaning} ({default})"
        )
    return parser


def check_peers(options: argparse.Namespace) -> None:
    if options.job == "fit-extra" and "ydf" in options.peers:
        raise ValueError("YDF has no extra trees; leave it out of --peers")
    for peer in options.peers:
        if importlib.util.find_spec(MODULES[peer].partition(".")[0]) is None:
            raise ValueError(f"{peer} is missing: pip install '.[bench]', or choose other --peers")


def load_tables(options: argparse.Namespace) -> list[Table]:
    target = options.classify or options.regress
    if (options.file is None) != (target is None):
        raise ValueError("--file goes together with --classify or --regress")
    if options.file is None:
        return [generate_table(name, options.rows) for name in options.tables]
    return [read_table(options.file, target, is_classification=options.classify is not None)]


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    try:
        check_peers(options)
        tables = load_tables(options)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    print(f"{options.job}: trees {options.trees}, threads {options.threads}")
    all_results = []
    for table in tables:
        all_results.append(measure(table, options))
        print_results(table, all_results[-1])
    print("\nGeometric mean of the ratios")
    for peer in options.peers:
        mean = statistics.geometric_mean(ratio(results, peer) for results in all_results)
        print(f"  {peer:12} {mean:.2f}")


if __name__ == "__main__":
    main()
