"""Restate thresholds for programs that cast their input to float32, and the other way round."""

import numpy as np
from numpy.typing import NDArray

# Rounding treats infinity as the number that would follow the largest float32.
_PAST_FLOAT32 = 2.0**128


@np.errstate(over="ignore")
def rounded_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """Find the largest float32 up to each threshold, which splits all float32 as that does."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@np.errstate(over="ignore")
def with_cast_folded_in(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Find for each threshold the largest float64 whose cast to float32 does not exceed it."""
    below = rounded_down(thresholds)
    neighbours = np.array([below, np.nextafter(below, np.float32(np.inf))], np.float64)
    halfway = neighbours.clip(-_PAST_FLOAT32, _PAST_FLOAT32).mean(axis=0)
    last = np.where(halfway.astype(np.float32) == below, halfway, np.nextafter(halfway, -np.inf))
    return np.where(thresholds == np.inf, np.inf, last)
