"""What a fitted model's predictions rest on: which features, and which training rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Bunch

from . import _core
from ._fitted.state import Fitted, refuse_other_than_y
from ._fitted.survival import TIMES
from ._intake import Matrix, features_as_passed, read_classes, read_numbers
from ._progress import Progress

CLASS_SCORES = ("accuracy", "roc_auc", "neg_brier_score")
NUMBER_SCORES = ("r2", "neg_mean_squared_error", "neg_mean_absolute_error")


def expected_value(fitted: Fitted) -> float | NDArray[np.float64]:
    values = _core.expected_values(fitted.forest)
    return values if _explains_several(fitted.forest) else float(values[0])


def shap_values(
    fitted: Fitted, X: Any, estimator_name: str, n_threads: int, progress: Progress
) -> NDArray[np.float64]:
    """Compute path-dependent SHAP values, in the order of the columns of X."""
    values = shap_values_of(fitted, fitted.read(X, estimator_name), n_threads, progress)
    return values[:, features_as_passed(X, fitted.schema)]


def shap_values_of(
    fitted: Fitted, matrix: Matrix, n_threads: int, progress: Progress
) -> NDArray[np.float64]:
    with progress as on_progress:
        values = _core.shap_values(fitted.forest, matrix, n_threads, on_progress)
    return values if _explains_several(fitted.forest) else values[..., 0]


def _explains_several(forest: _core.Forest) -> bool:
    return bool(forest.n_classes) or forest.n_outputs > 1


def _scoring_for(fitted: Fitted, scoring: str | None) -> _core.Scoring:
    if TIMES in fitted.arrays:
        return _core.Scoring.concordance
    way_out = "Use sklearn.inspection.permutation_importance with a scoring of your own."
    refuse_other_than_y(fitted.criterion_not_of_y, "Out-of-bag permutation importance", way_out)
    names = CLASS_SCORES if fitted.classes else NUMBER_SCORES
    if scoring is not None and scoring not in names:
        raise ValueError(f"scoring must be one of {names}, but is {scoring!r}. {way_out}")
    return _core.Scoring[scoring or names[0]]


def permutation_importance(
    fitted: Fitted,
    X: Any,
    y: Any,
    entry: NDArray[np.float64] | None,
    scoring: str | None,
    seed: int,
    estimator_name: str,
    n_threads: int,
    progress: Progress,
) -> Bunch:
    chosen = _scoring_for(fitted, scoring)
    if (bags := fitted.drawn_bags) is None:
        raise ValueError(
            "This forest has no out-of-bag rows that it knows of. Fit all its trees with "
            "Hornbeam, on one table and with bootstrap=True, or use "
            "sklearn.inspection.permutation_importance on rows held out."
        )
    matrix = fitted.read(X, estimator_name)
    if matrix.shape[0] != bags.n_rows:
        raise ValueError(
            f"X has {matrix.shape[0]} rows, but the forest was fitted on {bags.n_rows}. "
            "Out-of-bag importance needs the training data."
        )
    given = (read_classes if fitted.classes else read_numbers)(y, bags.n_rows)
    numbered = given.numbered_as(fitted.classes) or given.numbered_as(fitted.labels)
    if numbered is None:
        raise ValueError(
            f"y must have the classes of the training data, {fitted.classes}, but it has "
            f"{given.classes}."
        )
    targets = _core.Targets(numbered.values, [], bags.weights, entry)
    if not bags.suits(targets.checksum()):
        raise ValueError(
            "y is not the target that the forest was fitted on, in the same order. Out-of-bag "
            "importance needs the training data."
        )
    with progress as on_progress:
        drops = _core.oob_permutation_importances(
            fitted.forest, matrix, targets, bags.bagging(), chosen, seed, n_threads, on_progress
        )
    passed = features_as_passed(X, fitted.schema)
    drops, names = drops[:, passed], fitted.schema.names
    scored = drops[~np.isnan(drops[:, 0])]
    if not len(scored):
        raise ValueError(
            "No tree left a row out, or enough of them for this score. Fit on more rows, or lower "
            "max_samples."
        )
    return Bunch(
        importances_mean=scored.mean(axis=0),
        importances_std=scored.std(axis=0),
        importances=drops.T,
        feature_names=None if names is None else np.array(names, object)[passed],
    )


def forest_weights(
    fitted: Fitted, X: Any, X_train: Any, estimator_name: str, n_threads: int
) -> sparse.csr_array:
    if (bagging := fitted.bagging()) is None:
        raise ValueError(
            "This forest does not know the rows of its trees. Fit all of them with Hornbeam, on "
            "one table in memory."
        )
    rows, training = fitted.read(X, estimator_name), fitted.read(X_train, estimator_name)
    parts = _core.forest_weights(fitted.forest, rows, training, bagging, n_threads)
    return sparse.csr_array(parts, (rows.shape[0], training.shape[0]))
