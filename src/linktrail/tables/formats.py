"""The formats that are made from a finished spool of CSV."""

import csv
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from linktrail.files import MAX_LINE
from linktrail.tables.cells import literal
from linktrail.tables.types import NUMBERS, TIMES, ColumnType, typed
from linktrail.tables.workspace import Workspace, csv_sql, identifier
from linktrail.tables.xlsx import write_sheet
from linktrail.terminal import aligned
from linktrail.text import counted

_SHOWN_ROWS = 1000


@dataclass
class Spool:
    path: Path
    columns: Mapping[str, ColumnType]
    workspace: Workspace

    def texts(self) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        with self.path.open(encoding="utf-8", newline="") as file:
            yield from (row or [""] for row in islice(csv.reader(file), 1, None))

    def values(self) -> Iterator[list[Any]]:
        """JSON gets times as text."""
        return typed(self.texts(), [ColumnType.TEXT if kind in TIMES else kind for kind in self.columns.values()])

    def objects(self) -> Iterator[bytes]:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        return (encode(dict(zip(self.columns, row, strict=True))).encode() for row in self.values())


def _json_lines(spool: Spool, file: IO[bytes]) -> None:
    file.writelines(line + b"\n" for line in spool.objects())


def _json(spool: Spool, file: IO[bytes]) -> None:
    file.write(b"[")
    file.writelines((b",\n" if at else b"\n") + line for at, line in enumerate(spool.objects()))
    file.write(b"\n]\n")


def _parquet(spool: Spool, file: IO[bytes]) -> None:
    cells = (f"c{at}::{kind} AS {identifier(name)}" for at, (name, kind) in enumerate(spool.columns.items()))
    path, scan = spool.workspace.scratch(), csv_sql([spool.path], len(spool.columns), header=True)
    spool.workspace.rows(f"COPY (SELECT {', '.join(cells)} FROM {scan}) TO {literal(str(path))} (FORMAT parquet)")
    with path.open("rb") as made:
        shutil.copyfileobj(made, file)


def _xlsx(spool: Spool, file: IO[bytes]) -> None:
    with (path := spool.workspace.scratch()).open("wb") as sheet:
        write_sheet(spool.columns, spool.texts(), sheet)
    with path.open("rb") as made:
        shutil.copyfileobj(made, file)


def _table(spool: Spool, file: IO[bytes]) -> None:
    rows = spool.texts()
    shown = list(islice(rows, _SHOWN_ROWS))
    text = aligned(list(spool.columns), shown, [kind in NUMBERS for kind in spool.columns.values()])
    if rest := sum(1 for _ in rows):
        text += f"… and {counted(rest, 'more row')}. Use -o FILE, or a pipe, to get them all.\n"
    file.write(text.encode())


CONVERTERS: dict[str, Callable[[Spool, IO[bytes]], None]] = {
    "json": _json,
    "jsonl": _json_lines,
    "parquet": _parquet,
    "xlsx": _xlsx,
    "table": _table,
}
