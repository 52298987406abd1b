"""Time each route that a criterion can take.

    python bench/criteria.py

It prints the tables of docs/criteria.md: the milliseconds that fitting takes for each tree of a
random forest. The table is generated, and has ten features. A time is the best of five runs, but
for those that take seconds.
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
REPEATS = 5
MOST_SECONDS = 3

PLUGIN = """
#include <cmath>
#include <hornbeam/plugin.hpp>

struct Gamma : hornbeam::AdditiveCriterion<Gamma, 2> {
  Sums statistics(const hornbeam::Row& row) const { return {row.y, std::log(row.y)}; }
  double impurity(const Totals& totals) const { return std::log(totals.mean(0)) - totals.mean(1); }
};
HORNBEAM_REGISTER_CRITERION(Gamma, "gamma");

struct Huber : hornbeam::GradientCriterion<Huber> {
  double gradient(const hornbeam::Row& row, double value) const {
    return std::clamp(value - row.y, -1.0, 1.0);
  }
};
HORNBEAM_REGISTER_CRITERION(Huber, "my_huber");
"""


class Gamma(hb.AdditiveCriterion):
    def statistics(self, rows: Any) -> Any:
        return rows.y, np.log(rows.y)

    def impurity(self, totals: Any) -> Any:
        mean, mean_log = totals.means
        return np.log(mean) - mean_log


class UntracedGamma(Gamma):
    def impurity(self, totals: Any) -> Any:
        mean, mean_log = np.asarray(totals.means)
        return np.log(mean) - mean_log


class Huber(hb.GradientCriterion):
    def gradient(self, rows: Any, value: Any) -> Any:
        return np.clip(value - rows.y, -1, 1)


class UntracedHuber(Huber):
    def gradient(self, rows: Any, value: Any) -> Any:
        return super().gradient(rows, np.asarray(value))


def waves(y: Any, count: int) -> Any:
    """Give random Fourier features, whose means tell distributions apart."""
    random = np.random.default_rng(0)
    return np.cos(y[:, None] * random.normal(0, 0.2, count) + random.uniform(0, 2 * np.pi, count))


class SquaredMeans(hb.AdditiveCriterion):
    def statistics(self, rows: Any) -> Any:
        return waves(rows.y, 128)

    def impurity(self, totals: Any) -> Any:
        return 1 - (totals.means**2).mean(axis=0)


class AbsoluteMeans(SquaredMeans):
    def impurity(self, totals: Any) -> Any:
        return 1 - np.abs(totals.means).mean(axis=0)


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


def compiled(folder: str) -> Any:
    source = Path(folder, "gamma.cpp")
    source.write_text(PLUGIN)
    for attempt in "first", "again":
        start = time.perf_counter()
        plugin = hb.compile_criteria(source)
        print(f"compile_criteria, {attempt}: {time.perf_counter() - start:.2f} s")
    return plugin


def milliseconds_per_tree(forest: Any, n_rows: int, n_threads: int, n_outputs: int) -> str:
    sees_rows = isinstance(forest.criterion, hb.Criterion)
    if sees_rows and (n_threads > 1 or (n_rows > SMALL and type(forest.criterion) is RowGamma)):
        return "-"
    table = generate_table("regression", n_rows)
    y = np.exp(table.y / 5) if n_outputs == 1 else waves(table.y, n_outputs)
    forest.set_params(n_estimators=1 if sees_rows else 8, n_jobs=n_threads, random_state=0)
    seconds: list[float] = []
    while len(seconds) < REPEATS and sum(seconds) < MOST_SECONDS:
        start = time.perf_counter()
        forest.fit(table.X, y)
        seconds.append(time.perf_counter() - start)
    return f"{1000 * min(seconds) / forest.n_estimators:,.1f}"


def print_table(title: str, criteria: dict[str, Any], leaf: int = 1, n_outputs: int = 1) -> None:
    """Time some criteria, and then both libraries' squared error on so many outputs."""
    forests = [(route, hb.RandomForestRegressor(criterion=x), 1) for route, x in criteria.items()]
    for name, library in {"Hornbeam": hb, "scikit-learn": sklearn.ensemble}.items():
        forests.append((f"Squared error in {name}", library.RandomForestRegressor(), n_outputs))
    print(f"\n| {title} | {SMALL} rows | {LARGE:,} rows | {LARGE:,} rows, two threads |")
    print("|---|--:|--:|--:|")
    for route, forest, width in forests:
        forest.set_params(min_samples_leaf=leaf)
        jobs = [(SMALL, 1), (LARGE, 1), (LARGE, 2)]
        cells = [milliseconds_per_tree(forest, *job, width) for job in jobs]
        print(f"| {route} | {' | '.join(cells)} |", flush=True)


def report(plugin: Any) -> None:
    gamma = {
        "`Criterion`": RowGamma(),
        "`Criterion` with a proxy": SweptGamma(),
        "`AdditiveCriterion` through NumPy": UntracedGamma(),
        "`AdditiveCriterion`, traced": Gamma(),
        "C++ plugin": plugin["gamma"](),
        "`hb.criteria.Tweedie(2)`": hb.criteria.Tweedie(2),
    }
    huber = {
        "`GradientCriterion` through NumPy": UntracedHuber(),
        "`GradientCriterion`, traced": Huber(),
        "C++ plugin": plugin["my_huber"](),
        "`hb.criteria.Huber()`": hb.criteria.Huber(),
    }
    many = {"Mean of absolute means": AbsoluteMeans(), "Mean of squared means": SquaredMeans()}
    print_table("Gamma deviance", gamma)
    print_table("Huber's loss, with leaves of 5", huber, leaf=5)
    print_table("128 statistics or outputs", many, n_outputs=128)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HORNBEAM_CACHE_DIR"] = cache
        report(compiled(cache))
