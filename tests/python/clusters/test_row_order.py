"""The rows of X, y and predictions stay together whatever Dask did to them, or are refused."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_array_equal

import hornbeam as hb
import hornbeam.dask as hd

FEATURES = ["x", *"abcdef"]
LOOKUP = pd.DataFrame({"key": range(40), "extra": range(40)})
STEPS = {
    "filter": lambda table: table[table["key"] > 3],
    "merge": lambda table: table.merge(dd.from_pandas(LOOKUP, 3), on="key", broadcast=False),
    "broadcast": lambda table: table.merge(dd.from_pandas(LOOKUP, 2), on="key", broadcast=True),
    "shuffle": lambda table: table.shuffle("key"),
    "set_index": lambda table: table.set_index("key"),
    "sort_values": lambda table: table.sort_values("key"),
    "groupby": lambda table: table.groupby("pair").mean(split_out=3),
    "groupby_to_one": lambda table: table.groupby("pair").max(),
    "drop_duplicates": lambda table: table.drop_duplicates(subset="pair"),
    "sample": lambda table: table.sample(frac=1.0, random_state=0),
    "random_split": lambda table: table.random_split([0.8, 0.2], 0, shuffle=True)[0],
}
SEPARATELY = {
    "arrays": lambda X, y: (X.to_dask_array(), y.to_dask_array()),
    "lengths": lambda X, y: (X.to_dask_array(lengths=True), y.to_dask_array(lengths=True)),
    "array_and_series": lambda X, y: (X.values, y),
    "frame_and_array": lambda X, y: (X, y.values),
    "y_in_memory": lambda X, y: (X, y.compute()),
    "X_in_memory": lambda X, y: (X.compute(), y),
}


def each(name, values):
    return pytest.mark.parametrize(name, list(values))


@pytest.fixture(scope="module", autouse=True)
def _client():
    with Client(processes=False, n_workers=2, threads_per_worker=2, dashboard_address=None):
        yield


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    x = random.permutation(400) / 4
    keys = {"key": random.integers(40, size=400), "pair": random.integers(300, size=400)}
    return pd.DataFrame({"x": x, "y": x, **keys} | dict.fromkeys(FEATURES[1:], x + 1))


@pytest.fixture(scope="module")
def sources(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    dd.from_pandas(rows, 4).to_parquet(folder)
    return {
        "pandas": lambda: dd.from_pandas(rows, 4),
        "fsspec": lambda: dd.read_parquet(folder),
        "arrow": lambda: dd.read_parquet(str(folder), filesystem="arrow"),
    }


def shuffling(method):
    return dask.config.set({"dataframe.shuffle.method": method})


def assert_paired(X, y, **others):
    """As y is x, a tree of matched rows has leaves whose values ascend from left to right."""
    forest = hd.fit(hb.RandomForestRegressor(1, bootstrap=False, random_state=0), X, y, **others)
    tree = forest[0].tree_
    assert tree.n_leaves > 100
    assert (np.diff(tree.value[tree.feature < 0].ravel()) > 0).all()


@pytest.mark.parametrize(
    ("source", "step"), [("pandas", "merge"), ("arrow", "merge"), *(("fsspec", x) for x in STEPS)]
)
def test_columns_of_one_frame_are_paired(sources, source, step):
    with shuffling("disk"):
        table = STEPS[step](sources[source]())
        assert_paired(table[FEATURES], table["y"], sample_weight=table["a"] * 2)


@each("method", ["tasks", "p2p"])
@each("step", ["merge", "set_index", "groupby"])
def test_arrays_are_paired_after_a_shuffle_that_repeats_its_order(sources, step, method):
    with shuffling(method):
        table = STEPS[step](sources["pandas"]())
        assert_paired(table[FEATURES].values, table["y"].values)


@pytest.mark.filterwarnings("error::UserWarning")
@each("form", SEPARATELY)
def test_every_form_is_paired_without_a_shuffle(sources, form):
    table = STEPS["random_split"](sources["pandas"]())
    assert_paired(*SEPARATELY[form](table[FEATURES], table["y"]))


@each("form", [form for form in SEPARATELY if form != "lengths"])  # Dask refuses that one.
@each("source", ["fsspec", "arrow"])
def test_every_form_is_paired_for_parquet_files_in_their_own_order(sources, source, form):
    table = STEPS["filter"](sources[source]()).merge(LOOKUP, on="key", how="left")
    assert_paired(*SEPARATELY[form](table[FEATURES], table["y"]))


@each("form", SEPARATELY)
def test_two_runs_of_a_shuffle_on_disk_are_refused_until_it_is_persisted(sources, form):
    with shuffling("disk"):
        table = STEPS["merge"](sources["pandas"]())
        with pytest.raises(ValueError, match=r"rows of X and y .* on disk.*table\.persist"):
            assert_paired(*SEPARATELY[form](table[FEATURES], table["y"]))
        table = table.persist()
        assert_paired(*SEPARATELY[form](table[FEATURES], table["y"]))


@each("method", ["tasks", "p2p"])
@each("step", [step for step in STEPS if step != "filter"])
def test_two_plans_for_reordered_parquet_files_are_refused(sources, step, method):
    with shuffling(method):
        table = STEPS[step](sources["fsspec"]())
        with pytest.raises(ValueError, match=r"rows of X and y .* Parquet"):
            assert_paired(table[FEATURES].values, table["y"].values)


@each("argument", ["sample_weight", "groups", "side_data"])
def test_the_other_arguments_are_checked_too(sources, argument):
    with shuffling("disk"):
        table = STEPS["shuffle"](sources["pandas"]())
        other = {argument: table["key"].values}
        with pytest.raises(ValueError, match=f"and {argument} can't be matched"):
            hd.fit(hb.RandomForestRegressor(1), table[FEATURES], table["y"], **other)


def test_parts_of_one_array_are_paired(sources):
    with shuffling("disk"):
        array = STEPS["merge"](sources["fsspec"]())[["x", "y"]].to_dask_array()
    assert_paired(array[:, :1], array[:, 1], sample_weight=2)


def test_persisted_arrays_are_paired(sources, rows):
    X, y = da.from_array(rows[FEATURES].to_numpy(), 100), da.from_array(rows["y"].to_numpy(), 80)
    assert_paired(X.persist(), y.persist())
    assert_paired(X.persist() + 1, y.persist(), sample_weight=y.persist() + 1)
    table = sources["pandas"]()
    assert_paired(table[FEATURES].values.persist(), table["y"].values.persist())


@pytest.mark.parametrize(("source", "method"), [("pandas", "disk"), ("fsspec", "tasks")])
def test_an_estimator_s_own_methods_refuse_until_an_order_is_persisted(sources, source, method):
    with shuffling(method):
        table = STEPS["merge"](sources[source]())
        X, y = table[FEATURES].values, table["y"].values
        table = table.persist()
    fixed = SEPARATELY["lengths"](table[FEATURES], table["y"])
    regressor = hb.RandomForestRegressor(2, max_depth=4, random_state=0).fit(*fixed)
    assert regressor.score(*fixed) > 0.98
    classifier = hb.DecisionTreeClassifier().fit(fixed[0], fixed[1] > 50)
    for call in regressor.fit, regressor.score, classifier.fit, classifier.score:
        with pytest.raises(ValueError, match=r"rows of X can't be matched.*table\.persist"):
            call(X, y > 50)


def test_an_estimator_s_own_fit_takes_parts_of_one_array(sources):
    with shuffling("tasks"):
        array = STEPS["merge"](sources["fsspec"]())[["x", "y"]].to_dask_array()
    model = hb.DecisionTreeRegressor().fit(array[:, :1], array[:, 1])
    assert_array_equal(model.predict([[3.0], [70.25]]), [3, 70.25])


@pytest.fixture(scope="module")
def model(rows):
    return hb.DecisionTreeRegressor().fit(rows[FEATURES], rows["y"])


def assert_assigned(table, model):
    table = table.assign(predicted=hd.predict(model, table[FEATURES]))
    for result in (table.compute(), table[["y", "predicted"]].compute()):
        assert len(result) > 100
        assert_array_equal(result["predicted"], result["y"])


@each("source", ["pandas", "fsspec", "arrow"])
def test_assigned_predictions_are_on_their_own_rows(sources, model, source):
    assert_assigned(sources[source](), model)
    assert_assigned(STEPS["filter"](sources[source]()), model)


@each("method", ["tasks", "p2p"])
@each("step", ["merge", "set_index"])
def test_predictions_are_assigned_after_a_shuffle_that_repeats_its_order(
    sources, model, step, method
):
    with shuffling(method):
        assert_assigned(STEPS[step](sources["pandas"]()), model)


@each("step", ["merge", "set_index"])
@pytest.mark.parametrize(("source", "method"), [("pandas", "disk"), ("fsspec", "p2p")])
def test_predictions_are_refused_until_an_order_is_persisted(sources, model, source, method, step):
    with shuffling(method):
        table = STEPS[step](sources[source]())
        with pytest.raises(ValueError, match=r"wrong rows.*table\.persist"):
            assert_assigned(table, model)
        assert_assigned(table.persist(), model)


def test_labels_and_a_column_of_probabilities_are_assigned(sources, rows):
    labels = np.where(rows["y"] > 50, "high", "low")
    single = hb.DecisionTreeClassifier().fit(rows[FEATURES], labels)
    double = hb.DecisionTreeClassifier().fit(rows[FEATURES], np.c_[labels, rows["y"] > 9])
    table = sources["arrow"]()
    X = table[FEATURES]
    table = table.assign(label=hd.predict(single, X), high=hd.predict_proba(single, X)[:, 0])
    table["large"] = hd.predict_proba(double, X)[1][:, -1]
    result = table.compute()
    assert_array_equal(result["label"] == "high", result["y"] > 50)
    assert_array_equal(result["high"], result["y"] > 50)
    assert_array_equal(result["large"], result["y"] > 9)
    with pytest.raises(ValueError, match="one value for each row"):
        table.assign(shares=hd.predict_proba(single, X))


def test_predictions_go_to_another_table_by_position(sources, rows, model):
    predicted = hd.predict(model, sources["pandas"]()[FEATURES])
    assert isinstance(predicted, da.Array)
    other = dd.from_pandas(rows.set_axis(rows.index + 1000), 4)
    assert_array_equal(other.assign(p=predicted).compute()["p"], rows["y"])
    assert_array_equal(rows.assign(p=predicted.compute_chunk_sizes())["p"], rows["y"])
    with shuffling("disk"), pytest.raises(ValueError, match="wrong rows"):
        other.shuffle("key").assign(p=predicted)


def test_predictions_that_were_changed_are_assigned_as_they_are(sources, rows, model):
    table = sources["pandas"]()
    predicted = hd.predict(model, table[FEATURES]).compute_chunk_sizes()
    predicted[predicted > 50] = 50
    assert_array_equal(table.assign(p=predicted).compute()["p"], rows["y"].clip(upper=50))
