"""The values that the arguments of rules and pictures may have."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypeVar, cast

from sklearn.utils._param_validation import HasMethods, Interval, StrOptions, validate_params

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS = (
    *("filled", "impurity", "leaves_parallel", "legend", "node_ids", "proportion", "rotate"),
    *("rounded", "show_weights", "special_characters"),
)
_COUNT = Interval(Integral, 0, None, closed="left")
_POSITIVE = Interval(Integral, 1, None, closed="left")
_CONSTRAINTS: dict[str, list[Any]] = {name: ["boolean"] for name in _FLAGS} | {
    **{name: [_COUNT, None] for name in ("decimals", "max_depth", "precision")},
    **{
        name: ["array-like", None]
        for name in ("class_names", "feature_names", "fill_colors", "labels")
    },
    "cause": [_POSITIVE, None],
    "fontname": [str],
    "fontsize": [Interval(Real, 1, None, closed="left"), None],
    "grid_resolution": [Interval(Integral, 2, None, closed="left")],
    "importances": [Mapping, "array-like", None],
    "label": [StrOptions({"all", "root", "none"})],
    "max_features": [_POSITIVE, None],
    "n_individual": [_COUNT],
    "out_file": [str, PathLike, HasMethods("write"), None],
    "output": [_COUNT],
    "spacing": [_POSITIVE],
}


def checked(**own: list[Any]) -> Callable[[Function], Function]:
    """Check a function's arguments by their names, or by constraints of its own."""
    decorator = validate_params(_CONSTRAINTS | own, prefer_skip_nested_validation=True)
    return cast(Callable[[Function], Function], decorator)
