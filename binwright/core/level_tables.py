"""The level matching of a `Layout` as finite tables, which SQL and PMML can list."""

from binwright.base.arrays import Level
from binwright.core.layout import Layout
from binwright.inputs.precision import MAX_EXACT_INTEGER
from binwright.inputs.text.equivalents import list_equivalent_texts


def build_level_table(layout: Layout) -> dict[Level, int]:
    """Return the bin index of each named level, special value and missing code."""
    return {level: index for level, index in layout.bin_index_by_level.items() if level is not None}


def build_text_table(layout: Layout) -> dict[str, int]:
    """Return the bin index of each level as it is stored in a text column."""
    levels = build_level_table(layout).items()
    texts = {level: index for level, index in levels if isinstance(level, str)}
    return {str(level): index for level, index in levels} | texts


def build_spelling_table(layout: Layout) -> dict[str, int]:
    """Return the bin index of each trimmed text that `LevelMatcher` matches."""
    bin_indices = layout.bin_index_by_level
    return {
        text: bin_indices[level]
        for spelling, level in layout.level_matcher.spellings.items()
        for text in list_equivalent_texts(spelling)[0]
    }


def find_unlisted_markers(layout: Layout) -> list[str]:
    """Return characters that mark a text which may match a level but is not in that table."""
    spellings = layout.level_matcher.spellings
    return sorted({marker for text in spellings for marker in list_equivalent_texts(text)[1]})


def is_large_code(layout: Layout, level: Level) -> bool:
    """Return whether `level` is an integer code that a cast to float64 could change."""
    is_code = layout.kind == "categorical" and isinstance(level, int)
    return is_code and abs(int(level)) >= MAX_EXACT_INTEGER
