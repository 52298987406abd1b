"""Colours that colour-blind readers can tell apart."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Rgb: TypeAlias = NDArray[np.float64]

INK = "#1c2430"
SOFT_INK = "#414b59"
LINE = "#9aa3af"
PAPER = "#ffffff"
BLUE = "#0072b2"
ORANGE = "#e69f00"

# Okabe and Ito's palette, and then some of Paul Tol's "muted" one.
_PALETTE = (
    *(ORANGE, BLUE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555"),
    *("#332288", "#999933", "#882255", "#44aa99"),
)


def class_color(index: int) -> str:
    """Give the colour of a class; they repeat after twelve."""
    return _PALETTE[index % len(_PALETTE)]


def to_rgb(color: str) -> Rgb:
    """Read "#rrggbb" as three numbers from 0 to 1."""
    return np.array([part / 255 for part in bytes.fromhex(color[1:])])


def tinted(color: str, strength: float, base: str = PAPER) -> str:
    """Mix a colour into another."""
    mixed = strength * to_rgb(color) + (1 - strength) * to_rgb(base)
    return "#" + bytes(round(255 * part) for part in mixed).hex()


def certainty(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Tell how far the largest share along the last axis leads the next, from 0 to 1."""
    ordered = np.sort(shares, axis=-1)
    runner_up = ordered[..., -2] if shares.shape[-1] > 1 else 0
    lead: NDArray[np.float64] = np.clip(ordered[..., -1] - runner_up, 0, 1)
    return lead
