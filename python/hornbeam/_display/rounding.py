"""Write numbers briefly, but never so briefly that they mislead."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

_DIGITS_IF_SMALL = 3
_NEARLY_HALF = Fraction(49, 100)  # Leaves room for the error of a midpoint of float32 values.


def places_for(scale: float, decimals: int | None) -> int | None:
    """Count the decimal places for numbers of a size: more than asked if they would vanish."""
    if decimals is None or not 0 < scale < 10.0 ** -max(decimals - 1, 1):
        return decimals
    return _DIGITS_IF_SMALL - 1 - math.floor(math.log10(scale))


def places_between(numbers: NDArray[np.float64], decimals: int | None) -> int | None:
    """Count the decimal places that show how some numbers differ."""
    finite = numbers[np.isfinite(numbers)].tolist() or [0.0]
    size, spread = max(map(abs, finite)), max(finite) - min(finite)
    return places_for(spread if spread > 1e-14 * size else size, decimals)


def round_threshold(threshold: float, decimals: int | None, margin: float) -> float:
    """Round a threshold, keeping it apart from another one that is `margin` away.

    Halves go down: 0.135 lies between the values 0.13 and 0.14, and `x <= 0.14` holds for both.
    """
    places = places_for(abs(threshold), decimals)
    if places is None or not math.isfinite(threshold):
        return threshold
    if 0 < margin < math.inf:
        places = max(places, math.ceil(math.log10(2) - math.log10(margin)))
    shift: int = 10**places
    return math.floor(Fraction(threshold) * shift + _NEARLY_HALF) / shift


def write_number(number: float, places: int | None = None, padding: int = 0) -> str:
    """Write a number rounded to `places`, with zeros added up to `padding` places."""
    rounded = float(number) if places is None else round(float(number), places)
    text = repr(rounded + 0.0)  # The sum turns -0.0 into 0.0.
    if "e" in text or not math.isfinite(rounded):
        return text
    whole, fraction = text.split(".")
    return f"{whole}.{fraction.rstrip('0').ljust(padding, '0')}".removesuffix(".")


def counted(count: int, singular: str, plural: str) -> str:
    """Write a count with its noun."""
    return f"{count:,} {singular if count == 1 else plural}"
