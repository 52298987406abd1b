"""Three jobs on which a criterion of a few lines beats the stock one, on held-out rows.

The tables are generated. Each side is tried with three sizes of tree, and its best score counts.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, mean_gamma_deviance, root_mean_squared_error

import hornbeam as hb
from hornbeam.criteria import Rows, Totals

Floats = NDArray[np.float64]
Scores = Iterator[tuple[float, float]]

N_ROWS = 24_000
TRAIN, TEST = slice(4000), slice(4000, None)
FOREST = {"n_estimators": 50, "random_state": 0}


class Gamma(hb.AdditiveCriterion):
    """Weighs a miss by its share of the mean, so that a few large claims do not rule the tree."""

    def statistics(self, rows: Rows) -> tuple[Floats, ...]:
        return rows.y, np.log(rows.y)

    def impurity(self, totals: Totals) -> Floats:
        mean, mean_log = totals.means
        return np.log(mean) - mean_log


def claim_severity(random: np.random.Generator) -> Scores:
    """Yield the gamma deviance of one small tree under squared error, and under `Gamma`."""
    X = random.random((N_ROWS, 6))
    y = random.exponential(np.exp(4 + 3 * X[:, 0] + 2 * (X[:, 1] > 0.7) + X[:, 2] * X[:, 3]))

    def score(criterion: object, n_leaves: int) -> float:
        tariff = hb.DecisionTreeRegressor(
            criterion=criterion, max_leaf_nodes=n_leaves, min_samples_leaf=50, random_state=0
        )
        return mean_gamma_deviance(y[TEST], tariff.fit(X[TRAIN], y[TRAIN]).predict(X[TEST]))

    for n_leaves in 8, 16, 32:
        yield score("squared_error", n_leaves), score(Gamma(), n_leaves)


def rare_class(random: np.random.Generator) -> Scores:
    """Yield the average precision under Gini impurity, and under Hellinger distance."""
    X = random.random((N_ROWS, 6))
    y = random.logistic(5 * X[:, 0] + 4 * X[:, 1] * X[:, 2] - 9) > 0

    def score(criterion: object, depth: int) -> float:
        forest = hb.RandomForestClassifier(criterion=criterion, max_depth=depth, **FOREST)
        risk = forest.fit(X[TRAIN], y[TRAIN]).predict_proba(X[TEST])[:, 1]
        return average_precision_score(y[TEST], risk)

    for depth in 3, 5, 8:
        yield score("gini", depth), score(hb.criteria.Hellinger(), depth)


def uplift(random: np.random.Generator) -> Scores:
    """Yield the error of the effect from a forest for each arm, and from one under `Uplift`."""
    X, treated = random.random((N_ROWS, 6)), random.random(N_ROWS) < 0.5
    effect = 1.0 * (X[:, 0] > 0.5)
    y = random.normal(4 * X[:, 1] + 4 * X[:, 2] * X[:, 3] + effect * treated)

    def predicted_for(arm: NDArray[np.bool_], leaf: int) -> Floats:
        forest = hb.RandomForestRegressor(min_samples_leaf=leaf, **FOREST)
        return forest.fit(X[TRAIN][arm], y[TRAIN][arm]).predict(X[TEST])

    for leaf in 20, 70, 200:
        difference = predicted_for(treated[TRAIN], leaf) - predicted_for(~treated[TRAIN], leaf)
        forest = hb.RandomForestRegressor(criterion=hb.criteria.Uplift(leaf), **FOREST)
        direct = forest.fit(X[TRAIN], y[TRAIN], side_data=treated[TRAIN]).predict(X[TEST])
        yield tuple(root_mean_squared_error(effect[TEST], each) for each in (difference, direct))


def best_scores(seed: int = 0) -> dict[str, tuple[float, float]]:
    """Give each job's best score with the stock criterion, and with its own."""
    jobs = {claim_severity: np.min, rare_class: np.max, uplift: np.min}
    return {
        job.__name__: tuple(best(list(job(np.random.default_rng(seed))), axis=0))
        for job, best in jobs.items()
    }


if __name__ == "__main__":
    for name, (stock, own) in best_scores().items():
        print(f"{name:15} stock criterion {stock:.3f}   own criterion {own:.3f}")
