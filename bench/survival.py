"""Score and time survival forests beside scikit-survival, comprisk and R's grf.

    pip install '.[bench]'
    python bench/survival.py TABLE.parquet --event COLUMN --time COLUMN

It prints the table of docs/survival.md. Rscript must be on the path, with grf installed. A quarter
of the rows is held out. The libraries share the count of trees, the least size of a leaf and two
threads, and otherwise keep their defaults. All get the same numbers: text as codes, missing values
as medians. scikit-survival's metrics score them all.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass

import comprisk
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from r_process import RProcess
from sklearn.model_selection import train_test_split
from sksurv import ensemble, metrics, util

import hornbeam as hb

N_THREADS = 2


@dataclass(frozen=True)
class Trial:
    X: NDArray
    y: NDArray
    X_new: NDArray
    times: NDArray
    parameters: dict[str, int]


Result = tuple[float, NDArray, NDArray]
"""The seconds of the fit, the new rows' risks, and their survival at the trial's times."""


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def by_hornbeam(trial: Trial) -> Result:
    forest = hb.RandomSurvivalForest(**trial.parameters)
    seconds = seconds_of(lambda: forest.fit(trial.X, trial.y))
    return seconds, forest.predict(trial.X_new), forest.predict_survival(trial.X_new, trial.times)


def by_scikit_survival(trial: Trial) -> Result:
    forest = ensemble.RandomSurvivalForest(**trial.parameters)
    seconds = seconds_of(lambda: forest.fit(trial.X, trial.y))
    survival = [curve(trial.times) for curve in forest.predict_survival_function(trial.X_new)]
    return seconds, forest.predict(trial.X_new), np.array(survival)


def by_comprisk(trial: Trial) -> Result:
    forest = comprisk.CompetingRiskForest(**trial.parameters)
    seconds = seconds_of(lambda: forest.fit(trial.X, trial.y["time"], trial.y["event"].astype(int)))
    incidence = forest.predict_cif(trial.X_new, trial.times)[:, 0]
    return seconds, forest.predict_risk(trial.X_new), 1 - incidence


def by_grf(trial: Trial) -> Result:
    r, given = RProcess(), trial.parameters
    r.ask("suppressMessages(library(grf)); 0")
    fit = (
        f"forest <- survival_forest({r.name(trial.X)}, c({r.name(trial.y['time'])}), "
        f"c({r.name(trial.y['event'])}), num.trees = {given['n_estimators']}, "
        f"min.node.size = {given['min_samples_leaf']}, num.threads = {N_THREADS}, "
        f"seed = {given['random_state']}, compute.oob.predictions = FALSE); 0"
    )
    seconds = seconds_of(lambda: r.ask(fit))
    predict = f"predict(forest, {r.name(trial.X_new)}, failure.times = c({r.name(trial.times)}))"
    survival = r.numbers(f"{predict}$predictions").reshape(len(trial.times), -1).T
    return seconds, -survival.sum(axis=1), survival  # It has no risk of its own.


LIBRARIES = {
    "Hornbeam": by_hornbeam,
    "scikit-survival": by_scikit_survival,
    "comprisk": by_comprisk,
    "grf": by_grf,
}


def read_cohort(path: str, event: str, exit_time: str) -> tuple[NDArray, NDArray]:
    table = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    y = util.Surv.from_arrays(table.pop(event) > 0, table.pop(exit_time))
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].factorize()[0]
    return table.fillna(table.median()).to_numpy(float), y


def measure(library: str, X: NDArray, y: NDArray, parameters: dict[str, int]) -> list[float]:
    X, X_new, known, new = train_test_split(X, y, random_state=parameters["random_state"])
    times = np.unique(np.quantile(y["time"][y["event"]], np.linspace(0.05, 0.95, 50)))
    seconds, risks, survival = LIBRARIES[library](Trial(X, known, X_new, times, parameters))
    concordance = metrics.concordance_index_censored(new["event"], new["time"], risks)[0]
    return [concordance, metrics.integrated_brier_score(y, new, survival, times), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("--event", required=True)
    parser.add_argument("--time", required=True)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--leaf", type=int, default=15)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    X, y = read_cohort(arguments.file, arguments.event, arguments.time)
    shared = {
        "n_estimators": arguments.trees,
        "min_samples_leaf": arguments.leaf,
        "n_jobs": N_THREADS,
    }
    print("| Library | Concordance | Integrated Brier score | Seconds to fit |\n|---|--:|--:|--:|")
    for name in LIBRARIES:
        runs = [measure(name, X, y, shared | {"random_state": x}) for x in range(arguments.repeats)]
        concordance, brier, _ = np.mean(runs, axis=0)
        seconds = np.min(runs, axis=0)[2]
        print(f"| {name} | {concordance:.3f} | {brier:.4f} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
