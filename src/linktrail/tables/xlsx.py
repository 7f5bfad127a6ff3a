"""Writing a sheet. XlsxWriter makes the workbook and its header, and the rows are put into that here, five times as
fast as it would write them. They are SpreadsheetML (ECMA-376, part 1, section 18.3.1)."""

import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO

from linktrail.errors import InputError
from linktrail.tables.types import NUMBERS, ColumnType

SHEET_ROWS = 1_048_575
SHEET_CELL = 32_767
_MOST_BYTES = 2_000_000_000  # more would need ZIP64, which Excel takes only in its own form
_DIGITS = 15  # a sheet would round a longer number
_SHEET = "xl/worksheets/sheet1.xml"
_NEEDS_ESCAPE = re.compile("[&<>\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_TEXT, _NUMBER, _BOOLEAN = (
    ('" t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"),
    ('"><v>', "</v></c>"),
    ('" t="b"><v>', "</v></c>"),
)


def check_sheet(rows: int) -> None:
    if rows > SHEET_ROWS:
        raise InputError(f"A sheet holds {SHEET_ROWS:,} rows, and this table has more. Write .csv or .parquet instead.")


def _escaped(match: re.Match[str]) -> str:
    return _REFERENCES.get(match[0]) or f"_x{ord(match[0]):04X}_"


def _value(cell: str, kind: ColumnType) -> tuple[str, tuple[str, str]]:
    if kind is ColumnType.BOOLEAN:
        return str(int(cell == "true")), _BOOLEAN
    is_exact = math.isfinite(float(cell)) if kind is ColumnType.FLOAT else len(cell.lstrip("-")) <= _DIGITS
    return cell, _NUMBER if is_exact else _TEXT


def _rows_xml(rows: Iterable[Sequence[str]], types: Sequence[ColumnType], letters: Sequence[str]) -> Iterator[str]:
    kinds = [kind if kind in NUMBERS or kind is ColumnType.BOOLEAN else None for kind in types]
    for number, row in enumerate(rows, 2):
        check_sheet(number - 1)
        whole, cells = "".join(row), [f'<row r="{number}">']
        if len(whole) > SHEET_CELL and max(map(len, row)) > SHEET_CELL:
            raise InputError(
                f"Row {number - 1:,} has a cell of over {SHEET_CELL:,} letters, too long for a sheet. Write .csv."
            )
        is_plain = whole.isprintable() and not ("&" in whole or "<" in whole or ">" in whole or "_x" in whole)
        for cell, kind, letter in zip(row, kinds, letters, strict=True):
            if cell:
                text, (start, end) = (
                    _value(cell, kind) if kind else (cell if is_plain else _NEEDS_ESCAPE.sub(_escaped, cell), _TEXT)
                )
                cells.append(f'<c r="{letter}{number}{start}{text}{end}')
        yield "".join(cells) + "</row>"


def write_sheet(columns: Mapping[str, ColumnType], rows: Iterator[Sequence[str]], file: IO[bytes]) -> None:
    """The file must be able to seek."""
    import xlsxwriter

    first = list(islice(rows, 100))
    with xlsxwriter.Workbook(empty := io.BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for at, name in enumerate(columns):
            sheet.set_column(at, at, min(60, 2 + max(len(row[at]) for row in [list(columns), *first])))
            sheet.write_string(0, at, name, bold)
    letters = [xlsxwriter.utility.xl_col_to_name(at) for at in range(len(columns))]
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name in parts.namelist():
            if name != _SHEET:
                package.writestr(name, parts.read(name))
        before, end, after = re.sub(rb"<dimension [^>]*>", b"", parts.read(_SHEET)).partition(b"</sheetData>")
        lines = _rows_xml(chain(first, rows), list(columns.values()), letters)
        with package.open(_SHEET, "w") as part:
            size = part.write(before)
            while block := "".join(islice(lines, 1000)).encode():
                if (size := size + len(block)) > _MOST_BYTES:
                    raise InputError("This table would be over 2 GB as a sheet. Write .csv or .parquet instead.")
                part.write(block)
            part.write(end + after)
