"""Name features and classes, and write numbers briefly but never so that they mislead."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._fitted.state import Fitted
from .._intake.cells import to_label

_DIGITS_IF_SMALL = 3
_PERCENT_ADDED = 49  # Not 50, to leave room for the error of a midpoint of float32 values.


def name_features(fitted: Fitted, given: Any, pattern: str = "x[{}]") -> Sequence[str]:
    """Take the caller's names, else the model's, else fill in `pattern` with each position."""
    n_features = len(fitted.schema.columns)
    if given is not None:
        return _counted(given, n_features, "feature_names")
    return fitted.schema.names or [pattern.format(index) for index in range(n_features)]


def name_keys(fitted: Fitted, keys: Sequence[Any], names: Sequence[str]) -> list[str]:
    """Name the features that some keys stand for: by the model's names, or else by position."""
    own = fitted.schema.names or fitted.schema.headers or ()
    written = [str(to_label(key)) for key in keys]
    by_own_name = dict(zip(own, names, strict=False))
    if by_own_name.keys() >= set(written):
        return [by_own_name[key] for key in written]
    if all(isinstance(key, Integral) and 0 <= int(key) < len(names) for key in keys):
        return [names[key] for key in keys]
    return list(map(str, keys))


def name_classes(fitted: Fitted, given: Any) -> list[list[str]]:
    """Name the classes of each output; a regressor has none."""
    classes = fitted.renamed_classes or fitted.classes or []
    if not classes or given is None or given is False:
        return [list(map(str, labels)) for labels in classes]
    if given is True:
        return [[f"y[{index}]" for index in range(len(labels))] for labels in classes]
    if len(classes) == 1:
        return [_counted(given, len(classes[0]), "class_names")]
    if len(given) != len(classes) or any(isinstance(names, str) for names in given):
        raise ValueError(f"class_names must hold a list for each of the {len(classes)} outputs.")
    return [
        _counted(names, len(labels), "Each list in class_names")
        for names, labels in zip(given, classes, strict=True)
    ]


def name_values(fitted: Fitted) -> list[str]:
    """Name each number that a model predicts for a row."""
    if classes := name_classes(fitted, None):
        suffixes = [f" in output {j}" * (len(classes) > 1) for j in range(len(classes))]
        return [f"P({x}){end}" for own, end in zip(classes, suffixes, strict=True) for x in own]
    n_outputs = fitted.forest.n_outputs
    unnamed = ["prediction"] if n_outputs == 1 else [f"output {j}" for j in range(n_outputs)]
    return list(fitted.output_names) or unnamed


def _counted(names: Any, expected: int, parameter: str) -> list[str]:
    if len(names) != expected:
        raise ValueError(f"{parameter} must contain {expected} elements, got {len(names)}.")
    return list(map(str, names))


def places_for(scale: float, decimals: int | None) -> int | None:
    """Count the decimal places for numbers of a size: more than asked if they would vanish."""
    if decimals is None or not 0 < scale < 10.0 ** -max(decimals - 1, 1):
        return decimals
    return _DIGITS_IF_SMALL - 1 - math.floor(math.log10(scale))


def places_between(numbers: NDArray[np.float64], decimals: int | None) -> int | None:
    """Count the decimal places that show how some numbers differ."""
    finite = numbers[np.isfinite(numbers)].tolist() or [0.0]
    size, spread = max(map(abs, finite)), max(finite) - min(finite)
    return places_for(spread if spread > 1e-14 * size else size, decimals)


def round_threshold(threshold: float, decimals: int | None, margin: float) -> float:
    """Round a threshold, keeping it apart from another one that is `margin` away.

    Halves go down: 0.135 lies between the values 0.13 and 0.14, and `x <= 0.14` holds for both.
    """
    places = places_for(abs(threshold), decimals)
    if places is None or not math.isfinite(threshold):
        return threshold
    if 0 < margin < math.inf:
        places = max(places, math.ceil(math.log10(2) - math.log10(margin)))
    shift: int = 10**places
    top, bottom = threshold.as_integer_ratio()
    return (100 * top * shift + _PERCENT_ADDED * bottom) // (100 * bottom) / shift


def write_number(number: float, places: int | None = None, padding: int = 0) -> str:
    """Write a number rounded to `places`, with zeros added up to `padding` places."""
    rounded = float(number) if places is None else round(float(number), places)
    text = repr(rounded + 0.0)  # The sum turns -0.0 into 0.0.
    if "e" in text or not math.isfinite(rounded):
        return text
    whole, fraction = text.split(".")
    return f"{whole}.{fraction.rstrip('0').ljust(padding, '0')}".removesuffix(".")


def counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"
