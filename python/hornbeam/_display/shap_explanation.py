"""SHAP values as the shap package plots them: with numbers to place, and labels to show."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._fitted.state import Fitted
from .._intake import Column, Matrix, features_as_passed
from .._intake.coding import encode, with_labels_of
from .._intake.tables import open_for
from .wording import name_classes, name_features, name_values

_DAY = 86400
_YEAR = 365.2425 * _DAY


def explanation_of(
    fitted: Fitted, X: Any, matrix: Matrix, values: NDArray[np.float64], expected: Any
) -> Any:
    """Wrap values that are in the order of the model's features."""
    try:
        shap = import_module("shap")
    except ImportError as error:
        raise ImportError("shap_explanation needs the shap package: pip install shap") from error
    schema = fitted.schema
    passed = np.arange(len(schema.columns))[features_as_passed(X, schema)]
    table = open_for(X, schema)
    data = np.array(matrix.toarray() if sparse.issparse(matrix) else matrix, np.float64)[:, passed]  # type: ignore[union-attr]
    shown = data.astype(object)
    for index, feature in enumerate(passed.tolist()):
        column, name = schema.columns[feature], table.column_name(index)
        if column.kind in ("category", "empty") and not sparse.issparse(matrix):
            # The model may not know all labels, and keeps none of a feature that it does not use.
            column = with_labels_of(cells := table.column(index), column, name)
            data[:, index] = encode(cells, column, name)
        column = schema.as_shown(feature, column)
        data[:, index], shown[:, index] = _placed_and_shown(data[:, index], column)

    outputs = [x for own in name_classes(fitted, None) for x in own] or name_values(fitted)
    return shap.Explanation(
        values[:, passed],
        base_values=np.repeat([expected], len(data), axis=0),
        data=data,
        display_data=shown,
        feature_names=np.array(name_features(fitted, None, "Feature {}"), object)[passed].tolist(),
        output_names=outputs if values.ndim == 3 else None,
    )


class _Time(float):
    """A number that prints as a date. Some plots need numbers, and text would get a tick each."""

    text = ""

    def __str__(self) -> str:
        return self.text


def _placed_and_shown(numbers: NDArray[np.float64], column: Column) -> tuple[Any, Any]:
    if column.levels:
        numbers, column = column.narrowed_to(numbers)  # A colour bar expects consecutive codes.
        codes = np.nan_to_num(numbers, nan=len(column.levels)).astype(np.intp)
        return codes, np.array([*map(str, column.levels), "missing"], object)[codes]
    if column.kind not in ("date", "duration"):
        return numbers, numbers
    placed = numbers / _DAY if column.kind == "duration" else 1970 + numbers / _YEAR
    shown = np.fromiter(map(_Time, placed), object)
    for time, seconds in zip(shown, numbers.tolist(), strict=True):
        time.text = "missing" if np.isnan(seconds) else column.describe(seconds)
    return placed, shown
