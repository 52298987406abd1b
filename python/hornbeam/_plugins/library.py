"""A plugin as a value, which can be sent anywhere and loaded there."""

import ctypes
from dataclasses import dataclass, field
from functools import cache

from .. import _core
from .build import Build
from .cache import cache_dir, digest, fetch, store


@dataclass(frozen=True)
class Library:
    """The content of a shared library. Libraries are equal if that is."""

    code: bytes = field(repr=False)
    origin: tuple[str, ...] = field(compare=False)
    build: Build | None = field(default=None, compare=False, repr=False)


@cache
def offers_of(library: Library) -> list[_core.PluginOffer]:
    """Load a library for good, and list its criteria."""
    try:
        return _load(library.code, library.origin[0])
    except ValueError:
        if library.build is None:
            raise
        # It came in a pickle from another platform, or from another version of Hornbeam.
        return _load(library.build.repeated().code, library.origin[0])


def _load(code: bytes, origin: str) -> list[_core.PluginOffer]:
    # The loader knows a library by its path, and would not notice that one was rebuilt.
    path = cache_dir() / f"{digest(code)}.so"
    if fetch(path) != code:
        store(path, code)
    try:
        entry = ctypes.CDLL(str(path)).hornbeam_plugin
        entry.restype = ctypes.c_void_p
        return _core.plugin_offers(entry())
    except AttributeError:
        raise ValueError(
            f"{origin} is not a Hornbeam plugin: it has no HORNBEAM_REGISTER_CRITERION."
        ) from None
    except (OSError, ValueError) as error:
        reason = str(error).removeprefix(f"{path}: ")
        raise ValueError(f"{origin} cannot be loaded as a plugin: {reason}.") from None
