"""Compiled criteria beyond scikit-learn's, and the types that a criterion of your own is given."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from . import _core
from ._criteria.base import CompiledCriterion
from ._criteria.views import Rows, Totals

__all__ = [
    "Hellinger",
    "Huber",
    "Quantile",
    "Rows",
    "Totals",
    "TreatmentEffect",
    "Tweedie",
    "Uplift",
]


@dataclass(eq=False, repr=False)
class Quantile(CompiledCriterion):
    """The pinball loss, for a regressor whose leaves predict a quantile.

    A leaf predicts the least target at or below which `level` of its weight lies, and a forest the
    mean of its leaves. So leaves need many rows: set `min_samples_leaf`.

    Parameters
    ----------
    level : float, default=0.5
        Strictly between 0 and 1.
    """

    level: float = 0.5

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {"level": [Real]}

    def _create(self) -> _core.Criterion:
        self._validate_params()
        return _core.Quantile(self.level)


@dataclass(eq=False, repr=False)
class Tweedie(CompiledCriterion):
    """Half the Tweedie deviance, for targets whose variance grows as their mean to a power.

    Leaves predict their mean. From a power of 1 on, no split makes a leaf that predicts 0.

    Parameters
    ----------
    power : float, default=1.5
        0 is "squared_error" and 1 is "poisson". Between 1 and 2, y may be positive or exactly 0.
        2 is gamma deviance; from there on, y must be positive.
    """

    power: float = 1.5

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {"power": [Real]}

    def _create(self) -> _core.Criterion:
        self._validate_params()
        return _core.Tweedie(self.power)


@dataclass(eq=False, repr=False)
class Huber(CompiledCriterion):
    """Huber's loss, for a regressor whose targets have outliers.

    It is squared error for small misses and absolute error for large ones. A leaf needs several
    rows to outvote an outlier: set `min_samples_leaf`.

    Parameters
    ----------
    delta : float, default=1.0
        Where the one gives way to the other, in the units of y. A good choice is 1.35 times the
        standard deviation of the noise without its outliers.
    """

    delta: float = 1.0

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {"delta": [Real]}

    def _create(self) -> _core.Criterion:
        self._validate_params()
        return _core.Huber(self.delta)


class Hellinger(CompiledCriterion):
    """Hellinger distance, for a classifier of two classes of which one is rare.

    It scores how differently a split divides the classes, whatever their sizes.
    """

    def _create(self) -> _core.Criterion:
        return _core.Hellinger()


@dataclass(eq=False, repr=False)
class Uplift(CompiledCriterion):
    """The effect of a randomised treatment, for a regressor.

    Fit with `side_data` that is 1 for treated rows and 0 for controls. A split maximises the
    variance of the effect between its sides, and a leaf predicts the mean y of its treated rows
    less that of its controls. That is no estimate of y, so `score` refuses the model.

    Parameters
    ----------
    min_per_arm : float, default=20
        The fewest treated rows, and the fewest controls, in a leaf. Rows count by their weight.
    """

    min_per_arm: float = 20

    estimates_y = False

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {"min_per_arm": [Real]}

    def _create(self) -> _core.Criterion:
        self._validate_params()
        return _core.Uplift(self.min_per_arm)


class TreatmentEffect(CompiledCriterion):
    """The effect of a randomised treatment of any kind, for a regressor.

    Fit with `side_data` that is the treatment w, or w and then an instrument z. A node's value is
    cov(z, y) / cov(z, w), with w for z where there is none. Each side of a split keeps
    `min_samples_leaf` rows below the node's mean z, and as many others. `CausalForest` is built on
    it, and also serves where the treatment was not randomised.
    """

    estimates_y = False
    output_names = ("effect",)

    def _create(self) -> _core.Criterion:
        return _core.TreatmentEffect()
