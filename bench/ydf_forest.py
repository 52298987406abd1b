"""YDF's random forest behind the few scikit-learn methods that compare.py calls."""

from typing import Self

import numpy as np
import ydf
from numpy.typing import NDArray


def _columns(X: NDArray) -> dict[str, NDArray]:
    return {f"x{index}": column for index, column in enumerate(X.T)}


class YdfForest:
    """A forest set up as scikit-learn's, except that YDF splits classes by entropy, not Gini."""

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
        self.n_jobs = n_jobs
        self.learner = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if is_classification else ydf.Task.REGRESSION,
            num_trees=n_estimators,
            num_candidate_attributes=max_features,
            min_examples=min_samples_leaf,
            max_depth=-1,
            winner_take_all=False,
            compute_oob_performances=False,
            num_threads=n_jobs,
            random_seed=random_state,
        )

    def fit(self, X: NDArray, y: NDArray) -> Self:
        self.model = self.learner.train({**_columns(X), "y": y}, verbose=0)
        return self

    def predict(self, X: NDArray) -> NDArray:
        if self.is_classification:
            return self.model.predict_class(_columns(X), num_threads=self.n_jobs).astype(np.int64)
        return self.model.predict(_columns(X), num_threads=self.n_jobs)

    def count_nodes(self) -> int:
        return self.model.num_nodes()
