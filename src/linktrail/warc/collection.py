"""The files under one prefix: their names, who is writing them, and mending those that a crash left."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from linktrail.errors import LinktrailError
from linktrail.locks import try_lock
from linktrail.options import StrPath
from linktrail.warc.index import capture_of, index_path, write_indexes
from linktrail.warc.records import scan

OPEN = ".open"
_STAMP = r"-\d{14}-\d{5,}"


def seal(file: IO[bytes], path: Path, keep: bool) -> None:
    """Give a locked `.open` file its final name, or remove it, and close it."""
    os.fsync(file.fileno())
    if sys.platform == "win32":
        file.close()  # there an open file cannot be renamed
    with file, suppress(FileNotFoundError):
        finish = partial(path.rename, path.with_suffix("")) if keep else path.unlink
        for _ in range(20):
            with suppress(PermissionError):  # on Windows, a virus scanner may be looking at it
                finish()
                return
            time.sleep(0.1)
        finish()


class WarcCollection:
    def __init__(self, given: StrPath) -> None:
        path = Path(given).expanduser()
        path = path / "web" if os.fspath(given).endswith(("/", os.sep)) or path.name in ("", "..") else path
        self.folder, self.name = path.parent, re.sub(r"\.warc(\.gz)?$", "", path.name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs off the prefix, since neither would know what the other has stored."""
        path = self.folder / f".{self.name}.lock"
        with path.open("ab") as file:
            if not (try_lock(file, if_no_locks=True) and path.exists()):
                raise LinktrailError(
                    f"Another run is writing under {self.folder / self.name}. Wait for it, or give another --warc-file."
                )
            try:
                yield
            finally:
                with suppress(OSError):  # on Windows an open file stays
                    path.unlink()

    def _matching(self, pattern: str) -> list[Path]:
        names = re.compile(re.escape(self.name) + pattern, re.IGNORECASE if sys.platform in ("win32", "darwin") else 0)
        return sorted(path for path in self.folder.iterdir() if names.fullmatch(path.name))

    def warcs(self) -> list[Path]:
        return self._matching(rf"{_STAMP}\.warc\.gz")

    def archives(self) -> list[Path]:
        """Every WARC and ARC of the prefix, finished or not, and whoever wrote it."""
        suffix = rf"\.w?arc(\.gz)?(\{OPEN})?"
        others = (path for path in self._matching(rf"([-_.].*)?{suffix}") if not re.search(rf"{_STAMP}\.", path.name))
        return [*others, *self._matching(_STAMP + suffix)]

    def indexes(self) -> Iterator[Path]:
        """Ours, and other tools' that start with the prefix. Not ours for a longer prefix, such as `web-2`."""
        yield from (path for path in self._matching(r"([-_.].*)?\.cdxj?") if not re.search(rf"{_STAMP}\.", path.name))
        yield from self._matching(rf"{_STAMP}\.cdxj")

    def repair(self, wget_too: bool) -> int:
        """Finish the files of runs that died, and index any that lack an index. Give the number mended."""
        repaired = 0
        for path in self._matching(rf"{_STAMP}\.warc\.gz\{OPEN}"):
            with suppress(FileNotFoundError), path.open("r+b") as file:
                if try_lock(file) and path.exists():  # its writer may have finished in the meantime
                    keep_copy = partial(shutil.copyfile, path, path.with_suffix(".damaged"))
                    end = _index(file, path.with_suffix(""), wget_too, keep_copy)
                    file.truncate(end)
                    seal(file, path, keep=end > 0)
                    repaired += 1
        for path in self.warcs():
            if not index_path(path).exists():
                with path.open("rb") as file:
                    _index(file, path, wget_too)
        return repaired


def _index(file: IO[bytes], warc: Path, wget_too: bool, damaged: Callable[[], object] = lambda: None) -> int:
    """Index the whole captures of a file, and give the end of the last. Sound ones may lie beyond any damage."""
    captures = [
        capture_of(fields.get, head, int(fields["Content-Length"]) - len(head), warc.name, offset, length)
        for fields, head, offset, length in scan(file, damaged)
        if fields.get("WARC-Type") in ("response", "revisit")
    ]
    if not captures:
        return 0
    write_indexes(warc, captures, wget_too)
    return captures[-1].offset + captures[-1].length
