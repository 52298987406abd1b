"""Fit forests on a Dask cluster, and predict for tables that are spread over one."""

try:
    import distributed  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError('hornbeam.dask needs Dask: pip install "hornbeam[dask]"') from error

from ._fit import fit
from ._predict import predict, predict_proba

__all__ = ["fit", "predict", "predict_proba"]
