"""From our fitted trees and forests to scikit-learn's."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.tree._tree import NODE_DTYPE, Tree

from .._fitted.members import members_of
from .._fitted.state import Fitted
from .._fitted.tree_view import TreeView
from .._intake import Schema
from .._intake.parameters import directions, seed
from .._unpickle import SavedByName
from .sklearn_encoding import Encoding
from .sklearn_layout import (
    BITSET,
    LEAF,
    NUMERIC,
    SKLEARN_OF,
    counterpart,
    holds_categories,
    rounded_down,
)

_SKLEARN_CRITERIA = ("gini", "entropy", "log_loss", "squared_error", "absolute_error", "poisson")


def to_sklearn(fitted: Fitted, name: str, parameters: dict[str, Any]) -> Any:
    """Make scikit-learn's counterpart of a named estimator. It shares no memory with ours."""
    encoding = Encoding(fitted) if holds_categories(NODE_DTYPE) else None
    converted = _converted(SKLEARN_OF[name], parameters, fitted, encoding, is_member=False)
    if fitted.is_forest:
        converted.estimator_ = clone(converted.estimator)
        converted.estimators_ = [
            _converted(type(converted.estimator), given, state, encoding, is_member=True)
            for given, state in members_of(fitted)
        ]
    return converted


def _converted(
    cls: type, given: dict[str, Any], fitted: Fitted, encoding: Encoding | None, is_member: bool
) -> Any:
    """Convert a tree, or all of a forest but its trees."""
    converted = counterpart(cls, given)
    if converted.criterion not in _SKLEARN_CRITERIA:
        converted.criterion = "gini" if fitted.classes else "squared_error"
    for name, value in converted.get_params(deep=False).items():
        if isinstance(value, SavedByName):
            setattr(converted, name, True if name == "oob_score" else None)
    if isinstance(getattr(converted, "oob_score", None), str):
        converted.oob_score = True
    if isinstance(converted.monotonic_cst, dict):
        converted.monotonic_cst = directions(converted.monotonic_cst, fitted.schema)
    if isinstance(converted.random_state, np.random.Generator):
        converted.random_state = seed(converted.random_state)
    vars(converted).update(copy.deepcopy(fitted.attributes()))
    if encoding:
        vars(converted).update(encoding.attributes(is_member))
    if is_member:
        vars(converted).pop("feature_names_in_", None)  # The forest hands its trees bare arrays.
    if not fitted.is_forest:
        converted.tree_ = _write_tree(fitted, encoding)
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
        tree = Tree(view.n_features, view.n_classes, view.n_outputs, encoding.counts.copy())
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
        return np.asarray(view.impurity)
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
