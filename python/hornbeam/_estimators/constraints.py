"""The values that each parameter may have."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer_names
from sklearn.utils._param_validation import (
    Interval,
    RealNotInt,
    StrOptions,
    validate_parameter_constraints,
)

from .._storage.parameters import Parameters
from .._unpickle import SavedByName

_SHARED: dict[str, list[Any]] = {
    "max_depth": [Interval(Integral, 1, None, closed="left"), None],
    "min_samples_split": [
        Interval(Integral, 2, None, closed="left"),
        Interval(RealNotInt, 0.0, 1.0, closed="right"),
    ],
    "min_samples_leaf": [
        Interval(Integral, 1, None, closed="left"),
        Interval(RealNotInt, 0.0, 1.0, closed="neither"),
    ],
    "min_weight_fraction_leaf": [Interval(Real, 0.0, 0.5, closed="both")],
    "max_features": [
        Interval(Integral, 1, None, closed="left"),
        Interval(RealNotInt, 0.0, 1.0, closed="right"),
        StrOptions({"sqrt", "log2"}),
        None,
    ],
    "max_leaf_nodes": [Interval(Integral, 2, None, closed="left"), None],
    "min_impurity_decrease": [Interval(Real, 0.0, None, closed="left")],
    "ccp_alpha": [Interval(Real, 0.0, None, closed="left")],
    "monotonic_cst": ["array-like", dict, None],
    "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
    "random_state": ["random_state", np.random.Generator],
}
OF_TREES = _SHARED | {
    "splitter": [StrOptions({"best", "random"})],
    "class_weight": [dict, list, StrOptions({"balanced"}), None],
}
OF_FORESTS = _SHARED | {
    "n_estimators": [Interval(Integral, 1, 2**30, closed="both")],
    "bootstrap": ["boolean"],
    "max_samples": [
        Interval(Integral, 1, None, closed="left"),
        Interval(RealNotInt, 0.0, None, closed="neither"),
        None,
    ],
    "replace": ["boolean"],
    "honest": ["boolean"],
    "min_child_fraction": [Interval(Real, 0.0, 0.5, closed="both")],
    "oob_score": ["boolean", StrOptions(set(get_scorer_names())), callable],
    "warm_start": ["boolean"],
    "n_jobs": [Interval(Integral, None, 2**30, closed="right"), None],
    "verbose": ["verbose"],
    "class_weight": [dict, list, StrOptions({"balanced", "balanced_subsample"}), None],
}
_OF_NUMBERS = ("r2", "d2_absolute", "explained_variance", "neg_m", "neg_root")
_MAY_BE_OBJECTS = {
    "categorical_features",
    "class_weight",
    "criterion",
    "monotonic_cst",
    "oob_score",
    "random_state",
}


def check_forest(forest: Any, groups: Any) -> None:
    """Raise if a forest's parameters don't suit each other."""
    scorer = forest.oob_score
    if isinstance(scorer, str) and not (is_classifier(forest) or scorer.startswith(_OF_NUMBERS)):
        raise ValueError(f"oob_score={scorer!r} scores classes, but this forest predicts numbers.")
    if forest.bootstrap:
        return
    if forest.max_samples is not None:
        raise ValueError(
            "`max_sample` cannot be set if `bootstrap=False`. Either switch to "
            "`bootstrap=True` or set `max_sample=None`."
        )
    if forest.oob_score:
        raise ValueError("Out of bag estimation only available if bootstrap=True")
    if groups is not None and not forest.honest:
        raise ValueError(
            "groups are drawn whole, so they need bootstrap=True, or else honest=True."
        )


def check_stored(
    estimator_class: Any, parameters: Parameters, by_tree: Sequence[Parameters] = ()
) -> None:
    """Raise unless a class takes the parameters that a file holds for it and for its trees."""
    name = estimator_class.__name__
    if unknown := parameters.keys() - estimator_class._get_param_names():
        raise ValueError(f"in this release {name} has no parameter {min(unknown)!r}")
    plain = {
        key: value
        for key, value in parameters.items()
        if not (key in _MAY_BE_OBJECTS and isinstance(value, SavedByName))
    }
    validate_parameter_constraints(estimator_class._parameter_constraints, plain, name)
    if parameters.get("n_jobs") is not None and not 0 < abs(parameters["n_jobs"]) < 2**31:
        raise ValueError(f"n_jobs cannot be {parameters['n_jobs']}")
    for each in by_tree:
        check_stored(estimator_class._tree_class, dict(**each, random_state=0))
