"""A bin assignment as an ordered list of SQL conditions; the first true one selects the bin."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np
from sqlglot import exp

from binwright.base.arrays import Floats, Ints, Level
from binwright.base.numerals import MISSING_SPELLINGS
from binwright.core.layout import UNSEEN, Layout, NamedLayout
from binwright.core.level_tables import (
    build_level_table,
    build_spelling_table,
    build_text_table,
    find_unlisted_markers,
    is_large_code,
)
from binwright.core.sql.dialects import Dialect
from binwright.core.sql.literals import build_literal
from binwright.inputs.precision import round_to_precision
from binwright.inputs.text.matching import SPACE_EQUIVALENTS

# A condition and its bin index. The index is None for a value that `transform` rejects,
# or whose bin SQL cannot determine.
type Branch = tuple[exp.Expr, int | None]
type LiteralsByBin = dict[int, list[Any]]  # by bin index

_MAX_LIST_LENGTH = 1000  # Oracle's limit for IN
_FLAG_CUTS = {(), (0,), (0.5,), (1,)}  # the cuts that a column of 0 and 1 can have


def build_branches(
    binning: NamedLayout, column: exp.Expr, dialect: Dialect
) -> tuple[list[Branch], int | None]:
    """Return the CASE branches, and the bin index of a value that matches none of them."""
    layout = binning.layout
    assignments = list(build_level_table(layout).items())
    is_numerical = layout.kind == "numerical"
    build = _build_text_branches if layout.is_text else _build_number_branches
    branches = [
        (exp.Is(this=column.copy(), expression=exp.Null()), layout.reserved_bin_indices[-1]),
        *build(binning, assignments, column, dialect),
    ]
    if is_numerical:
        return branches, len(layout.cuts)
    unseen_index = layout.unseen_index
    branches = [(test, unseen_index if index == UNSEEN else index) for test, index in branches]
    return branches, unseen_index


def _lookup_numbers(binning: NamedLayout, numbers: Floats) -> Ints:
    """Return the bin index of each number, or `UNSEEN`, whatever `unseen_rule` is."""
    return replace(binning.layout, unseen_rule="neutral").assign_bins(numbers, binning.name)


def _build_number_branches(
    binning: NamedLayout, assignments: list[tuple[Level, int]], column: exp.Expr, dialect: Dialect
) -> Iterator[Branch]:
    """Yield the branches of a feature whose values are numbers or booleans."""
    layout = binning.layout
    levels = [level for group in layout.groups for level in group]
    has_booleans = any(isinstance(level, bool) for level in levels)
    text_codes = [pair for pair in assignments if isinstance(pair[0], str)]
    assignments = [pair for pair in assignments if not isinstance(pair[0], str)]
    if has_booleans and dialect.boolean_cast == "integer":
        values = [(float(level), bin_index) for level, bin_index in assignments]
        yield from _build_match_branches(exp.cast(column, "INT"), values, dialect)
        return

    # Branches are evaluated in order, so these spellings never reach a cast to a number.
    text = dialect.fill_template(dialect.as_text, column)
    trimmed_text = exp.Trim(this=dialect.fill_template(dialect.as_exact_text, column))
    yield from _build_match_branches(trimmed_text, text_codes, dialect)
    spelling = exp.Lower(this=exp.Trim(this=text))
    missing_index = layout.reserved_bin_indices[-1]
    missing_spellings = [(token, missing_index) for token in sorted(MISSING_SPELLINGS)]
    missing_branches = _build_match_branches(spelling, missing_spellings, dialect)
    yield from _restrict_branches(missing_branches, dialect.is_text, column, dialect)
    is_flag = layout.cuts in _FLAG_CUTS and {0, 1}.issuperset(levels)
    casts_through_text = (is_flag or has_booleans) and dialect.boolean_cast == "text"
    if has_booleans or is_flag:
        flag_indices = _lookup_numbers(binning, np.array([0.0, 1.0])).tolist()
        boolean_spellings = zip(("false", "true"), flag_indices, strict=True)
        yield from _build_match_branches(spelling, boolean_spellings, dialect)

    source = text if casts_through_text else column
    if dialect.is_not_number:
        yield dialect.fill_template(dialect.is_not_number, source), None
    if _may_have_grouped_digits(layout, dialect):
        yield _build_grouped_digits_test(column, source, dialect), None
    if dialect.is_nan:
        yield dialect.fill_template(dialect.is_nan, source), missing_index
    yield from _build_value_branches(binning, assignments, source, dialect)
    comparison = exp.LTE if layout.closed == "right" else exp.LT
    for bin_index, cut in enumerate(layout.cuts):
        number = dialect.fill_template(dialect.as_number, source)
        yield comparison(this=number, expression=build_literal(float(cut), dialect)), bin_index


def _may_have_grouped_digits(layout: Layout, dialect: Dialect) -> bool:
    """Return whether `transform` may read the text 1.234 as 1234, unlike a cast."""
    if layout.text_format.decimal == "comma":
        return True
    # It also does so if another row has a decimal comma. Without `is_not_number`, that row fails
    # the query. In a feature without cuts in the thousands, 1.234 is usually a decimal.
    if layout.text_format.exact_levels or not dialect.is_not_number:
        return False
    return any(abs(cut) >= 1000 for cut in layout.cuts)


def _build_grouped_digits_test(column: exp.Expr, source: exp.Expr, dialect: Dialect) -> exp.Expr:
    """Return the test for text with one to three digits, a point and three digits."""
    text = exp.Lower(this=exp.Trim(this=dialect.fill_template(dialect.as_exact_text, column)))
    is_text = dialect.is_text or dialect.is_text_numeral
    assert is_text
    return exp.and_(
        dialect.fill_template(is_text, column),
        _build_like(text, "%_.___", dialect),
        exp.not_(_build_like(text, "%e%", dialect)),
        exp.Between(
            this=exp.Abs(this=dialect.fill_template(dialect.as_number, source)),
            low=build_literal(1.0, dialect),
            high=build_literal(999.9995, dialect),
        ),
    )


def _build_like(text: exp.Expr, pattern: str, dialect: Dialect) -> exp.Expr:
    return exp.Like(this=text.copy(), expression=build_literal(pattern, dialect))


def _build_value_branches(
    binning: NamedLayout, assignments: list[tuple[Level, int]], column: exp.Expr, dialect: Dialect
) -> Iterator[Branch]:
    """Yield the branches that match the numbers in `assignments` by value."""
    large_integers, values = [], []
    for level, bin_index in assignments:
        if is_large_code(binning.layout, level):
            large_integers.append((level, bin_index))
        elif dialect.infinity or math.isfinite(float(level)):
            values.append((float(level), bin_index))
    exact_number = dialect.fill_template(dialect.as_exact_number, column)
    yield from _build_match_branches(exact_number, large_integers, dialect)
    number = dialect.fill_template(dialect.as_number, column)
    if dialect.is_float32:
        boundaries = (*binning.layout.cuts, *(value for value, _ in values))
        exceptions = _find_float32_exceptions(binning, boundaries)
        float32_branches = _build_match_branches(number, exceptions, dialect)
        yield from _restrict_branches(float32_branches, dialect.is_float32, column, dialect)
    yield from _build_match_branches(number, values, dialect)


def _find_float32_exceptions(
    binning: NamedLayout, boundaries: tuple[float, ...]
) -> list[tuple[float, int]]:
    """Return the float32 values whose bin changes on a cast to float64, such as a cut at 0.1."""
    widened = np.unique(round_to_precision(boundaries, single_precision=True))
    widened = widened[np.abs(widened) <= np.finfo(np.float32).max]
    expected_indices = _lookup_numbers(binning, widened.astype(np.float32))
    differs = expected_indices != _lookup_numbers(binning, widened)
    return list(zip(widened[differs].tolist(), expected_indices[differs].tolist(), strict=True))


def _build_text_branches(
    binning: NamedLayout, assignments: list[tuple[Level, int]], column: exp.Expr, dialect: Dialect
) -> Iterator[Branch]:
    index_by_text = build_text_table(binning.layout)
    text = dialect.fill_template(dialect.as_exact_text, column)
    if dialect.ignores_trailing_spaces:
        # A terminator after both operands makes the trailing spaces of a level significant.
        padded_levels = [level for level in index_by_text if level.endswith(" ")]
        yield from _build_match_branches(
            exp.DPipe(this=text.copy(), expression=build_literal("|", dialect)),
            [(f"{level}|", index_by_text.pop(level)) for level in padded_levels],
            dialect,
        )
    yield from _build_match_branches(text, index_by_text.items(), dialect)
    if not binning.layout.text_format.exact_levels:
        yield from _build_spelling_branches(binning, column, dialect)
    if not dialect.is_text:
        return
    is_text = dialect.fill_template(dialect.is_text, column)
    level_types = binning.layout.level_types
    if level_types == {True}:
        # A non-text column (007 loaded as 7) gives NULL, not the unseen value.
        yield exp.not_(is_text), None
    elif level_types:
        # A numeric column may print the level 1 as 1.0, 1.00 or 1.0E0, so match it by value.
        numbers = [pair for pair in assignments if not isinstance(pair[0], str)]
        yield is_text, UNSEEN
        yield from _build_value_branches(binning, numbers, column, dialect)


def _build_spelling_branches(
    binning: NamedLayout, column: exp.Expr, dialect: Dialect
) -> Iterator[Branch]:
    """Yield the branches of `LevelMatcher`, for the values that equal no level exactly."""
    text = exact_text = dialect.fill_template(dialect.as_exact_text, column)
    for character in SPACE_EQUIVALENTS:
        pattern = (
            exp.Chr(expressions=[build_literal(ord(character), dialect)])
            if character.isascii()
            else build_literal(character, dialect)
        )
        text = exp.Replace(this=text, expression=pattern, replacement=build_literal(" ", dialect))
    index_by_spelling = build_spelling_table(binning.layout)
    yield from _build_match_branches(exp.Trim(this=text), index_by_spelling.items(), dialect)
    for marker in find_unlisted_markers(binning.layout):
        yield _build_like(exact_text, f"%{marker}%", dialect), None


def _build_match_branches(
    value: exp.Expr, assignments: Iterable[tuple[Any, int]], dialect: Dialect
) -> Iterator[Branch]:
    literals_by_bin: LiteralsByBin = {}
    for level, bin_index in assignments:
        literals_by_bin.setdefault(bin_index, []).append(build_literal(level, dialect))
    for bin_index, bin_literals in literals_by_bin.items():
        for literals in batched(bin_literals, _MAX_LIST_LENGTH, strict=False):
            if len(literals) == 1:
                yield exp.EQ(this=value.copy(), expression=literals[0]), bin_index
            else:
                yield exp.In(this=value.copy(), expressions=list(literals)), bin_index


def _restrict_branches(
    branches: Iterable[Branch], template: str | None, column: exp.Expr, dialect: Dialect
) -> Iterator[Branch]:
    """Add the condition `template` to each of `branches`, unless it is None."""
    for condition, bin_index in branches:
        guards = [dialect.fill_template(template, column)] if template else []
        yield exp.and_(*guards, condition), bin_index
