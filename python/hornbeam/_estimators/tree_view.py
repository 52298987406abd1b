"""The name by which pickles of the first release know a `tree_`."""

from .._fitted.tree_view import TreeView  # noqa: F401
