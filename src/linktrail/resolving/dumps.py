"""Others' records of where short links led: URLTeam's dumps, and tables of short and long links."""

import io
import lzma
import re
import time
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO

from linktrail.errors import InputError
from linktrail.files import BLOCK, MAX_LINE, Source
from linktrail.timestamps import in_utc, parse_timestamp
from linktrail.urls.parse import MAX_URL, from_bytes, parse_link

Pair = tuple[str, float, str]  # a short link as it is requested, when it was seen, and its target
_XZ, _BEACON = b"\xfd7zX", b"#FORMAT: BEACON"
_PLAIN_CODE = re.compile(rb"[\w-]+")
UNREADABLE, NOT_WANTED = "unreadable", "not among the links of --only"


def without_scheme(url: str) -> str:
    return url.partition("://")[2]


def is_dump(source: Source) -> bool:
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            return any(name.endswith(".txt.xz") for name in archive.namelist())
    with source.open() as file:
        return file.read(32).removeprefix(b"\xef\xbb\xbf").startswith((_XZ, _BEACON))


def _streams(source: Source) -> Iterator[IO[bytes]]:
    if source.magic == _XZ:
        yield io.BufferedReader(lzma.open(source.path), BLOCK)  # noqa: SIM115
    elif zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            for name in archive.namelist():
                if name.endswith(".txt.xz"):
                    yield io.BufferedReader(lzma.open(archive.open(name)), BLOCK)  # noqa: SIM115
    else:
        yield source.open()


def modified_at(path: Path) -> float:
    return min(float(int(path.stat().st_mtime)), time.time())


class Pairs:
    """Takes pairs that are sound and wanted, and counts the others."""

    def __init__(self, only: Collection[str] | None) -> None:
        """`only` has links without their scheme."""
        self._only = only
        self.left_out = Counter[str]()

    def of_dump(self, source: Source) -> Iterator[Pair]:
        try:
            for stream in _streams(source):
                with stream:
                    yield from self._of_beacon(stream, modified_at(source.path))
        except (lzma.LZMAError, EOFError, zipfile.BadZipFile):
            raise InputError(
                f"{source.name} is cut short or damaged, so nothing was imported. Get a whole copy."
            ) from None

    def _of_beacon(self, stream: IO[bytes], seen: float) -> Iterator[Pair]:
        prefix = start = ""
        only, left_out = self._only, self.left_out
        while line := stream.readline(MAX_LINE):
            code, bar, target = line.rstrip(b"\r\n").partition(b"|")
            if code.startswith(b"#"):
                name, _, value = line.decode(errors="replace").partition(":")
                if name == "#PREFIX":
                    prefix = value.strip()
                    start = url.requested[:-1] if (url := parse_link(f"{prefix}a")) else ""
                elif name == "#TIMESTAMP" and (timestamp := parse_timestamp(value)):
                    seen = min(in_utc(timestamp).timestamp(), time.time())
            elif bar and start and target and len(target) < MAX_URL and _PLAIN_CODE.fullmatch(code):
                if only is None or without_scheme(start) + code.decode() in only:
                    yield start + code.decode(), seen, from_bytes(target)
                else:
                    left_out[NOT_WANTED] += 1
            elif line.strip() and _BEACON not in line:
                yield from self.of_rows([(prefix + from_bytes(code), from_bytes(target))], seen)

    def of_rows(self, rows: Iterable[tuple[str, ...]], seen: float) -> Iterator[Pair]:
        for short, long in rows:
            if not ((url := parse_link(short)) and (target := parse_link(long))) or url.requested == target.requested:
                self.left_out[UNREADABLE] += 1
            elif self._only is not None and without_scheme(url.requested) not in self._only:
                self.left_out[NOT_WANTED] += 1
            else:
                yield url.requested, seen, target.href
