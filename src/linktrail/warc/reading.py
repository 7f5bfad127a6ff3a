"""Reading responses back from WARC and ARC files, ours or another tool's."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, redirect_stderr, suppress
from typing import IO, Any, NamedTuple

from linktrail.content_encoding import decoded, start_of
from linktrail.warc.index import Capture, capture_of

_BLOCK = 1 << 16
_CHUNK_SIZE = re.compile(rb"([\da-fA-F]{1,15})[ \t]*(?:;[^\n]*)?\r\n")
_KINDS = ("response", "revisit", "resource")


class Record:
    """A stored response. Its body can be read once, and only until the file is read on."""

    def __init__(self, record: Any, filename: str, offset: int) -> None:
        self._record, headers = record, record.http_headers
        self._fields = record.rec_headers
        if headers:
            lines = [f"HTTP/1.1 {headers.statusline}", *(f"{name}: {value}" for name, value in headers.headers)]
        else:
            lines = ["HTTP/1.1 200 OK", f"Content-Type: {record.content_type or ''}"] * (record.rec_type == "resource")
        self.head = "\r\n".join([*lines, "", ""]).encode(errors="replace")
        size = record.payload_length if headers else record.length
        self.capture: Capture = capture_of(self.field, self.head, size, filename, offset)
        promised, has_body = self.header("Content-Length"), record.rec_type == "response" and self.capture.status != 304
        if has_body and promised.isdigit() and len(promised) < 19 and int(promised) > size and not self._is_chunked:
            self.capture = self.capture._replace(truncated=self.capture.truncated or "disconnect")  # wget marks none

    @property
    def _is_chunked(self) -> bool:
        return b"chunked" in self.header("Transfer-Encoding").lower()

    def field(self, name: str) -> str:
        return str(self._fields.get_header(name, ""))

    def header(self, name: str) -> bytes:
        headers = self._record.http_headers
        value = headers.get_header(name, "") if headers else self.field(name)
        return str(value).encode(errors="replace")

    def as_stored(self) -> Iterator[bytes]:
        return iter(lambda: self._record.raw_stream.read(_BLOCK), b"")

    def body(self) -> Iterator[bytes]:
        """As a browser gets it: not chunked, and not compressed."""
        return decoded(self._unchunked() if self._is_chunked else self.as_stored(), self.header("Content-Encoding"))

    def _unchunked(self) -> Iterator[bytes]:
        """warcio's own reader puts trailers into the body. Some tools join the chunks, and leave the header."""
        stream = self._record.raw_stream
        while size := _CHUNK_SIZE.fullmatch(line := stream.readline(1024)):
            if not (left := int(size[1], 16)):
                return
            while left and (data := stream.read(min(left, _BLOCK))):
                left -= len(data)
                yield data
            stream.readline(2)
        yield line + stream.read(_BLOCK)
        yield from self.as_stored()

    def start(self, limit: int) -> bytes:
        return start_of(self.body(), limit)

    def has_whole_body(self) -> bool:
        """Whether the server sent all that it promised."""
        tail = b""
        for chunk in self.as_stored() if self._is_chunked else ():
            tail = (tail + chunk)[-4:]
        return tail == b"\r\n\r\n" if self._is_chunked else not self.capture.truncated

    def is_whole(self) -> bool:
        """Read on to the record's end, and say whether the file had all of it."""
        for _ in self.as_stored():
            pass
        return not getattr(self._record.raw_stream, "limit", 0)


class Damage(NamedTuple):
    """Where a file stops being readable."""

    offset: int
    is_one_gzip: bool = False  # the file was compressed as a whole, and so has no offsets to go by


@contextmanager
def _iterating(file: IO[bytes]) -> Iterator[Any]:
    """warcio's iterator and its generator refer to each other, and would keep their buffers until a collection."""
    from warcio.archiveiterator import ArchiveIterator

    with closing(ArchiveIterator(file, arc2warc=True)) as records, closing(records.the_iter):
        yield records


def _faults() -> tuple[type[Exception], ...]:
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.statusandheaders import StatusAndHeadersParserException

    return ArchiveLoadFailed, StatusAndHeadersParserException, zlib.error, EOFError, AttributeError, ValueError


@contextmanager
def record_at(file: IO[bytes], filename: str, offset: int) -> Iterator[Record | None]:
    file.seek(offset)
    with _iterating(file) as records:
        record = None
        with suppress(*_faults()):
            found = next(records, None)
            record = Record(found, filename, offset) if found and found.rec_type in _KINDS else None
        yield record


def read_records(file: IO[bytes], filename: str, take: Callable[[Record], Any]) -> Iterator[Any]:
    """What `take` makes of each whole response of the web, and last a `Damage` if the file does not end well."""
    offset, size, is_one_gzip = 0, file.seek(0, io.SEEK_END), False
    file.seek(0)
    with _iterating(file) as records:
        while True:
            with redirect_stderr(io.StringIO()):  # where warcio tells of damage, in bytes from the file
                try:
                    if not (found := next(records, None)):
                        break
                except _faults() as fault:
                    is_one_gzip = "non-chunked gzip" in str(fault)
                    break
                record = Record(found, filename, offset)
                is_wanted = found.rec_type in _KINDS and re.match("https?://", record.capture.url, re.IGNORECASE)
                taken = take(record) if is_wanted else None
                if not record.is_whole():
                    break
                records.read_to_end()
            offset = records.offset
            if is_wanted:
                yield taken
    if offset < size or is_one_gzip:
        yield Damage(offset, is_one_gzip)
