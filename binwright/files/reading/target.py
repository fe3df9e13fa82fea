"""Parsing of the target column with the labels of `--event`, `--non-event` and `--exclude`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from binwright.base.arrays import Bools
from binwright.base.errors import ColumnError
from binwright.inputs.labels import casefold_label, resolve_event_keys
from binwright.inputs.text.encoded import EncodedTextColumn

_MULTICLASS_REMEDY = (
    "repeat --event for each event label or, if there is only one, repeat --non-event for each of"
    " the others. --exclude leaves out a label, and `fit --target-type` takes a continuous or"
    " multiclass target"
)


def compute_event_mask(
    column: EncodedTextColumn, events: Sequence[str] = (), non_events: Sequence[str] = ()
) -> Bools:
    """Return True for each event row. Labels are compared by `casefold_label`."""
    texts = column.trimmed.to_pylist()
    keys = list(map(casefold_label, texts))
    declared_keys = set(map(casefold_label, (*events, *non_events)))
    is_declared = np.array([key in declared_keys for key in keys], np.bool_)
    _check_no_missing_labels(column, ~column.present_mask & ~is_declared)

    is_ambiguous = len(declared_keys) <= 1 and declared_keys <= set(keys)
    event_keys = resolve_event_keys(
        column.column_name,
        [texts[index] for index in np.argsort(-column.counts, kind="stable")],
        events or None,
        non_events,
        key=casefold_label,
        event_option="--event",
        non_event_option="--non-event",
        multiclass_remedy=_MULTICLASS_REMEDY if is_ambiguous else None,
    )
    return np.array([key in event_keys for key in keys])[column.codes.to_numpy()]


def count_labels(column: EncodedTextColumn) -> Counter[str]:
    """Return the row count of each trimmed text. A null is the empty text."""
    row_counts = Counter({"": column.codes.null_count})
    for text, count in zip(column.trimmed.to_pylist(), column.counts.tolist(), strict=True):
        row_counts[text] += count
    return +row_counts


def match_labels(column: EncodedTextColumn, labels: Sequence[str]) -> Bools:
    """Return True for each row that has one of `labels`. The empty label matches a null."""
    keys = set(map(casefold_label, labels))
    texts = [*column.trimmed.to_pylist(), ""]
    return _expand_text_mask(column, np.array([casefold_label(text) in keys for text in texts]))


def _expand_text_mask(column: EncodedTextColumn, text_mask: Bools) -> Bools:
    """Map `text_mask`, whose last item stands for null, to the rows."""
    return text_mask[column.codes.fill_null(len(column.texts)).to_numpy()]


def _check_no_missing_labels(column: EncodedTextColumn, missing_texts: Bools) -> None:
    missing_rows = _expand_text_mask(column, np.append(missing_texts, True))
    if not (count := int(missing_rows.sum())):
        return
    reason = "the target is missing"
    if column.row_offset is not None:
        reason += (
            f" in {count:,} {'row' if count == 1 else 'rows'}, first in data row"
            f" {column.get_row_number(int(missing_rows.argmax())):,}"
        )
    text = column.get_first_text(missing_texts) if missing_texts.any() else ""
    reason += f"; fill in or remove such rows, as --exclude {text!r} does"
    if text:
        reason += f", or if {text!r} is a label, name it with --event or --non-event"
    raise ColumnError(column.column_name, reason)
