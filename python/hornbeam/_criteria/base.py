"""What every object that can be an estimator's `criterion` has in common."""

from abc import ABCMeta, abstractmethod
from typing import TYPE_CHECKING

from sklearn.base import BaseEstimator

from .. import _core

if TYPE_CHECKING:
    from .._estimators.problem import Problem


class CriterionBase(BaseEstimator, metaclass=ABCMeta):
    """The arguments of a subclass's `__init__` are its parameters.

    `get_params`, `set_params`, `clone` and `repr` follow from them, by scikit-learn's rules.
    """

    @abstractmethod
    def _to_core(self, problem: "Problem") -> _core.Criterion:
        """Make the core's criterion for one fit, and leave this object as it is."""
