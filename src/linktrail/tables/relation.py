"""A table to read: one or more parts, each of which DuckDB can scan as often as a job needs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from linktrail.errors import InputError
from linktrail.model import Summary, counted
from linktrail.tables import names
from linktrail.tables.workspace import Workspace

MAX_COLUMNS = 2000
SAMPLE_ROWS = 500


@dataclass
class Part:
    """Rows with one set of columns. `relation` has them as c0, c1 and so on: text, or NULL where empty."""

    columns: list[str]
    relation: str
    rows: int
    source: str = ""  # the file that it is from


@dataclass
class Remarks:
    """What readers have to tell of the input."""

    unread: int = 0
    notes: list[str] = field(default_factory=list)

    def skipped(self, name: str, lines: Sequence[int], why: str, count: int = 0) -> None:
        """`count` is for where `lines` holds only the first few."""
        if count := count or len(lines):
            self.unread += count
            first = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
            self.notes.append(f"{name}: {counted(count, 'line')} could not be read ({why}): line {first}.")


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

    part.relation = workspace.stage(filled(), len(columns))
    return part


class Relation:
    """Parts as one table, whose columns are matched by name, whatever the letter case."""

    def __init__(self, workspace: Workspace, name: str, parts: Sequence[Part], remarks: Remarks) -> None:
        self.workspace, self.name, self.remarks = workspace, name, remarks
        spelling: dict[str, str] = {}
        for part in parts:
            for column in part.columns:
                spelling.setdefault(column.casefold(), column)
        self.columns = list(spelling.values())
        check_width(self.columns, name)
        self.cells = [f"c{at}" for at in range(len(self.columns))]
        self.rows = sum(part.rows for part in parts)
        self._parts = [part for part in parts if part.rows]
        self._sources = {name: at for at, name in enumerate(dict.fromkeys(part.source for part in self._parts))}
        self._relations = [self._aligned(part, list(spelling)) for part in self._parts]

    def _aligned(self, part: Part, folded: list[str]) -> str:
        own = {column.casefold(): f"c{at}" for at, column in enumerate(part.columns)}
        cells = (f"{own.get(name, 'NULL::VARCHAR')} AS c{at}" for at, name in enumerate(folded))
        return f"(SELECT {', '.join(cells)}, {self._sources[part.source]} AS source FROM {part.relation})"

    def for_each_file(self, choose: Callable[["Relation"], str]) -> str:
        """The SQL that `choose` gives for each file by itself, since one may say `url` and another `link`."""
        if len(self._sources) < 2:
            return choose(self)
        chosen = [choose(self._only(source)) for source in self._sources]
        cases = " ".join(f"WHEN {at} THEN {sql}" for at, sql in enumerate(chosen))
        return chosen[0] if len(set(chosen)) == 1 else f"(CASE source {cases} END)"

    def _only(self, source: str) -> "Relation":
        view = copy(self)
        own = dict.fromkeys(name.casefold() for part in self._parts if part.source == source for name in part.columns)
        places = {name.casefold(): at for at, name in enumerate(self.columns)}
        view.name, view.columns = source, [self.columns[places[name]] for name in own]
        view.cells = [self.cells[places[name]] for name in own]
        view._relations = [sql for sql, part in zip(self._relations, self._parts, strict=True) if part.source == source]
        return view

    def place_of(self, sql: str) -> int:
        """The place of the first column that an expression reads."""
        return int(re.findall(r"\bc(\d+)\b", sql)[0])

    @property
    def relation(self) -> str:
        """All the rows, in no set order."""
        nothing = f"(SELECT {', '.join(f'NULL::VARCHAR AS {cell}' for cell in self.cells)}, 0 AS source WHERE false)"
        return f"({' UNION ALL '.join(self._relations or [nothing])})"

    def batches(self, select: Sequence[str], where: str = "true") -> Iterator[list[tuple[Any, ...]]]:
        """The values of SQL expressions for each row, in order."""
        for relation in self._relations:
            yield from self.workspace.batches(f"SELECT {', '.join(select)} FROM {relation} WHERE {where}")

    def sample(self, cell: str) -> list[str]:
        """A column's first values that are not empty."""
        query = f"SELECT {cell} FROM {{}} WHERE trim({cell}) != '' LIMIT {SAMPLE_ROWS}"
        found = (row[0] for relation in self._relations for row in self.workspace.rows(query.replace("{}", relation)))
        return list(islice(found, SAMPLE_ROWS))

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

    def summary(self, headline: str, counts: dict[str, int]) -> Summary:
        """A job's account, with what the readers have to add."""
        return Summary(headline, {**counts, "unreadable": self.remarks.unread}, list(self.remarks.notes))
