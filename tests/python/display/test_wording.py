"""Rules in the terms of their table."""

import pickle

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
def test_booleans_are_true_or_false(dtype):
    X = pd.DataFrame({"rush": pd.Series([False, True], dtype=dtype)})
    tree = pickle.loads(pickle.dumps(hb.DecisionTreeRegressor().fit(X, [1, 2])))
    assert hb.export_text(tree).splitlines()[::2] == ["|--- rush is false", "|--- rush is true"]
    dot = hb.export_graphviz(tree)
    assert "rush is true" in dot
    assert dot.index('"  no "') < dot.index('"  yes "')


def test_only_features_that_had_missing_values_mention_them():
    X = pd.DataFrame({"a": [0, 0, 0, 1, 1, 1], "b": [0, 1, np.nan] * 2})
    tree = hb.DecisionTreeRegressor().fit(X, [0, 1, 1, 10, 11, 11])
    for model in tree, pickle.loads(pickle.dumps(tree)):
        lines = hb.export_text(model).splitlines()
        assert [line[:10] for line in lines if "missing" in line] == ["|   |--- b"] * 2


def test_a_long_list_gives_way_to_the_other_side_s():
    X = pd.DataFrame({"town": [f"town {letter}" for letter in "abcdefghijkl"] * 9})
    dot = hb.export_graphviz(hb.DecisionTreeRegressor().fit(X, X["town"] == "town c"))
    assert "town in {town c}" in dot
    assert dot.index('"  no "') < dot.index('"  yes "')


def test_ordered_levels_keep_their_order():
    X = pd.DataFrame({"size": pd.Categorical(list("SMLX"), list("SMLX"), ordered=True)})
    tree = hb.DecisionTreeRegressor().fit(X, [0, 0, 0, 1])
    assert "size in {S, M, L}" in hb.export_text(tree)
    assert "size <= L" in hb.export_graphviz(tree)


def test_a_rare_class_shows_its_rate():
    X, y = np.repeat([[0], [1]], 200, axis=0), np.isin(np.arange(400), [0, *range(390, 400)])
    tree = hb.DecisionTreeClassifier().fit(X, np.where(y, "fraud", "fine"))
    assert "class: fine, P(fraud): 0.5%" in hb.export_text(tree)
    boxes = [x for x in hb.export_graphviz(tree, filled=True).splitlines() if "P(fraud)" in x]
    assert len({box.partition("fillcolor=")[2] for box in boxes}) == 3
