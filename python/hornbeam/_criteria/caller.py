"""Call the methods of a criterion written in Python, check their answers, and trace them."""

from collections.abc import Callable
from traceback import extract_tb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._tracing import Untraceable, trace
from .views import Totals

Floats = NDArray[np.float64]

_TOLERANCE = 1e-9


class Caller:
    """A block has a row of weights and one for each sum, and a column for each group."""

    n_values: int

    def __init__(self, criterion: Any) -> None:
        self.criterion = criterion
        self.name = type(criterion).__name__
        self.programs: dict[str, _core.Program] = {}
        self.untraced: dict[str, str] = {}
        """Why each of the other formulas has no program."""

    def values(self, block: Floats) -> Floats:
        """Give each group's value, group after group."""
        return self.ask("value", (self.n_values, block.shape[1]), Totals(block)).T

    def trace_groups(self, method: str, block: Floats, expect: Callable[[Floats], Floats]) -> None:
        """Try a method that takes the totals of single groups."""
        inputs = block, block[:0]
        self.try_tracing(method, lambda own, _: (Totals(own),), inputs, lambda: expect(block).T)

    def try_tracing(
        self,
        method: str,
        arguments_of: Callable[[Any, Any], tuple[Any, ...]],
        inputs: tuple[Floats, Floats],
        expect: Callable[[], Floats],
    ) -> None:
        """Keep a method's program if it gives what NumPy does on real inputs, or else note why not.

        A fault of the method's own is left for the fit to meet.
        """
        formula = getattr(self.criterion, method)
        try:
            expected = expect()
            n_inputs = len(inputs[0]), len(inputs[1])
            program = trace(lambda *arrays: formula(*arguments_of(*arrays)), n_inputs)
            if not _agree(program.run(*inputs), expected.reshape(-1, inputs[0].shape[1])):
                raise Untraceable("gives other numbers when it is traced")
        except Untraceable as cause:
            self.untraced[method] = f"{cause}{_place_of(cause, formula)}"
        except Exception as error:
            self.untraced[method] = f"raises {error!r} when it is traced"
        else:
            self.programs[method] = program

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            # A formula also meets the splits that it refuses, where 0 / 0 is no fault.
            with np.errstate(divide="ignore", invalid="ignore"):
                return getattr(self.criterion, method)(*arguments)
        except Exception as error:
            if hint := self.hint_for(error):
                error.add_note(hint)
            raise

    def hint_for(self, error: Exception) -> str | None:
        """Name a likely cause."""
        return None

    def describe_none(self, method: str) -> str:
        return "None"

    def floats(self, method: str, answer: Any) -> Floats:
        """Read an answer as real numbers."""
        try:
            array = np.asarray(answer)
        except ValueError as error:
            raise ValueError(f"{self.name}.{method} gave parts of different shapes.") from error
        if array.dtype.kind not in "biuf":
            given = (
                self.describe_none(method) if answer is None else f"values of type {array.dtype}"
            )
            raise ValueError(f"{self.name}.{method} must give real numbers, but gave {given}.")
        return array.astype(np.float64, copy=False)

    def ask(self, method: str, shape: tuple[int, ...], *arguments: Any) -> Floats:
        """Call a method whose answer must have this shape, give or take leading axes of 1."""
        answer = self.floats(method, self.call(method, *arguments))
        if answer.shape != shape and _trimmed(answer.shape) != _trimmed(shape):
            expected = f"shape {shape}" if shape else "one number"
            raise ValueError(
                f"{self.name}.{method} must give {expected} here, but gave shape {answer.shape}."
            )
        return answer.reshape(shape)


def _place_of(cause: Untraceable, formula: Any) -> str:
    """Quote the last line of the formula's own file that led to the cause."""
    file = getattr(getattr(formula, "__code__", None), "co_filename", None)
    frames = [frame for frame in extract_tb(cause.__traceback__) if frame.filename == file]
    return f", in `{frames[-1].line}`" if frames and frames[-1].line else ""


def _agree(found: Floats, expected: Floats) -> bool:
    sizes = np.abs(np.where(np.isfinite(expected), expected, 0)).max(axis=1, keepdims=True)
    return found.shape == expected.shape and bool(
        np.isclose(found, expected, rtol=0, atol=_TOLERANCE * sizes, equal_nan=True).all()
    )


def _trimmed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return _trimmed(shape[1:]) if shape[:1] == (1,) else shape
