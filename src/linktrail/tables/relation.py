"""Rows that DuckDB can scan as often as a step needs. In SQL, the columns are the cells c0, c1 and so on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from linktrail.errors import InputError
from linktrail.model import Summary
from linktrail.tables import names
from linktrail.tables.cells import Dialect
from linktrail.tables.types import ColumnType, typed
from linktrail.tables.workspace import Workspace
from linktrail.text import counted

MAX_COLUMNS = 2000
SEVERAL_FILES = "The input"  # a table's name
SAMPLE_ROWS = 500
_WORTH_SAMPLE = 10_000  # rows
_SAMPLE_PARTS = 50


@dataclass(eq=False)
class Part:
    """Rows with one set of columns, in order. `sql` has each cell as text, or NULL where it is empty."""

    columns: list[str]
    sql: str
    rows: int
    source: str = ""  # the file that it is from
    types: Mapping[str, ColumnType] = field(default_factory=dict)  # of the columns that are not text
    links_sql: str = ""  # the same rows where links are wanted, if they differ: a linked cell is just its target
    not_links: str = ""  # why it cannot be taken for a table of links
    from_folder: bool = False  # nobody named its file
    has_unique_ids: bool = False  # where that is known
    more_sources: Sequence[str] = ()  # if it is from several, and then `sql` has `file_index` too
    staged_in: Path | None = None

    @property
    def sources(self) -> list[str]:
        return [self.source, *self.more_sources]


@dataclass
class Remarks:
    """What readers have to tell of the input."""

    unread: int = 0
    notes: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # those of the notes that tell of unread lines
    encodings: dict[str, list[str]] = field(default_factory=dict)  # the files that are not UTF-8
    left_out: Counter[str] = field(default_factory=Counter)  # rows, by why

    def with_note(self, note: str) -> "Remarks":
        return replace(self, notes=[*self.notes, note])

    def with_left_out(self, why: str, rows: int) -> "Remarks":
        return replace(self, left_out=self.left_out + Counter({why: rows}))

    def skipped(self, name: str, lines: Sequence[int], why: str, count: int = 0) -> None:
        """`count` is for where `lines` holds only the first few."""
        if count := count or len(lines):
            self.unread += count
            first = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
            self.notes.append(f"{name}: {counted(count, 'line')} could not be read ({why}): line {first}.")
            self.losses.append(self.notes[-1])


def check_width(columns: Sequence[str], name: str) -> None:
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{name} has over {MAX_COLUMNS:,} columns, which is the limit. Keep those that you need.")


def staged(workspace: Workspace, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Part:
    """A part from rows that Python has read, less the empty ones."""
    part = Part(list(columns), "", 0)

    def filled() -> Iterator[Sequence[str]]:
        for row in rows:
            if any(map(str.strip, row)):
                part.rows += 1
                yield row

    part.staged_in = workspace.scratch()
    part.sql = workspace.stage(filled(), len(columns), part.staged_in)
    return part


def merged(workspace: Workspace, files: Iterable[list[Part]]) -> Iterator[Part]:
    """Each file's parts. Those that were staged alike become one, since each part costs every query a scan."""

    def kind(parts: list[Part]) -> object:
        if len(parts) != 1 or not (part := parts[0]).staged_in or part.links_sql or part.more_sources:
            return object()
        return part.columns, part.types, part.not_links, part.from_folder

    for _, group in groupby(files, kind):
        if len(alike := list(group)) == 1:
            yield from alike[0]
            continue
        first, *others = parts = [part for [part] in alike]
        sql = workspace.scan([part.staged_in for part in parts if part.staged_in], len(first.columns))
        rows = sum(part.rows for part in parts)
        yield replace(first, sql=sql, rows=rows, more_sources=[part.source for part in others], staged_in=None)


class Relation:
    """Parts as one table, whose columns are matched by name, whatever the letter case."""

    link: str | None = None  # SQL for each row's link as it was shared, where a step of ours has settled that

    def __init__(self, workspace: Workspace, name: str, parts: Sequence[Part], remarks: Remarks | None = None) -> None:
        spellings: dict[str, str] = {}
        types: dict[str, set[ColumnType]] = {}
        for part in parts:
            for column in part.columns:
                spelling = spellings.setdefault(column.casefold(), column)
                types.setdefault(spelling, set()).add(part.types.get(column, ColumnType.TEXT))
        self._describe(
            workspace,
            name,
            {name: kinds.pop() if len(kinds) == 1 else ColumnType.TEXT for name, kinds in types.items()},
        )
        self.remarks: Remarks = remarks or Remarks()
        self._parts = list(parts)

    def _describe(self, workspace: Workspace, name: str, types: dict[str, ColumnType]) -> None:
        check_width(list(types), name)
        self.workspace, self.name, self.remarks = workspace, name, Remarks()
        self.types, self.columns = types, list(types)
        self.cells = [f"c{at}" for at in range(len(types))]

    @property
    def parts(self) -> list[Part]:
        return self._parts

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @cached_property
    def _sources(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(dict.fromkeys(part.source for part in self.parts if part.rows))}

    @cached_property
    def scans(self) -> dict[Part, str]:
        """For each part that has rows, SQL that gives it all the table's cells, and the number of its file."""
        folded = [column.casefold() for column in self.columns]

        def aligned(part: Part) -> str:
            own = {column.casefold(): f"c{at}" for at, column in enumerate(part.columns)}
            cells = (f"{own.get(name, 'NULL::VARCHAR')} AS c{at}" for at, name in enumerate(folded))
            return f"(SELECT {', '.join(cells)}, {self._sources[part.source]} AS source FROM {part.sql})"

        return {part: aligned(part) for part in self.parts if part.rows}

    @property
    def ordered_sql(self) -> str:
        nothing = f"(SELECT {', '.join(f'NULL::VARCHAR AS {cell}' for cell in self.cells)}, 0 AS source WHERE false)"
        return f"({' UNION ALL '.join(self.scans.values()) or nothing})"

    @property
    def sql(self) -> str:
        """All the rows, in no set order."""
        return self.ordered_sql

    def batches(self, select: Sequence[str], where: str = "true") -> Iterator[list[tuple[Any, ...]]]:
        """The values of SQL expressions for each row, in order."""
        for scan in self.scans.values():
            yield from self.workspace.batches(f"SELECT {', '.join(select)} FROM {scan} WHERE {where}")

    def texts(self, cells: Sequence[str] = ()) -> Iterator[tuple[str, ...]]:
        for batch in self.batches([f"coalesce({cell}, '')" for cell in cells or self.cells]):
            yield from batch

    def values(self) -> Iterator[list[Any]]:
        return typed(self.texts(), list(self.types.values()))

    def line_maker(self, dialect: Dialect, cells: Sequence[str]) -> Callable[[str], str]:
        """A function that adds `line`, of these cells, to SQL for some of the rows."""
        plain = []
        if self.rows >= _WORTH_SAMPLE:
            rows = self.workspace.rows(f"SELECT {', '.join(cells)} FROM {next(iter(self.scans.values()))} LIMIT 200")
            letters = (set("".join(filter(None, values))) for values in zip(*rows, strict=True))
            plain = [cell for cell, its in zip(cells, letters, strict=True) if its.isdisjoint(dialect.marks)]
        return partial(dialect.with_line, columns=cells, plain=plain)

    def lines(self, dialect: Dialect) -> Iterator[bytes]:
        """The rows as CSV or TSV, many at a time."""
        with_line = self.line_maker(dialect, self.cells)
        for scan in self.scans.values():
            for batch in self.workspace.batches(f"SELECT encode(line) FROM {with_line(scan)}"):
                yield b"\n".join([line for (line,) in batch]) + b"\n"

    def sample(self, cell: str) -> list[str]:
        """A column's first values that are not empty."""
        queries = (
            f"SELECT {cell} FROM {scan} WHERE trim({cell}) != '' LIMIT {SAMPLE_ROWS}" for scan in self.scans.values()
        )
        return list(islice((value for query in queries for (value,) in self.workspace.rows(query)), SAMPLE_ROWS))

    def selected(self, columns: Sequence[str], where: str) -> Part:
        cells = ", ".join(f"{self.require(column)} AS c{at}" for at, column in enumerate(columns))
        sql = f"(SELECT {cells} FROM {self.ordered_sql} WHERE {where})"
        return Part(list(columns), sql, self.workspace.value(f"SELECT count(*) FROM {sql}"), self.name, self.types)

    def first_rows(self, select: Sequence[str]) -> list[tuple[Any, ...]]:
        rows: list[tuple[Any, ...]] = []
        for scan in islice(self.scans.values(), _SAMPLE_PARTS):
            if len(rows) < SAMPLE_ROWS:
                rows += self.workspace.rows(f"SELECT {', '.join(select)} FROM {scan} LIMIT {SAMPLE_ROWS}")
        return rows

    @property
    def has_no_repeats(self) -> bool:
        return len(self.parts) == 1 and self.parts[0].has_unique_ids

    @cached_property
    def _shapes(self) -> list["Relation"]:
        columns: dict[str, set[str]] = {source: set() for source in self._sources}
        for part in self.scans:
            columns[part.source].update(map(str.casefold, part.columns))
        parts: dict[frozenset[str], list[Part]] = {}
        for part in self.scans:
            parts.setdefault(frozenset(columns[part.source]), []).append(part)
        return [self._view(alike) for alike in parts.values()] if len(parts) > 1 else []

    @property
    def shapes(self) -> list["Relation"]:
        """A view for each set of files that have the same columns. Its cells are this table's."""
        return self._shapes or [self]

    def for_each_shape(self, choose: Callable[["Relation"], str]) -> str:
        """The SQL that `choose` gives for each shape by itself, since one may say `url` and another `link`."""
        chosen = {shape: choose(shape) for shape in self.shapes}
        if len(set(chosen.values())) == 1:
            return chosen[self.shapes[0]]
        sources = {shape: ", ".join({str(self._sources[part.source]) for part in shape.parts}) for shape in chosen}
        return (
            f"(CASE {' '.join(f'WHEN source IN ({sources[shape]}) THEN {sql}' for shape, sql in chosen.items())} END)"
        )

    def _view(self, parts: list[Part]) -> "Relation":
        view = copy(self)
        view._parts, view._shapes, view.scans = parts, [], {part: self.scans[part] for part in parts}
        own = dict.fromkeys(name.casefold() for part in parts for name in part.columns)
        places = {name.casefold(): at for at, name in enumerate(self.columns)}
        view.name, view.columns = parts[0].source, [self.columns[places[name]] for name in own]
        view.cells = [self.cells[places[name]] for name in own]
        return view

    def name_of(self, cell: str) -> str:
        return self.columns[self.cells.index(cell)]

    def find(self, name: str) -> str | None:
        """The cell of the column with this name, whatever its letter case or punctuation."""
        for spell in (str, str.casefold, names.fold):
            if matches := [
                cell for cell, column in zip(self.cells, self.columns, strict=True) if spell(column) == spell(name)
            ]:
                return matches[0]
        return None

    def usual(self, ranks: Sequence[frozenset[str]]) -> str | None:
        """The cell of the first column with one of these usual names."""
        return next((self.cells[at] for at in names.best(self.columns, ranks)), None)

    def all_usual(self, ranks: Sequence[frozenset[str]]) -> list[str]:
        """All columns with these usual names, best first. Rows from different files fill different ones."""
        return [self.cells[at] for rank in ranks for at in names.best(self.columns, [rank])]

    def listing(self, columns: Sequence[str] = ()) -> str:
        columns = columns or self.columns
        return ", ".join(column[:60] for column in columns[:40]) + (", …" if len(columns) > 40 else "")

    def require(self, name: str) -> str:
        if cell := self.find(name):
            return cell
        raise InputError(f"{self.name} has no column {name!r}. Its columns are: {self.listing()}.")

    def summary(self, headline: str, counts: Mapping[str, int]) -> Summary:
        """A step's account, with what the readers have to add."""
        return Summary(
            headline, {**counts, **self.remarks.left_out, "unreadable": self.remarks.unread}, list(self.remarks.notes)
        )
