"""Fast, exact decision trees and forests whose split criterion is yours to write."""

from importlib.metadata import version as _version

from . import _threads, criteria  # noqa: F401  # _threads loads the core, and must come first.
from ._criteria.custom import AdditiveCriterion, Criterion, GradientCriterion
from ._display.boundary import plot_decision_boundary
from ._display.dependence import plot_partial_dependence
from ._display.graphviz import export_graphviz
from ._display.importances import plot_importances
from ._display.survival import plot_survival
from ._display.text import export_text
from ._display.tree_plot import plot_tree
from ._estimators.causal_forest import CausalForest
from ._estimators.check_criterion import check_criterion
from ._estimators.forests import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ._estimators.generalized_forest import GeneralizedForest
from ._estimators.loading import from_sklearn, load
from ._estimators.quantile_forest import RandomForestQuantileRegressor
from ._estimators.survival import RandomSurvivalForest, SurvivalTree
from ._estimators.trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from ._fitted.dependence import partial_dependence
from ._plugins.loading import compile_criteria, load_criteria

__version__ = _version("hornbeam")

__all__ = [
    "AdditiveCriterion",
    "CausalForest",
    "Criterion",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GeneralizedForest",
    "GradientCriterion",
    "RandomForestClassifier",
    "RandomForestQuantileRegressor",
    "RandomForestRegressor",
    "RandomSurvivalForest",
    "SurvivalTree",
    "check_criterion",
    "compile_criteria",
    "criteria",
    "export_graphviz",
    "export_text",
    "from_sklearn",
    "load",
    "load_criteria",
    "partial_dependence",
    "plot_decision_boundary",
    "plot_importances",
    "plot_partial_dependence",
    "plot_survival",
    "plot_tree",
]
