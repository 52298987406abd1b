import io
import re

import pandas as pd
import polars as pl
import pytest

from hornbeam._intake import learn_table

NUMBERS = [str(n) for n in range(100, 140)]


def learn(X, categorical_features=None):
    return learn_table(X, categorical_features, "Model")


def column(values):
    return pd.DataFrame({"c": values})


@pytest.mark.parametrize(
    "spelling",
    [
        "{},5",
        "1,{}.50",
        "1.{},50",
        "1 {}",
        "1'{}",
        "${}",
        "{} €",
        "{}%",
        "({})",
        "\u2212{}",
        " {} kg",
    ],
)
def test_numbers_in_any_spelling_are_refused(spelling):
    with pytest.raises(ValueError, match="numbers as text in column 'c'"):
        learn(column([spelling.format(number) for number in NUMBERS]))


@pytest.mark.parametrize(
    ("values", "spoiler"),
    [
        ([*NUMBERS, "?"], "row 40 has '?'"),
        (["1", "2"] + ["?"] * 50, "row 2 has '?'"),
        (NUMBERS + ["not measured"] * 50, "row 40 has 'not measured'"),
        (["height", "cm", "1", "2", "3", "4"], "row 0 has 'height'"),
        (["3", "4", "4,5"], "row 2 has '4,5'"),
        ([1.5, 2, "-", 3], "row 2 has '-'"),
        (["?"] * 3 + [str(n) for n in range(5000)], "row 0 has '?'"),
    ],
)
def test_the_message_quotes_the_spoiler_and_both_fixes(values, spoiler):
    with pytest.raises(ValueError, match=rf"'c': {re.escape(spoiler)}.*na_values.*category dtype"):
        learn(column(values))


@pytest.mark.parametrize(
    "spelling",
    [
        *["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y-%m", "%d-%b-%y", "%d%b%Y", "%b %Y"],
        *["%B %d, %Y", "%A, %d %B %Y", "%Y-%m-%dT%H:%M:%S.%fZ", "%m/%d/%Y %I:%M %p", "%H:%M"],
        *["%a, %d %b %Y %H:%M:%S +0100", "%c", "%d. März %Y", "%Y年%m月%d日", "3 days %H:%M:%S"],
    ],
)
def test_dates_in_any_spelling_are_refused(spelling):
    dates = pd.date_range("2024-01-01", periods=20, freq="500h7min")
    with pytest.raises(ValueError, match="dates or times as text in column 'c'"):
        learn(column([moment.strftime(spelling) for moment in dates]))


@pytest.mark.parametrize(
    "labels",
    [
        [f"T-{number}" for number in NUMBERS],
        [f"10.0.0.{number}" for number in NUMBERS],
        [f"{number}{seat}" for number in NUMBERS for seat in "ABC"],
        ["2", "3", "4", "5more"],
        ["36 months", "60 months"],
        ["10-19", "20-29", "30-39"],
        ["jan", "feb", "may"],
        ["1st", "2nd", "4WD"],
        ["Action|Comedy", "Drama", "Paris, France"],
        ["+", "-", "?"],
        ["2010-11", "2011-12"],
        ["08:00", "12:00", "18:00"],
    ],
)
def test_real_categories_pass(labels):
    assert learn(column(labels * 5))[0].n_levels == [len(labels)]


@pytest.mark.parametrize(
    "labels", [["2024-01-01", "2024-01-02"], ["2010-11", "2010-12"], ["08:00", "12:00", "?"]]
)
def test_a_few_repeated_dates_are_refused(labels):
    with pytest.raises(ValueError, match="dates or times as text"):
        learn(column(labels * 20))


def test_cells_of_spaces_get_their_own_fix():
    text = "a,c\n" + "".join(f"1, {number}\n" for number in [*NUMBERS, ""])
    with pytest.raises(ValueError, match=r"numbers as text.*skipinitialspace=True"):
        learn(pd.read_csv(io.StringIO(text)))
    assert learn(pd.read_csv(io.StringIO(text), skipinitialspace=True))[0].is_numeric


def test_declared_categories_pass_whatever_they_look_like():
    assert learn(column(NUMBERS), ["c"])[0].n_levels == [40]
    assert learn(column(NUMBERS).astype("category"))[0].n_levels == [40]


@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b;c\n1;x;2\n3;y;4\n", "'a;b;c'.*separator"),
        ("a;b\n1.5;x\n3.5;y\n", "'a;b'.*separator"),
        ('"a,b,c"\nx\ny\n', "'a,b,c'.*separator"),
        ("sep=,\n1,2\n3,4\n", "'sep='.*skiprows"),
        ("Report,\na,b\n1,x\n2,y\n3,z\n", "'Report': row 0 has 'a'.*header row"),
    ],
)
def test_carelessly_read_files_are_refused(read_csv, text, message):
    with pytest.raises(ValueError, match=message):
        learn(read_csv(io.StringIO(text)))


@pytest.mark.parametrize("name", ["Income, net, 2020", "a;b", "sep"])
def test_punctuation_in_a_name_is_no_header_line(name):
    assert learn(pd.DataFrame({name: [1, 2]}))[0].names == (name,)
