"""Includes between the folders of include/hornbeam point one way."""

import graphlib
import re
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[2] / "include" / "hornbeam"
INCLUDE = re.compile(r'^ *# *include *(?:"|<(?=hornbeam/))([^">]+)', re.MULTILINE)

MAY_INCLUDE = {
    "support": set(),
    "data": {"support"},
    "model": {"support", "data"},
    "criteria": {"support", "data"},
    "splitters": {"support", "data", "criteria"},
    "plugin": {"support", "data", "criteria"},
    "growth": {"support", "data", "model", "criteria", "splitters"},
    "explain": {"support", "data", "model", "growth"},
    "serve.hpp": {"model"},
    "plugin.hpp": {"criteria", "plugin"},
}


def test_every_folder_has_a_rule_and_the_rules_have_no_cycle():
    assert {path.name for path in LIBRARY.iterdir()} == {*MAY_INCLUDE, "hornbeam.hpp"}
    graphlib.TopologicalSorter(MAY_INCLUDE).prepare()


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_a_layer_includes_only_those_below_it(layer):
    allowed = tuple(f"hornbeam/{folder}/" for folder in {layer, *MAY_INCLUDE[layer]})
    includes = [
        (header.name, included)
        for header in LIBRARY.rglob("*.hpp")
        if header.relative_to(LIBRARY).parts[0] == layer
        for included in INCLUDE.findall(header.read_text(encoding="utf-8"))
    ]
    assert includes
    assert [pair for pair in includes if not pair[1].startswith(allowed) or ".." in pair[1]] == []
