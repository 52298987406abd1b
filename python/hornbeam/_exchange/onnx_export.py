"""From a fitted tree or forest to an ONNX model."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    import onnx
except ModuleNotFoundError as error:
    raise ImportError("to_onnx needs onnx: pip install 'hornbeam[onnx]'") from error

from .._fitted.state import Fitted
from .._intake import Column, Schema
from .onnx_graph import ML_DOMAIN, Graph, declare, text_bytes
from .onnx_trees import flatten, sum_of_trees

_OPSETS = {"": 21, ML_DOMAIN: 5}  # The first whose trees give doubles.
_IR_VERSION = 10
_INPUT_TYPES = {"X": np.float64, "text": object}
_MOST_HEADER_BYTES = 64  # The opsets and the IR version, and the frames of the properties.


def to_onnx(fitted: Fitted, name: str) -> onnx.ModelProto:
    """Write the model as a graph of standard operators."""
    graph, properties = _graph_of(fitted, name)
    producer = {"producer_name": "hornbeam", "producer_version": version("hornbeam")}
    texts = [*producer.values(), *properties, *properties.values()]
    _refuse_past_size_limit(graph.most_bytes + text_bytes(texts) + _MOST_HEADER_BYTES)
    proto = onnx.helper.make_model(
        onnx.GraphProto(),
        ir_version=_IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        **producer,
    )
    graph.write_to(proto.graph)
    onnx.helper.set_model_props(proto, properties)
    return proto


def _graph_of(fitted: Fitted, name: str) -> tuple[Graph, dict[str, str]]:
    """Give the finished graph, and the features of each of its inputs."""
    forest, schema, graph = flatten(fitted.forest), fitted.schema, Graph()
    features: dict[str, list[int]] = {"X": [], "text": []}
    for feature, column in enumerate(schema.columns):
        features["text" if _needs_text(column) else "X"].append(feature)
    features = {source: held for source, held in features.items() if held}
    inputs = [declare(x, _INPUT_TYPES[x], ["rows", len(held)]) for x, held in features.items()]
    names = schema.names or range(len(schema.columns))
    properties = {x: json.dumps([names[j] for j in held]) for x, held in features.items()}

    sums = sum_of_trees(graph, _read_inputs(graph, schema, features), forest, schema)
    n_trees = float(len(forest.roots))
    if fitted.classes is None:
        graph.add("Div", sums, n_trees, output="prediction")
        outputs = [declare("prediction", np.float64, ["rows", fitted.forest.n_outputs])]
    else:
        outputs = _classify(graph, graph.add("Div", sums, n_trees), fitted.labels)
    return graph.finish(inputs, outputs, name), properties


def _read_inputs(graph: Graph, schema: Schema, features: dict[str, list[int]]) -> str:
    """Make one matrix of doubles. A category is its code, and is missing after its last code."""
    names = schema.names or range(len(schema.columns))
    parts = ["X"] if "X" in features else []
    sources = np.zeros(len(schema.columns), np.int64)  # Each feature's column in the parts.
    n_columns = len(features.get("X", ()))
    for name, held in features.items():
        for position, feature in enumerate(held):
            sources[feature] = position
            if (column := schema.columns[feature]).levels or name == "text":
                labels = graph.add("Gather", name, [position], axis=1)
                parts.append(_codes(graph, labels, column, names[feature]))
                sources[feature], n_columns = n_columns, n_columns + 1
    if parts == ["X"]:
        return "X"
    return graph.add("Gather", graph.add("Concat", *parts, axis=1), sources, axis=1)


def _needs_text(column: Column) -> bool:
    """Tell whether some label is text, or a level is an integer that a double can't hold."""
    return column.could_hold("") or any(float(level) != level for level in column.levels)


def _codes(graph: Graph, labels: str, column: Column, name: str | int) -> str:
    codes = column.spellings(range(len(column.levels))) or {"": 0}  # ONNX needs a key.
    keys = np.array(list(codes), object)
    if _needs_text(column):
        keys[:] = [str(label) for label in codes]
        if len(set(keys)) < len(keys):
            raise ValueError(
                f"Feature {name!r} has a number and a text that are written alike, which ONNX's "
                "text input can't tell apart. Convert the feature to text and fit again."
            )
    else:
        keys = keys.astype(np.float64)
    return graph.add(
        "LabelEncoder",
        labels,
        keys_tensor=keys,
        values_tensor=np.array(list(codes.values()), np.float64),
        default_tensor=np.array([len(column.levels)], np.float64),
    )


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
