"""From scikit-learn's fitted trees and forests to ours."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._fitted.state import Fitted, OutOfBag
from .._intake import Column, Schema
from .._intake.cells import is_missing, kind_of, to_label
from .sklearn_layout import BITSET_WORDS, NUMERIC, holds_categories, with_cast_folded_in


def read_sklearn(model: Any) -> Fitted:
    """Copy a fitted tree or forest."""
    check_is_fitted(model)
    classes = None
    if is_classifier(model):
        outputs = [model.classes_] if model.n_outputs_ == 1 else model.classes_
        classes = [np.array(labels) for labels in outputs]
    members = getattr(model, "estimators_", [model])
    n_classes = [len(labels) for labels in classes or ()]
    schema = _schema(model, members)
    forest = _core.Forest.joined([_read_tree(member, schema, n_classes) for member in members])
    return Fitted(forest, schema, classes, int(members[0].max_features_), None, _out_of_bag(model))


def _schema(model: Any, members: list[Any]) -> Schema:
    names = tuple(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    columns = [Column()] * model.n_features_in_
    for feature, categories in _categories(model).items():
        is_split = any(feature in member.tree_.feature for member in members)
        name = f"feature {names[feature] if names else feature!r}"
        columns[feature] = _column(categories, name, is_split)
    return Schema(names, tuple(columns))


def _categories(model: Any) -> dict[int, NDArray[Any]]:
    """Give the labels of each categorical feature, in the order of their codes."""
    if getattr(model, "is_categorical_", None) is None:
        return {}
    features = np.flatnonzero(model.is_categorical_).tolist()
    if model._categorical_encoder is None:  # A tree of a forest reads the forest's codes.
        return {feature: np.arange(model._categorical_counts[feature]) for feature in features}
    return dict(zip(features, model._categorical_encoder.categories_, strict=True))


def _column(categories: NDArray[Any], name: str, is_split: bool) -> Column:
    cells = [cell for cell in categories if not is_missing(cell)]  # Missing values come last.
    levels = tuple(map(to_label, cells))
    if any(cell is None for cell in categories):
        obstacle = (
            "scikit-learn took None for a level, apart from NaN and unseen labels, which Hornbeam "
            "can't tell from it. Replace None or null with NaN, or with a label"
        )
    elif {kind_of(cell.__class__) for cell in cells} & {"date", "duration"}:
        obstacle = "Hornbeam takes no date or duration for a category. Convert them to text"
    elif len(set(levels)) < len(levels):
        obstacle = "two of its levels are written alike. Convert them to distinct texts"
    else:
        return Column("category", levels) if levels else Column("empty")
    if is_split:
        raise ValueError(f"The splits on {name} can't be converted: {obstacle}, and fit again.")
    return Column("empty")


def _read_tree(member: Any, schema: Schema, n_classes: list[int]) -> _core.Forest:
    tree = member.tree_
    nodes = tree.__getstate__()["nodes"]
    copied = ("children_left", "children_right", "feature", "missing_go_to_left", "impurity")
    copied_counts = ("n_node_samples", "weighted_n_node_samples")
    arrays = {name: getattr(tree, name) for name in copied + copied_counts} | {
        "threshold": with_cast_folded_in(tree.threshold),
        "gain": _gains(tree),
        "value": tree.value[:, np.arange(tree.max_n_classes) < tree.n_classes[:, None]],
    }
    if holds_categories(nodes.dtype):
        arrays |= {name: nodes[name] for name in ("split_kind", "left_cat_bitset")}
    else:
        arrays["split_kind"] = np.full(len(nodes), NUMERIC)
        arrays["left_cat_bitset"] = np.zeros((len(nodes), BITSET_WORDS), np.uint32)
    seed = int(member.random_state) if isinstance(member.random_state, Integral) else 0
    return _core.tree_from_arrays(arrays, schema.n_levels, n_classes, seed)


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
