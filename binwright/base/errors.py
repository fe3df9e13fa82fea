"""The exception and warning classes, and helpers that format their messages."""

import os
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

_PACKAGE_PREFIX = f"{Path(__file__).parents[1]}{os.sep}"


class BinwrightError(ValueError):
    """Invalid input data, options or saved model. A subclass of `ValueError`.

    Examples
    --------
    >>> import binwright as bw
    >>> try:
    ...     bw.fit([1, 2], [0, 1], max_bins=0)
    ... except bw.BinwrightError as error:
    ...     print("max_bins" in str(error))
    True
    """


class ColumnError(BinwrightError):
    """An error in one column. The other columns of the table can still be binned.

    Parameters
    ----------
    column : str
        The column name, stored as the attribute `column`.
    reason : str
        The message without the column name, stored as the attribute `reason`.

    Examples
    --------
    >>> import binwright as bw
    >>> try:
    ...     bw.fit(["1", "many"], [0, 1], name="age", kind="numerical")
    ... except bw.ColumnError as error:
    ...     print(error.column)
    age
    """

    def __init__(self, column: str, reason: str) -> None:
        super().__init__(column, reason)
        self.column = column
        self.reason = reason

    def __str__(self) -> str:
        return f"column {self.column!r}: {self.reason}"


class NoBinningError(ColumnError):
    """A method found no bins that satisfy the constraints."""


class BinwrightWarning(UserWarning):
    """A valid result that differs from the request, such as a relaxed `min_bins`.

    Examples
    --------
    >>> import warnings
    >>> import binwright as bw
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     binning = bw.fit([1, 1], [0, 1], min_bins=2)
    >>> caught[0].category.__name__, binning.status
    ('BinwrightWarning', 'relaxed')
    """


def emit_warning(message: str) -> None:
    """Issue a `BinwrightWarning`, attributed to the nearest caller outside this package."""
    warnings.warn(message, BinwrightWarning, skip_file_prefixes=(_PACKAGE_PREFIX,))


def format_values(values: Iterable[object], max_count: int = 8) -> str:
    """Return the reprs of the first `max_count` values, separated by commas."""
    texts = [repr(value) for value in islice(values, max_count + 1)]
    return ", ".join(texts[:max_count]) + (", ..." if len(texts) > max_count else "")


def make_unknown_name_error(
    category: str, name: object, valid_names: Iterable[str]
) -> BinwrightError:
    """Return the error for a `name` that is not in `valid_names`, with the closest match."""
    by_lower_case = {choice.lower(): choice for choice in valid_names}
    matches = get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f"; did you mean {by_lower_case[matches[0]]!r}?" if matches else "."
    choices = format_values(by_lower_case.values(), max_count=30)
    return BinwrightError(f"unknown {category} {name!r}{hint} Choose from {choices}")
