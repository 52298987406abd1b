import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.inspection import permutation_importance

import hornbeam as hb


def shown_at(ax, points):
    """Read the background under some points."""
    image = ax.images[0]
    left, right, bottom, top = image.get_extent()
    cells = (np.asarray(points) - [left, bottom]) / [right - left, top - bottom]
    columns, rows = (cells * len(image.get_array())).astype(int).T
    return image.get_array()[rows, columns]


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_regions_have_the_colour_of_their_class(iris):
    X, y = iris
    model = hb.DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    ax = plt.subplots()[1]
    assert hb.plot_decision_boundary(model, X[["width", "length"]], y, ax=ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("length", "width")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(model.classes_)
    for label, points in zip(model.classes_, ax.collections, strict=True):
        assert_array_equal(points.get_offsets(), X[y == label])
        ink = 1 - shown_at(ax, X[model.predict(X) == label])
        expected = 1 - points.get_facecolor()[0, :3]
        assert_allclose(
            ink / ink.sum(axis=1, keepdims=True) - expected / expected.sum(), 0, atol=1e-6
        )


def test_categories_dates_and_missing_values_lie_on_their_predictions():
    X = pd.DataFrame(
        {
            "town": ["Lima", "Oslo", None] * 4,
            "day": pd.to_datetime(["2024-01-01", "2024-03-01", "2024-06-01", None]).repeat(3),
        }
    )
    y = np.arange(12.0)
    ax = hb.plot_decision_boundary(hb.DecisionTreeRegressor().fit(X, y), X, y)
    assert_array_equal(shown_at(ax, ax.collections[0].get_offsets()), y)
    assert ticks(ax.xaxis) == ["missing", "Lima", "Oslo"]
    assert ticks(ax.yaxis)[:3] == ["missing", "2024-01-01", "2024-02-01"]
    assert len(ax.figure.axes) == 2


def test_durations_infinities_and_a_second_output():
    X = pd.DataFrame({"wait": pd.to_timedelta([0, 2, 4, 6], "h"), "x": [5, 5, np.inf, -np.inf]})
    y = np.c_[[1, 1, 1, 1], [2, 4, 6, 8]]
    model = hb.DecisionTreeRegressor().fit(X.assign(x=5), y)
    ax = hb.plot_decision_boundary(model, X, y, output=1, legend=False)
    assert "2:00:00" in ticks(ax.xaxis)
    assert_array_equal(np.unique(ax.images[0].get_array()), y[:, 1])
    assert np.isfinite(ax.collections[0].get_offsets()).all()
    assert len(ax.figure.axes) == 1


def test_a_forest_and_its_trees_take_some_rows_of_the_classes(iris):
    X, y = iris[0].to_numpy(), iris[1]
    forest = hb.RandomForestClassifier(3, random_state=0).fit(X, y)
    for model, labels in [(forest, y[100:]), (forest[0], y[100:]), (forest[0], [2.0] * 50)]:
        ax = hb.plot_decision_boundary(
            model, sparse.csr_array(X[100:]), labels, ax=plt.subplots()[1]
        )
        assert [len(points.get_offsets()) for points in ax.collections] == [0, 0, 50]


def test_boundary_errors(iris, stump):
    X, y = iris
    model = hb.DecisionTreeClassifier().fit(X, y)
    with pytest.raises(ValueError, match="two features, but this one has 1"):
        hb.plot_decision_boundary(stump, X, y)
    with pytest.raises(ValueError, match="'rose', which is not one of the model's classes"):
        hb.plot_decision_boundary(model, X, ["rose"] * 150)
    with pytest.raises(ValueError, match="output must be below 1"):
        hb.plot_decision_boundary(model, X, y, output=1)


@pytest.fixture(scope="module")
def fitted():
    X = pd.DataFrame(np.random.default_rng(0).random((100, 3)), columns=["weak", "none", "strong"])
    y = X["weak"] + 3 * X["strong"]
    return hb.RandomForestRegressor(16, random_state=0).fit(X, y), X, y


def test_the_largest_importance_is_on_top(fitted):
    forest = fitted[0]
    ax = hb.plot_importances(forest, max_features=2)
    assert ticks(ax.yaxis) == ["strong", "weak"]
    assert ax.yaxis_inverted()
    assert_allclose([bar.get_width() for bar in ax.patches], forest.feature_importances_[[2, 0]])
    assert ax.get_xlabel() == "Impurity importance (top 2 of 3 features)"


def test_permutation_importances_have_whiskers(fitted):
    forest, X, y = fitted
    for result in (
        forest.oob_permutation_importance(X, y),
        permutation_importance(forest, X, y, n_repeats=16, random_state=0),
    ):
        ax = hb.plot_importances(forest, result, ax=plt.subplots()[1])
        mean, reach = result.importances_mean[2], 2 * result.importances_std[2] / 4
        assert ax.patches[0].get_width() == pytest.approx(mean)
        assert_allclose(ax.collections[0].get_segments()[0][:, 0], [mean - reach, mean + reach])


def test_any_numbers_can_be_drawn(fitted):
    ax = hb.plot_importances(fitted[0], [-1e-6, 2e-6, 0], feature_names=list("abc"))
    assert ticks(ax.yaxis) == ["b", "c", "a"]
    assert ax.texts[0].get_text() == "2e-06"
    with pytest.raises(ValueError, match="each of the 3 features"):
        hb.plot_importances(fitted[0], [1, 2])
    with pytest.raises(ValueError, match="several scores"):
        hb.plot_importances(fitted[0], {"r2": {}})


def test_a_date_that_stands_for_never():
    days = np.array(["2024-01-01", "9999-12-31"], "datetime64[s]")
    X = pd.DataFrame({"expires": days, "x": 0})
    ax = hb.plot_decision_boundary(hb.DecisionTreeClassifier().fit(X, [0, 1]), X, [0, 1])
    assert "4000-01-01" in ticks(ax.xaxis)


def bars_of(ax):
    names = [label.get_text() for label in ax.get_yticklabels()]
    return list(zip(names, [bar.get_width() for bar in ax.patches], strict=True))


@pytest.mark.parametrize(
    "importances",
    [
        pd.Series([1, 3], ["width", "length"]),
        pd.Series([3, 1]).sort_values(),
        {"width": 1, "length": 3},
        {"importances_mean": [1, 3], "importances_std": [0, 0], "importances": np.ones((2, 1))}
        | {"feature_names": ["width", "length"]},
    ],
)
def test_importances_keep_the_names_that_they_come_with(iris, importances):
    model = hb.DecisionTreeClassifier().fit(*iris)
    assert bars_of(hb.plot_importances(model, importances)) == [("length", 3), ("width", 1)]
    renamed = hb.plot_importances(
        model, importances, feature_names=["L", "W"], ax=plt.subplots()[1]
    )
    assert bars_of(renamed) == [("L", 3), ("W", 1)]


@pytest.mark.parametrize("names", [["W", "L"], ["width", "length"], ["length", "width"]])
def test_names_for_a_boundary_follow_the_columns_that_were_passed(iris, names):
    X, y = iris
    model = hb.DecisionTreeClassifier().fit(X, y)
    ax = hb.plot_decision_boundary(model, X[["width", "length"]], y, feature_names=names)
    assert (ax.get_xlabel()[0].lower(), ax.get_ylabel()[0].lower()) == ("l", "w")


def test_a_category_that_no_split_reads_keeps_its_axis():
    X = pd.DataFrame({"town": ["Lima", "Oslo"] * 4, "x": range(8)})
    model = hb.DecisionTreeClassifier(max_depth=1).fit(X, X["x"] > 3)
    ax = hb.plot_decision_boundary(model, X, X["x"] > 3)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["Lima", "Oslo"]


def test_survival_curves_are_drawn_under_their_rows_names():
    X = pd.DataFrame({"age": np.arange(40)}, index=[f"_${i}" for i in range(40)])
    y = pd.DataFrame({"event": np.arange(40) % 3, "time": 50.5 - X["age"].to_numpy()})
    forest = hb.RandomSurvivalForest(5).fit(X, y)
    ax = hb.plot_survival(forest, X[:2])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_$0", "_$1"]
    times, drawn = ax.lines[1].get_data()
    assert np.array_equal(drawn, forest.predict_survival(X[:2], times)[1])
    times, drawn = hb.plot_survival(forest, X, cause=2).lines[-1].get_data()
    assert np.array_equal(drawn, forest.predict_cumulative_incidence(X, times)[-1, 1])
    with pytest.raises(ValueError, match="go up to 2"):
        hb.plot_survival(forest, X, cause=3)


def test_a_boundary_shows_pooled_effects_on_their_own_scale():
    X, treated = np.random.default_rng(0).random((400, 2)), np.arange(400) % 2
    y = 100 + treated * X[:, 0]
    forest = hb.CausalForest(20, random_state=0).fit(X, y, treatment=treated)
    low, high = hb.plot_decision_boundary(forest, X, y, grid_resolution=20).images[0].get_clim()
    assert -0.2 < low < 0.3 < 0.7 < high < 1.2
