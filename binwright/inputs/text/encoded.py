"""A dictionary-encoded text column, whose distinct texts are parsed once each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from binwright.base.arrays import Bools, Ints, Level
from binwright.base.numerals import MISSING_SPELLINGS
from binwright.inputs.levels import LevelColumn
from binwright.inputs.text.conventions import Remedies

DOMINANT_SHARE = 0.9
MAX_CODE_COUNT = 20  # a column with more distinct numbers is unlikely to hold codes


def match_pattern(texts: pa.Array, pattern: str) -> Bools:
    """Return a mask of the `texts` that fully match `pattern`, ignoring case."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True))


def to_mask(flags: pa.Array) -> Bools:
    return flags.to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class EncodedTextColumn:
    """A column's distinct `texts`, and `codes`: each row's index in `texts`, or null.

    `row_offset` is the number of data rows before this batch; if None, messages name no row.
    `row_indices` holds the original index of each row, if some were removed.
    """

    column_name: str
    texts: pa.Array
    codes: pa.Array
    row_offset: int | None = None
    remedies: Remedies = field(default_factory=Remedies)
    row_indices: Ints | None = None

    @classmethod
    def from_levels(cls, column_name: str, column: LevelColumn) -> Self:
        """Convert each level to text. A missing level becomes a blank."""
        texts = pa.array(map(_encode_level, column.levels), pa.binary()).cast(pa.string())
        return cls(column_name, texts, pa.array(column.codes))

    def mask_texts(self, texts: Iterable[str]) -> Self:
        """Return the column with `texts` replaced by blanks, which are missing values."""
        is_masked = pc.is_in(self.trimmed, pa.array([text.strip() for text in texts], pa.string()))
        return replace(self, texts=pc.if_else(is_masked, "", self.texts))

    @cached_property
    def trimmed(self) -> pa.Array:
        return pc.utf8_trim_whitespace(self.texts)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.codes.drop_null().to_numpy(), minlength=len(self.texts))

    @cached_property
    def present_mask(self) -> Bools:
        """Mask of the texts that are not in `MISSING_SPELLINGS`."""
        return ~self.match_any(MISSING_SPELLINGS)

    def match_any(self, lowercase_texts: Iterable[str]) -> Bools:
        return to_mask(
            pc.is_in(pc.utf8_lower(self.trimmed), pa.array(lowercase_texts, pa.string()))
        )

    def is_dominant(self, selection: Bools) -> bool:
        """Return whether `selection` covers `DOMINANT_SHARE` of the rows or distinct texts."""
        dominates_rows = (
            self.counts[selection].sum() >= DOMINANT_SHARE * self.counts[self.present_mask].sum()
        )
        dominates_texts = selection.sum() >= max(
            MAX_CODE_COUNT, DOMINANT_SHARE * self.present_mask.sum()
        )
        return bool(selection.any() and (dominates_rows or dominates_texts))

    def get_first_text(self, selection: Bools) -> str:
        return self.trimmed[int(selection.argmax())].as_py()

    def describe_first(self, selection: Bools) -> str:
        """Format the first selected text and its row number for a message."""
        description = repr(self.get_first_text(selection)[:60])
        if self.row_offset is None:
            return description
        row_index = pc.index(self.codes, int(selection.argmax())).as_py()
        return f"{description} (data row {self.get_row_number(row_index):,})"

    def get_row_number(self, row_index: int) -> int:
        """Return the 1-based number of a row among the data rows of the file."""
        original_index = row_index if self.row_indices is None else self.row_indices[row_index]
        return (self.row_offset or 0) + int(original_index) + 1

    def format_remedy(self, template: str, text: str = "") -> str:
        return self.remedies.format_remedy(template, self.column_name, text[:60])

    def expand_to_rows(self, values: pa.Array) -> pa.Array:
        """Map `values`, one per distinct text, to one value per row."""
        return values.take(self.codes)


def _encode_level(level: Level | None) -> bytes:
    text = "" if level is None else str(level)
    if isinstance(level, float) and text[-4:-3] == "." and "e" not in text:
        text += "0"  # the text 1.234 would be ambiguous
    return text.encode(errors="replace")
