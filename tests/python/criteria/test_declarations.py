"""Whether a criterion estimates y, and whether it reads side data."""

import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from criteria.losses import Rate, RowVariance, Variance, table
from hornbeam._estimators.criterion import core_criterion

X, Y, _ = table(50)


def core_of(criterion):
    tree = hb.DecisionTreeRegressor(criterion=criterion)
    return core_criterion(tree, tree._read_problem(X, Y, None, None))


def effect_of(base):
    return type("Effect", (base,), {"estimates_y": False})()


@pytest.mark.parametrize("criterion", ["poisson", hb.criteria.Tweedie(), Variance(), RowVariance()])
def test_a_value_estimates_y_by_default(criterion):
    assert core_of(criterion).estimates_y


@pytest.mark.parametrize(
    "criterion", [hb.criteria.Uplift(), effect_of(Variance), effect_of(RowVariance)]
)
def test_a_value_can_be_declared_no_estimate_of_y(criterion):
    assert not core_of(criterion).estimates_y


def test_a_declaration_that_compiled_code_would_ignore_is_refused():
    with pytest.raises(TypeError, match="Effect cannot change estimates_y"):
        core_of(effect_of(hb.criteria.Quantile))


@pytest.mark.parametrize(
    ("kind", "criterion"),
    [
        *(("Classifier", each) for each in ("gini", "log_loss", hb.criteria.Hellinger())),
        *(("Regressor", each) for each in ("squared_error", "absolute_error", "poisson")),
        *(("Regressor", hb.criteria.Tweedie(power)) for power in (0, 1, 1.5, 2)),
        ("Regressor", hb.criteria.Quantile()),
        ("Regressor", Variance()),
    ],
    ids=str,
)
def test_side_data_that_is_not_read_gets_one_warning_and_changes_nothing(kind, criterion):
    forest = getattr(hb, f"RandomForest{kind}")(3, criterion=criterion, random_state=0)
    y = 1 + (X[:, 0] > 0.5)
    expected = forest.fit(X, y).apply(X)
    with pytest.warns(UserWarning, match="side_data has no effect") as caught:
        forest.fit(X, y, side_data=Y)
    assert len(caught) == 1
    assert_array_equal(forest.apply(X), expected)


class Lazy(Variance):
    def statistics(self, rows):
        yield rows.y
        yield rows[:].side_data ** 2


class Shifted(RowVariance):
    def node_value(self, rows):
        return super().node_value(rows) + (rows.side_data[0] if len(rows) == 1 else 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("criterion", [hb.criteria.Uplift(2), Rate(1), Lazy(), Shifted()], ids=repr)
def test_side_data_that_may_be_read_gets_no_warning(criterion):
    tree = hb.DecisionTreeRegressor(criterion=criterion, max_depth=2)
    assert tree.fit(X, Y, side_data=X[:, 1] > 0.5).get_depth() == 2
