import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam as hb

LINES = "a,b,c,answer\n" + "1,x,2,yes\n2,z,3,no\n" * 20


@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv])
def test_blank_lines_show_in_the_target(read_csv):
    table = read_csv(io.StringIO(LINES + ",,,\n"))
    with pytest.raises(ValueError, match=r"first in row 40.*empty lines"):
        hb.DecisionTreeClassifier().fit(table[["a", "b", "c"]], table["answer"])


@pytest.mark.parametrize(
    ("kind", "prepare"),
    [
        (hb.DecisionTreeClassifier, lambda y: y == "yes"),
        (hb.DecisionTreeClassifier, lambda y: y.fillna("nan")),
        (hb.DecisionTreeClassifier, lambda y: y.factorize()[0]),
        (hb.DecisionTreeRegressor, lambda y: y.str.len().fillna(0)),
    ],
)
def test_blank_lines_are_refused_when_the_target_no_longer_shows_them(kind, prepare):
    X = pd.read_csv(io.StringIO(LINES + ",,,\n" * 2))
    y = prepare(X.pop("answer"))
    with pytest.raises(ValueError, match=r"2 empty rows.*first is row 40"):
        kind().fit(X, y)


@pytest.mark.parametrize("cases", [",,,no\n", ",,,no\n,,,no\n", ",,,no\n,,,yes\n"])
def test_cases_with_only_a_target_are_kept(cases):
    X = pd.read_csv(io.StringIO(LINES + cases))
    y = X.pop("answer")
    assert hb.DecisionTreeClassifier().fit(X, y).tree_.n_node_samples[0] == len(X)


def test_rows_that_are_empty_by_chance_are_kept():
    X = pd.DataFrame(np.where(np.random.default_rng(0).random((200, 3)) < 0.4, np.nan, 1))
    assert hb.DecisionTreeClassifier().fit(X, X.notna().any(axis=1)).predict([[np.nan] * 3]) == 0
