"""The inputs of an ONNX model, and the nodes that turn them into one matrix of numbers."""

import json
from dataclasses import dataclass

import numpy as np
import onnx

from .._intake import Column, Schema
from .onnx_graph import Graph, declare
from .spellings import spellings


@dataclass(frozen=True)
class Inputs:
    """What a caller feeds, and what the trees read."""

    declared: list[onnx.ValueInfoProto]
    columns: dict[str, str]
    """For each input, a JSON list of the names or positions of its features."""
    matrix: str
    """All features as doubles. A category is its code, and its gap the code after the last."""


def read_inputs(graph: Graph, schema: Schema) -> Inputs:
    """Declare `X` for the numbers and `text` for the text, where the model has any."""
    features: dict[str, list[int]] = {"X": [], "text": []}
    for feature, column in enumerate(schema.columns):
        features["text" if _needs_text(column) else "X"].append(feature)
    features = {name: held for name, held in features.items() if held}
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
    matrix = "X"
    if parts != ["X"]:
        matrix = graph.add("Gather", graph.add("Concat", *parts, axis=1), sources, axis=1)
    return Inputs(
        [
            declare(name, np.float64 if name == "X" else object, ["rows", len(held)])
            for name, held in features.items()
        ],
        {name: json.dumps([names[feature] for feature in held]) for name, held in features.items()},
        matrix,
    )


def _needs_text(column: Column) -> bool:
    """Tell whether some label is text, or a level is an integer that a double can't hold."""
    return column.could_hold("") or any(float(level) != level for level in column.levels)


def _codes(graph: Graph, labels: str, column: Column, name: str | int) -> str:
    codes = spellings(column, range(len(column.levels))) or {"": 0}  # ONNX needs a key.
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
