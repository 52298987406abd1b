"""Criteria written in Python, and a search that tries every split."""

import numpy as np

import hornbeam as hb


class Variance(hb.AdditiveCriterion):
    def statistics(self, rows):
        return rows.y, rows.y**2

    def impurity(self, totals):
        first, second = np.split(totals.means, 2)
        return (second - first**2).mean(axis=0)


class UntracedVariance(Variance):
    def impurity(self, totals):
        np.asarray(totals.weight)
        return super().impurity(totals)


class Impure(hb.AdditiveCriterion):
    """Gini impurity."""

    def statistics(self, rows):
        return np.eye(rows.y.max() + 1)[rows.y]

    def impurity(self, totals):
        return 1 - (totals.means**2).sum(axis=0)


class Rate(hb.AdditiveCriterion):
    """Poisson deviance of counts, with the exposure as side data."""

    def __init__(self, least_exposure=0.0):
        self.least_exposure = least_exposure

    def statistics(self, rows):
        return rows.y, rows.side_data

    def value(self, totals):
        return totals.sums[0] / totals.sums[1]

    def gain(self, left, right):
        count, exposure = left.sums + right.sums
        gain = sum(
            side.sums[0] * np.log(self.value(side) * exposure / count) for side in (left, right)
        )
        (fewest, least) = np.minimum(left.sums, right.sums)
        is_allowed = (fewest > 0) & (least >= self.least_exposure)
        return np.where(is_allowed, gain / (left.weight + right.weight), -np.inf)


class RowVariance(hb.Criterion):
    def node_value(self, rows):
        return rows.weight @ rows.y / rows.weight.sum()

    def node_impurity(self, rows):
        return np.mean(rows.weight @ (rows.y - self.node_value(rows)) ** 2) / rows.weight.sum()


class SweptVariance(RowVariance):
    def proxy_impurity_improvement(self, rows, cuts):
        weight, total = rows.weight.cumsum(), (rows.weight * rows.y).cumsum()
        left, left_weight = total[cuts - 1], weight[cuts - 1]
        return left**2 / left_weight + (total[-1] - left) ** 2 / (weight[-1] - left_weight)


class RowImpure(hb.Criterion):
    """Gini impurity of three classes."""

    def node_value(self, rows):
        return np.bincount(rows.y, rows.weight, 3) / rows.weight.sum()

    def node_impurity(self, rows):
        return 1 - (self.node_value(rows) ** 2).sum()


def faulty(base, **methods):
    return type("Faulty", (base,), {name: staticmethod(f) for name, f in methods.items()})()


def table(n_rows, seed=0):
    """Three features, positive targets that depend on two of them, and uneven weights."""
    random = np.random.default_rng(seed)
    X = random.random((n_rows, 3))
    y = random.gamma(2, np.exp(2 * X[:, 0] - X[:, 2]))
    return X, y, random.uniform(0.5, 2, n_rows)


def assert_splits_are_best(tree, X, gain):
    """Hold each split against `gain(left, right)` of every other, where sides are row masks."""
    paths = tree.decision_path(X).toarray().astype(bool)
    nodes = tree.tree_
    parents = np.flatnonzero(nodes.children_left >= 0)
    assert len(parents) > 1
    for node in parents:
        rows = paths[:, node]
        best = max(
            gain(rows & (column <= value), rows & (column > value))
            for column in X.T
            for value in np.unique(column[rows])[:-1]
        )
        chosen = gain(paths[:, nodes.children_left[node]], paths[:, nodes.children_right[node]])
        np.testing.assert_allclose(chosen, best, rtol=1e-9)
