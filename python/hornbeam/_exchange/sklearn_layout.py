"""What Hornbeam knows of scikit-learn's trees: their classes, private nodes and float32 input."""

import copy
from collections.abc import Collection
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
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
BITSET_WORDS = 8
MOST_LEVELS = 32 * BITSET_WORDS
LEAF, NUMERIC, BITSET = -1, 0, 1
"""Values of `split_kind`."""

_OF_1_9 = {
    "left_child",
    "right_child",
    "feature",
    "threshold",
    "impurity",
    "n_node_samples",
    "weighted_n_node_samples",
    "missing_go_to_left",
}
_OF_1_10 = _OF_1_9 | {"split_kind", "left_cat_bitset"}
# Rounding treats infinity as the number that would follow the largest float32.
_PAST_FLOAT32 = 2.0**128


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


def holds_categories(node_dtype: np.dtype[Any]) -> bool:
    """Tell whether such nodes can split on a category, or raise if their layout is unknown."""
    fields = set(node_dtype.names or ())
    if fields == _OF_1_9:
        return False
    if fields == _OF_1_10 and node_dtype["left_cat_bitset"] == np.dtype(("u4", BITSET_WORDS)):
        return True
    raise ValueError(
        f"The nodes of scikit-learn {sklearn.__version__} have a layout that this release of "
        f"Hornbeam does not know: {node_dtype}. Update Hornbeam, or use scikit-learn 1.9 or 1.10."
    )


@np.errstate(over="ignore")
def rounded_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """Find the largest float32 up to each threshold, which splits all float32 as that does."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@np.errstate(over="ignore")
def with_cast_folded_in(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Find for each threshold the largest float64 whose cast to float32 does not exceed it."""
    below = rounded_down(thresholds)
    neighbours = np.array([below, np.nextafter(below, np.float32(np.inf))], np.float64)
    halfway = neighbours.clip(-_PAST_FLOAT32, _PAST_FLOAT32).mean(axis=0)
    last = np.where(halfway.astype(np.float32) == below, halfway, np.nextafter(halfway, -np.inf))
    return np.where(thresholds == np.inf, np.inf, last)
