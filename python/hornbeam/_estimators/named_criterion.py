"""Lets a plugin's name mean something in a process that never loaded the plugin."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from .criterion_lookup import CARRIED_KEY, plugin_named


class CarriesPlugin(BaseEstimator):
    """Hands the criterion behind a plugin's name on to the estimator's pickles and clones."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop(CARRIED_KEY, None)
        criterion = plugin_named(self)
        return state if criterion is None else state | {CARRIED_KEY: {self.criterion: criterion}}

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        self._hand_plugin_to(clone)
        return clone

    def _hand_plugin_to(self, other: "CarriesPlugin") -> None:
        if CARRIED_KEY in vars(self):
            setattr(other, CARRIED_KEY, vars(self)[CARRIED_KEY])
