"""How many transfers our own line can carry, and whether anything comes over it.

A full line shows as bodies that crawl on many unrelated sites at once. Transfers that have had no byte tell nothing,
since dead hosts look like that too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from linktrail.net.client import Client, Transfer
from linktrail.urls.sites import site_of

_FAIR_RATE = 32_000  # bytes a second that each transfer should get
_STARVED_AFTER = 2.0  # seconds
_SEVERAL = 8
_LEAST = 8
_GROWTH = 1.25
_MEASURE_EVERY = 1.0


class Flow(NamedTuple):
    """A transfer whose body is coming in."""

    site: str
    seconds: float
    received: int

    @property
    def starved(self) -> bool:
        return self.seconds > _STARVED_AFTER and self.received < self.seconds * _FAIR_RATE / 2


class CongestionControl:
    def __init__(self, ceiling: int) -> None:
        self._ceiling = self.limit = ceiling
        self._rate = 0.0

    def update(self, flows: Sequence[Flow], byte_rate: float, answers: int) -> bool:
        """Take in the last second, and say whether the line is full."""
        self._rate += (byte_rate - self._rate) / 2
        starved = len({flow.site for flow in flows if flow.starved})
        carried = int(max(self._rate, byte_rate) / _FAIR_RATE)
        if starved >= _SEVERAL and starved > answers and len(flows) > 2 * carried:
            self.limit = min(self.limit, max(_LEAST, carried))
            return True
        if len(flows) < max(_SEVERAL, carried):
            self.limit = min(self._ceiling, int(self.limit * _GROWTH) + 1)
        return False


class LineWatch:
    """Measures the client's transfers once a second."""

    def __init__(self, client: Client, now: float) -> None:
        self._client, self._control = client, CongestionControl(client.slots)
        self._measured_at = self._heard_at = now
        self._received = 0
        self.answers = 0  # since the last measure
        self.silence = 0.0
        self.full_at = -math.inf

    @property
    def has_room(self) -> bool:
        return len(self._client.busy) < self._control.limit

    def measure(self, now: float) -> list[Transfer]:
        """Give the transfers that the line has no room for: those that have come least far."""
        if (seconds := now - self._measured_at) < _MEASURE_EVERY:
            return []
        sizes = {transfer: transfer.received for transfer in self._client.busy.values()}
        received = self._client.received + sum(sizes.values())
        gained, answers = received - self._received, self.answers
        self._measured_at, self._received, self.answers = now, received, 0
        self._heard_at = now if gained or answers or not sizes else self._heard_at
        self.silence = now - self._heard_at
        flows = [
            Flow(site_of(each.request.url.host), now - each.request.sent_at, size)
            for each, size in sizes.items()
            if size
        ]
        if not gained or not self._control.update(flows, gained / seconds, answers):
            return []
        self.full_at = now
        spare = sorted(sizes, key=sizes.__getitem__)[: -self._control.limit]
        return [each for each in spare if not each.request.is_probe and each.request.waive()]
