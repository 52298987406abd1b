"""All trees of a forest in one set of arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core


class Order(NamedTuple):
    """The positions that splits on a categorical feature compare. NaN goes as a gap does."""

    feature: int
    levels: NDArray[np.int64]
    positions: NDArray[np.float64]
    pool_position: float
    """The position of the levels that are not listed."""


@dataclass(frozen=True)
class FlatForest:
    """Nodes, orders and values are numbered through the whole forest."""

    depth: int
    roots: NDArray[np.int64]
    orders: list[Order]
    values: NDArray[np.float64]
    """The distinct vectors that the leaves of each tree predict."""

    # By node. A leaf is its own left and right child, and asks about feature 0.
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    missing_left: NDArray[np.bool_]
    order: NDArray[np.int64]
    """-1 unless the feature is categorical."""
    value: NDArray[np.int64]
    """A leaf's row in `values`."""

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        """Which nodes are leaves."""
        return np.equal(self.left, self.right)


def flatten(forest: _core.Forest) -> FlatForest:
    """Copy a forest's trees, one after another."""
    trees = [forest.tree(index) for index in range(forest.n_trees)]
    roots = np.cumsum([0] + [tree.n_nodes for tree in trees[:-1]])
    orders: list[Order] = []
    values, by_tree, n_values = [], [], 0
    for root, tree in zip(roots, trees, strict=True):
        arrays = tree.node_arrays()
        order, threshold = _core.split_rules(tree)
        is_leaf = arrays["children_left"] < 0
        nodes, value = np.arange(tree.n_nodes), np.zeros(tree.n_nodes, np.int64)
        distinct, rows = np.unique(arrays["value"][is_leaf], axis=0, return_inverse=True)
        value[is_leaf] = n_values + rows.ravel()
        by_tree.append(
            {
                "left": root + np.where(is_leaf, nodes, arrays["children_left"]),
                "right": root + np.where(is_leaf, nodes, arrays["children_right"]),
                "feature": arrays["feature"].clip(min=0),
                "threshold": threshold,
                "missing_left": arrays["missing_go_to_left"].astype(bool),
                "order": np.where(order < 0, -1, len(orders) + order),
                "value": value,
            }
        )
        orders += map(Order._make, _core.level_orders(tree))
        values.append(distinct)
        n_values += len(distinct)
    by_node = {name: np.concatenate([each[name] for each in by_tree]) for name in by_tree[0]}
    depth = max(tree.depth for tree in trees)
    return FlatForest(depth, roots, orders, np.concatenate(values), **by_node)
