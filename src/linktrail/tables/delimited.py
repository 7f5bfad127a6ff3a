"""CSV, TSV and bare lists. A sound file is scanned where it lies, and any other is repaired first."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from linktrail.errors import InputError
from linktrail.files import BLOCK, Source
from linktrail.tables import names
from linktrail.tables.cells import literal, unguarded, unguarded_sql
from linktrail.tables.layout import SAMPLE_LINES, Layout, find_layout
from linktrail.tables.relation import Part, Remarks, check_width, staged
from linktrail.tables.repair import RowRepairer
from linktrail.tables.workspace import UnreadableError, Workspace, csv_sql
from linktrail.text import counted

_BINARY = re.compile("[\0-\x08\x0e-\x1a]")


def read_delimited(source: Source, workspace: Workspace, remarks: Remarks, *, copy: bool) -> Part:
    """Without `copy`, the file must stay as it is for as long as the part is used."""
    lines = list(islice(source.lines(), SAMPLE_LINES))
    if len(_BINARY.findall(start := "".join(lines)[:4096])) * 20 > len(start):
        raise InputError(f"{source.name} is not a table or text. Save it as CSV, or name its encoding with --encoding.")
    layout = find_layout(lines, source.suffix)
    columns = list(map(unguarded, layout.columns))
    check_width(layout.columns, source.name)
    if (titles := sum(bool(line.strip(' \t\r\n,;|"')) for line in lines[: layout.skip])) > 1:
        remarks.notes.append(
            f"{source.name}: passed over {counted(titles, 'line')} of titles and header, to line {layout.skip}."
        )
    if not source.is_utf8:
        remarks.notes.append(f"{source.name}: read as {source.encoding}. If letters look wrong, use --encoding.")
    if layout.separator is None:
        return staged(workspace, layout.columns, ([line.rstrip("\r\n")] for line in _body(source, layout, remarks)))
    if part := _read_strictly(source, layout, layout.separator, workspace, copy):
        return replace(part, columns=columns)
    repairer = RowRepairer(layout.columns, layout.separator)
    repairer.learn(islice(source.lines(), layout.skip, None))
    rows = repairer.rows(_body(source, layout, remarks), layout.skip + 1)
    part = staged(workspace, columns, (list(map(unguarded, row)) for row in rows if row != layout.columns))
    if repairer.repaired:
        remarks.notes.append(
            f"{source.name}: repaired {counted(repairer.repaired, 'row')} with stray quotes or separators."
        )
    remarks.skipped(source.name, repairer.unread, "more cells than the header has")
    return part


def _body(source: Source, layout: Layout, remarks: Remarks) -> Iterator[str]:
    spoilt = 0
    for line in islice(source.lines(), layout.skip, None):
        spoilt += "\ufffd" in line
        yield line
    if spoilt:
        remarks.notes.append(
            f"{source.name}: in {counted(spoilt, 'line')}, \ufffd stands for bytes that are not {source.encoding}."
            " If the file has another encoding, name it with --encoding."
        )


def _read_strictly(source: Source, layout: Layout, separator: str, workspace: Workspace, copy: bool) -> Part | None:
    """The file as it stands, unless DuckDB refuses it or a quoted cell may hold rows of its own."""
    in_place = source.is_utf8 and not source.packed and layout.skip <= 1
    path = source.path if in_place else _as_utf8(source, layout.skip, workspace.scratch())
    if path is None:
        return None
    if in_place and copy:
        path = shutil.copyfile(path, workspace.scratch())
    width = len(layout.columns)
    cells = [f"c{at}" for at in range(width)]
    scan = csv_sql(path, width, separator, header=in_place and layout.skip == 1, parallel=True)
    is_row, swallows = _row_tests(cells, layout.columns, separator)
    counts = ["true", is_row, swallows, *(f"starts_with({cell}, '''')" for cell in cells)]
    ids = [cells[at] for at in names.best(layout.columns, names.ID)]
    unique = f"count(DISTINCT hash({ids[0]})) = count(*)" if ids else "true"
    try:
        [(has_unique_ids, lines, rows, doubtful, *apostrophes)] = workspace.rows(
            f"SELECT {unique}, {', '.join(f'count_if({test})' for test in counts)} FROM {scan}"
        )
    except UnreadableError:
        return None
    if doubtful:
        return None
    read = (f"{unguarded_sql(cell)} AS {cell}" if some else cell for cell, some in zip(cells, apostrophes, strict=True))
    return Part(
        layout.columns,
        f"(SELECT {', '.join(read)} FROM {scan} WHERE {rows == lines or is_row})",
        rows or 0,
        has_unique_ids=has_unique_ids,
    )


def _row_tests(cells: list[str], columns: list[str], separator: str) -> tuple[str, str]:
    """SQL for whether a row is neither blank nor the header again, and whether it may have swallowed others.

    Only CASE spares rows the costly tests: AND and OR work out both sides.
    """
    header = " AND ".join(f"{cell} = {literal(name)}" for cell, name in zip(cells, columns, strict=True))
    is_row = (
        f"CASE WHEN c0 = {literal(columns[0])} THEN NOT coalesce({header}, false) WHEN c0 >= '!' THEN true"
        f" ELSE regexp_matches(concat({', '.join(cells)}), '\\S') END"
    )
    separators = literal(f"^(?:[^{separator}]*[{separator}]){{{min(max(len(cells) - 1, 1), 200)}}}")
    cases = " ".join(
        f"WHEN CASE WHEN contains({cell}, chr(10)) OR contains({cell}, chr(13))"
        f" THEN regexp_matches({cell}, {separators}) END THEN true"
        for cell in cells
    )
    return is_row, f"CASE {cases} ELSE false END"


def _as_utf8(source: Source, skip: int, path: Path) -> Path | None:
    """A copy of the rows in UTF-8, or None if some bytes do not fit the encoding."""
    with source.text(errors="strict") as text, path.open("w", encoding="utf-8", newline="") as copy:
        try:
            for _ in range(skip):
                text.readline()
            shutil.copyfileobj(text, copy, BLOCK)
        except UnicodeError:
            return None
    return path
