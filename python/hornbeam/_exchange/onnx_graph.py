"""Write an ONNX graph as one writes an expression, and tell its size before it is encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Self, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Declared: TypeAlias = Sequence[onnx.ValueInfoProto]

ML_DOMAIN = "ai.onnx.ml"
_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")

# The most that protobuf adds to the content of a graph, node, attribute or tensor of two axes:
# its tag and length, its type, and its shape or its one integer.
_FRAME_BYTES = 26
_INTEGERS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Integers:
    """An attribute that is a list and no tensor. None of its numbers is negative."""

    values: NDArray[Any]


class Graph:
    """Collects nodes. A str stands for a value in the graph, and anything else is a constant.

    `most_bytes` bounds the size of its message, to within some bytes for each node.
    """

    def __init__(self, outer: "Graph | None" = None) -> None:
        self._nodes: list[tuple[str, str, list[str], str, dict[str, Any]]] = []
        self._constants: dict[str, NDArray[Any]] = {}
        self._numbers: Iterator[int] = count() if outer is None else outer._numbers
        self.most_bytes = _FRAME_BYTES

    def fresh_name(self) -> str:
        """Make a name that no other value has, in this graph or those around it."""
        return f"v{next(self._numbers)}"

    def constant(self, value: Any) -> str:
        name = self.fresh_name()
        self._constants[name] = np.asarray(value)
        self.most_bytes += _named_bytes({name: self._constants[name]})
        return name

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Apply an operator, and return the name of its result.

        An attribute is an integer, `Integers`, an array or a finished graph.
        """
        output = output or self.fresh_name()
        domain = ML_DOMAIN if operator in _ML_OPERATORS else ""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self._nodes.append((operator, domain, names, output, attributes))
        texts = [operator, domain, *names, output]
        self.most_bytes += _FRAME_BYTES + text_bytes(texts) + _named_bytes(attributes)
        return output

    def finish(self, inputs: Declared, outputs: Declared, name: str = "") -> Self:
        self._name, self._inputs, self._outputs = name or self.fresh_name(), inputs, outputs
        sizes = [each.ByteSize() for each in (*inputs, *outputs)]
        self.most_bytes += text_bytes([self._name]) + _field_bytes(sizes)
        return self

    def write_to(self, graph: onnx.GraphProto) -> None:
        """Fill the message in place. Ctrl-C would have to wait for any copy of it."""
        graph.name = self._name
        graph.input.extend(self._inputs)
        graph.output.extend(self._outputs)
        for operator, domain, inputs, output, given in self._nodes:
            node = graph.node.add(op_type=operator, domain=domain, input=inputs, output=[output])
            for name, value in sorted(given.items()):
                _write_attribute(node.attribute.add(name=name), value)
        for name, array in self._constants.items():
            graph.initializer.append(numpy_helper.from_array(array, name))


def declare(name: str, dtype: Any, shape: Sequence[int | str | None]) -> onnx.ValueInfoProto:
    """State the type of an input or output."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)


def text_bytes(texts: Any) -> int:
    """Count the bytes of texts that are each a field of a message."""
    return _field_bytes([len(text.encode()) for text in texts])


def _write_attribute(attribute: onnx.AttributeProto, value: Any) -> None:
    match value:
        case Graph():
            attribute.type = attribute.GRAPH
            value.write_to(attribute.g)
        case Integers(values):
            attribute.type = attribute.INTS
            for start in range(0, len(values), _INTEGERS_AT_ONCE):
                attribute.ints.extend(
                    values[start : start + _INTEGERS_AT_ONCE].astype(np.int64).tolist()
                )
        case np.ndarray():
            attribute.type = attribute.TENSOR
            attribute.t.CopyFrom(numpy_helper.from_array(value))
        case _:
            attribute.type, attribute.i = attribute.INT, value


def _named_bytes(values: dict[str, Any]) -> int:
    return text_bytes(values) + sum(_FRAME_BYTES + _value_bytes(x) for x in values.values())


def _value_bytes(value: Any) -> int:
    match value:
        case Graph():
            return value.most_bytes
        case Integers(values):
            return _tagged_bytes(values)
        case np.ndarray():
            return _FRAME_BYTES + (text_bytes(value) if value.dtype == object else value.nbytes)
    return 0


def _field_bytes(lengths: list[int]) -> int:
    return _tagged_bytes(np.array(lengths, np.int64)) + sum(lengths)


def _tagged_bytes(numbers: NDArray[Any]) -> int:
    """Count a byte for each number's tag, and one for every seven of its bits."""
    n_bits = int(numbers.max(initial=0)).bit_length()
    n_further = (np.count_nonzero(numbers >> shift) for shift in range(7, n_bits, 7))
    return 2 * len(numbers) + int(sum(n_further))
