"""Time one loss, gamma deviance, by each route that a criterion can take.

    python bench/criteria.py

It prints the table of docs/criteria.md: the milliseconds that fitting takes for each fully grown
tree of a random forest. The table is generated, and has ten features. A time is the best of three
runs, but for the one that takes seconds.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import sklearn.ensemble
from tables import generate_table

import hornbeam as hb

SMALL, LARGE = 500, 20_000
REPEATS = 3

PLUGIN = """
#include <cmath>
#include <hornbeam/plugin.hpp>

struct Gamma : hornbeam::AdditiveCriterion<Gamma, 2> {
  Sums statistics(const hornbeam::Row& row) const { return {row.y, std::log(row.y)}; }
  double impurity(const Totals& totals) const { return std::log(totals.mean(0)) - totals.mean(1); }
};
HORNBEAM_REGISTER_CRITERION(Gamma, "gamma");
"""


class Gamma(hb.AdditiveCriterion):
    def statistics(self, rows: Any) -> Any:
        return rows.y, np.log(rows.y)

    def impurity(self, totals: Any) -> Any:
        mean, mean_log = totals.means
        return np.log(mean) - mean_log


class RowGamma(hb.Criterion):
    def node_value(self, rows: Any) -> Any:
        return rows.weight @ rows.y / rows.weight.sum()

    def node_impurity(self, rows: Any) -> Any:
        return rows.weight @ np.log(self.node_value(rows) / rows.y) / rows.weight.sum()


class SweptGamma(RowGamma):
    def proxy_impurity_improvement(self, rows: Any, cuts: Any) -> Any:
        terms = np.stack([rows.weight, rows.weight * rows.y])
        left = terms.cumsum(axis=1)[:, cuts - 1]
        right = terms[:, ::-1].cumsum(axis=1)[:, len(rows) - cuts - 1]
        return -sum(weight * np.log(total / weight) for weight, total in (left, right))


def compiled_gamma(folder: str) -> Any:
    source = Path(folder, "gamma.cpp")
    source.write_text(PLUGIN)
    for attempt in "first", "again":
        start = time.perf_counter()
        plugin = hb.compile_criteria(source)
        print(f"compile_criteria, {attempt}: {time.perf_counter() - start:.2f} s")
    return plugin["gamma"]()


def milliseconds_per_tree(forest: Any, n_rows: int, n_threads: int) -> str:
    sees_rows = isinstance(forest.criterion, hb.Criterion)
    if sees_rows and (n_threads > 1 or (n_rows > SMALL and type(forest.criterion) is RowGamma)):
        return "-"
    table = generate_table("regression", n_rows)
    y = np.exp(table.y / 5)
    forest.set_params(n_estimators=1 if sees_rows else 8, n_jobs=n_threads, random_state=0)
    seconds = []
    for _ in range(1 if sees_rows and n_rows > SMALL else REPEATS):
        start = time.perf_counter()
        forest.fit(table.X, y)
        seconds.append(time.perf_counter() - start)
    return f"{1000 * min(seconds) / forest.n_estimators:,.1f}"


def report(plugin: Any) -> None:
    criteria = {
        "Python, `Criterion`": RowGamma(),
        "Python, `Criterion` with a proxy": SweptGamma(),
        "Python, `AdditiveCriterion`": Gamma(),
        "C++ plugin": plugin,
        "`hb.criteria.Tweedie(2)`": hb.criteria.Tweedie(2),
        "Squared error in Hornbeam": "squared_error",
    }
    forests = {route: hb.RandomForestRegressor(criterion=each) for route, each in criteria.items()}
    forests["Squared error in scikit-learn"] = sklearn.ensemble.RandomForestRegressor()
    print(f"\n| Route | {SMALL} rows | {LARGE:,} rows | {LARGE:,} rows, two threads |")
    print("|---|--:|--:|--:|")
    for route, forest in forests.items():
        cells = [
            milliseconds_per_tree(forest, *job) for job in [(SMALL, 1), (LARGE, 1), (LARGE, 2)]
        ]
        print(f"| {route} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HORNBEAM_CACHE_DIR"] = cache
        report(compiled_gamma(cache))
