"""Generated tables, the models fitted on them, and what it means for two models to be equal."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

NODE_ARRAYS = (
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "missing_go_to_left",
    "gain",
    "impurity",
    "n_node_samples",
    "weighted_n_node_samples",
    "value",
)


def table(n_rows=120):
    """Every kind of column, from arithmetic alone, so that it is the same in every release."""
    i = np.arange(n_rows)
    X = pd.DataFrame(
        {
            "größe": np.where(i % 11 == 0, np.nan, (i * 37 % 101) / 7),
            "colour": np.array(["red", "grün", "7", "blue"])[i * i % 7 % 4],
            "floor": pd.Categorical(i % 3 - 1),
            "built": np.datetime64("2020-01-01") + (i * 13 % 50).astype("m8[D]"),
            "wait": (i * 5 % 17).astype("m8[s]"),
        }
    )
    y = X["größe"].fillna(3).to_numpy() + 5 * (X["colour"] == "red").to_numpy() + i % 3 / 3
    return X, y


def labels_of(y):
    return np.array(["low", "middle", "high"])[np.digitize(y, [6, 11])]


def assert_same_trees(loaded, model):
    pairs = zip(*(getattr(m, "estimators_", [m]) for m in (loaded, model)), strict=True)
    for ours, theirs in pairs:
        assert ours.random_state == theirs.random_state
        for name in NODE_ARRAYS:
            assert getattr(ours.tree_, name).tobytes() == getattr(theirs.tree_, name).tobytes(), (
                name
            )


def assert_same_model(loaded, model, X):
    assert type(loaded) is type(model)
    assert repr(loaded) == repr(model)
    assert_same_trees(loaded, model)
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert vars(loaded).keys() == vars(model).keys()
    for name, value in vars(model).items():
        if name.endswith("_") and isinstance(value, np.ndarray | int | float):
            assert_array_equal(getattr(loaded, name), value, strict=True)
    if hasattr(model, "estimators_"):
        assert_array_equal(*(np.concatenate(m.estimators_samples_) for m in (loaded, model)))


def awkward_table(n_rows=200):
    """Labels and weights that the first release took otherwise than later fits do."""
    i = np.arange(n_rows)
    X = pd.DataFrame(
        {
            "word": pd.Categorical(np.array(["the", " the", 1, "1"], object)[i % 4]),
            "shop": [f"shop {row % 5 if row < 120 else row}" for row in i],
            "band": pd.cut(np.where(i % 13 == 0, np.nan, i % 7), [-1, 2, 6]),
            "at": pd.to_datetime(i * 7 % 23, unit="h", utc=True),
        }
    )
    y = i % 4 + 2.0 * (i % 7 > 2) + (i * 7 % 23) / 10 + 3 * (i >= 120)
    return X, y, np.where(i % 50 == 0, 100.0, 1 + i % 3)
