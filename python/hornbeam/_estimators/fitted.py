"""Everything that fitting produces."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import Matrix, Schema, read_table, read_table_or_array


@dataclass(frozen=True)
class Bags:
    """What it takes to draw each tree's bootstrap again, and to recognise its targets."""

    n_rows: int
    weights: NDArray[np.float64] | None
    groups: NDArray[np.uint32] | None
    n_draws: int
    checksum_of_y: int | None = None

    def bagging(self) -> _core.Bagging:
        """Make the core's object that draws them."""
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
    score: float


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
    """Numbers that an estimator adds. They are saved, and `_set_fitted` must check them."""
    quantile_forest: _core.QuantileForest | None = None
    criterion_not_of_y: str | None = None
    """The name of the criterion, if it said that its value is no estimate of y."""
    renamed_classes: list[NDArray[Any]] | None = None
    """What the user has put in the place of `classes_`."""

    @cached_property
    def labels(self) -> list[NDArray[Any]]:
        """What a classifier answers for each class of each output."""
        if self.renamed_classes is not None:
            return self.renamed_classes
        classes = self.classes or []
        return [np.arange(len(x), dtype=np.float64) for x in classes] if self.is_member else classes

    def read(self, X: Any, estimator_name: str) -> Matrix:
        """Turn a table into what the trees read."""
        read = read_table_or_array if self.is_member else read_table
        return read(X, self.schema, estimator_name)

    def has_classes(self, classes: list[NDArray[Any]] | None) -> bool:
        """Tell whether the model has these labels for each output."""
        own, others = self.classes or [], classes or []
        return len(own) == len(others) and all(map(np.array_equal, own, others))

    def has_rows(self, n_rows: int | None, bags: Bags | None) -> bool:
        """Tell whether the trees took their rows in this way."""
        return self.n_rows == n_rows and self.bags == bags


def refuse_other_than_y(criterion_not_of_y: str | None, purpose: str, way_out: str) -> None:
    """Raise if predictions are no estimates of y."""
    if criterion_not_of_y is not None:
        raise ValueError(
            f"{purpose} needs predictions of y, but the criterion {criterion_not_of_y} predicts "
            f"something else. {way_out}"
        )
