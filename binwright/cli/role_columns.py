"""Parsing of the columns that are not features: the target, weights, clusters and periods."""

from typing import TYPE_CHECKING, Any

from binwright.base.errors import ColumnError
from binwright.cli.labels import check_label_options, choose_spellings
from binwright.cli.options import LabelOptions, PeriodOptions
from binwright.inputs.labels import casefold_label

if TYPE_CHECKING:
    from binwright.files.reading.source import TableSource


def read_event_column(source: TableSource, target: str, labels: LabelOptions) -> Any:
    from binwright.files.reading.target import compute_event_mask

    return compute_event_mask(source.read_text(target), labels.event or (), labels.non_event or ())


def read_nonbinary_column(
    source: TableSource, name: str, labels: LabelOptions, target_type: str
) -> Any:
    """Return the numbers or class labels of the column `name`, as a named pandas Series."""
    import pandas as pd

    check_label_options(labels, target_type)
    if target_type == "continuous":
        values = source.read_column(name, "numerical").to_pandas()
    else:
        values = _read_classes(source, name)
    if (is_missing := values.isna().to_numpy()).any():
        raise ColumnError(
            name,
            f"the target is missing in {is_missing.sum():,} of the rows, first in data row "
            f"{source.row_numbers[is_missing.argmax()]:,}; fill in or remove such rows",
        )
    return pd.Series(values, name=name)


def read_weight_column(source: TableSource, name: str | None) -> Any:
    if name is None:
        return None
    weights = source.read_column(name, "numerical").to_numpy(zero_copy_only=False).astype(float)
    if (invalid_mask := ~((weights >= 0) & (weights < float("inf")))).any():
        row_index = int(invalid_mask.argmax())
        problem = "negative" if weights[row_index] < 0 else "missing or infinite"
        row_number = source.row_numbers[row_index]
        raise ColumnError(name, f"the weight in data row {row_number:,} is {problem}")
    return weights


def read_cluster_column(source: TableSource, name: str | None) -> Any:
    """Return each row's cluster label as text, so that long or zero-padded ids stay distinct."""
    if name is None:
        return None
    from binwright.aggregation.evidence import read_clusters

    text = source.read_text(name)
    labels = text.expand_to_rows(text.trimmed).to_pandas().rename(name)
    return read_clusters(labels.where(labels != ""))


def read_period_column(source: TableSource, periods: PeriodOptions | None) -> Any:
    """Return each row's period: the column's label, or the calendar period of its date."""
    if periods is None or periods.period is None:
        return None
    from binwright.core.periods import calendar_labels

    dates = source.read_dates(periods.period, required=periods.period_unit is not None)
    values = source.read_column(periods.period, "categorical") if dates is None else dates
    if values.null_count:
        row_number = source.row_numbers[values.is_null().to_numpy(zero_copy_only=False).argmax()]
        raise ColumnError(periods.period, f"the period is missing in data row {row_number:,}")
    if dates is None and source.read_order(periods.period):
        return source.get_raw_column(periods.period)
    return values if dates is None else calendar_labels(dates, periods.period_unit or "year")


def _read_classes(source: TableSource, name: str) -> Any:
    """Read labels. Spellings that differ by case or spaces become the most frequent of them."""
    labels = source.read_column(name, "categorical").to_pandas().astype(object)
    row_counts = labels.value_counts().to_dict()
    spellings = choose_spellings(row_counts)
    return labels.map({label: spellings[casefold_label(label)] for label in row_counts})
