"""Reader for plain or gzipped CSV. Every column is read as text; `source` infers the types."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from binwright.base.errors import BinwrightError
from binwright.files.formats import is_gzipped
from binwright.files.reading.csv_errors import check_quotes, make_ragged_row_error
from binwright.files.reading.header import (
    Header,
    check_column_names,
    check_header_position,
    find_header,
)
from binwright.files.reading.options import HEADER_SEARCH_ROWS, ReadOptions, check_uncompressed_size
from binwright.files.reading.raw_table import RawTable

SEPARATORS = ",;\t|"
_BLOCK_BYTES = 4 * 2**20
_UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_LINE_END = re.compile(rb"\r\n?|\n")


def read_delimited(path: Path, expected_columns: Collection[str], options: ReadOptions) -> RawTable:
    """Read the rows below the header, with null for an empty field."""
    text = _transcode_to_utf8(_read_bytes(path), options.encoding)
    all_lines = text[:_BLOCK_BYTES].splitlines(keepends=True)
    lines = [line.decode(errors="replace") for line in all_lines[:HEADER_SEARCH_ROWS]]
    check_header_position(
        (re.split(f"[{SEPARATORS}]", line.decode(errors="replace")) for line in all_lines),
        expected_columns,
    )
    headers = {
        separator: _parse_header(lines, separator, expected_columns) for separator in SEPARATORS
    }
    separator = max(
        headers,
        key=lambda candidate: (headers[candidate][0].match_count, headers[candidate][0].width),
    )
    header, header_line_count = headers[separator]
    check_column_names(header.names)
    if len(header.names) == 1:
        separator = "\t"  # in a single-column file, a comma is part of the value

    start = 0
    for line_end in islice(_LINE_END.finditer(text), header_line_count):
        start = line_end.end()
    if header_line_count == len(lines) and len(lines) < HEADER_SEARCH_ROWS:
        start = len(text)
    body = memoryview(text)[start : _find_body_end(text, separator, options.footer_rows or 0)]
    header_line = lines[header_line_count - 1]
    if f"{separator} " in header_line and _has_padded_separators(header_line, separator):
        body = _remove_padding(body, separator)
    table = _parse_body(body, header.names, separator, header_line_count)
    if b'"' in text:
        check_quotes(table, body, separator)
    return RawTable(table, separator)


def _read_bytes(path: Path) -> bytes:
    check_uncompressed_size(path.stat().st_size)
    if not is_gzipped(path):
        return path.read_bytes()
    blocks, size = [], 0
    with path.open("rb") as file, pa.input_stream(file, compression="gzip") as stream:
        while block := stream.read(_BLOCK_BYTES):
            check_uncompressed_size(size := size + len(block))
            blocks.append(block)
    return b"".join(blocks)


def _transcode_to_utf8(text: bytes, encoding: str) -> bytes:
    if encoding == ReadOptions.encoding and (b"\0" in text[:4] or text.startswith(_UTF16_MARKS)):
        raise BinwrightError(
            "the file is not UTF-8, but starts like UTF-16 text; specify the encoding, as in"
            " --encoding utf-16"
        )
    try:
        if not (text.isascii() and encoding == "utf-8"):
            text = text.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except (UnicodeError, LookupError) as error:
        raise BinwrightError(
            f"the file is not valid {encoding} text ({error}); specify the encoding, as in"
            " --encoding cp1252"
        ) from error
    return text


def _parse_header(
    lines: list[str], separator: str, expected_columns: Collection[str]
) -> tuple[Header, int]:
    """Return the header under `separator`, and the number of its last line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, end_line_numbers = [], []
    with suppress(csv.Error):  # on an oversized field, search only the rows above it
        for row in reader:
            rows.append(row)
            end_line_numbers.append(reader.line_num)
    header = find_header(rows, expected_columns)
    return header, end_line_numbers[header.row_index]


def _find_body_end(text: bytes, separator: str, footer_rows: int) -> int:
    """Return the byte offset at which the last `footer_rows` non-blank lines start."""
    end, blank_characters = len(text), f'{separator}" \t\r\n'.encode()
    while footer_rows and end:
        start = max(
            text.rfind(b"\n", 0, end), text.rfind(b"\r", max(end - _BLOCK_BYTES, 0), end), 0
        )
        footer_rows -= bool(text[start:end].strip(blank_characters))
        end = start
    while end and text[end - 1] in b"\r\n":
        end -= 1
    return end


def _has_padded_separators(header_line: str, separator: str) -> bool:
    names = next(csv.reader([header_line], delimiter=separator))
    return len(names) > 1 and all(name.startswith(" ") for name in names[1:])


def _remove_padding(body: memoryview, separator: str) -> memoryview:
    """Remove spaces after separators: Arrow treats a quote after a space as literal text."""
    lines, output = io.StringIO(str(body, "utf-8"), newline=""), io.StringIO()
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    csv.writer(output, delimiter=separator).writerows(rows)
    return memoryview(output.getvalue().encode())


def _parse_body(
    body: memoryview, names: list[str], separator: str, header_line_count: int
) -> pa.Table:
    if not body:
        raise BinwrightError("the table has a header but no rows")
    ragged_rows = []

    def handle_ragged_row(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged_rows.append(row)
        return "error"

    # An Arrow thread that releases a Python object during interpreter shutdown hangs the process.
    # So the threads read an Arrow-owned copy, and the ragged-row callback runs single-threaded.
    buffer_stream = pa.BufferOutputStream()
    buffer_stream.write(body)
    text = buffer_stream.getvalue()
    try:
        with suppress(pa.ArrowInvalid):
            return _read_text_columns(text, names, separator)
        return _read_text_columns(text, names, separator, handle_ragged_row)
    except pa.ArrowInvalid as error:
        if not ragged_rows:
            raise BinwrightError(
                f"a quote is never closed, or a row is over 4 MiB ({error})"
            ) from error
        raise make_ragged_row_error(ragged_rows, bytes(body), header_line_count) from error


def _read_text_columns(
    text: pa.Buffer,
    names: list[str],
    separator: str,
    handle_ragged_row: Callable[[arrow_csv.InvalidRow], str] | None = None,
) -> pa.Table:
    positions = [str(position) for position in range(len(names))]
    table = arrow_csv.read_csv(
        text,
        arrow_csv.ReadOptions(
            column_names=positions, block_size=_BLOCK_BYTES, use_threads=handle_ragged_row is None
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=len(names) > 1,
            invalid_row_handler=handle_ragged_row,
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(positions, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return table.rename_columns(names)
