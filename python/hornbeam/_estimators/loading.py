"""Estimators whose models were fitted elsewhere."""

import os
from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from .._exchange.sklearn_import import read_sklearn
from .._exchange.sklearn_layout import NAMESAKES, convertible_name, counterpart
from .._storage import model_file
from .._unpickle import ESTIMATORS
from .constraints import check_stored
from .forest_base import Forest


def load(path: str | os.PathLike[str], *, criterion: Any = None) -> Any:
    """Read a model that `save` wrote, in Python or in C++. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
    criterion : criterion, optional
        Takes the place of one that was saved by name. Only a `GeneralizedForest` may need it to
        predict: if its `value` is in C++, or could not be traced.

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    ValueError
        If the file is foreign, cut short, damaged, invalid, or from a newer release.
    """
    name, parameters, fitted = model_file.load(path)
    with model_file.refused_as_invalid():
        if name not in ESTIMATORS:
            raise ValueError(f"this release has no estimator {name!r}")
        if issubclass(ESTIMATORS[name], Forest):
            parameters = {"n_estimators": fitted.forest.n_trees} | parameters
        elif fitted.forest.n_trees > 1 or fitted.tree_parameters:
            raise ValueError(f"a {name} is one tree, not a forest")
        check_stored(ESTIMATORS[name], parameters, fitted.tree_parameters)
        estimator = ESTIMATORS[name](**parameters)
        if criterion is not None and "criterion" in estimator.get_params(deep=False):
            estimator.criterion = criterion
            by_tree = tuple(x | {"criterion": criterion} for x in fitted.tree_parameters)
            fitted = replace(fitted, tree_parameters=by_tree)
        if is_classifier(estimator) != bool(fitted.classes):
            raise ValueError(f"its trees are not those of a {name}")
        estimator._set_fitted(fitted)
    return estimator


def from_sklearn(model: Any) -> Any:
    """Convert a fitted tree or forest of scikit-learn.

    The result predicts as `model` does, down to its cast of the input to float32.

    Parameters
    ----------
    model : estimator
        A DecisionTree, ExtraTree, RandomForest or ExtraTrees Classifier or Regressor.

    Returns
    -------
    estimator
        Hornbeam's class of the same name, with the same parameters. Nodes are numbered in
        preorder, which differs from `model` if it was grown with `max_leaf_nodes`.

    Raises
    ------
    ValueError
        If a split is of an unknown kind, or is on a category whose levels include None or times.
    """
    name = convertible_name(model, NAMESAKES.values())
    converted = counterpart(ESTIMATORS[name], model.get_params(deep=False))
    converted._set_fitted(read_sklearn(model))
    return converted
