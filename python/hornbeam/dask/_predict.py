"""Predict lazily, partition by partition, as an array or as a column of a data frame."""

import pickle
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import cloudpickle
import dask
import dask.array as da
import numpy as np

from .._estimators.base import Model
from .._estimators.forest_base import Forest
from ._collections import is_frame, is_partitioned, partitions_of
from ._row_order import Plan


def predict(model: Model, X: Any, **predict_params: Any) -> da.Array:
    """Describe `model.predict(X)` as a Dask array, with a chunk for each partition of X.

    Parameters
    ----------
    model : estimator
        A fitted tree or forest. Changing it afterwards does not change the result.
    X : Dask array or Dask data frame
    **predict_params
        For `model.predict`, such as a quantile forest's `quantiles`. With `return_std`, the result
        is two arrays.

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
    example = getattr(model, method)(_missing_row(X), **params)

    # As bytes, the model is one node of the graph and the scheduler never has to decode it.
    loaded = dask.delayed(_load)(cloudpickle.dumps(model))
    answer = partial(_answer, method, params, example)
    delayed_answer = dask.delayed(answer, pure=False)
    answers = [delayed_answer(loaded, each) for each in partitions_of(X)]
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(answers)

    def result(chunks: list[Any], row: Any, predict: Callable[..., Any]) -> da.Array:
        array = _as_array(chunks, lengths, row)
        return Assignable.of(array, X, predict, loaded) if is_frame(X) else array

    if not isinstance(example, list | tuple):
        return result(answers, example, answer)
    return type(example)(
        result([each[output] for each in answers], row, partial(_of_output, answer, output))
        for output, row in enumerate(example)
    )


def _missing_row(X: Any) -> Any:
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
    return [each[:0] for each in example] if isinstance(example, list | tuple) else example[:0]


def _of_output(answer: Callable[..., Any], output: int, model: Model, X: Any) -> Any:
    return answer(model, X)[output]


def _as_array(answers: list[Any], lengths: Any, example: Any) -> Any:
    chunks = [
        da.from_delayed(answer, (length, *example.shape[1:]), example.dtype)
        for answer, length in zip(answers, lengths, strict=True)
    ]
    return da.concatenate(chunks)


class Assignable(da.Array):
    """An array of predictions for a data frame, which `table.assign` takes as a function.

    The array's graph is fixed, while Dask goes on optimising the table, which may then have other
    partitions. So `assign` gets a series that is optimised with the table.
    """

    _X: Any
    _predict: Callable[..., Any]
    _model: Any
    _column: int | None
    _original_name: str

    @classmethod
    def of(
        cls,
        array: da.Array,
        X: Any,
        predict: Callable[..., Any],
        model: Any,
        column: int | None = None,
    ) -> "Assignable":
        """Wrap an array whose chunks are `predict(model, partition)`, or a column of that."""
        made = cls(array.dask, array.name, array.chunks, meta=array)
        made._X, made._predict, made._model, made._column = X, predict, model, column
        made._original_name = array.name
        return made

    def __getitem__(self, index: Any) -> Any:
        taken = super().__getitem__(index)
        match index:
            case tuple((slice(start=None, stop=None, step=None), Integral() as column)):
                if self.ndim == 2 and self._is_unchanged():
                    return self.of(taken, self._X, self._predict, self._model, int(column))
        return taken

    def __call__(self, table: Any) -> Any:
        """Give the predictions as a column of `table`."""
        array = da.Array(self.dask, self.name, self.chunks, meta=self)
        if not is_frame(table):  # pandas, too, calls what it is given.
            return array
        if self.ndim != 1:
            raise ValueError("A column takes one value for each row. Choose it with [:, index].")

        # Imported here, since it needs pandas and arrays do not.
        from dask.dataframe.dask_expr._expr import are_co_aligned

        is_aligned = self._is_unchanged() and are_co_aligned(table.expr, self._X.expr)
        for collection in (table, self._X if is_aligned else array):
            _refuse_unsettled_order(collection)
        if not is_aligned:
            return table.assign(predicted=array)["predicted"]
        arguments = self._predict, self._column, self._model
        return self._X.map_partitions(_series, *arguments, meta=(None, self.dtype))

    def _is_unchanged(self) -> bool:
        """Tell that no item was assigned to, which gives an array a new name."""
        return bool(self.name == self._original_name)


def _refuse_unsettled_order(collection: Any) -> None:
    """Dask may run a shuffle once for a table and once more for a column, even in one plan."""
    if causes := Plan.of({"rows": collection}).ordering_tasks("rows").values():
        raise ValueError(
            f"The predictions could land on the wrong rows, since those come from {min(causes)}. "
            "Fix the order before you predict, with table = table.persist(), or call the model's "
            "own predict within table.map_partitions."
        )


def _series(X: Any, predict: Callable[..., Any], column: int | None, model: Any) -> Any:
    values = predict(model, X)
    return X._constructor_sliced(values if column is None else values[:, column], X.index)
