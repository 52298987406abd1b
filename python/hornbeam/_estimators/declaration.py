"""An estimator is declared as a dataclass of its parameters, each of which is described once."""

import inspect
import textwrap
from dataclasses import dataclass, field
from typing import TypeVar, cast, dataclass_transform

from sklearn.base import ClassifierMixin

from .. import _unpickle

Class = TypeVar("Class", bound=type)

PARAMETERS = {
    "n_estimators": ("int", "The number of trees."),
    "criterion": (
        "str or criterion",
        'The loss. A classifier knows "gini" and "entropy" (or "log_loss"); a regressor '
        '"squared_error" (or "friedman_mse"), "absolute_error" and "poisson". Also one of '
        '`hornbeam.criteria`, its name in lower case as in "hellinger", or your own.',
    ),
    "splitter": ('{"best", "random"}', "Try every threshold of a feature, or a random one."),
    "max_depth": ("int or None", "The most splits between the root and a leaf."),
    "min_samples_split": ("int or float", "The fewest rows to split: a count or a share."),
    "min_samples_leaf": ("int or float", "The fewest rows in a leaf: a count or a share."),
    "min_weight_fraction_leaf": ("float", "The least share of the weight in a leaf."),
    "min_child_fraction": ("float", "The least share of a node's rows on each side of its split."),
    "max_features": (
        '{"sqrt", "log2"}, int, float or None',
        "How many features each node draws: a count, a share, or None for all. If none of them "
        "varies in the node, it draws on until one does.",
    ),
    "max_leaf_nodes": ("int or None", "The most leaves. The splits that gain most come first."),
    "min_impurity_decrease": (
        "float",
        "The least that a split must gain: its improvement times its share of the weight.",
    ),
    "ccp_alpha": ("float", "Prunes subtrees that gain no more than this for each split."),
    "monotonic_cst": (
        "array-like of shape (n_features,), dict or None",
        "For each feature, or for some by name: "
        "1 if predictions must not fall as the feature rises, -1 if they must not rise, else 0. "
        "For one output only; a classifier needs two classes, and constrains the second.",
    ),
    "categorical_features": (
        '"from_dtype" or array-like',
        "Names, indices or a mask of the columns to take as categories, besides those that hold "
        "text or have a category dtype.",
    ),
    "random_state": (
        "int, RandomState, Generator or None",
        "An int gives the same model on any machine and with any number of threads.",
    ),
    "bootstrap": ("bool", "Whether each tree draws its rows, or gets them all."),
    "max_samples": (
        "int, float or None",
        "The rows, or groups, to draw: a count or a share. None draws as many as there are, or "
        "without replacement 63.2% of them.",
    ),
    "replace": ("bool", "Whether they are drawn with replacement."),
    "honest": (
        "bool",
        "Half of a tree's rows, or groups, choose its splits, and the others fill its leaves.",
    ),
    "oob_score": (
        "bool, str or callable",
        "Score each row by the trees that left it out: by accuracy or R², by the scorer of "
        'scikit-learn with this name, such as "roc_auc", or by `metric(y_true, y_pred)`.',
    ),
    "warm_start": ("bool", "Make `fit` keep the trees that there are, and add to them."),
    "n_jobs": ("int or None", "The threads to use. None and -1 take all cores that are allowed."),
    "verbose": ("int", "Show a progress bar from the start."),
    "class_weight": (
        'dict, list of dicts, "balanced" or None',
        'Weights by label, with a dict for each output. "balanced" gives the classes equal weight, '
        'and a forest\'s "balanced_subsample" does so within each tree.',
    ),
}

ATTRIBUTES = {
    "n_features_in_": ("int", "The number of features."),
    "feature_names_in_": ("ndarray", "Only if X was a data frame with text for column names."),
    "is_categorical_": ("ndarray or None", "Which features are categorical, if any is."),
    "n_outputs_": ("int", "The number of outputs that are predicted."),
    "feature_importances_": ("ndarray", "Each feature's share of the gain of all splits."),
}
OF_SHAP = {"expected_value_": ("float or ndarray", "The prediction that `shap_values` start from.")}
OF_CLASSIFIERS = {
    "classes_": ("ndarray or list of ndarray", "The sorted labels of each output."),
    "n_classes_": ("int or sequence of int", "Their number."),
}
OF_TREES = {
    "tree_": ("TreeView", "The nodes, as arrays."),
    "max_features_": ("int", "`max_features` as a count."),
}
OF_FORESTS = {
    "estimators_": ("list", "The trees. The forest follows changes to this list."),
    "estimators_samples_": ("list of ndarray", "The rows that each tree drew."),
    "oob_score_": ("float", "With `oob_score`: the score of the rows that some tree left out."),
}
OUT_OF_BAG = ("ndarray", "With `oob_score`: from the trees that left each row out, or NaN if none.")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def with_parameters(cls: Class) -> Class:
    """Make the fields of a class parameters of its `__init__`, after those of its bases."""
    return cast(Class, dataclass(kw_only=True, eq=False, repr=False)(cls))


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def public(cls: Class) -> Class:
    """Do that, complete its docstring, and let files and pickles name the class."""
    _document(with_parameters(cls))
    _unpickle.ESTIMATORS[cls.__name__] = cls
    return cls


def _document(cls: type) -> None:
    """Add the sections Parameters and Attributes to an estimator's docstring."""
    given = inspect.signature(cls).parameters
    parameters = {
        name: (f"{kind}, default={given[name].default!r}", text)
        for name, (kind, text) in (PARAMETERS | getattr(cls, "_own_parameters", {})).items()
        if name in given
    }
    classifies = issubclass(cls, ClassifierMixin)
    attributes = ATTRIBUTES | (OF_SHAP if hasattr(cls, "shap_values") else {})
    attributes |= OF_CLASSIFIERS if classifies else {}
    if "n_estimators" in given:
        predictions = "oob_decision_function_" if classifies else "oob_prediction_"
        attributes |= OF_FORESTS | {predictions: OUT_OF_BAG}
        if "oob_score" not in given:
            del attributes["oob_score_"]
    else:
        attributes |= OF_TREES
    attributes |= getattr(cls, "_own_attributes", {})
    sections = _section("Parameters", parameters), _section("Attributes", attributes)
    cls.__doc__ = "\n\n".join([inspect.cleandoc(cls.__doc__ or ""), *sections])


def _section(title: str, entries: dict[str, tuple[str, str]]) -> str:
    lines = [title, "-" * len(title)]
    for name, (kind, text) in entries.items():
        lines += [f"{name} : {kind}", textwrap.indent(textwrap.fill(text, 84), "    ")]
    return "\n".join(lines)
