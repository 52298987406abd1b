"""All of a fitted model but its trees, in the form that the core writes and reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._fitted.state import Bags, Fitted, OutOfBag
from .._intake.schema import Column, Kind, Schema
from . import labels
from .facts import facts_of, with_facts
from .parameters import encode_parameters

_MOST_ROWS = 2**30
_KINDS: tuple[Kind, ...] = ("number", "category", "date", "duration", "empty")
"""In the order of their codes in a file."""


def describe(estimator: str, parameters: dict[str, Any], fitted: Fitted) -> "_core.Description":
    """Gather what a file holds beside the trees."""
    schema = fitted.schema
    return {
        "estimator": estimator.encode(),
        "parameters": encode_parameters(parameters, fitted.tree_parameters),
        "names": [labels.encode_text(name) for name in schema.names or ()],
        "columns": [(_KINDS.index(x.kind), labels.encode_labels(x.levels)) for x in schema.columns],
        "classes": [labels.encode_classes(output) for output in fitted.classes or ()],
        "arrays": [_encode_array(name, array) for name, array in _arrays_of(fitted).items()],
        "facts": facts_of(fitted),
    }


def fitted_of(forest: _core.Forest, description: "_core.Description") -> Fitted:
    """Undo `describe`, refusing parts that do not suit each other."""
    schema = Schema(
        tuple(map(labels.decode_text, description["names"])) or None,
        tuple(
            Column(_KINDS[kind], tuple(labels.decode_labels(x)))
            for kind, x in description["columns"]
        ),
    )
    classes = [labels.decode_classes(*output) for output in description["classes"]]
    arrays = {
        name.decode(): np.frombuffer(data, f"<{kind}{size}").astype(f"{kind}{size}").reshape(shape)
        for name, kind, size, shape, data in description["arrays"]
    }
    n_rows = _take_count(arrays, "n_rows") or None
    if n_rows and n_rows > _MOST_ROWS:
        raise ValueError(f"no model is fitted on {n_rows} rows")
    fitted = Fitted(
        forest,
        schema,
        classes or None,
        max_features=_take_count(arrays, "max_features") or forest.n_features,
        bags=_take_bags(arrays, n_rows or 0),
        out_of_bag=_take_out_of_bag(arrays, n_rows, sum(forest.n_classes) or forest.n_outputs),
        is_member=bool(_take(arrays, "is_member", np.bool_, ())),
        n_rows=n_rows,
        arrays=arrays,
    )
    return with_facts(fitted, description["facts"])


def _arrays_of(fitted: Fitted) -> dict[str, NDArray[Any]]:
    arrays: dict[str, Any] = {
        "max_features": np.uint64(fitted.max_features),
        "is_member": fitted.is_member or None,
        "n_rows": None if fitted.n_rows is None else np.uint64(fitted.n_rows),
    }
    if fitted.bags is not None:
        arrays["bags.n_draws"] = np.uint64(fitted.bags.n_draws)
        arrays["bags.weights"] = fitted.bags.weights
        arrays["bags.groups"] = fitted.bags.groups
    if fitted.out_of_bag is not None:
        arrays["out_of_bag.values"] = fitted.out_of_bag.values
        arrays["out_of_bag.score"] = fitted.out_of_bag.score
    return fitted.arrays | {name: np.asarray(x) for name, x in arrays.items() if x is not None}


def _encode_array(name: str, array: NDArray[Any]) -> tuple[bytes, str, int, list[int], bytes]:
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return name.encode(), array.dtype.kind, array.itemsize, list(array.shape), data


def _take(arrays: dict[str, Any], name: str, dtype: type, shape: tuple[int, ...]) -> Any:
    array = arrays.pop(name, None)
    if array is not None and (array.dtype != dtype or array.shape != shape):
        raise ValueError(f"the array {name} must be {np.dtype(dtype)} of shape {shape}")
    return array


def _take_count(arrays: dict[str, Any], name: str) -> int:
    return int(_take(arrays, name, np.uint64, ()) or 0)


def _take_bags(arrays: dict[str, Any], n_rows: int) -> Bags | None:
    if "bags.n_draws" not in arrays:
        return None
    weights = _take(arrays, "bags.weights", np.float64, (n_rows,))
    groups = _take(arrays, "bags.groups", np.uint32, (n_rows,))
    bags = Bags(n_rows, weights, groups, _take_count(arrays, "bags.n_draws"))
    bags.bagging()  # The core checks the numbers.
    return bags


def _take_out_of_bag(arrays: dict[str, Any], n_rows: int | None, n_values: int) -> OutOfBag | None:
    shape = (n_rows or len(arrays.get("out_of_bag.values", ())), n_values)
    values = _take(arrays, "out_of_bag.values", np.float64, shape)
    score = _take(arrays, "out_of_bag.score", np.float64, ())
    if (values is None) != (score is None):
        raise ValueError("out-of-bag values and their score must come together")
    return None if values is None else OutOfBag(values, float(score))
