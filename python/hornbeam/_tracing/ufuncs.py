"""NumPy's and SciPy's ufuncs, in terms of the few operations that the core has."""

import operator
from collections.abc import Callable
from functools import partial
from math import inf, log, nan

import numpy as np
from scipy import special

from .._core import Operation
from .tape import Number

_LARGEST_MULTIPLIED_POWER = 16


def _operation(operation: Operation, x: Number, *others: Number | float) -> Number:
    return x.apply(operation, *others)


_sqrt, _log, _exp, _floor, _sin, _cos, _copysign, _minimum, _maximum, _arctan2 = (
    partial(_operation, Operation[name])
    for name in (
        *("SQRT", "LOG", "EXP", "FLOOR", "SIN", "COS"),
        *("COPYSIGN", "MINIMUM", "MAXIMUM", "ARCTAN2"),
    )
)


def truth(x: Number) -> Number:
    return x.where(1, 0)


def _not(x: Number) -> Number:
    return x.equals(0)


def _is_nan(x: Number) -> Number:
    return _not(x.equals(x))


def _rint(x: Number) -> Number:
    """From 2^52 on, a double has no fraction left."""
    return (abs(x) < 2.0**52).where(_copysign(abs(x) + 2.0**52 - 2.0**52, x), x)


def _whole_if_close(x: Number) -> Number:
    """Keep a result exact where it should be whole, as the logarithm of 1000 to base 10."""
    whole = _rint(x)
    return (abs(x - whole) < 2.0**-47 * abs(x)).where(whole, x)


def _log1p(x: Number) -> Number:
    """Scale by how much the sum was rounded."""
    total = 1 + x
    return total.equals(1).where(x, x.equals(inf).where(x, _log(total) * (x / (total - 1))))


def _expm1(x: Number) -> Number:
    power = _exp(x)
    return power.equals(1).where(x, (power - 1) * (abs(x) < 1).where(x / _log(power), 1))


def _tanh(x: Number) -> Number:
    below = _expm1(-2 * abs(x))
    return _copysign(below / (below + 2), x)


def _sinh(x: Number) -> Number:
    root = _exp(abs(x) / 2)
    return _copysign(root * (_expm1(-2 * abs(x)) / 2) * root, x)


def _cosh(x: Number) -> Number:
    root = _exp(abs(x) / 2)
    return root / 2 * root + _exp(-abs(x)) / 2


def _power(x: Number, exponent: Number) -> Number:
    if exponent.item is None:
        whole = exponent.constant
        if whole == 0.5:
            return _sqrt(x)
        if whole.is_integer() and 0 < abs(whole) <= _LARGEST_MULTIPLIED_POWER:
            base = x if whole > 0 else 1 / x
            power = base
            for bit in f"{abs(int(whole)):b}"[1:]:
                power = power * power * base if bit == "1" else power * power
            return power
    is_whole = _floor(exponent).equals(exponent)
    is_odd = is_whole.where(_not(_floor(exponent / 2).equals(exponent / 2)), 0)
    size = abs(x).equals(1).where(1, _exp(exponent * _log(abs(x))))
    size = is_whole.where(_whole_if_close(size), size)
    signed = is_odd.where(_copysign(size, x), size)
    power = is_whole.where(signed, (x < 0).where(x.equals(-inf).where(size, nan), size))
    return exponent.equals(0).where(1, power)


def _logaddexp(a: Number, b: Number) -> Number:
    return a.equals(b).where(a + log(2), _maximum(a, b) + _log1p(_exp(-abs(a - b))))


def _times_log(x: Number, logarithm: Number, of: Number) -> Number:
    return x.equals(0).where(_is_nan(of).where(nan, 0), x * logarithm)


def _log_of_ratio(x: Number, y: Number) -> Number:
    plain = _log(x / y)
    return (abs(plain) < 700).where(plain, _log(x) - _log(y))


def _relative_entropy(x: Number, y: Number) -> Number:
    at_the_edge = x.equals(0).where((y < 0).where(inf, 0), inf)
    either = (_minimum(x, y) > 0).where(x * _log_of_ratio(x, y), at_the_edge)
    return _is_nan(_minimum(x, y)).where(nan, either)


UFUNCS: dict[np.ufunc, Callable[..., Number]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.negative: operator.neg,
    np.positive: lambda x: x,
    np.absolute: abs,
    np.fabs: abs,
    np.reciprocal: lambda x: 1 / x,
    np.square: lambda x: x * x,
    np.power: _power,
    np.float_power: _power,
    np.sqrt: _sqrt,
    np.hypot: partial(_operation, Operation.HYPOT),
    np.minimum: _minimum,
    np.maximum: _maximum,
    np.fmin: lambda a, b: (a < b).where(a, _is_nan(b).where(a, b)),
    np.fmax: lambda a, b: (a > b).where(a, _is_nan(b).where(a, b)),
    np.copysign: _copysign,
    np.sign: lambda x: _is_nan(x).where(x, (x > 0) - (x < 0)),
    np.heaviside: lambda x, at_zero: x.equals(0).where(at_zero, _is_nan(x).where(x, x > 0)),
    np.floor: _floor,
    np.ceil: lambda x: -_floor(-x),
    np.trunc: lambda x: _copysign(_floor(abs(x)), x),
    np.rint: _rint,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: lambda a, b: b <= a,
    np.equal: Number.equals,
    np.not_equal: lambda a, b: _not(a.equals(b)),
    np.isnan: _is_nan,
    np.isinf: lambda x: abs(x).equals(inf),
    np.isfinite: lambda x: abs(x) < inf,
    np.logical_not: _not,
    np.logical_and: lambda a, b: a.where(truth(b), 0),
    np.logical_or: lambda a, b: a.where(1, truth(b)),
    np.logical_xor: lambda a, b: a.where(_not(b), truth(b)),
    np.log: _log,
    np.log2: lambda x: _whole_if_close(_log(x) / log(2)),
    np.log10: lambda x: _whole_if_close(_log(x) / log(10)),
    np.log1p: _log1p,
    np.exp: _exp,
    np.exp2: lambda x: _whole_if_close(_exp(x * log(2))),
    np.expm1: _expm1,
    np.logaddexp: _logaddexp,
    np.tanh: _tanh,
    np.sinh: _sinh,
    np.cosh: _cosh,
    np.arctanh: lambda x: (_log1p(x) - _log1p(-x)) / 2,
    np.sin: _sin,
    np.cos: _cos,
    np.tan: lambda x: _sin(x) / _cos(x),
    np.arcsin: lambda x: _arctan2(x, _sqrt((1 - x) * (1 + x))),
    np.arccos: lambda x: _arctan2(_sqrt((1 - x) * (1 + x)), x),
    np.arctan: lambda x: _arctan2(x, 1),
    np.arctan2: _arctan2,
    special.erf: partial(_operation, Operation.ERF),
    special.expit: lambda x: 1 / (1 + _exp(-x)),
    special.logit: lambda x: _log(x / (1 - x)),
    special.xlogy: lambda x, y: _times_log(x, _log(y), y),
    special.xlog1py: lambda x, y: _times_log(x, _log1p(y), y),
    special.entr: lambda x: (x < 0).where(-inf, x.equals(0).where(0, -x * _log(x))),
    special.rel_entr: _relative_entropy,
}

ON_TRUTH = {
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
    np.invert: np.logical_not,
    np.add: np.logical_or,
}
"""What these are where their result is a bool."""
