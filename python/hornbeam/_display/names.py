"""What to call a model's features and classes."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from .._fitted.state import Fitted
from .._intake.cells import to_label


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


def _counted(names: Any, expected: int, parameter: str) -> list[str]:
    if len(names) != expected:
        raise ValueError(f"{parameter} must contain {expected} elements, got {len(names)}.")
    return list(map(str, names))
