"""Parsing of text columns as dates, in the formats of database exports and spreadsheets."""

import re
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binwright.base.arrays import Bools, Floats
from binwright.base.errors import ColumnError
from binwright.inputs.text.conventions import DateOrder, Remedies
from binwright.inputs.text.encoded import DOMINANT_SHARE, EncodedTextColumn, match_pattern

_TIME = r"(?i)[T ,:]+\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
DATE_START = re.compile(rf"(?i)\d|{_MONTH}")  # matches the start of every date
_YEAR, _DAY = r"(\d\d|\d{4})", r"(0?[1-9]|[12]\d|3[01])"
_DAY_OR_MONTH_FIRST = rf"{_DAY}-{_DAY}-{_YEAR}"
# The strptime formats for each pattern, after `_normalize_date_texts`.
_FORMATS = {
    rf"\d{{4}}-{_DAY}-{_DAY}": ["%Y-%m-%d"],
    r"(19|20)\d\d-(0[1-9]|1[0-2])": ["%Y-%m"],
    r"(0?[1-9]|1[0-2])-(19|20)\d\d": ["%m-%Y"],
    r"(19|20)\d{6}": ["%Y%m%d"],
    r"(19|20)\d{4}": ["%Y%m"],
    rf"{_DAY}-{_MONTH}-{_YEAR}": ["%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y", "%d-%B-%y"],
    rf"{_DAY}{_MONTH}{_YEAR}": ["%d%b%Y", "%d%b%y"],
    rf"{_MONTH}-{_DAY}-\d{{4}}": ["%b-%d-%Y", "%B-%d-%Y"],
    rf"{_MONTH}-{_YEAR}": ["%b-%Y", "%b-%y", "%B-%Y", "%B-%y"],
}
_FORMATS_BY_ORDER: dict[DateOrder, list[str]] = {
    "dmy": ["%d-%m-%Y", "%d-%m-%y"],
    "mdy": ["%m-%d-%Y", "%m-%d-%y"],
}
# Spreadsheet serial dates (days since the epoch) for the years 1982 to 2064.
_SERIAL, _SERIAL_EPOCH = r"[345]\d{4}(-\d{1,17})?", np.datetime64("1899-12-30")
_MIN_SERIAL_DATE = 30_000
_MIN_COMPACT_DATE = 190_001
_SAMPLE_SIZE = 2000
_MIN_COMPACT_DATE_COUNT = 4  # fewer distinct numbers can be valid dates by chance


def check_no_dates(column: EncodedTextColumn) -> None:
    """Raise if `column` holds dates. Timestamps are mostly distinct, so a sample decides."""
    if len(column.texts) > _SAMPLE_SIZE:
        codes = column.codes.drop_null().to_numpy()
        sample = column.texts.take(codes[:: len(codes) // _SAMPLE_SIZE + 1]).dictionary_encode()
        column = replace(column, texts=sample.dictionary, codes=sample.indices)
    # Arrow compiles each pattern in each call, so rule out texts such as $12.50 first.
    texts = column.trimmed.drop_null().to_pylist()
    if any(map(DATE_START.match, texts)) and is_date_column(column):
        raise make_date_error(column.column_name)


def check_no_compact_dates(name: str, numbers: Floats, remedies: Remedies) -> None:
    """Raise if a sample of `numbers` holds dates of the form 20240131 or 202401.

    A spreadsheet's serial dates resemble amounts, so they count only if `name` has the word date.
    """
    sample = numbers[:: len(numbers) // _SAMPLE_SIZE + 1]
    min_date = _MIN_SERIAL_DATE if "date" in name.lower() else _MIN_COMPACT_DATE
    if not np.count_nonzero(sample >= min_date):
        return
    # Zero, negative codes and all-nines are placeholders for a missing date.
    sample = sample[(sample > 0) & (sample != 999_999) & (sample < 99_990_000)]
    remedy = remedies.format_remedy(remedies.numerical, name)
    is_serial = len(sample) and sample.min() >= _MIN_SERIAL_DATE and sample.max() < 60_000
    if is_serial and "date" in re.split(r"[^a-z]+", re.sub(r"(?=[A-Z][a-z])", "_", name).lower()):
        raise make_date_error(name, f", or use {remedy} if {sample[0]:.0f} is not a serial date")
    if (
        not len(sample)
        or np.count_nonzero(sample >= _MIN_COMPACT_DATE) / len(sample) < DOMINANT_SHARE
    ):
        return
    year_months, days = np.divmod(np.where(sample < 1e6, sample * 100.0 + 1, sample), 100)
    years, months = np.divmod(year_months, 100)
    is_date = (years >= 1900) & (years < 2100) & np.isin(months, range(1, 13))
    dates = sample[is_date & np.isin(days, range(1, 32))]
    is_dominant = len(dates) >= DOMINANT_SHARE * len(sample)
    if is_dominant and len(np.unique(dates)) >= _MIN_COMPACT_DATE_COUNT:
        raise make_date_error(name, f", or use {remedy} if {dates[0]:.0f} is not a date")


def make_date_error(name: str, alternative: str = "") -> ColumnError:
    return ColumnError(
        name,
        "dates and times cannot be binned; derive a number, such as an age in months, or use the"
        f" column as the period{alternative}",
    )


def is_serial_date_column(column: EncodedTextColumn) -> bool:
    return column.is_dominant(match_pattern(_normalize_date_texts(column), _SERIAL))


def is_date_column(column: EncodedTextColumn) -> bool:
    patterns = "|".join([*_FORMATS, _DAY_OR_MONTH_FIRST])
    # Digit-only texts are parsed as dates only when the caller requires dates.
    date_texts = _normalize_date_texts(column)
    is_date = match_pattern(date_texts, patterns) & ~match_pattern(date_texts, r"\d+")
    # Fiscal years (2011-12, 2012-13) are labels, although some match the year-month pattern.
    return (
        column.is_dominant(is_date)
        and not (match_pattern(date_texts, r"\d{4}-\d\d") & ~is_date).any()
    )


def read_dates(column: EncodedTextColumn, order: DateOrder | None) -> pa.Array:
    """Return each row's calendar date as written, ignoring time of day and time zone."""
    date_texts = _normalize_date_texts(column).dictionary_encode()
    texts, text_indices = date_texts.dictionary, date_texts.indices.to_numpy()
    dates = np.full(len(texts), np.datetime64("NaT", "D"))
    for pattern, formats in _FORMATS.items():
        selection = match_pattern(texts, pattern)
        dates[selection] = _parse_dates(texts, selection, formats)

    selection = match_pattern(texts, _SERIAL)
    serials = pc.utf8_slice_codeunits(texts.filter(selection), 0, 5).cast(pa.int64())
    dates[selection] = _SERIAL_EPOCH + serials.to_numpy().astype("timedelta64[D]")

    selection = match_pattern(texts, _DAY_OR_MONTH_FIRST)
    dates_by_order = {
        candidate_order: _parse_dates(texts, selection, formats)
        for candidate_order, formats in _FORMATS_BY_ORDER.items()
    }
    valid_counts = {
        candidate_order: int((~np.isnat(parsed)).sum())
        for candidate_order, parsed in dates_by_order.items()
    }
    if order is None and valid_counts["dmy"] == valid_counts["mdy"]:
        differs = selection.copy()
        day_first, month_first = (dates.view(np.int64) for dates in dates_by_order.values())
        differs[selection] = day_first != month_first
        if differs.any():
            raise ColumnError(
                column.column_name,
                f"{column.describe_first(differs[text_indices])} could have the day or the month"
                f" first; {column.remedies.date_order}",
            )
    dates[selection] = dates_by_order[order or max(valid_counts, key=valid_counts.__getitem__)]

    if (invalid_mask := column.present_mask & np.isnat(dates[text_indices])).any():
        raise ColumnError(
            column.column_name,
            f"{column.describe_first(invalid_mask)} is not a date; write dates as in 2024-01-31",
        )
    return column.expand_to_rows(pa.array(dates[text_indices], pa.date32(), from_pandas=True))


def _normalize_date_texts(column: EncodedTextColumn) -> pa.Array:
    """Strip the time of day, and replace each run of punctuation by a hyphen."""
    without_time = pc.replace_substring_regex(column.trimmed, _TIME, "")
    return pc.replace_substring_regex(without_time, r"[-/., ]+", "-")


def _parse_dates(texts: pa.Array, selection: Bools, formats: list[str]) -> np.ndarray:
    def parse_date(text: str) -> date | None:
        for date_format in formats:
            try:
                return datetime.strptime(text, date_format).date()
            except ValueError:
                continue
        return None

    return np.array(
        [parse_date(text) for text in texts.filter(selection).to_pylist()], "datetime64[D]"
    )
