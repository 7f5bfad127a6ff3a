"""How fast one site may be asked. Pure: the time is always passed in."""

import math
from typing import NamedTuple

LONGEST_WAIT = 300.0
ADDRESS_RATE = 100.0
_PATIENCE = 6  # pauses in a row, with no good answer between them, before we leave a site alone
_QUOTA_PATIENCE = 9  # the same, for a 429 from a site that was answering: three minutes
_SLOWING_PAUSES = 3
_FIRST_PAUSE = 1.0
_SLOWEST = 0.2
_SLOWEST_UNASKED = 1.0  # how far hints may slow us, where the site has not told us to
_FORBIDDEN_RUN = 3
_RISE_ANSWERS = 20  # good answers that take a site from its first rate to its ceiling, near enough
_RECOVERY_SECONDS = 30.0  # to double the rate after a setback


class Limits(NamedTuple):
    connections: int
    first_rate: float
    ceiling: float


SITE = Limits(4, 2, 10)
ARCHIVED_SITE = Limits(1, 1, 2)
SHORTENER = Limits(16, 20, 100)
ARCHIVE = Limits(8, 8, 8)  # 80% of the Wayback Machine's 600 a minute


def next_turn(turn: float, now: float, rate: float) -> float:
    """When the next request may go. A little lateness is made up for, so that the loop's jitter costs no rate."""
    gap = 1 / rate
    return max(turn, now - min(gap / 2, 0.005)) + gap


class RateLimiter:
    __slots__ = (
        "_best", "_climb", "_forbidden", "_hold_until", "_latency", "_paused_at", "_pauses", "_refused",
        "closed_until", "delay", "limits", "rate", "turn",
    )  # fmt: skip

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.delay = 0.0
        self.rate = limits.first_rate
        self.turn = 0.0  # no request before this
        self.closed_until = 0.0  # and until this, none is even kept waiting
        self._latency = self._best = 0.0
        self._climb = 0.0  # requests a second gained each second, once there has been a setback
        self._paused_at = self._hold_until = -math.inf
        self._pauses = self._forbidden = 0
        self._refused: frozenset[str] = frozenset()

    def shift(self, seconds: float) -> None:
        """Move to another clock."""
        for name in ("turn", "closed_until", "_paused_at", "_hold_until"):
            setattr(self, name, getattr(self, name) + seconds)

    def sent(self, now: float) -> None:
        if self.rate != math.inf:
            self.turn = next_turn(self.turn, now, self.rate)

    def keep_distance(self, delay: float) -> None:
        """From now on, ask one thing at a time, and pause this long after each answer."""
        self.delay = max(self.delay, delay)
        self.limits = self.limits._replace(connections=1)

    def ended(self, now: float) -> None:
        if self.delay > LONGEST_WAIT:
            self.closed_until = now + self.delay
        else:
            self.turn = max(self.turn, now + self.delay)

    def answered(self, status: int, sent_at: float, now: float) -> None:
        """Take in any answer but 429 and 503."""
        if self._pauses and sent_at > self._paused_at:
            self._pauses, self._refused = 0, frozenset()
        if status == 403:
            self._forbidden += 1
            if self._forbidden == _FORBIDDEN_RUN and self._latency:
                self._slow(0.5, _SLOWEST_UNASKED, now - sent_at)
        elif status < 500:
            self._forbidden = 0
            self._latency += (now - sent_at - self._latency) * (0.2 if self._latency else 1)
            if not 0 < self._best < self._latency:
                self._best = self._latency
            if self.rate != math.inf and now >= self._hold_until:
                self._adapt(now)

    def _adapt(self, now: float) -> None:
        if self._latency > 2 * self._best + 0.25:
            self._slow(0.7, _SLOWEST_UNASKED, self._latency)
            self._hold_until = now + max(1, self._latency)
            self._best *= 1.1  # a site that stays slower is, in time, taken as it is
        else:
            step = self._climb / self.rate if self._climb else self.limits.ceiling / _RISE_ANSWERS
            self.rate = min(self.limits.ceiling, self.rate + step)

    def _slow(self, factor: float, floor: float, latency: float) -> None:
        rate = self.rate
        if rate == math.inf:  # then halve what the connections could carry
            rate = min(ADDRESS_RATE, self.limits.connections / max(latency, 0.001))
        self.rate = max(min(floor, rate), rate * factor)
        self._climb = max(self.rate, 1) / _RECOVERY_SECONDS

    def told_to_wait(
        self, url: str, retry_after: float | None, sent_at: float, now: float, quota: bool = False
    ) -> bool:
        """Take in a 503, or with `quota` a 429. Say whether it is the whole site that waits, and not this URL.

        Requests that were already under way lengthen the pause, but count as one.
        """
        if sent_at > self._paused_at:
            self._paused_at = now
            self._pauses += 1
            if self._pauses <= _SLOWING_PAUSES:
                self._slow(0.5, _SLOWEST, now - sent_at)
        if len(self._refused) < _PATIENCE:
            self._refused |= {url}
        rationed = quota and bool(self._latency) and len(self._refused) > 1
        wait = min(_FIRST_PAUSE * 2 ** min(self._pauses - 1, 10), 60) if retry_after is None else retry_after
        if wait > LONGEST_WAIT or (
            self._pauses >= (_QUOTA_PATIENCE if rationed else _PATIENCE) and len(self._refused) > 2
        ):
            self.stay_away(now, wait)
        else:
            self.turn = max(self.turn, now + wait)
        return rationed

    def stay_away(self, now: float, seconds: float = 0) -> None:
        self.closed_until = max(self.closed_until, now + max(seconds, LONGEST_WAIT))
