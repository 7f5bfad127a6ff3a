"""CSV, TSV and bare lists. A sound file is scanned where it lies, and any other is repaired first."""

import mmap
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

from linktrail.errors import InputError
from linktrail.files import BLOCK, Source
from linktrail.tables import names
from linktrail.tables.cells import literal, unguarded, unguarded_sql
from linktrail.tables.exports.reading import reader_of_table
from linktrail.tables.layout import SAMPLE_LINES, Layout, find_layout
from linktrail.tables.relation import Part, Remarks, check_width, staged
from linktrail.tables.repair import RowRepairer
from linktrail.tables.workspace import UnreadableError, Workspace, csv_sql
from linktrail.text import counted

_BINARY = re.compile("[\0-\x08\x0e-\x1a]")
_PLAIN_LINE = re.compile(rb"(?:\xef\xbb\xbf)?+(?![\s{\[<])[^\0-\x08\r\n]*+\r?\n")
_LONGEST_HEADER = 1 << 16
_SPLIT = 8  # into how many a group of files is divided, to find those that cannot be scanned


def header_of(source: Source) -> bytes | None:
    """The first line of a file that is named as a table, and does not start as JSON or markup does."""
    if source.suffix not in (".csv", ".tsv", ".tab"):
        return None
    with source.open() as file:
        line = file.readline(_LONGEST_HEADER)
    return line if _PLAIN_LINE.fullmatch(line) else None


def read_alike(
    sources: Sequence[Source], workspace: Workspace, remarks: Remarks, *, copy: bool
) -> Iterator[Part | Source]:
    """Files that have one `header_of`, in as few scans as may be. One that needs more care is given back."""
    layout = _layout_of(first := sources[0])
    if layout.skip != 1 or not (separator := layout.separator) or reader_of_table(layout.columns):
        yield from sources
        return

    def is_closed(path: Path) -> bool:
        """Given many files, DuckDB silently drops what follows a quote that one leaves open. Given one, it refuses."""
        try:
            if _may_end_in_quotes(path, separator):
                scan = csv_sql([path], len(layout.columns), separator, header=True, parallel=True)
                workspace.rows(f"SELECT count(*) FROM {scan}")
        except UnreadableError:
            return False
        return True

    scannable = ((each, _scannable(each, workspace, copy, first.is_utf8 and not each.packed, 0)) for each in sources)
    paths = {each: path for each, path in scannable if path and is_closed(path)}

    def read(some: Sequence[Source]) -> Iterator[Part | Source]:
        if len(some) == 1:
            yield some[0]
        elif part := _read_strictly([paths[each] for each in some], layout, separator, workspace, header=True):
            for each in (each for each in some if not first.is_utf8 or each.packed):
                _note_encoding(each, remarks)
            yield replace(part, source=some[0].name, more_sources=[each.name for each in some[1:]])
        else:
            size = -(-len(some) // _SPLIT)
            yield from (each for at in range(0, len(some), size) for each in read(some[at : at + size]))

    for can_be_scanned, group in groupby(sources, paths.__contains__):
        some = list(group)
        yield from read(some) if can_be_scanned else some


def _may_end_in_quotes(path: Path, separator: str) -> bool:
    """Whether the last quote that is not doubled stands where a cell might start."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        end = len(content)
        while (last := content.rfind(b'"', 0, end)) > 0:
            end = last
            while end and content[end - 1] == ord('"'):
                end -= 1
            if (last - end) % 2 == 0:
                return content[max(0, end - 100) : end].rstrip(b" ")[-1:] in f"{separator}\r\n".encode()
    return False


def _layout_of(source: Source) -> Layout:
    lines = list(islice(source.lines(), SAMPLE_LINES))
    if len(_BINARY.findall(start := "".join(lines)[:4096])) * 20 > len(start):
        raise InputError(f"{source.name} is not a table or text. Save it as CSV, or name its encoding with --encoding.")
    layout = find_layout(lines, source.suffix)
    check_width(layout.columns, source.name)
    return layout


def _note_encoding(source: Source, remarks: Remarks) -> None:
    if not source.is_utf8:
        remarks.encodings.setdefault(source.encoding, []).append(source.name)


def read_delimited(source: Source, workspace: Workspace, remarks: Remarks, *, copy: bool) -> Part:
    """Without `copy`, the file must stay as it is for as long as the part is used."""
    layout = _layout_of(source)
    columns = list(map(unguarded, layout.columns))
    if (titles := sum(bool(line.strip(' \t\r\n,;|"')) for line in islice(source.lines(), layout.skip))) > 1:
        remarks.notes.append(
            f"{source.name}: passed over {counted(titles, 'line')} of titles and header, to line {layout.skip}."
        )
    _note_encoding(source, remarks)
    if layout.separator is None:
        return staged(workspace, layout.columns, ([line.rstrip("\r\n")] for line in _body(source, layout, remarks)))
    in_place = source.is_utf8 and not source.packed and layout.skip <= 1
    path, has_header = _scannable(source, workspace, copy, in_place, layout.skip), in_place and layout.skip == 1
    if path and (part := _read_strictly([path], layout, layout.separator, workspace, header=has_header)):
        return part
    repairer = RowRepairer(layout.columns, layout.separator)
    repairer.learn(islice(source.lines(), layout.skip, None))
    rows = repairer.rows(_body(source, layout, remarks), layout.skip + 1)
    part = staged(workspace, columns, (list(map(unguarded, row)) for row in rows if row != layout.columns))
    if repairer.repaired:
        remarks.notes.append(
            f"{source.name}: repaired {counted(repairer.repaired, 'row')} with stray quotes, or the wrong width."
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


def _scannable(source: Source, workspace: Workspace, copy: bool, in_place: bool, skip: int) -> Path | None:
    if not in_place:
        return _as_utf8(source, skip, workspace.scratch())
    return shutil.copyfile(source.path, workspace.scratch()) if copy else source.path


def _read_strictly(
    paths: Sequence[Path], layout: Layout, separator: str, workspace: Workspace, *, header: bool
) -> Part | None:
    """The files as they stand, unless DuckDB refuses one or a quoted cell may hold rows of its own."""
    width = len(layout.columns)
    cells = [f"c{at}" for at in range(width)]
    scan = csv_sql(paths, width, separator, header=header, parallel=True)
    is_row, swallows = _row_tests(cells, layout.columns, separator)
    counts = ["true", is_row, swallows, *(f"starts_with({cell}, '''')" for cell in cells)]
    ids = [cells[at] for at in names.best(layout.columns, names.ID)]
    unique = f"count(DISTINCT hash({ids[0]})) = count(*)" if ids else "true"
    try:
        [(has_unique_ids, lines, rows, doubtful, *apostrophes)] = workspace.rows(
            f"SELECT {unique}, {', '.join(f'count_if({test})' for test in counts)}"
            f" FROM (SELECT *, concat({', '.join(cells)}) AS whole FROM {scan})"
        )
    except UnreadableError:
        return None
    if doubtful:
        return None
    read = (f"{unguarded_sql(cell)} AS {cell}" if some else cell for cell, some in zip(cells, apostrophes, strict=True))
    return Part(
        list(map(unguarded, layout.columns)),
        f"(SELECT {', '.join(read)}{', file_index' * (len(paths) > 1)} FROM {scan} WHERE {rows == lines or is_row})",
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
    return (
        is_row,
        f"CASE WHEN NOT contains(whole, chr(10)) AND NOT contains(whole, chr(13)) THEN false {cases} ELSE false END",
    )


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
