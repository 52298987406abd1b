"""The Python class of a plugin's criterion."""

from contextlib import suppress
from dataclasses import make_dataclass
from functools import cache
from numbers import Real
from typing import Any, ClassVar, SupportsIndex, TypeAlias

import numpy as np

from .. import _core
from .._criteria.base import CompiledCriterion
from .library import Library, offers_of

Defaults: TypeAlias = tuple[tuple[str, float | tuple[float, ...]], ...]


class PluginCriterion(CompiledCriterion):
    """A criterion in C++. A pickle of it holds its library, which is loaded only for a fit."""

    _library: ClassVar[Library]
    _name: ClassVar[str]
    _defaults: ClassVar[Defaults]

    @property
    def estimates_y(self) -> bool:  # type: ignore[override]
        """What the C++ method of this name answers."""
        return self._create().estimates_y

    @property
    def output_names(self) -> tuple[str, ...]:  # type: ignore[override]
        """What the C++ method of this name answers."""
        return tuple(self._create().output_names)

    def _create(self) -> _core.Criterion:
        offer = next(offer for offer in offers_of(self._library) if offer.name == self._name)
        return offer.create(
            [
                self._array(name) if isinstance(default, tuple) else [self._number(name)]
                for name, default in self._defaults
            ]
        )

    def _array(self, name: str) -> list[float]:
        """Flatten the numbers, row after row."""
        value = getattr(self, name)
        with suppress(ValueError):  # Its rows differ in length.
            array = np.asarray(value)
            if array.ndim > 0 and array.dtype.kind in "biuf":
                return [float(number) for number in array.flat]
        raise TypeError(
            f"The {name!r} parameter of {self._name} must be an array of numbers. Got {value!r} "
            "instead."
        )

    def _number(self, name: str) -> float:
        value = getattr(self, name)
        if not isinstance(value, Real | np.bool_):
            raise TypeError(
                f"The {name!r} parameter of {self._name} must be a number. Got {value!r} instead."
            )
        return float(value)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if "_library" not in vars(type(self)):  # A user's subclass is found by its own name.
            return super().__reduce_ex__(protocol)
        return _restore, (self._library, self._name, self._defaults), vars(self)


@cache
def criterion_class(library: Library, name: str, defaults: Defaults) -> type[PluginCriterion]:
    """Make the class whose keywords are the criterion's parameters."""
    try:
        return make_dataclass(
            name,
            [(keyword, type(default), default) for keyword, default in defaults],
            bases=(PluginCriterion,),
            namespace={
                "__module__": __name__,
                "_library": library,
                "_name": name,
                "_defaults": defaults,
            },
            kw_only=True,
            eq=False,
            repr=False,
        )
    except TypeError as error:
        raise ValueError(f"The parameters of {name!r} cannot be Python's: {error}") from None


def _restore(library: Library, name: str, defaults: Defaults) -> PluginCriterion:
    return criterion_class(library, name, defaults)()
