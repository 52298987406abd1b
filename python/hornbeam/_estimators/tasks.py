"""What tells a classifier from a regressor: its targets, its criteria and its answers."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import StrOptions

from .._intake import (
    Targets,
    read_classes,
    read_numbers,
    refuse_respelt_classes,
    refuse_unmatched_rows,
)
from .base import Model
from .fitted import Fitted, refuse_other_than_y
from .problem import Problem

Shares: TypeAlias = NDArray[np.float64] | list[NDArray[np.float64]]


def by_output(values: NDArray[np.float64], classes: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Cut the shares of all classes into one array for each output."""
    if len(classes) == 1:
        return [values]
    return np.split(values, np.cumsum([len(labels) for labels in classes[:-1]]), axis=1)


def squeezed(values: NDArray[Any]) -> NDArray[Any]:
    """Drop the last axis if it has one entry."""
    return values[..., 0] if values.shape[-1] == 1 else values


def _refuse_to_score(fitted: Fitted) -> None:
    way_out = "Judge its predictions by a metric of your own, which a search takes as scoring=."
    refuse_other_than_y(fitted.criterion_not_of_y, "score", way_out)


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Model):
    """Predicts labels from the class shares in the leaves."""

    criterion: Any = "gini"
    class_weight: Any = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Model._parameter_constraints,
        "class_weight": [dict, list, StrOptions({"balanced"}), None],
    }

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the likeliest class.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
        """
        fitted = self._state()
        values = self._predict_values(fitted, X)
        if len(fitted.labels) == 1:
            labels: NDArray[Any] = fitted.labels[0][values.argmax(axis=1)]
            return labels
        outputs = zip(fitted.labels, by_output(values, fitted.labels), strict=True)
        return np.column_stack([labels[shares.argmax(axis=1)] for labels, shares in outputs])

    def predict_proba(self, X: Any) -> Shares:
        """Predict the probability of each class, in the order of `classes_`.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or a list with one for each output
        """
        fitted = self._state()
        shares = by_output(self._predict_values(fitted, X), fitted.classes or [])
        return shares[0] if len(shares) == 1 else shares

    def predict_log_proba(self, X: Any) -> Shares:
        """Predict the logarithm of `predict_proba`."""
        shares = self.predict_proba(X)
        return [np.log(each) for each in shares] if isinstance(shares, list) else np.log(shares)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the share of the rows, or of their weight, that `predict` gets right."""
        fitted = self._state()
        _refuse_to_score(fitted)
        refuse_unmatched_rows(X=X, y=y, sample_weight=sample_weight)
        accuracy = float(super().score(X, y, sample_weight))  # Also checks the shape of y.
        refuse_respelt_classes(y, fitted.labels)
        return accuracy

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _read_targets(self, y: Any, n_rows: int) -> Targets:
        return read_classes(y, n_rows)

    def _weighted(self, problem: Problem) -> Problem:
        if self.class_weight is None:
            return problem
        if isinstance(self.class_weight, str):
            return self._balanced(problem)
        return problem.weighted(problem.listed_weights(self.class_weight))

    def _balanced(self, problem: Problem) -> Problem:
        return problem.weighted(problem.balancing_weights())

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        classes = fitted.labels
        n_classes = [len(labels) for labels in classes]
        is_single = len(classes) == 1
        return super()._attributes_of(fitted) | {
            "classes_": classes[0] if is_single else classes,
            "n_classes_": n_classes[0] if is_single else n_classes,
        }

    def _state_in(self, attributes: dict[str, Any]) -> Fitted:
        fitted, shown = super()._state_in(attributes), attributes["classes_"]
        if shown is fitted.labels[0] or shown is fitted.labels:
            return fitted
        renamed = [shown] if len(fitted.labels) == 1 else shown
        return replace(fitted, renamed_classes=list(map(np.asarray, renamed)))


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Model):
    """Predicts the values in the leaves."""

    criterion: Any = "squared_error"

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict the targets.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
        """
        return squeezed(self._predict_values(self._state(), X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute R², the share of the variance of y that `predict` explains."""
        _refuse_to_score(self._state())
        refuse_unmatched_rows(X=X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))

    def _read_targets(self, y: Any, n_rows: int) -> Targets:
        return read_numbers(y, n_rows)
