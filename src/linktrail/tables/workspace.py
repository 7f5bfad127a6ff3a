"""A run's scratch folder and its DuckDB, which starts only when it is needed."""

import glob
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from linktrail.errors import InputError, LinktrailError
from linktrail.files import MAX_LINE
from linktrail.tables.cells import PLAIN, literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

BATCH = 4096


class UnreadableError(LinktrailError):
    """DuckDB refused a file."""


def path_sql(path: Path) -> str:
    return literal(glob.escape(str(path.resolve())))  # or g[1].csv would read g1.csv


def csv_sql(path: Path, width: int, separator: str = ",", *, header: bool = False, parallel: bool = False) -> str:
    """A strict reading of a CSV file, as the text columns c0, c1 and so on. Nothing is left to the sniffer.

    A parallel reading must guess where rows start, and refuses some sound files, so it is for files that
    it has been tried on. It also fails on a buffer that is not several times the longest line.
    """
    line = MAX_LINE // 8 if parallel else MAX_LINE  # small buffers share the work out better
    columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(width))
    return (
        f"read_csv({path_sql(path)}, columns = {{{columns}}}, header = {header}, delim = {literal(separator)},"
        """ quote = '"', escape = '"', auto_detect = false, strict_mode = true, hive_partitioning = false,"""
        f" compression = 'none', max_line_size = {line}, buffer_size = {4 * line}, parallel = {parallel})"
    )


class Workspace:
    def __init__(self) -> None:
        self._serial = itertools.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_db" in vars(self):
            self._db.close()
        if "_folder" in vars(self):
            shutil.rmtree(self._folder, ignore_errors=True)

    @cached_property
    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="linktrail-"))

    @cached_property
    def _db(self) -> "DuckDBPyConnection":
        import duckdb

        config = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false", "memory_limit": "1GB"}
        db = duckdb.connect(config={**config, "temp_directory": str(self._folder / "spill")})
        db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET streaming_buffer_size = '8MB'")
        return db

    def scratch(self) -> Path:
        return self._folder / f"{next(self._serial)}.tmp"

    def batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        """A query's rows as they come. Only one query can be under way."""
        db = self._db
        import duckdb

        try:
            db.execute(query)
            while batch := db.fetchmany(BATCH):
                yield batch
        except (RuntimeError, duckdb.Error) as error:
            cause = str(error).partition("\n")[0]
            if "interrupt" in cause.lower():
                raise KeyboardInterrupt from None
            if isinstance(error, duckdb.OutOfMemoryException) or "No space left" in cause:
                raise LinktrailError(f"There is too little memory, or room in {self._folder.parent}: {cause}") from None
            raise UnreadableError(f"A table could not be read: {cause}") from None

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return [row for batch in self.batches(query) for row in batch]

    def stage(self, rows: Iterable[Sequence[str]], width: int) -> str:
        """Make rows readable in SQL. A file takes 2 µs a row, and `executemany` 300."""
        path = self.scratch()
        with path.open("wb") as file:
            # Each line ends in a separator, so that none is blank. The header keeps a first U+FEFF from being a BOM.
            file.write(b"c," * width + b"c\n")
            for line in map(PLAIN.join, rows):
                if len(line) >= MAX_LINE - 2:
                    raise InputError(f"The input has a row of over {MAX_LINE >> 20} MB, which is the limit.")
                file.write(line + b",\n")
        return csv_sql(path, width + 1, header=True)
