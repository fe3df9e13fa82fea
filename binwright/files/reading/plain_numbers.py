"""Fast path for numeric text columns: a single cast, when no value is ambiguous."""

import pyarrow as pa
import pyarrow.compute as pc

from binwright.base.numerals import MISSING_SPELLINGS
from binwright.files.cells import contains_bytes
from binwright.inputs.precision import MAX_EXACT_INTEGER
from binwright.inputs.text.encoded import match_pattern

_SAMPLE_ROW_COUNT = 256
_AMBIGUOUS_POINT = r"[+-]?[1-9]\d{0,2}\.\d{3}|\.|n\.a\."  # as in 1.234, or a missing value
_COMMON_MISSING_SPELLINGS = sorted(
    {case(text) for text in MISSING_SPELLINGS for case in (str, str.upper)}
)


def parse_plain_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Return `column` as floats, or None if it needs `parse_formatted_numbers`."""
    # A failing cast is slow, so each cast is tried on the first rows before the whole column.
    sample = column[:_SAMPLE_ROW_COUNT]
    numbers = None if _try_cast_to_float(sample) is None else _try_cast_to_float(column)
    if numbers is None and _try_cast_to_float(_mask_missing(sample)) is not None:
        numbers = _try_cast_to_float(_mask_missing(column))
    if numbers is None or numbers.null_count == len(column) or _has_ambiguous_point(column):
        return None
    if (pc.max(pc.abs(numbers)).as_py() or 0) >= MAX_EXACT_INTEGER:
        return None
    has_leading_zero = pc.and_(pc.greater_equal(column, "00"), pc.less(column, "0:"))
    return None if pc.any(has_leading_zero).as_py() else numbers


def _try_cast_to_float(column: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        return column.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _mask_missing(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(column, pa.array(_COMMON_MISSING_SPELLINGS)), None, column)


def _has_ambiguous_point(column: pa.ChunkedArray) -> bool:
    """Return whether the first texts that contain a point all have the form 1.234."""
    for subset in column[:_SAMPLE_ROW_COUNT], column:
        if any(contains_bytes(chunk, b".") for chunk in subset.chunks):
            has_point = pc.match_substring(subset, ".")
            texts = subset.filter(has_point)[:_SAMPLE_ROW_COUNT].combine_chunks()
            if len(texts) and not match_pattern(texts, _AMBIGUOUS_POINT).all():
                return False
            if subset is column:
                return len(texts) > 0
    return False
