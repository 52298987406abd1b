"""R's ranger behind the few scikit-learn methods that compare.py calls."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from r_process import RProcess


class RangerForest:
    """Fully grown trees, in an R process."""

    def __init__(
        self,
        *,
        is_classification: bool,
        n_estimators: int,
        max_features: int,
        min_samples_leaf: int,
        n_jobs: int,
        random_state: int,
    ) -> None:
        self.is_classification = is_classification
        self.threads = f"num.threads = {n_jobs}"
        # ranger takes a seed of 0 for none.
        self.settings = (
            f"num.trees = {n_estimators}, mtry = {max_features}, seed = {random_state + 1}, "
            f"min.node.size = {min_samples_leaf}, classification = {str(is_classification).upper()}"
        )
        self.r = RProcess()

    def fit(self, X: NDArray, y: NDArray) -> Self:
        data = f"x = {self.r.name(X)}, y = c({self.r.name(y)})"
        quiet = "oob.error = FALSE, verbose = FALSE"
        self.r.ask(f"model <- ranger::ranger({data}, {self.settings}, {self.threads}, {quiet}); 0")
        return self

    def predict(self, X: NDArray) -> NDArray:
        numbers = self.r.numbers(f"predict(model, {self.r.name(X)}, {self.threads})$predictions")
        return numbers.astype(np.int64) if self.is_classification else numbers

    def count_nodes(self) -> int:
        return int(self.r.ask("sum(lengths(model$forest$split.varIDs))"))
