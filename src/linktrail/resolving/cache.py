"""The store of `resolve`: the cache file, and this run's results on their way into it."""

import time
from collections import defaultdict
from contextlib import suppress

from linktrail.credentials import EVERY_SITE, is_secret, redacted_header
from linktrail.fetch.loop import HopStore
from linktrail.fetch.replies import EarlierAnswers, origin_key
from linktrail.model import IMPORTED, HopResult
from linktrail.redirects.chain import HopKey, HopRequest
from linktrail.redirects.cookies import digest
from linktrail.redirects.recovery import ARCHIVED
from linktrail.redirects.shapes import looks_short
from linktrail.resolving.database import CacheFile, LockedError, Observation
from linktrail.resolving.freshness import RECOVERED, History, in_place_of, last_redirect, newest, screened
from linktrail.settings import NetSettings, ResolveSettings
from linktrail.timestamps import DAY

_WRITE_EVERY = 0.7  # seconds
_MOST_ORIGINS = 10_000


class HopCache(HopStore):
    def __init__(self, file: CacheFile, settings: ResolveSettings, archive: str) -> None:
        self._file, self._settings, self._archive = file, settings, archive
        self._started = time.time()
        self._fresh_since = self._started - (0 if settings.refresh else settings.max_age * DAY)
        everywhere = settings.header_site == EVERY_SITE
        own_headers = sorted(redacted_header(line) for line in settings.header if everywhere or not is_secret(line))
        usual = not own_headers and settings.user_agent == NetSettings.user_agent
        self._variant = "" if usual else digest(settings.user_agent, *own_headers)
        self._unsaved: defaultdict[str, list[Observation]] = defaultdict(list)
        self._private: dict[HopKey, HopResult] = {}
        # Into an empty cache, a set of hashes saves nearly every look-up.
        self._saved: set[int] | None = set() if file.is_empty() else None
        self._had_any = self._saved is None
        self._stale: dict[HopKey, HopResult] = {}
        self._next_write = 0.0
        self.answers: EarlierAnswers = {}  # of the URLs that this run has met, one for each origin

    def _context(self, key: HopKey) -> str:
        if key.context == ARCHIVED:
            return RECOVERED
        return f"{self._variant}/{key.context}" if self._variant or key.context else ""

    def _observations(self, url: str) -> History:
        stored = self._file.history(url) if self._saved is None or hash(url) in self._saved else []
        return self._unsaved[url] + stored if url in self._unsaved else stored

    def _history(self, request: HopRequest) -> History:
        url, history = request.url, self._observations(request.key.url)
        if self._had_any and (request.short or looks_short(url)) and not any(each.result.via for each in history):
            twins = self._file.history(url.under_other_scheme)
            history = [*history, *(each for each in twins if each.result.detail == IMPORTED)]
        return history and screened(request.url, history, self._observations)

    def get(self, request: HopRequest) -> HopResult | None:
        if request.afresh or request.for_archive:
            return None
        if request.key.context == ARCHIVED:
            return self._recovered(request.key.url)
        if request.private:
            return self._private.get(request.key)
        if not (history := self._history(request)):
            return None
        if (
            not (latest := history[0]).result.transient
            and latest.context == self._context(request.key)
            and not request.key.context
        ):
            self._remember(request, latest.result)
        return self._standing(request, history)

    def _standing(self, request: HopRequest, history: History) -> HopResult | None:
        key, settings = request.key, self._settings
        if result := newest(history, self._context(key), key.method):
            if settings.offline or result.checked_at >= (self._started if result.transient else self._fresh_since):
                return in_place_of(result, request.url, request.short, history) if len(history) > 1 else result
            self._stale[key] = result
        lasting = history if request.short else [each for each in history if each.result.detail == IMPORTED]
        return None if settings.refresh else last_redirect(request.url, lasting, key.method)

    def _recovered(self, url: str) -> HopResult | None:
        """What was found stands for ever. That an archive has nothing lasts like any answer."""
        results = [each.result for each in self._observations(url) if each.context == RECOVERED]
        fresh = (each for each in results if each.detail == self._archive and each.checked_at >= self._fresh_since)
        return next((each for each in results if each.status != 404), None) or next(fresh, None)

    def _remember(self, request: HopRequest, result: HopResult) -> None:
        if result.detail == IMPORTED:  # it was never our answer
            return
        origin = origin_key(request.url)
        known = self.answers.get(origin)
        if result.checked_at < self._started and (
            known[1].checked_at < result.checked_at if known else len(self.answers) < _MOST_ORIGINS
        ):
            self.answers[origin] = request, result

    def last_result(self, request: HopRequest) -> HopResult | None:
        return self._stale.get(request.key)

    def put(self, request: HopRequest, result: HopResult) -> HopResult:
        key = request.key
        if request.for_archive:
            return result
        if request.private:
            self._private[key] = result
            return result
        history = self._history(request)
        self._unsaved[key.url].insert(0, Observation(key.url, self._context(key), result))
        return in_place_of(result, request.url, request.short, history) if history else result

    def flush(self) -> None:
        self._stale.clear()
        if time.monotonic() >= self._next_write:
            self._next_write = time.monotonic() + _WRITE_EVERY
            with suppress(LockedError):  # the results wait, and the run goes on
                self._write(wait=False)
        self._file.end_snapshot()

    def close(self) -> int:
        """Say how many URLs could not be written."""
        with suppress(LockedError):
            self._write(wait=True)
        return len(self._unsaved)

    def _write(self, *, wait: bool) -> None:
        if self._unsaved:
            self._file.add((each for history in self._unsaved.values() for each in history), wait=wait)
            if self._saved is not None:
                self._saved.update(map(hash, self._unsaved))
                self._saved = self._saved if len(self._saved) < 1_000_000 else None
            self._unsaved.clear()
