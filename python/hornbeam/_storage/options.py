"""The estimator that stands for a model from C++, whose file states its options as facts."""

import sys
from typing import Any

from .._fitted.effects import SCORES
from .._fitted.pooling import FORMULA
from .._fitted.state import Fitted
from .._fitted.survival import TIMES
from .._unpickle import SavedByName
from .description import Facts
from .labels import decode_text
from .parameters import Parameters

_PREFIX = b"option."
_COUNTS = ("max_depth", "min_samples_split", "min_samples_leaf", "max_features", "max_leaf_nodes")
_REALS = ("min_weight_fraction_leaf", "min_impurity_decrease", "ccp_alpha")
_CRITERIA = {
    "hornbeam::AbsoluteError": "absolute_error",
    "hornbeam::Entropy": "entropy",
    "hornbeam::Gini": "gini",
    "hornbeam::Hellinger": "hellinger",
    "hornbeam::Poisson": "poisson",
    "hornbeam::SquaredError": "squared_error",
    "hornbeam::TreatmentEffect": "treatment_effect",
}


def estimator_for(fitted: Fitted, facts: Facts) -> tuple[str, Parameters]:
    """Name the class and the parameters that would grow this model, as far as its facts tell."""
    options = {
        name.removeprefix(_PREFIX).decode(): decode_text(text)
        for name, text in facts.items()
        if name.startswith(_PREFIX)
    }
    parameters = _parameters(options, fitted) if options else {}
    if options and FORMULA in fitted.arrays:
        return _generalized(fitted, options, parameters)
    if options and TIMES in fitted.arrays:
        usual = {"min_samples_split": 2, "min_samples_leaf": 1}
        return "RandomSurvivalForest", usual | parameters | {"criterion": "logrank"}
    is_random = options.get("splitter") == "random"
    if "bootstrap" in options or fitted.forest.n_trees > 1:
        family = "ExtraTrees" if is_random else "RandomForest"
    elif is_random:
        family, parameters = "ExtraTree", {"max_features": None} | parameters
    else:
        family = "DecisionTree"
    return family + ("Classifier" if fitted.classes else "Regressor"), parameters


def _generalized(
    fitted: Fitted, options: dict[str, str], parameters: Parameters
) -> tuple[str, Parameters]:
    """Take an option that is not stated at the default of ordinary forests, not of these."""
    parameters = {"min_samples_leaf": 1, "replace": True, "honest": False} | parameters
    parameters["min_child_fraction"] = float(options.get("min_child_fraction", 0))
    if SCORES not in fitted.arrays:
        return "GeneralizedForest", parameters
    return "CausalForest", {
        k: x for k, x in parameters.items() if k not in {"criterion", "bootstrap"}
    }


def _parameters(options: dict[str, str], fitted: Fitted) -> Parameters:
    found: dict[str, Any] = {name: int(options[name]) for name in _COUNTS if name in options}
    found |= {x: min(float(options[x]), sys.float_info.max) for x in _REALS if x in options}
    if criterion := options.get("criterion"):
        found["criterion"] = _CRITERIA.get(criterion, SavedByName(criterion))
    if options.get("splitter") == "custom":
        found["criterion"] = SavedByName(f"{criterion or 'unknown'}{SavedByName.WITH_OWN_SPLITTER}")
    if "seed" in options and int(options["seed"]) < 2**32:  # NumPy takes no larger one.
        found["random_state"] = int(options["seed"])
    if "monotonic_cst" in options:
        found["monotonic_cst"] = list(map(int, options["monotonic_cst"].split()))
    if categorical := [j for j, count in enumerate(fitted.schema.n_levels) if count]:
        found["categorical_features"] = categorical
    found |= {x: options[x] == "1" for x in ("bootstrap", "replace", "honest") if x in options}
    if fitted.bags is not None and fitted.bags.n_draws:
        found["max_samples"] = fitted.bags.n_draws
    if options.get("balance_each_tree") == "1":
        found["class_weight"] = "balanced_subsample"
    return found
