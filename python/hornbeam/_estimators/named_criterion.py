"""Lets a plugin's name mean something in a process that never loaded the plugin."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from .criterion_lookup import CARRIED_KEY, plugin_named


class CarriesPlugin(BaseEstimator):
    """Hands the criterion behind a plugin's name on to the estimator's pickles and clones."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop(CARRIED_KEY, None)
        return state | self._luggage()

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        if CARRIED_KEY in vars(self):
            vars(clone).update(self._luggage())
        return clone

    def _luggage(self) -> dict[str, Any]:
        criterion = plugin_named(self)
        return {} if criterion is None else {CARRIED_KEY: {self.criterion: criterion}}
