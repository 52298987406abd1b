"""From scikit-learn's fitted trees and forests to ours."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._estimators.fitted import Fitted, OutOfBag
from .._intake import Column, Schema
from .counterparts import HORNBEAM_OF, counterpart
from .float32 import with_cast_folded_in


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
    """
    converted = counterpart(model, HORNBEAM_OF)
    check_is_fitted(model)
    classes = None
    if is_classifier(model):
        outputs = [model.classes_] if model.n_outputs_ == 1 else model.classes_
        classes = [np.array(labels) for labels in outputs]
    members = getattr(model, "estimators_", [model])
    n_classes = [len(labels) for labels in classes or ()]
    forest = _core.Forest.joined([_read_tree(member, n_classes) for member in members])
    names = tuple(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    schema = Schema(names, (Column(),) * model.n_features_in_)
    converted._set_fitted(
        Fitted(forest, schema, classes, int(members[0].max_features_), None, _out_of_bag(model))
    )
    return converted


def _read_tree(member: Any, n_classes: list[int]) -> _core.Forest:
    tree = member.tree_
    copied = ("children_left", "children_right", "feature", "missing_go_to_left", "impurity")
    copied_counts = ("n_node_samples", "weighted_n_node_samples")
    arrays = {name: getattr(tree, name) for name in copied + copied_counts} | {
        "threshold": with_cast_folded_in(tree.threshold),
        "gain": _gains(tree),
        "value": tree.value[:, np.arange(tree.max_n_classes) < tree.n_classes[:, None]],
    }
    seed = int(member.random_state) if isinstance(member.random_state, Integral) else 0
    return _core.tree_from_arrays(arrays, tree.n_features, n_classes, seed)


def _gains(tree: Any) -> NDArray[np.float64]:
    """Compute each split's fall in weighted impurity. The entries of leaves mean nothing."""
    weights = tree.weighted_n_node_samples
    losses = tree.impurity * weights / weights[0]
    return np.asarray(losses - losses[tree.children_left] - losses[tree.children_right])


def _out_of_bag(model: Any) -> OutOfBag | None:
    if not hasattr(model, "oob_score_"):
        return None
    values = model.oob_decision_function_ if is_classifier(model) else model.oob_prediction_
    # scikit-learn has the outputs last, where we have the classes of each output side by side.
    return OutOfBag(values.reshape(len(values), -1, order="F").copy(), float(model.oob_score_))
