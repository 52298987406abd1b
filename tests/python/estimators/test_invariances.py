"""What must not change a model, tried on small tables that are full of ties and missing values."""

import pickle

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import hornbeam as hb
from estimators.kinds import BEST_TREES, FORESTS, TREES, criteria_of, small, values

seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None)

WITHOUT_BOOTSTRAP = [*TREES, hb.ExtraTreesClassifier, hb.ExtraTreesRegressor]
NUMBERS = [-np.inf, -2.5, -1.0, 0.0, 0.0, 0.1, 1.0, 3.0, np.inf]


@st.composite
def problems(draw, kinds, is_plain=False):
    """Draw a model, X, y and whole weights. A plain table has no NaN and no categories."""
    kind, n_rows = draw(st.sampled_from(kinds)), draw(st.integers(2, 100))
    model = small(
        kind,
        criterion=draw(st.sampled_from(criteria_of(kind))),
        max_depth=draw(st.sampled_from([None, 3])),
        max_features=draw(st.sampled_from([None, 1])),
        max_leaf_nodes=draw(st.sampled_from([None, 6])),
        categorical_features=None if is_plain else draw(st.sampled_from([None, [2]])),
        random_state=draw(st.integers(0, 99)),
    )
    # Cells come from a drawn seed: drawing each one would take most of the test's time.
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = rng.choice(NUMBERS if is_plain else [*NUMBERS, np.nan], (n_rows, 3))
    X[:, 1] = rng.normal(size=n_rows).round(draw(st.integers(0, 3)))
    y = rng.integers(1, draw(st.integers(3, 7)), n_rows)
    return model, X, y, draw(arrays(int, n_rows, elements=st.integers(1, 3)))


def assert_same_answers(first, second, X):
    assert_array_equal(first.apply(X), second.apply(X))
    assert_allclose(values(first, X), values(second, X), atol=1e-12)


@seeded
@given(problems(WITHOUT_BOOTSTRAP), st.integers(0, 99))
def test_the_order_of_rows(problem, seed):
    model, X, y, weights = problem
    order = np.random.default_rng(seed).permutation(len(X))
    shuffled = clone(model).fit(X[order], y[order], weights[order])
    assert_same_answers(model.fit(X, y, weights), shuffled, np.r_[X, -X])


@seeded
@given(problems(BEST_TREES), st.sampled_from([np.exp, np.arctan, lambda x: 1e9 + x]))
def test_a_rising_transform_of_the_features(problem, transform):
    model, X, y, weights = problem
    transformed = clone(model).fit(transform(X), y, weights)
    assert_array_equal(transformed.apply(transform(X)), model.fit(X, y, weights).apply(X))


@seeded
@given(problems(TREES) | problems(WITHOUT_BOOTSTRAP, is_plain=True))
def test_repeating_rows_in_place_of_weights(problem):
    model, X, y, weights = problem
    repeated = clone(model).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_same_answers(model.fit(X, y, weights), repeated, np.r_[X, -X])


@seeded
@given(
    problems(TREES + FORESTS, is_plain=True), st.sampled_from([sparse.csr_array, sparse.csc_array])
)
def test_a_sparse_table_in_place_of_a_dense_one(problem, compress):
    model, X, y, weights = problem
    assert_same_answers(clone(model).fit(compress(X), y, weights), model.fit(X, y, weights), -X)
    assert_array_equal(values(model, compress(-X)), values(model, -X))


@seeded
@given(problem=problems(TREES + FORESTS))
def test_saving_and_loading(problem, tmp_path_factory):
    model, X, y, weights = problem
    path = tmp_path_factory.getbasetemp() / "invariant.hbm"
    model.fit(X, y, weights).save(path)
    for restored in hb.load(path), pickle.loads(pickle.dumps(model)):
        assert restored.get_params() == model.get_params()
        assert values(restored, -X).tobytes() == values(model, -X).tobytes()
        assert restored.feature_importances_.tobytes() == model.feature_importances_.tobytes()
