"""The layouts of scikit-learn's nodes that Hornbeam knows. They are private, and do change."""

from typing import Any

import numpy as np
import sklearn

BITSET_WORDS = 8
MOST_LEVELS = 32 * BITSET_WORDS
LEAF, NUMERIC, BITSET = -1, 0, 1
"""Values of `split_kind`."""

_OF_1_9 = {
    "left_child",
    "right_child",
    "feature",
    "threshold",
    "impurity",
    "n_node_samples",
    "weighted_n_node_samples",
    "missing_go_to_left",
}
_OF_1_10 = _OF_1_9 | {"split_kind", "left_cat_bitset"}


def holds_categories(node_dtype: np.dtype[Any]) -> bool:
    """Tell whether such nodes can split on a category, or raise if their layout is unknown."""
    fields = set(node_dtype.names or ())
    if fields == _OF_1_9:
        return False
    if fields == _OF_1_10 and node_dtype["left_cat_bitset"] == np.dtype(("u4", BITSET_WORDS)):
        return True
    raise ValueError(
        f"The nodes of scikit-learn {sklearn.__version__} have a layout that this release of "
        f"Hornbeam does not know: {node_dtype}. Update Hornbeam, or use scikit-learn 1.9 or 1.10."
    )
