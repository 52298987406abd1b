"""What a criterion is told of a fit, and the names that it goes by."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from criteria.losses import Rate, RowVariance, Variance, table

X, Y, WEIGHTS = table(200)


class Watching(Variance):
    def __init__(self, watch):
        self.watch = watch

    def statistics(self, rows):
        self.watch(rows)
        return super().statistics(rows)


def test_rows_have_the_labels_that_y_indexes():
    seen = []
    labels = np.where(Y > 3, 40, 10)
    hb.DecisionTreeClassifier(criterion=Watching(seen.append)).fit(X, labels)
    hb.DecisionTreeRegressor(criterion=Watching(seen.append)).fit(X, labels)
    assert_array_equal(seen[0].classes[seen[0].y], labels)
    assert seen[1].classes is None
    seen.clear()
    hb.check_criterion(Watching(seen.append), np.where(Y > 3, "high", "low"))
    assert {tuple(rows.classes) for rows in seen} == {("high", "low")}


def test_the_columns_of_a_frame_are_read_by_name_or_position():
    seen = []
    frame = pd.DataFrame({"years": WEIGHTS, "insured": Y > 3})
    tree = hb.DecisionTreeRegressor(
        criterion=Watching(lambda rows: seen.append(rows[5:].side_data))
    )
    tree.fit(X, Y, side_data=frame)
    (side_data,) = seen
    assert_array_equal(side_data["years"], WEIGHTS[5:])
    assert_array_equal(side_data[["insured", "years"]], side_data[:, ::-1])
    assert type(side_data * 2) is np.ndarray
    assert type(side_data.sum()) is np.float64
    with pytest.raises(KeyError, match=r"no column 'year', only \['years', 'insured'\]"):
        side_data["year"]


def test_a_criterion_of_rows_reads_names_in_every_node():
    class OfSideData(RowVariance):
        def node_value(self, rows):
            return rows.side_data["copy"].mean()

    tree = hb.DecisionTreeRegressor(criterion=OfSideData())
    tree.fit(X[:20], Y[:20], side_data=pd.DataFrame({"other": 1.0, "copy": Y[:20]}))
    assert_array_equal(tree.predict(X[:20]), Y[:20])


def test_reading_an_array_by_name_says_what_to_pass():
    tree = hb.DecisionTreeRegressor(criterion=Watching(lambda rows: rows.side_data["years"]))
    with pytest.raises(IndexError, match="pass it to fit as a data frame"):
        tree.fit(X, Y, side_data=WEIGHTS)


@pytest.mark.parametrize("name", ["Hellinger", "Huber", "Quantile", "Tweedie", "Uplift"])
def test_a_compiled_criterion_goes_by_its_name(name, tmp_path):
    kind, y = hb.DecisionTreeRegressor, Y
    if name == "Hellinger":
        kind, y = hb.DecisionTreeClassifier, Y > 3
    data = {"side_data": WEIGHTS > 1.2} if name == "Uplift" else {}
    found, expected = (
        kind(criterion=criterion, max_depth=3, random_state=0).fit(X, y, **data)
        for criterion in (name.lower(), getattr(hb.criteria, name)())
    )
    found.save(tmp_path / "model.hbm")
    assert_array_equal(
        hb.load(tmp_path / "model.hbm").fit(X, y, **data).tree_.value, expected.tree_.value
    )
    if data:
        with pytest.raises(ValueError, match="Uplift predicts something else"):
            found.score(X, y)


def test_one_output_name_takes_the_place_of_value():
    class Named(Rate):
        output_names = "$claims$ a <year>"

    tree = hb.DecisionTreeRegressor(criterion=Named(), max_depth=1).fit(
        X[:, :2], Y, side_data=WEIGHTS
    )
    assert "--- $claims$ a <year>: " in hb.export_text(tree)
    assert "$claims$ a &lt;year&gt; = " in hb.export_graphviz(tree, special_characters=True)
    assert (
        hb.plot_decision_boundary(tree, X[:, :2], Y).figure.axes[1].get_ylabel()
        == Named.output_names
    )


@pytest.mark.parametrize(
    ("kind", "needed"), [(hb.DecisionTreeRegressor, 1), (hb.DecisionTreeClassifier, 0)]
)
def test_a_wrong_count_of_output_names_is_refused(kind, needed):
    class Named(Variance):
        output_names = ("low", "high")

    with pytest.raises(ValueError, match=rf"Named\.output_names has 2 names, but needs {needed}"):
        kind(criterion=Named()).fit(X, Y > 3)
