"""Driving many tasks at once, so that each hop is requested once however many of them pass through it."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from linktrail.model import HopResult, Progress, Watcher
from linktrail.redirects.chain import NEEDS_COOKIES, NOT_CHECKED, HopKey, HopRequest

R = TypeVar("R")
Task = Generator[HopRequest, HopResult, R]
_ADMIT = 250  # tasks started between two polls
_MOST_WAITING = 40_000  # hops; a task that waits costs two kilobytes
_STRETCHES = 256
_TICK = 0.25


class HopStore(Protocol):
    """Keeps results. This one keeps none."""

    def get(self, request: HopRequest) -> HopResult | None:
        """A result that makes the request needless."""
        return None

    def last_result(self, request: HopRequest) -> HopResult | None:
        """What an earlier run got, where `get` has just given nothing."""
        return None

    def put(self, request: HopRequest, result: HopResult) -> HopResult:
        """Keep a new result, and give the one that now stands."""
        return result

    def flush(self) -> None:
        """Called a few times a second."""
        return


class Fetcher(Protocol):
    """Gets results from the network."""

    @property
    def requests(self) -> int: ...

    def submit(self, request: HopRequest, last_result: HopResult | None) -> None: ...

    def poll(self, patience: float) -> list[tuple[HopRequest, HopResult]]: ...

    def undoubted(self) -> list[tuple[HopRequest, HopResult]]:
        """When a run is cut short: the results that have come and that nothing speaks against."""


def through(task: Task[R], hop: Callable[[HopRequest], Task[HopResult]]) -> Task[R]:
    """A task whose requests are answered by `hop`, which may make others."""
    try:
        request = next(task)
        while True:
            request = task.send((yield from hop(request)))
    except StopIteration as done:
        result: R = done.value
        return result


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


class HopLoop(Generic[R]):
    def __init__(self, fetcher: Fetcher | None, store: HopStore, progress: Progress, watcher: Watcher | None) -> None:
        """With no fetcher, nothing is requested. The watcher sees the progress a few times a second, and at the end."""
        self._fetcher, self._store, self._progress, self._watcher = fetcher, store, progress, watcher
        self._waiting: dict[HopKey, list[Task[R]]] = {}
        self._added: deque[Task[R]] = deque()
        self._done: list[R] = []
        self._next_tick = 0.0

    def add(self, task: Task[R]) -> None:
        """Take one more task, while running."""
        self._added.append(task)

    def run(self, tasks: Iterable[Task[R]]) -> Iterator[R]:
        """Each task's result, as it ends. Once the run is interrupted, the rest end with what is already known."""
        fresh = iter(tasks)
        while self._turn(fresh):
            done, self._done = self._done, []
            yield from done
            if time.monotonic() >= self._next_tick:
                self._tick()
        self._progress.ended = True
        self._tick()

    def _turn(self, fresh: Iterator[Task[R]]) -> bool:
        """Start some tasks, and take on those whose results have come. Say whether there was anything to do."""
        if self._progress.interrupted and self._fetcher:
            self._stop_fetching(self._fetcher)
            return True
        room = _ADMIT if len(self._waiting) < _MOST_WAITING else 0
        batch = [self._added.popleft() for _ in range(min(room, len(self._added)))]
        batch += itertools.islice(fresh, room)
        if not batch and not self._waiting:
            return False
        for task in batch:
            self._advance(task, None)
        if self._fetcher and self._waiting:
            self._take(self._fetcher.poll(0 if batch else 0.02))
        return True

    def _take(self, results: list[tuple[HopRequest, HopResult]]) -> None:
        for request, result in results:
            standing = self._store.put(request, result)
            for task in self._waiting.pop(request.key):
                self._advance(task, standing)

    def _tick(self) -> None:
        self._next_tick = time.monotonic() + _TICK
        self._store.flush()
        if self._fetcher:
            self._progress.requests = self._fetcher.requests
        if self._watcher:
            self._watcher(self._progress)

    def _stop_fetching(self, fetcher: Fetcher) -> None:
        self._tick()
        self._fetcher = None
        self._take(fetcher.undoubted())
        waiting, self._waiting = self._waiting, {}
        for task in itertools.chain.from_iterable(waiting.values()):
            self._advance(task, NOT_CHECKED)

    def _advance(self, task: Task[R], result: HopResult | None) -> None:
        """Take a task on until it ends, or must wait for a request."""
        try:
            request = next(task) if result is None else task.send(result)
            while request.key not in self._waiting:
                if known := self._store.get(request):
                    request = task.send(known)
                elif not self._fetcher or request.stored_only:
                    request = task.send(NOT_CHECKED)
                elif request.cookies is None:
                    request = task.send(NEEDS_COOKIES)
                else:
                    self._waiting[request.key] = []
                    self._fetcher.submit(request, self._store.last_result(request))
            self._waiting[request.key].append(task)
        except StopIteration as ended:
            self._done.append(ended.value)
