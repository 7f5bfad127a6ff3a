"""Finding a text file's separator and header from its first lines. Pure."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from linktrail.tables import names
from linktrail.urls.parse import parse_link

SAMPLE_LINES = 200
_SEPARATORS = ",\t;|"
_TITLE_ROWS = 30
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]+(?:[eE][-+]?\d+)?")


class Layout(NamedTuple):
    columns: list[str]
    separator: str | None  # None: each line is one cell, quotes and all
    skip: int  # lines before the first row, the header's included


class Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


def is_link(cell: str) -> bool:
    """Whether a cell is one link and nothing else, sound or not."""
    cell = cell.strip()
    if cell[:8].lower().startswith(("http://", "https://")):
        return len(cell.split()) == 1 or " " not in cell.partition("://")[2].partition("/")[0]
    url = parse_link(cell) if " " not in cell and not _NUMBER.fullmatch(cell) else None
    return url is not None and ("/" in cell or names.fold(url.host.rpartition(".")[2]) not in {*names.KNOWN, "name"})


def _holds_link(cell: str) -> bool:
    return "://" in cell or ("/" in cell and is_link(cell))


def _rows(lines: Sequence[str], separator: str) -> list[Row]:
    reader = csv.reader((line[:100_000] for line in lines), delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append(Row(cells, start, reader.line_num))
            start = reader.line_num
    except csv.Error:
        pass  # a cell too long for the csv module ends the sample
    return rows


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int, bool]:
    """Which row starts the table, below any titles, and whether that row is a header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = max(Counter(filled).most_common(), key=lambda pair: pair[::-1])[0]
    first_data = next(
        (at for at, row in enumerate(rows) if filled[at] >= usual and any(map(_holds_link, row))), len(rows)
    )
    above = [at for at in range(min(first_data, _TITLE_ROWS)) if not any(map(_holds_link, rows[at]))]
    known = {at: sum(names.fold(cell) in names.KNOWN for cell in rows[at]) for at in above}
    start = next((at for at in range(len(rows)) if filled[at] >= usual), 0)
    # Below a full row, a known word may as well be data.
    if named := [at for at in above if known[at] and (at <= start or not any(map(_is_value, rows[at])))]:
        return max(named, key=lambda at: (min(filled[at], usual), known[at], -at)), True
    cells = [cell.strip() for cell in rows[start] if cell.strip()]
    is_data = any(map(_holds_link, cells)) or all(map(is_link, cells)) or any(map(_NUMBER.fullmatch, cells))
    return start, not is_data


def _is_value(cell: str) -> bool:
    return is_link(cell) or _NUMBER.fullmatch(cell.strip()) is not None


def columns_for(rows: Sequence[Sequence[str]]) -> list[str]:
    """Names for a table that has no header."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = [""] * width
    for name, test in (("url", is_link), ("text", lambda cell: "://" in cell and not is_link(cell))):
        hits = [sum(at < len(row) and test(row[at]) for row in rows) for at in range(width)]
        if max(hits) * (2 if name == "url" else len(rows)) >= len(rows):
            columns[hits.index(max(hits))] = name
    return names.distinct(["text"] if columns == [""] else columns)


class Candidate:
    """How the first lines read under one separator."""

    def __init__(self, lines: Sequence[str], separator: str) -> None:
        rows = _rows(lines, separator) or [Row([""], 0, 0)]
        self._separator = separator
        self._titles, self._has_header = find_header([row.cells for row in rows])
        self._first = rows[self._titles]
        self._below = [row.cells for row in rows[self._titles + self._has_header :]]
        self.width = len(self._first.cells)
        widths = [len(cells) for cells in self._below]
        self.fit = widths.count(self.width) / len(widths) if widths else 1  # the part of the rows that have that width
        self.has_known_name = self._has_header and any(names.fold(cell) in names.KNOWN for cell in self._first.cells)

    def is_table(self, named_as_table: bool) -> bool:
        if self.width < 2 or (self._titles and not self.fit):
            return False
        if self.has_known_name or (named_as_table and self._has_header and self.fit >= 0.5):
            return True
        if self.fit < 0.9:
            return False
        if self._separator == "\t":
            return True
        if named_as_table:
            return len(self._below) > 1
        # Commas in prose, or in a list of URLs, do not make a table.
        return self._has_header and bool(self._below) and all(len(cell.split()) <= 3 for cell in self._first.cells)

    def layout(self) -> Layout:
        if self._has_header:
            return Layout(names.distinct(self._first.cells), self._separator, self._first.end)
        return Layout(columns_for(self._below), self._separator, self._first.start)


def find_layout(lines: Sequence[str], suffix: str) -> Layout:
    if lines and (declared := _SEP_LINE.fullmatch(lines[0])):
        return Candidate(["", *lines[1:]], declared[1]).layout()
    tabular = suffix in (".csv", ".tsv", ".tab")
    candidates = (Candidate(lines, separator) for separator in _SEPARATORS)
    if tables := [each for each in candidates if each.is_table(tabular)]:
        return max(tables, key=lambda each: (each.has_known_name, each.fit, each.width)).layout()
    return _one_column(lines, tabular)


def _one_column(lines: Sequence[str], tabular: bool) -> Layout:
    rows = [(at, line.strip().strip('"')) for at, line in enumerate(lines) if line.strip(' \t\r\n,;"')]
    cells = [cell for _, cell in rows]
    first_link = next((at for at, cell in enumerate(cells) if _holds_link(cell) or is_link(cell)), len(cells))
    above = rows[: min(first_link, _TITLE_ROWS)]
    listed = 2 * sum(map(is_link, cells[first_link:])) > len(cells) - first_link
    header = next((row for row in above if names.fold(row[1]) in names.KNOWN), None)
    if header := header or (above[-1 if listed else 0] if above and tabular else None):
        return Layout([header[1]], "\t" if listed and not tabular else ",", header[0] + 1)
    # A list's comments are no rows.
    skip = max((at + 1 for at, cell in above if cell.startswith("#")), default=0) if listed else 0
    return Layout(["url" if listed or not rows else "text"], "," if tabular or listed else None, skip)
