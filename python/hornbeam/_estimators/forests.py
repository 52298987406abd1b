"""The four estimators that are many trees."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils._param_validation import StrOptions

from .docs import documented
from .ensemble import Ensemble
from .fitted import Fitted
from .problem import Problem
from .tasks import Classifier, Regressor, by_output, squeezed
from .trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)


@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(Classifier, Ensemble):
    """A forest that averages its trees' class shares."""

    max_features: int | float | str | None = "sqrt"

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **Ensemble._parameter_constraints,
        "class_weight": [dict, list, StrOptions({"balanced", "balanced_subsample"}), None],
    }

    def _balances_each_tree(self) -> bool:
        return bool(self.bootstrap and self.class_weight == "balanced_subsample")

    def _balanced(self, problem: Problem) -> Problem:
        return problem if self._balances_each_tree() else super()._balanced(problem)

    def _check_problem(self, problem: Problem) -> None:
        n_classes = [len(labels) for labels in problem.classes or ()]
        if self.oob_score and len(n_classes) > 1 and set(n_classes) != {2}:
            raise ValueError(
                "The type of target cannot be used to compute OOB estimates: with several "
                f"outputs each must have two classes, but they have {n_classes}."
            )
        if self.warm_start and isinstance(self.class_weight, str):
            warnings.warn(
                'class_weight presets "balanced" or "balanced_subsample" are not recommended for '
                "warm_start if the fitted data differs from the full dataset: each fit balances "
                "only its own y. Pass a dict of weights instead.",
                stacklevel=4,
            )

    def _score_out_of_bag(self, values: NDArray[np.float64], problem: Problem) -> float:
        outputs = by_output(values, problem.classes or [])
        predicted = np.column_stack([shares.argmax(axis=1) for shares in outputs])
        scorer = self.oob_score if callable(self.oob_score) else accuracy_score
        return float(scorer(squeezed(problem.y.astype(np.intp)), squeezed(predicted)))

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        attributes = super()._attributes_of(fitted)
        if fitted.out_of_bag is not None:
            outputs = by_output(fitted.out_of_bag.values, fitted.classes or [])
            attributes["oob_decision_function_"] = squeezed(np.stack(outputs, axis=-1))
        return attributes


@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(Regressor, Ensemble):
    """A forest that averages its trees' predictions."""

    max_features: int | float | str | None = 1.0

    def _score_out_of_bag(self, values: NDArray[np.float64], problem: Problem) -> float:
        scorer = self.oob_score if callable(self.oob_score) else r2_score
        return float(scorer(squeezed(problem.y), squeezed(values)))

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        attributes = super()._attributes_of(fitted)
        if fitted.out_of_bag is not None:
            attributes["oob_prediction_"] = squeezed(fitted.out_of_bag.values)
        return attributes


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestClassifier(ForestClassifier):
    """Classifies with decision trees, each grown on a bootstrap of the rows."""

    _tree_class = DecisionTreeClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestRegressor(ForestRegressor):
    """Predicts numbers with decision trees, each grown on a bootstrap of the rows."""

    _tree_class = DecisionTreeRegressor


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ExtraTreesClassifier(ForestClassifier):
    """Classifies with trees that try one random threshold for each feature."""

    bootstrap: bool = False

    _tree_class = ExtraTreeClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ExtraTreesRegressor(ForestRegressor):
    """Predicts numbers with trees that try one random threshold for each feature."""

    bootstrap: bool = False

    _tree_class = ExtraTreeRegressor
