"""Estimating equations, and the rows of a tree's nodes."""

import numpy as np

import hornbeam as hb


class Equation(hb.GradientCriterion):
    def __init__(self, formula, guess=None):
        self.formula, self.guess = formula, guess

    def start(self, rows):
        return super().start(rows) if self.guess is None else self.guess

    def gradient(self, rows, value):
        return self.formula(rows.y, value)


def huber(y, value):
    return np.clip(value - y, -1, 1)


def gaussian(y, value):
    z = (y - value[0]) / np.exp(value[1])
    return -z / np.exp(value[1]), 1 - z**2


def tukey(y, value):
    miss = (value - y) / 4
    return np.where(abs(miss) < 1, miss * (1 - miss**2) ** 2, 0)


def nodes_of(tree, X):
    return zip(
        tree.decision_path(X).toarray().T.astype(bool), tree.tree_.value[..., 0], strict=True
    )
