"""What `check_criterion` finds that a fit does not."""

import numpy as np
import pytest

import hornbeam as hb
from criteria.losses import (
    Impure,
    Rate,
    RowImpure,
    RowVariance,
    SweptVariance,
    Variance,
    faulty,
    table,
)

X, Y, _ = table(50)
LABELS = np.digitize(Y, [2, 5])


@pytest.mark.parametrize(
    ("criterion", "y", "side_data"),
    [
        (Variance(), table(5000)[1], None),
        (Variance(), np.c_[Y, X[:, 0]], None),
        (Variance(), [1.5, 2.5, 0.5], None),
        (Impure(), LABELS, None),
        (RowImpure(), LABELS.astype(str), None),
        (RowVariance(), Y, None),
        (SweptVariance(), Y, None),
        (Rate(2), Y // 2, X[:, 0]),
        (hb.criteria.Quantile(0.9), Y, None),
        (hb.criteria.Tweedie(1.5), Y // 2, None),
        (hb.criteria.Hellinger(), np.arange(50_000) == 7, None),
        (hb.criteria.Uplift(3), Y > 3, X[:, 1] > 0.5),
        ("entropy", LABELS, None),
        ("absolute_error", Y, None),
    ],
)
def test_check_passes_a_sound_criterion(criterion, y, side_data):
    assert hb.check_criterion(criterion, y, side_data) is None


def test_check_finds_a_reversed_sign():
    reversed_sign = faulty(Variance, impurity=lambda totals: -Variance().impurity(totals))
    with pytest.raises(ValueError, match=r"Faulty\.impurity makes every split look harmful"):
        hb.check_criterion(reversed_sign, Y)


def swept(change):
    def proxy(rows, cuts):
        return change(SweptVariance().proxy_impurity_improvement(rows, cuts), rows)

    return faulty(RowVariance, proxy_impurity_improvement=proxy)


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        (faulty(RowVariance, node_value=lambda rows: rows.y[0]), "node_value depends on the order"),
        (
            faulty(RowVariance, node_impurity=lambda rows: np.abs(np.diff(rows.y)).sum()),
            "node_impurity depends on the order",
        ),
        (
            faulty(Variance, statistics=lambda rows: (rows.y.cumsum(), rows.y**2)),
            "statistics or Faulty.impurity depends on the order",
        ),
        (faulty(RowVariance, node_impurity=lambda rows: rows.y.var()), "node_impurity must treat"),
        (faulty(RowVariance, node_value=lambda rows: rows.y.mean()), "node_value must treat"),
        (
            faulty(Variance, statistics=lambda rows: (rows.weight * rows.y, rows.y**2)),
            "statistics or Faulty.impurity must treat a row of weight 2",
        ),
        (
            faulty(Variance, impurity=lambda totals: -(totals.means[0] ** 2) / totals.weight.max()),
            "asked about others too",
        ),
        (swept(lambda scores, rows: -scores), "ranks cuts differently"),
        (swept(lambda scores, rows: 0 * scores), "ranks cuts differently"),
        (swept(lambda scores, rows: scores + 99 * rows.y[0]), "ranks cuts differently"),
    ],
)
def test_check_finds_what_fit_cannot(criterion, message):
    with pytest.raises(ValueError, match=message):
        hb.check_criterion(criterion, Y)


def test_check_finds_the_one_row_that_breaks_a_formula():
    y = table(50_000)[1]
    y[123] = 0
    criterion = faulty(Variance, statistics=lambda rows: (rows.y, np.log(rows.y)))
    with pytest.raises(ValueError, match=r"Faulty\.statistics gave -inf .* where y is 0"):
        hb.check_criterion(criterion, y)


MANY = np.random.default_rng(0).normal(size=3000)


@pytest.mark.parametrize(
    ("criterion", "y", "side_data", "words"),
    [
        (Variance(), MANY + 1e4, None, "values of y lie far from 0"),
        (Variance(), 1e-20 * (MANY - 1e9), None, r"Variance\.impurity loses"),
        (SweptVariance(), MANY + 1e8, None, "proxy_impurity_improvement loses"),
        (
            faulty(Variance, statistics=lambda rows: (rows.side_data, rows.side_data**2)),
            MANY,
            MANY + 1e6,
            "values of side_data lie far from 0",
        ),
        (
            faulty(Variance, statistics=lambda rows: (rows.y + 1e6, (rows.y + 1e6) ** 2)),
            MANY,
            None,
            "may be right. Subtract",
        ),
        (
            faulty(Variance, impurity=lambda totals: np.sqrt(Variance().impurity(totals))),
            MANY + 1e6,
            None,
            "gave NaN",
        ),
    ],
)
def test_check_names_cancellation(criterion, y, side_data, words):
    with pytest.raises(ValueError, match=words) as caught:
        hb.check_criterion(criterion, y, side_data)
    assert "cancellation" in str(caught.value)
    assert not any(blame in str(caught.value) for blame in ("order", "weight 2", "its sign"))


def test_the_advice_on_cancellation_cures_it():
    def centred(rows):
        y = rows.y - rows.y.mean()
        return y, y**2

    assert hb.check_criterion(faulty(Variance, statistics=centred), MANY + 1e9) is None


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        (faulty(Variance, impurity=lambda totals: -Variance().impurity(totals)), "its sign"),
        (faulty(RowVariance, node_impurity=lambda rows: rows.y.var()), "weight 2"),
        (swept(lambda scores, rows: -scores), "ranks cuts differently"),
    ],
)
def test_an_offset_excuses_no_real_fault(criterion, message):
    with pytest.raises(ValueError, match=message):
        hb.check_criterion(criterion, MANY + 1e5)
