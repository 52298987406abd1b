"""What a criterion says of itself."""

import pytest

import hornbeam as hb
from criteria.losses import RowVariance, Variance, table
from hornbeam._estimators.criterion_lookup import core_criterion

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
