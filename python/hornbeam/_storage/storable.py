"""Saving, loading and pickling an estimator."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, SupportsIndex

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

import hornbeam

from .. import _core, _unpickle
from .._estimators.fitted import Fitted
from .._threads import n_threads
from .class_order import with_sorted_classes
from .description import Description, describe, fitted_of
from .facts import KEEPS_CLASS_ORDER
from .labels import are_storable
from .parameters import Parameters, check_parameters, decode_parameters

# The keys that a pickle's state has beside the estimator's own attributes. They must never change.
_FILE_KEY = "_model_file"
_CLASSES_KEY = "_class_objects"
_TREE_PARAMETERS_KEY = "_tree_parameters"


class Storable(BaseEstimator):
    """Gives an estimator `save`, and a pickle that holds the same bytes."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `hornbeam.load` and C++ programs read.

        A file that is already there stays whole until the new one is. Parameters that are Python
        objects, such as a criterion, are saved by name only, and a subclass of your own is saved
        as the Hornbeam estimator that it extends. A pickle keeps both.

        Parameters
        ----------
        path : str or path-like
            By custom it ends in ".hbm".
        """
        fitted = _with_classes_as_shown(self._state())
        for labels in fitted.classes or ():
            if not are_storable(labels):
                raise ValueError(
                    f"A model file cannot hold class labels such as {labels[0]!r}. Convert y to "
                    "text or numbers, or pickle the model."
                )
        description = self._describe(fitted)
        _checked_parameters(self._public_class(), description, fitted.forest.n_trees)
        _core.save(fitted.forest, description, _checked_path(path), self._n_threads())

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if _is_public(type(self)):
            return _unpickle.estimator, (type(self).__name__,), self.__getstate__()
        return super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        fitted = state.pop("_fitted", None)
        if fitted is None:
            return state
        derived = self._attributes_of(fitted)
        for name in state.keys() & derived.keys():
            if name.startswith("_") or _is_unchanged(state[name], derived[name]):
                del state[name]
        state[_FILE_KEY] = _core.to_bytes(fitted.forest, self._describe(fitted), n_threads(None))
        state[_TREE_PARAMETERS_KEY] = fitted.tree_parameters
        if not all(map(are_storable, fitted.classes or ())):
            state[_CLASSES_KEY] = fitted.classes
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        data, classes = state.pop(_FILE_KEY, None), state.pop(_CLASSES_KEY, None)
        by_tree = state.pop(_TREE_PARAMETERS_KEY, ())
        super().__setstate__(state)
        if data is None:
            return
        forest, description = _core.from_bytes(data, n_threads(None))
        with _refused_as_invalid():
            fitted = fitted_of(forest, description)
            self._set_fitted(
                replace(fitted, classes=classes or fitted.classes, tree_parameters=by_tree)
            )
        self.__dict__ = vars(self) | state

    def _validate_params(self) -> None:
        for parameter, value in self.get_params(deep=False).items():
            if isinstance(value, _unpickle.SavedByName):
                raise ValueError(
                    f"This model was loaded from a file, which holds only the name of its "
                    f"{parameter}, {value.name}. To fit it again, pass that object with "
                    f"set_params({parameter}=...)."
                )
        super()._validate_params()

    @classmethod
    def _public_class(cls) -> Any:
        return next(filter(_is_public, cls.__mro__))

    def _describe(self, fitted: Fitted) -> Description:
        public = self._public_class()
        parameters = {name: getattr(self, name) for name in public._get_param_names()}
        return describe(public.__name__, parameters, fitted)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in Python or in C++. No code in the file is run.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    ValueError
        If the file is foreign, cut short, damaged, invalid, or from a newer release.
    """
    forest, description = _core.load(_checked_path(path), n_threads(None))
    with _refused_as_invalid():
        estimator_class = _class_for(description["estimator"].decode(), forest)
        parameters, by_tree = _checked_parameters(estimator_class, description, forest.n_trees)
        fitted = replace(fitted_of(forest, description), tree_parameters=by_tree)
        if KEEPS_CLASS_ORDER not in description["facts"]:
            fitted, parameters = with_sorted_classes(fitted, parameters)
        estimator = estimator_class(**parameters)
        if is_classifier(estimator) != bool(forest.n_classes):
            raise ValueError(f"its trees are not those of a {estimator_class.__name__}")
        estimator._set_fitted(fitted)
    return estimator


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


def _is_public(cls: type) -> bool:
    return issubclass(cls, Storable) and vars(hornbeam).get(cls.__name__) is cls


def _class_for(name: str, forest: _core.Forest) -> Any:
    if not name:
        family = "DecisionTree" if forest.n_trees == 1 else "RandomForest"
        name = family + ("Classifier" if forest.n_classes else "Regressor")
    found = vars(hornbeam).get(name)
    if not (isinstance(found, type) and _is_public(found)):
        raise ValueError(f"this release has no estimator {name!r}")
    return found


def _checked_parameters(
    estimator_class: Any, description: Description, n_trees: int
) -> tuple[Parameters, tuple[Parameters, ...]]:
    parameters, by_tree = decode_parameters(description["parameters"], n_trees)
    check_parameters(estimator_class, parameters)
    is_forest = hasattr(estimator_class, "_tree_class")
    if not is_forest and (n_trees > 1 or by_tree):
        raise ValueError(f"a {estimator_class.__name__} is one tree, not a forest")
    for each in by_tree:
        check_parameters(estimator_class._tree_class, dict(**each, random_state=0))
    return ({"n_estimators": n_trees} if is_forest else {}) | parameters, by_tree


def _checked_path(path: str | os.PathLike[str]) -> str:
    text = os.fsdecode(path)
    if "\0" in text:
        raise ValueError(f"The path {text!r} holds a null character.")
    return text


def _is_unchanged(value: Any, derived: Any) -> bool:
    """Tell an attribute that follows from the model from one that its user has replaced."""
    if isinstance(derived, list):
        is_alike = isinstance(value, list) and len(value) == len(derived)
        return is_alike and all(map(_is_unchanged, value, derived))
    if isinstance(derived, np.ndarray | int | float):
        return np.array_equal(value, derived, equal_nan=np.asarray(derived).dtype.kind == "f")
    return type(value) is type(derived)


@contextmanager
def _refused_as_invalid() -> Iterator[None]:
    """Turn what NumPy, json and our checks raise on a file's contents into one kind of error."""
    try:
        yield
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"the model file is invalid: {error}") from error
