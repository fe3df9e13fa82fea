"""Header row detection and column name resolution."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from binwright.base.errors import BinwrightError, format_values, make_unknown_name_error
from binwright.base.numerals import is_numeral
from binwright.files.reading.options import HEADER_SEARCH_ROWS, MAX_COLUMNS

LATE_HEADER_SEARCH_ROWS = 5000


class Header(NamedTuple):
    """A candidate header row. Tuples compare so that the greater one is the better candidate."""

    match_count: int
    width: int
    row_index: int
    names: list[str]


def normalize_name(name: str) -> str:
    """Return the key that `Loan Amount`, `loan_amount` and `LOANAMOUNT ` share."""
    return "".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def resolve_name(name: str, names: Sequence[str]) -> str:
    """Return the element of `names` that equals `name`, ignoring case, spaces and underscores."""
    if name in names:
        return name
    similar_names = [
        candidate for candidate in names if normalize_name(candidate) == normalize_name(name)
    ]
    if len(similar_names) > 1:
        raise BinwrightError(f"column {name!r} could be any of {format_values(similar_names)}")
    if not similar_names:
        raise make_unknown_name_error("column", name, names)
    return similar_names[0]


def resolve_names(arguments: Sequence[str] | None, names: Sequence[str]) -> list[str]:
    """Resolve `arguments` against `names`; each may be a comma-separated list such as `id,zip`."""
    name_lists = [[name] if name in names else name.split(",") for name in arguments or ()]
    return list(
        dict.fromkeys(resolve_name(name, names) for name_list in name_lists for name in name_list)
    )


def find_header(rows: Sequence[Sequence[str]], expected_columns: Collection[str]) -> Header:
    """Return the first row that matches the most `expected_columns` and is not a title.

    A title fills at most half as many cells as the widest candidate.
    """
    keys = {normalize_name(name) for name in expected_columns}
    filled_counts = [sum(1 for cell in row if cell.strip()) for row in rows]
    if not any(filled_counts):
        raise BinwrightError("the file is empty")
    match_counts = [len(keys.intersection(map(normalize_name, row))) for row in rows]
    for index in range(len(rows)):
        if match_counts[index] and _is_data_row(rows, index, filled_counts, keys):
            match_counts[index] = 0
    max_match_count = max(match_counts)
    candidate_indices = [
        index for index, count in enumerate(match_counts) if count == max_match_count
    ]
    max_filled_count = max(filled_counts[index] for index in candidate_indices)
    row_index = next(
        index for index in candidate_indices if 2 * filled_counts[index] > max_filled_count
    )
    return Header(
        max_match_count,
        filled_counts[row_index],
        row_index,
        [cell.strip() for cell in rows[row_index]],
    )


def check_header_position(rows: Iterable[Sequence[str]], expected_columns: Collection[str]) -> None:
    """Raise if the first row that names one of `expected_columns` is beyond the searched rows."""
    keys = {normalize_name(name) for name in expected_columns}
    for index, row in enumerate(islice(rows, LATE_HEADER_SEARCH_ROWS if keys else 0)):
        if keys.isdisjoint(normalize_name(cell).strip('"') for cell in row):
            continue
        if index < HEADER_SEARCH_ROWS:
            return
        raise BinwrightError(
            f"the header is on line {index + 1:,}, but must be within the first"
            f" {HEADER_SEARCH_ROWS} lines; delete the lines above it"
        )


def _is_data_row(
    rows: Sequence[Sequence[str]], index: int, filled_counts: list[int], keys: set[str]
) -> bool:
    """Return whether row `index` matches `keys` by a data value rather than a column name."""
    row = rows[index]
    wider_rows_above = [
        rows[earlier_index]
        for earlier_index in range(index)
        if filled_counts[earlier_index] >= filled_counts[index]
    ]
    if not wider_rows_above:
        return False
    column_index = next(
        column_index for column_index, cell in enumerate(row) if normalize_name(cell) in keys
    )
    cell = slice(column_index, column_index + 1)  # empty in a shorter row
    is_repeated = sum(other_row[cell] == row[cell] for other_row in rows) > 2
    return is_repeated or sum(map(is_numeral, row)) > sum(map(is_numeral, wider_rows_above[0]))


def check_column_names(names: Sequence[str]) -> None:
    if len(names) > MAX_COLUMNS:
        raise BinwrightError(
            f"the table has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}"
        )
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise BinwrightError(
            f"the header repeats {format_values(repeated)}; give each column a unique name"
        )
