"""The ONNX nodes that take a matrix of features to the sum of the trees' values.

ONNX's own test for membership in a set would list up to all levels at every split. So a
categorical split stays what it is in the core: a threshold on the positions of an order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from .. import _core
from .._intake import Schema
from .onnx_graph import Graph, Integers, declare

_UNLISTED = -1.0
_DEEPEST_FOR_TREE_ENSEMBLE = 1000  # onnxruntime loads that operator by recursion.


class Order(NamedTuple):
    """The positions that splits on a categorical feature compare. NaN counts as missing."""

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


def sum_of_trees(graph: Graph, X: str, forest: FlatForest, schema: Schema) -> str:
    """Add up the values of each row's leaves, giving (rows, values)."""
    n_trees = len(forest.roots)
    # The operator needs every order's position for every row, and a lone tree has one per split.
    has_few_orders = len(forest.orders) <= n_trees * len(schema.columns)
    if not has_few_orders or forest.depth > _DEEPEST_FOR_TREE_ENSEMBLE:
        return _add_values(graph, _walk_by_steps(graph, X, forest, schema), forest)

    trees = np.repeat(np.arange(n_trees), np.diff(forest.roots, append=len(forest.left)))
    if forest.values.shape[1] == 1:
        values = forest.values[forest.value, 0]
        return _tree_ensemble(graph, X, forest, schema, values, np.zeros_like(trees))
    # A leaf of the operator holds one number, so each tree answers with where its vector is.
    rows = _tree_ensemble(graph, X, forest, schema, forest.value.astype(np.float64), trees)
    return _add_values(graph, graph.add("Cast", rows, to=TensorProto.INT64), forest)


def _tree_ensemble(
    graph: Graph,
    X: str,
    forest: FlatForest,
    schema: Schema,
    numbers: NDArray[np.float64],
    targets: NDArray[np.int64],
) -> str:
    """Add each reached leaf's entry of `numbers` to the column that `targets` names."""
    if forest.orders:
        codes = graph.add("Gather", X, [order.feature for order in forest.orders], axis=1)
        orders = graph.constant(np.arange(len(forest.orders)))
        X = graph.add("Concat", X, _positions(graph, codes, orders, forest, schema), axis=1)
    columns = np.where(forest.order < 0, forest.feature, len(schema.columns) + forest.order)
    is_leaf = forest.is_leaf
    is_split = ~is_leaf
    is_split[forest.roots] = True  # A lone leaf needs a split that leads to it both ways.
    split_numbers = np.cumsum(is_split) - 1
    links = np.where(is_leaf, np.cumsum(is_leaf) - 1, split_numbers)
    children = np.array([forest.left[is_split], forest.right[is_split]])
    child_links, is_leaf_link = links[children], is_leaf[children]
    # onnxruntime 1.21 takes a root for a leaf if its links are equal, though one may count leaves
    # and the other splits. So a root links to copies of its leaves, with numbers above all others.
    is_copied = is_leaf_link & np.isin(np.flatnonzero(is_split), forest.roots)
    leaves = np.append(np.flatnonzero(is_leaf), children[is_copied])
    child_links[is_copied] = np.arange(is_leaf.sum(), len(leaves))
    return graph.add(
        "TreeEnsemble",
        X,
        n_targets=int(targets.max()) + 1,
        tree_roots=Integers(split_numbers[forest.roots]),
        nodes_modes=np.zeros(is_split.sum(), np.uint8),  # BRANCH_LEQ
        nodes_featureids=Integers(columns[is_split]),
        nodes_splits=forest.threshold[is_split],
        nodes_missing_value_tracks_true=Integers(forest.missing_left[is_split]),
        nodes_truenodeids=Integers(child_links[0]),
        nodes_trueleafs=Integers(is_leaf_link[0]),
        nodes_falsenodeids=Integers(child_links[1]),
        nodes_falseleafs=Integers(is_leaf_link[1]),
        leaf_targetids=Integers(targets[leaves]),
        leaf_weights=numbers[leaves],
    )


def _walk_by_steps(graph: Graph, X: str, forest: FlatForest, schema: Schema) -> str:
    """Move all rows down all trees a level at a time, giving (rows, trees) indices of values."""
    step = Graph(graph)
    turn, goes_on, nodes = (step.fresh_name() for _ in range(3))

    def read(by_node: NDArray[np.generic]) -> str:
        return step.add("Gather", by_node, nodes)

    asked = step.add("GatherElements", X, read(forest.feature), axis=1)
    if forest.orders:
        orders = read(forest.order)
        is_number = step.add("Less", orders, 0)
        codes = step.add("Where", is_number, 0.0, asked)
        asked = step.add("Where", is_number, asked, _positions(step, codes, orders, forest, schema))
    is_missing_to_left = step.add("And", step.add("IsNaN", asked), read(forest.missing_left))
    is_left = step.add(
        "Or", step.add("LessOrEqual", asked, read(forest.threshold)), is_missing_to_left
    )
    children = step.add("Where", is_left, read(forest.left), read(forest.right))
    shape = [None, len(forest.roots)]
    body = step.finish(
        [declare(turn, np.int64, []), declare(goes_on, bool, []), declare(nodes, np.int64, shape)],
        [declare(step.add("Identity", goes_on), bool, []), declare(children, np.int64, shape)],
    )
    roots = _for_each_row(graph, X, forest.roots)
    return graph.add(
        "Gather", forest.value, graph.add("Loop", forest.depth, True, roots, body=body)
    )


def _positions(graph: Graph, codes: str, orders: str, forest: FlatForest, schema: Schema) -> str:
    """Look up codes in orders, through one hash table of all the levels that any order lists."""
    n_levels = schema.n_levels
    stride = max(n_levels) + 1
    keys, positions = [], []
    for index, order in enumerate(forest.orders):
        keys.append(index * stride + np.append(order.levels, n_levels[order.feature]))
        positions.append(np.append(order.positions, np.nan))
    whole_codes = graph.add("Cast", codes, to=TensorProto.INT64)
    listed = graph.add(
        "LabelEncoder",
        graph.add("Add", graph.add("Mul", orders, stride), whole_codes),
        keys_tensor=np.concatenate(keys),
        values_tensor=np.concatenate(positions),
        default_tensor=np.array([_UNLISTED]),
    )
    pooled = graph.add("Gather", [order.pool_position for order in forest.orders], orders)
    return graph.add("Where", graph.add("Equal", listed, _UNLISTED), pooled, listed)


def _add_values(graph: Graph, rows: str, forest: FlatForest) -> str:
    """Add tree after tree as the core does, so that the same classes tie."""
    width = forest.values.shape[1]
    step = Graph(graph)
    total, of_tree = step.fresh_name(), step.fresh_name()
    added = step.add("Add", total, step.add("Gather", forest.values, of_tree))
    body = step.finish(
        [declare(total, np.float64, [None, width]), declare(of_tree, np.int64, [None])],
        [declare(added, np.float64, [None, width])],
    )
    zeros = _for_each_row(graph, rows, np.zeros(width))
    return graph.add("Scan", zeros, graph.add("Transpose", rows), body=body, num_scan_inputs=1)


def _for_each_row(graph: Graph, matrix: str, vector: NDArray[np.generic]) -> str:
    """Repeat a vector as often as the matrix has rows."""
    shape = graph.add("Concat", graph.add("Shape", matrix, end=1), [len(vector)], axis=0)
    return graph.add("Expand", vector, shape)
