"""Arrays that record what NumPy is asked to do with them.

A formula is shown two groups or rows. Each element is a `Number` that knows which of the two it
belongs to, so NumPy itself can index, stack and broadcast them, and any mixing of the two shows.
"""

from collections.abc import Callable, Iterator
from functools import partial, partialmethod
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from .. import _core
from .tape import Number, Tape, Untraceable
from .ufuncs import ON_TRUTH, UFUNCS, truth

_N_ITEMS = 2
_EXACT_DTYPES = tuple(map(np.dtype, (np.bool_, np.int64, np.float64)))


def trace(formula: Callable[..., Any], n_inputs: tuple[int, int]) -> _core.Program:
    """Record a function of two arrays, each with a row for each input and a column for each item.

    It must answer likewise, with a row or an array for each output.
    """
    tape = Tape(n_inputs)
    numbers = [[Number(tape, i, item) for item in range(_N_ITEMS)] for i in range(sum(n_inputs))]
    inputs = Traced(tape, numbers, np.float64)
    with np.errstate(all="ignore"):
        answer = formula(inputs[: n_inputs[0]], inputs[n_inputs[0] :])
    outputs = _numbers(tape, _each(answer, _cells_of))
    pairs: Any = outputs.reshape(-1, _N_ITEMS) if outputs.shape[-1:] == (_N_ITEMS,) else []
    if not len(pairs) or any(a.index != b.index or a.item == 1 or b.item == 0 for a, b in pairs):
        raise Untraceable("does not treat each group or row alone, and all alike")
    return tape.compile([first for first, _ in pairs])


class Traced(NDArrayOperatorsMixin):
    """Stands for an array. Views share their cells, and so see each other's changes."""

    def __init__(self, tape: Tape, cells: Any, dtype: Any) -> None:
        self.tape, self.dtype = tape, np.dtype(dtype)
        self.cells = _numbers(tape, cells)
        self.shape, self.ndim, self.size = self.cells.shape, self.cells.ndim, self.cells.size
        self.columns: tuple[str, ...] = ()
        """The names by which the last axis can be indexed."""
        if self.dtype not in _EXACT_DTYPES:
            raise Untraceable(f"computes in {self.dtype}")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        dtype = getattr(ufunc, method)(*_each(inputs, _ones_like), **_without_out(options)).dtype
        (out,), where = options.pop("out", (None,)), options.pop("where", True)
        function = UFUNCS.get(ON_TRUTH.get(ufunc, ufunc) if dtype.kind == "b" else ufunc)
        cells = [_numbers(self.tape, _each(each, _cells_of)) for each in inputs]
        if ufunc is np.matmul and not options:
            result = np.matmul(*cells)
        elif function is None or (ufunc is np.reciprocal and dtype.kind != "f"):
            raise Untraceable(f"calls {name}")
        elif options.keys() - {"axis", "keepdims"} or (where is not True and out is None):
            raise Untraceable(f"passes {name} an option")
        elif method == "__call__" or (method in {"reduce", "accumulate"} and where is True):
            recorder = np.frompyfunc(function, ufunc.nin, 1, identity=None)
            result = getattr(recorder, method)(*cells, **options)
        else:
            raise Untraceable(f"calls {name}")
        answer = self._computed(
            result, dtype, is_one_or_zero=ufunc is not np.matmul and method == "__call__"
        )
        if out is None:
            return answer
        if not isinstance(out, Traced):
            raise Untraceable("writes into an array of its own, which np.zeros_like would avoid")
        out[...] = np.where(where, answer, out)
        return out

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        name = f"np.{function.__name__}"
        if function not in _COMPOSED and function not in _ARRANGING | _SUMMING:
            raise Untraceable(f"calls {name}")
        try:
            if function in _COMPOSED:
                return _COMPOSED[function](*arguments, **options)
            if options.keys() & {"out", "dtype"}:
                raise TypeError
            examples = function(*_each(arguments, _ones_like), **_each(options, _ones_like))
            results = function(*_each(arguments, _cells_of), **_each(options, _cells_of))
        except (TypeError, IndexError):
            raise Untraceable(f"calls {name} with such arguments") from None
        if isinstance(results, list | tuple):
            return [Traced(self.tape, x, y.dtype) for x, y in zip(results, examples, strict=True)]
        if function in _SUMMING:
            return self._computed(results, examples.dtype, is_one_or_zero=False)
        return Traced(self.tape, results, examples.dtype)

    def __getitem__(self, key: Any) -> "Traced":
        if isinstance(key, str) or (isinstance(key, list) and set(map(type, key)) == {str}):
            key = ..., np.vectorize(self.columns.index)(key)[()]
        return Traced(self.tape, self.cells[key], self.dtype)

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, Traced) and key.dtype.kind == "b" and np.ndim(value) == 0:
            mask = key.reshape(key.shape + (1,) * (self.ndim - key.ndim))
            key, value = ..., np.where(mask, value, self)
        own = Traced(self.tape, _each(value, _cells_of), np.asarray(_each(value, _ones_like)).dtype)
        self.cells[key] = own.astype(self.dtype).cells[()]

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator["Traced"]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<a traced array of shape {self.shape} and dtype {self.dtype}>"

    def __bool__(self) -> NoReturn:
        raise Untraceable("branches on an array, as if and max do and np.where does not")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise Untraceable(
            "needs a plain array, as np.array, a list of arrays or a mask as index does"
        )

    def __float__(self) -> NoReturn:
        raise Untraceable("makes a Python number of an array")

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS:
            return lambda *x, **y: self.__array_function__(getattr(np, name), (), (self, *x), y)
        if name.startswith("_"):
            raise AttributeError(name)
        raise Untraceable(f"uses an array's .{name}")

    @property
    def T(self) -> Any:
        return self.transpose()

    def _method(self, name: str, *arguments: Any) -> "Traced":
        return Traced(self.tape, getattr(self.cells, name)(*arguments), self.dtype)

    copy = __copy__ = partialmethod(_method, "copy")
    reshape = partialmethod(_method, "reshape")
    transpose = partialmethod(_method, "transpose")

    def __deepcopy__(self, _: Any) -> "Traced":
        return self._method("copy")

    def setflags(self, write: bool) -> None:
        self.cells.setflags(write=write)

    def astype(self, dtype: Any) -> "Traced":
        if self.dtype.kind == "f" and np.dtype(dtype).kind == "i":
            raise Untraceable("turns floats into integers")
        return self._computed(self.cells.copy(), np.dtype(dtype), self.dtype.kind == "b")

    def _computed(self, cells: Any, dtype: np.dtype[Any], is_one_or_zero: bool) -> "Traced":
        """Make the numbers those of their dtype: a bool is 1 or 0, and an integer is never -0."""
        cells = _numbers(self.tape, cells)
        if dtype.kind == "b" and not is_one_or_zero:
            cells = np.frompyfunc(truth, 1, 1)(cells)
        return Traced(self.tape, cells + 0 if dtype.kind == "i" else cells, dtype)


def _numbers(tape: Tape, cells: Any) -> NDArray[np.object_]:
    """Make constants of any plain numbers. An array that has none stays the same one."""
    array = np.asarray(cells, dtype=object)
    if all(isinstance(cell, Number) and cell.tape is tape for cell in array.flat):
        return array
    return np.asarray(np.frompyfunc(tape.number, 1, 1)(array), dtype=object)


def _each(data: Any, convert: Callable[[Traced], Any]) -> Any:
    """Convert the traced arrays among some arguments."""
    if isinstance(data, list | tuple):
        return type(data)(_each(item, convert) for item in data)
    if isinstance(data, dict):
        return {name: _each(item, convert) for name, item in data.items()}
    return convert(data) if isinstance(data, Traced) else data


def _cells_of(array: Traced) -> NDArray[np.object_]:
    return array.cells


def _ones_like(array: Traced) -> NDArray[Any]:
    """Give an array from which NumPy can tell a result's dtype."""
    return np.ones(array.shape, array.dtype)


def _without_out(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in {"out", "where"}}


def _where(*arguments: Any) -> Traced:
    tape = next(each.tape for each in arguments if isinstance(each, Traced))
    cells = [_numbers(tape, _each(each, _cells_of)) for each in arguments]
    chosen = np.frompyfunc(Number.where, 3, 1)(*cells)
    return Traced(tape, chosen, np.where(*_each(arguments, _ones_like)).dtype)


def _full_like(like: Traced, fill_value: Any, dtype: Any = None) -> Traced:
    filled = np.full_like(_ones_like(like), fill_value, dtype)
    return Traced(like.tape, filled, filled.dtype)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for bound, limit in zip((np.maximum, np.minimum) * 2, (a_min, a_max, min, max), strict=True):
        x = x if limit is None else bound(x, limit)
    return x.copy()


def _reduce(ufunc: np.ufunc, x: Traced, axis: Any = None, *, keepdims: bool = False) -> Any:
    return ufunc.reduce(x, axis=axis, keepdims=keepdims)


def _variance(x: Traced, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = np.square(x - x.mean(axis, keepdims=True)).sum(axis, keepdims=keepdims)
    return squares / max(x.size // squares.size - ddof, 0)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = np.where(condition, choice, default)
    return default


def _average(x: Any, axis: int, weights: Any = None) -> Any:
    if weights is None:
        return x.mean(axis)
    if np.ndim(weights) < np.ndim(x):
        return np.tensordot(weights, x, (0, axis)) / np.sum(weights)
    return (x * weights).sum(axis) / np.sum(weights, axis)


def _diff(x: Any, *, axis: int = -1) -> Any:
    along = np.moveaxis(x, axis, 0)
    return np.moveaxis(along[1:] - along[:-1], 0, axis)


def _norm(x: Traced, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord not in {None, 1, 2} or not isinstance(axis, int):
        raise TypeError
    total = (abs(x) if ord == 1 else x * x).sum(axis, keepdims=keepdims)
    return total if ord == 1 else np.sqrt(total)


def _nan_to_num(x: Traced, *, nan: float = 0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind != "f":
        return x.copy()
    largest = np.finfo(np.float64).max
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return np.where(np.isnan(x), nan, np.where(x == np.inf, high, np.where(x == -np.inf, low, x)))


_COMPOSED: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.clip: _clip,
    np.nan_to_num: _nan_to_num,
    np.full_like: _full_like,
    np.zeros_like: partial(_full_like, fill_value=0),
    np.empty_like: partial(_full_like, fill_value=0),
    np.ones_like: partial(_full_like, fill_value=1),
    np.min: partial(_reduce, np.minimum),
    np.amin: partial(_reduce, np.minimum),
    np.max: partial(_reduce, np.maximum),
    np.amax: partial(_reduce, np.maximum),
    np.any: partial(_reduce, np.logical_or),
    np.all: partial(_reduce, np.logical_and),
    np.ptp: lambda x, *rest, **options: x.max(*rest, **options) - x.min(*rest, **options),
    np.nansum: lambda x, *rest, **options: np.where(np.isnan(x), 0, x).sum(*rest, **options),
    np.select: _select,
    np.average: _average,
    np.var: _variance,
    np.std: lambda *arguments, **options: np.sqrt(_variance(*arguments, **options)),
    np.linalg.norm: _norm,
    np.diff: _diff,
    np.shape: lambda x: x.shape,
    np.ndim: lambda x: x.ndim,
}
_ARRANGING = {
    *(np.stack, np.vstack, np.hstack, np.column_stack, np.concatenate, np.append, np.delete),
    *(np.split, np.array_split, np.take, np.flip, np.roll, np.repeat, np.tile, np.diagonal),
    *(np.reshape, np.ravel, np.transpose, np.moveaxis, np.swapaxes, np.squeeze, np.expand_dims),
    *(np.broadcast_to, np.atleast_1d, np.atleast_2d, np.copy),
}
"""These only move elements about, so NumPy's own code serves for cells."""
_SUMMING = {
    *(np.sum, np.mean, np.prod, np.cumsum, np.cumprod, np.trace),
    *(np.dot, np.tensordot, np.einsum),
}
"""And these only add, multiply and divide them."""
_METHODS = {
    *("sum", "mean", "prod", "cumsum", "cumprod", "dot", "trace", "min", "max", "any", "all"),
    *("var", "std", "clip", "take", "repeat", "diagonal", "ravel", "squeeze", "swapaxes"),
}
