"""All of a fitted model but its trees, in the form that the core writes and reads."""

import json
from dataclasses import replace
from itertools import count, takewhile
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._fitted.state import Bags, Fitted, OutOfBag
from .._intake.schema import Column, Kind, Schema
from .labels import (
    are_sorted,
    decode_classes,
    decode_labels,
    decode_text,
    encode_classes,
    encode_labels,
    encode_text,
)
from .parameters import encode_parameters

_KINDS: tuple[Kind, ...] = ("number", "category", "date", "duration", "empty")
"""In the order of their codes in a file."""
Facts: TypeAlias = dict[bytes, bytes]

KEEPS_CLASS_ORDER = b"keeps_class_order"
_HEADERS = b"headers"
_BOOLEANS = b"boolean_features"
_WITH_MISSING = b"features_with_missing_values"
_OTHER_SPELLINGS = b"other_spellings"
_CHECKSUM_OF_Y = b"checksum_of_y"
_CRITERION_NOT_OF_Y = b"criterion_not_of_y"
_OUTPUT_NAME = b"output_name.%d"

# Each lists the features whose column has this value in this field. They apply to these kinds.
_FEATURE_LISTS = {
    b"ordered_features": ("is_ordered", True, {"category"}),
    b"features_with_recurring_levels": ("levels_recur", True, {"category"}),
    b"features_omitting_text": ("omits_text", True, {"category", "empty"}),
    b"features_omitting_numbers": ("omits_numbers", True, {"category", "empty"}),
    b"features_with_zone": ("has_zone", True, {"date"}),
    b"features_without_zone": ("has_zone", False, {"date"}),
}


def describe(estimator: str, parameters: dict[str, Any], fitted: Fitted) -> "_core.Description":
    """Gather what a file holds beside the trees."""
    schema = fitted.schema
    return {
        "estimator": estimator.encode(),
        "parameters": encode_parameters(parameters, fitted.tree_parameters),
        "names": [encode_text(name) for name in schema.names or ()],
        "columns": [(_KINDS.index(x.kind), encode_labels(x.levels)) for x in schema.columns],
        "classes": [encode_classes(output) for output in fitted.classes or ()],
        "arrays": [_encode_array(name, array) for name, array in _arrays_of(fitted).items()],
        "facts": _facts_of(fitted),
    }


def fitted_of(forest: _core.Forest, description: "_core.Description") -> Fitted:
    """Undo `describe`, refusing parts that do not suit each other."""
    schema = Schema(
        tuple(map(decode_text, description["names"])) or None,
        tuple(Column(_KINDS[kind], tuple(decode_labels(x))) for kind, x in description["columns"]),
    )
    classes = [decode_classes(*output) for output in description["classes"]]
    arrays = {
        name.decode(): np.frombuffer(data, f"<{kind}{size}").astype(f"{kind}{size}").reshape(shape)
        for name, kind, size, shape, data in description["arrays"]
    }
    n_rows = _take_count(arrays, "n_rows") or None
    if n_rows and n_rows > _core.MOST_ROWS_OR_FEATURES:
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
    return _with_facts(fitted, description["facts"])


def _arrays_of(fitted: Fitted) -> dict[str, NDArray[Any]]:
    arrays: dict[str, Any] = {
        "max_features": np.uint64(fitted.max_features),
        "is_member": fitted.is_member or None,
        "n_rows": None if fitted.n_rows is None else np.uint64(fitted.n_rows),
    }
    if fitted.bags is not None:
        if fitted.bags.n_draws is not None:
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
    if not arrays.keys() & {"bags.n_draws", "bags.weights", "bags.groups"}:
        return None
    n_draws = _take_count(arrays, "bags.n_draws") if "bags.n_draws" in arrays else None
    weights = _take(arrays, "bags.weights", np.float64, (n_rows,))
    groups = _take(arrays, "bags.groups", np.uint32, (n_rows,))
    bags = Bags(n_rows, weights, groups, n_draws)
    bags.bagging()  # The core checks the numbers.
    return bags


def _take_out_of_bag(arrays: dict[str, Any], n_rows: int | None, n_values: int) -> OutOfBag | None:
    shape = (n_rows or len(arrays.get("out_of_bag.values", ())), n_values)
    values = _take(arrays, "out_of_bag.values", np.float64, shape)
    score = _take(arrays, "out_of_bag.score", np.float64, ())
    if values is None and score is not None:
        raise ValueError("an out-of-bag score must come together with its values")
    return None if values is None else OutOfBag(values, None if score is None else float(score))


def _facts_of(fitted: Fitted) -> Facts:
    columns, headers = fitted.schema.columns, fitted.schema.headers
    texts = {
        name: " ".join(str(j) for j, x in enumerate(columns) if getattr(x, field) is value)
        for name, (field, value, _) in _FEATURE_LISTS.items()
    }
    texts[_HEADERS] = "" if headers is None else json.dumps(headers, separators=(",", ":"))
    if any(spellings := [column.other_spellings for column in columns]):
        texts[_OTHER_SPELLINGS] = json.dumps(spellings, separators=(",", ":"))
    texts[_CRITERION_NOT_OF_Y] = fitted.criterion_not_of_y or ""
    texts[KEEPS_CLASS_ORDER] = "" if all(map(are_sorted, fitted.classes or ())) else "1"
    if fitted.bags is not None and fitted.bags.checksum_of_y is not None:
        texts[_CHECKSUM_OF_Y] = str(fitted.bags.checksum_of_y)
    texts[_BOOLEANS] = " ".join(map(str, sorted(fitted.schema.booleans)))
    texts = {name: text for name, text in texts.items() if text}
    texts |= {_OUTPUT_NAME % j: name for j, name in enumerate(fitted.output_names)}
    if fitted.schema.with_missing is not None:
        texts[_WITH_MISSING] = " ".join(map(str, sorted(fitted.schema.with_missing)))
    return {name: encode_text(text) for name, text in texts.items()}


def _with_facts(fitted: Fitted, facts: Facts) -> Fitted:
    """Undo `_facts_of`. Names that this release does not know are skipped."""
    columns = _with_spellings(_with_feature_lists(list(fitted.schema.columns), facts), facts)
    schema = replace(fitted.schema, columns=tuple(columns), headers=_headers(facts, len(columns)))
    schema = replace(schema, booleans=frozenset(map(int, facts.get(_BOOLEANS, b"").split())))
    if _WITH_MISSING in facts:
        schema = replace(schema, with_missing=frozenset(map(int, facts[_WITH_MISSING].split())))
    bags = fitted.bags
    if bags is not None and _CHECKSUM_OF_Y in facts:
        bags = replace(bags, checksum_of_y=int(facts[_CHECKSUM_OF_Y]))
    criterion = decode_text(facts.get(_CRITERION_NOT_OF_Y, b"")) or None
    names = _output_names(facts, fitted)
    return replace(
        fitted, schema=schema, bags=bags, criterion_not_of_y=criterion, output_names=names
    )


def _output_names(facts: Facts, fitted: Fitted) -> tuple[str, ...]:
    keys = list(takewhile(facts.__contains__, (_OUTPUT_NAME % j for j in count())))
    if keys and (fitted.classes or len(keys) != fitted.forest.n_outputs):
        raise ValueError("the output names must be one for each number that a regressor predicts")
    return tuple(decode_text(facts[key]) for key in keys)


def _with_feature_lists(columns: list[Column], facts: Facts) -> list[Column]:
    for name, (field, value, kinds) in _FEATURE_LISTS.items():
        for feature in map(int, facts.get(name, b"").split()):
            if not 0 <= feature < len(columns):
                raise ValueError(f"{name.decode()} lists feature {feature}, which does not exist")
            if columns[feature].kind in kinds:  # A C++ program may have described it anew.
                columns[feature] = replace(columns[feature], **{field: value})  # type: ignore[arg-type]
    return columns


def _with_spellings(columns: list[Column], facts: Facts) -> list[Column]:
    if _OTHER_SPELLINGS not in facts:
        return columns
    lists = json.loads(facts[_OTHER_SPELLINGS])
    is_shaped = isinstance(lists, list) and list(map(type, lists)) == [list] * len(columns)
    if not is_shaped or not all(isinstance(text, str) for texts in lists for text in texts):
        raise ValueError("the other spellings must be a list of texts for each feature")
    return list(map(Column.spelt_also, columns, lists))


def _headers(facts: Facts, n_features: int) -> tuple[str, ...] | None:
    if _HEADERS not in facts:
        return None
    headers = json.loads(facts[_HEADERS])
    if not isinstance(headers, list) or list(map(type, headers)) != [str] * n_features:
        raise ValueError("the headers must be one text for each feature")
    return tuple(headers)
