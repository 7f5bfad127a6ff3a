"""Each different link's result, joined to all the rows that hold the link."""

import marshal
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import IO, Any

from linktrail.model import Destination
from linktrail.tables.extended import Added, Extended, Extension
from linktrail.tables.relation import SAMPLE_ROWS, Relation
from linktrail.tables.types import ColumnType
from linktrail.urls.rules import Rules

_IN_MEMORY = 64 << 20


class LinkResults:
    """The cells of each link's result. They wait on disk once they are many."""

    def __init__(self, relation: Relation, link: str) -> None:
        self._workspace = relation.workspace
        self.rows_of = Counter[str]()  # each different link, and how many rows have it
        for batch in relation.batches([f"coalesce({link}, '')"]):
            self.rows_of.update([link for (link,) in batch])
        self._results: dict[str, bytes | int] = {}  # the cells, or their offset and length in the file
        self._room = _IN_MEMORY
        self._file: IO[bytes] | None = None

    def __setitem__(self, link: str, cells: Sequence[str]) -> None:
        packed = marshal.dumps(tuple(cells), 2)
        self._room -= len(packed)
        if self._room > 0:
            self._results[link] = packed
            return
        self._file = self._file or self._workspace.scratch_file(self)
        self._results[link] = self._file.tell() << 32 | len(packed)
        self._file.write(packed)

    def __getitem__(self, link: str) -> Sequence[str]:
        packed = self._results[link]
        if isinstance(packed, int):
            assert self._file
            self._file.seek(packed >> 32)
            packed = self._file.read(packed & 0xFFFFFFFF)
        cells: Sequence[str] = marshal.loads(packed)
        return cells

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)


class WithResults(Extended):
    """Rows of `longurl`, the input's columns and then the results' others.

    With `rules`, each result goes on with the cells of its `Destination`, so that counting need not work that out.
    """

    def __init__(
        self,
        base: Relation,
        link: str,
        results: LinkResults,
        columns: Mapping[str, ColumnType],
        rules: Rules | None,
        without: Sequence[str] = (),
    ) -> None:
        self._results, self._width, self.rules = results, len(columns), rules
        first, *others = columns.items()
        super().__init__(base, Extension(link, lambda: partial(map, self._added), dict([first]), dict(others), without))
        self.link = self._cell_for(link)

    def _added(self, link: str) -> Added:
        return [self._results[link][: self._width]], None

    @property
    def rows(self) -> int:
        return self._base.rows

    @cached_property
    def _results_sql(self) -> str:
        width = 1 + self._width + (len(Destination._fields) if self.rules else 0)
        return self.workspace.stage(((link, *self._results[link]) for link in self._results), width)

    @property
    def sql(self) -> str:
        """Beside the cells, it has `shared_link`."""
        added = (f"results.c{at}" for at in range(1, self._width + 1))
        cells = (
            f"base.{self.base_cells[cell]} AS {cell}" if cell in self.base_cells else f"{next(added)} AS {cell}"
            for cell in self.cells
        )
        return f"""(SELECT {", ".join(cells)}, base.own_link AS shared_link
            FROM (SELECT *, coalesce({self._extension.key}, '') AS own_link FROM {self._base.sql}) AS base
            JOIN {self._results_sql} AS results ON base.own_link = coalesce(results.c0, ''))"""

    @property
    def destinations_sql(self) -> str:
        """`link`, and the fields of its `Destination`."""
        fields = (f"c{at} AS {name}" for at, name in enumerate(Destination._fields, self._width + 1))
        return f"(SELECT c0 AS link, {', '.join(fields)} FROM {self._results_sql})"

    def first_rows(self, select: Sequence[str]) -> list[tuple[Any, ...]]:
        return self.workspace.rows(f"SELECT {', '.join(select)} FROM {self.sql} LIMIT {SAMPLE_ROWS}")

    def sample(self, cell: str) -> list[str]:
        return self._base.sample(self.base_cells[cell]) if cell in self.base_cells else super().sample(cell)
