"""Rows, and constraints, that are given by name."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb
from stored_models import table

X, y = table()
X = X.assign(at=X["built"].dt.tz_localize("Europe/Oslo"), lift=np.arange(len(X)) % 5 == 0)


def test_records_predict_as_their_frame_does():
    model = hb.RandomForestRegressor(3).fit(X, y)
    rows, expected = X[X.columns[::-1]][:9], model.predict(X[:9])
    for form in rows.to_dict("records"), rows.to_dict("list"):
        assert_array_equal(model.predict(form), expected)
    assert_array_equal([model.predict(row)[0] for row in rows.to_dict("records")], expected)


def test_records_from_json_have_their_dates_as_text():
    rows = X.drop(columns="wait").round({"größe": 3})
    forest = hb.RandomForestRegressor(3).fit(rows, y)
    records = json.loads(rows.to_json(orient="records", date_format="iso"))
    assert_allclose(forest.predict(records), forest.predict(rows))
    plain = hb.RandomForestRegressor(3).fit(X[["colour", "größe"]], y)
    record = {"größe": None, "colour": " red"}
    assert_array_equal(
        plain.predict(record), plain.predict(X[["colour", "größe"]][:1].assign(colour="red"))
    )
    assert_array_equal(plain.shap_values(record), plain.shap_values(pd.DataFrame([record])))


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ({"colour": "red"}, "now missing:\n- größe"),
        ([{"colour": "red", "größe": 1}, {"colour": "red"}], "rows 0 and 1 of X has the key"),
        ({"colour": ["red"], "größe": 1}, "lists of one length"),
        ({"colour": "red", "größe": "1"}, "held numbers"),
        ({}, "empty"),
    ],
)
def test_bad_records_are_named(records, message):
    with pytest.raises(ValueError, match=message):
        hb.DecisionTreeRegressor().fit(X[["colour", "größe"]], y).predict(records)


def test_constraints_by_name_are_those_by_position(tmp_path):
    rows = X[["lift", "größe"]]
    named = hb.RandomForestRegressor(3, monotonic_cst={"größe": -1}, random_state=0).fit(rows, y)
    listed = hb.RandomForestRegressor(3, monotonic_cst=[0, -1], random_state=0).fit(rows, y)
    assert_array_equal(named.predict(rows), listed.predict(rows))
    named.save(tmp_path / "model.hbm")
    assert hb.load(tmp_path / "model.hbm").monotonic_cst == {"größe": -1}
    assert named.to_sklearn().monotonic_cst == [0, -1]
    with pytest.raises(ValueError, match="monotonic_cst has 'size'"):
        named.set_params(monotonic_cst={"size": 1}).fit(rows, y)
