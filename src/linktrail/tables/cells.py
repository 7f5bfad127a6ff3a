"""Cells as CSV or TSV text, made in Python for our own columns and in SQL for the input's."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

# What a spreadsheet would run. A mention or a negative number, with no call or DDE pipe, is left alone.
# Apostrophes before it count too, so that taking one off on reading gives back just what was written.
# This is read by both Python and RE2.
_FORMULA = r"(?s)^'*[\t\r\n ]*(?:=|[-+@](?:.*?[A-Za-z0-9_.]\(|[^|]*\|(?:'|.*![A-Za-z0-9_'])))"
_FORMULA_STARTS = "'=+-@\t\r\n "
_is_formula = re.compile(_FORMULA).match
_FORMULA_AFTER = {separator: re.compile(f"{separator}[\t ]*+[-=+@']").search for separator in ",\t"}


def literal(text: str) -> str:
    """Text as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


class Dialect(NamedTuple):
    separator: str = ","
    guarded: bool = False  # a spreadsheet may open it

    def cell(self, text: str) -> str:
        if self.guarded and text[:1] in _FORMULA_STARTS and _is_formula(text):
            text = "'" + text
        if self.separator in text or '"' in text or "\n" in text or "\r" in text:
            return '"' + text.replace('"', '""') + '"'
        return text

    def join(self, cells: Sequence[str]) -> bytes:
        if len(cells) == 1:
            return self.cell(cells[0]).encode(errors="replace")
        separator = self.separator
        line = separator.join(cells)
        # Plain searches of the whole line are far quicker than a look at each cell, which few lines need.
        formula = self.guarded and (line[:1] in _FORMULA_STARTS or _FORMULA_AFTER[separator](line))
        if formula or '"' in line or "\n" in line or "\r" in line:
            line = separator.join(map(self.cell, cells))
        elif line.count(separator) >= len(cells):
            line = separator.join([f'"{cell}"' if separator in cell else cell for cell in cells])
        return line.encode(errors="replace")

    @property
    def marks(self) -> str:
        """A cell that has none of these is written as it stands."""
        return f'{self.separator}"\n\r' + "=(|" * self.guarded

    def with_line(self, rows: str, columns: Sequence[str], plain: Collection[str] = ()) -> str:
        """The rows with `line`, the text that `join` would give. `plain` columns seldom have `marks`."""

        def joined(cells: Iterable[str]) -> str:
            return f"concat_ws({literal(self.separator)}, {', '.join(cells)})"

        careful = joined(map(self._cell_sql, columns))
        if len(plain) < 2:
            return f"(SELECT *, {careful} AS line FROM {rows})"
        quick = joined(f"coalesce({each}, '')" if each in plain else self._cell_sql(each) for each in columns)
        has_marks = " OR ".join(f"contains(plain, {literal(mark)})" for mark in self.marks)
        return f"""(SELECT *, CASE WHEN {has_marks} THEN {careful} ELSE {quick} END AS line
            FROM (SELECT *, concat({", ".join(plain)}) AS plain FROM {rows}))"""

    def _cell_sql(self, column: str) -> str:
        def quoted(text: str) -> str:
            needed = " OR ".join(f"contains({column}, {literal(each)})" for each in (self.separator, '"', "\n", "\r"))
            return f"""CASE WHEN {needed} THEN '"' || replace({text}, '"', '""') || '"' ELSE {text} END"""

        # The comparison of first letters is nearly free, and spares most cells the pattern.
        starts = f"({column} < '!' OR ({column} >= '''' AND {column} < '.') OR ({column} >= '=' AND {column} < 'A'))"
        guard = f"WHEN {starts} AND regexp_matches({column}, {literal(_FORMULA)}) THEN " + quoted(f"('''' || {column})")
        return f"CASE WHEN {column} IS NULL THEN '' {guard if self.guarded else ''} ELSE {quoted(column)} END"


PLAIN = Dialect()


def unguarded_sql(column: str) -> str:
    """A CSV's cell, less the apostrophe that kept a spreadsheet from running it."""
    guarded = f"CASE WHEN starts_with({column}, '''') THEN regexp_matches({column}, {literal(_FORMULA)}) END"
    return f"CASE WHEN {guarded} THEN {column}[2:] ELSE {column} END"


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell
