"""The forests of each library, set up alike and behind scikit-learn's methods."""

import importlib
import importlib.util
import math
import shutil
from typing import Any

from ranger_forest import RangerForest
from tables import Table

HORNBEAM = "hornbeam"
PEERS = ["scikit-learn", "onedal", "snapml", "ydf", "ranger"]
MODULES = {
    HORNBEAM: "hornbeam",
    "scikit-learn": "sklearn.ensemble",
    "onedal": "sklearnex.ensemble",
    "snapml": "snapml",
    "ydf": "ydf",
}


def is_installed(library: str) -> bool:
    if library == "ranger":
        return shutil.which("Rscript") is not None
    return importlib.util.find_spec(MODULES[library].partition(".")[0]) is not None


def make_forest(library: str, table: Table, *, is_extra: bool = False, **settings: int) -> Any:
    n_features = table.X.shape[1]
    settings["max_features"] = math.isqrt(n_features) if table.is_classification else n_features
    settings["random_state"] = 0
    if library == "ranger":
        return RangerForest(is_classification=table.is_classification, **settings)
    if library == "ydf":
        from ydf_forest import YdfForest

        return YdfForest(is_classification=table.is_classification, **settings)
    family = "ExtraTrees" if is_extra else "RandomForest"
    kind = "Classifier" if table.is_classification else "Regressor"
    return getattr(importlib.import_module(MODULES[library]), family + kind)(**settings)


def count_nodes(forest: Any) -> int | None:
    """Give None for Snap ML, which does not tell."""
    if hasattr(forest, "estimators_"):
        return sum(tree.tree_.node_count for tree in forest.estimators_)
    return forest.count_nodes() if hasattr(forest, "count_nodes") else None
