"""The WARC files that a user names, and finding the record that holds a revisit's body."""

import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from linktrail.errors import InputError, LinktrailError
from linktrail.files import expand
from linktrail.warc.capture_index import url_key
from linktrail.warc.collection import OPEN, WarcCollection
from linktrail.warc.index import REVISIT, Capture
from linktrail.warc.reading import Record, record_at

_SUFFIXES = (".warc", ".warc.gz", ".arc", ".arc.gz")


class Archive(NamedTuple):
    name: str  # as rows give it
    path: Path

    @contextmanager
    def record(self, offset: int) -> Iterator[Record]:
        with self.path.open("rb") as file, record_at(file, self.name, offset) as record:
            if not record:
                raise LinktrailError(f"{self.name} has no record at byte {offset:,}. If it has an index, remove that.")
            yield record


def _is_archive(name: str) -> bool:
    return name.lower().removesuffix(OPEN).endswith(_SUFFIXES)


def _named(given: str, scratch: Callable[[], Path]) -> list[Archive]:
    path = Path(given).expanduser()
    if path.is_file() and zipfile.is_zipfile(path) and not _is_archive(path.name):
        return list(_unpacked(path, scratch))
    of_prefix = WarcCollection(given).archives() if path.parent.is_dir() and not given.endswith(("/", os.sep)) else []
    if path.is_file() and (_is_archive(path.name) or not of_prefix):
        return [Archive(path.name, path)]
    if not of_prefix and path.is_dir():
        within = sorted(each for each in path.rglob("*") if _is_archive(each.name) and each.is_file())
        return [Archive(each.relative_to(path).as_posix(), each) for each in within]
    return [Archive(each.name, each) for each in of_prefix]


def _unpacked(path: Path, scratch: Callable[[], Path]) -> Iterator[Archive]:
    try:
        with zipfile.ZipFile(path) as package:
            for name in filter(_is_archive, package.namelist()):
                with package.open(name) as member, (copy := scratch()).open("wb") as file:
                    shutil.copyfileobj(member, file)
                yield Archive(name.rpartition("/")[2], copy)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def find_archives(names: Sequence[str], scratch: Callable[[], Path]) -> list[Archive]:
    """Each name is a prefix, a file, a folder or a WACZ. A file that is named twice is given once."""
    found: dict[Path, Archive] = {}
    for name in expand(names):
        if not (archives := _named(name, scratch)):
            raise InputError(f"There is no WARC file under {name}. Give the prefix that --warc-file had, or a folder.")
        found |= {each.path.resolve(): each for each in archives if each.path.resolve() not in found}
    return list(found.values())


class Stored(NamedTuple):
    archive: Archive
    capture: Capture
    title: str = ""
    refers_to: str = ""  # of a revisit: the original's record id


class Originals:
    """A revisit names its original by record id, or by the payload's digest: its own URL's if there is one."""

    def __init__(self, stored: list[Stored]) -> None:
        revisits = [each for each in stored if each.capture.mime == REVISIT]
        wanted = {key for each in revisits for key in self._keys(each.refers_to, each.capture)}
        self._found = {
            key: each
            for each in (stored if wanted else ())
            if each.capture.mime != REVISIT
            for key in self._keys(each.capture.record_id, each.capture)
            if key in wanted
        }

    @staticmethod
    def _keys(record_id: str, capture: Capture) -> list[str]:
        digest = capture.digest.rpartition(":")[2]
        return [*([record_id] if record_id else ()), *([f"{digest} {url_key(capture.url)}", digest] if digest else ())]

    def of(self, stored: Stored) -> Stored | None:
        """What holds the body, or None if that is in none of these files."""
        if stored.capture.mime != REVISIT:
            return stored
        return next(filter(None, map(self._found.get, self._keys(stored.refers_to, stored.capture))), None)
