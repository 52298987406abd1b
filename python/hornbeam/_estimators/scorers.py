"""Apply a scorer of scikit-learn to predictions that are already made."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from .._fitted.state import by_output, one_or_all, squeezed
from .._intake import Problem


class _KnownNumbers(RegressorMixin, BaseEstimator):
    def predict(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return squeezed(values)


class _KnownShares(ClassifierMixin, BaseEstimator):
    """Its classes are indices, as those of a Problem's y are."""

    def __init__(self, classes: list[NDArray[Any]]) -> None:
        self.classes = classes
        self.classes_ = one_or_all([np.arange(len(labels)) for labels in classes])

    def predict(self, values: NDArray[np.float64]) -> NDArray[Any]:
        outputs = by_output(values, self.classes)
        return squeezed(np.column_stack([shares.argmax(axis=1) for shares in outputs]))

    def predict_proba(self, values: NDArray[np.float64]) -> Any:
        return one_or_all(by_output(values, self.classes))


def score_values(scoring: Any, values: NDArray[np.float64], problem: Problem) -> float:
    """Score by a scorer's name, by `metric(y, predicted)`, or else by accuracy or R²."""
    known = _KnownShares(problem.classes) if problem.classes else _KnownNumbers()
    y = squeezed(problem.y.astype(np.intp) if problem.classes else problem.y)
    if isinstance(scoring, str):
        return float(get_scorer(scoring)(known, values, y))
    return float(scoring(y, known.predict(values)) if callable(scoring) else known.score(values, y))
