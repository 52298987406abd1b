"""Time SHAP values beside the shap package, and intervals beside the quantile-forest package.

    pip install '.[bench]'
    python bench/explain.py --file houses.parquet --regress price

Without --file the table is generated. A quarter of the rows is held out. Both SHAP runs explain the
same fully grown forest, on one thread. Each time is the best of several runs.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import quantile_forest
import shap
from compare import positive_integer
from joblib import cpu_count
from sklearn.model_selection import train_test_split
from tables import generate_table, read_table

import hornbeam as hb

INTERVAL = [0.05, 0.95]


def timed(repeats: int, work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def explainer_of(forest: hb.RandomForestRegressor) -> Any:
    trees = [
        {
            "children_left": tree.children_left,
            "children_right": tree.children_right,
            "children_default": tree.children_left,  # The table has no missing values.
            "features": tree.feature,
            "thresholds": tree.threshold,
            "values": tree.value[:, 0] / len(forest),
            "node_sample_weight": tree.weighted_n_node_samples,
        }
        for tree in (estimator.tree_ for estimator in forest)
    ]
    return shap.TreeExplainer({"trees": trees})


def compare_shap(X: Any, y: Any, new: Any, options: argparse.Namespace) -> None:
    forest = hb.RandomForestRegressor(options.trees, random_state=0).fit(X, y).set_params(n_jobs=1)
    explainer = explainer_of(forest)
    print("\nSHAP, one thread   hornbeam ms/row   shap ms/row   ratio   largest difference")
    for rows in new[: options.shap_rows], new[:1]:
        ours, values = timed(options.repeats, forest.shap_values, rows)
        theirs, expected = timed(options.repeats, explainer.shap_values, rows)
        print(
            f"  rows: {len(rows):<10} {1000 * ours / len(rows):15.2f} "
            f"{1000 * theirs / len(rows):13.2f} {theirs / ours:7.1f} "
            f"{np.abs(values - expected).max():20.1e}"
        )
    seconds, _ = timed(options.repeats, forest.oob_permutation_importance, X, y)
    print(f"\nOut-of-bag permutation importance, one thread: {seconds:.2f} s")


def compare_intervals(X: Any, y: Any, new: Any, truth: Any, options: argparse.Namespace) -> None:
    settings = {"min_samples_leaf": 5, "n_jobs": options.threads, "random_state": 0}
    forests = {
        "hornbeam": hb.RandomForestQuantileRegressor(options.trees, **settings),
        "quantile-forest": quantile_forest.RandomForestQuantileRegressor(
            options.trees, max_samples_leaf=None, **settings
        ),
    }
    print(f"\n90% intervals, threads {options.threads}")
    print("                    fit s   predict s   ratio   covered   mean width")
    totals = []
    for name, forest in forests.items():
        fitting, _ = timed(options.repeats, forest.fit, X, y)
        predicting, ends = timed(options.repeats, forest.predict, new, INTERVAL)
        totals.append(fitting + predicting)
        low, high = ends.T
        print(
            f"  {name:15} {fitting:7.2f} {predicting:11.2f} {totals[-1] / totals[0]:7.1f} "
            f"{np.mean((low <= truth) & (truth <= high)):9.1%} {np.mean(high - low):12.4g}"
        )
    low, high = forests["hornbeam"].predict_interval(new).T
    print(f"  predict_interval covers {np.mean((low <= truth) & (truth <= high)):.1%}")


def compare_dependence(X: Any, y: Any, new: Any, options: argparse.Namespace) -> None:
    forest = hb.RandomForestRegressor(options.trees, n_jobs=options.threads, random_state=0)
    forest, rows = forest.fit(X, y), new[:1000].copy()
    ours, found = timed(options.repeats, hb.partial_dependence, forest, rows, 0)

    def by_hand() -> None:
        for value in found.grid:
            rows[:, 0] = value
            forest.predict(rows)

    theirs, _ = timed(options.repeats, by_hand)
    print(f"\nPartial dependence: {1000 * ours:.0f} ms; by predict: {1000 * theirs:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--file", type=Path, help="a Parquet or CSV table")
    parser.add_argument("--regress", metavar="COLUMN", help="the file's numeric target")
    for flag, default, meaning in [
        ("--rows", 20_000, "rows in the generated table"),
        ("--trees", 100, "trees in a forest"),
        ("--shap-rows", 64, "rows to explain"),
        ("--threads", cpu_count(), "threads for the intervals"),
        ("--repeats", 1, "runs to take the best of"),
    ]:
        parser.add_argument(
            flag, type=positive_integer, default=default, metavar="N", help=f"{meaning} ({default})"
        )
    options = parser.parse_args()
    if (options.file is None) != (options.regress is None):
        parser.error("--file goes together with --regress")
    try:
        if options.file is None:
            table = generate_table("regression", options.rows)
        else:
            table = read_table(options.file, options.regress, is_classification=False)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    X, new, y, truth = train_test_split(table.X, table.y, random_state=0)
    print(f"{table.name}: {len(X)} rows, {X.shape[1]} features, trees {options.trees}")
    compare_shap(X, y, new, options)
    compare_dependence(X, y, new, options)
    compare_intervals(X, y, new, truth, options)


if __name__ == "__main__":
    main()
