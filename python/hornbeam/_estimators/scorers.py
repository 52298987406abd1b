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
    def __init__(self, classes: list[NDArray[Any]]) -> None:
        self.classes = classes
        self.classes_ = one_or_all(classes)

    def labels_of(self, indices: NDArray[np.intp]) -> NDArray[Any]:
        return squeezed(np.column_stack(list(map(np.take, self.classes, indices.T))))

    def predict(self, values: NDArray[np.float64]) -> NDArray[Any]:
        outputs = by_output(values, self.classes)
        return self.labels_of(np.column_stack([shares.argmax(axis=1) for shares in outputs]))

    def predict_proba(self, values: NDArray[np.float64]) -> Any:
        return one_or_all(by_output(values, self.classes))


def score_values(scoring: Any, values: NDArray[np.float64], problem: Problem) -> float:
    """Score by a scorer's name, by `metric(y, predicted)`, or else by accuracy or R²."""
    known: Any = _KnownNumbers()
    y = squeezed(problem.y)
    if classes := problem.classes:
        # A metric gets indices, as in scikit-learn. So does a scorer in place of text.
        keeps_labels = isinstance(scoring, str) and all(x.dtype.kind in "biuf" for x in classes)
        known = _KnownShares(classes if keeps_labels else [np.arange(len(x)) for x in classes])
        y = known.labels_of(problem.y.astype(np.intp))
        scoring = "roc_auc_ovr" if scoring == "roc_auc" and len(classes[0]) > 2 else scoring
    if isinstance(scoring, str):
        return float(get_scorer(scoring)(known, values, y))
    return float(scoring(y, known.predict(values)) if callable(scoring) else known.score(values, y))
