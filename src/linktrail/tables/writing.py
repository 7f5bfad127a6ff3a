"""Where rows go. They are rendered as CSV or TSV, and other formats are made from a spool of that."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO

from linktrail.atomic import check_writable, file_or_stdout, output_path
from linktrail.errors import InputError
from linktrail.files import plain_suffix
from linktrail.settings import WriteSettings
from linktrail.tables import formats
from linktrail.tables.cells import PLAIN, Dialect
from linktrail.tables.relation import Relation
from linktrail.tables.types import ColumnType
from linktrail.tables.workspace import BATCH, Workspace
from linktrail.tables.xlsx import check_sheet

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

    def __init__(self, settings: WriteSettings, inputs: Sequence[str] = (), *, page: bool = False) -> None:
        """`page` is for a job that can also write HTML."""
        self.path = output_path(settings.output)
        suffix = plain_suffix(self.path.name) if self.path else ""
        usual = "table" if not self.path and sys.stdout.isatty() else "csv"
        self.format = (settings.format or _BY_SUFFIX.get(suffix) or suffix[1:] or usual).lower()
        if self.format not in (*_DIALECTS, *formats.CONVERTERS, *(["html"] if page else [])):
            known = ", ".join((*_DIALECTS, *formats.CONVERTERS))
            raise InputError(f"There is no format {self.format!r}. Use an extension or a --format from: {known}.")
        if self.format in ("xlsx", "parquet") and not self.path and sys.stdout.isatty():
            raise InputError(f"A terminal cannot show {self.format}. Name a file with -o.")
        if self.path:
            check_writable(self.path, inputs)

    def check_room(self, relation: Relation) -> None:
        if self.format == "xlsx":
            check_sheet(relation.rows)

    def write(self, relation: Relation) -> None:
        self.check_room(relation)
        with self.open(relation.types) as sheet:
            for lines in relation.lines(sheet.dialect):
                sheet.write(lines)

    @contextmanager
    def open(self, columns: Mapping[str, ColumnType]) -> Iterator[Sheet]:
        with file_or_stdout(self.path) as file:
            if dialect := _DIALECTS.get(self.format):
                sheet = Sheet(file, dialect, dialect.join(list(columns)))
                yield sheet
                sheet.write(b"")
                return
            workspace = Workspace()
            with (spool := workspace.scratch()).open("wb") as lines:
                lines.write(b",".join([b"c"] * len(columns)) + b"\n")
                yield Sheet(lines, PLAIN, b"")
            formats.CONVERTERS[self.format](formats.Spool(spool, columns, workspace), file)
