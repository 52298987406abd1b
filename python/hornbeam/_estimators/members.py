"""A forest's trees as a list of estimators, which users may slice, reorder and merge."""

from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any

from .._fitted.leaves import Leaves
from .._fitted.members import joined, members_of
from .._fitted.state import Fitted
from .base import Model
from .trees import Tree


@dataclass(frozen=True)
class Listing:
    """The list in the user's hands, and what its trees held when it last matched the forest."""

    trees: list[Tree]
    states: list[Fitted] | None = None

    def is_edited(self) -> bool:
        """Tell whether a tree was added, removed, moved or fitted again."""
        return [getattr(tree, "_fitted", None) for tree in self.trees] != self.states


def listing_of(forest: Model, fitted: Fitted, tree_class: type[Tree], leaves: Leaves) -> Listing:
    """Show each tree as an estimator that shares the forest's memory."""
    trees = []
    for index, (given, state) in enumerate(members_of(fitted)):
        trees.append(tree := tree_class(**given))
        forest._hand_plugin_to(tree)
        tree._set_fitted(replace(state, arrays=leaves.of_tree(fitted.arrays, index)))
    return Listing(trees, [tree._fitted for tree in trees])


def merged(forest: Model, trees: list[Tree], leaves: Leaves) -> Fitted:
    """Make a forest's model of the trees in its list."""
    if not trees:
        raise ValueError("estimators_ is empty, but a forest needs at least one tree.")
    task = forest.__sklearn_tags__().estimator_type
    for index, tree in enumerate(trees):
        if not isinstance(tree, Tree) or tree.__sklearn_tags__().estimator_type != task:
            raise TypeError(
                f"The estimators_ of {type(forest).__name__} must be Hornbeam trees that are "
                f"{task}s, but entry {index} is a {type(tree).__module__}.{type(tree).__name__}."
            )
    states = [tree._attributes()["_fitted"] for tree in trees]
    fitted, arrays = joined(states), leaves.joined([state.arrays for state in states])
    return replace(fitted, tree_parameters=tuple(map(tree_parameters, trees)), arrays=arrays)


def tree_parameters(model: Model) -> dict[str, Any]:
    """Copy the parameters that a forest hands on to its trees."""
    own = {entry.name for entry in fields(model)} - {"random_state"}
    names = (entry.name for entry in fields(Model) if entry.name in own | {"criterion"})
    return {name: copy(getattr(model, name)) for name in names}
