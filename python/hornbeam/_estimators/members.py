"""A forest as a list of trees, which users may slice, reorder and merge."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import merge_schemas
from . import parameters
from .base import Model
from .fitted import Fitted
from .levels import with_schema
from .single_tree import SingleTree


@dataclass(frozen=True)
class Listing:
    """The list in the user's hands, and what its trees held when it last matched the forest."""

    trees: list[SingleTree]
    states: list[Fitted] | None = None

    def is_edited(self) -> bool:
        """Tell whether a tree was added, removed, moved or fitted again."""
        return [getattr(tree, "_fitted", None) for tree in self.trees] != self.states


class Members(Model):
    """Shows a forest's trees as estimators, and follows the changes made to their list."""

    _tree_class: ClassVar[type[SingleTree]]
    _listing: Listing | None = None

    @property
    def estimators_(self) -> list[SingleTree]:
        """The trees, as estimators that share the forest's memory.

        Assign to this list or change it, and the forest predicts with the trees that it then has.
        """
        own = self.__dict__ if self._listing is not None else self._attributes()
        if own["_listing"] is None:
            trees = self._members(own["_fitted"])
            own["_listing"] = Listing(trees, [tree._fitted for tree in trees])
        listing: Listing = own["_listing"]
        return listing.trees

    @estimators_.setter
    def estimators_(self, trees: list[SingleTree]) -> None:
        self._listing = Listing(trees if isinstance(trees, list) else list(trees))

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows of each tree, each as often as it was drawn."""
        fitted = self._state()
        if fitted.n_rows is None:
            raise AttributeError(
                "estimators_samples_ is not known for a forest that was loaded or converted, or "
                "whose trees were drawn from different rows or weights."
            )
        rows = np.arange(fitted.n_rows, dtype=np.int32)
        trees = map(fitted.forest.tree, range(fitted.forest.n_trees))
        if fitted.bags is None:
            return [rows.copy() for _ in trees]
        bagging = fitted.bags.bagging()
        return [np.repeat(rows, bagging.counts(tree)) for tree in trees]

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[SingleTree]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        return True  # Else an unfitted forest would raise from __len__.

    def __getstate__(self) -> dict[str, Any]:
        if self._has_trees():
            self._state()  # Takes in what was done to the list.
        return super().__getstate__()

    def _has_trees(self) -> bool:
        return "_fitted" in vars(self) if self._listing is None else bool(self._listing.trees)

    def _attributes(self) -> dict[str, Any]:
        listing = self._listing
        if listing is not None and listing.is_edited():
            self._set_fitted(self._merged(listing.trees))
            self._listing = Listing(listing.trees, [tree._fitted for tree in listing.trees])
        return super()._attributes()

    def _set_fitted(self, fitted: Fitted) -> None:
        # The trees keep the parameters that they were grown with, whatever is set afterwards.
        n_new = fitted.forest.n_trees - len(fitted.tree_parameters)
        given = fitted.tree_parameters + (_parameters_of(self),) * n_new
        super()._set_fitted(replace(fitted, tree_parameters=given))

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        return super()._attributes_of(fitted) | {"estimator_": self._tree_class(), "_listing": None}

    def _members(self, fitted: Fitted) -> list[SingleTree]:
        singles = zip(fitted.forest.split_up(), fitted.tree_parameters, strict=True)
        return [self._member(fitted, single, given) for single, given in singles]

    def _member(self, fitted: Fitted, single: _core.Forest, given: dict[str, Any]) -> SingleTree:
        own = given | {"criterion": copy(given["criterion"])}
        tree = self._tree_class(**own, random_state=single.tree(0).seed)
        self._hand_plugin_to(tree)
        tree._set_fitted(
            replace(
                fitted,
                forest=single,
                max_features=parameters.feature_count(tree.max_features, single.n_features),
                out_of_bag=None,
                is_member=True,
                tree_parameters=(),
                quantile_forest=None,
            )
        )
        return tree

    def _merged(self, trees: list[SingleTree]) -> Fitted:
        if not trees:
            raise ValueError("estimators_ is empty, but a forest needs at least one tree.")
        kind = type(self).__name__
        for index, tree in enumerate(trees):
            if not isinstance(tree, SingleTree) or _task_of(tree) != _task_of(self):
                raise TypeError(
                    f"The estimators_ of {kind} must be Hornbeam trees that are {_task_of(self)}s, "
                    f"but entry {index} is a {type(tree).__module__}.{type(tree).__name__}."
                )
        states = _with_one_schema([tree._attributes()["_fitted"] for tree in trees])
        first = states[0]
        for index, state in enumerate(states):
            if not state.has_classes(first.classes):
                raise ValueError(
                    f"Trees 0 and {index} of estimators_ were fitted on different classes, so "
                    "they can't be in one forest."
                )
        merged = replace(
            first,
            forest=_core.Forest.joined([state.forest for state in states]),
            is_member=False,
            tree_parameters=tuple(map(_parameters_of, trees)),
            criterion_not_of_y=next(filter(None, (x.criterion_not_of_y for x in states)), None),
        )
        is_drawn_alike = all(state.has_rows(first.n_rows, first.bags) for state in states)
        return merged if is_drawn_alike else replace(merged, n_rows=None, bags=None)


def _with_one_schema(states: list[Fitted]) -> list[Fitted]:
    """Give each tree the levels of all. Even forests of one table keep different ones."""
    distinct = {id(state.schema): state.schema for state in states}
    if len(distinct) == 1:
        return states
    try:
        schema = merge_schemas(list(distinct.values()))
    except ValueError as error:
        raise ValueError(
            "The trees of estimators_ were fitted on different columns, so they can't be in one "
            f"forest. {error}"
        ) from None
    return [with_schema(state, schema) for state in states]


def _parameters_of(model: Model) -> dict[str, Any]:
    names = (entry.name for entry in fields(Model) if entry.name != "random_state")
    return {name: copy(getattr(model, name)) for name in names}


def _task_of(model: Model) -> str:
    return str(model.__sklearn_tags__().estimator_type)
