"""Excel workbooks and Parquet files."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time
from typing import Any
from xml.etree import ElementTree

from linktrail.errors import InputError
from linktrail.files import Source, check_expansion
from linktrail.tables import names
from linktrail.tables.layout import SAMPLE_LINES, columns_for, find_header, is_link
from linktrail.tables.relation import Part, Remarks, check_width, staged
from linktrail.tables.workspace import UnreadableError, Workspace, path_sql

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


def _sheets(source: Source) -> Iterator[tuple[str, list[list[str]], dict[tuple[int, int], str]]]:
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
                yield name, rows, _hyperlinks(source, name) if is_xlsx and rows else {}
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError) as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again, as .xlsx or CSV."
        ) from None


def read_workbook(source: Source, workspace: Workspace, remarks: Remarks, chosen: str | None, *, links: bool) -> Part:
    """The first sheet with links. A linked cell gives its target: alone for `links`, else after its text."""
    sheets = [sheet for sheet in _sheets(source) if any(map(any, sheet[1]))]
    if not sheets:
        return staged(workspace, ["url"], [])
    linking = (
        sheet
        for sheet in sheets
        if sheet[2] or any("://" in cell or is_link(cell) for row in sheet[1][:1000] for cell in row)
    )
    if chosen and chosen.casefold() not in (sheet[0].casefold() for sheet in sheets):
        raise InputError(
            f"{source.name} has no sheet {chosen!r}. Its sheets are: {', '.join(sheet[0] for sheet in sheets)}."
        )
    named = (sheet for sheet in sheets if sheet[0].casefold() == (chosen or "").casefold())
    name, rows, targets = next(named if chosen else linking, sheets[0])
    if len(sheets) > 1 and not chosen:
        remarks.notes.append(f"{source.name}: read only the sheet {name!r}, of {len(sheets)}. --sheet picks another.")
    for (row, column), target in targets.items():
        if row < len(rows) and column < len(rows[row]) and target not in (text := rows[row][column]):
            rows[row][column] = target if links or is_link(text) else f"{text} {target}"
    used = [at for at in range(len(rows[0])) if any(row[at] for row in rows)]
    rows = [[row[at] for at in used] for row in rows if any(map(str.strip, row))] or [["url"]]
    start, has_header = find_header(rows[:SAMPLE_LINES])
    columns = names.distinct(rows[start]) if has_header else columns_for(rows[start:SAMPLE_LINES])
    check_width(columns, source.name)
    return staged(workspace, columns, rows[start + has_header :])


def read_parquet(source: Source, workspace: Workspace) -> Part:
    scan = f"read_parquet({path_sql(source.path)}, hive_partitioning = false)"
    try:
        described = workspace.rows(f"DESCRIBE SELECT * FROM {scan}")
        [(rows,)] = workspace.rows(f"SELECT count(*) FROM {scan}")
    except UnreadableError:
        raise InputError(f"{source.name} is cut short or is not Parquet. Get a whole copy.") from None
    nested = [kind.endswith("]") or kind.startswith(("STRUCT", "MAP")) for _, kind, *_ in described]
    cells = (f"nullif({'to_json' * each}(#{at + 1})::VARCHAR, '') AS c{at}" for at, each in enumerate(nested))
    return Part(names.distinct([row[0] for row in described]), f"(SELECT {', '.join(cells)} FROM {scan})", rows)
