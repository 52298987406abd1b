import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def run_dot(source, output_format):
    done = subprocess.run(["dot", f"-T{output_format}"], input=source.encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def labels(model, **options):
    found = re.findall(r'^\d+ \[label="(.*?)",', hb.export_graphviz(model, **options), re.MULTILINE)
    return [label.split(r"\n") for label in found]


def fills(model):
    return re.findall(r'fillcolor="(.*?)"', hb.export_graphviz(model, filled=True))


def test_what_nodes_and_branches_say(stump):
    assert labels(stump) == [
        ["age <= 2.5", "gini = 0.5", "samples = 6", "value = [3, 3]", "class = a"],
        ["class = a", "gini = 0", "samples = 2", "value = [2, 0]"],
        ["class = b", "gini = 0.375", "samples = 4", "value = [1, 3]"],
    ]
    branches = re.findall(r'0 -> (\d) \[label=" *(.*?) *"', hb.export_graphviz(stump))
    assert branches == [("1", "yes"), ("2", "no")]


@pytest.mark.parametrize(
    ("options", "leaf"),
    [
        ({"label": "root"}, "b; 0.375; 4; [1, 3]"),
        ({"label": "none", "node_ids": True}, "b; #2; 0.375; 4; [1, 3]"),
        ({"impurity": False, "class_names": True}, "class = y[1]; samples = 4; value = [1, 3]"),
        ({"class_names": False, "precision": 1}, "value = [1, 3]; gini = 0.4; samples = 4"),
        ({"proportion": True}, "class = b; gini = 0.375; samples = 66.7%; value = [0.25, 0.75]"),
        ({"max_depth": 0}, "(...); 1 leaf"),
    ],
)
def test_options(stump, options, leaf):
    root, _, right = labels(stump, **options)
    assert "; ".join(right) == leaf
    assert any("samples = " in line for line in root) == (options.get("label") != "none")


def test_looks(stump):
    plain = hb.export_graphviz(stump)
    for option, value, mark in [
        ("filled", True, "fillcolor"),
        ("rounded", True, "rounded"),
        ("rotate", True, "rankdir=LR"),
        ("fontname", "Times", 'fontname="Times"'),
        ("special_characters", True, "<b>age &le; 2.5</b>"),
        ("max_depth", 0, "Cut at depth 0 of 1"),
    ]:
        assert mark in hb.export_graphviz(stump, **{option: value})
        assert mark not in plain


def test_files(stump, tmp_path):
    stream, path = io.StringIO(), tmp_path / "tree.dot"
    for out_file in (stream, str(path)):
        assert hb.export_graphviz(stump, out_file, feature_names=["âge"]) is None
    expected = hb.export_graphviz(stump, feature_names=["âge"])
    assert stream.getvalue() == path.read_text(encoding="utf-8") == expected


def test_long_lists_of_levels_are_shortened():
    levels = [f"level {index:02}" for index in range(30)]
    X = pd.DataFrame({"x": levels})
    halves = hb.DecisionTreeRegressor().fit(X, np.arange(30) >= 15)
    assert labels(halves)[0][:4] == [
        "x in",
        "{level 00, level 01, level 02,",
        "level 03, level 04, level 05,",
        "… 9 more}",
    ]
    assert all(level in hb.export_text(halves) for level in levels)
    outlier = hb.DecisionTreeRegressor().fit(X, np.arange(30) == 7)
    assert labels(outlier)[0][0] == "x in {level 07}"


def test_many_classes_are_listed_by_name():
    y = np.repeat(list("abcdefghijkl"), [2] * 11 + [5])
    model = hb.DecisionTreeClassifier(max_depth=1).fit(np.arange(27)[:, None], y)
    root, _, right = labels(model)
    assert root[3].startswith("value = {l: 5, a: 2, ")
    assert right[-1] == "value = {l: 5}"


def test_several_outputs():
    X, y = [[0], [1], [2]], [[1, 5], [2, 5], [3, 9]]
    classifier = hb.DecisionTreeClassifier().fit(X, y)
    assert labels(classifier)[0][3:] == ["value = [1, 1, 1]", "[2, 1]", "class = [1, 5]"]
    assert labels(hb.DecisionTreeRegressor().fit(X, y))[0][-1] == "value = [2, 6.333]"
    assert fills(classifier)[0] == "#ffffff" != fills(classifier)[-1]


def test_colours_show_the_class_and_the_value(stump):
    tie, first, second = fills(stump)
    assert tie == "#ffffff"
    assert first[1:3] > first[5:7]  # Orange.
    assert second[1:3] < second[5:7]  # Blue.
    middle, low, high = fills(hb.DecisionTreeRegressor().fit([[0], [1]], [1, 2]))
    assert low > middle > high


def test_a_deep_tree_is_written_whole(chain):
    assert len(labels(chain)) == 2999


@needs_dot
@pytest.mark.parametrize("special_characters", [False, True])
def test_names_are_drawn_as_written(awkward, special_characters):
    model, _, _, name = awkward
    source = hb.export_graphviz(model, special_characters=special_characters)
    texts = ElementTree.fromstring(run_dot(source, "svg")).findall(".//{*}text")
    assert "\n".join(text.text for text in texts).count(name) == 4  # Feature, level, two classes.


@needs_dot
def test_parallel_leaves_share_a_row_and_left_stays_left(iris):
    model = hb.DecisionTreeClassifier(random_state=0).fit(*iris)
    drawn = json.loads(run_dot(hb.export_graphviz(model, leaves_parallel=True), "json"))
    places = {
        int(node["name"]): node["pos"].split(",") for node in drawn["objects"] if "pos" in node
    }
    leaves = np.array([places[leaf] for leaf in np.flatnonzero(model.tree_.feature < 0)], float)
    assert len(set(leaves[:, 1])) == 1
    assert (np.diff(leaves[:, 0]) > 0).all()


def test_fill_colors_replace_those_of_the_classes():
    model = hb.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    dot = hb.export_graphviz(model, filled=True, fill_colors=["red", (0, 0, 1)])
    assert re.findall(r' color="(.*?)", fillcolor', dot)[1:] == ["#ff0000", "#0000ff"]
    with pytest.raises(ValueError, match="1 elements but tree has 2 classes"):
        hb.plot_tree(model, filled=True, fill_colors=["red"])
