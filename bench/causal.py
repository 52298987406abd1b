"""Simulate studies whose true effects are known, and estimate those beside R's grf.

    python bench/causal.py [--rows 2000] [--repeats 10]

It prints the table of docs/effects.md. Rscript must be on the path, with grf installed. Both
libraries keep their defaults, and use two threads. The first three designs are those of Athey,
Tibshirani and Wager (2019).
"""

import argparse
import time
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from r_process import RProcess
from scipy.stats import beta

import hornbeam as hb

DESIGNS = ("varying effect", "confounding", "both", "continuous dose", "instrument")
N_FEATURES = 10
N_NEW_ROWS = 1000
N_THREADS = 2


@dataclass(frozen=True)
class Study:
    X: NDArray
    y: NDArray
    treatment: NDArray
    instrument: NDArray | None
    effect: NDArray


def simulate(design: str, n_rows: int, random: np.random.Generator) -> Study:
    X = random.random((n_rows, N_FEATURES))
    effect = (1 + 1 / (1 + np.exp(-20 * (X[:, :2] - 1 / 3)))).prod(axis=1)
    chance, level = (1 + beta.pdf(X[:, 2], 2, 4)) / 4, 2 * X[:, 2] - 1
    if design == "varying effect":
        chance, level = np.full(n_rows, 0.5), np.zeros(n_rows)
    if design == "confounding":
        effect = np.zeros(n_rows)
    treatment = (random.random(n_rows) < chance).astype(float)
    instrument, noise = None, random.normal(size=n_rows)
    if design == "continuous dose":
        treatment = chance + random.normal(size=n_rows) * (0.3 + 0.4 * X[:, 0])
    if design == "instrument":  # Those with more noise take up an offer more often.
        instrument = treatment
        treatment = instrument * (noise + random.normal(size=n_rows) > -0.7)
    return Study(X, level + (treatment - 0.5) * effect + noise, treatment, instrument, effect)


def by_hornbeam(study: Study, X_new: NDArray, seed: int) -> tuple[float, NDArray, NDArray]:
    """Give the seconds of the fit, the estimates over their errors, and the same of the average."""
    forest = hb.CausalForest(n_jobs=N_THREADS, random_state=seed)
    start = time.perf_counter()
    forest.fit(study.X, study.y, treatment=study.treatment, instrument=study.instrument)
    seconds = time.perf_counter() - start
    with warnings.catch_warnings(action="ignore"):
        average = np.array(forest.average_effect())
    return seconds, np.array(forest.predict(X_new, return_std=True)), average


def by_grf(study: Study, X_new: NDArray, seed: int) -> tuple[float, NDArray, NDArray]:
    r = RProcess()
    r.ask("suppressMessages(library(grf)); 0")
    columns = [x for x in (study.y, study.treatment, study.instrument) if x is not None]
    data = ", ".join([r.name(study.X), *(f"c({r.name(column)})" for column in columns)])
    grow = "causal_forest" if study.instrument is None else "instrumental_forest"
    start = time.perf_counter()
    r.ask(f"forest <- {grow}({data}, num.threads = {N_THREADS}, seed = {seed}); 0")
    seconds = time.perf_counter() - start
    r.ask(f"found <- predict(forest, {r.name(X_new)}, estimate.variance = TRUE); 0")
    estimates = r.numbers("c(found$predictions, sqrt(found$variance.estimates))").reshape(2, -1)
    return seconds, estimates, r.numbers("suppressWarnings(average_treatment_effect(forest))")


def measure(design: str, n_rows: int, seed: int, estimator) -> list[float]:
    random = np.random.default_rng(seed)
    study, new = simulate(design, n_rows, random), simulate(design, N_NEW_ROWS, random)
    seconds, (estimate, std), (average, average_std) = estimator(study, new.X, seed)
    miss, average_miss = estimate - new.effect, average - study.effect.mean()
    covers, average_covers = abs(miss) <= 1.96 * std, abs(average_miss) <= 1.96 * average_std
    return [np.mean(miss**2), covers.mean(), std.mean(), average_miss**2, average_covers, seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    print(
        "| Design | Library | Error | Coverage | Standard error | Error of the average "
        "| Its coverage | Seconds |\n|---|---|--:|--:|--:|--:|--:|--:|"
    )
    for design in DESIGNS:
        for name, estimator in {"Hornbeam": by_hornbeam, "grf": by_grf}.items():
            runs = [measure(design, arguments.rows, x, estimator) for x in range(arguments.repeats)]
            squares, coverage, std, average, covered, seconds = np.mean(runs, axis=0)
            print(
                f"| {design.capitalize()} | {name} | {squares**0.5:.3f} | {coverage:.0%} "
                f"| {std:.3f} | {average**0.5:.3f} | {covered:.0%} | {seconds:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
