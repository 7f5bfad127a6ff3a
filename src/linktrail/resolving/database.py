"""The cache file: dated observations, added and never overwritten."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from linktrail.errors import InputError, LinktrailError
from linktrail.model import HopResult
from linktrail.options import StrPath

FORMAT = 1
_APPLICATION = 0x4C4E4B54  # "LNKT"
_BUSY_SECONDS = 30
# A result's fields that are stored, and their columns.
_STORED = {name: name for name in HopResult._fields if name not in ("cookies", "attachment")} | {
    "redirect_target": "onward"
}
COLUMNS = ("url", "context", *_STORED.values())
_stored_fields = attrgetter(*_STORED)
_SCHEMA = """
CREATE TABLE observations (
    url TEXT NOT NULL, context TEXT NOT NULL, checked_at REAL NOT NULL, method TEXT NOT NULL,
    status INTEGER NOT NULL, failure TEXT NOT NULL, detail TEXT NOT NULL, onward TEXT NOT NULL, via TEXT NOT NULL,
    title TEXT NOT NULL, canonical TEXT NOT NULL, cookie_hosts TEXT NOT NULL,
    PRIMARY KEY (url, checked_at, context, method)
) WITHOUT ROWID
"""
_INSERT = f"INSERT OR IGNORE INTO observations VALUES ({', '.join('?' * len(COLUMNS))})"
_SELECT = f"SELECT {', '.join(COLUMNS)} FROM observations"
_HISTORY = f"{_SELECT} WHERE url = ? ORDER BY checked_at DESC"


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
        if writing and not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            with self._transaction():
                if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:  # another run may have won
                    for statement in (
                        _SCHEMA,
                        f"PRAGMA application_id = {_APPLICATION}",
                        f"PRAGMA user_version = {FORMAT}",
                    ):
                        db.execute(statement)
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise InputError(f"{self.path} is not a linktrail cache. Name another file with --cache.")
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise InputError(f"The cache {self.path} is from a newer linktrail. Upgrade, or name another with --cache.")
        db.execute("PRAGMA cache_size = -32768")
        if writing:
            with suppress(sqlite3.OperationalError):  # it fails at once if another run is making the same change
                db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA wal_autocheckpoint = 16384")  # each one waits for the disk
            with self._transaction():  # find out now, before any request, that answers could not be kept
                db.execute("DELETE FROM observations WHERE url = ''")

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
            return LinktrailError(f"Another program has locked the cache {self.path}. Close it, and run this again.")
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
            return list(starmap(Observation.of_row, self._cursor.execute(_HISTORY, (url,))))
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def end_snapshot(self) -> None:
        """So that other runs' observations are seen."""
        if self._db.in_transaction:
            self._db.execute("COMMIT")

    def add(self, observations: Iterable[Observation]) -> int:
        """Add all or none, and say how many were new."""
        with self._explained(), self._transaction():
            return self._db.executemany(_INSERT, map(Observation.row, observations)).rowcount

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
            yield from starmap(Observation.of_row, self._db.execute(f"{_SELECT} ORDER BY url, checked_at"))

    def is_empty(self) -> bool:
        with self._explained():
            return not self._db.execute("SELECT 1 FROM observations LIMIT 1").fetchall()

    def close(self) -> None:
        self._db.close()
