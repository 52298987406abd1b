"""A fitted tree as arrays, under scikit-learn's names."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config

from .. import _core
from .._intake import Schema, read_table
from .._threads import n_threads


def path_matrix(forest: _core.Forest, X: Any, n_jobs: int | None) -> sparse.csr_matrix:
    """Mark the nodes that each row passes, numbered through the whole forest."""
    nodes, starts = forest.decision_paths(X, n_threads(n_jobs))
    n_nodes = sum(forest.tree(index).n_nodes for index in range(forest.n_trees))
    kind = sparse.csr_array if get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix
    return kind((np.ones_like(nodes), nodes, starts), (len(starts) - 1, n_nodes))


def _node_array(name: str) -> Any:
    return property(lambda view: view._arrays[name])


class TreeView:
    """The nodes of a fitted tree, in preorder. The arrays are read-only, and made at first use.

    Attributes
    ----------
    children_left, children_right : ndarray of shape (node_count,)
        -1 at a leaf.
    feature : ndarray of shape (node_count,)
        -2 at a leaf.
    threshold : ndarray of shape (node_count,)
        Values up to it go left. It is -2 at a leaf, infinite where only missing values go right,
        and NaN where the feature is categorical: see `left_categories`.
    missing_go_to_left : ndarray of shape (node_count,)
        Also the way of categories that the model has never seen.
    gain : ndarray of shape (node_count,)
        The split's improvement times its node's share of the weight.
    impurity : ndarray of shape (node_count,)
        NaN for a criterion that only scores whole splits.
    n_node_samples, weighted_n_node_samples : ndarray of shape (node_count,)
        The distinct training rows in each node, and their weight.
    node_count, n_leaves, max_depth, n_features, n_outputs, max_n_classes : int
    n_classes : ndarray of shape (n_outputs,)
        Ones for regression.
    """

    children_left = _node_array("children_left")
    children_right = _node_array("children_right")
    feature = _node_array("feature")
    threshold = _node_array("threshold")
    missing_go_to_left = _node_array("missing_go_to_left")
    gain = _node_array("gain")
    impurity = _node_array("impurity")
    n_node_samples = _node_array("n_node_samples")
    weighted_n_node_samples = _node_array("weighted_n_node_samples")

    node_count: int
    capacity: int
    n_leaves: int
    max_depth: int
    n_features: int
    n_outputs: int
    n_classes: NDArray[np.intp]
    max_n_classes: int
    _single: _core.Forest
    _schema: Schema

    def __init__(self, single: _core.Forest, schema: Schema) -> None:
        tree = single.tree(0)
        n_classes = np.array(single.n_classes or [1] * single.n_outputs, dtype=np.intp)
        n_classes.flags.writeable = False
        vars(self).update(
            _single=single,
            _schema=schema,
            node_count=tree.n_nodes,
            capacity=tree.n_nodes,
            n_leaves=tree.n_leaves,
            max_depth=tree.depth,
            n_features=single.n_features,
            n_outputs=single.n_outputs,
            n_classes=n_classes,
            max_n_classes=int(n_classes.max()),
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"tree_ only shows the fitted tree, so setting its {name} could not change a "
            "prediction. To edit a tree, edit to_sklearn() and pass that to from_sklearn."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return TreeView, (self._single, self._schema)

    @cached_property
    def _arrays(self) -> dict[str, NDArray[Any]]:
        arrays = self._single.tree(0).node_arrays()
        for array in arrays.values():
            array.flags.writeable = False
        return arrays

    @cached_property
    def value(self) -> NDArray[np.float64]:
        """What each node predicts, of shape (node_count, n_outputs, max_n_classes)."""
        value = np.zeros((self.node_count, self.n_outputs, self.max_n_classes))
        value[:, np.arange(self.max_n_classes) < self.n_classes[:, None]] = self._arrays["value"]
        value.flags.writeable = False
        return value

    def left_categories(self, node: int) -> list[Any]:
        """List the labels that a split on a categorical feature sends left."""
        codes = self._single.tree(0).left_levels(node)
        levels = self._schema.columns[self.feature[node]].levels
        return [levels[code] for code in codes]

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Find each row's leaf."""
        return self._single.apply(self._read(X), n_threads(None))[:, 0].astype(np.intp)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Give each row the `value` of its leaf, without the axis of outputs if there is one."""
        value = self.value[self.apply(X)]
        return value[:, 0] if self.n_outputs == 1 else value

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """Mark the nodes that each row passes."""
        return path_matrix(self._single, self._read(X), None)

    def compute_feature_importances(self, normalize: bool = True) -> NDArray[np.float64]:
        """Sum the gains by feature, as shares of their total if `normalize`."""
        if normalize:
            return self._single.impurity_importances()
        return self._single.tree(0).gain_by_feature()

    def compute_node_depths(self) -> NDArray[np.int64]:
        """Give each node's depth, counting the root as 1."""
        depths = np.ones(self.node_count, dtype=np.int64)
        level = np.array([0])
        while len(splits := level[self.children_left[level] >= 0]):
            level = np.concatenate([self.children_left[splits], self.children_right[splits]])
            depths[level] = depths[splits[0]] + 1
        return depths

    def _read(self, X: Any) -> Any:
        return read_table(X, self._schema, "tree_", takes_array=True)
