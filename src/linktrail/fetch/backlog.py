"""How many hops wait for each site, and the jobs that are put off until it has room. Pure.

A task that waits costs two kilobytes, so only so many can. If one slow site's were allowed to be all of them, no other
site would be asked. A job that is put off costs a tenth of that.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

J = TypeVar("J")
_LEAST_ROOM = 8
_FULL_SITES = 10  # with more, they share what these would have had


@dataclass(slots=True, eq=False)
class Queue(Generic[J]):
    site: str
    waiting: int = 0  # hops
    put_off: list[tuple[int, J]] = field(default_factory=list)  # a heap, by rank
    answered: int = 0  # less those that only led to another of its own
    led_here: int = 0  # hops that came of another site's result
    feeder: "Queue[J] | None" = None  # the last such site

    @property
    def left(self) -> int:
        return self.waiting + len(self.put_off)

    def led_from(self, source: "Queue[J]") -> None:
        if source is self:
            self.answered -= 1
        else:
            self.led_here, self.feeder = self.led_here + 1, source


class Backlog(Generic[J]):
    def __init__(self, room: int) -> None:
        """`room` is for one site's waiting hops."""
        self._most = self.room = room
        self.queues: dict[str, Queue[J]] = {}
        self._full: set[Queue[J]] = set()

    def __bool__(self) -> bool:
        """Whether any job is put off."""
        return bool(self._full)

    def queue_of(self, site: str) -> Queue[J]:
        return self.queues.get(site) or self.queues.setdefault(site, Queue(site))

    def put_off(self, queue: Queue[J], rank: int, job: J) -> None:
        heapq.heappush(queue.put_off, (rank, job))
        self._full.add(queue)

    def due(self, *, everything: bool) -> Iterator[tuple[int, J]]:
        """Jobs to start again, best rank first, for as long as their sites have room."""
        self.room = max(_LEAST_ROOM, self._most * _FULL_SITES // max(_FULL_SITES, len(self._full)))
        for queue in [each for each in self._full if everything or each.waiting < self.room]:
            for _ in range(len(queue.put_off) if everything else min(len(queue.put_off), self.room - queue.waiting)):
                job = heapq.heappop(queue.put_off)
                if not queue.put_off:
                    self._full.discard(queue)
                yield job

    def forget_idle(self) -> None:
        self.queues = {site: queue for site, queue in self.queues.items() if queue.left}
