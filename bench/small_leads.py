"""Time the fits in which Hornbeam's lead over scikit-learn is smallest.

python bench/small_leads.py
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from compare import best_times
from scipy import sparse
from sklearn.datasets import load_iris, make_classification, make_friedman1

import hornbeam as hb

FOREST = {"n_estimators": 20, "n_jobs": 2}


@dataclass(frozen=True)
class Case:
    table: str
    estimator: str
    arguments: tuple[Any, ...]
    parameters: dict[str, Any] = field(default_factory=FOREST.copy)


def word_counts(random: np.random.Generator) -> tuple[sparse.csc_array, np.ndarray]:
    """Make 10,000 texts of about 30 words, whose frequencies follow Zipf's law."""
    chances = 1 / np.arange(1, 2501)
    words = random.choice(len(chances), (10_000, 30), p=chances / chances.sum())
    rows = np.repeat(np.arange(len(words), dtype=np.int32), words.shape[1])
    X = sparse.csc_array((np.ones(words.size, np.float32), (rows, words.ravel().astype(np.int32))))
    return X, X @ random.normal(size=X.shape[1]) > 0


def cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    yield Case("iris", "DecisionTreeClassifier", load_iris(return_X_y=True), {})

    texts = word_counts(random)
    X, y = make_classification(500, 50_000, random_state=0)
    for name, table in ("sparse word counts", texts), ("50,000 features", (X.astype("f4"), y)):
        yield Case(name, "RandomForestClassifier", table)
        yield Case(name, "ExtraTreesClassifier", table)

    X, y = make_classification(20_000, 16, n_informative=12, n_classes=26, random_state=0)
    weights = random.uniform(0.5, 2, len(y))
    yield Case("26 classes, weights", "ExtraTreesClassifier", (X.astype("f4"), y, weights))

    X, y = make_friedman1(20_000, noise=1, random_state=0)
    parameters = FOREST | {"criterion": "absolute_error"}
    yield Case("absolute error", "RandomForestRegressor", (X.astype("f4"), y), parameters)


def main() -> None:
    print(f"{'':45} {'Hornbeam, ms':>13} {'scikit-learn':>13} {'ratio':>6}")
    for case in cases():
        peer = sklearn.tree if hasattr(sklearn.tree, case.estimator) else sklearn.ensemble
        fits = {
            library.__name__: partial(
                getattr(library, case.estimator)(random_state=0, **case.parameters).fit,
                *case.arguments,
            )
            for library in (hb, peer)
        }
        ours, theirs = (1000 * seconds for seconds in best_times(fits, repeats=3).values())
        print(
            f"{case.table:20} {case.estimator:24} {ours:13.2f} {theirs:13.2f} {theirs / ours:6.1f}"
        )


if __name__ == "__main__":
    main()
