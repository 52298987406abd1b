"""What every object that can be an estimator's `criterion` has in common."""

from abc import ABCMeta, abstractmethod
from collections.abc import Sequence
from typing import Any

from sklearn.base import BaseEstimator

from .. import _core
from .._intake import Problem


class CriterionBase(BaseEstimator, metaclass=ABCMeta):
    """The arguments of a subclass's `__init__` are its parameters.

    `get_params`, `set_params`, `clone` and `repr` follow from them, by scikit-learn's rules.

    Attributes
    ----------
    estimates_y : bool
        Set it to False in a class whose value is no prediction of y, such as an effect or a rate.
        Whatever compares predictions with y then refuses the model.
    output_names : sequence of str
        Set it to name each number that a regressor predicts, for rules and pictures.
    """

    estimates_y = True
    output_names: Sequence[str] = ()

    @abstractmethod
    def _to_core(self, problem: Problem) -> _core.Criterion:
        """Make the core's criterion for one fit, and leave this object as it is."""


class CompiledCriterion(CriterionBase):
    """One that is the same object for any fit."""

    @abstractmethod
    def _create(self) -> _core.Criterion: ...

    def _to_core(self, problem: Problem) -> _core.Criterion:
        return self._create()


def output_names_of(criterion: Any) -> tuple[str, ...]:
    """Give the names that a criterion has for its outputs. One text is one name."""
    names = getattr(criterion, "output_names", None)
    if names is None:
        return ()
    return (names,) if isinstance(names, str) else tuple(map(str, names))
