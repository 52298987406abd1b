"""Which estimator of scikit-learn stands for which of ours."""

import copy
from typing import Any

from sklearn import ensemble, tree

from .._estimators import forests, quantile_forest, trees

_NAMESAKES: dict[type, type] = {
    trees.DecisionTreeClassifier: tree.DecisionTreeClassifier,
    trees.DecisionTreeRegressor: tree.DecisionTreeRegressor,
    trees.ExtraTreeClassifier: tree.ExtraTreeClassifier,
    trees.ExtraTreeRegressor: tree.ExtraTreeRegressor,
    forests.RandomForestClassifier: ensemble.RandomForestClassifier,
    forests.RandomForestRegressor: ensemble.RandomForestRegressor,
    forests.ExtraTreesClassifier: ensemble.ExtraTreesClassifier,
    forests.ExtraTreesRegressor: ensemble.ExtraTreesRegressor,
}
HORNBEAM_OF = {theirs: ours for ours, theirs in _NAMESAKES.items()}
SKLEARN_OF = _NAMESAKES | {
    quantile_forest.RandomForestQuantileRegressor: ensemble.RandomForestRegressor
}


def convertible_base(model: Any, known: dict[type, type]) -> type:
    """Find the model's class among `known`, or a base of it that predicts the same."""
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
    return base


def counterpart(model: Any, known: dict[type, type]) -> Any:
    """Make the other library's unfitted estimator, with the parameters that both have."""
    other = known[convertible_base(model, known)]()
    given = model.get_params(deep=False)
    shared = given.keys() & other.get_params(deep=False).keys()
    return other.set_params(
        **{
            name: given[name] if name == "criterion" else copy.deepcopy(given[name])
            for name in shared
        }
    )
