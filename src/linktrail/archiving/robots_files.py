"""Each origin's robots.txt, fetched when a hop first needs it."""

import time
from collections.abc import Callable
from dataclasses import replace

from linktrail.archiving.robots import MAX_ROBOTS, MAX_ROBOTS_REDIRECTS, NOTHING_ALLOWED, Robots
from linktrail.fetch.loop import Task, through
from linktrail.model import HopResult, Outcome
from linktrail.redirects.chain import HopRequest, RedirectPolicy, follow
from linktrail.urls.parse import Url

_LIFE = 24 * 3600  # RFC 9309, section 2.4
_DENIED = HopResult(failure=Outcome.ROBOTS_DENIED)


class RobotsFiles:
    def __init__(self, policy: RedirectPolicy, keep_distance: Callable[[Url, float], None], *, obey: bool) -> None:
        self._policy = replace(policy, max_redirects=MAX_ROBOTS_REDIRECTS)
        self._keep_distance, self._obey = keep_distance, obey
        self._began = time.monotonic()
        self._files: dict[str, Robots | HopResult] = {}

    def refusal(self, request: HopRequest) -> Task[HopResult | None]:
        """The result that a hop gets without a request, if robots.txt forbids it or could not be fetched."""
        if request.short or not self._obey:
            return None
        robots = yield from self._of(url := request.url)
        if isinstance(robots, HopResult):
            return robots
        if robots.delay:
            self._keep_distance(url, robots.delay)
        return None if robots.allows(url.target) else _DENIED

    def sitemaps(self, url: Url) -> Task[tuple[str, ...]]:
        robots = yield from self._of(url)
        return robots.sitemaps if isinstance(robots, Robots) else ()

    def _of(self, url: Url) -> Task[Robots | HopResult]:
        day = int((time.monotonic() - self._began) // _LIFE)
        if (robots := self._files.get(name := f"{day} {url.origin}")) is None:
            robots = self._files[name] = yield from self._fetch(url.origin, day)
        return robots

    def _fetch(self, origin: str, day: int) -> Task[Robots | HopResult]:
        def hop(request: HopRequest) -> Task[HopResult]:
            key = request.key._replace(context=f"robots {day} {request.key.context}")
            result = yield request._replace(key=key, for_robots=True, max_bytes=MAX_ROBOTS)
            return result if result.via == "location" else result._replace(via="", redirect_target="")

        chain = yield from through(follow(f"{origin}/robots.txt", self._policy), hop)
        result = chain.hops[-1].result
        if not result or result.via:
            return Robots()  # a chain that leads nowhere counts as no file (section 2.3.1.2)
        if result.failure or result.status == 429:
            return HopResult(failure=result.failure or Outcome.RATE_LIMITED, detail=result.detail)
        if result.status >= 500:
            return NOTHING_ALLOWED
        return result.attachment if isinstance(result.attachment, Robots) else Robots()
