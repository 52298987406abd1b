"""Which estimator of scikit-learn stands for which of ours."""

import copy
from collections.abc import Collection
from typing import Any

from sklearn import ensemble, tree

NAMESAKES: dict[str, Any] = {
    family + task: getattr(module, family + task)
    for module, families in (
        (tree, ("DecisionTree", "ExtraTree")),
        (ensemble, ("RandomForest", "ExtraTrees")),
    )
    for family in families
    for task in ("Classifier", "Regressor")
}
SKLEARN_OF = NAMESAKES | {"RandomForestQuantileRegressor": ensemble.RandomForestRegressor}


def convertible_name(model: Any, known: Collection[type]) -> str:
    """Name the model's class among `known`, or a base of it that predicts the same."""
    own = type(model)
    base = next((cls for cls in own.__mro__ if cls in known), None)
    if base is None or any(
        getattr(own, method, None) is not getattr(base, method, None)
        for method in ("predict", "predict_proba")
    ):
        library = next(iter(known)).__module__.partition(".")[0]
        raise TypeError(
            f"{own.__module__}.{own.__name__} can't be converted: it does not predict as one of "
            f"{library}'s {', '.join(cls.__name__ for cls in known)}."
        )
    return base.__name__


def counterpart(estimator_class: Any, given: dict[str, Any]) -> Any:
    """Make an unfitted estimator, with those of the other library's parameters that it has."""
    other = estimator_class()
    shared = given.keys() & other.get_params(deep=False).keys()
    own = {x: given[x] if x == "criterion" else copy.deepcopy(given[x]) for x in shared}
    return other.set_params(**own)
