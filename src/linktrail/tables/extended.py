"""Rows with columns that Python adds: it thinks once about each different key, such as a link, and SQL does the rest.

Nothing is worked out until the rows are needed. Writing them streams: SQL renders each row's own cells, and
Python puts that text into the lines that it made for the row's key.
"""

import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from linktrail.parallel import in_order
from linktrail.tables import names
from linktrail.tables.cells import PLAIN, Dialect
from linktrail.tables.relation import Part, Relation
from linktrail.tables.types import ColumnType

_OWN_CELLS = b"\xff"  # never in UTF-8
_REMEMBERED = 100_000  # keys
_REMEMBERED_LENGTH = 300
_WORTH_WORKERS = 16  # batches


class Added(NamedTuple):
    rows: Sequence[Sequence[str]]  # the new cells; the row stands once for each of these
    label: Hashable  # what the row is counted under


@dataclass
class Extension:
    key: str  # SQL
    make: Callable[[], Callable[[str], Added]]  # called in each process that adds cells
    before: Mapping[str, ColumnType] = field(default_factory=dict)
    after: Mapping[str, ColumnType] = field(default_factory=dict)
    without: Sequence[str] = ()  # the base's columns that are dropped
    skips_empty_keys: bool = False
    workers: int = 1


class _Lines(NamedTuple):
    text: bytes
    tally: tuple[Hashable, int]


class _Renderer:
    def __init__(self, make: Callable[[], Callable[[str], Added]], before: int, dialect: Dialect) -> None:
        self._add, self._before, self._dialect = make(), before, dialect
        self._known: dict[str, _Lines] = {}

    def _lines(self, key: str) -> _Lines:
        rows, label = self._add(key)
        join, before, separator = self._dialect.join, self._before, self._dialect.separator.encode()
        text = b""
        for cells in rows:
            text += join(cells[:before]) + separator + _OWN_CELLS if before else _OWN_CELLS
            text += separator + join(cells[before:]) + b"\n" if len(cells) > before else b"\n"
        lines = tuple.__new__(_Lines, (text, (label, len(rows))))
        if len(key) < _REMEMBERED_LENGTH:
            self._known[key] = lines
        return lines

    def __call__(self, batch: list[tuple[str, bytes]]) -> tuple[bytes, Counter[tuple[Hashable, int]]]:
        if len(known := self._known) > _REMEMBERED:
            known.clear()
        found = [known.get(key) or self._lines(key) for key, _ in batch]
        lines = [each.text.replace(_OWN_CELLS, cells) for each, (_, cells) in zip(found, batch, strict=True)]
        return b"".join(lines), Counter([each.tally for each in found])


class Extended(Relation):
    def __init__(self, base: Relation, extension: Extension) -> None:
        self._base, self._extension = base, extension
        kept = [column for column in base.columns if column not in extension.without]
        renamed = names.make_way(kept, [*extension.before, *extension.after])
        own = {new: base.types[old] for old, new in zip(kept, renamed, strict=True)}
        self._describe(base.workspace, base.name, {**extension.before, **own, **extension.after})
        places = self.cells[len(extension.before) :]
        self.base_cells = dict(zip(places, map(base.require, kept), strict=False))  # by the cell that each has here
        self.link = self._cell_for(base.link)
        self._tally: Counter[tuple[Hashable, int]] | None = None

    def _cell_for(self, base_cell: str | None) -> str | None:
        return next((cell for cell, its in self.base_cells.items() if its == base_cell), None)

    def lines(self, dialect: Dialect) -> Iterator[bytes]:
        extension, tally = self._extension, Counter[tuple[Hashable, int]]()
        select = [f"coalesce({extension.key}, '') AS key", dialect.sql(list(self.base_cells.values()))]
        batches = self._base.batches(select, "key != ''" if extension.skips_empty_keys else "true")
        make = partial(_Renderer, extension.make, len(extension.before), dialect)
        for lines, more in in_order(make, batches, extension.workers, _WORTH_WORKERS):
            tally.update(more)
            yield lines
        self._tally = tally

    @cached_property
    def parts(self) -> list[Part]:
        path = self.workspace.scratch()
        sql = self.workspace.spool(path, self.lines(PLAIN), len(self.columns))
        part = Part(self.columns, sql, self.rows, self.name, self.types)
        weakref.finalize(part, path.unlink, missing_ok=True)
        return [part]

    def _counted(self) -> Counter[tuple[Hashable, int]]:
        if self._tally is None:
            assert self.parts
        return self._tally or Counter()

    @property
    def rows(self) -> int:
        return sum(rows * count for (_, rows), count in self._counted().items())

    @property
    def labels(self) -> Counter[Hashable]:
        """How many of the base's rows have each label."""
        labels = Counter[Hashable]()
        for (label, _), count in self._counted().items():
            labels[label] += count
        return labels

    def for_each_file(self, choose: Callable[[Relation], str]) -> str:
        return choose(self)
