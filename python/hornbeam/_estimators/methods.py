"""Methods that suit only some estimators. A class takes one by assigning it in its body."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score
from sklearn.utils import Bunch

from .. import _explain
from .._display.shap_explanation import explanation_of
from .._exchange.sklearn_layout import SKLEARN_OF, convertible_name
from .._fitted.state import Fitted, refuse_other_than_y
from .._intake import Problem, refuse_unmatched_rows
from .._intake.parameters import seed
from .._unpickle import ESTIMATORS
from .base import Model
from .scorers import score_values

if TYPE_CHECKING:
    import onnx
    import shap


def refuse_to_score(fitted: Fitted) -> None:
    way_out = "Judge its predictions by a metric of your own, which a search takes as scoring=."
    refuse_other_than_y(fitted.criterion_not_of_y, "score", way_out)


def r2(self: Model, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Compute R², the share of the variance of y that `predict` explains."""
    refuse_to_score(self._state())
    refuse_unmatched_rows(X=X, y=y, sample_weight=sample_weight)
    return float(r2_score(y, self.predict(X), sample_weight=sample_weight))


def score_out_of_bag(self: Model, values: NDArray[np.float64], problem: Problem) -> float:
    return score_values(self.oob_score, values, problem)


def expected_value(self: Model) -> float | NDArray[np.float64]:
    """Give the prediction with no feature known: the leaves' mean, by their training weight.

    A number, or one for each entry on the last axis of `shap_values`.
    """
    return _explain.expected_value(self._state())


def shap_values(self: Model, X: Any) -> NDArray[np.float64]:
    """Compute how far each feature moved each prediction from `expected_value_`.

    These are exact path-dependent SHAP values: where a feature is taken as unknown, both
    sides of its splits count by their training weight.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_rows, n_features)

    Returns
    -------
    ndarray of shape (n_rows, n_features) or (n_rows, n_features, n_values)
        Features are in the order of the columns of `X`.
        The last axis has a regressor's outputs, if it has several, or a classifier's classes,
        output after output. The sum over the features plus `expected_value_` is the result of
        `predict` or `predict_proba`.
    """
    progress = self._progress("SHAP values")
    return _explain.shap_values(self._state(), X, type(self).__name__, self._n_threads(), progress)


def shap_explanation(self: Model, X: Any) -> "shap.Explanation":
    """Give `shap_values` in the form that the plots of the shap package take. Needs that package.

    Its `data` are numbers to plot: a category's code, a date as a year with a fraction, a
    duration in days. Its `display_data` are the labels, dates and numbers to show.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_rows, n_features)

    Returns
    -------
    shap.Explanation
        Shaped as `shap_values`. For one class of a classifier, plot `explanation[..., index]`.
    """
    fitted, name = self._state(), type(self).__name__
    matrix, progress = fitted.read(X, name), self._progress("SHAP values")
    values = _explain.shap_values_of(fitted, matrix, self._n_threads(), progress)
    return explanation_of(fitted, X, matrix, values, _explain.expected_value(fitted))


def oob_permutation_importance(
    self: Model, X: Any, y: Any, *, scoring: str | None = None, random_state: Any = 0
) -> Bunch:
    """Measure how far each tree's out-of-bag score drops when a feature is shuffled.

    The score is averaged over the outputs, and rows count by their training weights. Unlike
    `feature_importances_`, this gives noise no credit.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_rows, n_features)
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The data that `fit` was given, with the rows in the same order.
    scoring : str, optional
        For a classifier "accuracy", "roc_auc" or "neg_brier_score", and for a regressor "r2",
        "neg_mean_squared_error" or "neg_mean_absolute_error". The first is the default. With a
        rare class, accuracy shows nothing.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the shuffles.

    Returns
    -------
    Bunch
        `importances`, of shape (n_features, n_estimators), with NaN for a tree whose rows have
        no score; and `importances_mean` and `importances_std` over the other trees. Features
        are in the order of the columns of `X`, and `feature_names` lists them if the model has
        names.
    """
    return permutation_importance(self, self._state(), X, y, scoring, random_state)


def permutation_importance(
    model: Model,
    fitted: Fitted,
    X: Any,
    y: Any,
    scoring: str | None,
    random_state: Any,
    entry: Any = None,
) -> Bunch:
    name, progress = type(model).__name__, model._progress("Permutation importance")
    return _explain.permutation_importance(
        fitted, X, y, entry, scoring, seed(random_state), name, model._n_threads(), progress
    )


def to_sklearn(self: Model) -> Any:
    """Convert to scikit-learn's fitted estimator of the same name.

    It predicts the same for every float32 input. A criterion that scikit-learn lacks is
    replaced by its default, which matters only if you fit again. A quantile forest becomes a
    RandomForestRegressor, which predicts its mean.

    Returns
    -------
    estimator

    Raises
    ------
    ValueError
        If the model splits on a date, a duration or a category that scikit-learn can't
        express: any in 1.9, and in 1.10 one of over 256 levels or of both numbers and text.
    """
    from .._exchange import sklearn_export  # It is slow to load.

    name = _convertible_name(self)
    return sklearn_export.to_sklearn(self._state(), name, self.get_params(deep=False))


def to_onnx(self: Model) -> "onnx.ModelProto":
    """Convert to an ONNX model that computes in doubles. Needs the extra `onnx`.

    The input `X` takes the numeric features, with NaN for a missing value, and `text` takes the
    categories that have text labels. A regressor gives `prediction`, and a classifier `label`
    and `probabilities`, which end in `_0`, `_1` and so on if it has several outputs.

    Returns
    -------
    onnx.ModelProto
    """
    from .._exchange.onnx_export import to_onnx  # It imports onnx, which is optional.

    _convertible_name(self)
    return to_onnx(self._state(), type(self).__name__)


def _convertible_name(model: Model) -> str:
    return convertible_name(model, [ESTIMATORS[name] for name in SKLEARN_OF])
