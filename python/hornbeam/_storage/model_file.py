"""Write and read a model: as a file, or as the same bytes within a pickle."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._fitted.leaves import CriterionNeededError
from .._fitted.state import Fitted
from .._threads import n_threads
from .description import KEEPS_CLASS_ORDER, describe, fitted_of
from .labels import are_sorted, are_storable
from .options import estimator_for
from .parameters import Parameters, decode_parameters

# The keys that a pickle's state has beside the estimator's own attributes. They must never change.
_FILE_KEY = "_model_file"
_CLASSES_KEY = "_class_objects"
_TREE_PARAMETERS_KEY = "_tree_parameters"


def save(
    path: str | os.PathLike[str], name: str, parameters: Parameters, fitted: Fitted, n_threads: int
) -> None:
    """Write a model, with the name and the parameters of its estimator."""
    fitted = _with_classes_as_shown(fitted)
    for labels in fitted.classes or ():
        if not are_storable(labels):
            raise ValueError(
                f"A model file cannot hold class labels such as {labels[0]!r}. Convert y to "
                "text or numbers, or pickle the model."
            )
    _core.save(fitted.forest, describe(name, parameters, fitted), _checked_path(path), n_threads)


def load(path: str | os.PathLike[str]) -> tuple[str, Parameters, Fitted]:
    """Undo `save`. Whether the name and the parameters suit an estimator is left to check."""
    forest, description = _core.load(_checked_path(path), n_threads(None))
    with refused_as_invalid():
        parameters, by_tree = decode_parameters(description["parameters"], forest.n_trees)
        fitted = replace(fitted_of(forest, description), tree_parameters=by_tree)
        name, options = estimator_for(fitted, description["facts"])
        parameters = options | parameters
        if KEEPS_CLASS_ORDER not in description["facts"]:
            fitted, parameters = _with_sorted_classes(fitted, parameters)
        return description["estimator"].decode() or name, parameters, fitted


def packed(name: str, parameters: Parameters, fitted: Fitted) -> dict[str, Any]:
    """Give the entries of a pickle's state that hold a model."""
    data = _core.to_bytes(fitted.forest, describe(name, parameters, fitted), n_threads(None))
    entries: dict[str, Any] = {_FILE_KEY: data, _TREE_PARAMETERS_KEY: fitted.tree_parameters}
    if not all(map(are_storable, fitted.classes or ())):
        entries[_CLASSES_KEY] = fitted.classes
    return entries


def unpack(state: dict[str, Any]) -> Fitted | None:
    """Take what `packed` gave out of a pickle's state, if it is there."""
    if _FILE_KEY not in state:
        return None
    forest, description = _core.from_bytes(state.pop(_FILE_KEY), n_threads(None))
    with refused_as_invalid():
        fitted = fitted_of(forest, description)
    classes = state.pop(_CLASSES_KEY, fitted.classes)
    return replace(fitted, classes=classes, tree_parameters=state.pop(_TREE_PARAMETERS_KEY, ()))


def is_unchanged(value: Any, derived: Any) -> bool:
    """Tell an attribute that follows from the model from one that its user has replaced."""
    if isinstance(derived, list):
        is_alike = isinstance(value, list) and len(value) == len(derived)
        return is_alike and all(map(is_unchanged, value, derived))
    if isinstance(derived, np.ndarray | int | float):
        return np.array_equal(value, derived, equal_nan=np.asarray(derived).dtype.kind == "f")
    return type(value) is type(derived)


@contextmanager
def refused_as_invalid() -> Iterator[None]:
    """Turn what NumPy, json and our checks raise on a file's contents into one kind of error."""
    try:
        yield
    except CriterionNeededError:
        raise
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"the model file is invalid: {error}") from error


def _with_classes_as_shown(fitted: Fitted) -> Fitted:
    """Take a replaced `classes_` for the model's own."""
    renamed = fitted.renamed_classes
    if renamed is None:
        return fitted
    counts = [len({x for x in labels.ravel().tolist() if x == x}) for labels in renamed]
    if counts != fitted.forest.n_classes or [x.shape for x in renamed] != [(n,) for n in counts]:
        raise ValueError(
            f"classes_ was replaced by {renamed}, but a model file needs one distinct label for "
            f"each of the {fitted.forest.n_classes} classes. Change it, or pickle the model."
        )
    return replace(fitted, classes=renamed, renamed_classes=None, is_member=False)


def _checked_path(path: str | os.PathLike[str]) -> str:
    text = os.fsdecode(path)
    if "\0" in text:
        raise ValueError(f"The path {text!r} holds a null character.")
    return text


def _with_sorted_classes(fitted: Fitted, parameters: Parameters) -> tuple[Fitted, Parameters]:
    """Sort a C++ program's classes, as scikit-learn's metrics expect. It changes the forest."""
    classes = fitted.classes or []
    if fitted.is_member or all(map(are_sorted, classes)):
        return fitted, parameters
    orders = [np.arange(len(x)) if are_sorted(x) else np.argsort(x) for x in classes]
    starts = np.cumsum([0, *map(len, classes[:-1])])
    sources = np.concatenate([start + order for start, order in zip(starts, orders, strict=True)])
    fitted.forest.reorder_values(sources)

    bags, out_of_bag = fitted.bags, fitted.out_of_bag
    fitted = replace(
        fitted,
        classes=[labels[order] for labels, order in zip(classes, orders, strict=True)],
        bags=bags and replace(bags, checksum_of_y=None),  # It summed the old indices.
        out_of_bag=out_of_bag and replace(out_of_bag, values=out_of_bag.values[:, sources]),
        tree_parameters=tuple(map(_for_swapped_classes, fitted.tree_parameters)),
    )
    return fitted, _for_swapped_classes(parameters)


def _for_swapped_classes(parameters: Parameters) -> Parameters:
    """Turn the constraints round. They apply to the second of two classes."""
    directions = parameters.get("monotonic_cst")
    if not isinstance(directions, list | tuple | np.ndarray):
        return parameters
    return parameters | {"monotonic_cst": [-direction for direction in directions]}
