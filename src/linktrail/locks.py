"""Telling the files of a running process from those that a killed one left."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO


def try_lock(file: IO[bytes], *, if_no_locks: bool = False) -> bool:
    """Take a file for as long as it stays open. The system lets go if we are killed."""
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(file.fileno(), 1 << 50, os.SEEK_SET)  # a locked byte cannot be read, so lock one far past the end
            try:
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            finally:
                os.lseek(file.fileno(), 0, os.SEEK_SET)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # some network storage has no locks, and then nobody can tell whether a file is still being written
        return if_no_locks
    return True


def create_locked(path: Path) -> IO[bytes]:
    while True:
        file = path.open("ab", buffering=0)
        if try_lock(file, if_no_locks=True) and path.exists():
            return file
        file.close()  # another run took it for a leftover


def abandoned(paths: Iterable[Path]) -> Iterator[Path]:
    """Those of our user's files that no process has locked."""
    for path in paths:
        is_free = False
        with suppress(OSError):
            if path.is_file() and (sys.platform == "win32" or path.lstat().st_uid == os.getuid()):
                with path.open("rb") as file:
                    is_free = try_lock(file)
        if is_free:
            yield path
