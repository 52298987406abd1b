"""What tells a classifier from a regressor: its targets, its criteria and its answers."""

import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from .._fitted.state import by_output, one_or_all, squeezed
from .._intake import (
    Problem,
    Targets,
    read_classes,
    read_numbers,
    refuse_respelt_classes,
    refuse_unmatched_rows,
)
from . import methods
from .base import Model
from .declaration import with_parameters

Shares: TypeAlias = NDArray[np.float64] | list[NDArray[np.float64]]


@with_parameters
class Classifier(ClassifierMixin, Model):
    """Predicts labels from the class shares in the leaves."""

    criterion: Any = "gini"
    class_weight: Any = None

    _score_out_of_bag = methods.score_out_of_bag
    expected_value_ = property(methods.expected_value)
    shap_values = methods.shap_values
    shap_explanation = methods.shap_explanation
    to_sklearn = methods.to_sklearn
    to_onnx = methods.to_onnx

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
            labels: NDArray[Any] = fitted.labels[0].take(values.argmax(1))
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
        shares: Shares = one_or_all(
            by_output(self._predict_values(fitted, X), fitted.classes or [])
        )
        return shares

    def predict_log_proba(self, X: Any) -> Shares:
        """Predict the logarithm of `predict_proba`."""
        shares = self.predict_proba(X)
        return [np.log(each) for each in shares] if isinstance(shares, list) else np.log(shares)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the share of the rows, or of their weight, that `predict` gets right."""
        fitted = self._state()
        methods.refuse_to_score(fitted)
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
        return problem.with_class_weight(None if self._balances_each_tree() else self.class_weight)

    # The rest serves only forests.

    def _balances_each_tree(self) -> bool:
        return bool(self.class_weight == "balanced_subsample" and self.bootstrap)

    def _check_problem(self, problem: Problem) -> None:
        n_classes = [len(labels) for labels in problem.classes or ()]
        if self.oob_score and len(n_classes) > 1 and set(n_classes) != {2}:
            raise ValueError(
                "The type of target cannot be used to compute OOB estimates: with several "
                f"outputs each must have two classes, but they have {n_classes}."
            )
        if self.warm_start and isinstance(self.class_weight, str):
            warnings.warn(
                'class_weight presets "balanced" or "balanced_subsample" are not recommended for '
                "warm_start if the fitted data differs from the full dataset: each fit balances "
                "only its own y. Pass a dict of weights instead.",
                stacklevel=4,
            )


@with_parameters
class Regressor(RegressorMixin, Model):
    """Predicts the values in the leaves."""

    criterion: Any = "squared_error"

    score = methods.r2
    _score_out_of_bag = methods.score_out_of_bag
    expected_value_ = property(methods.expected_value)
    shap_values = methods.shap_values
    shap_explanation = methods.shap_explanation
    to_sklearn = methods.to_sklearn
    to_onnx = methods.to_onnx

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

    def _read_targets(self, y: Any, n_rows: int) -> Targets:
        return read_numbers(y, n_rows)
