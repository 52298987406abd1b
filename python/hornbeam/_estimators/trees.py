"""The four estimators that are one tree."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from .docs import documented
from .problem import Problem
from .single_tree import SingleTree
from .tasks import Classifier, Regressor


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeClassifier(Classifier, SingleTree):
    """A tree that classifies, and takes the best of all thresholds at each split."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SingleTree._parameter_constraints,
        **Classifier._parameter_constraints,
    }

    def _balanced(self, problem: Problem) -> Problem:
        # scikit-learn's trees balance the counts of rows, where its forests balance the weights.
        return problem.weighted(replace(problem, weights=None).balancing_weights())


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeRegressor(Regressor, SingleTree):
    """A tree that predicts numbers, and takes the best of all thresholds at each split."""


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ExtraTreeClassifier(DecisionTreeClassifier):
    """A tree that classifies, and tries one random threshold for each feature."""

    splitter: str = "random"
    max_features: int | float | str | None = "sqrt"


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ExtraTreeRegressor(DecisionTreeRegressor):
    """A tree that predicts numbers, and tries one random threshold for each feature."""

    splitter: str = "random"
    max_features: int | float | str | None = 1.0
