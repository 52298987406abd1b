"""A file that cannot be loaded gets a ValueError that says why."""

import json
import struct
import sys
import zlib

import numpy as np
import pytest
from sklearn.metrics import get_scorer

import hornbeam as hb
from stored_models import labels_of, table


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def string(data):
    return varint(len(data)) + data


def framed(sections, version=1):
    """Write a file by docs/model-file.md alone."""
    body = b"".join(tag + string(content) for tag, content in sections)
    header = b"\x89HBM\r\n\x1a\n" + struct.pack("<IQ", version, len(body) + 28)
    return b"".join(part + struct.pack("<I", zlib.crc32(part)) for part in (header, body))


def whole(number):
    return varint(number << 3 | 1)


def leaf(value):
    return varint(1 << 1) + whole(1) + whole(0) + whole(value)


def split(feature=0):
    """Take every number as guessed, but for a threshold of 6/4."""
    return varint(feature << 3 | 1) + bytes(3) + whole(6) + bytes(1)


def tree(*nodes, n_nodes=None, orders=b"\0"):
    return varint(5) + whole(2) + orders + varint(n_nodes or len(nodes)) + b"".join(nodes)


def estimator(name=b"", **parameters):
    return string(name) + string(json.dumps(parameters).encode())


def array(name, values):
    values = np.asarray(values)
    layout = values.dtype.kind.encode() + bytes([values.itemsize, values.ndim])
    shape = b"".join(map(varint, values.shape))
    return b"ARRY", string(name) + layout + shape + string(values.tobytes())


def labels(*texts, code=0):
    return varint(len(texts)) + b"".join(bytes([code]) + string(text) for text in texts)


def classifier(dtype, classes, slot=1):
    pure_leaf = varint(1 << 1) + whole(1) + whole(0) + bytes([1, slot, 0])
    return {"OUTS": b"\2\1" + string(dtype) + classes, "TREE": tree(pure_leaf)}


def stump(more=(), **changed):
    sections = {"COLS": b"\1\0", "NAME": b"\0", "OUTS": b"\1\0", "ESTM": estimator()}
    sections |= {"TREE": tree(leaf(30), leaf(10), split())} | changed
    return [(tag.encode(), data) for tag, data in sections.items() if data is not None] + [*more]


@pytest.fixture
def load(tmp_path):
    def load_bytes(data):
        (tmp_path / "model.hbm").write_bytes(data)
        return hb.load(tmp_path / "model.hbm")

    return load_bytes


@pytest.fixture
def good(tmp_path):
    X, y = table(40)
    model = hb.RandomForestClassifier(2, max_depth=2, random_state=0).fit(X, labels_of(y))
    model.save(tmp_path / "good.hbm")
    return (tmp_path / "good.hbm").read_bytes()


def test_a_file_written_from_the_specification(load):
    model = load(framed(stump([(b"note", b"an optional section of a later release")])))
    assert type(model) is hb.DecisionTreeRegressor
    assert list(model.predict([[1.5], [1.6], [np.nan]])) == [10, 30, 30]
    nodes = model.tree_
    assert (nodes.value[0, 0, 0], nodes.impurity[0], nodes.gain[0]) == (20, 100, 100)
    assert load(framed(stump(**classifier(b"U3", labels(b"no", b"yes"))))).predict([[0]]) == "yes"
    assert load(framed(quantile_forest(np.uint8([[1], [2]])))).predict([[2]], quantiles=0.5) == 30


def test_classes_that_are_not_sorted_are_sorted_with_their_shares(load):
    def leaf_of_class(slot):
        return varint(1 << 1) + whole(1) + whole(0) + bytes([1, slot, 0])

    root = varint(1) + bytes(2) + bytes([2, 0, 0, 0, 0]) + whole(6) + bytes(1)
    sections = classifier(b"O", labels(b"spam", b"ham")) | {
        "TREE": tree(leaf_of_class(1), leaf_of_class(0), root),
        "ESTM": estimator(monotonic_cst=[1]),
    }
    model, X, y = load(framed(stump(**sections))), [[1], [2]], ["spam", "ham"]
    assert model.classes_.tolist() == ["ham", "spam"]
    assert model.predict(X).tolist() == y
    assert get_scorer("roc_auc")(model, X, y) == 1
    assert model.monotonic_cst == [-1]


def options(**texts):
    pairs = (string(f"option.{x}".encode()) + string(text.encode()) for x, text in texts.items())
    return varint(len(texts)) + b"".join(pairs)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"splitter": "best", "seed": str(2**32)}, hb.DecisionTreeRegressor()),
        (
            {"splitter": "random", "max_depth": "3", "ccp_alpha": "inf", "seed": "7"},
            hb.ExtraTreeRegressor(
                max_depth=3, max_features=None, ccp_alpha=sys.float_info.max, random_state=7
            ),
        ),
        (
            {"criterion": "hornbeam::Poisson", "bootstrap": "1", "monotonic_cst": "-1"},
            hb.RandomForestRegressor(1, criterion="poisson", monotonic_cst=[-1]),
        ),
        ({"splitter": "random", "bootstrap": "0", "unknown": "1"}, hb.ExtraTreesRegressor(1)),
    ],
)
def test_the_options_of_cpp_choose_the_estimator(load, given, expected):
    model = load(framed(stump(fact=options(**given))))
    assert (type(model), model.get_params()) == (type(expected), expected.get_params())


@pytest.mark.parametrize("data", [b"x", b"\x80\x04pickle" * 9, b"\x89PNG\r\n\x1a\n" + bytes(40)])
def test_foreign(load, data):
    with pytest.raises(ValueError, match="not a Hornbeam model file"):
        load(data)


def test_cut_anywhere(load, good):
    for size in range(len(good)):
        with pytest.raises(ValueError, match="cut short" if size else "empty"):
            load(good[:size])


def test_damaged_anywhere(load, good):
    for at in range(8, len(good) + 1):
        with pytest.raises(ValueError, match="damaged"):
            load(good[:at] + bytes([(good + b"\0")[at] ^ 1 << at % 8]) + good[at + 1 :])


def test_newer(load):
    with pytest.raises(ValueError, match=r"newer.*version 3"):
        load(framed(stump(), version=3))


FOREST = b"RandomForestRegressor"
ROWS, DRAWS = array(b"n_rows", np.uint64(2)), array(b"bags.n_draws", np.uint64(2))


def quantile_forest(leaves):
    arrays = {b"leaves": leaves, b"y": [[10.0], [30.0]], b"weights": [1.0, 1.0]}
    sections = [array(b"quantiles." + name, values) for name, values in arrays.items()]
    return stump(sections, ESTM=estimator(b"RandomForestQuantileRegressor"))


IMPOSSIBLE = [
    ("section is missing", stump(OUTS=None)),
    ("comes twice", stump([(b"NAME", b"\0")])),
    ("unknown tag", stump(WHAT=b"")),
    ("comes twice", stump(fact=b"\2" + b"\1a\0" * 2)),
    ("more trees than there are", stump(bags=varint(2**40) + b"\1")),
    ("no kind or type 8", stump(bags=b"\1\x08")),
    ("as many means", stump(MEAN=bytes(24))),
    ("does not exist", stump(fact=b"\1" + string(b"ordered_features") + string(b"1"))),
    ("list of texts", stump(fact=b"\1" + string(b"other_spellings") + string(b"[[1]]"))),
    ("one text for each", stump(fact=b"\1" + string(b"headers") + string(b"[1]"))),
    ("invalid literal", stump(fact=options(max_depth="deep"))),
    ("max_depth", stump(fact=options(max_depth="0"))),
    ("left over", stump(NAME=b"\0\0")),
    ("exceeds the bytes left", stump(COLS=varint(2**40))),
    ("exceeds the bytes left", stump(TREE=tree(leaf(1), n_nodes=2**30))),
    ("too short for its outputs", stump(OUTS=varint(2**30) + b"\0")),
    ("lacks a child", stump(TREE=tree(leaf(1), split()))),
    ("after its last leaf", stump(TREE=tree(leaf(1), leaf(2)))),
    ("feature is out of range", stump(TREE=tree(leaf(1), leaf(2), split(1)))),
    ("more levels", stump(TREE=tree(leaf(1), orders=b"\1\0" + varint(2**31) + b"\0\0"))),
    ("at least one level", stump(COLS=b"\1\1\0")),
    ("comes twice", stump(COLS=b"\1\1" + labels(b"1", b"01", code=1))),
    ("invalid literal", stump(COLS=b"\1\1" + labels(b"one", code=1))),
    ("feature names", stump(NAME=b"\2\1a\1b")),
    ("utf-8", stump(NAME=b"\1\1\xff")),
    ("class is out of range", stump(**classifier(b"O", labels(b"a", b"b"), slot=2))),
    ("one value for each class", stump(**classifier(b"O", labels(b"a", b"b", b"c")))),
    ("dtype", stump(**classifier(b"(99999,)f8", labels(b"a", b"b")))),
    ("dtype", stump(**classifier(b"U1", labels(b"aa", b"ab")))),
    ("int8", stump(**classifier(b"i1", labels(b"1", b"999", code=1)))),
    ("no estimator 'load'", stump(ESTM=estimator(b"load"))),
    ("not those of", stump(ESTM=estimator(b"RandomForestClassifier"))),
    ("one tree", stump([(b"TREE", tree(leaf(1)))], ESTM=estimator(b"ExtraTreeRegressor"))),
    ("no parameter '__class__'", stump(ESTM=estimator(__class__=1))),
    ("max_features", stump(ESTM=estimator(max_features={"object": "f"}))),
    ("n_jobs", stump(ESTM=estimator(FOREST, n_jobs=10**30))),
    ("unhashable", stump(ESTM=estimator(criterion={"dict": [[[], 1]]}))),
    ("while decoding a JSON array", stump(ESTM=b"\0" + string(b"[" * 10**5))),
    ("for each tree", stump(ESTM=estimator(FOREST, estimators_=[[10**12, {}]]))),
    ("max_depth", stump(ESTM=estimator(FOREST, estimators_=[[1, {"max_depth": "deep"}]]))),
    ("do not suit its shape", stump(ARRY=b"\1af\x08\1" + varint(2**40) + b"\0")),
    ("unknown type", stump(ARRY=b"\1aO\x08\0" + string(bytes(8)))),
    ("rows", stump([array(b"n_rows", np.uint64(2**40))])),
    ("needs rows", stump([DRAWS])),
    ("bags.groups", stump([ROWS, DRAWS, array(b"bags.groups", np.zeros(3, np.uint32))])),
    ("weight", stump([ROWS, DRAWS, array(b"bags.weights", [1, np.nan])])),
    ("out_of_bag.values", stump([ROWS, array(b"out_of_bag.values", np.zeros((2, 2)))])),
    ("together", stump([array(b"out_of_bag.score", 1.0)])),
    ("training targets", stump(ESTM=estimator(b"RandomForestQuantileRegressor"))),
    ("a leaf in each tree", quantile_forest(np.uint8([1, 2]))),
    ("a leaf in each tree", quantile_forest([[1.0], [np.nan]])),
    ("has no leaf 0", quantile_forest(np.uint8([[1], [0]]))),
    ("has no leaf 3", quantile_forest(np.uint8([[1], [3]]))),
]


@pytest.mark.parametrize(("cause", "sections"), IMPOSSIBLE, ids=[cause for cause, _ in IMPOSSIBLE])
def test_impossible_contents_under_a_right_checksum(load, cause, sections):
    with pytest.raises(ValueError, match=f"the model file is invalid: .*{cause}"):
        load(framed(sections))


def test_a_wide_dtype_allocates_nothing_large(load):
    model = load(framed(stump(**classifier(b"U99999999", labels(b"a", b"b")))))
    assert model.classes_.tolist() == ["a", "b"]
    assert model.classes_.nbytes < 100
