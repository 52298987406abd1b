"""A frame of one row is read as that row is in a batch, whatever columns stand side by side."""

from datetime import date, time
from decimal import Decimal
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from hornbeam._intake import learn_table, read_table

COLUMNS = {
    "float32": np.float32([0.1, np.nan, 3e38]),
    "float16": np.float16([0.1, 2, 3]),
    "large": np.array([2**60, 5, -(2**55)]),
    "unsigned": np.array([2**64 - 2**11, 0, 1], np.uint64),
    "nullable": pd.array([2**40 + 1, None, 3], "Int64"),
    "flag": [True, False, True],
    "decimal": [Decimal("0.1"), None, Decimal(2)],
    "text": ["a", None, " b"],
    "codes": pd.Categorical([2**53 + 1, 2**53, None]),
    "rates": pd.Categorical(np.float32([0.1, 0.5, 2])),
    "bins": pd.cut([1, 3, np.nan], [0, 2, 4]),
    "far": np.array(["9999-12-31", "12000-01-01", "0001-01-01"], "M8[s]"),
    "fine": np.array([1, 1500, "NaT"], "M8[ns]"),
    "zoned": pd.to_datetime([0, None, 10**18 + 1], utc=True).tz_convert("Asia/Tokyo"),
    "day": [date(2020, 1, 1), None, date(1, 1, 1)],
    "long": np.array([10**15, "NaT", -3], "m8[s]"),
    "short": np.array([1, 2, 1500], "m8[ns]"),
    "clock": [time(1), time(0, 0, 1, 5), None],
}
POLARS = pl.DataFrame(
    {
        "far": np.array(["9999-12-31", "12000-01-01", "0001-01-01"], "M8[ms]"),
        "far day": np.array(["12000-01-01", "NaT", "2020-01-01"], "M8[D]"),
        "long": np.array([10**18, "NaT", -3], "m8[ms]"),
        "enum": pl.Series(["S", None, "L"], dtype=pl.Enum(["S", "M", "L"])),
    }
    | {name: pa.array(COLUMNS[name]) for name in ("float32", "large", "nullable", "decimal")}
    | {name: pa.array(COLUMNS[name]) for name in ("text", "fine", "zoned", "short", "clock")}
)


@pytest.mark.parametrize("table", [pd.DataFrame(COLUMNS), POLARS], ids=["pandas", "polars"])
def test_any_two_columns(table):
    for pair in combinations(table.columns, 2):
        X = table[list(pair)]
        schema, batch = learn_table(X, None, "Model")
        rows = [read_table(X[row : row + 1], schema, "Model") for row in range(3)]
        assert_array_equal(np.vstack(rows), batch, err_msg=str(pair))
