"""The two ways to bring criteria from C++ into Python."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from .._criteria.lookup import CLASSIFICATION, REGISTERED, REGRESSION
from .build import Build
from .compiler import Project
from .criterion import PluginCriterion, criterion_class
from .library import Library, offers_of

StrPath: TypeAlias = str | os.PathLike[str]

_OWNERS: dict[str, Library] = {}


def compile_criteria(
    source: StrPath,
    *more_sources: StrPath,
    include_dirs: Sequence[StrPath] = (),
    flags: Sequence[str] = (),
    replace: bool = False,
) -> dict[str, type[PluginCriterion]]:
    """Compile C++ criteria against the installed headers, and load them.

    The compiler is the one in the environment variable ``CXX``, or else ``c++``. It runs only if
    the code, the flags or the compiler itself differ from those of every earlier call.

    Parameters
    ----------
    source, *more_sources : path
        C++ files that use ``HORNBEAM_REGISTER_CRITERION``.
    include_dirs : list of path, optional
        Folders of your own headers.
    flags : list of str, optional
        Further arguments for the compiler, such as ``["-DPOWER=2"]``.
    replace : bool, default=False
        Whether to take over names that another plugin registered. An edited file always replaces
        its earlier self.

    Returns
    -------
    dict
        A class for each registered name, whose keywords are the criterion's parameters. Each name
        is from now on also a valid ``criterion``.

    Raises
    ------
    FileNotFoundError
        If a source or the compiler is missing.
    RuntimeError
        If the code does not compile. It holds the compiler's message.
    ValueError
        If the code registers no criterion, or a name is taken.
    PermissionError
        If another user could write to the cache.
    NotImplementedError
        On Windows.
    """
    if isinstance(flags, str) or isinstance(include_dirs, str | os.PathLike):
        raise TypeError("flags and include_dirs must be lists, with one argument in each item.")
    sources = tuple(map(_existing, (source, *more_sources)))
    build = Build.of(Project(sources, tuple(map(_existing, include_dirs)), tuple(flags)))
    # Loaded without its sources first, because compiling them again could cure nothing.
    offers_of(Library(build.code, sources))
    return _register(Library(build.code, sources, build), replace)


def load_criteria(library: StrPath, *, replace: bool = False) -> dict[str, type[PluginCriterion]]:
    """Load the C++ criteria of a shared library that is already built.

    Loading runs the library's code, so load only what you trust.

    Parameters
    ----------
    library : path
        A shared library whose sources use ``HORNBEAM_REGISTER_CRITERION``.
    replace : bool, default=False
        Whether to take over names that another plugin registered. A rebuilt library always
        replaces its earlier self.

    Returns
    -------
    dict
        As for :func:`compile_criteria`.

    Raises
    ------
    ValueError
        If the file is no plugin, was built against other headers, or uses a name that is taken.
    PermissionError
        If another user could write to the cache, from which a copy is loaded.
    NotImplementedError
        On Windows.
    """
    path = _existing(library)
    return _register(Library(Path(path).read_bytes(), (path,)), replace)


def _existing(path: StrPath) -> str:
    return str(Path(path).expanduser().resolve(strict=True))


def _register(library: Library, replace: bool) -> dict[str, type[PluginCriterion]]:
    """Add all of a library's names, or none."""
    offers = offers_of(library)
    superseded = {
        name for name, owner in _OWNERS.items() if not set(owner.origin).isdisjoint(library.origin)
    }
    for name, count in Counter(offer.name for offer in offers).items():
        subject = f"The name {name!r} in {library.origin[0]} is already taken"
        if name in CLASSIFICATION or name in REGRESSION:
            raise ValueError(f"{subject} by a built-in criterion.")
        if count > 1:
            raise ValueError(f"{subject} by another criterion of the same plugin.")
        owner = _OWNERS.get(name, library)
        if owner != library and name not in superseded and not replace:
            raise ValueError(f"{subject} by {owner.origin[0]}. Rename it, or pass replace=True.")
    classes = {offer.name: criterion_class(library, offer.name, offer.defaults) for offer in offers}
    for name in superseded:
        del _OWNERS[name], REGISTERED[name]
    _OWNERS.update(dict.fromkeys(classes, library))
    REGISTERED.update(classes)
    return classes
