"""Parsing of formatted numbers: decimal commas, digit grouping, percentages and currency."""

import re
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from binwright.base.arrays import Bools
from binwright.base.errors import ColumnError, emit_warning
from binwright.inputs.precision import MAX_EXACT_INTEGER
from binwright.inputs.text.conventions import DecimalMark
from binwright.inputs.text.encoded import (
    MAX_CODE_COUNT,
    EncodedTextColumn,
    match_pattern,
    to_mask,
)

_GROUP_SEPARATORS = " '\u2019\u00a0\u202f"
_CURRENCY_CODES = (
    "AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|GHS|HKD|HUF|IDR|ILS|INR|ISK|"
    "JPY|KES|KRW|KZT|LKR|MAD|MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|QAR|RMB|RON|RSD|RUB|SAR|SEK|SGD|"
    "THB|TRY|TWD|TZS|UAH|UGX|USD|VND|ZAR"
)
_CURRENCY = rf"[A-Z]{{0,3}}\p{{Sc}}|{_CURRENCY_CODES}|(?:[Kk]r|Rs|Rp|S?Fr|KSh)\.?"
# A short abbreviation counts on its usual side only: R12 is a code, and 12 R is no amount.
_PREFIX = rf"{_CURRENCY}|%|RM? |S/\.?"
_SUFFIX = rf"{_CURRENCY}|%|zł|Kč|Ft|TL|lei|(?:руб|лв|грн)\.?|[Ee]uros?|[円元원]"  # noqa: RUF001
_POINT_CURRENCIES = "[$£¥₹]"  # after these, 1,234 has grouped digits
_MINUS = "\\-\u2212\u2013"
_SPACE = "[ \u00a0\u202f]*"
_AFFIXED_NUMBER = (
    rf"^(?P<open>[(+{_MINUS}]?){_SPACE}(?P<prefix>{_PREFIX})?{_SPACE}(?P<sign>[(+{_MINUS}]?)"
    rf"(?P<lead>[.,{_GROUP_SEPARATORS}]*)\d(?:[\d.,{_GROUP_SEPARATORS}]*\d)?(?:[eE][+-]?\d+)?"
    rf"(?:[.,][{_MINUS}]{{0,2}})?"
    rf"(?P<trail>[){_MINUS}]?){_SPACE}(?P<suffix>{_SUFFIX})?(?P<close>[){_MINUS}]?)$"
)
# Matches the start of every number or quantity. `re` has no class for currency symbols.
NUMBER_START = re.compile(r"[\W\d]|(?i:inf)|" + _PREFIX.replace(r"\p{Sc}", r"[^\0-#%-~]"))
_QUANTITY = r"[+-]?[\d.,]*\d ?(\pL[\pL./²³]{0,11})"

# Returns the decimal mark of a column in which every mark is followed by three digits, or None if
# it is unknown. The argument says whether the column alone suggests a decimal point.
type MarkResolver = Callable[[bool], DecimalMark | None]


class ParsedTexts(NamedTuple):
    """One number per distinct text, and the decimal mark if a text has a comma or needs one."""

    numbers: pa.Array
    decimal: DecimalMark | None


def _build_number_pattern(decimal: str, thousands: str) -> str:
    grouped_digits = rf"[1-9]\d{{0,2}}([{thousands}{_GROUP_SEPARATORS}]\d{{3}})+"
    integer_part = rf"\d+|{grouped_digits}"
    if thousands == ",":
        integer_part += r"|[1-9]\d?(,\d\d)+,\d{3}"  # Indian digit grouping, as in 12,34,567
    return rf"[+-]?((({integer_part})({decimal}\d*)?|{decimal}\d+)(e[+-]?\d+)?|inf|infinity)"


_POINT_NUMBER_PATTERN, _COMMA_NUMBER_PATTERN = (
    _build_number_pattern(r"\.", ","),
    _build_number_pattern(",", r"\."),
)


def detect_decimal_marks(column: EncodedTextColumn) -> set[DecimalMark]:
    """Return the decimal marks that a numeric column uses unambiguously."""
    stripped, _ = _split_units(column.trimmed)
    matches_point = match_pattern(stripped, _POINT_NUMBER_PATTERN)
    matches_comma = match_pattern(stripped, _COMMA_NUMBER_PATTERN)
    if not column.is_dominant(matches_point | matches_comma):
        return set()
    masks_by_mark: dict[DecimalMark, Bools] = {
        "point": matches_point & ~matches_comma,
        "comma": matches_comma & ~matches_point,
    }
    return {mark for mark, mask in masks_by_mark.items() if mask.any()}


def match_numbers(texts: pa.Array) -> Bools:
    """Return a mask of the trimmed `texts` that are numbers with either decimal mark."""
    stripped, _ = _split_units(texts)
    return match_pattern(stripped, f"{_POINT_NUMBER_PATTERN}|{_COMMA_NUMBER_PATTERN}")


def parse_formatted_numbers(
    column: EncodedTextColumn, resolve_mark: MarkResolver, required: bool
) -> ParsedTexts | None:
    """Parse each distinct text; return None for a column of text or codes, unless `required`."""
    stripped, units = _split_units(column.trimmed)
    matches_point = match_pattern(stripped, _POINT_NUMBER_PATTERN)
    matches_comma = match_pattern(stripped, _COMMA_NUMBER_PATTERN)
    is_numeric = matches_point | matches_comma
    if not required and not column.is_dominant(is_numeric):
        _warn_unknown_unit(column, is_numeric)
        return None
    if not required and _has_leading_zeros(column, stripped):
        return None
    if (invalid_mask := column.present_mask & ~is_numeric).any():
        remedy = column.remedies.not_number
        remedy += "" if required else f", or use {column.remedies.categorical}"
        raise ColumnError(
            column.column_name,
            f"{column.describe_first(invalid_mask)} is not a number; "
            + column.format_remedy(remedy, column.get_first_text(invalid_mask)),
        )
    stripped = pc.if_else(is_numeric, stripped, None)
    mark = _infer_decimal_mark(column, stripped, units, matches_point, matches_comma, resolve_mark)
    separators = "," if mark == "point" else "."
    canonical = pc.replace_substring_regex(stripped, f"[{separators}+{_GROUP_SEPARATORS}]", "")
    canonical = pc.replace_substring(canonical, ",", ".")
    numbers = _convert_units(column, canonical, units, is_numeric)
    if (pc.max(pc.abs(numbers)).as_py() or 0) >= MAX_EXACT_INTEGER:
        numbers = _preserve_large_integers(canonical, numbers, required)
    needs_mark = mark == "comma" or pc.any(pc.match_substring(stripped, ",")).as_py()
    return None if numbers is None else ParsedTexts(numbers, mark if needs_mark else None)


def _has_leading_zeros(column: EncodedTextColumn, stripped: pa.Array) -> bool:
    is_code = match_pattern(stripped, r"0\d+")
    if is_code.any() and len(stripped) > MAX_CODE_COUNT:
        remedy = f"declare it with {column.remedies.categorical} or {column.remedies.numerical}"
        _warn_read_as_levels(column, is_code, f"has a leading zero; {remedy}")
    return bool(is_code.any())


def _warn_unknown_unit(column: EncodedTextColumn, is_numeric: Bools) -> None:
    """Warn about many numbers with a suffix, such as 12 km or 1.5k, which has no known scale."""
    if len(column.texts) <= MAX_CODE_COUNT:
        return
    is_quantity = match_pattern(column.trimmed, _QUANTITY) & ~is_numeric
    if is_quantity.any():
        suffixes = pc.replace_substring_regex(column.trimmed.filter(is_quantity), _QUANTITY, r"\1")
        if len(suffixes.unique()) <= 4 and column.is_dominant(is_quantity | is_numeric):
            remedy = f"remove the unit, or declare it with {column.remedies.categorical}"
            _warn_read_as_levels(column, is_quantity, f"has an unknown unit; {remedy}")


def _warn_read_as_levels(column: EncodedTextColumn, selection: Bools, reason: str) -> None:
    emit_warning(
        f"column {column.column_name!r} is read as levels, since"
        f" {column.describe_first(selection)} {column.format_remedy(reason)}"
    )


def _split_units(texts: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    """Return the texts without currency or percent sign, and those units if there are any.

    `(30)`, `30-` and U+2212 become a leading ASCII minus. `30,-` is the positive amount 30.
    """
    # Plain numerals and words have no unit, and `_AFFIXED_NUMBER` is slow to compile.
    if match_pattern(texts, r"[+-]?[\d.,]*|\D*").all():
        return texts, None
    # Capturing groups is slow, so match each distinct format, such as $0,0.0, only once.
    formats = pc.replace_substring_regex(texts, r"\d+", "0").dictionary_encode()
    parts = pc.extract_regex(formats.dictionary, _AFFIXED_NUMBER).take(formats.indices)
    opening, prefix, sign, lead, trail, suffix, closing = parts.flatten()
    digits = pc.replace_substring_regex(texts, r"^\D+|\D+$", "")
    signs = pc.binary_join_element_wise(opening, sign, "#", trail, closing, "").fill_null("")
    is_negative = match_pattern(signs, rf"\(#\)|[{_MINUS}]#|#[{_MINUS}]")
    is_valid = is_negative | match_pattern(signs, r"\+?#")
    numerals = pc.binary_join_element_wise(pc.if_else(is_negative, "-", ""), lead, digits, "")
    units = pc.binary_join_element_wise(prefix, suffix, "").fill_null("")
    is_valid &= ~match_pattern(units, "%.+|.+%")
    return pc.if_else(is_valid, numerals, texts), pc.utf8_trim(units, " .")


def _infer_decimal_mark(
    column: EncodedTextColumn,
    stripped: pa.Array,
    units: pa.Array | None,
    matches_point: Bools,
    matches_comma: Bools,
    resolve_mark: MarkResolver,
) -> DecimalMark:
    only_point, only_comma = matches_point & ~matches_comma, matches_comma & ~matches_point
    if only_point.any() and only_comma.any():
        raise ColumnError(
            column.column_name,
            f"{column.describe_first(only_point)} needs a decimal point but"
            f" {column.describe_first(only_comma)} a decimal comma; use one format for the column",
        )
    if only_comma.any():
        return "comma"
    has_mark = to_mask(pc.match_substring_regex(stripped, "[.,]").fill_null(False))
    if only_point.any() or not has_mark.any():
        return "point"
    # Beside 476, the text 1.126 is more likely to be grouped digits than three decimals.
    suggests_point = not match_pattern(stripped.drop_null(), r"-?\d{2,3}").any()
    if pc.any(pc.match_substring(stripped, ",")).as_py():
        suggests_point = units is not None and bool(match_pattern(units, _POINT_CURRENCIES).any())
    if mark := resolve_mark(suggests_point):
        return mark
    raise ColumnError(
        column.column_name,
        f"{column.describe_first(has_mark)} could hold decimals or thousands; "
        + column.remedies.decimal_mark,
    )


def _convert_units(
    column: EncodedTextColumn, canonical: pa.Array, symbols: pa.Array | None, is_numeric: Bools
) -> pa.Array:
    """Cast to float, with 13.5% as 0.135 as in a spreadsheet. Mixed units raise ColumnError."""
    numbers = canonical.cast(pa.float64())
    if symbols is None:
        return numbers
    is_percent = is_numeric & match_pattern(symbols, "%")
    # A currency sign is optional on any value; a percent sign is optional only on zero.
    is_nonzero = to_mask(pc.not_equal(numbers, 0).fill_null(False))
    has_unit = is_nonzero if is_percent.any() else is_numeric & ~match_pattern(symbols, "")
    if has_unit.any():
        first_symbol = symbols[int(has_unit.argmax())]
        if (mismatch_mask := has_unit & to_mask(pc.not_equal(symbols, first_symbol))).any():
            raise ColumnError(
                column.column_name,
                f"{column.describe_first(has_unit)} and {column.describe_first(mismatch_mask)} are"
                " in different units; use one format for the column",
            )
    if not is_percent.any():
        return numbers
    # Shifting the exponent in the text gives the float nearest to 0.135; dividing may not.
    is_decimal = match_pattern(canonical.fill_null(""), r"[-\d.]+")
    shifted = pc.binary_join_element_wise(pc.if_else(is_decimal, canonical, None), "e-2", "")
    return pc.coalesce(shifted.cast(pa.float64()), pc.divide(numbers, 100))


def _preserve_large_integers(
    canonical: pa.Array, numbers: pa.Array, required: bool
) -> pa.Array | None:
    """Return int64 for integers that float64 would round, or None (text) beyond int64."""
    if not match_pattern(canonical.drop_null(), r"-?\d+").all():
        return numbers
    try:
        return canonical.cast(pa.int64())
    except pa.ArrowInvalid:
        return numbers if required else None
