"""How long a run has to go: as long as its slowest site's queue. Pure: the time is always passed in."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from linktrail.fetch.backlog import Queue

_WINDOW = 60  # seconds, and one sample each
_TELLING = 3  # hops


class Estimate(NamedTuple):
    seconds: float | None = None
    site: str = ""  # the one that takes that long


class _Sample(NamedTuple):
    at: float
    done: int
    counts: dict[Queue[Any], tuple[int, int]]  # answered, and led here


class TimeLeft:
    def __init__(self) -> None:
        self._samples: deque[_Sample] = deque(maxlen=_WINDOW)
        self._first: dict[Queue[Any], float] = {}  # when each was first seen
        self.estimate = Estimate()

    def update(self, now: float, queues: Iterable[Queue[Any]], done: int, total: int) -> None:
        if self._samples and now < self._samples[-1].at + 1:
            return
        counts = {queue: (queue.answered, queue.led_here) for queue in queues if queue.left >= _TELLING}
        self._samples.append(_Sample(now, done, counts))
        self._first = {queue: self._first.get(queue, now) for queue in counts}
        oldest = self._samples[0]
        overall = (total - done) * (now - oldest.at) / (done - oldest.done) if done > oldest.done else None
        rates = {queue: rate for queue in counts if (rate := self._rates(queue, now))}
        alone: dict[object, float] = {queue: queue.left / answers for queue, (answers, _) in rates.items()}
        # For as long as a shortener's queue lasts, its redirects go on filling the others.
        ends = (alone[queue] + led * alone.get(queue.feeder, 0) / answers for queue, (answers, led) in rates.items())
        slowest = max(map(Estimate, ends, (queue.site for queue in rates)), default=Estimate())
        self.estimate = slowest if slowest.seconds and slowest.seconds > (overall or 0) / 2 else Estimate(overall)

    def _rates(self, queue: Queue[Any], now: float) -> tuple[float, float] | None:
        """Answers and new hops a second: of late, or if there were none, since the queue was first seen."""
        then = next(sample for sample in self._samples if queue in sample.counts)
        (answered, led), seconds = then.counts[queue], now - then.at
        if queue.answered <= answered:
            answered, led, seconds = 0, queue.led_here, now - self._first[queue]
        return (
            ((queue.answered - answered) / seconds, (queue.led_here - led) / seconds)
            if seconds and queue.answered > answered
            else None
        )
