"""Driving many chains at once, so that each hop is asked once however many of them pass through it."""

import itertools
import signal
import threading
import time
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from linktrail.model import HopResult, Progress, Watcher
from linktrail.net.engine import Engine
from linktrail.net.messages import Request, Response
from linktrail.redirects.chain import NEEDS_COOKIES, NOT_CHECKED, HopRequest

Task = Generator[HopRequest, HopResult, None]
MAX_ROBOTS = 512 * 1024  # RFC 9309, section 2.5
_ADMIT = 250  # chains started between two polls
_MOST_WAITING = 40_000  # hops; a chain that waits costs two kilobytes
_STRETCHES = 256
_TICK = 0.25


class HopStore(Protocol):
    """Knows old answers, and takes in new ones."""

    def get(self, request: HopRequest) -> HopResult | None: ...

    def refused_before(self, request: HopRequest) -> bool:
        """Whether this URL last answered 429 or 503."""
        ...

    def put(self, request: HopRequest, response: Response) -> HopResult: ...

    def save(self) -> None: ...


class Fetcher(Protocol):
    """Gets answers from the network."""

    @property
    def requests(self) -> int: ...

    def submit(self, request: HopRequest) -> None: ...

    def poll(self, patience: float) -> list[tuple[HopRequest, HopResult]]: ...


class LocalFetcher:
    """Asks through this process's own engine."""

    def __init__(self, engine: Engine, store: HopStore) -> None:
        self._engine, self._store = engine, store

    @property
    def requests(self) -> int:
        return self._engine.requests

    def submit(self, request: HopRequest) -> None:
        transfer = Request(
            request.url, request.key[2], request.cookies or (), request, MAX_ROBOTS if request.for_robots else None
        )
        self._engine.submit(transfer, last=self._store.refused_before(request))

    def poll(self, patience: float) -> list[tuple[HopRequest, HopResult]]:
        put = self._store.put
        return [(transfer.tag, put(transfer.tag, response)) for transfer, response in self._engine.poll(patience)]


def interleaved(links: Collection[str]) -> Iterator[str]:
    """The links, taken from all over the list in turn if they are too many to start at once: it may be sorted."""
    if len(links) <= _MOST_WAITING:
        return iter(links)
    listed = list(links)
    length = -(-len(listed) // _STRETCHES)
    runs = (
        listed[start + at : start + min(at + _ADMIT // 10, length)]
        for at in range(0, length, _ADMIT // 10)
        for start in range(0, len(listed), length)
    )
    return itertools.chain.from_iterable(runs)


class HopLoop:
    def __init__(self, fetcher: Fetcher | None, store: HopStore, progress: Progress, watcher: Watcher | None) -> None:
        """With no asker, nothing is asked. The watcher is shown the progress a few times a second, and at the end."""
        self._fetcher, self._store, self._progress, self._watcher = fetcher, store, progress, watcher
        self._waiting: dict[tuple[str, str, str], list[Task]] = {}
        self._added: deque[Task] = deque()

    def add(self, task: Task) -> None:
        """Take one more chain, while running."""
        self._added.append(task)

    def run(self, tasks: Iterable[Task]) -> None:
        """Run every chain to its end. After Ctrl-C, they end with what is already known."""
        fresh = iter(tasks)
        with self._catching_signals():
            try:
                self._turn_until_done(fresh)
                self._tick()
                self._wind_up(fresh)
                self._progress.ended = True
                self._tick()
            finally:
                self._store.save()

    def _turn_until_done(self, fresh: Iterator[Task]) -> None:
        next_tick = 0.0
        while not self._progress.interrupted:
            room = _ADMIT if len(self._waiting) < _MOST_WAITING else 0
            batch = [self._added.popleft() for _ in range(min(room, len(self._added)))]
            batch += itertools.islice(fresh, room)
            if not batch and not self._waiting:
                return
            for task in batch:
                self._advance(task, None)
            if self._fetcher and self._waiting:
                for request, result in self._fetcher.poll(0 if batch else 0.02):
                    for task in self._waiting.pop(request.key):
                        self._advance(task, result)
            if (now := time.monotonic()) >= next_tick:
                next_tick = now + _TICK
                self._store.save()
                self._tick()

    def _tick(self) -> None:
        if self._fetcher:
            self._progress.requests = self._fetcher.requests
        if self._watcher:
            self._watcher(self._progress)

    def _wind_up(self, fresh: Iterator[Task]) -> None:
        self._fetcher = None
        waiting, self._waiting = self._waiting, {}
        for task in itertools.chain.from_iterable(waiting.values()):
            self._advance(task, NOT_CHECKED)
        for task in fresh:
            self._advance(task, None)
        while self._added:
            self._advance(self._added.popleft(), None)

    def _advance(self, task: Task, result: HopResult | None) -> None:
        """Take a chain on until it ends, or must wait for a request."""
        try:
            request = next(task) if result is None else task.send(result)
            while request.key not in self._waiting:
                if known := self._store.get(request):
                    request = task.send(known)
                elif not self._fetcher:
                    request = task.send(NOT_CHECKED)
                elif request.cookies is None:
                    request = task.send(NEEDS_COOKIES)
                else:
                    self._waiting[request.key] = []
                    self._fetcher.submit(request)
            self._waiting[request.key].append(task)
        except StopIteration:
            pass

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """Ctrl-C only sets a flag, since an exception inside a libcurl callback fails healthy transfers."""

        def interrupt(*_: object) -> None:
            if self._progress.interrupted and not self._fetcher:
                raise KeyboardInterrupt  # a second Ctrl-C does not wait for the output
            self._progress.interrupted = True

        main = threading.current_thread() is threading.main_thread()
        numbers = [
            each for each in (signal.SIGINT, signal.SIGTERM) if main and signal.getsignal(each) != signal.SIG_IGN
        ]
        before = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)
