"""Workbooks: .xlsx, .xls and .ods."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time
from typing import Any, NamedTuple
from xml.etree import ElementTree

from linktrail.errors import InputError
from linktrail.files import Source, check_expansion
from linktrail.tables import names
from linktrail.tables.layout import SAMPLE_LINES, columns_for, find_header, is_link
from linktrail.tables.relation import Part, Remarks, check_width, staged
from linktrail.tables.workspace import Workspace

_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_FORMULA = re.compile(r'HYPERLINK\(\s*"(https?://(?:[^"]|"")*+)"\s*[,;)]', re.IGNORECASE)
_PLACE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_SHEET_DIGITS = 1e15


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return f"{value:.14E}" if abs(value) >= _SHEET_DIGITS else str(int(value))  # a sheet keeps 15 digits
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _relations(book: zipfile.ZipFile, part: str) -> dict[str, str]:
    path = posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")
    found = ElementTree.fromstring(book.read(path)) if path in book.namelist() else ()
    return {each.get("Id", ""): each.get("Target", "") for each in found}


def _places(reference: str) -> Iterator[tuple[int, int]]:
    for letters, row in _PLACE.findall(reference)[:1]:  # a range's link is its first cell's
        yield int(row) - 1, sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _hyperlinks(source: Source, sheet_name: str) -> dict[tuple[int, int], str]:
    """The targets of a sheet's linked cells, by row and column. calamine gives only their text."""
    links: dict[tuple[int, int], str] = {}
    with zipfile.ZipFile(source.path) as book:
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).findall("{*}sheets/{*}sheet")
        target = _relations(book, "xl/workbook.xml").get(
            next(each.get(_ID, "") for each in sheets if each.get("name") == sheet_name), ""
        )
        part = posixpath.join("xl", target).lstrip("/")
        if not re.search(rb"[:<]hyperlink |HYPERLINK\(", book.read(part)):
            return links
        targets = _relations(book, part)
        for _, element in ElementTree.iterparse(book.open(part)):
            tag = element.tag.rpartition("}")[2]
            if tag == "hyperlink" and is_link(url := targets.get(element.get(_ID, ""), "")):
                url += f"#{element.get('location')}" if element.get("location") else ""
                links.update(dict.fromkeys(_places(element.get("ref", "")), url))
            elif tag == "c" and (formula := _FORMULA.match(element.findtext("{*}f") or "")):
                links.update(dict.fromkeys(_places(element.get("r", "")), formula[1].replace('""', '"')))
            elif tag == "row":
                element.clear()
    return links


class Sheet(NamedTuple):
    name: str
    rows: list[list[str]]
    targets: dict[tuple[int, int], str]  # of its linked cells, by row and column

    @property
    def has_links(self) -> bool:
        return bool(self.targets) or any("://" in cell or is_link(cell) for row in self.rows[:1000] for cell in row)

    def linked(self, keep_text: bool) -> list[list[str]]:
        """The rows with each linked cell's target: after its text, or in its place."""
        rows = list(self.rows)
        for (row, column), target in self.targets.items():
            if row < len(rows) and column < len(rows[row]) and target not in (text := rows[row][column]):
                rows[row] = list(rows[row])
                rows[row][column] = f"{text} {target}" if keep_text and not is_link(text) else target
        return rows


def _sheets(source: Source) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if is_xlsx := source.magic.startswith(b"PK"):
            with zipfile.ZipFile(source.path) as packed:
                check_expansion(
                    source.name, sum(each.file_size for each in packed.infolist()), source.path.stat().st_size
                )
                is_xlsx = "xl/workbook.xml" in packed.namelist()
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for name in book.sheet_names:
                rows = [list(map(_text, row)) for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False)]
                yield Sheet(name, rows, _hyperlinks(source, name) if is_xlsx and rows else {})
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError) as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again, as .xlsx or CSV."
        ) from None


def _choose_sheet(sheets: list[Sheet], chosen: str | None, name: str, remarks: Remarks) -> Sheet:
    if chosen:
        if named := [sheet for sheet in sheets if sheet.name.casefold() == chosen.casefold()]:
            return named[0]
        raise InputError(f"{name} has no sheet {chosen!r}. Its sheets are: {', '.join(each.name for each in sheets)}.")
    sheet = next((each for each in sheets if each.has_links), sheets[0])
    if len(sheets) > 1:
        remarks.notes.append(f"{name}: read only the sheet {sheet.name!r}, of {len(sheets)}. --sheet picks another.")
    return sheet


def _trimmed(rows: list[list[str]]) -> list[list[str]]:
    """Less the empty rows and columns."""
    used = [at for at in range(len(rows[0])) if any(row[at] for row in rows)]
    return [[row[at] for at in used] for row in rows if any(map(str.strip, row))] or [["url"]]


def read_workbook(source: Source, workspace: Workspace, remarks: Remarks, chosen: str | None) -> Part:
    """The chosen sheet, or else the first with links."""
    if not (sheets := [sheet for sheet in _sheets(source) if any(map(any, sheet.rows))]):
        return staged(workspace, ["url"], [])
    sheet = _choose_sheet(sheets, chosen, source.name, remarks)
    rows = _trimmed(sheet.linked(keep_text=False))
    start, has_header = find_header(rows[:SAMPLE_LINES])
    columns = names.distinct(rows[start]) if has_header else columns_for(rows[start:SAMPLE_LINES])
    check_width(columns, source.name)
    part = staged(workspace, columns, rows[start + has_header :])
    if not sheet.targets:
        return part
    with_text = staged(workspace, columns, _trimmed(sheet.linked(keep_text=True))[start + has_header :])
    return replace(with_text, links_sql=part.sql)
