"""The store of `resolve`: the cache file, and this run's results on their way into it."""

import time
from collections import defaultdict

from linktrail.credentials import is_secret
from linktrail.fetch.loop import HopStore
from linktrail.model import HopResult
from linktrail.redirects.chain import HopKey, HopRequest
from linktrail.redirects.cookies import digest
from linktrail.resolving.database import CacheFile, Observation
from linktrail.resolving.freshness import History, in_place_of, last_redirect, newest
from linktrail.settings import NetSettings, ResolveSettings
from linktrail.timestamps import DAY

_WRITE_EVERY = 0.7  # seconds; all that a kill can cost


class HopCache(HopStore):
    def __init__(self, file: CacheFile, settings: ResolveSettings) -> None:
        self._file, self._settings = file, settings
        self._started = time.time()
        self._fresh_since = self._started - (0 if settings.refresh else settings.max_age * DAY)
        own_headers = sorted(line for line in settings.header if not is_secret(line))
        usual = not own_headers and settings.user_agent == NetSettings.user_agent
        self._variant = "" if usual else digest(settings.user_agent, *own_headers)
        self._unsaved: defaultdict[str, list[Observation]] = defaultdict(list)
        self._private: dict[HopKey, HopResult] = {}
        # Into an empty cache, a set of hashes saves nearly every look-up.
        self._saved: set[int] | None = set() if file.is_empty() else None
        self._stale: dict[HopKey, HopResult] = {}
        self._next_write = 0.0

    def _context(self, key: HopKey) -> str:
        return f"{self._variant}/{key.context}" if self._variant or key.context else ""

    def _history(self, url: str) -> History:
        stored = self._file.history(url) if self._saved is None or hash(url) in self._saved else []
        return self._unsaved[url] + stored if url in self._unsaved else stored

    def get(self, request: HopRequest) -> HopResult | None:
        key, settings = request.key, self._settings
        if request.afresh:
            return None
        if request.private:
            return self._private.get(key)
        if not (history := self._history(key.url)):
            return None
        if result := newest(history, self._context(key), key.method):
            if settings.offline or result.checked_at >= (self._started if result.transient else self._fresh_since):
                return in_place_of(result, request.url, request.short, history) if len(history) > 1 else result
            self._stale = {key: result}
        return last_redirect(request.url, history, key.method) if request.short and not settings.refresh else None

    def last_result(self, request: HopRequest) -> HopResult | None:
        return self._stale.get(request.key)

    def put(self, request: HopRequest, result: HopResult) -> HopResult:
        key = request.key
        if request.private:
            self._private[key] = result
            return result
        history = self._history(key.url)
        self._unsaved[key.url].insert(0, Observation(key.url, self._context(key), result))
        return in_place_of(result, request.url, request.short, history) if history else result

    def flush(self) -> None:
        if time.monotonic() >= self._next_write:
            self._next_write = time.monotonic() + _WRITE_EVERY
            self.write()
        self._file.end_snapshot()

    def write(self) -> None:
        if self._unsaved:
            self._file.add(each for history in self._unsaved.values() for each in history)
            if self._saved is not None:
                self._saved.update(map(hash, self._unsaved))
                self._saved = self._saved if len(self._saved) < 1_000_000 else None
            self._unsaved.clear()
