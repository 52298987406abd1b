"""Includes between the layers of include/hornbeam point one way."""

import graphlib
import re
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[2] / "include" / "hornbeam"
INCLUDE = re.compile(r'^ *# *include *(?:"(?:hornbeam/)?|<hornbeam/)([^">]+)', re.MULTILINE)
INCLUDES = {
    path.relative_to(LIBRARY).as_posix(): INCLUDE.findall(path.read_text(encoding="utf-8"))
    for path in LIBRARY.rglob("*.hpp")
}

# A layer is one folder of detail/, with the public headers that present it, or public headers
# alone. For each: its paths, and the layers that it rests on. It may include those, and theirs.
LAYERS = {
    "support": ("detail/support/", ""),
    "data": ("data/", "support"),
    "threads": ("detail/threads/", "data"),
    "coding": ("detail/coding/", "data"),
    "numbers": ("criteria/math.hpp sampling/random.hpp", "data"),
    "formula": ("detail/formula/", "numbers"),
    "checks": ("detail/data/", "numbers"),
    "tree": ("model/ detail/model/", "coding"),
    "traversal": ("detail/traversal/", "tree threads"),
    "answers": ("detail/answers/", "traversal numbers"),
    "forest": ("model/forest.hpp model/decision_path.hpp detail/forest/", "answers"),
    "survival": ("model/survival_forest.hpp", "forest"),
    "records": ("model/record.hpp model/table.hpp", "forest"),
    "file": ("model/model_file.hpp detail/file/", "forest"),
    "sampling": ("sampling/ detail/sampling/", "tree checks"),
    "bags": ("detail/bags/", "forest sampling"),
    "quantiles": ("model/quantile_forest.hpp model/calibration.hpp", "bags"),
    "explain": ("explain/ detail/explain/", "bags"),
    "criteria": ("criteria/ detail/criteria/ detail/gradients/", "threads checks formula"),
    "plugin": ("plugin.hpp plugin/ detail/plugin/", "criteria"),
    "pooling": (
        "model/generalized_forest.hpp model/causal_forest.hpp detail/pooling/",
        "file bags criteria",
    ),
    "dependence": ("explain/partial_dependence.hpp", "explain pooling"),
    "ranks": ("detail/ranks/", "threads checks"),
    "splitters": ("splitters/ detail/splitters/", "criteria ranks"),
    "levels": ("detail/levels/", "splitters"),
    "kernels": ("detail/kernels/", "splitters"),
    "search": ("detail/search/", "kernels"),
    "grower": ("train/options.hpp detail/grower/", "search levels forest"),
    "train": ("train/ detail/train/", "grower pooling survival"),
    "causal": ("train/grow_causal.hpp detail/causal/", "train"),
    "tables": ("train/grow_table.hpp", "causal records"),
    "serve": ("serve.hpp", "file survival records"),
    "all": ("hornbeam.hpp", "serve tables dependence quantiles plugin"),
}
LAYER_OF_PATH = {path: layer for layer, (paths, _) in LAYERS.items() for path in paths.split()}
RESTS_ON = {layer: below.split() for layer, (_, below) in LAYERS.items()}


def path_of(header):
    """The longest path of the table that holds a header, so a file may leave its folder's layer."""
    return max((path for path in LAYER_OF_PATH if header.startswith(path)), key=len, default=None)


def reached_from(start, edges):
    seen, waiting = set(), [start]
    while waiting:
        seen.add(current := waiting.pop())
        waiting += set(edges[current]) - seen
    return seen


def test_the_table_covers_the_headers_and_has_no_cycle():
    assert [header for header in INCLUDES if path_of(header) is None] == []
    assert {path_of(header) for header in INCLUDES} == set(LAYER_OF_PATH)
    graphlib.TopologicalSorter(RESTS_ON).prepare()


def test_no_header_includes_itself():
    graphlib.TopologicalSorter(INCLUDES).prepare()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_below_it(layer):
    allowed = reached_from(layer, RESTS_ON)
    wrong = [
        (header, included)
        for header in INCLUDES
        if LAYER_OF_PATH.get(path_of(header)) == layer
        for included in INCLUDES[header]
        if included not in INCLUDES or LAYER_OF_PATH.get(path_of(included)) not in allowed
    ]
    assert wrong == []


def test_serving_includes_nothing_of_training():
    headers = reached_from("serve.hpp", INCLUDES)
    layers = {LAYER_OF_PATH[path_of(header)] for header in headers}
    assert layers == reached_from("serve", RESTS_ON) - {"numbers"}
    assert layers.isdisjoint({"checks", "sampling", "criteria", "ranks"})
    assert "detail/support/no_contraction.hpp" not in headers
