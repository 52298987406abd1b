"""What an author is told about a faulty or slow criterion, by `fit` and by `check_criterion`."""

import signal
import threading
import traceback

import numpy as np
import pytest

import hornbeam as hb
from criteria.losses import (
    Impure,
    Rate,
    RowImpure,
    RowVariance,
    SweptVariance,
    UntracedVariance,
    Variance,
    faulty,
    table,
)

X, Y, _ = table(50)
LABELS = np.digitize(Y, [2, 5])


def fit(criterion):
    return hb.DecisionTreeRegressor(criterion=criterion).fit(X, Y)


@pytest.mark.parametrize("run", [fit, lambda criterion: hb.check_criterion(criterion, Y)])
@pytest.mark.parametrize(
    ("base", "method", "answer"),
    [
        (Variance, "statistics", lambda rows: (rows.y, rows.y[1:])),
        (Variance, "statistics", lambda rows: ()),
        (Variance, "statistics", lambda rows: None),
        (Variance, "statistics", lambda rows: np.outer(rows.y, rows.y)),
        (Variance, "statistics", lambda rows: (rows.y, np.log(rows.y - 2))),
        (Variance, "impurity", lambda totals: totals.sums),
        (Variance, "impurity", lambda totals: totals.sums.sum()),
        (Variance, "impurity", lambda totals: totals.weight * 1j),
        (Variance, "impurity", lambda totals: np.sqrt(totals.weight - 2)),
        (Variance, "value", lambda totals: totals.means.T),
        (Variance, "value", lambda totals: (totals.weight, 1)),
        (Variance, "value", lambda totals: totals.weight * np.nan),
        (RowVariance, "node_impurity", lambda rows: rows.y),
        (RowVariance, "node_impurity", lambda rows: np.sqrt(len(rows) - 2.0)),
        (RowVariance, "node_value", lambda rows: None),
        (SweptVariance, "proxy_impurity_improvement", lambda rows, cuts: rows.y),
        (SweptVariance, "proxy_impurity_improvement", lambda rows, cuts: cuts * np.nan),
    ],
)
def test_a_bad_answer_names_its_method(run, base, method, answer):
    with pytest.raises(ValueError, match=rf"Faulty\.{method}"):
        run(faulty(base, **{method: answer}))


def test_a_classifier_needs_a_value_for_each_class():
    criterion = faulty(Impure, value=lambda totals: totals.means[0])
    with pytest.raises(ValueError, match=r"Faulty\.value gives 1 numbers for a node, but 3"):
        hb.DecisionTreeClassifier(criterion=criterion).fit(X, LABELS)


@pytest.mark.parametrize(
    ("base", "method", "answer"),
    [
        (Impure, "value", lambda totals: totals.sums),
        (Impure, "value", lambda totals: 2 * totals.means - 1 / 3),
        (Impure, "value", lambda totals: totals.means * (totals.weight > 1)),
        (RowImpure, "node_value", lambda rows: np.full(3, 0.3)),
    ],
)
def test_shares_that_are_no_probabilities(base, method, answer):
    with pytest.raises(ValueError, match=rf"Faulty\.{method} gave .* predicts probabilities"):
        hb.DecisionTreeClassifier(criterion=faulty(base, **{method: answer})).fit(X, LABELS)


def test_each_output_needs_probabilities_of_its_own():
    def fit_giving(shares):
        criterion = faulty(RowImpure, node_value=lambda rows: shares, node_impurity=len)
        return hb.DecisionTreeClassifier(criterion=criterion).fit(X, np.c_[LABELS, Y > 3])

    fit_giving(np.float32([1 / 3, 1 / 3, 1 / 3, 0.1, 0.9]))
    with pytest.raises(ValueError, match="predicts probabilities"):
        fit_giving([0.4] * 5)


@pytest.mark.parametrize(
    ("base", "method", "write"),
    [
        (Variance, "statistics", lambda rows: rows.y.sort()),
        (Variance, "impurity", lambda totals: totals.sums.fill(0)),
        (Variance, "impurity", lambda totals: totals.means.fill(0)),
        (RowVariance, "node_impurity", lambda rows: rows.weight.fill(0)),
        (SweptVariance, "proxy_impurity_improvement", lambda rows, cuts: rows[:1].y.fill(0)),
    ],
)
def test_arrays_are_read_only(base, method, write):
    with pytest.raises(ValueError, match="read-only"):
        fit(faulty(base, **{method: write}))
    assert Y.flags.writeable


def test_an_incomplete_criterion():
    with pytest.raises(ValueError, match=r"not a class: write Variance\(\)"):
        fit(Variance)
    with pytest.raises(TypeError, match="statistics"):
        faulty(hb.AdditiveCriterion)
    with pytest.raises(TypeError, match="node_value"):
        faulty(hb.Criterion, node_impurity=len)
    with pytest.raises(TypeError, match=r"impurity.* or gain.*neither"):
        fit(faulty(hb.AdditiveCriterion, statistics=len))
    with pytest.raises(TypeError, match=r"impurity.* or gain.*both"):
        fit(faulty(Variance, gain=max))
    with pytest.raises(TypeError, match=r"node_value would never be called.*value\(totals\)"):
        fit(faulty(Variance, node_value=len))


def test_forgotten_side_data():
    with pytest.raises(TypeError, match="fit was given no side_data"):
        fit(faulty(Variance, statistics=lambda rows: rows.y * rows.side_data))
    with pytest.raises(ValueError, match="fit was given no side_data"):
        fit(Rate())


def test_an_exception_leaves_a_thread_with_its_traceback():
    def my_impurity(totals):
        raise LookupError(threading.get_ident())

    forest = hb.RandomForestRegressor(criterion=faulty(Variance, impurity=my_impurity), n_jobs=2)
    with pytest.raises(LookupError) as caught:
        forest.fit(*table(1000)[:2])
    assert traceback.extract_tb(caught.tb)[-1].name == "my_impurity"


def test_ctrl_c_stops_a_quadratic_scan_at_once():
    calls = []

    def interrupt(rows):
        calls.append(len(rows))
        if len(calls) == 20:
            signal.raise_signal(signal.SIGINT)
        return 0.0

    criterion = faulty(RowVariance, node_impurity=interrupt)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            hb.RandomForestRegressor(4, criterion=criterion, n_jobs=2).fit(*table(1000)[:2])
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(calls) == 20


def test_a_small_table_stays_on_the_calling_thread():
    threads = set()

    def impurity(totals):
        threads.add(threading.get_ident())
        return UntracedVariance().impurity(totals)

    hb.RandomForestRegressor(8, criterion=faulty(Variance, impurity=impurity)).fit(*table(3000)[:2])
    assert threads == {threading.get_ident()}


@pytest.mark.filterwarnings("error")
def test_a_slow_search_is_announced_before_it_starts():
    large = table(50_000)[:2]
    with pytest.raises(UserWarning, match="define proxy_impurity_improvement"):
        hb.DecisionTreeRegressor(criterion=RowVariance()).fit(*large)
    hb.DecisionTreeRegressor(criterion=SweptVariance(), max_depth=1).fit(*large)
    hb.ExtraTreeRegressor(criterion=RowVariance(), max_depth=1).fit(*large)
