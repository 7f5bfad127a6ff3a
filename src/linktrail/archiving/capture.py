"""Archiving one link: its chain, with robots.txt and the earlier captures consulted at each hop."""

import time
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import NamedTuple

from linktrail.archiving.recorder import Key, Recorder
from linktrail.archiving.robots import MAX_ROBOTS_REDIRECTS, NOTHING_ALLOWED, Robots
from linktrail.model import Archived, HopResult, Outcome
from linktrail.redirects.chain import Chain, ChainTask, HopRequest, RedirectPolicy, follow
from linktrail.redirects.classify import classify
from linktrail.urls.parse import Url
from linktrail.warc.index import Capture

_ROBOTS_LIFE = 24 * 3600  # RFC 9309, section 2.4
_DENIED = HopResult(failure=Outcome.ROBOTS_DENIED)
HopTask = Generator[HopRequest, HopResult, HopResult]


class Taken(NamedTuple):
    row: Archived
    capture: Capture | None
    shared_url: str
    title: str


def _through(walk: ChainTask, hop: Callable[[HopRequest], HopTask]) -> ChainTask:
    """A walk whose hops are answered by `hop`, which may ask for others."""
    try:
        ask = next(walk)
        while True:
            ask = walk.send((yield from hop(ask)))
    except StopIteration as done:
        chain: Chain = done.value
        return chain


class Capturer:
    def __init__(
        self, recorder: Recorder, policy: RedirectPolicy, keep_distance: Callable[[Url, float], None], obey_robots: bool
    ) -> None:
        self._recorder, self._policy, self._keep_distance, self._obey_robots = (
            recorder,
            policy,
            keep_distance,
            obey_robots,
        )
        self._robots_policy = replace(policy, max_redirects=MAX_ROBOTS_REDIRECTS)
        self._began = time.monotonic()
        self._robots: dict[tuple[str, int], Robots | HopResult] = {}

    def archive(self, link: str) -> Generator[HopRequest, HopResult, Taken]:
        visited: set[tuple[str, str]] = set()
        capture: Capture | None = None
        old = False

        def hop(ask: HopRequest) -> HopTask:
            nonlocal capture, old
            capture = self._recorder.find_complete(ask)
            # In a cookie bounce a URL comes round again, and its first redirect is not the answer that it has then.
            again = any(url == ask.key[0] and context != ask.key[1] for url, context in visited)
            visited.add(ask.key[:2])
            old = bool(capture and not (again and capture.redirect_target))
            if capture and old:
                via = "location" if capture.redirect_target else ""
                return HopResult(
                    status=capture.status,
                    redirect_target=capture.redirect_target,
                    via=via,
                    cookie_hosts=capture.cookie_hosts,
                )
            refusal = (yield from self._refusal(ask.url)) if self._obey_robots and not ask.short else None
            answer = refusal or (yield ask)
            capture = self._recorder.captures.get(ask.key)
            return answer

        chain = yield from _through(follow(link, self._policy), hop)
        result = classify(link, chain, self._policy.rules)
        row = Archived(link, result.longurl, result.outcome, result.status)
        if capture:
            outcome = (
                Outcome.ALREADY_ARCHIVED
                if old and not chain.outcome and result.outcome is not Outcome.WALLED
                else result.outcome
            )
            mime = self._recorder.index.payload_of(capture).mime
            place = (capture.filename, capture.offset)
            row = Archived(link, result.longurl, outcome, capture.status, mime, capture.size, capture.truncated, *place)
        return Taken(row, capture, result.shared_url, result.title)

    def _refusal(self, url: Url) -> Generator[HopRequest, HopResult, HopResult | None]:
        """The answer that a hop gets without being asked, if robots.txt forbids it or could not be had."""
        day = int((time.monotonic() - self._began) // _ROBOTS_LIFE)
        if (robots := self._robots.get((url.origin, day))) is None:
            robots = self._robots[url.origin, day] = yield from self._ask_robots(url.origin, day)
        if isinstance(robots, HopResult):
            return robots
        if robots.delay:
            self._keep_distance(url, robots.delay)
        return None if robots.allows(url.target) else _DENIED

    def _ask_robots(self, origin: str, day: int) -> Generator[HopRequest, HopResult, Robots | HopResult]:
        key: Key = ("", "", "")

        def hop(ask: HopRequest) -> HopTask:
            nonlocal key
            key = (ask.key[0], f"robots {day} {ask.key[1]}", "GET")
            answer = yield ask._replace(key=key, for_robots=True)
            return answer if answer.via == "location" else answer._replace(via="", redirect_target="")

        chain = yield from _through(follow(f"{origin}/robots.txt", self._robots_policy), hop)
        answer = chain.hops[-1].result
        if not answer or answer.via:
            return Robots()  # a chain that leads nowhere counts as no file (section 2.3.1.2)
        if answer.failure or answer.status == 429:
            return HopResult(failure=answer.failure or Outcome.RATE_LIMITED)
        return NOTHING_ALLOWED if answer.status >= 500 else self._recorder.robots.get(key, Robots())
