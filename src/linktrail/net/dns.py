"""Looking names up in threads of our own: ten hanging look-ups would starve libcurl's resolver."""

import socket
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import NamedTuple

from linktrail.model import NO_SUCH_HOST
from linktrail.system import Lookup

_USUAL_THREADS = 32  # more at once, and home routers drop queries
_MOST_THREADS = 512
_STUCK_AFTER = 0.5
_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", None)}


class Found(NamedTuple):
    host: str
    addresses: list[str]
    error: str = ""
    final: bool = True  # the name server has answered, so asking again would change nothing
    began: float = 0.0


class _LookUp(NamedTuple):
    host: str
    began: float


class Resolver:
    """Starts look-ups, and hands over the finished ones. A look-up that hangs costs one thread and no other's time."""

    def __init__(self, lookup: Lookup, timeout: float, clock: Callable[[], float]) -> None:
        self._lookup, self._timeout, self._clock = lookup, timeout, clock
        self._asked: SimpleQueue[str | None] = SimpleQueue()
        self._found: SimpleQueue[Found] = SimpleQueue()
        self._running: set[_LookUp] = set()
        self._timed_out: set[_LookUp] = set()
        self._threads = 0
        self._next_check = 0.0
        self.pending: set[str] = set()

    def start(self, host: str) -> None:
        self.pending.add(host)
        self._asked.put(host)
        self._grow(_USUAL_THREADS)

    def finished(self) -> list[Found]:
        found = []
        try:
            while True:
                found.append(self._found.get_nowait())
        except Empty:
            pass
        if (now := self._clock()) >= self._next_check:
            self._next_check = now + 0.1
            running = self._running.copy()
            stuck = sum(now - each.began > _STUCK_AFTER for each in running)
            self._grow(min(_MOST_THREADS, _USUAL_THREADS + stuck))
            late = {each for each in running if now - each.began > self._timeout}
            found += [
                Found(host, [], "no answer from the name server", False, began)
                for host, began in late - self._timed_out
            ]
            self._timed_out = late
        wanted = {each.host: each for each in reversed(found) if each.host in self.pending}
        self.pending.difference_update(wanted)
        return list(wanted.values())

    def close(self) -> None:
        for _ in range(self._threads):
            self._asked.put(None)

    def _grow(self, limit: int) -> None:
        while self._threads < min(limit, len(self._running) + self._asked.qsize()):
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()  # a daemon, since getaddrinfo cannot be stopped

    def _work(self) -> None:
        while (host := self._asked.get()) is not None:
            self._running.add(running := _LookUp(host, began := self._clock()))
            try:
                found = Found(host, self._lookup(host), began=began)
            except OSError as error:
                final = error.errno in _NO_SUCH_NAME
                found = Found(host, [], NO_SUCH_HOST if final else "the name server failed", final, began)
            self._running.discard(running)
            self._found.put(found)
