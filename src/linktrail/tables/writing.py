"""Where rows go. A job always writes CSV or TSV text, and other formats are made from that at the end."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from linktrail.errors import InputError
from linktrail.files import atomic_write, check_not_input, plain_suffix
from linktrail.settings import WriteSettings
from linktrail.tables import formats
from linktrail.tables.cells import PLAIN, Dialect
from linktrail.tables.workspace import BATCH, Workspace

_DIALECTS = {"csv": Dialect(",", guarded=True), "tsv": Dialect("\t", guarded=True)}
_BY_SUFFIX = {".ndjson": "jsonl", ".tab": "tsv", ".txt": "csv"}


@dataclass
class Sheet:
    """An open table. Its header waits for the first rows, so that a job that fails sends nothing down a pipe."""

    file: IO[bytes]
    dialect: Dialect
    header: bytes

    def write(self, lines: bytes) -> None:
        """Write whole lines in the `dialect`."""
        if self.header:
            self.file.write(self.header + b"\n")
            self.header = b""
        self.file.write(lines)

    def write_rows(self, rows: Iterable[Sequence[str]]) -> int:
        count, rest = 0, iter(rows)
        while lines := [self.dialect.join(row) for row in islice(rest, BATCH)]:
            self.write(b"\n".join(lines) + b"\n")
            count += len(lines)
        return count


class Output:
    """Checked when made, so that a bad choice is refused before the work starts."""

    def __init__(
        self,
        settings: WriteSettings,
        workspace: Workspace,
        inputs: Sequence[str] = (),
        *,
        guarded: bool = True,
        page: bool = False,
    ) -> None:
        """`guarded` is off only for files that no person will open. `page` is for a job that can also write HTML."""
        self._workspace = workspace
        self.path = None if settings.output in (None, "-") else Path(settings.output)
        suffix = plain_suffix(self.path.name) if self.path else ""
        usual = "table" if not self.path and sys.stdout.isatty() else "csv"
        self.format = (settings.format or _BY_SUFFIX.get(suffix) or suffix[1:] or usual).lower()
        if self.format not in (*_DIALECTS, *formats.CONVERTERS, *["html"] * page):
            known = ", ".join((*_DIALECTS, *formats.CONVERTERS))
            raise InputError(f"There is no format {self.format!r}. Use an extension or a --format from: {known}.")
        if self.format in ("xlsx", "parquet") and not self.path and sys.stdout.isatty():
            raise InputError(f"A terminal cannot show {self.format}. Name a file with -o.")
        if self.path:
            check_not_input(self.path, inputs)
        self.dialect = _DIALECTS.get(self.format, PLAIN) if guarded else PLAIN
        self.columns: Sequence[str] = ()

    def check_room(self, rows: int) -> None:
        if self.format == "xlsx":
            formats.check_sheet(rows)

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        if self.path:
            with atomic_write(self.path) as file:
                yield file
        else:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()

    @contextmanager
    def open(self, columns: Sequence[str], types: Mapping[str, type] | None = None) -> Iterator[Sheet]:
        """`types` names our own columns that are numbers or flags. All others stay text."""
        self.columns = columns
        with self.stream() as file:
            if self.format in _DIALECTS:
                sheet = Sheet(file, self.dialect, self.dialect.join(columns))
                yield sheet
                sheet.write(b"")
                return
            spool = self._workspace.scratch()
            with spool.open("wb") as lines:
                lines.write(b",".join([b"c"] * len(columns)) + b"\n")
                yield Sheet(lines, PLAIN, b"")
            kinds = [(types or {}).get(column, str) for column in columns]
            formats.CONVERTERS[self.format](formats.Spool(spool, columns, kinds, self._workspace), file)
