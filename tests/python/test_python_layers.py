"""Imports point one way, also those in a function or under TYPE_CHECKING."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import hornbeam as hb

PACKAGE = Path(hb.__file__).parent
LAYERS = [
    {"_core"},
    {"_paths", "_progress", "_threads", "_unpickle"},
    {"_intake", "_tracing"},
    {"_criteria"},
    {"_plugins", "criteria"},
    {"_fitted"},
    {"_display", "_exchange", "_explain", "_storage"},
    {"_estimators"},
    {"__init__", "__main__", "dask"},
]
"""A part may import from itself, and from the rows above its own."""


def file_of(module):
    candidates = (module / "__init__.py", module.with_suffix(".py"), module.with_suffix(".pyi"))
    return next(filter(Path.is_file, candidates), None)


def files_imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name.split(".") for alias in node.names]
            yield from (file_of(PACKAGE.joinpath(*x[1:])) for x in names if x[0] == "hornbeam")
        elif isinstance(node, ast.ImportFrom):
            names = node.module.split(".") if node.module else []
            if node.level or names[0] == "hornbeam":
                start = path.parents[node.level - 1] if node.level else PACKAGE.parent
                module = start.joinpath(*names)
                yield from (file_of(module / x.name) or file_of(module) for x in node.names)


def part_of(path):
    return Path(path.relative_to(PACKAGE).parts[0]).stem


@pytest.fixture(scope="module")
def imports():
    paths = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]
    return {path: set(files_imported_by(path)) for path in paths}


def test_every_part_has_a_layer(imports):
    assert set(map(part_of, imports)) == set().union(*LAYERS)


def test_no_part_imports_from_its_own_layer_or_a_later_one(imports):
    rank = {part: index for index, layer in enumerate(LAYERS) for part in layer}
    wrong = [
        f"{path.relative_to(PACKAGE)} imports {other.relative_to(PACKAGE)}"
        for path, others in imports.items()
        for other in others
        if part_of(other) != part_of(path) and rank[part_of(other)] >= rank[part_of(path)]
    ]
    assert not wrong


def test_no_files_import_each_other_in_a_circle(imports):
    assert set(TopologicalSorter(imports).static_order()) == imports.keys()


@pytest.mark.parametrize(
    "name", [name for name in hb.__all__ if name.endswith(("Classifier", "Regressor"))]
)
def test_an_estimator_is_a_base_a_tree_or_forest_and_a_task(name):
    own = [cls for cls in getattr(hb, name).__mro__ if cls.__module__.startswith("hornbeam")]
    assert len([cls for cls in own if cls.__name__ not in hb.__all__]) <= 3
