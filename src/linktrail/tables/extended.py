"""Rows with columns that Python adds: it thinks once about each different key, such as a link, and SQL does the rest.

Nothing is worked out until the rows are needed. Writing them streams: SQL renders each row's own cells, and
Python puts that text into the lines that it made for the row's key.
"""

import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, repeat, starmap
from operator import itemgetter
from typing import NamedTuple

from linktrail.parallel import in_order
from linktrail.tables import names
from linktrail.tables.cells import PLAIN, Dialect, literal
from linktrail.tables.relation import Part, Relation
from linktrail.tables.types import ColumnType

# Rows come from SQL as one stream of bytes, with marks that are never in UTF-8. A row that Python must add to is
# _MARK, its key, _MARK, its cells and _MARK. Any other is a whole line, after _FURTHER if it is not its row's first.
_MARK, _FURTHER = b"\xff", b"\xfe"
_MARK_SQL, _FURTHER_SQL = (f"'\\x{mark.hex()}'::BLOB" for mark in (_MARK, _FURTHER))
_REMEMBERED, _OVERHEAD = 64 << 20, 200  # bytes in all, and for each key
_WORTH_WORKERS = 32  # batches


# The new cells, for each of which the row stands once, and what the row is counted under.
Added = tuple[Sequence[Sequence[str]], Hashable]
Adder = Callable[[list[str]], Iterable[Added]]  # of many keys at once


@dataclass
class Extension:
    key: str  # SQL
    make: Callable[[], Adder]  # called in each process that adds cells
    before: Mapping[str, ColumnType] = field(default_factory=dict)
    after: Mapping[str, ColumnType] = field(default_factory=dict)
    without: Sequence[str] = ()  # the base's columns that are dropped
    # SQL for a list of the values of the only new column, or for NULL to leave the row to Python. The column comes
    # first, and its values need no quotes. Such rows are counted under True, and those with an empty key are skipped.
    shortcut: str = ""
    workers: int = 1
    drops_repeats: bool = False  # the base was rid of them


class _Tally(NamedTuple):
    label: Hashable
    rows: int


class _Batch(NamedTuple):
    stream: bytes
    rows: int


class _Renderer:
    def __init__(self, make: Callable[[], Adder], before: int, dialect: Dialect) -> None:
        self._add, self._before, self._dialect = make(), before, dialect
        self._separator = dialect.separator.encode()
        self._numbers: dict[tuple[Hashable, int], int] = {}
        # For each key, its lines with a mark for the row's own cells, and the number of its tally.
        self._known: dict[bytes, tuple[bytes, int]] = {}
        self._size = 0

    def _rendered(self, rows: Sequence[Sequence[str]], label: Hashable) -> tuple[bytes, int]:
        join, before, text = self._dialect.join, self._before, b""
        for cells in rows:
            text += join(cells[:before]) + self._separator + _MARK if before else _MARK
            text += self._separator + join(cells[before:]) + b"\n" if len(cells) > before else b"\n"
        return text, self._numbers.setdefault((label, len(rows)), len(self._numbers))

    def _look_up(self, keys: list[bytes]) -> list[tuple[bytes, int]]:
        if self._size > _REMEMBERED:
            self._known, self._size = {}, 0
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        rendered = list(starmap(self._rendered, list(self._add(list(map(bytes.decode, new))))))
        self._known.update(zip(new, rendered, strict=True))
        self._size += sum(map(len, new)) + sum(map(len, map(itemgetter(0), rendered))) + _OVERHEAD * len(new)
        return list(map(self._known.__getitem__, keys))

    def __call__(self, batch: _Batch) -> tuple[bytes, Counter[_Tally]]:
        stream = batch.stream.replace(_FURTHER, b"")
        pieces, further = stream.split(_MARK), len(batch.stream) - len(stream)
        found = self._look_up(pieces[1::3])
        pieces[2::3] = map(bytes.replace, map(itemgetter(0), found), repeat(_MARK), pieces[2::3])
        del pieces[1::3]
        counts = Counter(map(itemgetter(1), found))
        tallies = Counter({_Tally(*tally): counts[number] for tally, number in self._numbers.items()})
        tallies.update({_Tally(True, 1): batch.rows - len(found) - further, _Tally(None, 1): further})
        return b"".join(pieces), tallies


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
        self._tally: Counter[_Tally] | None = None

    def _cell_for(self, base_cell: str | None) -> str | None:
        return next((cell for cell, its in self.base_cells.items() if its == base_cell), None)

    def _query(self, scan: str, with_line: Callable[[str], str], separator: str) -> str:
        """DuckDB would work out anew whatever a WHERE names, so it is `unnest` that drops rows."""
        key, shortcut = self._extension.key, self._extension.shortcut
        for_python = f"{_MARK_SQL} || encode(key) || {_MARK_SQL} || encode(line) || {_MARK_SQL}"
        if not shortcut:
            return f"SELECT {for_python} FROM (SELECT coalesce({key}, '') AS key, line FROM {with_line(scan)})"
        different = "list_filter(listed, lambda one, place: list_position(listed, one) = place)"
        values = f"""(SELECT *, unnest(CASE WHEN key != '' THEN [NULL] ELSE found END) AS value
            FROM (SELECT *, if(len(listed) > 1, {different}, listed) AS found, if(listed IS NULL, {key}, '') AS key
                FROM (SELECT *, {shortcut} AS listed FROM {scan})))"""
        whole = f"encode(concat(value, {literal(separator)}, line, chr(10)))"
        return f"""SELECT CASE WHEN value = found[1] THEN {whole} WHEN value IS NULL THEN {for_python}
            ELSE {_FURTHER_SQL} || {whole} END FROM {with_line(values)}"""

    def lines(self, dialect: Dialect) -> Iterator[bytes]:
        extension, tally = self._extension, Counter[_Tally]()
        with_line = self._base.line_maker(dialect, list(self.base_cells.values()))
        queries = (self._query(scan, with_line, dialect.separator) for scan in self._base.scans.values())
        batches = (
            _Batch(b"".join(chain.from_iterable(rows)), len(rows))
            for query in queries
            for rows in self.workspace.batches(query)
        )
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

    def _counted(self) -> Counter[_Tally]:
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

    @property
    def shapes(self) -> list[Relation]:
        return [self]

    @property
    def has_no_repeats(self) -> bool:
        return self._extension.drops_repeats or self._base.has_no_repeats
