"""A scratch folder and a DuckDB, which start when they are needed and go when the last table that uses them does."""

import glob
import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

from linktrail.errors import InputError, LinktrailError
from linktrail.files import MAX_LINE
from linktrail.locks import abandoned, create_locked
from linktrail.tables.cells import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

T = TypeVar("T")
BATCH = 2048
_WORTH_THREADS = 16 << 20  # bytes
_STAGED_AT_ONCE = 64  # rows, which may be long
_LOCK, _MARK = "lock", "linktrail-scratch"


class UnreadableError(LinktrailError):
    """DuckDB refused a file."""


def path_sql(path: Path) -> str:
    return literal(glob.escape(str(path.resolve())))  # or g[1].csv would read g1.csv


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def csv_sql(
    paths: Sequence[Path], width: int, separator: str = ",", *, header: bool = False, parallel: bool = False
) -> str:
    """A strict reading of CSV files, as the text columns c0, c1 and so on. Nothing is left to the sniffer.

    A parallel reading must guess where rows start, and refuses some sound files, so it is for files that
    it has been tried on. It also fails on a buffer that is not several times the longest line.
    """
    line = MAX_LINE // 8 if parallel else MAX_LINE  # small buffers share the work out better
    columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(width))
    return (
        f"read_csv([{', '.join(map(path_sql, paths))}], columns = {{{columns}}},"
        f" header = {header}, delim = {literal(separator)},"
        """ quote = '"', escape = '"', auto_detect = false, strict_mode = true, hive_partitioning = false,"""
        f" compression = 'none', max_line_size = {line}, buffer_size = {4 * line}, parallel = {parallel})"
    )


def staged_lines(rows: Iterable[Sequence[str]]) -> bytes:
    """Every cell is quoted, which is quicker than finding those that need it, and leaves no line blank."""
    lines = []
    for row in rows:
        if (line := '","'.join(row)).count('"') >= 2 * len(row) - 1:
            line = '","'.join([cell.replace('"', '""') for cell in row])
        if len(encoded := f'"{line}"\n'.encode(errors="replace")) >= MAX_LINE:
            raise InputError(f"The input has a row of over {MAX_LINE >> 20} MB, which is the limit.")
        lines.append(encoded)
    return b"".join(lines)


def _remove(folder: Path, lock: IO[bytes], connections: list["DuckDBPyConnection"], process: int) -> None:
    if process == os.getpid():  # a forked process leaves them to its parent
        for connection in reversed(connections):
            connection.close()
        lock.close()
        shutil.rmtree(folder, ignore_errors=True)


class Workspace:
    def __init__(self) -> None:
        self._serial = itertools.count()
        self._connections: list[DuckDBPyConnection] = []
        self._idle: list[DuckDBPyConnection] = []
        self._unused_tables: list[str] = []

    @cached_property
    def _folder(self) -> Path:
        for leftover in abandoned(
            mark.with_name(_LOCK) for mark in Path(tempfile.gettempdir()).glob(f"linktrail-*/{_MARK}")
        ):
            shutil.rmtree(leftover.parent, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix="linktrail-"))
        lock = create_locked(folder / _LOCK)
        (folder / _MARK).touch()  # only now may other runs look at the lock
        weakref.finalize(self, _remove, folder, lock, self._connections, os.getpid())
        return folder

    @cached_property
    def _db(self) -> "DuckDBPyConnection":
        import duckdb

        config = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false", "memory_limit": "1GB"}
        config["disabled_optimizers"] = "in_clause"  # it makes a join of a long IN, and joins reorder rows
        self._connections.append(db := duckdb.connect(config={**config, "temp_directory": str(self._folder / "spill")}))
        return db

    @contextmanager
    def _connection(self) -> Iterator["DuckDBPyConnection"]:
        """One for each query under way, since a second would end the first."""
        import duckdb

        if self._idle:
            connection = self._idle.pop()
        else:
            self._connections.append(connection := self._db.cursor())
            connection.execute(
                "SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET streaming_buffer_size = '8MB'"
            )
        try:
            yield connection
        except (RuntimeError, duckdb.Error) as error:
            cause = str(error).partition("\n")[0]
            if "interrupt" in cause.lower():
                raise KeyboardInterrupt from None
            if isinstance(error, duckdb.OutOfMemoryException) or "No space left" in cause:
                raise LinktrailError(f"There is too little memory, or room in {self._folder.parent}: {cause}") from None
            raise UnreadableError(f"A table could not be read: {cause}") from None
        finally:
            self._idle.append(connection)

    def scratch(self) -> Path:
        return self._folder / f"{next(self._serial)}.tmp"

    def scratch_file(self, owner: object) -> IO[bytes]:
        file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(owner, file.close)
        return file

    def batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        """A query's rows as they come."""
        with self._connection() as connection:
            connection.execute(query)
            while batch := connection.fetchmany(BATCH):
                yield batch

    def each_row(self, query: str) -> Iterator[tuple[Any, ...]]:
        return itertools.chain.from_iterable(self.batches(query))

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return list(self.each_row(query))

    def value(self, query: str) -> Any:
        [(value,)] = self.rows(query)
        return value

    def converted(self, query: str, convert: Callable[["DuckDBPyRelation"], T]) -> T:
        with self._connection() as connection:
            return convert(connection.sql(query))

    def table(self, query: str, owner: object) -> str:
        """Keep a query's rows for as long as the owner lives, and give their name in SQL."""
        while self._unused_tables:
            self.rows(f"DROP TABLE {self._unused_tables.pop()}")
        self.rows(f"CREATE TABLE {(name := f't{next(self._serial)}')} AS {query}")
        weakref.finalize(owner, self._unused_tables.append, name)
        return name

    def copy_of(self, frame: object) -> str:
        with self._connection() as connection:
            connection.register("frame", frame)
            connection.execute(f"CREATE TABLE {(name := f't{next(self._serial)}')} AS FROM frame")
            connection.unregister("frame")
        return name

    def lookup(self, query: str, function: Callable[..., Sequence[str]], columns: Sequence[str], owner: object) -> str:
        """A table of the cells that a function gives for each row of a query."""
        path = self.scratch()
        scan = self.stage(itertools.starmap(function, self.each_row(query)), len(columns), path)
        name = self.table(
            f"SELECT {', '.join(f'c{at} AS {each}' for at, each in enumerate(columns))} FROM {scan}", owner
        )
        path.unlink()
        return name

    def spool(self, path: Path, lines: Iterable[bytes], width: int) -> str:
        """Make lines of plain CSV readable in SQL."""
        with path.open("wb") as file:
            file.write(b",".join([b"c"] * width) + b"\n")  # a header keeps a first U+FEFF from being a BOM
            file.writelines(lines)
        return self.scan([path], width)

    def scan(self, spools: Sequence[Path], width: int) -> str:
        """In parallel, if they are large and DuckDB can find where their rows start."""
        if max(path.stat().st_size for path in spools) > _WORTH_THREADS:
            with suppress(UnreadableError):
                self.rows(f"SELECT count(*) FROM {(scan := csv_sql(spools, width, header=True, parallel=True))}")
                return scan
        return csv_sql(spools, width, header=True)

    def stage(self, rows: Iterable[Sequence[str]], width: int, path: Path | None = None) -> str:
        """Make rows readable in SQL. A file takes 2 µs a row, and `executemany` 300."""
        rest = iter(rows)
        blocks = iter(lambda: staged_lines(itertools.islice(rest, _STAGED_AT_ONCE)), b"")
        return self.spool(path or self.scratch(), blocks, width)
