"""Write an ONNX graph as one writes an expression."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

ML_DOMAIN = "ai.onnx.ml"
_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")


def declare(name: str, dtype: Any, shape: Sequence[int | str | None]) -> onnx.ValueInfoProto:
    """State the type of an input or output."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)


class Graph:
    """Collects nodes. A str stands for a value in the graph, and anything else is a constant."""

    def __init__(self, outer: "Graph | None" = None) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._numbers: Iterator[int] = count() if outer is None else outer._numbers

    def fresh_name(self) -> str:
        """Make a name that no other value has, in this graph or those around it."""
        return f"v{next(self._numbers)}"

    def constant(self, value: Any) -> str:
        """Store an array."""
        name = self.fresh_name()
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Apply an operator, and return the name of its result."""
        output = output or self.fresh_name()
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = numpy_helper.from_array(value)
        domain = ML_DOMAIN if operator in _ML_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def finish(
        self, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[onnx.ValueInfoProto]
    ) -> onnx.GraphProto:
        """Close the graph."""
        return helper.make_graph(self._nodes, self.fresh_name(), inputs, outputs, self._constants)
