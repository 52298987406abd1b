import io
import pickle
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sklearn

import hornbeam as hb


def text_of(annotations):
    return "\n".join(annotation.get_text() for annotation in annotations)


def assert_tidy(annotations, least_font):
    """Check that no two boxes overlap, and that no text crosses a box's edge or the figure's."""
    figure = annotations[0].figure
    figure.canvas.draw()
    boxes = [a.get_bbox_patch().get_window_extent() for a in annotations if a.get_bbox_patch()]
    texts = [annotation.get_window_extent() for annotation in annotations]

    def is_inside(inner, outer):
        return outer.contains(*inner.min) and outer.contains(*inner.max)

    assert not any(a.overlaps(b) for group in (boxes, texts) for a, b in combinations(group, 2))
    assert all(is_inside(text, box) for text in texts for box in boxes if text.overlaps(box))
    assert all(is_inside(extent, figure.bbox) for extent in boxes + texts)
    assert annotations[0].get_fontsize() >= least_font


def notebook_text(model):
    page = model._repr_mimebundle_()["text/html"]
    svg = ElementTree.fromstring(page[: page.index("</div>")] + "</div>")
    return "\n".join(text.text or "" for text in svg.findall(".//{*}text"))


def test_a_small_tree_is_whole(iris):
    model = hb.DecisionTreeClassifier(max_depth=4, random_state=0).fit(*iris)
    annotations = hb.plot_tree(model, filled=True, rounded=True, node_ids=True)
    assert_tidy(annotations, least_font=8.5)
    for node in range(model.tree_.node_count):
        assert annotations[node].get_text().startswith(f"node #{node}\n")
    assert "class = versicolor" in text_of(annotations)
    assert "Cut" not in text_of(annotations)


@pytest.mark.parametrize("size", [None, (6.4, 4.8), (14, 7)])
@pytest.mark.parametrize("shape", ["bushy", "chain"])
def test_a_large_tree_is_cut_to_stay_legible(request, shape, size):
    ax = plt.subplots(figsize=size)[1] if size else None
    annotations = hb.plot_tree(request.getfixturevalue(shape), ax=ax)
    assert_tidy(annotations, least_font=5)
    assert "Cut at depth" in text_of(annotations)
    assert "Cut at depth 0" not in text_of(annotations)


def test_a_given_depth_and_font_size_are_kept(bushy):
    annotations = hb.plot_tree(bushy, max_depth=3, fontsize=7)
    assert_tidy(annotations, least_font=7)
    assert annotations[0].get_fontsize() == 7
    assert "Cut at depth 3" in text_of(annotations)


def test_the_tree_follows_its_axes(stump):
    figure, ax = plt.subplots()
    old = ax.text(0, 0, "old")
    annotations = hb.plot_tree(stump)
    assert old not in ax.texts
    figure.set_size_inches(3, 2)
    assert_tidy(annotations, least_font=4)
    assert text_of(pickle.loads(pickle.dumps(figure)).axes[0].texts) == text_of(ax.texts)


def test_options_reach_the_boxes(stump):
    options = {"label": "none", "impurity": False, "proportion": True, "precision": 1}
    plain = hb.plot_tree(stump, class_names=["A", "B"], **options)
    assert plain[0].get_text() == "100%\n[0.5, 0.5]\nA"
    fancy = hb.plot_tree(stump, filled=True, rounded=True, ax=plt.subplots()[1])
    plain_box, fancy_box = plain[1].get_bbox_patch(), fancy[1].get_bbox_patch()
    assert plain_box.get_facecolor() == (1, 1, 1, 1) != fancy_box.get_facecolor()
    corners = [len(np.unique(box.get_path().vertices, axis=0)) for box in (plain_box, fancy_box)]
    assert corners[0] == 4 < corners[1]


def test_names_are_drawn_as_written(awkward):
    model, X, y, name = awkward
    _, axes = plt.subplots(3, figsize=(6, 9))
    hb.plot_tree(model, ax=axes[0])
    hb.plot_importances(model, ax=axes[1])
    hb.plot_decision_boundary(model, X, y, grid_resolution=4, ax=axes[2])
    svg = io.BytesIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        plt.savefig(svg, format="svg")
    texts = ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")
    assert "\n".join(text.text for text in texts).count(name) == 4 + 1 + 3
    assert notebook_text(model).count(name) == 4
    assert "<b>R" not in model._repr_html_()


def test_the_notebook_shows_a_tree_once_it_is_fitted(stump, chain):
    assert "age ≤ 2.5" in notebook_text(stump)
    assert "Cut at depth" in notebook_text(chain)
    assert "Decision tree" not in hb.DecisionTreeClassifier()._repr_html_()
    with sklearn.config_context(display="text"):
        assert list(stump._repr_mimebundle_()) == ["text/plain"]


def test_control_characters_do_not_spoil_the_picture():
    model = hb.DecisionTreeClassifier().fit([[0], [1]], ["a\x01", "b"])
    assert "class = a\N{REPLACEMENT CHARACTER}" in notebook_text(model)


def test_only_plots_need_matplotlib():
    program = """
import sys
sys.modules["matplotlib"] = None
import hornbeam as hb
X, y = [[0, 0], [1, 1]], [0, 1]
tree = hb.DecisionTreeClassifier().fit(X, y)
assert "<svg" in tree._repr_html_() and hb.export_text(tree) and hb.export_graphviz(tree)
for plot, *data in [hb.plot_tree], [hb.plot_importances], [hb.plot_decision_boundary, X, y]:
    try:
        plot(tree, *data)
    except ImportError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.count("hornbeam[plot]") == 3
