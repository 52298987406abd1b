"""The top of a fitted tree, as the list of nodes that every output is made from."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._fitted.state import Fitted, state_of
from .._fitted.survival import TIMES, has_durations, node_survival
from .._fitted.tree_view import TreeView
from .._intake import Column
from .rules import LEFT, RIGHT, LevelRule, Rule, Side, ThresholdRule
from .wording import name_classes, name_features, places_for, write_number


@dataclass(eq=False)
class Node:
    """A node that is shown."""

    index: int  # Into the arrays of `tree_`.
    depth: int
    parent: "Node | None" = field(default=None, repr=False)
    side: Side = LEFT
    rule: Rule | None = None  # None at a leaf, and where the tree is cut.
    is_cut: bool = False  # It is too deep, and only stands in for its branch.

    @property
    def condition(self) -> str:
        """What holds for the rows that its parent sends here."""
        return self.parent.rule.condition(self.side) if self.parent and self.parent.rule else ""

    @property
    def answer(self) -> str:
        """The label of the branch that leads here."""
        return self.parent.rule.answer(self.side) if self.parent and self.parent.rule else ""


@dataclass(frozen=True)
class _Reach:
    """The values of one feature that the splits above a node let through."""

    has_missing: bool = True
    codes: list[int] | None = None
    bounds: tuple[ThresholdRule | None, ThresholdRule | None] = (None, None)

    def beyond(self, rule: Rule, side: Side) -> "_Reach":
        reach = replace(self, has_missing=rule.missing_side == side)
        if isinstance(rule, LevelRule):
            return replace(reach, codes=rule.codes[side])
        if isinstance(rule, ThresholdRule):
            lower, upper = self.bounds
            return replace(reach, bounds=(lower, rule) if side == LEFT else (rule, upper))
        return reach


def tree_state(model: Any) -> Fitted:
    """Take the state of a fitted tree, refusing a forest and anything else."""
    if (fitted := state_of(model)).is_forest:
        raise TypeError(
            f"{type(model).__name__} is a forest. Pass one of its trees: forest.estimators_[0]."
        )
    return fitted


class TreeReader:
    """Reads a fitted tree in the words of its table."""

    def __init__(
        self,
        fitted: Fitted,
        criterion: Any,
        feature_names: Any = None,
        class_names: Any = None,
        decimals: int | None = 3,
        unnamed: str = "x[{}]",
    ) -> None:
        self._fitted = fitted
        self._feature_names = name_features(self._fitted, feature_names, unnamed)
        self.tree = TreeView(self._fitted.forest, self._fitted.schema)
        self.values = self.tree.value
        self.decimals = decimals
        self.class_names = name_classes(self._fitted, class_names)
        self.output_names = fitted.output_names
        self._survival = node_survival(fitted) if TIMES in fitted.arrays else None
        self.impurity_name = criterion if isinstance(criterion, str) else "impurity"
        # The values of a stored classifier need not be shares.
        self.has_shares = bool(
            self.class_names and self.values.min() >= 0 and np.allclose(self.values.sum(axis=2), 1)
        )

    def nodes(self, max_depth: int | None) -> list[Node]:
        """List the nodes down to a depth, and their children as stand-ins, in preorder."""
        children = self.tree.children_left, self.tree.children_right
        nodes = []
        stack: list[tuple[Node, dict[int, _Reach]]] = [(Node(0, 0), {})]
        while stack:
            node, reaches = stack.pop()
            nodes.append(node)
            node.is_cut = max_depth is not None and node.depth > max_depth
            if node.is_cut or children[LEFT][node.index] < 0:
                continue
            feature = int(self.tree.feature[node.index])
            reach = reaches.get(feature, _Reach())
            node.rule = self._rule(node.index, feature, reach)
            for side in (RIGHT, LEFT):
                child = Node(int(children[side][node.index]), node.depth + 1, node, side)
                stack.append((child, reaches | {feature: reach.beyond(node.rule, side)}))
        return nodes

    def branch_size(self, node: Node) -> tuple[int, int]:
        """Count the levels and the leaves of the branch that starts at a node."""
        children = self.tree.children_left, self.tree.children_right
        level, n_levels, n_leaves = np.array([node.index]), 0, 0
        while len(level):
            splits = level[children[LEFT][level] >= 0]
            n_levels, n_leaves = n_levels + 1, n_leaves + len(level) - len(splits)
            level = np.concatenate([side[splits] for side in children])
        return n_levels, n_leaves

    def survival(self, node: Node) -> list[tuple[str, str]]:
        """Name and write a node's events and median survival, if this is a survival tree."""
        if self._survival is None:
            return []
        n_events, median = (column[node.index] for column in self._survival)
        text = write_number(median, places_for(median, self.decimals))
        if has_durations(self._fitted):
            text = Column("duration").describe(median).removesuffix(", 0:00:00")
        return [("events", str(n_events)), ("median", text if median < math.inf else "not reached")]

    def predicted_classes(self, node: Node) -> list[str]:
        outputs = zip(self.class_names, self.values[node.index], strict=True)
        return [names[row[: len(names)].argmax()] for names, row in outputs]

    def class_weights(self, node: Node, as_shares: bool = False) -> list[NDArray[np.float64]]:
        is_scaled = self.has_shares and not as_shares
        scale = self.tree.weighted_n_node_samples[node.index] if is_scaled else 1
        outputs = zip(self.class_names, self.values[node.index], strict=True)
        return [row[: len(names)] * scale for names, row in outputs]

    def _rule(self, index: int, feature: int, reach: _Reach) -> Rule:
        name, column = self._feature_names[feature], self._fitted.schema.columns[feature]
        side = LEFT if self.tree.missing_go_to_left[index] else RIGHT
        missing_side = side if reach.has_missing else None

        if column.kind == "category":
            left = set(self._fitted.forest.tree(0).left_levels(index))
            codes = reach.codes or range(len(column.levels))
            sides = [c for c in codes if c in left], [c for c in codes if c not in left]
            return LevelRule(name, missing_side, column, sides) if all(sides) else Rule(name, side)

        threshold = float(self.tree.threshold[index])
        if threshold == math.inf:
            return Rule(name, side)
        rule = ThresholdRule(name, missing_side, column, threshold, self.decimals, margin=math.inf)
        for bound in filter(None, reach.bounds):
            distance = abs(threshold - bound.threshold)
            rule.margin, bound.margin = min(rule.margin, distance), min(bound.margin, distance)
        return rule
