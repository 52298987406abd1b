"""The one name that a pickle of our estimators refers to. It must never move or change."""

from typing import Any

import hornbeam


def estimator(name: str) -> Any:
    """Make a blank estimator of a public class, wherever that is now defined."""
    return object.__new__(getattr(hornbeam, name))
