"""A seed grows these very trees. Take new digests only for a change that is meant to move them."""

import hashlib

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb

STRUCTURE = ["children_right", "feature", "threshold", "missing_go_to_left", "n_node_samples"]


def table():
    uniform = np.random.RandomState(0).uniform  # The one stream that NumPy promises to keep.
    X = pd.DataFrame(
        {
            "smooth": uniform(size=900),
            "decimal": uniform(size=900).round(2),
            "holed": np.where(uniform(size=900) < 0.2, np.nan, uniform(size=900)),
            "few": pd.Categorical(uniform(0, 5, 900).astype(int)),
            "many": pd.Categorical(uniform(0, 60, 900).astype(int)),
        }
    )
    effects = X["few"].astype(int) % 2 + X["many"].astype(int) % 3
    y = X["smooth"] * X["decimal"] + X["holed"].fillna(2) + effects + uniform(size=900)
    return X, y.to_numpy(), uniform(0.5, 2, 900)


CASES = {
    "gini": (hb.RandomForestClassifier(3), "12653725 568134c9"),
    "entropy": (
        hb.ExtraTreesClassifier(3, criterion="entropy", min_samples_leaf=3),
        "6cfa50f1 8ebede52",
    ),
    "balanced": (
        hb.RandomForestClassifier(3, class_weight="balanced_subsample"),
        "57707d8b 4e83bde2",
    ),
    "best first": (hb.DecisionTreeClassifier(max_leaf_nodes=40), "a76a4a56 d37c6503"),
    "squared error": (hb.RandomForestRegressor(3), "d17c67b7 526ae5c9"),
    "extra": (hb.ExtraTreesRegressor(3, max_features=2), "fe94a238 f3b1aa46"),
    "poisson": (
        hb.DecisionTreeRegressor(criterion="poisson", min_samples_leaf=2),
        "b77bf809 b034371d",
    ),
    "absolute error": (
        hb.RandomForestRegressor(2, criterion="absolute_error"),
        "65c3dd07 d1664da6",
    ),
    "pruned": (hb.DecisionTreeRegressor(ccp_alpha=0.001), "68bc30c0 e3b0b148"),
    "monotonic": (hb.RandomForestRegressor(3, monotonic_cst=[1, 1, 0, 0, 0]), "99712a68 da4c6f8e"),
    "quantile": (hb.RandomForestQuantileRegressor(3), "c01a0f3e 4c07288b"),
}


def digest(name, is_weighted):
    X, y, weights = table()
    model = CASES[name][0].set_params(random_state=1)
    y = y.astype(int) if hasattr(model, "predict_proba") else y
    model.fit(X, y, sample_weight=weights if is_weighted else None)
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    arrays = [getattr(tree, array) for tree in trees for array in STRUCTURE]
    arrays += [model.apply(X), getattr(model, "predict_proba", model.predict)(X)]
    if model.ccp_alpha:  # Its leaves were splits, whose values are derived up to rounding.
        arrays[-1] = arrays[-1].astype(np.float32)
    return hashlib.sha256(b"".join(a.astype("<f8").tobytes() for a in arrays)).hexdigest()[:8]


@pytest.mark.parametrize("name", CASES)
def test_splits_leaves_and_predictions_are_as_pinned(name):
    assert f"{digest(name, False)} {digest(name, True)}" == CASES[name][1]
