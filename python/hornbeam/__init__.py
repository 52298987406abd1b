"""Fast, exact decision trees and forests whose split criterion is yours to write."""

from importlib.metadata import version as _version

from . import criteria
from ._criteria.check import check_criterion
from ._criteria.custom import AdditiveCriterion, Criterion
from ._estimators.forests import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ._estimators.trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from ._storage.storable import load

__version__ = _version("hornbeam")

__all__ = [
    "AdditiveCriterion",
    "Criterion",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "check_criterion",
    "criteria",
    "load",
]
