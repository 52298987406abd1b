"""Name the cause where a label could be a known level or another one."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .identity import Label, identity, number_in
from .schema import Array, Column, as_float32


def refuse_lookalike_classes(labels: Iterable[Any]) -> None:
    """Raise if one class would be taken for two. A metric would not know that they are one."""
    by_identity: dict[Label, str] = {}
    for label in labels:
        if isinstance(label, str) and label.strip():
            first = by_identity.setdefault(identity(label), label)
            if first != label:
                raise ValueError(
                    f"Found both {first!a:.80} and {label!a:.80} in y. They differ only by the "
                    "spaces around them or by the encoding of their accents: apply str.strip and "
                    "str.normalize('NFC') to all. If they are meant to differ, rename one."
                )


def refuse_respelt_classes(y: Any, classes: Sequence[Array]) -> None:
    """Raise if y spells one of a model's classes otherwise, which would count as a wrong answer."""
    for output, own in enumerate(classes):
        texts = {label for label in own.tolist() if isinstance(label, str)}
        by_identity = {identity(text): text for text in texts if text.strip()}
        given = np.asarray(y).reshape(-1, len(classes))[:, output].tolist() if texts else ()
        for label in dict.fromkeys(given):
            if label not in texts and (known := by_identity.get(identity(label))):
                raise ValueError(
                    f"At fit time y held {known!a:.80}, but now it holds {label!a:.80}. They "
                    "differ only by the spaces around them or by the encoding of their accents. "
                    "Spell the classes as in classes_ (pandas: str.strip, str.normalize)."
                )


def refuse_lookalike_levels(column: Column, name: str) -> None:
    """Raise if a column holds what may be one level in two types."""
    for level in column.levels:
        if not isinstance(level, str) and (other := _lookalike_of(level, column)) is not None:
            raise ValueError(
                f"Found both {other!r} and {level!r} in {name}. {_cause(other, level)}"
            )


def check_unseen_labels(labels: Iterable[Label], column: Column, name: str) -> None:
    """Raise if an unseen label may be a level in another type, and warn of another spelling."""
    for label in labels:
        if (known := _lookalike_of(label, column)) is None:
            continue
        change = f"At fit time {name} held {known!r:.80}, but now it holds {label!r:.80}."
        if not (isinstance(label, str) and isinstance(known, str)):
            raise ValueError(f"{change} {_cause(known, label)}")
        # Versions such as "1.1" and "1.10" do differ.
        warnings.warn(
            f"{change} It counts as an unseen label. If it is the same number, spell it as you "
            "did then, by reading the column as text from the start.",
            stacklevel=2,
        )
        return


def refuse_rounded_labels(
    labels: Sequence[Label], dtype: np.dtype[Any], column: Column, name: str
) -> None:
    """Raise if the floats that hold these labels can't tell one of them from another level."""
    rounded = column.levels_rounded_by(dtype)
    for label in labels if rounded else ():
        if label in rounded:
            raise ValueError(
                f"At fit time {name} held {rounded[label]!r}, which {dtype} rounds to the "
                f"{label!r} that it holds now. Give it the dtype that it had then, or a nullable "
                "integer dtype if missing values turned it into floats."
            )


def _lookalike_of(label: Label, column: Column) -> Label | None:
    """Find another level that stands for the same number."""
    if isinstance(label, str):
        number = number_in(label) if column.levels_by_number else None
        return None if number is None else column.levels_by_number.get(number)
    if isinstance(text := column.levels_by_number.get(label), str):
        return text
    if isinstance(label, bool) and str(label) in column.codes:
        return str(label)
    if not isinstance(label, float):
        return None
    single = as_float32(label)
    if single == label:
        return column.levels_rounded_by(np.dtype(np.float32)).get(label)
    return single if single % 1 and single in column.codes else None


def _cause(first: Label, second: Label) -> str:
    if isinstance(first, str) or isinstance(second, str):
        return (
            "One is text and the other is not, so they may be one level or two. Give the column "
            "one type wherever it is read (pandas: dtype=str or astype(str))."
        )
    return (
        "They are the same number in float32 and in float64, so they may be one level or two. "
        "Give the column one of these dtypes wherever it is read."
    )
