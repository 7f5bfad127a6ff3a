"""Writing exchanges into numbered WARC files, which are never overwritten."""

import io
import itertools
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from linktrail.locks import try_lock
from linktrail.timestamps import format_timestamp
from linktrail.warc import records
from linktrail.warc.collection import OPEN, WarcCollection, seal
from linktrail.warc.index import Capture, capture_of, write_indexes


class Exchange(NamedTuple):
    url: str
    at: float
    address: str
    request: bytes
    status: int
    head: bytes
    body: IO[bytes]
    cut: str
    redirect_target: str
    cookie_hosts: str
    challenge: bool


class _OpenFile:
    """A locked file. It is unbuffered, so a record that was written outlives the process."""

    def __init__(self, collection: WarcCollection, date: str, serials: Iterable[int]) -> None:
        for serial in serials:
            self.path = collection.folder / f"{collection.name}-{re.sub(r'[^0-9]', '', date)}-{serial:05}.warc.gz"
            self._draft = self.path.with_name(self.path.name + OPEN)
            with suppress(FileExistsError):
                self._file = self._draft.open("xb", buffering=0)
                if not (
                    try_lock(self._file, if_no_locks=True) and self._draft.exists()
                ):  # another run took it for a crash's remains
                    self._file.close()
                elif self.path.exists():
                    seal(self._file, self._draft, keep=False)
                else:
                    break
        self.size = 0
        self.captures: list[Capture] = []
        self.info_id = ""

    def write(self, pieces: Iterable[bytes]) -> int:
        """Write one record, and give its length."""
        start, waiting = self.size, b""
        for piece in pieces:
            waiting += piece
            if len(waiting) >= records.CHUNK:
                self._put(waiting)
                waiting = b""
        self._put(waiting)
        return self.size - start

    def _put(self, data: bytes) -> None:
        while data:
            written = self._file.write(data)
            self.size += written
            data = data[written:]

    def close(self, wget_too: bool) -> None:
        """Whatever a full disk cut short is taken off. If the index has no room either, the next run makes it."""
        try:
            if self.captures:
                self._file.truncate(self.captures[-1].offset + self.captures[-1].length)
                write_indexes(self.path, self.captures, wget_too)
        finally:
            seal(self._file, self._draft, keep=bool(self.captures))


class WarcWriter:
    def __init__(self, collection: WarcCollection, max_size: int, wget_too: bool, about: Mapping[str, str]) -> None:
        self._collection, self._max_size, self._wget_too = collection, max_size, wget_too
        self._about = "".join(f"{name}: {value}\r\n" for name, value in about.items()).encode(errors="replace")
        self._serials = itertools.count()
        self._open: _OpenFile | None = None
        self.written: list[Path] = []

    def _file(self, date: str) -> _OpenFile:
        if not self._open:
            self._open = file = _OpenFile(self._collection, date, self._serials)
            info = records.new_fields("warcinfo", date, "application/warc-fields") | {"WARC-Filename": file.path.name}
            file.info_id = info["WARC-Record-ID"]
            file.write(records.member(info, self._about))
            self.written.append(file.path)
        return self._open

    def write(self, exchange: Exchange, earlier: Iterable[Capture]) -> Capture:
        """Write a request and its response, as a revisit if one of the `earlier` captures has the same payload."""
        date, size = format_timestamp(exchange.at), exchange.body.seek(0, io.SEEK_END)
        file, payload = self._file(date), records.digest(b"", exchange.body)
        alike = (
            each for each in earlier if (each.status, each.digest) == (exchange.status, payload) and not each.truncated
        )
        original = None if exchange.cut or exchange.redirect_target else next(alike, None)
        common = {
            "WARC-Target-URI": exchange.url,
            "WARC-Warcinfo-ID": file.info_id,
            "WARC-IP-Address": exchange.address,
        }
        fields = records.new_fields("revisit" if original else "response", date, "application/http; msgtype=response")
        fields |= {**common, "WARC-Payload-Digest": payload, "WARC-Truncated": exchange.cut}
        fields |= {records.ONWARD: exchange.redirect_target, records.COOKIE_HOSTS: exchange.cookie_hosts}
        fields[records.CHALLENGE] = "yes" * exchange.challenge
        if original:
            fields["WARC-Profile"] = records.REVISIT_PROFILE
            fields |= {"WARC-Refers-To-Target-URI": original.url, "WARC-Refers-To-Date": original.date}
        request = records.new_fields("request", date, "application/http; msgtype=request")
        request |= {**common, "WARC-Concurrent-To": fields["WARC-Record-ID"]}
        file.write(records.member(request, records.without_secrets(exchange.request)))
        head, offset = records.stored_head(exchange.head, size, exchange.status), file.size
        length = file.write(records.member(fields, head, None if original else exchange.body))
        capture = capture_of(fields.get, head, size, file.path.name, offset, length)
        file.captures.append(capture)
        if file.size >= self._max_size:
            self.close()
        return capture._replace(size=size)

    def close(self) -> None:
        file, self._open = self._open, None
        if file:
            file.close(self._wget_too)
