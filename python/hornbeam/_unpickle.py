"""The private names that pickles of our estimators refer to. They must never move or change."""

from dataclasses import dataclass
from typing import Any

import hornbeam


@dataclass(frozen=True)
class SavedByName:
    """Stands in a loaded model for a parameter that was a Python object, or a C++ one."""

    name: str


def estimator(name: str) -> Any:
    """Make a blank estimator of a public class, wherever that is now defined."""
    return object.__new__(getattr(hornbeam, name))
