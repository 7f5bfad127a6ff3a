"""Adding each different link's result to all the rows that hold it, in the input's order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import IO, Any

from linktrail.model import Outcome
from linktrail.tables import names
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output, Sheet

_KEPT_BYTES = 64 << 20
_OUTCOMES = list(Outcome)
_CODES = {outcome: bytes([code]) for code, outcome in enumerate(Outcome)}


class LinkRows:
    """Rows of `longurl`, the input's columns and then `details`. Results wait as text, on disk once they are many."""

    def __init__(self, table: Relation, link: str, details: Sequence[str], output: Output) -> None:
        output.check_room(table.rows)
        self._table, self._link, self._details, self._output = table, f"coalesce({link}, '')", details, output
        self._link_at = table.place_of(link)
        self._found: list[str] = []
        self._separator = output.dialect.separator.encode()
        # For each link: the outcome's code, the first cell, 0xFF (never in UTF-8) and the last cells;
        # or where that lies in the spill file.
        self._results: dict[str, bytes | int] = {}
        for batch in table.batches([self._link]):
            self._results.update(dict.fromkeys([row[0] for row in batch], 0))
        self._room = _KEPT_BYTES
        self._spill: IO[bytes] | None = None

    @property
    def links(self) -> Mapping[str, Any]:
        return self._results

    def open(self, types: Mapping[str, type]) -> AbstractContextManager[Sheet]:
        ours = ["longurl", *self._details]
        return self._output.open(["longurl", *names.make_way(self._table.columns, ours), *self._details], types)

    def on_result(self, link: str, outcome: Outcome, longurl: str, details: Sequence[str]) -> None:
        dialect, separator = self._output.dialect, self._separator
        first = dialect.cell(longurl).encode(errors="replace")
        result = b"%b%b%b\xff%b%b\n" % (_CODES[outcome], first, separator, separator, dialect.join(details))
        if link not in self._results:
            self._found.append(link)
        self._room -= len(result)
        if self._room > 0:
            self._results[link] = result
            return
        self._spill = self._spill or self._table.workspace.scratch().open("w+b")
        self._results[link] = self._spill.tell() << 32 | len(result)
        self._spill.write(result)

    def _read(self, place: int) -> bytes:
        assert self._spill
        self._spill.seek(place >> 32)
        return self._spill.read(place & 0xFFFFFFFF)

    def _found_rows(self) -> Iterator[list[tuple[Any, ...]]]:
        """Links that a crawl added get rows after the input's, with nothing else in its columns."""
        cells = [""] * len(self._table.cells)
        for link in self._found:
            cells[self._link_at] = link
            yield [(link, self._output.dialect.join(cells))]

    def write(self, sheet: Sheet) -> Counter[Outcome]:
        """Write every row, and count the rows of each outcome."""
        codes: Counter[int] = Counter()
        for batch in chain(self._table.batches([self._link, sheet.dialect.sql(self._table.cells)]), self._found_rows()):
            kept = [self._results[row[0]] for row in batch]
            results = [each if isinstance(each, bytes) else self._read(each) for each in kept]
            codes.update([result[0] for result in results])
            sheet.write(b"".join([each[1:].replace(b"\xff", row[1]) for each, row in zip(results, batch, strict=True)]))
        if self._spill:
            self._spill.close()
        return Counter({_OUTCOMES[code]: count for code, count in codes.items()})
