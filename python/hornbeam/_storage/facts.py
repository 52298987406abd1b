"""What a model checks later input against, as the optional facts of its file."""

import json
from dataclasses import replace
from typing import TypeAlias

from .._fitted.state import Fitted
from .._intake import Column
from .labels import are_sorted, decode_text, encode_text

Facts: TypeAlias = dict[bytes, bytes]

KEEPS_CLASS_ORDER = b"keeps_class_order"
_HEADERS = b"headers"
_CHECKSUM_OF_Y = b"checksum_of_y"
_CRITERION_NOT_OF_Y = b"criterion_not_of_y"

# Each lists the features whose column has this value in this field. They apply to these kinds.
_FEATURE_LISTS = {
    b"ordered_features": ("is_ordered", True, {"category"}),
    b"features_with_recurring_levels": ("levels_recur", True, {"category"}),
    b"features_omitting_text": ("omits_text", True, {"category", "empty"}),
    b"features_omitting_numbers": ("omits_numbers", True, {"category", "empty"}),
    b"features_with_zone": ("has_zone", True, {"date"}),
    b"features_without_zone": ("has_zone", False, {"date"}),
}


def facts_of(fitted: Fitted) -> Facts:
    """Write the facts that a model knows."""
    columns, headers = fitted.schema.columns, fitted.schema.headers
    texts = {
        name: " ".join(str(j) for j, x in enumerate(columns) if getattr(x, field) is value)
        for name, (field, value, _) in _FEATURE_LISTS.items()
    }
    texts[_HEADERS] = "" if headers is None else json.dumps(headers, separators=(",", ":"))
    texts[_CRITERION_NOT_OF_Y] = fitted.criterion_not_of_y or ""
    texts[KEEPS_CLASS_ORDER] = "" if all(map(are_sorted, fitted.classes or ())) else "1"
    if fitted.bags is not None and fitted.bags.checksum_of_y is not None:
        texts[_CHECKSUM_OF_Y] = str(fitted.bags.checksum_of_y)
    return {name: encode_text(text) for name, text in texts.items() if text}


def with_facts(fitted: Fitted, facts: Facts) -> Fitted:
    """Undo `facts_of`. Names that this release does not know are skipped."""
    columns = _with_feature_lists(list(fitted.schema.columns), facts)
    schema = replace(fitted.schema, columns=tuple(columns), headers=_headers(facts, len(columns)))
    bags = fitted.bags
    if bags is not None and _CHECKSUM_OF_Y in facts:
        bags = replace(bags, checksum_of_y=int(facts[_CHECKSUM_OF_Y]))
    criterion = decode_text(facts.get(_CRITERION_NOT_OF_Y, b"")) or None
    return replace(fitted, schema=schema, bags=bags, criterion_not_of_y=criterion)


def _with_feature_lists(columns: list[Column], facts: Facts) -> list[Column]:
    for name, (field, value, kinds) in _FEATURE_LISTS.items():
        for feature in map(int, facts.get(name, b"").split()):
            if not 0 <= feature < len(columns):
                raise ValueError(f"{name.decode()} lists feature {feature}, which does not exist")
            if columns[feature].kind in kinds:  # A C++ program may have described it anew.
                columns[feature] = replace(columns[feature], **{field: value})  # type: ignore[arg-type]
    return columns


def _headers(facts: Facts, n_features: int) -> tuple[str, ...] | None:
    if _HEADERS not in facts:
        return None
    headers = json.loads(facts[_HEADERS])
    if not isinstance(headers, list) or list(map(type, headers)) != [str] * n_features:
        raise ValueError("the headers must be one text for each feature")
    return tuple(headers)
