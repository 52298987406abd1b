"""What makes two labels the same label."""

import re
import unicodedata
from typing import TypeAlias

Label: TypeAlias = str | int | float | bool

_is_bin = re.compile(r"[(\[]-?(?:[\d.]+|inf), -?(?:[\d.]+|inf)[)\]]").fullmatch
_ZERO_FRACTION = re.compile(r"\.0\b")


def identity(label: Label) -> Label:
    """Remove what depends on where a text came from.

    That is the spaces around it, the encoding of its accents, and the ".0" that pandas adds to
    the ends of a bin when the same column has a missing value.
    """
    if not isinstance(label, str):
        return label
    text = unicodedata.normalize("NFC", label.strip())
    return _ZERO_FRACTION.sub("", text) if _is_bin(text) else text


def number_in(text: str) -> int | float | None:
    """Give the number that a text spells, if it spells one. Words such as "nan" are none."""
    try:
        return int(text)
    except ValueError:
        try:
            return float(text) if any(map(str.isdigit, text)) else None
        except ValueError:
            return None
