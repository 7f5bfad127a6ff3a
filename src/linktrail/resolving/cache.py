"""What `resolve` remembers: the cache, and this run's answers on their way into it."""

import io
import time
from collections import defaultdict

from linktrail.fetch.handler import handle_response
from linktrail.fetch.portal import NetworkWatch
from linktrail.model import BUSY_STATUSES, HopResult
from linktrail.net.messages import Response
from linktrail.redirects.chain import HopRequest
from linktrail.redirects.cookies import digest
from linktrail.resolving.database import CacheFile, Observation
from linktrail.resolving.freshness import History, in_place_of, last_redirect, newest
from linktrail.settings import NetSettings, ResolveSettings, is_secret

_DAY = 86_400
_WRITE_EVERY = 0.7  # seconds; all that a kill can cost
_MOST_HELD = 50_000


class HopCache:
    def __init__(self, store: CacheFile, settings: ResolveSettings) -> None:
        self._store, self._settings = store, settings
        self._started = time.time()
        self._fresh_since = self._started - (0 if settings.refresh else settings.max_age * _DAY)
        own_headers = sorted(line for line in settings.header if not is_secret(line))
        usual = not own_headers and settings.user_agent == NetSettings.user_agent
        self._variant = "" if usual else digest(settings.user_agent, *own_headers)
        self._unsaved: defaultdict[str, list[tuple[str, HopResult]]] = defaultdict(list)
        self._private: dict[tuple[str, str, str], HopResult] = {}
        # Into an empty cache, a set of hashes saves nearly every look-up.
        self._saved: set[int] | None = set() if store.is_empty() else None
        self._next_write = 0.0
        self._refused: set[str] = set()
        self.watch = NetworkWatch()

    def _context(self, request: HopRequest) -> str:
        return f"{self._variant}/{request.key[1]}" if self._variant or request.key[1] else ""

    def history(self, url: str) -> History:
        stored = self._store.history(url) if self._saved is None or hash(url) in self._saved else []
        return self._unsaved[url] + stored if url in self._unsaved else stored

    def get(self, request: HopRequest) -> HopResult | None:
        if request.afresh:
            return None
        if request.private:
            return self._private.get(request.key)
        url, _, method = request.key
        if not (history := self.history(url)):
            return None
        result = newest(history, self._context(request), method)
        if result and (
            self._settings.offline or result.checked_at >= (self._started if result.transient else self._fresh_since)
        ):
            return in_place_of(result, request.url, request.short, history) if len(history) > 1 else result
        if result and result.status in BUSY_STATUSES:
            self._refused.add(url)
        return last_redirect(request.url, history, method) if request.short and not self._settings.refresh else None

    def refused_before(self, request: HopRequest) -> bool:
        return request.key[0] in self._refused

    def put(self, request: HopRequest, response: Response) -> HopResult:
        body = response.body.getvalue() if isinstance(response.body, io.BytesIO) else b""
        result = handle_response(request, response, body)
        if request.private:
            self._private[request.key] = result
            return result
        url = request.key[0]
        history = self.history(url)
        self.watch.see(request, result, failed_before=bool(history) and history[0][1].transient)
        self._unsaved[url].insert(0, (self._context(request), result))
        return in_place_of(result, request.url, request.short, history) if history else result

    def save(self) -> None:
        """Write what has come, unless it may all be the work of a captive portal or a missing network."""
        if self.watch.surely_captive:
            raise self.watch.portal_error()
        trusted = self.watch.cleared or (len(self._unsaved) > _MOST_HELD and not self.watch.cut_off)
        if trusted and time.monotonic() >= self._next_write:
            self._next_write = time.monotonic() + _WRITE_EVERY
            self._write()
        self._store.rest()

    def finish(self) -> None:
        if self.watch.captive:
            raise self.watch.portal_error()
        if not self.watch.cut_off:
            self._write()

    def _write(self) -> None:
        if self._unsaved:
            self._store.add(Observation(url, *each) for url, history in self._unsaved.items() for each in history)
            if self._saved is not None:
                self._saved.update(map(hash, self._unsaved))
                self._saved = self._saved if len(self._saved) < 1_000_000 else None
            self._unsaved.clear()
