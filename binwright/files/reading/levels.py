"""Parsing of categorical levels, whose text differs between formats: 1 or 1.0, true or TRUE."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binwright.files.reading.plain_numbers import parse_plain_numbers
from binwright.inputs.labels import BOOLEAN_SPELLINGS
from binwright.inputs.levels import LevelColumn
from binwright.inputs.text.encoded import EncodedTextColumn, match_pattern
from binwright.inputs.text.matching import DECIMAL_COMMA, unify_spellings


def parse_booleans(column: EncodedTextColumn) -> pa.Array | None:
    """Return the rows as booleans, or None unless every non-missing text is true or false."""
    if (
        not column.present_mask.any()
        or (column.present_mask & ~column.match_any(BOOLEAN_SPELLINGS)).any()
    ):
        return None
    return column.expand_to_rows(pa.array(column.match_any(["true"]), mask=~column.present_mask))


def parse_text_levels(column: EncodedTextColumn) -> pa.DictionaryArray:
    """Return text levels, with blanks as null and one spelling for equivalent texts."""
    texts = LevelColumn(np.arange(len(column.texts)), column.texts.to_pylist())
    spellings = unify_spellings(texts, row_counts=column.counts).levels
    encoded = pa.array(spellings, pa.string()).dictionary_encode()
    return pa.DictionaryArray.from_arrays(
        column.expand_to_rows(encoded.indices), encoded.dictionary
    )


def parse_declared_levels(column: EncodedTextColumn, decimal_comma: bool) -> pa.Array:
    """Parse a column declared categorical. All-numeric levels become numbers, as in Parquet."""
    texts = pc.if_else(column.present_mask, column.trimmed, None)
    if decimal_comma:
        texts = pc.replace_substring_regex(texts, DECIMAL_COMMA, r"\1.\2")
    numbers = parse_plain_numbers(pa.chunked_array([texts]))
    # 1.1 and 1.10 are distinct codes, whereas 1 and 1.0 are the same level.
    if numbers is None or match_pattern(column.trimmed, r".*[.,]\d*[1-9]0+|.*\de[+-]?\d+").any():
        return parse_text_levels(column)
    return column.expand_to_rows(numbers)
