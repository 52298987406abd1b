"""Fit a forest on a cluster."""

from dataclasses import replace
from inspect import signature
from typing import Any, TypeVar

import dask
from distributed import Client, default_client

from .. import _core
from .._estimators.forest_base import Forest
from .._estimators.generalized_forest import GeneralizedForest
from .._estimators.quantile_forest import RandomForestQuantileRegressor
from .._intake import Problem
from ._collections import is_partitioned, shared
from ._growth import grow_on_workers, rows_of
from ._intake import read_partitions
from ._row_order import matched_plan
from ._shuffle import shuffle_into_parts

AnyForest = TypeVar("AnyForest", bound=Forest)


def fit(
    forest: AnyForest,
    X: Any,
    y: Any,
    client: Client | None = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    side_data: Any = None,
    **columns: Any,
) -> AnyForest:
    """Grow a forest's trees on the workers of a Dask cluster.

    Parameters
    ----------
    forest : estimator
        Any of Hornbeam's forests. It is fitted in place.
    X : table in memory, Dask array or Dask data frame
        A table in memory goes to every worker, and gives the very forest that `forest.fit` gives.
        A Dask collection stays on the cluster: its rows are shuffled, and each tree sees one
        partition's worth of them. That rules out `oob_score`, and the quantile, generalized and
        causal forests.
    y : array-like or Dask collection
    client : distributed.Client, optional
        By default the one that was started last.
    sample_weight, groups, side_data : array-like or Dask collection, optional
        As for `forest.fit`. Like `y`, they are matched with X by position, however they are cut.
        Those whose order of rows Dask may not keep alike, after a shuffle, are refused.
    **columns : array-like or Dask collection
        The other arguments of `forest.fit`, such as a causal forest's `treatment`.

    Returns
    -------
    forest
        An ordinary fitted forest, which needs the cluster no more.
    """
    if not isinstance(forest, Forest):
        raise TypeError(
            "hornbeam.dask.fit shares out the trees of a Hornbeam forest, such as "
            f"hornbeam.RandomForestClassifier(), but got {forest!r} of {type(forest).__module__}."
        )
    forest._check_parameters(groups)
    arguments = dict(X=X, y=y, sample_weight=sample_weight, groups=groups, side_data=side_data)  # noqa: C408
    arguments |= columns
    signature(forest.fit).bind_partial(**{k: x for k, x in arguments.items() if x is not None})
    fit_to = _fit_partitions if is_partitioned(X) else _fit_whole
    fit_to(client or default_client(), forest, arguments)
    return forest


def _fit_whole(client: Client, forest: Forest, arguments: dict[str, Any]) -> None:
    def grow(problem: Problem, trees: range, seed: int) -> _core.Forest:
        table = shared(client, rows_of(problem))
        return grow_on_workers(client, forest, problem, [table], trees, seed)

    matched_plan(arguments)
    lazy = {name: data for name, data in arguments.items() if dask.is_dask_collection(data)}
    computed = client.compute(list(lazy.values()), sync=True) if lazy else []
    forest._fit(grow, **arguments | dict(zip(lazy, computed, strict=True)))


def _fit_partitions(client: Client, forest: Forest, arguments: dict[str, Any]) -> None:
    def grow(template: Problem, trees: range, seed: int) -> _core.Forest:
        n_parts = min(len(arrays["X"].futures), len(trees))
        parts = shuffle_into_parts(client, forest, template, arrays, n_parts, seed)
        arrays.clear()  # Lets the workers forget the table as it was before the shuffle.
        return grow_on_workers(client, forest, template, parts, trees, seed)

    _refuse_what_needs_all_rows(forest)
    template, arrays = read_partitions(client, forest, arguments)
    forest._check_problem(template)
    fitted = forest._grown(forest._earlier(), template, grow)
    forest._set_fitted(replace(fitted, n_rows=None, bags=None))


def _refuse_what_needs_all_rows(forest: Forest) -> None:
    if isinstance(forest, RandomForestQuantileRegressor):
        raise ValueError(
            "A quantile forest keeps every training row's leaves, so it can't be fitted on a Dask "
            "collection. Pass X.compute(), or a sample that fits a worker, or use "
            "RandomForestRegressor(criterion=hornbeam.criteria.Quantile(level))."
        )
    if isinstance(forest, GeneralizedForest):
        raise ValueError(
            f"The trees of a {type(forest).__name__} share their halves of all rows, so it can't "
            "be fitted on a Dask collection. Pass X.compute(), or a sample that fits a worker."
        )
    if forest.oob_score:
        raise ValueError(
            "oob_score keeps a prediction for every training row, so it can't be used with a Dask "
            "collection. Pass X.compute() if that fits a worker, or hold some rows out and score "
            "them with hornbeam.dask.predict."
        )
