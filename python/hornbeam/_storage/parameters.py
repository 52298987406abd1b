"""An estimator's parameters as JSON."""

import json
from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any, TypeAlias

import numpy as np

from .._unpickle import SavedByName

Parameters: TypeAlias = dict[str, Any]

_TREES_KEY = "estimators_"


class _NotDataError(Exception):
    pass


def encode_parameters(parameters: Parameters, by_tree: Sequence[Parameters]) -> bytes:
    """Write the parameters that are plain data, and the names of the others.

    Those of the trees are left out if they are the forest's own.
    """
    written = _write(parameters)
    runs = [(len(list(run)), each) for each, run in groupby(map(_write, by_tree))]
    if any(not each.items() <= written.items() for _, each in runs):
        written[_TREES_KEY] = runs
    return json.dumps(written, separators=(",", ":")).encode()


def decode_parameters(text: bytes, n_trees: int) -> tuple[Parameters, tuple[Parameters, ...]]:
    written = json.loads(text or b"{}")
    runs = written.pop(_TREES_KEY, []) if isinstance(written, dict) else []
    counts = [count for count, _ in runs]
    if runs and (sum(counts) != n_trees or min(counts) < 1):
        raise ValueError("it needs one set of parameters for each tree")
    return _read(written), tuple(chain.from_iterable([_read(each)] * n for n, each in runs))


def _write(parameters: Parameters) -> dict[str, Any]:
    written = {}
    for name, value in parameters.items():
        try:
            written[name] = _to_json(value)
        except _NotDataError:
            written[name] = {"object": _name_of(value)}
    return written


def _read(written: Any) -> Parameters:
    if not isinstance(written, dict):
        raise ValueError("its parameters are no JSON object")
    return {name: _from_json(value) for name, value in written.items()}


def _name_of(value: Any) -> str:
    if isinstance(value, SavedByName):
        return value.name
    return str(getattr(value, "__name__", type(value).__name__))


def _to_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.bool_ | np.integer | np.float32 | np.float16):
        return value.item()
    if isinstance(value, list):
        return [_to_json(item) for item in value]
    if isinstance(value, tuple | range):
        return {"tuple": _to_json(list(value))}
    if isinstance(value, dict):
        return {"dict": _to_json([list(pair) for pair in value.items()])}
    if hasattr(value, "__array__") and np.ndim(value) == 1:
        return {"array": _to_json(np.asarray(value).tolist())}
    raise _NotDataError


def _from_json(value: Any) -> Any:
    match value:
        case list():
            return [_from_json(item) for item in value]
        case {"object": str(name)}:
            return SavedByName(name)
        case {"tuple": list(items)}:
            return tuple(_from_json(items))
        case {"dict": list(pairs)}:
            return dict(_from_json(pairs))
        case {"array": list(items)}:
            is_numeric = all(isinstance(item, int | float) for item in items)
            return np.array(items) if is_numeric else np.fromiter(_from_json(items), object)
        case dict():
            raise ValueError("a parameter has an unknown form")
    return value
