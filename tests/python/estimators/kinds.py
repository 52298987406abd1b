"""The estimators and criteria that tests run through, and small tables for them."""

import numpy as np
import pytest
from sklearn.base import is_classifier

import hornbeam as hb

BEST_TREES = [hb.DecisionTreeClassifier, hb.DecisionTreeRegressor]
TREES = [*BEST_TREES, hb.ExtraTreeClassifier, hb.ExtraTreeRegressor]
RANDOM_FORESTS = [hb.RandomForestClassifier, hb.RandomForestRegressor]
FORESTS = [*RANDOM_FORESTS, hb.ExtraTreesClassifier, hb.ExtraTreesRegressor]


def small(kind, **parameters):
    """Make a seeded estimator, of few trees if it is a forest."""
    size = {"n_estimators": 6} if kind in FORESTS else {}
    return kind(**{"random_state": 3} | size | parameters)


def criteria_of(kind):
    if is_classifier(kind()):
        return ["gini", "entropy"]
    return ["squared_error", "absolute_error", "poisson"]


def each(kinds):
    return pytest.mark.parametrize("kind", kinds)


def each_with_criterion(kinds):
    pairs = [(kind, criterion) for kind in kinds for criterion in criteria_of(kind)]
    return pytest.mark.parametrize(("kind", "criterion"), pairs)


def targets_for(model, signal):
    """Turn a signal into two classes, or into positive numbers, which every loss takes."""
    return signal > np.median(signal) if is_classifier(model) else np.exp(signal / signal.std())


def table_for(model, rng, n_rows=120):
    X = rng.normal(size=(n_rows, 4))
    return X, targets_for(model, 2 * X[:, 0] + X[:, 1] + rng.normal(0, 0.3, n_rows))


def values(model, X):
    """Predict numbers: the last class's probability, for a classifier."""
    return model.predict_proba(X)[:, -1] if is_classifier(model) else model.predict(X)


def column(cells):
    return np.array(cells)[:, None]
