"""The labels by which another program, which compares them exactly, is to know the levels."""

import re
from collections.abc import Iterable

from .._intake import Column
from .._intake.identity import Label

_BIN = re.compile(r"[(\[]-?([\d.]+|inf), -?([\d.]+|inf)[)\]]")
_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+(?![\d.])")


def spellings(column: Column, codes: Iterable[int]) -> dict[Label, int]:
    """Map labels to these codes. pandas writes the bin (0, 1] also as (0.0, 1.0]."""
    spelt = {column.levels[code]: code for code in codes}
    wanted = set(spelt.values())
    for text in column.other_spellings:
        if (code := column.code(text)) is not None and code in wanted:
            spelt[text] = code
    for level, code in list(spelt.items()):
        if isinstance(level, str) and _BIN.fullmatch(level):
            with_fractions = _WHOLE_NUMBER.sub(r"\g<0>.0", level)
            if with_fractions not in column.codes:
                spelt[with_fractions] = code
    return spelt
