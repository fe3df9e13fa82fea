"""Type inference and parsing for a column that holds text."""

import re
from collections.abc import Collection, Sequence
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binwright.base.arrays import Level
from binwright.base.numerals import is_code, is_missing_text, is_numeral
from binwright.inputs.labels import BOOLEAN_SPELLINGS
from binwright.inputs.levels import LevelColumn
from binwright.inputs.precision import encode_text_code
from binwright.inputs.text.dates import DATE_START, check_no_dates
from binwright.inputs.text.encoded import MAX_CODE_COUNT, EncodedTextColumn
from binwright.inputs.text.numbers import (
    NUMBER_START,
    MarkResolver,
    ParsedTexts,
    parse_formatted_numbers,
)

_MIN_DISTINCT_AMOUNTS = 100
_MIN_IDENTIFIER_DIGITS = 7
_START_LENGTH = 4  # the characters that decide whether `NUMBER_START` or `DATE_START` matches
_DIGIT = re.compile(r"[0-9]")


def parse_text_numbers(
    column: EncodedTextColumn,
    resolve_mark: MarkResolver,
    required: bool,
    text_codes: Collection[str] = (),
) -> ParsedTexts | None:
    """Parse each distinct text, with the sentinels of `text_codes`; return None for levels.

    Unless `required`, the type is inferred, and a column of dates raises ColumnError.
    """
    regular_column = column.mask_texts(text_codes) if text_codes else column
    if not required:
        check_no_dates(regular_column)
    parsed = parse_formatted_numbers(regular_column, resolve_mark, required)
    if parsed is None or not text_codes:
        return parsed
    sentinels = pa.array([encode_text_code(code) for code in text_codes])
    code_indices = pc.index_in(column.trimmed, pa.array([code.strip() for code in text_codes]))
    numbers = parsed.numbers.cast(pa.float64(), safe=False)
    return parsed._replace(numbers=pc.coalesce(sentinels.take(code_indices), numbers))


def is_declared_text(column: LevelColumn, text_codes: Collection[str]) -> bool:
    """Return whether the levels of an in-memory column need no parsing.

    Unlike a CSV file, such a column has a data type. Numerals stored as text are codes, unless
    their format or a token such as `NA` explains why they are text, or they are clearly amounts.
    """
    texts = [level.strip() for level in column.levels if isinstance(level, str)]
    has_numbers = not {int, float}.isdisjoint(map(type, column.levels))
    if not texts or not (has_numbers or _DIGIT.search("".join(texts))):
        return True
    # Arrow compiles a pattern in each call, which takes longer than binning a small column.
    starts = {text[:_START_LENGTH] for text in texts}
    if not (
        has_numbers or any(map(NUMBER_START.match, starts)) or any(map(DATE_START.match, starts))
    ):
        return True
    if all(map(is_numeral, texts)):
        return any(map(is_code, texts)) or not (has_numbers or _are_amounts(texts))
    # A few numerals beside words, as in 1, 2 and "other", are levels.
    return len(column.levels) <= MAX_CODE_COUNT and any(
        not (is_numeral(text) or _DIGIT.search(text) or is_missing_text(text) or text in text_codes)
        for text in texts
    )


def _are_amounts(numerals: Sequence[str]) -> bool:
    """Return whether there are many numerals of varying length, unlike codes such as 47.11."""
    if len(numerals) <= MAX_CODE_COUNT or len(set(map(len, numerals))) == 1:
        return False
    if not all(map(str.isdigit, numerals)):
        return True
    if median(map(len, numerals)) >= _MIN_IDENTIFIER_DIGITS:
        return False
    # Serial codes are dense in their range, whereas amounts are sparse.
    return len(numerals) > _MIN_DISTINCT_AMOUNTS and max(map(float, numerals)) > 10 * len(numerals)


def parse_plain_levels(levels: Sequence[Level | None]) -> list[float] | None:
    """Return `levels` as floats if each is a plain number, a boolean or blank; else None."""
    numbers: list[float] = []
    for level in levels:
        if not isinstance(level, str):
            numbers.append(np.nan if level is None else level)
        elif len(levels) <= MAX_CODE_COUNT and is_numeral(level) and level.strip()[-4:-3] != ".":
            numbers.append(float(level))
        elif (flag := BOOLEAN_SPELLINGS.get(level.strip().lower())) is not None:
            numbers.append(flag)
        elif len(levels) <= MAX_CODE_COUNT and not level.strip():
            numbers.append(np.nan)
        else:
            return None
    return numbers
