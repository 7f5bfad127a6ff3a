"""Driving many tasks at once, so that each hop is requested once however many of them pass through it."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from linktrail.fetch.backlog import Backlog, Queue
from linktrail.fetch.time_left import TimeLeft
from linktrail.model import HopResult, Progress, Watcher
from linktrail.redirects.chain import NEEDS_COOKIES, NOT_CHECKED, HopKey, HopRequest
from linktrail.urls.sites import site_of

R = TypeVar("R")
Task = Generator[HopRequest, HopResult, R]
# What starts a task that does nothing before its last hop that it may not do twice. Its hops then come from the store.
Job = Callable[[], Task[R]]
_ADMIT = 250  # tasks started between two polls
_MOST_WAITING = 40_000  # hops
_TICK = 0.25


class HopStore(Protocol):
    """Keeps results. This one keeps none."""

    def get(self, request: HopRequest) -> HopResult | None:
        """A result that makes the request needless."""
        return None

    def last_result(self, request: HopRequest) -> HopResult | None:
        """What an earlier run got, where `get` has given nothing since the last `flush`."""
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

    @property
    def is_saturated(self) -> bool:
        """Whether more requests would only wait, whichever sites they were for."""

    def submit(self, request: HopRequest, last_result: HopResult | None, rank: int) -> None: ...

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


@dataclass(slots=True, eq=False)
class _Running(Generic[R]):
    task: Task[R]
    rank: int
    job: Job[R] | None  # if it may be dropped, and started again later
    source: Queue[Job[R]] | None = None  # where it last waited


class HopLoop(Generic[R]):
    """Jobs are ranked in the order in which they are started, and each site's hops go out by rank."""

    def __init__(
        self, fetcher: Fetcher | None, store: HopStore, progress: Progress, watcher: Watcher | None, room: int
    ) -> None:
        """With no fetcher, nothing is requested. The watcher sees the progress a few times a second, and at the end.

        `room` is how many hops may wait for one site.
        """
        self._fetcher, self._store, self._progress, self._watcher = fetcher, store, progress, watcher
        self._waiting: dict[HopKey, tuple[Queue[Job[R]], list[_Running[R]]]] = {}
        self._backlog = Backlog[Job[R]](room)
        self._time_left = TimeLeft()
        self._ranks = itertools.count()
        self._added: deque[Task[R] | Job[R]] = deque()
        self._done: list[R] = []
        self._next_tick = 0.0

    def add(self, work: Task[R] | Job[R]) -> None:
        """Take one more task or job, while running."""
        self._added.append(work)

    def run(self, work: Iterable[Task[R] | Job[R]]) -> Iterator[R]:
        """Each task's result, as it ends. Once the run is interrupted, the rest end with what is already known."""
        fresh = iter(work)
        while self._turn(fresh):
            done, self._done = self._done, []
            yield from done
            if time.monotonic() >= self._next_tick:
                self._tick()
        self._progress.ended = True
        self._tick()

    def _turn(self, fresh: Iterator[Task[R] | Job[R]]) -> bool:
        """Start some tasks, and take on those whose results have come. Say whether there was anything to do."""
        fetcher, started = self._fetcher, 0
        if self._progress.interrupted and fetcher:
            self._stop_fetching(fetcher)
            return True
        if not self._waiting or not (fetcher and fetcher.is_saturated):
            starting = [
                (_Running(work(), rank, work) if callable(work) else _Running(work, rank, None), None)
                for rank, work in self._next_work(fresh)
            ]
            started = len(starting)
            self._advance(starting)
        if fetcher and self._waiting:
            self._take(fetcher.poll(0 if started == _ADMIT else 0.02))
        elif not started:
            return False
        return True

    def _next_work(self, fresh: Iterator[Task[R] | Job[R]]) -> Iterator[tuple[int, Task[R] | Job[R]]]:
        added = (self._added.popleft() for _ in range(len(self._added)))
        new = itertools.chain(added, fresh) if len(self._waiting) < _MOST_WAITING else ()
        due = self._backlog.due(everything=not self._fetcher) if self._backlog else ()
        return itertools.islice(itertools.chain(due, zip(self._ranks, new, strict=False)), _ADMIT)

    def _take(self, results: list[tuple[HopRequest, HopResult]]) -> None:
        answered: list[tuple[_Running[R], HopResult]] = []
        for request, result in results:
            standing = self._store.put(request, result)
            queue, waiting = self._waiting.pop(request.key)
            queue.waiting -= 1
            queue.answered += 1
            answered += zip(waiting, itertools.repeat(standing))
        self._advance(answered)

    def _tick(self) -> None:
        self._next_tick, progress = time.monotonic() + _TICK, self._progress
        self._store.flush()
        if len(self._backlog.queues) > 2 * _MOST_WAITING:
            self._backlog.forget_idle()
        if self._fetcher:
            progress.requests = self._fetcher.requests
        if self._watcher:
            self._time_left.update(
                time.monotonic(), self._backlog.queues.values(), progress.outcomes.total(), progress.total
            )
            progress.seconds_left, progress.slowest_site = self._time_left.estimate
            self._watcher(progress)

    def _stop_fetching(self, fetcher: Fetcher) -> None:
        self._tick()
        self._fetcher = None
        self._take(fetcher.undoubted())
        waiting, self._waiting = self._waiting, {}
        self._advance([(running, NOT_CHECKED) for _, tasks in waiting.values() for running in tasks])

    def _advance(self, answered: Sequence[tuple[_Running[R], HopResult | None]]) -> None:
        """Take tasks on until each ends, or must wait for a request.

        They go through each stage together, since Python runs code a third faster when it has only just run it.
        """
        waiting, get = self._waiting, self._store.get
        while answered:
            asking = self._next_requests(answered)
            known = [None if request.key in waiting else get(request) for _, request in asking]
            answered = []
            for (running, request), result in zip(asking, known, strict=True):
                if result:
                    answered.append((running, result))
                elif shared := waiting.get(request.key):
                    shared[1].append(running)
                elif not self._fetcher or request.stored_only:
                    answered.append((running, NOT_CHECKED))
                elif request.cookies is None:
                    answered.append((running, NEEDS_COOKIES))
                else:
                    self._submit(self._fetcher, running, request)

    def _next_requests(self, answered: Iterable[tuple[_Running[R], Any]]) -> list[tuple[_Running[R], HopRequest]]:
        asking = []
        for running, result in answered:
            try:
                asking.append((running, running.task.send(result)))
            except StopIteration as ended:
                self._done.append(ended.value)
        return asking

    def _submit(self, fetcher: Fetcher, running: _Running[R], request: HopRequest) -> None:
        queue = self._backlog.queue_of(site_of(request.url.host))
        if running.source:
            queue.led_from(running.source)
        running.source = queue
        # No store keeps cookies, so a hop that has to do with them could not be come to again.
        if queue.waiting >= self._backlog.room and running.job and not (request.key.context or request.afresh):
            self._backlog.put_off(queue, running.rank, running.job)
            return
        queue.waiting += 1
        rank = running.rank if running.job else next(self._ranks)  # a task may go on for the whole run
        self._waiting[request.key] = queue, [running]
        fetcher.submit(request, self._store.last_result(request), rank)
