"""Workbooks: .xlsx, .xls and .ods."""

import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, time
from itertools import islice
from typing import Any, NamedTuple
from xml.etree import ElementTree

from linktrail.errors import InputError
from linktrail.files import BLOCK, Source, check_expansion
from linktrail.tables import names
from linktrail.tables.layout import SAMPLE_LINES, columns_for, find_header, is_link
from linktrail.tables.relation import Part, Remarks, check_width, staged
from linktrail.tables.workspace import Workspace

_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_FORMULA = re.compile(r'HYPERLINK\(\s*"(https?://(?:[^"]|"")*+)"\s*[,;)]', re.IGNORECASE)
_PLACE = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_SHEET_DIGITS = 1e15


def _text(value: Any) -> str:
    if type(value) is str:
        return value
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
        with book.open(part) as xml:
            blocks = iter(lambda: xml.read(BLOCK) + xml.peek(16)[:16], b"")  # type: ignore[attr-defined]
            if not any(b"hyperlink " in block or b"HYPERLINK(" in block for block in blocks):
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
    cells: Any  # calamine's, which holds them in far less memory than lists of strings would
    targets: dict[tuple[int, int], str]  # of its linked cells, by row and column

    def rows(self, *, keep_text: bool = False) -> Iterator[list[str]]:
        """Those that are not empty, with each linked cell's target: after its text, or in its place."""
        first_column, linked = self.cells.start[1], {row for row, _ in self.targets}
        for number, values in enumerate(self.cells.iter_rows()):
            row = list(map(_text, values))
            for at, text in enumerate(row) if number in linked else ():
                if (target := self.targets.get((number, first_column + at))) and target not in text.split():
                    row[at] = f"{text} {target}" if keep_text and not is_link(text) else target
            if any(map(str.strip, row)):
                yield row

    @property
    def has_links(self) -> bool:
        cells = (cell for row in islice(self.rows(), 1000) for cell in row)
        return bool(self.targets) or any("://" in cell or is_link(cell) for cell in cells)


def _chosen_sheet(source: Source, chosen: str | None, remarks: Remarks) -> Sheet | None:
    """Sheets are opened one at a time, and only until one will do."""
    from python_calamine import CalamineWorkbook

    if is_xlsx := source.magic.startswith(b"PK"):
        with zipfile.ZipFile(source.path) as packed:
            check_expansion(source.name, sum(each.file_size for each in packed.infolist()), source.path.stat().st_size)
            is_xlsx = "xl/workbook.xml" in packed.namelist()
    with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        titles = [name for name in book.sheet_names if not chosen or name.casefold() == chosen.casefold()]
        if chosen and not titles:
            raise InputError(f"{source.name} has no sheet {chosen!r}. Its sheets are: {', '.join(book.sheet_names)}.")
        found = None
        for name in titles:
            if (cells := book.get_sheet_by_name(name, load_merged_cells=False)).start:
                sheet = Sheet(name, cells, _hyperlinks(source, name) if is_xlsx else {})
                if sheet.has_links:
                    found = sheet
                    break
                found = found if found and any(found.rows()) else sheet
    if found and len(titles) > 1:
        remarks.notes.append(
            f"{source.name}: read only the sheet {found.name!r}, of {len(titles)}. --sheet picks another."
        )
    return found


def read_workbook(source: Source, workspace: Workspace, remarks: Remarks, chosen: str | None) -> Part:
    """The chosen sheet, or else the first with links, less its empty rows and columns."""
    from python_calamine import CalamineError

    try:
        sheet = _chosen_sheet(source, chosen, remarks)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError) as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again, as .xlsx or CSV."
        ) from None
    if not sheet or not (sample := list(islice(sheet.rows(), SAMPLE_LINES))):
        return staged(workspace, ["url"], [])
    unused = [at for at in range(len(sample[0])) if not any(row[at] for row in sample)]
    for row in sheet.rows() if unused else ():
        unused = [at for at in unused if not row[at]]
    used = sorted(set(range(len(sample[0]))) - set(unused))

    def trimmed(rows: Iterable[list[str]]) -> Iterable[list[str]]:
        return ([row[at] for at in used] for row in rows) if unused else rows

    start, has_header = find_header(sample := list(trimmed(sample)))
    columns = names.distinct(sample[start]) if has_header else columns_for(sample[start:])
    check_width(columns, source.name)
    part, *with_text = (
        staged(workspace, columns, islice(trimmed(sheet.rows(keep_text=keep_text)), start + has_header, None))
        for keep_text in ([False, True] if sheet.targets else [False])
    )
    return replace(with_text[0], links_sql=part.sql) if with_text else part
