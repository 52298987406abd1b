"""Permutation importance from the rows that each tree left out."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .. import _core
from .._intake import features_as_passed
from . import parameters
from .base import Model
from .fitted import refuse_other_than_y


class PermutationImportance(Model):
    """Measures what a forest's features are worth on rows that its trees did not see."""

    def oob_permutation_importance(self, X: Any, y: Any, *, random_state: Any = 0) -> Bunch:
        """Measure how far each tree's out-of-bag score drops when a feature is shuffled.

        The score is accuracy or R², averaged over the outputs, and rows count by their training
        weights. Unlike `feature_importances_`, this gives noise no credit.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            The data that `fit` was given, with the rows in the same order.
        random_state : int, RandomState, Generator or None, default=0
            Seeds the shuffles.

        Returns
        -------
        Bunch
            `importances`, of shape (n_features, n_estimators), with NaN for a tree that left no
            row out; and `importances_mean` and `importances_std` over the other trees. Features
            are in the order of the columns of `X`, and `feature_names` lists them if the model has
            names.
        """
        fitted = self._state()
        refuse_other_than_y(
            fitted.criterion_not_of_y,
            "Out-of-bag permutation importance",
            "Use sklearn.inspection.permutation_importance with a scoring of your own.",
        )
        if fitted.bags is None:
            raise ValueError(
                "This forest has no out-of-bag rows that it knows of. Fit all its trees with "
                "Hornbeam, on one table and with bootstrap=True, or use "
                "sklearn.inspection.permutation_importance on rows held out."
            )
        matrix = self._read(fitted, X)
        if matrix.shape[0] != fitted.bags.n_rows:
            raise ValueError(
                f"X has {matrix.shape[0]} rows, but the forest was fitted on {fitted.bags.n_rows}. "
                "Out-of-bag importance needs the training data."
            )
        given = self._read_targets(y, fitted.bags.n_rows)
        numbered = given.numbered_as(fitted.classes) or given.numbered_as(fitted.labels)
        if numbered is None:
            raise ValueError(
                f"y must have the classes of the training data, {fitted.classes}, but it has "
                f"{given.classes}."
            )
        targets = _core.Targets(numbered.values, [], fitted.bags.weights)
        if not fitted.bags.suits(targets.checksum()):
            raise ValueError(
                "y is not the target that the forest was fitted on, in the same order. Out-of-bag "
                "importance needs the training data."
            )
        with self._progress("Permutation importance") as on_progress:
            drops = _core.oob_permutation_importances(
                fitted.forest,
                matrix,
                targets,
                fitted.bags.bagging(),
                parameters.seed(random_state),
                self._n_threads(),
                on_progress,
            )
        passed = features_as_passed(X, fitted.schema)
        drops, names = drops[:, passed], fitted.schema.names
        scored = drops[~np.isnan(drops[:, 0])]
        if not len(scored):
            raise ValueError("No tree left a row out. Fit on more rows, or lower max_samples.")
        return Bunch(
            importances_mean=scored.mean(axis=0),
            importances_std=scored.std(axis=0),
            importances=drops.T,
            feature_names=None if names is None else np.array(names, object)[passed],
        )
