"""From our fitted trees and forests to scikit-learn's."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.tree._tree import NODE_DTYPE, Tree

from .._estimators import parameters
from .._estimators.base import Model
from .._estimators.ensemble import Ensemble
from .._estimators.fitted import Fitted
from .._estimators.tree_view import TreeView
from .._intake import Schema
from .._unpickle import SavedByName
from .counterparts import SKLEARN_OF, counterpart
from .float32 import rounded_down
from .sklearn_encoding import Encoding
from .sklearn_layout import BITSET, LEAF, NUMERIC, holds_categories

_SKLEARN_CRITERIA = ("gini", "entropy", "log_loss", "squared_error", "absolute_error", "poisson")
_SHARED_ATTRIBUTES = (
    "classes_",
    "feature_names_in_",
    "max_features_",
    "n_classes_",
    "n_features_in_",
    "n_outputs_",
    "oob_decision_function_",
    "oob_prediction_",
    "oob_score_",
)


def to_sklearn(model: Model) -> Any:
    """Make scikit-learn's estimator, which shares no memory with `model`."""
    fitted = model._state()
    converted = _without_trees(model, fitted)
    encoding = Encoding.of(fitted) if holds_categories(NODE_DTYPE) else None
    if encoding:
        vars(converted).update(encoding.attributes(is_member=False))
    if not isinstance(model, Ensemble):
        converted.tree_ = _write_tree(fitted, encoding)
        return converted

    converted.estimator_ = clone(converted.estimator)
    converted.estimators_ = []
    for member in model._members(fitted):
        state = member._state()
        tree = _without_trees(member, state)
        if encoding:
            vars(tree).update(encoding.attributes(is_member=True))
        tree.tree_ = _write_tree(state, encoding)
        vars(tree).pop("feature_names_in_", None)  # The forest hands its trees bare arrays.
        converted.estimators_.append(tree)
    return converted


def _without_trees(model: Model, fitted: Fitted) -> Any:
    converted = counterpart(model, SKLEARN_OF)
    if converted.criterion not in _SKLEARN_CRITERIA:
        converted.criterion = "gini" if is_classifier(model) else "squared_error"
    for name, value in converted.get_params(deep=False).items():
        if isinstance(value, SavedByName):
            setattr(converted, name, True if name == "oob_score" else None)
    if isinstance(converted.random_state, np.random.Generator):
        converted.random_state = parameters.seed(converted.random_state)
    for name, value in model._attributes_of(fitted).items():
        if name in _SHARED_ATTRIBUTES:
            setattr(converted, name, copy.deepcopy(value))
    return converted


def _write_tree(fitted: Fitted, encoding: Encoding | None) -> Any:
    view = TreeView(fitted.forest, fitted.schema)
    _refuse_unreadable_features(view, fitted.schema, reads_categories=encoding is not None)
    nodes = np.zeros(view.node_count, NODE_DTYPE)
    nodes["left_child"], nodes["right_child"] = view.children_left, view.children_right
    for name in ("feature", "missing_go_to_left", "n_node_samples", "weighted_n_node_samples"):
        nodes[name] = getattr(view, name)
    nodes["threshold"] = rounded_down(view.threshold)  # Tools cast these as well as the input.
    nodes["impurity"] = _impurities(view)
    if encoding:
        is_categorical = np.isnan(view.threshold)
        nodes["split_kind"] = np.select([view.feature < 0, is_categorical], [LEAF, BITSET], NUMERIC)
        nodes["left_cat_bitset"] = encoding.bitsets(fitted.forest.tree(0))
        nodes["threshold"][is_categorical] = -np.inf
        tree = Tree(view.n_features, view.n_classes, view.n_outputs, encoding.counts)
    else:
        tree = Tree(view.n_features, view.n_classes, view.n_outputs)
    tree.__setstate__(
        {
            "max_depth": view.max_depth,
            "node_count": view.node_count,
            "nodes": nodes,
            "values": view.value,
        }
    )
    return tree


def _impurities(view: TreeView) -> NDArray[np.float64]:
    """Stand in for a criterion that has none, so that scikit-learn finds the same importances."""
    if not np.isnan(view.impurity).any():
        return view.impurity
    gains_below = view.gain.copy()
    left, right, weights = view.children_left, view.children_right, view.weighted_n_node_samples
    for node in np.flatnonzero(left >= 0)[::-1]:
        gains_below[node] += gains_below[left[node]] + gains_below[right[node]]
    return np.asarray(gains_below * weights[0] / weights)


def _refuse_unreadable_features(view: TreeView, schema: Schema, reads_categories: bool) -> None:
    for feature in [] if schema.is_numeric else np.unique(view.feature[view.feature >= 0]):
        kind = schema.columns[feature].kind
        name = repr(schema.names[feature]) if schema.names else feature
        if kind == "category" and not reads_categories:
            raise ValueError(
                f"The model splits the categorical feature {name} into sets of levels, which "
                "the trees of scikit-learn 1.9 can't express. Use scikit-learn 1.10, to_onnx() or "
                "save(), or encode the feature as numbers and fit again."
            )
        if kind not in ("number", "category"):
            raise ValueError(
                f"The model splits on feature {name}, a {kind}, which scikit-learn's trees can't "
                "read. Use to_onnx() or save(), or convert the feature to numbers and fit again."
            )
