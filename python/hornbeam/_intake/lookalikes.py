"""Refuse labels that look the same but are not, which would make a model worse without a sign."""

from collections.abc import Iterable
from typing import Any

from .schema import Column, Label, bare_text


def refuse_lookalike_labels(labels: Iterable[Any], name: str, way_out: str) -> None:
    """Raise if one level or class would be taken for two."""
    by_bare_text: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and label.strip():
            first = by_bare_text.setdefault(bare_text(label), label)
            if first != label:
                raise ValueError(
                    f"Found both {first!a:.80} and {label!a:.80} in {name}. "
                    f"{_cause(first, label)} If they are meant to differ, {way_out}."
                )


def refuse_lookalikes_of_levels(labels: Iterable[Label], column: Column, name: str) -> None:
    """Raise if a known level would be taken for an unseen one."""
    for label in labels:
        if level := column.level_like(label):
            raise ValueError(
                f"At fit time {name} held {level!a:.80}, but now it holds {label!a:.80}. "
                f"{_cause(level, str(label))}"
            )


def _cause(first: str, second: str) -> str:
    if first.strip() != second.strip():
        return "They encode their accents differently: apply str.normalize('NFC') to all."
    return (
        "They differ only by the spaces around them, as when a file has ', ' between its fields: "
        "strip them (pandas: skipinitialspace=True or str.strip; polars: str.strip_chars)."
    )
