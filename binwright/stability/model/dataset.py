"""The features and target of a model, in a canonical row order."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from binwright.base.arrays import Bools, Ints
from binwright.base.errors import BinwrightError, format_values
from binwright.base.validation import check_equal_lengths
from binwright.inputs.alignment import check_row_order
from binwright.inputs.frames import get_columns
from binwright.inputs.target import read_events
from binwright.inputs.vectors import convert_to_vector


@dataclass(frozen=True)
class ModelDataset:
    X: pd.DataFrame
    y: Ints  # all 0 if there is no target

    @classmethod
    def from_table(cls, X: Any, y: Any, event: Any, features: list[str] | None = None) -> Self:
        """Read the rows and sort them by a content hash, so that the input order has no effect."""
        check_row_order(X=X, y=y)
        frame = _convert_to_pandas(X)
        if features is not None:
            if unmatched_columns := sorted(set(features) ^ set(frame)):
                raise BinwrightError(
                    "X_train and X_holdout must have the same columns, "
                    f"but only one has {format_values(unmatched_columns)}"
                )
            frame = frame[features]
        if frame.empty:
            raise BinwrightError(
                f"X must have at least one row and one feature, but has shape {frame.shape}"
            )
        labels = np.zeros(len(frame), bool) if y is None else read_events(y, event)
        check_equal_lengths({"X": len(frame), "y": len(labels)})
        order = np.lexsort((labels, pd.util.hash_pandas_object(frame, index=False).to_numpy()))
        return cls(frame, labels.astype(np.int64))[order]

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(self.X.iloc[rows].reset_index(drop=True), self.y[rows])

    def __add__(self, other: ModelDataset) -> ModelDataset:
        categorical_types = dict.fromkeys(self.X.select_dtypes("category"), "category")
        stacked = pd.concat([self.X, other.X], ignore_index=True).astype(categorical_types)
        return ModelDataset(stacked, np.append(self.y, other.y))


def _convert_to_pandas(X: Any) -> pd.DataFrame:
    columns = get_columns(X)
    if isinstance(X, pd.DataFrame):
        return X.set_axis(list(columns), axis=1)
    vectors = {name: convert_to_vector(column, name) for name, column in columns.items()}
    check_equal_lengths({f"column {name!r}": len(vector) for name, vector in vectors.items()})
    frame = pd.DataFrame(
        {
            name: vector.to_pandas() if isinstance(vector, pa.ChunkedArray) else vector
            for name, vector in vectors.items()
        }
    )
    return frame.infer_objects()
