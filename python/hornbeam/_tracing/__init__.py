"""Record what a function does to its arrays, so that the core can do it without Python."""

# ruff: noqa: F401
# mypy: implicit-reexport

from .arrays import Traced, trace
from .tape import Untraceable
