"""Recovering rotted links in rounds, since a short link's target may be another that is dead."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

from linktrail.fetch.loop import Task
from linktrail.model import Progress
from linktrail.redirects.recovery import Missing
from linktrail.resolving.cache import HopCache
from linktrail.resolving.wayback import Archive, UnavailableError
from linktrail.text import counted

_AT_ONCE = 32  # look-ups. With all at once, none would end until each had made its first request.
_FAILURES = 5  # in a row, before the rest are left for the next run


class Recovery:
    def __init__(
        self,
        archive: Archive,
        cache: HopCache,
        progress: Progress,
        shares: Mapping[str, int],
        dates: Mapping[str, datetime],
    ) -> None:
        """`shares` and `dates` have how often each link was shared, and when first."""
        self._archive, self._cache, self._progress, self._shares, self._dates = archive, cache, progress, shares, dates
        self._waiting: dict[Missing, list[str]] = {}
        self._queue: deque[tuple[Missing, list[str]]] = deque()
        self._asked: set[str] = set()
        self._failures, self._cause = 0, ""
        self._tally = Counter[str]()

    def takes(self, link: str, missing: Missing) -> bool:
        """Whether the link is to wait for a look-up."""
        if missing.url.requested in self._asked or self._progress.interrupted:
            return False
        self._waiting.setdefault(missing, []).append(link)
        return True

    def next_round(self, again: Callable[[str], None]) -> Iterator[Task[None]]:
        """Tasks that look up what waits, most shared first, and then hand its links to `again`."""
        waiting, self._waiting = self._waiting, {}
        self._asked.update(missing.url.requested for missing in waiting)
        self._queue += sorted(waiting.items(), key=lambda each: -sum(self._shares.get(link, 1) for link in each[1]))
        return (self._work(again) for _ in range(min(_AT_ONCE, len(waiting))))

    def _work(self, again: Callable[[str], None]) -> Task[None]:
        while self._queue:
            missing, links = self._queue.popleft()
            self._progress.notice = f"Asking the archive: {counted(len(self._queue) + 1, 'link')} to go."
            self._tally[(yield from self._look_up(missing, links)) if self._failures < _FAILURES else "left"] += 1
            for link in links:
                again(link)
        self._progress.notice = ""

    def _look_up(self, missing: Missing, links: list[str]) -> Task[str]:
        first_shared = min((self._dates[link] for link in links if link in self._dates), default=None)
        try:
            result = yield from self._archive.look_up(missing, first_shared)
        except UnavailableError as error:
            self._failures, self._cause = self._failures + 1, str(error)
            return "left"
        self._failures = 0
        self._cache.put(missing.request, result._replace(checked_at=round(time.time(), 6)))
        return "none" if result.status == 404 else "targets" if result.via else "copies"

    def report(self) -> None:
        tally = self._tally
        if asked := tally.total() - tally["left"]:
            self._progress.notes.append(
                f"Of {counted(asked, 'URL')} looked up, the archive had the target of {tally['targets']:,}"
                f" and a copy of {tally['copies']:,}."
            )
        if tally["left"] and not self._progress.interrupted:
            self._progress.troubles.append(
                f"The archive was down or refused ({self._cause}), so it told nothing of"
                f" {counted(tally['left'], 'URL')}. Run this again later."
            )
