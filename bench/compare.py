"""Time Hornbeam's forests beside other libraries', on the same rows with the same settings.

    pip install '.[bench]'    # ranger needs R: conda-forge has it as r-ranger
    python bench/compare.py fit
    python bench/compare.py predict --peers scikit-learn ydf --tables binary regression
    python bench/compare.py fit-extra --file claims.parquet --regress amount

A quarter of the rows is held out, for the score and for predict. Each time is the best of several
runs, in which the libraries take turns. The ratio is a library's time over Hornbeam's. oneDAL keeps
its default of 256 bins a feature; the others are exact.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from chart import draw_ratios
from joblib import cpu_count
from peers import HORNBEAM, PEERS, count_nodes, is_installed, make_forest
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split
from tables import GENERATORS, Table, generate_table, read_table


@dataclass(frozen=True)
class Result:
    seconds: float
    score: float
    n_nodes: int | None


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
    settings = {
        "is_extra": options.job == "fit-extra",
        "n_estimators": options.trees,
        "min_samples_leaf": options.min_samples_leaf,
        "n_jobs": options.threads,
    }
    forests = {name: make_forest(name, table, **settings) for name in [HORNBEAM, *options.peers]}
    if options.job == "predict":
        calls = {name: partial(each.fit(X, y).predict, X_test) for name, each in forests.items()}
    else:
        calls = {name: partial(each.fit, X, y) for name, each in forests.items()}
    seconds = best_times(calls, options.repeats)
    score = accuracy_score if table.is_classification else r2_score
    return {
        name: Result(seconds[name], score(y_test, each.predict(X_test)), count_nodes(each))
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
        nodes = "" if result.n_nodes is None else f"{result.n_nodes:,}"
        print(
            f"  {library:12} {result.seconds:9.4f} {ratio(results, library):7.2f}"
            f" {result.score:9.4f} {nodes:>12}",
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
        choices=PEERS,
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
    parser.add_argument("--chart", type=Path, help="draw the ratios into this image")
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
    if options.job == "fit-extra" and {"snapml", "ydf", "ranger"} & set(options.peers):
        raise ValueError("only scikit-learn and onedal are timed on extra trees")
    if options.min_samples_leaf > 1 and "ranger" in options.peers:
        raise ValueError("ranger is timed on fully grown trees only")
    for peer in options.peers:
        if not is_installed(peer):
            raise ValueError(f"{peer} is missing: see --help, or choose other --peers")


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
    if options.chart:
        ratios = {peer: [ratio(each, peer) for each in all_results] for peer in options.peers}
        draw_ratios(ratios, [table.name for table in tables], options.job, options.chart)


if __name__ == "__main__":
    main()
