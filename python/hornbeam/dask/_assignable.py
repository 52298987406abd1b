"""Predictions that become a column of a Dask data frame, each on its own row."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import dask.array as da

from ._collections import is_frame
from ._row_order import Plan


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
