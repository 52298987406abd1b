"""The tables that the benchmarks time: generated ones, or a file of the user's."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import make_classification, make_friedman1


@dataclass(frozen=True)
class Table:
    """Features as float32, which no library needs to convert, and class indices or real targets."""

    name: str
    X: NDArray[np.float32]
    y: NDArray[np.int64] | NDArray[np.float64]
    is_classification: bool


def _classes(n_rows: int, n_classes: int, decimals: int) -> tuple[NDArray, NDArray]:
    X, y = make_classification(n_rows, 30, n_informative=12, n_classes=n_classes, random_state=0)
    return X.round(decimals), y


GENERATORS = {
    "binary": partial(_classes, n_classes=2, decimals=6),
    "multiclass": partial(_classes, n_classes=10, decimals=6),
    "few-values": partial(_classes, n_classes=2, decimals=0),
    "regression": partial(make_friedman1, n_features=10, noise=1.0, random_state=0),
}


def generate_table(name: str, n_rows: int) -> Table:
    X, y = GENERATORS[name](n_rows)
    return Table(name, X.astype(np.float32), y, is_classification=y.dtype.kind == "i")


def as_numbers(column: pd.Series) -> pd.Series:
    """Turn text and dates into ordered codes, and a missing number into the median."""
    if not pd.api.types.is_numeric_dtype(column):
        return pd.Series(pd.factorize(column, sort=True)[0], index=column.index)
    numbers = column.astype(np.float64)
    return numbers.fillna(numbers.median())


def read_frame(path: Path, target: str, *, is_classification: bool) -> tuple[pd.DataFrame, NDArray]:
    """Read a Parquet or CSV file, less the rows without a target and the empty columns."""
    frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    if target not in frame:
        raise ValueError(f"{path} has no column {target!r}; it has {list(frame.columns)}")
    frame = frame.dropna(subset=[target])
    labels = frame.pop(target)
    if is_classification:
        y = pd.factorize(labels, sort=True)[0]
    elif pd.api.types.is_numeric_dtype(labels):
        y = labels.to_numpy(np.float64)
    else:
        raise ValueError(f"column {target!r} is not numeric, so regression can't predict it")
    return frame.dropna(axis="columns", how="all"), y


def read_table(path: Path, target: str, *, is_classification: bool) -> Table:
    """Read a file as numbers, since the libraries differ on categories and missing values."""
    frame, y = read_frame(path, target, is_classification=is_classification)
    return Table(path.stem, frame.apply(as_numbers).to_numpy(np.float32), y, is_classification)
