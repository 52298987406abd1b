"""The private names of scikit-learn that the package uses. Any release may change them.

Those of its trees, which only `_exchange` touches, are exercised by the tests in `exchange`.
"""

import ast
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeRegressor

import hornbeam as hb
from hornbeam._estimators.constraints import check_stored

X, Y = [[0], [1], [2], [3]], [0, 0, 1, 1]
IMPORTED = {
    "sklearn.tree._tree": {"NODE_DTYPE", "Tree"},
    "sklearn.utils._param_validation": {
        "HasMethods",
        "Interval",
        "InvalidParameterError",
        "RealNotInt",
        "StrOptions",
        "validate_parameter_constraints",
        "validate_params",
    },
}
INHERITED = {"_get_param_names", "_html_repr", "_validate_params"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def test_no_other_private_name_is_used():
    sources = Path(hb.__file__).parent.rglob("*.py")
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    imported = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("sklearn"):
            for alias in node.names:
                if any(map(is_private, [*node.module.split("."), alias.name])):
                    imported.setdefault(node.module, set()).add(alias.name)
    assert imported == IMPORTED
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    used |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    assert set(filter(is_private, dir(BaseEstimator))) & used == INHERITED


@pytest.mark.parametrize(
    ("name", "valid", "invalid"),
    [
        pytest.param("max_depth", 1, 0, id="Interval"),
        pytest.param("min_samples_split", 1.0, 1, id="RealNotInt"),
        pytest.param("splitter", "random", "worst", id="StrOptions"),
        pytest.param("criterion", "poisson", "gamma", id="InvalidParameterError"),
    ],
)
def test_validate_params_raises_what_scikit_learn_does(name, valid, invalid):
    hb.DecisionTreeRegressor(**{name: valid}).fit(X, Y)
    with pytest.raises(ValueError, match=f"'{name}' parameter") as ours:
        hb.DecisionTreeRegressor(**{name: invalid}).fit(X, Y)
    with pytest.raises(ValueError, match=f"'{name}' parameter") as theirs:
        DecisionTreeRegressor(**{name: invalid}).fit(X, Y)
    assert ours.type is theirs.type


def test_validate_params_checks_the_arguments_of_functions():
    tree = hb.DecisionTreeRegressor().fit(X, Y)
    with pytest.raises(ValueError, match="'max_depth' parameter of export_text"):
        hb.export_text(tree, max_depth=-1)
    with pytest.raises(ValueError, match=r"'out_file' parameter .* implementing 'write'"):
        hb.export_graphviz(tree, out_file=3)


def test_the_names_and_constraints_of_parameters_are_checked_in_a_file(tmp_path):
    tree = hb.DecisionTreeRegressor(max_depth=3).fit(X, Y)
    tree.save(tmp_path / "tree")
    assert hb.load(tmp_path / "tree").get_params() == tree.get_params()
    with pytest.raises(ValueError, match="'max_depth' parameter"):
        check_stored(type(tree), {"max_depth": 0})
    with pytest.raises(ValueError, match="no parameter 'depth'"):
        check_stored(type(tree), {"depth": 1})


def test_html_repr_puts_the_tree_above_the_parameters():
    page = hb.DecisionTreeRegressor().fit(X, Y)._repr_html_()
    assert page.index("Decision tree") < page.index("min_samples_leaf")
