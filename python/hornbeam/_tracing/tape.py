"""Single numbers that record what is done to them."""

from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias

from .. import _core
from .._core import Operation

_MOST_VALUES = 200_000

_Key: TypeAlias = tuple[Any, ...]


class Untraceable(BaseException):
    """Says what a formula did. It is no `Exception`, which the formula itself might catch."""


class Tape:
    """The values of a formula: its inputs, constants and steps. Equal ones are noted once."""

    def __init__(self, n_inputs: tuple[int, int]) -> None:
        self._n_inputs = n_inputs
        self._indices: dict[_Key, int] = {("input", i): i for i in range(sum(n_inputs))}

    def number(self, value: Any) -> "Number":
        if isinstance(value, Number):
            if value.tape is not self:
                raise Untraceable("keeps an array from an earlier call")
            return value
        constant = float(value)
        return Number(self, self._note(("constant", constant.hex())), None, constant)

    def step(self, operation: Operation, *operands: Any) -> "Number":
        numbers = [self.number(each) for each in operands]
        numbers += numbers[-1:] * (3 - len(numbers))
        if operation is Operation.WHERE and numbers[0].item is None:
            return numbers[1 if numbers[0].constant else 2]
        items = {each.item for each in numbers} - {None}
        if len(items) > 1:
            raise Untraceable("mixes several groups or rows, where each must be treated alone")
        if not items:
            return self.number(_core.apply_operation(operation, *(x.constant for x in numbers)))
        return Number(self, self._note((operation, *(x.index for x in numbers))), items.pop())

    def compile(self, outputs: Sequence["Number"]) -> _core.Program:
        """Put the constants before the steps, as the core does."""
        keys = sorted(self._indices, key=lambda key: {"input": 0, "constant": 1}.get(key[0], 2))
        place = {self._indices[key]: position for position, key in enumerate(keys)}
        constants = [float.fromhex(key[1]) for key in keys if key[0] == "constant"]
        steps = [
            (operation, [place[index] for index in operands])
            for operation, *operands in keys[sum(self._n_inputs) + len(constants) :]
        ]
        return _core.Program(self._n_inputs, constants, steps, [place[x.index] for x in outputs])

    def _note(self, key: _Key) -> int:
        if len(self._indices) > _MOST_VALUES:
            raise Untraceable(f"takes over {_MOST_VALUES:,} operations")
        return self._indices.setdefault(key, len(self._indices))


class Number:
    """A value of a tape, for one of the items that a call is shown; a constant has no item.

    A comparison gives a Number that is 1 or 0.
    """

    __slots__ = ("constant", "index", "item", "tape")

    def __init__(self, tape: Tape, index: int, item: int | None, constant: float = 0) -> None:
        self.tape, self.index, self.item, self.constant = tape, index, item, constant

    def apply(self, operation: Operation, *others: Any) -> "Number":
        return self.tape.step(operation, self, *others)

    def where(self, if_true: Any, if_false: Any) -> "Number":
        return self.apply(Operation.WHERE, if_true, if_false)

    def equals(self, other: Any) -> "Number":
        return self.apply(Operation.EQUAL, other)

    def __add__(self, other: Any) -> "Number":
        return self.apply(Operation.ADD, other)

    def __sub__(self, other: Any) -> "Number":
        return self.apply(Operation.SUBTRACT, other)

    def __mul__(self, other: Any) -> "Number":
        return self.apply(Operation.MULTIPLY, other)

    def __truediv__(self, other: Any) -> "Number":
        return self.apply(Operation.DIVIDE, other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Any) -> "Number":
        return self.tape.number(other) - self

    def __rtruediv__(self, other: Any) -> "Number":
        return self.tape.number(other) / self

    def __neg__(self) -> "Number":
        return self * -1

    def __abs__(self) -> "Number":
        return self.apply(Operation.COPYSIGN, 1)

    def __lt__(self, other: Any) -> "Number":
        return self.apply(Operation.LESS, other)

    def __le__(self, other: Any) -> "Number":
        return self.apply(Operation.LESS_EQUAL, other)

    def __gt__(self, other: Any) -> "Number":
        return self.tape.number(other) < self

    def __bool__(self) -> NoReturn:
        raise TypeError("A traced number has no value yet.")
