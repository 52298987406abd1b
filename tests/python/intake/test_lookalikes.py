import io

import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("n_rows", [1, 3])
@pytest.mark.parametrize(
    ("known", "given", "message"),
    [
        ("Oslo", " Oslo", "'town' held 'Oslo', but now it holds ' Oslo'.*spaces"),
        ("Oslo\t", "Oslo", r"'town' held 'Oslo\\t', but now it holds 'Oslo'.*spaces"),
        ("Malm\xf6", "Malmo\u0308", r"'town' held 'Malm\\xf6'.*accents"),
    ],
)
def test_a_lookalike_is_not_taken_for_an_unseen_level(library, n_rows, known, given, message):
    model = hb.DecisionTreeRegressor().fit(library.DataFrame({"town": [known, "Lima"]}), [0, 1])
    with pytest.raises(ValueError, match=message):
        model.predict(library.DataFrame({"town": [given] * n_rows}))


def test_padding_that_is_the_same_everywhere_does_no_harm():
    table = pd.read_csv(io.StringIO("y, town\n1, Oslo\n2, Lima\n"))
    y = table.pop("y")
    assert_array_equal(hb.DecisionTreeRegressor().fit(table, y).predict(table), y)


def test_one_level_is_not_taken_for_two_unless_they_are_declared():
    X = pd.DataFrame({"token": ["the", " the", "a"]})
    with pytest.raises(ValueError, match="both 'the' and ' the' in column 'token'"):
        hb.DecisionTreeRegressor().fit(X, [1, 2, 3])
    model = hb.DecisionTreeRegressor().fit(X.astype("category"), [1, 2, 3])
    assert_array_equal(model.predict(X), [1, 2, 3])


def test_one_class_is_not_taken_for_two():
    with pytest.raises(ValueError, match="both 'yes' and 'yes ' in y"):
        hb.DecisionTreeClassifier().fit([[0], [1], [2]], ["no", "yes", "yes "])


def test_labels_of_nothing_but_space_are_distinct():
    assert hb.DecisionTreeClassifier().fit([[0], [1]], [" ", "\n"]).n_classes_ == 2
