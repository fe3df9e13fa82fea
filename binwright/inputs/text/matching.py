"""The rule by which a value matches a level, in fitting, in scoring and in SQL.

Two texts are one level if `normalize_text` makes them equal. A fitted level also matches the
spellings that it has after a change of storage type, such as `1.0` for 1 and `true` for `Yes`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from unicodedata import normalize

from binwright.base.arrays import Ints, Level
from binwright.base.numerals import format_exact_number, is_code, is_missing_text, is_numeral
from binwright.inputs.labels import BOOLEAN_SPELLINGS, normalize_label
from binwright.inputs.levels import LevelColumn, convert_to_level

SPACE_EQUIVALENTS = "\t\n\r\u00a0"
DECIMAL_COMMA = r"^(-?\d+),(\d\d?)$"
# The words that database loaders convert to booleans.
_BOOLEAN_PAIRS = ("no", "yes"), ("n", "y"), ("f", "t")


def normalize_text(text: str) -> str:
    """Apply Unicode NFC, replace `SPACE_EQUIVALENTS` by spaces, and trim spaces."""
    if not text.isprintable():
        text = text.translate(dict.fromkeys(map(ord, SPACE_EQUIVALENTS), " "))
    return normalize("NFC", text).strip(" ")


def unify_spellings(
    column: LevelColumn, declared_levels: Iterable[Level] = (), row_counts: Ints | None = None
) -> LevelColumn:
    """Give equivalent texts their declared or most frequent spelling, and make blanks missing."""
    declared = [level for level in declared_levels if isinstance(level, str)]
    texts = [level for level in column.levels if isinstance(level, str)]
    if all(text and normalize_text(text) == text for text in (*declared, *texts)):
        return column
    counts = column.count_rows_by_level() if row_counts is None else row_counts
    ranked_texts = sorted(
        (-count, level)
        for level, count in zip(column.levels, counts.tolist(), strict=True)
        if isinstance(level, str)
    )
    spellings: dict[str, str | None] = {normalize_text(text): text for text in declared}
    spellings.setdefault("", None)
    for _, text in ranked_texts:
        spellings.setdefault(normalize_text(text), text)
    replacements: dict[Level | None, str | None] = {
        text: spellings[normalize_text(text)] for text in {*texts} - {*declared}
    }
    return replace(column, levels=[replacements.get(level, level) for level in column.levels])


class LevelMatcher:
    """Maps values to the fitted `levels`. `is_text` is False for numeric or boolean levels.

    `match_label_keys` is the rule of the commands for format version 1: it adds `normalize_label`,
    and booleans do not match words such as `Yes`.
    """

    def __init__(self, levels: Collection[Level], is_text: bool, match_label_keys: bool) -> None:
        self.levels, self.is_text = dict.fromkeys(levels), is_text
        self._boolean_pairs = () if match_label_keys else _BOOLEAN_PAIRS
        self._level_by_label_key = {
            normalize_label(normalize_text(str(level))): level
            for level in (levels if match_label_keys else ())
        }

    @cached_property
    def spellings(self) -> dict[str, Level | None]:
        """The level of each normalized text. A spelling that two levels share is left out."""
        words = {normalize_text(str(level)).lower() for level in self.levels}
        flags = dict(BOOLEAN_SPELLINGS)
        for pair in filter(words.issuperset, self._boolean_pairs):  # a lone F is a grade
            flags |= zip(pair, (False, True), strict=True)
        pairs = [
            (text, level) for level in self.levels for text in _generate_spellings(level, flags)
        ]
        level_counts = Counter(text for text, _ in pairs)
        converted = {text: level for text, level in pairs if level_counts[text] == 1}
        written = {normalize_text(str(level)): level for level in self.levels}
        return {"": None, **converted, **written}

    def match_levels(self, column: LevelColumn) -> LevelColumn:
        """Replace each value by the level that it matches; keep the values that match none."""
        levels = [
            level if level is None or level in self.levels else self._match_value(level)
            for level in column.levels
        ]
        return replace(column, levels=levels)

    def _match_value(self, value: Level) -> Level | None:
        text = normalize_text(str(value))
        if text in self.spellings:
            return self.spellings[text]
        if self.is_text and self._level_by_label_key:
            return self._level_by_label_key.get(normalize_label(text), value)
        if self.is_text or not isinstance(value, str):
            return value
        if is_missing_text(text):  # "NA" is a level in a text column, but missing in a numeric one
            return None
        if is_numeral(numeral := re.sub(DECIMAL_COMMA, r"\1.\2", text)):
            return convert_to_level(Decimal(numeral))
        return BOOLEAN_SPELLINGS.get(text.lower(), value)


def _generate_spellings(level: Level, flags: Mapping[str, bool]) -> Iterator[str]:
    """Yield the texts that `level` becomes when it is stored as a number or a boolean."""
    text = normalize_text(str(level))
    flag = flags.get(text.lower())
    number = None if flag is None else float(flag)
    if is_numeral(text) and not is_code(text) and len(text) <= 15:
        number = float(text)
    if number in {0, 1}:
        word = str(bool(number))
        yield from (word, word.lower(), word.upper())
    if number is not None:
        yield (numeral := format_exact_number(number))
        if numeral.lstrip("-").isdigit():
            yield from (f"{numeral}.0", f"{numeral}.00")
