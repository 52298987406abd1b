"""The top of a fitted tree, as the list of nodes that every output is made from."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._fitted.state import Fitted, state_of
from .._fitted.survival import TIMES, has_durations, node_survival
from .._fitted.tree_view import TreeView
from .._intake import Column
from .rules import LEFT, RIGHT, BooleanRule, LevelRule, Rule, Side, ThresholdRule
from .wording import name_classes, name_features, places_for, write_number

_RARE_SHARE = 0.15


@dataclass(eq=False, slots=True)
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


class _Reach(NamedTuple):
    """The values of one feature that the splits above a node let through."""

    has_missing: bool
    codes: list[int] | None = None
    lower: ThresholdRule | None = None
    upper: ThresholdRule | None = None

    def sides(self, rule: Rule) -> tuple["_Reach", "_Reach"]:
        left, right = rule.missing_side == LEFT, rule.missing_side == RIGHT
        if isinstance(rule, ThresholdRule):
            return _Reach(left, None, self.lower, rule), _Reach(right, None, rule, self.upper)
        if isinstance(rule, LevelRule):
            return _Reach(left, rule.codes[LEFT]), _Reach(right, rule.codes[RIGHT])
        return self._replace(has_missing=left), self._replace(has_missing=right)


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
        self.has_signed_effects = bool(fitted.criterion_not_of_y) and self.tree.n_outputs == 1
        self._survival = node_survival(fitted) if TIMES in fitted.arrays else None
        self.impurity_name = criterion if isinstance(criterion, str) else "impurity"
        # The values of a stored classifier need not be shares.
        self.has_shares = bool(
            self.class_names and self.values.min() >= 0 and np.allclose(self.values.sum(axis=2), 1)
        )

    def nodes(self, max_depth: int | None) -> list[Node]:
        """List the nodes down to a depth, and their children as stand-ins, in preorder."""
        rights, features = self.tree.children_right.data, self.tree.feature.data
        thresholds, missing_left = self.tree.threshold.data, self.tree.missing_go_to_left.data
        nodes = []
        stack: list[tuple[Node, dict[int, _Reach]]] = [(Node(0, 0), {})]
        while stack:
            node, reaches = stack.pop()
            nodes.append(node)
            index, depth = node.index, node.depth
            node.is_cut = max_depth is not None and depth > max_depth
            if node.is_cut or rights[index] < 0:
                continue
            feature, side = features[index], LEFT if missing_left[index] else RIGHT
            reach = reaches.get(feature) or _Reach(self._had_missing_values(feature))
            node.rule = self._rule(index, feature, thresholds[index], side, reach)
            left, right = reach.sides(node.rule)
            stack.append((Node(rights[index], depth + 1, node, RIGHT), reaches | {feature: right}))
            stack.append((Node(index + 1, depth + 1, node, LEFT), reaches | {feature: left}))
        return nodes

    def branch_size(self, node: Node) -> tuple[int, int]:
        """Count the levels and the leaves of the branch that starts at a node."""
        rights, last = self.tree.children_right.data, node.index
        while rights[last] >= 0:
            last = rights[last]
        depths = self._depths[node.index : last + 1]
        return int(depths.max()) - node.depth, (len(depths) + 1) // 2

    @cached_property
    def _depths(self) -> NDArray[np.int64]:
        return self.tree.compute_node_depths()

    def rare_class(self, nodes: list[Node]) -> int | None:
        """Find the class whose rate tells nodes apart, where their predicted class would not."""
        if not self.has_shares or len(self.class_names) != 1 or self.values.shape[2] < 2:
            return None
        shares = self.values[[node.index for node in nodes if not node.is_cut], 0]
        are_alike = len(shares) > 1 and np.ptp(shares.argmax(axis=1)) == 0
        is_rare = shares.shape[1] == 2 and 0 < shares[0].min() < _RARE_SHARE
        return int(shares[0].argmin()) if are_alike or is_rare else None

    def rate(self, node: Node, index: int) -> tuple[str, str]:
        """Name and write the share of a class."""
        percent = 100 * self.values[node.index, 0, index]
        return (
            f"P({self.class_names[0][index]})",
            f"{write_number(percent, places_for(percent, 1))}%",
        )

    def survival(self, node: Node) -> list[tuple[str, str]]:
        """Name and write a node's events and median survival, if this is a survival tree."""
        if self._survival is None:
            return []
        n_events, median = (column[node.index] for column in self._survival)
        text = write_number(median, places_for(median, self.decimals))
        if has_durations(self._fitted):
            text = Column("duration").describe(float(median)).removesuffix(", 0:00:00")
        return [("events", str(n_events)), ("median", text if median < math.inf else "not reached")]

    def predicted_classes(self, node: Node) -> list[str]:
        outputs = zip(self.class_names, self.values[node.index], strict=True)
        return [names[row[: len(names)].argmax()] for names, row in outputs]

    def class_weights(self, node: Node, as_shares: bool = False) -> list[NDArray[np.float64]]:
        is_scaled = self.has_shares and not as_shares
        scale = self.tree.weighted_n_node_samples[node.index] if is_scaled else 1
        outputs = zip(self.class_names, self.values[node.index], strict=True)
        return [row[: len(names)] * scale for names, row in outputs]

    def _had_missing_values(self, feature: int) -> bool:
        """Say yes if it is unknown, or if labels were left out, which go the same way."""
        schema = self._fitted.schema
        is_known = schema.with_missing is not None and not schema.columns[feature].omits_labels
        return not is_known or feature in (schema.with_missing or ())

    def _rule(self, index: int, feature: int, threshold: float, side: Side, reach: _Reach) -> Rule:
        name, column = self._feature_names[feature], self._fitted.schema.columns[feature]
        missing_side = side if reach.has_missing else None

        if column.kind == "category":
            left = set(self._fitted.forest.tree(0).left_levels(index))
            codes = reach.codes or range(len(column.levels))
            sides = [c for c in codes if c in left], [c for c in codes if c not in left]
            return LevelRule(name, missing_side, column, sides) if all(sides) else Rule(name, side)

        if threshold == math.inf:
            return Rule(name, side)
        if feature in self._fitted.schema.booleans and 0 <= threshold < 1:
            return BooleanRule(name, missing_side)
        rule = ThresholdRule(name, missing_side, column, threshold, self.decimals, margin=math.inf)
        for bound in filter(None, (reach.lower, reach.upper)):
            distance = abs(threshold - bound.threshold)
            rule.margin, bound.margin = min(rule.margin, distance), min(bound.margin, distance)
        return rule
