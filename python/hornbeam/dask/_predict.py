"""Predict lazily, partition by partition."""

import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle
import dask
import dask.array as da
import numpy as np

from .._estimators.base import Model
from .._estimators.forest_base import Forest
from ._assignable import Assignable
from ._collections import is_frame, is_partitioned, partitions_of


def predict(model: Model, X: Any, **predict_params: Any) -> da.Array:
    """Describe `model.predict(X)` as a Dask array, with a chunk for each partition of X.

    Parameters
    ----------
    model : estimator
        A fitted tree or forest. Changing it afterwards does not change the result.
    X : Dask array or Dask data frame
    **predict_params
        For `model.predict`, such as a quantile forest's `quantiles`.

    Returns
    -------
    dask.array.Array
        Nothing is read or predicted until it is computed. If X is a data frame made of `table`,
        `table.assign(predicted=...)` puts each value on its own row.
    """
    predictions: da.Array = _lazily(model, X, "predict", predict_params)
    return predictions


def predict_proba(model: Model, X: Any) -> da.Array | list[da.Array]:
    """Describe `model.predict_proba(X)` as a Dask array, or a list with one for each output.

    The parameters are those of `predict`.
    """
    shares: da.Array | list[da.Array] = _lazily(model, X, "predict_proba", {})
    return shares


def _lazily(model: Model, X: Any, method: str, params: dict[str, Any]) -> Any:
    if not isinstance(model, Model):
        raise TypeError(f"Expected a Hornbeam tree or forest, but got a {type(model)}.")
    if not is_partitioned(X):
        raise TypeError(
            f"X must be a Dask array or data frame, but is a {type(X).__name__}. For a table in "
            f"memory, call the model's own {method}."
        )
    if X.ndim != 2:
        raise ValueError(f"X must have rows and columns, but is {X.ndim}-dimensional.")
    # This tells the result's shape and dtype, and finds a wrong column before any work is done.
    example = getattr(model, method)(_row_of_gaps(X), **params)

    # As bytes, the model is one node of the graph and the scheduler never has to decode it.
    loaded = dask.delayed(_load)(cloudpickle.dumps(model))
    answer = partial(_answer, method, params, example)
    delayed_answer = dask.delayed(answer, pure=False)
    answers = [delayed_answer(loaded, each) for each in partitions_of(X)]
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(answers)

    def result(chunks: list[Any], row: Any, predict: Callable[..., Any]) -> da.Array:
        array = _as_array(chunks, lengths, row)
        return Assignable.of(array, X, predict, loaded) if is_frame(X) else array

    if not isinstance(example, list):
        return result(answers, example, answer)
    return [
        result([each[output] for each in answers], row, partial(_of_output, answer, output))
        for output, row in enumerate(example)
    ]


def _row_of_gaps(X: Any) -> Any:
    if isinstance(X, da.Array):
        return np.full((1, X.shape[1]), np.nan)
    return X._meta.reset_index(drop=True).reindex([0])


def _load(pickled: bytes) -> Any:
    model = pickle.loads(pickled)
    if isinstance(model, Forest):
        model.verbose = 0
        if (model.n_jobs or -1) < 0:
            model.n_jobs = 1  # Dask already runs a partition on each of its threads.
    return model


def _answer(method: str, params: dict[str, Any], example: Any, model: Model, X: Any) -> Any:
    if X.shape[0]:
        return getattr(model, method)(X, **params)
    return [each[:0] for each in example] if isinstance(example, list) else example[:0]


def _of_output(answer: Callable[..., Any], output: int, model: Model, X: Any) -> Any:
    return answer(model, X)[output]


def _as_array(answers: list[Any], lengths: Any, example: Any) -> Any:
    chunks = [
        da.from_delayed(answer, (length, *example.shape[1:]), example.dtype)
        for answer, length in zip(answers, lengths, strict=True)
    ]
    return da.concatenate(chunks)
