"""Reading of a table in any input format, with each column's type inferred on access."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binwright.base.arrays import Bools, Floats, Ints, Kind, Level
from binwright.base.errors import BinwrightError, ColumnError
from binwright.base.numerals import is_numeral
from binwright.files.cells import cast_to_text, normalize_arrow_type
from binwright.files.reading import levels
from binwright.files.reading.formats import get_input_format
from binwright.files.reading.header import resolve_name
from binwright.files.reading.options import ReadError, ReadOptions, make_read_error
from binwright.files.reading.plain_numbers import parse_plain_numbers
from binwright.files.reading.raw_table import check_readable_field
from binwright.files.reading.rows import (
    check_no_sum_row,
    check_no_totals_row,
    check_no_units_row,
    drop_empty_rows,
)
from binwright.inputs.columns import read_numbers
from binwright.inputs.levels import LevelColumn, read_declared_order
from binwright.inputs.precision import round_to_precision
from binwright.inputs.text import dates, numbers
from binwright.inputs.text.columns import parse_text_numbers
from binwright.inputs.text.conventions import (
    DecimalMark,
    Remedies,
    SavedMark,
    TextFormat,
    choose_decimal_mark,
)
from binwright.inputs.text.encoded import EncodedTextColumn

type ArrowColumn = pa.Array | pa.ChunkedArray


class _CommandRemedies(Remedies):
    def format_remedy(self, template: str, name: str, text: str = "") -> str:
        return template.format(name=shlex.quote(name), text=shlex.quote(text))


COMMAND_REMEDIES = _CommandRemedies(
    not_number="fix it or, in a feature, give it a bin with --special={text} or read it as"
    " missing with --missing={text}",
    categorical="--categorical {name}",
    numerical="--numerical {name}",
    decimal_mark="name the decimal mark with --decimal point or --decimal comma",
    date_order="say which with --date-order dmy or --date-order mdy",
)


def read_table(
    path: Path | str, expected_columns: Collection[str] = (), options: ReadOptions | None = None
) -> TableSource:
    """Read `path` with its format's reader. The header row is located by `expected_columns`."""
    path, options = Path(path), options or ReadOptions()
    try:
        if not path.exists():
            raise BinwrightError("there is no such file")
        input_format = get_input_format(path)
        table, separator = input_format.load_reader()(path, expected_columns, options)
        if input_format.has_schema:
            return TableSource(table, options)
        table = drop_empty_rows(table).slice(options.unit_rows or 0)
        source = TableSource(table, options, separator, row_offset=options.unit_rows or 0)
        if options.unit_rows is None:
            check_no_units_row(table)
        if options.footer_rows is None:
            check_no_totals_row(source.table)
            check_no_sum_row(source.table, partial(_parse_numbers_or_zeros, source))
        return source
    except ReadError:
        raise
    except (BinwrightError, OSError) as error:
        raise make_read_error(path, error) from error


def _parse_numbers_or_zeros(source: TableSource, cells: pa.ChunkedArray) -> Floats:
    """Parse `cells` with the options of `source`; return zeros if they are not numeric."""
    single_column = TableSource(pa.table({"cells": cells}), source.options, source.separator)
    try:
        return read_numbers(single_column.read_column("cells", "numerical"), "cells")
    except ColumnError:
        return np.zeros(len(cells))


@dataclass(eq=False)
class TableSource:
    """The raw columns of a table or batch, and the options with which they are parsed.

    `row_offset` is the number of data rows before this batch; if None, messages name no row.
    `row_indices` holds the original index of each row, if some were removed.
    `decimal_marks` collects the decimal mark of each parsed column that needs one.
    """

    table: pa.Table
    options: ReadOptions
    separator: str | None = None
    row_offset: int | None = 0
    decimal_marks: dict[str, DecimalMark] = field(default_factory=dict)
    row_indices: Ints | None = None

    def __post_init__(self) -> None:
        if not self.table.num_rows:
            raise BinwrightError("the table has a header but no rows")
        self.row_count: int = self.table.num_rows
        self.column_names: list[str] = [name for name in self.table.column_names if name]

    def add_missing_codes(self, codes: Sequence[str]) -> TableSource:
        """Return a source over the same table that also reads `codes` as missing."""
        if set(codes) <= set(self.options.missing):
            return self
        return replace(self, options=replace(self.options, missing=(*self.options.missing, *codes)))

    def select_rows(self, mask: Bools) -> TableSource:
        """Return a source over the rows in `mask`, whose messages keep the original row numbers."""
        indices = np.flatnonzero(mask) if self.row_indices is None else self.row_indices[mask]
        return replace(self, table=self.table.filter(mask), decimal_marks={}, row_indices=indices)

    @property
    def row_numbers(self) -> Ints:
        """The 1-based number of each row among the data rows of the file."""
        indices = np.arange(self.row_count) if self.row_indices is None else self.row_indices
        return indices + (self.row_offset or 0) + 1

    def get_text_format(self, name: str) -> TextFormat:
        """Return the conventions with which `read_column` parsed column `name`."""
        decimal = self.decimal_marks.get(name, self.options.decimal)
        return TextFormat(decimal, self.options.date_order)

    def resolve_name(self, name: str) -> str:
        return resolve_name(name, self.column_names)

    def find_unnamed_columns(self) -> list[int]:
        """Return the 1-based positions of the non-empty columns that have no name."""
        columns = enumerate(zip(self.table.column_names, self.table.columns, strict=True), start=1)
        return [
            position
            for position, (name, cells) in columns
            if not name and cells.null_count < self.row_count
        ]

    def get_raw_column(self, name: str) -> pa.ChunkedArray:
        """Return column `name` as stored in the file."""
        name = self.resolve_name(name)
        check_readable_field(self.table.field(name))
        return self.table[name]

    def read_order(self, name: str) -> tuple[Level, ...] | None:
        """Return the levels of column `name` if it is stored as an ordered category."""
        return read_declared_order(self.get_raw_column(name), name)

    def read_text(self, name: str) -> EncodedTextColumn:
        return self._encode_texts(name, self._read_values(name))

    def read_column(
        self,
        name: str,
        kind: Kind | None = None,
        text_codes: Collection[str] = (),
        saved_mark: SavedMark | None = None,
    ) -> ArrowColumn:
        """Parse column `name` as numbers, booleans or levels; infer the type if `kind` is None.

        Among numbers, `text_codes` become sentinels. `saved_mark` is a model's decimal mark.
        """
        values = self._parse_column(name, kind, text_codes, saved_mark)
        if kind is None and (pa.types.is_floating(values.type) or pa.types.is_integer(values.type)):
            dates.check_no_compact_dates(
                name, values.to_numpy(zero_copy_only=False), COMMAND_REMEDIES
            )
        return values

    def _parse_column(
        self,
        name: str,
        kind: Kind | None,
        text_codes: Collection[str],
        saved_mark: SavedMark | None,
    ) -> ArrowColumn:
        raw_column = self.get_raw_column(name)
        if kind != "categorical" and pa.types.is_decimal(raw_column.type):
            decimals = pa.array(read_numbers(raw_column, name), from_pandas=True)
            return self._mask_missing_codes(decimals)
        values = self._read_values(name)
        if pa.types.is_temporal(values.type):
            if kind != "categorical":
                raise dates.make_date_error(name)
            values = cast_to_text(values)
        if not pa.types.is_string(values.type):
            return values
        if kind != "categorical" and (plain_numbers := parse_plain_numbers(values)) is not None:
            return self._mask_missing_codes(plain_numbers)
        cells = self._encode_texts(name, values)
        if (booleans := levels.parse_booleans(cells)) is not None:
            return booleans
        if kind == "categorical":
            return levels.parse_declared_levels(cells, self.separator == ";")
        resolve_mark = partial(self._resolve_decimal_mark, cells, saved_mark)
        parsed = parse_text_numbers(cells, resolve_mark, kind == "numerical", text_codes)
        if parsed is None:
            return levels.parse_text_levels(cells)
        if parsed.decimal:
            self.decimal_marks[name] = parsed.decimal
        return self._mask_missing_codes(cells.expand_to_rows(parsed.numbers))

    def read_levels(self, name: str) -> LevelColumn:
        """Return the texts of column `name`, for a model to match to its levels."""
        cells = self.read_text(name)
        codes = cells.codes.fill_null(len(cells.texts)).to_numpy()
        return LevelColumn(codes, [*cells.texts.to_pylist(), None])

    def read_dates(self, name: str, *, required: bool = True) -> ArrowColumn | None:
        """Parse column `name` as dates. Unless `required`, return None for other content."""
        values = self._read_values(name)
        if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
            return values.cast(pa.date32())
        cells = self._encode_texts(name, values)
        if required or dates.is_date_column(cells):
            return dates.read_dates(cells, self.options.date_order)
        if dates.is_serial_date_column(cells):
            raise ColumnError(
                name,
                f"{cells.describe_first(cells.present_mask)} looks like a spreadsheet's serial"
                " date; give --period-unit to read it as one",
            )
        return None

    def _read_values(self, name: str) -> pa.ChunkedArray:
        """Return column `name` as a primitive or string type, with `options.missing` as null."""
        values = normalize_arrow_type(self.get_raw_column(name))
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return self._mask_missing_codes(values)
        if pa.types.is_boolean(values.type) or pa.types.is_temporal(values.type):
            return values
        try:
            values = cast_to_text(values)
        except pa.ArrowException as error:
            raise ColumnError(name, f"expected numbers or text, got {values.type}") from error
        if not self.options.missing:
            return values
        missing = pa.array([text.strip() for text in self.options.missing])
        return pc.if_else(pc.is_in(pc.utf8_trim_whitespace(values), missing), None, values)

    def _mask_missing_codes(self, values: ArrowColumn) -> ArrowColumn:
        if codes := [float(text) for text in self.options.missing if is_numeral(text)]:
            rounded_codes = round_to_precision(tuple(codes), pa.types.is_float32(values.type))
            is_code = pc.is_in(values.cast(pa.float64(), safe=False), pa.array(rounded_codes))
            return pc.if_else(is_code, None, values)
        return values

    def _encode_texts(self, name: str, values: pa.ChunkedArray) -> EncodedTextColumn:
        encoded = cast_to_text(values).dictionary_encode().combine_chunks()
        return EncodedTextColumn(
            name,
            encoded.dictionary,
            encoded.indices,
            self.row_offset,
            COMMAND_REMEDIES,
            self.row_indices,
        )

    def _resolve_decimal_mark(
        self, cells: EncodedTextColumn, saved_mark: SavedMark | None, suggests_point: bool
    ) -> DecimalMark | None:
        if self.options.decimal:
            return self.options.decimal
        if len(self._detected_decimal_marks) == 1:
            return next(iter(self._detected_decimal_marks))
        # Locales that separate fields with semicolons use the point as thousands separator.
        allows_point = not self._detected_decimal_marks and self.separator != ";"
        has_comma = pc.any(pc.match_substring(cells.texts, ",")).as_py()
        return choose_decimal_mark(saved_mark, suggests_point, has_comma, allows_point)

    @cached_property
    def _detected_decimal_marks(self) -> set[DecimalMark]:
        """The unambiguous decimal marks in the first 1,000 rows of every text column."""
        texts = [cells[:1000] for cells in self.table.columns if pa.types.is_string(cells.type)]
        return {
            mark
            for cells in texts
            for mark in numbers.detect_decimal_marks(self._encode_texts("", cells))
        }
