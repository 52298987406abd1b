"""The private names that pickles of our estimators refer to. They must never move or change."""

from dataclasses import dataclass
from typing import Any

ESTIMATORS: dict[str, Any] = {}
"""The public classes, by the names that files and pickles hold. Each adds itself."""


@dataclass(frozen=True)
class SavedByName:
    """Stands in a loaded model for a parameter that was a Python object, or a C++ one."""

    WITH_OWN_SPLITTER = ", with a splitter of its own"

    name: str


def estimator(name: str) -> Any:
    """Make a blank estimator of a public class, wherever that is now defined."""
    return object.__new__(ESTIMATORS[name])
