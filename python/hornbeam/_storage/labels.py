"""Levels and classes as the typed text of a model file."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._intake.identity import Label

Labels: TypeAlias = list[tuple[int, bytes]]

_TYPES = (str, int, float, bool)
_PARSERS: tuple[Callable[[str], Label], ...] = (str, int, float, lambda text: text == "True")
_DTYPE = re.compile(r"O|b1|[iu][1248]|f[248]|[US]\d{1,8}|[Mm]8\[\d{0,4}([YMWDhms]|[munpfa]s)\]")
_MOST_PADDED_BYTES = 2**26


def encode_text(text: str) -> bytes:
    """Encode any string, also one with the lone surrogates that an undecodable name leaves."""
    return text.encode(errors="surrogatepass")


def decode_text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def encode_labels(labels: Any) -> Labels:
    """Give each label its type, and any other object its text."""
    plain = (label.item() if isinstance(label, np.generic) else label for label in labels)
    return [
        (_TYPES.index(type(label)) if type(label) in _TYPES else 0, encode_text(str(label)))
        for label in plain
    ]


def decode_labels(labels: Labels) -> list[Label]:
    decoded = [_PARSERS[code](decode_text(text)) for code, text in labels]
    _check_distinct(decoded)
    return decoded


def are_storable(classes: NDArray[Any]) -> bool:
    """Tell whether class labels come back from a file as they are."""
    if classes.dtype == object:
        return all(type(label) in (*_TYPES, np.str_) for label in classes)
    return _DTYPE.fullmatch(classes.dtype.str[1:]) is not None


def are_sorted(classes: NDArray[Any]) -> bool:
    """Tell whether class labels ascend, or are of types that have no order between them."""
    try:
        return bool((classes[:-1] <= classes[1:]).all())
    except TypeError:
        return True


def encode_classes(classes: NDArray[Any]) -> tuple[bytes, Labels]:
    """Give the dtype and the labels of one output."""
    labels: Any = classes
    if not are_storable(classes):
        return b"O", encode_labels(map(str, classes))
    if classes.dtype.kind == "S":
        labels = [label.decode("latin-1") for label in classes]
    elif classes.dtype.kind in "Mm":
        labels = classes.astype(str if classes.dtype.kind == "M" else np.int64)
    return classes.dtype.str[1:].encode(), encode_labels(labels)


def decode_classes(name: bytes, labels: Labels) -> NDArray[Any]:
    if not _DTYPE.fullmatch(name.decode()):
        raise ValueError(f"class labels cannot have the dtype {name!r}")
    dtype = np.dtype(name.decode())
    values: list[Any] = decode_labels(labels)
    if dtype.kind == "S":
        values = [str(value).encode("latin-1") for value in values]
    if dtype.itemsize * len(values) > _MOST_PADDED_BYTES:  # NumPy pads all text to one length.
        dtype = np.dtype(object)
    with np.errstate(over="ignore"):
        classes = np.array(values, dtype)
    if encode_classes(classes)[1] != labels and dtype.kind != "O":
        raise ValueError(f"the class labels are not of their dtype, {dtype}")
    return classes


def _check_distinct(labels: list[Label]) -> None:
    if len({label for label in labels if label == label}) != len(labels):
        raise ValueError("a label is NaN or comes twice")
