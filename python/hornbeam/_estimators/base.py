"""What trees and forests share: the parameters of growth, and reading a fitted model."""

from abc import ABCMeta, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._exchange.methods import Exports
from .._intake import (
    Matrix,
    Targets,
    learn_table,
    read_groups,
    read_side_data,
    read_weights,
    refuse_blank_lines,
    refuse_unmatched_rows,
)
from .._progress import Progress
from .._storage.storable import Storable
from .._threads import n_threads
from . import parameters
from .criterion_lookup import plugin_named
from .fitted import Fitted
from .named_criterion import CarriesPlugin
from .problem import Problem


@dataclass(kw_only=True, eq=False, repr=False)
class Model(Storable, CarriesPlugin, Exports, MultiOutputMixin, BaseEstimator, metaclass=ABCMeta):
    """The fields of this dataclass and its subclasses are the estimators' parameters."""

    criterion: Any = None
    max_depth: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: int | float | str | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None
    categorical_features: Any = "from_dtype"
    random_state: int | np.random.RandomState | np.random.Generator | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_depth": [Interval(Integral, 1, None, closed="left"), None],
        "min_samples_split": [
            Interval(Integral, 2, None, closed="left"),
            Interval(RealNotInt, 0.0, 1.0, closed="right"),
        ],
        "min_samples_leaf": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0.0, 1.0, closed="neither"),
        ],
        "min_weight_fraction_leaf": [Interval(Real, 0.0, 0.5, closed="both")],
        "max_features": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0.0, 1.0, closed="right"),
            StrOptions({"sqrt", "log2"}),
            None,
        ],
        "max_leaf_nodes": [Interval(Integral, 2, None, closed="left"), None],
        "min_impurity_decrease": [Interval(Real, 0.0, None, closed="left")],
        "ccp_alpha": [Interval(Real, 0.0, None, closed="left")],
        "monotonic_cst": ["array-like", None],
        "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
        "random_state": ["random_state", np.random.Generator],
    }

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the gain of all splits.

        It favours features with many distinct values, even if they are noise.
        """
        return self._state().forest.impurity_importances()

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Which features are categorical, or None if none is."""
        mask = np.array(self._state().schema.n_levels) > 0
        return mask if mask.any() else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    @abstractmethod
    def _read_targets(self, y: Any, n_rows: int) -> Targets: ...

    def _n_threads(self) -> int:
        return n_threads(None)

    def _progress(self, label: str) -> Progress:
        return Progress(label, is_forced=bool(getattr(self, "verbose", False)))

    def _read_problem(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        side_data: Any,
        groups: Any = None,
        earlier: Fitted | None = None,
    ) -> Problem:
        """Check the arguments of `fit`. X must have the columns of any `earlier` model."""
        refuse_unmatched_rows(
            X=X, y=y, sample_weight=sample_weight, side_data=side_data, groups=groups
        )
        schema, matrix = learn_table(
            X, self.categorical_features, type(self).__name__, earlier.schema if earlier else None
        )
        n_rows = matrix.shape[0]
        targets = self._read_targets(y, n_rows)
        if earlier is not None:
            targets = targets.numbered_as(earlier.classes) or targets
        refuse_blank_lines(X, matrix, targets)
        problem = Problem(
            schema,
            matrix,
            targets.values,
            targets.classes,
            read_weights(sample_weight, n_rows),
            read_side_data(side_data, n_rows),
            read_groups(groups, n_rows),
        )
        return self._weighted(problem)

    def _weighted(self, problem: Problem) -> Problem:
        """Apply the estimator's own weights, if it has any."""
        return problem

    def _max_features(self, problem: Problem) -> int:
        return parameters.feature_count(self.max_features, len(problem.schema.columns))

    def _tree_options(self, problem: Problem) -> _core.TreeOptions:
        n_levels = problem.schema.n_levels
        return _core.TreeOptions(
            max_depth=parameters.limit(self.max_depth),
            min_samples_split=max(2, parameters.row_count(self.min_samples_split, problem.n_rows)),
            min_samples_leaf=parameters.row_count(self.min_samples_leaf, problem.n_rows),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            max_features=self._max_features(problem),
            max_leaf_nodes=parameters.limit(self.max_leaf_nodes),
            min_impurity_decrease=self.min_impurity_decrease,
            ccp_alpha=self.ccp_alpha,
            monotonic_cst=parameters.directions(self.monotonic_cst, problem.schema),
            n_levels=n_levels if any(n_levels) else [],
            ordered_features=[j for j, x in enumerate(problem.schema.columns) if x.is_ordered],
        )

    def _fitted_to(self, problem: Problem, forest: _core.Forest) -> Fitted:
        return Fitted(
            forest,
            problem.schema,
            problem.classes,
            self._max_features(problem),
            n_rows=problem.n_rows,
            criterion_not_of_y=self._criterion_not_of_y(),
        )

    def _criterion_not_of_y(self) -> str | None:
        """Name the criterion if it says that its value is no estimate of y."""
        criterion = plugin_named(self) or self.criterion
        return None if getattr(criterion, "estimates_y", True) else type(criterion).__name__

    def _set_fitted(self, fitted: Fitted) -> None:
        """Replace the model, and all the attributes that follow from it."""
        own = vars(self).copy()
        stale = self._attributes_of(own["_fitted"]) if "_fitted" in own else {}
        kept = {name: value for name, value in own.items() if name not in stale}
        self.__dict__ = kept | self._attributes_of(fitted) | {"_fitted": fitted}

    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]:
        attributes: dict[str, Any] = {
            "n_features_in_": fitted.forest.n_features,
            "n_outputs_": fitted.forest.n_outputs,
        }
        if fitted.schema.names is not None:
            attributes["feature_names_in_"] = np.array(fitted.schema.names, dtype=object)
        return attributes

    def _state(self) -> Fitted:
        """Take the model. A call must do so only once, since another thread may be refitting."""
        return self._state_in(self._attributes())

    def _attributes(self) -> dict[str, Any]:
        """Give the attributes of one fit. The next replaces the dict, and leaves this one alone."""
        if "_fitted" not in self.__dict__:
            check_is_fitted(self, "_fitted")
        return self.__dict__

    def _state_in(self, attributes: dict[str, Any]) -> Fitted:
        fitted: Fitted = attributes["_fitted"]
        return fitted

    def _read(self, fitted: Fitted, X: Any) -> Matrix:
        return fitted.read(X, type(self).__name__)

    def _predict_values(self, fitted: Fitted, X: Any) -> NDArray[np.float64]:
        matrix = self._read(fitted, X)
        if isinstance(matrix, np.ndarray) and len(matrix) == 1:
            return fitted.forest.predict_row(matrix)
        return fitted.forest.predict_values(matrix, self._n_threads())
