"""What makes two labels the same label."""

import re
import unicodedata
from typing import TypeAlias

Label: TypeAlias = str | int | float | bool

_is_bin = re.compile(r"[(\[]-?(?:[\d.]+|inf), -?(?:[\d.]+|inf)[)\]]").fullmatch
_ZERO_FRACTION = re.compile(r"\.0\b")
_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+(?![\d.])")


def identity(label: Label) -> Label:
    """Remove what depends on where a text came from.

    That is the spaces around it, the encoding of its accents, and the ".0" that pandas adds to
    the ends of a bin when the same column has a missing value.
    """
    if not isinstance(label, str):
        return label
    text = unicodedata.normalize("NFC", label.strip())
    return _ZERO_FRACTION.sub("", text) if _is_bin(text) else text


def with_fractions(label: Label) -> Label:
    """Write the bin (0, 1] as (0.0, 1.0], as pandas may, and leave any other label alone."""
    is_bin = isinstance(label, str) and _is_bin(label)
    return _WHOLE_NUMBER.sub(r"\g<0>.0", str(label)) if is_bin else label


def number_in(text: str) -> int | float | None:
    """Give the number that a text spells, if it spells one. Words such as "nan" are none."""
    try:
        return int(text)
    except ValueError:
        try:
            return float(text) if any(map(str.isdigit, text)) else None
        except ValueError:
            return None
