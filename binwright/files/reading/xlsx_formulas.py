"""Detection of formulas that were never calculated, which calamine reads as empty cells or 0."""

import re
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from binwright.base.errors import BinwrightError

_FORMULA_CELL = re.compile(
    rb'<c r="(?P<column>[A-Z]+)(?P<row>\d+)"(?P<attributes>[^>]*)>\s*'
    rb"<f(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v>(?P<value>[^<]*))?"
)


def check_formula_values(path: Path, sheet_name: str, row_numbers: range) -> None:
    """Raise if a formula in these rows has no stored result, as when a script wrote the file."""
    with ZipFile(path) as archive:
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        sheet_xml = archive.read(_find_sheet_member(archive, workbook, sheet_name))
    if b"<f" not in sheet_xml:
        return
    cells = [cell for cell in _FORMULA_CELL.finditer(sheet_xml) if int(cell["row"]) in row_numbers]
    # A formula whose result is text may store an empty one.
    invalid = [cell for cell in cells if not cell["value"] and b't="str"' not in cell["attributes"]]
    # Some writers store 0 for every formula, and request a calculation when the file is opened.
    is_uncalculated = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    if is_uncalculated and all(cell["value"] == b"0" for cell in cells):
        invalid = cells
    if invalid:
        reference = (invalid[0]["column"] + invalid[0]["row"]).decode()
        raise BinwrightError(
            f"the formula in cell {reference} has no stored value; open the workbook in a"
            " spreadsheet program, recalculate it and save it"
        )


def _find_sheet_member(archive: ZipFile, workbook: ElementTree.Element, sheet_name: str) -> str:
    sheet = next(
        item for item in workbook.iterfind(".//{*}sheet") if item.get("name") == sheet_name
    )
    identifier = next(value for key, value in sheet.items() if key.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(item.attrib["Target"] for item in relationships if item.get("Id") == identifier)
    return str(PurePosixPath("/xl", target)).lstrip("/")
