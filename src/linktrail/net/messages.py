"""Requests as the engine takes them, and responses as it gives them back."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

from linktrail.content_encoding import decoded, start_of
from linktrail.timestamps import in_utc, parse_timestamp
from linktrail.urls.parse import Url

_WAIVERS = 10


@dataclass(slots=True, eq=False)
class Request:
    url: Url
    method: str = "GET"
    cookies: tuple[bytes, ...] = ()  # as libcurl lists them: Netscape lines
    tag: Any = None  # the caller's own
    max_bytes: int | None = None  # in place of the run's limit
    for_archive: bool = False
    gap: float = 0.0  # the least time since the site's last request that had one
    found_on: Url | None = None  # in a crawl: the page that named it
    rank: float = -1  # of a site's requests, the lowest goes first
    session: tuple[bytes, ...] | None = None  # its site's cookies as they were sent, in place of its own
    tries: int = 0
    waivers: int = 0  # tries that did not count, since they failed through no fault of the URL
    sent_at: float = 0.0
    is_probe: bool = False
    failed: "Response | None" = None  # the last try

    @property
    def referer(self) -> str:
        """As browsers send it: whole within an origin, the origin alone to others, and nothing from https to http."""
        page, url = self.found_on, self.url
        if not page or (page.scheme, url.scheme) == ("https", "http"):
            return ""
        return page.origin + (page.target if page.origin == url.origin else "/")

    def waive(self) -> bool:
        """Leave a try uncounted, if that has not been done too often."""
        self.waivers += 1
        return self.waivers <= _WAIVERS


@dataclass(slots=True, eq=False)
class Response:
    """An answer, or with `failure` set, the lack of one."""

    status: int = 0
    head: bytes = b""  # the status line and headers as sent, less any 1xx blocks and trailers
    folded: bytes = b""  # the same in lower case
    body: IO[bytes] | None = None
    cut: str = ""  # why the body is not whole: length, time or disconnect
    cookies: tuple[bytes, ...] = ()  # all of the chain's cookies, if this answer set any
    chunks: Sequence[bytes] = ()  # where there is no `body`; joining many at once would cost more than all else
    failure: str = ""
    detail: str = ""
    final: bool = False  # the failure would only repeat
    seconds: float = 0.0  # how long a capture took
    sent: bytes = b""  # for a capture: the request as it went out
    address: str = ""  # and the server's address, where no proxy hid it

    def header(self, name: bytes) -> bytes | None:
        """The first value of a header, whose name is given in lower case."""
        start = self.folded.find(b"\n%b:" % name)
        return None if start < 0 else self.head[start + len(name) + 2 : self.head.find(b"\n", start + 1)].strip()

    def headers(self, name: bytes) -> Iterator[bytes]:
        for match in re.finditer(rb"\n%b:([^\n]*)" % name, self.head, re.IGNORECASE):
            yield match[1].strip()

    def start(self, limit: int) -> bytes:
        """The body's first bytes."""
        if not self.body:
            return b"".join(self.chunks)[:limit]
        self.body.seek(0)
        return self.body.read(limit)

    def decoded_start(self, limit: int) -> bytes:
        """The same, unpacked if it was kept as it came."""
        start, encoding = self.start(limit), self.header(b"content-encoding") if self.sent else None
        return start_of(decoded([start], encoding), limit) if encoding else start

    def discard(self) -> None:
        if self.body:
            self.body.close()

    def retry_after(self) -> float | None:
        """Seconds to stay away. A date is set against the server's own clock, since ours may differ."""
        value = self.header(b"retry-after")
        if value and re.fullmatch(rb"\d+(\.\d*)?", value):
            return float(value)
        until = _http_date(value)
        return None if until is None else max(0.0, until - (_http_date(self.header(b"date")) or time.time()))


def _http_date(value: bytes | None) -> float | None:
    timestamp = parse_timestamp(value.decode("latin-1")) if value else None
    return in_utc(timestamp).timestamp() if timestamp else None
