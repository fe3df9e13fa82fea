"""Period labels for each row, from labels or from dates grouped by a calendar unit."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from binwright.base.arrays import Ints, Level
from binwright.base.errors import BinwrightError, ColumnError, make_unknown_name_error
from binwright.base.numerals import is_numeral
from binwright.core.layout import NamedLayout
from binwright.inputs.columns import infer_value_type
from binwright.inputs.levels import LevelColumn, get_natural_sort_key, read_levels
from binwright.inputs.text.conventions import DateOrder
from binwright.inputs.text.dates import is_date_column, read_dates
from binwright.inputs.text.encoded import EncodedTextColumn, match_pattern
from binwright.inputs.vectors import convert_to_vector, get_series_name

type CalendarUnit = Literal["month", "quarter", "year"]

MAX_PERIODS = 500
_MONTHS_PER_UNIT = {"month": 1, "quarter": 3, "year": 12}
_MONTH_LABEL = r"\d{4}-\d\d|\pL+[-/ ]\d\d|"
_MONTH_NAMES = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTH_NAME = re.compile(rf"(?i)(?<![a-z])(?:{_MONTH_NAMES})(?![a-z])")
_MONTH_NUMBERS = {name[:3]: str(number) for number, name in enumerate(_MONTH_NAMES.split("|"), 1)}
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_MONTH_YEAR = re.compile(r"(0?[1-9]|1[0-2])((?:19|20)\d\d)")  # as a number, such as 122023
# A part of a year that is followed by a two-digit year: Jan-24, W52-23, Q1 FY24/25 or 1H24.
_SHORT_YEAR_LABEL = re.compile(
    rf"(?i)({_MONTH_NAMES}|[QHMW]\d\d?(?!\d)|\d[QH])[\W_]*(?:FY)?(\d\d)(?:/\d\d)?"
)
# The start of a label whose first number is a year: 2024 1, FY24 Q1, Year 2 Q1 or 24Q1.
_LEADING_YEAR = re.compile(rf"(?i){_YEAR.pattern}|(?:FY|Y|year)[\W_]*\d|\d\d[\W_]*[QHMW]\d")


def calendar_labels(
    dates: Any, unit: CalendarUnit, date_order: DateOrder | None = None
) -> pd.Categorical:
    """Convert dates to period labels that sort in chronological order.

    Parameters
    ----------
    dates : array-like of dates or timestamps
        A list or a NumPy, pandas, Polars or Arrow column. Text and numbers such as 20210331 are
        parsed as in a file.
    unit : {"month", "quarter", "year"}
        The labels have the form `2021-03`, `2021Q1` or `2021`.
    date_order : "dmy" or "mdy", optional
        The order of day and month in text that is valid in both orders.

    Returns
    -------
    pandas.Categorical
        One label for each row; missing where the date is missing.

    Examples
    --------
    >>> import pandas as pd
    >>> list(calendar_labels(pd.to_datetime(["2021-03-31", "2021-04-01"]), "quarter"))
    ['2021Q1', '2021Q2']
    """
    if unit not in _MONTHS_PER_UNIT:
        raise make_unknown_name_error("calendar unit", unit, _MONTHS_PER_UNIT)
    name = get_series_name(dates, "period")
    vector = convert_to_vector(dates, name)
    if infer_value_type(vector) != "times":
        texts = EncodedTextColumn.from_levels(name, read_levels(vector, name))
        try:
            vector = pa.chunked_array([read_dates(texts, date_order)])
        except ColumnError as error:
            raise BinwrightError(
                f"period {name!r} holds no dates that can be grouped by {unit}: {error.reason}"
            ) from error
    if isinstance(vector, pa.ChunkedArray):
        vector = vector.to_pandas(date_as_object=False)
    # Drop the time zone without converting, so that months follow the local calendar.
    timestamps = pd.DatetimeIndex(vector).tz_localize(None)
    months = timestamps.to_numpy().astype("datetime64[M]")
    codes, period_numbers = pd.factorize(months.view(np.int64) // _MONTHS_PER_UNIT[unit], sort=True)
    if np.isnat(months).any():
        codes, period_numbers = codes - 1, period_numbers[1:]
    labels = [
        _format_period_label(int(period_number) * _MONTHS_PER_UNIT[unit], unit)
        for period_number in period_numbers
    ]
    return pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))


def _format_period_label(months_since_1970: int, unit: CalendarUnit) -> str:
    year, month = divmod(months_since_1970 + 1970 * 12, 12)
    suffix = {"month": f"-{month + 1:02}", "quarter": f"Q{month // 3 + 1}", "year": ""}[unit]
    return f"{year:04}{suffix}"


def get_date_order(binnings: Mapping[str, NamedLayout]) -> DateOrder | None:
    """Return the order of day and month that was declared for the training file, if any."""
    orders = (binning.layout.text_format.date_order for binning in binnings.values())
    return next(filter(None, orders), None)


def holds_dates(values: Any, name: str) -> bool:
    """Return whether `values` are dates, also as text. Labels such as 2021-03 or Jan-24 are not."""
    vector = convert_to_vector(values, name)
    if (value_type := infer_value_type(vector)) != "levels":
        return value_type == "times"
    texts = EncodedTextColumn.from_levels(name, read_levels(vector, name))
    return not match_pattern(texts.trimmed, _MONTH_LABEL).all() and is_date_column(texts)


def read_periods(
    values: Any, date_order: DateOrder | None = None, order: Sequence[Level] | None = None
) -> tuple[Ints, tuple[Level, ...]]:
    """Return each row's period index and the labels, in declared or chronological order.

    `order` replaces the order that the data type declares. Dates are grouped by year.
    """
    name = get_series_name(values, "period")
    if holds_dates(values, name):
        values = calendar_labels(values, "year", date_order)
    return _encode_sorted_periods(read_levels(convert_to_vector(values, name), name), name, order)


def _encode_sorted_periods(
    column: LevelColumn, name: str, order: Sequence[Level] | None
) -> tuple[Ints, tuple[Level, ...]]:
    row_counts = column.count_observed_levels()
    if missing_count := row_counts.get(None):
        raise BinwrightError(
            f"period {name!r} is missing in {missing_count} rows; fill or drop them"
        )
    used_labels = {label for label in row_counts if label is not None}
    order = order or column.order
    if not (order and used_labels.issubset(order)):
        order = _sort_chronologically(list(used_labels))
    labels = [label for label in order if label in used_labels]
    if len(labels) > MAX_PERIODS:
        raise BinwrightError(
            f"period {name!r} has {len(labels)} labels, over the limit of {MAX_PERIODS}; "
            "group it by month, quarter or year, as calendar_labels does"
        )
    return column.encode_rows(labels, np.int16), tuple(labels)


def have_chronological_order(labels: Sequence[Level]) -> bool:
    """Return whether the numbers and month names in `labels` determine their order."""
    texts = list(map(_normalize_period_label, labels))
    if len({re.sub(r"[\W\d_]", "", text).casefold() for text in texts}) != 1:
        return False
    if all(_MONTH_NAME.fullmatch(str(label)) for label in labels):
        return not {"1", "12"}.issubset(texts)  # without a year, either can be the earlier one
    # Either number of a label such as 12/23 can be the year.
    return all(
        is_numeral(text) or len(re.findall(r"\d+", text)) < 2 or _LEADING_YEAR.match(text)
        for text in texts
    )


def _sort_chronologically(labels: Sequence[Level]) -> list[Level]:
    # Every label must match, because a single day number such as 42005 can match by chance.
    matches = {label: match for label in labels if (match := _MONTH_YEAR.fullmatch(str(label)))}
    if len(matches) == len(labels):
        return sorted(
            labels, key=lambda label: (matches[label][2], int(matches[label][1]), str(label))
        )
    return sorted(labels, key=_get_chronological_sort_key)


def _get_chronological_sort_key(label: Level) -> tuple[Any, ...]:
    text = label if not isinstance(label, str) else _normalize_period_label(label)
    return *get_natural_sort_key(text), str(label)


def _normalize_period_label(label: Level) -> str:
    """Put the year first, and replace a month name by its number: `Feb-24` gives `2024 2`."""
    text = str(label)
    if is_numeral(text):
        return text
    if match := _SHORT_YEAR_LABEL.fullmatch(text):
        text = f"{datetime.strptime(match[2], '%y').year} {match[1]}"
    elif match := _YEAR.search(text):
        text = " ".join([match[0], *re.findall(r"[^\W_]+", _YEAR.sub(" ", text, count=1))])
    return _MONTH_NAME.sub(lambda name: _MONTH_NUMBERS[name[0][:3].lower()], text)
