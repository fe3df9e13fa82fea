"""Read a target of a declared type, with the weights, periods and clusters of its rows."""

from typing import Any, Literal

from binwright.aggregation.continuous_data import ContinuousData
from binwright.aggregation.multiclass_data import MulticlassData
from binwright.aggregation.row_data import RowData, read_row_fields
from binwright.aggregation.target_data import TargetData
from binwright.base.errors import BinwrightError
from binwright.inputs.nonbinary_targets import (
    find_class_index,
    read_continuous_target,
    read_multiclass_target,
)
from binwright.inputs.weights import WeightKind

type TargetType = Literal["binary", "continuous", "multiclass"]

TARGET_TYPES = ("binary", "continuous", "multiclass")


def read_target(
    y: Any,
    target_type: str,
    event: Any = None,
    weights: Any = None,
    period: Any = None,
    *,
    weight_kind: WeightKind = "sampling",
    cluster: Any = None,
) -> RowData[Any]:
    """Validate `y` as a target of `target_type`, which is never inferred from the values."""
    if target_type == "binary":
        return TargetData.from_columns(
            y, event, weights, period, weight_kind=weight_kind, cluster=cluster
        )
    if target_type == "continuous":
        if event is not None:
            raise BinwrightError(f"event={event!r} does not apply to a continuous target; omit it")
        values = read_continuous_target(y)
        fields = read_row_fields(len(values), weights, period, weight_kind, cluster)
        return ContinuousData(values, **fields)
    codes, classes = read_multiclass_target(y)
    fields = read_row_fields(len(codes), weights, period, weight_kind, cluster)
    event_index = None if event is None else find_class_index(classes, event)
    return MulticlassData(codes, **fields, classes=classes, event_index=event_index)
