"""Driving many chains at once, so that each hop is asked once however many of them pass through it."""

import itertools
import signal
import threading
import time
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from linktrail.archiving.robots import MAX_ROBOTS
from linktrail.model import Answer, Progress, Watcher
from linktrail.net.engine import Engine
from linktrail.net.messages import Request, Response
from linktrail.redirects.chain import NEEDS_COOKIES, NOT_CHECKED, Ask

Chain = Generator[Ask, Answer, None]
_ADMIT = 250  # chains started between two polls
_MOST_WAITING = 40_000  # hops; a chain that waits costs two kilobytes
_STRETCHES = 256
_TICK = 0.25


class Keeper(Protocol):
    """Knows old answers, and takes in new ones."""

    def recall(self, ask: Ask) -> Answer | None: ...

    def refused_before(self, ask: Ask) -> bool:
        """Whether this URL last answered 429 or 503."""
        ...

    def learn(self, ask: Ask, response: Response) -> Answer: ...

    def save(self) -> None: ...


class Asker(Protocol):
    """Gets answers from the network."""

    @property
    def requests(self) -> int: ...

    def submit(self, ask: Ask) -> None: ...

    def poll(self, patience: float) -> list[tuple[Ask, Answer]]: ...


class Direct:
    """Asks through this process's own engine."""

    def __init__(self, engine: Engine, keeper: Keeper) -> None:
        self._engine, self._keeper = engine, keeper

    @property
    def requests(self) -> int:
        return self._engine.requests

    def submit(self, ask: Ask) -> None:
        request = Request(ask.url, ask.key[2], ask.cookies or (), ask, MAX_ROBOTS if ask.for_robots else None)
        self._engine.submit(request, last=self._keeper.refused_before(ask))

    def poll(self, patience: float) -> list[tuple[Ask, Answer]]:
        learn = self._keeper.learn
        return [(request.tag, learn(request.tag, response)) for request, response in self._engine.poll(patience)]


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
    def __init__(self, asker: Asker | None, keeper: Keeper, progress: Progress, watcher: Watcher | None) -> None:
        """With no asker, nothing is asked. The watcher is shown the progress a few times a second, and at the end."""
        self._asker, self._keeper, self._progress, self._watcher = asker, keeper, progress, watcher
        self._waiting: dict[tuple[str, str, str], list[Chain]] = {}
        self._added: deque[Chain] = deque()

    def add(self, chain: Chain) -> None:
        """Take one more chain, while running."""
        self._added.append(chain)

    def run(self, chains: Iterable[Chain]) -> None:
        """Run every chain to its end. After Ctrl-C, they end with what is already known."""
        fresh = iter(chains)
        with self._catching_signals():
            try:
                self._turn_until_done(fresh)
                self._tick()
                self._wind_up(fresh)
                self._progress.ended = True
                self._tick()
            finally:
                self._keeper.save()

    def _turn_until_done(self, fresh: Iterator[Chain]) -> None:
        next_tick = 0.0
        while not self._progress.interrupted:
            room = _ADMIT if len(self._waiting) < _MOST_WAITING else 0
            batch = [self._added.popleft() for _ in range(min(room, len(self._added)))]
            batch += itertools.islice(fresh, room)
            if not batch and not self._waiting:
                return
            for chain in batch:
                self._advance(chain, None)
            if self._asker and self._waiting:
                for ask, answer in self._asker.poll(0 if batch else 0.02):
                    for chain in self._waiting.pop(ask.key):
                        self._advance(chain, answer)
            if (now := time.monotonic()) >= next_tick:
                next_tick = now + _TICK
                self._keeper.save()
                self._tick()

    def _tick(self) -> None:
        if self._asker:
            self._progress.requests = self._asker.requests
        if self._watcher:
            self._watcher(self._progress)

    def _wind_up(self, fresh: Iterator[Chain]) -> None:
        self._asker = None
        waiting, self._waiting = self._waiting, {}
        for chain in itertools.chain.from_iterable(waiting.values()):
            self._advance(chain, NOT_CHECKED)
        for chain in fresh:
            self._advance(chain, None)
        while self._added:
            self._advance(self._added.popleft(), None)

    def _advance(self, chain: Chain, answer: Answer | None) -> None:
        """Take a chain on until it ends, or must wait for a request."""
        try:
            ask = next(chain) if answer is None else chain.send(answer)
            while ask.key not in self._waiting:
                if known := self._keeper.recall(ask):
                    ask = chain.send(known)
                elif not self._asker:
                    ask = chain.send(NOT_CHECKED)
                elif ask.cookies is None:
                    ask = chain.send(NEEDS_COOKIES)
                else:
                    self._waiting[ask.key] = []
                    self._asker.submit(ask)
            self._waiting[ask.key].append(chain)
        except StopIteration:
            pass

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """Ctrl-C only sets a flag, since an exception inside a libcurl callback fails healthy transfers."""

        def interrupt(*_: object) -> None:
            if self._progress.interrupted and not self._asker:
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
