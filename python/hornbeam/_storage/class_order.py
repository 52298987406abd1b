"""Put the classes of a C++ program in the order that scikit-learn's metrics take for granted."""

from dataclasses import replace

import numpy as np

from .._fitted.state import Fitted
from .labels import are_sorted
from .parameters import Parameters


def with_sorted_classes(fitted: Fitted, parameters: Parameters) -> tuple[Fitted, Parameters]:
    """Sort each output's classes, with all that is numbered by them. It changes the forest."""
    classes = fitted.classes or []
    if fitted.is_member or all(map(are_sorted, classes)):
        return fitted, parameters
    orders = [np.arange(len(x)) if are_sorted(x) else np.argsort(x) for x in classes]
    starts = np.cumsum([0, *map(len, classes[:-1])])
    sources = np.concatenate([start + order for start, order in zip(starts, orders, strict=True)])
    fitted.forest.reorder_values(sources)

    bags, out_of_bag = fitted.bags, fitted.out_of_bag
    fitted = replace(
        fitted,
        classes=[labels[order] for labels, order in zip(classes, orders, strict=True)],
        bags=bags and replace(bags, checksum_of_y=None),  # It summed the old indices.
        out_of_bag=out_of_bag and replace(out_of_bag, values=out_of_bag.values[:, sources]),
        tree_parameters=tuple(map(_for_swapped_classes, fitted.tree_parameters)),
    )
    return fitted, _for_swapped_classes(parameters)


def _for_swapped_classes(parameters: Parameters) -> Parameters:
    """Turn the constraints round. They apply to the second of two classes."""
    directions = parameters.get("monotonic_cst")
    if not isinstance(directions, list | tuple | np.ndarray):
        return parameters
    return parameters | {"monotonic_cst": [-direction for direction in directions]}
