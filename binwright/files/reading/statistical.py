"""Readers for the data files of SAS and Stata.

They use ReadStat, because pandas returns the rows that SAS has marked as deleted, and ignores the
encoding of an old Stata file. ReadStat recognises few date formats, so dates are converted here.
"""

import codecs
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from binwright.base.errors import BinwrightError
from binwright.files.cells import cast_to_text
from binwright.files.reading.options import ReadOptions
from binwright.files.reading.raw_table import RawTable

_EPOCH_YEAR = np.datetime64("1960")
_WEEKS_PER_YEAR = 52  # Stata adds the remaining days to the last week
# The time unit of the numbers whose display format starts with each pattern; the first one applies.
_TIME_UNIT_BY_FORMAT = {
    r"DATETIME|M?D.*AMPM|DT|NLDATM|EURDFDT|([BE]|IS)8601(D[NTXZ]|LX)": "s",
    r"DATE|DDMMYY|MMDDYY|MMYY|YY|MONYY|MONNAME|DOWNAME|JUL|WEEK|WORDDAT|NLDATE|EURDF|MINGUO|NENGO"
    r"|([BE]|IS)8601DA|(DAY|MONTH|QTRR?|YEAR)\d*\.?$": "D",
    r"%-?t[cC]": "ms",
    r"%-?t?d": "D",
    r"%-?tw": "W",
    r"%-?tm": "M",
    r"%-?tq": "3M",
    r"%-?th": "6M",
}
_ARROW_TYPES = {"string": pa.string(), "float": pa.float32(), "double": pa.float64()}


def read_sas(path: Path, expected_columns: Collection[str], options: ReadOptions) -> RawTable:
    """Read a .sas7bdat file, in the encoding that its header declares unless one is given."""
    encoding = None if options.encoding == ReadOptions.encoding else options.encoding
    return _read_file("SAS", pyreadstat.read_sas7bdat, path, encoding)


def read_stata(path: Path, expected_columns: Collection[str], options: ReadOptions) -> RawTable:
    """Read a .dta file. A value that has a value label is read as that label."""
    table = _read_file("Stata", pyreadstat.read_dta, path, options.encoding)
    # The value labels come last, and ReadStat ignores them if they are cut off.
    with pa.memory_map(str(path)) as file:
        head, tail = file.read(16), file.read_at(16, file.size() - 16)
    if head.startswith(b"<stata_dta>") and b"</stata_dta>" not in tail:
        raise BinwrightError("not a readable Stata file (its end is missing); copy it again")
    return table


def _read_file(
    format_name: str, read_columns: Callable[..., Any], path: Path, encoding: str | None
) -> RawTable:
    try:
        columns, metadata = read_columns(
            path,
            encoding=encoding and codecs.lookup(encoding).name,
            disable_datetime_conversion=True,
            output_format="dict",
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, LookupError) as error:
        is_encoding_error = isinstance(error, UnicodeError) or "encoding" in str(error)
        remedy = "; specify the encoding, as in --encoding cp1252" if is_encoding_error else ""
        raise BinwrightError(f"not a readable {format_name} file ({error}){remedy}") from error
    for name, values in columns.items():
        array = pa.array(values, _ARROW_TYPES.get(metadata.readstat_variable_types[name], "int64"))
        unit = _find_time_unit(metadata.original_variable_types[name] or "")
        if unit and array.type != pa.string():
            columns[name] = _convert_times(array, unit)
        else:
            columns[name] = _apply_labels(array, metadata.variable_value_labels.get(name, {}))
    return RawTable(pa.table(columns))


def _find_time_unit(display_format: str) -> str | None:
    pairs = _TIME_UNIT_BY_FORMAT.items()
    return next((unit for pattern, unit in pairs if re.match(pattern, display_format)), None)


def _convert_times(numbers: pa.Array, unit: str) -> pa.Array:
    """Return the timestamps that lie `numbers` units after the start of 1960."""
    counts = np.floor(numbers.cast(pa.float64()).to_numpy(zero_copy_only=False))
    origin: Any = _EPOCH_YEAR
    if unit == "W":
        years, weeks = np.divmod(counts, _WEEKS_PER_YEAR)
        origin, counts, unit = origin + years.astype("timedelta64[Y]"), 7 * weeks, "D"
    return pa.array((origin + counts.astype(f"timedelta64[{unit}]")).astype("datetime64[ms]"))


def _apply_labels(values: pa.Array, labels: Mapping[Any, str]) -> pa.Array:
    """Replace the labelled values by their labels, and then write the others as text."""
    # A key such as "a" labels the missing value `.a`.
    labels = {code: text for code, text in labels.items() if not isinstance(code, str) and text}
    if not labels:
        return values
    indices = pc.index_in(values.cast(pa.float64()), pa.array(list(labels), pa.float64()))
    if indices.null_count == len(values):
        return values
    return pc.coalesce(pa.array(labels.values()).take(indices), cast_to_text(values))
