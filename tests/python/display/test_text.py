import inspect
import re

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from sklearn.exceptions import NotFittedError

import hornbeam as hb


def first_rule(values, y, **options):
    model = hb.DecisionTreeClassifier().fit(pd.DataFrame({"x": values}), y)
    return hb.export_text(model, **options).splitlines()[0].removeprefix("|--- ")


def holds(condition, row):
    name, rest = condition.split(" ", 1)
    value, test = row[name], rest.removesuffix(" or missing")
    if pd.isna(value):
        return rest == "is missing" or test != rest
    if test.startswith("is"):
        return test == "is not missing"
    if test.startswith("in"):
        return value in test[4:-1].split(", ")
    threshold = (type(value) if name in ("day", "wait") else float)(test[2:].strip())
    return (value <= threshold) == test.startswith("<=")


def follow(text, row):
    """Find a row's prediction as a reader would, checking that just one branch takes it."""
    lines = [((line.index("-") - 1) // 4, line.split("--- ")[1]) for line in text.splitlines()]
    at = 0
    while not lines[at][1].startswith("class"):
        other = next(i for i in range(at + 1, len(lines)) if lines[i][0] == lines[at][0])
        (taken,) = (i for i in (at, other) if holds(lines[i][1], row))
        at = taken + 1
    return int(lines[at][1].removeprefix("class: "))


@pytest.mark.parametrize("name", ["export_text", "export_graphviz", "plot_tree"])
def test_signatures_are_those_of_scikit_learn(name):
    ours, theirs = (
        [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]
        for function in (getattr(hb, name), getattr(sklearn.tree, name))
    )
    assert ours[: len(theirs)] == theirs
    assert [name for name, _, _ in ours[len(theirs) :]] in ([], ["fill_colors"])  # Not in 1.9.


@pytest.mark.parametrize(
    "options",
    [{}, {"max_depth": 0}, {"spacing": 1, "decimals": 3}, {"show_weights": True, "max_depth": 1}],
)
@pytest.mark.parametrize("kind", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_text_is_that_of_scikit_learn_but_for_the_missing_values(kind, options):
    X, y = np.arange(14.0)[:, None], [0] * 7 + [1] * 4 + [2, 2, 3]
    ours, theirs = (
        library.export_text(getattr(library, kind)().fit(X, y), **options)
        for library in (hb, sklearn.tree)
    )
    assert ours.replace(" or missing", "") == theirs


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("in_forest", [False, True])
def test_following_the_rules_gives_the_prediction(seed, in_forest):
    random = np.random.default_rng(seed)

    def table(n_rows):
        X = pd.DataFrame(
            {
                "price": random.integers(-150, 150, n_rows) / 100,
                "tiny": random.integers(0, 20, n_rows) * 1e-9,
                "unix": 1_700_000_000 + random.integers(0, 60, n_rows),
                "town": random.choice(list("abcdefgh"), n_rows),
                "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.choice(30, n_rows), "D"),
                "wait": pd.to_timedelta(random.choice(90, n_rows), "min"),
            }
        )
        return X.mask(random.random(X.shape) < 0.15)

    X, y = table(100), random.integers(0, 3, 100)
    if in_forest:
        model = hb.RandomForestClassifier(1, bootstrap=False, random_state=seed).fit(X, y)[0]
    else:
        model = hb.DecisionTreeClassifier(random_state=seed).fit(X, y)
    text = hb.export_text(model, max_depth=None)
    assert [follow(text, row) for row in X.to_dict("records")] == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("values", "rule"),
    [
        ([9e-9, 1e-8], "x <= 9.5e-09"),
        ([0.0011, 0.0012], "x <= 0.00115"),
        ([0.13, 0.14], "x <= 0.13"),
        (np.float32([0.13, 0.14]), "x <= 0.13"),
        ([-0.14, -0.13], "x <= -0.14"),
        ([-1, 1], "x <= 0.00"),
        ([1_700_000_029, 1_700_000_030], "x <= 1700000029.50"),
        ([1e300, 3e300], "x <= 2e+300"),
        ([-np.inf, 0], "x <= -inf"),
        (pd.to_datetime(["2024-01-01", "2024-01-03"]), "x <= 2024-01-02"),
        (pd.to_timedelta(["1h", "2h"]), "x <= 1:30:00"),
        (pd.to_timedelta(["1ms", "2ms"]), "x <= 0:00:00.001500"),
        ([1, np.nan], "x is not missing"),
        (["a", None], "x is not missing"),
        (["Paris, Texas", "Rome"], 'x in {"Paris, Texas"}'),
    ],
)
def test_rule(values, rule):
    assert first_rule(values, [0, 1]).removesuffix(" or missing") == rule


def test_decimals():
    assert first_rule([1.0, 1.24692, 2], [0, 1, 1], decimals=4) == "x <= 1.1235"
    assert first_rule([1.0, 1.24692, 2], [0, 1, 1], decimals=0) == "x <= 1"
    assert first_rule([0, 2 / 3, 2], [0, 1, 1], decimals=None) == f"x <= {1 / 3}"


def test_close_thresholds_stay_apart():
    model = hb.DecisionTreeClassifier().fit([[5.0001], [5.0003], [5.0005]], [0, 1, 0])
    assert set(re.findall(r"<= (\S+)", hb.export_text(model))) == {"5.0002", "5.0004"}


def test_tiny_values_do_not_vanish():
    model = hb.DecisionTreeRegressor().fit([[0], [1]], [1e-9, 3e-9])
    assert re.findall(r"value: (.*)", hb.export_text(model)) == ["[1e-09]", "[3e-09]"]


def test_levels_and_missing_values_are_named_only_where_they_can_arrive():
    X = pd.DataFrame({"town": ["Lima", "Oslo", "Pune", "Pune", None]})
    assert hb.export_text(hb.DecisionTreeRegressor().fit(X, [1, 2, 9, 9, 9])).splitlines() == [
        "|--- town in {Lima, Oslo}",
        "|   |--- town in {Lima}",
        "|   |   |--- value: [1.00]",
        "|   |--- town in {Oslo}",
        "|   |   |--- value: [2.00]",
        "|--- town in {Pune} or missing",
        "|   |--- value: [9.00]",
    ]


def test_several_outputs():
    X, y = [[0], [1], [2]], [["a", "x"], ["b", "x"], ["c", "y"]]
    model = hb.DecisionTreeClassifier().fit(X, y)
    assert "weights: [[0, 0, 1], [0, 1]] class: [c, y]" in hb.export_text(
        model, show_weights=True, decimals=0
    )
    assert "class: [C, Y]" in hb.export_text(model, class_names=[list("ABC"), list("XY")])
    regressor = hb.DecisionTreeRegressor().fit(X, [[1, 2], [3, 4], [5, 6]])
    assert "value: [5.00, 6.00]" in hb.export_text(regressor)


def test_a_tree_of_a_forest_has_its_names(iris):
    text = hb.export_text(hb.RandomForestClassifier(2, random_state=0).fit(*iris).estimators_[1])
    assert "width <= " in text
    assert "class: setosa" in text


def test_given_names_come_first(stump):
    text = hb.export_text(stump, feature_names=["years"], class_names=["young", "old"])
    assert text.splitlines()[:2] == ["|--- years <= 2.50", "|   |--- class: young"]


def test_a_lone_leaf():
    assert hb.export_text(hb.DecisionTreeClassifier().fit([[0]], ["a"])) == "|--- class: a\n"


def test_a_deep_tree_prints(chain):
    assert "truncated branch of depth 1489" in hb.export_text(chain)
    assert hb.export_text(chain, max_depth=None).count("class") == 1500


@pytest.mark.parametrize("show", [hb.export_text, hb.export_graphviz, hb.plot_tree])
def test_errors_name_the_cause(show, stump, iris):
    with pytest.raises(NotFittedError):
        show(hb.DecisionTreeClassifier())
    with pytest.raises(TypeError, match=r"estimators_\[0\]"):
        show(hb.RandomForestClassifier(1).fit(*iris))
    with pytest.raises(TypeError, match="from_sklearn"):
        show(sklearn.tree.DecisionTreeClassifier().fit(*iris))
    with pytest.raises(ValueError, match="feature_names must contain 1 elements, got 2"):
        show(stump, feature_names=["a", "b"])
    with pytest.raises(ValueError, match="class_names must contain 2 elements, got 1"):
        show(stump, class_names=["a"])
    with pytest.raises(ValueError, match="max_depth"):
        show(stump, max_depth=-1)
