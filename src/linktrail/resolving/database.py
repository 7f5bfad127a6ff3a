"""The cache file: dated observations, added and never overwritten."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from linktrail.errors import InputError, LinktrailError
from linktrail.model import HopResult
from linktrail.options import StrPath

FORMAT = 2
_APPLICATION = 0x4C4E4B54  # "LNKT"
_BUSY_SECONDS, _BRIEFLY = 30, 0.05
_BATCH = 100_000
# A result's fields that are stored, and their columns.
_STORED = {name: name for name in HopResult._fields if name not in ("cookies", "attachment")} | {
    "redirect_target": "onward"
}
COLUMNS = ("url", "context", *_STORED.values())
_stored_fields = attrgetter(*_STORED)
# The columns that format 2 added, with their values in older observations.
ADDED_COLUMNS = {"signs": "", "confirmed": 0}
# What takes a file from each format to the next. Adding a column rewrites no row, and so takes no time.
_MIGRATIONS = (
    (
        """CREATE TABLE observations (
    url TEXT NOT NULL, context TEXT NOT NULL, checked_at REAL NOT NULL, method TEXT NOT NULL,
    status INTEGER NOT NULL, failure TEXT NOT NULL, detail TEXT NOT NULL, onward TEXT NOT NULL, via TEXT NOT NULL,
    title TEXT NOT NULL, canonical TEXT NOT NULL, cookie_hosts TEXT NOT NULL,
    PRIMARY KEY (url, checked_at, context, method)
) WITHOUT ROWID""",
        f"PRAGMA application_id = {_APPLICATION}",
    ),
    (
        "ALTER TABLE observations ADD COLUMN signs TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE observations ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0",
    ),
)
_INSERT = f"INSERT OR IGNORE INTO observations VALUES ({', '.join('?' * len(COLUMNS))})"


class LockedError(LinktrailError):
    pass


class Observation(NamedTuple):
    url: str
    context: str
    result: HopResult

    def row(self) -> tuple[Any, ...]:
        return (self.url, self.context, *_stored_fields(self.result))

    @staticmethod
    def of_row(url: Any, context: Any, *fields: Any) -> "Observation":
        return Observation(url, context, HopResult(*fields))


def cache_path(chosen: StrPath | None) -> Path:
    if chosen:
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_data_path("linktrail", appauthor=False) / "cache.db"


class CacheFile:
    """A cache file, or with no path, a temporary one. Two runs may use one file at once."""

    def __init__(self, path: Path | None, *, writing: bool = True) -> None:
        self.path = path
        if path and not writing and not path.is_file():
            raise InputError(f"There is no cache at {path}. Run `linktrail resolve` first, or name one with --cache.")
        with self._explained():
            if path and writing:
                path.parent.mkdir(parents=True, exist_ok=True)
            # Where nothing can be written, SQLite can read a file in WAL mode only if told that it will not change.
            frozen = path and not writing and not os.access(path.parent, os.W_OK)
            name = f"{path.resolve().as_uri()}?immutable=1" if path and frozen else path or ""
            self._db = sqlite3.connect(name, timeout=_BUSY_SECONDS, isolation_level=None, uri=bool(frozen))
            try:
                self._check_format(writing)
            except BaseException:
                self._db.close()
                raise
        self._cursor = self._db.cursor()

    def _check_format(self, writing: bool) -> None:
        db = self._db
        is_new = writing and not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        if not is_new and db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise InputError(f"{self.path} is not a linktrail cache. Name another file with --cache.")
        if self._format() > FORMAT:
            raise InputError(f"The cache {self.path} is from a newer linktrail. Upgrade, or name another with --cache.")
        if writing and self._format() < FORMAT:
            self._migrate()
        lacking = ADDED_COLUMNS if self._format() < FORMAT else {}
        columns = (repr(lacking[name]) if name in lacking else name for name in COLUMNS)
        self._select = f"SELECT {', '.join(columns)} FROM observations"
        self._history = f"{self._select} WHERE url = ? ORDER BY checked_at DESC"
        db.execute("PRAGMA cache_size = -32768")
        if writing:
            with suppress(sqlite3.OperationalError):  # it fails at once if another run is making the same change
                db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA wal_autocheckpoint = 16384")  # each one waits for the disk
            with self._transaction():  # find out now, before any request, that answers could not be kept
                db.execute("DELETE FROM observations WHERE url = ''")

    def _format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self) -> None:
        """All or nothing, and from the format that the file has by then: another run may have been first."""
        with self._transaction():
            for statement in chain.from_iterable(_MIGRATIONS[self._format() :]):
                self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> LinktrailError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            return InputError(f"{self.path} is damaged or is not a cache. Move it away, or name another with --cache.")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return LockedError(f"Another program has locked the cache {self.path}. Close it, and run this again.")
        if name.startswith("SQLITE_FULL"):
            return LinktrailError(
                f"The disk that holds the cache {self.path or ''} is full. Make room, and run this again."
            )
        return LinktrailError(
            f"The cache {self.path} cannot be used: {error}. Name another with --cache, or use --no-cache."
        )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.end_snapshot()
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def history(self, url: str) -> list[Observation]:
        """A URL's observations, newest first."""
        try:
            if not self._db.in_transaction:  # one snapshot for many look-ups halves their time
                self._cursor.execute("BEGIN")
            return list(starmap(Observation.of_row, self._cursor.execute(self._history, (url,))))
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def end_snapshot(self) -> None:
        """So that other runs' observations are seen."""
        if self._db.in_transaction:
            self._db.execute("COMMIT")

    def add(self, observations: Iterable[Observation], *, wait: bool = True) -> int:
        """Add all or none, and say how many were new. Without `wait`, another writer is hardly waited for."""
        self._db.execute(f"PRAGMA busy_timeout = {1000 * (_BUSY_SECONDS if wait else _BRIEFLY):.0f}")
        with self._explained(), self._transaction():
            return self._db.executemany(_INSERT, map(Observation.row, observations)).rowcount

    def add_many(
        self, columns: Sequence[str], rows: Iterable[Sequence[Any]], alike: Mapping[str, Any]
    ) -> tuple[int, int]:
        """Add rows of some columns, with `alike` for the others. Say how many there were, and how many were new.

        All are read before any is added. Sorted, they go in many times faster.
        Between batches, other runs have their turn.
        """
        db, listed, new = self._db, ", ".join(columns), 0
        values = ", ".join(name if name in columns else f":{name}" for name in COLUMNS)
        insert = f"INSERT OR IGNORE INTO observations SELECT {values} FROM sorted WHERE rowid BETWEEN :at AND :to"
        with self._explained():
            db.execute("BEGIN")
            with db:
                db.execute(f"CREATE TEMP TABLE given ({listed})")
                count = db.executemany(f"INSERT INTO given VALUES ({', '.join('?' * len(columns))})", rows).rowcount
                db.execute("CREATE TEMP TABLE sorted AS SELECT * FROM given ORDER BY url")
            for at in range(0, count, _BATCH):
                time.sleep(_BRIEFLY if at else 0)
                with self._transaction():
                    new += db.execute(insert, {**alike, "at": at + 1, "to": at + _BATCH}).rowcount
        return count, new

    def remove(self, observations: Iterable[Observation]) -> int:
        keys = [(url, result.checked_at, context, result.method) for url, context, result in observations]
        with self._explained():
            with self._transaction():
                self._db.executemany(
                    "DELETE FROM observations WHERE (url, checked_at, context, method) = (?, ?, ?, ?)", keys
                )
            self._db.execute("VACUUM")
        return len(keys)

    def __iter__(self) -> Iterator[Observation]:
        """Every observation, by URL and then oldest first."""
        with self._explained():
            yield from starmap(Observation.of_row, self._db.execute(f"{self._select} ORDER BY url, checked_at"))

    def is_empty(self) -> bool:
        with self._explained():
            return not self._db.execute("SELECT 1 FROM observations LIMIT 1").fetchall()

    def close(self) -> None:
        self._db.close()
