"""Archiving one link: its chain, with robots.txt and the earlier captures consulted at each hop."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from linktrail.archiving.robots import MAX_ROBOTS, MAX_ROBOTS_REDIRECTS, NOTHING_ALLOWED, Robots
from linktrail.fetch.loop import Task
from linktrail.model import Archived, HopResult, Outcome
from linktrail.redirects.chain import Chain, HopKey, HopRequest, RedirectPolicy, follow
from linktrail.redirects.classify import classify
from linktrail.settings import ArchiveSettings
from linktrail.urls.parse import Url
from linktrail.warc.capture_index import CaptureIndex
from linktrail.warc.index import Capture

_ROBOTS_LIFE = 24 * 3600  # RFC 9309, section 2.4
_DENIED = HopResult(failure=Outcome.ROBOTS_DENIED)


class ArchivedPage(NamedTuple):
    row: Archived
    capture: Capture | None
    shared_url: str
    title: str


def _through(task: Task[Chain], hop: Callable[[HopRequest], Task[HopResult]]) -> Task[Chain]:
    """A task whose requests are answered by `hop`, which may make others."""
    try:
        request = next(task)
        while True:
            request = task.send((yield from hop(request)))
    except StopIteration as done:
        chain: Chain = done.value
        return chain


def _replayed(capture: Capture) -> HopResult:
    return HopResult(
        status=capture.status,
        redirect_target=capture.redirect_target,
        via="location" if capture.redirect_target else "",
        cookie_hosts=capture.cookie_hosts,
        attachment=capture,
    )


class Capturer:
    def __init__(
        self,
        index: CaptureIndex,
        policy: RedirectPolicy,
        keep_distance: Callable[[Url, float], None],
        settings: ArchiveSettings,
    ) -> None:
        self._index, self._policy, self._keep_distance, self._settings = index, policy, keep_distance, settings
        self._robots_policy = replace(policy, max_redirects=MAX_ROBOTS_REDIRECTS)
        self._began = time.monotonic()
        self._robots: dict[str, Robots | HopResult] = {}

    def archive(self, link: str) -> Task[ArchivedPage]:
        visited: set[HopKey] = set()
        last, already_stored = HopResult(), False

        def hop(request: HopRequest) -> Task[HopResult]:
            nonlocal last, already_stored
            stored = self._stored(request, visited)
            visited.add(request.key)
            already_stored = stored is not None
            last = _replayed(stored) if stored else (yield from self._refusal(request)) or (yield request)
            return last

        chain = yield from _through(follow(link, self._policy), hop)
        resolved = classify(link, chain, self._policy.rules).row
        row = Archived(link, resolved.longurl, resolved.outcome, resolved.status)
        if not isinstance(capture := last.attachment, Capture):
            return ArchivedPage(row, None, resolved.shared_url, resolved.title)
        counts_as_copy = already_stored and not chain.outcome and resolved.outcome is not Outcome.WALLED
        row = row._replace(
            outcome=Outcome.ALREADY_ARCHIVED if counts_as_copy else row.outcome,
            status=capture.status,
            mime=self._index.payload_of(capture).mime,
            bytes=capture.size,
            cut=capture.truncated,
            warc_file=capture.filename,
            warc_offset=capture.offset,
        )
        return ArchivedPage(row, capture, resolved.shared_url, resolved.title)

    def _stored(self, request: HopRequest, visited: set[HopKey]) -> Capture | None:
        """A capture from an earlier run that stands for this hop."""
        key = request.key
        capture = None if request.afresh or self._settings.refresh else self._index.find_complete(key.url)
        # In a cookie bounce a URL comes round again, and its first redirect is not the answer that it has then.
        again = any(each.url == key.url and each.context != key.context for each in visited)
        return None if capture and capture.redirect_target and again else capture

    def _refusal(self, request: HopRequest) -> Task[HopResult | None]:
        """The result that a hop gets without a request, if robots.txt forbids it or could not be fetched."""
        if request.short or self._settings.ignore_robots:
            return None
        url, day = request.url, int((time.monotonic() - self._began) // _ROBOTS_LIFE)
        if (robots := self._robots.get(name := f"{day} {url.origin}")) is None:
            robots = self._robots[name] = yield from self._fetch_robots(url.origin, day)
        if isinstance(robots, HopResult):
            return robots
        if robots.delay:
            self._keep_distance(url, robots.delay)
        return None if robots.allows(url.target) else _DENIED

    def _fetch_robots(self, origin: str, day: int) -> Task[Robots | HopResult]:
        def hop(request: HopRequest) -> Task[HopResult]:
            key = request.key._replace(context=f"robots {day} {request.key.context}")
            result = yield request._replace(key=key, for_robots=True, max_bytes=MAX_ROBOTS)
            return result if result.via == "location" else result._replace(via="", redirect_target="")

        chain = yield from _through(follow(f"{origin}/robots.txt", self._robots_policy), hop)
        result = chain.hops[-1].result
        if not result or result.via:
            return Robots()  # a chain that leads nowhere counts as no file (section 2.3.1.2)
        if result.failure or result.status == 429:
            return HopResult(failure=result.failure or Outcome.RATE_LIMITED)
        if result.status >= 500:
            return NOTHING_ALLOWED
        return result.attachment if isinstance(result.attachment, Robots) else Robots()
