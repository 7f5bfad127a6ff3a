"""What `archive` remembers: the captures under its prefix, to which each new answer is added."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

from linktrail.archiving.robots import MAX_ROBOTS, Robots, read_robots
from linktrail.fetch.handler import handle_response
from linktrail.fetch.portal import NetworkWatch
from linktrail.model import BUSY_STATUSES, CHALLENGE, HopResult, Outcome
from linktrail.net.client import PAGE_BYTES
from linktrail.net.engine import Engine
from linktrail.net.messages import Response
from linktrail.net.whole import whole_reading
from linktrail.redirects.chain import HopRequest
from linktrail.settings import VERSION, ArchiveSettings, without_secrets
from linktrail.urls.rules import Rules
from linktrail.warc.capture_index import CaptureIndex
from linktrail.warc.collection import WarcCollection
from linktrail.warc.index import Capture
from linktrail.warc.writer import Exchange, WarcWriter

Key = tuple[str, str, str]


def _decoded_start(response: Response, limit: int) -> bytes:
    if not response.body:
        return b""
    response.body.seek(0)
    start = response.body.read(limit)
    if response.header(b"content-encoding") in (None, b"", b"identity"):
        return start
    try:
        return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(start, limit)
    except zlib.error:
        return start


class Recorder:
    def __init__(self, index: CaptureIndex, writer: WarcWriter, settings: ArchiveSettings, rules: Rules) -> None:
        self._rules = rules
        self.index, self._writer, self._settings = index, writer, settings
        self.answers: dict[Key, HopResult] = {}
        self.captures: dict[Key, Capture] = {}  # made by this run
        self.robots: dict[Key, Robots] = {}
        self.files = writer.written
        self.watch = NetworkWatch()

    def find_complete(self, ask: HopRequest) -> Capture | None:
        """A capture from an earlier run that stands for this hop."""
        return None if ask.afresh or self._settings.refresh else self.index.find_complete(ask.key[0])

    def get(self, ask: HopRequest) -> HopResult | None:
        return self.answers.get(ask.key)

    def refused_before(self, ask: HopRequest) -> bool:
        return any(capture.status in BUSY_STATUSES for capture in self.index.of(ask.key[0])[:1])

    def put(self, ask: HopRequest, response: Response) -> HopResult:
        start = _decoded_start(response, MAX_ROBOTS if ask.for_robots else PAGE_BYTES)
        answer = handle_response(ask, response, start)
        if ask.for_robots and 200 <= answer.status < 300 and response.cut in ("time", "disconnect"):
            answer = answer._replace(failure=Outcome.BAD_RESPONSE)  # the lost lines may forbid more
        self.answers[ask.key] = answer
        self.watch.see(ask, answer, failed_before=False)
        if self.watch.signs_in and self.watch.captive:
            self._writer.discard()
            raise self.watch.portal_error()
        if response.body is None:
            return answer
        with response.body as body:
            if not ask.for_robots:
                self.captures[ask.key] = self._store(ask, answer, response, body)
            elif 200 <= answer.status < 300:
                whole_lines = start.rpartition(b"\n")[0] if len(start) >= MAX_ROBOTS else start
                self.robots[ask.key] = read_robots(whole_lines, self._settings.user_agent)
        return answer

    def _store(self, ask: HopRequest, answer: HopResult, response: Response, body: IO[bytes]) -> Capture:
        url, began = ask.url.origin + ask.url.target, answer.checked_at - response.seconds
        # A page's relative redirect was made whole from its URL, and so has any password of that.
        redirect_target = answer.redirect_target.replace(
            f"//{ask.url.authority}/", f"//{ask.url.origin.partition('//')[2]}/"
        )
        challenge = answer.detail == CHALLENGE or self._rules.is_challenge(answer.title)
        facts = (response.address, response.sent, answer.status, response.head, body, response.cut)
        exchange = Exchange(url, began, *facts, "" if challenge else redirect_target, answer.cookie_hosts, challenge)
        return self._writer.write(exchange, self.index.originals(url))

    def save(self) -> None:
        """Each record is on disk before its answer is given, so nothing waits here."""


def _about(settings: ArchiveSettings) -> dict[str, str]:
    """The fields of the warcinfo record, with the options less their secrets."""
    return {
        "software": f"linktrail/{VERSION}",
        "format": "WARC File Format 1.1",
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
        "robots": "ignore" if settings.ignore_robots else "obey",
        "http-header-user-agent": settings.user_agent,
        "linktrail-options": json.dumps(without_secrets(settings), default=os.fspath),
    }


@contextmanager
def recording(
    settings: ArchiveSettings, rules: Rules, collection: WarcCollection, index: CaptureIndex
) -> Iterator[tuple[Engine, Recorder]]:
    """An engine that keeps whole answers, and the recorder that writes them."""
    with (
        closing(Engine(settings, rules, reading=whole_reading(settings, collection.folder, verbatim=True))) as engine,
        closing(WarcWriter(collection, settings.warc_max_size, settings.warc_cdx, _about(settings))) as writer,
    ):
        yield engine, Recorder(index, writer, settings, rules)
