"""Sphinx's settings. The source folder is the repository, so links work as they do in it."""

from importlib import metadata

project = "Hornbeam"
release = metadata.version("hornbeam")
html_theme = "furo"
html_show_copyright = False

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/**"]
myst_heading_anchors = 4

default_role = "code"
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": "BaseEstimator"}
napoleon_use_ivar = True
# Inherited docstrings point at labels in scikit-learn's own manual.
suppress_warnings = ["ref.ref"]

CONTENTS = """
```{toctree}
:hidden:
:glob:
docs/tutorial
docs/*
docs/site/*
CONTRIBUTING
CHANGELOG
```
"""


def _add_contents(app, page, source):
    if page == root_doc:
        source[0] += CONTENTS


def setup(app):
    """Give the README a table of contents, which only the site has use for."""
    app.connect("source-read", _add_contents)
