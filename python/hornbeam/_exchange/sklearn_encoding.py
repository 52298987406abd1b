"""The step by which an estimator of scikit-learn 1.10 turns labels into the bits of its splits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
from sklearn.utils import check_array

from .. import _core
from .._fitted.state import Fitted
from .._intake.identity import Label
from .sklearn_layout import MOST_LEVELS

_MISSING_AS_TEXT = {"nan", "None", "<NA>", "NaT"}


class Encoding:
    """For each categorical feature, the labels that scikit-learn gets and our codes for them."""

    def __init__(self, fitted: Fitted) -> None:
        columns = fitted.schema.columns
        # An empty column becomes a category without levels, so that it may hold anything.
        features = [j for j, column in enumerate(columns) if column.kind in ("category", "empty")]
        # The labels ascend, so that their positions are scikit-learn's codes.
        self.codes = {feature: _codes(fitted, feature) for feature in features}
        self.n_features = len(columns)
        self.counts = np.full(self.n_features, -1, np.intp)
        self.counts[features] = list(map(len, self.codes.values()))

    def bitsets(self, tree: _core.Tree) -> NDArray[np.uint32]:
        """Mark for each node the labels that go left."""
        listed = [list(self.codes.get(j, {}).values()) for j in range(self.n_features)]
        return _core.sklearn_bitsets(tree, listed)

    def attributes(self, is_member: bool) -> dict[str, Any]:
        """Give what scikit-learn's `fit` sets. The trees of a forest get rows already coded."""
        mask = self.counts >= 0 if self.codes else None
        preprocessor = self._preprocessor() if self.codes and not is_member else None
        encoder = preprocessor and preprocessor.named_transformers_["categorical"][-1]
        return {
            "categorical_features": mask,
            "is_categorical_": mask,
            "_categorical_counts": self.counts.copy() if self.codes else None,
            "_categorical_encoder": encoder,
            "_preprocessor": preprocessor,
        }

    def _preprocessor(self) -> ColumnTransformer:
        """Fit what `_preprocess_X` of scikit-learn does, with a step that makes cells labels."""
        as_labels = [
            (str(j), FunctionTransformer(np.asarray, kw_args={"dtype": _label_type(codes)}), [j])
            for j, codes in enumerate(self.codes.values())
        ]
        encoder = OrdinalEncoder(
            dtype=np.float32, handle_unknown="use_encoded_value", unknown_value=np.nan
        )
        as_numbers = FunctionTransformer(
            check_array, kw_args={"dtype": np.float32, "ensure_all_finite": False}
        )
        mask = self.counts >= 0
        steps = [
            ("categorical", make_pipeline(ColumnTransformer(as_labels), encoder), mask),
            ("numerical", as_numbers, ~mask),
        ]
        all_labels = np.zeros((max(1, *self.counts), self.n_features), object)
        for feature, codes in self.codes.items():
            labels = np.array(list(codes) or [np.nan], object)
            all_labels[:, feature] = np.resize(labels, len(all_labels))
        return ColumnTransformer(steps).set_output(transform="default").fit(all_labels)


def _label_type(codes: dict[Label, int]) -> type:
    """Know objects such as pandas' bins by their text, unless a missing value's text is a level."""
    is_text = any(isinstance(label, str) for label in codes)
    return str if is_text and _MISSING_AS_TEXT.isdisjoint(codes) else object


def _codes(fitted: Fitted, feature: int) -> dict[Label, int]:
    column, names = fitted.schema.columns[feature], fitted.schema.names
    codes = column.spellings(range(len(column.levels)))
    if _obstacle(codes):  # A level that always goes as missing values do may as well be unseen.
        _, told_apart = fitted.forest.ordered_levels()
        codes = column.spellings(told_apart.get(feature, ()))
    if obstacle := _obstacle(codes):
        raise ValueError(
            f"The model splits the categorical feature {names[feature] if names else feature!r} "
            f"by {obstacle}. Use to_onnx() or save()."
        )
    return dict(sorted(codes.items()))


def _obstacle(codes: dict[Label, int]) -> str | None:
    if len(codes) > MOST_LEVELS:
        return f"more than the {MOST_LEVELS} labels that a split of scikit-learn can list"
    if len({isinstance(label, str) for label in codes}) > 1:
        return "both numbers and text, which scikit-learn can't encode in one column"
    return None
