from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, TypeAlias, TypedDict, overload, type_check_only

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Matrix: TypeAlias = NDArray[np.floating[Any]] | sparse.csc_array | sparse.csr_array
_Floats: TypeAlias = NDArray[np.float64]
_Groups: TypeAlias = NDArray[np.uint32]
_OnProgress: TypeAlias = Callable[[float], object] | None

# runtime.cpp

def available_threads() -> int: ...
def instruction_set() -> str: ...

# model.cpp

MOST_FEW_LEVELS: int
NEW_LEVEL: int

class Tree:
    @property
    def n_nodes(self) -> int: ...
    @property
    def n_leaves(self) -> int: ...
    @property
    def depth(self) -> int: ...
    @property
    def seed(self) -> int: ...
    def node_arrays(self) -> dict[str, NDArray[Any]]: ...
    def left_levels(self, node: int, /) -> list[int]: ...
    def gain_by_feature(self) -> _Floats: ...

class Forest:
    @staticmethod
    def joined(parts: Sequence[Forest], /) -> Forest: ...
    @property
    def n_trees(self) -> int: ...
    @property
    def n_features(self) -> int: ...
    @property
    def n_outputs(self) -> int: ...
    @property
    def n_classes(self) -> list[int]: ...
    def tree(self, index: int, /) -> Tree: ...
    def ordered_levels(self) -> list[dict[int, list[int]]]: ...
    def recode_levels(self, sources: dict[int, list[int]], /) -> None: ...
    def reorder_values(self, sources: NDArray[np.intp], /) -> None: ...
    def split_up(self) -> list[Forest]: ...
    def predict_values(self, X: Matrix, n_threads: int, /) -> _Floats: ...
    def predict_row(self, X: object, /) -> _Floats | None: ...
    def apply(self, X: Matrix, n_threads: int, /) -> NDArray[np.uint32]: ...
    def decision_paths(
        self, X: Matrix, n_threads: int, /
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
    def impurity_importances(self) -> _Floats: ...

# explain.cpp

class Calibration:
    def lower_level(self, coverage: float, output: int, /) -> float: ...

class QuantileForest:
    def __init__(
        self,
        forest: Forest,
        leaves: NDArray[Any],
        y: Targets,
        bags: Bagging | None,
        n_threads: int,
        /,
    ) -> None: ...
    def predict(
        self, X: Matrix, levels: _Floats, n_threads: int, on_progress: _OnProgress, /
    ) -> _Floats: ...
    def calibrate(
        self, bags: Bagging, n_threads: int, on_progress: _OnProgress, /
    ) -> Calibration: ...
    def predict_interval(
        self,
        X: Matrix,
        calibration: Calibration,
        coverage: float,
        n_threads: int,
        on_progress: _OnProgress,
        /,
    ) -> _Floats: ...
    def predict_out_of_bag(
        self, bags: Bagging, levels: _Floats, n_threads: int, on_progress: _OnProgress, /
    ) -> _Floats: ...

class Scoring(Enum):
    accuracy = 1
    roc_auc = 2
    neg_brier_score = 3
    r2 = 4
    neg_mean_squared_error = 5
    neg_mean_absolute_error = 6
    concordance = 7

def expected_values(forest: Forest, /) -> _Floats: ...
def shap_values(
    forest: Forest, X: Matrix, n_threads: int, on_progress: _OnProgress, /
) -> _Floats: ...
def partial_dependence(
    model: Forest | GeneralizedForest,
    X: Matrix,
    features: list[int],
    points: _Floats,
    n_threads: int,
    on_progress: _OnProgress,
    /,
) -> tuple[_Floats, _Floats]: ...
def forest_weights(
    forest: Forest, X: Matrix, X_train: Matrix, bags: Bagging, n_threads: int, /
) -> tuple[_Floats, NDArray[np.uint32], NDArray[np.int64]]: ...
def oob_permutation_importances(
    forest: Forest,
    X: Matrix,
    y: Targets,
    bags: Bagging,
    scoring: Scoring,
    seed: int,
    n_threads: int,
    on_progress: _OnProgress,
    /,
) -> _Floats: ...

# model_file.cpp

@type_check_only
class Description(TypedDict):
    estimator: bytes
    parameters: bytes
    names: list[bytes]
    columns: list[tuple[int, list[tuple[int, bytes]]]]
    classes: list[tuple[bytes, list[tuple[int, bytes]]]]
    arrays: list[tuple[bytes, str, int, list[int], bytes]]  # Name, type, item size, shape, items.
    facts: dict[bytes, bytes]

def to_bytes(forest: Forest, description: Description, n_threads: int, /) -> bytes: ...
def from_bytes(data: bytes, n_threads: int, /) -> tuple[Forest, Description]: ...
def save(forest: Forest, description: Description, path: str, n_threads: int, /) -> None: ...
def load(path: str, n_threads: int, /) -> tuple[Forest, Description]: ...

# criteria.cpp

class Criterion:
    @property
    def needs_classes(self) -> bool: ...
    @property
    def estimates_y(self) -> bool: ...
    @property
    def output_names(self) -> list[str]: ...
    def n_values(self, y: Targets, /) -> int: ...
    def reads_side_data(self, y: Targets, /) -> bool: ...
    def answers(
        self, y: Targets, cuts: NDArray[np.intp], /
    ) -> tuple[float, _Floats, _Floats, _Floats]: ...

class Gini(Criterion): ...
class Entropy(Criterion): ...
class SquaredError(Criterion): ...
class AbsoluteError(Criterion): ...
class Poisson(Criterion): ...
class Hellinger(Criterion): ...
class TreatmentEffect(Criterion): ...

class Quantile(Criterion):
    def __init__(self, level: float = ..., /) -> None: ...

class Tweedie(Criterion):
    def __init__(self, power: float = ..., /) -> None: ...

class Uplift(Criterion):
    def __init__(self, min_per_arm: float = ..., /) -> None: ...

class Huber(Criterion):
    def __init__(self, delta: float = ..., /) -> None: ...

# formula.cpp

class Operation(Enum):
    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3
    MINIMUM = 4
    MAXIMUM = 5
    COPYSIGN = 6
    HYPOT = 7
    ARCTAN2 = 8
    LESS = 9
    LESS_EQUAL = 10
    EQUAL = 11
    WHERE = 12
    SQRT = 13
    LOG = 14
    EXP = 15
    FLOOR = 16
    SIN = 17
    COS = 18
    ERF = 19

def apply_operation(operation: Operation, a: float, b: float, c: float, /) -> float: ...

class Program:
    def __init__(
        self,
        n_inputs: tuple[int, int],
        constants: Sequence[float],
        steps: Sequence[tuple[Operation, Sequence[int]]],
        outputs: Sequence[int],
        /,
    ) -> None: ...
    def run(self, first: _Floats, second: _Floats, /) -> _Floats: ...

# python_criteria.cpp, python_gradients.cpp

class PythonAdditive(Criterion):
    def __init__(self, bridge: object, /) -> None: ...
    @property
    def formula(self) -> str: ...
    @property
    def untraced(self) -> dict[str, str]: ...

class PythonGradient(Criterion):
    def __init__(self, bridge: object, /) -> None: ...
    @property
    def untraced(self) -> dict[str, str]: ...

class PythonRowwise(Criterion):
    def __init__(self, bridge: object, /) -> None: ...
    @property
    def untraced(self) -> dict[str, str]: ...

# plugin.cpp

class PluginOffer:
    @property
    def name(self) -> str: ...
    @property
    def defaults(self) -> tuple[tuple[str, float | tuple[float, ...]], ...]: ...
    def create(self, parameters: Sequence[Sequence[float]], /) -> Criterion: ...

def plugin_offers(address: int, /) -> list[PluginOffer]: ...

# growth.cpp

NO_LIMIT: int
MOST_ROWS_OR_FEATURES: int

class LeafContents(Enum):
    NOTHING = 0
    MEANS = 1

class Targets:
    def __init__(
        self,
        y: _Floats,
        n_classes: Sequence[int],
        weights: _Floats | None = None,
        side_data: _Floats | None = None,
        groups: _Groups | None = None,
    ) -> None: ...
    def checksum(self) -> int: ...

class TreeOptions:
    def __init__(
        self,
        max_depth: int,
        min_samples_split: int,
        min_samples_leaf: int,
        min_weight_fraction_leaf: float,
        min_child_fraction: float,
        max_features: int,
        max_leaf_nodes: int,
        min_impurity_decrease: float,
        ccp_alpha: float,
        monotonic_cst: Sequence[int],
        n_levels: Sequence[int],
        ordered_features: Sequence[int],
    ) -> None: ...

class ForestOptions:
    def __init__(
        self,
        n_trees: int,
        seed: int,
        tree: TreeOptions,
        bootstrap: bool,
        max_samples: int = 0,
        replace: bool = True,
        honest: bool = False,
        balance_each_tree: bool = False,
        first_tree: int = 0,
    ) -> None: ...

class Bagging:
    def __init__(
        self, n_rows: int, weights: _Floats | None, groups: _Groups | None, n_draws: int | None, /
    ) -> None: ...
    def counts(self, tree: Tree, /) -> NDArray[np.uint32]: ...

def balanced_class_weights(y: Targets, /) -> _Floats: ...
def apply_class_weights(y: Targets, class_weights: _Floats, /) -> _Floats: ...
def grow_tree(
    X: Matrix,
    y: Targets,
    criterion: Criterion,
    is_random: bool,
    options: TreeOptions,
    seed: int,
    n_threads: int,
    on_progress: _OnProgress,
    /,
) -> Forest: ...
def grow_forest(
    X: Matrix,
    y: Targets,
    criterion: Criterion,
    is_random: bool,
    options: ForestOptions,
    leaves: LeafContents,
    n_threads: int,
    on_progress: _OnProgress,
    /,
) -> Forest: ...
def out_of_bag_values(forest: Forest, X: Matrix, bags: Bagging, n_threads: int, /) -> _Floats: ...
def pruning_path(tree: Tree, /) -> tuple[_Floats, _Floats]: ...

# estimands.cpp

_Bytes: TypeAlias = NDArray[np.uint8]
_Treatment: TypeAlias = Sequence[_Floats | None]  # Received, instrument, propensity.

class Estimand:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, name: str, value: Program | Callable[[_Floats], _Floats], /) -> None: ...
    @staticmethod
    def of(criterion: Criterion, /) -> Estimand: ...
    def stored(self, forest: Forest, /) -> tuple[_Bytes, _Floats]: ...

class GeneralizedForest:
    def __init__(
        self,
        forest: Forest,
        formula: _Bytes,
        example: _Floats,
        supply: Callable[[bytes], Estimand],
        /,
    ) -> None: ...
    def predict(
        self, X: Matrix, with_errors: bool, n_threads: int, /
    ) -> tuple[_Floats, _Floats]: ...
    def predict_out_of_bag(self, X: Matrix, bags: Bagging, n_threads: int, /) -> _Floats: ...

class Residuals:
    def __init__(
        self,
        X: Matrix,
        y: Targets,
        treatment: _Treatment,
        options: TreeOptions,
        n_trees: int,
        seed: int,
        n_threads: int,
        on_progress: _OnProgress,
        /,
    ) -> None: ...
    def y(self) -> _Floats: ...
    def side_data(self) -> _Floats: ...
    def propensity(self) -> _Floats: ...
    def fewest_units(self) -> int: ...
    def is_clipped(self) -> _Bytes: ...
    def scores(self, effects: _Floats, /) -> _Floats: ...

def some_totals(forest: Forest, /) -> _Floats: ...
def r_loss(
    X: Matrix,
    y: Targets,
    treatment: _Treatment,
    effects: _Floats,
    options: TreeOptions,
    n_threads: int,
    /,
) -> float: ...
def average_effect(
    scores: _Floats,
    is_clipped: _Bytes,
    weights: _Floats | None,
    groups: _Groups | None,
    mask: NDArray[np.bool_],
    /,
) -> tuple[float, float, float]: ...

# survival.cpp

MOST_CAUSES: int

class Curve(Enum):
    SURVIVAL = 0
    CUMULATIVE_HAZARD = 1
    CUMULATIVE_INCIDENCE = 2

def timeline_of(y: Targets, /) -> tuple[_Floats, _Bytes, int]: ...
def usual_survival_leaf(has_entries: bool, /) -> int: ...
def grow_survival_trees(
    X: Matrix,
    y: Targets,
    times: _Floats,
    is_event_time: _Bytes,
    n_causes: int,
    is_random: bool,
    options: ForestOptions,
    n_threads: int,
    on_progress: _OnProgress,
    /,
) -> Forest: ...
def count_causes(forest: Forest, timeline: _Floats, /) -> int: ...
def survival_curves(
    forest: Forest, timeline: _Floats, X: Matrix, curve: Curve, times: _Floats, n_threads: int, /
) -> _Floats: ...
def node_survival(tree: Tree, /) -> NDArray[np.uint32]: ...
def concordance(y: Targets, risks: _Floats, /) -> float: ...

# exchange.cpp

def tree_from_arrays(
    arrays: dict[str, NDArray[Any]], n_levels: Sequence[int], n_classes: Sequence[int], seed: int
) -> Forest: ...
def split_rules(tree: Tree, /) -> tuple[NDArray[np.int64], _Floats]: ...
def level_orders(tree: Tree, /) -> list[tuple[int, NDArray[np.int64], _Floats, float]]: ...
def sklearn_bitsets(tree: Tree, listed: Sequence[Sequence[int]], /) -> NDArray[np.uint32]: ...
