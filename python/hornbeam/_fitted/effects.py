"""What a causal forest keeps of its training rows, and the average effect that follows."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._intake import read_mask
from .leaves import Arrays
from .state import Fitted

# The names of the arrays in a model file.
SCORES = "effects.scores"
PROPENSITY = "effects.propensity"
_IS_CLIPPED = "effects.is_clipped"

_MOST_CLIPPED = 0.01


class AverageEffect(NamedTuple):
    """An estimate, and its standard error."""

    effect: float
    std: float


def effect_arrays(residuals: _core.Residuals, effects: NDArray[np.float64]) -> Arrays:
    """Score the training rows by their out-of-bag effects."""
    return {
        SCORES: residuals.scores(effects),
        PROPENSITY: residuals.propensity(),
        _IS_CLIPPED: residuals.is_clipped(),
    }


def average_effect(fitted: Fitted, mask: Any) -> AverageEffect:
    if not {SCORES, _IS_CLIPPED} <= fitted.arrays.keys() or fitted.bags is None:
        raise ValueError(
            "average_effect needs the scores of the training rows, which are lost once "
            "estimators_ is changed. Fit the forest again."
        )
    scores, bags = fitted.arrays[SCORES], fitted.bags
    chosen = np.ones(bags.n_rows, np.bool_) if mask is None else read_mask(mask, bags.n_rows)
    effect, std, clipped = _core.average_effect(
        scores, fitted.arrays[_IS_CLIPPED], bags.weights, bags.groups, chosen
    )
    if clipped > _MOST_CLIPPED:
        warnings.warn(
            f"There is little overlap: for {clipped:.1%} of these rows the features leave almost "
            "nothing of the treatment to chance, or an instrument hardly moves it. Their weights "
            "were clipped, so the average may be biased. Leave them out with a mask, such as "
            "abs(forest.propensity_ - 0.5) < 0.4.",
            stacklevel=3,
        )
    return AverageEffect(effect, std)
