"""What `resolve` remembers: the cache, and this run's answers on their way into it."""

import io
import time
from collections import defaultdict

from linktrail.fetch.handler import answer_from
from linktrail.fetch.portal import NetworkWatch
from linktrail.model import BUSY_STATUSES, Answer
from linktrail.net.messages import Response
from linktrail.redirects.chain import Ask
from linktrail.redirects.cookies import digest
from linktrail.resolving.database import Observation, Store
from linktrail.resolving.freshness import History, in_place_of, last_redirect, newest
from linktrail.settings import NetSettings, ResolveSettings, is_secret

_DAY = 86_400
_WRITE_EVERY = 0.7  # seconds; all that a kill can cost
_MOST_HELD = 50_000


class Memory:
    def __init__(self, store: Store, settings: ResolveSettings) -> None:
        self._store, self._settings = store, settings
        self._started = time.time()
        self._fresh_since = self._started - (0 if settings.refresh else settings.max_age * _DAY)
        own_headers = sorted(line for line in settings.header if not is_secret(line))
        usual = not own_headers and settings.user_agent == NetSettings.user_agent
        self._variant = "" if usual else digest(settings.user_agent, *own_headers)
        self._unsaved: defaultdict[str, list[tuple[str, Answer]]] = defaultdict(list)
        self._private: dict[tuple[str, str, str], Answer] = {}
        # Into an empty cache, a set of hashes saves nearly every look-up.
        self._saved: set[int] | None = set() if store.is_empty() else None
        self._next_write = 0.0
        self._refused: set[str] = set()
        self.watch = NetworkWatch()

    def _context(self, ask: Ask) -> str:
        return f"{self._variant}/{ask.key[1]}" if self._variant or ask.key[1] else ""

    def history(self, url: str) -> History:
        stored = self._store.history(url) if self._saved is None or hash(url) in self._saved else []
        return self._unsaved[url] + stored if url in self._unsaved else stored

    def recall(self, ask: Ask) -> Answer | None:
        if ask.afresh:
            return None
        if ask.private:
            return self._private.get(ask.key)
        url, _, method = ask.key
        if not (history := self.history(url)):
            return None
        answer = newest(history, self._context(ask), method)
        if answer and (
            self._settings.offline or answer.checked_at >= (self._started if answer.passing else self._fresh_since)
        ):
            return in_place_of(answer, ask.url, ask.short, history) if len(history) > 1 else answer
        if answer and answer.status in BUSY_STATUSES:
            self._refused.add(url)
        return last_redirect(ask.url, history, method) if ask.short and not self._settings.refresh else None

    def refused_before(self, ask: Ask) -> bool:
        return ask.key[0] in self._refused

    def learn(self, ask: Ask, response: Response) -> Answer:
        body = response.body.getvalue() if isinstance(response.body, io.BytesIO) else b""
        answer = answer_from(ask, response, body)
        if ask.private:
            self._private[ask.key] = answer
            return answer
        url = ask.key[0]
        history = self.history(url)
        self.watch.see(ask, answer, failed_before=bool(history) and history[0][1].passing)
        self._unsaved[url].insert(0, (self._context(ask), answer))
        return in_place_of(answer, ask.url, ask.short, history) if history else answer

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
