"""The methods by which every estimator exports itself."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import onnx


class Exports:
    """The exporters are imported at first use, since they are slow to load or optional."""

    def to_sklearn(self: Any) -> Any:
        """Convert to scikit-learn's fitted estimator of the same name.

        It predicts the same for every float32 input. A criterion that scikit-learn lacks is
        replaced by its default, which matters only if you fit again. A quantile forest becomes a
        RandomForestRegressor, which predicts its mean.

        Returns
        -------
        estimator

        Raises
        ------
        ValueError
            If the model splits on a date, a duration or a category that scikit-learn can't
            express: any in 1.9, and in 1.10 one of over 256 levels or of both numbers and text.
        """
        from .sklearn_export import to_sklearn

        return to_sklearn(self)

    def to_onnx(self: Any) -> "onnx.ModelProto":
        """Convert to an ONNX model that computes in doubles. Needs the extra `onnx`.

        The input `X` takes the numeric features, with NaN for a gap, and `text` takes the
        categories that have text labels. A regressor gives `prediction`, and a classifier `label`
        and `probabilities`, which end in `_0`, `_1` and so on if it has several outputs.

        Returns
        -------
        onnx.ModelProto
        """
        from .onnx_export import to_onnx

        return to_onnx(self)
