"""The four estimators that are one tree."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metadata_routing import UNUSED

from .docs import documented
from .fitted import Fitted
from .problem import Problem
from .single_tree import SingleTree
from .tasks import Classifier, Regressor, Shares


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeClassifier(Classifier, SingleTree):
    """A tree that classifies, and takes the best of all thresholds at each split."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **SingleTree._parameter_constraints,
        **Classifier._parameter_constraints,
    }
    __metadata_request__predict: ClassVar[dict[str, Any]] = {"check_input": UNUSED}
    __metadata_request__predict_proba: ClassVar[dict[str, Any]] = {"check_input": UNUSED}

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        """Predict the likeliest class, of shape (n_rows,) or (n_rows, n_outputs)."""
        return super().predict(X)

    def predict_proba(self, X: Any, check_input: bool = True) -> Shares:
        """Predict each class's probability in the order of `classes_`, in a list if by output."""
        return super().predict_proba(X)

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        attributes = super()._attributes_of(fitted)
        # As in scikit-learn, these are NumPy's integers in a tree and Python's in a forest.
        return attributes | {"n_classes_": np.intp(attributes["n_classes_"])}

    def _balanced(self, problem: Problem) -> Problem:
        # scikit-learn's trees balance the counts of rows, where its forests balance the weights.
        return problem.weighted(replace(problem, weights=None).balancing_weights())


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeRegressor(Regressor, SingleTree):
    """A tree that predicts numbers, and takes the best of all thresholds at each split."""

    __metadata_request__predict: ClassVar[dict[str, Any]] = {"check_input": UNUSED}

    def predict(self, X: Any, check_input: bool = True) -> NDArray[np.float64]:
        """Predict the targets, of shape (n_rows,) or (n_rows, n_outputs)."""
        return super().predict(X)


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
