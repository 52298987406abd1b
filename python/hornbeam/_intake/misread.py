"""Recognise the traces of a misread file. The patterns only diagnose: nothing here is parsed."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from .identity import Label
from .schema import Array
from .values import Labels

_NEARLY_ALL = 0.9
_SAMPLED_LABELS = 1000
_MIN_MEASUREMENTS = 20  # Fewer, as in "36 months" and "60 months", make good categories.
_ROWS_ABOVE_DATA = 2  # A header and a row of units.
_MOST_FEW_LABELS = 32
_ANSWERS_IN_WORDS = ("none", "missing", "unknown")

_DIGITS = r"(?:\d{1,3}(?:[,.'\u2019\s]\d{2,3})*[,.'\u2019\s]\d{3}|\d+)(?:[.,]\d*)?|[.,]\d+"
_NUMBER = rf"[-+\u2212]?(?:{_DIGITS})(?:e[-+]?\d+)?"
_CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹₩₽]|usd|eur|gbp|chf)"
_AMOUNT = rf"""['(<>]?-?{_CURRENCY}?\s?{_NUMBER}\s?(?:%|{_CURRENCY})?[-)]?|="{_NUMBER}\""""
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:1[89]|2[01])\d\d"
_DATE = "|".join(
    [
        r"\d{4}[-/.]\s?\d\d?[-/.]\s?\d\d?\.?|\d\d?[-/.]\s?\d\d?[-/.]\s?\d\d(?:\d\d)?",
        rf"{_YEAR}[-/](?:0?[1-9]|1[0-2])|\d\d?/{_YEAR}|{_YEAR}-?w\d\d(?:-\d)?|{_YEAR}\d{{4}}",
        rf"(?:{_DAY}[-/\s]?)?{_MONTH}[-/,\s]*\d\d(?:\d\d)?|{_DAY}[-\s]{_MONTH}",
        rf"{_MONTH}[-/\s]+{_DAY}(?:[-/,\s]+\d\d(?:\d\d)?)?|{_YEAR}[-/\s]{_MONTH}(?:[-/\s]\d\d?)?",
        rf"{_DAY}[-\s](?:de\s)?[^\W\d]{{3,10}}\.?[-\s](?:de\s)?{_YEAR}",  # Any language's months.
        r"\d{4}[年년]\s?\d\d?[月월]\s?(?:\d\d?[日일])?",
    ]
)
_TIME = r"\d+:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?"
_ZONE = r"\s?(?:[a-z]{1,4})?(?:[-+]\d\d:?(?:\d\d)?)?"
_MOMENT = (
    rf"(?:[^\W\d]{{2,10}}\.?,?\s)?(?:{_DATE})(?:[t,\s]+(?:{_TIME}|\d{{6}}){_ZONE}(?:\s{_YEAR})?)?"
    rf"|(?:-?\d+\sdays?,?\s\+?)?{_TIME}"
)

_is_number = re.compile(rf"{_AMOUNT}|[-+]?inf(?:inity)?", re.IGNORECASE).fullmatch
_is_date = re.compile(_MOMENT, re.IGNORECASE).fullmatch
_is_time = re.compile(_TIME, re.IGNORECASE).fullmatch
_split_years = re.compile(rf"({_YEAR})[-/](\d\d)").fullmatch
_is_plain_number = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?").fullmatch
_is_missing_marker = re.compile(
    r"\W*|n\.?/?[ad]\.?|na[nt]|<na>|null|none|missing|unknown|\\n|#[a-z/0]+[!?]?", re.IGNORECASE
).fullmatch
_has_comma_in_number = re.compile(r"\d,\d").search
_find_unit = re.compile(r"(?<=\d)\s?[^\d\s.,_-]{1,10}$").search
_joins_numbers = re.compile(
    r"(?:^|[;\t|])-?\d[\d.,]*[;\t|]|[;\t|]-?\d[\d.,]*$|(?:^|,)-?[\d.]+,-?[\d.]+,"
).search
_joins_names = re.compile(r";[^;]*;|\t[^\t]*\t|\|[^|]*\||,[^\s,][^,]*,\S").search
_is_separator_note = re.compile(r"sep=\W?").fullmatch

_IF_CATEGORIES = (
    "If they really are categories, give the column a category dtype or list it in "
    "categorical_features."
)
_IF_CATEGORIES_IN_ARRAY = (
    "If they really are categories, list the column's position in categorical_features, or put a "
    "letter before each label. A category dtype is lost in an array, such as RFE and bagging pass."
)
_DIAGNOSES = [
    (
        _is_number,
        "numbers as text",
        "Read the file with its decimal mark, thousands separator, marker for missing values and "
        "header row (pandas: decimal=, thousands=, na_values=, skiprows=), or convert the column.",
    ),
    (
        _is_date,
        "dates or times as text",
        "Convert the column with its format (pandas: to_datetime; polars: str.to_datetime).",
    ),
    (
        _joins_numbers,
        "several fields run together",
        "Read the file with its separator (pandas: sep=; polars: separator=).",
    ),
]


def refuse_misread_text(column: Labels, name: str) -> None:
    """Raise if an undeclared column is nearly all numbers, dates or unsplit lines."""
    if column.is_declared:
        return
    # An even sample keeps a column of a million IDs cheap.
    step = len(column.labels) // _SAMPLED_LABELS + 1
    texts = [_text(label) for label in column.labels[::step]]
    counts = np.bincount(column.positions + 1)[1::step]
    is_value = np.array([not _is_missing_marker(text) for text in texts], bool)
    for matches, content, fix in _DIAGNOSES:
        candidates = _without_unit(texts) if matches is _is_number else texts
        fits = np.array([bool(matches(text)) for text in candidates], bool)
        if _is_nearly_all(fits[is_value], counts[is_value]):
            is_label = _is_number if matches is _is_number else _is_hour_or_season
            may_be_labels = matches is _is_number or all(map(is_label, compress(texts, fits)))
            if may_be_labels and _are_ordinary_labels(column, texts, counts, is_label):
                return
            example = quote_misfit(column, is_date=matches is _is_date)
            raise ValueError(f"Found {content} in {name}: {example}. {fix} {_advice(column)}")


def quote_misfit(column: Labels, is_date: bool = False) -> str:
    """Quote the value most likely to have kept a column from being read as numbers or dates."""
    tests = [_is_date] if is_date else [_is_number, _is_plain_number]
    misfits = (i for test in tests for i, x in enumerate(column.labels) if not test(_text(x)))
    position = next(misfits, 0)
    return f"row {np.argmax(column.positions == position)} has {column.labels[position]!r:.80}"


def refuse_unsplit_header(names: Sequence[str]) -> None:
    """Raise if the names are a whole header line, or a spreadsheet's note of its separator."""
    if names and _is_separator_note(names[0]):
        raise ValueError(
            f"The first column is named {names[0]!r}, which is a spreadsheet's note of the "
            "separator. Skip that line (pandas: skiprows=1; polars: skip_rows=1)."
        )
    if len(names) == 1 and _joins_names(names[0]):
        raise ValueError(
            f"The only column is named {names[0]!r:.80}, which is a whole header line. Read the "
            "file with its separator (pandas: sep=; polars: separator=), or rename the column."
        )


def _advice(column: Labels) -> str:
    advice = _IF_CATEGORIES_IN_ARRAY if column.is_of_array else _IF_CATEGORIES
    if any(
        str(label).startswith(" ") and _is_missing_marker(_text(label)) for label in column.labels
    ):
        return f"Spaces hide some of its missing values (pandas: skipinitialspace=True). {advice}"
    return advice


def _is_hour_or_season(text: str) -> bool:
    """Recognise "08:00" and "2010-11". Real dates are no labels, as new rows bring later ones."""
    years = _split_years(text)
    return (int(years[1]) + 1) % 100 == int(years[2]) if years else bool(_is_time(text))


def _are_ordinary_labels(
    column: Labels, texts: list[str], counts: Array, is_label: Callable[[str], object]
) -> bool:
    """Recognise a few repeated labels, such as "0", "1" and "2+", with no trace of a misreading."""
    if len(column.labels) > _MOST_FEW_LABELS or counts.sum() < 2 * len(texts):
        return False
    if any(map(_has_comma_in_number, texts)):
        return False

    def is_trace(position: int) -> bool:
        text = texts[position]
        if _is_missing_marker(text):
            return text.lower() not in _ANSWERS_IN_WORDS
        is_on_top = position in column.positions[: _ROWS_ABOVE_DATA + 1]
        return bool(is_on_top and counts[position] == 1 and not text[0].isdigit())

    others = [position for position, text in enumerate(texts) if not is_label(text)]
    return not others or not all(map(is_trace, others))


def _text(label: Label) -> str:
    return str(label).strip()[:100]  # No number or date is longer, and this bounds the matching.


def _without_unit(texts: list[str]) -> list[str]:
    units = Counter(match[0] for match in map(_find_unit, texts) if match)
    for unit, count in units.most_common(1):
        if count >= _MIN_MEASUREMENTS:
            return [text.removesuffix(unit) for text in texts]
    return texts


def _is_nearly_all(fits: Array, counts: Array) -> bool:
    fitting_rows, other_rows = counts[fits].sum(), counts[~fits].sum()
    if fitting_rows == 0:
        return False
    return bool(
        fitting_rows >= _NEARLY_ALL * counts.sum()
        or fits.mean() >= _NEARLY_ALL  # One frequent marker among many different numbers.
        or other_rows <= min(_ROWS_ABOVE_DATA, fitting_rows / 2)
    )
