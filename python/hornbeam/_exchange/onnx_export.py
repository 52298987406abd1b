"""From a fitted tree or forest to an ONNX model."""

from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    import onnx
except ModuleNotFoundError as error:
    raise ImportError("to_onnx needs onnx: pip install 'hornbeam[onnx]'") from error

from .._fitted.state import Fitted
from .flat_forest import flatten
from .onnx_graph import ML_DOMAIN, Graph, declare, text_bytes
from .onnx_inputs import read_inputs
from .onnx_trees import sum_of_trees

_OPSETS = {"": 21, ML_DOMAIN: 5}  # The first whose trees give doubles.
_IR_VERSION = 10
_MOST_HEADER_BYTES = 64  # The opsets and the IR version, and the frames of the properties.


def to_onnx(fitted: Fitted, name: str) -> onnx.ModelProto:
    """Write the model as a graph of standard operators."""
    graph, properties = _graph_of(fitted, name)
    producer = {"producer_name": "hornbeam", "producer_version": version("hornbeam")}
    texts = [*producer.values(), *properties, *properties.values()]
    _refuse_past_size_limit(graph.most_bytes() + text_bytes(texts) + _MOST_HEADER_BYTES)
    proto = onnx.helper.make_model(
        graph.encoded(),
        ir_version=_IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        **producer,
    )
    onnx.helper.set_model_props(proto, properties)
    return proto


def _graph_of(fitted: Fitted, name: str) -> tuple[Graph, dict[str, str]]:
    """Give the finished graph, and the features of each of its inputs."""
    forest = flatten(fitted.forest)
    graph = Graph()
    inputs = read_inputs(graph, fitted.schema)
    sums = sum_of_trees(graph, inputs.matrix, forest, fitted.schema)
    n_trees = float(len(forest.roots))
    if fitted.classes is None:
        graph.add("Div", sums, n_trees, output="prediction")
        outputs = [declare("prediction", np.float64, ["rows", fitted.forest.n_outputs])]
    else:
        outputs = _classify(graph, graph.add("Div", sums, n_trees), fitted.labels)
    return graph.finish(inputs.declared, outputs, name), inputs.columns


def _classify(graph: Graph, shares: str, classes: list[NDArray[Any]]) -> list[onnx.ValueInfoProto]:
    outputs, start = [], 0
    for index, labels in enumerate(map(_storable, classes)):
        suffix = f"_{index}" if len(classes) > 1 else ""
        stop = start + len(labels)
        own = graph.add("Slice", shares, [start], [stop], [1], output=f"probabilities{suffix}")
        likeliest = graph.add("ArgMax", own, axis=1, keepdims=0)
        label = graph.add("Gather", labels, likeliest, output=f"label{suffix}")
        outputs.append(declare(label, labels.dtype, ["rows"]))
        outputs.append(declare(own, np.float64, ["rows", len(labels)]))
        start = stop
    return outputs


def _storable(labels: NDArray[Any]) -> NDArray[Any]:
    """Keep numbers and booleans, and write all other labels as text."""
    return labels if labels.dtype.kind in "biuf" else labels.astype(str).astype(object)


def _refuse_past_size_limit(n_bytes: int) -> None:
    if n_bytes > onnx.checker.MAXIMUM_PROTOBUF:
        raise ValueError(
            f"The model would take about {n_bytes / 1e9:.1f} GB, and an ONNX file holds at most "
            "2 GiB. Use save(), fewer trees or a larger min_samples_leaf."
        )
