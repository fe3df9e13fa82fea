"""Conversion of special values and cuts to the precision of a numerical column."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from binwright.base.arrays import Floats, Level
from binwright.base.numerals import is_numeral
from binwright.inputs.levels import convert_to_level

MAX_EXACT_INTEGER = 2.0**53


def parse_special_numbers(special: tuple[Level, ...]) -> tuple[Level, ...]:
    """Return the distinct special values that are numbers or numerals, as numbers."""
    numbers = (value for value in special if not isinstance(value, str) or is_numeral(value))
    levels = (convert_to_level(float(value)) for value in numbers)
    return tuple(dict.fromkeys(level for level in levels if level is not None))


def parse_special_codes(special: tuple[Level, ...]) -> tuple[Level, ...]:
    """Return the distinct special values of a numerical column: numbers, and text codes."""
    codes: list[Level] = []
    for value in special:
        codes += get_text_codes([value]) or parse_special_numbers((value,))
    return tuple(dict.fromkeys(codes))


def get_text_codes(special: Iterable[object]) -> list[str]:
    """Return the trimmed special values that are neither numbers nor numerals."""
    texts = (value.strip() for value in special if isinstance(value, str))
    return [text for text in texts if text and not is_numeral(text)]


def encode_text_code(code: str) -> float:
    """Return the sentinel that represents a text code, such as NOHIT, in a column of floats.

    Sentinels lie below -1e308, and depend on the text alone, so that batches agree on them.
    """
    digest = blake2b(code.strip().encode(errors="replace"), digest_size=6).digest()
    return -1e308 * (1 + int.from_bytes(digest) / 2**49)


def round_to_precision(numbers: tuple[Level, ...], single_precision: bool) -> Floats:
    """Round to float32 if `single_precision`, so that a float32 0.1 equals the cut 0.1."""
    exact = np.array(
        [encode_text_code(value) if isinstance(value, str) else value for value in numbers],
        np.float64,
    )
    if not single_precision:
        return exact
    with np.errstate(over="ignore"):
        rounded = exact.astype(np.float32).astype(np.float64)
    return np.where(np.isinf(rounded), exact, rounded)
