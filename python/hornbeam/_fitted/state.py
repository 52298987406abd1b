"""Everything that fitting produces, with its codes of levels kept in step with their labels."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import Column, Matrix, Schema, read_table


@dataclass(frozen=True)
class Bags:
    """What it takes to draw each tree's rows again, and to recognise its targets."""

    n_rows: int
    weights: NDArray[np.float64] | None
    groups: NDArray[np.uint32] | None
    n_draws: int | None
    """None without a bootstrap, where each tree has all rows."""
    checksum_of_y: int | None = None

    def bagging(self) -> _core.Bagging:
        return _core.Bagging(self.n_rows, self.weights, self.groups, self.n_draws)

    def suits(self, checksum_of_y: int | None) -> bool:
        """Tell whether some targets may be those of the fit."""
        return None in (self.checksum_of_y, checksum_of_y) or self.checksum_of_y == checksum_of_y

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Bags)
            and self.suits(other.checksum_of_y)
            and all(
                np.array_equal(getattr(self, name), getattr(other, name))
                for name in ("n_rows", "weights", "groups", "n_draws")
            )
        )


@dataclass(frozen=True)
class OutOfBag:
    """Each training row's values from the trees that left it out, and their score."""

    values: NDArray[np.float64]
    score: float | None


@dataclass(frozen=True, eq=False)
class Fitted:
    """An estimator swaps this in whole, and each call works with the one that it first saw."""

    forest: _core.Forest
    schema: Schema
    classes: list[NDArray[Any]] | None
    max_features: int
    bags: Bags | None = None
    out_of_bag: OutOfBag | None = None
    is_member: bool = False
    """Whether this is a tree of a forest, which predicts class indices as scikit-learn's does."""
    n_rows: int | None = None
    """The count of training rows. None if it is unknown, or if the trees do not share `bags`."""
    tree_parameters: tuple[dict[str, Any], ...] = ()
    """What each tree of a forest was grown with."""
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    """What the leaves hold beside their values, as it is saved. See `Leaves`."""
    leaves: Any = None
    """The core's object that answers from those arrays."""
    criterion_not_of_y: str | None = None
    """The name of the criterion, if it said that its value is no estimate of y."""
    output_names: tuple[str, ...] = ()
    """The criterion's names for what a regressor predicts, if it has any."""
    renamed_classes: list[NDArray[Any]] | None = None
    """What the user has put in the place of `classes_`."""

    @cached_property
    def labels(self) -> list[NDArray[Any]]:
        """What a classifier answers for each class of each output."""
        if self.renamed_classes is not None:
            return self.renamed_classes
        classes = self.classes or []
        return [np.arange(len(x), dtype=np.float64) for x in classes] if self.is_member else classes

    @property
    def is_forest(self) -> bool:
        """Whether this is an estimator of many trees, though it may have only one."""
        return bool(self.tree_parameters)

    def attributes(self) -> dict[str, Any]:
        """Give the attributes that scikit-learn's `fit` sets, other than the trees."""
        found: dict[str, Any] = {
            "n_features_in_": self.forest.n_features,
            "n_outputs_": self.forest.n_outputs,
        }
        if self.schema.names is not None:
            found["feature_names_in_"] = np.array(self.schema.names, dtype=object)
        if not self.is_forest:
            found["max_features_"] = self.max_features
        if self.classes:
            counts: Any = one_or_all([len(labels) for labels in self.labels])
            found["classes_"] = one_or_all(self.labels)
            found["n_classes_"] = counts if self.is_forest else np.intp(counts)
        if self.out_of_bag is not None:
            if self.out_of_bag.score is not None:
                found["oob_score_"] = self.out_of_bag.score
            if self.classes:
                outputs = by_output(self.out_of_bag.values, self.classes)
                found["oob_decision_function_"] = squeezed(np.stack(outputs, axis=-1))
            else:
                found["oob_prediction_"] = squeezed(self.out_of_bag.values)
        return found

    def bagging(self) -> _core.Bagging | None:
        """Give what draws the trees' rows again, if that is known."""
        if self.n_rows is None:
            return None
        return (self.bags or Bags(self.n_rows, None, None, None)).bagging()

    @property
    def drawn_bags(self) -> Bags | None:
        """The bags, if they leave rows out."""
        return None if self.bags is None or self.bags.n_draws is None else self.bags

    def with_labels(self, shown: Any) -> Self:
        """Answer with an estimator's `classes_`, which its user may have replaced."""
        if shown is self.labels[0] or shown is self.labels:
            return self
        renamed = [shown] if len(self.labels) == 1 else shown
        return replace(self, renamed_classes=list(map(np.asarray, renamed)))

    def read(self, X: Any, estimator_name: str) -> Matrix:
        """Turn a table into what the trees read."""
        return read_table(X, self.schema, estimator_name, self.is_member)

    @property
    def predictor(self) -> _core.Forest | _core.GeneralizedForest:
        """What makes the values: the mean of the trees, or else their pooled leaves."""
        return self.leaves if isinstance(self.leaves, _core.GeneralizedForest) else self.forest

    def predict_values(self, X: Matrix, n_threads: int) -> NDArray[np.float64]:
        if isinstance(self.predictor, _core.GeneralizedForest):
            return self.predictor.predict(X, False, n_threads)[0]
        return self.predictor.predict_values(X, n_threads)

    def has_classes(self, classes: list[NDArray[Any]] | None) -> bool:
        """Tell whether the model has these labels for each output."""
        own, others = self.classes or [], classes or []
        return len(own) == len(others) and all(map(np.array_equal, own, others))

    def has_rows(self, n_rows: int | None, bags: Bags | None) -> bool:
        """Tell whether the trees took their rows in this way."""
        return self.n_rows == n_rows and self.bags == bags


def state_of(model: Any) -> Fitted:
    """Take the state of a fitted tree or forest, refusing anything else."""
    if not hasattr(type(model), "_state"):
        raise TypeError(
            f"Expected a Hornbeam model, got {type(model).__name__}. Pass the last step of a "
            "pipeline or the best_estimator_ of a search, and convert a scikit-learn model with "
            "hornbeam.from_sklearn."
        )
    fitted: Fitted = model._state()
    return fitted


def refuse_other_than_y(criterion_not_of_y: str | None, purpose: str, way_out: str) -> None:
    """Raise if predictions are no estimates of y."""
    if criterion_not_of_y is not None:
        raise ValueError(
            f"{purpose} needs predictions of y, but the criterion {criterion_not_of_y} predicts "
            f"something else. {way_out}"
        )


def by_output(values: NDArray[np.float64], classes: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Cut the shares of all classes into one array for each output."""
    if len(classes) == 1:
        return [values]
    return np.split(values, np.cumsum([len(labels) for labels in classes[:-1]]), axis=1)


def squeezed(values: NDArray[Any]) -> NDArray[Any]:
    """Drop the last axis if it has one entry."""
    return values[..., 0] if values.shape[-1] == 1 else values


def one_or_all(outputs: list[Any]) -> Any:
    """Give a single output's item without its list."""
    return outputs[0] if len(outputs) == 1 else outputs


def with_schema(fitted: Fitted, schema: Schema) -> Fitted:
    """Give the same model for a schema that has more levels."""
    forest = _core.Forest.joined([fitted.forest])
    _recode(forest, fitted.schema, schema)
    return replace(fitted, forest=forest, schema=schema)


def forget_unsorted_levels(fitted: Fitted) -> Fitted:
    """Drop the labels that no split sorts, such as IDs, which a model has no reason to reveal.

    This changes the forest in place, so nothing else may hold it yet.
    """
    if not any(fitted.schema.n_levels):
        return fitted
    ordered, told_apart = fitted.forest.ordered_levels()
    columns = tuple(
        _reduced(column, ordered.get(feature, []), told_apart.get(feature, []))
        for feature, column in enumerate(fitted.schema.columns)
    )
    schema = replace(fitted.schema, columns=columns)
    _recode(fitted.forest, fitted.schema, schema)
    return replace(fitted, schema=schema)


def _reduced(column: Column, ordered: list[int], told_apart: list[int]) -> Column:
    """Keep few or ordered levels together, as rules and pictures list them on both sides."""
    if not column.levels:
        return column
    if column.is_ordered or len(column.levels) <= _core.MOST_FEW_LEVELS:
        return column.keeping(ordered)
    if 5 * len(told_apart) < len(ordered):  # A sound batch could then lack all that are kept.
        column = replace(column, levels_recur=False)
    return column.keeping(told_apart)


def _earlier_codes(was: Column, now: Column) -> list[int]:
    """Treat a new level as unseen or, so that constraints hold, as its neighbour in an order."""
    codes = list(map(was.code, now.levels))
    if not was.is_ordered:
        return [_core.NEW_LEVEL if code is None else code for code in codes]
    return list(accumulate((code or 0 for code in codes), max))


def _recode(forest: _core.Forest, old: Schema, new: Schema) -> None:
    sources = {
        feature: _earlier_codes(was, now)
        for feature, (was, now) in enumerate(zip(old.columns, new.columns, strict=True))
        if was.levels and was.levels != now.levels
    }
    if sources:
        forest.recode_levels(sources)
