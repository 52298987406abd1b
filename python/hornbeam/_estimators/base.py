"""What all estimators share: the parameters of growth, the fitted state, and storing it."""

import os
from abc import ABCMeta, abstractmethod
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .. import _core, _intake, _unpickle
from .._criteria.base import output_names_of
from .._criteria.lookup import REGISTERED, described_by, name_if_not_of_y
from .._fitted.state import Fitted
from .._intake import Matrix, Problem, Targets, parameters
from .._progress import Progress
from .._storage import model_file
from .._storage.parameters import decode_parameters, encode_parameters
from .._threads import n_threads
from .constraints import check_stored
from .declaration import with_parameters

_PLUGINS_KEY = "_plugin_criteria"
"""Where an estimator from another process keeps the criterion that it names."""


@with_parameters
class Model(MultiOutputMixin, BaseEstimator, metaclass=ABCMeta):
    """Holds parameters and one `Fitted`, from which all its learnt attributes follow."""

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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `hornbeam.load` and C++ programs read.

        A file that is already there stays whole until the new one is. Parameters that are Python
        objects, such as a criterion, are saved by name only, and a subclass of your own is saved
        as the Hornbeam estimator that it extends. A pickle keeps both.

        Parameters
        ----------
        path : str or path-like
            By custom it ends in ".hbm".
        """
        fitted, (name, given) = self._state(), self._as_stored()
        written = encode_parameters(given, fitted.tree_parameters)
        check_stored(_unpickle.ESTIMATORS[name], *decode_parameters(written, fitted.forest.n_trees))
        model_file.save(path, name, given, fitted, self._n_threads())

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if type(self) in _unpickle.ESTIMATORS.values():
            return _unpickle.estimator, (type(self).__name__,), self.__getstate__()
        return super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop(_PLUGINS_KEY, None)
        if (criterion := self._criterion()) is not self.criterion:
            state[_PLUGINS_KEY] = {self.criterion: criterion}
        if (fitted := state.pop("_fitted", None)) is None:
            return state
        for name, derived in self._attributes_of(fitted).items():
            if name.startswith("_") or model_file.is_unchanged(state.get(name), derived):
                state.pop(name, None)
        return state | model_file.packed(*self._as_stored(), fitted)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        fitted = model_file.unpack(state)
        super().__setstate__(state)
        if fitted is not None:
            with model_file.refused_as_invalid():
                self._set_fitted(fitted)
            self.__dict__ = vars(self) | state

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        self._hand_plugin_to(clone)
        return clone

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _as_stored(self) -> tuple[str, dict[str, Any]]:
        """Give the name and the parameters of the public class, which a user's may extend."""
        cls: Any = next(x for x in type(self).__mro__ if x in _unpickle.ESTIMATORS.values())
        return cls.__name__, {name: getattr(self, name) for name in cls._get_param_names()}

    def _validate_params(self) -> None:
        for parameter, value in self.get_params(deep=False).items():
            if isinstance(value, _unpickle.SavedByName):
                if value.name.endswith(value.WITH_OWN_SPLITTER):
                    raise ValueError(
                        "This model was grown in C++ with a splitter of its own, so Python can't "
                        "grow its like. To fit ordinary trees instead, choose their criterion with "
                        "set_params(criterion=...)."
                    )
                raise ValueError(
                    f"This model was loaded from a file, which holds only the name of its "
                    f"{parameter}, {value.name}. To fit it again, pass that object with "
                    f"set_params({parameter}=...)."
                )
        super()._validate_params()

    def _criterion(self) -> Any:
        return self._resolved(self.criterion)

    def _resolved(self, name: Any) -> Any:
        """Resolve a plugin's name: in this process, or else by what a pickle or clone brought."""
        if not isinstance(name, str):
            return name
        if name in REGISTERED:
            return REGISTERED[name]()
        return vars(self).get(_PLUGINS_KEY, {}).get(name, name)

    def _hand_plugin_to(self, other: "Model") -> None:
        if _PLUGINS_KEY in vars(self):
            setattr(other, _PLUGINS_KEY, vars(self)[_PLUGINS_KEY])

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
        weights: Any,
        side_data: Any,
        groups: Any = None,
        earlier: Fitted | None = None,
    ) -> Problem:
        """Check the arguments of `fit`. X must have the columns of any `earlier` model."""
        by_row = {"sample_weight": weights, "side_data": side_data, "groups": groups}
        _intake.refuse_unmatched_rows(X=X, y=y, **by_row)
        name, known = type(self).__name__, earlier.schema if earlier else None
        schema, matrix = _intake.learn_table(X, self.categorical_features, name, known)
        n_rows = matrix.shape[0]
        targets = self._read_targets(y, n_rows)
        if earlier is not None:
            targets = targets.numbered_as(earlier.classes) or targets
        _intake.refuse_blank_lines(X, matrix, targets)
        weights = _intake.read_weights(weights, n_rows)
        side_columns = _intake.side_columns(side_data)
        side_data = _intake.read_side_data(side_data, n_rows)
        groups = _intake.read_groups(groups, n_rows)
        problem = Problem(
            schema,
            matrix,
            targets.values,
            targets.classes,
            weights,
            side_data,
            groups,
            side_columns,
            targets.has_durations,
        )
        return self._weighted(problem)

    def _weighted(self, problem: Problem) -> Problem:
        """Apply the estimator's own weights, if it has any."""
        return problem

    def _max_features(self, problem: Problem) -> int:
        return parameters.feature_count(self.max_features, len(problem.schema.columns))

    def _min_samples_leaf(self, problem: Problem) -> int:
        return parameters.row_count(self.min_samples_leaf, problem.n_rows)

    def _tree_options(self, problem: Problem) -> _core.TreeOptions:
        n_levels = problem.schema.n_levels
        return _core.TreeOptions(
            max_depth=parameters.limit(self.max_depth),
            min_samples_split=max(2, parameters.row_count(self.min_samples_split, problem.n_rows)),
            min_samples_leaf=self._min_samples_leaf(problem),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            min_child_fraction=getattr(self, "min_child_fraction", 0.0),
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
            output_names=output_names_of(described_by(self._criterion())),
        )

    def _criterion_not_of_y(self) -> str | None:
        """Name the criterion if it says that its value is no estimate of y."""
        return name_if_not_of_y(self._criterion())

    def _set_fitted(self, fitted: Fitted) -> None:
        """Replace the model, and all the attributes that follow from it."""
        own = vars(self).copy()
        stale = self._attributes_of(own["_fitted"]) if "_fitted" in own else {}
        kept = {name: value for name, value in own.items() if name not in stale}
        self.__dict__ = kept | self._attributes_of(fitted) | {"_fitted": fitted}

    @abstractmethod
    def _attributes_of(self, fitted: Fitted) -> dict[str, Any]: ...

    def _state(self) -> Fitted:
        """Take the model. A call must do so only once, since another thread may be refitting."""
        attributes = self._attributes()
        fitted: Fitted = attributes["_fitted"]
        return fitted if fitted.classes is None else fitted.with_labels(attributes["classes_"])

    def _attributes(self) -> dict[str, Any]:
        """Give the attributes of one fit. The next replaces the dict, and leaves this one alone."""
        if "_fitted" not in self.__dict__:
            check_is_fitted(self, "_fitted")
        return self.__dict__

    def _read(self, fitted: Fitted, X: Any) -> Matrix:
        return fitted.read(X, type(self).__name__)

    def _predict_values(self, fitted: Fitted, X: Any) -> NDArray[np.float64]:
        if fitted.schema.takes_arrays and (values := fitted.forest.predict_row(X)) is not None:
            return values
        matrix = self._read(fitted, X)
        if (values := fitted.forest.predict_row(matrix)) is not None:
            return values
        return fitted.forest.predict_values(matrix, self._n_threads())
