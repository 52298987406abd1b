"""A traced formula gives what NumPy does, and one that can't be traced says why."""

import copy
import itertools
import math

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose
from scipy import special

from hornbeam._tracing import Untraceable, trace
from hornbeam._tracing.ufuncs import UFUNCS

SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, 2.5, -1.5, inf, -inf, nan]
EXTREME = [1e-300, -1e-20, 1e-9, 0.999, 37.5, -720.0, 709.5, 1e200, -(2.0**53), 5e-324]
COSTS = np.arange(12.0).reshape(3, 4) - 5

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def traced(formula, x):
    """Run a function of an array that has a column for each item."""
    return trace(lambda inputs, _: formula(inputs), (len(x), 0)).run(x, x[:0])


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_each_ufunc_on_special_and_extreme_numbers(ufunc):
    is_old_scipy = ufunc.__name__ == "rel_entr" and ufunc(1e200, 1e-300) == inf  # It overflows.
    numbers = SPECIAL if is_old_scipy else SPECIAL + EXTREME
    x = np.array(list(itertools.product(numbers, repeat=ufunc.nin))).T
    assert_allclose(traced(lambda x: ufunc(*x), x)[0], ufunc(*x), rtol=1e-12, atol=1e-320)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 7, 16, 17, -1, -2, 0.5, 1.5, -0.3, inf, nan])
def test_constant_powers(exponent):
    x = np.array([SPECIAL + EXTREME])
    assert_allclose(traced(lambda x: x**exponent, x), x**exponent, rtol=1e-12)


def test_whole_results_of_powers_and_logarithms_are_exact():
    n = np.arange(13.0)[None]
    formulas = lambda x: np.log10(10**x), lambda x: np.log2(np.exp2(x))
    for formula in formulas:
        assert (traced(formula, n) == n).all()


def assigned_by_mask(x):
    own = x.copy()
    own[x[0] > x] = -inf
    own[1] = 3
    return own


def changed_through_a_view(x):
    own = x * 2
    view = own[1:]
    view -= x[0]
    return own


def copied_and_changed(x):
    own = x + 1
    for other in copy.copy(own), copy.deepcopy(own), np.clip(own, None, 9):
        other[other > 0] = 0
    return own


ON_ARRAYS = [
    assigned_by_mask,
    changed_through_a_view,
    copied_and_changed,
    lambda x: np.nansum(x, axis=0) + np.select([x[0] > 0, x[1] > 0], [x[2], 1], x[3]),
    lambda x: np.average(x, 0, [1, 2, 3, 4]) + np.average(x, axis=0, weights=np.isnan(x) + 1),
    lambda x: x[[0, 2]].min(axis=0) + x[::-1].max(0) - np.ptp(x, axis=0),
    lambda x: np.stack([x.sum(axis=0), x.mean(axis=0), np.prod(x, 0), np.var(x, axis=0)]),
    lambda x: x / np.linalg.norm(x, axis=0, keepdims=True) + x.std(0, ddof=1),
    lambda x: np.concatenate([np.cumsum(x, axis=0), np.diff(x, axis=0), np.maximum.accumulate(x)]),
    lambda x: COSTS @ x + (x.T @ COSTS.T).T + np.dot(COSTS, x),
    lambda x: np.einsum("im,ij,jm->m", x[:3], COSTS, x),
    lambda x: (x[:, None] * x[None]).reshape(16, -1)[::5] - np.split(x, 2)[1][0],
    lambda x: sum(a * b for a, b in zip(x, range(4), strict=True)),
    lambda x: np.clip(x, -1, x[0]) + x.clip(min=0) + np.nan_to_num(x, nan=2),
    lambda x: np.divide(1, x, out=np.zeros_like(x), where=x > 0),
    lambda x: ((x > 0) + (x > 1)) * 1.0 + ((x > 0) & ~(x > 1)) + ((x < 0) ^ (x < 1)),
    lambda x: 1 / (-1 * (x > 0).sum(axis=0)),
    lambda x: np.where((x > 0).all(axis=0) | np.any(x < -1, axis=0), x, np.zeros(x.shape[1])),
    lambda x: x.astype(bool).astype(float) * np.arange(4)[:, None],
    lambda x: (x[0], np.full_like(x[1], 3)),
]


@pytest.mark.parametrize("formula", ON_ARRAYS)
def test_indexing_stacking_and_reducing(formula):
    random = np.random.default_rng(0)
    x = np.hstack([random.normal(size=(4, 300)), random.choice(SPECIAL, (4, 201))])
    assert_allclose(traced(formula, x), np.atleast_2d(formula(x)), rtol=1e-12, atol=1e-12)


def random_formula(random, n_steps):
    """Give a function of (k, m) numbers, and of how to disturb each step's result."""
    ufuncs = list(UFUNCS)
    picks = random.integers(2**30, size=(n_steps, 4))
    constants = random.choice([*SPECIAL, *random.normal(size=12)], 2)

    def formula(x, disturb=lambda numbers: numbers):
        values = [x, x[0], x[-1], *constants]
        for kind, *operands in picks:
            a, b, c = (values[-1 - each % len(values) // (1 + each % 3)] for each in operands)
            if (kind := kind % (len(ufuncs) + 15)) < len(ufuncs):
                result = ufuncs[kind](*(a, b)[: ufuncs[kind].nin])
            else:
                result = [
                    np.where(a > b, c, a),
                    np.clip(a, b, c),
                    (a + x).sum(axis=0),
                    (a * x).min(axis=0),
                    np.roll(x - b, 1, axis=0),
                ][kind % 5]
            values.append(disturb(result * 1.0))
        return np.concatenate([value + np.zeros_like(x) for value in values[5:]])

    return formula


@pytest.mark.parametrize("seed", range(150))
def test_random_formulas(seed):
    random = np.random.default_rng(seed)
    formula = random_formula(random, n_steps=8)
    size = random.integers(200, 600)
    x = np.where(
        random.random((3, size)) < 0.2,
        random.choice(SPECIAL, (3, size)),
        random.normal(0, 3, (3, size)),
    )
    expected = formula(x)

    def agrees(other, tolerance):
        return np.isclose(other, expected, rtol=tolerance, atol=tolerance, equal_nan=True)

    # Rounding decides some results, as of floor(exp(log(2))). NumPy itself shows which those are.
    is_stable = np.all(
        [
            agrees(
                formula(x, lambda y: y * (1 + 1e-14 * random.uniform(-1, 1, np.shape(y)))), 1e-10
            )
            for _ in range(12)
        ],
        axis=0,
    )
    assert is_stable.mean() > 0.3
    assert agrees(traced(formula, x), 1e-8)[is_stable].all()


def catches_everything(x):
    try:
        return x[0] if x[0].max() > 0 else x[1]
    except Exception:
        return x[1]


def adds_to_its_own_array(x):
    total = np.zeros(x.shape[1])
    total += x[0]
    return total


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (lambda x: x[0] if x[0] > 0 else x[1], "branches"),
        (lambda x: max(x[0], x[1]), "branches"),
        (lambda x: np.asarray(x)[0], "plain array"),
        (lambda x: x[0][x[0] > 0], "plain array"),
        (lambda x: math.log(x[0]), "Python number"),
        (lambda x: special.gammaln(x[0]), "calls gammaln"),
        (lambda x: np.sort(x, axis=0)[0], r"calls np\.sort"),
        (lambda x: x.argmax(axis=0), r"\.argmax"),
        (lambda x: x[0] - x[0].mean(), "mixes several"),
        (lambda x: x[0][::-1], "alone"),
        (lambda x: x[0] + np.arange(x.shape[1]), "alone"),
        (lambda x: x[0].astype(np.float32), "float32"),
        (lambda x: x[0].astype(int), "integers"),
        (lambda x: (x[0] > 0) * 3 & 1, "bitwise_and"),
        (catches_everything, "mixes several"),
        (adds_to_its_own_array, "zeros_like"),
    ],
)
def test_what_cannot_be_traced_is_named(formula, cause):
    with pytest.raises(Untraceable, match=cause):
        traced(formula, np.ones((2, 5)))
