"""Where the C++ headers and the CMake package that ship with Hornbeam are."""

from pathlib import Path

from . import _core

# CMake installs them beside the compiled module. In an editable install this file is elsewhere.
_PREFIX = Path(_core.__file__).parent


def include_dir() -> Path:
    """Return the folder that holds ``hornbeam/hornbeam.hpp``."""
    return _PREFIX / "include"


def cmake_dir() -> Path:
    """Return the folder that ``hornbeam_DIR`` must name for ``find_package(hornbeam CONFIG)``."""
    return _PREFIX / "share" / "cmake" / "hornbeam"
