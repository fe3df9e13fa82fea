"""Recognition and formatting of numbers as text."""

import re

MISSING_SPELLINGS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "-", "?", "."}
)
_NUMERAL = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.I | re.ASCII)
_CODE = re.compile(r"0\d")


def is_missing_text(text: str) -> bool:
    return text.strip().lower() in MISSING_SPELLINGS


def is_numeral(text: str) -> bool:
    return _NUMERAL.fullmatch(text.strip()) is not None


def is_code(text: str) -> bool:
    """Return whether `text` has a leading zero, as in `007`, which indicates a code."""
    return _CODE.match(text.strip()) is not None


def format_exact_number(number: float) -> str:
    """Return the shortest text that parses to exactly `number`."""
    return repr(float(number) + 0.0).removesuffix(".0")
