"""Memory is given back, held while it is in use, and may run out. As a script, runs the trials."""

import ctypes
import gc
import os
import platform
import sys
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hornbeam as hb
from criteria.losses import UntracedVariance, Variance
from host.programs import output_of

X = np.random.default_rng(0).random((20_000, 4))
y = X.sum(axis=1)

needs_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Asks Linux and glibc.")


class HeapUse(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_int * 10)]


def bytes_in_use():
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = HeapUse
    counts = mallinfo().counts
    return counts[4] + counts[7]  # Blocks with a mapping of their own, and the rest.


def use_every_part(seed):
    """Fit five times: on threads, with categories, with a Python criterion, and twice in vain."""
    rows, targets = X[:30], y[:30]
    hb.RandomForestRegressor(4, max_depth=2, n_jobs=2).fit(X[:5000], y[:5000]).shap_values(rows)
    tree = hb.ExtraTreeClassifier(categorical_features=[0], random_state=seed)
    tree.fit(rows.round(), targets > 2).tree_.value.sum()
    for criterion in Variance(), UntracedVariance():
        hb.DecisionTreeRegressor(criterion=criterion, max_depth=2).fit(rows, targets).predict(rows)
    for criterion, wrong in ("poisson", -targets), (Variance(), targets * 1e200):
        with suppress(ValueError), np.errstate(all="ignore"):
            hb.DecisionTreeRegressor(criterion=criterion).fit(rows, wrong)


def use_after(n_rounds):
    for seed in range(n_rounds):
        use_every_part(seed)
    # A cache keeps the last few thousand names that were looked up.
    sys._clear_internal_caches() if sys.version_info >= (3, 13) else sys._clear_type_cache()
    return np.array([bytes_in_use(), sys.getallocatedblocks(), sys.getrefcount(X)])


@needs_glibc
def test_a_thousand_fits_leak_nothing():
    # Freed blocks in the caches of kept threads would count as in use.
    printed = output_of(__file__, "repeat", GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
    n_bytes, n_objects, n_references = map(int, printed.split())
    assert n_bytes < 32_000  # Which is what a thousand of the smallest blocks would take.
    assert n_objects < 100
    assert n_references == 0


def test_a_model_does_not_hold_on_to_its_table():
    arrays = X[:50].copy(), y[:50].copy(), y[:50].copy()
    references = list(map(weakref.ref, arrays))
    forest = hb.RandomForestRegressor(2).fit(*arrays)
    del arrays
    assert [reference() for reference in references] == [None] * 3
    assert len(forest.estimators_samples_) == 2


@pytest.mark.parametrize("end", ["delete", "refit"])
def test_views_outlive_their_estimator(end):
    def fit(model, sign=1):
        return model.set_params(n_estimators=3, random_state=0).fit(X[:500], sign * y[:500])

    reference, forest = fit(hb.RandomForestRegressor()), fit(hb.RandomForestRegressor())
    member, view, thresholds = forest[0], forest[1].tree_, forest[2].tree_.threshold
    if end == "refit":
        fit(forest, -1)
    else:
        alive = weakref.ref(forest)
        del forest
        gc.collect()
        assert alive() is None
    fit(hb.RandomForestRegressor(), -2)  # Takes over any memory that was freed.
    assert_array_equal(member.predict(X), reference[0].predict(X))
    assert_array_equal(view.predict(X), reference[1].tree_.predict(X))
    assert_array_equal(thresholds, reference[2].tree_.threshold)


@needs_glibc
def test_running_out_of_memory_is_an_ordinary_error():
    assert set(output_of(__file__, "starve").split()) == {"0"}


def survive_with(megabytes, n_jobs):
    import resource

    forest = hb.RandomForestRegressor(2, n_jobs=n_jobs).fit(X[:100], y[:100])
    before, many_rows = forest.predict(X[:100]), np.broadcast_to(X[0], (10**9, 4))
    limits = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, limits[1]))
    with pytest.raises(MemoryError):
        forest.set_params(n_estimators=10**4).fit(X, y)
    with pytest.raises(MemoryError, match="fewer rows at a time"):
        forest.apply(many_rows)
    resource.setrlimit(resource.RLIMIT_AS, limits)
    assert_array_equal(forest.predict(X[:100]), before)
    assert forest.set_params(n_estimators=2).fit(X, y).score(X, y) > 0.9


def starve():
    # From no room at all, over none for threads, to threads that run out while they grow trees.
    for case in [(0, 1), (8, 1), (0, 2), (4, 2), (12, 2), (20, 4), (160, 2), (240, 4)]:
        if os.fork() == 0:
            survive_with(*case)
            os._exit(0)
        print(os.wait()[1], flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "starve":
        starve()
    else:
        print(*(-use_after(30) + use_after(200)))
